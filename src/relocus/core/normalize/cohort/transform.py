"""What is done to each sample by itself: log counts per million, and smoothing."""

import numpy as np
from scipy.ndimage import correlate1d

from relocus.core.base.threads import kernel
from relocus.core.model.bands import band_offsets

# Sums of the same values in another order differ in their last bits, and would not rank as ties.
_GRID = 2.0**30


def log_counts(
    counts: np.ndarray, form: str, size: float | np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """``counts`` from a library of ``size``, in a cohort whose libraries have ``sizes``.

    "usual" is from Law et al. (2014) and "sparse" from Lun (2018).
    """
    if form == "sparse":
        spread = sizes.mean() / sizes.min() - sizes.mean() / sizes.max()
        return np.log2(counts * (sizes.mean() / size) + max(1, spread))
    if form == "none":
        return counts * (1e6 / size)
    per_million = (counts + 0.5) / ((size + 1) / 1e6)
    if form == "usual":
        return np.log2(per_million)
    return np.log(per_million + (1e6 / (sizes.min() + 1) - 1e6 / (sizes.max() + 1)))


def unlogged(values: np.ndarray, form: str) -> np.ndarray:
    """Back on a linear scale, pseudo-count included."""
    return values if form == "none" else np.exp(values) if form == "package" else np.exp2(values)


def window(smoother: str, width: int, sigma: float = 1) -> np.ndarray:
    """The weights along one axis; the smoother is their outer product."""
    steps = np.arange(-width, width + 1) if smoother != "none" else np.zeros(1)
    weights = np.exp(-0.5 * (steps / sigma) ** 2 * (smoother == "gaussian"))
    return weights / weights.sum()


def smoothed(cells: np.ndarray, kept: np.ndarray, n_bands: int, weights: np.ndarray) -> np.ndarray:
    """The first ``n_bands`` of a symmetric map, from bands that reach a window's width further.

    Rows beyond an end repeat the last. Dropped bins take no part, and their cells are NaN.
    """
    n = len(kept)
    reach = len(weights) // 2
    # A window's weight on kept cells is the product of its weights on kept rows and columns.
    share = np.where(kept, correlate1d(kept.astype(float), weights, mode="nearest"), np.nan)
    offsets = band_offsets(n, min(n, n_bands + 2 * reach))
    return _smoothed(cells, offsets, kept, 1 / share, n_bands, weights)


@kernel
def _smoothed(
    cells: np.ndarray,
    offsets: np.ndarray,
    kept: np.ndarray,
    scale: np.ndarray,
    n_bands: int,
    weights: np.ndarray,
) -> np.ndarray:
    """Both passes run along bands, each holding only the few bands that it needs next."""
    n = len(kept)
    size = len(weights)
    reach = len(weights) // 2
    result = np.zeros(offsets[n_bands])
    padded, across = np.zeros((size, n + 2 * reach)), np.zeros((size, n + 2 * reach))
    for band in range(-2 * reach, n_bands + 2 * reach):
        length = min(n + 2 * reach, n + 2 * reach - band)
        newest = padded[band % size]
        for p in range(length):
            i = min(max(p - reach, 0), n - 1)
            j = min(max(p - reach + band, 0), n - 1)
            newest[p] = cells[offsets[abs(j - i)] + min(i, j)] if kept[i] and kept[j] else 0.0
        summed = across[(band - reach) % size]
        summed[:] = 0
        for k in range(size):
            _add_scaled(summed[:length], padded[(band - k) % size], weights[k])
        if band >= 2 * reach:
            done = band - 2 * reach
            row = result[offsets[done] : offsets[done + 1]]
            for k in range(size):
                _add_scaled(row, across[(done + reach - k) % size, k:], weights[k])
            for i in range(len(row)):
                row[i] = np.rint(row[i] * scale[i] * scale[i + done] * _GRID) / _GRID
    return result


@kernel
def _add_scaled(total: np.ndarray, values: np.ndarray, weight: float) -> None:
    for i in range(len(total)):
        total[i] += weight * values[i]
