"""Make the solids of a nucleus from arrays: territories, tubes, the cut and the envelope.

Lengths are in nuclear radii.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
from scipy.linalg import null_space
from scipy.ndimage import distance_transform_edt, find_objects, gaussian_filter, map_coordinates
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from relocus.scene.geometry import Mesh, smoothed, tube_mesh
from relocus.scene.nucleus.lighting import Solid, averaging

ENVELOPE = 1.1
_EDGE = 1.05  # of the chromatin, since a locus at a radius of 1 has a thickness
_REACH = 1.12  # of the grid
_VOXELS = 56  # along each side
_STEP = 2 * _REACH / (_VOXELS - 1)
_PAD = 3  # voxels
# These are standard deviations, in voxels: of a territory's outline, its edges and the shadows.
_OUTLINE = 2.0
_BEVEL = 0.85
_SHADOW = 1.8
_SURFACE = 0.53  # above a half, so that a groove parts neighbours
_BURIED = 0.012  # the openness below which a surface cannot be seen, and is not drawn
_OPEN = 0.56  # the openness of a flat surface
_POLISHES = 3
_RIND = 0.7  # the light on the outside of a nucleus that is cut, which sets the cut apart
_WIRE = 0.004
_BLENDED = 3  # the loci whose colours are mixed at a place on a territory
_TUBE_RINGS = 7000
_MOST_RINGS_A_LOCUS = 5
_TUBE_SIDES = 6, 12
_TUBE = 0.3  # its radius, as a share of the distance between loci


class Cut(NamedTuple):
    """A cut takes away what lies in the direction ``facing`` of a plane.

    That plane reaches the centre at a ``depth`` of 1. At 0, nothing is cut.
    """

    depth: float
    facing: tuple[float, ...]

    @property
    def offset(self) -> float:
        return (1 - self.depth) * ENVELOPE

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """Give how far each point is from being cut away. It is negative for those that are."""
        return self.offset - points @ self.facing

    def edge(self) -> Mesh:
        """Make a wire along the circle where the plane meets the envelope."""
        turns = np.linspace(0, 2 * np.pi, 120)
        circle = np.column_stack([np.cos(turns), np.sin(turns)]) @ null_space([self.facing]).T
        size = np.sqrt(ENVELOPE**2 - self.offset**2)
        runs = [np.arange(len(turns))] if size else []
        return tube_mesh(np.multiply(self.offset, self.facing) + size * circle, runs, _WIRE, 0, 4)


def spacing(n_loci: int) -> float:
    """Give the distance between neighbouring loci, were they to fill the nucleus evenly."""
    return float(np.cbrt(4 / 3 * np.pi / n_loci))


def territory_grid(points: np.ndarray, chromosomes: np.ndarray) -> np.ndarray:
    """Give each voxel the number, from 1, of the chromosome that fills it, or 0 for none."""
    seeds = np.zeros((_VOXELS,) * 3, np.int16)
    seeds[*_voxels_of(points).round().astype(int)] = chromosomes + 1
    distances, nearest = distance_transform_edt(seeds == 0, return_indices=True)
    owners = seeds[*nearest]
    is_near = distances * _STEP < 1.3 * spacing(len(points))
    # The border between two loci is ragged, so each voxel goes to the commonest owner around it.
    rounded = np.zeros_like(owners)
    best = np.zeros(owners.shape, np.float32)
    for number, box in _boxes(owners * is_near):
        share = gaussian_filter((owners[box] == number).astype(np.float32), _OUTLINE, truncate=2)
        rounded[box][share > best[box]] = number
        best[box] = np.maximum(best[box], share)
    return rounded * is_near


def territories(
    grid: np.ndarray, points: np.ndarray, chromosomes: np.ndarray, is_shown: np.ndarray, cut: Cut
) -> Solid:
    """Make a closed surface for each chromosome whose loci are shown, capped where it is cut."""
    owners = grid * np.isin(grid, np.unique(chromosomes[is_shown]) + 1)
    room = np.minimum(cut.clearance(_places()), _EDGE - np.linalg.norm(_places(), axis=-1))
    kept = np.clip(room / _STEP + 0.5, 0, 1).astype(np.float32)
    openness = 1 - gaussian_filter(kept * (owners > 0), _SHADOW)
    parts = []
    for number, box in _boxes(owners * (kept > 0)):
        filled = gaussian_filter(kept[box] * (owners[box] == number), _BEVEL, mode="constant")
        if filled.max() <= _SURFACE:
            continue
        with catch_warnings(action="ignore", category=DeprecationWarning):  # NumPy's, to skimage
            corners, faces, normals, _ = marching_cubes(
                filled, _SURFACE, gradient_direction="ascent"
            )
        corners += [side.start for side in box]
        exposed = map_coordinates(openness, (corners + 0.7 * normals).T, order=1, cval=1)
        used, faces = np.unique(faces[exposed[faces].max(axis=1) > _BURIED], return_inverse=True)
        vertices = corners[used] * _STEP - _REACH
        own = np.flatnonzero(chromosomes == number - 1)
        distances, nearest = KDTree(points[own]).query(vertices, range(1, _BLENDED + 1))
        loci = own[nearest.clip(max=len(own) - 1)]
        parts.append((vertices, faces, exposed[used], loci, 1 / (distances + _STEP) ** 4))
    if not parts:
        return Solid.of(tube_mesh(points, [], 0), np.empty(0))
    firsts = np.cumsum([0, *(len(part[0]) for part in parts)])
    vertices, faces, exposed, loci, weights = map(np.concatenate, zip(*parts, strict=True))
    faces = faces + np.repeat(firsts[:-1], [len(part[1]) for part in parts])[:, np.newaxis]
    mesh = Mesh(vertices, faces, loci[:, 0])
    mean = averaging(mesh)
    for _ in range(_POLISHES):  # which take away the steps of the grid
        vertices, exposed = mean @ vertices, mean @ exposed
    if cut.depth:
        exposed *= np.interp(cut.clearance(vertices), (_STEP, 2 * _STEP), (1, _RIND))
    shares = weights / weights.sum(axis=1, keepdims=True)
    return Solid.of(mesh._replace(vertices=vertices), exposed / _OPEN, (loci, shares))


def tubes(path: np.ndarray, runs: Sequence[np.ndarray], widths: np.ndarray, cut: Cut) -> Solid:
    """Make a tube along each run of loci, as far as those have a width and are not cut away."""
    widths = widths * (cut.clearance(path) > 0)
    gap = spacing(len(path))
    crowd = np.zeros((_VOXELS,) * 3, np.float32)
    np.add.at(crowd, tuple(_voxels_of(path).round().astype(int)), widths**2)
    crowd = gaussian_filter(crowd, 0.6 * gap / _STEP) * (gap / _STEP) ** 3
    solid = Solid.of(mesh := ropes(path, runs, _TUBE * gap * widths), np.empty(0))
    in_front = _voxels_of(mesh.vertices + 0.7 * gap * solid.normals)
    openness = 1.15 - 0.5 * map_coordinates(crowd, in_front, order=1)
    return solid._replace(openness=openness.clip(0, 1))


def chain_path(points: np.ndarray, runs: Sequence[np.ndarray]) -> np.ndarray:
    """Take the zigzag out of the chains, but keep each locus near its distance from the centre."""
    path = smoothed(points, runs, 0.7)
    radii = smoothed(np.linalg.norm(points, axis=1), runs, 0.45)
    return path * (radii / np.linalg.norm(path, axis=1).clip(min=1e-9))[:, np.newaxis]


def ropes(
    path: np.ndarray,
    runs: Sequence[np.ndarray],
    radii: np.ndarray,
    rings: int = _TUBE_RINGS,
) -> Mesh:
    """Make tubes with round ends through the loci that have a radius. A lone locus is a bead."""
    pieces = [
        piece
        for run in runs
        if len(kept := run[radii[run] > 0])
        for piece in np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
    ]
    if not pieces:
        return tube_mesh(path, [], 0)
    loci = [piece if len(piece) > 1 else piece.repeat(2) for piece in pieces]
    rows = np.concatenate(loci)
    own_runs = np.split(np.arange(len(rows)), np.cumsum([len(each) for each in loci])[:-1])
    # The nudge gives a lone locus a direction.
    points = path[rows] + 1e-6 * np.arange(len(rows))[:, np.newaxis]
    rings = min(rings, _MOST_RINGS_A_LOCUS * len(rows))
    sides = int(np.clip(_TUBE_RINGS * _TUBE_SIDES[0] // rings, *_TUBE_SIDES))
    mesh = tube_mesh(points, own_runs, radii[rows], rings, sides, rounded=True)
    return mesh._replace(rows=rows[mesh.rows])


def envelope(axes: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """Make the far half of the envelope, and its opacity, which rises to the rim as glass's does.

    ``axes`` are the directions to the right, upward and away from the viewer.
    """
    tilts = np.radians([0, 30, 45, 56, 65, 72, 78, 83, 90])[:, np.newaxis]
    turns = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    across = np.sin(tilts) * np.exp(1j * turns)
    ahead = np.cos(tilts) * np.ones_like(turns)
    vertices = ENVELOPE * np.stack([across.real, across.imag, ahead], -1).reshape(-1, 3) @ axes
    here = np.arange(len(vertices) - len(turns)).reshape(-1, len(turns))
    beside = np.roll(here, -1, axis=1)
    faces = [here, beside, here + len(turns), beside, beside + len(turns), here + len(turns)]
    mesh = Mesh(vertices, np.stack(faces, axis=-1).reshape(-1, 3), np.arange(len(vertices)))
    lit = 1 + 0.3 * np.cos(turns - np.pi / 4)  # napari's light comes from the upper right
    return mesh, (0.05 + 0.5 * (1 - ahead) ** 3 * lit).ravel()


def _voxels_of(points: np.ndarray) -> np.ndarray:
    return np.clip((points.T + _REACH) / _STEP, 0, _VOXELS - 1)


@cache
def _places() -> np.ndarray:
    return np.moveaxis(np.indices((_VOXELS,) * 3), 0, -1) * _STEP - _REACH


def _boxes(owners: np.ndarray) -> list[tuple[int, tuple[slice, ...]]]:
    """Give each owner's number, and the part of the grid that holds it with a margin."""
    return [
        (number, tuple(slice(max(0, side.start - _PAD), side.stop + _PAD) for side in box))
        for number, box in enumerate(find_objects(owners), 1)
        if box
    ]
