"""The Genome dock widget: a nucleus's map and its tracks, along all chromosomes."""

from typing import Any

import napari
import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QSize
from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QWidget

from relocus.core.store.view_state import Selection
from relocus.report import palette
from relocus.scene.nucleus import sites
from relocus.scene.nucleus.colouring import INWARD, OUTWARD, track_colouring
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.view import View
from relocus.widgets.dock import Dock, row
from relocus.widgets.lanes import SELECTED, Bands, PointingBox
from relocus.widgets.notes import Note
from relocus.widgets.nucleus.axis import GenomeAxis, GenomeBox
from relocus.widgets.nucleus.controls import nucleus_in
from relocus.widgets.nucleus.genome_map import GenomeMap
from relocus.widgets.plots import AXIS_WIDTH, INK, Plots, entitle

_MOUSE = (
    "Drag or click to select, and double-click a chromosome to compare it in detail. Scroll to "
    "zoom, right-drag to pan, right-click to see all."
)
_LEAST_BINS = 8  # in view, at the closest zoom


class GenomeDock(Dock):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer)
        self.map = GenomeMap(self)
        self.sheet = Plots(None)
        self.hint = Note("The map and the tracks of a whole nucleus will be drawn here.")
        self.lanes: dict[str, pg.PlotItem] = {}
        self.marked: list[Bands] = []
        self._fits: np.ndarray | None = None
        self._curves: list[tuple[pg.PlotItem, Any]] = []
        self._drawn: tuple = ()
        self._singled: tuple = ()
        self.sheet.setToolTip(_MOUSE)
        holder = QWidget()
        holder.setLayout(layout := row(self.sheet, self.map, self.hint))
        layout.setStretch(0, 1)
        self.hold(holder)

    def sizeHint(self) -> QSize:
        return QSize(1000, 240)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.map.fit(self.viewport().height(), self.width() // 2)

    @property
    def box(self) -> PointingBox:
        return self.lanes["chromosomes"].getViewBox()

    def refresh(self, view: View | None) -> None:
        shown = nucleus_in(self)
        for widget in self.sheet, self.map:
            widget.setHidden(shown is None)
        self.hint.setHidden(shown is not None)
        if shown is None:
            return
        if shown.result.fits is not self._fits:
            self._fits = shown.result.fits
            self.axis = GenomeAxis(shown.result.bins)
            self._lay_out(shown)
        if self._drawn != (wanted := (shown.result, shown.contrast, shown.panels, _track(shown))):
            self._drawn = wanted
            self._draw(shown)
        spans = self.axis.spans(shown.selection.loci if shown.selection else np.empty(0, int))
        for bands in self.marked:
            bands.mark(spans)
        if shown.chromosomes != self._singled:
            self._singled = shown.chromosomes
            self.box.setXRange(*self.axis.around(shown.chromosomes), padding=0)
        self.map.refresh(shown, self.axis, spans)

    def _lay_out(self, view: NucleusView) -> None:
        """Make the lanes. Only their curves change until another nucleus is shown."""
        self.sheet.restart(shown=True)
        self.lanes, self.marked, self._curves, self._singled = {}, [], [], ()
        axis = self.axis
        for k, name in enumerate(("radial", "change", "chromosomes")):
            box = GenomeBox(brushes=True)
            plot = self.lanes[name] = self.sheet.panel("", k, box=box)
            plot.setMouseEnabled(True, False)
            plot.getAxis("left").setWidth(AXIS_WIDTH)
            plot.getAxis("left").setStyle(tickLength=3, maxTickLevel=0)
            plot.hideAxis("bottom")
            box.setLimits(xMin=0, xMax=axis.length, minXRange=_LEAST_BINS)
            box.brushed.connect(self._brush)
            box.clicked.connect(self._click_name if name == "chromosomes" else self._click)
            box.entered.connect(self._enter)
            if name != "chromosomes":
                self.marked.append(Bands(SELECTED, 0.13, SELECTED))
                for bands in Bands(palette.NEUTRAL, 0.07).mark(axis.extents[::2]), self.marked[-1]:
                    plot.addItem(bands, ignoreBounds=True)
        for name in "radial", "change":
            self.lanes[name].setXLink(self.box)
        axis.name_chromosomes(self.lanes["chromosomes"])
        self.box.sigXRangeChanged.connect(self._name)
        self.box.sigResized.connect(self._name)
        self.box.show_all()
        self.sheet.refit()

    def _name(self, *_: object) -> None:
        self.axis.name_along(self.lanes["chromosomes"].getAxis("bottom"))

    def _draw(self, view: NucleusView) -> None:
        for plot, item in self._curves:
            plot.removeItem(item)
        self._curves = []
        result = view.result
        spread = result.structures["radial_spread"].to_numpy().reshape(result.radial.shape)
        conditions = view.sides if view.panels[-1] in view.sides else view.panels
        colours = dict(zip(conditions, palette.SIDES, strict=False))
        plot = self.lanes["radial"]
        for k, colour in colours.items():
            radial = result.radial[k]
            self._curve(plot, radial, colour, (radial - spread[k], radial + spread[k]))
        keys = [(result.conditions[k], colour) for k, colour in colours.items()]
        entitle(plot, "Radial position, with its spread over the fits", keys=keys)
        plot.setYRange(0, 1.04, padding=0)
        plot.getAxis("left").setTicks([[(0.1, "in"), (0.5, "0.5"), (0.92, "out")]])
        self._draw_second(view, self.lanes["change"])

    def _draw_second(self, view: NucleusView, plot: pg.PlotItem) -> None:
        """Draw the track that colours the nucleus; or else the change, or else the eigenvector."""
        result, track = view.result, _track(view)
        if track or view.test is None:
            values = result.tracks[track] if track else result.eigenvector[view.panels[0]]
            entitle(plot, track or "Trans eigenvector")
            self._curve(plot, values, palette.CURVE)
            known = np.append(values[np.isfinite(values)], 0)
            plot.setYRange(known.min(), known.max())
            return
        loci = view.test.loci
        effect, *interval = (
            loci[name].where(loci["tested"]).to_numpy()
            for name in ("effect", "effect_low", "effect_high")
        )
        self._curve(plot, effect, INK, (interval[0], interval[1]))
        keys = [("outward", OUTWARD), ("inward", INWARD)]
        for sign, (_, colour) in zip((1, -1), keys, strict=True):
            called = np.where((loci["region"] > 0) & (sign * effect > 0), effect, np.nan)
            self._add(plot, self.axis.strokes(0 * called, called, colour))
        entitle(plot, f"Change, {view.contrast}, with its 95% interval. Called", keys=keys)
        reach = np.nanmax(np.abs(interval), initial=0.1)
        plot.setYRange(-reach, reach, padding=0)

    def _curve(
        self,
        plot: pg.PlotItem,
        values: np.ndarray,
        colour: str,
        band: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        if band:
            self._add(plot, self.axis.strokes(*band, f"{colour}50"))
        self._add(plot, self.axis.curve(values, f"{colour}b0"))

    def _add(self, plot: pg.PlotItem, item: Any) -> None:
        plot.addItem(item, ignoreBounds=True)
        self._curves.append((plot, item))

    def select(self, chosen: Selection | None) -> None:
        view = nucleus_in(self)
        if view and chosen and not (view.selection and view.selection.label == chosen.label):
            with self.paced():
                view.select(chosen)

    def _brush(self, start: float, end: float) -> None:
        if view := nucleus_in(self):
            self.select(sites.stretch(view.result, self.axis.loci_in(start, end)))

    def _click(self, x: float, _: float) -> None:
        """Select a locus; or in the lane of changes, its region."""
        if not ((view := nucleus_in(self)) and len(loci := self.axis.loci_in(x, x))):
            return
        is_change = self.sender() is self.lanes["change"].getViewBox()
        if is_change and view.test and (number := view.test.loci["region"].iloc[loci[0]]):
            self._singled = (view.result.bins.chrom_of(loci[0]),)  # a second click may follow
            self.select(view.located("region", number))
        else:
            self._brush(x, x)

    def _click_name(self, x: float, _: float) -> None:
        if view := nucleus_in(self):
            index = self.axis.chromosome_at(x)
            self._singled = (self.axis.names[index],)
            self.select(view.located("chromosome", index + 1))

    def _enter(self, x: float, _: float) -> None:
        if view := nucleus_in(self):
            view.compare(self.axis.names[self.axis.chromosome_at(x)])


def _track(view: NucleusView) -> str:
    return next((name for name in view.result.tracks if track_colouring(name) == view.colour), "")
