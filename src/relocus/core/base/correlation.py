"""Ranks and Pearson's r. They are in scipy.stats too, which is slow to load."""

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Rank values on a scale from 0 to 1. Ties share their mean rank."""
    ordered = np.sort(values)
    below = np.searchsorted(ordered, values, side="left")
    up_to = np.searchsorted(ordered, values, side="right")
    return (below + up_to) / (2 * len(values))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Compute Pearson's r, or 0 if either input is constant or has under three values."""
    varied = len(first) > 2 and np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varied else 0.0
