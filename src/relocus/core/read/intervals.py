"""Genomic intervals from BED, bedGraph and tables like them."""

import pandas as pd

from relocus.core.read.cells import Table
from relocus.core.read.tables import Source, read_table

CHROM = r"(chr|chrom|chromosome|seqnames?|seqid|contig)( name| scaffold name)?"
START = r"(chrom ?|chr ?|tx|gene )?(start|begin)( .*)?"
END = r"(chrom ?|chr ?|tx|gene )?(end|stop)( .*)?"
_BOOKKEEPING = "index|id|bin( id)?|width|length"


def read_intervals(source: Source, *, with_weights: bool = False) -> pd.DataFrame:
    """A table of ``chrom start end``, and ``value`` from the next column if asked for."""
    table = read_table(source)
    found, rest = intervals_of(table)
    if with_weights:
        column = (
            table.find("value|weight|score") or measured(table, rest) or [table.cells.shape[1]]
        )[0]
        found["value"] = table.numbers(column, "a weight")
        table.require(found["value"].to_numpy() >= 0, "a weight of 0 or more", column)
    return found


def intervals_of(table: Table) -> tuple[pd.DataFrame, list[int]]:
    """Its ``chrom start end``, by name or else from the first three columns, and the others."""
    named = [table.find(pattern) for pattern in (CHROM, START, END)]
    columns = [each[0] for each in named] if all(named) else [0, 1, 2]
    return intervals_at(table, *columns), [k for k in table.cells if k not in columns]


def measured(table: Table, columns: list[int]) -> list[int]:
    """Without the row numbers and widths that pandas and R write beside a signal."""
    idle = table.find(_BOOKKEEPING) + [0] * (0 in table.find("|x|unnamed 0"))
    return [k for k in columns if k not in idle or not table.is_numeric(k)]


def intervals_at(
    table: Table, chrom: int, start: int, end: int, *, closed: bool = False
) -> pd.DataFrame:
    """``closed`` is for formats that count from 1 and include the end."""
    starts = table.positions(start, "a start") - closed
    ends = table.positions(end, "an end")
    table.require(starts < ends, "an end after the start", end)
    return pd.DataFrame({"chrom": table.texts(chrom, "a chromosome"), "start": starts, "end": ends})
