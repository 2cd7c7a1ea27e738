"""Ranks and Pearson's r. They are in scipy.stats too, which is slow to load."""

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1; ties share their mean rank."""
    ordered = np.sort(values)
    ends = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    return sum(ends, np.zeros(len(values))) / (2 * len(values))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r; 0 where either is constant."""
    varied = len(first) > 2 and np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varied else 0.0
