"""Where every locus lies in each condition, as that was tested, and how far apart samples are."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Paths:
    """The places of the loci in K conditions, averaged along the chain.

    Attributes
    ----------
    moves, covariances
        Each locus's (K, n, 3) move from the first condition, and its (K, n, 3, 3) noise.
    sample_distances
        How far the loci lie apart between every two samples: the root mean square over the loci,
        in radii, beyond counting noise.
    """

    moves: np.ndarray
    covariances: np.ndarray
    sample_distances: np.ndarray
