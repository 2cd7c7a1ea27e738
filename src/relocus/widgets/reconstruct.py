"""The Reconstruct dock widget checks two maps and builds their structures, or imports two."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

import napari
from magicgui.widgets import CheckBox, LineEdit
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QPushButton
from superqt.utils import signals_blocked

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size, listed
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress
from relocus.core.read.given_maps import given_maps
from relocus.core.read.kinds import MAP_SUFFIXES, STRUCTURE_SUFFIXES, TEXT_SUFFIXES, kind_of
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.structure_files import BEADS, StructureFiles
from relocus.core.settings import Reconstruction
from relocus.results.checks import Checks
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene.actions import FIND_REGIONS, RECONSTRUCT, open_panel
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.call import Call, parts_folder
from relocus.widgets.forms import (
    FileField,
    SettingsFields,
    editable_choice,
    exists,
    form,
    orient_field,
    text_field,
)
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.panel import TYPING_MILLISECONDS, Panel
from relocus.widgets.plots import Plots, plot_choices, plot_decay
from relocus.widgets.recall import recipe_of

_SIDES = "First", "Second"
_AUTO = "auto"
_GENOME = "All chromosomes"
_ABOUT_GENOME = (
    "Every main chromosome is reconstructed and searched for regions, with q over all of them. "
    "If you cancel, running it again goes on from those that were finished."
)
_SUFFIXES = (*MAP_SUFFIXES, *STRUCTURE_SUFFIXES, *TEXT_SUFFIXES, ".csv", ".gz", ".bgz")
_ABOUT_MAPS = (
    "A map, best of raw counts; choose several for replicates. Or a structure made elsewhere.",
    "a map or a structure",
    f"Maps and structures ({' '.join(f'*{each}' for each in _SUFFIXES)})",
)
_WELCOME = "Choose a Hi-C map or a structure for each condition, or drop them on the window."


class ReconstructPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, RECONSTRUCT, "Reconstruct")
        self.map_a, self.map_b = (
            FileField(f"{side} map", *_ABOUT_MAPS, several=True) for side in _SIDES
        )
        self.region = editable_choice(
            "Region", f"A chromosome, a range such as chr21:20-30Mb, or {_GENOME}."
        )
        self.memory = LineEdit(
            label="Memory", tooltip=f"For {_GENOME}: the most that they may take, such as 8GB."
        )
        self.memory.native.setPlaceholderText("what is free")
        self.resolution = editable_choice(
            "Resolution", "The bin size. auto takes the one nearest 100 kb that the reads support."
        )
        self.labels = [
            text_field(f"{side} name", "What this condition is called.", "that of its file")
            for side in _SIDES
        ]
        self.tables = {
            "orient": orient_field(),
            "exclude": FileField("Exclude", "A BED file; bins that it touches are masked."),
            "similarity_weights": FileField(
                "Locus weights",
                "A bedGraph; its values multiply the similarity weight of their bins.",
            ),
        }
        self.settings = SettingsFields(Reconstruction)
        self.models = [
            editable_choice(f"{side} model", "The homologue, model or chain to take.")
            for side in _SIDES
        ]
        self.bins = FileField("Beads' bins", "For files without positions: a BED, a row a bead.")
        self.align = CheckBox(
            text="Align the second to the first",
            value=True,
            tooltip="Untick it if they are aligned, as by multiMDS.",
        )
        self.for_structures = form(*self.models, self.bins, self.align)
        self.checks = Note(_WELCOME)
        self.decay = Plots(130)
        self.choices = Plots(130)
        self.left_out = Note()
        self.next_button = QPushButton()
        self._lineage: UUID | None = None  # of the result that the form describes
        self._has_recalled = False
        self.next_button.hide()
        self.next_button.clicked.connect(self._go_on)
        self._watch_inputs()
        self._offer_fields(structures=False)
        self.compose(
            [self.map_a, self.map_b, self.region, self.resolution, self.settings.preset],
            [
                *self.labels,
                *self.tables.values(),
                *self.settings.others(),
                self.settings.seed,
                self.memory,
            ],
            before_run=[self.for_structures, self.checks, self.decay],
            after_run=[self.left_out, self.choices, self.next_button],
        )

    def _watch_inputs(self) -> None:
        """List what the maps share, and check the chosen region, as soon as typing pauses."""
        self.listing = Job(self)
        self.checking = Job(self)
        self.listing.succeeded.connect(self._offer)
        self.checking.succeeded.connect(self._on_checked)
        for job in (self.listing, self.checking):
            job.failed.connect(self._show_problem)
        self.listing.failed.connect(self._clear_choices)
        self._maps_typed = QTimer(self)
        self._region_typed = QTimer(self)
        for timer, action in ((self._maps_typed, self._list), (self._region_typed, self._check)):
            timer.setSingleShot(True)
            timer.setInterval(TYPING_MILLISECONDS)
            timer.timeout.connect(action)
        for field in (self.map_a, self.map_b):
            field.line.changed.connect(self._on_other_maps)
        for choice in (self.region, self.resolution):
            choice.native.currentTextChanged.connect(lambda: self._region_typed.start())
        for each in (self.tables["exclude"].line, self.settings.fields["min_coverage"]):
            each.changed.connect(lambda: self._region_typed.start())

    def _on_other_maps(self) -> None:
        if self._has_recalled:  # the names of that result's conditions must not pass to other maps
            self._has_recalled = False
            for name in self.labels:
                name.value = ""
        self._maps_typed.start()

    def fill(self, view: View | None) -> None:
        """Fill in the form from a result that was made elsewhere, or opened from a file."""
        super().fill(view)
        lineage = view.pairs[0].frame.lineage if view else None
        is_known = lineage == self._lineage or self.job.running or isinstance(view, StudyView)
        self._lineage = lineage
        if view is None or is_known or not (recipe := recipe_of(view.result)):
            return
        self.map_a.paths, self.map_b.paths = recipe.paths
        self._has_recalled = True
        typed = recipe.region or _GENOME, recipe.resolution, *recipe.models
        for field, text in zip((self.region, self.resolution, *self.models), typed, strict=True):
            field.choices = []
            field.native.setCurrentText(text)
        for name, label in zip(self.labels, view.pair.labels, strict=True):
            name.value = label
        self.align.value = recipe.aligns
        self.settings.preset.value = recipe.preset
        self.settings.seed.value = recipe.seed
        self.settings.fill(recipe.settings)
        self.next_button.hide()
        plot_choices(self.choices, [])
        self.left_out.say("")
        if missing := [path for side in recipe.paths for path in side if not exists(path)]:
            self._maps_typed.stop()
            self._region_typed.stop()
            plot_decay(self.decay, view.pair.checks, view.pair.labels)
            self.checks.say(f"To build it again, browse for {listed(missing)}: not found here.")

    def _on_success(self, made: dict[str, Any]) -> None:
        self._lineage = made[self._script.calls[-1].target].pairs[0].frame.lineage
        super()._on_success(made)

    def add_map(self, path: PathLike) -> None:
        """Put a map in the first field, or else the second. A third map starts a new comparison."""
        if self.map_a.paths and self.map_b.paths:
            self.map_a.paths = self.map_b.paths = []
        (self.map_b if self.map_a.paths else self.map_a).paths = [path]

    def call(self) -> Call:
        a = self.map_a.paths
        b = self.map_b.paths
        if not (a and b):
            raise InputError(_WELCOME)
        region, size = (
            each.native.currentText().strip() for each in (self.region, self.resolution)
        )
        options: dict[str, Any] = {"region": region} if region not in ("", _GENOME) else {}
        if size not in ("", _AUTO):
            options["resolution"] = size
        if any(label.value for label in self.labels):
            options["labels"] = tuple(label.value for label in self.labels)
        if self._has_structures():
            if len(a) + len(b) > 2:
                raise InputError("Choose one structure for each condition.")
            if any(models := tuple(each.native.currentText().strip() for each in self.models)):
                options["models"] = models
            options |= self.bins.option("bins")
            if not self.align.value:
                options["align"] = False
            if region == _GENOME:
                return Call(
                    "regions", "compare_structures", {}, (*a, *b), options | self._genome_options()
                )
            return Call("pair", "from_structures", {}, (*a, *b), options)
        for name, field in self.tables.items():
            options |= field.option(name)
        maps = tuple(side if len(side) > 1 else side[0] for side in (a, b))
        options |= self.settings.options()
        if region != _GENOME:
            return Call("pair", "reconstruct", {}, maps, options)
        return Call("regions", "compare", {}, maps, options | self._genome_options())

    def _genome_options(self) -> dict[str, str]:
        """Give the options of a run over all chromosomes."""
        memory = {"memory": self.memory.value} if self.memory.value.strip() else {}
        return memory | {"resume": parts_folder()}

    def run(self) -> None:
        self.left_out.say("")
        super().run()

    def _go_on(self) -> None:
        panel = open_panel(self.session.viewer, FIND_REGIONS)
        if not self.view.regions:
            panel.run()

    def finished(self, result: Pair | Regions) -> str:
        is_genome = isinstance(result, Regions)
        self.next_button.setText("Next: see the regions" if is_genome else "Next: find regions")
        self.next_button.show()
        if isinstance(result, Regions):
            plot_choices(self.choices, [])
            skipped = [f"Skipped: {reason}" for reason in result.skipped]
            if result.failed:
                skipped.append("Run it again to try only what failed.")
            left_out = [*result.left_out_findings(), *skipped]
            self.left_out.say("\n".join(left_out), error=bool(result.failed))
            count = len(result.pairs)
            noun = "chromosomes" if count > 1 else "chromosome"
            return f"{count} {noun}. {result.verdict()}"
        if (origin := result.origin) is None:
            plot_choices(self.choices, [])
            return " ".join([f"{len(result.starts):,} loci are in both.", *result.findings()])
        self._show_checks(result.checks, result.labels)
        curves = [
            ("Reproducibility by similarity", origin.similarity_curve, origin.settings.similarity),
            ("Held-out fit by exponent", origin.exponent_curve, origin.settings.exponent),
        ]
        plot_choices(self.choices, [(t, c, float(v)) for t, c, v in curves if c is not None])
        return " ".join(result.findings())

    def _has_structures(self) -> bool:
        kinds = {*map(kind_of, self.map_a.paths[:1] + self.map_b.paths[:1])}
        return "structure" in kinds and "map" not in kinds

    def _offer_fields(self, *, structures: bool) -> None:
        """Offer only the fields that bear on the files."""
        self.for_structures.setHidden(not structures)
        self.run_button.setText("Open the structures" if structures else "Reconstruct")
        fitting = self.settings.preset, self.settings.seed, *self.settings.others()
        for field in (*fitting, *self.tables.values()):
            field.enabled = not structures

    def _list(self) -> None:
        a = self.map_a.paths
        b = self.map_b.paths
        self.checking.cancel()
        self.listing.cancel()
        self._show_checks(None)
        self._offer_fields(structures=(structures := self._has_structures()))
        if a and b:
            self.checks.say("Opening the files…")

            def opened(_: Progress) -> tuple[MapSet | StructureFiles, list[str]]:
                files = StructureFiles(a[0], b[0]) if structures else MapSet(open_maps([*a, *b]))
                return files, files.chromosomes  # choosing them may read the maps

            self.listing.start(opened)

    def _offer(self, opened: tuple[MapSet | StructureFiles, list[str]]) -> None:
        files, chromosomes = opened
        if isinstance(files, MapSet):
            regions = _region_choices(chromosomes)
            self._fill(regions, [_AUTO, *map(format_size, files.resolutions)], [], [])
        else:
            models = files.models
            named = [chrom for chrom in chromosomes if chrom != BEADS]
            if self.map_a.paths == self.map_b.paths:  # two homologues, most likely
                models[1] = models[1][1:] + models[1][:1]
            self.checks.say(f"Two structures made elsewhere, of {listed(chromosomes)}.")
            self._fill(_region_choices(named), [_AUTO], *models)
        self._check()

    def _clear_choices(self) -> None:
        """Empty the lists of choices, so that a region picked for other maps is not kept."""
        self._fill([], [_AUTO], [], [])
        if self.region.native.currentText() or self.resolution.native.currentText() != _AUTO:
            self._check()  # what was typed may place them

    def _fill(self, *offers: list[str]) -> None:
        for field, offer in zip((self.region, self.resolution, *self.models), offers, strict=True):
            typed = field.native.currentText()
            # Keep what the user typed or picked, unless it was picked from other maps' list.
            stale = typed not in offer and typed in field.choices
            with signals_blocked(field.native):
                field.choices = offer
                first = next((each for each in offer if each != _GENOME), "")
                field.native.setCurrentText(first if stale or not typed else typed)

    def _check(self) -> None:
        chosen = self.map_a.paths and self.map_b.paths
        if not chosen or self.listing.running or self._has_structures():
            return
        if self.region.native.currentText().strip() == _GENOME:
            self.checking.cancel()
            plot_decay(self.decay, None)
            self.checks.say(_ABOUT_GENOME)
        else:
            self.checks.say("Reading the maps…")
            self.checking.start(partial(_checked, self.call()))

    def _on_checked(self, checked: tuple[Checks, Sequence[str]]) -> None:
        self._show_checks(*checked)

    def _show_checks(self, checks: Checks | None, labels: Sequence[str] = ()) -> None:
        self.checks.say(_WELCOME if checks is None else checks.summary(labels))
        plot_decay(self.decay, checks, labels)

    def _show_problem(self, problem: str) -> None:
        plot_decay(self.decay, None)
        self.checks.say(problem, error=True)


def _checked(call: Call, progress: Progress) -> tuple[Checks, Sequence[str]]:
    """Check the maps of a call of `reconstruct`, and name their conditions as it would."""
    a, b = call.arguments
    design, _ = given_maps(a, b, call.options.get("labels", (None, None)))
    return replace(call, function="check_maps")(progress), design.conditions


def _region_choices(chromosomes: list[str]) -> list[str]:
    return [_GENOME, *chromosomes] if len(chromosomes) > 1 else chromosomes
