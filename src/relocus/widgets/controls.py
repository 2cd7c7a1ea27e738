"""These controls of the Relocus bar move the camera and choose how a view is drawn."""

import html
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QEasingCurve, QStringListModel, Qt, QTimer, QVariantAnimation, Signal
from qtpy.QtGui import QKeySequence, QPaintEvent, QShortcut
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QLabel,
    QLineEdit,
    QPushButton,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)
from superqt.utils import signals_blocked

from relocus.core.base.errors import InputError
from relocus.report.units import position_unit
from relocus.results.locate import gene_names
from relocus.results.pair import Pair
from relocus.scene import camera
from relocus.scene.nucleus.sites import names_of
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.shown import tag_of
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.dock import Dock, row
from relocus.widgets.nucleus.controls import nucleus_in

_FLIGHT_MILLISECONDS = 450
_MORPH_STEPS = 100
_LIST_MARGINS = 48  # pixels
_SWITCHES = {
    "side_by_side": ("Side by side", "Show each structure in a panel of its own, or overlaid."),
    "ghost": ("Ghost", "Draw the first condition faintly behind the second."),
    "arrows": ("Arrows", "Draw the move of each of the strongest regions, and of the selection."),
    "tube": ("Smooth", "Draw the chain as a smooth tube, or as a bead at each locus's own place."),
}


class Navigator(QWidget):
    failed = Signal(str)

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self._genes = QStringListModel(self)
        self.search = QLineEdit()
        completer = QCompleter(self._genes, self)
        self.search.setMinimumWidth(170)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or Qt would offer it the keys first
        self.search.setToolTip("Type a gene or a range, and press Enter (Ctrl+F).")
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.search.setCompleter(completer)
        self._completions: Any = completer.popup()
        self.search.returnPressed.connect(self._search)
        completer.activated[str].connect(self._complete)  # type: ignore[index]
        self.flight = QVariantAnimation(self)
        self.flight.setKeyValues([(0.0, 0.0), (1.0, 1.0)])
        self.flight.setDuration(_FLIGHT_MILLISECONDS)
        self.flight.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.flight.valueChanged.connect(self._advance)
        self._leaving = QTimer(self)
        self._leaving.setSingleShot(True)
        self._leaving.timeout.connect(self._leave_search)
        self._route: tuple | None = None
        self._keys = [self._key("Ctrl+F", self._enter_search)]
        self.previous = self._button(
            "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK} Previous",
            "Shift+N",
            "The previous region",
            lambda v: v.next_region(-1),
        )
        self.next = self._button(
            "Next region \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
            "N",
            "The next region",
            lambda v: v.next_region(),
        )
        self.fly = self._button(
            "Fly there", "F", "Bring the camera to the selection", lambda view: None
        )
        self.whole = self._button("Show all", "Esc", "Select nothing", lambda v: v.show_all())
        self.setLayout(row(self.search, self.previous, self.next, self.fly, self.whole))
        dock.session.viewer.layers.selection.events.active.connect(self._enable_shortcuts)

    def _key(self, key: str, action: Callable[[], Any]) -> QShortcut:
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.activated.connect(action)
        return shortcut

    def _button(self, text: str, key: str, about: str, act: Callable[[Any], Any]) -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(f"{about} ({key})")
        button.clicked.connect(lambda: self.go(act))
        self._keys.append(self._key(key, button.click))
        return button

    def _enable_shortcuts(self, event: Any = None) -> None:
        """Turn the shortcuts off while a layer not of Relocus is active: napari uses them there."""
        active = self._dock.session.viewer.layers.selection.active
        for key in self._keys:
            key.setEnabled(active is None or tag_of(active) is not None)

    def _complete(self, name: str) -> None:
        self.search.setText(name)
        self._search()

    def _search(self) -> None:
        if text := self.search.text().strip():
            self.go(lambda view: view.select(text))

    def _enter_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _leave_search(self) -> None:
        """Clear the search field and take the focus from it, or the next N would go into it."""
        self.search.clear()
        self._completions.hide()
        if self.window().focusWidget() is self.search:
            self._dock.setFocus()

    def go(self, act: Callable[[Any], Any]) -> None:
        """Do something to the selection, then fly there."""
        session = self._dock.session
        try:
            with self._dock.paced():
                act(view := nucleus_in(self._dock) or self._dock.view)
        except InputError as error:
            self.failed.emit(str(error))
            self.search.selectAll()
            return
        self._leaving.start(0)  # the completer has yet to put its text in
        self.flight.stop()
        if isinstance(view, NucleusView) or view.is_drawing:
            view.fly()
        else:
            self._route = view.pair, camera.camera_of(session.viewer), view.framing(view.selection)
            self.flight.start()
        session.flown.emit()

    def _advance(self, share: float) -> None:
        view = self._dock.session.current
        if self._route and view and view.pair is self._route[0]:
            view.aim(camera.between(self._route[1], self._route[2], share))

    def fill(self, view: View | None) -> None:
        self.setEnabled(view is not None)
        names = gene_names(view.pairs) if view else []
        self._genes.setStringList(names)
        example = _example(view.pair) if view else "chr21:47-48Mb"
        gene = "a gene, or " if names else ""
        self.search.setPlaceholderText(f"Go to {gene}{example}")
        for button in self.previous, self.next:
            button.setEnabled(bool(view and view.regions and len(view.regions.table)))

    def refresh(self, view: View | None) -> None:
        self.fly.setEnabled(bool(view and view.selection))

    def follow_nucleus(self, view: NucleusView | None) -> None:
        if view:
            self.setEnabled(True)
            self.search.setPlaceholderText(f"Go to {names_of(view.result)[0]}, or a range of it")
            for button in self.previous, self.next:
                button.setEnabled(bool(view.test and len(view.test.regions)))


def _example(pair: Pair) -> str:
    unit, size = position_unit(pair)
    start = int(pair.starts[len(pair.starts) // 2] / size)
    return f"{pair.chrom}:{start}-{start + 1}Mb" if unit == "Mb" else f"{start}-{start + 10}"


class NameBox(QComboBox):
    """This box is as wide as its names if the bar has the room, and always lists them whole."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(150)  # or a long name would widen the bar

    def fill(self, names: list[str]) -> None:
        self.clear()
        self.addItems(names)
        widths = map(self.fontMetrics().horizontalAdvance, names)
        self.view().setMinimumWidth(max(widths, default=0) + _LIST_MARGINS)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Show that a name goes on. Qt would cut "48h" to "4"."""
        look = QStyleOptionComboBox()
        self.initStyleOption(look)
        room = self.width() - _LIST_MARGINS
        if self.width() < self.sizeHint().width():
            shown = self.fontMetrics().elidedText(
                look.currentText, Qt.TextElideMode.ElideMiddle, room
            )
            look.currentText = shown
        if self.currentIndex() < 0:
            look.currentText = self.placeholderText()
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, look)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, look)


class ViewControls(QWidget):
    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.colour = NameBox()
        self.morphing = QCheckBox("Morph")
        self.morph = QSlider(Qt.Orientation.Horizontal)
        self.colour.setToolTip("What the beads are coloured by.")
        self.morphing.setToolTip("Draw the chain anywhere between the two conditions.")
        self.morph.setRange(0, _MORPH_STEPS)
        self.morph.setFixedWidth(100)
        self.morph.setValue(_MORPH_STEPS)
        self.colour.textActivated.connect(lambda name: dock.set("colour", name))
        self.morph.valueChanged.connect(lambda step: dock.set("morph", step / _MORPH_STEPS))
        self.morphing.clicked.connect(
            lambda on: dock.set("morph", self.morph.value() / _MORPH_STEPS if on else None)
        )
        self.switches = {name: QCheckBox(text) for name, (text, _) in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.setToolTip(_SWITCHES[name][1])
            switch.clicked.connect(lambda on, name=name: dock.set(name, on))
        self.contrast = QComboBox()
        self.contrast.setToolTip(
            "<p>The test whose regions are shown, and that the steps work on.</p>"
        )
        self.contrast.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.contrast.setMaximumWidth(200)
        self.contrast.textActivated.connect(lambda name: dock.set("contrast", name))
        self._of_study: tuple[QWidget, ...] = QLabel("Contrast"), self.contrast
        self._of_pair = self.morphing, self.morph
        colours = QLabel("Colour"), self.colour
        self.setLayout(row(*self._of_study, *colours, *self.switches.values(), *self._of_pair))

    def fill(self, view: View | None) -> None:
        self.setEnabled(view is not None)
        self.colour.fill(view.colourings if view else [])
        study = view.study if isinstance(view, StudyView) else None
        self.contrast.clear()
        self.contrast.addItems(study.tests if study else [])
        for widget in self._of_study:
            widget.setHidden(self.contrast.count() < 2)
        for widget in self._of_pair:  # a study has napari's own slider
            widget.setHidden(study is not None)
        for name in "side_by_side", "ghost", "arrows":
            self.switches[name].setHidden(study is not None and not study.tests)
        self.switches["arrows"].setText("Trails" if study and study.is_time_course else "Arrows")
        if isinstance(view, StudyView):
            self.contrast.setCurrentText(view.contrast or "")
        if view:
            first, second = map(html.escape, view.pair.labels)
            self.morph.setToolTip(f"<p>Drag from {first}, on the left, to {second}.</p>")

    def refresh(self, view: View | None) -> None:
        if view is None:
            return
        self.colour.setCurrentText(view.colour)
        self.morphing.setChecked(view.morph is not None)
        if view.morph is not None:
            with signals_blocked(self.morph):
                self.morph.setValue(round(view.morph * _MORPH_STEPS))
        for name, switch in self.switches.items():
            switch.setChecked(getattr(view, name))
        for name in "ghost", "arrows":  # neither is drawn in these views
            self.switches[name].setEnabled(not (view.side_by_side or view.trace))


class ResultList(QWidget):
    """This lists the results that are open, to choose or close one. It hides if there is none."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self.choice = NameBox()
        self.close_button = QPushButton("Close")
        self.choice.setToolTip("The results that are open. Each comes back as it was left.")
        self.choice.setPlaceholderText("Choose a result")
        self.close_button.setToolTip("Close the result on screen, without saving it.")
        self.choice.activated.connect(self._choose)
        self.close_button.clicked.connect(self._close)
        self.setLayout(row(self.choice, self.close_button))

    def _choose(self, index: int) -> None:
        session = self._dock.session
        if session.views[index] is not session.shown:
            with self._dock.paced():
                session.present(session.views[index])

    def _close(self) -> None:
        if view := self._dock.session.shown:
            with self._dock.paced():
                self._dock.session.close(view)

    def refresh(self) -> None:
        session = self._dock.session
        view = session.shown
        names = session.names
        if names != [self.choice.itemText(k) for k in range(self.choice.count())]:
            self.choice.fill(names)
        self.choice.setCurrentIndex(session.views.index(view) if view else -1)
        self.close_button.setEnabled(view is not None)
        self.setHidden(not names)
