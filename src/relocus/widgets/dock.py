"""Every dock widget follows the view on screen, and changes it without freezing the window."""

from collections.abc import Callable
from functools import partial
from typing import Any

import napari
from qtpy.QtCore import QEvent, QTimer
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QFrame, QHBoxLayout, QMainWindow, QScrollArea, QWidget

from relocus.core.base.errors import InputError
from relocus.scene.session import session_of
from relocus.scene.shown import at_once
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.job import Job

_PAUSE_MILLISECONDS = 5


class Dock(QScrollArea):
    """A dock follows the view. Subclasses `hold` a widget, and draw in `fill` and `refresh`."""

    plots_a_study = False  # which is slow, so that such a dock takes a turn of its own

    def __init__(self, viewer: napari.viewer.Viewer) -> None:
        super().__init__()
        self.session = session_of(viewer)
        self._filled: tuple | None = None

    def hold(self, sheet: QWidget) -> None:
        self.setWidget(sheet)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.session.changed.connect(self._follow)
        self._follow()

    def fill(self, view: View | None) -> None:
        """Show what depends on the result and its chromosome alone, when either is another."""

    def refresh(self, view: View | None) -> None:
        """Follow any change in the view. This must be quick: it runs while a slider moves."""

    def _follow(self) -> None:
        if (dock := self.parentWidget()) is not None and dock.isHidden():
            return
        if self.plots_a_study and isinstance(self.session.current, StudyView):
            self.session.defer(self._catch_up)
        else:
            self._catch_up()

    def _catch_up(self) -> None:
        view = self.session.current
        shown = (view.result, view.pair) if view else (self.session.shown,)
        if shown != self._filled:
            self._filled = shown
            self.fill(view)
        self.refresh(view)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def changeEvent(self, event: QEvent) -> None:
        # napari closes a dock by taking its widget out of the window.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.closed()
        super().changeEvent(event)

    def closed(self) -> None:
        self.session.changed.disconnect(self._follow)
        for timer in self.findChildren(QTimer):  # or one would start a job afterwards
            timer.stop()
        for job in self.findChildren(Job):
            job.cancel()

    @property
    def view(self) -> View:
        if self.session.current is None:
            raise InputError("There are no structures yet. Run Reconstruct, or open a result.")
        return self.session.current

    def paced(self) -> Any:
        """Give a context in which layers are drawn one at a time, so that the window responds."""
        window = self.window()
        is_open = isinstance(window, QMainWindow) and window.isVisible()
        return self.session.paced(partial(_DrawingTimer, window) if is_open else at_once)

    def set(self, name: str, value: Any) -> None:
        """Set an attribute of the view."""
        with self.paced():
            setattr(self.view, name, value)


class _DrawingTimer(QTimer):
    """This timer takes drawing steps and repaints the canvas in turn, handling input after each.

    It belongs to the window, so that it outlives the dock that started it.
    """

    def __init__(self, window: Any, step: Callable[[], bool]) -> None:
        super().__init__(window)
        self._step: Callable[[], bool] | None = step
        window.centralWidget().setUpdatesEnabled(False)
        self.timeout.connect(self._turn)
        self.start(_PAUSE_MILLISECONDS)

    def _turn(self) -> None:
        window: Any = self.parent()
        if not (canvas := window.centralWidget()).updatesEnabled():
            canvas.setUpdatesEnabled(True)
        elif self._step and window.isVisible():
            canvas.setUpdatesEnabled(False)
            self._step = self._step if self._step() else None
        else:
            self.stop()
            self.deleteLater()


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return layout
