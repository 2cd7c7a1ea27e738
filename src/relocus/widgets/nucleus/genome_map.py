"""The genome-wide map: one condition above the diagonal, and the contrast below it."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QRectF
from qtpy.QtWidgets import QWidget

from relocus.core.base.progress import Progress
from relocus.report import palette
from relocus.results.nucleus import Nucleus
from relocus.scene.nucleus import sites
from relocus.scene.nucleus.view import NucleusView
from relocus.widgets.dock import row
from relocus.widgets.job import Job
from relocus.widgets.lanes import SELECTED, Bands
from relocus.widgets.notes import Note
from relocus.widgets.nucleus.axis import GenomeAxis, GenomeBox
from relocus.widgets.nucleus.controls import nucleus_in
from relocus.widgets.plots import AXIS_HEIGHT, ColourBar, Plots

if TYPE_CHECKING:
    from relocus.widgets.nucleus.genome import GenomeDock

_MOUSE = (
    "Contacts over those expected, as log2. Click to select a pair of chromosomes, or a locus "
    "within one. Scroll to zoom, drag to pan, right-click to see all."
)
_ON_MAP = "#0b2b2a"  # the map is light in either theme
_MOST_PIXELS = 300  # along a side; more would only show noise
_REACH = 1.0  # of the colours, in log2
_FLOOR = 0.1  # is added to each enrichment, so that an empty pixel has a logarithm
_NAMES_WIDTH = 20  # pixels
_KEY_WIDTH = 72
_LEAST_BINS = 8


class GenomeMap(QWidget):
    def __init__(self, dock: GenomeDock) -> None:
        super().__init__()
        self._dock = dock
        self.job = Job(self)
        self.levels: list[np.ndarray] = []
        self._asked: tuple = ()
        self._axis: GenomeAxis | None = None
        self._singled: tuple = ()
        self.sheet = Plots(None)
        self.bar = ColourBar(palette.SIGNED)
        self.key = Note(small=True)
        self.box = GenomeBox(invertY=True)
        self.plot = self.sheet.panel("", box=self.box)
        self.image = pg.ImageItem(axisOrder="row-major")
        self.marked = Bands(SELECTED, 0, _ON_MAP, across=True), Bands(SELECTED, 0, _ON_MAP)
        self.image.setColorMap(pg.ColorMap(None, list(palette.SIGNED)))
        for item in self.image, *self.marked:
            self.plot.addItem(item, ignoreBounds=True)
        self.box.setBackgroundColor(palette.SIGNED[2])
        self.plot.setMouseEnabled(True, True)
        self.plot.getAxis("left").setWidth(_NAMES_WIDTH)
        self.plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
        self.bar.span(-_REACH, _REACH, {-_REACH: "-1", 0: "0", _REACH: "+1"})
        self.key.setFixedWidth(_KEY_WIDTH)
        self.sheet.setToolTip(_MOUSE)
        self.box.sigRangeChanged.connect(self._paint)
        self.box.clicked.connect(self._click)
        self.box.entered.connect(self._enter)
        self.job.succeeded.connect(self._take)
        self.job.failed.connect(partial(self.key.say, error=True))
        self.setLayout(row(self.sheet, self.bar, self.key))
        self.sheet.show()
        self.bar.show()

    def fit(self, height: int, most_width: int) -> None:
        """Keep the map square by its size: a locked aspect would crop it."""
        side = max(100, min(height - AXIS_HEIGHT - 2, most_width - _KEY_WIDTH - self.bar.width()))
        self.sheet.setFixedSize(side + _NAMES_WIDTH, side + AXIS_HEIGHT)
        self.bar.setFixedHeight(side + AXIS_HEIGHT)

    def refresh(self, view: NucleusView, axis: GenomeAxis, spans: np.ndarray) -> None:
        if axis is not self._axis:
            self._axis, self._singled, self.levels = axis, (None,), []
            self.image.clear()
            ends = {"xMin": 0, "yMin": 0, "xMax": axis.length, "yMax": axis.length}
            self.box.setLimits(**ends, minXRange=_LEAST_BINS, minYRange=_LEAST_BINS)
        if view.chromosomes != self._singled:
            self._singled = view.chromosomes
            across, down = axis.around(view.chromosomes[-1:]), axis.around(view.chromosomes[:1])
            self.box.setRange(xRange=across, yRange=down, padding=0)
        for bands in self.marked:
            bands.mark(spans)
        condition, sides = view.panels[-1], view.sides if view.test else None
        if self._asked != (asked := (axis, condition, sides)):
            self._asked = asked
            self._caption = f"{view.result.conditions[condition]}, over expected."
            if view.test:
                self._caption = f"Upper right: {self._caption}\n\nLower left: {view.contrast}."
            self.key.say("Balancing the map…")
            self.job.start(partial(map_levels, view.result, *asked))

    def _take(self, levels: list[np.ndarray]) -> None:
        self.levels = levels
        self.key.say(f"log2\n\n{self._caption}")
        self._paint()

    def _paint(self, *_: object) -> None:
        """Draw just the part that is in view, from the finest level that is not too fine."""
        if not (self.levels and self._axis):
            return
        for side in "left", "bottom":
            self._axis.name_along(self.plot.getAxis(side))
        ranges = np.array(self.box.viewRange()[::-1])
        level = int(np.ceil(np.log2(np.diff(ranges).max() / _MOST_PIXELS)))
        step = 2 ** (level := int(np.clip(level, 0, len(self.levels) - 1)))
        rows, columns = (slice(max(0, int(a / step)), int(b / step) + 1) for a, b in ranges)
        if (tile := self.levels[level][rows, columns]).size:
            place = np.multiply(step, [columns.start, rows.start, *tile.shape[::-1]])
            self.image.setImage(tile, levels=(-_REACH, _REACH), rect=QRectF(*place.tolist()))

    def _click(self, x: float, y: float) -> None:
        if not ((view := nucleus_in(self._dock)) and (axis := self._axis)):
            return
        first, second = sorted(map(axis.chromosome_at, (x, y)))
        if first == second or view.test is None:
            self._dock.select(sites.stretch(view.result, axis.loci_in(y, y)))
        else:
            pairs = list(combinations(range(len(axis.names)), 2))
            self._dock.select(view.located("pair", pairs.index((first, second)) + 1))

    def _enter(self, x: float, y: float) -> None:
        view, axis = nucleus_in(self._dock), self._axis
        if view and axis and (index := axis.chromosome_at(x)) == axis.chromosome_at(y):
            view.compare(axis.names[index])


def map_levels(
    result: Nucleus,
    axis: GenomeAxis,
    condition: int,
    sides: tuple[int, ...] | None,
    progress: Progress,
) -> list[np.ndarray]:
    """Give the map as it is drawn, and then with its bins merged in twos, in fours and so on."""
    count = 1 + max(0, int(np.ceil(np.log2(axis.length / _MOST_PIXELS))))
    size = -(-axis.length // 2**count) * 2**count
    is_locus = np.isin(np.arange(size), axis.places).astype(np.float32)
    sums = {}
    for k in {condition, *(sides or ())}:
        progress(0, "")
        sums[k] = np.zeros((size, size), np.float32)
        sums[k][np.ix_(axis.places, axis.places)] = result.contact_map(k, over_expected=True)
    levels = []
    for _ in range(count):
        progress(0, "")
        pixels = np.outer(is_locus, is_locus)
        pixels[pixels == 0] = np.nan
        logs = {k: np.log2((own / pixels + _FLOOR) / (1 + _FLOOR)) for k, own in sums.items()}
        lower = logs[sides[1]] - logs[sides[0]] if sides else logs[condition]
        levels.append(np.where(np.tri(len(lower), dtype=bool), lower, logs[condition]))
        is_locus = is_locus[::2] + is_locus[1::2]
        sums = {k: own[::2] + own[1::2] for k, own in sums.items()}
        sums = {k: own[:, ::2] + own[:, 1::2] for k, own in sums.items()}
    return levels
