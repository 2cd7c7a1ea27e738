"""The moves of the loci as they were tested, with the noise that they were held against."""

from dataclasses import dataclass

import numpy as np

INTERVAL = 0.95


@dataclass(frozen=True, eq=False)
class Moves:
    """What it takes to give an interval for any set of loci, along any direction.

    Attributes
    ----------
    smoothed
        Each locus's (n, 3) move, averaged along the chain.
    draws
        The (draws, n, 3) smoothed moves that counting alone gives. They show how the noise of
        each locus goes with that of every other.
    variation
        The (n, 3, 3) covariance that cultures add.
    """

    smoothed: np.ndarray
    draws: np.ndarray
    variation: np.ndarray
