"""The maps of a study of single cells: pooled by condition, by individual, and for resampling."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.digests import digest
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.base.words import counted
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.design import Design
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.model.pixels import Pixels
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.masking import library_on
from relocus.core.pipeline.individual_inputs import as_individuals, individuals_of, unit_depths
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.maps import open_maps
from relocus.core.read.pooled_map import PooledMap, summed
from relocus.core.settings.comparison import Reconstruction

LEAST_CELLS = 8  # of a condition, and so the fewest pools that they are dealt into
_MOST_POOLS = 32  # of a condition
_LEAST_CELLS_OF_INDIVIDUAL = 5


def holds_cells(design: Design) -> bool:
    """Tell a sheet of single cells from one of a few deep maps that share an .scool file."""
    in_scool = design.samples["path"].str.contains(".scool::", case=False, regex=False)
    return bool(in_scool.all() and np.bincount(design.condition_ids).max() >= LEAST_CELLS)


def usable_cells(sheet: Sheet) -> tuple[Sheet, tuple[LeftOut, ...]]:
    """Drop the cells that are too few to stand for their individual in a condition.

    Where the cells have batches and no individuals, the batches take the individuals' part.
    """
    table = sheet.table
    if table["individual"].is_unique:
        table = table.assign(individual=table["batch"])
    is_few = np.zeros(len(table), bool)
    if table["individual"].nunique() > 1:
        sizes = table.groupby(["condition", "individual"])["sample"].transform("size")
        is_few = (sizes < _LEAST_CELLS_OF_INDIVIDUAL).to_numpy()
    omissions = Omissions(sheet.name, "cell")
    reason = f"their individual has under {_LEAST_CELLS_OF_INDIVIDUAL} in their condition"
    omissions.add_names(table["sample"][is_few], reason)
    counts = table["condition"][~is_few].value_counts()
    counts = counts.reindex(table["condition"].unique(), fill_value=0)
    if counts.min() < LEAST_CELLS:
        raise InputError(
            f"{counts.idxmin()} has {counted(counts.min(), 'usable cell')} in {sheet.name}, and a "
            f"condition needs {LEAST_CELLS}. Remove it, or join it to another."
        )
    return replace(sheet, table=table[~is_few].reset_index(drop=True)), omissions.left_out


class CellReader(MapReader):
    """It masks each condition's summed map. ``cells`` has a sample for each cell."""

    def __init__(self, cells: Design, *arguments: Any, **options: Any) -> None:
        conditions = cells.conditions
        files = open_maps(cells.samples["path"].tolist())
        self._pooled = [
            PooledMap(name, [files[cell] for cell in cells.members(k)])
            for k, name in enumerate(conditions)
        ]
        of_cells = cells.samples.assign(condition=cells.condition_ids)
        by_unit = of_cells.groupby(["condition", "individual"], as_index=False)
        self._unit_of_cell = by_unit.ngroup().to_numpy()
        units = by_unit["time"].first()
        units["sample"] = units["individual"]
        self._units = Design.of_samples(conditions, units["condition"].tolist(), units)
        self._groups = individuals_of(self._units)
        self._pool_of_cell, self._pools = _dealt(cells)
        pooled = pd.DataFrame({"sample": conditions, "time": cells.times})
        design = Design.of_samples(conditions, range(len(conditions)), pooled)
        super().__init__(design, *arguments, sources=self._pooled, **options)

    @property
    def can_be_sent(self) -> bool:
        return False

    @property
    def n_maps(self) -> int:
        return len(self.design) + (len(self._units) + len(self._pools)) // 8  # they are packed

    def _contacts(
        self,
        pixels: Sequence[Iterable[Pixels]],
        bins: Bins,
        excluded: np.ndarray,
        settings: Reconstruction,
        window: Interval | None = None,
    ) -> Contacts:
        masked = super()._contacts(pixels, bins, excluded, settings, window)
        cells = [
            cell for each in self._pooled for cell in each.of_cells(bins.region, bins.resolution)
        ]

        def libraries(pool_of_cell: np.ndarray, weights: np.ndarray) -> tuple[Library, ...]:
            found = []
            for pool in range(pool_of_cell.max() + 1):
                members = np.flatnonzero(pool_of_cell == pool)
                own = summed(
                    ((*cells[k][:2], weights[k] * cells[k][2]) for k in members), len(bins)
                )
                library = library_on(masked, own, bins, excluded, digest(own), window)
                found.append(replace(library, is_counts=masked.is_counts))
            return tuple(found)

        weights = np.ones(len(cells))
        if self._groups:
            of_units = libraries(self._unit_of_cell, weights)
            sizes = np.array([library.depth for library in of_units])
            if not sizes.all():
                absent = self._units.names[sizes.argmin()]
                raise InputError(f"The cells of {absent} have no contacts in {bins.region}.")
            weights = (unit_depths(self._groups, sizes) / sizes)[self._unit_of_cell]
            masked = as_individuals(replace(masked, libraries=of_units), self._groups)
        pools = replace(
            masked, design=self._pools, libraries=libraries(self._pool_of_cell, weights)
        )
        return replace(masked, cells=pools)


def _dealt(cells: Design) -> tuple[np.ndarray, Design]:
    """Deal each condition's cells into pools: at random, but evenly from every individual.

    The number of pools is a power of two, which allows orthogonal halvings.
    """
    pool_of_cell = np.empty(len(cells), np.int64)
    condition_ids: list[int] = []
    for condition in range(len(cells.conditions)):
        own = cells.samples.iloc[cells.members(condition)]
        order = own.sample(frac=1, random_state=0).sort_values("individual", kind="stable").index
        count = 2 ** int(np.log2(min(_MOST_POOLS, len(own))))
        pool_of_cell[order] = len(condition_ids) + np.arange(len(own)) % count
        condition_ids += [condition] * count
    names = pd.DataFrame({"sample": [f"{n} cells" for n in np.bincount(pool_of_cell)]})
    return pool_of_cell, Design.of_samples(cells.conditions, condition_ids, names)
