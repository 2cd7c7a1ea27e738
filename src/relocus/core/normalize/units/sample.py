"""The part of a map from which its units are found, and how precisely its values were written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relocus.core.base.threads import kernel
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.balance import IGNORED_DIAGONALS

WHOLE_SHARE = 0.99  # of a map's values must be whole for the rest to be taken as strays
_MOST_COLUMNS = 2600
_MOST_DECIMALS = 6
_FEW_DIGITS = 3
_LEAST_LARGE = 30
_PIXELS_LOOKED_AT = 400_000


@dataclass(frozen=True, eq=False)
class Sample:
    """The (bins, columns) ``values`` of all bins with the evenly spaced bins in ``columns``.

    The ignored diagonals are empty.
    """

    values: np.ndarray
    columns: np.ndarray

    @cached_property
    def rounding(self) -> float:
        """The most by which a value was rounded to a fixed number of decimals, or 0."""
        for decimals in range(_MOST_DECIMALS + 1):
            if mostly_whole(self.some_values * 10.0**decimals):
                return 0.5 / 10**decimals
        return 0.0

    @cached_property
    def has_few_digits(self) -> bool:
        """Whether the values have too few significant digits to show the counts."""
        for digits in range(1, _FEW_DIGITS + 1):
            # Smaller values are that short anyway.
            large = self.some_values[self.some_values > 2 * self.rounding * 10**digits]
            last_digit = 10 ** (np.floor(np.log10(large, dtype=float)) + 1 - digits)
            if len(large) >= _LEAST_LARGE and mostly_whole(large / last_digit):
                return True
        return False

    @cached_property
    def some_values(self) -> np.ndarray:
        rows = self.values[:: 1 + self.values.size // _PIXELS_LOOKED_AT]
        return rows[rows > 0]

    @property
    def is_whole(self) -> bool:
        return self.rounding == 0.5

    def least_as_one_read(self, weights: np.ndarray) -> np.ndarray:
        """Fill in the ``weights`` that are NaN, by taking such a bin's least value for a read."""
        unknown = np.flatnonzero(np.isnan(weights))
        values = self.values[unknown] / weights[self.columns]
        least = np.min(values, axis=1, where=values > 0, initial=np.inf)
        filled = weights.copy()
        filled[unknown] = np.where(np.isfinite(least), least, np.nanmedian(weights))
        return filled


def sample_of(pixels: Sequence[Pixels], n_bins: int) -> Sample:
    stride = -(-n_bins // _MOST_COLUMNS)
    columns = np.arange(0, n_bins, stride)
    values = np.zeros((n_bins, len(columns)), np.float32)
    for chunk in pixels:
        _add_pixels(values, stride, *chunk)
    return Sample(values, columns)


@kernel
def _add_pixels(
    sample: np.ndarray, stride: int, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    for k in range(len(values)):
        i = np.int64(rows[k])
        j = np.int64(columns[k])
        if abs(i - j) < IGNORED_DIAGONALS:
            continue
        if j % stride == 0:
            sample[i, j // stride] += values[k]
        if i % stride == 0:
            sample[j, i // stride] += values[k]


def are_whole(values: np.ndarray) -> np.ndarray:
    """Mark the whole numbers. Counts that were balanced and restored are nearly whole."""
    whole = values.round()
    return np.abs(values - whole) <= np.minimum(1e-6 * whole, 1e-2)


def mostly_whole(values: np.ndarray) -> bool:
    return bool(np.count_nonzero(are_whole(values)) >= WHOLE_SHARE * len(values))
