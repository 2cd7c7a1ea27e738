"""From the pixels of every sample to `Contacts`: as square maps, or in blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.pixels import Pixels, square
from relocus.core.normalize.artefacts.find import find_artefacts
from relocus.core.normalize.artefacts.trans import Join
from relocus.core.normalize.blocks import (
    block_size,
    blocks_of,
    contacts_in_blocks,
    map_of_blocks,
    pooled_rows,
    rows_of,
)
from relocus.core.normalize.square_maps import contacts_of_matrices, library_of
from relocus.core.normalize.units.convert import InReads, with_treatments
from relocus.core.settings.comparison import Reconstruction


def masked_contacts(
    design: Design,
    pixels: Sequence[Iterable[Pixels]],
    bins: Bins,
    excluded: np.ndarray,
    settings: Reconstruction,
    *,
    joins: Sequence[Sequence[Join]] = (),
    window: Interval | None = None,
) -> Contacts:
    """Sum each sample's ``pixels`` on all the ``bins`` of a region, and mask them together.

    If that takes blocks, each block that lies outside a ``window`` is a single locus. Artefacts are
    then looked for, with the ``joins`` that each sample has in trans.
    """
    if settings.recover_reads:
        pixels = [InReads(own, len(bins)) for own in pixels]
    size = block_size(len(bins), settings.blocks)
    if size == 1:
        matrices = [square(own, len(bins)) for own in pixels]
        contacts = contacts_of_matrices(design, matrices, bins, ~excluded, settings.min_coverage)
        coverages = np.array([matrix.sum(axis=1) * ~excluded for matrix in matrices])
        del matrices
    else:
        block = blocks_of(bins, size)
        row = rows_of(block, bins.within(window or bins.region))
        maps = [pooled_rows(own, block, excluded, row) for own in pixels]
        contacts = contacts_in_blocks(
            design,
            maps,
            bins,
            row,
            size=size,
            excluded=excluded,
            min_coverage=settings.min_coverage,
        )
        coverages = np.array([own.coverage for own in maps])
        del maps
    contacts = with_treatments(contacts, pixels)
    if not settings.artefacts:
        return contacts
    return replace(contacts, artefacts=find_artefacts(contacts, bins, coverages, joins))


def library_on(
    masked: Contacts,
    pixels: Pixels,
    bins: Bins,
    excluded: np.ndarray,
    fingerprint: str,
    window: Interval | None = None,
) -> Library:
    """Put estimated reads on the bins and blocks that ``masked`` kept of ``bins``."""
    loci = masked.loci.numbers - bins.numbers[0]
    if masked.blocks is None:
        reads = square([pixels], len(bins))[np.ix_(loci, loci)]
        return library_of(reads, fingerprint, is_counts=False)
    block = blocks_of(bins, masked.bins.resolution // bins.resolution)
    row = rows_of(block, bins.within(window or bins.region))
    rows = pooled_rows([pixels], block, excluded, row).reads
    columns = np.unique(block[loci])
    reads = map_of_blocks(rows, block[np.unique(row, return_index=True)[1]])[
        np.ix_(columns, columns)
    ]
    library = library_of(reads, fingerprint, is_counts=False)
    return replace(library, rows=rows[np.ix_(row[loci], columns)])
