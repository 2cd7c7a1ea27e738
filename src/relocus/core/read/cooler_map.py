"""The reader of coolers, which reads every other format but .hic once that is converted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import h5py
import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from relocus.core.base.assemblies import genome_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, listed
from relocus.core.model.pixels import Pixels
from relocus.core.read.bin_tables import bin_size, require_grid
from relocus.core.read.map_file import MOST_GENOME_PIXELS, PIXELS_AT_ONCE, MapFile

SCALE_ATTRIBUTE = "relocus-scale"  # marks a cooler whose values are not counts
_PROBED_ROWS = 32


class CoolerMap(MapFile):
    """A cooler's bins lie where its table of bins says. That may lack any of them."""

    def __init__(self, name: str, path: str, address: str = "") -> None:
        self.name = name
        self._path = path
        with h5py.File(path, "r") as file:
            named = f"/{address.strip('/')}"
            is_named = address and f"{named}/pixels" in file  # listing every cell would be slow
            groups = [named] if is_named else self._chosen(list(_cooler_groups(file, "")), address)
            sizes = {each: self._stored_size(file[each]) for each in groups}
            usable = [each for each in groups if sizes[each]]
            if not usable:
                raise InputError(f"{name} has bins of varying size. Bin it at a fixed resolution.")
            self._groups = {sizes[each]: each for each in usable}
            if len(self._groups) < len(usable):
                raise InputError(
                    f"{name} holds {len(groups):,} maps. Name one, like {path}::{groups[0]}. "
                    f"It has {listed(each.rpartition('/')[2] for each in groups)}."
                )
            self.resolutions = sorted(self._groups)
            size = self.resolutions[0]
            finest = file[self._groups[size]]
            self.sizes = _chromosomes(finest)
            self.assembly = genome_assembly(finest.attrs.get("genome-assembly"))
            # Programs that drop bins give a chromosome the end of the last bin that they kept.
            if len(finest["bins/start"]) < sum(-(-end // size) for end in self.sizes.values()):
                self.open_ended = frozenset(c for c, end in self.sizes.items() if end % size == 0)

    def _chosen(self, groups: list[str], address: str) -> list[str]:
        if not groups:
            raise InputError(f"{self.name} is an HDF5 file, but holds no contact map.")
        if not (address := address.strip("/")):
            return groups
        if named := [each for each in groups if each.endswith(f"/{address}")]:
            return named
        raise InputError(f"There is no map {address!r} in {self._path}. It has {listed(groups)}.")

    def _stored_size(self, group: h5py.Group) -> int:
        """Give the size of a cooler's bins, or 0 if it varies."""
        if scale := group.attrs.get(SCALE_ATTRIBUTE):
            raise InputError(
                f"{self.name} holds corrected values on a {scale} scale, not counts. Give the raw "
                "map: relocus cohort compare, diff and qtl correct a sheet's raw maps themselves."
            )
        if isinstance(size := group.attrs.get("bin-size"), np.integer) and size > 0:
            return int(size)
        bins = pd.DataFrame({key: group["bins"][key][:] for key in ("chrom", "start", "end")})
        if bins["start"].any():  # a pyramid's coarsest level may have one bin a chromosome
            with suppress(InputError):
                return bin_size(bins, self.name)
        return 0

    @contextmanager
    def _opened(self, resolution: int) -> Iterator[h5py.Group]:
        with h5py.File(self._path, "r") as file:
            yield file[self._groups[resolution]]

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        n = region.n_bins(resolution)
        with self._opened(resolution) as group:
            index = list(_chromosomes(group)).index(region.chrom)
            first, last = group["indexes/chrom_offset"][index : index + 2]
            starts = group["bins/start"][first:last].astype(np.int64)
            require_grid(starts, resolution, self.name)
            # Every bin before the chromosome, and every one after it, is clipped to a -1.
            places = np.pad((starts - region.start) // resolution, 1, constant_values=-1)
            places[places >= n] = -1
            wanted = first - 1 + np.flatnonzero(places >= 0)
            if not len(wanted):
                return
            start, stop = group["indexes/bin1_offset"][[wanted[0], wanted[-1] + 1]]
            # Only all of a square map can show whether it holds each contact twice.
            is_square = group.attrs.get("storage-mode") == "square"
            step = stop + 1 if is_square else PIXELS_AT_ONCE
            for begin in range(start, stop, step):
                some = slice(begin, min(begin + step, stop))
                rows, columns = (
                    places.take(group["pixels"][key][some].astype(int) - (first - 1), mode="clip")
                    for key in ("bin1_id", "bin2_id")
                )
                values = group["pixels/count"][some].astype(float, copy=False)
                if not (inside := (rows >= 0) & (columns >= 0)).all():
                    rows, columns, values = rows[inside], columns[inside], values[inside]
                if is_square and _is_symmetric(coo_array((values, (rows, columns)), (n, n))):
                    values = values * (rows <= columns)
                yield rows, columns, values

    def genome_pixels(self, resolution: int, *, at_any_cost: bool = False) -> Iterator[Pixels]:
        with self._opened(resolution) as group:
            offsets = group["indexes/bin1_offset"][:]
            chroms = group["bins/chrom"][:]
            if not at_any_cost and not (
                0 < offsets[-1] <= MOST_GENOME_PIXELS and _has_trans(group, offsets, chroms)
            ):
                return
            counts = -(-np.array(list(self.sizes.values())) // resolution)
            within = np.minimum(group["bins/start"][:] // resolution, counts[chroms] - 1)
            numbers = (counts.cumsum() - counts)[chroms] + within
            for begin in range(0, offsets[-1], PIXELS_AT_ONCE):
                some = slice(begin, min(begin + PIXELS_AT_ONCE, offsets[-1]))
                rows = np.repeat(numbers, np.diff(offsets.clip(some.start, some.stop)))
                yield rows, numbers[group["pixels/bin2_id"][some]], group["pixels/count"][some]


def _has_trans(group: h5py.Group, offsets: np.ndarray, chroms: np.ndarray) -> bool:
    """Tell from the last pixels of a few rows whether there is anything in trans."""
    filled = np.flatnonzero(np.diff(offsets))
    probed = filled[:: 1 + len(filled) // _PROBED_ROWS]
    last_columns = group["pixels/bin2_id"][offsets[probed + 1] - 1]
    return bool((chroms[last_columns] != chroms[probed]).any())


def _cooler_groups(group: h5py.Group, path: str) -> Iterator[str]:
    """List the groups that hold a cooler's tables, by the links that lead to them.

    The oldest coolers lack the attribute by which cooler itself lists them.
    """
    if "pixels" in group and "indexes" in group:
        yield path or "/"
        return
    for key in group:
        link = group.get(key, getlink=True)
        if isinstance(child := group.get(key), h5py.Group):
            yield from _cooler_groups(child, f"{path}/{key}")
        elif child is None and isinstance(link, h5py.ExternalLink):
            raise InputError(
                f"{group.file.filename} links to {link.filename}, which cannot be opened. Put that "
                "file back, or give one of the linked coolers itself."
            )


def _chromosomes(group: h5py.Group) -> dict[str, int]:
    names = group["chroms/name"].asstr("utf-8")[:]
    return dict(zip(names, group["chroms/length"][:].tolist(), strict=True))


def _is_symmetric(matrix: coo_array) -> bool:
    return (matrix != matrix.T).nnz == 0
