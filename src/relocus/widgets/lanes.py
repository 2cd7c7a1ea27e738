"""The pieces of a plot along the genome. Its x is in megabases."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter

from relocus.results.pair import Pair
from relocus.widgets.plots import small_font

MB = 1e6
SELECTED = "#35b5b0"  # apart from every colour that data is drawn in
# pixels
_GENE_ROW = 15
_GENE_GAP = 5
_MOST_NAMED_GENES = 150


def spans_of(pair: Pair, loci: np.ndarray) -> np.ndarray:
    """(runs, 2): where each run of neighbouring ``loci`` starts and ends."""
    if not len(loci):
        return np.empty((0, 2))
    breaks = np.flatnonzero(pair.breaks(loci))
    firsts = loci[np.append(0, breaks + 1)]
    lasts = loci[np.append(breaks, -1)]
    return np.column_stack([pair.starts[firsts], pair.ends[lasts]]) / MB


def centres(pair: Pair) -> np.ndarray:
    """Of every bin from the first locus to the last, as `Pair.spread` has them."""
    return (np.arange(pair.bins[0], pair.bins[-1] + 1) + 0.5) * pair.resolution / MB


def add_caption(box: pg.ViewBox, *parts: tuple[str, str]) -> None:
    """Text and colour, piece by piece, in a plot's top left corner."""
    html = " ".join(f'<span style="color: {c}">{escape(text)}</span>' for text, c in parts)
    label = pg.LabelItem(html, size="8pt", parent=box)
    label.anchor((0, 0), (0, 0), (0, -4))
    label.setAcceptedMouseButtons(Qt.MouseButton.NoButton)


class PointingBox(pg.ViewBox):
    """Reports clicks; a right click shows everything. With ``brushes``, a drag is a range."""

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


class Overlay(pg.GraphicsObject):
    """Something painted over whatever part of a plot is in view."""

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()


class Bands(Overlay):
    """Stripes across a plot: upright, or with ``across`` level. None is thinner than a pixel."""

    def __init__(
        self, colour: str, opacity: float, edge: str = "", *, across: bool = False
    ) -> None:
        super().__init__()
        self.spans = np.empty((0, 2))
        self._across = across
        fill = QColor(colour)
        fill.setAlphaF(opacity)
        self._brush = pg.mkBrush(fill)
        self._pen = pg.mkPen(edge or fill)

    def mark(self, spans: np.ndarray) -> "Bands":
        self.spans = spans
        self.update()
        return self

    def paint(self, painter: QPainter, *_: Any) -> None:
        seen = self.boundingRect()
        painter.setPen(self._pen)
        painter.setBrush(self._brush)
        for start, end in self.spans:
            if self._across:
                painter.drawRect(QRectF(seen.left(), start, seen.width(), end - start))
            else:
                painter.drawRect(QRectF(start, seen.top(), end - start, seen.height()))


class Genes(Overlay):
    """Genes in rows. The longest are named first, as far as there is room."""

    def __init__(self, genes: pd.DataFrame) -> None:
        super().__init__()
        self.setZValue(5)
        spans = genes[["start", "end"]].to_numpy() / MB
        # Overlapping transcripts of one gene are drawn as one.
        ordered = genes.assign(start=spans[:, 0], end=spans[:, 1]).sort_values(["name", "start"])
        reach = ordered.groupby("name")["end"].cummax().groupby(ordered["name"]).shift()
        copies = ordered.groupby((~(ordered["start"] <= reach)).cumsum())
        merged = copies.agg({"name": "first", "start": "min", "end": "max"})
        merged = merged.iloc[np.argsort(merged["start"] - merged["end"], kind="stable")]
        self._names = merged["name"].tolist()
        self._spans = merged[["start", "end"]].to_numpy()
        self._named: list[tuple[QRectF, str]] = []  # in pixels, as last painted
        self.first = ""  # the gene that is named whatever its length

    def name_at(self, x: float, y: float) -> str | None:
        point = self.deviceTransform().map(QPointF(x, y))
        return next((name for place, name in self._named if place.contains(point)), None)

    def paint(self, painter: QPainter, *_: Any) -> None:
        seen = self.boundingRect()
        to_pixels = painter.transform()
        lane = to_pixels.mapRect(seen)
        inside = (self._spans[:, 1] > seen.left()) & (self._spans[:, 0] < seen.right())
        order = sorted(np.flatnonzero(inside), key=lambda k: self._names[k] != self.first)
        pixels = (self._spans * to_pixels.m11() + to_pixels.dx()).clip(lane.left(), lane.right())
        painter.resetTransform()
        painter.setFont(small_font())
        self._named, ink = [], self.getViewWidget().palette().text().color()
        rows: list[list[QRectF]] = [[] for _ in range(max(1, int(lane.height() - 5) // _GENE_ROW))]
        for rank, k in enumerate(order):
            left, right = pixels[k]
            name = self._names[k]
            colour = QColor(SELECTED if name == self.first else ink)
            width = max(right - left, 1)
            painter.fillRect(QRectF(left, lane.bottom() - 4, width, 3), colour)
            if rank >= _MOST_NAMED_GENES:
                continue
            needed = max(width, painter.fontMetrics().horizontalAdvance(name)) + _GENE_GAP
            start = np.clip((left + right - needed) / 2, lane.left(), lane.right() - needed)
            for level, taken in enumerate(rows):
                place = QRectF(start, lane.top() + level * _GENE_ROW, needed, _GENE_ROW)
                if not any(map(place.intersects, taken)):
                    taken.append(place)
                    self._named.append((place, name))
                    painter.fillRect(QRectF(left, place.bottom() - 2, width, 2), colour)
                    painter.setPen(colour)
                    painter.drawText(
                        place.adjusted(0, -1, 0, 0), Qt.AlignmentFlag.AlignHCenter, name
                    )
                    break
