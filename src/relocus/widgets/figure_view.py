"""Show a figure that is made for print: small in a dock, large in a window, and saved as a file."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from qtpy.QtWidgets import (
    QDialog,
    QFrame,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.store.atomic import write_file
from relocus.widgets.dock import row
from relocus.widgets.forms import ask_where_to_save
from relocus.widgets.job import Job
from relocus.widgets.notes import Note

_SUFFIXES = ".pdf", ".svg", ".png"
_SCREEN_DPI = 220
_SCREEN_SHARE = 0.92  # that the large window may take


class Page(QWidget):
    """A page shows an image as large as its own size allows."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def hold(self, image: QImage) -> None:
        self.image = image
        self.updateGeometry()
        self.update()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return round(width * self.image.height() / max(self.image.width(), 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        sharpness = self.devicePixelRatioF()
        smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        fitted = self.image.scaled(self.size() * sharpness, *smooth)
        fitted.setDevicePixelRatio(sharpness)
        with QPainter(self) as painter:
            painter.drawImage(round(self.width() - fitted.width() / sharpness) // 2, 0, fitted)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class FigureView(QWidget):
    """This widget draws and saves a matplotlib figure, both off the GUI thread."""

    def __init__(self) -> None:
        super().__init__()
        self.page = Page()
        self.enlarge_button = QPushButton("Enlarge")
        self.save_button = QPushButton("Save as PDF, SVG or PNG…")
        self.status = Note()
        self.drawing = Job(self)
        self.writing = Job(self)
        self.large = QDialog(self)
        self.large_page = Page()
        self.figure: Any = None
        self._stem = ""
        self.page.setCursor(Qt.CursorShape.PointingHandCursor)
        self.page.setToolTip("Click to enlarge it.")
        self.page.clicked.connect(self.enlarge)
        self.enlarge_button.clicked.connect(self.enlarge)
        self.save_button.clicked.connect(self._ask)
        self.drawing.succeeded.connect(self._show)
        self.writing.succeeded.connect(lambda path: self.status.say(f"Saved {path}."))
        for job in self.drawing, self.writing:
            job.failed.connect(lambda problem: self.status.say(problem, error=True))
        inside = QVBoxLayout(self.large)
        inside.setContentsMargins(0, 0, 0, 0)
        inside.addWidget(scrolled := QScrollArea())
        scrolled.setWidgetResizable(True)  # a wider window gives a larger figure
        scrolled.setFrameShape(QFrame.Shape.NoFrame)
        scrolled.setWidget(self.large_page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.page)
        layout.addLayout(row(self.enlarge_button, self.save_button))
        layout.addWidget(self.status)
        self.clear()

    def clear(self) -> None:
        self.drawing.cancel()
        self._show((None, "", QImage()))
        self.large.hide()
        self.hide()

    def draw(self, make: Callable[[], Any], stem: str) -> None:
        """Show the figure that ``make`` gives. A file of it is offered the name ``stem``."""
        self.status.say("Drawing the figure…")
        self.show()
        self.drawing.start(partial(_drawn, make, stem))

    def _show(self, drawn: tuple[Any, str, QImage]) -> None:
        self.figure, self._stem, image = drawn
        self.status.say("")
        self.large.setWindowTitle(self._stem)
        for page in self.page, self.large_page:
            page.hold(image)
        for button in self.enlarge_button, self.save_button:
            button.setEnabled(self.figure is not None)

    def enlarge(self) -> None:
        room: QSize = self.screen().availableSize() * _SCREEN_SHARE
        size = self.page.image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        self.large.resize(size.width(), self.page.heightForWidth(size.width()))
        self.large.show()
        self.large.raise_()

    def _ask(self) -> None:
        if path := ask_where_to_save(self, self._stem, _SUFFIXES):
            self.save(path)

    def save(self, path: Path) -> None:
        self.status.say(f"Saving {path.name}…")
        self.writing.start(partial(_saved, self.figure, path))


def _png(figure: Any, **options: Any) -> bytes:
    file = BytesIO()
    figure.savefig(file, format="png", **options)
    return file.getvalue()


def _drawn(make: Callable[[], Any], stem: str, progress: Progress) -> tuple[Any, str, QImage]:
    from relocus.report.style import styled  # matplotlib is loaded off the GUI thread too

    with styled():
        progress(0, "")  # another may have been asked for, while this one waited its turn
        figure = make()
        return figure, stem, QImage.fromData(_png(figure, dpi=_SCREEN_DPI))


def _saved(figure: Any, path: Path, progress: Progress) -> Path:
    from relocus.report.style import figure_bytes

    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise InputError(f"The file's name must end in {', '.join(_SUFFIXES)}; got {path.name}.")
    write_file(path, _png(figure) if suffix == ".png" else figure_bytes(figure, suffix[1:]))
    return path
