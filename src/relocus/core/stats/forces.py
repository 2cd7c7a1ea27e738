"""The forces that reads put on the loci of a fitted frame, and the moves that answer them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Frame
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.distances import distances_of
from relocus.core.stats.block_response import BlockResponse
from relocus.core.stats.clumping import clumping
from relocus.core.stats.linear_response import LinearResponse
from relocus.core.stats.read_noise import Streams, counting_forces


class Forces:
    """The linear response of one frame, whether or not it was fitted in blocks.

    Forces and displacements are (fields, loci, 3). For a window, give the frame that was fitted.
    More than two conditions are pooled into two halves, so that one resampling serves them all.
    """

    def __init__(self, frame: Frame, progress: Progress) -> None:
        fitted = frame.structures.fitted
        assert frame.contacts is not None
        assert fitted is not None
        self.contacts = frame.contacts
        self._halves = contacts = _in_two_halves(frame.contacts)
        self._settings = fitted.settings
        self._variances = fitted.variances
        self._distances = distances_of(contacts, fitted.settings, None, portion(progress, 0, 0.6))
        self._slopes = self._distances.slopes()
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
        return np.add(*self._halves.matrices())

    def of_counting(self, streams: Streams, progress: Progress) -> np.ndarray:
        """Draw the forces that splitting the pooled reads at random would give."""
        forces = counting_forces(self._total, self._slopes, self._of_bins, streams, progress)
        return self._of_loci.counting_forces(forces, streams) if self._of_loci else forces

    def variance_shares(self) -> np.ndarray:
        """Give the (K, loci) counting variance of each condition, over that of `of_counting`."""
        if self._variances is None:
            return np.full((2, len(self.contacts.loci)), 0.5)
        of_halves = _by_locus(self._distances.variances, self._halves).sum(axis=0)
        return _by_locus(self._variances, self.contacts) / of_halves

    def clumping(self) -> float:
        return clumping(self._total, self._slopes)

    def between(self, pools: np.ndarray | None = None, of: Contacts | None = None) -> np.ndarray:
        """Give the (loci, 3) force between the halves, or between two ``pools`` of libraries.

        Those are the frame's own, unless they are ``of`` other contacts on the same bins.
        """
        contacts = of or self._halves
        distances = self._distances
        if pools is not None:
            distances = distances_of(contacts, self._settings, pools)
        if self._of_loci:
            return self._of_loci.force(distances, contacts, pools)
        return self._of_bins.force(distances)

    def displacements(self, forces: np.ndarray) -> np.ndarray:
        """Turn forces into the displacements that they cause, in radii."""
        return (self._of_loci or self._of_bins).displacements(forces)


def _by_locus(variances: np.ndarray, contacts: Contacts) -> np.ndarray:
    """Spread each block's variance over its loci: more to those that have less of its reads."""
    coverage = contacts.locus_coverage
    return (variances * contacts.by_block(coverage.T).T)[:, contacts.block_of_locus] / coverage


def _in_two_halves(contacts: Contacts) -> Contacts:
    """Deal the conditions into two pools, from the deepest to the shallowest."""
    design = contacts.design
    if len(design.conditions) == 2:
        return contacts
    depths = design.pools @ [library.depth for library in contacts.libraries]
    half = np.argsort(np.argsort(-depths, kind="stable")) % 2
    halves = replace(design, conditions=("A", "B"), condition_ids=half[design.condition_ids])
    return replace(contacts, design=halves)
