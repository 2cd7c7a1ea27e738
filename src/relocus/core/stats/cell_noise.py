"""The noise of maps that are pools of single cells: what another draw of cells would change.

Each condition's cells were dealt into equal pools. Setting one half of these against the other
gives a move in which nothing but the cells differs.
"""

import numpy as np
from scipy.linalg import hadamard
from scipy.special import chdtri, fdtri

from relocus.core.base.progress import Progress
from relocus.core.stats.forces import Forces
from relocus.core.stats.read_noise import Streams

# A covariance from few halvings is uncertain, so it is widened until this p is exact.
EXACT_P = 1e-4


def resampled_cells(
    forces: Forces, streams: Streams, progress: Progress
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Give drawn moves, each condition's (K, loci) variance over theirs, and the constants."""
    cells = forces.contacts.cells
    assert cells is not None
    halvings = [_halvings(pool) for pool in cells.design.pools]
    count = sum(map(len, halvings))
    found: list[np.ndarray] = []
    for pools in (each for own in halvings for each in own):
        progress(len(found) / count, "Resampling the cells")
        found.append(forces.between(pools, cells))
    # Two halves differ by twice the error of the whole.
    fields = forces.displacements(np.array(found)) / 2
    condition = np.repeat(np.arange(len(halvings)), [len(own) for own in halvings])
    variances = np.bincount(condition, np.square(fields).mean(axis=(1, 2))) / np.bincount(condition)
    variances += 1e-30
    hotelling = 3 * count / (count - 2) * fdtri(3, count - 2, 1 - EXACT_P)
    widening = float(hotelling / chdtri(3, EXACT_P))
    fields *= np.sqrt(variances.mean() / variances)[condition, np.newaxis, np.newaxis]
    normals = np.vstack([rng.standard_normal((k, count), np.float32) for k, rng in streams])
    draws = np.tensordot(normals * (widening / count) ** 0.5, fields, 1)
    shares = np.outer(variances / variances.mean(), np.ones(fields.shape[1]))
    return draws, shares, {"halvings": count, "exact_p": EXACT_P, "cell_widening": widening}


def _halvings(condition: np.ndarray) -> list[np.ndarray]:
    """List orthogonal splits of a condition's pools. Each half counts double, to be as deep."""
    members = np.flatnonzero(condition)
    found = []
    for signs in hadamard(len(members))[1:]:
        pools = np.zeros((2, len(condition)))
        pools[:, members] = 1 + signs, 1 - signs
        found.append(pools)
    return found
