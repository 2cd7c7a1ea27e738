"""The noise of maps that are pools of single cells: what another draw of cells would change.

Each condition's cells were dealt into equal pools. Setting one half of these against the other
gives a move in which nothing but the cells differs. A contrast takes its noise from its own
conditions alone, since one odd cell can move a locus of the condition that it is in.
"""

import numpy as np
from scipy.linalg import hadamard
from scipy.spatial.transform import Rotation
from scipy.special import chdtri, fdtri

from relocus.core.base.progress import Progress
from relocus.core.model.design import Contrast
from relocus.core.stats.forces import Forces
from relocus.core.stats.read_noise import Streams

# A covariance from few halvings is uncertain, so it is widened until this p is exact.
EXACT_P = 1e-4
# At such noise the fit is not linear, which also moves a locus along axes that halvings leave
# quiet. So this share of its variance is added again along all axes. It was set on cortical cells.
NONLINEAR_SHARE = 0.5


class CellNoise:
    """The moves between the halves of each condition's cells, from which noise is drawn."""

    def __init__(self, forces: Forces, streams: Streams, progress: Progress) -> None:
        cells = forces.contacts.cells
        assert cells is not None
        halvings = [_halvings(pool) for pool in cells.design.pools]
        self._counts = np.array([len(own) for own in halvings])
        count = int(self._counts.sum())
        found: list[np.ndarray] = []
        for pools in (each for own in halvings for each in own):
            progress(len(found) / count, "Resampling the cells")
            found.append(forces.between(pools, cells))
        # Two halves differ by twice the error of the whole.
        self._fields = forces.displacements(np.array(found)) / 2
        normals = [rng.standard_normal((k, 2, count), np.float32) for k, rng in streams]
        self._normals = np.concatenate(normals)
        turns = [Rotation.random(k, rng=rng).as_matrix() for k, rng in streams]
        self._turns = np.concatenate(turns, dtype=np.float32)
        self.constants = {"halvings": count, "exact_p": EXACT_P, "nonlinear_share": NONLINEAR_SHARE}

    @property
    def variances(self) -> np.ndarray:
        """The (K, loci) variance of each condition's places."""
        squares = np.square(self._fields).sum(axis=2)
        own = np.split(squares, np.cumsum(self._counts)[:-1])
        return np.array([each.mean(axis=0) for each in own]) + 1e-30

    def draws(self, contrast: Contrast, count: int) -> np.ndarray:
        """Mix the halvings into the first ``count`` draws of a contrast's noise."""
        weights = np.array(contrast.weights)
        parts = weights**2 * self.variances.mean(axis=1)
        freedom = parts.sum() ** 2 / np.sum(parts**2 / self._counts)  # Satterthwaite's
        hotelling = 3 * freedom / (freedom - 2) * fdtri(3, freedom - 2, 1 - EXACT_P)
        scales = weights * np.sqrt(hotelling / chdtri(3, EXACT_P) / self._counts)
        mixing = self._normals[:count] * np.repeat(scales, self._counts).astype(np.float32)
        linear, other = np.tensordot(mixing, self._fields, 1).swapaxes(0, 1)
        return linear + NONLINEAR_SHARE**0.5 * other @ self._turns[:count]


def _halvings(condition: np.ndarray) -> list[np.ndarray]:
    """List orthogonal splits of a condition's pools. Each half counts double, to be as deep."""
    members = np.flatnonzero(condition)
    found = []
    for signs in hadamard(len(members))[1:]:
        pools = np.zeros((2, len(condition)))
        pools[:, members] = 1 + signs, 1 - signs
        found.append(pools)
    return found
