"""The figures of a nucleus, at a journal's width."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from relocus.core.model.nucleus import RadialTest
from relocus.report import palette
from relocus.report.layout import shortened
from relocus.report.style import INK, PAGE, JournalFigure, styled
from relocus.results.nucleus import Nucleus

_SIGNED = LinearSegmentedColormap.from_list("signed", palette.SIGNED)
_PER_ROW = 3
_MOST_CHECKS = 6
_NAME_ROOM = 50  # millimetres
_CUT_DEPTH = 0.45  # of the part behind the cut that is drawn


def nucleus_figures(result: Nucleus) -> dict[str, Callable[[], Figure]]:
    """Give the stem of each figure's file, with what draws it."""
    figures: dict[str, Callable[[], Figure]] = {
        "nucleus": partial(nucleus_figure, result),
        "territories": partial(territories_figure, result),
    }
    for number, test in enumerate(result.model.tests, 1):
        figures[f"contrast_{number}"] = partial(contrast_figure, result, test)
    if result.tracks:
        figures["checks"] = partial(checks_figure, result)
    return figures


@styled()
def nucleus_figure(result: Nucleus) -> Figure:
    """Cut each condition's nucleus open: by chromosome above, and by trans eigenvector below."""
    count = len(result.conditions)
    columns = min(count, _PER_ROW) if count > 1 else 2
    rows = 2 * -(-count // columns) if count > 1 else 1
    side = PAGE / max(columns, 2.5)
    figure = JournalFigure((PAGE, rows * (side + 0.12) + 0.6))
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    own_colours = to_rgba_array(palette.chromosome_colours(len(result.bins.regions)))
    scale = ScalarMappable(Normalize(-2.5, 2.5), _SIGNED)
    for k, name in enumerate(result.conditions):
        row, column = 2 * (k // columns), k % columns
        above, below = grid[row : row + 2, column] if count > 1 else grid[0]
        points = result.coordinates[k]
        _cut_open(above, points, own_colours[result.bins.region_ids])
        _name_territories(above, result, points)
        above.set_title(shortened(name, _NAME_ROOM), loc="center")
        _cut_open(below, points, scale.to_rgba(result.eigenvector[k]))
    label = "Trans eigenvector" + (": inactive to active" if result.has_lamina else "")
    bar = figure.colorbar(scale, ax=grid, location="bottom", shrink=0.3, aspect=25, pad=0.01)
    bar.set_label(label)
    figure.suptitle("One of many arrangements that fit, cut through the centre")
    return figure


def _cut_open(axes: Axes, points: np.ndarray, colours: np.ndarray) -> None:
    """Draw the loci just behind the plane z = 0 as beads, darker with depth."""
    behind = np.flatnonzero((points[:, 2] <= 0) & (points[:, 2] > -_CUT_DEPTH))
    order = behind[np.argsort(points[behind, 2])]
    shaded = colours[order, :3] * (1 + 0.9 * points[order, 2:])
    size = 0.85 * np.cbrt(4 / 3 * np.pi / len(points))
    beads = EllipseCollection(
        *(size, size, 0),
        units="xy",
        offsets=points[order, :2],
        offset_transform=axes.transData,
        facecolors=shaded,
        edgecolors=0.6 * shaded,
        linewidths=0.25,
    )
    axes.add_patch(Circle((0, 0), 1 + size / 2, fc=(palette.NEUTRAL, 0.15), ec=palette.NEUTRAL))
    axes.add_collection(beads)
    axes.set(xlim=(-1.02 - size / 2, 1.02 + size / 2), aspect="equal")
    axes.set_ylim(axes.get_xlim())


def _name_territories(axes: Axes, result: Nucleus, points: np.ndarray) -> None:
    spacing = np.cbrt(4 / 3 * np.pi / len(points))
    for region, chain in zip(result.bins.regions, result.bins.chains, strict=True):
        own = points[chain]
        in_cut = own[(own[:, 2] <= 0) & (own[:, 2] > -1.3 * spacing), :2]
        if len(in_cut) >= 3:
            outline = [withStroke(linewidth=1.6, foreground="#fefefe")]
            look: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "weight": "bold",
                "color": "#111111",
            }
            x, y = np.median(in_cut, axis=0)
            axes.text(x, y, _short(region.chrom), size=7, path_effects=outline, **look)


@styled()
def territories_figure(result: Nucleus) -> Figure:
    """Show each chromosome's mean radial position, with the middle half of its loci."""
    figure = JournalFigure((PAGE, 2.5))
    axes = figure.subplots()
    chains = result.bins.chains
    means = np.array([result.radial[:, chain].mean(axis=1) for chain in chains])
    order = np.argsort(means.mean(axis=1))
    count = len(result.conditions)
    colours = (
        palette.BATCHES if count <= len(palette.BATCHES) else palette.chromosome_colours(count)
    )
    for k, name in enumerate(result.conditions):
        x = np.arange(len(order)) + 0.6 * (k - (count - 1) / 2) / count
        low, high = np.array(
            [np.quantile(result.radial[k, chains[c]], [0.25, 0.75]) for c in order]
        ).T
        axes.vlines(x, low, high, color=colours[k], alpha=0.5, lw=1.5)
        axes.plot(
            x, means[order, k], "o", ms=3.5, color=colours[k], label=f" {shortened(name, 35)}"
        )
    axes.set_xticks(range(len(order)), [_short(result.bins.regions[c].chrom) for c in order])
    axes.set(xlabel="Chromosome, from the innermost", ylabel="Radial position (centre 0, edge 1)")
    figure.legend(loc="outside upper center", ncols=min(count, 4), handletextpad=0)
    return figure


@styled()
def contrast_figure(result: Nucleus, test: RadialTest) -> Figure:
    """Show the radial change along each chromosome, and the change in contact between them."""
    bins = result.bins
    names = [_short(region.chrom) for region in bins.regions]
    figure = JournalFigure((PAGE, max(3.2, 1.2 + 0.14 * len(names))))
    along, between = figure.subplots(1, 2, width_ratios=(3, 2))
    figure.suptitle(shortened(test.contrast.name, 160))
    effect = test.loci["effect"].to_numpy()
    reach = max(0.1, np.quantile(np.abs(effect), 0.99))
    scale = ScalarMappable(Normalize(-reach, reach), _SIGNED)
    colours = scale.to_rgba(effect)
    colours[~test.loci["tested"].to_numpy()] = to_rgba_array(palette.ARTEFACT, 0.45)
    spans = np.column_stack([bins.starts, bins.ends - bins.starts]) / 1e6
    is_called = test.loci["region"].to_numpy() > 0
    for row, chain in enumerate(bins.chains):
        along.broken_barh(spans[chain], (row - 0.3, 0.55), facecolors=colours[chain], aa=False)
        along.broken_barh(spans[chain][is_called[chain]], (row + 0.3, 0.16), fc=INK, aa=False)
    along.set_yticks(range(len(names)), names)
    along.set(ylim=(len(names) - 0.3, -0.7), xlabel="Mb", xlim=(0, None))
    along.set_title("Radial change; regions are underlined")
    along.spines["left"].set_visible(False)
    along.tick_params(axis="y", length=0)
    label = "Inward to outward (nuclear radii)"
    figure.colorbar(scale, ax=along, location="bottom", shrink=0.6, aspect=30, label=label)
    _draw_pairs(between, test, names, result.settings.max_q)
    return figure


def _draw_pairs(axes: Axes, test: RadialTest, names: list[str], max_q: float) -> None:
    first, second = np.triu_indices(len(names), 1)
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[first, second] = matrix[second, first] = test.pairs["effect"].where(test.pairs["tested"])
    reach = max(0.25, np.abs(test.pairs["effect"]).max())
    mesh = axes.pcolormesh(
        *[np.arange(len(names))] * 2, matrix, cmap=_SIGNED, vmin=-reach, vmax=reach
    )
    called = (test.pairs["q"] <= max_q).to_numpy()
    axes.plot(
        second[called], first[called], ".", first[called], second[called], ".", color=INK, ms=3
    )
    axes.set_xticks(range(len(names)), names, rotation=90, size=5.5)
    axes.set_yticks(range(len(names)), names, size=5.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.set(aspect="equal", title="Contact; a dot marks a call")
    label = "Lost to gained (log2)"
    axes.figure.colorbar(mesh, ax=axes, location="bottom", shrink=0.8, aspect=27, label=label)


@styled()
def checks_figure(result: Nucleus) -> Figure:
    """Plot each track against the condition that it follows best, beside the eigenvector alone."""
    checks = result.checks[result.checks["of"].isin(result.conditions)].dropna(subset="radial")
    best = checks.loc[checks["radial"].abs().groupby(checks["track"], sort=False).idxmax()]
    shown = list(best.head(_MOST_CHECKS).itertuples())
    rows = max(1, -(-len(shown) // 2))
    figure = JournalFigure((PAGE, 1.9 * rows))
    cells = list(figure.subplots(rows, 4, squeeze=False).reshape(-1, 2))
    for row in shown:
        k = result.conditions.index(row.of)
        panels = (
            (result.radial[k], "Radial position", row.radial, palette.CURVE),
            (-result.eigenvector[k], "Minus the eigenvector", row.eigenvector, palette.NEUTRAL),
        )
        pair = cells.pop(0)
        for axes, (x, label, r, colour) in zip(pair, panels, strict=True):
            axes.plot(
                x, result.tracks[row.track], ".", ms=1.5, mew=0, color=colour, rasterized=True
            )
            axes.set(xlabel=label, title=f"{shortened(row.of, 18)}: r = {r:.2f}")
        pair[0].set_ylabel(shortened(row.track, 32))
    for axes in np.ravel(cells):
        axes.set_axis_off()
    return figure


def _short(chrom: str) -> str:
    return shortened(chrom.removeprefix("chr") or chrom, 12)
