"""From the pixels of every sample to `Contacts`: as square maps, or in blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.pixels import Pixels, square
from relocus.core.normalize.blocks import (
    block_size,
    blocks_of,
    contacts_in_blocks,
    map_of_blocks,
    pooled_rows,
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
) -> Contacts:
    """Sum each sample's ``pixels`` on all the ``bins`` of a region, and mask them together."""
    if settings.recover_reads:
        pixels = [InReads(own, len(bins)) for own in pixels]
    size = block_size(len(bins), settings.blocks)
    if size == 1:
        matrices = [square(own, len(bins)) for own in pixels]
        contacts = contacts_of_matrices(design, matrices, bins, ~excluded, settings.min_coverage)
    else:
        block = blocks_of(bins, size)
        rows = [pooled_rows(own, block, excluded) for own in pixels]
        contacts = contacts_in_blocks(design, rows, bins, size, settings.min_coverage)
    return with_treatments(contacts, pixels)


def library_on(
    masked: Contacts, pixels: Pixels, bins: Bins, excluded: np.ndarray, fingerprint: str
) -> Library:
    """Put estimated reads on the bins and blocks that ``masked`` kept of ``bins``."""
    loci = masked.loci.numbers - bins.numbers[0]
    if masked.blocks is None:
        reads = square([pixels], len(bins))[np.ix_(loci, loci)]
        return library_of(reads, fingerprint, is_counts=False)
    block = blocks_of(bins, masked.bins.resolution // bins.resolution)
    rows = pooled_rows([pixels], block, excluded).reads
    columns = np.unique(block[loci])
    reads = map_of_blocks(rows, block)[np.ix_(columns, columns)]
    library = library_of(reads, fingerprint, is_counts=False)
    return replace(library, rows=rows[np.ix_(loci, columns)])
