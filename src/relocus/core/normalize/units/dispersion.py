"""Estimating weights from noise: a value of w(i) w(j) reads has w(i) w(j) times a count's variance.

The noise is what a second difference along both axes leaves of observed/expected. Real structure
from pixel to pixel counts as noise too, so a deep map comes out with too few reads, not too many.
"""

import numpy as np
from scipy.ndimage import correlate1d, uniform_filter

from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.units.sample import Sample

_DIFFERENCE = np.array([-0.5, 1, -0.5])
_LEAST_PIXELS = 5
_BANDS_PER_DOUBLING = 4
_LEAST_DECAY = 1.2  # times
_STEPS = 12
_OUTLIER = 5.0  # standard deviations, and as many reads


def estimated_weights(sample: Sample) -> np.ndarray | None:
    """Give the weights that make the noise Poisson; None if the values are not contacts."""
    rows = np.flatnonzero(np.count_nonzero(sample.values, axis=1) >= _LEAST_PIXELS)
    is_column = np.isin(sample.columns, rows)
    columns = sample.columns[is_column]
    if len(columns) < 2 * _LEAST_PIXELS:
        return None
    values = sample.values[np.ix_(rows, is_column)]
    separation = np.abs(rows[:, np.newaxis] - columns).astype(np.float32)
    counted = separation >= IGNORED_DIAGONALS
    far = separation >= separation.max() / 4
    near = counted & (separation < 2 * IGNORED_DIAGONALS)
    if values.mean(where=near) <= _LEAST_DECAY * values.mean(where=far):
        return None
    expected = _expected(values, separation, counted)
    enrichment = values / expected
    squares = np.square(_filtered(enrichment, _DIFFERENCE))
    per_unit = uniform_filter(enrichment, 5) / expected
    # The fewer the reads, the less of a difference is real.
    trust = _filtered(~counted, np.ones(3)) == 0
    trust[[0, -1]] = trust[:, [0, -1]] = False
    trust = trust * np.minimum(separation / (separation.max() / 4), 1) * expected
    own = np.searchsorted(rows, columns)
    found = np.full(len(rows), np.sqrt(np.vdot(trust, squares) / np.vdot(trust, per_unit) / 2.25))
    if not found[0] > 0:
        return None
    for _ in range(_STEPS):
        units = np.outer(found, found[own]).astype(np.float32)
        variance = _filtered(units * per_unit, _DIFFERENCE**2)
        most = _OUTLIER**2 * (variance + np.square(units / expected))
        relative = trust / units
        seen = np.vecdot(relative, np.minimum(squares, most))
        due = np.vecdot(relative, variance)
        found *= np.sqrt(np.divide(seen, due, out=np.ones_like(due), where=(due > 0) & (seen > 0)))
        found[[0, -1]] = found[[1, -2]]
    weights = np.full(len(sample.values), np.nan)
    weights[rows] = found
    return sample.least_as_one_read(weights)


def _filtered(matrix: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return correlate1d(correlate1d(matrix, taps, 0, np.float32), taps, 1)


def _expected(values: np.ndarray, separation: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Fit a factor for each row, each column and each band of separations."""
    bands = (_BANDS_PER_DOUBLING * np.log2(np.maximum(separation, 1))).astype(np.intp)
    tiny = values.mean() * 1e-3
    in_bands = np.bincount(bands.ravel(), values.ravel()) + tiny
    expected = np.ones_like(values)
    for _ in range(3):
        due = np.bincount(bands.ravel(), (expected * counted).ravel()) + tiny
        expected *= (in_bands / due)[bands]
        for axis in range(2):
            due = expected.sum(axis, where=counted, keepdims=True)
            expected *= (values.sum(axis, keepdims=True) + tiny) / (due + tiny)
    return expected
