"""The Paths dock widget lists a study's regions, and shows when and how each moved."""

from typing import Any

import napari
import numpy as np
from qtpy.QtCore import QSize
from qtpy.QtGui import QShowEvent

from relocus.core.features.trajectories import trajectory
from relocus.report.effects import format_p
from relocus.scene.actions import PATHS
from relocus.scene.study_colouring import TIMINGS, group_colours
from relocus.scene.study_results import rows_of
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.dock import Dock
from relocus.widgets.lanes import SELECTED
from relocus.widgets.notes import Fold, Note, bulleted, column
from relocus.widgets.panel import WIDTH
from relocus.widgets.path_plots import PathPlot, plot_groups, plot_samples
from relocus.widgets.plots import Plots
from relocus.widgets.tables import Rows, unbroken, where

_HEADERS = {
    "#": "The region's number in this contrast, from the strongest. A ! marks one in doubt.",
    "Where": "Its stretches of the chromosome, from the longest.",
    "When": "When it moved. This describes its path, and is no test.",
    "Group": "Regions share a group if the same conditions lie apart in them.",
    "Effect": "The mean move of its loci beyond counting noise, in radii of gyration.",
    "q": "The false discovery rate of its best locus, over all loci of all the study's tests.",
}
_MOST_LISTED = 500


class PathsDock(Dock):
    plots_a_study = True

    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer)
        self.verdict = Note(bold=True)
        self.table = Rows(_HEADERS, most_rows=5)
        self.path = PathPlot()
        self.sentence = Note(small=True)
        self.groups = Plots(120)
        self.samples = Plots(180)
        self.findings = Note(small=True)
        self.fold = Fold("Findings", self.findings)
        self._study: object = None  # whose groups and samples are drawn
        self._selected: tuple | None = None  # whose path is
        self.groups.setToolTip(
            "<p>The mean path of each of the largest groups of like paths, with each region's "
            "furthest move as 1.</p>"
        )
        self.samples.setToolTip("<p>Samples lie as far apart as their loci do, beyond noise.</p>")
        self.table.chosen.connect(self._select)
        self.path.chosen.connect(self._go_to)
        sheet = column(
            *(self.verdict, self.table, self.path, self.sentence),
            *(self.groups, self.samples, self.fold),
        )
        layout: Any = sheet.layout()
        layout.setContentsMargins(9, 6, 9, 4)
        layout.addStretch()
        self.setMinimumWidth(WIDTH)
        self.hold(sheet)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, 800)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.opened.emit(PATHS)

    def _select(self, region: int | None) -> None:
        self.set("region", region)

    def _go_to(self, condition: int) -> None:
        if isinstance(view := self.view, StudyView):
            self.set("condition", view.study.conditions[condition])

    def fill(self, view: View | None) -> None:
        own = view if isinstance(view, StudyView) else None
        self._selected = None
        if (study := own and own.study) is not self._study:
            self._study = study
            plot_groups(self.groups, own)
            plot_samples(self.samples, own)
            findings = own.study.findings()[1:] if own else []
            self.findings.say(bulleted(findings))
            self.fold.setHidden(not findings)
        if own is None:
            self.verdict.say("The paths of a study's regions will be here. Run Study first.")
            self.table.fill([])
            return
        rows = rows_of(own.study, own.contrast)
        self.verdict.say(own.regions.verdict() if own.regions else own.study.verdict())
        for name, is_shown in ("When", own.study.is_time_course), ("Group", len(own.names) > 2):
            self.table.setColumnHidden(list(_HEADERS).index(name), not is_shown)
        listed = list(rows.head(_MOST_LISTED).itertuples())
        cells = [_cells(row, named=len(own.pairs) > 1) for row in listed]
        self.table.fill(cells, [row.region for row in listed], rows)

    def refresh(self, view: View | None) -> None:
        if not (isinstance(view, StudyView) and view.regions):
            self.path.clear_path()
            self.sentence.say("")
            return
        if self._selected != (view.selection,):
            self._selected = (view.selection,)
            self.table.highlight(view.region)
            self._show_path(view)
        self.path.mark(None if view.side_by_side else view.place)

    def _show_path(self, view: StudyView) -> None:
        """Show the path of the selection, or else that of the chromosome's strongest region."""
        paths = view.frame.tests[0].paths
        assert paths is not None
        if view.selection and not view.region:
            title, loci, colour, said = view.selection.label, view.selection.loci, SELECTED, ""
        elif number := view.region or next(iter(view.leading), None):
            row = rows_of(view.study, view.contrast).iloc[number - 1]
            title, loci = f"Region {number}", np.flatnonzero(view.membership == number)
            colour = group_colours(view.study)[row["path_group"]]
            colour, said = TIMINGS.get(row["timing"], colour), row["description"]
        else:
            self.path.clear_path()
            self.sentence.say("Select any loci to see their path.")
            return
        self.path.fill(view, trajectory(paths, loci), title, colour)
        self.sentence.say(said)


def _cells(row: Any, *, named: bool) -> list[str]:
    name = f"{row.region}{'!' * bool(row.flags)}"
    measures = f"{row.effect:.2f}", unbroken(format_p(row.q))
    return [name, where(row, named=named), row.timing, str(row.path_group), *measures]
