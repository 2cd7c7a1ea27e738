"""Estimate how much each library favours each bin, against the cohort's own mean map.

A sample's counts are taken as ``mean[i, j] * decay[j - i] * bias[i] * bias[j]``. Unlike balancing,
this leaves alone whatever all samples share, and it needs only the bands near the diagonal.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from relocus.core.base.progress import Progress, portion
from relocus.core.base.rations import rationed
from relocus.core.base.threads import in_parallel, kernel, simd_kernel
from relocus.core.model.bands import Bands

BIAS_BANDS = 100
# The squared relative spread that a pixel is granted beyond counting noise, so that the few
# strongest pixels of a row do not decide its bias.
DISPERSION = 0.01
ROUNDS = 3
STEPS = 10  # in a round
STEP = 0.7  # the power of its error by which a bias is corrected; a full step oscillates
PRIOR_READS = 2.0  # these keep the bias of an empty row above 0
TRUSTED_Z = 2  # standard deviations of a chi-square


def bin_biases(counts: Bands, kept: np.ndarray, progress: Progress) -> np.ndarray:
    """Give the biases as (samples, bins). Each sample's median is 1, and so is a dropped bin's.

    From round to round, pixels that differ between samples by more than their biases explain count
    for less. So a loop or a stripe that changes is not taken for a bias of its row.
    """
    n = len(kept)
    offsets = counts.offsets[: BIAS_BANDS + 2]
    samples = range(counts.n_samples)
    both_kept = [kept[: n - band] & kept[band:] & (band > 0) for band in range(len(offsets) - 1)]
    used = np.concatenate(both_kept)
    biases = np.ones((len(samples), n))

    def reads(k: int) -> np.ndarray:
        return counts.sample(k)[: offsets[-1]] * used

    def fit(mean: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
        return _fit(weights * reads(k), weights * mean, offsets, biases[k])

    total = sum(map(reads, samples), np.zeros(1))
    mean = total / len(samples)
    damping = 1 / (1 + DISPERSION * mean)
    weights = damping
    for done in range(1, ROUNDS + 1):
        task = rationed(partial(fit, mean, weights), offsets[-1])
        step = portion(progress, (done - 1) / ROUNDS, done / ROUNDS)
        decays = in_parallel(task, samples, step, "Estimating each library's bin bias")
        if done == ROUNDS:
            break
        exposure, squares = np.zeros((2, len(total)))
        for k in samples:
            _accumulate(reads(k), offsets, decays[k], biases[k], exposure, squares)
        mean = np.divide(total, exposure, out=np.zeros(len(total)), where=total > 0)
        pearson = np.divide(squares, mean, out=np.zeros(len(total)), where=total > 0) - total
        weights = damping * _trust(pearson * damping, total, len(samples))
    biases /= np.median(biases[:, kept], axis=1, keepdims=True)
    return np.where(kept, biases, 1)


def pixel_biases(
    counts: Bands, sizes: np.ndarray, biases: np.ndarray
) -> Callable[[int], np.ndarray]:
    """Make a function that gives what a sample's biases multiply each count plus 1/2 by.

    That half is the log's pseudo-count, which has no bias. With it, the pixels of a bin that a
    sample has lost come out as the cohort's mean, and do not upset the ranks of the others.
    """

    def products(k: int) -> np.ndarray:
        bias = biases[k]
        bands = range(counts.n_bands)
        return np.concatenate([bias[: len(bias) - band] * bias[band:] for band in bands])

    samples = range(counts.n_samples)
    reads = sum(map(counts.sample, samples), np.zeros(1))
    shares = reads / sum(sizes[k] * products(k) for k in samples)
    return lambda k: (sizes[k] * shares * products(k) + 0.5) / (sizes[k] * shares + 0.5)


def _trust(pearson: np.ndarray, total: np.ndarray, n_samples: int) -> np.ndarray:
    """Weigh down the pixels whose chi-square is over `TRUSTED_Z` above the usual."""
    df = max(1, n_samples - 1)
    covered = pearson[total >= n_samples]
    usual = max(df, np.median(covered) if len(covered) else 0)
    return np.maximum(pearson / (usual * (1 + TRUSTED_Z * np.sqrt(2 / df))), 1) ** -2


@simd_kernel
def _fit(reads: np.ndarray, mean: np.ndarray, offsets: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Improve one sample's ``bias`` in place, and give its decay, by matching sums of reads."""
    n = len(bias)
    decay = np.zeros(len(offsets) - 1)
    by_band = np.zeros(len(decay))
    observed = np.full(n, PRIOR_READS)
    for band in range(1, len(decay)):
        own = reads[offsets[band] : offsets[band + 1]]
        by_band[band] = own.sum()
        observed[: n - band] += own
        observed[band:] += own
    for _ in range(STEPS):
        expected = np.zeros(n)
        for band in range(1, len(decay)):
            if by_band[band] > 0:
                own = mean[offsets[band] : offsets[band + 1]] * bias[: n - band] * bias[band:]
                decay[band] = by_band[band] / own.sum()
                own *= decay[band]
                expected[: n - band] += own
                expected[band:] += own
        bias *= (observed / (expected + PRIOR_READS * bias)) ** STEP
    return decay


@kernel
def _accumulate(
    reads: np.ndarray,
    offsets: np.ndarray,
    decay: np.ndarray,
    bias: np.ndarray,
    exposure: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add a sample's terms to the sums that give each pixel's mean and Pearson's chi-square."""
    for band in range(1, len(decay)):
        if decay[band] > 0:
            for i in range(len(bias) - band):
                pixel = offsets[band] + i
                factor = decay[band] * bias[i] * bias[i + band]
                exposure[pixel] += factor
                squares[pixel] += reads[pixel] ** 2 / factor
