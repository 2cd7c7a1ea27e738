"""The Marks and genes dock widget adds genes, marks and other tracks, and lists their tests."""

import re
from typing import Any

import napari

from relocus.core.base.errors import InputError
from relocus.core.base.words import counted
from relocus.core.read.tracks import source_name
from relocus.results.findings import sign_finding
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene.actions import MARKS
from relocus.scene.captions import short_labels
from relocus.scene.study_view import is_of_one
from relocus.scene.view import View
from relocus.widgets.call import Call, Name, Script
from relocus.widgets.forms import FileField, orient_field, relabel, show_row, text_field
from relocus.widgets.notes import LeftOut, Note
from relocus.widgets.panel import Panel
from relocus.widgets.site_tables import SiteTables

_FORMATS = "bigWig or BED"
_ABOUT_TABLES = (
    "A row for each gene's name or id. It joins the genes, and is tested as a mark is. "
    "Its value is the log fold change, unless file::column chooses another."
)
_ABOUT_CATEGORIES = (
    "Labelled intervals, such as subcompartments, or another program's calls. "
    "Their overlap with the regions is tested."
)


class MarksPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, MARKS, "Add")
        self.name = text_field("Mark", "Such as H3K27ac. Add one mark at a time.", "its name")
        self.sides = [FileField("In", "The mark's signal there.", _FORMATS) for _ in range(2)]
        self.genes = FileField("Genes", "On the maps' assembly.", "BED or GTF")
        self.gene_tables = FileField("Gene table", _ABOUT_TABLES, "such as DESeq2's", several=True)
        self.categories = FileField("Categories", _ABOUT_CATEGORIES, "labelled BED", several=True)
        self.tracks = FileField("Tracks", "Others, such as GC content.", _FORMATS, several=True)
        self.links = FileField("Links", "Contacts to draw, such as a cohort's calls.", "BEDPE")
        self.orient = orient_field()
        self.held = Note(small=True)
        self.tables = SiteTables(self)
        self.left_out = LeftOut()
        self._colourings: list[str] = []  # those from before the last run
        self._conditions: tuple[str | None, ...] = None, None  # those that the sides were last for
        names = "mark_a.narrowPeak", "mark_b.narrowPeak", "genes.bed"
        self.samples = list(zip((*self.sides, self.genes), names, strict=True))
        self.compose(
            [self.genes, self.gene_tables, self.name, *self.sides, self.tracks, self.categories],
            [self.orient, self.links],
            after_run=[self.held, self.tables, self.left_out],
        )

    def script(self) -> Script:
        files = tuple(path for side in self.sides for path in side.paths)
        if len(files) == 1:
            raise InputError("A mark needs a file for each condition. A lone one goes in Tracks.")
        added = {"marks": {self.name.value.strip() or _shared_name(files): files}} if files else {}
        for name in "tracks", "categories", "genes", "gene_tables", "links":
            added |= getattr(self, name).option(name)
        pair = self.view.pair
        self._colourings = self.view.colourings
        adding = self.adding("annotate", added)
        if not (orient := self.orient.option("orient")):
            return Script([adding])
        orient |= {"seed": pair.axes_seed} if pair.axes == "random" else {}
        if not added:
            return Script([self.adding("rotate", orient, pair.axes)])
        name = adding.target
        return Script([adding, Call(name, "rotate", {}, (Name(name), pair.axes), orient)])

    def finished(self, result: Any) -> str:
        if not (new := [each for each in self.view.colourings if each not in self._colourings]):
            return ""
        self.set("colour", new[-1])
        return f"The chain now shows {new[-1]}. The Colour list has the rest."

    def fill(self, view: View | None) -> None:
        self._drop_files_of_others(view)
        super().fill(view)
        labels = short_labels(view.pair) if view else ("the first", "the second")
        for field, label in zip(self.sides, labels, strict=True):
            relabel(field, f"In {label}")
        for row in self.name, *self.sides:
            show_row(row, shown=not is_of_one(view))
        self.held.say(" ".join(_held(view.result, view.pair)) if view else "")
        self.left_out.say(view.result.left_out_findings() if view else [])
        self.tables.fill(view)

    def _drop_files_of_others(self, view: View | None) -> None:
        """Empty a mark's field once it is for another condition, or Add would give it to that."""
        if view is None:
            return
        for field, before, now in zip(self.sides, self._conditions, view.pair.labels, strict=True):
            if before not in (None, now) or is_of_one(view):
                field.paths = []
        self._conditions = view.pair.labels

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        self.tables.refresh(view)


def _held(result: Pair | Regions, pair: Pair) -> list[str]:
    """Say what has been added to a result, which keeps the values and needs the files no more."""
    genes = [each.genes["name"].nunique() for each in result.pairs if each.genes is not None]
    held = [counted(sum(genes), "gene")] if genes else []
    held += [each.name + f" ({' and '.join(each.sources)})" * each.is_mark for each in pair.tracks]
    held += [*pair.gene_tables, *pair.categories]
    said = [f"In this result: {'; '.join(held)}."] if held else []
    return [*said, sign_finding(pair.compartments)] if pair.compartments else said


def _shared_name(files: tuple[str, ...]) -> str:
    a, b = (re.split(r"[_\-. ]", source_name(file)) for file in files)
    return " ".join(word for word in a if word in b) or source_name(files[0])
