"""The layouts of contact maps in text: pairs of numbers, pairs of intervals, and matrices."""

import os
import re
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.pixels import Pixels
from relocus.core.read.cells import Table
from relocus.core.read.long_tables import WIDE, Kind, LongTable

Layout = Literal["triplets", "intervals", "matrix"]

_INTERVALS: list[Kind] = ["text", "position", "position", "text", "position", "position", "value"]
# chr1:0-100000, HOMER's chr1-0, and cworld's name|hg19|chr1:1-100000
_LABEL = r"^(?:.*\|)?(?:(?P<chrom>.+?)[:_-])?X?(?P<start>\d[\d,]*)(?:[-_:](?P<end>\d[\d,]*))?$"
_ROWS_AT_ONCE = 128
_RECORD = np.dtype([("row", np.uint32), ("column", np.uint32), ("value", float)])


class Spool:
    """A spool keeps contacts in a temporary file, so text is parsed once and not held."""

    def __init__(self, name: str) -> None:
        descriptor, path = tempfile.mkstemp(prefix="relocus-")
        os.close(descriptor)
        self._name = name
        self._path = Path(path)
        self._runs: dict[str, list[tuple[int, int, int, int]]] = defaultdict(list)
        weakref.finalize(self, _remove, self._path, os.getpid())

    def add(self, key: str, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
        if not len(rows):
            return
        if max(rows.max(), columns.max()) >= 2**32:
            raise InputError(f"{self._name} has positions beyond 4.2 Gb, which is the limit.")
        try:
            with self._path.open("ab") as file:
                self._runs[key].append((file.tell(), len(rows), rows.min(), rows.max()))
                file.write(np.rec.fromarrays([rows, columns, values], _RECORD).data)
        except OSError as error:
            raise InputError(
                f"Cannot unpack {self._name} in {self._path.parent}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def count(self, key: str) -> int:
        return sum(count for _, count, _, _ in self._runs[key])

    def read(self, key: str, first: int, last: int) -> Iterator[Pixels]:
        """Yield every contact whose row is from ``first`` to ``last``, and some others."""
        for offset, count, least, most in self._runs[key]:
            if least <= last and first <= most:
                run = np.fromfile(self._path, _RECORD, count, offset=offset)
                yield run["row"], run["column"], run["value"]


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # not a forked child
        path.unlink(missing_ok=True)


@dataclass(frozen=True, eq=False)
class Parsed:
    """A parsed map has contacts between ids, and a table of each bin's ``id`` and place.

    The place is as much of ``chrom``, ``start`` and ``end`` as the file gives. In the layout
    "intervals" the ids are starts, and are spooled by chromosome.
    """

    layout: Layout
    spool: Spool
    bins: pd.DataFrame


def layout_of(head: Table | None) -> Layout | None:
    """Tell a map's layout from its first rows; give None for a table that is no contact map."""
    if head is None:
        return None
    width = head.cells.shape[1]
    if width >= WIDE:
        return "matrix" if head.is_numeric(width - 1, blank=True) else None
    if width == 3 and all(map(head.is_whole, (0, 1))) and not head.find("z"):
        return "triplets"
    # cooler dump adds the balanced value after the count.
    has_count = width == 7 or (width == 8 and head.find("count") == [6])
    return "intervals" if has_count and all(map(head.is_whole, (1, 2, 4, 5))) else None


def _is_padded_dump(head: Table) -> bool:
    """Tell whether all columns but the last are names and whole numbers, as in no structure."""
    *keys, last = head.cells.columns
    whole = [head.is_whole(k) for k in keys]
    plain = all(whole[k] or not head.is_numeric(k) for k in keys)
    return len(keys) > 2 and plain and whole[-1] and head.is_numeric(last) and not head.find("z")


def parse(source: PathLike) -> Parsed | None:
    """Parse a text map, or give None if it is no map.

    A form lists, checks and then reads its maps, so the last few are remembered.
    """
    path = existing(source)
    status = path.stat()
    changed = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _parse(str(source), path.resolve(), changed)


@lru_cache(maxsize=8)
def _parse(source: str, *state: object) -> Parsed | None:
    table = LongTable(source)
    if (layout := layout_of(table.head)) is None:
        if table.head and not table.head.header:
            table.head.require_no_empty_column()
        if table.head and _is_padded_dump(table.head):
            raise InputError(
                f"{source} is not a contact map: it has {table.head.cells.shape[1]} columns. A "
                "dump has three (position, position, value), or seven with each end's chrom, start "
                "and end. Delete any row numbers, and from a dump of three its chromosomes."
            )
        return None
    spool = Spool(source)
    read = {"triplets": _spool_triplets, "intervals": _spool_intervals, "matrix": _spool_matrix}[
        layout
    ]
    return Parsed(layout, spool, read(table, spool))


def _spool_triplets(table: LongTable, spool: Spool) -> pd.DataFrame:
    seen = np.zeros(0, np.int64)
    for block in table.blocks(["position", "position", "value"]):
        rows, columns = block.keys
        spool.add("", rows, columns, block.values[:, 0])
        seen = pd.unique(np.concatenate([seen, rows, columns]))
    return pd.DataFrame({"id": np.sort(seen)})


def _spool_intervals(table: LongTable, spool: Spool) -> pd.DataFrame:
    seen = pd.DataFrame()
    for block in table.blocks(_INTERVALS):
        chroms, starts, ends, other_chroms, other_starts, other_ends = block.keys
        other_codes = other_chroms.set_categories(chroms.categories).codes
        cis = np.flatnonzero(other_codes == chroms.codes)
        found = [seen]
        for code, rows in pd.Series(cis).groupby(chroms.codes[cis]):
            chrom = chroms.categories[code]
            at = rows.to_numpy()
            spool.add(chrom, starts[at], other_starts[at], block.values[at, 0])
            for first, last in (starts, ends), (other_starts, other_ends):
                # Packed into one integer, the distinct intervals are found in one pass.
                start, end = np.divmod(pd.unique(first[at] * 2**32 + last[at]), 2**32)
                found.append(pd.DataFrame({"chrom": chrom, "start": start, "end": end}))
        seen = pd.concat(found).drop_duplicates()
    if seen.empty:
        raise InputError(f"{table.name} has no contacts within a chromosome.")
    return seen.assign(id=seen["start"])


def _spool_matrix(table: LongTable, spool: Spool) -> pd.DataFrame:
    assert table.head
    leading = _label_columns(table.head)
    count = 0
    labels = []
    width = table.width - len(leading)
    used = 0
    value: list[Kind] = ["value"]
    for block in table.blocks(leading + value * width, blanks=True):
        for first in range(0, len(block.values), _ROWS_AT_ONCE):
            part = block.values[first : first + _ROWS_AT_ONCE]
            rows, columns = np.nonzero(part)
            spool.add("", count + first + rows, columns, part[rows, columns])
        labels.append(pd.DataFrame({k: np.asarray(key) for k, key in enumerate(block.keys)}))
        count += len(block.values)
        filled_columns = np.flatnonzero(~np.isnan(block.values).all(axis=0))
        if len(filled_columns):
            used = max(used, filled_columns[-1] + 1)
    if not used <= count <= width or table.head.margin > 1:
        after = " after empty columns" if table.head.margin > 1 else ""
        raise InputError(
            f"{table.name} has {count:,} rows of {used:,} values"
            f"{after}, and a contact matrix is square. "
            "Is it cut short, or between two chromosomes? Write nan in the cells of a masked bin."
        )
    written = pd.concat(labels, ignore_index=True)
    if len(leading) >= 3:
        places = written.iloc[:, -3:].set_axis(["chrom", "start", "end"], axis=1)
    else:
        row_labels = [written[len(leading) - 1]] if leading else []
        column_labels = pd.Series(table.titles[-count:])
        found = (_bins_from_labels(each, table.name) for each in (*row_labels, column_labels))
        places = next((each for each in found if len(each) == count), pd.DataFrame())
    return places.assign(id=np.arange(count))


def _label_columns(head: Table) -> list[Kind]:
    """Classify the columns before a matrix's values: names, row numbers or intervals."""

    def rises(k: int) -> bool:
        try:
            return bool((np.diff(head.positions(k, "a position")) > 0).all())
        except InputError:
            return False

    if rises(1) and rises(2):
        return ["text", "position", "position"]
    if rises(2) and rises(3):
        return ["text", "text", "position", "position"]
    if not head.is_numeric(0, blank=True):
        return ["text"] if head.is_numeric(1, blank=True) else ["text", "text"]
    return ["position"] if rises(0) else []


def _bins_from_labels(labels: pd.Series, name: str) -> pd.DataFrame:
    """Read labels such as ``chr1:0-100000``; give no rows if they only count the bins."""
    parts = labels.astype(str).str.extract(re.compile(_LABEL)).dropna(axis=1)
    if "start" not in parts or parts.empty:
        return pd.DataFrame()
    for column in parts.columns.drop("chrom", errors="ignore"):
        parts[column] = parts[column].str.replace(",", "").astype(np.int64)
    steps = np.diff(parts["start"])
    if "end" in parts or np.gcd.reduce(steps) > 1:
        return parts
    if (steps != 1).any():
        raise InputError(
            f"The rows of {name} are numbered with gaps or out of order. Keep every bin, or label "
            "the rows like chr1:0-100000."
        )
    return pd.DataFrame()
