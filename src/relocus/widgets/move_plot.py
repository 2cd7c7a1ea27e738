"""A move, split into its parts, each with its interval."""

from typing import Any

import numpy as np
import pyqtgraph as pg

from relocus.report import palette
from relocus.report.effects import INTERVAL_NAME
from relocus.results.descriptions import UNORIENTED
from relocus.widgets.plots import INK, Plots

_PARTS = {"along": "Toward active", "across": "Across that axis", "outward": "Toward surface"}
_LABEL_WIDTH = 215  # pixels


class MovePlot(Plots):
    def __init__(self) -> None:
        super().__init__(88)
        self.setToolTip(
            "<p>The move along the compartment axis, the rest of it, and the change in distance "
            "from the territory's centre. A negative one goes the other way.</p>"
        )
        self.plot = self.panel(f"Radii, {INTERVAL_NAME}")
        self.plot.getAxis("left").setWidth(_LABEL_WIDTH)
        self.plot.getAxis("left").setPen(None)
        self.plot.getAxis("left").setStyle(tickLength=0, tickAlpha=0, hideOverlappingLabels=False)
        self.plot.getAxis("bottom").setStyle(tickLength=3, maxTickLevel=0)
        self.plot.addLine(x=0, pen=INK)
        self.plot.invertY()
        self.intervals = self.plot.plot(pen=pg.mkPen(palette.CURVE, width=2), connect="pairs")
        self.points = pg.ScatterPlotItem(size=7, brush=palette.CURVE, pen=None)
        self.plot.addItem(self.points)

    def fill(self, row: Any) -> None:
        """Draw a row of the regions' table or of `relocus.measure`, or nothing for None."""
        parts = [] if row is None else [part for part in _PARTS if np.isfinite(row[part])]
        self.setHidden(not parts)
        if not parts:
            return
        names = _PARTS | ({"along": "Compartment axis"} if row["direction"] == UNORIENTED else {})
        values = np.array([[row[part + end] for end in ("", "_low", "_high")] for part in parts])
        labels = [
            f"{names[part]}: {value:z.2f}"
            + f" ({low:z.2f} to {high:z.2f})" * bool(np.isfinite(low))
            for part, (value, low, high) in zip(parts, values, strict=True)
        ]
        places = np.arange(len(parts))
        known = np.isfinite(values).all(axis=1)
        self.points.setData(values[:, 0], places)
        self.intervals.setData(values[known, 1:].ravel(), np.repeat(places[known], 2))
        self.plot.getAxis("left").setTicks([list(enumerate(labels))])
        reach = 1.15 * max(np.nanmax(np.abs(values)), 0.05)
        self.plot.setRange(xRange=(-reach, reach), yRange=(-0.5, len(parts) - 0.5), padding=0)
