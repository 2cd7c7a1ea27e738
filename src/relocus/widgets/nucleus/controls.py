"""These controls take the place of a pair's in the Relocus bar while a nucleus is on screen."""

from collections.abc import Mapping
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QComboBox, QLabel, QPushButton, QSlider, QWidget
from superqt.utils import qthrottled, signals_blocked

from relocus.scene.nucleus.sites import names_of
from relocus.scene.nucleus.view import NucleusView
from relocus.widgets.dock import Dock, row

_DEPTH_STEPS = 20  # from the envelope to the centre
_CUT_MILLISECONDS = 250  # between two cuts, while the slider is dragged
_WIDEST = 160  # pixels
_ABOUT = {
    "condition": "The condition on screen.",
    "style": "Draw territories, tubes, or only the regions that moved, with arrows and boxes.",
    "colour": "What the chromatin is coloured by. The Nucleus step adds tracks of your own.",
    "chromosomes": "Single out one chromosome.",
    "arrangement": "Each fit is another arrangement. They agree in the distance from the centre.",
}


def nucleus_in(dock: Dock) -> NucleusView | None:
    """Give the view on screen, if it is of a nucleus."""
    return shown if isinstance(shown := dock.session.shown, NucleusView) else None


def change(dock: Dock, **attributes: Any) -> None:
    if view := nucleus_in(dock):
        with dock.paced():
            view.change(**attributes)


class Choice(QComboBox):
    """This list sets one attribute of the view."""

    def __init__(self, dock: Dock, name: str, about: str) -> None:
        super().__init__()
        self._options: Mapping[str, Any] = {}
        self.setToolTip(about)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaxVisibleItems(30)
        self.textActivated.connect(lambda text: change(dock, **{name: self._options[text]}))

    def offer(self, options: Mapping[str, Any], chosen: Any) -> None:
        """List the words of ``options``, and show those whose value is ``chosen``."""
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems(list(options))
        values = list(options.values())
        self.setCurrentIndex(values.index(chosen) if chosen in values else -1)


class NucleusControls(QWidget):
    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self.choices = {name: Choice(dock, name, about) for name, about in _ABOUT.items()}
        self.side_by_side = QCheckBox("Side by side")
        self.cut = QSlider(Qt.Orientation.Horizontal)
        self.cut_here = QPushButton("From here")
        self.side_by_side.setToolTip("Show both conditions of the contrast. They turn together.")
        self.cut.setToolTip(
            "How deep a plane cuts: not at all on the left, and to the centre midway."
        )
        self.cut_here.setToolTip("Open the nucleus on the side that faces you now.")
        self.cut.setRange(0, 2 * _DEPTH_STEPS - 1)
        self.cut.setFixedWidth(110)
        for choice in self.choices.values():
            choice.setMaximumWidth(_WIDEST)
        self.choices["condition"].setPlaceholderText("both")
        self.choices["chromosomes"].setPlaceholderText("several")
        self.side_by_side.clicked.connect(lambda on: change(dock, side_by_side=on))
        self._cut_soon = qthrottled(self._cut, _CUT_MILLISECONDS, parent=self)
        self.cut.valueChanged.connect(self._cut_soon)
        self.cut_here.clicked.connect(self._cut_here)
        condition, *others = self.choices.values()
        self.setLayout(
            row(condition, self.side_by_side, *others, QLabel("Cut"), self.cut, self.cut_here)
        )

    def _cut(self, step: int) -> None:
        change(self._dock, cut=step / _DEPTH_STEPS)

    def _cut_here(self) -> None:
        if view := nucleus_in(self._dock):
            with self._dock.paced():
                view.cut_here()

    def refresh(self) -> None:
        view = nucleus_in(self._dock)
        self.setHidden(view is None)
        if view is None:
            return
        result = view.result
        count = len(result.fits)
        options: dict[str, Mapping[str, Any]] = {
            "condition": {name: name for name in result.conditions},
            "style": {name: name for name in view.styles},
            "colour": {f"by {name}": name for name in view.colourings},
            "chromosomes": {"whole": ()} | {name: (name,) for name in names_of(result)},
            "arrangement": {f"fit {k}": k for k in range(1, count + 1)},
        }
        for name, choice in self.choices.items():
            choice.offer(options[name], getattr(view, name))
        if view.side_by_side:
            self.choices["condition"].setCurrentIndex(-1)
        self.side_by_side.setChecked(view.side_by_side)
        self.side_by_side.setHidden(not result.contrasts)
        self.cut_here.setEnabled(view.is_whole)
        self.cut.setEnabled(view.is_whole)
        if not self.cut.isSliderDown():
            with signals_blocked(self.cut):
                self.cut.setValue(round(view.cut * _DEPTH_STEPS))
