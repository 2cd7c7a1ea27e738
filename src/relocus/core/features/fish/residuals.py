"""The residual correlation measures agreement in distances beyond genomic separation."""

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, silent

_DEGREE = 3
_VALUES_AT_ONCE = 2_000_000
_MIN_PAIRS = 15


def residual_correlations(
    models: np.ndarray,
    traces: np.ndarray,
    centres: np.ndarray,
    resamples: int,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> tuple[np.ndarray, np.ndarray]:
    """Correlate each model's distances with the mean ones in ``traces``, less a cubic each.

    The cubic is in the log of the separation of the probes' ``centres``. Each mean is over the
    traces that have both spots.

    Returns
    -------
    correlations
        Pearson's r, of shape (1 + resamples, models): for the traces as they are, then for each
        bootstrap resample.
    scales
        For each model, the least-squares factor from its distances to the mean ones.
    """
    seen = np.isfinite(traces[..., 0]).astype(np.float32)
    seen_together = seen.T @ seen > 0
    i, j = np.nonzero(np.triu(seen_together & (centres[:, None] != centres), 1))
    if len(i) < _MIN_PAIRS:
        raise InputError(
            f"Only {len(i)} pairs of probes were seen together; {_MIN_PAIRS} are needed."
        )
    separation = np.log(np.abs(centres[i] - centres[j]))
    trend = np.linalg.qr(np.vander(separation - separation.mean(), _DEGREE + 1)).Q
    distances = np.linalg.norm(models[:, i] - models[:, j], axis=2).T
    residuals = distances - trend @ (trend.T @ distances)
    unit_residuals = residuals / (np.linalg.norm(residuals, axis=0) + 1e-12)
    regressors = np.hstack([trend, unit_residuals, distances])
    n = len(traces)
    draws = np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), resamples)])
    draws = draws.astype(np.float32)
    centred = traces - np.nanmean(traces, axis=1, keepdims=True)
    axes = np.ascontiguousarray(np.nan_to_num(centred).transpose(2, 1, 0), np.float32)
    products = np.zeros((len(draws), regressors.shape[1]))
    squares = np.zeros(len(draws))
    step = max(1, _VALUES_AT_ONCE // max(n, len(draws)))
    for first in range(0, len(i), step):
        progress(first / len(i), "Resampling the traces")
        block = slice(first, first + step)
        both = seen.T[i[block]] * seen.T[j[block]]
        apart = np.sqrt(np.square(axes[:, i[block]] - axes[:, j[block]]).sum(axis=0)) * both
        totals = draws @ apart.T
        counts = draws @ both.T
        # A resample that holds no trace with both spots keeps that pair's mean.
        means = np.where(counts > 0, totals / np.maximum(counts, 1), totals[0] / counts[0])
        products += means @ regressors[block]
        squares += np.square(means, dtype=float).sum(axis=1)
    on_trend, on_residuals, on_distances = np.split(
        products, [_DEGREE + 1, _DEGREE + 1 + len(models)], axis=1
    )
    residual_norms = np.sqrt(np.maximum(squares - np.square(on_trend).sum(axis=1), 1e-30))
    # A resample is noisier than the sample, which lowers its r. Only the spread is taken from them.
    fisher = np.arctanh(np.clip(on_residuals / residual_norms[:, None], -0.999999, 0.999999))
    fisher[1:] += fisher[0] - np.median(fisher[1:], axis=0)
    return np.tanh(fisher), on_distances[0] / np.square(distances).sum(axis=0)
