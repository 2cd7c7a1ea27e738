"""Telling a map of logarithms from one of contacts, whether those are balanced or not."""

import numpy as np

from relocus.core.model.pixels import Pixels

_SAMPLED_VALUES = 100_000
_LARGEST_LOGARITHM = 32  # of four billion reads, to the base 2
_BASES = (np.e, 2, 10)
_LEAST_DISTINCT = 8  # values; fewer may be whole by chance
_FARTHEST = 32  # bins
_LEAST_FAR = 10
_LEAST_PEAK = 3  # a map that was balanced to sums of 1 stays below it
# The slope of P(s) is about -1, and -0.5 in mitosis. A map that does not fall at all is observed
# over expected, and is refused as that.
_SLOPES_OF_LOGARITHMS = (-0.35, -0.04)


def are_logarithms(pixels: Pixels, n_bins: int) -> bool:
    """Judge the first rows of a map on ``n_bins``."""
    values = pixels[2]
    if not len(values) or values.max() > _LARGEST_LOGARITHM:
        return False
    sample = values[:: 1 + len(values) // _SAMPLED_VALUES]
    if np.mean(sample != np.rint(sample)) < 0.25:
        return False
    distinct = np.unique(sample)
    return any(_are_whole(base**distinct) for base in _BASES) or _fall_slowly(pixels, n_bins)


def _are_whole(powers: np.ndarray) -> bool:
    """Tell counts plus 1. Text rounds a logarithm, so only the least powers can show them."""
    least = powers[(powers > 1.5) & (powers < 40)]
    is_whole = abs(least - np.rint(least)) < 0.1
    return len(np.unique(np.rint(least))) >= _LEAST_DISTINCT and is_whole.mean() > 0.95


def _fall_slowly(pixels: Pixels, n_bins: int) -> bool:
    """Tell the logarithms of balanced values, by how little they fall with distance."""
    rows, columns, values = pixels
    covered = np.bincount(np.append(rows, columns), np.tile(values, 2), n_bins) > 0
    farthest = min(_FARTHEST, int(covered.sum()) // 2)
    if farthest < _LEAST_FAR or values.max() < _LEAST_PEAK:
        return False
    was_read = covered & (np.arange(n_bins) <= np.minimum(rows, columns).max())
    sums = np.bincount(np.abs(columns - rows), values, n_bins)
    ranges = np.array([2, 3]), np.arange(farthest // 2, farthest + 1)
    counts = [sum(np.sum(was_read[:-k] & covered[k:]) for k in each) for each in ranges]
    near, far = (sums[each].sum() / max(n, 1) for each, n in zip(ranges, counts, strict=True))
    steepest, flattest = (ranges[1].mean() / ranges[0].mean()) ** np.array(_SLOPES_OF_LOGARITHMS)
    return bool(steepest * near < far < flattest * near)
