"""The Find regions dock widget."""

from typing import Any

import napari
import numpy as np
from qtpy.QtWidgets import QComboBox

from relocus.api.find_regions import inherited
from relocus.core.base.genome import format_span, stretches
from relocus.core.model.region_tests import interval_spans
from relocus.core.settings import SEED, Search
from relocus.core.stats.published import ranked_boxes
from relocus.report.histograms import null_histograms
from relocus.results.regions import Regions
from relocus.scene.actions import FIND_REGIONS
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.dock import Note
from relocus.widgets.forms import FileField, SettingsFields
from relocus.widgets.panel import Panel
from relocus.widgets.plots import Nulls
from relocus.widgets.tables import Rows, number, where

_FIRST = ("max_q", "min_effect")
_HEADERS = {
    "": "The region's number. A ! marks one that an artefact could explain: see Notes.",
    "Where": "The longest interval, and how many others the region has.",
    "Bins": "Loci in the region.",
    "Effect": "Movement beyond noise, in radii of gyration.",
    "Ratio": "Movement over noise.",
    "q": "The false discovery rate, over every box of every chromosome.",
    "Stable": "How often its loci are in a significant box under random rotations.",
    "Notes": "switch: it changed compartment. coverage, gap edge: that could explain the region.",
}
_DOUBTS = {
    "coverage": "Its coverage differs between the maps, as a change in copy number would make it.",
    "gap edge": "It lies by a gap, where loci are placed less surely.",
}
_MOST_SPANS = 12


class FindRegionsPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, FIND_REGIONS, "Find regions")
        self.settings = SettingsFields(Search)
        self.verdict = Note(bold=True)
        self.findings = Note()
        self.details = Note()
        self.table = Rows(_HEADERS)
        self.nulls = Nulls()
        self.track = FileField(
            "Hotspots of", "A track to search in place of the relocalization, against surrogates."
        )
        self.chromosome = QComboBox()
        self.chromosome.setToolTip("The chromosome on screen.")
        self._region: tuple | None = None  # the one whose evidence is shown
        self._inherited: tuple[str, int] | None = ("default", SEED)
        self.table.chosen.connect(lambda region: self.set("region", region))
        self.chromosome.activated.connect(self._open)
        self.compose(
            [self.settings.preset, *(self.settings.fields[name] for name in _FIRST)],
            [self.track, *self.settings.others(*_FIRST), self.settings.seed],
            after_run=[
                *(self.verdict, self.findings, self.chromosome, self.table),
                *(self.details, self.nulls),
            ],
        )

    def call(self) -> Call:
        pairs = self.view.pairs
        variables: dict[str, Any] = {"pairs": list(pairs)} if pairs[1:] else {"pair": pairs[0]}
        if self.view.regions and self.view.regions.skipped:
            variables = {"regions": self.view.regions}
        options = self.settings.options(*inherited(pairs[0])) | self.track.option("track")
        return Call("regions", "find_regions", variables, (), options)

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        if view and view.regions and self._region != (view.region,):
            self._region = (view.region,)
            self.chromosome.setCurrentIndex(view.index)
            self.table.highlight(view.region)
            self._show_evidence(view.regions, view.region)

    def _open(self, index: int) -> None:
        with self.paced():
            self.view.select(None, index)

    def fill(self, view: View | None) -> None:
        super().fill(view)
        regions = view.regions if view else None
        if regions:
            self.settings.preset.value = regions.preset
            self.settings.seed.value = regions.seed
            self.settings.fill(regions.settings)
            self._inherited = None  # a new pair must not take over this result's settings
        elif view and inherited(view.pair) != self._inherited:
            self._inherited = inherited(view.pair)
            self.settings.preset.value, self.settings.seed.value = self._inherited
            self.settings.fill(Search.from_preset(self._inherited[0]))
        verdict, *findings = regions.findings() if regions else [""]
        self.verdict.say(verdict)
        self.findings.say(" ".join(findings) if view else "Reconstruct two structures first.")
        found = list(regions.table.itertuples()) if regions else []
        named = bool(view and view.pairs[1:])
        self.table.fill([_cells(row, named) for row in found], [row.region for row in found])
        self.chromosome.clear()
        self.chromosome.addItems([pair.chrom for pair in regions.pairs] if regions else [])
        self.chromosome.setHidden(self.chromosome.count() < 2)
        self._region = None
        searched = view.searched if view else None
        self.details.say("")
        self.nulls.fill(null_histograms(searched, regions.settings) if regions and searched else [])
        if regions and searched:
            self._boxes = searched.boxes.to_records()
            self._parts = searched.boxed_loci(regions.settings.max_q).to_records()

    def _show_evidence(self, regions: Regions, region: int | None) -> None:
        boxes = self._boxes
        if region is None:
            shown = boxes[list(dict.fromkeys(ranked_boxes(boxes["value"])))]
            self.details.say("The three highest boxes and the median one, against the null:")
        else:
            shown = boxes[
                np.isin(boxes["box"], self._parts["box"][self._parts["region"] == region])
            ]
            spans = stretches(interval_spans(regions.table["intervals"].iloc[region - 1]))
            listed = ", ".join(format_span(*span) for span in spans[:_MOST_SPANS])
            more = f" and {len(spans) - _MOST_SPANS} more" if spans[_MOST_SPANS:] else ""
            flags = regions.table["flags"].iloc[region - 1].split(",")
            doubts = "".join(f" {_DOUBTS[flag.strip()]}" for flag in flags if flag)
            self.details.say(
                f"Region {region}: {listed}{more}.{doubts} Its boxes against the null:"
            )
        self.nulls.mark(shown[shown["value"] > -np.inf])


def _cells(region: Any, named: bool) -> list[str]:
    notes = region.flags, "switch" * (region.compartment == "switching")
    return [
        f"{region.region}{' !' * bool(region.flags)}",
        where(region, named=named),
        region.n_bins,
        f"{region.effect:.2f}",
        number(region.ratio_to_noise, ".1f"),
        f"{region.q:.2g}",
        number(region.stability, ".0%"),
        ", ".join(filter(None, notes)),
    ]
