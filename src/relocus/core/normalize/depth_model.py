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
    ligations: np.ndarray

    def matching_reads(self, rows: int | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Give the reads to add to A and to B, so that each has the other's random ligations."""
        odds = self.share[rows] / (1 - self.share[rows])
        return self.ligations[rows].clip(min=0) * odds, -self.ligations[rows].clip(max=0) / odds


def fit_depth_model(
    a: np.ndarray, b: np.ndarray, pixel_terms: PixelTerms, progress: Progress = silent
) -> DepthModel:
    """Fit the model to two symmetric (n, n) maps by Newton's method."""
    n = len(a)
    basis = pixel_terms.basis
    first_level = np.count_nonzero(basis[:, : pixel_terms.n_decay_terms].any(axis=1))
    prior = block_diag(PRIOR_PRECISION * np.eye(n), pixel_terms.prior)
    terms = np.zeros(len(prior))
    terms[n : n + pixel_terms.n_decay_terms] = np.log(a.sum() / b.sum())
    share, variance = np.empty((2, n, n))
    ligations = np.zeros((n, n), np.float32)

    def newton_step(outlier: float) -> tuple[np.ndarray, tuple[np.ndarray, bool]]:
        residuals, variances = np.zeros((2, n, len(basis)))
        bin_odds = np.exp(terms[:n])
        in_odds = terms[n:].copy()
        if pixel_terms.ligations:
            ligations[:] = pixel_terms.ligations.reads(terms[-2:])
            in_odds[-2:] = 0
        class_odds = np.exp(basis @ in_odds)
        crossed = np.zeros((len(basis), len(basis) - first_level))
        sums = residuals, variances, crossed
        _evaluate(
            a,
            b,
            ligations,
            pixel_terms.classes,
            bin_odds,
            class_odds,
            outlier,
            share,
            variance,
            sums,
        )
        # Each pixel stands twice in these tables, once for either of its bins.
        by_bin = residuals[:, :first_level].sum(axis=1)
        score = np.concatenate([by_bin, residuals.sum(axis=0) @ basis / 2])
        mixed = variances @ basis
        between = basis.T @ crossed @ basis[first_level:]
        among_classes = basis.T * variances.sum(axis=0) @ basis + between + between.T
        curvature = prior + np.block([[variance, mixed], [mixed.T, among_classes / 2]])
        curvature[range(n), range(n)] += variance.sum(axis=1)
        factor = cho_factor(curvature.T, overwrite_a=True, check_finite=False)
        step = cho_solve(factor, score - prior @ terms, check_finite=False)
        size = max(np.abs(step[:n]).max(), np.abs(basis @ step[n:]).max())
        terms[:] += step / max(1, size)  # long steps overshoot a logistic curve
        return size, factor

    for iteration in range(50):
        progress(iteration / (iteration + 3) / 2, _PROGRESS_MESSAGE)
        step, information = newton_step(outlier=1e9)  # no pixel is an outlier yet
        if step < 0.01:
            break
    for iteration in range(_ROBUST_STEPS):
        progress((1 + iteration / _ROBUST_STEPS) / 2, _PROGRESS_MESSAGE)
        step, _ = newton_step(outlier=OUTLIER)
    ligations[~pixel_terms.counted] = 0
    return DepthModel(share, pixel_terms, terms[n:], information, ligations)


@simd_kernel
def _evaluate(
    a: np.ndarray,
    b: np.ndarray,
    ligations: np.ndarray,
    classes: np.ndarray,
    bin_odds: np.ndarray,
    class_odds: np.ndarray,
    outlier: float,
    share: np.ndarray,
    variance: np.ndarray,
    sums: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill in each pixel's share and weighted variance, and the ``sums``.

    These are the residuals and the variances by bin and class, and the variances by each two
    classes of a pixel. The second of those is never a separation, and is counted after them.
    """
    residuals, variances, crossed = sums
    first_level = crossed.shape[0] - crossed.shape[1]
    for i in range(len(a)):
        for j in range(len(a)):
            total = a[i, j] + b[i, j]
            if classes[0, i, j] == IGNORED:
                share[i, j] = (a[i, j] + 0.5) / (total + 1)
                variance[i, j] = 0
                continue
            odds = bin_odds[i] * bin_odds[j]
            for factor in range(len(classes)):
                odds *= class_odds[classes[factor, i, j]]
            share[i, j] = odds / (1 + odds)
            excess = a[i, j] - total * share[i, j]
            excess += ligations[i, j] * (share[i, j] if ligations[i, j] > 0 else 1 - share[i, j])
            binomial_variance = total * share[i, j] / (1 + odds)
            weight = 1 / (1 + (excess / outlier) ** 2 / (binomial_variance + 1))
            variance[i, j] = weight * binomial_variance
            for factor in range(len(classes)):
                own = classes[factor, i, j]
                residuals[i, own] += weight * excess
                variances[i, own] += variance[i, j]
                for later in range(factor + 1, len(classes)):
                    crossed[own, classes[later, i, j] - first_level] += variance[i, j]
