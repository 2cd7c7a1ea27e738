"""Transform each sample by itself, to log counts per million and by smoothing."""

import numpy as np
from scipy.ndimage import correlate1d

from relocus.core.base.threads import kernel
from relocus.core.model.bands import band_offsets

# Sums of the same values in another order differ in their last bits, and would not rank as ties.
_GRID = 2.0**30


def log_counts(
    counts: np.ndarray, form: str, size: float | np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Take the log of ``counts`` from a library of ``size``, among libraries of ``sizes``.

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
    """Put log values back on a linear scale, with their pseudo-count still in them."""
    if form == "none":
        return values
    return np.exp(values) if form == "package" else np.exp2(values)


def window(smoother: str, width: int, sigma: float = 1) -> np.ndarray:
    """Give a smoother's weights along one axis. Its window is their outer product."""
    steps = np.arange(-width, width + 1) if smoother != "none" else np.zeros(1)
    weights = np.exp(-0.5 * (steps / sigma) ** 2) if smoother == "gaussian" else np.ones(len(steps))
    return weights / weights.sum()


def smoothed(pixels: np.ndarray, kept: np.ndarray, n_bands: int, weights: np.ndarray) -> np.ndarray:
    """Smooth the first ``n_bands`` of a symmetric map, from bands that reach a window further.

    Rows beyond an end repeat the last. Dropped bins take no part, and their pixels are NaN.
    """
    n = len(kept)
    reach = len(weights) // 2
    # A window's weight on kept pixels is the product of its weights on kept rows and columns.
    share = np.where(kept, correlate1d(kept.astype(float), weights, mode="nearest"), np.nan)
    offsets = band_offsets(n, min(n, n_bands + 2 * reach))
    return _smoothed(pixels, offsets, kept=kept, scale=1 / share, n_bands=n_bands, weights=weights)


@kernel
def _smoothed(
    pixels: np.ndarray,
    offsets: np.ndarray,
    kept: np.ndarray,
    scale: np.ndarray,
    n_bands: int,
    weights: np.ndarray,
) -> np.ndarray:
    """Smooth in two passes along the bands, each holding only the few bands that it needs next."""
    n = len(kept)
    size = len(weights)
    reach = len(weights) // 2
    result = np.zeros(offsets[n_bands])
    padded = np.zeros((size, n + 2 * reach))
    across = np.zeros((size, n + 2 * reach))
    for band in range(-2 * reach, n_bands + 2 * reach):
        length = min(n + 2 * reach, n + 2 * reach - band)
        newest = padded[band % size]
        for p in range(length):
            i = min(max(p - reach, 0), n - 1)
            j = min(max(p - reach + band, 0), n - 1)
            newest[p] = pixels[offsets[abs(j - i)] + min(i, j)] if kept[i] and kept[j] else 0.0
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
