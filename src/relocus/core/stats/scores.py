"""Scoring each locus's movement against its noise, and against its chromosome's movement.

A score is displacement over what is usual there: the locus's noise, together with any movement
that the whole chromosome shows beyond noise. Regions are therefore focal, and a difference that is
spread evenly raises no score.
"""

import numpy as np
from scipy.sparse import csr_array

from relocus.core.stats.seams import Noise

# Libraries of one cell line differ by up to this many times their counting noise, and most where
# that noise is largest. Only movement beyond it is taken to be alike at every locus.
_OVERDISPERSION = 2


class Scorer:
    """A scorer for each locus, or for the mean displacement in each row of ``groups``."""

    def __init__(self, noise: Noise, groups: csr_array | None = None) -> None:
        self._groups = groups
        self._background = noise.background
        self._margin = noise.margin
        lengths = np.array([self._lengths(field) for field in noise.calibration])
        self._level = np.maximum(np.sqrt(np.square(lengths).mean(axis=0)), 1e-9)
        self._typical = np.median(self._level)
        self._usual = max(float(np.median(lengths / self._level)), 1e-9)

    def _lengths(self, field: np.ndarray) -> np.ndarray:
        moves = field if self._groups is None else self._groups @ field
        return np.sqrt(np.einsum("ia,ia->i", moves, moves))

    def _inflation(self, lengths: np.ndarray) -> float:
        return _median(lengths / self._level) / self._usual / _OVERDISPERSION

    def margin(self, field: np.ndarray) -> float:
        """Give the null's margin. It fades where scores are set by background, not by noise."""
        return 1 + (self._margin - 1) / max(1, self._inflation(self._lengths(field))) ** 2

    def __call__(self, field: np.ndarray) -> np.ndarray:
        """Score each move as length / sqrt(noise^2 + background), over the median of that."""
        lengths = self._lengths(field)
        inflation = self._inflation(lengths)
        background = self._background * max(0, inflation**2 - 1) * self._typical**2
        ratios = lengths / np.sqrt(self._level**2 + background)
        # Never divide by less than noise gives, or a quiet chromosome would be magnified.
        return ratios / max(_median(ratios) * self._background**0.5, self._usual)


def _median(values: np.ndarray) -> float:
    # The upper middle value: np.median's overhead would be a third of each null search.
    return np.partition(values, len(values) // 2)[len(values) // 2]
