"""Averaging displacements along the chain, so that a call does not hang on one noisy bin."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from relocus.core.stats.seams import Question

USUAL_SCALE = 200_000  # the sd of the Gaussian weights, in base pairs
_SCALES_PER_FRAME = 150  # a shorter chain gets a finer scale
REACH = 3  # in scales
# A large move is not spread to loci that moved under a third as far, which would then be called.
LARGE_OVER_NOISE = 4.0
SPILL_RATIO = 3.0


def smoothing_scale(question: Question) -> float:
    """Give the sd of the weights in base pairs."""
    if question.settings.scale != "auto":
        return 1000 * question.settings.scale
    region = question.frame.bins.region
    return min(USUAL_SCALE, (region.end - region.start) / _SCALES_PER_FRAME)


def chain_weights(question: Question, noise_level: np.ndarray) -> csr_array:
    """Give the (n, n) weights by which each locus averages its neighbours. Each row sums to 1."""
    bins = question.frame.bins
    n = len(bins)
    scale = max(smoothing_scale(question) / bins.resolution, 1e-6)
    first = np.searchsorted(bins.numbers, bins.numbers - REACH * scale)
    last = np.searchsorted(bins.numbers, bins.numbers + REACH * scale, side="right")
    row_starts = np.append(0, np.cumsum(last - first))
    locus = np.repeat(np.arange(n), last - first)
    neighbour = np.arange(len(locus)) - (row_starts[:-1] - first)[locus]
    weights = np.exp(-0.5 * ((bins.numbers[locus] - bins.numbers[neighbour]) / scale) ** 2)

    lengths = np.linalg.norm(question.observed, axis=1)
    is_large = lengths > LARGE_OVER_NOISE * noise_level
    would_spill = is_large[neighbour] & (lengths[neighbour] > SPILL_RATIO * lengths[locus])
    is_excluded = question.excluded[neighbour] & (neighbour != locus)
    weights[would_spill | is_excluded] = 0
    matrix = csr_array((weights, neighbour, row_starts), shape=(n, n))
    return csr_array(diags_array(1 / matrix.sum(axis=1)) @ matrix, dtype=np.float32)


def smoothed(weights: csr_array, fields: np.ndarray) -> np.ndarray:
    """Smooth each of the (k, n, 3) ``fields``."""
    k, n, axes = fields.shape
    by_locus = weights @ fields.transpose(1, 0, 2).reshape(n, k * axes)
    return by_locus.reshape(n, k, axes).transpose(1, 0, 2)
