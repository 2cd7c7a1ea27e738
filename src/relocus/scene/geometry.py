"""Make the shapes of a picture from arrays: smooth chains, tubes, arrows and boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

# Long chains get fewer rings to a locus, and fewer sides to a ring, and so stay quick to draw.
_RINGS = 2500
_MOST_PER_LOCUS = 8
_VERTICES = 18_000
_SIDES = (3, 10)
_HEAD_RADIUS = 3.2  # in radii of the arrow's shaft
_HEAD_LENGTH = 8.5
_TAIL = 0.45  # the width of a trail at its start, as a share of that at its end
_KNOT = 2  # in widths of the trail there
_BALL_RINGS = 7
# Corner k of a box is high on each axis whose bit is set in k.
_CORNERS = (np.arange(8)[:, np.newaxis] >> np.arange(3)) & 1
_ALL_EDGES = [0, 1, 3, 2, 0, 4, 5, 1, 3, 7, 5, 4, 6, 7, 3, 2, 6]  # a walk that never turns back


class Mesh(NamedTuple):
    """A mesh of triangles. ``rows`` gives the locus, or the arrow, that each vertex belongs to."""

    vertices: np.ndarray
    faces: np.ndarray
    rows: np.ndarray


def between(values: np.ndarray, place: float) -> np.ndarray:
    """Interpolate the rows of ``values``: 1.5 is half way from the second to the third."""
    low, high = values[int(np.floor(place))], values[int(np.ceil(place))]
    return low + place % 1 * (high - low)


def smoothed(values: np.ndarray, runs: Sequence[np.ndarray], sd: float) -> np.ndarray:
    """Average the rows of ``values`` along each run, with Gaussian weights of ``sd`` rows."""
    smooth = values.astype(float)
    for run in runs:
        smooth[run] = gaussian_filter1d(smooth[run], sd, axis=0, mode="nearest")
    return smooth


def tube_mesh(
    points: np.ndarray,
    runs: Sequence[np.ndarray],
    radii: ArrayLike,
    rings: int = _RINGS,
    sides: int | None = None,
    *,
    rounded: bool = False,
) -> Mesh:
    """Make a closed tube through each run of points, with one radius or one for each point.

    All have about as many ``rings`` together, and at least one for each point.
    """
    per_locus = int(np.clip(rings // len(points), 1, _MOST_PER_LOCUS))
    radii = np.broadcast_to(radii, len(points))
    cap = np.radians([45, 90] if rounded else [90])  # a ring of no radius closes each end
    pieces = []
    for run in (run for run in runs if len(run) > 1):
        curve = CubicSpline(run, points[run], bc_type="natural")
        places = np.linspace(run[0], run[-1], per_locus * (len(run) - 1) + 1)
        places = np.pad(places, len(cap), "edge")
        turns = np.concatenate([-cap[::-1], np.zeros(len(places) - 2 * len(cap)), cap])
        widths = np.interp(places, run, radii[run])
        centres, tangents = curve(places), curve(places, 1)
        if rounded:
            lengths = np.linalg.norm(tangents, axis=1).clip(min=1e-12)
            centres += tangents * (widths * np.sin(turns) / lengths)[:, np.newaxis]
        pieces.append((centres, tangents, widths * np.cos(turns), places.round().astype(int)))
    return _swept(pieces, sides)


def arrow_mesh(starts: np.ndarray, ends: np.ndarray, radius: float) -> Mesh:
    """Make an arrow from each start to its end, with a shaft of ``radius`` and a conical head."""
    pieces = []
    for row, (start, step) in enumerate(zip(starts, ends - starts, strict=True)):
        # A short arrow is drawn smaller all over, so that its head takes half of it at most.
        length = max(float(np.linalg.norm(step)), 1e-9)
        shaft = min(radius, length / 2 / _HEAD_LENGTH)
        neck = 1 - shaft * _HEAD_LENGTH / length
        centres = start + np.outer([0, 0, neck, neck, 1], step)
        widths = shaft * np.array([0, 1, 1, _HEAD_RADIUS, 0])
        pieces.append((centres, np.tile(step, (5, 1)), widths, np.full(5, row)))
    return _swept(pieces)


def trail_mesh(paths: np.ndarray, radius: float) -> Mesh:
    """Make a trail along each of (trails, knots, 3) ``paths``, which widens to a ball at its end.

    Every earlier knot has a smaller ball.
    """
    pieces = []
    widths = radius * np.linspace(_TAIL, 1, paths.shape[1])
    balls = np.append(_KNOT * widths[:-1], _HEAD_RADIUS * radius)
    turns = np.linspace(0, np.pi, _BALL_RINGS)
    up = np.tile([0.0, 0, 1], (_BALL_RINGS, 1))
    for row, path in enumerate(paths):
        for k, step in enumerate(np.diff(path, axis=0)):
            pieces.append((path[k : k + 2], np.tile(step, (2, 1)), widths[k : k + 2], [row] * 2))
        for knot, size in zip(path, balls, strict=True):
            centres = knot - size * np.cos(turns)[:, np.newaxis] * up
            pieces.append((centres, up, size * np.sin(turns), [row] * _BALL_RINGS))
    return _swept(pieces)


def joined(*meshes: Mesh) -> Mesh:
    """Make one mesh of several. Its ``rows`` number its vertices."""
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
    vertices = np.vstack([mesh.vertices for mesh in meshes])
    return Mesh(vertices, np.vstack(faces), np.arange(len(vertices)))


def box_outline(points: np.ndarray, margin: float) -> np.ndarray:
    """Give one path along all twelve edges of the box around ``points``."""
    corners = np.where(_CORNERS, points.max(axis=0) + margin, points.min(axis=0) - margin)
    walk = corners[_ALL_EDGES]
    # napari flattens a path that turns at one vertex, so each edge has two of its own.
    inset = 0.002 * np.diff(walk, axis=0)
    return np.stack([walk[:-1] + inset, walk[1:] - inset], axis=1).reshape(-1, 3)


def _swept(pieces: Sequence[tuple], sides: int | None = None) -> Mesh:
    """Join rings into a surface. Each piece has its rings' centres, tangents, radii and rows."""
    if not pieces:
        return Mesh(np.empty((0, 3)), np.empty((0, 3), int), np.empty(0, int))
    centres, tangents, radii, rows = map(np.concatenate, zip(*pieces, strict=True))
    sides = sides or int(np.clip(_VERTICES // len(rows), *_SIDES))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)])
    vertices = centres[:, np.newaxis] + radii.reshape(-1, 1, 1) * (circle @ _frames(tangents))
    last_rings = np.cumsum([len(piece[0]) for piece in pieces]) - 1
    here = np.delete(np.arange(len(rows) * sides).reshape(-1, sides), last_rings, axis=0)
    beside = np.roll(here, -1, axis=1)
    triangles = [here, beside, here + sides, beside, beside + sides, here + sides]
    faces = np.stack(triangles, axis=-1).reshape(-1, 3)
    return Mesh(vertices.reshape(-1, 3), faces, np.repeat(rows, sides))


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
