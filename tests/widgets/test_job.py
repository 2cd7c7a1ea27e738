import gc
import threading

from qtpy.QtCore import QObject

from relocus.widgets.job import Job


def test_garbage_is_collected_on_the_gui_thread_alone_while_a_task_runs(qtbot):
    collectors = set()
    collected = threading.Event()

    def note(phase, details):
        collectors.add(threading.current_thread())
        collected.set()

    def allocate(progress):
        kept = [[] for _ in range(200_000)]
        collected.wait(10)
        return len(kept)

    owner = QObject()
    job = Job(owner)
    with qtbot.waitSignal(job.succeeded, timeout=20_000):
        job.start(allocate)
        gc.callbacks.append(note)
    gc.callbacks.remove(note)
    assert collectors == {threading.main_thread()}
    qtbot.waitUntil(gc.isenabled)
