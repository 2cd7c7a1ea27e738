import gc
import subprocess
import sys
import threading

from qtpy.QtCore import QObject

from relocus.widgets.job import Job

ENDS_MIDWAY = """
import time
from concurrent.futures import ThreadPoolExecutor
from qtpy.QtCore import QCoreApplication
from relocus.widgets.job import Job

def reports(progress):
    while True:
        progress(0, "Waiting")
        time.sleep(0.01)

def uses_threads(progress):
    time.sleep(0.3)
    return ThreadPoolExecutor().submit(print, end="").result()

application = QCoreApplication([])
for task in reports, uses_threads, lambda progress: time.sleep(0.3):
    Job(application).start(task)
"""


def test_a_script_may_end_while_tasks_run():
    ended = subprocess.run(
        [sys.executable, "-c", ENDS_MIDWAY], capture_output=True, text=True, timeout=60, check=False
    )
    assert (ended.returncode, ended.stderr) == (0, "")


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
