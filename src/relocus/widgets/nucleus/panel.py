"""The Nucleus dock widget builds a whole nucleus, lists what moved in it, and checks it."""

from pathlib import Path
from typing import Any

import napari
import numpy as np
from qtpy.QtWidgets import QPushButton

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size, listed, parse_size
from relocus.core.base.paths import existing
from relocus.core.base.words import counted
from relocus.core.read.samples import read_samples
from relocus.core.settings import Positioning
from relocus.results.nucleus import Nucleus
from relocus.results.regions import Regions
from relocus.scene import actions
from relocus.scene.nucleus.colouring import track_colouring
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.view import View
from relocus.widgets.call import Call, Script
from relocus.widgets.forms import FileField, SettingsFields, exists, form, text_field
from relocus.widgets.notes import Fold, Note, bulleted, column
from relocus.widgets.nucleus.controls import Choice, change, nucleus_in
from relocus.widgets.nucleus.tables import CHECKS, NucleusTables
from relocus.widgets.panel import Panel

_TRACKS = "Lamin DamID, lamina domains, TSA-seq or any other track; or a model such as Dip-C's."


class NucleusPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, actions.NUCLEUS, "Build the nucleus")
        self._recalled: Nucleus | None = None
        self._described: Nucleus | None = None
        self._fits: np.ndarray | None = None
        self._findings: list[str] = []
        self.sheet = FileField(
            "Sheet",
            "A table with the columns sample, path and condition; perhaps time and individual.",
            "sample, path, condition",
        )
        self.maps = FileField(
            "Or maps",
            "Genome-wide maps with their trans contacts, between semicolons. The first is the "
            "reference.",
            "one or more, genome-wide",
            several=True,
        )
        self.names = text_field(
            "Conditions",
            "A name for each map, between semicolons. Maps of one name are replicates.",
            "the maps' names",
        )
        self.resolution = text_field(
            "Resolution", "Such as 2Mb. By default, the finest with at most 3,300 bins.", "auto"
        )
        self.orient = FileField("Orient by", "This tells compartment A from B.", "GC or genes")
        self.exclude = FileField("Exclude", "The bins that these touch are masked.", "a BED file")
        self.settings = SettingsFields(Positioning)
        self.contrast = Choice(self, "contrast", "The contrast whose changes are shown.")
        self.verdict = Note(bold=True)
        self.tables = NucleusTables(self)
        self.findings = Note(small=True)
        self.tracks = FileField("Track", f"{_TRACKS} file::column chooses a signal.", several=True)
        self.check_button = QPushButton("Check against it, and colour by it")
        self.check_button.clicked.connect(lambda: self.start(self._checking))
        check = column(form(self.tracks), self.check_button)
        findings = Fold("What qualifies this", self.findings)
        self.results = column(self.contrast, self.verdict, self.tables, check, findings)
        others = [self.orient, self.exclude, *self.settings.others(), self.settings.seed]
        first = [self.sheet, self.maps, self.names, self.resolution]
        self.compose(first, others, after_run=[self.results])

    def call(self) -> Call:
        options: dict[str, Any] = {}
        if (resolution := self.resolution.value.strip()).lower() not in ("", "auto"):
            parse_size(resolution)
            options["resolution"] = resolution
        samples = self._samples()
        if self._recalled and samples == _maps_of(self._recalled):
            options |= _contrasts_of(self._recalled)
        options |= self.orient.option("orient") | self.exclude.option("exclude")
        _require(self.orient.paths + self.exclude.paths)
        return Call("nucleus", "nucleus", {}, (samples,), options | self.settings.options())

    def _samples(self) -> str | dict[str, list[str]]:
        paths = self.maps.paths
        if self.sheet.paths and paths:
            raise InputError("Give a sheet or maps, and not both. Empty one of the two fields.")
        if self.sheet.paths:
            read_samples(self.sheet.paths[0])
            return self.sheet.paths[0]
        if not paths:
            raise InputError("Choose a sample sheet, or one or more genome-wide maps.")
        _require(paths)
        typed = [name.strip() for name in self.names.value.split(";") if name.strip()]
        names = typed or [Path(path.partition("::")[0]).name.partition(".")[0] for path in paths]
        if len(names) != len(paths):
            raise InputError(
                f"There are {counted(len(paths), 'map')} and {counted(len(names), 'name')}. "
                "Give each map the name of its condition, with semicolons between them."
            )
        if not typed and len(set(names)) < len(names):
            raise InputError("Some maps have the same name. Type the condition of each.")
        return {own: [p for p, n in zip(paths, names, strict=True) if n == own] for own in names}

    def _shown(self) -> NucleusView:
        if (view := nucleus_in(self)) is None:
            raise InputError("There is no nucleus on screen. Build one, or open one.")
        return view

    def _checking(self) -> Script:
        if not self.tracks.paths:
            raise InputError(f"Choose a file to check against. {_TRACKS}")
        _require(self.tracks.paths)
        subject = {"nucleus": self._shown().result}
        return Script([Call("nucleus", "check_nucleus", subject, (self.tracks.paths,))])

    def compare(self, chrom: str) -> None:
        """Compare one chromosome in detail, on the maps of the contrast on screen."""
        if self.job.running:
            self.message.say(f"Wait for this run before opening {chrom}, or cancel it.")
        self.start(lambda: Script([_fine_comparison(self._shown(), chrom)]))

    def finished(self, result: Nucleus | Regions) -> str:
        if isinstance(result, Regions):
            actions.open_next_step(self.session.viewer, result)
            return "The nucleus is still in the list of results, at the top."
        if self._script.calls[0].function == "check_nucleus":
            self.tables.turn_to(CHECKS)
            change(self, colour=track_colouring(list(result.tracks)[-1]))
        return ""

    def refresh(self, view: View | None) -> None:
        shown = nucleus_in(self)
        has_bar = actions.opened(self.session.viewer, actions.WORKSPACE) is not None
        self.explore.setHidden(shown is None or has_bar)
        self.results.setHidden(shown is None)
        if shown and shown.result.fits is not self._fits:
            self.tables.turn_to("region")
        self.tables.refresh()
        if shown is None:
            return
        result = shown.result
        if result.fits is not self._fits:
            self._fits = result.fits
            self._recall(result)
        if result is not self._described:
            self._described = result
            self._findings = result.findings()
            self.findings.say(bulleted(self._findings[max(1, len(result.contrasts)) :]))
        self.contrast.offer({name: name for name in result.contrasts}, shown.contrast)
        self.contrast.setHidden(len(result.contrasts) < 2)
        self.verdict.say(self._findings[(*result.contrasts, None).index(shown.contrast)])

    def _recall(self, result: Nucleus) -> None:
        """Fill in the form as it would build ``result``."""
        self._recalled = result
        maps = _maps_of(result)
        paths = [path for own in maps.values() for path in own]
        are_there = all(paths) and all(map(exists, paths))
        self.sheet.paths = []
        self.maps.paths = paths if are_there else []
        names = [name for name, own in maps.items() for _ in own]
        self.names.value = "; ".join(names) if are_there else ""
        self.resolution.value = format_size(result.resolution) if are_there else ""
        self.settings.fill(result.settings)
        self.settings.seed.value = result.seed

    def _on_success(self, made: dict[str, Any]) -> None:
        if self._script.calls[0].function == "nucleus":
            self._fits = made["nucleus"].fits  # the form is filled in already
        super()._on_success(made)


def _require(paths: list[str]) -> None:
    for path in paths:
        if "://" not in path:
            existing(path.partition("::")[0])


def _maps_of(result: Nucleus) -> dict[str, list[str]]:
    design = result.model.contacts.design
    paths = design.samples["path"]
    return {
        name: paths.iloc[design.members(k)].tolist() for k, name in enumerate(result.conditions)
    }


def _contrasts_of(result: Nucleus) -> dict[str, Any]:
    """Give the option that asks for the contrasts of ``result``, unless they are the usual ones."""
    names = result.conditions
    weights = (test.contrast.weights for test in result.model.tests)
    pairs = [(names[each.index(min(each))], names[each.index(max(each))]) for each in weights]
    return {} if pairs == [(names[0], other) for other in names[1:]] else {"contrasts": pairs}


def _fine_comparison(view: NucleusView, chrom: str) -> Call:
    result = view.result
    if view.test is None:
        raise InputError(
            f"Comparing {chrom} in detail takes two conditions, and this nucleus has only "
            f"{view.condition}. Build one with a second."
        )
    labels = tuple(result.conditions[k] for k in view.sides)
    first, second = (_maps_of(result)[label] for label in labels)
    if not all(first + second):
        raise InputError(
            f"Comparing {chrom} in detail takes the maps' files, and this nucleus was made from "
            "maps in memory. Give those to relocus.compare, or build it from files."
        )
    if gone := [path for path in first + second if "://" not in path and not exists(path)]:
        raise InputError(
            f"Comparing {chrom} in detail takes the maps, and these are gone: {listed(gone, 4)}. "
            "Put them back, or choose them in step 1."
        )
    return Call("regions", "compare", {}, (first, second, chrom), {"labels": labels})
