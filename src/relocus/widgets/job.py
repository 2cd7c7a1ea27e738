"""Run core functions off the GUI thread."""

import logging
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import Any

from qtpy.QtCore import QCoreApplication, QObject, Signal
from superqt.utils import FunctionWorker

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.widgets.garbage import collect_here_until_idle

_REPORT_SECONDS = 0.05


class _CancelledError(Exception):
    pass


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
        reported = 0.0

        def progress(done: float, message: str) -> None:
            nonlocal reported
            if stop.is_set():
                raise _CancelledError
            if monotonic() - reported > _REPORT_SECONDS:
                reported = monotonic()
                self.progressed.emit(done, message)

        def run() -> tuple[Event, Any, str]:
            try:
                return stop, task(progress), ""
            except (InputError, _CancelledError) as error:
                return stop, None, str(error)
            except Exception as error:
                logging.getLogger("relocus").exception("A task failed")
                return stop, None, f"Something went wrong inside Relocus: {error!r}."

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

    def _finish(self, outcome: tuple[Event, Any, str]) -> None:
        stop, result, problem = outcome
        if stop is self._stop:
            self._release()
            if problem:
                self.failed.emit(problem)
            else:
                self.succeeded.emit(result)
