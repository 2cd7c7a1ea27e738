"""Sums over a square around each pixel that is just wide enough to hold enough reads."""

import numpy as np

from relocus.core.base.threads import kernel

_HALF_WIDTHS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 64, 128, 256])


class Windows:
    """The least window around each pixel in which the (n, n) ``reads`` sum to ``enough``.

    Windows are measured in genomic bins, so they do not jump across gaps.
    """

    def __init__(
        self, reads: np.ndarray, bins: np.ndarray, enough: float, least_reach: int = 0
    ) -> None:
        half_widths = _HALF_WIDTHS[least_reach:]
        self._first = np.searchsorted(bins, bins[:, np.newaxis] - half_widths)
        self._last = np.searchsorted(bins, bins[:, np.newaxis] + half_widths, side="right")
        self._reach = _reaches(_summed_areas(reads), self._first, self._last, float(enough))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Sum (n, n) ``values`` over each pixel's window."""
        return _window_sums(_summed_areas(values), self._first, self._last, self._reach)


@kernel
def _summed_areas(values: np.ndarray) -> np.ndarray:
    """Make the table in which the sum of any window follows from its four corners."""
    n = len(values)
    table = np.zeros((n + 1, n + 1))
    for i in range(n):
        row = 0.0
        for j in range(n):
            row += values[i, j]
            table[i + 1, j + 1] = table[i, j + 1] + row
    return table


@kernel
def _area(table: np.ndarray, top: int, bottom: int, left: int, right: int) -> float:
    return (table[bottom, right] + table[top, left]) - (table[top, right] + table[bottom, left])


@kernel
def _reaches(table: np.ndarray, first: np.ndarray, last: np.ndarray, enough: float) -> np.ndarray:
    n, n_widths = first.shape
    reaches = np.empty((n, n), np.uint8)

    def is_enough(i: int, j: int, k: int) -> bool:
        return _area(table, first[i, k], last[i, k], first[j, k], last[j, k]) >= enough

    for i in range(n):
        reach = 0  # neighbours need much the same window, so each search starts from the last
        for j in range(n):
            while reach > 0 and is_enough(i, j, reach - 1):
                reach -= 1
            while reach < n_widths - 1 and not is_enough(i, j, reach):
                reach += 1
            reaches[i, j] = reach
    return reaches


@kernel
def _window_sums(
    table: np.ndarray, first: np.ndarray, last: np.ndarray, reaches: np.ndarray
) -> np.ndarray:
    n = len(reaches)
    sums = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            k = reaches[i, j]
            sums[i, j] = _area(table, first[i, k], last[i, k], first[j, k], last[j, k])
    return sums
