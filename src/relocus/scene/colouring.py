"""List what the beads can be coloured by, and give each colouring its values and scale."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from napari.utils import Colormap

from relocus.core.model.region_tests import RegionTest
from relocus.core.store.view_state import RELOCALIZATION
from relocus.report import palette
from relocus.report.effects import LEAST_TOP, significance, where_counted
from relocus.report.scales import usual_range
from relocus.report.units import position_unit
from relocus.results.pair import Pair

EFFECT = "effect"
SIGNIFICANCE = "significance"
STABILITY = "stability"
POSITION = "position"
CONDITION = "condition"
OF_MOVES = (RELOCALIZATION, EFFECT, SIGNIFICANCE, STABILITY)  # loci that are set aside have none
_LEAST_DECADES = 3  # of q, at the colour bar's top


@dataclass(frozen=True, eq=False)
class Colouring:
    """A colouring maps ``values`` to colours: (2, n) for A and B apart, or (1, n) for both."""

    values: np.ndarray
    limits: tuple[float, float]
    scale: tuple[str, ...]
    caption: str

    def at(self, blend: float) -> np.ndarray:
        """Give the values in structure A (0), in B (1), or interpolated between them."""
        a = self.values[0]
        b = self.values[-1]
        return a if blend == 0 else b if blend == 1 else a + blend * (b - a)

    def rgba(self, values: np.ndarray) -> np.ndarray:
        low, high = self.limits
        return colormap(self.scale).map(np.clip((values - low) / (high - low), 0, 1))


@cache
def colormap(scale: tuple[str, ...]) -> Colormap:
    return Colormap(list(scale), name=f"relocus {scale[0]}", nan_color=palette.UNKNOWN)


def colourings(pair: Pair, searched: RegionTest | None) -> list[str]:
    tested = [SIGNIFICANCE] if searched else []
    if searched and searched.tests_loci:
        tested.insert(0, EFFECT)
    if searched and np.isfinite(searched.loci["stability"].to_numpy()).any():
        tested.append(STABILITY)
    return [RELOCALIZATION, *tested, POSITION, CONDITION, *pair.features]


def colouring(pair: Pair, searched: RegionTest | None, name: str) -> Colouring:
    def own(values: np.ndarray, top: float, caption: str) -> Colouring:
        return Colouring(where_counted(pair, values)[np.newaxis], (0, top), palette.RISING, caption)

    def in_radii(values: np.ndarray) -> Colouring:
        high = np.quantile(np.nan_to_num(where_counted(pair, values)), 0.99)
        return own(values, max(LEAST_TOP, np.ceil(high * 10) / 10), f"{name}, in radii of gyration")

    if name == RELOCALIZATION:
        return in_radii(pair.relocalization)
    if name == EFFECT and searched:
        return in_radii(searched.loci["effect"].to_numpy())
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
        return Colouring(sides, (0, 1), palette.SIDES, "condition")
    return _feature(pair, name)


def _feature(pair: Pair, name: str) -> Colouring:
    values = pair.features[name].astype(float)
    caption = name
    if name == "compartment" and pair.compartments:
        caption += (
            " A (active) red, B blue" if pair.compartments.track else ", with an arbitrary sign"
        )
    if (track := pair.tracks_by_feature.get(name)) and track.is_mark:
        values /= np.array([[usual_range(side)[1] or 1] for side in values])  # their scales differ
        caption += ", as a share of each condition's high level"
    low, high = usual_range(values)
    if low < 0 < high:
        top = float(f"{max(-low, high):.1g}")  # a round number gets a tick on the colour bar
        return Colouring(values, (-top, top), palette.SIGNED, caption)
    return Colouring(values, (low, high), palette.RISING, caption)
