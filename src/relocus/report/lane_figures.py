"""A lane of a track panel, drawn with matplotlib. Its functions must run under `styled`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from relocus.report.lanes import Band, Key, Lane, Shading, Span, TrackPanel, place_texts
from relocus.report.layout import LARGE, USUAL, shortened, width_of
from relocus.report.palette import NEUTRAL

DASHES = (0, (3, 2))
_HATCH = "//////"
_MARKER_SIZE = 4  # points
_TEXT_SIZE = 6.5  # points
_LETTERS_ACROSS = 105  # of that size, in a lane as wide as a page
_PAGE_LANE = 162  # millimetres, as is the next
_WIDEST_LABEL = 24
_SPAN_ROWS = 2
_GENE_ROWS = 3


def fineness(n_loci: int) -> float:
    """Give the factor, down to a half, by which many loci make lines and beads finer."""
    return float(np.clip(np.sqrt(400 / n_loci), 0.5, 1))


def fitted_legend(labels: Sequence[str], room: float, size: float = USUAL) -> tuple[list[str], int]:
    """Fit a legend into so many millimetres, and give its labels and its number of columns."""
    key = 1.03 * size  # millimetres for a symbol and the gaps around it
    if not labels or sum(width_of(label, size) + key for label in labels) <= room:
        return list(labels), max(1, len(labels))
    widest = min(_WIDEST_LABEL, max(width_of(label, size) for label in labels))
    columns = int(np.clip(room // (widest + key), 1, len(labels)))
    return [shortened(label, room / columns - key, size) for label in labels], columns


def add_legend(
    axes: Axes, handles: Sequence[Artist], labels: Sequence[str], columns: int = 1, **look: Any
) -> None:
    """Put a legend above the plot, on the right."""
    legend = axes.legend(
        handles,
        ["-"] * len(labels),
        ncols=columns,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1,
        **look,
    )
    # Matplotlib would have left out a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def draw_lane(axes: Axes, panel: TrackPanel, lane: Lane) -> None:
    """Draw one lane, with positions in the panel's unit."""
    title = shortened(lane.title, (0.45 if lane.legend else 1) * _PAGE_LANE, LARGE)
    axes.set_title(title)
    draw_lane_data(axes, panel, lane)
    _draw_span_texts(axes, panel, lane.labelled_spans)
    if lane.genes:
        _draw_genes(axes, panel, lane.genes)
    if keys := lane.legend:
        room = _PAGE_LANE - width_of(title, LARGE) - 3
        add_legend(
            axes, list(map(legend_handle, keys)), *fitted_legend([key.label for key in keys], room)
        )


def draw_lane_data(axes: Axes, panel: TrackPanel, lane: Lane) -> None:
    """Draw a lane without its words and genes."""
    axes.set_xlim(panel.limits / panel.unit_size)
    axes.set_yticks(lane.ticks, lane.tick_labels)
    axes.set_ylim(lane.limits)
    axes.spines["left"].set_visible(lane.has_scale)
    for shading in lane.shadings:
        _draw_shading(axes, panel, shading)
    for band in lane.bands:
        _draw_band(axes, panel, band)
    for curve in lane.curves:
        positions, values = panel.points(curve)
        axes.plot(
            positions / panel.unit_size,
            values,
            color=curve.colour,
            alpha=curve.opacity,
            lw=0.9 * fineness(len(panel.starts)),
            ls=DASHES if curve.is_dashed else "-",
            zorder=1 + curve.opacity,
        )
    for line in lane.thresholds:
        style = DASHES if line.is_dashed else "-"
        axes.axhline(line.value, color=line.colour, lw=0.6, ls=style, zorder=1.5)
    raised = axes.transData + ScaledTranslation(0, _MARKER_SIZE / 72, axes.figure.dpi_scale_trans)
    for markers in lane.markers:
        axes.plot(
            panel.middles[markers.loci] / panel.unit_size,
            markers.values,
            "v",
            color=markers.colour,
            ms=_MARKER_SIZE,
            mew=0,
            transform=raised,
        )


def legend_handle(key: Key) -> Artist:
    colour = to_rgba(key.colour, key.opacity)
    if key.symbol == "area":
        return Patch(fc=colour, lw=0)
    if key.symbol == "hatching":
        return Patch(fc="none", ec=colour, hatch=_HATCH, lw=0)
    if key.symbol == "triangle":
        return Line2D([], [], color=colour, ls="", marker="v", ms=_MARKER_SIZE, mew=0)
    return Line2D([], [], color=colour, ls=DASHES if key.symbol == "dashes" else "-")


def _draw_band(axes: Axes, panel: TrackPanel, band: Band) -> None:
    edges = np.column_stack([panel.starts, panel.ends]).ravel() / panel.unit_size
    gaps = 2 * np.array(panel.breaks, int)
    axes.fill_between(
        np.insert(edges, gaps, np.nan),
        np.insert(np.repeat(band.low, 2).astype(float), gaps, np.nan),
        np.insert(np.repeat(band.high, 2).astype(float), gaps, np.nan),
        color=band.colour,
        alpha=band.opacity,
        lw=0,
    )


def _rectangles(
    axes: Axes, panel: TrackPanel, spans: Sequence[Span], bottom: float, top: float
) -> PolyCollection:
    """Add a rectangle for each span, between two shares of the lane's height."""
    sides = np.array([(span.start, span.end) for span in spans]) / panel.unit_size
    corners = [
        [(left, bottom), (left, top), (right, top), (right, bottom)] for left, right in sides
    ]
    rectangles = PolyCollection(corners, transform=axes.get_xaxis_transform(), lw=0)
    axes.add_collection(rectangles, autolim=False)
    return rectangles


def _draw_shading(axes: Axes, panel: TrackPanel, shading: Shading) -> None:
    colour = to_rgba(shading.colour, shading.opacity)
    rectangles = _rectangles(axes, panel, shading.spans, 0, 1)
    if shading.is_hatched:
        rectangles.set(facecolor="none", edgecolor=colour, hatch=_HATCH, zorder=0)
    else:
        rectangles.set(facecolor=colour, zorder=0)


def _fitting_texts(
    panel: TrackPanel, spans: Sequence[Span], n_rows: int
) -> list[tuple[Span, int, float]]:
    """Give each span whose text has room, its row, and the text's middle in the panel's unit."""
    first, last = panel.limits
    letter = (last - first) / _LETTERS_ACROSS
    widths = np.array([(len(span.text) + 1) * letter for span in spans])
    lefts = np.array([(span.start + span.end) / 2 for span in spans]) - widths / 2
    placed = place_texts(zip(lefts, lefts + widths, strict=True), (first, last), n_rows)
    return [(spans[k], row, (left + widths[k] / 2) / panel.unit_size) for k, row, left in placed]


def _write(axes: Axes, text: str, position: float, top: float) -> None:
    """Write a small text under a share of the lane's height."""
    transform = axes.get_xaxis_transform()
    written = axes.text(position, top, text, ha="center", va="top", transform=transform)
    written.set(size=_TEXT_SIZE, in_layout=False)


def _draw_span_texts(axes: Axes, panel: TrackPanel, spans: Sequence[Span]) -> None:
    for span, row, middle in _fitting_texts(panel, spans, _SPAN_ROWS):
        _write(axes, span.text, middle, 0.98 - 0.08 * row)


def _draw_genes(axes: Axes, panel: TrackPanel, genes: Sequence[Span]) -> None:
    """Draw every gene along the bottom, and name those that have room above it."""
    first, last = panel.limits
    inside = [gene for gene in genes if gene.end > first and gene.start < last]
    # An edge keeps a short gene in sight.
    _rectangles(axes, panel, inside, 0.05, 0.13).set(color=NEUTRAL, linewidth=0.3)
    for gene, row, middle in _fitting_texts(panel, inside, _GENE_ROWS):
        top = 0.98 - 0.27 * row
        _write(axes, gene.text, middle, top)
        _rectangles(axes, panel, [gene], top - 0.16, top - 0.135).set(color=NEUTRAL, linewidth=0.3)
