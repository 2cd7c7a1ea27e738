"""The share of each pixel's reads that depth, coverage and P(s) give to map A.

    logit share(i, j) = coverage(i) + coverage(j) + decay(|i - j|)

Whatever this logistic model explains is not movement. Given a pixel's total, the reads of A are
binomial with that share if nothing moved, whatever the structure is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve

from relocus.core.base.progress import Progress, silent
from relocus.core.base.threads import simd_kernel
from relocus.core.normalize.pixel_terms import IGNORED, PRIOR_PRECISION, PixelTerms

# A few crowded pixels by the diagonal would otherwise set a bin's coverage, and a real change among
# them would push that locus's neighbours about. One this many sd off the model counts half.
OUTLIER = 5.0
_ROBUST_STEPS = 4
_PROGRESS_MESSAGE = "Matching depth, coverage and decay"


@dataclass(frozen=True, eq=False)
class DepthModel:
    """A fitted model has n coverage terms, then its ``pixel_terms``.

    Attributes
    ----------
    share
        A's share of each pixel, of shape (n, n). In an ignored pixel it is the observed
        share, so that the pixel shows no difference.
    estimates
        The fitted values of the ``pixel_terms``.
    information
        The Cholesky factor of the terms' information matrix, with no pixel taken for an outlier.
    """

    share: np.ndarray
    pixel_terms: PixelTerms
    estimates: np.ndarray
    information: tuple[np.ndarray, bool]


def fit_depth_model(
    a: np.ndarray, b: np.ndarray, pixel_terms: PixelTerms, progress: Progress = silent
) -> DepthModel:
    """Fit the model to two symmetric (n, n) maps by Newton's method."""
    n = len(a)
    basis = pixel_terms.basis
    prior = block_diag(PRIOR_PRECISION * np.eye(n), pixel_terms.prior)
    terms = np.zeros(len(prior))
    terms[n : n + pixel_terms.n_decay_terms] = np.log(a.sum() / b.sum())
    share, variance = np.empty((2, n, n))

    def newton_step(outlier: float) -> tuple[np.ndarray, tuple[np.ndarray, bool]]:
        residuals, variances = np.zeros((2, n, len(basis)))
        bin_odds = np.exp(terms[:n])
        class_odds = np.exp(basis @ terms[n:])
        _evaluate(
            a,
            b,
            pixel_terms.classes,
            bin_odds,
            class_odds,
            outlier,
            share,
            variance,
            residuals,
            variances,
        )
        # Each pixel stands twice in these tables, once for either of its bins.
        score = np.concatenate([residuals.sum(axis=1), residuals.sum(axis=0) @ basis / 2])
        mixed = variances @ basis
        curvature = prior + np.block(
            [[variance, mixed], [mixed.T, basis.T * variances.sum(axis=0) @ basis / 2]]
        )
        curvature[range(n), range(n)] += variance.sum(axis=1)
        factor = cho_factor(curvature.T, overwrite_a=True, check_finite=False)
        step = cho_solve(factor, score - prior @ terms, check_finite=False)
        return step / max(1, np.abs(step).max()), factor  # long steps overshoot a logistic curve

    for iteration in range(50):
        progress(iteration / (iteration + 3) / 2, _PROGRESS_MESSAGE)
        step, information = newton_step(outlier=1e9)  # no pixel is an outlier yet
        terms += step
        if np.abs(step).max() < 0.01:
            break
    for iteration in range(_ROBUST_STEPS):
        progress((1 + iteration / _ROBUST_STEPS) / 2, _PROGRESS_MESSAGE)
        step, _ = newton_step(outlier=OUTLIER)
        terms += step
    return DepthModel(share, pixel_terms, terms[n:], information)


@simd_kernel
def _evaluate(
    a: np.ndarray,
    b: np.ndarray,
    classes: np.ndarray,
    bin_odds: np.ndarray,
    class_odds: np.ndarray,
    outlier: float,
    share: np.ndarray,
    variance: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Fill in each pixel's share and weighted variance, and sums by bin and class."""
    for i in range(len(a)):
        for j in range(len(a)):
            own = classes[i, j]
            total = a[i, j] + b[i, j]
            if own == IGNORED:
                share[i, j] = (a[i, j] + 0.5) / (total + 1)
                variance[i, j] = 0
                continue
            odds = bin_odds[i] * bin_odds[j] * class_odds[own]
            share[i, j] = odds / (1 + odds)
            excess = a[i, j] - total * share[i, j]
            binomial_variance = total * share[i, j] / (1 + odds)
            weight = 1 / (1 + (excess / outlier) ** 2 / (binomial_variance + 1))
            variance[i, j] = weight * binomial_variance
            residuals[i, own] += weight * excess
            variances[i, own] += weight * binomial_variance
