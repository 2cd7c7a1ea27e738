"""The tables of a nucleus, under the one selection."""

from textwrap import fill
from typing import Any

import pandas as pd
from qtpy.QtWidgets import QTabBar, QVBoxLayout, QWidget
from superqt.utils import signals_blocked

from relocus.scene.nucleus import sites
from relocus.scene.nucleus.view import NucleusView
from relocus.widgets.dock import Dock
from relocus.widgets.notes import Note
from relocus.widgets.nucleus.controls import nucleus_in
from relocus.widgets.tables import Rows, number, unbroken

CHECKS = "check"
_TABS = {"region": "Regions", "chromosome": "Chromosomes", "pair": "Pairs", "hub": "Hubs"}
_TABS |= {CHECKS: "Checks"}
_MOST_ROWS = 400  # more would hold up the window
_NAME_LETTERS = 11  # on a line, so that the scores stay in view
_CHANCE = {
    "Interval": "Its 95% interval.",
    "q": "The false discovery rate at which it is called.",
}
_MOVE = {
    "Change": "In nuclear radii, and positive outward. One that was called has its way.",
} | _CHANCE
_CONTACT = {
    "log2": "The log2 fold change of its contact. One that was called is gained or lost.",
} | _CHANCE
_HEADERS = {
    "region": {"#": "Its rank, from the largest move.", "Where": "Its place."} | _MOVE,
    "chromosome": {"Chromosome": "Double-click it to compare it in detail."} | _MOVE,
    "pair": {"Chromosomes": "The two, whose contact is counted in trans."} | _CONTACT,
    "hub": {"Hub": "Loci of several chromosomes that meet each other."} | _CONTACT,
    "territory": {
        "Chromosome": "From the innermost.",
        "Radial position": "The mean distance of its loci from the centre, from 0 to 1.",
        "Spread": "How much that differs between the fits.",
    },
    CHECKS: {
        "Track": "What you measured. It is never used in the fit.",
        "Against": "A condition's radial positions, or a contrast's changes.",
        "Radial": "Spearman's correlation with those.",
        "Eigenvector\nalone": "What the trans eigenvector scores by itself, with no 3D in it.",
        "Gain": "The first less the second, in size, with its 95% interval.",
    },
}


class NucleusTables(QWidget):
    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self._filled: tuple = ()
        self._site: tuple | None = None
        self.tabs = QTabBar()
        self.rows = Rows(_HEADERS["region"], most_rows=10)
        self.note = Note(small=True)
        for title in _TABS.values():
            self.tabs.addTab(title)
        self.tabs.setDrawBase(False)
        self.tabs.setStyleSheet("QTabBar::tab { padding: 3px 5px; min-width: 40px; }")
        self.tabs.currentChanged.connect(self.refresh)
        self.rows.chosen.connect(self._choose)
        self.rows.entered_row.connect(self._enter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in self.tabs, self.rows, self.note:
            layout.addWidget(widget)

    @property
    def kind(self) -> str:
        return list(_TABS)[self.tabs.currentIndex()]

    def turn_to(self, kind: str) -> None:
        with signals_blocked(self.tabs):
            self.tabs.setCurrentIndex(list(_TABS).index(kind))

    def refresh(self, *_: object) -> None:
        if (view := nucleus_in(self._dock)) is None:
            self._filled = ()
            return
        if view.site and view.site != self._site:
            self.turn_to(view.site[0])
        self._site = view.site
        with signals_blocked(self.tabs):
            for index, kind in enumerate(_TABS):
                self.tabs.setTabVisible(index, bool(view.test) or kind in ("chromosome", CHECKS))
        if view.test is None and self.kind != CHECKS:
            self.turn_to("chromosome")
        if self._filled != (wanted := (view.result, view.contrast, self.kind)):
            self._filled = wanted
            self._fill(view)
        self.rows.highlight(view.site)

    def _fill(self, view: NucleusView) -> None:
        kind = self.kind
        if kind == CHECKS:
            table = view.result.checks
        elif view.test is None:
            kind = "territory"
            table = view.result.territories.rename(lambda row: row + 1).sort_values("radial")
        else:
            table = sites.rows_of(view.result, kind, view.contrast)
            table = table if kind == "region" else table.sort_values("p", kind="stable")
        shown = table.head(_MOST_ROWS)
        keys = [] if kind == CHECKS else [(self.kind, number) for number in shown.index]
        self.rows.set_headers(_HEADERS[kind])
        self.rows.fill([_cells(kind, row) for row in shown.itertuples()], keys, shown)
        self.note.say(_remark(kind, table))

    def _choose(self, site: tuple[str, int] | None) -> None:
        if (view := nucleus_in(self._dock)) and self.kind != CHECKS:
            with self._dock.paced():
                view.site = site

    def _enter(self, site: tuple[str, int] | None) -> None:
        if (view := nucleus_in(self._dock)) and site and site[0] in ("region", "chromosome"):
            view.compare(view.result.bins.chrom_of(view.located(*site).loci[0]))


def _cells(kind: str, row: Any) -> list[str]:
    if kind == CHECKS:
        gain = f"{number(row.gain, '+.2f')}\n{_interval(row.gain_low, row.gain_high)}"
        track = fill(row.track, _NAME_LETTERS)
        return [track, row.of, number(row.radial, ".2f"), number(row.eigenvector, ".2f"), gain]
    if kind == "territory":
        return [row.chrom, f"{row.radial:.2f}", f"{row.radial_spread:.3f}"]
    if kind == "region":
        names = [str(row.region), unbroken(sites.span(row.chrom, row.start, row.end))]
    elif kind == "hub":
        names = [f"{row.hub}: {row.n_bins} bins of {row.n_chromosomes} chromosomes"]
    else:
        names = [row.chrom if kind == "chromosome" else f"{row.chrom1}, {row.chrom2}"]
    if not getattr(row, "tested", True):
        return [*names, "not tested", "", ""]
    interval = _interval(row.effect_low, row.effect_high)
    way = row.direction.removesuffix("ward")
    return [*names, unbroken(f"{row.effect:+.2f} {way}".strip()), interval, f"{row.q:.1g}"]


def _interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else unbroken(f"{low:.2f}, {high:.2f}")


def _remark(kind: str, table: pd.DataFrame) -> str:
    if len(table) > _MOST_ROWS:
        return f"These are the first {_MOST_ROWS} of {len(table):,}. Export writes them all."
    if len(table):
        return ""
    return "Add a track below, to check against it." if kind == CHECKS else f"There is no {kind}."
