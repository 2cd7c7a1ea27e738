"""The Cohort dock widget corrects, diagnoses and tests the samples of a sheet."""

from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from magicgui.widgets import CheckBox, ComboBox
from qtpy.QtCore import QTimer, Signal
from qtpy.QtGui import QHideEvent, QShowEvent
from qtpy.QtWidgets import QMainWindow, QPushButton

import relocus
from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name, format_span
from relocus.core.settings import Preparation
from relocus.core.store.view_state import Selection
from relocus.results.locate import loci_in
from relocus.scene.actions import COHORT
from relocus.scene.view import View
from relocus.simulate.sample import sample_cohort
from relocus.widgets.call import Call, Name, Script
from relocus.widgets.cohort_tasks import TASKS, DiffTask, GroupsTask, PixelTestTask, QtlTask
from relocus.widgets.forms import FileField, FolderField, SettingsFields, text_field
from relocus.widgets.job import Job
from relocus.widgets.notes import Fold, Note
from relocus.widgets.panel import TYPING_MILLISECONDS, Panel
from relocus.widgets.stage import Maker, Stage
from relocus.widgets.tables import Rows, number

_WELCOME = (
    "Choose a sheet with the columns sample, path and batch, and perhaps individual and condition."
)
_DIAGNOSES = (
    "scores",
    "checks",
    "correlations",
    "explained",
    "components",
    "decay",
    "distributions",
    "compartments",
)
_MEASURES = {"Measure": "Means over distances or pairs of samples.", "Before": "", "After": ""}
_HITS = {
    "Contact": "Its two bins. Click a row to see its samples and maps, and to select it in 3D.",
    "Variant": "The one with the least p.",
    "Effect": "On the log scale: the change from the reference, or with each copy of the allele.",
    "q": "The adjusted p-value.",
}
_MOST_HITS = 200
_LINKS = {"links": Name("found.links")}


class CohortPanel(Panel):
    went = Signal()  # out of sight; a closing window may have deleted the stage by then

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
        self.suspects = Note()
        self.cautions = Note()
        self.findings = Note()
        self.details = Fold("More findings", self.findings)
        self.measures = Rows(_MEASURES)
        self.hits = Rows(_HITS)
        self.stage = Stage()
        self.to_figures = QPushButton("Show the figures")
        self.adjust = QPushButton("Adjust for that and test again")
        self.try_sample = QPushButton("Try the simulated cohort")
        self.link = QPushButton("Draw them as links on the structures")
        self.link.setToolTip("On those on screen. If there are none, the two groups' are built.")
        self.found: Any = None
        self._wants_figures = False
        self._awaited: Any = None  # the call whose chromosome is being built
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
                self.suspects,
                self.adjust,
                self.measures,
                self.hits,
                self.link,
                self.to_figures,
                self.cautions,
                self.details,
            ],
        )
        for widget in self.link, self.adjust, self.to_figures, self.details:
            widget.hide()
        self._watch_sheet()
        self._choose(self.task.value)
        self.task.changed.connect(self._choose)
        self.try_sample.clicked.connect(self._use_sample)
        self.link.clicked.connect(lambda: self.start(self._linking))
        self.hits.chosen.connect(self._select)
        self.adjust.clicked.connect(self._adjust)
        self.to_figures.clicked.connect(lambda: self._want_figures(True))
        self.went.connect(self.stage.hide)
        self.stage.left.connect(lambda: self._want_figures(False))

    def _watch_sheet(self) -> None:
        self.reading = Job(self)
        self._typed = QTimer(self)
        self._typed.setSingleShot(True)
        self._typed.timeout.connect(self._read)
        self.sheet.line.changed.connect(lambda: self._typed.start(TYPING_MILLISECONDS))
        self.reading.succeeded.connect(self._offer)
        self.reading.failed.connect(lambda problem: self.design.say(problem, error=True))

    def _read(self) -> None:
        self.reading.cancel()
        self.try_sample.setHidden(bool(paths := self.sheet.paths))
        self.design.say(_WELCOME)
        if paths:
            self.reading.start(lambda progress: relocus.cohort.read_sheet(paths[0]))
        else:
            self._offer(None)

    def _offer(self, sheet: Any) -> None:
        self.design.say(_WELCOME if sheet is None else _described(sheet))
        for task in self.tasks.values():
            task.offer(sheet)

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

    def _calls(self, title: str, chrom: str = "") -> list[Call]:
        if not self.sheet.paths:
            raise InputError(_WELCOME)
        if self._typed.isActive() or self.reading.running:  # the lists are another sheet's
            self._typed.stop()
            self.reading.cancel()
            self._offer(relocus.cohort.read_sheet(self.sheet.paths[0]))
        regions = [
            each.strip() for each in (chrom or self.regions.value).split(";") if each.strip()
        ]
        shared: dict[str, Any] = {"regions": regions} if regions else {}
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
        self._awaited = None
        if self.session.current:
            return Script([self.adding("annotate", _LINKS)], {"found": self.found})
        return self._building()

    def _building(self, chrom: str = "") -> Script:
        """Build the two groups' structures, of one chromosome or of all, with the calls on them."""
        if self.found.contrast:  # the structures are of the groups that were tested
            tasks: dict[str, Any] = self.tasks
            built_of = tasks[GroupsTask.title].groups
            values = self.found.by, *self.found.contrast
            for field, value in zip(built_of.fields, values, strict=True):
                if value not in field.choices:
                    raise InputError("The sheet is not the one that was tested. Test it again.")
                field.value = value
        built = self._calls(GroupsTask.title, chrom)
        linked = Call("regions", "annotate", {}, (Name("regions"),), _LINKS)
        return Script([*built, linked], {"found": self.found})

    def _adjust(self) -> None:
        """Test again, with the hidden factors that were named, or the columns that follow them."""
        kind = DiffTask if self.found.contrast else QtlTask
        self.task.value = kind.title
        task = self.tasks[kind.title]
        assert isinstance(task, PixelTestTask)
        for groups in self.found.unadjusted:
            if groups.column in task.covariates.offered:
                task.covariates.chosen += [groups.column]
            else:
                task.hidden.value = groups.number
        self.run()

    def took(self, made: dict[str, Any]) -> str:
        diagnosis = made.get("diagnosis")
        found = made.get("found")
        if found is not None and found is self.found:
            self._want_figures(False)
            if self._awaited is not None:
                self._select_in_3d(self._awaited)
            drawn = sum(len(pair.links) for pair in self.view.pairs if pair.links is not None)
            return f"{drawn:,} are on the structures and the contact map: red if up, blue if down."
        figures: dict[str, Maker] = {}
        suspects = []
        cautions = []
        if diagnosis:
            findings = [*diagnosis.findings(), *diagnosis.corrected.findings()]
            suspects = diagnosis.suspects()
            figures = {name: partial(_diagnosis_figure, name, diagnosis) for name in _DIAGNOSES}
        elif found:
            findings = found.findings()
            suspects = found.suspects()
            cautions = [*found.copy_findings(), *found.cautions()]
            figures = _test_figures(found)
        else:
            findings = made["regions"].findings()
        verdict, *details = (each for each in findings if each not in suspects + cautions)
        self.verdict.say(verdict)
        self.suspects.say("\n\n".join(suspects), error=True)
        self.cautions.say("\n\n".join(cautions))
        self.findings.say("\n\n".join(details))
        self.details.setHidden(not details)
        self.adjust.setHidden(not (found and found.unadjusted))
        summary = diagnosis.summary.to_numpy() if diagnosis else ()
        self.measures.fill([(name, number(a, ".2f"), number(b, ".2f")) for name, a, b in summary])
        self._list(found)
        self.stage.offer(figures)
        self._want_figures(bool(figures))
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
        self.hits.setColumnHidden(1, not (found and found.genotypes))
        self.hits.fill(rows, hits)
        self.hits.highlight(hits[0] if hits else None)
        self.link.setHidden(not hits)

    def _select(self, hit: Any) -> None:
        """Show a call's figure, and select its bins on the structures of its chromosome."""
        if hit is None:
            return
        self.stage.turn_to("hit", partial(relocus.cohort.plot_hit, self.found, hit.Index + 1))
        wanted = self._wants_figures
        if self._select_in_3d(hit) or wanted:
            self._want_figures(wanted)  # another chromosome's coming would have put them away
        elif self.session.current and self.found.contrast and not self._views_of(hit):
            self._awaited = hit
            self.start(partial(self._building, hit.chrom1))
        else:
            self._want_figures(True)

    def _views_of(self, hit: Any) -> list[tuple[View, int]]:
        """List the pairs that span a call, by their views. Those on screen come first."""
        views = sorted(self.session.views, key=lambda view: view is not self.session.current)
        return [
            (view, index)
            for view in views
            if isinstance(view, View)
            for index, pair in enumerate(view.pairs)
            if bare_name(pair.chrom) == bare_name(hit.chrom1)
            and any(each.start <= hit.start1 < each.end for each in pair.frame.bins.regions)
        ]

    def _select_in_3d(self, hit: Any) -> bool:
        """Bring a call's chromosome on screen, if some open result has loci in its bins."""
        spans = (hit.start1, hit.end1), (hit.start2, hit.end2)
        for view, index in self._views_of(hit):
            loci = np.union1d(*(loci_in(view.pairs[index], *span) for span in spans))
            if len(loci):
                name = f"{hit.chrom1}:{' and '.join(format_span(*span) for span in spans)}"
                with self.paced():
                    if view is not self.session.current:
                        self.session.present(view)
                    view.select(Selection(name, loci), index)
                return True
        return False

    def _want_figures(self, wanted: bool) -> None:
        """Give the main area to the figures or to the canvas. The figures go with this panel."""
        self._wants_figures = wanted
        self.to_figures.setHidden(wanted or not self.stage.tabs.count())
        dock = self.parentWidget()
        window = dock and dock.parentWidget()
        if wanted and self.isVisible() and isinstance(window, QMainWindow):
            self.stage.cover(window)
        else:
            self.stage.hide()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._want_figures(self._wants_figures)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.went.emit()

    def closed(self) -> None:
        self.stage.job.cancel()
        self.stage.hide()
        self.stage.setParent(self)  # so that it goes when the panel does
        super().closed()

    def fill(self, view: View | None) -> None:
        """Make way for a result that has come on screen."""
        if view is not None:
            self._want_figures(False)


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


def _diagnosis_figure(name: str, diagnosis: Any) -> Any:
    from relocus.report.cohort_figures import FIGURES  # it loads matplotlib

    return FIGURES[name](diagnosis)


def _test_figures(found: Any) -> dict[str, Maker]:
    def draw(name: str) -> Any:
        from relocus.report.cohort_test_figures import FIGURES  # it loads matplotlib

        return FIGURES[name](found)

    names = ["hit", "calls"] * (not found.hits.empty) + ["calibration", "checks"]
    return {name: partial(draw, name) for name in names}
