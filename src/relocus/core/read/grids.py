"""Text, workbooks and DataFrames as grids of text cells. The parser is pyarrow's."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from relocus.core.base.errors import InputError
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike, existing
from relocus.core.read.cells import SAMPLED_LINES, TEXT, is_number
from relocus.core.read.text import first_bytes, text_blocks

COMMENT = r"#(?!N/A|[A-Z/0]+[!?])"  # but not a spreadsheet's #DIV/0!
TRACK_LINE = r"track(\s+\w+=|\s*$)|browser\s+(position|hide|dense|pack|squish|full)\b"
_NO_DATA = re.compile(rf"\s*($|{COMMENT}|{TRACK_LINE})")
_MOST_CELLS_PER_BYTE = 50
_CACHED_BYTES = 2**20
_LINE_FEED = ord("\n")


def is_workbook(source: PathLike) -> bool:
    """Tell an Excel or OpenDocument workbook by its content: MACS names its text .xls."""
    start = first_bytes(source)
    is_archive = Path(source).suffix.lower() == ".zip"
    return start.startswith((b"\xd0\xcf\x11\xe0", b"PK\x03\x04")) and not is_archive


def sheets_of(source: PathLike) -> list[tuple[str, pd.DataFrame]]:
    """Return the name and cells of each sheet of a workbook."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(existing(source), sheet_name=None, header=None, engine="calamine")
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {source} as a workbook: {error}.") from error
    return [
        (f"{source}, sheet {key}" if len(sheets) > 1 else str(source), as_text(grid))
        for key, grid in sheets.items()
    ]


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a DataFrame into a grid, with the rows numbered from 1 and the columns from 0."""
    columns = (column.astype(TEXT).fillna("").str.strip() for _, column in frame.items())
    whole = (column.str.replace(r"^(\d+)\.0$", r"\1", regex=True).array for column in columns)
    return pd.DataFrame(dict(enumerate(whole)), index=range(1, len(frame) + 1))


def text_grids(source: PathLike, heading: str = "") -> Iterator[pd.DataFrame]:
    """Yield a text file as grids, whose rows are numbered by their lines."""
    return (grid for grid, _ in wide_grids(source, None, heading))


def whole_grids(source: PathLike, heading: str = "") -> list[tuple[str, pd.DataFrame]]:
    """Return the name and cells of a text file, or of each sheet of a workbook."""
    if is_workbook(source):
        return sheets_of(source)
    return [(str(source), pd.concat(text_grids(source, heading)).fillna(""))]


def wide_grids(
    source: PathLike, n_columns: int | None, heading: str = ""
) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
    """Yield grids of the first ``n_columns``, each with all of its rows' cells.

    A DataFrame pays for each column, and a matrix has thousands.
    """
    blocks = text_blocks(source)
    top = b""
    for block in blocks:
        top += block
        if any(map(is_filled_line, _lines(block))):
            break
    sample = list(islice(filter(is_filled_line, _lines(top)), SAMPLED_LINES))
    if heading:  # a header may be written as a comment
        sample += islice(_lines(top), SAMPLED_LINES)
    separator = _separator_of(sample, heading)
    line = 1
    for block in chain([top], blocks):
        cells = block_cells(block, separator, str(source))
        grid = as_grid(cells.columns[:n_columns], line)
        if line == 1 and _has_row_names(grid) and not next(_lines(top)).endswith(separator):
            grid.loc[1] = ["", *grid.loc[1].iloc[:-1]]
        line += len(grid)
        yield grid, cells


def _lines(block: bytes) -> Iterator[str]:
    return (line[:-1].decode() for line in BytesIO(block))


def as_grid(columns: list[pa.ChunkedArray], line: int) -> pd.DataFrame:
    """Make a grid whose first row is numbered ``line``."""
    texts = {k: pd.array(column, TEXT) for k, column in enumerate(columns)}
    return pd.DataFrame(texts, index=range(line, line + len(columns[0])), copy=False)


def block_cells(block: bytes, separator: str, name: str) -> pa.Table:
    """Split whole lines into stripped cells of text, with a row for each line."""
    mark = separator.encode()
    block = block or b"\n"
    has_spaces = b" " in block
    if separator == " ":
        block = _with_single_spaces(block)
    elif has_spaces and b'"' in block and mark + b" " in block:
        block = re.sub(re.escape(mark) + b' +"', mark + b'"', block)
    try:
        cells = _split(block, separator)
        if b'"' in block and len(cells) != np.count_nonzero(
            np.frombuffer(block, np.uint8) == _LINE_FEED
        ):
            lines = _with_closed_quotes(list(_lines(block)), separator)
            cells = _split("\n".join([*lines, ""]).encode(), separator)
    except pa.ArrowInvalid as error:
        raise InputError(f"{name} is not a table ({str(error)[:200]}).") from error
    if has_spaces or not block.isascii() or (separator != "\t" and b"\t" in block):
        return pa.table(list(map(pc.utf8_trim_whitespace, cells.columns)), cells.column_names)
    return cells


def _with_single_spaces(block: bytes) -> bytes:
    blank = np.frombuffer(block, np.uint8) <= ord(" ")
    if b"\t" in block or blank[0] or (blank[1:] & blank[:-1]).any():
        return b"\n".join([b" ".join(line.split()) for line in block.split(b"\n")])
    return block


def _split(block: bytes, separator: str) -> pa.Table:
    """Parse lines of any widths. The parser takes one width, so the others are parsed apart."""
    others = defaultdict(list)

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others[row.actual_columns].append(row)
        return "skip"

    def parsed(text: bytes, width: int) -> pa.Table:
        names = [str(k) for k in range(width)]
        size = _piece_size(text, width)
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=size),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )

    last_lines = block[-_CACHED_BYTES:].rsplit(b"\n", 10)[-10:-1]
    usual = parsed(block, 1 + max(line.count(separator.encode()) for line in last_lines))
    if not others:
        return usual
    places = [row.number - 1 for rows in others.values() for row in rows]
    count = len(usual) + len(places)
    if count * max(others) > _MOST_CELLS_PER_BYTE * len(block) + 10**6:
        raise pa.ArrowInvalid(f"a line has {max(others):,} cells, far more than the rest")
    parts = [
        parsed("".join(f"{row.text}\n" for row in rows).encode(), width)
        for width, rows in list(others.items())
    ]
    order = np.argsort(np.append(np.delete(np.arange(count), places), places), kind="stable")
    cells = pa.concat_tables([usual, *parts], promote_options="default").take(order)
    return pa.table([pc.fill_null(column, "") for column in cells.columns], cells.column_names)


def _piece_size(text: bytes, width: int) -> int:
    """Choose how many bytes the parser takes at once. Few are faster, but must hold whole lines."""
    size = max(_CACHED_BYTES, 10_000 * width)  # each piece pays for each column
    fits = all(text.find(b"\n", at, at + size) >= 0 for at in range(0, len(text), size))
    return size if fits else len(text)


def _with_closed_quotes(lines: list[str], separator: str) -> list[str]:
    """Put a quoted cell of several lines on its first one, and leave the others empty.

    Any other quote that is left open is dropped, as it would take in the rows below it.
    """
    lines = list(lines)
    odd = [k for k, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    while odd:
        first = last = odd.pop(0)
        spanned = lines[first : odd[0] + 1] if odd else []
        # What remains without the cells that are quoted from one separator to the next.
        bare = re.sub(rf'(?<![^{separator}])(?:"[^"]*")+(?![^{separator}])', "", " ".join(spanned))
        if spanned and '"' not in bare:
            opening = spanned[0].count(separator)
            closing = spanned[-1].count(separator)
            if not opening == closing >= bare.count(separator):  # those are two whole rows
                last = odd.pop(0)
        whole = " ".join(spanned) if last > first else lines[first].replace('"', "")
        lines[first : last + 1] = [whole, *[""] * (last - first)]
    return lines


def _separator_of(lines: list[str], heading: str = "") -> str:
    """Work out the mark between the cells from the first lines. A space means any white space."""
    if not heading:
        return _separator_by_count(list(islice(filter(is_filled_line, lines), SAMPLED_LINES)))
    if not lines:
        return ","

    # Words may hold any mark, so only the header can tell which one separates them.
    def most_headings(mark: str) -> tuple[int, bool]:
        # A lone name counts with any mark, so one that stands beside it is preferred: ",logFC".
        counts = ((count_headings(line.split(mark), heading), line) for line in lines)
        return max((count, count > 0 and mark in line.replace(" ", "")) for count, line in counts)

    return max("\t;|, ", key=most_headings)


def _separator_by_count(sample: list[str]) -> str:
    """Choose the first mark that most lines have twice, or else go by the last line."""
    for mark in "\t;|,":
        if sum(line.count(mark) >= 2 for line in sample) <= len(sample) / 2:
            continue
        # Numbers may hold commas between spaces, but a cell between commas holds no two numbers.
        if mark != "," or any(map(_is_comma_row, csv.reader(line[:10_000] for line in sample))):
            return mark
    last_line = sample[-1] if sample else ""
    return next((mark for mark in "\t;" if mark in last_line), " ")


def _is_comma_row(cells: list[str]) -> bool:
    return is_data(cells) and not any(re.search(r"\d\s+\d{1,2}$|\d\s+\d{4}", c) for c in cells)


def _has_row_names(grid: pd.DataFrame) -> bool:
    """Tell whether the rows are numbered in a column with no header, as R's write.table does."""
    top = grid.head(SAMPLED_LINES)
    if top.iloc[0, -1]:
        return False
    filled = top != ""
    titles = top.iloc[0][filled.iloc[0]]
    rows = top[filled.any(axis=1)].iloc[1:]
    width = len(titles)
    if not 3 <= width < top.shape[1] or rows.empty or any(map(is_number, titles)):
        return False
    one_more = (rows[width] != "").all() and (rows.iloc[:, width + 1 :] == "").all(axis=None)
    named = titles.index[-1] == width - 1 and is_filled(list(titles))
    return bool(named and one_more and rows[0].str.isdigit().all() and rows[0].is_unique)


def count_headings(row: list[str], pattern: str) -> int:
    return sum(bool(re.fullmatch(pattern, name)) for name in set(column_names(row)))


def is_filled_line(line: str) -> bool:
    """Tell whether a line is neither empty, nor a comment, nor meant for a genome browser."""
    return not _NO_DATA.match(line)


def is_filled(row: list[str]) -> bool:
    return is_filled_line(" ".join(row))


def is_data(row: list[str]) -> bool:
    numbers = (is_number(cell) or cell.lower() in ("nan", "na", "#n/a") for cell in row)
    return is_filled(row) and sum(numbers) >= 2
