"""The one reader of text and Excel tables, as people and spreadsheets save them."""

import csv
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO, TextIOWrapper
from lzma import LZMAError
from pathlib import Path
from zipfile import BadZipFile

import fsspec
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike, existing
from relocus.core.read.cells import SAMPLED_LINES, Table, is_number, stripped

type Source = PathLike | pd.DataFrame

_EXCEL = (".xls", ".xlsx", ".xlsm", ".ods")
_UTF_16 = re.compile("\ufffd\ufffd.?\0", re.DOTALL)  # how it starts when read as UTF-8
_SEVERAL_SHEETS = "{} has {} sheets of data. Save one by itself."
# Not a spreadsheet's #DIV/0!, nor a sample named "track 1".
_COMMENT = r"#(?!N/A|[A-Z/0]+[!?])|(?:track|browser)(?:\s+[^\W\d]|\s*$)"


def read_table(source: Source, heading: str = "") -> Table:
    first, *others = read_tables(source, heading)
    if others:
        raise InputError(_SEVERAL_SHEETS.format(source, 1 + len(others)))
    return first


def read_tables(source: Source, heading: str = "") -> list[Table]:
    """Read a text file's table, or one for each sheet of a workbook that has data.

    The data start at the first row with two numbers. The row above is the header, if it names
    them. A table of words needs ``heading``, a pattern for some of its columns' names: the data
    start below the row that has most. Empty rows, comments and repeats of the header are skipped.
    """
    if isinstance(source, pd.DataFrame):
        cells = _as_text(source).set_axis(range(source.shape[1]), axis=1)
        header = column_names(source.columns)
        return [Table(name="The table", cells=cells, header=header, preamble="")]
    name = str(source)
    if is_workbook(source):
        tables = [table_of(title, grid, heading) for title, grid in sheets_of(source)]
    else:
        lines = read_text(source).splitlines()
        separator = separator_of(lines, heading)
        grid = grid_of(lines, separator, name)
        if lines and not lines[0].endswith(separator) and _has_row_names(grid):
            grid.loc[1] = ["", *grid.loc[1].iloc[:-1]]
        tables = [table_of(name, grid, heading)]
    if not any(tables):
        rows = (
            f"rows under a column named {heading.split('|')[0]}" if heading else "rows of numbers"
        )
        raise InputError(f"{name} holds no {rows}. If it is text, save it as UTF-8.")
    return [table for table in tables if table]


def read_text(source: PathLike) -> str:
    with opened(source) as file:
        return file.read()


@contextmanager
def opened(source: PathLike) -> Iterator[TextIOWrapper]:
    """Open a file as text, decompressed if its name says so."""
    try:
        with existing(source).open("rb") as file:
            unpack = fsspec.compression.compr[fsspec.utils.infer_compression(str(source))]
            yield TextIOWrapper(unpack(file, mode="rb"), "utf-8-sig", "replace")
    except (OSError, EOFError, zlib.error, LZMAError, BadZipFile) as error:
        raise InputError(f"Cannot read {source}: {error}.") from error


def is_workbook(source: PathLike) -> bool:
    return Path(source).suffix.lower() in _EXCEL


def only_sheet(source: PathLike) -> tuple[str, pd.DataFrame]:
    """Return the name and cells of a workbook's one sheet of data."""
    sheets = sheets_of(source)
    first, *others = [each for each in sheets if table_of(*each)] or sheets[:1]
    if others:
        raise InputError(_SEVERAL_SHEETS.format(source, 1 + len(others)))
    return first


def sheets_of(source: PathLike) -> list[tuple[str, pd.DataFrame]]:
    """Return the name and cells of each sheet of a workbook."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(existing(source), sheet_name=None, header=None, engine="calamine")
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {source} as a workbook: {error}.") from error
    return [
        (f"{source}, sheet {key}" if len(sheets) > 1 else str(source), _as_text(grid))
        for key, grid in sheets.items()
    ]


def _as_text(grid: pd.DataFrame) -> pd.DataFrame:
    texts = grid.astype(object).where(grid.notna(), "").astype(str)
    return texts.replace(r"^(\d+)\.0$", r"\1", regex=True).set_axis(range(1, len(grid) + 1))


def separator_of(lines: list[str], heading: str = "") -> str:
    """Work out the mark between the cells from the first lines. A space means any white space."""
    lines = [line.replace("\0", "") for line in lines[:SAMPLED_LINES]]
    if not heading:
        return _separator_by_count([line for line in lines if line.strip() and line[0] != "#"])
    if not lines:
        return ","

    # Words may hold any mark, so only the header can tell which one separates them.
    def most_headings(mark: str) -> int:
        return max(_count_headings(line.split(mark), heading) for line in lines)

    return max("\t;|, ", key=most_headings)


def _separator_by_count(sample: list[str]) -> str:
    """Choose the first mark that most lines have twice, or else go by the last line."""
    for mark in "\t;|,":
        if sum(line.count(mark) >= 2 for line in sample) <= len(sample) / 2:
            continue
        # Numbers may hold commas between spaces, but a cell between commas holds no two numbers.
        if mark != "," or any(map(_is_comma_row, csv.reader(sample))):
            return mark
    last_line = sample[-1] if sample else ""
    return next((mark for mark in "\t;" if mark in last_line), " ")


def grid_of(lines: list[str], separator: str, name: str) -> pd.DataFrame:
    """Split lines into a grid of text cells, with the rows numbered from 1."""
    if _UTF_16.match("\n".join(lines[:2])):
        raise InputError(f"{name} is UTF-16, as Excel's Unicode text is. Save it as UTF-8.")
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    lines = _with_closed_quotes(lines, separator)
    width = 1 + max((line.count(separator) for line in lines), default=0)
    try:
        grid = pd.read_csv(
            StringIO("\n".join(lines).replace("\0", "\N{REPLACEMENT CHARACTER}") + "\n"),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{name} is not a table ({str(error).strip()}).") from error
    return grid.set_axis(range(1, len(grid) + 1))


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


def _has_row_names(grid: pd.DataFrame) -> bool:
    """Tell whether the rows are numbered in a column with no header, as R's write.table does."""
    top = grid.head(SAMPLED_LINES)
    filled = top != ""
    titles = top.iloc[0][filled.iloc[0]]
    rows = top[filled.any(axis=1)].iloc[1:]
    width = len(titles)
    if not 3 <= width < top.shape[1] or rows.empty or any(map(is_number, titles)):
        return False
    one_more = (rows[width] != "").all() and (rows.iloc[:, width + 1 :] == "").all(axis=None)
    named = titles.index[-1] == width - 1 and _is_filled(list(titles))
    return bool(named and one_more and rows[0].str.isdigit().all() and rows[0].is_unique)


def _is_comma_row(cells: list[str]) -> bool:
    return _is_data(cells) and not any(re.search(r"\d\s+\d{1,2}$|\d\s+\d{4}", c) for c in cells)


def table_of(name: str, grid: pd.DataFrame, heading: str = "") -> Table | None:
    """Find the header and the rows of data in a grid, or give None if it has no data."""
    above: list[list[str]] = []
    top = [[cell.strip() for cell in row] for row in grid.head(SAMPLED_LINES).to_numpy()]
    titles = max([[], *top], key=lambda row: _count_headings(row, heading)) if heading else []
    numbered = _numbered_rows(grid, titles, heading)
    for line, *row in grid.itertuples():
        row = [cell.strip() for cell in row]
        if heading:
            filled = _is_filled(row) or line in numbered
            starts_data = titles in above and filled and row != titles
        else:
            starts_data = _is_data(row)
        if starts_data:
            break
        above.append(row)
    else:
        return None
    # A first row that has lost a number must be reported, not taken for a title.
    if above and not heading:
        label, *others = above[-1]
        if label and label == row[0] and any(map(is_number, others)):
            row = above.pop()
    preamble = "\n".join(" ".join(filter(None, each)) for each in above)
    cells = grid.iloc[len(above) :]
    first = next(k for k, cell in enumerate(row) if cell)
    worded = [each for each in above if any(map(str.isalnum, "".join(each)))]
    header = column_names(titles) or _header(worded, row)
    margin = min([first, *(k for k, each in enumerate(header) if each)])
    kept = data_rows(cells, first, above).index.union(numbered.intersection(cells.index))
    cells = cells.loc[kept].iloc[:, margin:]
    while (cells.iloc[:, -1] == "").all():
        cells = cells.iloc[:, :-1]
    cells = cells.set_axis(range(cells.shape[1]), axis=1)
    return Table(name=name, cells=cells, header=header[margin:], preamble=preamble, margin=margin)


def _numbered_rows(grid: pd.DataFrame, titles: list[str], heading: str) -> pd.Index:
    """Find the rows named like #1 that have the columns of ``heading``, and so are no comments.

    Among rows that start with a digit, though, such a row has been commented out.
    """
    needed = [k for k, title in enumerate(titles) if _count_headings([title], heading)]
    if len(needed) < 2:
        return grid.index[:0]
    rows = grid[(grid[needed] != "").all(axis=1)]
    first = next(k for k, title in enumerate(titles) if title)
    lead = rows[first].str.strip()
    if lead.str.match(r"\d").any():
        return rows.index[:0]
    return rows.index[lead.str.match(r"#\d")]


def data_rows(grid: pd.DataFrame, first: int, above: list[list[str]]) -> pd.DataFrame:
    """Drop empty rows, comments and repeats of the rows ``above``.

    The data start in the column ``first``.
    """
    lead = stripped(grid.get(first, grid[0]))
    comments = list(filter(re.compile(_COMMENT).match, lead.unique()))
    skipped = lead.isin(comments).to_numpy(copy=True)
    written = [[cell for cell in row if cell] for row in above]
    doubtful = (lead == "") | lead.isin([cell for each in written for cell in each[: first + 1]])
    for line, *others in grid[doubtful].itertuples():
        others = [cell.strip() for cell in others]
        is_repeat = [cell for cell in others if cell] in written
        skipped[line - grid.index[0]] = is_repeat or not _is_filled(others)
    return grid[~skipped]


def _header(above: list[list[str]], first_row: list[str]) -> tuple[str, ...]:
    for row in above:
        # FOF-CT names its columns in a line of metadata.
        listed = re.match(r"##columns\s*=\s*\((.*)\)", ",".join(row), re.IGNORECASE)
        if listed:
            return column_names(listed[1].split(","))
    numbers = [k for k, cell in enumerate(first_row) if is_number(cell)]
    for row in reversed(above):
        if all(row[k] for k in numbers[1:]) and not row[0].startswith(("track", "browser")):
            return column_names(row)
    return ()


def _count_headings(row: list[str], pattern: str) -> int:
    return sum(bool(re.fullmatch(pattern, name)) for name in set(column_names(row)))


def _is_filled(row: list[str]) -> bool:
    """Tell whether a row is neither empty nor a comment."""
    return not re.match(_COMMENT, next(filter(None, row), "#"))


def _is_data(row: list[str]) -> bool:
    numbers = (is_number(cell) or cell.lower() in ("nan", "na", "#n/a") for cell in row)
    return _is_filled(row) and sum(numbers) >= 2
