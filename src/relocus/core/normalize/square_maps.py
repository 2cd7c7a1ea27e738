"""Masking square maps together, and refusing those that can give no structure."""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from relocus.core.base.errors import InputError, SparseError
from relocus.core.base.genome import Interval, format_size
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import MIN_BINS, Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.masked_bins import Masking, masked_table
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.coverage import far_coverage, maskings_of
from relocus.core.normalize.reads import in_reads

_MIN_READS_PER_BIN = 20
_LEAST_DECAY = 1.2  # times
_CUT = 5  # bins, each with as many pixels
_MAX_UNREACHED = 0.1  # share of the pairs of bins that may lie beyond the longest contact


def contacts_of_matrices(
    design: Design,
    matrices: Sequence[np.ndarray],
    bins: Bins,
    allowed: np.ndarray,
    min_coverage: float,
) -> Contacts:
    """Keep the ``allowed`` bins that the symmetric matrix of every sample covers well."""
    names = design.names
    for name, matrix in zip(names, matrices, strict=True):
        _check_whole(name, matrix, bins.region)
    coverages = (far_coverage(matrix * allowed, np.arange(len(bins))) for matrix in matrices)
    maskings = maskings_of(coverages, allowed, min_coverage)
    kept = np.flatnonzero(~maskings.any(axis=0))
    if len(kept) < MIN_BINS:
        usable = (maskings == Masking.KEPT).sum(axis=1)
        remedy = "Try a longer region or another resolution."
        if usable.min() < MIN_BINS <= usable.max():
            remedy = (
                f"{names[usable.argmin()]} is at fault: it has enough contacts in only "
                f"{usable.min()}. If it is not cut short, try a coarser resolution."
            )
        raise SparseError(
            f"Only {len(kept)} bins of {bins.region} are usable in all of {', '.join(names)} at "
            f"{format_size(bins.resolution)}; a structure needs {MIN_BINS}. {remedy}"
        )
    libraries = tuple(
        _library(name, matrix, bins, kept) for name, matrix in zip(names, matrices, strict=True)
    )
    for members in map(design.members, range(len(design.conditions))):
        if len({libraries[k].fingerprint for k in members}) < len(members):
            raise InputError(
                f"Two of {', '.join(names[k] for k in members)} hold the same reads. "
                "Replicates must be different libraries."
            )
    return Contacts(bins.take(kept), design, libraries, masked=masked_table(bins, maskings, names))


def _check_whole(name: str, matrix: np.ndarray, region: Interval) -> None:
    rows = np.flatnonzero(np.triu(matrix, IGNORED_DIAGONALS).any(axis=1))
    if not len(rows):
        raise InputError(f"{name} has no contacts in {region} away from the diagonal.")
    # Neighbours always touch, but not in a text map after the row where it was cut.
    after = matrix[rows[-1] + 1 :]
    lone = (np.count_nonzero(after, axis=1) >= _CUT) & ~after[:, rows[-1] + 1 :].any(axis=1)
    if lone.sum() >= _CUT:
        raise InputError(
            f"In {name}, the last bins of {region} have contacts with the others but none "
            "among themselves. Is the file cut short?"
        )


def _library(name: str, matrix: np.ndarray, bins: Bins, kept: np.ndarray) -> Library:
    region = bins.region
    values = matrix[np.ix_(kept, kept)]
    separation = bins.take(kept).pixel_classes()
    reads, is_counts = in_reads(values)
    if not is_counts and not _decays(values, separation):
        raise InputError(
            f"The values of {name} do not fall with distance in {region}. Give contacts, not "
            "observed over expected, a correlation or distances."
        )
    del values
    informative = reads * (separation >= IGNORED_DIAGONALS)
    check_reads_per_bin(name, informative.sum(axis=1), region, bins.resolution)
    if connected_components(informative > 0, directed=False)[0] > 1:
        raise InputError(
            f"In {name}, {region} falls into blocks with no contacts between them, so they cannot "
            "be placed against each other. Give one block as the region."
        )
    longest = int(separation[reads > 0].max(initial=0))
    if np.mean(separation > longest) > _MAX_UNREACHED:
        raise InputError(
            f"{name} has no contacts beyond {format_size(longest * bins.resolution)} in {region}, "
            "and a 3D structure needs the long-range ones. Use the full map, or a region that "
            "short."
        )
    fingerprint = hashlib.sha256(np.ascontiguousarray(matrix, float).data).hexdigest()
    return library_of(reads, fingerprint, is_counts=is_counts)


def library_of(reads: np.ndarray, fingerprint: str, *, is_counts: bool) -> Library:
    """Pack a symmetric matrix of reads on the unmasked bins."""
    above_diagonal = squareform(reads, checks=False).astype(np.float32)
    return Library(fingerprint, above_diagonal, reads.sum(axis=1), is_counts)


def _decays(values: np.ndarray, separation: np.ndarray) -> bool:
    """Say whether near pixels beat far ones, without the diagonals that may have been emptied."""
    nearest = separation.min(where=separation >= IGNORED_DIAGONALS, initial=separation.max())
    near = separation == nearest
    far = separation >= separation.max() / 4
    return bool(values.mean(where=near) > _LEAST_DECAY * values.mean(where=far))


def check_reads_per_bin(name: str, reads: np.ndarray, region: Interval, size: int) -> None:
    if (per_bin := np.median(reads)) < _MIN_READS_PER_BIN:
        raise SparseError(
            f"{name} has only {per_bin:.0f} contacts per bin in {region} at {format_size(size)}; "
            f"a structure needs {_MIN_READS_PER_BIN}. Use a coarser resolution."
        )
