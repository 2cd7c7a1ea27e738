"""Hold both contact maps at every zoom, to show the contacts behind a region."""

from dataclasses import dataclass

import numpy as np

from relocus.core.base.progress import Progress, silent
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.equalize import equalized
from relocus.core.settings import Reconstruction

_PSEUDO_READS = 4  # shared between A and B as expected, so that a few reads give no strong ratio
_COARSEST = 64
_PROFILE_POINTS = 250


@dataclass(frozen=True, eq=False)
class Pyramid:
    """A pyramid holds every bin of ``resolution`` from ``first``, masked or not, at each zoom.

    Its bins may be blocks of loci.

    Attributes
    ----------
    levels
        Level k is (2, 2, m, m): the reads, then those expected from coverage and separation, of A
        and B, summed over squares of 2**k bins.
    decay
        P(s): the balanced contact at each separation, halfway between the two maps'.
    """

    resolution: int
    first: int
    levels: tuple[np.ndarray, ...]
    decay: np.ndarray

    @property
    def n_bins(self) -> int:
        return len(self.decay)

    def level_for(self, bins: float, pixels: float) -> int:
        """Find the finest level that draws so many bins in so many screen pixels."""
        return int(np.clip(np.ceil(np.log2(max(bins / pixels, 1))), 0, len(self.levels) - 1))

    def tile(self, level: int, rows: slice, columns: slice) -> np.ndarray:
        """Cut a (3, rows, columns) tile: log10 of A and of B, and log2 of B over A; NaN if masked.

        As for the default fit, the maps are made equal in depth, coverage, P(s) and contrast.
        """
        reads, expected = self.levels[level][:, :, rows, columns]
        places = np.arange(self.levels[level].shape[-1])
        steps = np.maximum(np.abs(places[rows, np.newaxis] - places[columns]), 1 / 4) * 2**level
        usual = self.decay[np.clip(steps.astype(int), 1, self.n_bins - 1)]
        with np.errstate(divide="ignore", invalid="ignore"):
            share = expected / expected.sum(axis=0)
            a, b = reads / share + _PSEUDO_READS
            balanced = np.log10(np.maximum(reads / expected, 1e-3) * usual)
            return np.concatenate([balanced, np.log2(b / a)[np.newaxis]], dtype=np.float32)

    def profile(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give places in bins, and each map's log2 observed/expected for loci at ``starts``."""
        rows = np.unique(starts // self.resolution) - self.first
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        level = self.level_for(self.n_bins, _PROFILE_POINTS)
        summed = sum(self.levels[0][:, :, run[0] : run[-1] + 1].sum(axis=2) for run in runs)
        firsts = np.arange(0, self.n_bins, 2**level)
        reads, expected = np.add.reduceat(summed, firsts, axis=-1)
        enrichment = np.where(expected > 0, np.log2((reads + 1) / (expected + 1)), np.nan)
        return self.first + firsts + 2**level / 2, enrichment


def build_pyramid(contacts: Contacts, progress: Progress = silent) -> Pyramid:
    places = contacts.bins.numbers - contacts.bins.numbers[0]
    reads = contacts.matrices()
    equal = equalized(reads, contacts.bins, Reconstruction(), progress, margins=contacts.margins())
    finest = np.zeros((2, 2, places[-1] + 1, places[-1] + 1), np.float32)
    for whole, values in zip(
        finest.reshape(4, *finest.shape[2:]), (*equal.maps, *equal.expected), strict=True
    ):
        whole[np.ix_(places, places)] = values
        np.fill_diagonal(whole, 0)
    levels = [finest]
    while (size := levels[-1].shape[-1]) > _COARSEST:
        pairs = np.arange(0, size, 2)
        levels.append(np.add.reduceat(np.add.reduceat(levels[-1], pairs, 2), pairs, 3))
    return Pyramid(
        contacts.bins.resolution, int(contacts.bins.numbers[0]), tuple(levels), equal.decays[0]
    )
