"""The bin table: where on the genome each row of a map, or locus of a structure, lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, listed


@dataclass(frozen=True, eq=False)
class Bins:
    """The unmasked bins of any number of chromosomes, in genomic order.

    Attributes
    ----------
    regions
        The stretch of each chromosome that was analysed, masked bins included.
    chrom_lengths
        The length of each region's chromosome, which tells the assembly; 0 if it is not known.
    region_ids
        Each bin's region, as an index into ``regions``.
    starts, ends
        Each bin's place in base pairs, 0-based and half-open. A bin of an imported structure may
        be longer than ``resolution``, and so may one that stands for a block outside a window.
    """

    regions: tuple[Interval, ...]
    chrom_lengths: tuple[int, ...]
    resolution: int
    region_ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def __post_init__(self) -> None:
        for array in self.region_ids, self.starts, self.ends:
            array.flags.writeable = False

    @classmethod
    def tiling(cls, region: Interval, resolution: int, chrom_length: int = 0) -> Self:
        """Make every bin that touches ``region``. Bins start at multiples of ``resolution``."""
        first = region.start // resolution * resolution
        starts = np.arange(first, region.end, resolution, dtype=np.int64)
        return cls(
            regions=(region,),
            chrom_lengths=(chrom_length,),
            resolution=resolution,
            region_ids=np.zeros(len(starts), np.int32),
            starts=starts,
            ends=np.minimum(starts + resolution, region.end),
        )

    @classmethod
    def joined(cls, parts: Sequence[Bins]) -> Self:
        """Lay tables of one resolution end to end."""
        if len({part.resolution for part in parts}) != 1:
            raise ValueError("Bins of one table must share a resolution.")
        firsts = np.cumsum([0, *(len(part.regions) for part in parts[:-1])])
        region_ids = [part.region_ids + first for part, first in zip(parts, firsts, strict=True)]
        return cls(
            regions=tuple(region for part in parts for region in part.regions),
            chrom_lengths=tuple(length for part in parts for length in part.chrom_lengths),
            resolution=parts[0].resolution,
            region_ids=np.concatenate(region_ids, dtype=np.int32),
            starts=np.concatenate([part.starts for part in parts]),
            ends=np.concatenate([part.ends for part in parts]),
        )

    def take(self, kept: np.ndarray) -> Self:
        """Keep the bins that a mask or sorted indices choose. The others count as masked."""
        return replace(
            self, region_ids=self.region_ids[kept], starts=self.starts[kept], ends=self.ends[kept]
        )

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def region(self) -> Interval:
        """The only region, for the steps that work on one chromosome."""
        if len(self.regions) != 1:
            chroms = listed(region.chrom for region in self.regions)
            raise InputError(f"This step takes one chromosome, and was given {chroms}.")
        return self.regions[0]

    @property
    def chrom(self) -> str:
        return self.region.chrom

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each bin's number, counted from the start of its chromosome."""
        numbers = self.starts // self.resolution
        numbers.flags.writeable = False
        return numbers

    @property
    def widths(self) -> np.ndarray:
        """The number of bins of the usual size that each one spans."""
        return -((self.starts - self.ends) // self.resolution)

    def within(self, region: Interval) -> np.ndarray:
        """Mark the bins that touch ``region``, on the only chromosome."""
        return (self.ends > region.start) & (self.starts < region.end)

    @property
    def n_masked(self) -> int:
        return sum(region.n_bins(self.resolution) for region in self.regions) - len(self)

    @property
    def table(self) -> pd.DataFrame:
        """A row of ``chrom start end`` for each bin."""
        chroms = np.array([region.chrom for region in self.regions], object)[self.region_ids]
        return pd.DataFrame(
            {"chrom": pd.Series(chroms, dtype=str), "start": self.starts, "end": self.ends}
        )

    @property
    def chains(self) -> list[slice]:
        """The bins of each region, which form one chain in 3D."""
        edges = np.searchsorted(self.region_ids, np.arange(len(self.regions) + 1))
        return [slice(*ends) for ends in pairwise(edges)]

    def by_region(self) -> list[Bins]:
        """Give each region's bins as a table of their own."""
        return [
            replace(
                self.take(np.arange(chain.start, chain.stop)),
                regions=(region,),
                chrom_lengths=(length,),
                region_ids=np.zeros(chain.stop - chain.start, np.int32),
            )
            for region, length, chain in zip(
                self.regions, self.chrom_lengths, self.chains, strict=True
            )
        ]

    @property
    def n_cis_classes(self) -> int:
        """The number of separations in cis. The `pixel_classes` from this one on are in trans."""
        chains = [self.numbers[chain] for chain in self.chains]
        return 1 + max(int(np.ptp(chain)) for chain in chains if len(chain))

    def pixel_classes(self) -> np.ndarray:
        """Sort the (n, n) pixels into the classes that share an expected contact.

        In cis a pixel's class is its separation in bins, for which masked bins still count. In
        trans there is no separation, and each pair of regions has one class, after those in cis.
        """
        classes = separations(self.numbers)
        trans_class = self.n_cis_classes
        chains = self.chains
        for k, first in enumerate(chains):
            for second in chains[k + 1 :]:
                classes[first, second] = classes[second, first] = trans_class
                trans_class += 1
        return classes

    def breaks(self, loci: np.ndarray | None = None) -> np.ndarray:
        """Say whether the chain is broken between each of sorted ``loci`` and the next."""
        chosen = slice(None) if loci is None else loci
        skips_a_bin = np.diff(self.numbers[chosen]) > 1
        leaves_a_gap = self.starts[chosen][1:] > self.ends[chosen][:-1]
        return (skips_a_bin & leaves_a_gap) | (np.diff(self.region_ids[chosen]) != 0)

    def runs(self, loci: np.ndarray | None = None) -> list[np.ndarray]:
        """Split sorted ``loci``, by default all, wherever the chain is broken."""
        loci = np.arange(len(self)) if loci is None else loci
        return np.split(loci, np.flatnonzero(self.breaks(loci)) + 1)

    def spans(self, loci: np.ndarray | None = None) -> list[Interval]:
        """Give the interval of each of the `runs` of ``loci``."""
        return [
            Interval(self.chrom_of(run[0]), int(self.starts[run[0]]), int(self.ends[run[-1]]))
            for run in self.runs(loci)
        ]

    def chrom_of(self, locus: int) -> str:
        return self.regions[self.region_ids[locus]].chrom

    def intervals(self, loci: np.ndarray) -> str:
        """Write sorted ``loci`` as runs of bins: ``chr1:0-200000,chr1:500000-600000``."""
        return ",".join(map(str, self.spans(loci)))


def separations(numbers: np.ndarray) -> np.ndarray:
    """Measure the (n, n) genomic distances, in bins, among the bins of one chromosome."""
    compact = numbers.astype(np.int32)
    return np.abs(compact[:, np.newaxis] - compact)
