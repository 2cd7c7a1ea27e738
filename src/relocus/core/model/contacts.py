"""The reads of every sample, on the bins that all of them cover."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from relocus.core.model.artefacts import artefact_table
from relocus.core.model.bins import Bins
from relocus.core.model.design import Design
from relocus.core.model.masked_bins import no_masked_bins

MIN_BINS = 12  # the fewest that a structure can have

Treatment = Literal["", "rounded", "recovered", "estimated"]


@dataclass(frozen=True, eq=False)
class Library:
    """One sample's map.

    Attributes
    ----------
    fingerprint
        The SHA-256 of its values in the region.
    reads
        The pixels above the diagonal, in the order of `scipy.spatial.distance.pdist`.
    coverage
        Each bin's total, with the diagonal.
    is_counts
        False for balanced or otherwise scaled values, which are stored as approximate reads.
    rows
        Where the bins are `Blocks`: the (loci, blocks) reads of each locus with each block.
    treatment
        What made reads of values that were no counts: a few strays were rounded, the very counts
        were recovered, or reads were estimated from the noise.
    """

    fingerprint: str
    reads: np.ndarray
    coverage: np.ndarray
    is_counts: bool
    rows: np.ndarray | None = None
    treatment: Treatment = ""

    @cached_property
    def depth(self) -> float:
        """Its reads off the diagonal."""
        return float(self.reads.sum(dtype=float))

    @property
    def total(self) -> float:
        """All of its reads, with those on the diagonal."""
        return float(self.coverage.sum() - self.depth)

    def scaled(self, factor: float) -> Library:
        return self.mixed([self], np.array([factor]))

    def mixed(self, libraries: Sequence[Library], weights: np.ndarray) -> Library:
        """Replace its reads by a weighted sum of ``libraries``, in which none is negative."""

        def summed(parts: Sequence[np.ndarray]) -> np.ndarray:
            used = np.flatnonzero(weights).tolist()
            return np.maximum(sum(float(weights[k]) * parts[k] for k in used), 0)

        rows = [each.rows for each in libraries if each.rows is not None]
        return replace(
            self,
            reads=summed([each.reads for each in libraries]),
            coverage=summed([each.coverage for each in libraries]),
            rows=summed(rows) if rows else None,
        )


@dataclass(frozen=True, eq=False)
class Blocks:
    """The ``loci`` that were pooled into blocks, and the block ``of_locus`` for each."""

    loci: Bins
    of_locus: np.ndarray

    @cached_property
    def runs(self) -> list[slice]:
        """The loci of each block."""
        edges = np.searchsorted(self.of_locus, np.arange(self.of_locus[-1] + 2))
        return [slice(*ends) for ends in pairwise(edges)]


class Margins(NamedTuple):
    """What square maps with empty diagonals do not show about each of their bins or blocks.

    That is its (K, n) ``coverage`` with the diagonal, and the ``sizes`` of its loci in base pairs.
    """

    coverage: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True, eq=False)
class Contacts:
    """A library for each sample of the ``design``.

    Attributes
    ----------
    bins
        Those of the square maps. With ``blocks``, each of them is a block of finer loci.
    correction
        The steps by which a cohort's maps were corrected, or "" for maps as they were read.
    artefacts
        The rearrangements and copy changes that were found, as rows of `ARTEFACT_COLUMNS`.
    masked
        The ``chrom start end`` of each masked bin, with its ``reason`` and in which ``samples``.
    cells
        Where the maps are of single cells: those of each condition again, dealt into equal pools.
    """

    bins: Bins
    design: Design
    libraries: tuple[Library, ...]
    blocks: Blocks | None = None
    correction: str = ""
    artefacts: pd.DataFrame = field(default_factory=artefact_table)
    masked: pd.DataFrame = field(default_factory=no_masked_bins)
    cells: Contacts | None = None

    @property
    def is_counts(self) -> bool:
        return all(library.is_counts for library in self.libraries)

    @property
    def loci(self) -> Bins:
        """The bins that get a place in 3D."""
        return self.blocks.loci if self.blocks else self.bins

    @property
    def block_of_locus(self) -> np.ndarray:
        """Each locus's row in the square maps. Without blocks, each is a block of its own."""
        return self.blocks.of_locus if self.blocks else np.arange(len(self.bins))

    def margins(self, pools: np.ndarray | None = None) -> Margins:
        """Give those of each condition's map, or of other ``pools``."""
        pools = self.design.pools if pools is None else pools
        sizes = np.bincount(self.block_of_locus, self.loci.ends - self.loci.starts)
        return Margins(pools @ [library.coverage for library in self.libraries], sizes)

    @property
    def locus_coverage(self) -> np.ndarray:
        """The (K, loci) reads of each condition."""
        own = [
            library.coverage if library.rows is None else library.rows.sum(axis=1, dtype=float)
            for library in self.libraries
        ]
        return self.design.pools @ own

    def libraries_of(self, condition: int) -> list[Library]:
        return [self.libraries[sample] for sample in self.design.members(condition)]

    def by_block(self, values: np.ndarray) -> np.ndarray:
        """Average ``values``, which have a row for each locus, over each block."""
        _, firsts, sizes = np.unique(self.block_of_locus, return_index=True, return_counts=True)
        return (np.add.reduceat(values, firsts).T / sizes).T

    def matrices(self, pools: np.ndarray | None = None) -> list[np.ndarray]:
        """Sum the (n, n) map of each condition, or of other ``pools``. Diagonals are empty."""
        reads = [library.reads for library in self.libraries]
        return [squareform(pooled) for pooled in self._pooled(reads, pools, np.float64)]

    def rows(self, loci: slice, pools: np.ndarray | None = None) -> list[np.ndarray]:
        """Sum the rows of some ``loci`` for each condition, or for other ``pools``."""
        rows = [library.rows[loci] for library in self.libraries if library.rows is not None]
        return self._pooled(rows, pools, np.float32)

    def _pooled(
        self, reads: Sequence[np.ndarray], pools: np.ndarray | None, kind: type
    ) -> list[np.ndarray]:
        pooled = []
        for weights in self.design.pools if pools is None else pools:
            terms = (kind(weights[k]) * reads[k] for k in np.flatnonzero(weights).tolist())
            pooled.append(np.asarray(sum(terms)))
        return pooled

    def split(self, share: float, rng: np.random.Generator) -> tuple[Contacts, Contacts]:
        """Split the reads at random into a ``share`` of them and the rest."""
        taken = []
        left = []
        for library in self.libraries:
            reads = rng.binomial(library.reads.astype(int), share)
            taken.append(replace(library, reads=reads))
            left.append(replace(library, reads=library.reads - reads))
        return replace(self, libraries=tuple(taken)), replace(self, libraries=tuple(left))


@dataclass(frozen=True, eq=False)
class MapChecks:
    """What the pooled map of each condition looks like, before any fit.

    Attributes
    ----------
    table
        A row per condition: ``libraries``, ``values`` (counts or scaled), ``contacts`` off the
        diagonal, the share of pixels that are ``empty``, and the ``decay_slope`` of P(s) with its
        ``decay_slope_error`` from counting.
    separations, decay
        P(s): the (K, m) balanced contact at m separations in base pairs, with 1 at the first.
    whole_refusal
        Why the whole chromosome gives no structure, if that is why a range was fitted alone.
    supported_resolution
        If the maps are sparse, the finest coarser resolution that all conditions support; else 0.
    """

    table: pd.DataFrame
    separations: np.ndarray
    decay: np.ndarray
    whole_refusal: str = ""
    supported_resolution: int = 0
