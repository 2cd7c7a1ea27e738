"""Tables too long to hold as text: read in blocks, as fast as they are plain.

The shared reader works out the layout from the first lines. A block of plain numbers then goes to
pandas' parser alone, and any other block back to the shared reader, so both give the same values.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Literal

import numpy as np
import pandas as pd

from relocus.core.base.paths import PathLike
from relocus.core.read import tables
from relocus.core.read.cells import Table, may_be_grouped

type Kind = Literal["text", "position", "end", "value"]  # an end follows its start

WIDE = 12  # columns; from here on a table is a matrix, and its header may be numbers
_CHARACTERS_AT_ONCE = 8_000_000
_HEAD_CHARACTERS = 2_000_000
_HEAD_LINES = 200
_HEAD_COLUMNS = 40
_HEAD_WIDTH = 1000
_NAN = ("nan", "NaN", "NAN", "NA", "#N/A")
_EMPTY = re.compile(r'\n[ \t,;|"]+\n')
_VALUE = "a number of contacts, 0 or more (not a log or difference map)"


@dataclass(frozen=True)
class Block:
    """A block of rows has its text and position columns as ``keys``, then (rows, k) values."""

    keys: list
    values: np.ndarray


class LongTable:
    """A long table is laid out from its first lines, and then read in blocks.

    ``head`` is a `Table` of the first rows and columns, or None if there are no numbers. ``width``
    counts the columns, some perhaps empty; ``titles`` is the header as written.
    """

    def __init__(self, source: PathLike) -> None:
        self.name = str(source)
        self._source = source
        self._separator = ""
        if tables.is_workbook(source):
            self.name, grid = tables.only_sheet(source)
            rows = grid.to_numpy().tolist()
        else:
            with tables.opened(source) as file:
                text = file.read(_HEAD_CHARACTERS)
            lines = text.split("\n")
            if len(text) == _HEAD_CHARACTERS:
                lines.pop()  # it may be cut short
            first = next((k for k, line in enumerate(lines) if not _is_blank_or_comment(line)), 0)
            lines = lines[: first + _HEAD_LINES]
            mark = tables.separator_of([line[:_HEAD_WIDTH] for line in lines[first:]])
            self._separator = mark
            rows = [_split(line, mark) for line in lines]
            grid = tables.grid_of([mark.join(row[:_HEAD_COLUMNS]) for row in rows], mark, self.name)
        grid = _with_masked_rows(grid)
        self.head = tables.table_of(self.name, grid)
        while self.head and _has_column_numbers(self.head):
            self.head = tables.table_of(self.name, grid.loc[self.head.cells.index[0] + 1 :])
        if self.head:
            self._first = self.head.cells.index[0]
            self.width = max(map(len, rows[self._first - 1 :])) - self.head.margin
            above = ([cell.strip(' "') for cell in row] for row in rows[: self._first - 1])
            self._above = [[cell for cell in row if cell] for row in above if any(row)]
            self.titles = self._above[-1] if self._above else []

    def blocks(
        self, kinds: list[Kind], *, blanks: bool = False, signed: bool = False
    ) -> Iterator[Block]:
        """Yield the first ``len(kinds)`` columns in blocks of rows. The values come last.

        With ``blanks`` a value may be empty. It is a number of contacts, unless it is ``signed``.
        """
        assert self.head
        if not self._separator:
            yield _checked_block(self.head, kinds, blanks=blanks, signed=signed)
            return
        sample = self.head.cells.iloc[:, kinds.index("value") :]
        # Only a comma that cannot mark thousands is taken for decimals without a closer look.
        commas = sample.stack().str.fullmatch(r"\s*(0,\d+|\d+,(\d\d?|\d{4,}))\s*").any()
        decimal = "," if commas and self._separator != "," else "."
        with tables.opened(self._source) as file:
            for _ in range(self._first - 1):
                file.readline()
            line = self._first
            # pandas pays for each column by the block, so a matrix's blocks are longer.
            size = _CHARACTERS_AT_ONCE * (1 + min(4, len(kinds) // 1000))
            while text := file.read(size) + file.readline():
                block = self._plain_block(text, kinds, decimal=decimal, blanks=blanks)
                if block is None or (not signed and (block.values < 0).any()):
                    table = self._block_as_table(text, line=line, width=len(kinds))
                    block = _checked_block(table, kinds, blanks=blanks, signed=signed)
                yield block
                line += text.count("\n")

    def _plain_block(
        self, text: str, kinds: list[Kind], *, decimal: str, blanks: bool
    ) -> Block | None:
        """Parse a block with pandas alone, or give None if it needs the shared reader."""
        assert self.head
        margin = self.head.margin
        grid = None
        # As categories, which are faster, pandas may turn names such as 21 and 01 into numbers.
        texts = {
            margin + k: object if self.head.is_numeric(k) else "category"
            for k, kind in enumerate(kinds)
            if kind == "text"
        }
        with suppress(ValueError):
            grid = pd.read_csv(
                BytesIO(text.encode()),
                sep=r"\s+" if self._separator == " " else self._separator,
                header=None,
                dtype=texts,
                decimal=decimal,
                keep_default_na=False,
                na_values=[*_NAN, ""] if blanks else list(_NAN),
                skipinitialspace=True,
                low_memory=False,
            )
        if grid is None or grid.shape[1] < margin + len(kinds) or "\0" in text:
            return None
        if blanks and (grid.shape[1] > margin + len(kinds) or _EMPTY.search(f"\n{text}\n")):
            return None
        count = kinds.index("value")
        keys: list = [
            _plain_texts(grid[column]) if kind == "text" else _plain_positions(grid[column])
            for column, kind in enumerate(kinds[:count], start=margin)
        ]
        values = grid.iloc[:, margin + count : margin + len(kinds)].to_numpy()
        if any(key is None for key in keys) or values.dtype.kind not in "if":
            return None
        if any((keys[k] <= keys[k - 1]).any() for k, kind in enumerate(kinds) if kind == "end"):
            return None
        if np.isinf(values).any() or may_be_grouped(values):
            return None
        return Block(keys, values)

    def _block_as_table(self, text: str, line: int, width: int) -> Table:
        assert self.head
        grid = tables.grid_of(text.split("\n"), self._separator, self.name)
        grid = grid.set_axis(grid.index + line - 1)
        cells = tables.data_rows(grid, self.head.margin, self._above).iloc[:, self.head.margin :]
        cells = cells.set_axis(range(cells.shape[1]), axis=1)
        table = replace(self.head, cells=cells)
        beyond = max(width, self.head.cells.shape[1])
        if cells.shape[1] > beyond:
            table.require(table.is_blank(beyond), "no more columns than in the first rows", beyond)
        return table


def _is_blank_or_comment(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _split(line: str, mark: str) -> list[str]:
    """Split a line into cells as written. A quoted one may hold the separator."""
    if mark == " " or '"' not in line:
        return line.split(mark.strip(" ") or None)
    return re.findall(rf'(?:^|[{mark}])((?:"[^"]*"|[^{mark}])*)', line)


def _with_masked_rows(grid: pd.DataFrame) -> pd.DataFrame:
    """Fill with nan the rows of a matrix that have only a label: they are masked bins."""
    filled = (grid != "").sum(axis=1)
    alone = (filled == 1) & (filled.cummax() >= WIDE)
    if alone.any():
        alone &= grid[0].str.match(r"\s*[^\s#]")
        grid.loc[alone, grid.columns[1:]] = "nan"
    return grid


def _has_column_numbers(head: Table) -> bool:
    """Tell whether the first row numbers a matrix's columns: no row of contacts only rises."""
    cells = head.cells.iloc[0].str.replace(r"[,.' \xa0\u202f](?=\d{3}\b)", "", regex=True)
    numbers = pd.to_numeric(cells, errors="coerce").dropna().to_numpy(float)
    return len(numbers) >= WIDE and bool((np.diff(numbers) > 0).all())


def _plain_texts(column: pd.Series) -> pd.Categorical | None:
    texts = pd.Categorical(column)
    if column.isna().any() or texts.categories.inferred_type != "string":
        return None
    return texts if texts.categories.str.fullmatch(r"[^\s#](.*\S)?").all() else None


def _plain_positions(column: pd.Series) -> np.ndarray | None:
    values = column.to_numpy()
    # R writes 1e+05. But 100.000, with nothing larger, has a point for thousands.
    whole = values.dtype.kind == "f" and values.max() >= 1000 and (values == values.round()).all()
    fits = (whole or values.dtype.kind == "i") and 0 <= values.min() <= values.max() < 2**53
    return values.astype(np.int64) if fits else None


def _checked_block(table: Table, kinds: list[Kind], *, blanks: bool, signed: bool) -> Block:
    count = kinds.index("value")
    what = "a value" if signed else _VALUE
    keys = [
        pd.Categorical(table.texts(k, "a name"))
        if kind == "text"
        else table.positions(k, "a position")
        for k, kind in enumerate(kinds[:count])
    ]
    for k, kind in enumerate(kinds):
        if kind == "end":
            table.require(keys[k - 1] < keys[k], "an end after the start", k)
    if len(kinds) > count + 1:  # a matrix: all of its cells as one column
        cells = table.cells.reindex(columns=range(count, len(kinds)), fill_value="")
        stacked = cells.set_axis(cells.columns + 1 + table.margin, axis=1).stack()
        table = replace(table, cells=stacked.to_frame(0))
        column = 0
    else:
        column = count
    if not blanks:
        table.texts(column, what)
    values = table.numbers(column, what)
    if not signed:
        table.require(~(values < 0), what, column)
    return Block(keys, values.reshape(-1, len(kinds) - count))
