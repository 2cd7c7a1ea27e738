"""The paper's baselines, ICE with observed/expected and HiCNorm, treat each sample by itself."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from relocus.core.base.errors import InputError
from relocus.core.base.threads import kernel, simd_kernel
from relocus.core.model.bands import Bands
from relocus.core.model.intervals import on_chromosome
from relocus.core.normalize.balance import ice

# Looser and bolder than for two maps, since a cohort may have thousands to balance.
_ICE_TOLERANCE = 1e-3
_ICE_STEP = 0.7
_MOST_STEPS = 500
_LEAST_PARTNERS = 10


def balanceable(counts: Bands, kept: np.ndarray) -> np.ndarray:
    """Mark the bins with enough partners in every sample. ICE would not converge on the others."""
    partners = (
        _row_sums(np.sign(counts.sample(k)), counts.offsets, kept.astype(float))
        for k in range(counts.n_samples)
    )
    return np.all([each >= min(_LEAST_PARTNERS, counts.n_bands / 2) for each in partners], axis=0)


def ice_weights(pixels: np.ndarray, offsets: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Run `ice` on one sample's bands, without the main diagonal."""
    row_sums = partial(_row_sums, pixels, offsets)
    return ice(row_sums, kept, tolerance=_ICE_TOLERANCE, step=_ICE_STEP)


def features_on(features: pd.DataFrame, bands: Bands) -> np.ndarray:
    """Give the log of each feature as (bins, 3), with NaN for a bin that lacks one or has a 0."""
    own = on_chromosome(features, bands.region.chrom)
    size = bands.resolution
    bins = own["start"] // size
    if own.empty or bins.duplicated().any() or (own["end"] > (bins + 1) * size).any():
        raise InputError(
            f"The bin features need one row for each bin of {bands.region.chrom} at {size:,} bp."
        )
    values = (
        own.set_index(bins)[["length", "gc", "mappability"]].reindex(bands.bins).to_numpy(float)
    )
    return np.log(np.where((values > 0).all(axis=1, keepdims=True), values, np.nan))


def hicnorm_weights(
    pixels: np.ndarray, offsets: np.ndarray, kept: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Fit HiCNorm's Poisson regression (Hu et al. 2012), and give 1 over each bin's factor.

    A pixel's log mean is linear in the logs of its bins' lengths and GC, with those of their
    mappability as an offset. That is a sum of two bins' terms, so the fit needs only row sums.
    """
    terms = np.where(kept[:, None], features, 0)[:, :2]
    offset = features[:, 2]
    spread = terms[kept].std(axis=0)
    terms = (terms - terms[kept].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
    terms = np.column_stack([np.ones(len(kept)), terms])
    observed = kept * _row_sums(pixels, offsets, kept.astype(float))
    size = next_fast_len(2 * len(kept), real=True)
    reach = np.arange(len(offsets) - 1) > 0
    neighbours = 2 * rfft(reach, size).real[:, np.newaxis]
    slopes = np.zeros(3)
    for _ in range(_MOST_STEPS):
        factor = np.where(kept, np.exp(terms @ slopes + offset), 0)
        weighted = factor[:, np.newaxis] * terms
        partners = irfft(rfft(weighted, size, axis=0) * neighbours, size, axis=0)[: len(kept)]
        curvature = weighted.T @ (terms * partners[:, :1] + partners)
        step = np.linalg.lstsq(curvature, terms.T @ (observed - factor * partners[:, 0]))[0]
        if np.abs(step).max() < 1e-9:
            return np.divide(1, factor, out=np.zeros(len(kept)), where=kept)
        slopes += step / max(1, np.abs(step).max())
    raise InputError("HiCNorm's regression does not converge on these bin features.")


@simd_kernel
def _row_sums(pixels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply the map, without its diagonal, by the vector ``weights``."""
    sums = np.zeros(len(weights))
    for distance in range(1, len(offsets) - 1):
        band = pixels[offsets[distance] : offsets[distance + 1]]
        later = sums[distance:]
        later_weights = weights[distance:]
        for i in range(len(band)):
            sums[i] += band[i] * later_weights[i]
        for i in range(len(band)):
            later[i] += band[i] * weights[i]
    return sums


@kernel
def weighted(pixels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply each pixel by the weights of its two bins."""
    result = np.empty_like(pixels)
    for distance in range(len(offsets) - 1):
        for i in range(len(weights) - distance):
            pixel = offsets[distance] + i
            result[pixel] = pixels[pixel] * weights[i] * weights[i + distance]
    return result
