"""The docks say things in notes, and fold away what is seldom wanted."""

import re

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

_ERROR_STYLE = "border-left: 3px solid #e0342c; padding-left: 6px;"
_BREAK = "\N{ZERO WIDTH SPACE}"
_LONG_WORD = re.compile(r"([^\s/]{36})(?=[^\s/])")  # Qt would cut it off, not wrap it


class Note(QLabel):
    """A note is wrapped plain text, so that a name from a user's file is never taken for markup."""

    def __init__(self, text: str = "", *, bold: bool = False, small: bool = False) -> None:
        super().__init__()
        self._style = ""
        if bold:
            self._style += "font-weight: bold;"
        if small:
            self._style += "font-size: 8pt;"
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # a long path must not widen the dock
        self.say(text)

    def say(self, text: str, *, error: bool = False) -> None:
        self.setText(_LONG_WORD.sub(rf"\1{_BREAK}", text))
        style = self._style + _ERROR_STYLE if error else self._style
        if style != self.styleSheet():  # setting it is slow
            self.setStyleSheet(style)
        self.setHidden(not text)

    def text(self) -> str:
        return super().text().replace(_BREAK, "")


class Fold(QWidget):
    """A fold shows its widgets only once its title has been clicked."""

    def __init__(self, title: str, *widgets: QWidget) -> None:
        super().__init__()
        self._title = title
        self.button = QPushButton()
        self.button.setCheckable(True)
        self.button.setStyleSheet("background: transparent; text-align: left; padding: 2px;")
        self._inside = column(*widgets)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.button)
        layout.addWidget(self._inside)
        self.button.toggled.connect(self._turn)
        self._turn(is_open=False)

    def _turn(self, is_open: bool) -> None:
        self.button.setText(f"{'▾' if is_open else '▸'} {self._title}")
        self._inside.setVisible(is_open)


class LeftOut(Fold):
    """This fold lists what the readers did not use, and is hidden if they used everything."""

    def __init__(self) -> None:
        self.note = Note(small=True)
        super().__init__("What was left out of the files", self.note)
        self.hide()

    def say(self, findings: list[str]) -> None:
        self.note.say("\n".join(findings))
        self.setHidden(not findings)


def bulleted(findings: list[str]) -> str:
    return "\n".join(f"\N{BULLET} {each}" for each in findings)


def column(*widgets: QWidget, spacing: int = 6) -> QWidget:
    sheet = QWidget()
    layout = QVBoxLayout(sheet)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget)
    return sheet
