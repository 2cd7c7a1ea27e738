"""The Cohort dock widget corrects, diagnoses and tests the samples of a sheet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from magicgui.widgets import CheckBox, ComboBox
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QPushButton

import relocus
from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_span
from relocus.core.settings import Preparation
from relocus.core.store.view_state import Selection
from relocus.results.locate import locate
from relocus.scene.actions import COHORT
from relocus.scene.view import View
from relocus.simulate.sample import sample_cohort
from relocus.widgets.call import Call, Name, Script
from relocus.widgets.cohort_tasks import TASKS, DiffTask, GroupsTask, QtlTask, listed
from relocus.widgets.figures import Figures
from relocus.widgets.forms import FileField, FolderField, SettingsFields, text_field
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.panel import TYPING_MILLISECONDS, Panel
from relocus.widgets.tables import Rows, number

_WELCOME = (
    "Choose a sheet with the columns sample, path and batch, and perhaps individual and condition."
)
_DIAGNOSES = {
    "Variance explained, by distance": "explained",
    "Samples by principal component": "scores",
    "Principal components against batch": "components",
    "Decay with distance": "decay",
    "Band distributions": "distributions",
    "HiCRep's correlation": "correlations",
    "Compartments": "compartments",
}
_MEASURES = {"Measure": "Means over distances or pairs of samples.", "Before": "", "After": ""}
_HITS = {
    "Contact": "Its two bins. Click the row to select them, once there are structures.",
    "Variant": "The one with the least p.",
    "Effect": "On the log scale: B less A, or for each alternative allele.",
    "q": "The adjusted p-value.",
}
_MOST_HITS = 200


class CohortPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, COHORT, TASKS[0].action)
        self.sheet = FileField("Samples", _WELCOME, "CSV, TSV or Excel")
        self.settings = SettingsFields(Preparation)
        self.tasks = {kind.title: kind(self.settings.preset) for kind in TASKS}
        self.task = ComboBox(
            label="Task", choices=list(self.tasks), tooltip="Each starts from the raw maps."
        )
        self.regions = text_field("Regions", "With semicolons between them.", "all chromosomes")
        self.resolution = text_field("Resolution", "Such as 40kb.", "auto")
        self.folder = FolderField(
            "Write to", "A folder for the results and the report.", "no files"
        )
        self.overwrite = CheckBox(text="Replace earlier files")
        self.files = {
            "exclude": FileField("Exclude", "A BED file; bins that it touches are dropped."),
            "features": FileField(
                "Features", "For HiCNorm: chrom start end length gc mappability."
            ),
        }
        self.design = Note(_WELCOME)
        self.verdict = Note(bold=True)
        self.findings = Note()
        self.measures = Rows(_MEASURES)
        self.hits = Rows(_HITS)
        self.figures = Figures()
        self.try_sample = QPushButton("Try the simulated cohort")
        self.link = QPushButton("Draw them as links on the structures")
        self.link.setToolTip("On those on screen. If there are none, the two groups' are built.")
        self.found: Any = None
        first = [self.sheet, self.task, self.regions, self.resolution, self.folder]
        folded = [
            self.settings.preset,
            self.overwrite,
            *self.files.values(),
            *self.settings.others(),
        ]
        self.compose(
            [*first, *(field for task in self.tasks.values() for field in task.first)],
            [*(field for task in self.tasks.values() for field in task.folded), *folded],
            before_run=[self.design, self.try_sample],
            after_run=[
                self.verdict,
                self.link,
                self.figures,
                self.measures,
                self.hits,
                self.findings,
            ],
        )
        self.link.hide()
        self._watch_sheet()
        self._choose(self.task.value)
        self.task.changed.connect(self._choose)
        self.try_sample.clicked.connect(self._use_sample)
        self.link.clicked.connect(lambda: self.start(self._linking))
        self.hits.chosen.connect(self._select)

    def _watch_sheet(self) -> None:
        self.reading = Job(self)
        self._typed = QTimer(self)
        self._typed.setSingleShot(True)
        self._typed.timeout.connect(self._read)
        self.sheet.line.changed.connect(lambda: self._typed.start(TYPING_MILLISECONDS))
        self.reading.succeeded.connect(self.design.say)
        self.reading.failed.connect(lambda problem: self.design.say(problem, error=True))

    def _read(self) -> None:
        self.reading.cancel()
        self.try_sample.setHidden(bool(paths := self.sheet.paths))
        self.design.say(_WELCOME)
        if paths:
            self.reading.start(lambda progress: _described(relocus.cohort.read_sheet(paths[0])))

    def _use_sample(self) -> None:
        self.sheet.paths = [sample_cohort()]
        mapping: Any = self.tasks[QtlTask.title]
        mapping.genotypes.paths = [sample_cohort().with_name("genotypes.vcf")]

    def _choose(self, title: str) -> None:
        self.run_button.setText(self.tasks[title].action)
        _show_row(self.folder, title != GroupsTask.title)  # Export saves what is on screen
        for task in self.tasks.values():
            for field in *task.first, *task.folded:
                _show_row(field, task.title == title)

    def _calls(self, title: str) -> list[Call]:
        if not self.sheet.paths:
            raise InputError(_WELCOME)
        shared: dict[str, Any] = listed("regions", self.regions, ";")
        if size := self.resolution.value.strip():
            shared["resolution"] = size
        for name, field in self.files.items():
            shared |= field.option(name)
        writing = self.folder.option("folder")
        if writing and self.overwrite.value:
            writing["overwrite"] = True
        return self.tasks[title].calls(
            self.sheet.paths[0], shared | self.settings.options(), writing
        )

    def script(self) -> Script:
        return Script(self._calls(self.task.value))

    def _linking(self) -> Script:
        links = {"links": Name("found.links")}
        if self.session.current:
            return Script([self.adding("annotate", links)], {"found": self.found})
        if self.found.contrast:  # the structures are of the groups that were tested
            tasks: dict[str, Any] = self.tasks
            tested = tasks[DiffTask.title].groups
            built_of = tasks[GroupsTask.title].groups
            built_of.by.value = tested.by.value
            for field, group in zip(built_of.sides, self.found.contrast, strict=True):
                field.value = group
        built = self._calls(GroupsTask.title)
        linked = Call("regions", "annotate", {}, (Name("regions"),), links)
        return Script([*built, linked], {"found": self.found})

    def took(self, made: dict[str, Any]) -> str:
        diagnosis = made.get("diagnosis")
        found = made.get("found")
        if found is not None and found is self.found:
            drawn = sum(len(pair.links) for pair in self.view.pairs if pair.links is not None)
            return f"{drawn:,} are on the structures and the contact map: red if up, blue if down."
        figures: dict[str, Callable[[], Any]] = {}
        if diagnosis:
            findings = [*diagnosis.findings(), *diagnosis.corrected.findings()]
            figures = {
                title: partial(_figure, name, diagnosis) for title, name in _DIAGNOSES.items()
            }
        elif found:
            findings = found.findings()
            titles = {"QQ plot and histogram of p": "calibration"}
            if len(found.links):
                titles["Where the calls lie"] = "calls"
            figures = {t: partial(_figure, name, found) for t, name in titles.items()}
        else:
            findings = made["regions"].findings()
        self.verdict.say(findings[0])
        self.findings.say(" ".join(findings[1:]))
        self.figures.offer(figures, self.width() - 36)
        summary = diagnosis.summary.to_numpy() if diagnosis else ()
        self.measures.fill([(name, number(a, ".2f"), number(b, ".2f")) for name, a, b in summary])
        self._list(found)
        folder = self.folder.paths if diagnosis or found else []
        return f"The files are in {Path(folder[0]).expanduser().absolute()}." if folder else ""

    def _list(self, found: Any) -> None:
        self.found = found
        hits = list(found.links.head(_MOST_HITS).itertuples()) if found else []
        rows = [
            (
                f"{hit.chrom1}:{hit.start1 / 1e6:.10g}, {hit.start2 / 1e6:.10g} Mb",
                *(getattr(hit, "variant", ""), f"{hit.effect:+.2f}", f"{hit.q:.2g}"),
            )
            for hit in hits
        ]
        self.hits.fill(rows, hits)
        self.hits.setColumnHidden(1, not (found and found.genotypes))
        self.link.setHidden(not hits)

    def _select(self, hit: Any) -> None:
        if hit is None or (view := self.session.current) is None:
            return
        spans = format_span(hit.start1, hit.end1), format_span(hit.start2, hit.end2)
        try:
            (index, first), (other, second) = (
                locate(view.pairs, f"{hit.chrom1}:{span}", view.index) for span in spans
            )
        except InputError as error:
            self.message.say(str(error), error=True)
            return
        assert first is not None
        loci = np.union1d(first.loci, second.loci) if second and other == index else first.loci
        with self.paced():
            view.select(Selection(f"{hit.chrom1}:{' and '.join(spans)}", loci), index)

    def fill(self, view: View | None) -> None:
        """Ignore the view: this panel is about the cohort, whatever is on screen."""


def _show_row(field: Any, shown: bool) -> None:
    field.native.parentWidget().layout().setRowVisible(field.native, shown)


def _described(sheet: Any) -> str:
    table = sheet.batch_table()
    batches = (
        f"{batch}: " + ", ".join(f"{count} {level}" for level, count in row.items())
        for batch, row in table.head(6).iterrows()
    )
    people = sheet.table["individual"].nunique()
    more = "; …" if len(table) > 6 else ""
    return f"{len(sheet)} samples of {people} individuals. {'; '.join(batches)}{more}."


def _figure(name: str, result: Any) -> Any:
    from relocus.report import cohort_figures  # it loads matplotlib

    tests = {"calibration": cohort_figures.calibration_figure, "calls": cohort_figures.calls_figure}
    return (tests.get(name) or cohort_figures.FIGURES[name])(result)
