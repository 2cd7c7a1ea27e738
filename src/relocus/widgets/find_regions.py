"""The Find regions dock widget."""

from typing import Any

import napari
import numpy as np
import pandas as pd
from qtpy.QtWidgets import QComboBox

from relocus.api.find_regions import inherited
from relocus.core.base.genome import format_span, stretches
from relocus.core.base.words import counted
from relocus.core.model.artefacts import artefact_table
from relocus.core.model.region_tests import RegionTest, interval_spans
from relocus.core.settings import SEED, Search
from relocus.core.stats.published import ranked_boxes
from relocus.report.artefacts import ARTEFACT_HEADERS, artefact_rows, set_aside_sentence
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p, with_cores
from relocus.report.histograms import best_score, null_histograms
from relocus.results.locate import stretch
from relocus.results.regions import Regions
from relocus.scene.actions import FIND_REGIONS
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.forms import FileField, SettingsFields
from relocus.widgets.notes import LeftOut, Note, bulleted
from relocus.widgets.panel import Panel
from relocus.widgets.plots import Nulls
from relocus.widgets.region_card import RegionCard
from relocus.widgets.tables import Rows, number, where

_FIRST = ("max_q", "culture_variation")
_PLACE_HEADERS = {
    "#": "The region's number, from the strongest. A ! marks one in doubt: click it to see why.",
    "Where": "Its stretches of the chromosome, from the longest.",
    "Went": "Toward the active or the inactive compartment, or within its own.",
}
_LOCUS_TEST_HEADERS = _PLACE_HEADERS | {
    "Effect": "The mean move of its loci beyond counting noise, in radii of gyration.",
    "Interval": f"The effect's {INTERVAL_NAME}, from counting noise and culture variation.",
    "q": "The false discovery rate of its best locus, over every locus of every chromosome.",
}
_BOX_TEST_HEADERS = _PLACE_HEADERS | {
    "Effect": "Movement beyond noise, in radii of gyration.",
    "Ratio": "Movement over noise.",
    "q": "The false discovery rate, over every box of every chromosome.",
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
        self.left_out = LeftOut()
        self.table = Rows(_LOCUS_TEST_HEADERS, most_rows=6)
        self.card = RegionCard(self)
        self.artefacts = Rows(ARTEFACT_HEADERS)
        self.nulls = Nulls()
        self.track = FileField(
            "Hotspots of", "A track to search in place of the relocalization, against surrogates."
        )
        self.chromosome = QComboBox()
        self.chromosome.setToolTip("The chromosome on screen.")
        self._region: tuple | None = None  # the one whose evidence is shown
        self._inherited: tuple[str, int] | None = ("default", SEED)
        self.table.chosen.connect(lambda region: self.set("region", region))
        self.artefacts.chosen.connect(self._select_artefact)
        self.chromosome.activated.connect(self._open)
        self.compose(
            [self.settings.preset, *(self.settings.fields[name] for name in _FIRST)],
            [self.track, *self.settings.others(*_FIRST), self.settings.seed],
            after_run=[
                *(self.verdict, self.chromosome, self.table, self.card),
                *(self.findings, self.details, self.nulls, self.artefacts, self.left_out),
            ],
        )

    def call(self) -> Call:
        pairs = self.view.pairs
        variables: dict[str, Any] = {"pairs": list(pairs)} if pairs[1:] else {"pair": pairs[0]}
        if self.view.regions and self.view.regions.skipped:
            variables = {"regions": self.view.regions}
        options = self.settings.options(*inherited(pairs[0])) | self.track.option("track")
        if isinstance(self.view, StudyView):
            if self.track.paths or self.settings.fields["test"].value == "shuffle":
                variables = self.subject  # these are of one contrast, and are listed apart
            else:
                return Call("study", "find_regions", self.whole, (), options)
        return Call("regions", "find_regions", variables, (), options)

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        if view and view.regions and self._region != (view.region,):
            self._region = (view.region,)
            self.chromosome.setCurrentIndex(view.index)
            self.table.highlight(view.region)
            self.card.fill(view.regions, view.region)
            self.findings.setHidden(view.region is not None)
            if view.searched and view.searched.tests_loci:
                self._show_scores(view, view.regions, view.searched)
            else:
                self._show_boxes(view.regions, view.region)

    def _open(self, index: int) -> None:
        with self.paced():
            self.view.select(None, index)

    def _select_artefact(self, artefact: Any) -> None:
        """Select an artefact's loci, if it has any: a deletion or a window may leave it none."""
        for index, pair in enumerate(self.view.pairs if artefact else ()):
            loci = stretch(pair, artefact.start, artefact.end)
            if loci and pair.chrom == artefact.chrom:
                with self.paced():
                    self.view.select(loci, index)
                return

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
        artefacts = view.result.artefacts.drop_duplicates() if view else artefact_table()
        left_out = regions.left_out_findings() if regions else []
        self.left_out.say(left_out)
        findings = [each for each in findings if each not in left_out]
        findings += set_aside_sentence(artefacts)
        self.findings.say(bulleted(findings) if view else "Reconstruct two structures first.")
        whole = with_cores(regions) if regions else pd.DataFrame()
        found = list(whole.itertuples())
        named = bool(view and view.pairs[1:])
        searched = view.searched if view else None
        tests_loci = bool(searched and searched.tests_loci)
        self.table.set_headers(_LOCUS_TEST_HEADERS if tests_loci else _BOX_TEST_HEADERS)
        cells = [_cells(row, named=named, tests_loci=tests_loci) for row in found]
        self.table.fill(cells, [row.region for row in found], whole)
        self.artefacts.fill(artefact_rows(artefacts), list(artefacts.itertuples()), artefacts)
        self.chromosome.clear()
        self.chromosome.addItems([pair.chrom for pair in regions.pairs] if regions else [])
        self.chromosome.setHidden(self.chromosome.count() < 2)
        self._region = None
        self.card.fill(None, None)
        self.details.say("")
        self.nulls.fill(null_histograms(searched, regions.settings) if regions and searched else [])
        if regions and searched:
            self._boxes = searched.boxes.to_records()
            self._parts = searched.boxed_loci(regions.settings.max_q).to_records()

    def _show_scores(self, view: View, regions: Regions, searched: RegionTest) -> None:
        """Set the selected region's best locus against the null, or else those of the strongest."""
        if view.region is None:
            shown = view.leading or [0]
            whose = "of each of the strongest regions" if view.leading else "of all"
            self.details.say(f"The best locus {whose}, against the null:")
        else:
            shown = [view.region]
            own = self._parts["box"][self._parts["region"] == view.region]
            cores = self._boxes[np.isin(self._boxes["box"], own)]
            said = _describe(regions, view.region), *map(_describe_core, cores)
            self.details.say(f"{' '.join(said)} Its best locus against the null:")
        least = searched.constants["least_score"]
        title = f"Score, in standard deviations; the threshold is {least:.1f}"
        self.nulls.mark_scores([best_score(searched, region) for region in shown], title)

    def _show_boxes(self, regions: Regions, region: int | None) -> None:
        boxes = self._boxes
        if region is None:
            shown = boxes[list(dict.fromkeys(ranked_boxes(boxes["value"])))]
            self.details.say("The three highest boxes and the median one, against the null:")
        else:
            shown = boxes[
                np.isin(boxes["box"], self._parts["box"][self._parts["region"] == region])
            ]
            self.details.say(f"{_describe(regions, region)} Its boxes against the null:")
        self.nulls.mark(shown[shown["value"] > -np.inf])


def _describe(regions: Regions, region: int) -> str:
    spans = stretches(interval_spans(regions.table["intervals"].iloc[region - 1]))
    listed = ", ".join(format_span(*span) for span in spans[:_MOST_SPANS])
    more = f" and {len(spans) - _MOST_SPANS} more" if spans[_MOST_SPANS:] else ""
    flags = regions.table["flags"].iloc[region - 1].split(",")
    doubts = "".join(f" {_DOUBTS[flag.strip()]}" for flag in flags if flag)
    said = f"Region {region}: {listed}{more}.{doubts}"
    if np.isnan(stability := regions.table["stability"].iloc[region - 1]):
        return said
    trials = "resamples of the reads" if regions.searched[0].tests_loci else "random rotations"
    return f"{said} It is called again in {stability:.0%} of {trials}."


def _describe_core(core: Any) -> str:
    said = (
        f"Its core, the box of {counted(core['n_bins'], 'locus', 'loci')}, moved "
        f"{core['effect']:.2f} radii; allowing for the search, at least {core['bound']:.2f}."
    )
    if np.isnan(core["stability"]):
        return said
    return f"{said} Other axes keep {core['stability']:.0%} of it."


def _cells(region: Any, *, named: bool, tests_loci: bool) -> list[str]:
    if tests_loci:
        spread = format_interval(region.effect_low, region.effect_high)
    else:
        spread = number(region.ratio_to_noise, ".1f")
    name = f"{region.region}{'!' * bool(region.flags)}"
    place = where(region, named=named)
    return [name, place, region.direction, f"{region.effect:.2f}", spread, format_p(region.q)]
