"""Signs that a map of whole numbers holds no counts. Real structure gives none of them."""

import numpy as np

from relocus.core.normalize.units.sample import Sample

_WELL_COVERED = 0.5  # of the median row
_SCATTERED_ZEROS = 8
_ROWS_WITHOUT_ONES = 0.03
_FLAT = 0.003  # the spread of the row sums, over their median
_FACTORS = np.arange(1.05, 10, 0.0005)
_COMMON = 30  # pixels with one value
_LEAST_GAPS = 3  # between two such values
_SMALL_VALUES = 200


def common_factor(sample: Sample) -> float | None:
    """Find the factor by which all counts were multiplied and rounded, from the values it skips."""
    values = sample.values[(sample.values > 0) & (sample.values < _SMALL_VALUES)]
    counts = np.bincount(values.round().astype(np.intp), minlength=_SMALL_VALUES + 1)
    seen = np.flatnonzero(counts)
    is_common = counts[seen] >= _COMMON
    if np.sum(is_common[:-1] & is_common[1:] & (np.diff(seen) > 1)) < _LEAST_GAPS:
        return None
    reads = np.rint(seen / _FACTORS[:, np.newaxis])
    fitting = _FACTORS[(np.abs(reads * _FACTORS[:, np.newaxis] - seen) <= 0.51).all(axis=1)]
    return float(fitting[-1]) if len(fitting) else None


def lacks_ones(sample: Sample) -> bool:
    """Tell whether some rows have zeros strewn among their values, yet no pixel of one read."""
    sums = sample.values.sum(axis=1)
    usual = sums > _WELL_COVERED * np.median(sums[sums > 0])
    values = sample.values[np.ix_(usual, usual[sample.columns])]
    filled = values > 0
    zeros = np.count_nonzero(~filled[:, 1:-1] & filled[:, :-2] & filled[:, 2:], axis=1)
    strewn = (zeros >= _SCATTERED_ZEROS) & ~(values == 1).any(axis=1)
    return bool(strewn.mean() > _ROWS_WITHOUT_ONES)


def is_flat(sums: np.ndarray) -> bool:
    """Tell whether rows have more equal ``sums`` than coverage, or counting alone, would leave."""
    sums = sums[sums > 0]
    usual = np.median(sums)
    return bool(np.median(np.abs(sums - usual)) < max(_FLAT * usual, np.sqrt(usual) / 4))
