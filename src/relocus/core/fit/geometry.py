"""Measure, superpose and rotate point sets, each of shape (n, 3)."""

import numpy as np
from scipy.linalg import orthogonal_procrustes


def radius_of_gyration(pair: np.ndarray) -> float:
    """Compute the root mean square distance of loci from their centre, over a (2, n, 3) pair."""
    return float(np.sqrt(pair.var(axis=1).sum(axis=1).mean()))


def superpose(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Lay ``moving`` over ``fixed``, reflected if need be: distances do not fix handedness."""
    centred = moving - moving.mean(axis=0)
    turn, _ = orthogonal_procrustes(centred, fixed - fixed.mean(axis=0))
    return centred @ turn + fixed.mean(axis=0)


def rigid_motions(points: np.ndarray) -> np.ndarray:
    """Return the displacements of three shifts and three small rotations, of shape (6, 3n)."""
    turns = np.cross(np.eye(3)[:, np.newaxis], points - points.mean(axis=0))
    return np.vstack([np.tile(np.eye(3), len(points)), turns.reshape(3, -1)])


def signed_axes(points: np.ndarray) -> np.ndarray:
    """Return the principal axes as columns, by falling variance.

    Each points away from the first loci. The signs thus depend on the shape alone, so the matrix
    may be a reflection.
    """
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    # A ramp would be orthogonal to a horseshoe's second axis, and leave its sign to noise.
    lead = np.exp(-8 * np.linspace(0, 1, len(points)))
    return axes * np.where(lead @ centred @ axes > 0, -1, 1)


def principal_rotation(points: np.ndarray) -> np.ndarray:
    """Find the proper rotation to principal axes: the third follows from the first two."""
    axes = signed_axes(points)
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    return axes


def rotation_to(axis: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Find the proper rotation that puts the unit ``axis`` on x, and most other variance on y."""
    second = signed_axes(points - np.outer(points @ axis, axis))[:, 0]
    return np.column_stack([axis, second, np.cross(axis, second)])
