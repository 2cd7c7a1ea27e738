"""The maps of two conditions as a caller gives them: paths, coolers, matrices and pixel tables."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.model.design import Design
from relocus.core.model.left_out import LeftOut
from relocus.core.read.cells import SAMPLED_LINES
from relocus.core.read.conversion import Converted, Spool
from relocus.core.read.intervals import intervals_of
from relocus.core.read.map_file import MapFile
from relocus.core.read.map_layouts import layout_of, spool_intervals, spool_triplets
from relocus.core.read.numbered_bins import require_known
from relocus.core.read.placing import labels_of
from relocus.core.read.tables import read_table

if TYPE_CHECKING:
    from cooler import Cooler

type Matrix = np.ndarray | sparse.sparray | sparse.spmatrix
type Map = PathLike | Cooler | pd.DataFrame | tuple[Matrix | pd.DataFrame, pd.DataFrame]
type Maps = Map | Sequence[Map]

_UNNAMED = "Condition 1", "Condition 2"
_FORMS = (
    "Give a path, a cooler.Cooler, (matrix, bins), (pixels, bins), a pixel table with chrom1, "
    "start1, end1, chrom2, start2, end2 and count, or a list of those."
)


def given_maps(
    a: Maps, b: Maps, labels: Sequence[str | None] = (None, None)
) -> tuple[Design, list[str | MapFile]]:
    """Make the design of two conditions, with each sample's path or its converted map.

    A label that is left out comes from the files, or else is the condition's number.
    """
    sources = [_sources(a, labels[0] or _UNNAMED[0]), _sources(b, labels[1] or _UNNAMED[1])]
    first, second = sources[0][0], sources[1][0]
    are_files = isinstance(first, str) and isinstance(second, str)
    usual = labels_of(str(first), str(second)) if are_files else _UNNAMED
    return _design_of((labels[0] or usual[0], labels[1] or usual[1]), sources)


def maps_by_condition(maps: Mapping[Any, Maps]) -> tuple[Design, list[str | MapFile]]:
    """Make the design of any number of conditions, as `given_maps` does for two."""
    conditions = [str(name) for name in maps]
    if not conditions or not all(conditions) or len(set(conditions)) < len(conditions):
        raise InputError("Give each condition a name of its own, and its map or maps.")
    return _design_of(conditions, list(map(_sources, maps.values(), conditions, strict=True)))


def _design_of(
    conditions: Sequence[str], sources: Sequence[Sequence[str | MapFile]]
) -> tuple[Design, list[str | MapFile]]:
    every = [source for replicates in sources for source in replicates]
    samples = {
        "sample": [each if isinstance(each, str) else each.name for each in every],
        "path": [each if isinstance(each, str) else "" for each in every],
    }
    condition_ids = [k for k, replicates in enumerate(sources) for _ in replicates]
    return Design.of_samples(conditions, condition_ids, pd.DataFrame(samples)), every


def path_of(given: object) -> str | None:
    """Give the address of a path or a `cooler.Cooler`, and None for anything else."""
    cooler = sys.modules.get("cooler")  # slow to load, and loaded by whoever holds one
    if cooler and isinstance(given, cooler.Cooler):
        return str(given.uri).removesuffix("::/")
    return os.fsdecode(given) if isinstance(given, str | os.PathLike) else None


def as_sheet_cell(given: object) -> object:
    """Give a cooler in a sample sheet as its address. A cohort's maps must all be files."""
    if _is_values(given) or _with_bins(given):
        raise InputError(
            "A sample sheet takes paths and cooler.Cooler objects, since its maps are read one at "
            "a time. Save each matrix with cooler.create_cooler."
        )
    return path_of(given) or given


def _sources(given: Any, condition: str) -> list[str | MapFile]:
    is_one = path_of(given) is not None or _is_values(given) or _with_bins(given) is not None
    if isinstance(given, bytes | dict) or not isinstance(given, Iterable):
        is_one = given is not None
    replicates = [given] if is_one else [] if given is None else list(given)
    if not replicates:
        raise InputError(f"Choose a map for {condition}.")
    numbers = [""] if len(replicates) == 1 else [f" {k + 1}" for k in range(len(replicates))]
    return [
        _source(each, f"map{number} of {condition}")
        for each, number in zip(replicates, numbers, strict=True)
    ]


def _is_values(given: object) -> bool:
    is_matrix = isinstance(given, np.ndarray) and given.ndim != 1  # paths may be in an array too
    return is_matrix or sparse.issparse(given) or isinstance(given, pd.DataFrame)


def _with_bins(given: object) -> tuple[Any, pd.DataFrame] | None:
    """Take a pair of values and bins apart. Cooler puts the bins first, and others last."""
    if isinstance(given, tuple | list) and len(given) == 2:
        for values, bins in given, given[::-1]:
            if isinstance(bins, pd.DataFrame) and "start" in bins and _is_values(values):
                return values, bins
    return None


def _source(given: Any, name: str) -> str | MapFile:
    if (path := path_of(given)) is not None:
        return path
    values, bins = _with_bins(given) or (given, None)
    if not _is_values(values):
        raise InputError(f"The {name} is of the type {type(given).__name__}. {_FORMS}")
    layout = None
    if isinstance(values, pd.DataFrame) and not values.empty and values.shape[0] != values.shape[1]:
        head = replace(read_table(values.head(SAMPLED_LINES)), name=name)
        layout = layout_of(head)
        if layout == "intervals":
            return Converted(*spool_intervals(values, head)).placed(name)
    if bins is None:
        raise InputError(
            f"The {name} does not say where its bins lie. Give it with a table of their chrom, "
            "start and end, as (matrix, bins) or (pixels, bins)."
        )
    if bins.empty:
        raise InputError(f"The table of the bins of {name} is empty.")
    places, _ = intervals_of(read_table(bins))
    if layout == "triplets":
        spool = spool_triplets(values, head)
        places["id"] = _bin_ids(bins, name)
        left_out = _pixels_beyond(spool, places)
    else:
        spool = _spool_matrix(values, len(bins), name)
        places["id"] = np.arange(len(bins))
        left_out = ()
    opened = Converted(spool, places).placed(name)
    opened.left_out = left_out
    return opened


def _pixels_beyond(spool: Spool, bins: pd.DataFrame) -> tuple[LeftOut, ...]:
    """Count the pixels whose second bin is not among ``bins``: cooler fetches whole rows."""
    is_known = np.isin(spool.ids, bins["id"])
    count = 0
    for k in range(len(spool)):
        rows, columns, _ = spool.run(k, pd.Index(spool.ids))
        if not is_known[rows].all():  # then these are another map's bins, or were renumbered
            require_known(spool, bins, "the index of its bins")
        count += int((~is_known[columns]).sum())
    reason = "their second bin is not in the table of bins"
    return (LeftOut(spool.name, "pixel", count, reason),) if count else ()


def _bin_ids(bins: pd.DataFrame, name: str) -> np.ndarray:
    ids = pd.Index(next((bins[key] for key in ("id", "bin_id") if key in bins), bins.index))
    if ids.dtype.kind not in "iu" or not ids.is_unique:
        raise InputError(f"The bins of {name} need an index of the numbers that its pixels use.")
    return ids.to_numpy(np.int64)


def _spool_matrix(values: Matrix | pd.DataFrame, n_bins: int, name: str) -> Spool:
    if values.shape != (n_bins, n_bins):
        raise InputError(
            f"The {name} has the shape {values.shape}, but {n_bins:,} bins. Give a square matrix "
            "with a row for each bin, or pixels with the columns bin1_id, bin2_id and count."
        )
    if isinstance(values, pd.DataFrame):
        values = values.to_numpy()
    if values.dtype.kind not in "iuf":
        raise InputError(f"The {name} holds {values.dtype} values. Give numbers of contacts.")
    if not sparse.issparse(values):
        values = np.ma.filled(values.astype(float, copy=False), np.nan)
    # To scipy, the entries that a matrix has for one pixel add up.
    pixels = sparse.coo_array(values, dtype=float).tocsr().tocoo()
    ids = np.arange(n_bins)
    return Spool(name, [((pixels.row, ids), (pixels.col, ids), pixels.data)])
