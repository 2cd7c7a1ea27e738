"""Draw a cohort's tests. The figures must be made within `styled`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from relocus.core.base.genome import format_span
from relocus.core.model.sheet import Sheet
from relocus.report.cohort_figures import checks_figure
from relocus.report.cohort_marks import add_legend, sample_colours, sample_texts
from relocus.report.named_figure import NamedFigure
from relocus.report.palette import HEAT, MASKED, NEUTRAL, REGION, SIGNED
from relocus.report.style import INK, PAGE, styled
from relocus.results.cohort.associations import Associations
from relocus.results.cohort.hit import Hit

_MOST_POINTS = 1500
_SPREAD = 0.25  # of a group's samples, to each side of its place


def calibration_figure(found: Associations) -> NamedFigure:
    """Draw the QQ plot and the histogram of p."""
    figure = NamedFigure((PAGE, 2.9))
    points = found.qq()
    bars = found.histogram()
    left, right = figure.subplots(1, 2)
    ends = [0, points["expected"].max()]
    left.plot(ends, ends, color=NEUTRAL, ls="--", lw=0.8)
    left.plot(points["expected"], points["observed"], "o", ms=2.2, mew=0, color=SIGNED[0])
    left.set(title="QQ plot", xlabel="Expected -log10 p", ylabel="Observed -log10 p")
    widths = 0.92 * (bars["high"] - bars["low"])
    right.bar((bars["low"] + bars["high"]) / 2, bars["density"], widths, color=SIGNED[1])
    right.axhline(1, color=INK, ls="--", lw=0.8)
    right.set(title="Histogram", xlabel="p", ylabel="Density", xlim=(0, 1))
    return figure


def calls_figure(found: Associations) -> NamedFigure:
    """Draw where the strongest calls lie, on the chromosome that has most."""
    links = found.links
    figure = NamedFigure((PAGE, 2.4))
    chrom = links["chrom1"].mode()[0]
    own = links[links["chrom1"] == chrom].head(_MOST_POINTS)
    tests = found.tests
    axes = figure.subplots()
    for label, rows, colour in (
        ("Higher", own[own["effect"] > 0], REGION),
        ("Lower", own[own["effect"] <= 0], SIGNED[0]),
    ):
        middles = (rows["start1"] + rows["end2"]) / 2e6
        apart = rows["start2"] - rows["start1"]
        axes.plot(middles, apart / 1e6, "o", ms=3, mew=0, color=colour, label=label)
        texts = [
            f"{format_span(row.start1, row.end1)} and {format_span(row.start2, row.end2)}\n"
            f"effect {row.effect:+.2f}, q = {row.q:.2g}"
            for row in rows.itertuples()
        ]
        figure.name_points(axes, middles, apart / 1e6, texts)
    tested = tests[tests["chrom"] == chrom]
    size = found.corrected.cohort.resolution / 1e6
    axes.set(xlabel=f"Midpoint on {chrom} (Mb)", ylabel="Separation (Mb)")
    axes.set(xlim=(tested["bin1"].min() * size, (tested["bin2"].max() + 1) * size), ylim=(0, None))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@styled()
def hit_figure(found: Associations, hit: Hit) -> NamedFigure:
    """Draw a call's samples before and after correction, over its groups' maps."""
    figure = NamedFigure((PAGE, 4.6))
    call = hit.call
    figure.suptitle(f"{hit.place}: effect {call['effect']:+.2f}, q = {call['q']:.2g}")
    grid = figure.add_gridspec(2, 1, height_ratios=[1, 1.15])
    sheet = found.corrected.sheet
    strips = np.asarray(grid[0].subgridspec(1, 2).subplots(sharey=True))
    for axes, stage in zip(strips, ("before", "after"), strict=True):
        _draw_samples(figure, axes, hit, sheet, stage)
    add_legend(figure, sheet)
    below = grid[1].subgridspec(1, len(hit.maps) + 1)
    *panels, last = np.asarray(below.subplots(sharex=True, sharey=True))
    names = list(hit.maps)
    maps = list(hit.maps.values())
    titles = names if found.contrast else [f"{k} {'copy' if k == '1' else 'copies'}" for k in names]
    limits = np.nanquantile(maps, [0.02, 0.98])
    for axes, title, values in zip(panels, titles, maps, strict=True):
        shown = _draw_map(axes, hit, values, HEAT, *limits)
        axes.set_title(title)
    figure.colorbar(shown, ax=panels, label=f"Contacts ({hit.scale})", shrink=0.8, pad=0.02)
    change = maps[-1] - maps[0]
    most = max(np.nanquantile(change.abs(), 0.99), abs(change.loc[call["start1"], call["start2"]]))
    shown = _draw_map(last, hit, change, SIGNED, -most, most)
    last.set_title(f"{titles[-1]} less {titles[0]}")
    figure.colorbar(shown, ax=last, label=f"Difference ({hit.scale})", shrink=0.8, pad=0.04)
    panels[0].set_ylabel(f"{call['chrom1']} (Mb)")
    return figure


def _draw_samples(figure: NamedFigure, axes: Axes, hit: Hit, sheet: Sheet, stage: str) -> None:
    colours = sample_colours(sheet)
    texts = sample_texts(sheet)
    for place, group in enumerate(hit.maps):
        own = hit.samples[hit.samples["group"] == group].sort_values(["batch", "individual"])
        x = place + np.linspace(-_SPREAD, _SPREAD, len(own) + 2)[1:-1]
        axes.scatter(x, own[stage], 20, list(colours[own["sample"]]), lw=0, zorder=3)
        axes.hlines(own[stage].mean(), place - _SPREAD, place + _SPREAD, INK, lw=1)
        named = [f"{texts[row.sample]}\nreads: {row.reads:,.0f}" for row in own.itertuples()]
        figure.name_points(axes, x, own[stage], named)
    axes.set_xticks(range(len(hit.maps)), list(hit.maps))
    axes.set(title=f"{stage.capitalize()} correction", xlim=(-0.5, len(hit.maps) - 0.5))
    axes.set(xlabel=hit.by, ylabel=f"Per million ({hit.scale})")
    axes.label_outer()


def _draw_map(
    axes: Axes, hit: Hit, values: pd.DataFrame, colours: tuple[str, ...], low: float, high: float
) -> AxesImage:
    rows = values.index / 1e6
    columns = values.columns / 1e6
    size = rows[1] - rows[0]
    extent = columns[0], columns[-1] + size, rows[-1] + size, rows[0]
    scale = LinearSegmentedColormap.from_list("map", colours).with_extremes(bad=MASKED)
    shown = axes.imshow(values, scale, vmin=low, vmax=high, extent=extent, interpolation="none")
    corner = hit.call["start2"] / 1e6 - size / 4, hit.call["start1"] / 1e6 - size / 4
    for colour, width in ("white", 2), ("black", 0.8):  # one of them shows on any pixel
        axes.add_patch(Rectangle(corner, 1.5 * size, 1.5 * size, fill=False, ec=colour, lw=width))
    axes.set_xlabel(f"{hit.call['chrom1']} (Mb)")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(3))
    return shown


FIGURES: dict[str, Callable[[Associations], NamedFigure | None]] = {
    "hit": lambda found: hit_figure(found, found.hit()),
    "calls": calls_figure,
    "calibration": calibration_figure,
    "checks": lambda found: checks_figure(found.checks, found.corrected.sheet),
}
