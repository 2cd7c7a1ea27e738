"""From the pixels of every library to `Contacts`: as square maps, or in blocks."""

from collections.abc import Iterable, Sequence

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.model.contacts import Contacts
from relocus.core.model.pixels import Pixels, square
from relocus.core.normalize.blocks import block_size, blocks_of, contacts_in_blocks, pooled_rows
from relocus.core.settings import Reconstruction

Libraries = Sequence[tuple[str, Iterable[Pixels]]]  # each with its name


def read_contacts(
    a: Libraries,
    b: Libraries,
    region: Interval,
    resolution: int,
    settings: Reconstruction,
    excluded: np.ndarray,
) -> Contacts:
    """``excluded`` says of every bin in the region whether it is to be masked."""
    size = block_size(len(excluded), settings.blocks)
    least = settings.min_coverage
    if size == 1:
        maps = [[(name, square(pixels, len(excluded))) for name, pixels in side] for side in (a, b)]
        return Contacts.from_matrices(maps[0], maps[1], region, resolution, least, excluded)
    block = blocks_of(region, resolution, size)
    rows = [[pooled_rows(*library, block, excluded) for library in side] for side in (a, b)]
    return contacts_in_blocks(rows[0], rows[1], region, resolution, size, least)
