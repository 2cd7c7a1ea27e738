"""Show the report's own figures in a dock widget, so that the two cannot differ."""

from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QComboBox, QLabel, QVBoxLayout, QWidget

from relocus.widgets.job import Job
from relocus.widgets.notes import Note

_PIXELS_AN_INCH = 84
_SHARPER = 2
_SHORTER = 0.85  # than on a page, which is nearly twice as wide


class Figures(QWidget):
    """This widget lists figures, and draws the chosen one off the GUI thread."""

    def __init__(self) -> None:
        super().__init__()
        self.choice = QComboBox()
        self.picture = QLabel()
        self.job = Job(self)
        self.problem = Note()
        self._makers: Mapping[str, Callable[[], Any]] = {}
        self.picture.setMinimumWidth(1)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in self.choice, self.picture, self.problem:
            layout.addWidget(widget)
        self.choice.textActivated.connect(self._draw)
        self.job.succeeded.connect(self._show)
        self.job.failed.connect(lambda problem: self.problem.say(problem, error=True))
        self.hide()

    def offer(self, makers: Mapping[str, Callable[[], Any]], width: int) -> None:
        """List these figures and draw the first. A maker gives None if the data allow none."""
        self._makers = makers
        self._width = width
        self.job.cancel()
        self.picture.clear()
        self.choice.clear()
        self.choice.addItems(list(makers))
        self.setHidden(not makers)
        if makers:
            self._draw(next(iter(makers)))

    def _draw(self, name: str) -> None:
        make = self._makers[name]
        width = self._width
        self.job.start(lambda progress: _png(make, width))

    def _show(self, png: bytes) -> None:
        picture = QPixmap()
        picture.loadFromData(png)
        picture.setDevicePixelRatio(_SHARPER)
        self.picture.setPixmap(picture)
        self.problem.say("" if png else "This cohort has too little for that figure.")


def _png(make: Callable[[], Any], width: int) -> bytes:
    from relocus.report.style import styled  # matplotlib is loaded off the GUI thread too

    file = BytesIO()
    with styled():
        if figure := make():
            figure.set_size_inches(width / _PIXELS_AN_INCH, _SHORTER * figure.get_figheight())
            figure.savefig(file, format="png", dpi=_PIXELS_AN_INCH * _SHARPER)
    return file.getvalue()
