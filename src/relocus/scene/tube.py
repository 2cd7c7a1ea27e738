"""Make the mesh of a smooth tube along a chain."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from vispy.geometry import create_cylinder

# long chains get fewer rings to a bin, and stay quick to draw
_RINGS = 2500
_MOST_PER_BIN = 8
# and fewer sides, as their tubes are thin on screen
_VERTICES = 50_000
_SIDES = (3, 10)


def tube_mesh(
    points: np.ndarray, runs: list[np.ndarray], radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make a tube through each run of points, and give its vertices, faces and vertices' loci."""
    per_bin = int(np.clip(_RINGS // len(points), 1, _MOST_PER_BIN))
    centres = [np.empty((0, 3))]
    tangents = [np.empty((0, 3))]
    places = [np.empty(0)]
    for run in (run for run in runs if len(run) > 1):
        curve = CubicSpline(run, points[run], bc_type="natural")
        places.append(np.linspace(run[0], run[-1], per_bin * (len(run) - 1) + 1))
        centres.append(curve(places[-1]))
        tangents.append(curve(places[-1], 1))
    loci = np.concatenate(places).round().astype(int)
    if not len(loci):
        return np.empty((0, 3)), np.empty((0, 3), int), loci
    # vispy's own tube takes seconds for a long chain, so its cylinder is bent instead.
    sides = int(np.clip(_VERTICES // len(loci), *_SIDES))
    cylinder = create_cylinder(len(loci) - 1, sides, (radius, radius), length=0)
    rings = cylinder.get_vertices().reshape(len(loci), sides, 3)
    vertices = np.vstack(centres)[:, np.newaxis] + rings @ _frames(np.vstack(tangents))
    joined = np.ones(len(loci) - 1, bool)
    joined[np.cumsum([len(each) for each in places[1:-1]], dtype=int) - 1] = False
    faces = cylinder.get_faces()[np.repeat(joined, 2 * sides)]
    return vertices.reshape(-1, 3), faces, np.repeat(loci, sides)


def _frames(tangents: np.ndarray) -> np.ndarray:
    """Give each ring two normals and its tangent, (n, 3, 3), twisting as little as they can."""
    along = tangents + 1e-9  # loci in one place have no direction
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    # Carry each normal to the next ring, and undo the twist between it and that ring's own.
    middle = along[:-1] + along[1:]
    lean = np.vecdot(across[:-1], along[1:]) / np.maximum(np.vecdot(middle, along[1:]), 1e-9)
    carried = across[:-1] - lean[:, np.newaxis] * middle
    twist = np.arctan2(
        np.vecdot(np.cross(across[1:], carried), along[1:]), np.vecdot(across[1:], carried)
    )
    across = Rotation.from_rotvec(along * np.append(0, twist.cumsum())[:, np.newaxis]).apply(across)
    return np.stack([across, np.cross(along, across), along], axis=1)
