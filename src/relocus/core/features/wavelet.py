"""Find peaks as ridges of a Mexican-hat wavelet transform (Du, Kibbe and Lin 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.fft import irfft, rfft

SCALES = np.array([1, *range(2, 31, 2), *range(32, 65, 4)])
BLIND = 75  # bins at each end in which the published caller calls nothing
_LEAST_HEIGHT = 0.01  # of the largest coefficient
_MOST_MISSES = 4
_LEAST_PEAK_SCALE = 5
_LONG_SCALE = 24
_NOISE_REACH = 500
_NEAR_LONG = 150


def scales_for(n: int) -> np.ndarray:
    return SCALES[_period(n) >= 16 * SCALES + 1]


def _period(n: int) -> int:
    return max(32, 1 << (n - 1).bit_length())


def transform(signal: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Compute the wavelet coefficients of a signal, of shape (n, scales).

    The signal is mirrored out to a power of two, and taken as periodic.
    """
    n = len(signal)
    period = _period(n)
    wavelets = np.zeros((len(scales), period))
    for wavelet, scale in zip(wavelets, scales, strict=True):
        k = np.arange(16 * scale + 1)
        t = -8 + 16 / 1023 * (1023 * k // (16 * scale))
        hat = 2 / np.sqrt(3) * np.pi**-0.25 * (1 - t**2) * np.exp(-(t**2) / 2)
        wavelet[k - 8 * scale] = (hat - hat.mean()) / np.sqrt(scale)
    spectrum = rfft(np.pad(signal, (0, period - n), "symmetric"))
    return irfft(spectrum * rfft(wavelets), period)[:, :n].T


def local_maxima(column: np.ndarray, scale: int, least: float) -> np.ndarray:
    """Find the maxima of at least ``least`` in one scale's coefficients, a window apart."""
    width = _window_width(scale)
    marks = []
    for origin in 0, -(width // 2):
        firsts = np.arange(origin, len(column), width)
        blocks = column.take(firsts[:, np.newaxis] + np.arange(width), mode="clip")
        inner = blocks.max(axis=1) > np.maximum(blocks[:, 0], blocks[:, -1])
        marks.append((firsts + blocks.argmax(axis=1))[inner])
    found = np.union1d(*marks)
    close = np.flatnonzero(np.diff(found) < width)
    left_is_higher = column[found[close]] > column[found[close + 1]]
    found = np.delete(found, np.where(left_is_higher, close + 1, close))
    return found[column[found] >= least]


def _window_width(scale: int) -> int:
    return max(2 * scale + 1, 5)


@dataclass
class _Ridge:
    top: int  # the level of its coarsest scale
    path: list[int]  # positions, from coarse to fine
    misses: int = 0


def _link_ridges(maxima: list[np.ndarray], scales: np.ndarray) -> list[_Ridge]:
    """Link the maxima of each scale into ridges, from the coarsest scale to the finest."""
    live: list[_Ridge] = []
    retired = []
    for level in reversed(range(len(scales))):
        scale = scales[level]
        found = maxima[level]
        held: dict[int, _Ridge] = {}
        # With a sentinel far out on either side, every ridge has a maximum left and right of it.
        fenced = np.concatenate([[-(2**40)], found, [2**40]])
        places = np.array([ridge.path[-1] for ridge in live], np.int64)
        right = np.searchsorted(fenced, places)
        before = fenced[right - 1]
        after = fenced[right]
        nearest = np.where(places - before <= after - places, before, after)
        for ridge, here, there in zip(live, places.tolist(), nearest.tolist(), strict=True):
            if scale == 1:
                ridge.path.append(here)
            elif abs(there - here) <= _window_width(scale):
                ridge.path.append(there)
                ridge.misses = 0
            elif ridge.misses >= _MOST_MISSES and scale >= 2:
                retired.append(_Ridge(ridge.top, ridge.path[:-_MOST_MISSES]))
                continue
            else:
                ridge.path.append(here)
                ridge.misses += 1
            # Ridges are listed as they began, so the first to reach a place is the longest.
            held.setdefault(ridge.path[-1], ridge)
        starting = [place for place in found.tolist() if place not in held] if scale >= 2 else []
        live = [*held.values(), *(_Ridge(level, [place]) for place in starting)]
    distinct: dict[tuple[int, int], _Ridge] = {}
    for ridge in live + retired:
        distinct.setdefault((ridge.top - len(ridge.path), ridge.path[-1]), ridge)
    return sorted(distinct.values(), key=lambda ridge: ridge.path[-1])


def ridges(
    signal: np.ndarray, scales: np.ndarray, transformed: np.ndarray, measured: np.ndarray
) -> pd.DataFrame:
    """Find the ridges of a signal, whose `transform` is ``transformed``.

    Each has a row: its ``position``, the ``scale`` and ``value`` of its top, its ``snr``, and
    whether it is ``eligible``. Noise is read only where the signal is ``measured``, not filled in.
    """
    levels = np.append(0, scales)
    coefficients = np.column_stack([signal, transformed])
    least = _LEAST_HEIGHT * coefficients.max()
    maxima = [
        local_maxima(column, scale, least)
        for column, scale in zip(coefficients.T, levels, strict=True)
    ]
    finest = np.abs(coefficients[:, 1])
    rows = []
    for ridge in _link_ridges(maxima, levels):
        position = ridge.path[-1]
        path = np.array(ridge.path[::-1])
        own = np.arange(ridge.top + 1 - len(path), ridge.top + 1)
        wide = levels[own] >= min(_LEAST_PEAK_SCALE, levels[-1])
        heights = np.where(wide, coefficients[path, own], -np.inf)
        value = heights.max() if wide.any() else 0.0
        near = slice(max(0, position - _NOISE_REACH), position + _NOISE_REACH + 1)
        around = finest[near][measured[near]]
        noise = np.quantile(around, 0.95) if len(around) else np.inf
        noise = max(noise, least / 3, 1e-300)
        scale = levels[own[heights.argmax()]]
        rows.append((position, scale, value, value / noise, levels[ridge.top]))
    table = pd.DataFrame(rows, columns=["position", "scale", "value", "snr", "top"])
    table = table.astype({"position": int, "scale": int, "value": float, "snr": float})
    positions = table["position"].to_numpy()
    long = positions[table.pop("top") >= min(_LONG_SCALE, levels[-1])]
    return table.assign(eligible=(np.abs(positions[:, None] - long) <= _NEAR_LONG).any(axis=1))
