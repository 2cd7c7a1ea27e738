"""Test whether a mark differs in a set of loci."""

import numpy as np
from scipy.fft import irfft, rfft
from scipy.special import stdtr

MIN_VALUES = 5  # on each side, as in the paper
_MIN_PLACES = 3  # places along the chromosome that a set of loci could have, without overlap

# Marks vary more where genes are dense, which gives the null the tails of a t distribution.
_FREEDOM = 6


def shifted_test(change: np.ndarray, loci: np.ndarray) -> tuple[float, float]:
    """Measure how far the mean of ``change`` in ``loci`` is from the usual, with its two-sided p.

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
    """Take the mean under each circular shift of a pattern that leaves most of its own loci."""
    spectra = rfft(patterns)
    slides = np.conj(spectra) / patterns.sum(axis=1, keepdims=True)
    means, overlaps = (irfft(each * slides, len(values)) for each in (rfft(values), spectra))
    return [mean[overlap < 0.249] for mean, overlap in zip(means, overlaps, strict=True)]
