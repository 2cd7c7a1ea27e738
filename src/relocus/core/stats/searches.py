"""The two ways of turning a displacement field into candidate boxes, on one scale.

A score is displacement over what is usual there: the locus's noise, together with any movement
that the whole chromosome shows beyond noise. Regions are therefore focal,
and a difference that is spread evenly raises no score.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from relocus.core.base.threads import kernel
from relocus.core.fit.geometry import rigid_motions
from relocus.core.settings import Search
from relocus.core.stats.nulls import Noise
from relocus.core.stats.prim import Boxes, Prim
from relocus.core.stats.surrogates import batches

PRIM_MIN_LOCI = 60  # ten of its smallest boxes
_SCAN_SIZES = (3, 6, 12, 24)
_ALIGNMENTS = 3
# Libraries of one cell line differ by up to this many times their counting noise, and most where
# that noise is largest. Only movement beyond it is taken to be alike at every locus.
_OVERDISPERSION = 2

Searcher = Callable[[np.ndarray], Boxes]


class Scorer:
    """Scores for each locus, or for the mean displacement in each row of ``groups``."""

    def __init__(self, noise: Noise, groups: csr_array | None = None) -> None:
        self._groups = groups
        self._background = noise.background
        self._margin = noise.margin
        lengths = np.array([self._lengths(field) for field in noise.calibration])
        self._level = np.maximum(np.sqrt(np.square(lengths).mean(axis=0)), 1e-9)
        self._typical = np.median(self._level)
        self._usual = max(float(np.median(lengths / self._level)), 1e-9)

    def _lengths(self, field: np.ndarray) -> np.ndarray:
        moves = field if self._groups is None else self._groups @ field
        return np.sqrt(np.einsum("ia,ia->i", moves, moves))

    def _inflation(self, lengths: np.ndarray) -> float:
        return _median(lengths / self._level) / self._usual / _OVERDISPERSION

    def margin(self, field: np.ndarray) -> float:
        """The noise's margin, for as much of the yardstick as is noise and not background."""
        return 1 + (self._margin - 1) / max(1, self._inflation(self._lengths(field))) ** 2

    def __call__(self, field: np.ndarray) -> np.ndarray:
        lengths = self._lengths(field)
        inflation = self._inflation(lengths)
        background = self._background * max(0, inflation**2 - 1) * self._typical**2
        ratios = lengths / np.sqrt(self._level**2 + background)
        # Never divide by less than noise gives, or a quiet chromosome would be magnified.
        return ratios / max(_median(ratios) * self._background**0.5, self._usual)


def _median(values: np.ndarray) -> float:
    # The upper middle value: np.median's overhead would be a third of each null search.
    return np.partition(values, len(values) // 2)[len(values) // 2]


def make_searcher(points: np.ndarray, noise: Noise, scorer: Scorer, settings: Search) -> Searcher:
    if settings.method == "scan":
        return _Scan(points, noise)
    prim = Prim(points, settings)
    return lambda field: prim(scorer(field))


class _Scan:
    """Each locus with its nearest neighbours in 3D, at several sizes, whatever the axes.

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


def settled(points: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """``fields`` (k, n, 3), aligned on the loci that moved least.

    A fit shares one move out over all other loci, in the opposite direction. Averaged as vectors
    in a short chain, that recoil would stand nearly as high as the move.
    """
    motions = rigid_motions(points).reshape(6, -1, 3)
    overlaps = np.einsum("mia,nia->imn", motions, motions)
    fields = fields.copy()
    for batch in batches(fields) * _ALIGNMENTS:
        squared = np.square(batch).sum(axis=2)
        weights = 1 / np.maximum(squared, np.median(squared, axis=1, keepdims=True) + 1e-18)
        pull = np.tensordot(batch * weights[..., np.newaxis], motions, ((1, 2), (1, 2)))
        amounts = np.linalg.pinv(np.tensordot(weights, overlaps, 1)) @ pull[..., np.newaxis]
        batch -= np.tensordot(amounts[..., 0], motions, 1)
    return fields


def neighbour_matrix(nearest: np.ndarray, weights: np.ndarray | float = 1) -> csr_array:
    """(n, n), with a weight in row i for each locus in ``nearest[i]``."""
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
