"""The Study dock widget reads a sheet, shows its design, and builds all its conditions."""

from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

import napari
import numpy as np
from magicgui.widgets import CheckBox, ComboBox
from qtpy.QtCore import QTimer
from superqt.utils import signals_blocked

from relocus.api.study import checked_design
from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size
from relocus.core.base.progress import Progress
from relocus.core.base.words import counted
from relocus.core.model.design import TREND, Design, all_contrasts
from relocus.core.pipeline.cell_inputs import holds_cells
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.samples import condition_columns
from relocus.core.settings import Reconstruction, Search
from relocus.results.study import Study
from relocus.scene.actions import STUDY, open_next_step
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.call import Call, parts_folder
from relocus.widgets.contrast_list import ContrastList
from relocus.widgets.forms import (
    FileField,
    SettingsFields,
    editable_choice,
    exists,
    orient_field,
    text_field,
)
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.panel import TYPING_MILLISECONDS, Panel
from relocus.widgets.recall import region_of, settings_of
from relocus.widgets.tables import Rows

_AUTO = "auto"
_GENOME = "All chromosomes"
_WELCOME = (
    "Choose a sheet with a row for each library: sample, path and condition, and perhaps time, "
    "individual and batch. For single cells, choose their table and their .scool file."
)
_HEADERS = {
    "Condition": "In the order of the slider. The first is the usual reference.",
    "Time": "Times add the test of a trend, and say when each region moved.",
    "Samples": "Its libraries, or its usable cells.",
    "Individuals": "Each counts once in a condition.",
    "Batches": "They are corrected before the conditions are compared.",
}
_FEW_NAMED = 15  # more whole chromosomes than these are taken for a run over all
_MOST_OPENED = 40  # maps, to list the chromosomes and resolutions that they share


class Preview(NamedTuple):
    """What a sheet offers, and its ``design`` or else the ``problem`` that it has."""

    columns: list[str]
    design: Design | None = None
    problem: str = ""
    regions: tuple[str, ...] = ()
    resolutions: tuple[str, ...] = ()


class StudyPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, STUDY, "Run the study")
        self.sheet = FileField("Sheet", _WELCOME, "samples.tsv, or a table of cells")
        self.scool = FileField(
            "Cells", "The single cells that the sheet names.", "optional .scool", "Cells (*.scool)"
        )
        self.by = ComboBox(
            choices=[_AUTO], label="Conditions", tooltip="The column that names the conditions."
        )
        self.region = editable_choice(
            "Regions", f"{_GENOME}; or chromosomes and ranges, between spaces: chr21 chr22:20-30Mb."
        )
        self.resolution = editable_choice(
            "Resolution", "The bin size. auto takes the one nearest 100 kb that the reads support."
        )
        self.memory = text_field("Memory", "The most that it may take, as 8GB.", "what is free")
        self.tables = {
            "orient": orient_field(),
            "exclude": FileField("Exclude", "A BED file; bins that it touches are masked."),
        }
        self.radial = CheckBox(
            text="Add radial positions", tooltip="This needs maps of the whole genome, with trans."
        )
        self.building = SettingsFields(Reconstruction)
        self.search = SettingsFields(Search)
        self.about = Note(_WELCOME)
        self.design = Rows(_HEADERS, most_rows=8)
        self.contrasts = ContrastList()
        self.reading = Job(self)
        self._conditions: tuple[str, ...] = ()  # of the sheet as it was last read
        self._lineage: UUID | None = None  # of the result that the form describes
        self._typed = QTimer(self)
        self._typed.setSingleShot(True)
        self._typed.setInterval(TYPING_MILLISECONDS)
        self._typed.timeout.connect(self._read)
        self.reading.succeeded.connect(self._preview)
        self.reading.failed.connect(lambda problem: self._preview(Preview([], problem=problem)))
        for field in self.sheet.line, self.scool.line, self.by:
            field.changed.connect(self._on_other_sheet)
        others = *self.building.others(), *self.search.others(), self.building.seed, self.memory
        self.compose(
            [self.sheet, self.scool, self.by, self.region, self.resolution],
            [*self.tables.values(), self.radial, *others],
            before_run=[self.about, self.design, self.contrasts],
        )

    def _on_other_sheet(self) -> None:
        self._conditions = ()
        self.reading.cancel()
        self._typed.start()

    def _sheet_options(self) -> dict[str, Any]:
        return self.scool.option("scool") | (
            {} if self.by.value == _AUTO else {"by": self.by.value}
        )

    def _read(self) -> None:
        if self.sheet.paths:
            self.about.say("Reading the sheet…")
            self.reading.start(partial(_previewed, self.sheet.paths[0], self._sheet_options()))
        else:
            self._show_design(None)
            self.about.say(_WELCOME)

    def _preview(self, preview: Preview) -> None:
        chosen = self.by.value
        self._offer_columns(preview.columns, chosen if chosen in preview.columns else _AUTO)
        if preview.columns and self.by.value != chosen:  # it was a column of another sheet
            self._read()
            return
        self._show_design(preview.design)
        if preview.design is None:
            self.about.say(preview.problem, error=True)
            return
        for field, offer in (self.region, preview.regions), (self.resolution, preview.resolutions):
            typed = field.native.currentText()
            named = typed.partition(":")[0]  # a range goes with its chromosome
            is_stale = named not in offer and named in field.choices
            field.choices = offer
            field.native.setCurrentText(offer[0] if is_stale or not typed else typed)

    def _offer_columns(self, columns: list[str], chosen: str) -> None:
        with self.by.changed.blocked(), signals_blocked(self.by.native):
            self.by.choices = list(dict.fromkeys([_AUTO, *columns, chosen]))
            self.by.value = chosen

    def _show_design(self, design: Design | None) -> None:
        self._conditions = design.conditions if design else ()
        self.contrasts.offer(self._conditions)
        if design is None:
            self.design.fill([])
            return
        samples = design.samples
        counts = samples.groupby(design.condition_ids)[["individual", "batch"]].nunique()
        times = [""] * len(counts) if design.times is None else [f"{t:g}" for t in design.times]
        columns = design.conditions, times, np.bincount(design.condition_ids), *counts.T.to_numpy()
        has_individuals = samples["individual"].nunique() not in (1, len(samples))
        has_batches = samples["batch"].nunique() > 1 and not holds_cells(design)
        shown = design.times is not None, True, has_individuals, has_batches
        for column, is_shown in enumerate(shown, 1):
            self.design.setColumnHidden(column, not is_shown)
        self.design.fill(list(zip(*columns, strict=True)))
        self.about.say(_described(design))

    def use(self, sheet: str) -> None:
        """Fill in the form for another sheet, with none of the last one's files or places."""
        self.sheet.paths, self.scool.paths = [sheet], []
        for table in self.tables.values():
            table.paths = []
        self.radial.value = False
        self._offer_columns([], _AUTO)
        for field in self.region, self.resolution:
            field.native.setCurrentText("")

    def call(self) -> Call:
        if not self.sheet.paths:
            raise InputError("Choose a sheet first.")
        options: dict[str, Any] = {}
        region, size = (f.native.currentText().strip() for f in (self.region, self.resolution))
        if region not in ("", _GENOME):
            options["regions"] = region.split() if " " in region else region
        if size not in ("", _AUTO):
            options["resolution"] = size
        options |= self._sheet_options() | self.contrasts.option(self._conditions)
        if options.get("contrasts") == []:
            raise InputError("Tick at least one contrast.")
        for name, field in self.tables.items():
            options |= field.option(name)
        options |= self.building.options() | self.search.options()
        if self.radial.value:
            options["radial"] = True
        if self.memory.value.strip():
            options["memory"] = self.memory.value
        if region == _GENOME:
            options["resume"] = parts_folder()
        return Call("study", "study", {}, (self.sheet.paths[0],), options)

    def _on_success(self, made: dict[str, Any]) -> None:
        self._lineage = made["study"].frames[0].lineage
        super()._on_success(made)
        open_next_step(self.session.viewer, made["study"])

    def finished(self, result: Study) -> str:
        skipped = [f"Skipped: {reason}" for reason in result.skipped]
        return "\n".join([result.verdict(), *result.left_out_findings(), *skipped])

    def fill(self, view: View | None) -> None:
        """Fill in the form from a study that was made elsewhere, or opened from a file."""
        if not isinstance(view, StudyView) or self.job.running:
            return
        study = view.study
        if study.frames[0].lineage == self._lineage:
            return
        super().fill(view)
        self._lineage = study.frames[0].lineage
        sheet, scool, by = study.source
        self.sheet.paths, self.scool.paths = [sheet], [scool]
        self._offer_columns([], by or _AUTO)
        regions = [region_of(pair) for pair in study.pairs]
        is_genome = len(regions) + len(study.skipped) > _FEW_NAMED and ":" not in "".join(regions)
        typed = _GENOME if is_genome else " ".join(regions), format_size(view.pair.resolution)
        for field, text in zip((self.region, self.resolution), typed, strict=True):
            field.choices = []
            field.native.setCurrentText(text)
        if fitted := view.pair.origin:
            self.building.fill(settings_of(fitted))
            self.building.seed.value = fitted.seed
        if view.regions:
            self.search.fill(view.regions.settings)
        tested = [name for name in study.contrasts if name != TREND]
        pairs = [study.contrast(name).pairs[0].labels for name in tested]
        self.contrasts.offer(study.conditions, pairs)
        self._show_design(study.design)
        if not exists(sheet):
            self._typed.stop()
            lost = f"{sheet}: it is not found here" if sheet else "its sheet"
            self.about.say(f"To run it again, browse for {lost}.")


def _previewed(sheet: str, options: dict[str, Any], _: Progress) -> Preview:
    """Check a sheet as a run would, and then list what its maps share."""
    columns = condition_columns(sheet, options.get("scool"))
    try:
        design = checked_design(sheet, **options)
        maps = MapSet(open_maps(design.samples["path"].tolist()[:_MOST_OPENED]))
        regions = [_GENOME] * (len(maps.chromosomes) > 1) + maps.chromosomes
    except InputError as error:
        return Preview(columns, problem=str(error))
    sizes = _AUTO, *map(format_size, maps.resolutions)
    return Preview(columns, design, "", tuple(regions), sizes)


def _described(design: Design) -> str:
    count = len(design.conditions)
    kind = "cell" if holds_cells(design) else "sample"
    said = f"{counted(count, 'condition')}, from {counted(len(design), kind)}."
    if count == 1:
        return f"{said} It gives one structure, and no test."
    if any(contrast.name == TREND for contrast in all_contrasts(design)):
        return f"{said} Their times add a trend, and say when each region moved."
    return said
