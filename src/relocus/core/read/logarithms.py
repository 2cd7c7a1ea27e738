"""Telling a map of logarithms from one of contacts, whether those are balanced or not."""

import numpy as np

from relocus.core.model.pixels import Pixels

_SAMPLED_VALUES = 100_000
_LARGEST_LOGARITHM = 32  # of four billion reads, to the base 2
_BASES = (np.e, 2, 10)
_LEAST_DISTINCT = 8  # values; fewer may be whole by chance
_NEAR = (2, 3)
_FAR = range(16, 33)
# From near to far, contacts fall about tenfold, and threefold in mitosis. A map that does not
# fall at all is observed over expected, and is refused as that.
_FALL_OF_LOGARITHMS = (1.15, 2.1)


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
    if n_bins < 2 * _FAR.stop:
        return False
    separations = np.abs(columns - rows)
    sums = np.bincount(separations, values, _FAR.stop)
    near, far = (sums[list(each)].mean() for each in (_NEAR, _FAR))
    least, most = _FALL_OF_LOGARITHMS
    return bool(least * far < near < most * far)
