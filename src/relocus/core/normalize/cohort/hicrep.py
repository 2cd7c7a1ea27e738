"""Compute HiCRep's stratum-adjusted correlation, and choose a width by it (Yang et al. 2017)."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from relocus.core.base.progress import Progress
from relocus.core.base.rations import rationed
from relocus.core.base.threads import in_parallel
from relocus.core.model.cohort import Counts
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.transform import smoothed, window
from relocus.core.settings import WIDEST

FURTHEST = 5_000_000  # base pairs
_LEAST_GAIN = 0.01
_MOST_PAIRS = 10


def adjusted_correlation(strata: Iterable[np.ndarray], samples: int) -> np.ndarray:
    """Correlate all samples over bands of (samples, pixels). One that never varies gets NaN.

    A band's weight is its pixels times the variance of their scaled ranks, or (pixels + 1) / 12.
    """
    total, weights = np.zeros((2, samples, samples))
    for band in (each for each in strata if each.shape[1] > 2):
        centred = band - band.mean(axis=1, keepdims=True)
        varied = np.ptp(band, axis=1) > 0
        centred /= np.where(varied, np.linalg.norm(centred, axis=1), np.inf)[:, np.newaxis]
        total += (band.shape[1] + 1) * centred @ centred.T
        weights += (band.shape[1] + 1) * np.outer(varied, varied)
    return total / np.where(weights > 0, weights, np.nan)


def choose_width(
    counts: Counts, sheet: Sheet, kept: np.ndarray, n_bands: int, progress: Progress
) -> tuple[int, np.ndarray]:
    """Find the least width beyond which replicates' correlation gains under 0.01, and the curve.

    Without replicates, the pairs are samples of one batch.
    """
    pairs = _pairs_sharing(sheet, "individual") or _pairs_sharing(sheet, "batch") or [(0, 1)]
    pairs = pairs[:: math.ceil(len(pairs) / _MOST_PAIRS)]
    n_bands = min(n_bands, 2 + FURTHEST // counts.bands.resolution)
    curve: list[float] = []

    def agreement(pair: tuple[int, int]) -> float:
        weights = window("box", len(curve))
        both = np.array([smoothed(counts.bands.sample(k), kept, n_bands, weights) for k in pair])
        strata = np.split(both, counts.bands.offsets[1:n_bands], axis=1)[1:]
        # Pixels that are empty in both would pass for agreement.
        return adjusted_correlation((band[:, band.sum(axis=0) > 0] for band in strata), 2)[0, 1]

    while len(curve) <= WIDEST and (len(curve) < 2 or curve[-1] - curve[-2] >= _LEAST_GAIN):
        progress(len(curve) / (len(curve) + 5), "Choosing the smoothing width")
        found = in_parallel(rationed(agreement, counts.bands.offsets[-1]), pairs)
        curve.append(float(np.nan_to_num(found).mean()))
    widest_tried = len(curve) - 1
    has_levelled_off = curve[-1] - curve[-2] < _LEAST_GAIN
    width = widest_tried - 1 if has_levelled_off else widest_tried
    return width, np.array(curve)


def _pairs_sharing(sheet: Sheet, factor: str) -> list[tuple[int, int]]:
    """List the pairs of samples that share both ``factor`` and their condition."""
    names = [factor, "condition"] if "condition" in sheet.table else [factor]
    groups = sheet.table.groupby(names).indices.values()
    return [pair for group in groups for pair in combinations(group, 2)]
