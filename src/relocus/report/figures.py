"""The paper's figures. Each function gives a matplotlib figure, and must run under `styled`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from relocus.core.model.region_tests import RegionTest
from relocus.core.settings import Search
from relocus.report.artefacts import artefact_of_locus, set_aside
from relocus.report.effects import LEAST_TOP, where_counted
from relocus.report.fish_figure import fish_figure
from relocus.report.focus import strongest
from relocus.report.histograms import Histogram, null_histograms
from relocus.report.lane_figures import DASHES, add_legend, draw_lane, fineness
from relocus.report.layout import shortened
from relocus.report.palette import NEUTRAL, PEAK, REGION, RISING, SIGNED, UNKNOWN, WEAK_REGION
from relocus.report.region_figure import plot_region
from relocus.report.sections import Section, sections_of
from relocus.report.style import COLUMN, INK, PAGE, PAPER
from relocus.report.track_panel import track_panel
from relocus.report.units import position_unit
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_RELOCALIZATION = "Relocalization (radii)"
_MOST_REGIONS = 5  # that get a figure of their own
_STRUCTURE_MARGIN = 0.2  # radii
_LABEL_ROOM = 38  # millimetres
_BOX_MARGIN = 0.04  # radii
_MOST_DRAWN_BEADS = 5000  # more become an image: as shapes, they would stall a drawing program
_GREY: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.45, "lw": 0}


def figures_of(result: Pair | Regions) -> dict[str, Callable[[], Figure]]:
    """Give a function for each figure that ``result`` has the data for, by its file's stem."""
    sections = sections_of(result)
    figures: dict[str, Callable[[], Figure]] = {}
    settings = result.settings if isinstance(result, Regions) else Search()
    for section in sections:
        own = {
            "track": partial(track_figure, section),
            "structure": partial(structure_figure, section, settings.max_q),
            "scalogram": partial(scalogram_figure, section),
        }
        if section.searched:
            own["null"] = partial(null_figure, section, section.searched, settings)
        if section.pair.fish:
            own["fish"] = partial(fish_figure, section, section.pair.fish)
        figures |= {f"{section.stem}_{name}": draw for name, draw in own.items()}
    for number in strongest(result, _MOST_REGIONS):
        figures[f"region_{number}"] = partial(plot_region, result, number)
    if len(sections) > 1:
        figures["overview"] = partial(overview_figure, sections)
    return figures


def _titled_figure(section: Section, width: float, height: float) -> Figure:
    figure = Figure((width, height))
    a, b = section.pair.labels
    figure.suptitle(fill(f"{section.name}: {a} and {b}", int(14 * width)), x=0.01, ha="left")
    return figure


def _brief_labels(pair: Pair) -> tuple[str, str]:
    """Shorten the conditions' names for a legend or a plot's title. The figure's has them whole."""
    return shortened(pair.labels[0], _LABEL_ROOM), shortened(pair.labels[1], _LABEL_ROOM)


def _bars(pair: Pair, spans: Sequence[tuple[int, int]]) -> list[tuple[float, float]]:
    """Turn each start and end into a left edge and a width, in the unit of the pair's axis."""
    _, unit_size = position_unit(pair)
    return [(start / unit_size, (end - start) / unit_size) for start, end in spans]


def track_figure(section: Section) -> Figure:
    """Draw every lane of the track panel."""
    panel = track_panel(section, _brief_labels(section.pair))
    heights = [lane.height for lane in panel.lanes]
    figure = _titled_figure(section, PAGE, 0.7 + 0.55 * sum(heights) + 0.3 * len(heights))
    rows = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, lane in zip(rows, panel.lanes, strict=True):
        draw_lane(axes, panel, lane)
    rows[-1].set_xlabel(panel.position_label)
    return figure


def scalogram_figure(section: Section) -> Figure:
    """Draw the wavelet transform, with each peak at its scale, under the relocalization."""
    panel = track_panel(section)
    peaks = section.pair.peaks
    figure = _titled_figure(section, PAGE, 3.9)
    above, axes = figure.subplots(2, sharex=True)
    draw_lane(above, panel, panel.lane("relocalization"))
    left, right = panel.limits / panel.unit_size
    image = axes.imshow(
        section.pair.spread(peaks.scalogram).T,
        LinearSegmentedColormap.from_list("signed", SIGNED),
        CenteredNorm(halfrange=np.abs(np.nan_to_num(peaks.scalogram)).max() or 1),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(left, right, -0.5, len(peaks.scales) - 0.5),
    )
    places = panel.middles[peaks.table["locus"]] / panel.unit_size
    levels = np.searchsorted(peaks.scales, peaks.table["scale"])
    axes.plot(places, levels, "v", color=PEAK, ms=5, mec=PAPER, mew=0.5)
    ticks = np.arange(len(peaks.scales))[:: 1 + len(peaks.scales) // 7]
    axes.set_yticks(ticks, peaks.scales[ticks])
    axes.set(xlabel=panel.position_label, ylabel="Scale (bins)")
    figure.colorbar(image, label="Wavelet coefficient", pad=0.015, aspect=14)
    return figure


def structure_figure(section: Section, max_q: float) -> Figure:
    """Draw both structures by relocalization, over two views of the searched one's boxes."""
    pair = section.pair
    rows = 2 if section.searched else 1
    low = pair.coordinates.min(axis=(0, 1)) - _STRUCTURE_MARGIN
    high = pair.coordinates.max(axis=(0, 1)) + _STRUCTURE_MARGIN
    shape = np.clip((high - low)[1:].max() / (high - low)[0], 0.4, 1.3)
    figure = _titled_figure(section, PAGE, 0.3 + rows * (0.6 + 2.8 * shape))
    grid = figure.subplots(rows, 2, squeeze=False)
    colours = LinearSegmentedColormap.from_list("rising", RISING).with_extremes(bad=UNKNOWN)
    moved = where_counted(pair, pair.relocalization)
    scale = Normalize(0, np.nanmax(moved, initial=LEAST_TOP))
    size = 18 * fineness(len(pair.starts)) ** 2
    crowded = len(pair.starts) > _MOST_DRAWN_BEADS

    def backbone(axes: Axes, points: np.ndarray, up: int, title: str) -> None:
        lines = [points[run][:, [0, up]] for run in pair.runs()]
        chain = LineCollection(lines, colors=NEUTRAL, alpha=0.7, lw=size / 28, zorder=0)
        axes.add_collection(chain, autolim=False).set_rasterized(crowded)
        axes.set(aspect="equal", xlim=(low[0], high[0]), ylim=(low[up], high[up]), title=title)
        axes.set(xlabel="x (radii)", ylabel=f"{'xyz'[up]} (radii)")

    for axes, points, label in zip(grid[0], pair.coordinates, _brief_labels(pair), strict=True):
        backbone(axes, points, 1, label)
        order = np.argsort(points[:, 2])
        x = points[order, 0]
        y = points[order, 1]
        beads = axes.scatter(x, y, size, moved[order], cmap=colours, norm=scale, plotnonfinite=True)
        beads.set(linewidth=size / 90, edgecolor=PAPER, rasterized=crowded, in_layout=False)
    if (is_aside := set_aside(pair)).any():
        names = ", ".join(dict.fromkeys(artefact_of_locus(pair, pair.labels)[is_aside]))
        figure.supxlabel(fill(f"Dark grey: set aside for {names}", 130), x=0.01, ha="left", size=7)
    figure.colorbar(beads, ax=list(grid[0]), label=_RELOCALIZATION, shrink=0.8, pad=0.02)
    if section.searched:
        points = section.searched.points(pair.frame.structures)
        parts = section.searched.boxed_loci(max_q)
        parts = parts[parts["region"].isin(section.leading)]
        condition = section.searched.on_condition
        which = "their mean" if condition is None else _brief_labels(pair)[condition]
        title = f"Regions and boxes on {which}" if len(parts) else f"No region on {which}"
        if len(section.leading) < len(section.regions):
            title = f"The {len(section.leading)} strongest of {len(section.regions)} regions, boxed"
        for up, axes in enumerate(grid[1], 1):
            backbone(axes, points, up, title if up == 1 else "The same, seen along y")
            boxes = [loci.to_numpy() for _, loci in parts.groupby(["box", "region"])["locus"]]
            _draw_boxes(axes, points[:, [0, up]], boxes, section, size)
    return figure


def _draw_boxes(axes: Axes, flat: np.ndarray, boxes: list, section: Section, size: float) -> None:
    is_leading = np.isin(section.membership, section.leading)
    x, y = flat[(section.membership > 0) & ~is_leading].T
    axes.scatter(x, y, size / 2, WEAK_REGION, lw=0, rasterized=len(flat) > _MOST_DRAWN_BEADS)
    x, y = flat[is_leading].T
    axes.scatter(x, y, size, REGION, lw=size / 90, ec=PAPER)
    frame: dict[str, Any] = {"fill": False, "ec": INK, "lw": 0.5 * fineness(len(flat))}
    for loci in boxes:  # as far as their loci reach: a box's own faces may lie far outside
        corner = flat[loci].min(axis=0) - _BOX_MARGIN
        width, height = np.ptp(flat[loci], axis=0) + 2 * _BOX_MARGIN
        axes.add_artist(Rectangle(corner, width, height, in_layout=False, **frame))
    plate = {"boxstyle": "round,pad=0.15", "fc": PAPER, "ec": REGION, "lw": 0.5}
    for number in reversed(section.leading):
        loci = np.flatnonzero(section.membership == number)
        top = flat[loci[flat[loci, 1].argmax()]]
        place: dict[str, Any] = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
        label = axes.annotate(str(number), top, size=6.5, weight="bold", bbox=plate, **place)
        label.set_in_layout(False)


def _draw_histogram(axes: Axes, histogram: Histogram) -> None:
    axes.stairs(histogram.counts, histogram.edges, fill=True, **_GREY)
    top = 1.15 * max(histogram.counts.max(), 1)
    axes.set(title=histogram.title, xlabel=histogram.quantity, ylabel=histogram.counted)
    axes.set(xlim=histogram.limits, ylim=(0, top))
    axes.locator_params(axis="y", integer=True, nbins=5)
    if histogram.threshold is not None:
        line = axes.axvline(histogram.threshold, color=INK, lw=0.6, ls=DASHES)
        add_legend(axes, [line], [histogram.level])
    for pin, height in zip(histogram.pins, histogram.pin_heights, strict=True):
        axes.plot([pin.value] * 2, [0, height * top], "o-", color=pin.colour, ms=3.5, markevery=[1])
        place: dict[str, Any] = {"xytext": (3.5, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(pin.label, (pin.value, height * top), size=7, **place)


def null_figure(section: Section, searched: RegionTest, settings: Search) -> Figure:
    """Show where the regions' scores fall among those of the null."""
    histograms = null_histograms(searched, settings)
    side = 2 if len(histograms) > 1 else 1
    figure = _titled_figure(section, COLUMN * side, 0.3 + 2.2 * side)
    for axes, each in zip(figure.subplots(side, side, squeeze=False).flat, histograms, strict=True):
        _draw_histogram(axes, each)
    return figure


def overview_figure(sections: Sequence[Section]) -> Figure:
    """Draw every region of every chromosome, with each chromosome's strongest set off."""
    figure = _titled_figure(replace(sections[0], name="Regions"), PAGE, 0.8 + 0.22 * len(sections))
    axes = figure.subplots()
    for k, section in enumerate(sections):
        pair = section.pair
        placed = [(pair.starts[run[0]], pair.ends[run[-1]]) for run in pair.runs()]
        axes.broken_barh(_bars(pair, placed), (k - 0.18, 0.36), **_GREY)
        leading = section.leading
        spans = section.spans
        weak = [(start, end) for number, start, end in spans if number not in leading]
        axes.broken_barh(_bars(pair, weak), (k - 0.18, 0.36), color=WEAK_REGION, lw=0)
        strong = [(start, end) for number, start, end in spans if number in leading]
        # An edge keeps one bin in sight.
        axes.broken_barh(_bars(pair, strong), (k - 0.3, 0.6), color=REGION, lw=0.3, zorder=2)
    axes.set_yticks(range(len(sections)), [section.name for section in sections])
    unit = position_unit(sections[0].pair)[0]
    axes.set(xlabel=f"Position ({unit})", xlim=(0, None), ylim=(len(sections) - 0.4, -0.6))
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return figure
