"""Measure Procrustes dissimilarity between traces (traces, probes, 3); NaN is a missing spot."""

import numpy as np

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import in_parallel, simd_kernel

MIN_SPOTS = 5  # four points in 3D fit almost any four others
_ROWS_AT_ONCE = 64
_SAMPLED = 1000
_FINALISTS = 400


def dissimilarities(shapes: np.ndarray, traces: np.ndarray) -> np.ndarray:
    """Compute the share of variance left after the best shift, rotation, mirror and scale.

    The result has shape (shapes, traces). Each pair is compared on the probes that both have, and
    gets NaN if those are too few.
    """
    return _compare(_packed(shapes), _packed(traces))


def medoid(traces: np.ndarray, progress: Progress = silent) -> int:
    """Find the trace with the least mean dissimilarity to all, among the more complete half.

    A trace that lacks spots is easier to fit, and would win by that alone. Comparing all pairs
    grows as the square, so of over 2,000 traces only the 400 that do best against an even sample
    of 1,000 are compared with all.
    """
    packed = _packed(traces)
    spots = packed[:, 3].sum(axis=1)
    candidates = np.flatnonzero(spots >= np.median(spots))
    if len(packed) > 2 * _SAMPLED:
        sample = packed[np.linspace(0, len(packed) - 1, _SAMPLED).astype(int)]
        rough = _mean_dissimilarities(packed[candidates], sample, portion(progress, 0, 0.5))
        candidates = candidates[np.argsort(rough)[:_FINALISTS]]
        progress = portion(progress, 0.5, 1)
    return int(candidates[_mean_dissimilarities(packed[candidates], packed, progress).argmin()])


def _mean_dissimilarities(rows: np.ndarray, others: np.ndarray, progress: Progress) -> np.ndarray:
    def means(block: np.ndarray) -> np.ndarray:
        return np.nanmean(_compare(block, others), axis=1)

    blocks = np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
    return np.concatenate(in_parallel(means, blocks, progress, "Comparing traces"))


def _packed(traces: np.ndarray) -> np.ndarray:
    """Pack traces into shape (traces, 4, probes).

    The rows are the centred x, y and z, with 0 for a missing spot, then 1 for each seen spot.
    """
    centred = np.nan_to_num(traces - np.nanmean(traces, axis=1, keepdims=True))
    seen = np.isfinite(traces[..., :1])
    return np.ascontiguousarray(np.concatenate([centred, seen], axis=2).transpose(0, 2, 1))


def _compare(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    # One product gives every pair's cross terms, sums and count on the probes that they share.
    probes = first.shape[2]
    products = first.reshape(-1, probes) @ second.reshape(-1, probes).T
    sums = products.reshape(len(first), 4, -1, 4)
    first_squares = np.square(first[:, :3]).sum(axis=1) @ second[:, 3].T
    second_squares = first[:, 3] @ np.square(second[:, :3]).sum(axis=1).T
    left = _unexplained(sums, first_squares, second_squares)
    return np.where(left < 0, np.nan, left)


@simd_kernel
def _unexplained(sums: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compute each pair's share of unexplained variance, or -1 where there is no answer.

    The singular values come from the closed form for a 3 by 3 matrix.
    """
    left = np.full(first.shape, -1.0)
    cross = np.empty((3, 3))
    gram = np.empty((3, 3))
    for i in range(first.shape[0]):
        for j in range(first.shape[1]):
            n = sums[i, 3, j, 3]
            size_i = first[i, j]
            size_j = second[i, j]
            if n < MIN_SPOTS:
                continue
            for p in range(3):
                size_i -= sums[i, p, j, 3] ** 2 / n
                size_j -= sums[i, 3, j, p] ** 2 / n
                for q in range(3):
                    cross[p, q] = sums[i, p, j, q] - sums[i, p, j, 3] * sums[i, 3, j, q] / n
            if size_i <= 0 or size_j <= 0:
                continue
            for p in range(3):
                for q in range(3):
                    gram[p, q] = (
                        cross[p, 0] * cross[q, 0]
                        + cross[p, 1] * cross[q, 1]
                        + cross[p, 2] * cross[q, 2]
                    ) / (size_i * size_j)
            mean = (gram[0, 0] + gram[1, 1] + gram[2, 2]) / 3
            a, b, c = gram[0, 0] - mean, gram[1, 1] - mean, gram[2, 2] - mean
            d, e, f = gram[0, 1], gram[0, 2], gram[1, 2]
            spread = np.sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6) + 1e-30
            half = (a * b * c + 2 * d * e * f - a * f * f - b * e * e - c * d * d) / (2 * spread**3)
            angle = np.arccos(min(1.0, max(-1.0, half))) / 3
            total = 0.0
            for k in range(3):
                total += np.sqrt(max(0.0, mean + 2 * spread * np.cos(angle + 2 * np.pi * k / 3)))
            left[i, j] = max(0.0, 1 - total**2)
    return left
