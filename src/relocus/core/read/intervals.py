"""Genomic intervals from BED, bedGraph and tables like them."""

import pandas as pd

from relocus.core.read.cells import Table
from relocus.core.read.tables import Source, read_table

CHROM = r"(chr|chrom|chromosome|seqnames?|seqid|contig)( name| scaffold name)?"
START = r"(chrom ?|chr ?|tx|gene )?(start|begin)( .*)?"
END = r"(chrom ?|chr ?|tx|gene )?(end|stop)( .*)?"
_BOOKKEEPING = "index|id|bin( id)?|width|length"


def read_intervals(source: Source, *, with_weights: bool = False) -> pd.DataFrame:
    """Read a table of ``chrom start end``, with weights as ``value`` if asked for."""
    table = read_table(source)
    found, rest = intervals_of(table)
    if with_weights:
        candidates = table.find("value|weight|score") or measured(table, rest)
        # A column beyond the last reads as empty, and so is refused below.
        column = candidates[0] if candidates else table.cells.shape[1]
        found["value"] = table.numbers(column, "a weight")
        table.require(found["value"].to_numpy() >= 0, "a weight of 0 or more", column)
    return found


def intervals_of(table: Table) -> tuple[pd.DataFrame, list[int]]:
    """Return a table's ``chrom start end``, and its other columns.

    The three are found by name, or else are the first three.
    """
    named = [table.find(pattern) for pattern in (CHROM, START, END)]
    columns = [each[0] for each in named] if all(named) else [0, 1, 2]
    return intervals_at(table, *columns), [k for k in table.cells if k not in columns]


def measured(table: Table, columns: list[int]) -> list[int]:
    """Drop from ``columns`` the row numbers and widths that pandas and R add to a signal."""
    bookkeeping = table.find(_BOOKKEEPING)
    if 0 in table.find("|x|unnamed 0"):
        bookkeeping.append(0)
    return [k for k in columns if k not in bookkeeping or not table.is_numeric(k)]


def intervals_at(
    table: Table, chrom: int, start: int, end: int, *, closed: bool = False
) -> pd.DataFrame:
    """Read intervals from the given columns. ``closed`` ones count from 1 and include the end."""
    starts = table.positions(start, "a start")
    if closed:
        starts -= 1
    ends = table.positions(end, "an end")
    table.require(starts < ends, "an end after the start", end)
    return pd.DataFrame({"chrom": table.texts(chrom, "a chromosome"), "start": starts, "end": ends})
