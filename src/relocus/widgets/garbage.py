"""Keep Python's garbage collection on the GUI thread while tasks run.

Python collects on whichever thread happens to allocate. If that frees a closed dock on a worker,
Qt holds a lock there and waits for the GIL, while the GUI thread holds the GIL and waits for the
lock.
"""

import gc
from functools import cache

from qtpy.QtCore import QCoreApplication, QObject, QThreadPool, QTimer

_MILLISECONDS = 250


def collect_here_until_idle() -> None:
    """Call this on the GUI thread, as a task is handed to Qt's pool of threads."""
    timer = _timer(QCoreApplication.instance())
    if gc.isenabled() or timer.isActive():
        gc.disable()
        timer.start()


@cache
def _timer(application: QObject) -> QTimer:
    timer = QTimer(application)
    timer.setInterval(_MILLISECONDS)

    def collect() -> None:
        gc.collect(1)  # the young objects alone, which is quick
        pool = QThreadPool.globalInstance()
        if pool is None or not pool.activeThreadCount():
            timer.stop()
            gc.enable()

    timer.timeout.connect(collect)
    return timer
