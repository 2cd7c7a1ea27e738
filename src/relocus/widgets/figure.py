"""The Figure dock widget draws a region, a gene or a range for a journal."""

import re
from typing import Any

import napari
from qtpy.QtCore import QTimer
from qtpy.QtGui import QHideEvent

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_span
from relocus.results.locate import gene_names
from relocus.scene.actions import FIGURE
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.figure_view import FigureView
from relocus.widgets.forms import text_field
from relocus.widgets.notes import Note
from relocus.widgets.panel import TYPING_MILLISECONDS, Panel


class FigurePanel(Panel):
    """The figure follows the selection while this panel is in sight."""

    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, FIGURE, "Draw")
        self.where = text_field(
            "Figure of",
            "A region's number, a gene or a range. Selecting one fills it in.",
            "a region's number, gene or range",
        )
        self.figure = FigureView()
        self._followed: str | None = None
        self._settled = QTimer(self)  # a drag along a track changes the selection many times
        self._settled.setSingleShot(True)
        self._settled.setInterval(TYPING_MILLISECONDS)
        self._settled.timeout.connect(self.run)
        self.where.native.returnPressed.connect(self.run)
        about = Note("It is 180 mm wide, and its text stays editable in PDF and SVG.", small=True)
        self.compose([self.where], [], after_run=[self.figure, about])

    def call(self) -> Call:
        subject = self.subject
        if not (text := self.where.value.strip()):
            raise InputError("Select something, or type a region's number, a gene or a range.")
        number = re.fullmatch(r"(?:region\s*)?(\d+)", text, re.IGNORECASE)
        where = int(number[1]) if number else text
        if isinstance(view := self.view, StudyView) and view.is_of_all and view.regions:
            span, contrast = view.clearest(where)
            options = {"contrast": contrast}
            return Call("figure", "plot_region", self.whole, (span,), options, shown=False)
        return Call("figure", "plot_region", subject, (where,), shown=False)

    def run(self) -> None:
        self._settled.stop()
        self.job.cancel()
        super().run()

    def finished(self, result: Any) -> str:
        (where,) = self._script.calls[-1].arguments
        stem = f"region_{where}" if isinstance(where, int) else re.sub(r"[^\w-]+", "_", where)
        self.figure.draw(lambda: result, stem)
        contrast = self._script.calls[-1].options.get("contrast")
        return f"This is {contrast}: the contrast in which it moved most." if contrast else ""

    def hideEvent(self, event: QHideEvent) -> None:
        """Draw nothing that nobody asked for, until this panel is in sight again."""
        super().hideEvent(event)
        if self._settled.isActive() or self.job.running:
            self._settled.stop()
            self.job.cancel()
            self._followed = None

    def fill(self, view: View | None) -> None:
        self.job.cancel()
        super().fill(view)
        self.figure.clear()
        self._followed = None

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        chosen = _chosen(view) if view else ""
        if chosen != self._followed and self.isVisible():
            self._followed = self.where.value = chosen
            if chosen:
                self._settled.start()


def _chosen(view: View) -> str:
    """Name the selection as `plot_region` takes it, or else the strongest region."""
    pair = view.pair
    if (selection := view.selection) is None:
        return f"region {view.leading[0]}" if view.leading else ""
    if view.region:
        return f"region {view.region}"
    if selection.label in gene_names([pair]):
        return selection.label
    first, last = selection.loci[[0, -1]]
    return f"{pair.chrom}:{format_span(pair.starts[first], pair.ends[last])}"
