"""Draw a cohort's diagnosis and tests. The figures must be made within `styled`."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from relocus.core.base.genome import format_size
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.cohort_diagnosis import STAGES
from relocus.core.stats.cohort.band_diagnosis import BOX
from relocus.report.palette import BATCHES, NEUTRAL, REGION, RISING, SIDES, SIGNED
from relocus.report.style import INK, PAGE
from relocus.results.cohort.associations import Associations
from relocus.results.cohort.diagnosis import Diagnosis

_SEPARATION = "Separation (Mb)"
_MOST_NAMES = 30
_MOST_POINTS = 1500


def batch_colours(sheet: Sheet) -> dict[str, str]:
    return dict(zip(sorted(set(sheet.table["batch"])), cycle(BATCHES)))


def _colours(diagnosis: Diagnosis) -> pd.Series:
    """Give each sample's colour by its name, in the order of the batches."""
    sheet = diagnosis.corrected.sheet
    batches = sheet.table.set_index("sample")["batch"].sort_values(kind="stable")
    return batches.map(batch_colours(sheet))


def _panels(
    figure: Figure, *tables: pd.DataFrame, titles: list[str] | None = None, sharey: bool = True
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield axes with their data, in a row for each table and a column for each stage."""
    rows = figure.subplots(len(tables), 2, sharey="row" if sharey else False, squeeze=False)
    for k, (row, table) in enumerate(zip(rows, tables, strict=True)):
        for axes, stage in zip(row, STAGES, strict=True):
            axes.set_title(f"{titles[k]}, {stage}" if titles else stage.capitalize())
            yield axes, table[table["stage"] == stage]


def decay_figure(diagnosis: Diagnosis) -> Figure:
    """Draw P(s), and each curve less their mean: the decay itself would hide their differences."""
    figure = Figure((PAGE, 4.2))
    colours = _colours(diagnosis)
    decay = diagnosis.decay
    mean = decay.groupby(["stage", "separation"])["value"].transform("mean")
    tables = (decay, decay.assign(value=decay["value"] - mean))
    titles = ["Decay", "Less the mean"]
    for axes, table in _panels(figure, *tables, titles=titles):
        for sample, own in table.groupby("sample"):
            axes.plot(own["separation"] / 1e6, own["value"], color=colours[sample], lw=0.8)
        axes.set(xscale="log", xlabel=_SEPARATION, ylabel=f"Mean ({diagnosis.corrected.scale})")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.label_outer()
    return figure


def distributions_figure(diagnosis: Diagnosis) -> Figure:
    bands = dict(iter(diagnosis.distributions.groupby("separation")))
    colours = _colours(diagnosis)
    figure = Figure((PAGE, 0.3 + 1.3 * len(bands)))
    x = np.arange(len(colours))
    for axes, table in _panels(figure, *bands.values(), titles=list(map(format_size, bands))):
        low, q1, median, q3, high = table.set_index("sample").loc[colours.index, list(BOX)].T.values
        axes.vlines(x, low, high, list(colours), lw=0.7)
        axes.bar(x, q3 - q1, 0.7, q1, color=list(colours))
        axes.hlines(median, x - 0.35, x + 0.35, INK, lw=0.9, zorder=3)
        axes.use_sticky_edges = False
        axes.set(xticks=[], xlabel="Samples, by batch", ylabel=diagnosis.corrected.scale)
        axes.label_outer()
    return figure


def explained_figure(diagnosis: Diagnosis) -> Figure | None:
    if not (models := dict(iter(diagnosis.explained.groupby("model", sort=False)))):
        return None
    figure = Figure((PAGE, 0.5 + 1.6 * len(models)))
    for axes, table in _panels(figure, *models.values(), titles=[f"R² of {m}" for m in models]):
        x = table["separation"] / 1e6
        axes.fill_between(x, table["low"], table["high"], color=SIDES[0], alpha=0.25, lw=0)
        axes.fill_between(x, table["q1"], table["q3"], color=SIDES[1], alpha=0.7, lw=0)
        axes.plot(x, table["median"], color=INK)
        axes.set(ylim=(0, 1), xlabel=_SEPARATION, ylabel="R²", xmargin=0)
        axes.label_outer()
    return figure


def components_figure(diagnosis: Diagnosis) -> Figure | None:
    if diagnosis.components["correlation"].isna().all():
        return None
    figure = Figure((PAGE, 1.7))
    colours = LinearSegmentedColormap.from_list("rising", RISING)
    for axes, table in _panels(figure, diagnosis.components):
        grid = table.pivot(index="component", columns="separation", values="correlation")
        extent = 0, grid.columns[-1] / 1e6, len(grid) + 0.5, 0.5
        shown = axes.imshow(grid, colours, vmin=0, vmax=1, extent=extent, interpolation="none")
        axes.set(aspect="auto", xlabel=_SEPARATION)
        axes.set_yticks(grid.index, [f"PC{number}" for number in grid.index])
    figure.colorbar(shown, ax=figure.axes, label="Correlation with batch", aspect=12, pad=0.02)
    return figure


def scores_figure(diagnosis: Diagnosis) -> Figure | None:
    if "pc2" not in diagnosis.scores:
        return None
    figure = Figure((PAGE, 2.6))
    colours = _colours(diagnosis)
    samples = diagnosis.corrected.sheet.table.set_index("sample")
    for axes, table in _panels(figure, diagnosis.scores, sharey=False):
        table = table.set_index("sample")
        for _, own in table.groupby(samples["individual"]):
            axes.plot(own["pc1"], own["pc2"], color=NEUTRAL, lw=0.5, zorder=0)
        groups = table.groupby(samples.get("condition", lambda _: ""))
        for marker, (_, own) in zip(cycle("o^sDv"), groups):
            axes.scatter(own["pc1"], own["pc2"], 22, list(colours[own.index]), marker=marker, lw=0)
        x, y = (f"PC{k} ({table[f'share{k}'].iloc[0]:.0%})" for k in (1, 2))
        axes.set(xlabel=x, ylabel=y)
    return figure


def correlations_figure(diagnosis: Diagnosis) -> Figure | None:
    if (scc := diagnosis.correlations["scc"]).isna().all():
        return None
    figure = Figure((PAGE, 3.3))
    order = _colours(diagnosis)
    colours = LinearSegmentedColormap.from_list("rising", RISING)
    places = range(len(order))
    for axes, table in _panels(figure, diagnosis.correlations):
        half = table.pivot(index="sample1", columns="sample2", values="scc")
        half = half.reindex(index=order.index, columns=order.index)
        grid = half.fillna(half.T)
        shown = axes.imshow(grid, colours, vmin=scc.min(), vmax=scc.max(), interpolation="none")
        below = np.full(len(order), len(order) * 1.04 - 0.5)
        axes.hlines(below, np.add(places, -0.5), np.add(places, 0.5), list(order), lw=4)
        names = [name[:24] for name in order.index] if len(order) <= _MOST_NAMES else []
        axes.set_yticks(range(len(names)), names, size=min(7, 170 / len(order)))
        axes.set(xticks=[], frame_on=False, ylim=(len(order) * 1.07 - 0.5, -0.5), xmargin=0)
        axes.tick_params(length=0)
    figure.colorbar(shown, ax=figure.axes, label="SCC", shrink=0.7, pad=0.02)
    return figure


def compartments_figure(diagnosis: Diagnosis) -> Figure | None:
    if (scores := diagnosis.compartments).empty:
        return None
    figure = Figure((PAGE, 2.0))
    colours = _colours(diagnosis)
    size = (scores["end"] - scores["start"]).max()
    starts = np.arange(scores["start"].min(), scores["start"].max() + 1, size)
    for axes, table in _panels(figure, scores):
        grid = table.pivot(index="start", columns="sample", values="score").reindex(starts)
        for sample, colour in colours.items():
            axes.plot((starts + size / 2) / 1e6, grid[sample], color=colour, lw=0.5, alpha=0.8)
        axes.axhline(0, color=NEUTRAL, lw=0.5)
        axes.set(xlabel=f"{diagnosis.region.chrom} (Mb)", ylabel="Compartment score", xmargin=0)
        axes.label_outer()
    return figure


FIGURES: dict[str, Callable[[Diagnosis], Figure | None]] = {
    "decay": decay_figure,
    "distributions": distributions_figure,
    "explained": explained_figure,
    "components": components_figure,
    "scores": scores_figure,
    "correlations": correlations_figure,
    "compartments": compartments_figure,
}


def calibration_figure(found: Associations) -> Figure:
    """Draw the QQ plot and the histogram of p."""
    figure = Figure((PAGE, 2.9))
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


def calls_figure(found: Associations) -> Figure:
    """Draw where the strongest calls lie, on the chromosome that has most."""
    links = found.links
    figure = Figure((PAGE, 2.4))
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
    tested = tests[tests["chrom"] == chrom]
    size = found.corrected.cohort.resolution / 1e6
    axes.set(xlabel=f"Midpoint on {chrom} (Mb)", ylabel="Separation (Mb)")
    axes.set(xlim=(tested["bin1"].min() * size, (tested["bin2"].max() + 1) * size), ylim=(0, None))
    figure.legend(loc="outside upper right", ncols=2)
    return figure
