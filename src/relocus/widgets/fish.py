"""The Compare with FISH dock widget checks both structures against chromatin traces."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import napari
import numpy as np
from magicgui.widgets import LineEdit
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QHBoxLayout, QSlider, QWidget
from superqt.utils import signals_blocked

from relocus.core.base.errors import InputError
from relocus.core.model.agreement import Agreement
from relocus.core.settings import Imaging
from relocus.report.sections import Section, sections_of
from relocus.results.fish_findings import FISH_HEADER, fish_findings, fish_rows
from relocus.scene.actions import FISH
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.figure_view import FigureView
from relocus.widgets.forms import FileField, SettingsFields, text_field
from relocus.widgets.notes import Note, bulleted
from relocus.widgets.panel import Panel
from relocus.widgets.tables import Rows


class FishPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, FISH, "Compare")
        self.traces = FileField("Traces", "A row per spot, as text or Excel.", "FOF-CT or a table")
        self.probes = FileField(
            "Probes",
            "If the traces only number their probes: a table of them, or the region that they "
            "tile, such as chr21:20,000,032-21,950,032.",
            "if traces lack positions",
        )
        self.chain = FileField("Chain", "Lifts the probes to the maps.", "if assemblies differ")
        self.typed = {
            "assembly": text_field(
                "Assembly", "The probes', such as hg19.", "if the files do not say"
            ),
            "chrom": LineEdit(label="Chromosome", tooltip="If the traces cover several."),
        }
        self.settings = SettingsFields(Imaging)
        self.verdict = Note(bold=True)
        self.findings = Note()
        self.table = Rows(FISH_HEADER)
        self.figure = FigureView()
        self.over = QComboBox()
        self.step = QSlider(Qt.Orientation.Horizontal)
        self.stepper = QWidget()
        self.over.setToolTip("The structure that the trace is laid over.")
        self.step.setToolTip("Step through the traces, from the medoid to the least like it.")
        self.over.activated.connect(self._show_trace)
        self.step.valueChanged.connect(self._show_trace)
        self._order: list[int] = []
        self.samples = [(self.traces, "traces.csv")]
        row = QHBoxLayout(self.stepper)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.over, 1)
        row.addWidget(self.step, 1)
        self.compose(
            [self.traces, self.probes, self.chain, self.typed["assembly"]],
            [self.typed["chrom"], *self.settings.others(), self.settings.seed],
            after_run=[self.verdict, self.table, self.stepper, self.figure, self.findings],
        )

    def call(self) -> Call:
        subject = self.subject
        if not self.traces.paths:
            raise InputError("Choose a file of traces.")
        options = (
            self.probes.option("probes") | self.chain.option("chain") | self.settings.options()
        )
        options |= {name: f.value.strip() for name, f in self.typed.items() if f.value.strip()}
        return Call("fit", "compare_fish", subject, (self.traces.paths[0],), options)

    def sources(self, view: View) -> dict[FileField, Sequence[str]]:
        return {self.traces: [view.pair.fish.source]} if view.pair.fish else {}

    def fill(self, view: View | None) -> None:
        super().fill(view)
        fish = view.pair.fish if view else None
        labels = view.pair.labels if view else ("", "")
        verdict, *findings = fish_findings(fish, labels) if fish else [""]
        self.verdict.say(verdict)
        if view and not fish and (others := [pair.chrom for pair in view.pairs if pair.fish]):
            findings = [f"This result has traces on {', '.join(others)}."]
        self.findings.say(bulleted(findings) if view else "Reconstruct two structures first.")
        rows = fish_rows(fish, labels) if fish else []
        self.table.fill([[cell.replace(" (", "\n(") for cell in cells] for cells in rows])
        self.stepper.setHidden(fish is None)
        self.figure.clear()
        if view and fish:
            section = sections_of(view.result)[view.index]
            self.figure.draw(partial(_figure, section, fish), f"{section.stem}_fish")
            self.settings.fill(fish.settings)
            self.settings.seed.value = fish.seed
            compared = np.isfinite(fish.reference).sum()
            self._order = [fish.medoid, *np.argsort(fish.reference)[:compared].tolist()]
            self.over.clear()
            self.over.addItems([*(f"Over {label}" for label in labels), "No trace"])
            with signals_blocked(self.step):
                self.step.setRange(0, compared)
                self.step.setValue(0)

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        trace = view.trace if view else None
        self.over.setCurrentIndex(trace[0] if trace else 2)
        self.step.setEnabled(bool(trace))
        if trace and trace[1] in self._order:
            with signals_blocked(self.step):
                self.step.setValue(self._order.index(trace[1]))

    def _show_trace(self) -> None:
        side = self.over.currentIndex()
        self.set("trace", (side, self._order[self.step.value()]) if side < 2 else None)


def _figure(section: Section, fish: Agreement) -> Any:
    from relocus.report.fish_figure import fish_figure  # matplotlib is slow to load

    return fish_figure(section, fish)
