"""The Measure dock widget says whether given genes or intervals, or the selection, moved."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import napari
import pandas as pd
from qtpy.QtWidgets import QPushButton

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import input_files
from relocus.core.store.atomic import write_file
from relocus.core.store.folders import check_not_inputs, tab_separated
from relocus.core.store.view_state import Selection
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p
from relocus.results.locate import locate
from relocus.results.measurements import measurement_findings
from relocus.scene.actions import MEASURE
from relocus.scene.view import View
from relocus.widgets.call import Call, Script
from relocus.widgets.forms import FileField, ask_where_to_save, text_field
from relocus.widgets.job import Job
from relocus.widgets.move_plot import MovePlot
from relocus.widgets.notes import Note
from relocus.widgets.panel import Panel
from relocus.widgets.tables import Rows

_HEADERS = {
    "Name": "Click a row to select it.",
    "Went": "Toward the active or the inactive compartment, or within its own.",
    "Effect": "The mean move of its loci beyond counting noise, in radii of gyration.",
    "Interval": f"The effect's {INTERVAL_NAME}.",
    "q": "The false discovery rate, over these rows.",
}
_MOST_SHOWN = 500
# A name, or a range, in which a comma may group digits and a space may precede the unit.
_TYPED = re.compile(r"[^\s,;:]+:(?:[^\s,;]|,(?=\d{3})| (?=[kmg]b\b))+|[^\s,;]+", re.IGNORECASE)


class MeasurePanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, MEASURE, "Measure these")
        self.names = text_field(
            "Names", "Genes or ranges, between spaces or commas.", "genes or ranges"
        )
        self.file = FileField("Or a file", "Intervals, or a gene on each line.", "BED, or a list")
        self.selection_button = QPushButton("Measure the selection")
        self.selection_button.setStyleSheet("padding: 6px;")
        self.save_button = QPushButton("Save the table…")
        self.table = Rows(_HEADERS, most_rows=10)
        self.sentence = Note()
        self.split = MovePlot()
        self.writing = Job(self)
        self.measured = pd.DataFrame()
        self._selected: tuple[int, Selection | None] = 0, None  # as it was when measured
        self._is_of_selection = False
        self._result: object = None  # the one that was measured
        self.names.native.returnPressed.connect(self.run)
        self.selection_button.clicked.connect(self.measure_selection)
        self.save_button.clicked.connect(self._ask)
        self.table.chosen.connect(self._select)
        self.writing.succeeded.connect(self.message.say)
        self.writing.failed.connect(lambda problem: self.message.say(problem, error=True))
        self.compose(
            [self.names, self.file],
            [],
            after_run=[self.table, self.sentence, self.split, self.save_button],
            beside_run=[self.selection_button],
        )

    def _call_on(self, where: Any) -> Call:
        return Call("measured", "measure", self.chosen, (where,), shown=False)

    def call(self) -> Call:
        names = typed_names(self.names.value)
        if bool(names) == bool(self.file.paths):
            raise InputError("Type genes or ranges, or else choose a file, but not both.")
        return self._call_on(names or self.file.paths[0])

    def measure_selection(self) -> None:
        self.start(self._of_selection)

    def _of_selection(self) -> Script:
        if (chosen := self.view.selection) is None:
            raise InputError("Select a gene, a region or a range first.")
        self._selected = self.view.index, chosen
        return Script([self._call_on({chosen.label: self.view.pair.intervals(chosen.loci)})])

    def finished(self, result: pd.DataFrame) -> str:
        self._is_of_selection = isinstance(self._script.calls[-1].arguments[0], dict)
        self._show(result)
        said = measurement_findings(result)
        if len(result) > _MOST_SHOWN:
            said.append(f"The strongest {_MOST_SHOWN} are listed. The saved table has all.")
        return ("\n" if "contrast" in result else " ").join(said)

    def _show(self, measured: pd.DataFrame) -> None:
        self.measured = measured
        self.save_button.setHidden(measured.empty)
        ranked = measured if measured.empty else measured.sort_values("effect", ascending=False)
        self._ranked = ranked
        rows = [_cells(row) for row in ranked.head(_MOST_SHOWN).itertuples()]
        self.table.fill(rows, range(len(rows)), ranked)
        self._describe(0 if rows else None)

    def _describe(self, index: int | None) -> None:
        row = None if index is None else self._ranked.iloc[index]
        self.split.fill(row if row is not None and row["n_bins"] else None)
        if row is None:
            self.sentence.say("")
        else:
            name = f"{row['name']}, {row['contrast']}" if "contrast" in row else row["name"]
            self.sentence.say(f"{name}. {row['description'] or _why_not(row)}")

    def _select(self, index: int | None) -> None:
        self._describe(index)
        if index is None or not (row := self._ranked.iloc[index])["n_bins"]:
            return
        if self._is_of_selection:  # it may have several parts
            index, chosen = self._selected
        else:
            index, chosen = locate(self.view.pairs, f"{row['chrom']}:{row['start']}-{row['end']}")
        with self.paced():
            self.view.select(chosen and replace(chosen, label=row["name"]), index)

    def fill(self, view: View | None) -> None:
        """Keep the table while other chromosomes of its result come on screen."""
        if view is None or view.result is not self._result:
            self._result = view.result if view else None
            self.job.cancel()
            super().fill(view)
            self._show(pd.DataFrame())
            if view and view.pair.genes is None:
                self.message.say("To measure genes by name, first add a gene list in step 3.")

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        self.selection_button.setEnabled(bool(view and view.selection))

    def _ask(self) -> None:
        if path := ask_where_to_save(self, "measure", [".tsv"]):
            self.save(path)

    def save(self, path: Path) -> None:
        table = self.measured
        inputs = input_files(self.view.result, self.file.paths)

        def write(_: object) -> str:
            check_not_inputs([path], inputs)
            write_file(path, tab_separated(table))
            return f"Saved {path}."

        self.writing.start(write)


def typed_names(text: str) -> list[str]:
    return _TYPED.findall(text)


def _why_not(row: Any) -> str:
    return f"It was not measured, because {row['note']}."


def _cells(row: Any) -> list[str]:
    if not row.n_bins:
        return [row.name, "not measured", "", "", ""]
    interval = format_interval(row.effect_low, row.effect_high)
    went = row.direction if row.moved else "did not move"
    name = f"{row.name}\n{row.contrast}" if hasattr(row, "contrast") else row.name
    return [name, went, f"{row.effect:.2f}", interval, format_p(row.q)]
