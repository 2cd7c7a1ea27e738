"""Remove the batch effects of one band by parametric ComBat (Johnson et al. 2007)."""

import numpy as np

from relocus.core.base.threads import kernel, simd_kernel

CORRECTED, LEFT, MASKED = range(3)
_LEAST_VARIANCE = 5e-6  # within batches; the package rounds it to five decimals
_TOLERANCE = 1e-7
_MOST_STEPS = 500


class ComBat:
    """This holds a design, and corrects any number of bands by it.

    Parameters
    ----------
    batch
        Each sample's batch, from 0. Each has two samples or more.
    protected
        (samples, covariates), without an intercept and not confounded with the batches.
    leave
        Return unchanged the pixels that are equal within a batch, and all pixels if fewer than
        ``min_cells`` remain. The prior on a batch's spread can in fact correct the former.
    """

    def __init__(
        self,
        batch: np.ndarray,
        protected: np.ndarray | None = None,
        *,
        mean_only: bool = False,
        leave: bool = False,
        min_cells: int = 2,
    ) -> None:
        self._batch = batch.astype(np.int64)
        self._sizes = np.bincount(batch).astype(float)
        covariates = np.empty((len(batch), 0)) if protected is None else protected
        covariates = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)
        self._covariates = np.ascontiguousarray(covariates, float)
        design = np.hstack([np.eye(len(self._sizes))[batch], covariates])
        self._solver = np.ascontiguousarray(np.linalg.pinv(design)[len(self._sizes) :])
        self._mean_only = mean_only
        self._leave = leave
        self._min_cells = min_cells

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Correct (samples, pixels), and tell whether each pixel is CORRECTED, LEFT or MASKED."""
        values = np.ascontiguousarray(values, float)
        within = _moments(values, self._batch, self._sizes)[1]
        varies = within.mean(axis=0) > _LEAST_VARIANCE
        tied = (within < 1e-24).any(axis=0)
        baseline, sigma, means, variances = _standardize(
            values,
            batch=self._batch,
            sizes=self._sizes,
            covariates=self._covariates,
            solver=self._solver,
        )
        fitted = (varies | self._mean_only) & (sigma > 1e-9) & ~(tied & self._leave)
        fitted &= np.count_nonzero(fitted) >= self._min_cells
        if fitted.any():
            _shrink(
                means,
                variances,
                pixels=np.flatnonzero(fitted),
                sizes=self._sizes,
                mean_only=self._mean_only,
            )
            fitted &= (variances > 0).all(axis=0)
        left = (varies | self._mean_only) & self._leave
        status = np.where(fitted, CORRECTED, np.where(left, LEFT, MASKED))
        adjusted = _adjust(
            values,
            baseline=baseline,
            sigma=sigma,
            means=means,
            variances=variances,
            batch=self._batch,
            status=status,
        )
        return adjusted, status


@simd_kernel
def _moments(
    values: np.ndarray, batch: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute each batch's mean and variance in each pixel."""
    samples, pixels = values.shape
    means = np.zeros((len(sizes), pixels))
    variances = np.zeros((len(sizes), pixels))
    for k in range(samples):
        mean = means[batch[k]]
        row = values[k]
        weight = 1 / sizes[batch[k]]
        for i in range(pixels):
            mean[i] += row[i] * weight
    for k in range(samples):
        mean = means[batch[k]]
        variance = variances[batch[k]]
        row = values[k]
        weight = 1 / (sizes[batch[k]] - 1)
        for i in range(pixels):
            variance[i] += (row[i] - mean[i]) ** 2 * weight
    return means, variances


@simd_kernel
def _standardize(
    values: np.ndarray,
    batch: np.ndarray,
    sizes: np.ndarray,
    covariates: np.ndarray,
    solver: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fit each value without its batch effect, each pixel's sigma, and the moments in sigmas."""
    samples, pixels = values.shape
    baseline = np.zeros((samples, pixels))
    rest = np.empty((samples, pixels))
    for c in range(len(solver)):
        slope = np.zeros(pixels)
        for k in range(samples):
            for i in range(pixels):
                slope[i] += solver[c, k] * values[k, i]
        for k in range(samples):
            for i in range(pixels):
                baseline[k, i] += covariates[k, c] * slope[i]
    for k in range(samples):
        for i in range(pixels):
            rest[k, i] = values[k, i] - baseline[k, i]
    means, variances = _moments(rest, batch, sizes)
    grand = np.zeros(pixels)
    pooled = np.zeros(pixels)
    for b in range(len(sizes)):
        for i in range(pixels):
            grand[i] += means[b, i] * (sizes[b] / samples)
            pooled[i] += variances[b, i] * ((sizes[b] - 1) / samples)
    sigma = np.empty(pixels)
    for i in range(pixels):
        sigma[i] = np.sqrt(pooled[i]) + 1e-100
    for b in range(len(sizes)):
        for i in range(pixels):
            means[b, i] = (means[b, i] - grand[i]) / sigma[i]
            variances[b, i] /= sigma[i] ** 2
    for k in range(samples):
        for i in range(pixels):
            baseline[k, i] += grand[i]
    return baseline, sigma, means, variances


@simd_kernel
def _shrink(
    means: np.ndarray, variances: np.ndarray, pixels: np.ndarray, sizes: np.ndarray, mean_only: bool
) -> None:
    """Replace the moments of ``pixels`` by their posterior means."""
    count = len(pixels)
    own_mean, own_variance, shift, spread = np.empty((4, count))
    for b, n in enumerate(sizes):
        for i in range(count):
            own_mean[i] = means[b, pixels[i]]
            own_variance[i] = spread[i] = variances[b, pixels[i]]
        centre, tau = _prior(own_mean)
        m, v = _prior(own_variance)
        # The inverse gamma prior is multiplied through by v, which may be 0.
        scale = 1 / (v * (n / 2 + 1) + m * m + 1e-200)
        for _ in range(_MOST_STEPS):
            moving = 0
            for i in range(count):
                trust = tau / (tau + 1) if mean_only else n * tau / (n * tau + spread[i] + 1e-200)
                shift[i] = centre + trust * (own_mean[i] - centre)
                squares = (n - 1) * own_variance[i] + n * (own_mean[i] - shift[i]) ** 2
                updated = 1.0 if mean_only else (m * (v + m * m) + v * squares / 2) * scale
                moving += abs(updated - spread[i]) > _TOLERANCE * updated
                spread[i] = updated
            if not moving:
                break
        for i in range(count):
            means[b, pixels[i]] = shift[i]
            variances[b, pixels[i]] = spread[i]


@simd_kernel
def _prior(values: np.ndarray) -> tuple[float, float]:
    """Compute the mean and the variance of a batch's estimates over the pixels."""
    mean = 0.0
    squares = 0.0
    for i in range(len(values)):
        mean += values[i] / len(values)
    for i in range(len(values)):
        squares += (values[i] - mean) ** 2
    return mean, squares / (len(values) - 1)


@kernel
def _adjust(
    values: np.ndarray,
    baseline: np.ndarray,
    sigma: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    batch: np.ndarray,
    status: np.ndarray,
) -> np.ndarray:
    """Take each batch's mean and spread out of the values, overwriting the fitted arrays."""
    for b in range(len(means)):
        for i in range(len(sigma)):
            means[b, i] *= sigma[i]
            variances[b, i] = 1 / np.sqrt(variances[b, i])
    for k in range(len(values)):
        row = values[k]
        base = baseline[k]
        shift = means[batch[k]]
        gain = variances[batch[k]]
        for i in range(len(sigma)):
            other = row[i] if status[i] == LEFT else np.nan
            corrected = base[i] + (row[i] - base[i] - shift[i]) * gain[i]
            base[i] = corrected if status[i] == CORRECTED else other
    return baseline
