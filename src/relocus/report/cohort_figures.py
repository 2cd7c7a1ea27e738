"""Draw a cohort's diagnosis. The figures must be made within `styled`."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from relocus.core.base.genome import format_size
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.cohort_diagnosis import STAGES
from relocus.core.stats.cohort.band_diagnosis import BOX
from relocus.report.cohort_marks import add_legend, condition_markers, sample_colours, sample_texts
from relocus.report.named_figure import NamedFigure
from relocus.report.palette import NEUTRAL, RISING, SIDES
from relocus.report.style import INK, PAGE
from relocus.results.cohort.diagnosis import Diagnosis

_SEPARATION = "Separation (Mb)"
_MOST_NAMES = 30


def _panels(
    figure: Figure, *tables: pd.DataFrame, titles: list[str] | None = None, sharey: bool = True
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield axes with their data, in a row for each table and a column for each stage."""
    rows = figure.subplots(len(tables), 2, sharey="row" if sharey else False, squeeze=False)
    for k, (row, table) in enumerate(zip(rows, tables, strict=True)):
        for axes, stage in zip(row, STAGES, strict=True):
            axes.set_title(f"{titles[k]}, {stage}" if titles else stage.capitalize())
            yield axes, table[table["stage"] == stage]


def decay_figure(diagnosis: Diagnosis) -> NamedFigure:
    """Draw P(s), and each curve less their mean: the decay itself would hide their differences."""
    figure = NamedFigure((PAGE, 4.2))
    colours = sample_colours(diagnosis.corrected.sheet)
    texts = sample_texts(diagnosis.corrected.sheet)
    decay = diagnosis.decay
    mean = decay.groupby(["stage", "separation"])["value"].transform("mean")
    tables = (decay, decay.assign(value=decay["value"] - mean))
    titles = ["Decay", "Less the mean"]
    for axes, table in _panels(figure, *tables, titles=titles):
        for sample, own in table.groupby("sample"):
            axes.plot(own["separation"] / 1e6, own["value"], color=colours[sample], lw=0.8)
            figure.name_line(axes, own["separation"] / 1e6, own["value"], texts[sample])
        axes.set(xscale="log", xlabel=_SEPARATION, ylabel=f"Mean ({diagnosis.corrected.scale})")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.label_outer()
    add_legend(figure, diagnosis.corrected.sheet)
    return figure


def distributions_figure(diagnosis: Diagnosis) -> NamedFigure:
    bands = dict(iter(diagnosis.distributions.groupby("separation")))
    colours = sample_colours(diagnosis.corrected.sheet)
    figure = NamedFigure((PAGE, 0.3 + 1.3 * len(bands)))
    x = np.arange(len(colours))
    texts = list(sample_texts(diagnosis.corrected.sheet)[colours.index])
    for axes, table in _panels(figure, *bands.values(), titles=list(map(format_size, bands))):
        low, q1, median, q3, high = table.set_index("sample").loc[colours.index, list(BOX)].T.values
        axes.vlines(x, low, high, list(colours), lw=0.7)
        axes.bar(x, q3 - q1, 0.7, q1, color=list(colours))
        axes.hlines(median, x - 0.35, x + 0.35, INK, lw=0.9, zorder=3)
        for heights in low, q1, median, q3, high:
            figure.name_points(axes, x, heights, texts)
        axes.use_sticky_edges = False
        axes.set(xticks=[], xlabel="Samples, by batch", ylabel=diagnosis.corrected.scale)
        axes.label_outer()
    add_legend(figure, diagnosis.corrected.sheet)
    return figure


def explained_figure(diagnosis: Diagnosis) -> NamedFigure | None:
    if not (models := dict(iter(diagnosis.explained.groupby("model", sort=False)))):
        return None
    figure = NamedFigure((PAGE, 0.5 + 1.6 * len(models)))
    for axes, table in _panels(figure, *models.values(), titles=[f"R² of {m}" for m in models]):
        x = table["separation"] / 1e6
        keys = [
            axes.fill_between(x, table["low"], table["high"], color=SIDES[0], alpha=0.25, lw=0),
            axes.fill_between(x, table["q1"], table["q3"], color=SIDES[1], alpha=0.7, lw=0),
            *axes.plot(x, table["median"], color=INK),
            axes.axhline(table["chance"].mean(), color=INK, ls="--", lw=0.7),
        ]
        axes.set(ylim=(0, 1), xlabel=_SEPARATION, ylabel="R²", xmargin=0)
        axes.label_outer()
    labels = ["Whiskers", "Quartiles", "Median", "Mean by chance"]
    figure.legend(keys, labels, loc="outside right upper")
    return figure


def components_figure(diagnosis: Diagnosis) -> NamedFigure | None:
    if diagnosis.components["correlation"].isna().all():
        return None
    figure = NamedFigure((PAGE, 1.7))
    colours = LinearSegmentedColormap.from_list("rising", RISING)
    for axes, table in _panels(figure, diagnosis.components):
        grid = table.pivot(index="component", columns="separation", values="correlation")
        extent = 0, grid.columns[-1] / 1e6, len(grid) + 0.5, 0.5
        shown = axes.imshow(grid, colours, vmin=0, vmax=1, extent=extent, interpolation="none")
        axes.set(aspect="auto", xlabel=_SEPARATION)
        axes.set_yticks(grid.index, [f"PC{number}" for number in grid.index])
    figure.colorbar(shown, ax=figure.axes, label="Correlation with batch", aspect=12, pad=0.02)
    return figure


def scores_figure(diagnosis: Diagnosis) -> NamedFigure | None:
    if "pc2" not in diagnosis.scores:
        return None
    figure = NamedFigure((PAGE, 2.8))
    sheet = diagnosis.corrected.sheet
    for axes, table in _panels(figure, diagnosis.scores, sharey=False):
        table = table.set_index("sample")
        _draw_samples(figure, axes, table[["pc1", "pc2"]], sheet, diagnosis.checks)
        x, y = (f"PC{k} ({table[f'share{k}'].iloc[0]:.0%})" for k in (1, 2))
        axes.set(xlabel=x, ylabel=y)
    add_legend(figure, sheet, shapes=True)
    return figure


def checks_figure(checks: SampleChecks, sheet: Sheet) -> NamedFigure | None:
    """Draw how far each sample strays, and its scores on the first hidden factors."""
    if not checks.pixels:
        return None
    figure = NamedFigure((PAGE, 2.8))
    hidden = checks.scores.filter(["hidden1", "hidden2"])
    left, *others = figure.subplots(1, 1 + (not hidden.empty), squeeze=False)[0]
    colours = sample_colours(sheet)
    strays = checks.scores["stray"][colours.index]
    x = np.arange(len(strays))
    left.bar(x, strays, 0.7, color=list(colours))
    left.axhline(1, color=INK, ls="--", lw=0.7)
    for place, (sample, text) in enumerate(sample_texts(sheet)[colours.index].items()):
        figure.name_line(left, [place] * 2, [0, strays[sample]], text)
    names = [name[:24] for name in strays.index] if len(x) <= _MOST_NAMES else []
    left.set_xticks(range(len(names)), names, rotation=90, size=6)
    left.set(title="Outliers", ylabel="Own variance over the usual")
    for axes in others:
        if "hidden2" not in hidden:
            hidden = hidden.assign(stray=strays)
        _draw_samples(figure, axes, hidden, sheet, checks)
        y = "Hidden factor 2" if "hidden2" in hidden else left.get_ylabel()
        axes.set(title="Hidden factors", xlabel="Hidden factor 1", ylabel=y)
    add_legend(figure, sheet, shapes=bool(others))
    return figure


def _draw_samples(
    figure: NamedFigure, axes: Axes, places: pd.DataFrame, sheet: Sheet, checks: SampleChecks
) -> None:
    """Scatter the samples at their two columns of ``places``, and label the suspect ones."""
    samples = sheet.table.set_index("sample")
    places = places.set_axis(["x", "y"], axis=1)
    colours = sample_colours(sheet)
    markers = condition_markers(sheet)
    for _, own in places.groupby(samples["individual"]):
        axes.plot(own["x"], own["y"], color=NEUTRAL, lw=0.5, zorder=0)
    for condition, own in places.groupby(samples.get("condition", lambda _: "")):
        marker = markers.get(str(condition), "o")
        axes.scatter(own["x"], own["y"], 28, list(colours[own.index]), marker=marker, lw=0)
    figure.name_points(axes, places["x"], places["y"], list(sample_texts(sheet)[places.index]))
    suspects = {each.sample for each in checks.swaps}
    suspects |= {sample for each in checks.outliers for sample in each.samples}
    middle = (places["x"].min() + places["x"].max()) / 2
    for sample, (x, y) in places.loc[sorted(suspects)].iterrows():
        side = "left" if x < middle else "right"
        axes.annotate(str(sample)[:24], (x, y), (0, 4), textcoords="offset points", ha=side, size=6)
    axes.margins(0.08)


def correlations_figure(diagnosis: Diagnosis) -> NamedFigure | None:
    if (scc := diagnosis.correlations["scc"]).isna().all():
        return None
    figure = NamedFigure((PAGE, 3.3))
    order = sample_colours(diagnosis.corrected.sheet)
    colours = LinearSegmentedColormap.from_list("rising", RISING)
    places = range(len(order))
    for axes, table in _panels(figure, diagnosis.correlations):
        half = table.pivot(index="sample1", columns="sample2", values="scc")
        half = half.reindex(index=order.index, columns=order.index)
        grid = half.fillna(half.T)
        shown = axes.imshow(grid, colours, vmin=scc.min(), vmax=scc.max(), interpolation="none")
        pairs = grid.stack().dropna()
        named = [f"{one}\n{other}\nSCC {value:.3f}" for (one, other), value in pairs.items()]
        y, x = (order.index.get_indexer(pairs.index.get_level_values(k)) for k in (0, 1))
        figure.name_points(axes, x, y, named)
        below = np.full(len(order), len(order) * 1.04 - 0.5)
        axes.hlines(below, np.add(places, -0.5), np.add(places, 0.5), list(order), lw=4)
        names = [name[:24] for name in order.index] if len(order) <= _MOST_NAMES else []
        axes.set_yticks(range(len(names)), names, size=min(7, 170 / len(order)))
        axes.set(xticks=[], frame_on=False, ylim=(len(order) * 1.07 - 0.5, -0.5), xmargin=0)
        axes.tick_params(length=0)
    figure.colorbar(shown, ax=figure.axes, label="SCC", shrink=0.7, pad=0.02)
    add_legend(figure, diagnosis.corrected.sheet)
    return figure


def compartments_figure(diagnosis: Diagnosis) -> NamedFigure | None:
    if (scores := diagnosis.compartments).empty:
        return None
    figure = NamedFigure((PAGE, 2.0))
    colours = sample_colours(diagnosis.corrected.sheet)
    texts = sample_texts(diagnosis.corrected.sheet)
    size = (scores["end"] - scores["start"]).max()
    starts = np.arange(scores["start"].min(), scores["start"].max() + 1, size)
    for axes, table in _panels(figure, scores):
        grid = table.pivot(index="start", columns="sample", values="score").reindex(starts)
        for sample, colour in colours.items():
            axes.plot((starts + size / 2) / 1e6, grid[sample], color=colour, lw=0.5, alpha=0.8)
            figure.name_line(axes, (starts + size / 2) / 1e6, grid[sample], texts[sample])
        axes.axhline(0, color=NEUTRAL, lw=0.5)
        axes.set(xlabel=f"{diagnosis.region.chrom} (Mb)", ylabel="Compartment score", xmargin=0)
        axes.label_outer()
    add_legend(figure, diagnosis.corrected.sheet)
    return figure


FIGURES: dict[str, Callable[[Diagnosis], NamedFigure | None]] = {
    "checks": lambda diagnosis: checks_figure(diagnosis.checks, diagnosis.corrected.sheet),
    "decay": decay_figure,
    "distributions": distributions_figure,
    "explained": explained_figure,
    "components": components_figure,
    "scores": scores_figure,
    "correlations": correlations_figure,
    "compartments": compartments_figure,
}
