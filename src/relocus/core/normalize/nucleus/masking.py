"""Masking genome-wide maps together, and refusing those with too few trans contacts."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from relocus.core.base.errors import InputError, SparseError
from relocus.core.base.genome import format_size, listed
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.masked_bins import Masking, masked_table
from relocus.core.normalize.coverage import maskings_of, well_covered
from relocus.core.normalize.reads import in_reads
from relocus.core.normalize.square_maps import library_of
from relocus.core.normalize.units.convert import as_reads

LEAST_TRANS_PER_BIN = 200  # with fewer, counting noise is half as large as the positions' spread
LEAST_CHROMOSOMES = 3
LEAST_LOCI = 3  # of a chromosome


class FewTransError(SparseError):
    """A map has too few trans contacts for a nucleus."""


def in_trans(bins: Bins) -> np.ndarray:
    """Mark the (n, n) pixels between two chromosomes."""
    return bins.region_ids[:, np.newaxis] != bins.region_ids


def trans_per_bin(matrix: np.ndarray, bins: Bins) -> float:
    """Give the trans contacts of the median bin, among those that have any contact."""
    covered = matrix.any(axis=1)
    reads = matrix.sum(axis=1, where=in_trans(bins), dtype=float)
    return float(np.median(reads[covered])) if covered.any() else 0.0


def symmetric_reads(upper: np.ndarray) -> tuple[np.ndarray, bool]:
    """Mirror an upper triangle, in reads. Say too whether it held counts."""
    matrix = upper + np.triu(upper, 1).T
    if np.array_equal(upper, upper.round()):
        return matrix, True
    return in_reads(as_reads(matrix.astype(float)))[0].astype(np.float32), False


def require_trans(name: str, matrix: np.ndarray, bins: Bins) -> None:
    if (per_bin := trans_per_bin(matrix, bins)) >= LEAST_TRANS_PER_BIN:
        return
    total = matrix.sum(where=in_trans(bins), dtype=float) / 2
    remedy = "Use a coarser resolution, or pool it with other libraries."
    if not total:
        remedy = "Give a genome-wide map, or compare single chromosomes with relocus compare."
    raise FewTransError(
        f"{name} has {total:,.0f} trans contacts, which is {per_bin:.0f} per bin at "
        f"{format_size(bins.resolution)}; a nucleus needs {LEAST_TRANS_PER_BIN} per bin. {remedy}"
    )


def genome_contacts(
    design: Design,
    matrices: Sequence[np.ndarray],
    are_counts: Sequence[bool],
    bins: Bins,
    allowed: np.ndarray,
    min_coverage: float,
) -> Contacts:
    """Keep the ``allowed`` bins that every map covers well, in trans and in cis.

    A chromosome that keeps too few bins is dropped from the regions.
    """
    trans = in_trans(bins) & allowed
    cis = ~in_trans(bins) & allowed & ~np.eye(len(bins), dtype=bool)
    coverages = (
        (each.sum(axis=1, where=trans, dtype=float), ((each > 0) & trans).sum(axis=1))
        for each in matrices
    )
    maskings = maskings_of(coverages, allowed, min_coverage)
    # A repeat that was mismapped has trans contacts, and hardly any with its own neighbours.
    cis &= ~maskings.any(axis=0)
    for masking, matrix in zip(maskings, matrices, strict=True):
        totals = matrix.sum(axis=1, where=cis, dtype=float)
        for chain in bins.chains:
            is_thin = ~well_covered(totals[chain], totals[chain] > 0, min_coverage)
            masking[chain][is_thin & (masking[chain] == Masking.KEPT)] = Masking.LOW_COVERAGE
    is_kept = ~maskings.any(axis=0)
    is_long = np.bincount(bins.region_ids, is_kept) >= LEAST_LOCI
    maskings[:, is_kept & ~is_long[bins.region_ids]] = Masking.SPARSE_BLOCK
    if is_long.sum() < LEAST_CHROMOSOMES:
        raise InputError(
            f"Only {is_long.sum()} chromosomes have cis and trans contacts in all of "
            f"{listed(design.names)}; a nucleus needs {LEAST_CHROMOSOMES}. Give genome-wide maps."
        )
    kept = np.flatnonzero(~maskings.any(axis=0))
    loci = Bins.joined([each for each in bins.take(kept).by_region() if len(each)])
    libraries = tuple(_library(*each, kept) for each in zip(matrices, are_counts, strict=True))
    for first, second in combinations(range(len(design)), 2):
        are_replicates = design.condition_ids[first] == design.condition_ids[second]
        if are_replicates and libraries[first].fingerprint == libraries[second].fingerprint:
            raise InputError(
                f"{design.names[first]} and {design.names[second]} hold the same reads. "
                "Replicates must be different libraries."
            )
    return Contacts(loci, design, libraries, masked=masked_table(bins, maskings, design.names))


def _library(matrix: np.ndarray, is_counts: bool, kept: np.ndarray) -> Library:
    fingerprint = hashlib.sha256(np.ascontiguousarray(matrix).data).hexdigest()
    library = library_of(matrix[np.ix_(kept, kept)], fingerprint, is_counts=is_counts)
    return replace(library, coverage=library.coverage.astype(float))
