"""From the junctions within a chromosome to the rearrangements that made them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.model.artefacts import NO_PARTNER, Artefact, Kind
from relocus.core.model.bins import Bins
from relocus.core.normalize.artefacts.corners import AFTER, BEFORE, End, Junction
from relocus.core.normalize.artefacts.junctions import window_width

_KIND_OF_SIDES: dict[tuple[int, int], Kind] = {
    (BEFORE, BEFORE): "inversion",
    (AFTER, AFTER): "inversion",
    (BEFORE, AFTER): "deletion",
    (AFTER, BEFORE): "duplication",
}


def stretch(bins: Bins, first: int, stop: int) -> Interval:
    """Give the interval of the bins from ``first`` to before ``stop``."""
    return Interval(bins.chrom, int(bins.starts[first]), int(bins.ends[stop - 1]))


def around_cut(bins: Bins, cut: int) -> Interval:
    """Give the interval of the two bins that a ``cut`` parts."""
    return stretch(bins, max(cut - 1, 0), min(cut + 1, len(bins)))


def rearrangements(
    junctions: Sequence[Junction], is_cut: np.ndarray, bins: Bins, condition: str
) -> list[Artefact]:
    """Name the rearrangements behind ``junctions``, which come with the strongest first.

    ``is_cut`` marks where the chain may be broken. A stretch that only moved up to another leaves
    the junctions of an insertion too, but breaks nothing.
    """
    reach = window_width(bins) - 1
    named = []
    explained: list[Sequence[int]] = []

    def name(
        junction: Junction, kind: Kind, place: Interval, cuts: Sequence[int], partner: Interval
    ) -> None:
        ends = junction.first, junction.second
        if not any(_lie_at(ends, earlier, reach) for earlier in explained):
            explained.append(cuts)
            found = Artefact(kind, place, condition, "junction", junction.fold, junction.z)
            named.append(found._replace(partner=partner, differs=junction.differs))

    for junction, other in combinations(junctions, 2):
        cuts = _three_cuts(junction, other, reach)
        if cuts and (not junction.differs or is_cut.take(cuts, mode="clip").all()):
            # Two stretches changed places, and the shorter is said to have moved.
            left, middle, right = cuts
            is_left = middle - left <= right - middle
            moved = stretch(bins, left, middle) if is_left else stretch(bins, middle, right)
            name(junction, "insertion", moved, cuts, around_cut(bins, right if is_left else left))
    for junction in (each for each in junctions if each.stands_alone):
        first, second = junction.first, junction.second
        kind = _KIND_OF_SIDES[first.side, second.side]
        if kind == "deletion":  # its own bins may be masked
            place = Interval(bins.chrom, int(bins.ends[first.bin]), int(bins.starts[second.bin]))
        else:
            place = stretch(bins, first.cut, second.cut)
        name(junction, kind, place, (first.cut, second.cut), NO_PARTNER)
    return named


def _lie_at(ends: Sequence[End], cuts: Sequence[int], reach: int) -> bool:
    return all(any(abs(end.cut - cut) <= reach for cut in cuts) for end in ends)


def _three_cuts(junction: Junction, other: Junction, reach: int) -> list[int]:
    """Give the cuts of two junctions that use both sides of one breakpoint, and share no other."""
    own = junction.first, junction.second
    its = other.first, other.second
    for near, far in own, own[::-1]:
        for other_near, other_far in its, its[::-1]:
            meet = near.side != other_near.side and abs(near.cut - other_near.cut) <= reach
            cuts = sorted((near.cut, far.cut, other_far.cut))
            if meet and min(cuts[1] - cuts[0], cuts[2] - cuts[1]) > reach:
                return cuts
    return []
