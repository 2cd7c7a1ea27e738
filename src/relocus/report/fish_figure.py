"""The figure of a comparison with FISH: the distances themselves, and the verdict on them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from relocus.core.base.correlation import correlation
from relocus.core.features.fish.probes import coarsening
from relocus.core.model.agreement import Agreement
from relocus.report import palette
from relocus.report.histograms import Histogram, fish_histogram
from relocus.report.layout import LARGE, LINE, MARGIN, PITCH, SIDE, SMALL, Layout, shortened
from relocus.report.scales import usual_range
from relocus.report.sections import Section
from relocus.report.style import INK, styled
from relocus.results.pair import Pair

_MOST_PROBES = 200  # more would be finer than print
_MOST_TRACES = 2000
_MOST_DRAWN_POINTS = 1000  # more become an image
_LOWER_HEIGHT = 24  # millimetres
_COLOURS = (*palette.PRINTED_SIDES, palette.NEUTRAL)
_NEAR_IS_DARK = LinearSegmentedColormap.from_list("near", palette.HEAT[::-1]).with_extremes(
    bad=palette.MASKED
)


@styled()
def fish_figure(section: Section, fish: Agreement) -> Figure:
    """Draw the distance maps, each model against FISH, and how well each agrees."""
    pair = section.pair
    layout = Layout()
    title = f"{section.name}: {pair.labels[0]} and {pair.labels[1]}"
    top = layout.paragraph(title, 0.5, LARGE, weight="bold")
    probes, distances = probe_distances(pair, fish)
    said = f"{len(fish.traces):,} traces of {len(fish.probes):,} probes."
    if len(probes) < len(fish.probes) or len(fish.traces) > _MOST_TRACES:
        said += " The distances in a-e are those of an even sample of them."
    top = layout.paragraph(said, top + 0.5) + 1.5
    top = _draw_maps(layout, pair, fish.probes["start"].to_numpy()[probes], distances, top)
    upper = np.triu_indices(len(probes), 1)
    highest = 1.05 * np.nanmax(distances)
    for side, label in enumerate(pair.labels):
        layout.column_heading(f"{shortened(label, 30)} against FISH", side, top)
        axes = layout.axes(f"scatter {side}", MARGIN + side * PITCH, top + 5, SIDE - 4, SIDE - 4)
        _draw_scatter(axes, distances[0][upper], distances[1 + side][upper], highest, side)
    histogram = fish_histogram(fish, pair.labels)
    layout.column_heading("Agreement beyond separation", 2, top)
    _draw_correlations(
        layout.axes("agreement", MARGIN + 2 * PITCH, top + 5, SIDE, SIDE - 4), fish, histogram
    )
    top += SIDE + 10
    layout.column_heading(histogram.title, 0, top)
    width = 2 * PITCH + SIDE
    entries = [(pin.label, colour) for pin, colour in zip(histogram.pins, _COLOURS, strict=True)]
    layout.key(entries, MARGIN + PITCH, top + LINE, width - PITCH, to_the_right=True)
    _draw_misfits(layout.axes("misfit", MARGIN, top + 5, width, _LOWER_HEIGHT), histogram)
    return layout.finished(top + _LOWER_HEIGHT + 13)


def probe_distances(pair: Pair, fish: Agreement) -> tuple[np.ndarray, np.ndarray]:
    """Give the probes that are shown, and their distances in FISH and then in each structure.

    All are in micrometres. One from FISH is the mean over the traces that have both spots.
    """
    probes = np.arange(len(fish.probes))[:: -(len(fish.probes) // -_MOST_PROBES)]
    traces = fish.traces[:: -(len(fish.traces) // -_MOST_TRACES), probes]
    imaged = np.full((len(probes), len(probes)), np.nan)
    for probe in range(len(probes)):
        apart = np.linalg.norm(traces[:, probe:] - traces[:, [probe]], axis=2)
        means = np.ma.masked_invalid(apart).mean(axis=0).filled(np.nan)
        imaged[probe, probe:] = imaged[probe:, probe] = means
    on_probes = coarsening(pair.frame.bins, fish.probes[["start", "end"]].to_numpy()[probes])
    models = [
        on_probes @ points * size
        for points, size in zip(pair.coordinates, fish.scale, strict=False)
    ]
    return probes, np.array([imaged, *(cdist(model, model) for model in models)])


def _draw_maps(
    layout: Layout, pair: Pair, starts: np.ndarray, distances: np.ndarray, top: float
) -> float:
    """Draw a pixel for each pair of probes, which need not be evenly spaced."""
    ticks = np.unique(np.linspace(0, len(starts) - 1, 5).round().astype(int))
    decimals = 1 if np.ptp(starts) > 1e6 else 2
    labels = [f"{start / 1e6:.{decimals}f}" for start in starts[ticks]]
    highest = usual_range(distances)[1]
    titles = "FISH, mean over traces", *(f"Model of {shortened(name, 36)}" for name in pair.labels)
    for column, (title, values) in enumerate(zip(titles, distances, strict=True)):
        layout.column_heading(title, column, top)
        axes = layout.axes(
            f"distances {column}", MARGIN + column * PITCH, top + 5, SIDE - 4, SIDE - 4
        )
        image = axes.imshow(values, _NEAR_IS_DARK, vmin=0, vmax=highest, interpolation="none")
        axes.spines[:].set(visible=True, linewidth=0.4)
        axes.set_xticks(ticks, labels)
        axes.set_yticks(ticks, labels)
        axes.set_xlabel(f"Probe on {shortened(pair.chrom, 25)} (Mb)")
    top += SIDE + 10
    layout.colour_bar(image, "Distance (µm)", MARGIN, top, 30)
    return top + 7


def _draw_scatter(
    axes: Axes, imaged: np.ndarray, model: np.ndarray, highest: float, side: int
) -> None:
    seen = np.isfinite(imaged)
    is_crowded = seen.sum() > _MOST_DRAWN_POINTS
    look: dict[str, Any] = {"ms": 1 if is_crowded else 1.8, "mew": 0, "alpha": 0.6}
    axes.plot(imaged[seen], model[seen], "o", color=_COLOURS[side], rasterized=is_crowded, **look)
    axes.plot([0, highest], [0, highest], color=INK, lw=0.5, ls="--")
    axes.set(xlim=(0, highest), ylim=(0, highest))
    axes.set(xlabel="FISH distance (µm)", ylabel="Model distance (µm)")
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    said = f"r = {correlation(imaged[seen], model[seen]):.2f}\nwith separation"
    axes.text(0.99, 0.03, said, size=SMALL, ha="right", transform=axes.transAxes)


def _draw_correlations(axes: Axes, fish: Agreement, histogram: Histogram) -> None:
    """Draw the correlations that the verdict rests on, each under its model's name."""
    rows = zip(histogram.pins, fish.table.itertuples(), _COLOURS, strict=True)
    for k, (pin, row, colour) in enumerate(rows):
        interval = row.residual_correlation_low, row.residual_correlation_high
        axes.plot(interval, (k, k), color=colour, lw=1.5)
        axes.plot(row.residual_correlation, k, "o", color=colour, ms=4)
        said = f"{shortened(pin.label, SIDE - 14, SMALL)}: {row.residual_correlation:.2f}"
        axes.text(0.01, k - 0.17, said, size=SMALL, transform=axes.get_yaxis_transform())
    # The line at zero is broken where the names stand.
    axes.vlines(np.zeros(3), np.arange(3) - 0.1, np.arange(3) + 0.5, palette.NEUTRAL, lw=0.4)
    axes.set(yticks=[], ylim=(2.5, -0.5), xlabel="Residual correlation, 95% interval")
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])


def _draw_misfits(axes: Axes, histogram: Histogram) -> None:
    axes.stairs(histogram.counts, histogram.edges, fill=True, color=palette.GHOST, lw=0)
    top = 1.15 * max(histogram.counts.max(), 1)
    for pin, height, colour in zip(histogram.pins, histogram.pin_heights, _COLOURS, strict=True):
        axes.plot([pin.value] * 2, [0, height * top], "o-", color=colour, ms=3.5, markevery=[1])
    axes.set(xlabel=histogram.quantity, ylabel=histogram.counted, xlim=(0, 1), ylim=(0, top))
    axes.locator_params(axis="y", integer=True, nbins=4)
