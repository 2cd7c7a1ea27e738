"""Test a pixel on a scale where its counting noise is even and symmetric.

The log of a small count has a long lower tail, and is the noisier the lower it is. A root has
neither fault. So a pixel is taken to a power (Box and Cox 1964) that runs from 1/2, where counting
noise is all there is, towards 0, the log, where reads abound.
"""

import numpy as np

from relocus.core.normalize.cohort.bin_bias import DISPERSION

LEAST_LEVEL = 0.02  # of a pixel's mean; a straight line may predict less than nothing


def powers(counts: np.ndarray) -> np.ndarray:
    """Give the power that steadies the variance of negative-binomial counts with these means."""
    return 0.5 / (1 + DISPERSION * counts)


def stabilized(logs: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Transform (pixels, samples), so that small differences stay as they are.

    ``rates`` are the pixels' `powers`, times the natural log of the base of ``logs``.
    """
    rates = rates[:, np.newaxis]
    roots = np.exp(rates * (logs - logs.mean(axis=1, keepdims=True)))
    return roots / roots.mean(axis=1, keepdims=True) / rates


def to_log_scale(effects: np.ndarray, rates: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Give the factors that turn effects on `stabilized` values into effects on their logs.

    ``ends`` (2, tests) are the least and the greatest value of what was tested, less its mean.
    """
    slopes = effects * rates
    low, high = np.log1p(np.maximum(slopes * ends, LEAST_LEVEL - 1))
    linear = slopes * (ends[1] - ends[0])
    return np.divide(high - low, linear, out=np.ones(len(effects)), where=np.abs(linear) > 0)
