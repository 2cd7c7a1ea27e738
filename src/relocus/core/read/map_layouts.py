"""The layouts of contact maps in tables: pairs of numbers, pairs of intervals, and matrices."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.read.cells import SAMPLED_LINES, TEXT, Table
from relocus.core.read.conversion import Coded, Run, Spool, coded
from relocus.core.read.grids import is_workbook, wide_grids
from relocus.core.read.intervals import intervals_at
from relocus.core.read.tables import Source, data_rows, only_sheet, table_blocks, table_of

type Layout = Literal["triplets", "intervals", "matrix"]

WIDE = 12  # columns; from here on a table is a matrix, and its header may be numbers
_HEAD_LINES = 5000  # a dump's first rows may all be of one masked bin
_HEAD_COLUMNS = 40
_VALUE = "a number of contacts, 0 or more (not a log or difference map)"
_START_BITS = 40  # of a bin's id; its chromosome's number is in those above
# chr1:0-100000, HOMER's chr1-0, and cworld's name|hg19|chr1:1-100000
_LABEL = re.compile(
    r"^(?:.*\|)?(?:(?P<chrom>.+?)[:_-])?X?(?P<start>\d[\d,]{0,14})(?:[-_:](?P<end>\d[\d,]{0,14}))?$"
)
_JOINED = ("chrom ?1", "start ?1", "end ?1", "chrom ?2", "start ?2", "end ?2")
_NUMBERED = ("bin1 id", "bin2 id")
# The columns of both strands, from 0, and the options by which cooler finds both reads.
_READ_PAIRS = {
    (5, 6): "-c1 2 -p1 3 -c2 4 -p2 5",  # pairtools
    (3, 6): "-c1 2 -p1 3 -c2 5 -p2 6",  # HiC-Pro
    (0, 4): "-c1 2 -p1 3 -c2 6 -p2 7",  # Juicer
    (1, 5): "-c1 3 -p1 4 -c2 7 -p2 8",  # Juicer, with the reads' names
    (8, 9): "-c1 1 -p1 2 -c2 4 -p2 5 --zero-based",  # BEDPE
}


def _grids(source: PathLike) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
    if not is_workbook(source):
        return wide_grids(source, _HEAD_COLUMNS)
    grid = only_sheet(source)[1]
    return iter([(grid.iloc[:, :_HEAD_COLUMNS], pa.Table.from_pandas(grid, preserve_index=False))])


def head_of(source: PathLike) -> Table | None:
    """Read the first rows and columns of a file, or give None if it has no numbers."""
    name = str(source)
    grid, _ = next(_grids(source))
    if grid.empty:
        return None
    first = (~grid[0].str.startswith("#")).argmax()
    top = grid.iloc[: first + (SAMPLED_LINES if grid.shape[1] >= WIDE else _HEAD_LINES)].copy()
    filled = (top != "").sum(axis=1)
    # A matrix's row that has only its label is a masked bin, and no title.
    if (alone := (filled == 1) & (filled.cummax() >= WIDE) & top[0].str.match("[^#]")).any():
        top.loc[alone, 1:] = "nan"
    head = table_of(name, top)
    while head and _has_column_numbers(head):
        head = table_of(name, top.loc[head.cells.index[0] + 1 :])
    return head


def _has_column_numbers(head: Table) -> bool:
    """Tell whether the first row numbers a matrix's columns: no row of contacts only rises."""
    cells = head.cells.iloc[0].str.replace("[,.' \xa0\u202f](?=\\d{3}\\b)", "", regex=True)
    numbers = pd.to_numeric(cells, errors="coerce").dropna().to_numpy(float)
    return len(numbers) >= WIDE and bool((np.diff(numbers) > 0).all())


def layout_of(head: Table) -> Layout | None:
    """Tell a map's layout from its first rows; give None for a table that is no contact map."""
    if columns := _list_columns(head):
        return "triplets" if len(columns) == 3 else "intervals"
    width = head.cells.shape[1]
    is_matrix = width >= WIDE and head.is_numeric(width - 1, blank=True)
    return "matrix" if is_matrix and not _pair_options(head) else None


def _list_columns(head: Table) -> list[int]:
    """Find the columns of both bins and of the value, if the table is a list of contacts."""
    for names in _JOINED, _NUMBERED:
        if all(named := [*map(head.find, names), head.find("counts?", "value", "balanced")]):
            return [found[0] for found in named]
    width = head.cells.shape[1]
    for count, positions in (3, (0, 1)), (7, (1, 2, 4, 5)):
        is_list = width == count or (width == count + 1 and _ends_in_balanced(head))
        if is_list and all(map(head.is_whole, positions)) and not head.find("z"):
            return list(range(count))
    return []


def _ends_in_balanced(head: Table) -> bool:
    """Tell a cooler dump, with balanced values after the counts, from rows that are numbered."""
    *keys, count, last = head.cells.columns
    if head.header:
        return head.find("count") == [count]
    top = head.cells
    has_keys = not top.duplicated(keys).any() and not (top[0].is_unique or top[count].is_unique)
    is_balanced = head.is_numeric(last, blank=True) and not head.is_whole(last)
    return has_keys and head.is_whole(count) and is_balanced


def _pair_options(head: Table) -> str:
    """Give cooler's options for a list of read pairs, or "" for any other table."""
    top = head.cells.head(SAMPLED_LINES).reindex(columns=range(WIDE), fill_value="")
    for (first, second), options in _READ_PAIRS.items():
        strands = top[[first, second]]
        if strands.isin(["+", "-"]).all(axis=None):
            return options
        # Juicer writes a strand as a flag, two columns before the position.
        positions = top[[first + 2, second + 2]].stack().str.fullmatch(r"\d{5,}")
        if strands.isin(["0", "1", "16"]).all(axis=None) and positions.mean() > 0.75:
            return options
    return ""


def refuse_near_miss(head: Table) -> None:
    """Say what is wrong with a table that is no map, if it is of contacts all the same."""
    if options := _pair_options(head):
        raise InputError(
            f"{head.name} looks like read pairs, and a map has binned contacts. Bin them with: "
            f"cooler cload pairs {options} chrom.sizes:100000 {head.name} map.cool"
        )
    if not head.header:
        head.require_no_empty_column()
    *keys, last = head.cells.columns
    whole = [head.is_whole(k) for k in keys]
    is_plain = all(whole[k] or not head.is_numeric(k) for k in keys)
    if len(keys) > 2 and is_plain and whole[-1] and head.is_numeric(last) and not head.find("z"):
        raise InputError(
            f"{head.name} is not a contact map: it has {len(keys) + 1} columns. A dump has three "
            "(position, position, value), or seven with each end's chrom, start and end. Delete "
            "any row numbers, and from a dump of three its chromosomes."
        )


def _values(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column, _VALUE)
    table.require(~(values < 0), _VALUE, column)
    return values


def _listed(source: Source, head: Table, ids_of: Callable[..., Coded]) -> Iterator[Run]:
    """Yield a list of contacts in blocks. ``ids_of`` names the bins in a table's given columns."""
    *keys, column = _list_columns(head)
    half = len(keys) // 2
    beyond = max(head.cells.shape[1], len(head.header))
    for block in table_blocks(source):
        table = replace(block, name=head.name)
        if beyond in table.cells:
            table.require(table.is_blank(beyond), "no more columns than in the first rows", beyond)
        rows = ids_of(table, *keys[:half])
        columns = ids_of(table, *keys[half:])
        values = _values(table, column)
        if (missing := np.isnan(values)).any() and not isinstance(source, pd.DataFrame):
            table.only(missing).texts(column, _VALUE)  # nan is a value, but an empty cell is not
        yield rows, columns, values


def spool_triplets(source: Source, head: Table) -> Spool:
    """Read contacts between bins that are named by a number, which is an id or a position."""
    runs = _listed(source, head, lambda table, k: coded(table.positions(k, "a position")))
    return Spool(head.name, runs)


def spool_intervals(source: Source, head: Table) -> tuple[Spool, pd.DataFrame, list[str]]:
    """Read contacts between intervals, with their bins. Chromosomes with none in cis come last."""
    numbers: dict[str, int] = {}
    ends_of: dict[int, int] = {}
    with_cis: set[int] = set()

    def ids_of(table: Table, chrom: int, start: int, end: int) -> Coded:
        names = table.categories(chrom)
        table.require(names != "", "a chromosome", chrom)
        starts = table.positions(start, "a start")
        ends = table.positions(end, "an end")
        table.require(starts < ends, "an end after the start", end)
        table.require(ends < 2**_START_BITS, "an end within a chromosome", end)
        chroms = np.array([numbers.setdefault(name, len(numbers)) for name in names.categories])
        codes, ids = coded((chroms << _START_BITS)[names.codes] + starts)
        own = np.empty_like(ids)
        own[codes[::-1]] = ends[::-1]  # the first that is written
        known = np.array(list(map(ends_of.setdefault, ids.tolist(), own.tolist(), strict=True)))
        table.require(ends == known[codes], "the end that this bin has in other rows", end)
        return codes, ids

    def runs() -> Iterator[Run]:
        for run in _listed(source, head, ids_of):
            first, second = ((ids >> _START_BITS)[codes] for codes, ids in run[:2])
            with_cis.update(np.flatnonzero(np.bincount(first[first == second])).tolist())
            yield run

    spool = Spool(head.name, runs())
    if not with_cis:
        raise InputError(f"{head.name} has no contacts within a chromosome.")
    ids = spool.ids[np.isin(spool.ids >> _START_BITS, list(with_cis))]
    chroms, starts = np.divmod(ids, 2**_START_BITS)
    ends = [ends_of[each] for each in ids.tolist()]
    bins = {"chrom": np.array(list(numbers))[chroms], "start": starts, "end": ends, "id": ids}
    return spool, pd.DataFrame(bins), [name for name, k in numbers.items() if k not in with_cis]


def spool_matrix(source: PathLike, head: Table) -> tuple[Spool, pd.DataFrame]:
    """Read a dense matrix, with a row for each of its bins and what its labels say of them."""
    line = head.cells.index[0]
    leading = _count_label_columns(head)
    above: list[list[str]] = []
    titles: list[str] = []
    labels: list[pd.DataFrame] = []
    widths = []
    used = [0]

    def runs() -> Iterator[Run]:
        for grid, cells in _grids(source):
            if grid.index[0] < line:
                above.extend(grid.loc[: line - 1].to_numpy().tolist())
                for k in [k for k, row in enumerate(above) if any(row)][-1:]:
                    titles.extend(filter(None, (column[k].as_py() for column in cells.columns)))
            kept = data_rows(grid.loc[line:], head.margin, above)
            if kept.empty:
                continue
            first = head.margin + leading
            if len(kept) < len(grid):
                cells = cells.take(grid.index.get_indexer(kept.index))
            values = _matrix_values(head, cells, kept.index, first)
            row_ids = sum(map(len, labels)) + np.arange(len(kept))
            filled = values != 0
            columns, rows = (each[filled] for each in np.indices(values.shape, np.int32))
            yield (rows, row_ids), (columns, np.arange(len(values))), values[filled]
            labels.append(kept.iloc[:, head.margin : first].copy())
            widths.append(len(values))
            used.extend(np.flatnonzero(~np.isnan(values).all(axis=1))[-1:] + 1)

    spool = Spool(head.name, runs())
    written = pd.concat(labels).fillna("").set_axis(range(leading), axis=1)
    if not max(used) <= len(written) <= max(widths) or head.margin > 1:
        _refuse_oblong(head, len(written), max(used))
    places = _matrix_bins(replace(head, cells=written), titles)
    return spool, places.assign(id=np.arange(len(written)))


def _matrix_values(head: Table, cells: pa.Table, lines: pd.Index, first: int) -> np.ndarray:
    """Give the values of each column from ``first``.

    They are read as one long column, in which a fault keeps its line and column.
    """
    columns = cells.columns[first:]
    if not columns:
        return np.zeros((0, len(lines)))
    codes = np.indices((len(columns), len(lines)), np.int32).reshape(2, -1)[::-1]
    levels = [lines, first + 1 + np.arange(len(columns))]
    places = pd.MultiIndex(levels, list(codes), verify_integrity=False)
    stacked = pa.concat_arrays([chunk for column in columns for chunk in column.chunks])
    table = replace(head, cells=pd.DataFrame({0: pd.array(stacked, TEXT)}, places))
    try:
        return _values(table, 0).reshape(len(columns), -1)
    except InputError:
        _values(replace(table, cells=table.cells.sort_index()), 0)  # to name the file's first fault
        raise


def _refuse_oblong(head: Table, rows: int, columns: int) -> NoReturn:
    after = " after empty columns" if head.margin > 1 else ""
    raise InputError(
        f"{head.name} has {rows:,} rows of {columns:,} values{after}, and a contact matrix is "
        "square. Is it cut short, or between two chromosomes? Write nan in the cells of a masked "
        "bin."
    )


def _count_label_columns(head: Table) -> int:
    """Count the columns before a matrix's values: names, row numbers or intervals."""
    positions = head.whole_numbers
    for start in 1, 2:
        widths = positions(start + 1) - positions(start)
        # A start falls back at each new chromosome, and the last bin of each may be short.
        steps = np.diff(positions(start))
        if (widths > 0).all() and 2 * np.sum(steps >= widths.max()) > len(steps):
            return start + 2
    if not head.is_numeric(0, blank=True):
        return 1 if head.is_numeric(1, blank=True) else 2
    return int((np.diff(positions(0)) > 0).all() and positions(0)[0] >= 0)


def _matrix_bins(labels: Table, titles: list[str]) -> pd.DataFrame:
    """Place a matrix's bins by its rows' labels, or else by its columns'."""
    count, width = labels.cells.shape
    if width >= 3:
        return intervals_at(labels, width - 3, width - 2, width - 1)
    of_rows = [labels.cells[width - 1]] if width else []
    if width == 1 and labels.is_whole(0):  # such as 1e+05
        of_rows = [pd.Series(labels.positions(0, "a position")).astype(str)]
    found = (_from_labels(each, labels.name) for each in (*of_rows, pd.Series(titles[-count:])))
    return next((each for each in found if len(each) == count), pd.DataFrame(index=range(count)))


def _from_labels(labels: pd.Series, name: str) -> pd.DataFrame:
    """Read labels such as ``chr1:0-100000``; give no rows if they only count the bins."""
    parts = labels.astype(object).str.extract(_LABEL).dropna(axis=1)
    if "start" not in parts or parts.empty:
        return pd.DataFrame()
    for column in parts.columns.drop("chrom", errors="ignore"):
        parts[column] = parts[column].str.replace(",", "").astype(np.int64)
    steps = np.diff(parts["start"])
    if "end" in parts or np.gcd.reduce(steps[1:]) > 1:
        return parts
    if (steps != 1).any():
        raise InputError(
            f"The rows of {name} are numbered with gaps or out of order. Keep every bin, or label "
            "the rows like chr1:0-100000."
        )
    return pd.DataFrame()
