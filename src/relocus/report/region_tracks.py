"""The panel of a region's figure that shows the tracks and genes around it."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from relocus.report import palette
from relocus.report.effects import LEAST_TOP
from relocus.report.focus import Focus, is_catalogue_number
from relocus.report.lane_figures import add_legend, draw_lane_data, fitted_legend, legend_handle
from relocus.report.lanes import Lane, Shading, Span, TrackPanel, place_texts
from relocus.report.layout import MARGIN, SMALL, Layout, shortened, width_of
from relocus.report.region_maps import round_ticks, shade
from relocus.report.style import INK
from relocus.report.track_panel import track_panel
from relocus.results.locate import loci_in

_LEAST_FLANK = 15  # bins to either side
_TITLE = 4.2  # millimetres, as are the next five
_LEGEND_ROW = 2.7
_STRIP = 2.5
_LANE = 10
_TOP_LANE = 13
_GENE_ROW = 3.7
_GENE_ROWS = 4
_MOST_TRIED = 40  # names in the focus and as many beside it, of which far fewer have room
_PRINTED = dict(zip(palette.SIDES, palette.PRINTED_SIDES, strict=True))


def draw_tracks(layout: Layout, focus: Focus, top: float, width: float, least: float) -> float:
    """Draw the lanes, stretched to fill the ``least`` height, and give the bottom."""
    panel = _around(focus)
    layout.heading(f"Around {focus.in_words}", 1, top, width)
    top += 3.5
    heights = [_TOP_LANE, *(_height(lane) for lane in panel.lanes[1:])]
    headings = [_Heading.of(lane, width) for lane in panel.lanes]
    stretch = max(1, (least - 11 - sum(each.height for each in headings)) / sum(heights))
    for lane, heading, height in zip(panel.lanes, headings, heights, strict=True):
        top += heading.height
        axes = layout.axes(lane.name, MARGIN, top, width, stretch * height)
        shade(axes, focus, panel.unit_size)
        draw_lane_data(axes, panel, lane)
        if lane.has_scale and not lane.named_ticks:
            axes.set_yticks(*round_ticks(*lane.limits, most=4))
        title = heading.title
        if lane.name == "genes":
            title = _draw_genes(axes, focus, panel, lane.genes, width)
        layout.write(title, MARGIN, top - 0.9, SMALL)
        if heading.labels:
            handles = list(map(legend_handle, lane.legend))
            look: dict[str, Any] = {"fontsize": SMALL, "borderpad": 0.15, "labelspacing": 0.2}
            add_legend(axes, handles, heading.labels, heading.columns, **look)
        if lane is not panel.lanes[-1]:
            axes.set_xticks([])
            axes.spines["bottom"].set_visible(False)
        top += stretch * height
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.set_xlabel(shortened(panel.position_label, width))
    return top + 7.5


def _height(lane: Lane) -> float:
    if lane.name == "genes":
        return _GENE_ROWS * _GENE_ROW + 2.5
    return _LANE * lane.height if lane.curves or lane.bands else _STRIP


def _around(focus: Focus) -> TrackPanel:
    """Cut the track panel down to the longest stretch and its flanks."""
    pair = focus.pair
    start, end = focus.stretches[0]
    flank = max(_LEAST_FLANK * pair.resolution, (end - start) / 2)
    loci = loci_in(pair, start - flank, end + flank)

    def cut(part: Any) -> Any:
        values = {each.name: getattr(part, each.name) for each in fields(part)}
        changes = {k: v[loci] for k, v in values.items() if isinstance(v, np.ndarray)}
        if values.get("colour") in _PRINTED:
            changes["colour"] = _PRINTED[part.colour]
        return replace(part, **changes)

    def in_view(shadings: tuple[Shading, ...]) -> Iterator[Shading]:
        for shading in shadings:
            # The shade of the focus takes the place of those of the regions.
            near = (each for each in shading.spans if _touches(each, start - flank, end + flank))
            if spans := tuple(span for span in near if not span.site):
                yield replace(shading, spans=spans)

    panel = track_panel(focus.section)
    lanes = [
        replace(
            lane,
            curves=tuple(map(cut, lane.curves)),
            bands=tuple(map(cut, lane.bands)),
            markers=(),
            shadings=tuple(in_view(lane.shadings)),
        )
        for lane in panel.lanes
    ]
    moves = [curve.values for curve in lanes[0].curves] + [band.high for band in lanes[0].bands]
    lanes[0] = replace(lanes[0], limits=(0, 1.1 * np.nanmax(moves, initial=LEAST_TOP)))
    breaks = (np.flatnonzero(pair.breaks(loci)) + 1).tolist()
    return replace(cut(panel), breaks=breaks, lanes=tuple(lanes))


def _touches(span: Span, start: float, end: float) -> bool:
    return span.end > start and span.start < end


class _Heading(NamedTuple):
    """A lane's title, and the labels of its legend in so many columns."""

    title: str
    labels: list[str]
    columns: int

    @classmethod
    def of(cls, lane: Lane, width: float) -> _Heading:
        title = shortened(lane.title, (0.45 if lane.legend else 1) * width, SMALL)
        room = width - width_of(title, SMALL) - 3
        return cls(title, *fitted_legend([key.label for key in lane.legend], room, SMALL))

    @property
    def height(self) -> float:
        return _TITLE + _LEGEND_ROW * (max(len(self.labels) - 1, 0) // self.columns)


def _draw_genes(
    axes: Axes, focus: Focus, panel: TrackPanel, genes: tuple[Span, ...], width: float
) -> str:
    """Draw every gene along the bottom, name those that have room, and give the lane's title."""
    first, last = panel.limits
    start, end = focus.stretches[0]
    inside = [gene for gene in genes if _touches(gene, first, last)]
    inside.sort(key=lambda gene: (gene.text != focus.name, is_catalogue_number(gene.text)))
    own = [gene for gene in inside if _touches(gene, start, end)]
    beside = [gene for gene in inside if not _touches(gene, start, end)]
    tried = own[:_MOST_TRIED] + beside[:_MOST_TRIED]
    inside = tried + own[_MOST_TRIED:] + beside[_MOST_TRIED:]
    bars = np.reshape([(gene.start, gene.end) for gene in inside], (-1, 2)).clip(first, last)
    bars = bars / panel.unit_size
    limits = first / panel.unit_size, last / panel.unit_size
    millimetre = (limits[1] - limits[0]) / width
    fonts: list[dict[str, Any]] = [
        {"style": "italic", "weight": "bold" if gene.text == focus.name else "normal"}
        for gene in tried
    ]
    names = [
        shortened(gene.text, width / 2, SMALL, **font)
        for gene, font in zip(inside, fonts, strict=False)
    ]
    extents = []
    for name, font, (left, right) in zip(names, fonts, bars, strict=False):
        half = max(width_of(name, SMALL, **font) * millimetre, right - left) / 2 + 0.5 * millimetre
        extents.append(((left + right) / 2 - half, (left + right) / 2 + half))
    placed = list(place_texts(extents, limits, _GENE_ROWS))
    axes.set_ylim(_GENE_ROWS + 0.65, 0)
    _draw_bars(axes, bars, np.full(len(bars), _GENE_ROWS + 0.3), palette.NEUTRAL)
    _draw_bars(axes, bars[[k for k, _, _ in placed]], [row + 0.85 for _, row, _ in placed], INK)
    for k, row, left in placed:
        middle = left + (extents[k][1] - extents[k][0]) / 2
        axes.text(middle, row + 0.63, names[k], size=SMALL, ha="center", **fonts[k])
    if not inside:
        return "Genes (none here)"
    return (
        "Genes" if len(placed) == len(inside) else f"Genes ({len(placed)} of {len(inside)} named)"
    )


def _draw_bars(axes: Axes, bars: np.ndarray, heights: Any, colour: str) -> None:
    """Draw genes as one line with breaks. Its caps keep a short gene in sight."""
    across = np.column_stack([bars, np.full(len(bars), np.nan)]).ravel()
    look: dict[str, Any] = {
        "lw": 1.2,
        "snap": False,
        "solid_capstyle": "projecting",
        "scalex": False,
        "scaley": False,
    }
    axes.plot(across, np.repeat(heights, 3), color=colour, **look)
