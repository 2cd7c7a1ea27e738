"""Junctions within one chromosome: distant loci that touch as neighbours do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.normalize.artefacts.corners import (
    BoxSums,
    Junction,
    in_every_direction,
    strongest,
)
from relocus.core.normalize.balance import IGNORED_DIAGONALS, coverage_weights, sum_by_class

WINDOW = 500_000  # the side of a junction's square, in base pairs
WINDOW_BINS = (3, 25)  # and its limits in bins
MIN_SPAN = 1_000_000  # closer ends look like the corner of a domain
MIN_DOSE = 0.25  # the extra contacts, as a share of those of true neighbours
MIN_FOLD = 2.0  # over P(s); also the least sharpness
MAX_FADED = 0.7  # the extra contacts one square further out, as a share
MIN_FOLD_OVER_OTHER = 3.0  # also the least sharpness, against the other map
MIN_SHARED_FOLD = 10.0  # also the least sharpness, where no map serves as a control
MIN_Z = 8.0


def window_width(bins: Bins) -> int:
    return int(np.clip(round(WINDOW / bins.resolution), *WINDOW_BINS))


@dataclass(frozen=True, eq=False)
class CisMap:
    """A map's ``reads`` away from the diagonal, and those that coverage and P(s) make ``expected``.

    ``neighbours`` is the balanced contact in a square that spans a point of the unbroken chain.
    """

    reads: np.ndarray
    expected: np.ndarray
    coverage: np.ndarray
    neighbours: float

    @classmethod
    def of(cls, matrix: np.ndarray, bins: Bins) -> Self:
        separation = bins.pixel_classes()
        coverage = 1 / coverage_weights(matrix, separation)
        exposure = np.outer(coverage, coverage)
        reads = matrix * (separation >= IGNORED_DIAGONALS)
        exposed = sum_by_class(exposure, separation)
        decay = sum_by_class(reads, separation) / np.where(exposed > 0, exposed, 1)
        offsets = np.arange(window_width(bins))
        across = (np.add.outer(offsets, offsets) + 1).clip(IGNORED_DIAGONALS, len(decay) - 1)
        return cls(reads, exposure * decay[separation], coverage, float(decay[across].mean()))

    def fold(self, square: tuple[slice, slice]) -> float:
        return float((self.reads[square].sum() + 1) / (self.expected[square].sum() + 1))


def cis_junctions(own: CisMap, other: CisMap, bins: Bins) -> list[Junction]:
    """Find the junctions of ``own``, and tell from ``other`` which of them differ."""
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
            if span >= MIN_SPAN and (confirmed := _confirmed(junction, own, other, width)):
                scored.append((score, confirmed))
    return strongest(scored, width)


def _confirmed(junction: Junction, own: CisMap, other: CisMap, width: int) -> Junction | None:
    """Hold a corner against the other map, or else against the bar for one that both have."""
    first, second = junction.first, junction.second
    square = first.window(width), second.window(width)
    beside = (first.opposite.window(width), square[1]), (square[0], second.opposite.window(width))
    over_other, *sides = (own.fold(each) / other.fold(each) for each in (square, *beside))
    if over_other >= MIN_FOLD_OVER_OTHER * max(1, *sides):
        variance = sum(1 / (each.reads[square].sum() + 1) for each in (own, other))
        junction = junction._replace(fold=over_other, z=np.log(over_other) / np.sqrt(variance))
    elif own.fold(square) >= MIN_SHARED_FOLD * max(1, *map(own.fold, beside)):
        junction = junction._replace(differs=bool(over_other >= MIN_FOLD_OVER_OTHER))
    else:
        return None
    is_filled = _is_filled(own.reads[square], own.expected[square])
    return junction if is_filled and junction.z >= MIN_Z else None


def _is_filled(observed: np.ndarray, expected: np.ndarray) -> bool:
    """Tell whether most rows and most columns are rich, as those of a mismapped bin are not."""
    return all(
        np.median(observed.sum(axis=axis) - MIN_FOLD * expected.sum(axis=axis)) > 0
        for axis in (0, 1)
    )
