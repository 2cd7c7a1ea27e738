"""The Export dock widget saves results, files for other programs, pictures and movies."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import napari
from magicgui.widgets import CheckBox
from qtpy.QtCore import QEvent, QObject, QTimer
from qtpy.QtWidgets import QGridLayout, QPushButton, QWidget

import relocus
from relocus.core.base.errors import InputError
from relocus.report.parts import DEFAULT_PARTS, PARTS
from relocus.scene import pictures, recording
from relocus.scene.actions import EXPORT
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.forms import FolderField, WholeSpinBox, ask_where_to_save, form
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.nucleus.controls import nucleus_in
from relocus.widgets.panel import Panel

_OF_A_NUCLEUS = "table", "bed", "bedgraph", "cif", "svg", "pdf", "report"


class ExportPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, EXPORT, "Export these files")
        self.folder = FolderField("Folder", "Where the files go. It is made if it is missing.")
        self.parts = {
            name: CheckBox(text=about, value=name in DEFAULT_PARTS or name == "report")
            for name, about in PARTS.items()
        }
        self.overwrite = CheckBox(text="Replace earlier files")
        low, high = pictures.WIDTHS
        self.picture_width, self.movie_width = (
            WholeSpinBox(
                value=width, min=low, max=high, step=100, label=label, tooltip="In pixels."
            )
            for label, width in (
                ("Picture width", pictures.PICTURE_WIDTH),
                ("Movie width", recording.MOVIE_WIDTH),
            )
        )
        self.transparent = CheckBox(text="Transparent picture", tooltip="Leave out the background.")
        self.captions = CheckBox(
            text="Captions in the picture", value=True, tooltip="Its title, notes and colour key."
        )
        self.seconds = WholeSpinBox(
            value=round(recording.SECONDS), min=1, max=60, label="Movie seconds"
        )
        self._moving: recording.Movie = "morph"
        self.writing = Job(self)
        self._next_frame = QTimer(self)
        self._film: Generator[float] | None = None
        self._next_frame.timeout.connect(self._film_frame)
        self.cancel_button.clicked.connect(self._stop_filming)
        self.writing.succeeded.connect(lambda path: self.message.say(f"Saved {path}."))
        self.writing.failed.connect(lambda problem: self.message.say(problem, error=True))
        self.saves = QWidget()
        self.buttons = {}
        grid = QGridLayout(self.saves)
        grid.setContentsMargins(0, 0, 0, 0)
        offers: dict[str, tuple[str, Callable[[Path], None]]] = {
            "Result": (".relocus", self.save_result),
            "Picture": (".png", self.save_picture),
            "Turntable movie": (".mp4", lambda path: self.film(path, "turntable")),
            "Morph movie": (".mp4", lambda path: self.film(path, self._moving)),
        }
        for k, (name, offer) in enumerate(offers.items()):
            button = self.buttons[name] = QPushButton(f"{name} ({offer[0]})…")
            button.clicked.connect(lambda _=None, offer=offer: self._ask(*offer))
            grid.addWidget(button, k // 2, k % 2)
        about = Note(
            "Save what is on screen. A result reopens with its colours, selection and camera."
        )
        sizes = form(self.picture_width, self.movie_width, self.seconds)
        looks = self.transparent.native, self.captions.native
        boxes = [box.native for box in (*self.parts.values(), self.overwrite)]
        self.compose([self.folder], [], boxes, [about, self.saves, *looks, sizes])

    def call(self) -> Call:
        subject = {"nucleus": view.result} if (view := nucleus_in(self)) else self.chosen
        if not self.folder.paths:
            raise InputError("Choose a folder for the files.")
        options: dict[str, Any] = {
            "parts": [n for n, box in self.parts.items() if box.value and box.enabled]
        }
        if self.overwrite.value:
            options["overwrite"] = True
        return Call("files", "export", subject, (self.folder.paths[0],), options, shown=False)

    def finished(self, result: list[Path]) -> str:
        return f"Wrote {len(result)} files to {Path(self.folder.paths[0]).expanduser().absolute()}."

    def fill(self, view: View | None) -> None:
        super().fill(view)
        self.saves.setEnabled(self.session.shown is not None)
        is_study = isinstance(view, StudyView)
        self._moving = "course" if is_study else "morph"
        self.buttons["Morph movie"].setText(f"{self._moving.capitalize()} movie (.mp4)…")
        self.buttons["Morph movie"].setEnabled(bool(view and (view.regions or not is_study)))
        for name, box in self.parts.items():
            box.enabled = nucleus_in(self) is None or name in _OF_A_NUCLEUS
        exported = "these files"
        if isinstance(view, StudyView):
            exported = "the whole study" if view.is_of_all else "this contrast"
        self.run_button.setText(f"Export {exported}")

    @property
    def shown(self) -> View | NucleusView:
        return nucleus_in(self) or self.view

    def _ask(self, suffix: str, write: Callable[[Path], None]) -> None:
        suggested = str(
            Path(*self.folder.paths, "nucleus" if nucleus_in(self) else self.view.pair.chrom)
        )
        if path := ask_where_to_save(self, suggested, [suffix]):
            try:
                write(pictures.checked(path, suffix))
            except InputError as error:
                self.message.say(str(error), error=True)

    def save_result(self, path: Path) -> None:
        seen = self.shown.as_seen()
        self.message.say(f"Saving {path.name}…")
        self.writing.start(lambda progress: relocus.save(seen, path))

    def save_picture(self, path: Path) -> None:
        shot = pictures.shoot(
            self.session.overlays,
            self.picture_width.value,
            self.transparent.value,
            self.captions.value,
        )
        self.message.say(f"Saving {path.name}…")
        self.writing.start(lambda progress: shot.save(path))

    def film(self, path: Path, kind: recording.Movie) -> None:
        """Start a movie, a frame at each turn of the event loop: only the GUI thread may draw."""
        self._film = recording.filming(
            self.shown, path, kind, seconds=self.seconds.value, width=self.movie_width.value
        )
        self._movie = path
        self.saves.setEnabled(False)
        self._set_running(True)
        self.message.say("Filming…")
        self._next_frame.start(1)
        self.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:  # or half a movie would be left on the disk
            self._stop_filming()
        return super().eventFilter(watched, event)

    @property
    def is_filming(self) -> bool:
        return self._film is not None

    def _film_frame(self) -> None:
        assert self._film is not None
        try:
            self.progress.setValue(round(100 * next(self._film)))
        except StopIteration:
            self._stop_filming()
            self.message.say(f"Saved {self._movie}.")
        except Exception as error:
            self._stop_filming()
            self.message.say(str(error), error=True)

    def _stop_filming(self) -> None:
        self._next_frame.stop()
        if self._film is not None:
            film = self._film
            self._film = None
            film.close()
            self.window().removeEventFilter(self)
            self.saves.setEnabled(True)
            self._rest("Cancelled.")

    def closed(self) -> None:
        self._stop_filming()
        super().closed()
