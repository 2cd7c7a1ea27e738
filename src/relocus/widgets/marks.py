"""The Marks and genes dock widget adds tracks and genes, and lists each site's tests."""

import re
from functools import partial
from typing import Any

import napari
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.base.words import counted
from relocus.core.read.tracks import source_name
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene.actions import MARKS
from relocus.scene.captions import short_labels
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.forms import FileField, text_field
from relocus.widgets.job import Job
from relocus.widgets.notes import LeftOut, Note
from relocus.widgets.panel import Panel
from relocus.widgets.tables import SITE_HEADERS, Rows, number, where

_FORMATS = "bigWig, bedGraph, BED"
_SITES = SITE_HEADERS | {
    "Compartment": "Whether it stayed within its compartment.",
    "Genes": "How many genes touch it. Click the row to list them.",
}
_TESTS = {
    "Site": _SITES["Site"],
    "Mark": "The mark that was tested.",
    "Change": "The rise in its mean rank (0 to 1) from the first condition, beyond the usual.",
    "p": "Against the same pattern of loci elsewhere on the chromosome. Needs five values.",
    "q": "The false discovery rate, over all sites and marks.",
}


class MarksPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, MARKS, "Add")
        self.name = text_field("Mark", "Such as H3K27ac. Add one mark at a time.", "its name")
        self.sides = [FileField("", "The mark's signal there.", _FORMATS) for _ in range(2)]
        self.genes = FileField("Genes", "On the maps' assembly.", "BED or GTF")
        self.tracks = FileField("Tracks", "Others, only to colour by.", _FORMATS, several=True)
        self.links = FileField("Links", "Contacts to draw, such as a cohort's calls.", "BEDPE")
        self.sites = Rows(_SITES)
        self.tests = Rows(_TESTS)
        self.details = Note()
        self.left_out = LeftOut()
        self.held = Note()
        names = "mark_a.narrowPeak", "mark_b.narrowPeak", "genes.bed"
        self.samples = list(zip((*self.sides, self.genes), names, strict=True))
        self._genes: dict[tuple[str, int], str] = {}
        self.tabling = Job(self)
        self.tabling.succeeded.connect(self._show_tables)
        for table in self.sites, self.tests:
            table.chosen.connect(lambda site: self.set("site", site))
        self.compose(
            [self.name, *self.sides, self.genes, self.tracks],
            [self.links],
            after_run=[self.held, self.tests, self.sites, self.details, self.left_out],
        )

    def call(self) -> Call:
        files = tuple(path for side in self.sides for path in side.paths)
        if len(files) == 1:
            raise InputError("A mark needs a file for each condition. A lone one goes in Tracks.")
        marks = {"marks": {self.name.value.strip() or _shared_name(files): files}} if files else {}
        for name in "tracks", "genes", "links":
            marks |= getattr(self, name).option(name)
        return self.adding("annotate", marks)

    def finished(self, result: Any) -> str:
        if not self.view.pair.tracks:
            return ""
        self.set("colour", list(self.view.pair.features)[-1])
        return "The beads now show it. The Colour list in the bar above has the others."

    def fill(self, view: View | None) -> None:
        super().fill(view)
        labels = short_labels(view.pair) if view else ("the first", "the second")
        for field, label in zip(self.sides, labels, strict=True):
            field.label = f"In {label}"
        self.held.say(_held(view.result) if view else "")
        self.left_out.say(view.result.left_out_findings() if view else [])
        self.tabling.cancel()
        self._show_tables((pd.DataFrame(), pd.DataFrame()))
        if view:
            self.tabling.start(partial(_tables, view.result))

    def _show_tables(self, tables: tuple[pd.DataFrame, pd.DataFrame]) -> None:
        whole_sites, whole_tests = tables
        sites, tests = ([*table.itertuples()] for table in tables)
        view = self.session.current
        named = view is not None and len(view.pairs) > 1
        has_genes = bool(view and view.pair.genes is not None)
        self._genes = {(site.kind, site.number): site.genes for site in sites}
        no_genes = "0" if has_genes else ""
        counts = (len(site.genes.split(",")) if site.genes else no_genes for site in sites)
        rows = [
            (f"{s.kind} {s.number}", where(s, named=named), s.compartment, next(counts))
            for s in sites
        ]
        self.sites.fill(rows, list(self._genes), whole_sites)
        results = [
            (
                f"{t.kind} {t.number}",
                t.mark,
                number(t.change, "+.2f"),
                number(t.p, ".2g"),
                number(t.q, ".2g"),
            )
            for t in tests
        ]
        self.tests.fill(results, [(test.kind, test.number) for test in tests], whole_tests)
        self.refresh(view)

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        site = view.site if view else None
        self.sites.highlight(site)
        self.tests.highlight(site)
        genes = self._genes.get(site, "").replace(",", ", ") if site else ""
        self.details.say(f"Genes of {site[0]} {site[1]}: {genes}" if site and genes else "")


def _tables(result: Pair | Regions, progress: Progress) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Table the sites and their tests, which takes a second for a genome's marks."""
    return result.sites, result.mark_tests.sort_values("p")


def _held(result: Pair | Regions) -> str:
    """Say what has been added to a result, which keeps the values and needs the files no more."""
    held = [
        track.name + f" ({' and '.join(track.sources)})" * track.is_mark
        for track in result.pairs[0].tracks
    ]
    genes = [pair.genes["name"].nunique() for pair in result.pairs if pair.genes is not None]
    held += [counted(sum(genes), "gene")] if genes else []
    return f"In this result: {'; '.join(held)}." if held else ""


def _shared_name(files: tuple[str, ...]) -> str:
    a, b = (re.split(r"[_\-. ]", source_name(file)) for file in files)
    return " ".join(word for word in a if word in b) or source_name(files[0])
