"""The path of a region through the conditions: how far it went, when, and which paths are alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from relocus.core.model.moves import INTERVAL
from relocus.core.model.paths import Paths

EARLY = "early"
MIDWAY = "midway"
STEADY = "steady"
LATE = "late"
THERE_AND_BACK = "there and back"

RETURNED = 0.5  # share of its furthest move that a region has given up by the end
MIDDLE = 0.4, 0.6  # of the steps; a move that is half done before is early, and after is late
SUDDEN = 0.65  # share of the whole move that one step takes
ALIKE = 0.8  # the least cosine between the shapes of two paths in one group


class Trajectory(NamedTuple):
    """A region's mean move from the first condition to each of K.

    Attributes
    ----------
    places
        The (K, 3) moves themselves.
    along, half_width
        Their signed part along the path's main line, and half of its interval. The furthest is
        positive.
    """

    places: np.ndarray
    along: np.ndarray
    half_width: np.ndarray

    @property
    def shape(self) -> np.ndarray:
        """A unit vector that tells which conditions lie apart, whatever the size or direction."""
        centred = self.places - self.places.mean(axis=0)
        products = (centred @ centred.T).ravel()
        return products / (np.linalg.norm(products) + 1e-30)


def trajectory(paths: Paths, loci: np.ndarray) -> Trajectory:
    """Average the paths of ``loci``. Their noise is not taken to average out, as it is smooth."""
    places = paths.moves[:, loci].mean(axis=1, dtype=float)
    line = np.linalg.svd(places - places.mean(axis=0))[2][0]
    along = places @ line
    along *= np.copysign(1, along[np.abs(along).argmax()])
    variances = paths.covariances[:, loci].mean(axis=1) @ line @ line
    return Trajectory(places, along + 0.0, ndtri((1 + INTERVAL) / 2) * np.sqrt(variances))


def timing(along: np.ndarray) -> str:
    """Say when a move through three or more times was made. Steps count alike, however long."""
    furthest = along.max()
    if along[-1] < (1 - RETURNED) * furthest:
        return THERE_AND_BACK
    step = half_way(along)
    before, after = along[step - 1], along[step]
    when = (step - 1 + (furthest / 2 - before) / (after - before + 1e-30)) / (len(along) - 1)
    if when < MIDDLE[0]:
        return EARLY
    if when > MIDDLE[1]:
        return LATE
    return MIDWAY if np.diff(along).max() > SUDDEN * furthest else STEADY


def half_way(along: np.ndarray) -> int:
    """Give the first condition by which half of the furthest move was made."""
    return max(1, int(np.argmax(along >= along.max() / 2)))


def alike_paths(trajectories: Sequence[Trajectory]) -> np.ndarray:
    """Number each path's group from 1, the largest first. Give the strongest paths first.

    A path that is like no earlier leader leads a new group, and each then joins its nearest.
    """
    if not trajectories:
        return np.empty(0, np.int64)
    shapes = np.array([each.shape for each in trajectories])
    leaders = [0]
    for k, shape in enumerate(shapes):
        if (shapes[leaders] @ shape).max() < ALIKE:
            leaders.append(k)
    nearest = (shapes @ shapes[leaders].T).argmax(axis=1)
    by_size = np.argsort(-np.bincount(nearest), kind="stable")
    return np.argsort(by_size)[nearest] + 1


def superposed(trajectories: Sequence[Trajectory]) -> np.ndarray:
    """Give each path a furthest move of 1, and turn it over if it runs against the first.

    Where the first condition lies between the others, which side is the furthest is chance.
    """
    paths = np.array([each.along / each.along.max() for each in trajectories])
    return paths * np.copysign(1, paths @ (paths[0] - paths[0].mean()))[:, np.newaxis] + 0.0
