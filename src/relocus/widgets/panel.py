"""Every step's panel has a short form, folded options, Run and Cancel, and the Python call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import napari
from qtpy.QtCore import QSize
from qtpy.QtGui import QFontDatabase, QShowEvent
from qtpy.QtWidgets import QPlainTextEdit, QProgressBar, QPushButton, QVBoxLayout, QWidget

import relocus
from relocus.core.base.errors import InputError
from relocus.results.study import Study
from relocus.scene.actions import WORKSPACE, open_workspace, opened
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.simulate.sample import LABELS, sample_file
from relocus.widgets.call import Call, Script
from relocus.widgets.dock import Dock, row
from relocus.widgets.forms import FileField, form
from relocus.widgets.job import Job
from relocus.widgets.notes import Fold, Note

WIDTH = 390  # pixels
TYPING_MILLISECONDS = 400  # a pause after which typed text is acted on


class Panel(Dock):
    """A panel runs one step. Subclasses lay it out with `compose`, and give Run its `call`."""

    def __init__(self, viewer: napari.viewer.Viewer, title: str, action: str) -> None:
        super().__init__(viewer)
        self._title = title
        self.job = Job(self)
        self.run_button = QPushButton(action)
        self.cancel_button = QPushButton("Cancel")
        self.progress = QProgressBar()
        self.message = Note()
        self.code = QPlainTextEdit()
        self.explore = QPushButton("Explore it in the workspace")
        self._script = Script([])
        self.samples: list[tuple[FileField, str]] = []  # filled in while the sample is on screen
        self._offered: list[FileField] = []
        self.run_button.setStyleSheet("font-weight: bold; padding: 6px;")
        self.explore.setToolTip("Open the tracks, the contacts and the controls of the view.")
        self.code.setToolTip("Repeats the last run, in napari's console or in a script.")
        self.code.setReadOnly(True)
        self.code.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.code.setFixedHeight(72)
        self.run_button.clicked.connect(self.run)
        self.cancel_button.clicked.connect(self.job.cancel)
        self.explore.clicked.connect(lambda: open_workspace(self.session.viewer))
        self.job.progressed.connect(self._on_progress)
        self.job.succeeded.connect(self._on_success)
        self.job.failed.connect(lambda problem: self._rest(problem, error=True))
        self.job.cancelled.connect(lambda: self._rest("Cancelled."))

    def compose(
        self,
        first: Sequence[Any],
        folded: Sequence[Any],
        before_run: Sequence[QWidget] = (),
        after_run: Sequence[QWidget] = (),
        beside_run: Sequence[QWidget] = (),
    ) -> None:
        self.more = Fold("More options", form(*folded))
        sheet = QWidget()
        layout = QVBoxLayout(sheet)
        layout.setSpacing(6)
        for widget in (form(*first), self.more, *before_run):
            layout.addWidget(widget)
        layout.addLayout(row(self.run_button, self.progress, self.cancel_button, *beside_run))
        for widget in (self.message, *after_run, self.explore, self.code):
            layout.addWidget(widget)
        layout.addStretch()
        self.setMinimumWidth(WIDTH)
        self.code.hide()
        self.more.setHidden(not folded)
        self._rest("")
        self.hold(sheet)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.opened.emit(self._title)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, 800)

    def call(self) -> Call:
        raise NotImplementedError

    def script(self) -> Script:
        return Script([self.call()])

    def finished(self, result: Any) -> str:
        """Take in the result, which is on screen by now, and return what to say about it."""
        return ""

    def took(self, made: dict[str, Any]) -> str:
        """Take in every variable that the `script` made, and return what to say about them."""
        return self.finished(made[self._script.calls[-1].target])

    @property
    def subject(self) -> dict[str, Any]:
        """Give the two conditions on screen, under the name that they have in the console."""
        view = self.view
        if isinstance(view, StudyView) and view.is_of_all:
            return {"regions": view.study.contrast()} if view.regions else self.whole
        return {"regions" if view.regions else "pair": view.result}

    @property
    def whole(self) -> dict[str, Any]:
        """Give the study on screen, or else the `subject`."""
        return {"study": self.view.study} if isinstance(self.view, StudyView) else self.subject

    @property
    def chosen(self) -> dict[str, Any]:
        """Give the `subject`, or the whole study while no two of its conditions are chosen."""
        return (
            self.whole if isinstance(self.view, StudyView) and self.view.is_of_all else self.subject
        )

    def adding(self, function: str, options: dict[str, Any], *arguments: Any) -> Call:
        """Make the call of a function that returns the result on screen, changed."""
        return Call(next(iter(self.subject)), function, self.subject, arguments, options)

    def sources(self, view: View) -> dict[FileField, Sequence[str]]:
        """Give the files that the result on screen was made from, to fill in the form with."""
        return {}

    def fill(self, view: View | None) -> None:
        is_sample = view is not None and view.pair.labels == LABELS
        offers = self.sources(view) if view else {}
        if is_sample:
            offers |= {field: [sample_file(name)] for field, name in self.samples}
        for field in {*self._offered, *offers}:
            field.offer(offers.get(field, ()))
        self._offered = list(offers)
        if not self.job.running:
            self.message.say("")
            self.code.hide()

    def refresh(self, view: View | None) -> None:
        self.explore.setHidden(view is None or opened(self.session.viewer, WORKSPACE) is not None)

    def run(self) -> None:
        self.start(self.script)

    def start(self, write: Callable[[], Script]) -> None:
        if self.job.running:
            return
        try:
            script = write()
            if script.changes_a_result and self.session.is_working():  # it would undo the other
                raise InputError("Another step is working on a result. Wait for it, or cancel it.")
        except InputError as error:
            self.message.say(str(error), error=True)
            return
        view = self.session.current
        if isinstance(view, StudyView) and script.adds_to_regions:
            script = replace(script, study=view.study)
        self.job.start(script)
        if script.changes_a_result:
            job = self.job
            self.session.is_working = lambda: job.running
        self._script = script
        self._set_running(True)
        self._on_progress(0, "Starting")

    def _set_running(self, running: bool) -> None:
        if self.run_button.hasFocus() or self.cancel_button.hasFocus():
            self.setFocus()  # or Qt would pass it to the dock's own Hide button
        self.run_button.setHidden(running)
        self.progress.setHidden(not running)
        self.cancel_button.setHidden(not running)

    def _rest(self, text: str, *, error: bool = False) -> None:
        self._set_running(False)
        self.message.say(text, error=error)

    def _on_progress(self, done: float, step: str) -> None:
        if self.job.running:
            self.progress.setValue(round(100 * done))
            self.message.say(f"{step}…")

    def _show_result(self, result: Any, study: Study | None) -> None:
        view = relocus.show(study or result, self.session.viewer)
        if study and isinstance(result, relocus.FishFit):
            view.take_back(result, study, view.contrast)

    def _on_success(self, made: dict[str, Any]) -> None:
        self._rest("")
        if self._script.shown:
            with self.paced():
                self._show_result(made[self._script.shown], self._script.study and made["study"])
        self._catch_up()  # or, if it is out of sight, being shown would clear what is said here
        self.session.publish(relocus=relocus, **made)
        self.code.setPlainText(str(self._script))
        self.code.show()
        self.message.say(self.took(made))
