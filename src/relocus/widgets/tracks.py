"""The Tracks dock widget: everything that is known of the loci, along the chromosome."""

from contextlib import suppress
from uuid import UUID

import napari
import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QSize
from qtpy.QtWidgets import QVBoxLayout, QWidget

from relocus.core.base.errors import InputError
from relocus.core.model.annotations import Track
from relocus.report import palette
from relocus.report.units import position_unit
from relocus.results.pair import Pair
from relocus.results.wording import NULL_WORDING
from relocus.scene.captions import short_labels
from relocus.scene.colouring import usual_range
from relocus.scene.locate import stretch
from relocus.scene.view import View
from relocus.widgets.dock import Dock, Note
from relocus.widgets.lanes import (
    MB,
    SELECTED,
    Bands,
    Genes,
    PointingBox,
    add_caption,
    spans_of,
)
from relocus.widgets.overview import Overview
from relocus.widgets.plots import INK, Plots
from relocus.widgets.track_plots import MOVED, draw_line, draw_relocalization, draw_scores, fit_axes

_MOUSE = "Drag or click to select. Scroll to zoom, right-drag to pan, right-click to see all."
_NOISE_BAND = 2  # times the root mean square, which noise passes at most one time in twenty
_AXIS_HEIGHT = 18
_LEAST_BINS = 4
_FLOWN_BINS = 24


class TracksDock(Dock):
    def __init__(self, napari_viewer: "napari.viewer.Viewer") -> None:
        super().__init__(napari_viewer)
        self.overview = Overview()
        self.sheet = Plots(None)
        self.hint = Note(small=True)
        self.lanes: dict[str, pg.PlotItem] = {}
        self.marked: list[Bands] = []
        self.genes: Genes | None = None
        self._lineage: UUID | None = None
        self.overview.chosen.connect(self._open)
        self.session.flown.connect(self._frame)
        holder = QWidget()
        layout = QVBoxLayout(holder)
        layout.setContentsMargins(0, 2, 4, 0)
        layout.setSpacing(2)
        layout.addWidget(self.overview)
        layout.addWidget(self.sheet, 1)
        layout.addWidget(self.hint)
        self.hold(holder)

    def sizeHint(self) -> QSize:
        return QSize(700, 270)

    def closed(self) -> None:
        self.session.flown.disconnect(self._frame)
        super().closed()

    @property
    def box(self) -> PointingBox:
        """That of the top lane, whose range the others share."""
        return self.lanes["relocalization"].getViewBox()

    def fill(self, view: View | None) -> None:
        same = view is not None and view.pair.frame.lineage == self._lineage
        zoomed = self.box.viewRange()[0] if same else None
        self.overview.fill(view)
        self.sheet.restart(shown=view is not None)
        self.sheet.setMinimumHeight(0)
        self.lanes = {}
        self.marked = []
        self.genes = None
        self._lineage = view.pair.frame.lineage if view else None
        self.hint.say(_MOUSE if view else "Movement, regions and genes will be drawn here.")
        if view is None:
            return
        pair = view.pair
        self._relocalization(view)
        if pair.compartments:
            self._compartments(pair, pair.compartments.scores, bool(pair.compartments.track))
        for track in pair.tracks:
            self._track(pair, track)
        if pair.genes is not None:
            self.genes = Genes(pair.genes)
            self._lane(pair, "genes", 50, (0, 1)).addItem(self.genes, ignoreBounds=True)
        regions = spans_of(pair, np.flatnonzero(view.membership))
        for lane in self.lanes.values():
            shade = Bands(palette.REGION, 0.08 if self.marked else 0.28).mark(regions)
            self.marked.append(Bands(SELECTED, 0.13, SELECTED))
            for bands in shade, self.marked[-1]:
                bands.setZValue(-1)
                lane.addItem(bands, ignoreBounds=True)
        self.box.show_all()
        if zoomed:
            self.box.setXRange(*zoomed, padding=0)

    def _lane(self, pair: Pair, name: str, height: int, span: tuple[float, float]) -> pg.PlotItem:
        box = PointingBox(brushes=True)
        is_top = not self.lanes
        height += _AXIS_HEIGHT * is_top
        lane = self.sheet.panel("", len(self.lanes), box=box)
        lane.setMouseEnabled(True, False)
        lane.showAxes((True, is_top, False, False), showValues=(is_top, is_top, False, False))
        fit_axes(lane, pair)
        lane.getAxis("left").setStyle(tickLength=3 * is_top, maxTickLevel=0)
        lane.getAxis("top").setStyle(tickLength=3, maxTickLevel=1)
        lane.setMinimumHeight(height)
        lane.setPreferredHeight(height)
        self.sheet.ci.layout.setRowStretchFactor(len(self.lanes), height)
        self.sheet.setMinimumHeight(self.sheet.minimumHeight() + height + 2)
        limits = pair.starts[0] / MB, pair.ends[-1] / MB
        box.setLimits(xMin=limits[0], xMax=limits[1], minXRange=_LEAST_BINS * pair.resolution / MB)
        box.setRange(xRange=limits, yRange=span, padding=0)
        if not is_top:
            box.setXLink(self.box)
        box.brushed.connect(self._brush)
        # Not a lambda: an item that keeps its dock alive crashes Qt when their scene is freed.
        box.clicked.connect(self._click)
        box.setObjectName(name)
        self.lanes[name] = lane
        return lane

    def _relocalization(self, view: View) -> None:
        pair = view.pair
        top = max(view.pair.relocalization.max(), 0.1)
        lane = self._lane(pair, "relocalization", 72, (0, 1.3 * top))
        keys = [
            (f"{pair.chrom} ({position_unit(pair)[0]}):", INK),
            ("relocalization in radii", MOVED),
        ]
        if view.searched and np.isfinite(noise := view.searched.noise).any():
            _bars(lane, pair, _NOISE_BAND * noise, f"{palette.NEUTRAL}70")
            what = NULL_WORDING[view.searched.null].band
            keys.append((f"\N{BLACK SQUARE} {what} (95%)", INK))
        draw_relocalization(lane, pair)
        keys += [("\N{BLACK SQUARE} regions", palette.REGION)] * bool(view.membership.any())
        keys += [("\N{BLACK DOWN-POINTING TRIANGLE} peaks", palette.PEAK)] * bool(
            len(pair.peaks.table)
        )
        add_caption(lane.getViewBox(), *keys)

    def _compartments(self, pair: Pair, scores: np.ndarray, oriented: bool) -> None:
        top = max(np.abs(np.nan_to_num(scores)).max(), 1e-9)
        lane = self._lane(pair, "compartment", 40, (-top, 1.7 * top))
        draw_scores(lane, pair, scores)
        title = "Compartment (A is up):" if oriented else "Compartment (arbitrary sign):"
        add_caption(
            lane.getViewBox(), (title, INK), *zip(short_labels(pair), palette.SIDES, strict=True)
        )

    def _track(self, pair: Pair, track: Track) -> None:
        """A mark's conditions are drawn back to back, each up to its own high level."""
        name = f"track {track.name}"
        low, high = usual_range(track.values)
        if track.is_mark:
            lane = self._lane(pair, name, 40, (-1, 1.8))
            for values, sign, colour in zip(track.values, (1, -1), palette.SIDES, strict=True):
                _bars(
                    lane, pair, sign * np.clip(values / (usual_range(values)[1] or 1), 0, 1), colour
                )
        else:
            lane = self._lane(pair, name, 34, (low, high + 0.6 * (high - low)))
            draw_line(lane, pair, np.clip(track.values[0], low, high), INK)
        sides = zip(short_labels(pair), palette.SIDES, strict=True) if track.is_mark else ()
        add_caption(lane.getViewBox(), (track.name + ":" * track.is_mark, INK), *sides)

    def refresh(self, view: View | None) -> None:
        chosen = view.selection if view else None
        spans = spans_of(view.pair, chosen.loci) if view and chosen else np.empty((0, 2))
        for bands in self.marked:
            bands.mark(spans)
        if self.genes:
            self.genes.first = chosen.label if chosen else ""
        if len(spans):
            left, right = self.box.viewRange()[0]
            if not ((spans[:, 1] > left) & (spans[:, 0] < right)).any():
                self.box.translateBy(x=spans[0].mean() - (left + right) / 2)

    def _frame(self) -> None:
        """Zoom in with the camera."""
        if not self.lanes or not self.isVisible():
            return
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
        """A gene by its name, a peak or region in the top lane, or else one locus."""
        view = self.view
        lane = self.sender().objectName()
        if lane == "genes" and self.genes and (name := self.genes.name_at(x, y)):
            with self.paced(), suppress(InputError):  # a gene in masked bins has no loci
                view.select(name)
            return
        chosen = stretch(view.pair, x * MB, x * MB + 1)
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


def _bars(lane: pg.PlotItem, pair: Pair, heights: np.ndarray, colour: str) -> None:
    known = np.isfinite(heights)
    if known.any():
        spans = {"x0": pair.starts[known] / MB, "x1": pair.ends[known] / MB}
        lane.addItem(
            pg.BarGraphItem(**spans, height=heights[known], brush=colour, pen=pg.mkPen(None))
        )
