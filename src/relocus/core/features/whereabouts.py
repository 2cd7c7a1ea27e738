"""Split the move of a set of loci: along the compartment axis, across it, and outward."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from relocus.core.features.compartments import compartment_axis
from relocus.core.model.analysis import Frame
from relocus.core.model.moves import INTERVAL


class Estimate(NamedTuple):
    """A length in radii, and its interval. What cannot be known is NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Whereabouts:
    """The directions that have a meaning in one frame, and the parts of its moves along them.

    A window has the directions of its chromosome. Without saved noise there are no intervals.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._noise = frame.test.moves if frame.test else None
        self.moves = self._noise.smoothed if self._noise else frame.displacement

    @cached_property
    def _axis(self) -> np.ndarray | None:
        return compartment_axis(self._frame) if self._frame.annotations.compartments else None

    @cached_property
    def _plane(self) -> np.ndarray:
        """Two unit vectors at right angles to the axis and to each other."""
        assert self._axis is not None
        return np.linalg.svd(self._axis[np.newaxis])[2][1:]

    @cached_property
    def _outward(self) -> np.ndarray:
        """Each locus's vector whose product with a move is the gain in distance from the centre."""
        centre = self._frame.as_fitted.structures.mean.mean(axis=0)
        places = self._frame.structures.coordinates - centre
        distances = np.linalg.norm(places, axis=2).mean(axis=0)
        return places.mean(axis=0) / np.maximum(distances, 1e-30)[:, np.newaxis]

    def along_each(self) -> np.ndarray:
        """Give each locus's move along the compartment axis; NaN without compartments."""
        return self.moves @ (np.full(3, np.nan) if self._axis is None else self._axis)

    def outward_each(self) -> np.ndarray:
        """Give each locus's move away from the centre of the territory."""
        return np.vecdot(self.moves, self._outward)

    def along(self, loci: np.ndarray) -> Estimate:
        """Give the mean move of ``loci`` in the direction in which compartment scores rise."""
        if self._axis is None:
            return Estimate()
        return self._signed(loci, np.broadcast_to(self._axis, (len(loci), 3)))

    def outward(self, loci: np.ndarray) -> Estimate:
        """Give the mean move of ``loci`` away from the centre of the territory."""
        return self._signed(loci, self._outward[loci])

    def across(self, loci: np.ndarray) -> Estimate:
        """Give the length of what is left of the mean move of ``loci``, beside the axis."""
        if self._axis is None:
            return Estimate()
        plane = self._plane
        rest = plane @ self.moves[loci].mean(axis=0)
        length = float(np.linalg.norm(rest))
        if self._noise is None:
            return Estimate(length)

        def variance(way: np.ndarray) -> float:
            return self._variance(loci, np.broadcast_to(way, (len(loci), 3)))

        half_width = self._half_width(variance(rest @ plane / length if length else plane[0]))
        # Noise only ever lengthens a move, which matters most where there is none.
        beyond_noise = np.sqrt(max(0, length**2 - sum(map(variance, plane))))
        return Estimate(length, max(0, beyond_noise - half_width), length + half_width)

    def _signed(self, loci: np.ndarray, ways: np.ndarray) -> Estimate:
        value = float(np.vecdot(self.moves[loci], ways).mean())
        if self._noise is None:
            return Estimate(value)
        half_width = self._half_width(self._variance(loci, ways))
        return Estimate(value, value - half_width, value + half_width)

    def _variance(self, loci: np.ndarray, ways: np.ndarray) -> float:
        """Give the variance of the mean move of ``loci``, each taken along its own way.

        Cultures differ smoothly, so their variation is not taken to average out over the loci.
        """
        assert self._noise is not None
        drawn = np.einsum("kia,ia->k", self._noise.draws[:, loci].astype(float), ways)
        cultures = np.einsum("ia,iab,ib->", ways, self._noise.variation[loci], ways)
        return float(np.mean(np.square(drawn / len(loci))) + cultures / len(loci))

    def _half_width(self, variance: float) -> float:
        assert self._noise is not None
        return float(stdtrit(len(self._noise.draws), (1 + INTERVAL) / 2) * np.sqrt(variance))
