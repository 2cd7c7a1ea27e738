"""Adjust p-values for their number, by Bonferroni, Benjamini-Hochberg or IHW.

Independent hypothesis weighting (Ignatiadis et al. 2016) weighs each group of tests by what the
other folds show of it, and applies Benjamini-Hochberg to p over the weight.
"""

from itertools import combinations
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression, linprog

from relocus.core.base.fdr import benjamini_hochberg, step_up
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import in_parallel

MOST_GROUPS = 20
LEAST_GROUP = 1500
LEAST_WEIGHT = 0.1  # or a distance that is quiet in the other folds could never be called


def adjusted(
    p: np.ndarray,
    method: str,
    distances: np.ndarray,
    folds: np.ndarray,
    alpha: float,
    progress: Progress = silent,
    *,
    hedge: bool = False,
) -> np.ndarray:
    """Adjust p-values by "bonferroni", "bh" or "ihw", whose weights are the best at ``alpha``.

    To ``hedge`` is to average those weights with `call_weights`.
    """
    if method == "bonferroni":
        return np.minimum(p * len(p), 1)
    if method == "bh":
        return benjamini_hochberg(p)
    groups = distance_groups(distances)
    weights = ihw_weights(p, groups, folds, alpha, progress=progress)
    if hedge:
        weights = (weights + call_weights(p, groups, folds, alpha)) / 2
    return benjamini_hochberg(p, (LEAST_WEIGHT + (1 - LEAST_WEIGHT) * weights)[groups, folds])


def call_weights(p: np.ndarray, groups: np.ndarray, folds: np.ndarray, alpha: float) -> np.ndarray:
    """Weigh (groups, folds) by the share of a group's tests that the other folds call.

    IHW gives a group just the weight that the other folds' calls needed. If those are few, that is
    often too little for the weaker effects of the fold in hand.
    """
    shape = groups.max() + 1, folds.max() + 1
    sizes = np.bincount(groups * shape[1] + folds, minlength=np.prod(shape)).reshape(shape)
    small = np.flatnonzero(p <= alpha)  # no other can be called
    weights = np.ones(shape)
    for fold, own in enumerate(sizes.T):
        others = sizes.sum(axis=1) - own
        if own.any() and others.any():
            rows = small[folds[small] != fold]
            called = rows[step_up(p[rows] * others.sum()) <= alpha]
            calls = np.bincount(groups[called], minlength=shape[0])
            shares = calls / np.maximum(others, 1) + 1 / others.sum()  # as if with one more call
            weights[:, fold] = shares * own.sum() / (shares @ own)
    return weights


def distance_groups(distances: np.ndarray) -> np.ndarray:
    """Number groups of tests from 0, of about equal size, never splitting a distance (in bins)."""
    counts = np.bincount(distances)
    groups = np.clip(len(distances) // LEAST_GROUP, 1, MOST_GROUPS)
    before = np.cumsum(counts) - counts
    return np.unique(before * groups // len(distances), return_inverse=True)[1][distances]


def ihw_weights(
    p: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
    alpha: float,
    roughness: float | Literal["auto"] = "auto",
    progress: Progress = silent,
) -> np.ndarray:
    """Learn weights (groups, folds) that average 1 over each fold's tests. Both count from 0.

    ``roughness``, the paper's lambda, bounds their total variation from group to group. "auto"
    takes for each fold the value that finds most when the other folds are held out in turn.
    Tests in different folds must be independent.
    """
    n_groups = groups.max() + 1
    n_folds = folds.max() + 1
    ordered = []
    for group in range(n_groups):
        members = np.flatnonzero(groups == group)
        members = members[np.argsort(p[members])]
        ordered.append((np.where(p[members] > 1e-20, p[members], 0), folds[members]))
    sizes = np.array([np.bincount(own, minlength=n_folds) for _, own in ordered])

    def curves(*held_out: int) -> list[np.ndarray]:
        used = ~np.isin(np.arange(n_folds), held_out)
        return [_grenander(values[used[own]]) for values, own in ordered]

    def trial(pair: tuple[int, int]) -> np.ndarray:
        """Count discoveries by (fold to be weighed, candidate). Each of a pair tests the other."""
        fitted = curves(*pair)
        found = np.zeros((n_folds, len(candidates)))
        tried = [_weights(fitted, sizes[:, pair].sum(axis=1), alpha, each) for each in candidates]
        for fold, other in (pair, pair[::-1]):
            held = [values[own == other] for values, own in ordered]
            found[fold] = [_discoveries(held, weights, alpha) for weights in tried]
        return found

    def final(fold: int) -> np.ndarray:
        return _weights(curves(fold), sizes[:, fold], alpha, chosen[fold])

    message = "Weighing the distances"
    if roughness == "auto":
        candidates = np.unique([0, 1, n_groups / 4, n_groups / 2, n_groups, np.inf])
        trials = in_parallel(
            trial, combinations(range(n_folds), 2), portion(progress, 0, 0.8), message
        )
        chosen = candidates[sum(trials, np.zeros((n_folds, 1))).argmax(axis=1)]
    else:
        chosen = np.full(n_folds, roughness)
    return np.column_stack(in_parallel(final, range(n_folds), portion(progress, 0.8, 1), message))


def _grenander(ordered: np.ndarray) -> np.ndarray:
    """Give the widths and rises (2, pieces) of the least concave majorant of the p-values' CDF."""
    if not len(ordered):
        return np.ones((2, 1))
    # Its inverse is convex, so its pieces are the runs of an increasing fit to the gaps.
    ends = isotonic_regression(np.diff(ordered, prepend=0)).blocks[1:]
    return np.diff([np.r_[0, ordered[ends - 1], 1], np.r_[0, ends / len(ordered), 1]])


def _weights(
    curves: list[np.ndarray], sizes: np.ndarray, alpha: float, roughness: float
) -> np.ndarray:
    """Find the thresholds that discover most at this FDR, and divide them by their mean.

    This is a linear programme in the share used of each piece, and each step between thresholds.
    """
    n_groups = len(curves)
    total = sizes.sum()
    if roughness == 0 or n_groups == 1 or not total:
        return np.ones(n_groups)
    owner = np.repeat(np.arange(n_groups), [each.shape[1] for each in curves])
    widths, rises = np.hstack(curves)
    # In numbers of tests, as the solver's tolerances are absolute and thresholds can be tiny.
    thresholds = sparse.csr_array((widths * total, (owner, np.arange(len(owner)))))
    false = widths * sizes[owner]
    found = rises * sizes[owner]
    steps = thresholds[1:] - thresholds[:-1]
    slack = -sparse.eye_array(n_groups - 1)
    rows = [[[false - alpha * found], np.zeros((1, n_groups - 1))]]
    if np.isfinite(roughness):
        rows += [
            [steps, slack],
            [-steps, slack],
            [[-roughness * false], np.ones((1, n_groups - 1))],
        ]
    limits = sparse.block_array([[sparse.coo_array(each) for each in row] for row in rows])
    best = linprog(
        np.r_[-found, np.zeros(n_groups - 1)],
        A_ub=limits,
        b_ub=np.zeros(limits.shape[0]),
        bounds=[(0, 1)] * len(owner) + [(0, None)] * (n_groups - 1),
        options={"presolve": False},
    )
    # Equal weights are always valid.
    levels = np.maximum(thresholds @ best.x[: len(owner)], 0) if best.success else np.zeros(1)
    return levels * total / (levels @ sizes) if (levels * sizes).any() else np.ones(n_groups)


def _discoveries(ordered: list[np.ndarray], weights: np.ndarray, alpha: float) -> float:
    """Count the tests that weighted Benjamini-Hochberg calls, from each group's sorted p-values."""
    small = [p[: np.searchsorted(p, alpha * w)] / w for p, w in zip(ordered, weights, strict=True)]
    ratios = np.sort(np.concatenate(small))
    spent = weights @ [*map(len, ordered)]
    ranks = np.arange(1, len(ratios) + 1)
    return ranks[ratios * spent <= alpha * ranks].max(initial=0)
