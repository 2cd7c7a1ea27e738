"""A scan of 3D neighbourhoods, which finds boxes that do not depend on the axes."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from relocus.core.base.threads import kernel
from relocus.core.fit.geometry import rigid_motions
from relocus.core.stats.prim import Boxes
from relocus.core.stats.scores import Scorer
from relocus.core.stats.seams import Noise
from relocus.core.stats.surrogates import batches

_SCAN_SIZES = (3, 6, 12, 24)
_ALIGNMENTS = 3


class Scan:
    """A scan takes each locus with its nearest neighbours in 3D, at several sizes.

    It averages displacements as vectors, so loci that move together count for more.
    """

    def __init__(self, points: np.ndarray, noise: Noise) -> None:
        n = len(points)
        self._points = points
        self._sizes = np.array([size for size in _SCAN_SIZES if size <= max(3, n // 5)])
        self._nearest = KDTree(points).query(points, self._sizes[-1])[1]
        self._scorers = [Scorer(noise, neighbour_matrix(self._nearest[:, :k])) for k in self._sizes]

    def __call__(self, field: np.ndarray) -> Boxes:
        scores = np.concatenate([scorer(field) for scorer in self._scorers])
        order = np.argsort(-scores, kind="stable")
        labels, taken = _disjoint(order, self._nearest, self._sizes)
        limits = np.empty((len(taken) + 1, 3, 2))
        limits[..., 0] = np.inf
        limits[..., 1] = -np.inf
        np.minimum.at(limits[..., 0], labels, self._points)
        np.maximum.at(limits[..., 1], labels, self._points)
        return Boxes(labels, scores[taken], limits[1:], len(taken))


def aligned_on_still_loci(points: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Align each of (k, n, 3) ``fields`` on the loci that moved least.

    A fit shares one move out over all other loci, in the opposite direction. Averaged as vectors
    in a short chain, that recoil would stand nearly as high as the move.
    """
    motions = rigid_motions(points).reshape(6, -1, 3)
    overlaps = np.einsum("mia,nia->imn", motions, motions)
    fields = fields.copy()
    for batch in batches(fields):
        for _ in range(_ALIGNMENTS):
            squared = np.square(batch).sum(axis=2)
            weights = 1 / np.maximum(squared, np.median(squared, axis=1, keepdims=True) + 1e-18)
            pull = np.tensordot(batch * weights[..., np.newaxis], motions, ((1, 2), (1, 2)))
            amounts = np.linalg.pinv(np.tensordot(weights, overlaps, 1)) @ pull[..., np.newaxis]
            batch -= np.tensordot(amounts[..., 0], motions, 1)
    return fields


def neighbour_matrix(nearest: np.ndarray, weights: np.ndarray | float = 1) -> csr_array:
    """Make an (n, n) matrix with a weight in row i for each locus in ``nearest[i]``."""
    n, k = nearest.shape
    values = (np.ones((n, k)) * weights).ravel()
    return csr_array((values, nearest.flatten(), np.arange(n + 1) * k), shape=(n, n))


@kernel
def _disjoint(
    order: np.ndarray, nearest: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take neighbourhoods in ``order``, passing over those that overlap one already taken."""
    n = len(nearest)
    labels = np.zeros(n, np.int32)
    taken = np.empty(n, np.int64)
    found = 0
    for candidate in order:
        members = nearest[candidate % n, : sizes[candidate // n]]
        for i in members:
            if labels[i]:
                break
        else:
            taken[found] = candidate
            found += 1
            for i in members:
                labels[i] = found
    return labels, taken[:found]
