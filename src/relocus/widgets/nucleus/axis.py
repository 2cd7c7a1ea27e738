"""All chromosomes end to end, as the axis of a plot. Its unit is one bin, masked or not."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt, Signal

from relocus.core.model.bins import Bins
from relocus.report import palette
from relocus.widgets.lanes import PointingBox
from relocus.widgets.plots import AXIS_HEIGHT

_BAND_HEIGHT = 9  # pixels
_NAME_PIXELS = 9


class GenomeBox(PointingBox):
    """This box reports double clicks too."""

    entered = Signal(float, float)

    def mouseClickEvent(self, event: Any) -> None:
        if event.double() and event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            point = self.mapToView(event.pos())
            self.entered.emit(point.x(), point.y())
        else:
            super().mouseClickEvent(event)


class GenomeAxis:
    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.names = [region.chrom for region in bins.regions]
        lengths = np.array([region.n_bins(bins.resolution) for region in bins.regions])
        firsts = np.array([region.start // bins.resolution for region in bins.regions])
        self.extents = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
        self.length = int(lengths.sum())
        self.places = bins.numbers + (self.extents[:, 0] - firsts)[bins.region_ids]

    def loci_in(self, start: float, end: float) -> np.ndarray:
        return np.flatnonzero((self.places + 1 > start) & (self.places <= end))

    def chromosome_at(self, place: float) -> int:
        return int(np.searchsorted(self.extents[:-1, 1], place, "right"))

    def spans(self, loci: np.ndarray) -> np.ndarray:
        """Give the start and end of each stretch of ``loci``. Masked bins do not break one."""
        runs = np.split(loci, np.flatnonzero(np.diff(loci) > 1) + 1) if len(loci) else []
        return np.reshape([self.places[run[[0, -1]]] + (0, 1) for run in runs], (-1, 2))

    def around(self, chromosomes: Sequence[str]) -> tuple[int, int]:
        """Give the range that holds some chromosomes, or all if there are none."""
        own = self.extents[np.isin(self.names, chromosomes or self.names)]
        return int(own.min()), int(own.max())

    def name_along(self, axis: pg.AxisItem) -> None:
        """Name on an axis as many of the chromosomes in view as it has room for."""
        font = axis.font()
        font.setPixelSize(_NAME_PIXELS)
        axis.setStyle(tickLength=0, tickFont=font, tickTextOffset=2)
        axis.setPen(None)
        is_level = axis.orientation == "bottom"
        per_pixel = np.ptp(axis.range) / max(1, axis.width() if is_level else axis.height())
        ticks, taken = [], -np.inf
        for name, (start, end) in zip(self.names, self.extents.clip(*axis.range), strict=True):
            word = name.removeprefix("chr") or name
            half = per_pixel * (0.3 * len(word) + 0.1 if is_level else 0.55) * _NAME_PIXELS
            if end > start and (middle := (start + end) / 2) - half > taken:
                ticks.append((middle, word))
                taken = middle + half
        axis.setTicks([ticks])

    def name_chromosomes(self, plot: pg.PlotItem) -> None:
        """Draw each chromosome as a bar in its colour, over its name."""
        brushes = list(palette.chromosome_colours(len(self.names)))
        x0, x1 = self.extents.T
        plot.addItem(pg.BarGraphItem(x0=x0, x1=x1, height=1, brushes=brushes, pen=pg.mkPen(None)))
        plot.setYRange(0, 1, padding=0)
        plot.getAxis("left").setTicks([])
        plot.getAxis("left").setPen(None)
        plot.showAxis("bottom")
        plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
        plot.setFixedHeight(AXIS_HEIGHT + _BAND_HEIGHT)

    def curve(self, values: np.ndarray, colour: str) -> pg.PlotCurveItem:
        """Make a line through the loci, which breaks at masked bins and unknown values."""
        is_known = np.isfinite(values)
        joins = np.append(~self.bins.breaks() & is_known[1:], False) & is_known
        return pg.PlotCurveItem(self.places + 0.5, np.nan_to_num(values), pen=colour, connect=joins)

    def strokes(self, low: np.ndarray, high: np.ndarray, colour: str) -> pg.BarGraphItem:
        """Make a bar from ``low`` to ``high`` at each locus where both are known."""
        known = np.isfinite(low + high)
        shape = {"x0": self.places[known], "width": 1, "y0": low[known], "y1": high[known]}
        return pg.BarGraphItem(**shape, brush=colour, pen=pg.mkPen(None))
