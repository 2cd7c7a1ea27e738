"""The plots of the Paths dock: one region's path, the groups of paths, and the samples."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt, Signal

from relocus.core.features.trajectories import Trajectory
from relocus.report.effects import INTERVAL_NAME
from relocus.report.study_parts import LEAST_APART, condition_colours, sample_map
from relocus.scene.study_colouring import group_colours
from relocus.scene.study_view import StudyView
from relocus.widgets.lanes import PointingBox
from relocus.widgets.plots import AXIS_HEIGHT, AXIS_WIDTH, INK, Plots, entitle, small_font

_LETTERS = 52  # of the conditions' names, that fit under a plot
_MOST_GROUPS = 5
_MOST_NAMED = 12  # conditions in the map of the samples


def _along_conditions(
    sheet: Plots, names: Sequence[str], box: pg.ViewBox | None = None
) -> pg.PlotItem:
    plot = sheet.panel("", box=box)
    every = -(-len(names) * (max(map(len, names)) + 1) // _LETTERS)
    plot.getAxis("bottom").setTicks([list(enumerate(names))[::every]])
    plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
    plot.getAxis("left").setWidth(AXIS_WIDTH)
    plot.getAxis("left").setStyle(maxTickLevel=1, maxTextLevel=1)
    plot.setXRange(-0.4, len(names) - 0.6, padding=0)
    plot.addLine(y=0, pen=pg.mkPen(INK, style=Qt.PenStyle.DotLine))
    return plot


def _draw_path(plot: pg.PlotItem, moves: np.ndarray, colour: str, *, joined: bool) -> None:
    pen = pg.mkPen(colour, width=2) if joined else None
    dots = {"symbol": "o", "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
    line = plot.plot(moves, pen=pen, antialias=True, **dots)
    line.scatter.setAcceptedMouseButtons(Qt.MouseButton.NoButton)


class PathPlot(Plots):
    """This shows one path with its intervals. A click gives the nearest condition's number."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(135)
        self.setToolTip(
            "<p>The move from the first condition, along the path's main line. "
            "Click a condition to go to it.</p>"
        )
        self._cursor: pg.InfiniteLine | None = None
        self._count = 0

    def fill(self, view: StudyView, path: Trajectory, title: str, colour: str) -> None:
        self.restart(shown=True)
        self._count = len(view.names)
        box = PointingBox()
        box.clicked.connect(self._click)
        plot = _along_conditions(self, view.names, box)
        entitle(plot, f"{title}: move in radii, with {INTERVAL_NAME}s")
        steps = np.arange(self._count)
        bars = {"height": 2 * path.half_width, "beam": 0.02 * self._count}
        plot.addItem(pg.ErrorBarItem(x=steps, y=path.along, pen=pg.mkPen(colour), **bars))
        _draw_path(plot, path.along, colour, joined=view.study.times is not None)
        self._cursor = plot.addLine(x=0, pen=pg.mkPen(INK, style=Qt.PenStyle.DashLine))

    def clear_path(self) -> None:
        self._cursor = None
        self.restart(shown=False)

    def mark(self, place: float | None) -> None:
        """Show where among the conditions the chain is."""
        if self._cursor is not None:
            self._cursor.setVisible(place is not None)
            self._cursor.setValue(place or 0)

    def _click(self, x: float, _: float) -> None:
        self.chosen.emit(int(np.clip(round(x), 0, self._count - 1)))


def plot_groups(sheet: Plots, view: StudyView | None) -> None:
    """Draw the mean path of each of the largest groups."""
    has_groups = view and len(view.names) > 2 and len(view.study.path_groups)
    sheet.restart(shown=bool(has_groups))
    if not (view and has_groups):
        return
    groups = list(view.study.path_groups.groupby("path_group"))
    largest = sorted(groups, key=lambda group: -group[1]["n_regions"].iloc[0])[:_MOST_GROUPS]
    plot = _along_conditions(sheet, view.names)
    colours = group_colours(view.study)
    keys = []
    for number, rows in sorted(largest, key=itemgetter(0)):
        colour = colours[rows["path_group"].iloc[0]]
        _draw_path(plot, rows["move"].to_numpy(), colour, joined=True)
        keys.append((f"{number} ({rows['n_regions'].iloc[0]:,})", colour))
    entitle(plot, "Groups (regions)", keys=keys)


def plot_samples(sheet: Plots, view: StudyView | None) -> None:
    """Draw the samples in the plane that best keeps their distances."""
    samples = sample_map(view.study) if view else None
    sheet.restart(shown=samples is not None)
    if not (view and samples):
        return
    plot = sheet.panel(f"Map of the samples, in radii ({samples.share:.0%} of their spread)")
    plot.getAxis("left").setWidth(AXIS_WIDTH)
    plot.getAxis("bottom").setHeight(AXIS_HEIGHT)
    for side in "left", "bottom":
        plot.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1)
    colours = condition_colours(view.study)
    means = np.array([samples.places[samples.conditions == k].mean(0) for k in range(len(colours))])
    if view.study.times is not None:
        plot.plot(*means.T, pen=pg.mkPen(INK), antialias=True)
    brushes = [pg.mkBrush(colours[k]) for k in samples.conditions]
    dots = pg.ScatterPlotItem(pos=samples.places, size=10, brush=brushes, pen=None)
    dots.setOpacity(0.75)  # samples that differ by no more than noise lie on one another
    plot.addItem(dots)
    named = zip(view.names, colours, means, strict=True) if len(means) <= _MOST_NAMED else ()
    for k, (name, colour, mean) in enumerate(named):
        # A name goes on the side that faces away from the conditions near it.
        away = np.delete(mean - means, k, axis=0)
        x, y = (away / (np.vecdot(away, away)[:, np.newaxis] + 1e-12)).sum(axis=0)
        anchor = (-0.1 if x > 0 else 1.1, 0.5) if abs(x) > abs(y) else (0.5, 1 if y > 0 else 0)
        text = pg.TextItem(name, colour, anchor=anchor)
        text.setFont(small_font())
        text.setPos(*mean)
        plot.addItem(text, ignoreBounds=True)
    margin = max(0.16 * np.ptp(samples.places[:, 0]), LEAST_APART / 2)
    low, high = samples.places.min(axis=0) - margin, samples.places.max(axis=0) + margin
    plot.setAspectLocked(True)
    plot.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=0)
