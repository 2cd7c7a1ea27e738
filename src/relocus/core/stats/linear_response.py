"""How the structures answer a small difference between their maps.

Near the null the answer is linear. A difference in target distances puts a force on each locus,
and the stress's curvature turns forces into displacements. One factorization then stands in for a
thousand fits. Forces and displacements are (fields, n, 3), and run from B to A.
"""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.spatial.distance import cdist

from relocus.core.base.errors import InputError
from relocus.core.base.threads import simd_kernel
from relocus.core.fit.geometry import rigid_motions, superpose
from relocus.core.fit.mds import fit_jointly
from relocus.core.normalize.distances import Distances

# Keeps the curvature invertible: rigid motions cost nothing when the structures are not tied.
_LEAST_SIMILARITY = 1e-3
# Between loci closer than this, the curvature changes within the reach of noise itself.
NEAREST = 0.05


def ties(similarity: np.ndarray, n: int) -> np.ndarray:
    """Give the stiffness that holds each locus's two places together, in a fit of ``n`` bins."""
    return 4 * n * np.maximum(similarity, _LEAST_SIMILARITY)


class LinearResponse:
    """The response about ``points``, the one structure that fits both maps best.

    It is found from ``start`` and laid over it. Both are in the units of the distances, in which
    the radius of gyration is ``radius``.
    """

    def __init__(
        self, start: np.ndarray, distances: Distances, *, similarity: np.ndarray, radius: float
    ) -> None:
        pooled = distances.targets.mean(axis=0)
        fit = fit_jointly([pooled], weights=distances.weights, start=start[np.newaxis])
        self.points = superpose(fit.coordinates[0], start)
        self.weights = 1.0 if distances.weights is None else distances.weights
        self.radius = radius
        self._rigid = np.linalg.qr(rigid_motions(self.points).T).Q.astype(np.float32)
        stiffness = stress_hessian(self.points, pooled, distances.weights)
        stiffness[np.diag_indices_from(stiffness)] += np.repeat(ties(similarity, len(pooled)), 3)
        try:
            self._factor = cho_factor(stiffness.T, overwrite_a=True, check_finite=False)
        except LinAlgError as error:
            raise InputError(
                "The fit is too loose to test. Raise the similarity weight."
            ) from error

    def force(self, distances: Distances) -> np.ndarray:
        """Give the (n, 3) force of the difference between the maps that gave ``distances``."""
        pull = (
            self.weights
            * np.subtract(*distances.targets)
            / (cdist(self.points, self.points) + 1e-9)
        )
        return pull.sum(axis=1, keepdims=True) * self.points - pull @ self.points

    def displacements(self, forces: np.ndarray) -> np.ndarray:
        """Answer in radii. No map can shift or turn a whole structure, so that part is dropped."""
        columns = forces.reshape(len(forces), -1).T.astype(np.float32)
        columns -= self._rigid @ (self._rigid.T @ columns)
        moves = cho_solve(self._factor, columns, check_finite=False) * (2 / self.radius)
        return np.ascontiguousarray(moves.T).reshape(forces.shape)


@simd_kernel
def stress_hessian(
    points: np.ndarray, targets: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Give the (3n, 3n) second derivatives of one structure's stress."""
    n = len(points)
    hessian = np.zeros((3 * n, 3 * n), np.float32)
    own = np.zeros((3, 3))
    for i in range(n):
        own.fill(0)
        for j in range(n):
            if i == j:
                continue
            distance = distance_between(points, i, j)
            weight = 2.0 if weights is None else 2 * weights[i, j]
            stretch = targets[i, j] / max(distance, NEAREST)
            for p in range(3):
                along = stretch * (points[i, p] - points[j, p]) / distance**2
                for q in range(3):
                    block = along * (points[i, q] - points[j, q]) + (1 - stretch) * (p == q)
                    hessian[3 * i + p, 3 * j + q] = -weight * block
                    own[p, q] += weight * block
        for p in range(3):
            for q in range(3):
                hessian[3 * i + p, 3 * i + q] = own[p, q]
    return hessian


@simd_kernel
def distance_between(points: np.ndarray, i: int, j: int) -> float:
    squared = 1e-12
    for axis in range(3):
        squared += (points[i, axis] - points[j, axis]) ** 2
    return np.sqrt(squared)
