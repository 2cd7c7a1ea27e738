"""Which loci make up the regions around the called boxes.

A box's faces fall where peeling stopped, not where the movement does: one move fills several
boxes, and one box may hold the leftovers of two moves. So the boxes say where to look, and the
scores say which loci belong.
"""

import numpy as np
from scipy.ndimage import median_filter
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings import Search
from relocus.core.stats.boxes import called_boxes, threshold
from relocus.core.stats.scan import neighbour_matrix

# Numbers of nearest loci in 3D: that touch, that may move as one, and among which a peak is sought.
_TOUCHING = 6
_TOGETHER = 12
_SURROUNDING = 24
_PEAK_LOCI = 6
_LOCI_PER_STEP = 7000
_MEMBER = 0.75  # of the threshold, which is for the mean of a box: single loci scatter around that
_SAME_WAY = 0.7  # cosine between two displacements


def regions_around_boxes(frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
    """List the loci of each region: those that score highly and move with a called box."""
    if not (boxes := called_boxes(test, settings)):
        return []
    boxed = np.concatenate(boxes)
    least = threshold(test.null_values, settings)
    # In a long chain the boxes are large and their threshold low, so single loci would pass it by
    # chance. There, scores that are not high beyond doubt give way to a running median.
    points, score = test.points(frame.structures), test.loci["score"].to_numpy()
    width = 2 * (len(score) // _LOCI_PER_STEP) + 1
    score = np.where(score > 2 * least, score, median_filter(score, width))
    nearest = KDTree(points).query(points, min(len(points), _SURROUNDING))[1]
    chain = diags_array(np.diff(frame.bins.numbers) <= width, offsets=1, dtype=float)

    linked = np.union1d(boxed, np.flatnonzero(score >= _MEMBER * least))
    touching = chain + neighbour_matrix(nearest[:, : _TOUCHING + 1])
    loci = np.concatenate(_around(boxed, linked, touching))
    floor = np.maximum(_MEMBER * least, _peaks(score, nearest, loci) / 2)
    members = np.sort(loci[score[loci] >= floor])

    close = nearest[:, : _TOGETHER + 1]
    moves = frame.structures.displacement(test.contrast)
    lengths = np.linalg.norm(moves, axis=1)
    alike = (
        np.einsum("ia,ika->ik", moves, moves[close]) > _SAME_WAY * lengths[:, None] * lengths[close]
    ) | bool(test.track)
    groups = _around(boxed, members, chain + neighbour_matrix(close, alike))
    # A fragment counts if, filled up to a box with ordinary loci, it would still pass.
    size = min(_PEAK_LOCI * width, *map(len, boxes))
    regions = [g for g in groups if len(g) >= size or np.sum(score[g] - 1) >= size * (least - 1)]
    # A called box that fell apart into fragments is held together by being one box.
    for box in boxes:
        held = np.intersect1d(box, members)
        if 2 * len(held) > len(box) and not any(np.isin(box, each).any() for each in regions):
            regions.append(held)
    return regions


def _around(boxed: np.ndarray, loci: np.ndarray, links: csr_array) -> list[np.ndarray]:
    """Find the connected groups of ``loci`` that hold any of ``boxed``."""
    graph = csr_array(links)[loci][:, loci] > 0
    group = connected_components(graph, directed=False)[1]
    return [loci[group == each] for each in np.unique(group[np.isin(loci, boxed)])]


def _peaks(score: np.ndarray, nearest: np.ndarray, loci: np.ndarray) -> np.ndarray:
    """Average the highest scores around each of ``loci``, in 3D and along the chain."""
    along = np.arange(-_SURROUNDING // 2, _SURROUNDING // 2 + 1)
    around = (np.union1d(nearest[i], np.clip(i + along, 0, len(score) - 1)) for i in loci)
    return np.array([np.sort(score[each])[-_PEAK_LOCI:].mean() for each in around])
