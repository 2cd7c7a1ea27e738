"""The Tracks dock widget: everything that is known of the loci, along the chromosome."""

from contextlib import suppress
from html import escape
from typing import cast
from uuid import UUID

import napari
import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QSize
from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QVBoxLayout, QWidget

from relocus.core.base.errors import InputError
from relocus.report.lanes import Lane, TrackPanel
from relocus.report.study_parts import heat_maps
from relocus.results.locate import stretch
from relocus.scene.study_view import StudyView
from relocus.scene.view import View
from relocus.widgets.dock import Dock
from relocus.widgets.heat_lanes import HEAT_MAP, RowNames, heat_image, heat_lane
from relocus.widgets.lanes import MB, SELECTED, Bands, Genes, LaneBox, Legend, spans_of
from relocus.widgets.notes import Note, column
from relocus.widgets.overview import Overview
from relocus.widgets.plots import AXIS_HEIGHT, AXIS_WIDTH, INK, Plots, small_font
from relocus.widgets.track_plots import add_lane, legend_of, panel_of

_MOUSE = "Drag or click to select. Scroll to zoom, right-drag to pan, right-click to see all."
# These four are in pixels. A lane grows with the dock, and the dock scrolls before one shrinks.
_LANE_HEIGHT = 20
_HEIGHT_STEP = 18  # for each unit of a lane's own height
_LANE_GAP = 6
_LEGEND_WIDTH = 185
_LEAST_BINS = 4  # in view, at the closest zoom
_FLOWN_BINS = 24  # in view, at the least, after the camera has flown to a selection


class TracksDock(Dock):
    plots_a_study = True

    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer)
        self.overview = Overview()
        self.sheet = Plots(None)
        self.ruler = Plots(AXIS_HEIGHT + 2)
        self.hint = Note()
        self.legends: list[Legend] = []
        self.lanes: dict[str, pg.PlotItem] = {}
        self.marked: list[Bands] = []
        self.genes: Genes | None = None
        self._lineage: UUID | None = None
        self.overview.chosen.connect(self._open)
        self.session.flown.connect(self._frame)
        self._header = column(self.overview, self.ruler, spacing=0)  # it does not scroll
        self._header.setParent(self)
        self.sheet.setToolTip(_MOUSE)
        self.sheet.ci.layout.setVerticalSpacing(_LANE_GAP)
        self.sheet.ci.setContentsMargins(0, 2, 0, 4)
        holder = QWidget()
        layout = QVBoxLayout(holder)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.sheet, 1)
        layout.addWidget(self.hint)
        self.hold(holder)

    def sizeHint(self) -> QSize:
        return QSize(1000, 240)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_header()

    def _place_header(self) -> None:
        sheets = [sheet for sheet in (self.overview, self.ruler) if not sheet.isHidden()]
        height = sum(sheet.maximumHeight() for sheet in sheets)
        self.setViewportMargins(0, height, 0, 0)
        self._header.setFixedSize(self.viewport().width(), height)

    def closed(self) -> None:
        self.session.flown.disconnect(self._frame)
        super().closed()

    @property
    def box(self) -> LaneBox:
        """The top lane's box sets the range of positions for all lanes."""
        return next(iter(self.lanes.values())).getViewBox()

    def fill(self, view: View | None) -> None:
        same = view is not None and view.pair.frame.lineage == self._lineage
        zoomed = self.box.viewRange()[0] if same else None
        self.overview.fill(view)
        self.sheet.restart(shown=view is not None)
        self.ruler.restart(shown=view is not None)
        self._place_header()
        self.sheet.setMinimumHeight(0)
        self.legends = []
        self.lanes = {}
        self.marked = []
        self.genes = None
        self._lineage = view.pair.frame.lineage if view else None
        if view is None:
            self.hint.say("Movement, regions and genes will be drawn here.")
            return
        panel = panel_of(view)
        lanes = list(panel.lanes)
        if isinstance(view, StudyView):  # its heat maps have the compartments of every condition
            moves = lanes.pop(0)
            if view.study.tests:
                self._add_lane(panel, moves, legend_of(moves, _LEGEND_WIDTH))
            for heat in heat_maps(view.frame):
                names = RowNames(heat, view.names, _LEGEND_WIDTH)
                self._add_lane(panel, heat_lane(heat), names).addItem(heat_image(heat, view.pair))
            lanes = [lane for lane in lanes if lane.name != "compartment"]
        for lane in lanes:
            self._add_lane(panel, lane, legend_of(lane, _LEGEND_WIDTH))
        self._add_ruler(panel)
        for sheet in self.sheet, self.ruler:
            sheet.refit()
        self.hint.say("")
        self.box.show_all()
        if zoomed:
            self.box.setXRange(*zoomed, padding=0)

    def _add_ruler(self, panel: TrackPanel) -> None:
        width = _LEGEND_WIDTH + AXIS_WIDTH + 1  # a plot has a margin of one pixel
        self.ruler.ci.addItem(Legend(escape(panel.position_label), width), 0, 0)
        axis = pg.AxisItem("top", pen=INK, textPen=INK, linkView=self.box)
        axis.setStyle(tickLength=3, maxTickLevel=1, tickFont=small_font())
        axis.setScale(MB / panel.unit_size)
        axis.setHeight(AXIS_HEIGHT)
        self.ruler.ci.addItem(axis, 0, 1)
        self.ruler.ci.layout.setColumnStretchFactor(1, 1)
        axis.setRange(*self.box.viewRange()[0])

    def _add_lane(self, panel: TrackPanel, lane: Lane, legend: Legend) -> pg.PlotItem:
        row = len(self.lanes)
        self.legends.append(legend)
        plot = add_lane(self.sheet, row, 1, panel, lane)
        self.sheet.ci.addItem(legend, row, 0)
        self.lanes[lane.name] = plot
        plot.setMouseEnabled(True, False)
        plot.hideAxis("bottom")
        box = plot.getViewBox()
        box.setLimits(minXRange=_LEAST_BINS * self.view.pair.resolution / MB)
        if row:
            box.setXLink(self.box)
        height = round(max(_LANE_HEIGHT + _HEIGHT_STEP * lane.height, legend.minimumHeight()))
        plot.setMinimumHeight(height)
        plot.setPreferredHeight(height)
        self.sheet.ci.layout.setRowStretchFactor(row, height)
        self.sheet.setMinimumHeight(self.sheet.minimumHeight() + height + _LANE_GAP)
        box.brushed.connect(self._brush)
        # Not a lambda: an item that keeps its dock alive crashes Qt when their scene is freed.
        box.clicked.connect(self._click)
        selection = Bands(SELECTED, 0.13, SELECTED)
        selection.setZValue(-1)
        plot.addItem(selection, ignoreBounds=True)
        self.marked.append(selection)
        self.genes = next((item for item in plot.items if isinstance(item, Genes)), self.genes)
        return plot

    def refresh(self, view: View | None) -> None:
        chosen = view.selection if view else None
        spans = spans_of(view.pair, chosen.loci) if view and chosen else np.empty((0, 2))
        for bands in self.marked:
            bands.mark(spans)
        for legend in self.legends:
            if isinstance(legend, RowNames) and isinstance(view, StudyView):
                legend.mark(-1 if view.side_by_side else round(view.place))
        if self.genes:
            self.genes.selected = chosen.label if chosen else ""
        if len(spans):
            left, right = self.box.viewRange()[0]
            if not ((spans[:, 1] > left) & (spans[:, 0] < right)).any():
                self.box.translateBy(x=spans[0].mean() - (left + right) / 2)

    def _frame(self) -> None:
        """Zoom in with the camera."""
        if not self.lanes or not self.isVisible():
            return
        self._catch_up()  # the selection may be on a chromosome that has yet to be plotted
        if not len(spans := self.marked[0].spans):
            self.box.show_all()
            return
        start = spans[0, 0]
        end = spans[-1, 1]
        reach = max(end - start, _FLOWN_BINS / 2 * self.view.pair.resolution / MB)
        self.box.setXRange((start + end) / 2 - reach, (start + end) / 2 + reach, padding=0)

    def _brush(self, start: float, end: float) -> None:
        chosen = stretch(self.view.pair, start * MB, end * MB + 1)
        before = self.view.selection
        if not (chosen and before and chosen.label == before.label):
            self.set("selection", chosen)

    def _click(self, x: float, y: float) -> None:
        """Select the gene that was clicked, the top lane's peak or region, or else one locus."""
        view = self.view
        lane = cast(LaneBox, self.sender()).lane.name
        if lane == "genes" and self.genes and (name := self.genes.text_at(x, y)):
            with self.paced(), suppress(InputError):  # a gene in masked bins has no loci
                view.select(name)
            return
        chosen = stretch(view.pair, x * MB, x * MB + 1)
        if isinstance(view, StudyView) and lane.startswith(HEAT_MAP) and not view.side_by_side:
            conditions = view.study.conditions
            self.set("condition", conditions[np.clip(int(-y), 0, len(conditions) - 1)])
        if chosen and lane == "relocalization":
            for named, site in view.sites.items():
                if site.index == view.index and chosen.loci[0] in site.loci and named != view.site:
                    self.set("site", named)
                    return
        self.set("selection", chosen)

    def _open(self, index: int, region: int) -> None:
        if region:
            self.set("region", region)
        else:
            with self.paced():
                self.view.select(None, index)
