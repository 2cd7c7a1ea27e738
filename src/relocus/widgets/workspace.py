"""The Relocus bar lays out the other dock widgets, and leads from one step to the next."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import QPoint, QRect, QSize, Qt, QThread, QTimer
from qtpy.QtGui import QHideEvent, QResizeEvent, QShowEvent
from qtpy.QtWidgets import (
    QButtonGroup,
    QDockWidget,
    QFileDialog,
    QMenu,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

import relocus
from relocus.results.fish import Result
from relocus.scene import actions, captions
from relocus.scene.kinds import Showable
from relocus.scene.layers import announce_warm_up, warm_up
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.simulate.sample import sample_folder
from relocus.widgets.call import prepared
from relocus.widgets.controls import Navigator, ResultList, ViewControls
from relocus.widgets.dock import Dock, row
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.nucleus.controls import NucleusControls, nucleus_in

_NEEDED = 1440, 900
_CANVAS_SHARE = 0.412  # of the window's area
_LEAST_TRACKS = 180  # pixels
_SWAP_MILLISECONDS = 120  # so that changing the plots does not add to the pause of showing a result
_STEPS = {
    actions.RECONSTRUCT: ("1  Maps", "Choose two Hi-C maps, and build their structures."),
    actions.FIND_REGIONS: ("2  Regions", "Find and test the regions that moved."),
    actions.MARKS: ("3  Genes", "Add genes, histone marks and other tracks."),
    actions.FIGURE: ("4  Figure", "Draw a region, a gene or a range for a journal."),
    actions.EXPORT: ("5  Export", "Save the tables, the result, a report, files and movies."),
    actions.MEASURE: ("Measure", "Ask whether your genes or intervals moved."),
    actions.FISH: ("FISH", "Check the structures against imaging."),
    actions.STUDY: ("Study", "Put many conditions, a time course or single cells in one frame."),
    actions.PATHS: ("Paths", "See when and how each region of a study moved."),
    actions.COHORT: ("Cohort", "Correct many samples for batch effects, and compare them."),
    actions.NUCLEUS: ("Nucleus", "Place all chromosomes, and find what moved inward or outward."),
}
_MORE_STEPS = {
    actions.GATHER: ("Gather", "Join the saved results of single chromosomes."),
    actions.PEAKS: ("Peaks", "Set wavelet peaks beside the 3D regions."),
    actions.ROTATE: ("Rotate", "Turn the structures to other axes."),
}
# These need no result.
_STARTING_STEPS = (
    actions.RECONSTRUCT,
    actions.STUDY,
    actions.COHORT,
    actions.NUCLEUS,
    actions.GATHER,
)
# And these take a study of one condition.
_STEPS_OF_ONE = actions.MARKS, actions.EXPORT, actions.ROTATE, actions.PATHS


class Workspace(Dock):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer)
        self._make_steps()
        self.open_button = QPushButton("Open…")
        self.sample_button = QPushButton("Try the sample")
        self.open_button.setToolTip("Open a saved .relocus result.")
        self.sample_button.setToolTip("Open a simulated chromosome with two planted moves.")
        self.open_button.clicked.connect(self._browse)
        self.sample_button.clicked.connect(lambda: self.open(sample_folder() / "simulated.relocus"))
        self.message = Note()
        self.opening = Job(self)
        self._preparing = QTimer(self)
        self._preparing.timeout.connect(self._prepare)
        self._swapping = QTimer(self)
        self._swapping.setSingleShot(True)
        self._swapping.timeout.connect(self._swap_plots)
        self.navigator = Navigator(self)
        self.controls = ViewControls(self)
        self.nucleus_controls = NucleusControls(self)
        self.results = ResultList(self)
        for signal in self.opening.failed, self.navigator.failed:
            signal.connect(lambda problem: self._say(problem, error=True))
        self.opening.succeeded.connect(self._show)
        self.session.opened.connect(self._mark_step)
        holder = QWidget()
        holder.setStyleSheet("QPushButton { padding: 3px 8px; }")
        layout = self._rows = QVBoxLayout(holder)
        layout.setContentsMargins(4, 0, 6, 0)
        layout.setSpacing(2)
        top = row(self.open_button, self.sample_button, self.results, self.controls)
        top.insertStretch(3)
        top.addWidget(self.nucleus_controls)
        lower = row(self.navigator, *self._buttons)
        lower.insertStretch(1)
        lower.setStretch(0, 100)  # the search box is narrow only if the steps need the room
        layout.addLayout(top)
        layout.addLayout(lower)
        layout.addWidget(self.message)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._laid_out = False
        self._has_genome = False
        self.hold(holder)

    def _make_steps(self) -> None:
        """Make a button for each step. Those that are seldom needed lie in a menu."""
        self.steps = {}
        self._group = QButtonGroup(self)
        self.more = QPushButton("More")
        self.more.setCheckable(True)
        menu = QMenu(self.more)
        self.more.setMenu(menu)
        for name, (text, about) in (_STEPS | _MORE_STEPS).items():
            button = self.steps[name] = QPushButton(text)
            button.setCheckable(True)
            button.setToolTip(about)
            button.clicked.connect(
                lambda _=None, name=name: actions.open_panel(self.session.viewer, name)
            )
            self._group.addButton(button)
            if name in _MORE_STEPS:
                button.clicked.connect(menu.close)
                entry = QWidgetAction(menu)
                entry.setDefaultWidget(button)
                menu.addAction(entry)
        self._buttons = [*(self.steps[name] for name in _STEPS), self.more]

    def sizeHint(self) -> QSize:
        return QSize(1200, self.minimumHeight())

    def _say(self, text: str, *, error: bool = False) -> None:
        self.message.say(text, error=error)
        self._fit_message()

    def _fit_message(self) -> None:
        """Make the bar higher for a message that needs more than its one line."""
        wrapped = self._rows.totalHeightForWidth(max(self.width(), _NEEDED[0] * 3 // 4))
        least = self._rows.totalMinimumSize()
        slider = self.horizontalScrollBar().sizeHint().height() * (least.width() > self.width())
        self.setFixedHeight(max(wrapped, least.height()) + slider * self.isVisible())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_message()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():  # the menu entry has been chosen, perhaps again
            QTimer.singleShot(0, self.lay_out)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._laid_out &= event.spontaneous()

    def closed(self) -> None:
        self.session.opened.disconnect(self._mark_step)
        super().closed()

    def lay_out(self, *, again: bool = False) -> None:
        """Put the tracks and the contacts under the canvas, and one step on its right."""
        own_dock: Any = self.parent()
        if (self._laid_out and not again) or own_dock is None:
            return
        self._laid_out = True
        viewer = self.session.viewer
        window = own_dock.parent()
        if window.isVisible():
            _enlarge(window)
        window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        checked = [name for name, button in self.steps.items() if button.isChecked()]
        usual = actions.RECONSTRUCT if self.session.current is None else actions.FIND_REGIONS
        step = checked[0] if checked else actions.NUCLEUS if nucleus_in(self) else usual
        panel, tracks, contacts = (
            actions.open_panel(viewer, name).parent()
            for name in (step, actions.TRACKS, actions.CONTACTS)
        )
        for name in "layer list", "layer controls":
            own = window.findChild(QDockWidget, name)
            if window.dockWidgetArea(own) == Qt.DockWidgetArea.LeftDockWidgetArea:
                window.tabifyDockWidget(panel, own)
        # Tabs at the side take none of the height that the canvas and the tracks share.
        window.setTabPosition(Qt.DockWidgetArea.BottomDockWidgetArea, QTabWidget.TabPosition.West)
        tracks.setWindowTitle(f" {actions.TRACKS} ")
        contacts.setWindowTitle(f" {actions.CONTACTS} ")
        tracks.raise_()
        panel.raise_()
        self._mark_step(step)
        window.resizeDocks([panel], [panel.widget().sizeHint().width()], Qt.Orientation.Horizontal)
        if window.isVisible():  # so that the canvas has its size when a result is framed
            self._fit_message()
            window.layout().activate()
            _share_height(window, tracks)
        self._has_genome = False
        self.session.changed.emit()
        announce_warm_up()
        warming = Job(self)
        warming.succeeded.connect(self._resume)
        warming.start(lambda progress: warm_up())
        self._preparing.start(0)

    def _prepare(self) -> None:
        if not self.session.overlays.warm_up():
            self._preparing.stop()

    def _resume(self) -> None:
        if self.session.shown:
            with self.paced():
                self.session.shown.resume()

    def _swap_plots(self) -> None:
        """Put the genome's plots under a nucleus, and the chromosome's under anything else."""
        is_nucleus = nucleus_in(self) is not None
        if not self._laid_out or is_nucleus == self._has_genome:
            return
        self._has_genome = is_nucleus
        names = [actions.CONTACTS, actions.TRACKS], [actions.GENOME]
        viewer = self.session.viewer
        for name in names[is_nucleus]:
            dock = actions.open_panel(viewer, name).parent()
        for name in names[not is_nucleus]:
            if plots := actions.opened(viewer, name):
                plots.parent().hide()
        if is_nucleus and not any(b.isChecked() and b.isEnabled() for b in self.steps.values()):
            actions.open_panel(viewer, actions.NUCLEUS)
        if (window := dock.parent()).isVisible():
            window.layout().activate()
            _share_height(window, dock)

    def _mark_step(self, name: str) -> None:
        if name in self.steps:
            self.steps[name].setChecked(True)
            self.more.setChecked(name in _MORE_STEPS)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a result", "", "Relocus (*.relocus)")[0]:
            self.open(path)

    def open(self, path: str | Path) -> None:
        self._say(f"Opening {Path(path).name}…")
        self.opening.start(lambda progress: prepared(relocus.load(path)))
        actions.open_panel(self.session.viewer, actions.FIND_REGIONS)  # it is made meanwhile

    def opens_soon(self, path: str | Path) -> bool:
        """Take over a dropped file, unless a script is waiting for it, or another is being read."""
        if not QThread.currentThread().loopLevel() or self.opening.running:
            return False
        self.open(path)
        return True

    def builds_soon(self, build: Callable[[], Showable]) -> bool:
        """Build a sample off the GUI thread, unless a script is waiting for it."""
        if is_taken := bool(QThread.currentThread().loopLevel()):
            self._say("Building the sample…")
            self.opening.start(lambda progress: prepared(build()))
        return is_taken

    def drop_soon(self, name: str) -> None:
        """Remove the layer of this name, once napari has added it."""
        layers = self.session.viewer.layers
        QTimer.singleShot(0, lambda: layers.remove(name) if name in layers else None)

    def _show(self, result: Result) -> None:
        actions.open_next_step(self.session.viewer, result)  # first, so that no other is filled
        with self.paced():
            relocus.show(result, self.session.viewer)
        name = "fit" if isinstance(result, relocus.FishFit) else type(result).__name__.lower()
        self.session.publish(relocus=relocus, **{name: result})

    def fill(self, view: View | None) -> None:
        self.sample_button.setHidden(self.session.shown is not None)
        is_of_one = isinstance(view, StudyView) and not view.study.tests
        for name, button in self.steps.items():
            is_for_any = name == actions.EXPORT and self.session.shown is not None
            can_run = view is not None and (not is_of_one or name in _STEPS_OF_ONE)
            button.setEnabled(can_run or is_for_any or name in _STARTING_STEPS)
        self.steps[actions.PATHS].setHidden(not isinstance(view, StudyView))
        self.navigator.fill(view)
        self.controls.fill(view)

    def refresh(self, view: View | None) -> None:
        self.navigator.refresh(view)
        self.controls.refresh(view)
        self.controls.setHidden(nucleus_in(self) is not None)
        self.nucleus_controls.refresh()
        self.navigator.follow_nucleus(nucleus_in(self))
        self.results.refresh()
        advice = shown.advice() if (shown := self.session.shown) else ""
        if view and view.selection:
            advice = advice or captions.selection(view)
        self._say(advice or _advice(view))
        if self._has_genome != (nucleus_in(self) is not None):
            self._swapping.start(_SWAP_MILLISECONDS)


def _enlarge(window: QWidget) -> None:
    """Enlarge the window to the size that the workspace needs, as far as the screen allows."""
    screen = window.screen().availableGeometry()
    size = window.size().expandedTo(QSize(*_NEEDED).boundedTo(screen.size()))
    if size != window.size() and not (window.isMaximized() or window.isFullScreen()):
        place = QRect(QPoint(), size)
        place.moveCenter(screen.center())
        window.setGeometry(place)


def _share_height(window: Any, tracks: QDockWidget) -> None:
    """Give the canvas its share of the window, and the tracks what that leaves."""
    canvas = window.centralWidget()
    due = _CANVAS_SHARE * window.width() * window.height() / canvas.width()
    left = tracks.height() + canvas.height() - round(due)
    height = min(max(left, _LEAST_TRACKS), window.height() // 3)
    window.resizeDocks([tracks], [height], Qt.Orientation.Vertical)
    window.layout().activate()


def _advice(view: View | None) -> str:
    if view is None:
        return "Start with two Hi-C maps: choose them on the right, or drop them on this window."
    if view.regions is None:
        return "Both structures are built. Next, find the regions that moved (step 2)."
    if view.regions.table.empty:
        return f"{view.regions.verdict()} That is a normal result."
    if view.pair.genes is None:
        return "Press N to visit each region, or click the chain. Step 3 adds their genes."
    return "Press N to visit each region, click the chain, or type a gene."
