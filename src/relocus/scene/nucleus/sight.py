"""Work out which part of a solid the camera sees: to name it there, or under the mouse."""

import numpy as np
from scipy.ndimage import distance_transform_cdt, maximum_position

from relocus.scene.geometry import Mesh
from relocus.scene.nucleus.lighting import Solid

_CELLS = 38  # across the nucleus
# A chromosome is named if it covers so many cells, and one of them lies so far inside it.
_LEAST_CELLS = 7
_LEAST_DEPTH = 2


def vertex_under(mesh: Mesh, position: np.ndarray, ahead: np.ndarray, reach: float) -> int | None:
    """Find the foremost vertex that lies within ``reach`` of the line of sight."""
    away = mesh.vertices - position
    depths = away @ ahead
    misses = np.vecdot(away, away) - depths**2
    if not len(near := np.flatnonzero(misses <= reach**2)):
        return None
    front = near[depths[near] <= depths[near].min() + 2 * reach]
    return int(front[misses[front].argmin()])


def name_places(solid: Solid, owners: np.ndarray, axes: np.ndarray) -> dict[int, int]:
    """Find the vertex in the middle of what is seen of each chromosome, if enough of it is.

    ``owners`` gives each locus's chromosome, and the ``axes`` point right, up and ahead.
    """
    mesh = solid.mesh
    tried = np.flatnonzero(solid.normals @ axes[2] < 0)
    seen = mesh.vertices[tried] @ axes.T
    cells = np.clip((seen[:, :2] + 1.2) / 2.4 * _CELLS, 0, _CELLS - 1).astype(int)
    order = np.argsort(-seen[:, 2])
    front = np.full((_CELLS, _CELLS), -1)
    front[*cells[order].T] = tried[order]  # the nearest is written last
    shown = np.where(front >= 0, owners[mesh.rows[front]], -1) if len(tried) else front
    numbers, counts = np.unique(shown, return_counts=True)
    places = {}
    for number in numbers[(counts >= _LEAST_CELLS) & (numbers >= 0)]:
        is_own = shown == number
        depth = distance_transform_cdt(is_own, "taxicab")
        if depth.max() < _LEAST_DEPTH:
            continue
        middle = np.argwhere(is_own).mean(axis=0).reshape(2, 1, 1)
        off = np.linalg.norm(np.indices(is_own.shape) - middle, axis=0) / _CELLS
        places[int(number)] = int(front[maximum_position(depth - off * is_own)])
    return places
