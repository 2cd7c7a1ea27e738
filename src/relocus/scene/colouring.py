"""List what the beads can be coloured by, and give each colouring its values and scale."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from napari.utils import Colormap
from napari.utils.colormaps.standardize_color import rgb_to_hex, transform_color

from relocus.core.model.categories import UNLABELLED
from relocus.core.model.region_tests import RegionTest
from relocus.core.store.view_state import RELOCALIZATION
from relocus.report import palette
from relocus.report.directions import DIRECTIONS
from relocus.report.effects import LEAST_TOP, leading_regions, significance, where_counted
from relocus.report.scales import usual_range
from relocus.report.units import position_unit
from relocus.results.comparison import Comparison
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene.geometry import between

DIRECTION = "direction"
EFFECT = "effect"
SIGNIFICANCE = "significance"
STABILITY = "stability"
POSITION = "position"
CONDITION = "condition"
# Loci that are set aside have no value in these.
OF_MOVES = (DIRECTION, RELOCALIZATION, EFFECT, SIGNIFICANCE, STABILITY)
QUIET = "#969da6"  # for loci that did not move
MOVED = (QUIET, "#c4bf9f", *palette.RISING[2:])
_LEAST_DECADES = 3  # of q, at the scale's top
_WEAK_FADING = 0.62  # of a region that is not among the strongest


@dataclass(frozen=True, eq=False)
class Colouring:
    """A colouring maps ``values`` to colours: (K, n) for each condition, or (1, n) for all.

    With ``categories``, the values number those from 0, and ``scale`` has a colour for each.
    ``fading`` takes each locus so far toward grey.
    """

    values: np.ndarray
    limits: tuple[float, float]
    scale: tuple[str, ...]
    caption: str
    categories: tuple[str, ...] = ()
    fading: np.ndarray | None = None

    def at(self, blend: float) -> np.ndarray:
        """Give the values in the first condition (0), in the next (1), or between two."""
        if len(self.values) == 1:
            return self.values[0]
        nearest = self.values[round(blend)]
        if self.categories:
            return nearest
        values = between(self.values, blend)
        return np.where(np.isnan(values), nearest, values)

    def rgba(self, blend: float) -> np.ndarray:
        """Give each locus's colour."""
        values = self.at(blend)
        if self.categories:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            colours = transform_color([*self.scale, palette.UNKNOWN])[codes]
        else:
            low, high = self.limits
            colours = colormap(self.scale).map(np.clip((values - low) / (high - low), 0, 1))
        if self.fading is not None:
            colours += self.fading[:, np.newaxis] * (transform_color(QUIET) - colours)
        return colours

    def word(self, locus: int, blend: float) -> str:
        """Write one locus's value."""
        if np.isnan(value := self.at(blend)[locus]):
            return "none"
        return self.categories[int(value)] if self.categories else f"{value:.3g}"

    @property
    def keys(self) -> tuple[tuple[str, str], ...]:
        """Give the words and colours of a legend: the categories in use, or round values."""
        if self.categories:
            used = np.unique(self.values[np.isfinite(self.values)]).astype(int)
            return tuple((self.categories[k], self.scale[k]) for k in used)
        low, high = self.limits
        ticks = round_values(low, high)
        colours = rgb_to_hex(colormap(self.scale).map((ticks - low) / (high - low)))
        return tuple((f"{tick:g}", str(c)) for tick, c in zip(ticks, colours, strict=True))


def round_values(low: float, high: float) -> np.ndarray:
    """Choose three to six evenly spaced, round values from ``low`` to ``high``."""
    least = (high - low) / 5.001
    decade = 10 ** np.floor(np.log10(least))
    step = next(step * decade for step in (1, 2, 2.5, 5, 10) if step * decade >= least)
    return step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) + 0


def categorical(
    codes: np.ndarray, colours: dict[str, str], caption: str, fading: np.ndarray | None = None
) -> Colouring:
    """Colour by ``codes``, which number the categories that ``colours`` names."""
    scale = tuple(colours.values())
    return Colouring(codes, (0, len(scale) - 1), scale, caption, tuple(colours), fading)


@cache
def colormap(scale: tuple[str, ...]) -> Colormap:
    return Colormap(list(scale), name=f"relocus {scale[0]}", nan_color=palette.UNKNOWN)


def colourings(pair: Pair, searched: RegionTest | None) -> list[str]:
    tested = [SIGNIFICANCE] if searched else []
    if searched and searched.tests_loci:
        tested.insert(0, EFFECT)
    if searched and np.isfinite(searched.loci["stability"].to_numpy()).any():
        tested.append(STABILITY)
    called = [DIRECTION] if searched else []
    return [*called, RELOCALIZATION, *tested, POSITION, CONDITION, *pair.features, *pair.categories]


def colouring(result: Comparison, index: int, name: str) -> Colouring:
    """Make the colouring of this name, for the pair at ``index``."""
    pair = result.pairs[index]
    searched = result.searched[index] if isinstance(result, Regions) else None
    if name == DIRECTION and isinstance(result, Regions):
        return _direction(result, index)

    def own(values: np.ndarray, top: float, caption: str) -> Colouring:
        return Colouring(where_counted(pair, values)[np.newaxis], (0, top), MOVED, caption)

    if name == RELOCALIZATION:
        return in_radii(where_counted(pair, pair.relocalization)[np.newaxis], name)
    if name == EFFECT and searched:
        return in_radii(where_counted(pair, searched.loci["effect"])[np.newaxis], name)
    if name == SIGNIFICANCE and searched:
        decades = significance(searched)
        if searched.tests_loci:
            top = max(_LEAST_DECADES, np.ceil(decades.max()))
            return own(decades, top, "significance, as -log10 q of the locus")
        return own(decades, _LEAST_DECADES, "significance, as -log10 q of the locus's box")
    if name == STABILITY and searched:
        caption = "stability: how often a locus is in a significant box, over rotations"
        if searched.tests_loci:
            caption = "stability: the share of resampled reads in which a locus is called"
        return own(searched.loci["stability"].to_numpy(), 1, caption)
    if name == POSITION:
        unit, size = position_unit(pair)
        places = (pair.starts + pair.ends)[np.newaxis] / 2 / size
        limits = places.min(), places.max()
        return Colouring(places, limits, palette.ALONG, f"position, in {unit}")
    if name == CONDITION:
        sides = np.repeat([[0.0], [1.0]], len(pair.starts), axis=1)
        return Colouring(sides, (0, 1), palette.SIDES, "condition", pair.labels)
    if categories := pair.categories.get(name):
        codes = np.where(categories.codes == UNLABELLED, np.nan, categories.codes)[np.newaxis]
        colours = zip(categories.labels, palette.category_colours(categories), strict=True)
        return categorical(codes, dict(colours), name)
    return _feature(pair, name)


def in_radii(moves: np.ndarray, caption: str) -> Colouring:
    high = np.quantile(np.nan_to_num(moves).max(axis=0), 0.99)
    top = max(LEAST_TOP, np.ceil(high * 10) / 10)
    return Colouring(moves, (0, top), MOVED, f"{caption}, in radii")


def _direction(regions: Regions, index: int) -> Colouring:
    """Colour each region by where it went, and the strongest most strongly."""
    codes = list(map(list(DIRECTIONS).index, regions.table["direction"]))
    return by_region(regions, index, codes, dict(DIRECTIONS.values()), "move")


def by_region(
    regions: Regions, index: int, codes: list[int], colours: dict[str, str], caption: str
) -> Colouring:
    """Give each region the one of ``colours`` that its code numbers. Weak ones are pale."""
    searched = regions.searched[index]
    membership = searched.membership
    values = where_counted(regions.pairs[index], np.array([len(colours), *codes])[membership])
    colours = colours | {"in no region" if regions.hotspots_of else "no move found": QUIET}
    is_weak = (membership > 0) & ~np.isin(membership, leading_regions(searched))
    return categorical(values[np.newaxis], colours, caption, _WEAK_FADING * is_weak)


def residual_colouring(pair: Pair, residuals: np.ndarray) -> Colouring:
    """Colour FISH probes by their distance from the structure, on one scale for both conditions."""
    assert pair.fish is not None
    limits = 0, 1.5 * pair.fish.scale[:2].max()
    return Colouring(residuals[np.newaxis], limits, palette.RISING, "residual, in µm")


def _feature(pair: Pair, name: str) -> Colouring:
    values = pair.features[name].astype(float)
    caption = name
    if name == "compartment" and pair.compartments:
        is_oriented = pair.compartments.is_oriented
        caption += ", from inactive to active" if is_oriented else ", with an arbitrary sign"
    if table := pair.gene_tables.get(name):
        caption += f", as the mean {table.titles['value']} of the genes"
    if (track := pair.tracks_by_feature.get(name)) and track.is_mark:
        values /= np.array([[usual_range(side)[1] or 1] for side in values])  # their scales differ
        caption += ", as a share of each condition's high level"
    low, high = usual_range(values)
    if low < 0 < high:
        top = float(f"{max(-low, high):.1g}")  # a round number gets a key in the legend
        return Colouring(values, (-top, top), palette.SIGNED, caption)
    return Colouring(values, (low, high), palette.RISING, caption)
