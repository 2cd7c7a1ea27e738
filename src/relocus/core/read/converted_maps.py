"""The map files that are converted before they are read: text, workbooks and HiCExplorer's .h5."""

import threading
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike, existing
from relocus.core.read.conversion import Converted, Run, Spool, coded
from relocus.core.read.damage import reporting_damage
from relocus.core.read.map_file import PIXELS_AT_ONCE, MapFile
from relocus.core.read.map_layouts import (
    head_of,
    layout_of,
    refuse_near_miss,
    spool_intervals,
    spool_matrix,
    spool_triplets,
)
from relocus.core.read.numbered_bins import bins_file, numbered_bins, require_known
from relocus.core.read.placing import Hints, place_dump, place_matrix, refuse_address

_converting = threading.Lock()  # so that two threads do not both convert one file


def open_converted(name: str, hints: Hints) -> MapFile | None:
    """Convert a map and place it on the genome, or give None if it is no map.

    What follows ``::`` in the name is a file of bins, or a dump's or a matrix's region.
    """
    location, _, address = name.partition("::")
    path = existing(location)
    bed = bins_file(path, address)
    files = [path, bed] if bed and bed.is_file() else [path]
    with _converting:
        converted = _converted(location, address, *map(_state, files))
    if converted is None:
        return None
    bins = converted.bins
    if "start" not in bins:
        bins = place_matrix(location, len(bins), hints.at(address))
    elif "chrom" not in bins:
        bins = place_dump(location, bins, hints.at(address))
    return converted.placed(name, bins)


def _state(path: Path) -> tuple:
    status = path.stat()
    return path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=8)  # a form lists, checks and then reads its maps
def _converted(location: str, address: str, *state: object) -> Converted | None:
    path = existing(location)
    if h5py.is_hdf5(path):
        refuse_address(location, address)
        with reporting_damage(location):
            return _converted_hicexplorer(location, path)
    if (head := head_of(location)) is None:
        return None
    match layout_of(head):
        case "intervals":
            refuse_address(location, address)
            return Converted(*spool_intervals(location, head))
        case "matrix":
            spool, bins = spool_matrix(location, head)
            if "chrom" in bins:
                refuse_address(location, address)
            return Converted(spool, bins)
        case "triplets":
            spool = spool_triplets(location, head)
            if np.gcd.reduce(np.diff(spool.ids[spool.ids > 1])) > 1:  # positions, and no ids
                return Converted(spool, pd.DataFrame({"id": spool.ids, "start": spool.ids}))
            return Converted(spool, numbered_bins(spool, head, path, address))
    refuse_near_miss(head)
    return None


def is_hicexplorer(path: PathLike) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with reporting_damage(path), h5py.File(path, "r") as file:
        return "matrix/indptr" in file and "intervals/chr_list" in file


def _converted_hicexplorer(name: str, path: Path) -> Converted:
    import hdf5plugin  # noqa: F401  It gives HDF5 the Blosc filter, by which these are packed.

    with h5py.File(path, "r") as file:
        intervals = file["intervals"]
        chroms = intervals["chr_list"].asstr("utf-8")[:]
        places = {"start": intervals["start_list"][:], "end": intervals["end_list"][:]}
        offsets = file["matrix/indptr"][:]
        if not len(chroms) == len(places["start"]) == len(places["end"]) == len(offsets) - 1:
            raise InputError(f"{name} is damaged: its matrix does not have a row for each bin.")

        def run(begin: int) -> Run:
            some = slice(begin, min(begin + PIXELS_AT_ONCE, offsets[-1]))
            rows = np.searchsorted(offsets, np.arange(some.start, some.stop), side="right") - 1
            values = file["matrix/data"][some].astype(float)
            return coded(rows), coded(file["matrix/indices"][some].astype(int)), values

        spool = Spool(name, map(run, range(0, offsets[-1], PIXELS_AT_ONCE)))
    bins = pd.DataFrame({"chrom": chroms, **places, "id": np.arange(len(chroms))})
    require_known(spool, bins, "its list of intervals")
    return Converted(spool, bins)
