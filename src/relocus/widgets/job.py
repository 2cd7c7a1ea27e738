"""Run core functions off the GUI thread."""

import atexit
import logging
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import Any
from weakref import WeakSet

from qtpy.QtCore import QCoreApplication, QObject, QThreadPool, Signal
from superqt.utils import FunctionWorker

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.widgets.garbage import collect_here_until_idle

_REPORT_SECONDS = 0.05
_STOPS: WeakSet[Event] = WeakSet()  # one for each task that is under way


class _CancelledError(Exception):
    pass


@atexit.register
def _end_tasks() -> None:
    """End every task before Qt's objects go. A script that just ends never quits Qt's loop."""
    for stop in list(_STOPS):
        stop.set()
    if _STOPS and (pool := QThreadPool.globalInstance()):
        pool.waitForDone()


class Job(QObject):
    """A job runs one task at a time. Starting another, or being destroyed, cancels the last."""

    progressed = Signal(float, str)
    succeeded = Signal(object)
    failed = Signal(str)
    cancelled = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._stop: Event | None = None
        self._guards: list[Any] = []

    @property
    def running(self) -> bool:
        return self._stop is not None

    def start(self, task: Callable[[Progress], Any]) -> None:
        self.cancel()
        stop = self._stop = Event()
        _STOPS.add(stop)
        reported = 0.0

        def progress(done: float, message: str) -> None:
            nonlocal reported
            if stop.is_set():
                raise _CancelledError
            if monotonic() - reported > _REPORT_SECONDS:
                reported = monotonic()
                self.progressed.emit(done, message)

        def run() -> tuple[Event, Any, Exception | None]:
            try:
                return stop, task(progress), None
            except Exception as error:  # `_finish` reports it, if anyone is still waiting
                return stop, None, error

        endings = self.destroyed, QCoreApplication.instance().aboutToQuit  # type: ignore[union-attr]
        self._guards = [ending.connect(lambda: stop.set()) for ending in endings]
        worker = FunctionWorker(run)
        worker.returned.connect(self._finish)
        collect_here_until_idle()
        worker.start()

    def cancel(self) -> None:
        """Free the widget at once; the task stops when it next reports progress."""
        if self._stop is not None:
            self._stop.set()
            self._release()
            self.cancelled.emit()

    def _release(self) -> None:
        self._stop = None
        # Python may collect a closed dock, and Qt would then call a lambda that is already freed.
        while self._guards:
            QObject.disconnect(self._guards.pop())

    def _finish(self, outcome: tuple[Event, Any, Exception | None]) -> None:
        stop, result, error = outcome
        if stop is not self._stop:
            return
        self._release()
        if error is None:
            self.succeeded.emit(result)
        elif isinstance(error, InputError):
            self.failed.emit(str(error))
        elif not isinstance(error, _CancelledError):
            logging.getLogger("relocus").error("A task failed", exc_info=error)
            self.failed.emit(f"Something went wrong inside Relocus: {error!r}.")
