"""Show the report's own figures in the window's main area, so that the two cannot differ."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape
from io import BytesIO
from typing import Any

import numpy as np
from qtpy.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer, Signal
from qtpy.QtGui import QMouseEvent, QPixmap, QResizeEvent
from qtpy.QtWidgets import (
    QDockWidget,
    QLabel,
    QPushButton,
    QSizePolicy,
    QTabBar,
    QToolTip,
    QVBoxLayout,
    QWidget,
)
from superqt.utils import signals_blocked

from relocus.report.cohort_captions import CAPTIONS, TITLES
from relocus.widgets.dock import row
from relocus.widgets.job import Job
from relocus.widgets.notes import Note

_PIXELS_AN_INCH = 112
_REACH = 16  # pixels from a point, within which the mouse names it
_TALLEST = 1.7  # times a figure's own shape
_RESIZING_MILLISECONDS = 150

type Maker = Callable[[], Any]  # it gives a NamedFigure, or None if the data allow none


@dataclass(frozen=True, eq=False)
class _Drawing:
    """This holds a picture, and the ``texts`` of some ``places``, as shares from its top left."""

    png: bytes
    places: np.ndarray
    texts: list[str]


class Picture(QLabel):
    """A picture names the point that is under the mouse."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.places = np.empty((0, 2))
        self.texts: list[str] = []
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setStyleSheet("Picture { background: white; color: black; }")
        self.setMouseTracking(True)

    def wipe(self) -> None:
        self.texts = []
        self.setText("Drawing…")
        QToolTip.hideText()

    def display(self, drawing: _Drawing | None) -> None:
        self.texts = drawing.texts if drawing else []
        if drawing is None:
            self.setText("This cohort has too little for that figure.")
            return
        picture = QPixmap()
        picture.loadFromData(drawing.png)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.setPixmap(picture)
        size = np.array([picture.width(), picture.height()]) / picture.devicePixelRatio()
        self.places = drawing.places * size + ([self.width(), self.height()] - size) / 2

    def text_at(self, point: QPoint) -> str:
        if not self.texts:
            return ""
        distances = np.nan_to_num(np.hypot(*(self.places - [point.x(), point.y()]).T), nan=np.inf)
        return self.texts[distances.argmin()] if distances.min() <= _REACH else ""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # A tooltip takes what looks like markup for markup, so it is given as that.
        text = escape(self.text_at(event.position().toPoint()))
        tip = f'<p style="white-space: pre">{text}</p>' if text else ""
        QToolTip.showText(event.globalPosition().toPoint(), tip, self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()


class Stage(QWidget):
    """The stage lies over the canvas, with a tab for each figure. It draws off the GUI thread."""

    left = Signal()  # the user wants the canvas back

    def __init__(self) -> None:
        super().__init__()
        self.tabs = QTabBar()
        self.picture = Picture()
        self.caption = Note()
        self.leave = QPushButton("Back to the canvas")
        self.job = Job(self)
        self._makers: dict[str, Maker] = {}
        self._resized = QTimer(self)
        self._resized.setSingleShot(True)
        self._moved = QTimer(self)
        self._moved.setSingleShot(True)
        self._moved.timeout.connect(self._follow_canvas)
        self.tabs.setDrawBase(False)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        layout = self._layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 2, 6, 4)
        layout.setSpacing(3)
        top = row(self.tabs, self.leave)
        top.insertStretch(1)
        layout.addLayout(top)
        layout.addWidget(self.picture, 1)
        layout.addWidget(self.caption)
        self.tabs.currentChanged.connect(self._turn)
        self.leave.clicked.connect(self.left)
        self.picture.resized.connect(lambda: self._resized.start(_RESIZING_MILLISECONDS))
        self._resized.timeout.connect(self._draw)
        self.job.succeeded.connect(self.picture.display)
        self.job.failed.connect(lambda problem: self.caption.say(problem, error=True))

    def offer(self, makers: Mapping[str, Maker]) -> None:
        """List these figures, by their names in `TITLES`, and turn to the first."""
        self._makers = dict(makers)
        self.job.cancel()
        with signals_blocked(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for name in makers:
                self.tabs.addTab(TITLES[name])
        self._turn()

    def turn_to(self, name: str, maker: Maker | None = None) -> None:
        """Show one of the figures, which ``maker`` may make anew."""
        self._makers[name] = maker or self._makers[name]
        with signals_blocked(self.tabs):
            self.tabs.setCurrentIndex(list(self._makers).index(name))
        self._turn()

    def cover(self, window: Any) -> None:
        """Lie over the window's canvas and the docks below it, wherever they go, until hidden."""
        if self.parent() is not window:
            self.setParent(window)
            window.centralWidget().installEventFilter(self)
        if self.isHidden():
            self._follow_canvas()
            self.show()
            self._draw()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._moved.start(0)  # by then the docks have their places too
        return False

    def _follow_canvas(self) -> None:
        window: Any = self.parent()
        if not hasattr(window, "centralWidget"):  # its panel has been closed
            return
        area = window.centralWidget().geometry()
        for dock in window.findChildren(QDockWidget):  # those below belong to the structures
            is_below = window.dockWidgetArea(dock) == Qt.DockWidgetArea.BottomDockWidgetArea
            if is_below and dock.isVisible() and not dock.isFloating():
                area.setBottom(max(area.bottom(), dock.geometry().bottom()))
        self.setGeometry(area)
        self.raise_()

    def _turn(self) -> None:
        self.picture.wipe()
        self._draw()

    def _draw(self) -> None:
        if not self._makers or not self.isVisible():
            return
        name, make = list(self._makers.items())[self.tabs.currentIndex()]
        self.caption.say(CAPTIONS[name])
        self._layout.activate()  # a caption of another length changes the picture's size
        self._resized.stop()
        size = self.picture.size()
        sharpness = self.devicePixelRatioF()
        self.job.start(lambda progress: _drawn(make, size, sharpness))


def _drawn(make: Maker, size: QSize, sharpness: float) -> _Drawing | None:
    from relocus.report.style import styled  # matplotlib is loaded off the GUI thread too

    with styled():
        if not (figure := make()):
            return None
        width = size.width() / _PIXELS_AN_INCH
        tallest = _TALLEST * width * figure.get_figheight() / figure.get_figwidth()
        figure.set_size_inches(width, min(size.height() / _PIXELS_AN_INCH, tallest))
        figure.set_dpi(_PIXELS_AN_INCH * sharpness)
        file = BytesIO()
        figure.savefig(file, format="png", dpi=figure.dpi)
        return _Drawing(file.getvalue(), *figure.names())
