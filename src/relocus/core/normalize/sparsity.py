"""The resolution that sparse maps support."""

from collections.abc import Sequence

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.model.contacts import MIN_BINS
from relocus.core.normalize.balance import IGNORED_DIAGONALS

WANTED_READS_PER_BIN = 500
_PASSABLE_READS_PER_BIN = 100  # for maps that have no more at any resolution
_COARSER = (2, 4, 5, 10, 20, 25, 50, 100, 200)  # times


def supported_resolution(matrices: Sequence[np.ndarray] | np.ndarray, bins: Bins) -> int:
    """Give the finest resolution at which all of the (n, n) maps of reads have enough.

    That is the one of ``bins`` if they are not sparse, and 0 if no resolution would do.
    """
    factors = [each for each in _COARSER if len(bins) / each >= 2 * MIN_BINS]
    for enough in WANTED_READS_PER_BIN, _PASSABLE_READS_PER_BIN:
        for factor in 1, *factors:
            if all(_reads_per_bin(each, bins.numbers // factor) >= enough for each in matrices):
                return factor * bins.resolution
    return 0


def _reads_per_bin(matrix: np.ndarray, coarse: np.ndarray) -> float:
    """Give the median coverage, away from the diagonal, of the ``coarse`` bins that have any."""
    near_starts = np.searchsorted(coarse, coarse - IGNORED_DIAGONALS, side="right")
    near_stops = np.searchsorted(coarse, coarse + IGNORED_DIAGONALS)
    rows = zip(matrix, near_starts, near_stops, strict=True)
    coverage = np.bincount(
        coarse, [row[:start].sum() + row[stop:].sum() for row, start, stop in rows]
    )
    return float(np.median(coverage[coverage > 0])) if coverage.any() else 0.0
