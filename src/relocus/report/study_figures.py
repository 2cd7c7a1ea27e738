"""A study's figures. Each function gives a matplotlib figure, and must run under `styled`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure

from relocus.core.base.genome import format_longest
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import interval_spans
from relocus.report import palette
from relocus.report.effects import INTERVAL_NAME
from relocus.report.layout import shortened
from relocus.report.sections import Section, sections_of
from relocus.report.study_parts import (
    LEAST_APART,
    PathGroup,
    SampleMap,
    condition_colours,
    heat_maps,
    path_groups,
    sample_map,
)
from relocus.report.style import INK, PAGE, PAPER, JournalFigure
from relocus.results.study import Study

_MOST_PATHS = 9
_PER_ROW = 3
_NAME_ROOM = 24  # millimetres
_MOST_NAMED = 40  # samples
_LEVEL_LETTERS = 30  # of all names under a small plot, beyond which they are turned


def study_figures(study: Study) -> dict[str, Callable[[], Figure]]:
    """Give a function for each figure that the study has the data for, by its file's stem."""
    figures: dict[str, Callable[[], Figure]] = {
        f"{section.stem}_heat_map": partial(heat_map_figure, section, frame)
        for section, frame in zip(sections_of(study), study.frames, strict=True)
    }
    if study.found:
        figures["paths"] = partial(paths_figure, study)
    if groups := path_groups(study):
        figures["path_groups"] = partial(groups_figure, groups, study)
    if samples := sample_map(study):
        figures["samples"] = partial(samples_figure, samples, study)
    return figures


def _brief(names: Sequence[str]) -> list[str]:
    return [shortened(name, _NAME_ROOM) for name in names]


def _colour_map(ramp: Sequence[str]) -> Colormap:
    return LinearSegmentedColormap.from_list("", ramp).with_extremes(bad=palette.MASKED)


def heat_map_figure(section: Section, frame: Frame) -> Figure:
    """Draw the loci by the conditions, under the regions of the first test."""
    pair, maps = section.pair, heat_maps(frame)
    names = _brief(frame.structures.conditions)
    height = max(0.55, 0.15 * len(names))
    figure = JournalFigure((PAGE, 0.75 + len(maps) * (height + 0.3)))
    ratios = [0.12, *[height] * len(maps)]
    strip, *panels = figure.subplots(len(maps) + 1, sharex=True, height_ratios=ratios)
    spans = [(start / 1e6, (end - start) / 1e6) for _, start, end in section.spans]
    strip.broken_barh(spans, (0, 1), color=palette.REGION, lw=0)
    strip.set_axis_off()
    if frame.test:
        strip.set_title(shortened(f"Regions: {frame.test.contrast.name}", 140))
    # Each locus has a cell, and so has each gap between two.
    edges = np.column_stack([pair.starts, pair.ends]).ravel() / 1e6
    for axes, each in zip(panels, maps, strict=True):
        cells = np.full((len(names), len(edges) - 1), np.nan)
        cells[:, ::2] = each.values
        rows = np.arange(len(names) + 1) - 0.5
        colours = _colour_map(each.ramp)
        mesh = axes.pcolormesh(edges, rows, cells, cmap=colours, clim=each.limits, rasterized=True)
        axes.set_yticks(range(len(names)), names)
        axes.set(title=shortened(each.title, 140), ylim=(rows[-1], rows[0]))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        bar = figure.colorbar(mesh, ax=axes, label=each.unit, pad=0.015, aspect=14 * height)
        bar.outline.set_visible(False)
    panels[-1].set(xlabel=f"{shortened(pair.chrom, 100)} (Mb)", xlim=(edges[0], edges[-1]))
    return figure


def _small_plots(count: int, study: Study, title: str, label: str) -> tuple[Figure, list[Axes]]:
    """Make a grid of plots on one scale, with the conditions along each."""
    names = _brief(study.conditions)
    is_turned = max(map(len, names)) * len(names) > _LEVEL_LETTERS
    n_rows, n_columns = -(-count // _PER_ROW), min(count, _PER_ROW)
    under = 0.06 * max(map(len, names)) if is_turned else 0
    figure = JournalFigure(
        (PAGE * (n_columns + 0.5) / (_PER_ROW + 0.5), 0.5 + under + 1.4 * n_rows)
    )
    figure.suptitle(shortened(title, 25 * figure.get_figwidth() - 15, 9), x=0.01, ha="left")
    figure.supylabel(label, size=8)
    plots: list[Axes] = []
    for k in range(count):
        axes = figure.add_subplot(n_rows, n_columns, k + 1, sharey=plots[0] if plots else None)
        axes.set_xticks(range(len(names)), names, rotation=90 * is_turned)
        axes.tick_params(labelleft=k % n_columns == 0, labelbottom=k + n_columns >= count)
        axes.axhline(0, color=palette.NEUTRAL, lw=0.5)
        axes.set_xlim(-0.4, len(names) - 0.6)
        plots.append(axes)
    return figure, plots


def paths_figure(study: Study) -> Figure:
    """Draw the paths of the strongest regions of the first test that has any."""
    table = study.table
    name = table["contrast"].iloc[0]
    rows = table[table["contrast"] == name].head(_MOST_PATHS)
    label = f"Move (radii), {INTERVAL_NAME}"
    figure, plots = _small_plots(len(rows), study, f"Paths: {name}", label)
    steps = np.arange(len(study.conditions))
    for axes, row, found in zip(plots, rows.itertuples(), study.found, strict=False):
        along, half_width = found.path.along, found.path.half_width
        if study.times is not None:
            axes.plot(steps, along, color=palette.REGION)
        axes.errorbar(steps, along, half_width, fmt="o", ms=3, lw=1, color=palette.REGION)
        place = f"{row.chrom}:{format_longest(interval_spans(row.intervals))}"
        title = f"Region {row.region}{f', {row.timing}' if row.timing else ''}"
        axes.set_title(f"{title}\n{shortened(place, 48)}")
    return figure


def groups_figure(groups: list[PathGroup], study: Study) -> Figure:
    label = "Share of the furthest move"
    figure, plots = _small_plots(len(groups), study, "Groups of like paths", label)
    for axes, group in zip(plots, groups, strict=True):
        axes.plot(group.members.T, color=palette.NEUTRAL, lw=0.5, alpha=0.45)
        axes.plot(group.mean, "o-", color=palette.REGION, lw=1.6, ms=3)
        axes.set_title("\n".join(shortened(line, 48) for line in group.title.split(", ", 1)))
    return figure


def samples_figure(samples: SampleMap, study: Study) -> Figure:
    """Draw the map of the samples, beside all their distances."""
    names = _brief(samples.names) if len(samples.names) <= _MOST_NAMED else []
    under = 0.03 * max(map(len, names), default=0) + 0.16 * (len(study.conditions) // 4)
    figure = JournalFigure((PAGE, 3.3 + under), layout="compressed")
    plane, matrix = figure.subplots(1, 2)
    means = []
    named = zip(_brief(study.conditions), condition_colours(study), strict=True)
    for k, (name, colour) in enumerate(named):
        places = samples.places[samples.conditions == k]
        means.append(places.mean(axis=0))
        plane.scatter(*places.T, s=90, c=colour, ec=PAPER, lw=0.5, label=f"{k + 1}: {name}")
        for place in places:
            plane.text(*place, str(k + 1), ha="center", va="center_baseline", size=6, color=INK)
    if study.times is not None:
        plane.plot(*np.transpose(means), color=palette.NEUTRAL, lw=0.7, zorder=0)
    reach = 1.2 * max(np.abs(samples.places).max(), LEAST_APART / 2)
    plane.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    plane.set(xlabel="First axis (radii)", ylabel="Second axis (radii)")
    plane.set_title(f"Map of the samples ({samples.share:.0%} of their spread)")
    figure.legend(loc="outside lower left", ncols=4, markerscale=0.6, handletextpad=0.1)
    top = max(samples.distances.max(), LEAST_APART)
    colours = _colour_map(palette.HEAT)
    image = matrix.imshow(samples.distances, colours, vmin=0, vmax=top, interpolation="none")
    size = min(7, 130 / len(samples.names))
    matrix.set_xticks(range(len(names)), names, rotation=90, size=size)
    matrix.set_yticks(range(len(names)), names, size=size)
    matrix.tick_params(length=0)
    matrix.spines[:].set_visible(False)
    matrix.set_title("Distance between samples")
    figure.colorbar(image, ax=matrix, label="radii", shrink=0.6).outline.set_visible(False)
    return figure
