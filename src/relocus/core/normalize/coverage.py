"""Which bins have enough coverage to be kept. Every mask in Relocus is made here."""

from collections.abc import Iterable

import numpy as np

from relocus.core.normalize.balance import IGNORED_DIAGONALS

_MIN_PIXELS = 5


def well_covered(coverage: np.ndarray, seen: np.ndarray, min_coverage: float) -> np.ndarray:
    """Mark the bins that are ``seen``, and reach ``min_coverage`` of the median of those."""
    if not seen.any():
        return seen
    return seen & (coverage >= min_coverage * np.median(coverage[seen]))


def covered_in_all(
    coverages: Iterable[tuple[np.ndarray, np.ndarray]], allowed: np.ndarray, min_coverage: float
) -> np.ndarray:
    """Mark the ``allowed`` bins that are well covered in every map, given its `far_coverage`."""
    kept = allowed.copy()
    for coverage, filled_pixels in coverages:
        kept &= well_covered(coverage, allowed & (filled_pixels >= _MIN_PIXELS), min_coverage)
    return kept


def far_coverage(rows: np.ndarray, diagonal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum and count each row's pixels, away from its own column, which ``diagonal`` gives."""
    columns = diagonal[:, np.newaxis] + np.arange(1 - IGNORED_DIAGONALS, IGNORED_DIAGONALS)
    near = np.take_along_axis(rows, columns % rows.shape[1], axis=1)
    near *= (columns >= 0) & (columns < rows.shape[1])
    filled = np.count_nonzero(rows, axis=1) - np.count_nonzero(near, axis=1)
    return rows.sum(axis=1, dtype=float) - near.sum(axis=1, dtype=float), filled
