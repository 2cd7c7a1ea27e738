"""These records hold genotypes, as they are read and as they are tested."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions

_BATCH = 2**16  # tests


@dataclass(frozen=True, eq=False)
class Calls:
    """This holds a chunk of variants, with the ``chrom position variant allele`` as ``sites``.

    Positions count from 1. ``dosages`` (variants, individuals) count the ``allele``, which is "."
    if the file names none, and are NaN where unknown. ``lengths`` are those of the chromosomes and
    ``assembly`` is the name of theirs, where the file states them. All chunks of a file share
    their ``omissions``.
    """

    sites: pd.DataFrame
    dosages: np.ndarray
    lengths: dict[str, int]
    assembly: str
    omissions: Omissions

    def leave_out(
        self, *, gappy: np.ndarray, rare: np.ndarray, unmapped: np.ndarray, outside: np.ndarray
    ) -> None:
        """Count the variants that are not tested, each under the first mark that it has."""
        reasons = {
            "too many of their genotypes are missing": gappy,
            "they have one genotype, or one that too few individuals have": rare,
            "the maps lack their chromosome": unmapped,
            "they lie outside the regions": outside,
        }
        remaining = np.ones(len(self.sites), bool)
        for reason, marked in reasons.items():
            self.omissions.add_names(self.sites["variant"][marked & remaining], reason)
            remaining &= ~marked


@dataclass(frozen=True, eq=False)
class Genotypes:
    """This holds the variants that passed the filters and lie in the regions, in genomic order.

    Attributes
    ----------
    sites
        ``chrom`` as the maps name it, ``position`` (from 1), ``variant`` and ``bin``.
    dosages
        (variants, individuals), with the mean in place of a missing one.
    kinship
        The individuals' covariance over all variants that ``passed``, of those that were ``read``.
    left_out
        The records, variants and individuals of the file that are not here.
    """

    sites: pd.DataFrame
    dosages: np.ndarray
    kinship: np.ndarray
    read: int
    passed: int
    left_out: tuple[LeftOut, ...] = ()

    def components(self, count: int) -> np.ndarray:
        """Give the leading principal components, as (individuals, count)."""
        spreads, axes = np.linalg.eigh(self.kinship)
        return axes[:, spreads > 1e-9 * spreads[-1]][:, ::-1][:, :count]

    def pairs(
        self, chrom: str, first: np.ndarray, second: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pair each pixel with every variant in its two bins, in batches of (pixels, variants)."""
        own = np.flatnonzero(self.sites["chrom"] == chrom)
        anchors = np.r_[first, np.where(second == first, -1, second)]  # a bin counts once
        bins = self.sites["bin"].to_numpy()[own]
        # By bin, so that a batch needs few variants.
        order = np.argsort(anchors, kind="stable")
        low, high = (np.searchsorted(bins, anchors[order], side) for side in ("left", "right"))
        ends = np.cumsum(high - low)
        for start in range(0, ends.max(initial=0), _BATCH):
            tests = np.arange(start, min(start + _BATCH, ends[-1]))
            at = np.searchsorted(ends, tests, "right")
            yield order[at] % len(first), own[high[at] - (ends[at] - tests)]
