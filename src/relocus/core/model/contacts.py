"""The reads of one region in every library, on the bins that all of them cover."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, format_size
from relocus.core.normalize.balance import IGNORED_DIAGONALS, separations
from relocus.core.normalize.coverage import covered_in_all, far_coverage

MIN_BINS = 12
_MIN_READS_PER_BIN = 20
_MIN_ZEROS = 4  # more than the diagonals that balancing programs leave empty
_LEAST_DECAY = 1.2  # times
_CUT = 5  # bins, each with as many pixels
_MAX_UNREACHED = 0.1  # share of the pairs of bins that may lie beyond the longest contact


@dataclass(frozen=True, eq=False)
class Library:
    """One map.

    Attributes
    ----------
    source, fingerprint
        Where it came from, and the SHA-256 of its values in the region.
    reads
        The pixels above the diagonal, in the order of `scipy.spatial.distance.pdist`.
    coverage
        Each bin's total, with the diagonal.
    is_counts
        False for balanced or otherwise scaled values, which are stored as approximate reads.
    rows
        Where the bins are blocks of `Loci`: (loci, blocks), each locus's reads with each block.
    """

    source: str
    fingerprint: str
    reads: np.ndarray
    coverage: np.ndarray
    is_counts: bool
    rows: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Loci:
    """The unmasked ``bins`` of a region that is fitted in blocks, and each one's ``block``."""

    resolution: int
    bins: np.ndarray
    block: np.ndarray

    @cached_property
    def runs(self) -> list[slice]:
        """The loci of each block."""
        edges = np.searchsorted(self.block, np.arange(self.block[-1] + 2))
        return [slice(*ends) for ends in pairwise(edges)]


@dataclass(frozen=True, eq=False)
class Contacts:
    """Both conditions' libraries. ``bins`` counts the unmasked bins from the chromosome's start.

    With ``loci``, each of these bins is a block of those, and ``resolution`` is the blocks' size.

    In a cohort each library is an individual, and ``correction`` says what was done to it. Each
    row of ``contrasts`` then weighs the libraries into a difference that holds no effect of
    condition or batch, and as much variation among individuals as A against B does.
    """

    region: Interval
    resolution: int
    bins: np.ndarray
    a: tuple[Library, ...]
    b: tuple[Library, ...]
    contrasts: np.ndarray | None = None
    correction: str = ""
    loci: Loci | None = None

    @classmethod
    def from_matrices(
        cls,
        a: Sequence[tuple[str, np.ndarray]],
        b: Sequence[tuple[str, np.ndarray]],
        region: Interval,
        resolution: int,
        min_coverage: float,
        excluded: np.ndarray | None = None,
    ) -> Self:
        """Mask named symmetric matrices together, and refuse those that can give no structure."""
        named = [*a, *b]
        allowed = np.ones(len(named[0][1]), bool) if excluded is None else ~excluded
        for name, matrix in named:
            if not len(rows := np.flatnonzero(np.triu(matrix, IGNORED_DIAGONALS).any(axis=1))):
                raise InputError(f"{name} has no contacts in {region} away from the diagonal.")
            # Neighbours always touch, but not in a text map after the row where it was cut.
            after = matrix[rows[-1] + 1 :]
            lone = (np.count_nonzero(after, axis=1) >= _CUT) & ~after[:, rows[-1] + 1 :].any(axis=1)
            if lone.sum() >= _CUT:
                raise InputError(
                    f"In {name}, the last bins of {region} have contacts with the others but none "
                    "among themselves. Is the file cut short?"
                )
        coverages = (far_coverage(matrix * allowed, np.arange(len(allowed))) for _, matrix in named)
        kept = np.flatnonzero(covered_in_all(coverages, allowed, min_coverage))
        if len(kept) < MIN_BINS:
            raise InputError(
                f"Only {len(kept)} bins of {region} are usable in all of "
                f"{', '.join(name for name, _ in named)} at {format_size(resolution)}; a structure "
                f"needs {MIN_BINS}. Try a longer region or another resolution."
            )
        libraries = tuple(
            _library(name, matrix, kept, region, resolution) for name, matrix in named
        )
        sides = libraries[: len(a)], libraries[len(a) :]
        for side in sides:
            if len({library.fingerprint for library in side}) < len(side):
                raise InputError(
                    f"Two of {', '.join(library.source for library in side)} hold the same reads. "
                    "Replicates must be different libraries."
                )
        return cls(region, resolution, kept + region.start // resolution, *sides)

    @property
    def libraries(self) -> tuple[Library, ...]:
        return *self.a, *self.b

    @property
    def conditions(self) -> np.ndarray:
        """(2, libraries): the weights that pool the libraries into A and B."""
        return np.repeat(np.eye(2), (len(self.a), len(self.b)), axis=1)

    @property
    def is_counts(self) -> bool:
        return all(library.is_counts for library in self.libraries)

    @property
    def placed(self) -> Loci:
        """The bins that get a place: without blocks, each is a block of its own."""
        return self.loci or Loci(self.resolution, self.bins, np.arange(len(self.bins)))

    @property
    def n_masked(self) -> int:
        placed = self.placed
        return -((self.region.start - self.region.end) // placed.resolution) - len(placed.bins)

    def by_block(self, values: np.ndarray) -> np.ndarray:
        """The mean over each block of ``values``, which have a row for each placed bin."""
        _, firsts, sizes = np.unique(self.placed.block, return_index=True, return_counts=True)
        return (np.add.reduceat(values, firsts).T / sizes).T

    def matrices(self, pools: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The (n, n) map of each condition, or of two other ``pools``, with an empty diagonal."""
        a, b = self._pooled([each.reads for each in self.libraries], pools, np.float64)
        return squareform(a), squareform(b)

    def rows(self, loci: slice, pools: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As `matrices`, for the rows of some ``loci``."""
        held = [each.rows[loci] for each in self.libraries if each.rows is not None]
        return self._pooled(held, pools, np.float32)

    def _pooled(
        self, reads: Sequence[np.ndarray], pools: np.ndarray | None, kind: type
    ) -> tuple[np.ndarray, np.ndarray]:
        a, b = (
            sum(kind(weight) * each for weight, each in zip(pool, reads, strict=True) if weight)
            for pool in (self.conditions if pools is None else pools)
        )
        return np.asarray(a), np.asarray(b)

    def split(self, share: float, rng: np.random.Generator) -> tuple["Contacts", "Contacts"]:
        """A random ``share`` of the reads, and the rest."""
        taken = {each: rng.binomial(each.reads.astype(int), share) for each in self.libraries}

        def part(rest: bool) -> Contacts:
            a, b = (
                tuple(replace(x, reads=x.reads - taken[x] if rest else taken[x]) for x in side)
                for side in (self.a, self.b)
            )
            return replace(self, a=a, b=b)

        return part(False), part(True)


def in_reads(matrix: np.ndarray) -> tuple[np.ndarray, bool]:
    """``matrix`` in reads, and whether it held counts.

    If not, a row's least value is taken for one read. Balancing enlarges the reads of a poorly
    covered bin, and their noise with them; a row that has zeros shows by how much.
    """
    # Counts that were balanced and restored come back within rounding of whole numbers.
    whole = matrix.round()
    if (np.abs(matrix - whole) <= np.minimum(1e-6 * whole, 1e-2)).all():
        return whole, True
    sizes = read_sizes(matrix)
    matrix = matrix / np.outer(sizes, sizes)
    return matrix / np.median(_least(matrix)[matrix.any(axis=1)]), False


def read_sizes(rows: np.ndarray) -> np.ndarray:
    """How much balancing enlarged the reads of each row, against the usual; 1 if it is unknown."""
    zeros = (rows[:, rows.any(axis=0)] == 0).sum(axis=1)
    least = _least(rows)
    sparse = rows.any(axis=1) & (zeros >= _MIN_ZEROS)
    return (
        np.where(sparse, least / np.median(least[sparse]), 1)
        if sparse.any()
        else np.ones(len(rows))
    )


def _least(matrix: np.ndarray) -> np.ndarray:
    return np.min(matrix, axis=1, where=matrix > 0, initial=np.inf)


def _decays(values: np.ndarray, separation: np.ndarray) -> bool:
    """The nearest pairs are judged without the diagonals that balancing may leave empty."""
    nearest = separation.min(where=separation >= IGNORED_DIAGONALS, initial=separation.max())
    near = separation == nearest
    far = separation >= separation.max() / 4
    return bool(values.mean(where=near) > _LEAST_DECAY * values.mean(where=far))


def check_reads_per_bin(name: str, reads: np.ndarray, region: Interval, size: int) -> None:
    if (per_bin := np.median(reads)) < _MIN_READS_PER_BIN:
        raise InputError(
            f"{name} has only {per_bin:.0f} contacts per bin in {region} at {format_size(size)}; "
            f"a structure needs {_MIN_READS_PER_BIN}. Use a coarser resolution."
        )


def _library(
    name: str, matrix: np.ndarray, kept: np.ndarray, region: Interval, size: int
) -> Library:
    values = matrix[np.ix_(kept, kept)]
    separation = separations(kept)
    reads, is_counts = in_reads(values)
    if not is_counts and not _decays(values, separation):
        raise InputError(
            f"The values of {name} do not fall with distance in {region}. Give contacts, not "
            "observed over expected, a correlation or distances."
        )
    del values
    informative = reads * (separation >= IGNORED_DIAGONALS)
    longest = int(separation[reads > 0].max(initial=0))
    check_reads_per_bin(name, informative.sum(axis=1), region, size)
    if connected_components(informative > 0, directed=False)[0] > 1:
        raise InputError(
            f"In {name}, {region} falls into blocks with no contacts between them, so they cannot "
            "be placed against each other. Give one block as the region."
        )
    if np.mean(separation > longest) > _MAX_UNREACHED:
        raise InputError(
            f"{name} has no contacts beyond {format_size(longest * size)} in {region}, and a 3D "
            "structure needs the long-range ones. Use the full map, or a region that short."
        )
    fingerprint = hashlib.sha256(np.ascontiguousarray(matrix, float).data).hexdigest()
    above = squareform(reads, checks=False).astype(np.float32)
    return Library(name, fingerprint, above, reads.sum(axis=1), is_counts)
