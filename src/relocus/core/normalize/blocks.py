"""Regions with more bins than a square matrix should hold: runs of bins are pooled into blocks.

Each bin keeps a row of its reads with every block. The blocks' own map is the sum of those rows.
Outside a window no bin needs a place, so there the bins of a block share one row, as one locus.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform

from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Blocks, Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.coverage import covered_in_all, far_coverage
from relocus.core.normalize.reads import read_sizes
from relocus.core.normalize.square_maps import check_reads_per_bin, contacts_of_matrices


class Rows(NamedTuple):
    """A map's ``reads`` (rows, blocks), and each bin's ``coverage``, as in `far_coverage`.

    In a balanced map, ``one_read`` is the value of a usual read. Sums over blocks may not show it.
    """

    reads: np.ndarray
    coverage: np.ndarray
    one_read: float


def block_size(bins: int, most_blocks: int) -> int:
    return -(-bins // most_blocks)


def rows_of(block: np.ndarray, in_window: np.ndarray) -> np.ndarray:
    """Number each bin's row from 0. Bins have their own only in blocks that touch the window."""
    begins_a_block = np.diff(block, prepend=-1) > 0
    return np.cumsum(begins_a_block | np.isin(block, block[in_window])) - 1


def pooled_rows(
    pixels: Iterable[Pixels], block: np.ndarray, excluded: np.ndarray, row: np.ndarray
) -> Rows:
    """Sum ``pixels``, each contact once, by one bin's ``row`` and the other bin's ``block``."""
    rows = np.zeros((row[-1] + 1, block[-1] + 1), np.float32)
    coverage = np.zeros(len(block))
    least = np.full(len(block), np.inf)
    partner = np.arange(len(block))
    for first, second, values in pixels:
        reads = (values * ~(excluded[first] | excluded[second])).astype(np.float32)
        far = reads * (np.abs(first - second) >= IGNORED_DIAGONALS)
        scaled = np.flatnonzero(reads != reads.round())
        mirrored = np.where(first != second, reads, 0)
        for own, other, added in (first, second, reads), (second, first, mirrored):
            np.add.at(rows.ravel(), row[own] * rows.shape[1] + block[other], added)
            coverage += np.bincount(own, far, len(block))
            _note_least(least, partner, own[scaled], other[scaled], reads[scaled].astype(float))
    return Rows(rows, coverage, _one_read(least, partner))


def _note_least(
    least: np.ndarray, partner: np.ndarray, own: np.ndarray, other: np.ndarray, values: np.ndarray
) -> None:
    np.minimum.at(least, own, values)
    lowest = values == least[own]
    partner[own[lowest]] = other[lowest]


def _one_read(least: np.ndarray, partner: np.ndarray) -> float:
    """Take a bin's least pixel for one read, without what balancing did to both of its bins."""
    if not (seen := np.isfinite(least)).any():
        return np.inf
    return float(np.median(least[seen]) ** 2 / np.median(least[partner[seen]]))


def blocks_of(bins: Bins, size: int) -> np.ndarray:
    """Number each bin's block from 0. Blocks begin at multiples of their size on the chromosome."""
    blocks = bins.numbers // size
    return blocks - blocks[0]


def contacts_in_blocks(
    design: Design,
    maps: Sequence[Rows],
    bins: Bins,
    row: np.ndarray,
    *,
    size: int,
    min_coverage: float,
) -> Contacts:
    """Mask the ``bins`` together, and pool those that are left into blocks of ``size``."""
    block = blocks_of(bins, size)
    block_of_row = block[np.unique(row, return_index=True)[1]]
    coverages = ((each.coverage, _filled_pixels(each, row)) for each in maps)
    usable = covered_in_all(coverages, np.ones(len(bins), bool), min_coverage)
    if not usable.any():  # the checks of the blocks, or of the reads, will name the cause
        usable = ~usable
    every_block = Bins.tiling(bins.region, size * bins.resolution, bins.chrom_lengths[0])
    matrices = [map_of_blocks(each.reads, block_of_row) for each in maps]
    has_loci = np.bincount(block, usable) > 0
    contacts = contacts_of_matrices(design, matrices, every_block, has_loci, min_coverage=0)
    del matrices
    columns = contacts.bins.numbers - every_block.numbers[0]
    usable &= np.isin(block, columns)
    kept, firsts, counts = np.unique(row[usable], return_index=True, return_counts=True)
    used = bins.take(usable)
    loci = replace(used.take(firsts), ends=used.ends[firsts + counts - 1])
    blocks = Blocks(loci, np.searchsorted(columns, block_of_row[kept]))
    libraries = []
    for name, library, own in zip(design.names, contacts.libraries, maps, strict=True):
        rows = own.reads[np.ix_(kept, columns)]
        libraries.append(_with_rows(library, rows, own.one_read, blocks))
        coverage, _ = far_coverage(rows, blocks.of_locus)
        check_reads_per_bin(name, coverage, bins.region, bins.resolution)
    return replace(contacts, libraries=tuple(libraries), blocks=blocks)


def _filled_pixels(rows: Rows, row: np.ndarray) -> np.ndarray:
    """Count the blocks that each bin's row touches. An empty bin has no part in a shared row."""
    return np.where(rows.coverage > 0, np.count_nonzero(rows.reads, axis=1)[row], 0)


def map_of_blocks(rows: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Sum the rows of each block into the blocks' own symmetric map."""
    runs = np.split(rows, np.flatnonzero(np.diff(block)) + 1)
    summed = np.array([run.sum(axis=0, dtype=float) for run in runs])
    return (summed + summed.T) / 2  # float32 rounds the two halves of a balanced map differently


def _with_rows(library: Library, rows: np.ndarray, one_read: float, blocks: Blocks) -> Library:
    """Give a library its rows. Balanced ones are scaled in place to the blocks' estimated reads."""
    fingerprint = hashlib.sha256(rows.data).hexdigest()
    if not library.is_counts:
        # The blocks' least value was taken for one read, but a block of a deep map holds many.
        within = rows[np.arange(len(rows)), blocks.of_locus].sum(dtype=float)
        between = rows.sum(dtype=float) - within
        more = max(1.0, float(between / 2 / one_read / library.reads.sum(dtype=float)))
        library = replace(library, reads=library.reads * more, coverage=library.coverage * more)
        rows /= read_sizes(rows)[:, np.newaxis]
        for run, reads in zip(blocks.runs, squareform(library.reads), strict=True):
            rows[run] *= reads / np.maximum(rows[run].sum(axis=0), 1e-30)
    return replace(library, fingerprint=fingerprint, rows=rows)
