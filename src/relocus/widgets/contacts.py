"""The Contacts dock widget shows the maps behind the structures, and the selection in them."""

from functools import partial
from time import monotonic, sleep

import napari
import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QPointF, QRectF, QSize
from qtpy.QtGui import QFontMetrics
from qtpy.QtWidgets import QBoxLayout, QWidget

from relocus.core.base.progress import Progress
from relocus.core.model.contacts import Contacts
from relocus.core.store.view_state import Selection
from relocus.report import palette
from relocus.report.pyramid import Pyramid, build_pyramid
from relocus.report.scales import usual_range
from relocus.results.locate import stretch
from relocus.scene.captions import short_labels
from relocus.scene.view import View
from relocus.widgets.dock import Dock, row
from relocus.widgets.job import Job
from relocus.widgets.lanes import MB, SELECTED, Bands, PointingBox, spans_of
from relocus.widgets.notes import Note, column
from relocus.widgets.plots import (
    AXIS_HEIGHT,
    AXIS_WIDTH,
    INK,
    TITLE_HEIGHT,
    ColourBar,
    Plots,
    entitle,
    small_font,
)

_MOUSE = "Click a row to select it. Scroll to zoom, drag to pan, right-click to see all."
_ON_MAPS = "#0b2b2a"  # the maps are light in either theme
# These three are in pixels.
_PROFILE_WIDTH = 240
_LEAST_SIDE = 120
_MAP_AXIS = 28
_LEAST_FOLD = 2
_LEAST_BINS = 8
_MOST_PIXELS = 400  # along a side; more would only show noise
_MOST_LINKS = 20_000
_LONGEST_WAIT = 5  # seconds
_LINK_BRUSHES = pg.mkBrush(palette.SIGNED[0]), pg.mkBrush(palette.SIGNED[-1])


class ContactsDock(Dock):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer)
        self.sheets = [Plots(None) for _ in range(3)]
        self.ratio = self.sheets[2]
        self.bars = ColourBar(palette.HEAT), ColourBar(palette.SIGNED)
        self.curves = Plots(None)
        self.status = Note(small=True)
        self.key = Note(small=True)
        self.job = Job(self)
        self.pyramid: Pyramid | None = None
        self._identity: tuple | None = None
        self._profiled: Selection | None = None
        self._pointing: Selection | None = None
        self._zooming = False
        self.job.succeeded.connect(self._show)
        self.job.failed.connect(lambda problem: self.status.say(problem, error=True))
        self._make_maps()
        self._make_profile()
        holder = QWidget()
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, holder)
        self._layout.setContentsMargins(0, 0, 4, 0)
        self._layout.setSpacing(2)
        first, second, _ = self.sheets
        for widgets in (first,), (second, self.bars[0]), (self.ratio, self.bars[1]):
            self._layout.addLayout(row(*widgets))
        self._layout.addWidget(column(self.curves, self.key, self.status), 1)
        self.curves.setMinimumHeight(110)
        self.setToolTip(_MOUSE)
        self.bars[0].setToolTip("Balanced contact, as a share of that between neighbours.")
        self.hold(holder)

    def sizeHint(self) -> QSize:
        return QSize(1000, 240)

    def resizeEvent(self, event: pg.QtGui.QResizeEvent) -> None:
        """Put the maps in a row, or in a column if the dock is upright."""
        super().resizeEvent(event)
        above = TITLE_HEIGHT + AXIS_HEIGHT
        bar = self.bars[0].width()
        if self.width() > self.height():
            self._layout.setDirection(QBoxLayout.Direction.LeftToRight)
            room = (self.width() - _PROFILE_WIDTH - 2 * bar) // 3 - _MAP_AXIS
            side = min(self.height() - above, room)
        else:
            self._layout.setDirection(QBoxLayout.Direction.TopToBottom)
            side = self.viewport().width() - _MAP_AXIS - bar - 8
        side = max(side, _LEAST_SIDE)
        # The maps are kept square by their size: a locked aspect would crop them.
        for sheet in self.sheets:
            sheet.setFixedSize(side + _MAP_AXIS, side + above)
        for each in self.bars:
            each.setFixedHeight(side + above)
        if self.pyramid and self.session.current:
            self._name_maps()

    def _name_maps(self) -> None:
        """Give each map as much of its name as fits. The key beside them has the whole."""
        pair = self.view.pair
        widths = QFontMetrics(small_font())
        room = self.sheets[0].maximumWidth() - _MAP_AXIS
        letters = max(map(len, pair.labels))
        while (
            letters > 1 and max(map(widths.horizontalAdvance, short_labels(pair, letters))) > room
        ):
            letters -= 1
        names = *short_labels(pair, letters), "log2 ratio"
        for plot, name, colour in zip(self.maps, names, (*palette.SIDES, INK), strict=True):
            entitle(plot, name, colour)

    def _make_maps(self) -> None:
        self.maps = []
        self.images = []
        self.rows = []
        self.partner = []
        scales = palette.HEAT, palette.HEAT, palette.SIGNED
        for sheet, scale in zip(self.sheets, scales, strict=True):
            box = PointingBox(invertY=True)
            image = pg.ImageItem(axisOrder="row-major")
            plot = sheet.panel(" ", box=box)
            plot.setMouseEnabled(True, True)
            plot.getAxis("left").setWidth(_MAP_AXIS)
            plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
            for side in "left", "bottom":
                plot.getAxis(side).setStyle(tickLength=3, maxTickLevel=0)
            image.setColorMap(pg.ColorMap(None, list(scale)))
            plot.addItem(image)
            self.rows.append(Bands(SELECTED, 0, _ON_MAPS, across=True))
            plot.addItem(self.rows[-1], ignoreBounds=True)
            self.partner.append(Bands(SELECTED, 0, _ON_MAPS))
            plot.addItem(self.partner[-1], ignoreBounds=True)
            box.clicked.connect(self._click)
            box.sigRangeChanged.connect(self._zoom_with)
            self.maps.append(plot)
            self.images.append(image)
        self.links = pg.ScatterPlotItem(size=5, pen=_ON_MAPS)
        self.maps[2].addItem(self.links, ignoreBounds=True)
        self.ratio.scene().sigMouseMoved.connect(self._hover)

    def _make_profile(self) -> None:
        self.profile = self.curves.panel(" ")
        self.profile.getAxis("left").setWidth(AXIS_WIDTH)
        for side in "left", "bottom":
            self.profile.getAxis(side).setStyle(tickLength=3, maxTickLevel=1)
        self.profile.addLine(y=0, pen=f"{INK}60")
        self.lines = [
            self.profile.plot(pen=colour, connect="finite", antialias=True)
            for colour in palette.SIDES
        ]
        self.columns = Bands(SELECTED, 0.13, SELECTED)
        self.partner.append(Bands(palette.REGION, 0.3))
        for bands in self.columns, self.partner[-1]:
            self.profile.addItem(bands, ignoreBounds=True)

    def fill(self, view: View | None) -> None:
        contacts = view.pair.contacts if view else None
        identity = view.pair.identity if view else None
        if identity != self._identity or contacts is None:
            self._identity = identity
            self._show(None)
            self.job.cancel()
            if view and contacts:
                self.status.say("Balancing the maps…")
                self.job.start(partial(_balance, contacts, view))
            elif view:
                self.status.say("These structures were made elsewhere, so they have no contacts.")
        links = view.pair.links if view else None
        if links is None:
            self.links.clear()
        else:  # above the diagonal only, so that the other half shows what they mark
            x, y, effects = links[["second", "first", "effect"]].head(_MOST_LINKS).to_numpy().T
            self.links.setData(x / MB, y / MB, brush=[_LINK_BRUSHES[int(e >= 0)] for e in effects])

    def _show(self, pyramid: Pyramid | None) -> None:
        self.pyramid = None
        self._profiled = None
        for sheet in *self.sheets, *self.bars, self.curves:
            sheet.setHidden(pyramid is None)
        self.status.say("" if pyramid else "The contacts behind the structures will be here.")
        self.key.say("")
        if pyramid is None:
            return
        self._bin = pyramid.resolution / MB
        low, high = np.array([pyramid.first, pyramid.first + pyramid.n_bins]) * self._bin
        whole = pyramid.tile(pyramid.level_for(pyramid.n_bins, 200), slice(None), slice(None))
        self._fold = max(_LEAST_FOLD, round(2 ** np.nanquantile(np.abs(whole[2]), 0.93)))
        map_levels = usual_range(whole[:2])
        self._levels = [map_levels, map_levels, np.log2([1 / self._fold, self._fold])]
        self.bars[0].span(*map_levels, _shares(*map_levels, np.log10(pyramid.decay[1])))
        most = np.log2(self._fold)
        self.bars[1].span(-most, most, {-most: f"{-most:.1f}", 0: "0", most: f"+{most:.1f}"})
        self._name_maps()
        for plot in self.maps:
            least = _LEAST_BINS * self._bin
            plot.setLimits(
                xMin=low, xMax=high, yMin=low, yMax=high, minXRange=least, minYRange=least
            )
        self.pyramid = pyramid
        self._hover(None)
        self.maps[2].getViewBox().show_all()
        self._zoom_with(self.maps[2].getViewBox())
        self.refresh(self.view)

    def _zoom_with(self, box: PointingBox, *_: object) -> None:
        """Bring the other maps to the range of ``box``, and draw just the part that is in view."""
        if self._zooming or (pyramid := self.pyramid) is None:
            return
        self._zooming = True
        across, down = box.viewRange()
        for plot in self.maps:
            if plot.getViewBox() is not box:
                plot.setRange(xRange=across, yRange=down, padding=0)
        self._zooming = False
        self.profile.setXRange(*across, padding=0)
        bins = np.array([down, across]) / self._bin - pyramid.first
        level = pyramid.level_for(np.diff(bins).max(), _MOST_PIXELS)
        step = 2**level
        rows, columns = (slice(max(0, int(a / step)), int(b / step) + 1) for a, b in bins)
        tile = pyramid.tile(level, rows, columns)
        corner = (pyramid.first + step * np.array([columns.start, rows.start])) * self._bin
        place = QRectF(*corner, *np.array(tile.shape[:0:-1]) * step * self._bin)
        for image, values, levels in zip(self.images, tile, self._levels, strict=True):
            if values.size:
                image.setImage(values, levels=levels, rect=place)

    def refresh(self, view: View | None) -> None:
        if view is None or self.pyramid is None:
            return
        chosen = view.selection
        spans = spans_of(view.pair, chosen.loci) if chosen else np.empty((0, 2))
        for bands in (*self.rows, self.columns):
            bands.mark(spans)
        if chosen is not self._pointing:
            for bands in self.partner:
                bands.mark(np.empty((0, 2)))
        if chosen is None:
            entitle(self.profile, "Select loci to see their contacts")
            self.profile.setYRange(-2, 2)
            for line in self.lines:
                line.setData([], [])
        elif chosen is not self._profiled:
            entitle(self.profile, "Selection: log2 over expected")
            places, profiles = self.pyramid.profile(view.pair.starts[chosen.loci])
            for line, values in zip(self.lines, profiles, strict=True):
                line.setData(places * self._bin, values)
            self.profile.enableAutoRange(axis="y")
        self._profiled = chosen

    def point_at(self, start: int, end: int) -> None:
        """Mark a stretch across the selection's rows, until something else is selected."""
        self._pointing = self.view.selection
        for bands in self.partner:
            bands.mark(np.array([[start, end]]) / MB)

    def _click(self, _: float, y: float) -> None:
        self.set("selection", stretch(self.view.pair, y * MB, y * MB + 1))

    def _hover(self, place: QPointF | None) -> None:
        if (pyramid := self.pyramid) is None:
            return
        box = self.maps[2].getViewBox()
        a, b = short_labels(self.view.pair)
        text = f"Red: more contact in {b}. Blue: in {a}. Positions are in Mb."
        if place is not None and box.sceneBoundingRect().contains(place):
            point = box.mapSceneToView(place)
            bins = np.array([point.y(), point.x()]) / self._bin - pyramid.first
            down, across = bins.astype(int).clip(0, pyramid.n_bins - 1)
            ratio = pyramid.tile(0, slice(down, down + 1), slice(across, across + 1))[2, 0, 0]
            first, second = pyramid.levels[0][0, :, down, across]
            text = f"{point.y():.2f} and {point.x():.2f} Mb: "
            text += (
                "masked" if np.isnan(ratio) else f"{first:.0f}, {second:.0f} reads; {ratio:+.2f}"
            )
        self.key.say(text)


def _shares(low: float, high: float, unit: float) -> dict[float, str]:
    """Mark a scale of logarithms at powers of ten times ``unit``, or else at its ends."""
    powers = np.arange(np.ceil(low - unit), high - unit) + unit
    return {
        each: f"{10 ** (each - unit):.2g}" for each in (powers if powers[1:].size else (low, high))
    }


def _balance(contacts: Contacts, view: View, progress: Progress) -> Pyramid:
    """Build the pyramid once the layers are drawn: beside it, drawing takes thrice as long."""
    latest = monotonic() + _LONGEST_WAIT  # a window that is hidden meanwhile stops drawing
    while view.layer_sync.stale and monotonic() < latest:
        progress(0, "")
        sleep(0.05)
    return build_pyramid(contacts, progress)
