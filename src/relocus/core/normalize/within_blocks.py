"""How the target distances of the loci in a block differ from those of the block.

A locus's own reads enter through the tangent of the power law, so they carry no bias from low
counts. Residuals are measured within the block, so their noise is independent of the block's.
"""

from dataclasses import dataclass

import numpy as np

from relocus.core.normalize.depth_model import OUTLIER
from relocus.core.normalize.distances import Slopes, sensitivity
from relocus.core.normalize.ligations import matching_reads, noise_ratio
from relocus.core.normalize.pixel_terms import IGNORED

_SHARED_DAMPING = 0.125
_STEPS = 3
_TINY = np.float32(1e-9)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The residuals of one block's loci. Each array is (loci of the block, blocks).

    Attributes
    ----------
    shared, difference
        What to add to the mean of the block's two target distances, and to that of A less B's.
    sensitivity, variance
        As in `Slopes`, and the variance of the reads in A if nothing moved.
    """

    shared: np.ndarray
    difference: np.ndarray
    sensitivity: np.ndarray
    variance: np.ndarray


def within_block_residuals(a: np.ndarray, b: np.ndarray, block: int, slopes: Slopes) -> Residuals:
    """Measure the rows ``a`` and ``b`` of one ``block``, against the blocks' ``slopes``."""
    model = slopes.depth_model
    far = model.pixel_terms.classes[block] != IGNORED
    total = a + b
    parts = total.sum(axis=1) / (total.sum() + _TINY)
    total *= far
    parts *= total.sum() / (model.reads[block] + _TINY)  # masked bins have the rest
    a = a * far
    tangent, fitted, share, of_block = (
        each[block].astype(np.float32)
        for each in (slopes.tangent, slopes.fitted, model.share, slopes.excess)
    )
    extra = model.pixel_terms.ligations.extra_within(model.amounts, block, parts) * far
    excess, variance, own_share = _beyond_coverage(a, total, share, extra)
    variance *= noise_ratio(model.extra[block], share, fitted)
    total += np.add(*matching_reads(extra, own_share))
    # Where its loci are covered differently in A and B, a block seems to move among them.
    seeming = sensitivity(tangent, fitted, share) * (of_block * far - excess.sum(axis=0))
    part = variance / (variance.sum(axis=0) + _TINY)
    coverage = total.sum(axis=1, keepdims=True) / (total.sum() + _TINY)
    fitted = coverage * fitted
    shared = tangent * (coverage * total.sum(axis=0) - total) / (fitted + _SHARED_DAMPING)
    per_read = sensitivity(tangent, fitted, own_share)
    difference = per_read * (excess - part * excess.sum(axis=0)) - seeming
    return Residuals(shared, difference, per_read, variance * (1 - part))


def _beyond_coverage(
    a: np.ndarray, total: np.ndarray, share: np.ndarray, extra: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Count the reads of A beyond their share, with their variance and that share.

    As in `fit_depth_model`, each locus has a term for its coverage, which outliers do not sway.
    The ``extra`` reads of random ligations are not shared.
    """
    a = a + np.minimum(extra, 0)
    shared = total - np.abs(extra)
    odds = share / np.maximum(1 - share, _TINY)
    half = np.float32(0.5)
    in_a = np.maximum(a.sum(axis=1), 0)
    reads = np.maximum(shared.sum(axis=1), in_a)
    fair = np.clip(shared @ share, 0, reads)
    terms = np.log((in_a + half) / (fair + half) * (reads - fair + half) / (reads - in_a + half))
    for _ in range(_STEPS + 1):
        own_odds = np.exp(terms)[:, np.newaxis] * odds
        own = own_odds / (1 + own_odds)
        excess = a - shared * own
        variance = total * own / (1 + own_odds)
        weights = _trust(excess, variance) * _trust(excess.sum(axis=0), variance.sum(axis=0))
        step = np.vecdot(weights, excess) / (np.vecdot(weights, variance) + half)
        terms += step.clip(-1, 1)
    return excess, variance, own


def _trust(excess: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.square(excess / OUTLIER) / (variance + 1))
