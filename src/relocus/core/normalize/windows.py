"""Sums over a square around each pixel that is just wide enough to hold enough reads."""

import numpy as np

from relocus.core.base.threads import kernel

_HALF_WIDTHS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 64, 128, 256])


def window_sums(
    layers: np.ndarray, bins: np.ndarray, enough: float, least_reach: int = 0
) -> np.ndarray:
    """Sum symmetric ``layers`` (k, n, n) over the least window in which layer 0 has ``enough``.

    Windows are measured in genomic bins, so they do not jump across gaps.
    """
    first = np.searchsorted(bins, bins[:, np.newaxis] - _HALF_WIDTHS[least_reach:])
    last = np.searchsorted(bins, bins[:, np.newaxis] + _HALF_WIDTHS[least_reach:], side="right")
    return _window_sums(layers, first, last, float(enough))


@kernel
def _window_sums(
    layers: np.ndarray, first: np.ndarray, last: np.ndarray, enough: float
) -> np.ndarray:
    count, n, _ = layers.shape
    # In a summed-area table, the sum of any window follows from its four corners.
    table = np.zeros((n + 1, n + 1, count))
    for i in range(n):
        for k in range(count):
            row = 0.0
            for j in range(n):
                row += layers[k, i, j]
                table[i + 1, j + 1, k] = table[i, j + 1, k] + row
    sums = np.empty_like(layers)
    widest = first.shape[1] - 1

    def window(i: int, j: int, reach: int, k: int) -> float:
        top = first[i, reach]
        bottom = last[i, reach]
        left = first[j, reach]
        right = last[j, reach]
        return (table[bottom, right, k] + table[top, left, k]) - (
            table[top, right, k] + table[bottom, left, k]
        )

    for i in range(n):
        reach = 0  # neighbours need much the same window, so each search starts from the last
        for j in range(n):
            while reach > 0 and window(i, j, reach - 1, 0) >= enough:
                reach -= 1
            while reach < widest and window(i, j, reach, 0) < enough:
                reach += 1
            for k in range(count):
                sums[k, i, j] = window(i, j, reach, k)
    return sums
