"""The smooth chains that the figures and the report draw in place of a zigzag of loci."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from relocus.results.pair import Pair

_LEAST_SMOOTHING = 1.3  # the standard deviation, in loci
_MOST_BENDS = 230  # a longer chain is smoothed more, or it would be a hairball
_LONGEST_BRIDGED = 0.02  # of the chain's length


def arms(pair: Pair) -> list[np.ndarray]:
    """Split the loci at long gaps, such as the centromere. A few masked bins break no chain."""
    gaps = pair.starts[1:] - pair.ends[:-1]
    is_long = pair.breaks() & (gaps > _LONGEST_BRIDGED * (pair.ends[-1] - pair.starts[0]))
    return np.split(np.arange(len(pair.starts)), np.flatnonzero(is_long) + 1)


def smooth_chains(pair: Pair, coordinates: np.ndarray | None = None) -> np.ndarray:
    """Average along each arm the pair's coordinates, or (K, n, 3) others of the same loci."""
    points = pair.coordinates if coordinates is None else coordinates
    n_loci = len(pair.starts)
    # A short chain has no zigzag to lose, and would shrink.
    width = max(min(_LEAST_SMOOTHING, n_loci / 100), n_loci / _MOST_BENDS)
    parts = [points[:, arm] for arm in arms(pair)]
    return np.hstack([gaussian_filter1d(part, width, axis=1, mode="nearest") for part in parts])
