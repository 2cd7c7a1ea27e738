"""The paper's figures. Each function gives a matplotlib figure, and must run under `styled`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle, StepPatch
from numpy.typing import ArrayLike

from relocus.core.model.agreement import Agreement
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings import Search
from relocus.report.histograms import Histogram, fish_histogram, null_histograms
from relocus.report.palette import NEUTRAL, PEAK, REGION, RISING, SIDES, SIGNED
from relocus.report.sections import Section, sections_of
from relocus.report.style import COLUMN, INK, PAGE, PAPER
from relocus.report.units import position_unit
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_MOVED = "Relocalization (radii)"
_BOX_MARGIN = 0.04  # radii
_MOST_DRAWN_BEADS = 5000  # more become an image: as shapes, they would stall a drawing program
_GREY: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.45, "lw": 0}
_SHADE: dict[str, Any] = {"color": REGION, "alpha": 0.25, "lw": 0, "zorder": 0}


def figures_of(result: Pair | Regions) -> dict[str, Callable[[], Figure]]:
    """Every figure that ``result`` has the data for, by file stem, not yet drawn."""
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
    if sections[1:]:
        figures["overview"] = partial(overview_figure, sections)
    return figures


def _sheet(section: Section, width: float, height: float) -> Figure:
    figure = Figure((width, height))
    a, b = section.pair.labels
    figure.suptitle(fill(f"{section.name}: {a} and {b}", int(14 * width)), x=0.01, ha="left")
    return figure


def _fineness(pair: Pair) -> float:
    """Lines and beads are drawn finer, down to half, on a chromosome of many loci."""
    return float(np.clip(np.sqrt(400 / len(pair.starts)), 0.5, 1))


def _legend(axes: Axes, handles: Sequence, labels: Sequence[str]) -> None:
    """Above the plot. Labels are passed in, or one that starts with _ would be left out."""
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0.1}
    legend = axes.legend(handles, ["-"] * len(labels), ncols=len(labels), **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _edges(pair: Pair) -> np.ndarray:
    """Of the bins of `Pair.spread`."""
    return _placed(pair, pair.starts[0] + pair.resolution * np.arange(np.ptp(pair.bins) + 2))


def _placed(pair: Pair, positions: ArrayLike) -> np.ndarray:
    return np.divide(positions, position_unit(pair)[1])


def _middles(pair: Pair) -> np.ndarray:
    return _placed(pair, (pair.starts + pair.ends) / 2)


def _position_label(pair: Pair) -> str:
    return f"Position on {pair.chrom} ({position_unit(pair)[0]})"


def _along(axes: Axes, pair: Pair, values: np.ndarray, colour: str) -> object:
    """A line along the chromosome, broken at its gaps."""
    breaks = [run[0] for run in pair.runs()[1:]]
    x, y = (np.insert(each, breaks, np.nan) for each in (_middles(pair), values))
    axes.set_xlim(*_placed(pair, [pair.starts[0], pair.ends[-1]]))
    return axes.plot(x, y, color=colour, lw=0.8 * _fineness(pair))[0]


def _bars(pair: Pair, spans: Sequence[Sequence[int]]) -> list:
    """The left edge and width of each of ``spans``, whose last two numbers are start and end."""
    return [tuple(_placed(pair, [start, end - start])) for *_, start, end in spans]


def _shade(axes: Axes, section: Section) -> object:
    if not (bars := _bars(section.pair, section.spans)):
        return None
    corners = [[(x, 0), (x, 1), (x + width, 1), (x + width, 0)] for x, width in bars]
    shade = PolyCollection(corners, transform=axes.get_xaxis_transform(), **_SHADE)
    return axes.add_collection(shade, autolim=False)


def _relocalization(axes: Axes, section: Section) -> None:
    pair = section.pair
    keys: dict[str, Any] = {}
    _along(axes, pair, pair.relocalization, INK)
    if section.searched and np.isfinite(noise := section.searched.noise).any():
        keys["Noise"] = axes.add_artist(  # Axes.stairs would measure every step in Python
            StepPatch(pair.spread(noise), _edges(pair), fill=True, **_GREY)
        )
    if shade := _shade(axes, section):
        keys["3D region"] = shade
    top = max(pair.relocalization.max(), 1e-3)
    if len(summits := pair.peaks.table["locus"].to_numpy()):
        places = _middles(pair)[summits], pair.relocalization[summits] + top / 22
        keys["Wavelet peak"] = axes.plot(*places, "v", color=PEAK, ms=4, mew=0)[0]
    # Each number goes on the first of three lines that has room for it.
    room = (pair.ends[-1] - pair.starts[0]) / 45
    ends = np.full(3, -np.inf)
    written: dict[int, float] = {}
    for middle, number in sorted(((a + b) / 2, number) for number, a, b in section.spans):
        repeated = middle - written.get(number, -np.inf) < 2 * room
        if len(free := np.flatnonzero(ends <= middle)) and not repeated:
            written[number] = middle
            ends[free[0]] = middle + room
            height = top * (1.33 - 0.085 * free[0])
            place = float(_placed(pair, middle)), height
            axes.text(*place, str(number), ha="center", va="top", size=6.5, in_layout=False)
    axes.set(ylim=(0, top * (1.35 if shade else 1.1)), ylabel=_MOVED)
    if keys:
        _legend(axes, list(keys.values()), list(keys))


def track_figure(section: Section) -> Figure:
    """Regions and peaks along the genome, over the searched track and the compartment scores."""
    pair, lanes = section.pair, section.lanes
    figure = _sheet(section, PAGE, 2.4 + 1.0 * len(lanes))
    ratios = [2.4] + [1] * len(lanes)
    rows = figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios)[:, 0]
    _relocalization(rows[0], section)
    for axes, (name, tracks) in zip(rows[1:], lanes.items(), strict=True):
        colours = SIDES if len(tracks) == 2 else [INK]
        lines = [_along(axes, pair, *each) for each in zip(tracks, colours, strict=True)]
        _shade(axes, section)
        axes.set_title(name)
        if lines[1:]:
            axes.axhline(0, color=NEUTRAL, lw=0.4, zorder=0)
            _legend(axes, lines, pair.labels)
    rows[-1].set_xlabel(_position_label(pair))
    return figure


def scalogram_figure(section: Section) -> Figure:
    """The wavelet transform, with each peak at its scale, under the track that it is of."""
    pair = section.pair
    peaks = section.pair.peaks
    figure = _sheet(section, PAGE, 3.9)
    above, axes = figure.subplots(2, sharex=True)
    _relocalization(above, section)
    image = axes.imshow(
        pair.spread(peaks.scalogram).T,
        LinearSegmentedColormap.from_list("signed", SIGNED),
        CenteredNorm(halfrange=np.abs(np.nan_to_num(peaks.scalogram)).max() or 1),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(*_edges(pair)[[0, -1]], -0.5, len(peaks.scales) - 0.5),
    )
    places = _middles(pair)[peaks.table["locus"]]
    levels = np.searchsorted(peaks.scales, peaks.table["scale"])
    axes.plot(places, levels, "v", color=PEAK, ms=5, mec=PAPER, mew=0.5)
    ticks = np.arange(len(peaks.scales))[:: 1 + len(peaks.scales) // 7]
    axes.set_yticks(ticks, peaks.scales[ticks])
    axes.set(xlabel=_position_label(pair), ylabel="Scale (bins)")
    figure.colorbar(image, label="Wavelet coefficient", pad=0.015, aspect=14)
    return figure


def structure_figure(section: Section, max_q: float) -> Figure:
    """Both structures by relocalization; then the searched one from two sides, with its boxes."""
    pair = section.pair
    rows = 2 if section.searched else 1
    low, high = (each(pair.coordinates, axis=(0, 1)) for each in (np.min, np.max))
    low = low - 0.2
    high = high + 0.2
    shape = np.clip((high - low)[1:].max() / (high - low)[0], 0.4, 1.3)
    figure = _sheet(section, PAGE, 0.3 + rows * (0.6 + 2.8 * shape))
    grid = figure.subplots(rows, 2, squeeze=False)
    colours = LinearSegmentedColormap.from_list("rising", RISING)
    scale = Normalize(0, pair.relocalization.max() or 1)
    size = 18 * _fineness(pair) ** 2
    crowded = len(pair.starts) > _MOST_DRAWN_BEADS

    def backbone(axes: Axes, points: np.ndarray, up: int, title: str) -> None:
        lines = [points[run][:, [0, up]] for run in pair.runs()]
        chain = LineCollection(lines, colors=NEUTRAL, alpha=0.7, lw=size / 28, zorder=0)
        axes.add_collection(chain, autolim=False).set_rasterized(crowded)
        axes.set(aspect="equal", xlim=(low[0], high[0]), ylim=(low[up], high[up]), title=title)
        axes.set(xlabel="x (radii)", ylabel=f"{'xyz'[up]} (radii)")

    for axes, points, label in zip(grid[0], pair.coordinates, pair.labels, strict=True):
        backbone(axes, points, 1, label)
        order = np.argsort(points[:, 2])
        x = points[order, 0]
        y = points[order, 1]
        moved = pair.relocalization[order]
        beads = axes.scatter(x, y, size, moved, cmap=colours, norm=scale, lw=size / 90, ec=PAPER)
        beads.set(rasterized=crowded, in_layout=False)
    figure.colorbar(beads, ax=list(grid[0]), label=_MOVED, shrink=0.8, pad=0.02)
    if section.searched:
        points = section.searched.points(pair.frame.structures)
        parts = section.searched.boxed_loci(max_q)
        condition = section.searched.on_condition
        which = "their mean" if condition is None else pair.labels[condition]
        title = f"Regions and boxes on {which}" if len(parts) else f"No region on {which}"
        for up, axes in enumerate(grid[1], 1):
            backbone(axes, points, up, title if up == 1 else "The same, seen along y")
            boxes = [loci.to_numpy() for _, loci in parts.groupby(["box", "region"])["locus"]]
            _boxes(axes, points[:, [0, up]], boxes, section, size)
    return figure


def _boxes(axes: Axes, flat: np.ndarray, boxes: list, section: Section, size: float) -> None:
    x, y = flat[section.membership > 0].T
    axes.scatter(x, y, size, REGION, lw=size / 90, ec=PAPER)
    frame: dict[str, Any] = {"fill": False, "ec": INK, "lw": 0.5 * _fineness(section.pair)}
    for loci in boxes:  # as far as their loci reach: a box's own faces may lie far outside
        corner = flat[loci].min(axis=0) - _BOX_MARGIN
        width, height = np.ptp(flat[loci], axis=0) + 2 * _BOX_MARGIN
        axes.add_artist(Rectangle(corner, width, height, in_layout=False, **frame))
    plate = {"boxstyle": "round,pad=0.15", "fc": PAPER, "ec": REGION, "lw": 0.5}
    for number, loci in section.regions.items():
        top = flat[loci[flat[loci, 1].argmax()]]
        place: dict[str, Any] = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
        label = axes.annotate(str(number), top, size=6.5, weight="bold", bbox=plate, **place)
        label.set_in_layout(False)


def _histogram(axes: Axes, histogram: Histogram) -> None:
    axes.stairs(histogram.counts, histogram.edges, fill=True, **_GREY)
    top = 1.15 * max(histogram.counts.max(), 1)
    axes.set(title=histogram.title, xlabel=histogram.quantity, ylabel=histogram.counted)
    axes.set(xlim=histogram.limits, ylim=(0, top))
    axes.locator_params(axis="y", integer=True, nbins=5)
    if histogram.threshold is not None:
        line = axes.axvline(histogram.threshold, color=INK, lw=0.6, ls=(0, (3, 2)))
        _legend(axes, [line], [f"p = {histogram.level:g}"])
    for pin, height in zip(histogram.pins, histogram.pin_heights, strict=True):
        axes.plot([pin.value] * 2, [0, height * top], "o-", color=pin.colour, ms=3.5, markevery=[1])
        place: dict[str, Any] = {"xytext": (3.5, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(pin.label, (pin.value, height * top), size=7, **place)


def null_figure(section: Section, searched: RegionTest, settings: Search) -> Figure:
    """Where each region's best box falls among those of the null."""
    histograms = null_histograms(searched, settings)
    side = 2 if histograms[1:] else 1
    figure = _sheet(section, COLUMN * side, 0.3 + 2.2 * side)
    for axes, each in zip(figure.subplots(side, side, squeeze=False).flat, histograms, strict=True):
        _histogram(axes, each)
    return figure


def fish_figure(section: Section, fish: Agreement) -> Figure:
    """The paper's histogram, beside the correlations that the verdict rests on."""
    figure = _sheet(section, PAGE, 2.5)
    histogram = fish_histogram(fish, section.pair.labels)
    left, axes = figure.subplots(1, 2, width_ratios=(3, 2))
    _histogram(left, histogram)
    for k, (pin, row) in enumerate(zip(histogram.pins, fish.table.itertuples(), strict=True)):
        interval = row.residual_correlation_low, row.residual_correlation_high
        axes.plot(interval, (k, k), color=pin.colour, lw=1.5)
        axes.plot(row.residual_correlation, k, "o", color=pin.colour, ms=5)
    axes.axvline(0, color=NEUTRAL, lw=0.4)
    axes.set_yticks(range(3), [pin.label for pin in histogram.pins])
    axes.set(title="Agreement beyond genomic separation", ylim=(2.6, -0.6))
    axes.set_xlabel("Residual correlation, with its 95% interval")
    return figure


def overview_figure(sections: Sequence[Section]) -> Figure:
    """Every region of every chromosome."""
    figure = _sheet(replace(sections[0], name="Regions"), PAGE, 0.8 + 0.22 * len(sections))
    axes = figure.subplots()
    for k, section in enumerate(sections):
        pair = section.pair
        placed = [(pair.starts[run[0]], pair.ends[run[-1]]) for run in pair.runs()]
        axes.broken_barh(_bars(pair, placed), (k - 0.18, 0.36), **_GREY)
        # An edge keeps one bin in sight.
        solid: dict[str, Any] = _SHADE | {"alpha": 1, "lw": 0.3, "zorder": 2}
        axes.broken_barh(_bars(pair, section.spans), (k - 0.3, 0.6), **solid)
    axes.set_yticks(range(len(sections)), [section.name for section in sections])
    unit = position_unit(sections[0].pair)[0]
    axes.set(xlabel=f"Position ({unit})", xlim=(0, None), ylim=(len(sections) - 0.4, -0.6))
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return figure
