"""Regions with more bins than a square matrix should hold: runs of bins are pooled into blocks.

Each bin keeps a row of its reads with every block. The blocks' own map is the sum of those rows.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform

from relocus.core.base.genome import Interval
from relocus.core.model.contacts import (
    Contacts,
    Library,
    Loci,
    check_reads_per_bin,
    read_sizes,
)
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.coverage import covered_in_all, far_coverage


class Rows(NamedTuple):
    """A map's ``reads`` (bins, blocks), and each bin's ``coverage``, as in `far_coverage`.

    In a balanced map, ``one_read`` is the value of a usual read. Sums over blocks may not show it.
    """

    name: str
    reads: np.ndarray
    coverage: np.ndarray
    one_read: float


def block_size(bins: int, most_blocks: int) -> int:
    return -(-bins // most_blocks)


def pooled_rows(
    name: str, pixels: Iterable[Pixels], block: np.ndarray, excluded: np.ndarray
) -> Rows:
    """From ``pixels`` that hold each contact once. ``block`` is each bin's."""
    rows = np.zeros((len(block), block[-1] + 1), np.float32)
    close = np.zeros(len(block))
    least = np.full(len(block), np.inf)
    partner = np.arange(len(block))
    for first, second, values in pixels:
        reads = (values * ~(excluded[first] | excluded[second])).astype(np.float32)
        near = np.flatnonzero(np.abs(first - second) < IGNORED_DIAGONALS)
        scaled = np.flatnonzero(reads != reads.round())
        for own, other, added in (first, second, reads), (second, first, reads * (first != second)):
            np.add.at(rows.ravel(), own * rows.shape[1] + block[other], added)
            np.add.at(close, own[near], added[near])
            _note_least(least, partner, own[scaled], other[scaled], reads[scaled].astype(float))
    return Rows(name, rows, rows.sum(axis=1, dtype=float) - close, _one_read(least, partner))


def _note_least(
    least: np.ndarray, partner: np.ndarray, own: np.ndarray, other: np.ndarray, values: np.ndarray
) -> None:
    np.minimum.at(least, own, values)
    lowest = values == least[own]
    partner[own[lowest]] = other[lowest]


def _one_read(least: np.ndarray, partner: np.ndarray) -> float:
    """As in `in_reads`: a bin's least pixel, without what balancing did to it and its partner."""
    if not (seen := np.isfinite(least)).any():
        return np.inf
    return float(np.median(least[seen]) ** 2 / np.median(least[partner[seen]]))


def blocks_of(region: Interval, resolution: int, size: int) -> np.ndarray:
    """Each bin's block, from 0. Blocks begin at multiples of their size on the chromosome."""
    blocks = np.arange(region.start, region.end, resolution) // (size * resolution)
    return blocks - blocks[0]


def contacts_in_blocks(
    a: Sequence[Rows],
    b: Sequence[Rows],
    region: Interval,
    resolution: int,
    size: int,
    min_coverage: float,
) -> Contacts:
    """As `Contacts.from_matrices`, with ``size`` bins to a block."""
    block = blocks_of(region, resolution, size)
    maps = [*a, *b]
    coverages = ((each.coverage, np.count_nonzero(each.reads, axis=1)) for each in maps)
    usable = covered_in_all(coverages, np.ones(len(block), bool), min_coverage)
    if not usable.any():  # the checks of the blocks, or of the reads, will name the cause
        usable = ~usable
    first, second = ([(each.name, _square(each.reads, block)) for each in side] for side in (a, b))
    empty = np.bincount(block, usable) == 0
    contacts = Contacts.from_matrices(first, second, region, size * resolution, 0, empty)
    columns = contacts.bins - region.start // contacts.resolution
    kept = np.flatnonzero(usable & np.isin(block, columns))
    loci = Loci(
        resolution, kept + region.start // resolution, np.searchsorted(columns, block[kept])
    )
    libraries = [
        _with_rows(library, each.reads[np.ix_(kept, columns)], each.one_read, loci, region)
        for library, each in zip(contacts.libraries, maps, strict=True)
    ]
    return replace(contacts, a=tuple(libraries[: len(a)]), b=tuple(libraries[len(a) :]), loci=loci)


def _square(rows: np.ndarray, block: np.ndarray) -> np.ndarray:
    runs = np.split(rows, np.flatnonzero(np.diff(block)) + 1)
    summed = np.array([run.sum(axis=0, dtype=float) for run in runs])
    return (summed + summed.T) / 2  # float32 rounds the two halves of a balanced map differently


def _with_rows(
    library: Library, rows: np.ndarray, one_read: float, loci: Loci, region: Interval
) -> Library:
    fingerprint = hashlib.sha256(rows.data).hexdigest()
    if not library.is_counts:  # share out the blocks' estimated reads
        # Their least value was taken for one read, but a block of a deep map holds many.
        between = rows.sum(dtype=float) - rows[np.arange(len(rows)), loci.block].sum(dtype=float)
        more = max(1.0, float(between / 2 / one_read / library.reads.sum(dtype=float)))
        library = replace(library, reads=library.reads * more, coverage=library.coverage * more)
        rows /= read_sizes(rows)[:, np.newaxis]
        for run, reads in zip(loci.runs, squareform(library.reads), strict=True):
            rows[run] *= reads / np.maximum(rows[run].sum(axis=0), 1e-30)
    check_reads_per_bin(library.source, far_coverage(rows, loci.block)[0], region, loci.resolution)
    return replace(library, fingerprint=fingerprint, rows=rows)
