"""The forces that reads put on the loci of a fitted frame, and the moves that answer them."""

from functools import cached_property

import numpy as np

from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Frame
from relocus.core.normalize.distances import distances_of
from relocus.core.stats.block_response import BlockResponse
from relocus.core.stats.clumping import clumping
from relocus.core.stats.linear_response import LinearResponse
from relocus.core.stats.read_noise import Streams, counting_forces


class Forces:
    """The linear response of one frame, whether or not it was fitted in blocks.

    Forces and displacements are (fields, loci, 3). For a window, give the frame that was fitted.
    """

    def __init__(self, frame: Frame, progress: Progress) -> None:
        contacts = frame.contacts
        fitted = frame.structures.fitted
        assert contacts is not None
        assert fitted is not None
        self.contacts = contacts
        self._settings = fitted.settings
        self._distances = distances_of(contacts, fitted.settings, None, portion(progress, 0, 0.6))
        progress(0.6, "Measuring how the structures respond")
        points = frame.structures.mean * fitted.radius
        self._of_bins = LinearResponse(
            contacts.by_block(frame.structures.mean) * fitted.radius,
            self._distances,
            similarity=contacts.by_block(fitted.similarity),
            radius=fitted.radius,
        )
        self._of_loci = None
        if contacts.blocks:
            self._of_loci = BlockResponse(
                contacts,
                points,
                self._of_bins,
                self._distances,
                similarity=fitted.similarity,
                progress=portion(progress, 0.9, 1),
            )

    @cached_property
    def _total(self) -> np.ndarray:
        return np.add(*self.contacts.matrices())

    def of_counting(self, streams: Streams, progress: Progress) -> np.ndarray:
        """Draw the forces that splitting the pooled reads at random would give."""
        forces = counting_forces(self._total, self._distances, self._of_bins, streams, progress)
        return self._of_loci.counting_forces(forces, streams) if self._of_loci else forces

    def clumping(self) -> float:
        return clumping(self._total, self._distances)

    def between(self, pools: np.ndarray | None = None) -> np.ndarray:
        """Give the (loci, 3) force between the two conditions, or between two other ``pools``."""
        distances = self._distances
        if pools is not None:
            distances = distances_of(self.contacts, self._settings, pools)
        if self._of_loci:
            return self._of_loci.force(distances, pools)
        return self._of_bins.force(distances)

    def displacements(self, forces: np.ndarray) -> np.ndarray:
        """Turn forces into the displacements that they cause, in radii."""
        return (self._of_loci or self._of_bins).displacements(forces)
