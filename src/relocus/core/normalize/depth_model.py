"""The share of each pixel's reads that depth, coverage and P(s) give to map A.

    logit share(i, j) = coverage(i) + coverage(j) + decay(|i - j|)

Whatever this logistic model explains is not movement. Given a pixel's total, the reads of A are
binomial with that share if nothing moved, whatever the structure is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from relocus.core.base.progress import Progress, silent
from relocus.core.base.threads import simd_kernel
from relocus.core.normalize.balance import IGNORED_DIAGONALS

_KNOT_RATIO = 2**0.5
# A few crowded pixels by the diagonal would otherwise set a bin's coverage, and a real change among
# them would push that locus's neighbours about. One this many sd off the model counts half.
OUTLIER = 5.0
_ROBUST_STEPS = 4
_PROGRESS_MESSAGE = "Matching depth, coverage and decay"
_PRIOR_PRECISION = 0.01  # just enough to keep terms without reads finite


@dataclass(frozen=True, eq=False)
class DepthModel:
    """A fitted model has n coverage terms, then a term for P(s) at each knot.

    Attributes
    ----------
    share
        A's share of each pixel, of shape (n, n). On the ignored diagonals it is the observed
        share, so they show no difference.
    basis
        The weights that interpolate P(s) between its knots, of shape (separations, knots).
    information
        The Cholesky factor of the terms' information matrix, with no pixel taken for an outlier.
    """

    share: np.ndarray
    basis: np.ndarray
    information: tuple[np.ndarray, bool]


def fit_depth_model(
    a: np.ndarray, b: np.ndarray, bins: np.ndarray, progress: Progress = silent
) -> DepthModel:
    """Fit the model to two symmetric (n, n) maps of ``bins`` by Newton's method."""
    n = len(bins)
    basis = _decay_basis(int(bins[-1] - bins[0]))
    slopes = np.diff(np.eye(basis.shape[1]), axis=0)
    n_terms = n + basis.shape[1]
    prior = np.zeros((n_terms, n_terms))
    prior[n:, n:] = _PRIOR_PRECISION * slopes.T @ slopes
    prior[range(n), range(n)] = _PRIOR_PRECISION
    terms = np.concatenate([np.zeros(n), np.full(basis.shape[1], np.log(a.sum() / b.sum()))])
    share, variance = np.empty((2, n, n))

    def newton_step(outlier: float) -> tuple[np.ndarray, tuple[np.ndarray, bool]]:
        residuals, variances = np.zeros((2, n, len(basis)))
        bin_odds = np.exp(terms[:n])
        separation_odds = np.exp(basis @ terms[n:])
        _evaluate(
            a, b, bins, bin_odds, separation_odds, outlier, share, variance, residuals, variances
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
    return DepthModel(share, basis, information)


def _decay_basis(longest: int) -> np.ndarray:
    """Build the basis of P(s) from hat functions that are linear in log separation."""
    count = max(2, round(np.log(longest / IGNORED_DIAGONALS) / np.log(_KNOT_RATIO)) + 1)
    knots = np.log(np.unique(np.geomspace(IGNORED_DIAGONALS, longest, count).round()))
    steps = np.log(np.maximum(np.arange(longest + 1), 1))
    return np.column_stack([np.interp(steps, knots, hat) for hat in np.eye(len(knots))])


@simd_kernel
def _evaluate(
    a: np.ndarray,
    b: np.ndarray,
    bins: np.ndarray,
    bin_odds: np.ndarray,
    separation_odds: np.ndarray,
    outlier: float,
    share: np.ndarray,
    variance: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Fill in each pixel's share and weighted variance, and sums by bin and separation."""
    for i in range(len(bins)):
        for j in range(len(bins)):
            separation = abs(bins[i] - bins[j])
            total = a[i, j] + b[i, j]
            if separation < IGNORED_DIAGONALS:
                share[i, j] = (a[i, j] + 0.5) / (total + 1)
                variance[i, j] = 0
                continue
            odds = bin_odds[i] * bin_odds[j] * separation_odds[separation]
            share[i, j] = odds / (1 + odds)
            excess = a[i, j] - total * share[i, j]
            binomial_variance = total * share[i, j] / (1 + odds)
            weight = 1 / (1 + (excess / outlier) ** 2 / (binomial_variance + 1))
            variance[i, j] = weight * binomial_variance
            residuals[i, separation] += weight * excess
            variances[i, separation] += weight * binomial_variance
