"""The lanes in which the Tracks dock shows a study's loci by its conditions."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QColor, QFontMetrics, QPainter

from relocus.report.lanes import Lane
from relocus.report.study_parts import HeatMap
from relocus.results.pair import Pair
from relocus.scene.colouring import round_values
from relocus.widgets.lanes import MB, Legend
from relocus.widgets.plots import AXIS_WIDTH, INK, small_font

HEAT_MAP = "heat map"  # the start of each such lane's name
_ROW_HEIGHT = 12  # pixels, at the least, for each condition
_NAME_WIDTH = 88  # pixels, of which the lane's axis gives some
_SWATCHES = 9


def heat_lane(heat: HeatMap) -> Lane:
    """Describe a lane that has a row for each condition, with the first on top."""
    return Lane(f"{HEAT_MAP}: {heat.title}", heat.title, (-len(heat.values), 0), has_scale=False)


def heat_image(heat: HeatMap, pair: Pair) -> pg.ImageItem:
    columns = np.transpose([pair.spread(row) for row in heat.values[::-1]])
    image = pg.ImageItem(columns, axisOrder="col-major", levels=heat.limits)
    image.setColorMap(pg.ColorMap(None, list(heat.ramp)))
    count = len(heat.values)
    image.setRect(pair.starts[0] / MB, -count, len(columns) * pair.resolution / MB, count)
    image.setZValue(-2)
    return image


class RowNames(Legend):
    """This legend also names the rows of its lane, and marks the one that is on screen."""

    def __init__(self, heat: HeatMap, names: Sequence[str], width: int) -> None:
        low, high = round_values(*heat.limits)[[0, -1]]
        shares = np.interp(np.linspace(low, high, _SWATCHES), heat.limits, (0, 1))
        colours = pg.ColorMap(None, list(heat.ramp)).mapToQColor(shares)
        bar = "".join(f'<span style="background: {c.name()}">&nbsp;</span>' for c in colours)
        key = f"{low:g}&nbsp;{bar}&nbsp;{high:g} {escape(heat.unit)}"
        self._names = names
        self._marked = -1
        super().__init__(f"<b>{escape(heat.title)}</b><br>{key}", width + AXIS_WIDTH - _NAME_WIDTH)
        self.setFixedWidth(width)
        self.setMinimumHeight(max(self.minimumHeight(), _ROW_HEIGHT * len(names)))

    def mark(self, row: int) -> None:
        if row != self._marked:
            self._marked = row
            self.update()

    def boundingRect(self) -> QRectF:
        return super().boundingRect().adjusted(0, 0, AXIS_WIDTH, 0)

    def paint(self, painter: QPainter, *_: Any) -> None:  # type: ignore[override]
        whole = self.boundingRect()
        height = whole.height() / len(self._names)
        painter.setPen(QColor(INK))
        for row, name in enumerate(self._names):
            font = small_font()
            font.setBold(row == self._marked)
            painter.setFont(font)
            text = QFontMetrics(font).elidedText(
                name, Qt.TextElideMode.ElideRight, _NAME_WIDTH - 12
            )
            place = QRectF(whole.right() - _NAME_WIDTH, row * height, _NAME_WIDTH - 8, height)
            flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(place.adjusted(0, -4, 0, 4), flags, text)
            if row == self._marked:
                painter.drawText(place.adjusted(0, -4, 8, 4), flags, "▸")
