"""Benjamini-Hochberg. It is in scipy.stats too, which takes a third of a second to load."""

import numpy as np


def benjamini_hochberg(p: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Compute the q-values of ``p`` divided by ``weights``.

    A weight of 0 gives 1. NaN is no test, and stays NaN.
    """
    weighted = np.divide(p, weights, out=np.ones(len(p)), where=~(p >= weights))
    return step_up(weighted * np.count_nonzero(~np.isnan(p)))


def step_up(expected: np.ndarray) -> np.ndarray:
    """Compute each finding's q-value from how many as strong are ``expected`` by chance."""
    order = np.argsort(expected)
    q = np.empty(len(expected))
    rates = expected[order] / np.arange(1, len(order) + 1)
    q[order] = np.fmin.accumulate(rates[::-1])[::-1].clip(max=1)
    return q
