"""The panels of a region's figure that show contacts: both maps, their ratio and the profile."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from relocus.core.base.genome import format_size
from relocus.core.model.contacts import Contacts
from relocus.report import palette
from relocus.report.focus import Focus
from relocus.report.lanes import place_texts
from relocus.report.layout import (
    LINE,
    MARGIN,
    PITCH,
    SIDE,
    SMALL,
    WIDTH,
    Layout,
    shortened,
    width_of,
)
from relocus.report.pyramid import Pyramid, build_pyramid
from relocus.report.scales import padded_range, usual_range
from relocus.report.style import INK

_ACROSS = 2 * PITCH + SIDE
_PROFILE_HEIGHT = 24  # millimetres
_MB = 1e6
_BINS_IN_VIEW = 640  # of a longer chromosome, a region's row would be too thin to see
_LEAST_READS = 20  # in the median pixel; with fewer, a ratio shows only noise
_LEAST_PIXELS = 60  # along a side
_MOST_PIXELS = 320
_last_pyramid: WeakKeyDictionary[Contacts, Pyramid] = WeakKeyDictionary()
_HEAT = LinearSegmentedColormap.from_list("heat", palette.HEAT).with_extremes(bad=palette.MASKED)
_RATIO = LinearSegmentedColormap.from_list(
    "ratio", [*palette.SIGNED[:2], "#fcfcfc", *palette.SIGNED[-2:]]
).with_extremes(bad=palette.MASKED)


def pyramid_of(contacts: Contacts) -> Pyramid:
    """Balance a chromosome's maps once for all of its figures."""
    if (pyramid := _last_pyramid.get(contacts)) is None:
        _last_pyramid.clear()
        pyramid = _last_pyramid[contacts] = build_pyramid(contacts)
    return pyramid


def draw_maps(layout: Layout, focus: Focus, pyramid: Pyramid, top: float) -> float:
    """Draw a row of both maps and their log ratio, and give its bottom."""
    level, shown = _view(focus, pyramid)
    tile = pyramid.tile(level, shown, shown)
    size = pyramid.resolution * 2**level
    low, high = (
        pyramid.first * pyramid.resolution + size * np.array([shown.start, shown.stop])
    ) / _MB
    maps = tile[:2] - np.log10(pyramid.decay[1])
    floor, ceiling = usual_range(maps)
    if level == 0:  # the diagonal is not kept, and would pass for masked bins
        (placed,) = np.nonzero(np.isfinite(maps[0]).any(axis=0))
        maps[:, placed, placed] = ceiling
        tile[2, placed, placed] = 0
    reach = max(1, np.round(usual_range(np.abs(tile[2]))[1]))
    first, second = focus.pair.labels
    room = (SIDE - 12) / 2
    panels = (
        ("first map", first, maps[0], _HEAT, floor, ceiling),
        ("second map", second, maps[1], _HEAT, floor, ceiling),
        (
            "ratio",
            f"{shortened(second, room)} over {shortened(first, room)}",
            tile[2],
            _RATIO,
            -reach,
            reach,
        ),
    )
    images = []
    for column, (name, title, values, colours, least, most) in enumerate(panels):
        left = MARGIN + column * PITCH
        layout.column_heading(title, column, top)
        axes = layout.axes(name, left, top + 6, SIDE, SIDE)
        scale: dict[str, Any] = {"vmin": least, "vmax": most, "extent": (low, high, high, low)}
        images.append(axes.imshow(values, colours, aspect="auto", interpolation="none", **scale))
        _frame_map(axes, focus, low, high)
        if column == 0:
            axes.set_ylabel(axes.get_xlabel())
    top += 6 + SIDE + 9
    label = f"Normalized contacts at {format_size(size)}, as a share of those between neighbours"
    bar = layout.colour_bar(images[0], label, MARGIN, top, 30)
    ticks = _round_logarithms(floor, ceiling)
    bar.set_xticks(np.log10(ticks), [f"{tick:g}" for tick in ticks])
    bar = layout.colour_bar(images[2], "log2 ratio", MARGIN + 2 * PITCH, top, 30)
    bar.set_xticks([-reach, 0, reach], [f"\N{MINUS SIGN}{reach:g}", "0", f"+{reach:g}"])
    return top + 7


def _view(focus: Focus, pyramid: Pyramid) -> tuple[int, slice]:
    """Choose the finest level that has the reads for a ratio, and its pixels around the focus."""
    start, end = np.array(focus.stretches[0]) / pyramid.resolution - pyramid.first
    width = min(pyramid.n_bins, max(_BINS_IN_VIEW, 2 * (end - start)))
    left = np.clip((start + end - width) / 2, 0, pyramid.n_bins - width)
    for level in range(pyramid.level_for(width, _MOST_PIXELS), len(pyramid.levels)):
        shown = slice(int(left / 2**level), int(np.ceil((left + width) / 2**level)))
        expected = pyramid.levels[level][1, :, shown, shown].min(axis=0)
        is_deep = expected.any() and np.median(expected[expected > 0]) >= _LEAST_READS
        if is_deep or len(expected) < 2 * _LEAST_PIXELS:
            break
    return level, shown


def _round_logarithms(low: float, high: float) -> np.ndarray:
    """Give a few round numbers whose logarithms lie between two others."""
    powers = 10.0 ** np.arange(np.floor(low), np.ceil(high) + 1)
    for steps in (1,), (1, 3), (1, 2, 5):
        ticks = np.outer(powers, steps).ravel()
        ticks = ticks[(ticks >= 10**low) & (ticks <= 10**high)]
        if len(ticks) > 1:
            break
    return ticks


def _frame_map(axes: Axes, focus: Focus, low: float, high: float) -> None:
    """Give a map its axes, and point at the focus from outside, where no contact is hidden."""
    axes.spines[:].set(visible=True, linewidth=0.4)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(*round_ticks(low, high, most=6))
    axes.set(xlim=(low, high), ylim=(high, low))
    axes.set_xlabel(f"{shortened(focus.pair.chrom, 30)} (Mb)")
    middles = np.mean(focus.stretches, axis=1) / _MB
    middles = middles[(middles > low) & (middles < high)]
    outside = np.full(len(middles), 1.02)
    look: dict[str, Any] = {
        "color": INK,
        "ms": 3.2,
        "mew": 0,
        "clip_on": False,
        "scalex": False,
        "scaley": False,
    }
    axes.plot(middles, outside, "v", transform=axes.get_xaxis_transform(), **look)
    axes.plot(outside - 0.003, middles, "<", transform=axes.get_yaxis_transform(), **look)


def draw_profile(layout: Layout, focus: Focus, pyramid: Pyramid, top: float) -> float:
    """Draw what the focus touches along the chromosome in each condition, and give the bottom."""
    pair = focus.pair
    title = f"Contact profile of {shortened(focus.in_words, 30)}"
    layout.heading(title, 1, top, WIDTH / 2)
    entries = list(zip(pair.labels, palette.PRINTED_SIDES, strict=True))
    layout.key(entries, MARGIN + WIDTH / 2, top + LINE, _ACROSS - WIDTH / 2, to_the_right=True)
    axes = layout.axes("profile", MARGIN, top + 5, _ACROSS, _PROFILE_HEIGHT)
    places, profiles = pyramid.profile(pair.starts[focus.loci])
    places = places * pyramid.resolution / _MB
    shade(axes, focus, _MB)
    axes.axhline(0, color=palette.NEUTRAL, lw=0.4)
    for own, other, colour in zip(profiles, profiles[::-1], palette.PRINTED_SIDES, strict=True):
        axes.fill_between(places, other, np.maximum(own, other), color=colour, alpha=0.18, lw=0)
        axes.plot(places, own, color=colour, lw=0.9)
    low, high = padded_range(profiles.ravel())
    axes.set(xlim=(pair.starts[0] / _MB, pair.ends[-1] / _MB), ylim=(low, high))
    if _mark_partners(axes, focus):
        axes.set_ylim(low, high + 0.22 * (high - low))
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    axes.ticklabel_format(useOffset=False)
    axes.set_xlabel(f"Position on {shortened(pair.chrom, 60)} (Mb)")
    axes.set_ylabel("log2 obs./exp.")
    return top + 5 + _PROFILE_HEIGHT + 8


def _mark_partners(axes: Axes, focus: Focus) -> bool:
    """Mark the stretches that the focus came closer to and left, and say if any is in view."""
    left, right = axes.get_xlim()
    shown = [each for each in focus.partners if left < (each.start + each.end) / 2 / _MB < right]
    above = axes.get_xaxis_transform()
    extents = []
    for partner in shown:
        start, end = np.clip(np.array([partner.start, partner.end]) / _MB, left, right)
        colour = palette.PRINTED_SIDES[partner.is_closer]
        axes.plot(
            [start, end], [0.86, 0.86], color=colour, lw=2, solid_capstyle="butt", transform=above
        )
        half = (width_of(partner.word, SMALL) / 2 + 0.4) * (right - left) / _ACROSS
        extents.append(((start + end) / 2 - half, (start + end) / 2 + half))
    for k, _, start in place_texts(extents, (left, right), 1):
        middle = start + (extents[k][1] - extents[k][0]) / 2
        axes.text(middle, 0.905, shown[k].word, size=SMALL, ha="center", transform=above)
    return bool(shown)


def round_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    """Give the places and the labels of an axis's ticks."""
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    inside = [tick for tick in ticks if low <= tick <= high]
    return inside, [f"{tick:.8g}".replace("-", "\N{MINUS SIGN}") for tick in inside]


def shade(axes: Axes, focus: Focus, unit_size: float) -> None:
    """Shade the stretches of the focus. An edge keeps a short one in sight."""
    spans = [(start / unit_size, (end - start) / unit_size) for start, end in focus.stretches]
    look: dict[str, Any] = {"color": palette.FOCUS, "lw": 0.5, "zorder": -1}
    axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), **look)
