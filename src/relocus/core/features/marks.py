"""Tracks on a structure's bins, and testing whether a mark differs in a set of loci."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft
from scipy.special import stdtr

from relocus.core.base.correlation import ranks

MIN_VALUES = 5  # on each side, as in the paper
_MIN_PLACES = 3  # places along the chromosome that a set of loci could have, without overlap

# Marks vary more where genes are dense, which gives the null the tails of a t distribution.
_FREEDOM = 6


@dataclass(frozen=True, eq=False)
class Track:
    """Mean signal in each bin, NaN where it is unknown: (1, n), or (2, n) for a mark in A and B."""

    name: str
    sources: tuple[str, ...]
    values: np.ndarray

    @property
    def is_mark(self) -> bool:
        return len(self.values) == 2

    @property
    def change(self) -> np.ndarray:
        """B's rank less A's, from -1 to 1, which takes out any difference in their scales."""
        known = np.isfinite(self.values).all(axis=0)
        change = np.full(self.values.shape[1], np.nan)
        if known.any():
            sides = self.values[:, known]
            # One peak caller leaves more bins empty than another; under that, all ranks are one.
            floor = (sides == sides.min(axis=1, keepdims=True)).mean(axis=1).max()
            a, b = (np.maximum(ranks(side), floor) for side in sides)
            change[known] = b - a
        return change


def shifted_test(change: np.ndarray, loci: np.ndarray) -> tuple[float, float]:
    """How far the mean of ``change`` in ``loci`` is from the usual, and its two-sided p.

    The null is the same pattern of loci slid to every other place along the chromosome, which
    keeps the dependence between neighbours. Loci that lie together in 3D are alike even when they
    are far apart in sequence, so the null is never narrower than that of one unbroken run.
    """
    known = np.isfinite(change)
    values = change[known]
    pattern = np.isin(np.flatnonzero(known), loci)
    size = pattern.sum()
    if size < MIN_VALUES:
        return np.nan, np.nan
    run = np.roll(np.arange(len(values)) < size, pattern.argmax())
    null, unbroken = _slid(values, np.stack([pattern, run]))
    places = min(len(null), len(unbroken)) / size
    if places < _MIN_PLACES:
        return values[pattern].mean() - values.mean(), np.nan
    excess = values[pattern].mean() - null.mean()
    spread = max(null.std(), unbroken.std(), 1e-9)
    return excess, 2 * stdtr(min(_FREEDOM, places - 1), -abs(excess) / spread)


def _slid(values: np.ndarray, patterns: np.ndarray) -> list[np.ndarray]:
    """The mean under each circular shift of a pattern that leaves most of its own loci."""
    spectra = rfft(patterns)
    slides = np.conj(spectra) / patterns.sum(axis=1, keepdims=True)
    means, overlaps = (irfft(each * slides, len(values)) for each in (rfft(values), spectra))
    return [mean[overlap < 0.249] for mean, overlap in zip(means, overlaps, strict=True)]
