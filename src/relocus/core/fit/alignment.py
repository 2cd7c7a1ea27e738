"""Bring structures into one frame, and turn that frame."""

from dataclasses import replace
from typing import get_args

import numpy as np
from scipy.spatial.transform import Rotation

from relocus.core.base.errors import InputError
from relocus.core.fit.geometry import principal_rotation, radius_of_gyration, rotation_to, superpose
from relocus.core.model.structures import Structures
from relocus.core.settings.comparison import Axes
from relocus.core.settings.options import checked_seed

_SAME = 1e-9  # radii; what aligning or turning leaves between a structure and itself


def in_one_frame(coordinates: np.ndarray, *, align: bool) -> np.ndarray:
    """Centre (K, n, 3) structures, and scale them to their common radius of gyration.

    With ``align``, each is first scaled by itself and laid over the first.
    """
    if align:
        first, *others = (each / radius_of_gyration(each[np.newaxis]) for each in coordinates)
        coordinates = np.stack([first, *(superpose(other, first) for other in others)])
    coordinates = (coordinates - coordinates.mean(axis=(0, 1))) / radius_of_gyration(coordinates)
    is_first = np.abs(coordinates - coordinates[0]).max(axis=(1, 2)) < _SAME
    coordinates[is_first] = coordinates[0]
    return coordinates


def turn_to(
    structures: Structures, axes: Axes, seed: int, compartment_axis: np.ndarray | None = None
) -> np.ndarray:
    """Find the rotation to ``axes``, as `relocus.rotate` describes them. It never mirrors."""
    if axes not in get_args(Axes):
        raise InputError(f"There are no axes {axes!r}. Choose from {', '.join(get_args(Axes))}.")
    coordinates = structures.coordinates
    if axes == "compartment":
        assert compartment_axis is not None
        turn = rotation_to(compartment_axis, structures.mean)
    else:
        references = {"principal_a": coordinates[0], "principal_b": coordinates[-1]}
        turn = principal_rotation(references.get(axes, structures.mean))
    if axes == "random":
        turn = turn @ Rotation.random(rng=checked_seed(seed)).as_matrix()
    return turn


def turned(structures: Structures, turn: np.ndarray, axes: Axes, seed: int) -> Structures:
    """Turn all structures together, and note the ``axes`` and ``seed`` that gave the ``turn``."""
    if not np.allclose(turn, np.eye(3), rtol=0, atol=_SAME):
        structures = structures.with_each(lambda places: places @ turn)
    return replace(structures, axes=axes, axes_seed=seed)
