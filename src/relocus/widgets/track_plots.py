"""The lanes of a track panel, drawn with pyqtgraph for the Tracks dock and the steps' plots."""

from html import escape

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QPainterPath, QTransform

from relocus.report import palette
from relocus.report.lanes import Band, Curve, Lane, Shading, Threshold, TrackPanel
from relocus.report.sections import sections_of
from relocus.report.track_panel import track_panel
from relocus.scene.captions import short_labels
from relocus.scene.view import View
from relocus.widgets.lanes import MB, Bands, Genes, LaneBox, Legend, SpanTexts, span_edges
from relocus.widgets.plots import AXIS_WIDTH, Plots

_SYMBOLS = {
    "line": "\N{BOX DRAWINGS HEAVY HORIZONTAL}",
    "dashes": "\N{BOX DRAWINGS HEAVY DOUBLE DASH HORIZONTAL}",
    "area": "\N{BLACK SQUARE}",
    "hatching": "\N{SQUARE WITH UPPER RIGHT TO LOWER LEFT FILL}",
    "triangle": "\N{BLACK DOWN-POINTING TRIANGLE}",
}
_UNLIMITED = -1
# These three are in pixels.
_MARKER_SIZE = 8
_NARROW = 340
_LEAST_HEIGHT = 90
_LONG_NAME = 22  # letters


def panel_of(view: View) -> TrackPanel:
    """Describe the lanes of the pair on screen."""
    return track_panel(sections_of(view.result)[view.index], short_labels(view.pair))


def add_lane(sheet: Plots, row: int, column: int, panel: TrackPanel, lane: Lane) -> pg.PlotItem:
    """Draw one lane in a place of ``sheet``, without its legend."""
    box = LaneBox(lane)
    plot = sheet.panel("", row, column, box=box)
    _fit_axes(plot, panel)
    box.setLimits(xMin=panel.limits[0] / MB, xMax=panel.limits[1] / MB)
    plot.getAxis("left").setTicks([list(zip(lane.ticks, lane.tick_labels, strict=True))])
    plot.getAxis("left").setStyle(tickLength=3, hideOverlappingLabels=False)
    for shading in lane.shadings:
        plot.addItem(_shading_item(shading), ignoreBounds=True)
    for band in lane.bands:
        plot.addItem(_band_item(panel, band, lane.limits))
    for line in lane.thresholds:
        plot.addLine(y=line.value, pen=pg.mkPen(line.colour, style=_pen_style(line)))
    for curve in lane.curves:
        positions, values = panel.points(curve)
        colour = QColor(curve.colour)
        colour.setAlphaF(curve.opacity)
        pen = pg.mkPen(colour, style=_pen_style(curve))
        plot.plot(positions / MB, values, pen=pen, connect="finite").setZValue(curve.opacity)
    for markers in lane.markers:
        triangles = pg.ScatterPlotItem(
            panel.middles[markers.loci] / MB,
            markers.values,
            symbol=_raised_triangle(),
            size=3 * _MARKER_SIZE,
            brush=markers.colour,
            pen=None,
        )
        triangles.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        plot.addItem(triangles)
    if spans := lane.labelled_spans:
        plot.addItem(SpanTexts(spans), ignoreBounds=True)
    if lane.genes:
        plot.addItem(Genes(lane.genes), ignoreBounds=True)
    return plot


def _pen_style(line: Curve | Threshold) -> Qt.PenStyle:
    return Qt.PenStyle.DashLine if line.is_dashed else Qt.PenStyle.SolidLine


def _fit_axes(plot: pg.PlotItem, panel: TrackPanel) -> None:
    """Line the plot up with others, and show its positions in the panel's unit."""
    plot.getAxis("left").setWidth(AXIS_WIDTH)
    for side in "top", "bottom":
        plot.getAxis(side).setScale(MB / panel.unit_size)
    plot.setXRange(*panel.limits / MB, padding=0)


def _raised_triangle() -> QPainterPath:
    """Make a symbol that fills the top third of its square, so that it points at the middle."""
    triangle = pg.graphicsItems.ScatterPlotItem.Symbols["t"]
    return QTransform().scale(1 / 3, 1 / 3).translate(0, -0.8).map(triangle)


def _shading_item(shading: Shading) -> Bands:
    bands = Bands(shading.colour, shading.opacity, is_hatched=shading.is_hatched)
    bands.setZValue(-1)
    return bands.mark(span_edges(shading.spans))


def _band_item(panel: TrackPanel, band: Band, limits: tuple[float, float]) -> pg.BarGraphItem:
    known = np.isfinite(band.low) & np.isfinite(band.high)
    colour = QColor(band.colour)
    colour.setAlphaF(band.opacity)
    return pg.BarGraphItem(
        x0=panel.starts[known] / MB,
        x1=panel.ends[known] / MB,
        y0=band.low[known].clip(*limits),
        y1=band.high[known].clip(*limits),
        brush=colour,
        pen=pg.mkPen(None),
    )


def legend_of(lane: Lane, width: int) -> Legend:
    """Write the title over the keys, whose lines break between keys and in long names."""
    pieces = []
    for key in lane.legend:
        symbol = f'<span style="color: {key.colour}">{_SYMBOLS[key.symbol]}</span>'
        pieces.append(f"{symbol}&nbsp;{_wrappable(key.label)}&nbsp;")
    title = _wrappable(lane.title)
    between = "<br>" if any(len(key.label) > _LONG_NAME for key in lane.legend) else " "
    return Legend(f"<b>{title}</b>{'<br>' * bool(pieces)}{between.join(pieces)}", width)


def _wrappable(name: str) -> str:
    """Keep a short name on one line. A long one may break between words, as of a file's name."""
    if len(name) <= _LONG_NAME:
        return escape(name).replace(" ", "&nbsp;")
    return escape(name).replace("_", "_\N{ZERO WIDTH SPACE}")


def _add_narrow_lane(sheet: Plots, panel: TrackPanel, name: str) -> None:
    """Draw a lane under its legend, in the first two rows of a step's sheet."""
    legend = legend_of(panel.lane(name), _NARROW)
    legend.setMaximumWidth(_UNLIMITED)
    legend.setMaximumHeight(legend.minimumHeight())
    sheet.ci.addItem(legend, 0, 0)
    add_lane(sheet, 1, 0, panel, panel.lane(name)).setMinimumHeight(_LEAST_HEIGHT)
    sheet.refit()


def plot_compartments(sheet: Plots, view: View | None) -> None:
    """Draw the lane of the compartment scores, if there are any."""
    sheet.restart(shown=bool(view and view.pair.compartments))
    if view and view.pair.compartments:
        _add_narrow_lane(sheet, panel_of(view), "compartment")


def plot_peaks(sheet: Plots, view: View | None) -> None:
    """Draw the lane of the relocalization over its scalogram."""
    sheet.restart(shown=view is not None)
    if view is None:
        return
    panel = panel_of(view)
    _add_narrow_lane(sheet, panel, "relocalization")
    peaks = view.pair.peaks
    plot = sheet.panel(f"Scalogram: scale (bins) by {panel.unit}; red is a peak", 2)
    image = pg.ImageItem(view.pair.spread(peaks.scalogram), axisOrder="col-major")
    strongest = max(float(np.abs(np.nan_to_num(peaks.scalogram)).max()), 1e-9)
    image.setColorMap(pg.ColorMap(None, list(palette.SIGNED)))
    image.setLevels((-strongest, strongest))
    left, right = panel.limits / MB
    image.setRect(left, -0.5, right - left, len(peaks.scales))
    plot.addItem(image)
    ticks = [(level, str(scale)) for level, scale in enumerate(peaks.scales)]
    plot.getAxis("left").setTicks([ticks[::4]])
    _fit_axes(plot, panel)
