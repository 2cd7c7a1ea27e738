"""The tables of the Marks and genes dock widget: tests, overlaps, and each site's genes."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from qtpy.QtWidgets import QVBoxLayout, QWidget

from relocus.report.effects import format_p
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene.view import View
from relocus.widgets.dock import Dock
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.tables import SITE_HEADERS, Rows, number, unbroken, where

_SITES = SITE_HEADERS | {"Genes": "Those in its core come first. Click the row to list all."}
_TESTS = {
    "Site": SITE_HEADERS["Site"],
    "Signal": "The mark or gene table that was tested.",
    "Change": "Its change there in mean rank (ranks go from 0 to 1), less the chromosome's usual.",
    "p": "Against the same pattern of loci elsewhere on the chromosome. Needs five values.",
    "q": "The false discovery rate, over all sites, marks and gene tables.",
}
_OVERLAPS = {
    "Regions": "All regions together, and then the selected one.",
    "Category": "A label of a track of categories.",
    "Loci": "Their loci in this category.",
    "Expected": "The same, on average, with the regions slid along the chromosome.",
    "q": "The false discovery rate of a difference between those two.",
}
_LEADING_GENES = 2


class _Tables(NamedTuple):
    sites: pd.DataFrame
    tests: pd.DataFrame
    overlaps: pd.DataFrame


class SiteTables(QWidget):
    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self.tests = Rows(_TESTS, most_rows=4)
        self.sites = Rows(_SITES, most_rows=4)
        self.overlaps = Rows(_OVERLAPS, most_rows=6)
        self.values = Rows({}, most_rows=6)
        self.details = Note()
        self.tabling = Job(self)
        self._tables: _Tables | None = None
        self._genes: dict[tuple[str, int], str] = {}
        self._site: tuple | None = None  # the one whose genes are shown
        self.tabling.succeeded.connect(self._show)
        self.tabling.failed.connect(lambda problem: self.details.say(problem, error=True))
        for table in self.sites, self.tests:
            table.chosen.connect(self._choose)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in self.tests, self.sites, self.details, self.values, self.overlaps:
            layout.addWidget(widget)

    def _choose(self, site: tuple[str, int] | None) -> None:
        self._dock.set("site", site)

    def fill(self, view: View | None) -> None:
        self.tabling.cancel()
        self._tables = None
        self.details.say("")
        for table in self.tests, self.sites, self.values, self.overlaps:
            table.fill([])
        if view:
            result = view.result
            self.tabling.start(lambda progress: _tables_of(result))

    def _show(self, tables: _Tables) -> None:
        view = self._dock.view
        self._tables = tables
        sites, tests = list(tables.sites.itertuples()), list(tables.tests.itertuples())
        self._genes = {(site.kind, site.number): site.genes for site in sites}
        named = len(view.pairs) > 1
        rows = [(_name(site), where(site, named=named), _some(site.genes)) for site in sites]
        self.sites.fill(rows, list(self._genes), tables.sites)
        keys = [(test.kind, test.number) for test in tests]
        self.tests.fill(list(map(_test_cells, tests)), keys, tables.tests)
        self._site = None
        self.refresh(view)

    def refresh(self, view: View | None) -> None:
        if view is None or self._tables is None or self._site == (view.site,):
            return
        site = view.site
        self._site = (site,)
        self.sites.highlight(site)
        self.tests.highlight(site)
        genes = self._genes.get(site, "") if site else ""
        listed = genes.replace(",", ", ")
        self.details.say(f"Genes of {site[0]} {site[1]}: {listed}" if site and genes else "")
        self._show_values(view.pair, genes.split(","))
        overlaps = self._tables.overlaps
        own = overlaps[overlaps["region"].fillna(0).isin([0, view.region or 0])]
        own = own[(own["observed"] > 0) | (own["expected"] > 0)]
        several = own["track"].nunique() > 1
        self.overlaps.fill([_overlap_cells(row, several) for row in own.itertuples()], whole=own)

    def _show_values(self, pair: Pair, genes: list[str]) -> None:
        """List what each gene table says of ``genes``, from the largest change."""
        tables = pair.gene_tables
        parts = [
            table.rows[table.rows["name"].isin(genes)].assign(table=name)
            for name, table in tables.items()
        ]
        if not parts:
            return
        rows = pd.concat(parts).dropna(subset="value")
        rows = rows.sort_values("value", key=np.abs, ascending=False)
        titles = " or ".join(dict.fromkeys(table.titles["value"] for table in tables.values()))
        self.values.set_headers(
            {"Gene": "", "Table": "", "Value": f"<p>{escape(titles)}</p>", "q": "The table's own."}
        )
        cells = [
            (row.name, row.table, f"{row.value:+.3g}", _p(getattr(row, "q", np.nan)))
            for row in rows.itertuples()
        ]
        self.values.fill(cells, whole=rows)


def _tables_of(result: Pair | Regions) -> _Tables:
    """Table the sites and their tests, which takes a second for a genome's marks."""
    return _Tables(result.sites, result.mark_tests.sort_values("p"), result.overlaps)


def _name(site: Any) -> str:
    return unbroken(f"{site.kind} {site.number}")


def _some(genes: str) -> str:
    names = genes.split(",")
    rest = len(names) - _LEADING_GENES
    leading = ", ".join(names[:_LEADING_GENES])
    return f"{leading} {unbroken(f'and {rest} more')}" if rest > 0 else leading


def _p(p: float) -> str:
    return "" if pd.isna(p) else format_p(p)


def _test_cells(test: Any) -> list[str]:
    return [_name(test), test.mark, number(test.change, "+.2f"), _p(test.p), _p(test.q)]


def _overlap_cells(row: Any, names_track: bool) -> list[str]:
    whose = "all" if pd.isna(row.region) else unbroken(f"region {row.region}")
    category = f"{row.track}: {row.category}" if names_track else row.category
    return [whose, category, str(row.observed), f"{row.expected:.1f}", _p(row.q)]
