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
_LEAST_FILLED = 0.25  # of the usual row's pixels
_LEAST_UNIT = 0.6  # of the step to which the values were rounded
_BANDS_PER_DOUBLING = 4
_LEAST_DECAY = 1.2  # times
_STEPS = 2  # more would fit the weights to the chance in each row
_AROUND = 5  # bins, across the square that gives a pixel its true enrichment
_MOST_BELOW = 3  # times; no bin is covered that much better than the usual one
_TINY = 1e-9
_OUTLIER = 5.0  # standard deviations, and as many reads


def estimated_weights(sample: Sample) -> np.ndarray | None:
    """Give the weights that make the noise Poisson; None if the values are not contacts."""
    filled = np.count_nonzero(sample.values, axis=1)
    # A nearly empty row shows its unit better by its least value than by its noise.
    rows = np.flatnonzero(
        filled >= max(_LEAST_PIXELS, _LEAST_FILLED * np.median(filled[filled > 0]))
    )
    is_column = np.isin(sample.columns, rows)
    columns = sample.columns[is_column]
    if len(columns) < 2 * _LEAST_PIXELS:
        return None
    values = sample.values[rows][:, is_column]
    separation = np.abs(rows[:, np.newaxis] - columns).astype(np.float32)
    counted = separation >= IGNORED_DIAGONALS
    far = separation >= separation.max() / 4
    near = counted & (separation < 2 * IGNORED_DIAGONALS)
    if values.mean(where=near) <= _LEAST_DECAY * values.mean(where=far):
        return None
    # The further from the diagonal, the fewer the reads, and the less of a difference is real.
    trust = np.minimum(separation / (separation.max() / 4), 1)
    trust[_filtered(~counted, np.ones(3)) > 0] = 0
    trust[[0, -1]] = 0
    trust[:, [0, -1]] = 0
    expected = _expected(values, separation, counted)
    found = _fitted_to_noise(values / expected, expected, trust, np.searchsorted(rows, columns))
    if found is None:
        return None
    step = 2 * sample.rounding
    if np.median(found) ** 2 < _LEAST_UNIT * step:
        # Rounding has biased the small values, and finer reads would show that as movement.
        return np.full(len(sample.values), np.sqrt(step))
    weights = np.full(len(sample.values), np.nan)
    weights[rows] = found
    return sample.least_as_one_read(weights)


def _fitted_to_noise(
    enrichment: np.ndarray, expected: np.ndarray, trust: np.ndarray, row_of_column: np.ndarray
) -> np.ndarray | None:
    """Scale each row's weight until its squared differences are as large as they should be."""
    squares = np.square(_filtered(enrichment, _DIFFERENCE))
    around = uniform_filter(enrichment, _AROUND)
    per_unit = _filtered(around / expected, _DIFFERENCE**2)
    unit = np.vdot(trust * expected, squares) / (np.vdot(trust * expected, per_unit) + _TINY)
    if not unit > _TINY * np.median(expected):
        return None
    weights = np.full(len(enrichment), np.sqrt(unit), np.float32)
    for _ in range(_STEPS):
        one_read = np.outer(weights, weights[row_of_column]) / expected
        variance = _filtered(one_read * around, _DIFFERENCE**2)
        most = _OUTLIER**2 * (variance + np.square(one_read))
        precision = trust / _filtered(one_read, _DIFFERENCE**2)
        seen = np.vecdot(precision, np.minimum(squares, most))
        due = np.vecdot(precision, variance)
        weights *= np.sqrt(np.divide(seen, due, out=np.ones_like(due), where=seen * due > 0))
        weights[[0, -1]] = weights[[1, -2]]
        usual = np.median(weights)
        weights = weights.clip(usual / _MOST_BELOW, None)
    return weights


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
