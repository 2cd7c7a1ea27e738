"""Which bins have enough coverage to be kept. Every mask in Relocus is made here."""

from collections.abc import Iterable

import numpy as np

from relocus.core.model.masked_bins import Masking
from relocus.core.normalize.balance import IGNORED_DIAGONALS

_MIN_PIXELS = 5


def well_covered(coverage: np.ndarray, seen: np.ndarray, min_coverage: float) -> np.ndarray:
    """Mark the bins that are ``seen``, and reach ``min_coverage`` of the median of those."""
    if not seen.any():
        return seen
    return seen & (coverage >= min_coverage * np.median(coverage[seen]))


def maskings_of(
    coverages: Iterable[tuple[np.ndarray, np.ndarray]], allowed: np.ndarray, min_coverage: float
) -> np.ndarray:
    """Give the `Masking` of each map and bin, from each map's `far_coverage`."""
    maskings = []
    for coverage, filled_pixels in coverages:
        seen = allowed & (filled_pixels >= _MIN_PIXELS)
        faults = {
            Masking.EXCLUDED: ~allowed,
            Masking.NO_CONTACTS: filled_pixels == 0,
            Masking.FEW_PIXELS: ~seen,
            Masking.LOW_COVERAGE: ~well_covered(coverage, seen, min_coverage),
        }
        maskings.append(np.select(list(faults.values()), list(faults), Masking.KEPT))
    return np.array(maskings, np.int8)


def far_coverage(rows: np.ndarray, diagonal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum and count each row's pixels, away from its own column, which ``diagonal`` gives."""
    columns = diagonal[:, np.newaxis] + np.arange(1 - IGNORED_DIAGONALS, IGNORED_DIAGONALS)
    near = np.take_along_axis(rows, columns % rows.shape[1], axis=1)
    near *= (columns >= 0) & (columns < rows.shape[1])
    filled = np.count_nonzero(rows, axis=1) - np.count_nonzero(near, axis=1)
    return rows.sum(axis=1, dtype=float) - near.sum(axis=1, dtype=float), filled
