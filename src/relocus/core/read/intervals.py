"""Genomic intervals from BED, bedGraph and tables like them."""

from contextlib import suppress

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import SAMPLED_LINES, Table
from relocus.core.read.columns import Address
from relocus.core.read.records import Records
from relocus.core.read.tables import EmptyError, Source, read_table

CHROM = r"(chr|chrom|chromosome|seqnames?|seqid|contig)( name| scaffold name)?"
START = r"(chrom ?|chr ?|tx|gene )?(start|begin)( .*)?"
END = r"(chrom ?|chr ?|tx|gene )?(end|stop)( .*)?"
_BOOKKEEPING = "index|id|bin( id)?|width|length"
NO_PLACE = "a chromosome or position is missing or unreadable"


def read_intervals(source: Source, *, with_weights: bool = False) -> pd.DataFrame:
    """Read a table of ``chrom start end``, with weights as ``value`` if asked for."""
    return interval_records(source, with_weights=with_weights).rows


def interval_records(source: Source, *, with_weights: bool) -> Records:
    """Read intervals with what their file says of its assembly."""
    address = Address.of(source)
    table = read_table(address.source)
    found, rest = intervals_of(table)
    if with_weights:
        column = _weight_column(table, address, measured(table, rest))
        found["value"] = table.numbers(column, "a weight")
        table.require(found["value"].to_numpy() >= 0, "a weight of 0 or more", column)
    return Records(table.name, found, preamble=table.preamble)


def _weight_column(table: Table, address: Address, rest: list[int]) -> int:
    if (chosen := address.chosen(table)) is not None:
        return chosen
    if named := table.find("value|weight|score"):
        return named[0]
    numeric = [k for k in rest if table.is_numeric(k)]
    if len(numeric) > 1:
        raise address.ambiguity(table, "weight", numeric)
    # A column beyond the last reads as empty, and so is refused.
    return (numeric or rest or [table.cells.shape[1]])[0]


def read_excluded(source: Source) -> Records:
    """Read the intervals to mask. There may be none; an insertion masks the base that follows."""
    with suppress(EmptyError):
        table = read_table(Address.of(source).source)
        if len(table.cells):
            chrom, start, end = place_columns(table)
            found = intervals_at(table, chrom, start, end, least_width=0)
            found["end"] = np.maximum(found["end"], found["start"] + 1)
            return Records(table.name, found, preamble=table.preamble)
    none = pd.DataFrame({"chrom": [], "start": [], "end": []}).astype({"start": int, "end": int})
    return Records("The table", none)


def place_columns(table: Table) -> list[int]:
    """Find ``chrom start end`` by name. Otherwise they are the first three."""
    named = [table.find(pattern) for pattern in (CHROM, START, END)]
    return [each[0] for each in named] if all(named) else [0, 1, 2]


def intervals_of(table: Table) -> tuple[pd.DataFrame, list[int]]:
    """Return a table's ``chrom start end``, and its other columns."""
    columns = place_columns(table)
    return intervals_at(table, *columns), [k for k in table.cells if k not in columns]


def measured(table: Table, columns: list[int]) -> list[int]:
    """Drop from ``columns`` the row numbers and widths that pandas and R add to a signal."""
    bookkeeping = table.find(_BOOKKEEPING)
    if 0 in table.find("|x|unnamed 0"):
        bookkeeping.append(0)
    return [k for k in columns if k not in bookkeeping or not table.is_numeric(k)]


def intervals_at(
    table: Table, chrom: int, start: int, end: int, *, least_width: int = 1
) -> pd.DataFrame:
    """Read intervals from the given columns, and refuse the table if a row has none."""
    starts = table.positions(start, "a start")
    ends = table.positions(end, "an end")
    table.require(ends - starts >= least_width, "an end after the start", end)
    return pd.DataFrame({"chrom": table.texts(chrom, "a chromosome"), "start": starts, "end": ends})


def sound_intervals(
    table: Table, columns: list[int], omissions: Omissions, *, closed: bool = False
) -> tuple[pd.DataFrame, Table]:
    """Give a table's intervals by their lines, and the rows that have one. The rest are counted.

    ``closed`` intervals count from 1 and include their end.
    """
    chroms = table.categories(columns[0])
    starts, ends = table.whole_numbers(columns[1]), table.whole_numbers(columns[2])
    placed = (starts >= 0) & (ends >= 0) & ~chroms.isin(["", "."])
    if closed:
        starts = np.maximum(starts - 1, 0)
    sound = placed & (starts < ends)
    if not sound.all():
        omissions.add_lines(table.cells.index[~placed], NO_PLACE)
        omissions.add_lines(table.cells.index[placed & ~sound], "the end is not after the start")
        table, chroms, starts, ends = table.only(sound), chroms[sound], starts[sound], ends[sound]
    rows = {"chrom": chroms, "start": starts.astype(np.int64), "end": ends.astype(np.int64)}
    return pd.DataFrame(rows, table.cells.index, copy=False), table


def require_positions(table: Table, columns: list[int], wanted: str) -> None:
    """Refuse a table whose first rows mostly lack positions in ``columns``: it is another kind."""
    top = table.only(np.arange(len(table.cells)) < SAMPLED_LINES)
    if top.cells.empty:
        raise EmptyError(f"{table.name} has no rows. Check the step that made it.")
    for column in columns:
        if np.isnan(numbers := top.whole_numbers(column)).mean() > 0.5:
            if not top.is_numeric(1) and top.cells.isin(["+", "-"]).all().sum() >= 2:
                raise InputError(
                    f"{table.name} looks like read pairs. "
                    "Bin them into a map with cooler cload pairs."
                )
            if table.header and not table.find(CHROM + "[12]?"):
                table.lacks(f"the columns {wanted}")
            top.require(~np.isnan(numbers), f"a position, in rows of {wanted}", column)


def require_rows(rows: pd.DataFrame, omissions: Omissions) -> None:
    """Refuse a file of which every row was left out."""
    if rows.empty:
        causes = "; ".join(f"{each.examples[0]}: {each.reason}" for each in omissions.left_out)
        raise InputError(f"{omissions.source} has no usable {omissions.kind} ({causes}).")


def is_strand(table: Table, column: int) -> bool:
    if column not in table.cells:
        return False
    return bool(table.cells[column].head(SAMPLED_LINES).isin(["+", "-", "."]).mean() > 0.5)
