"""The tracks that the Tracks dock and the steps' own plots both draw."""

import numpy as np
import pyqtgraph as pg

from relocus.report import palette
from relocus.report.units import position_unit
from relocus.results.pair import Pair
from relocus.widgets.lanes import MB, Bands, centres, spans_of
from relocus.widgets.plots import AXIS_WIDTH, INK, Plots

MOVED = "#6f9fd8"


def fit_axes(plot: pg.PlotItem, pair: Pair) -> None:
    """So that plots line up, and count beads where there are no positions."""
    plot.getAxis("left").setWidth(AXIS_WIDTH)
    for side in "top", "bottom":
        plot.getAxis(side).setScale(MB / position_unit(pair)[1])


def draw_line(plot: pg.PlotItem, pair: Pair, values: np.ndarray, colour: str) -> None:
    plot.plot(centres(pair), pair.spread(values), pen=colour, connect="finite")


def draw_relocalization(plot: pg.PlotItem, pair: Pair) -> None:
    """With a mark over each wavelet peak."""
    moved = pair.relocalization
    summits = pair.peaks.table["locus"].to_numpy()
    draw_line(plot, pair, moved, MOVED)
    places = (pair.starts + pair.ends)[summits] / 2 / MB, moved[summits] + 0.08 * moved.max()
    plot.addItem(pg.ScatterPlotItem(*places, symbol="t", size=8, brush=palette.PEAK, pen=None))


def draw_scores(plot: pg.PlotItem, pair: Pair, scores: np.ndarray) -> None:
    plot.addLine(y=0, pen=f"{INK}60")
    for values, colour in zip(scores, palette.SIDES, strict=True):
        draw_line(plot, pair, values, colour)


def plot_compartments(sheet: Plots, pair: Pair | None) -> None:
    sheet.restart(shown=bool(pair and pair.compartments))
    if pair and pair.compartments:
        plot = sheet.panel("Compartment score by position in Mb (A's map blue, B's pink)")
        draw_scores(plot, pair, pair.compartments.scores)


def plot_peaks(sheet: Plots, pair: Pair | None, membership: np.ndarray | None) -> None:
    """The relocalization with its regions and peaks, over its scalogram."""
    sheet.restart(shown=pair is not None)
    if pair is None or membership is None:
        return
    track = sheet.panel("Relocalization, 3D regions (shaded) and peaks (triangles)")
    left = pair.starts[0] / MB
    right = pair.ends[-1] / MB
    scales = pair.peaks.scales
    regions = Bands(palette.REGION, 0.28).mark(spans_of(pair, np.flatnonzero(membership)))
    track.addItem(regions, ignoreBounds=True)
    draw_relocalization(track, pair)
    scalogram = sheet.panel(f"Scalogram: scale in bins, by position in {position_unit(pair)[0]}", 1)
    image = pg.ImageItem(pair.spread(pair.peaks.scalogram), axisOrder="col-major")
    top = max(float(np.abs(np.nan_to_num(pair.peaks.scalogram)).max()), 1e-9)
    image.setColorMap(pg.ColorMap(None, list(palette.SIGNED)))
    image.setLevels((-top, top))
    image.setRect(left, -0.5, right - left, len(scales))
    scalogram.addItem(image)
    scalogram.getAxis("left").setTicks([[(k, str(s)) for k, s in enumerate(scales)][::4]])
    for plot in track, scalogram:
        fit_axes(plot, pair)
        plot.setXRange(left, right, padding=0.01)
