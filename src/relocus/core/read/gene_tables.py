"""Tables with a row per gene and no positions, such as those of DESeq2, edgeR and limma."""

import re
from dataclasses import dataclass

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.names import column_names
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import SAMPLED_LINES, Table, is_number
from relocus.core.read.columns import Address
from relocus.core.read.grids import count_headings, is_filled, whole_grids
from relocus.core.read.signal_tables import signal_values
from relocus.core.read.tables import (
    SEVERAL_SHEETS,
    EmptyError,
    Source,
    data_rows,
    read_table,
    table_of,
)

_KEY = "(ensembl |external |entrez ?|hgnc |mgi )?(genes?|ids?|names?|symbol)( ?(id|name|symbol))?"
_CHANGE = "(avg |shrunken )?log ?2? ?(fold ?changes?|fc|ratio)|l2?fc"
_VALUE = _CHANGE, "value|effect|change|score"
_STATISTICS = {
    "level": "base ?mean|log ?cpm|ave ?expr",
    "p": "p ?val(ue)?|p",
    "q": "p ?adj|fdr|adj p val(ue)?|p val adj|q ?val(ue)?|q",
}


@dataclass(frozen=True, eq=False)
class GeneRows:
    """A table of genes before it is joined. ``keys`` and ``numbers`` are indexed by its lines.

    Attributes
    ----------
    keys
        Each column that may hold the genes' names or ids.
    numbers, titles
        The ``value``, and any of ``level``, ``p`` and ``q``; and what the table calls each.
    """

    source: str
    keys: pd.DataFrame
    numbers: pd.DataFrame
    titles: dict[str, str]
    left_out: tuple[LeftOut, ...] = ()


def read_gene_table(source: Source) -> GeneRows:
    """Read a table of genes. Its value is the chosen column, or else the log fold change."""
    address = Address.of(source)
    table, titles = _titled_table(address)
    if table.cells.empty:
        raise EmptyError(f"{address} has no rows. Check the step that made it.")
    numeric = [k for k in table.cells if table.is_numeric(k)]
    named = table.find(_KEY)
    row_names = [0] if table.find("|x|unnamed 0|index")[:1] == [0] else []
    value = _value_column(table, address, [k for k in numeric if k not in named + row_names])
    keys = [k for k in table.cells if k != value and (k not in numeric or k in named + row_names)]
    keys = [k for k in keys if (table.cells[k] != "").any()]
    if not keys:
        table.lacks("a column with each gene's name or id")
    omissions = Omissions(str(address), "row")
    columns = {"value": value}
    numbers = {"value": signal_values(table, value, omissions)}
    for role, pattern in _STATISTICS.items():
        if found := [k for k in table.find(pattern) if k != value]:
            columns[role] = found[0]
            numbers[role] = table.numbers(found[0], "a number", strict=False)
    return GeneRows(
        str(address),
        keys=table.cells[keys],
        numbers=pd.DataFrame(numbers, table.cells.index),
        titles={role: dict(enumerate(titles)).get(k) or role for role, k in columns.items()},
        left_out=omissions.left_out,
    )


def _value_column(table: Table, address: Address, numeric: list[int]) -> int:
    chosen = address.chosen(table)
    candidates = (table.find(*_VALUE) or numeric) if chosen is None else [chosen]
    if not candidates:
        table.lacks("a column of numbers, such as log2FoldChange")
    if len(candidates) > 1:
        raise address.ambiguity(table, "value", candidates)
    if not table.is_numeric(candidates[0], blank=True):
        table.numbers(candidates[0], "a value")  # which names the first that is none
    return candidates[0]


def _titled_table(address: Address) -> tuple[Table, list[str]]:
    """Give the table, and its columns' names as they are written."""
    if isinstance(frame := address.source, pd.DataFrame):
        if not isinstance(frame.index, pd.RangeIndex):  # the genes may be its index
            frame = frame.reset_index(allow_duplicates=True)
        table = read_table(frame)
        return table, [str(title) for title in frame.columns] if table.header else []
    chosen = [re.escape(name) for name in column_names([address.column]) if not name.isdecimal()]
    heading = "|".join(filter(None, [_KEY, *_VALUE, *_STATISTICS.values(), *chosen]))
    grids = whole_grids(frame, heading)
    if not any(grid.shape[1] > 1 and _title_line(grid, heading) for _, grid in grids):
        grids = whole_grids(frame)  # no known name shows the separator
    tables = [found for name, grid in grids if (found := _table_in(name, grid, heading))]
    if not tables:
        raise EmptyError(
            f"{address} has no rows of a gene and its value. Check the step that wrote it."
        )
    if len(tables) > 1:
        raise InputError(SEVERAL_SHEETS.format(address, len(tables)))
    return tables[0]


def _title_line(grid: pd.DataFrame, heading: str) -> int:
    """Find the line that has most of the known names, or give 0 if none has any."""
    top = grid.head(SAMPLED_LINES)
    counts = [count_headings(row, heading) for row in top.to_numpy().tolist()]
    return top.index[counts.index(max(counts))] if any(counts) else 0


def _table_in(name: str, grid: pd.DataFrame, heading: str) -> tuple[Table, list[str]] | None:
    if grid.shape[1] < 2:
        return None
    if not (line := _title_line(grid, heading)):
        top = grid.head(SAMPLED_LINES)
        filled = [line for line, row in top.iterrows() if is_filled(list(row))]
        if not filled:
            return None
        line = filled[0]
        if any(map(is_number, grid.loc[line])):
            return Table(name, data_rows(grid, 0, []), header=(), preamble=""), []
        heading = "|".join(map(re.escape, filter(None, column_names(grid.loc[line]))))
    titles = _over_their_columns(grid.loc[line].tolist(), grid.loc[line + 1 :].head(SAMPLED_LINES))
    grid = grid.copy()
    grid.loc[line] = titles
    table = table_of(name, grid, heading)
    return (table, titles[table.margin :]) if table else None


def _over_their_columns(titles: list[str], rows: pd.DataFrame) -> list[str]:
    """Move the names one to the right if the first column has none, as R's write.table has it."""
    written = [k for k, title in enumerate(titles) if title]
    first, beyond = written[0], written[-1] + 1
    rows = rows[(rows != "").any(axis=1)]
    if rows.empty or beyond not in rows or (rows[beyond] != "").mean() < 0.5:
        return titles
    starts_earlier = first > 0 and (rows[first - 1] != "").any()
    names_the_genes = count_headings([titles[first]], _KEY) and rows[first + 1].map(is_number).any()
    return titles if starts_earlier or names_the_genes else ["", *titles[:-1]]
