"""A simulated chr1 at 10 kb, as deep and as sparse as IMR90 and GM12878 (Rao et al. 2014)."""

import cooler
import numpy as np
import pandas as pd
from cases import direction
from scipy.spatial.distance import cdist

from relocus.simulate.chromosomes import moved, polymer, smooth_field

LENGTH = 249_250_621
RESOLUTION = 10_000
BINS = -(-LENGTH // RESOLUTION)
DEPTHS = 56e6, 230e6  # their reads in chr3, scaled to the length of chr1
MOVED_BINS = (20, 30, 50, 50, 100, 100, 200, 200)
MOVE = 0.3
_NEAR = 10  # bins; contacts rise so fast within them that as many pixels are empty as in those maps
_ROWS_AT_ONCE = 200


def truth(rng, n=BINS):
    """The structures of A and B, in radii, and the runs of bins that moved between them."""
    a = polymer(n, rng)[0] + 0.15 * smooth_field(n, 12, rng)
    slots = rng.permutation(len(MOVED_BINS)) * (n // len(MOVED_BINS))
    runs = [
        slot + rng.integers(n // len(MOVED_BINS) - size) + np.arange(size)
        for slot, size in zip(slots, MOVED_BINS, strict=True)
    ]
    b = a
    for run in runs:
        b = moved(b, run, MOVE * direction(rng))
    return a, b, runs


def write_map(path, structure, depth, rng):
    """Each map has its own coverage, and 1% of its bins have none. Returns the share of zeros."""
    n = len(structure)
    filled = []
    coverage = np.exp(rng.normal(0, 0.3, n)) * (rng.random(n) > 0.01)

    def rates(rows):
        """From the first of ``rows`` on, since only the upper triangle is stored."""
        steps = np.arange(rows[0], n) - rows[:, np.newaxis]
        apart = np.abs(steps)
        squared = cdist(structure[rows], structure[rows[0] :], "sqeuclidean")
        contact = (1 + _NEAR / (apart + 0.5)) / (squared + 0.08 + 0.2 * np.sqrt(apart / n)) ** 2
        return contact * (steps >= 0) * np.outer(coverage[rows], coverage[rows[0] :])

    scale = depth / (50 * rates(np.arange(0, n, 50)).sum())

    def pixels():
        for rows in np.split(np.arange(n), range(_ROWS_AT_ONCE, n, _ROWS_AT_ONCE)):
            reads = rng.poisson(scale * rates(rows))
            i, j = np.nonzero(reads)
            filled.append(len(i))
            yield {"bin1_id": i + rows[0], "bin2_id": j + rows[0], "count": reads[i, j]}

    bins = cooler.binnify(pd.Series({"chr1": min(LENGTH, n * RESOLUTION)}), RESOLUTION)
    unchecked = dict.fromkeys(("boundscheck", "dupcheck", "triucheck"), False)
    packing = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
    cooler.create_cooler(str(path), bins, pixels(), ordered=True, h5opts=packing, **unchecked)
    return 1 - sum(filled) / (n * (n + 1) / 2)
