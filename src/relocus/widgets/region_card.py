"""Where the selected region went: in words, in parts, toward which loci, and how to test it."""

from typing import Any

import pandas as pd
from qtpy.QtWidgets import QVBoxLayout, QWidget

from relocus.core.base.genome import format_span
from relocus.core.features.partners import CLOSER
from relocus.results.locate import stretch
from relocus.results.regions import Regions
from relocus.scene import actions
from relocus.scene.study_results import AnyDifference
from relocus.widgets.dock import Dock
from relocus.widgets.job import Job
from relocus.widgets.move_plot import MovePlot
from relocus.widgets.notes import Fold, Note
from relocus.widgets.tables import Rows, unbroken

_PARTNER_HEADERS = {
    "The region": "Click a row to see it on the maps, or double-click to select it.",
    "Distance\n(radii)": "From the region, in the first condition and then in the second.",
    "Contacts over\nexpected": "With the region, in the first condition and then in the second.",
}
_PROBE_HEADERS = {
    "Pair": "A test pair should come closer or part. Its control, as far apart, should not.",
    "Probes": "The bins in which to place the two probes.",
    "Distance": "In the structure of each condition, in radii of gyration.",
    "Change": "The predicted change of distance, in radii.",
}


class RegionCard(QWidget):
    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self.sentence = Note()
        self.split = MovePlot()
        self.partners = Rows(_PARTNER_HEADERS, most_rows=6)
        self.probes = Rows(_PROBE_HEADERS)
        self.about_probes = Note(small=True)
        self.probe_fold = Fold("Probe pairs to test it by FISH", self.probes, self.about_probes)
        self.designing = Job(self)
        self._shown: tuple[Regions, int] | None = None
        self.partners.chosen.connect(self._point_at)
        self.partners.entered_row.connect(self._select)
        self.probe_fold.button.toggled.connect(self._design)
        self.designing.succeeded.connect(self._show_probes)
        self.designing.failed.connect(lambda problem: self.about_probes.say(problem, error=True))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in self.sentence, self.split, self.partners, self.probe_fold:
            layout.addWidget(widget)
        self.hide()

    def fill(self, regions: Regions | None, region: int | None) -> None:
        self._shown = (regions, region) if regions and region else None
        self.setHidden(self._shown is None)
        if not (regions and region):
            return
        row = regions.table.iloc[region - 1]
        self.sentence.say(f"Region {region}. {row['description']}")
        self.split.fill(row)
        own = regions.partners[regions.partners["region"] == region]
        rows = list(own.itertuples())
        self.partners.fill(list(map(_partner_cells, rows)), rows, own)
        self.probes.fill([])
        self.probe_fold.setHidden(isinstance(regions, AnyDifference))  # they test two conditions
        self._design()

    def _point_at(self, partner: Any) -> None:
        if partner:
            contacts = actions.open_panel(self._dock.session.viewer, actions.CONTACTS)
            contacts.point_at(partner.start, partner.end)

    def _select(self, partner: Any) -> None:
        if loci := stretch(self._dock.view.pair, partner.start, partner.end):
            self._dock.set("selection", loci)

    def _design(self) -> None:
        """Choose the probes only once they are asked for: it takes a pass over every map."""
        is_asked = self.probe_fold.button.isChecked() and not self.probe_fold.isHidden()
        if self._shown and is_asked and not self.designing.running:
            regions = self._shown[0]
            self.about_probes.say("Choosing the probes…")
            self.designing.start(lambda progress: (regions, regions.probe_pairs))

    def _show_probes(self, designed: tuple[Regions, pd.DataFrame]) -> None:
        regions, pairs = designed
        if self._shown is None or regions is not self._shown[0]:
            self._design()
            return
        own = pairs[pairs["region"] == self._shown[1]]
        self.probes.fill([_probe_cells(pair) for pair in own.itertuples()], whole=own)
        none = "No stretch changed its distance from this region clearly enough."
        self.about_probes.say("Export writes those of all regions as BED." if len(own) else none)


def _distances(row: Any) -> str:
    return unbroken(f"{row.distance_a:.2f} → {row.distance_b:.2f}")


def _partner_cells(partner: Any) -> list[str]:
    way = "neared" if partner.change == CLOSER else "left"
    place = f"{way} {unbroken(format_span(partner.start, partner.end))}"
    contacts = f"{partner.enrichment_a:.2f} → {partner.enrichment_b:.2f}"
    return [place, _distances(partner), "" if pd.isna(partner.enrichment_a) else unbroken(contacts)]


def _probe_cells(pair: Any) -> list[str]:
    spans = format_span(pair.start1, pair.end1), format_span(pair.start2, pair.end2)
    name = f"test: {pair.change}" if pair.role == "test" else "its control"
    return [
        name,
        "\n".join(map(unbroken, spans)),
        _distances(pair),
        f"{pair.predicted_change:+z.2f}",
    ]
