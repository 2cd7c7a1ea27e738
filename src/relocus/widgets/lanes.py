"""The pieces of a plot along the genome. Its x is in megabases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QBrush, QColor, QPainter
from qtpy.QtWidgets import QGraphicsTextItem

from relocus.report.lanes import Lane, Span, place_texts
from relocus.results.pair import Pair
from relocus.widgets.plots import INK, small_font

MB = 1e6
SELECTED = "#35b5b0"  # apart from every colour that data is drawn in
# These two are in pixels.
_TEXT_ROW = 14
_TEXT_GAP = 5
_MOST_TEXTS = 150  # that are tried in one view, so that painting stays quick


def spans_of(pair: Pair, loci: np.ndarray) -> np.ndarray:
    """Give the start and end of each run of neighbouring ``loci`` in megabases, as a row."""
    if not len(loci):
        return np.empty((0, 2))
    breaks = np.flatnonzero(pair.breaks(loci))
    firsts = loci[np.append(0, breaks + 1)]
    lasts = loci[np.append(breaks, -1)]
    return np.column_stack([pair.starts[firsts], pair.ends[lasts]]) / MB


def span_edges(spans: Sequence[Span]) -> np.ndarray:
    """Give the start and end of each span in megabases, as a row."""
    return np.reshape([(span.start, span.end) for span in spans], (-1, 2)) / MB


class PointingBox(pg.ViewBox):
    """This box reports clicks, and with ``brushes`` dragged ranges. A right click zooms out."""

    clicked = Signal(float, float)
    brushed = Signal(float, float)

    def __init__(self, *, brushes: bool = False, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self._brushes = brushes

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.button() == Qt.MouseButton.RightButton:
            self.show_all()
        elif event.button() == Qt.MouseButton.LeftButton:
            point = self.mapToView(event.pos())
            self.clicked.emit(point.x(), point.y())

    def show_all(self) -> None:
        limits = self.state["limits"]
        self.setRange(xRange=limits["xLimits"], padding=0)
        if self.state["mouseEnabled"][1]:
            self.setRange(yRange=limits["yLimits"], padding=0)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not self._brushes:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        first, last, now = (
            self.mapToView(each).x()
            for each in (event.buttonDownPos(), event.lastPos(), event.pos())
        )
        if event.button() == Qt.MouseButton.LeftButton and axis is None:
            self.brushed.emit(*sorted((first, now)))
        else:
            self.translateBy(x=last - now)


class LaneBox(PointingBox):
    """This box shows the values of a lane."""

    def __init__(self, lane: Lane) -> None:
        super().__init__(brushes=True)
        self.lane = lane
        self.setYRange(*lane.limits, padding=0)


class Legend(pg.GraphicsWidget):
    """A lane's title and keys take a place of their own in a sheet, and wrap to its ``width``."""

    def __init__(self, html: str, width: int) -> None:
        super().__init__()
        self.text = QGraphicsTextItem(self)
        self.text.document().setDocumentMargin(1)  # with none, underscores are cut off
        self.text.setFont(small_font())
        self.text.setDefaultTextColor(QColor(INK))
        self.text.setHtml(html)
        self.text.setTextWidth(width)
        self.setFixedWidth(width)
        self.setMinimumHeight(self.text.boundingRect().height())


class Overlay(pg.GraphicsObject):
    """An overlay is painted over whatever part of a plot is in view."""

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()


class Bands(Overlay):
    """These stripes are upright, or level with ``across``, and never thinner than a pixel."""

    def __init__(
        self,
        colour: str,
        opacity: float,
        edge: str = "",
        *,
        across: bool = False,
        is_hatched: bool = False,
    ) -> None:
        super().__init__()
        self.spans = np.empty((0, 2))
        self._across = across
        fill = QColor(colour)
        fill.setAlphaF(opacity)
        pattern = Qt.BrushStyle.BDiagPattern if is_hatched else Qt.BrushStyle.SolidPattern
        self.brush = QBrush(fill, pattern)
        self._pen = pg.mkPen(edge or fill)

    def mark(self, spans: np.ndarray) -> Bands:
        self.spans = spans
        self.update()
        return self

    def paint(self, painter: QPainter, *_: Any) -> None:
        seen = self.boundingRect()
        to_pixels = painter.transform()
        painter.resetTransform()  # or a hatching would be stretched with the data
        painter.setPen(self._pen)
        painter.setBrush(self.brush)
        for start, end in self.spans:
            if self._across:
                stripe = QRectF(seen.left(), start, seen.width(), end - start)
            else:
                stripe = QRectF(start, seen.top(), end - start, seen.height())
            if stripe.intersects(seen):
                painter.drawRect(to_pixels.mapRect(stripe.intersected(seen)))


class SpanTexts(Overlay):
    """The texts of spans are written in their order, as far as the zoom leaves room."""

    def __init__(self, spans: Sequence[Span]) -> None:
        super().__init__()
        self.setZValue(5)
        self.texts = [span.text for span in spans]
        self.selected = ""  # this text is written before all others
        self._edges = span_edges(spans)
        self._written: list[tuple[QRectF, str]] = []  # in pixels, as last painted

    def text_at(self, x: float, y: float) -> str | None:
        point = self.deviceTransform().map(QPointF(x, y))
        return next((text for place, text in self._written if place.contains(point)), None)

    def paint(self, painter: QPainter, *_: Any) -> None:
        seen = self.boundingRect()
        to_pixels = painter.transform()
        area = to_pixels.mapRect(seen)
        is_seen = (self._edges[:, 1] > seen.left()) & (self._edges[:, 0] < seen.right())
        order = sorted(np.flatnonzero(is_seen), key=lambda k: self.texts[k] != self.selected)
        edges = self._edges[order] * to_pixels.m11() + to_pixels.dx()
        painter.resetTransform()
        painter.setFont(small_font())
        texts = [self.texts[k] for k in order]
        self._paint_spans(painter, area, texts, edges.clip(area.left(), area.right()))

    def _paint_spans(
        self, painter: QPainter, area: QRectF, texts: list[str], edges: np.ndarray
    ) -> None:
        """Paint the spans in view, whose ``area`` and ``edges`` are in pixels."""
        self._write(painter, area, texts, edges, n_rows=1)

    def _colour(self, text: str) -> QColor:
        ink = self.getViewWidget().palette().text().color()
        return QColor(SELECTED if text == self.selected else ink)

    def _write(
        self, painter: QPainter, area: QRectF, texts: list[str], edges: np.ndarray, n_rows: int
    ) -> dict[int, QRectF]:
        """Write the texts that have room, and give the place of each by its index."""
        measure = painter.fontMetrics().horizontalAdvance
        widths = np.array([measure(text) + _TEXT_GAP for text in texts[:_MOST_TEXTS]])
        lefts = edges[:_MOST_TEXTS].mean(axis=1) - widths / 2
        extents = zip(lefts, lefts + widths, strict=True)
        places = {}
        for k, row, left in place_texts(extents, (area.left(), area.right()), n_rows):
            places[k] = QRectF(left, area.top() + row * _TEXT_ROW, widths[k], _TEXT_ROW)
            painter.setPen(self._colour(texts[k]))
            painter.drawText(places[k].translated(0, -1), Qt.AlignmentFlag.AlignHCenter, texts[k])
        self._written = [(place, texts[k]) for k, place in places.items()]
        return places


class Genes(SpanTexts):
    """Every gene is a bar along the bottom, and those with room are named in rows above it."""

    def _paint_spans(
        self, painter: QPainter, area: QRectF, texts: list[str], edges: np.ndarray
    ) -> None:
        n_rows = max(1, int(area.height() - 5) // _TEXT_ROW)
        places = self._write(painter, area, texts, edges, n_rows)
        for k, (left, right) in enumerate(edges):
            colour = QColor(SELECTED if texts[k] == self.selected else INK)
            width = max(right - left, 1)
            painter.fillRect(QRectF(left, area.bottom() - 4, width, 3), colour)
            if k in places:
                painter.fillRect(QRectF(left, places[k].bottom() - 2, width, 2), colour)
