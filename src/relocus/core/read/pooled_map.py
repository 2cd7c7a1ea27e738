"""The summed map of many single cells."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array

from relocus.core.base.genome import Interval
from relocus.core.model.pixels import Pixels
from relocus.core.read.map_file import MapFile
from relocus.core.read.map_sets import MapSet

_REGIONS_KEPT = 4  # a region's cells are pooled in several ways, one soon after the other


class PooledMap(MapFile):
    """A map that is the sum of ``cells``, each of which can be read by itself too."""

    def __init__(self, name: str, cells: Sequence[MapFile]) -> None:
        shared = MapSet(cells)
        self.name = name
        self.sizes = shared.sizes
        self.resolutions = shared.resolutions
        self.assembly = cells[0].assembly
        self.open_ended = cells[0].open_ended
        self._cells = cells
        self.of_cells = lru_cache(_REGIONS_KEPT)(self._of_cells)

    def _of_cells(self, region: Interval, resolution: int) -> list[Pixels]:
        n = region.n_bins(resolution)
        return [summed(cell.pixels(region, resolution), n) for cell in self._cells]

    def pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        return self._pixels(region, resolution)  # each cell checks and coarsens its own

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        yield summed(self.of_cells(region, resolution), region.n_bins(resolution))

    def genome_pixels(self, resolution: int, *, at_any_cost: bool = False) -> Iterator[Pixels]:
        if at_any_cost:  # single cells are too sparse in trans to show a translocation
            for cell in self._cells:
                yield from cell.genome_pixels(resolution, at_any_cost=True)


def summed(parts: Iterable[Pixels], n_bins: int) -> Pixels:
    """Give each pixel once, with the sum of its values in all ``parts``."""
    empty = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    rows, columns, values = map(np.concatenate, zip(empty, *parts, strict=True))
    matrix = coo_array((values, (rows, columns)), (n_bins, n_bins)).tocsr().tocoo()
    return matrix.row.astype(np.int64), matrix.col.astype(np.int64), matrix.data
