"""Every chromosome of a result end to end, with its regions."""

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Signal

from relocus.report import palette
from relocus.results.regions import Regions
from relocus.scene.view import View
from relocus.widgets.lanes import MB, Bands, PointingBox, spans_of
from relocus.widgets.plots import Plots

_SPACING = 0.006  # between chromosomes, as a share of all of them
_NEAR_PIXELS = 3
# With more chromosomes than these, their names would touch.
_MOST_FULL_NAMES = 8
_MOST_LARGE_NAMES = 16


class Overview(Plots):
    """A click gives the chromosome's index, and the number of the region there or 0."""

    chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(46)
        self.setToolTip(
            "<p>All regions, as high as their effect. Click a chromosome to open it.</p>"
        )
        self._regions: Regions | None = None
        self.extents = np.empty((0, 2))
        self._bars = np.empty((0, 4))  # start, end, region and index of the chromosome

    def fill(self, view: View | None) -> None:
        regions = view.regions if view and len(view.pairs) > 1 else None
        if regions is not self._regions:
            self._regions = regions
            self.restart(shown=regions is not None)
            if regions:
                self._draw(regions)
        if view and regions:
            self._current.mark(self.extents[[view.index]])

    def _draw(self, regions: Regions) -> None:
        lengths = np.array([pair.ends[-1] - pair.starts[0] for pair in regions.pairs]) / MB
        ends = np.cumsum(lengths + _SPACING * lengths.sum())
        self.extents = np.column_stack([ends - lengths, ends])
        effects = regions.table["effect"]
        bars = [
            (*span + end - regions.pairs[index].ends[-1] / MB, number, index)
            for index, (each, end) in enumerate(zip(regions.searched, ends, strict=True))
            for number in np.unique(each.membership[each.membership > 0])
            for span in spans_of(regions.pairs[index], np.flatnonzero(each.membership == number))
        ]
        self._bars = np.reshape(bars, (-1, 4))
        self.box = PointingBox()
        plot = self.panel("", box=self.box)
        plot.hideAxis("left")
        self._current = Bands(palette.SIDES[0], 0.3)
        for bands in Bands(palette.NEUTRAL, 0.15).mark(self.extents), self._current:
            plot.addItem(bands, ignoreBounds=True)
        if bars:
            heights = np.clip(effects / max(effects.max(), 1e-9), 0.2, 1).to_numpy()
            x0, x1, numbers, _ = self._bars.T
            colour = palette.REGION
            shape = {"x0": x0, "x1": x1, "height": heights[numbers.astype(int) - 1]}
            plot.addItem(pg.BarGraphItem(**shape, brush=colour, pen=colour))
        crowded = len(lengths) > _MOST_FULL_NAMES
        names = (p.chrom.removeprefix("chr") if crowded else p.chrom for p in regions.pairs)
        axis = plot.getAxis("bottom")
        axis.setTicks([list(zip(self.extents.mean(axis=1), names, strict=True))])
        axis.setStyle(tickLength=0)
        axis.setPen(None)
        if len(lengths) > _MOST_LARGE_NAMES:
            font = self.font()
            font.setPixelSize(9)
            axis.setTickFont(font)
        self.box.setLimits(xMin=0, xMax=ends[-1])
        self.box.setRange(xRange=(0, ends[-1]), yRange=(0, 1), padding=0)
        self.box.clicked.connect(self._on_click)

    def _on_click(self, x: float, _: float) -> None:
        index = int(np.maximum(self.extents[:, 0] - x, x - self.extents[:, 1]).argmin())
        own = self._bars[self._bars[:, 3] == index]
        off = np.maximum(own[:, 0] - x, x - own[:, 1]) / self.box.viewPixelSize()[0]
        self.chosen.emit(index, int(own[off.argmin(), 2]) if (off < _NEAR_PIXELS).any() else 0)
