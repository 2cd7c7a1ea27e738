"""The small plots in the dock widgets."""

import atexit
from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd
import pyqtgraph as pg
from qtpy.QtCore import QCoreApplication, QEvent, QSize, Qt
from qtpy.QtGui import QFont

from relocus.report.histograms import RANKS, Histogram
from relocus.report.palette import SIDES
from relocus.results.checks import Checks

# these read on dark and light themes
INK = "#848e9b"
_BARS = "#6f87a6"
MARK = "#e0342c"
# These three are in pixels.
AXIS_WIDTH = 34
AXIS_HEIGHT = 18
TITLE_HEIGHT = 20
_MOST_P_VALUES = 5


@atexit.register
def _settle_layouts() -> None:
    """Lay out what is still waiting, or Qt would do so while it frees the parts of the plots."""
    QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


class Plots(pg.GraphicsLayoutWidget):
    """A sheet of plots is hidden while it is empty, and stretches unless it has a height."""

    def __init__(self, height: int | None) -> None:
        super().__init__()
        self.setBackground(None)
        self.setStyleSheet("background: transparent; border: none;")
        if height:
            self.setFixedHeight(height)
        self.ci.setSpacing(2)
        self.ci.setContentsMargins(0, 0, 0, 0)
        self.hide()

    def restart(self, *, shown: bool) -> None:
        self.ci.clear()
        self.setHidden(not shown)

    def refit(self) -> None:
        """Fill the sheet again. It shrinks to an item of fixed size that is alone in it."""
        self.ci.layout.activate()
        self.ci.setGeometry(self.range)

    def panel(
        self, title: str, row: int = 0, column: int = 0, box: pg.ViewBox | None = None
    ) -> pg.PlotItem:
        plot = self.ci.addPlot(row, column, enableMenu=False, viewBox=box)
        if title:
            entitle(plot, title)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        for axis in map(plot.getAxis, ("left", "bottom", "top", "right")):
            axis.setPen(INK)
            axis.setTextPen(INK)
            axis.setTickFont(small_font())
            axis.enableAutoSIPrefix(False)
        return plot

    def sizeHint(self) -> QSize:
        return QSize(200, 60)

    def wheelEvent(self, event: pg.QtGui.QWheelEvent) -> None:
        boxes = (plot.getViewBox() for plot in self.ci.items if isinstance(plot, pg.PlotItem))
        place = self.mapToScene(event.position().toPoint())
        if any(
            any(box.mouseEnabled()) and box.sceneBoundingRect().contains(place) for box in boxes
        ):
            super().wheelEvent(event)
        else:
            event.ignore()  # let the dock scroll


def small_font() -> QFont:
    font = QFont()
    font.setPointSize(8)
    return font


def entitle(
    plot: pg.PlotItem, title: str, colour: str = INK, keys: Iterable[tuple[str, str]] = ()
) -> None:
    """Write a title, and after it the label of each of ``keys`` in that key's colour."""
    named = [f'<span style="color: {ink}">{escape(label)}</span>' for label, ink in keys]
    text = f"{escape(title)}: {', '.join(named)}" if named else escape(title)
    plot.setTitle(text, color=colour, size="8pt")
    plot.titleLabel.setMinimumWidth(1)  # a long name must not widen the plot
    plot.titleLabel.setMaximumHeight(TITLE_HEIGHT)
    plot.layout.setRowFixedHeight(0, TITLE_HEIGHT)


class ColourBar(Plots):
    """This bar stands beside a map, and gives the values of its colours."""

    def __init__(self, colours: Sequence[str]) -> None:
        super().__init__(None)
        self.plot = self.panel(" ")
        self.plot.showAxes((False, False, True, True), showValues=(False, False, True, False))
        self.plot.getAxis("bottom").setPen(None)
        self.plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
        self.axis = self.plot.getAxis("right")
        self.axis.setWidth(AXIS_WIDTH + 14)  # a label that does not fit is not drawn
        self.axis.setStyle(tickLength=3, hideOverlappingLabels=False)
        self._image = pg.ImageItem(np.linspace(0, 1, 64)[np.newaxis], axisOrder="col-major")
        self._image.setColorMap(pg.ColorMap(None, list(colours)))
        self.plot.addItem(self._image)
        self.setFixedWidth(AXIS_WIDTH + 26)

    def span(self, low: float, high: float, ticks: Mapping[float, str]) -> None:
        self._image.setRect(0, low, 1, high - low)
        self.plot.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
        self.axis.setTicks([list(ticks.items())])


def _decades(values: np.ndarray) -> list[list[tuple[int, str]]]:
    powers = range(int(np.floor(np.log10(values.min()))), int(np.log10(values.max())) + 2)
    return [[(power, f"{10.0**power:g}") for power in powers]]


def _bars(histogram: Histogram) -> pg.BarGraphItem:
    edges = histogram.edges
    return pg.BarGraphItem(
        x0=edges[:-1], x1=edges[1:], height=histogram.counts, brush=_BARS, pen=_BARS
    )


def plot_decay(sheet: Plots, checks: Checks | None, labels: Sequence[str] = ()) -> None:
    sheet.restart(shown=checks is not None)
    if checks is None:
        return
    plot = sheet.panel("")
    entitle(plot, "Contact by separation (Mb)", keys=zip(labels, SIDES, strict=True))
    decay = checks.decay[(checks.decay[["a", "b"]] > 0).all(axis=1)]
    megabases = decay["separation"].to_numpy() / 1e6
    for side, colour in zip("ab", SIDES, strict=True):
        plot.plot(
            np.log10(megabases), np.log10(decay[side].to_numpy()), pen=pg.mkPen(colour, width=2)
        )
    plot.getAxis("bottom").setTicks(_decades(megabases))
    plot.getAxis("left").setTicks(_decades(decay[["a", "b"]].to_numpy()))


def plot_choices(sheet: Plots, curves: list[tuple[str, pd.DataFrame, float]]) -> None:
    """Plot each curve's score against the values tried, with the chosen one marked."""
    sheet.restart(shown=bool(curves))
    for column, (title, curve, chosen) in enumerate(curves):
        plot = sheet.panel(title, 0, column)
        tried, scores = curve.to_numpy().T
        plot.plot(scores, pen=pg.mkPen(_BARS, width=2), symbol="o", symbolSize=5, symbolBrush=_BARS)
        ticks = [(k, f"{value:g}") for k, value in enumerate(tried)]
        plot.getAxis("bottom").setTicks([ticks[:: len(curves)]])
        plot.addLine(x=list(tried).index(chosen), pen=pg.mkPen(MARK, width=2))


class Nulls(Plots):
    """This sheet shows the histograms that loci or boxes are tested against, with some marked."""

    def __init__(self) -> None:
        super().__init__(110)
        self.setToolTip(
            "Bars: what chance alone gives. Red lines: what was found. "
            "Dashes: the least value that passes at the chosen level."
        )
        self.plots: list[tuple[pg.PlotItem, pg.PlotCurveItem, float]] = []

    def fill(self, histograms: list[Histogram]) -> None:
        self.restart(shown=bool(histograms))
        self.plots = []
        for k, histogram in enumerate(histograms):
            plot = self.panel("", k // 2, k % 2)
            lines = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=2), connect="pairs")
            plot.addItem(_bars(histogram))
            plot.addItem(lines)
            if histogram.threshold is not None:
                plot.addLine(x=histogram.threshold, pen=pg.mkPen(INK, style=Qt.PenStyle.DashLine))
            plot.hideAxis("left")
            self.plots.append((plot, lines, histogram.counts.max()))
        self.setFixedHeight(110 if len(self.plots) < 3 else 180)

    def mark_scores(self, scores: list[float], title: str) -> None:
        """Draw a line at each of ``scores`` of loci."""
        ((plot, lines, top),) = self.plots
        lines.setData(np.repeat(scores, 2), np.tile([0, top], len(scores)))
        entitle(plot, title)

    def mark(self, boxes: np.ndarray) -> None:
        """Draw a line at each of ``boxes``, which are records of `RegionTest.boxes`."""
        for k, (plot, lines, top) in enumerate(self.plots):
            own = boxes[(boxes["null"] == k) & np.isfinite(boxes["p"])]
            own = own[np.argsort(-own["value"])]
            lines.setData(np.repeat(own["value"], 2), np.tile([0, top], len(own)))
            words = [RANKS[k]] if len(self.plots) > 1 else []
            if len(own):
                words.append(_list_p_values(own["p"]))
            entitle(plot, ": ".join(words) or " ")


def _list_p_values(p_values: np.ndarray) -> str:
    listed = [f"{p:.2g}" for p in p_values[:_MOST_P_VALUES]]
    if len(p_values) > _MOST_P_VALUES:
        listed.append("…")
    return f"p = {', '.join(listed)}"
