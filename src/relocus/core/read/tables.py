"""The one reader of text and Excel tables, as people and spreadsheets save them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NoReturn

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike
from relocus.core.read.cells import SAMPLED_LINES, Table, is_number
from relocus.core.read.grids import (
    COMMENT,
    TRACK_LINE,
    as_text,
    count_headings,
    is_data,
    is_filled,
    is_workbook,
    sheets_of,
    text_grids,
    whole_grids,
)

type Source = PathLike | pd.DataFrame

SEVERAL_SHEETS = "{} has {} sheets of data. Save one by itself."


class EmptyError(InputError):
    """A file has nothing but comments, or a header. For some inputs that is no fault."""


class HeadingError(InputError):
    """A table of words has no rows under the names that were asked for."""


def read_table(source: Source, heading: str = "") -> Table:
    first, *others = read_tables(source, heading)
    if others:
        raise InputError(SEVERAL_SHEETS.format(source, 1 + len(others)))
    return first


def read_tables(source: Source, heading: str = "") -> list[Table]:
    """Read a text file's table, or one for each sheet of a workbook that has data.

    The data start at the first row with two numbers. The row above is the header, if it names
    them. A table of words needs ``heading``, a pattern for some of its columns' names: the data
    start below the row that has most. Empty rows, comments and repeats of the header are skipped.
    """
    if isinstance(source, pd.DataFrame):
        is_bare = list(source.columns) == list(range(source.shape[1]))
        header = () if is_bare else column_names(source.columns)
        return [Table(name="The table", cells=as_text(source), header=header, preamble="")]
    grids = whole_grids(source, heading)
    tables = [table for name, grid in grids if (table := table_of(name, grid, heading))]
    return tables or _refuse(str(source), grids[0][1], heading)


def table_blocks(source: Source, *, one_track: bool = False) -> Iterator[Table]:
    """Read a table of numbers in blocks of rows, so that a long one is never held as text."""
    if isinstance(source, pd.DataFrame) or is_workbook(source):
        yield read_table(source)
        return
    grids = text_grids(source)
    if one_track:
        grids = of_one_track(grids, str(source))
    grid = next(grids)
    table = table_of(str(source), grid) or _refuse(str(source), grid)
    above = grid.loc[: table.cells.index[0] - 1].to_numpy().tolist()
    yield table
    for grid in grids:
        if len(rows := data_rows(grid, table.margin, above)):
            yield replace(table, cells=_without_margins(rows, table.margin))


def of_one_track(grids: Iterable[pd.DataFrame], name: str) -> Iterator[pd.DataFrame]:
    """Pass on a file's grids, and then refuse it if a track line followed its first data."""
    first_data = 0
    tracks = {}
    for grid in grids:
        rows = zip(grid.index, _rows(grid), strict=True)
        numbered = (line for line, row in rows if is_filled(row) and any(map(is_number, row)))
        first_data = first_data or next(numbered, 0)
        suspects = grid[grid[0].str.startswith("track")]
        for line, row in zip(suspects.index, _rows(suspects), strict=True):
            if re.match(TRACK_LINE, text := " ".join(row)):
                named = re.search(r'\bname=("[^"]*"|\S+)', text)
                tracks[line] = f"{named[1] if named else 'one with no name'} on line {line}"
        yield grid
    if 0 < first_data < max(tracks, default=0):
        if first_data < min(tracks):
            tracks = {first_data: f"one with no name on line {first_data}"} | tracks
        raise InputError(
            f"{name} holds several tracks: {listed(tracks.values())}. Save each in its own file, "
            "or delete the later track lines if they are parts of one."
        )


def _refuse(name: str, grid: pd.DataFrame, heading: str = "") -> NoReturn:
    """Say why no table was found in a grid."""
    rows = filter(is_filled, _rows(grid))
    first = next(rows, None)
    if first is None:
        raise EmptyError(f"{name} is empty, or has only comments. Check the step that wrote it.")
    if "start" in column_names(first) and next(rows, None) is None:
        raise EmptyError(f"{name} has a header, but no rows. Check the step that wrote it.")
    wanted = f"under a column named {heading.split('|')[0]}" if heading else "of numbers"
    line = " ".join(filter(None, first))[:60]
    raise (HeadingError if heading else InputError)(
        f"{name} holds no rows {wanted}. It starts with {line!r}."
    )


def _rows(grid: pd.DataFrame) -> Iterator[list[str]]:
    for start in range(0, len(grid), SAMPLED_LINES):
        yield from grid.iloc[start : start + SAMPLED_LINES].to_numpy().tolist()


def _without_margins(rows: pd.DataFrame, margin: int) -> pd.DataFrame:
    width = rows.shape[1]
    while width > margin and not any(rows[width - 1].head(1)) and (rows[width - 1] == "").all():
        width -= 1
    return rows.iloc[:, margin:width].set_axis(range(max(0, width - margin)), axis=1)


def only_sheet(source: PathLike) -> tuple[str, pd.DataFrame]:
    """Return the name and cells of a workbook's one sheet of data."""
    sheets = sheets_of(source)
    first, *others = [each for each in sheets if table_of(*each)] or sheets[:1]
    if others:
        raise InputError(SEVERAL_SHEETS.format(source, 1 + len(others)))
    return first


def table_of(name: str, grid: pd.DataFrame, heading: str = "") -> Table | None:
    """Find the header and the rows of data in a grid, or give None if it has no data."""
    above: list[list[str]] = []
    top = list(_rows(grid.head(SAMPLED_LINES))) if heading else []
    titles = max([[], *top], key=lambda row: count_headings(row, heading))
    numbered = _numbered_rows(grid, titles, heading)
    for line, row in zip(grid.index, _rows(grid), strict=True):
        if heading:
            filled = is_filled(row) or line in numbered
            starts_data = titles in above and filled and row != titles
        else:
            starts_data = is_data(row)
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
    # A first row that has lost its chromosome makes no margin. Labels of rows would not repeat.
    for k, column in cells.head(SAMPLED_LINES).iloc[:, :first].items():
        if (column != "").mean() >= 0.5 and not column[column != ""].is_unique:
            first = min(first, k)
    worded = [each for each in above if any(map(str.isalnum, "".join(each)))]
    header = column_names(titles) or _header(worded, row)
    margin = min([first, *(k for k, each in enumerate(header) if each)])
    kept = data_rows(cells, first, above)
    if len(numbered):
        kept = cells.loc[kept.index.union(numbered.intersection(cells.index))]
    cells = _without_margins(kept, margin)
    return Table(name=name, cells=cells, header=header[margin:], preamble=preamble, margin=margin)


def _numbered_rows(grid: pd.DataFrame, titles: list[str], heading: str) -> pd.Index:
    """Find the rows named like #1 or track that have the columns of ``heading``, and so are data.

    Among rows that start with a digit, though, #1 has been commented out.
    """
    needed = [k for k, title in enumerate(titles) if count_headings([title], heading)]
    if len(needed) < 2:
        return grid.index[:0]
    rows = grid[(grid[needed] != "").all(axis=1)]
    first = next(k for k, title in enumerate(titles) if title)
    lead = rows[first]
    named = "track|browser" if lead.str.match(r"\d").any() else r"track|browser|#\d"
    return rows.index[lead.str.match(named)]


def data_rows(grid: pd.DataFrame, first: int, above: list[list[str]]) -> pd.DataFrame:
    """Drop empty rows, comments and repeats of the rows ``above``.

    The data start in the column ``first``.
    """
    lead = grid.get(first, grid[0])
    written = {tuple(filter(None, row)) for row in above}
    repeats = {cell for each in written for cell in each[: first + 1]}
    names = pd.Index(lead.unique())
    comments = [name for name in names[names.str.startswith("#")] if re.match(COMMENT, name)]
    suspects = names[names.isin(["", *repeats]) | names.str.startswith(("track", "browser"))]
    if not comments and suspects.empty:
        return grid
    skipped = lead.isin(comments).to_numpy(copy=True)
    doubtful = lead.isin(suspects).to_numpy() & ~skipped
    skipped[doubtful] = [
        tuple(filter(None, row)) in written or not is_filled(row) for row in _rows(grid[doubtful])
    ]
    return grid[~skipped]


def _header(above: list[list[str]], first_row: list[str]) -> tuple[str, ...]:
    for row in above:
        # FOF-CT names its columns in a line of metadata.
        listed = re.match(r"##columns\s*=\s*\((.*)\)", ",".join(row), re.IGNORECASE)
        if listed:
            return column_names(filter(None, listed[1].split(",")))
    numbers = [k for k, cell in enumerate(first_row) if is_number(cell)]
    width = len(list(filter(None, first_row)))
    # Between spaces, the mark of a comment is a cell: before a header it is one too many.
    above = [
        [*row[1:], ""] if row[0] == "#" and len(list(filter(None, row))) == width + 1 else row
        for row in above
    ]
    above.sort(key=lambda row: row[0] != "#")  # a remark may stand between the header and the data
    for row in reversed(above):
        if all(row[k] for k in numbers[1:]) and not re.match(TRACK_LINE, " ".join(row)):
            return column_names(row)
    return ()
