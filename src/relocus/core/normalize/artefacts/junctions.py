"""Junctions within one chromosome: distant loci that touch as neighbours do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.normalize.artefacts.corners import (
    AFTER,
    BEFORE,
    BoxSums,
    End,
    Junction,
    in_every_direction,
    strongest,
)
from relocus.core.normalize.artefacts.spread import robust_sd
from relocus.core.normalize.balance import IGNORED_DIAGONALS, expected_contacts

WINDOW = 500_000  # the side of a junction's square, in base pairs
WINDOW_BINS = (3, 25)  # and its limits in bins
MIN_SPAN = 1_000_000  # closer ends look like the corner of a domain
MIN_DOSE = 0.25  # the extra contacts, as a share of those of true neighbours
MIN_FOLD = 2.0  # over P(s); also the least sharpness
MIN_PEAK = 1.15  # the contact in the inner quarter of the square, over that in all of it
MAX_FADED = 0.7  # the extra contacts one square further out, as a share
MIN_FOLD_OVER_OTHER = 3.0  # also the least sharpness, against the other map
MIN_DOSE_OVER_OTHER = 2.0  # random ligations flatten the other map's fold, but not its dose
MIN_MIRROR = 2.0  # the sharpness of an inversion's second corner
MIN_LOSS = 1.4  # the step in coverage at each edge of a deletion
MIN_GAIN = 1.2  # and of a duplication
MIN_STEP_Z = 3.0
MIN_SHARED = 6.0  # the sharpness of a corner that has no control
STARK = 10.0  # the fold and the sharpness of a junction with no second mark
MIN_Z = 8.0
_NEAR_DIAGONALS = 3  # one more than some programs leave empty


def window_width(bins: Bins) -> int:
    return int(np.clip(round(WINDOW / bins.resolution), *WINDOW_BINS))


@dataclass(frozen=True, eq=False)
class CisMap:
    """A map's ``reads`` away from the diagonal, and those that coverage and P(s) make ``expected``.

    Attributes
    ----------
    near
        Each bin's reads on and by the diagonal, which follow its copy number and not its place.
    neighbours
        The balanced contact in a square that spans a point of the unbroken chain.
    """

    bins: Bins
    reads: np.ndarray
    expected: np.ndarray
    coverage: np.ndarray
    near: np.ndarray
    neighbours: float

    @classmethod
    def of(cls, matrix: np.ndarray, total: np.ndarray, bins: Bins) -> Self:
        """Measure a map with an empty diagonal. Each bin's ``total`` includes the diagonal."""
        near = total - matrix.sum(axis=1)
        for offset in range(1, _NEAR_DIAGONALS):
            near[offset:] += matrix.diagonal(offset)
            near[:-offset] += matrix.diagonal(offset)
        separation = bins.pixel_classes()
        weights, decay = expected_contacts(matrix, bins, smooth=True, balance="coverage")
        decay[:IGNORED_DIAGONALS] = 0
        coverage = 1 / weights
        offsets = np.arange(window_width(bins))
        across = (np.add.outer(offsets, offsets) + 1).clip(IGNORED_DIAGONALS, len(decay) - 1)
        return cls(
            bins=bins,
            reads=matrix * (separation >= IGNORED_DIAGONALS),
            expected=np.outer(coverage, coverage) * decay[separation],
            coverage=coverage,
            near=near.clip(0, total),
            neighbours=float(decay[across].mean()),
        )

    def square(self, down: End, right: End) -> tuple[slice, slice]:
        width = window_width(self.bins)
        return down.window(width), right.window(width)

    def fold(self, down: End, right: End) -> float:
        """Give observed/expected in the square that two ends lead up to."""
        square = self.square(down, right)
        return float((self.reads[square].sum() + 1) / (self.expected[square].sum() + 1))

    def dose(self, down: End, right: End) -> float:
        """Give the extra contacts in that square, as a share of those of true neighbours."""
        rows, columns = square = self.square(down, right)
        exposure = self.coverage[rows].sum() * self.coverage[columns].sum()
        extra = (self.reads[square] - self.expected[square]).sum()
        return float(extra / (exposure * self.neighbours))


def cis_junctions(own: CisMap, others: Sequence[CisMap]) -> list[Junction]:
    """Find the junctions of ``own``, and tell which of them any of the ``others`` lacks."""
    bins = own.bins
    width = window_width(bins)
    observed = BoxSums(own.reads, width)
    expected = BoxSums(own.expected, width)
    covered = np.convolve(own.coverage, np.ones(width), "valid")
    usual = expected.whole()
    least = usual + np.outer(MIN_DOSE * own.neighbours * covered, covered)
    rows, columns = np.nonzero(observed.whole() > np.maximum(MIN_FOLD * usual, least))
    is_upper = columns - rows >= width
    scored = []
    for squares in in_every_direction(rows[is_upper], columns[is_upper]):
        further = squares.excess(observed, expected, (1, 1))
        fades = further <= MAX_FADED * squares.excess(observed, expected)
        corners = squares.take(fades & (squares.sharpness(observed, expected) >= MIN_FOLD))
        scores = corners.prominence(observed, expected)
        for score, junction in zip(scores, corners.junctions(observed, expected), strict=True):
            span = bins.starts[junction.second.bin] - bins.starts[junction.first.bin]
            if span >= MIN_SPAN and (confirmed := _confirmed(junction, own, others)):
                scored.append((score, confirmed))
    return strongest(scored, width)


def _confirmed(junction: Junction, own: CisMap, others: Sequence[CisMap]) -> Junction | None:
    """Hold a corner against the map that has least of it, or else against the bar for all."""
    first, second = junction.first, junction.second
    other = min(others, key=lambda each: each.fold(first, second))

    def over_other(down: End, right: End) -> float:
        return own.fold(down, right) / other.fold(down, right)

    def sharpness(fold: Callable[[End, End], float], down: End, right: End) -> float:
        return fold(down, right) / max(1, fold(down.opposite, right), fold(down, right.opposite))

    square = own.square(first, second)
    is_new = own.dose(first, second) >= MIN_DOSE_OVER_OTHER * other.dose(first, second)
    if is_new and sharpness(over_other, first, second) >= MIN_FOLD_OVER_OTHER:
        fold = over_other(first, second)
        variance = sum(1 / (each.reads[square].sum() + 1) for each in (own, other))
        junction = junction._replace(fold=fold, z=np.log(fold) / np.sqrt(variance))
        is_mirrored = sharpness(over_other, first.opposite, second.opposite) >= MIN_MIRROR
    elif sharpness(own.fold, first, second) >= MIN_SHARED:
        differs = is_new and over_other(first, second) >= MIN_FOLD_OVER_OTHER
        junction = junction._replace(differs=differs)
        is_mirrored = sharpness(own.fold, first.opposite, second.opposite) >= MIN_SHARED
    else:
        return None
    is_filled = _is_filled(own.reads[square], own.expected[square])
    if junction.z < MIN_Z or not is_filled or not _peaks_at_corner(junction, own):
        return None
    is_inverted = first.side == second.side
    is_borne_out = is_mirrored if is_inverted else _copies_agree(junction, own, other)
    return junction._replace(
        stands_alone=is_borne_out or (junction.differs and _is_stark(junction, own))
    )


def _peaks_at_corner(junction: Junction, own: CisMap) -> bool:
    """Tell whether the square is richest by the breakpoints, where a fold's is in its middle."""

    def balanced(width: int) -> float:
        rows = junction.first.window(width)
        columns = junction.second.window(width)
        exposure = own.coverage[rows].sum() * own.coverage[columns].sum()
        return own.reads[rows, columns].sum() / exposure

    width = window_width(own.bins)
    return balanced((width + 1) // 2) >= MIN_PEAK * balanced(width)


def _copies_agree(junction: Junction, own: CisMap, other: CisMap) -> bool:
    """Tell whether coverage falls within a deletion's junction, or rises within a duplication's."""
    first, second = junction.first, junction.second
    starts = own.bins.starts
    inside = np.arange(first.cut, second.cut)
    if 2 * len(inside) * own.bins.resolution < starts[second.bin] - starts[first.bin]:
        return first.side == BEFORE  # it is masked
    ratio = np.log((own.near + 1) / (other.near + 1))
    width = window_width(own.bins)
    rises = [
        np.median(ratio[inward.window(width)]) - np.median(ratio[inward.opposite.window(width)])
        for inward in (End(first.cut, AFTER), End(second.cut, BEFORE))
        if 0 < inward.cut < len(ratio)
    ]
    # In a rough library, windows this short differ by chance.
    error = robust_sd(np.diff(ratio)) / np.sqrt(width)
    least = max(np.log(MIN_LOSS if first.side == BEFORE else MIN_GAIN), MIN_STEP_Z * error)
    return bool(rises) and all(first.side * rise >= least for rise in rises)


def _is_stark(junction: Junction, own: CisMap) -> bool:
    """Tell whether a corner is too sharp, and reaches too far along the chain, to be a fold."""
    first, second = junction.first, junction.second
    width = window_width(own.bins)
    further = [
        End(end.cut + steps * end.side * width, end.side)
        for end in (first, second)
        for steps in (1, 2)
    ]
    tail = min(own.fold(down, right) for down in further[:2] for right in further[2:])
    beside = max(1, own.fold(first.opposite, second), own.fold(first, second.opposite))
    return (
        min(junction.fold, own.fold(first, second) / beside) >= STARK and tail >= MIN_FOLD * beside
    )


def _is_filled(observed: np.ndarray, expected: np.ndarray) -> bool:
    """Tell whether most rows and most columns are rich, as those of a mismapped bin are not."""
    return all(
        np.median(observed.sum(axis=axis) - MIN_FOLD * expected.sum(axis=axis)) > 0
        for axis in (0, 1)
    )
