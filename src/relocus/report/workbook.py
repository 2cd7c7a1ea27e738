"""Write any named tables as a workbook for a journal's supplement, and as TSV, with a legend."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype

from relocus.core.base.errors import InputError
from relocus.core.store.folders import tab_separated

# Excel's limits. One row is the header.
MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767

_CREATED = datetime(2000, 1, 1)  # fixed, so that one result always gives the same bytes
_LEAST_WIDTH = 7  # in characters, like the other widths
_MOST_WIDTH = 42
_PROSE_WIDTH = 100
_LINE_HEIGHT = 15  # in points
_MOST_HEIGHT = 409
_SAMPLED_ROWS = 2000
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#eef1f4", "num_format": "@"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """One table.

    Attributes
    ----------
    name
        Up to 25 letters, digits and underscores, so that it suits both a sheet and a file.
    about, legend
        What a row is, and what each column means.
    frozen
        How many columns stay in view, as the header does.
    prose
        The columns of sentences, which are wide and wrap.
    """

    name: str
    about: str
    table: pd.DataFrame
    legend: Mapping[str, str]
    frozen: int = 1
    prose: tuple[str, ...] = ()


def supplement_files(sheets: Sequence[Sheet]) -> dict[str, Callable[[], str | bytes]]:
    """Give the name of the workbook and of each sheet's TSV, with what makes its content."""
    files: dict[str, Callable[[], str | bytes]] = {
        "supplement.xlsx": partial(workbook_bytes, sheets)
    }
    for sheet in *sheets, legend_of(sheets):
        files[f"supplement_{sheet.name}.tsv"] = partial(tab_separated, sheet.table)
    return files


def legend_of(sheets: Sequence[Sheet]) -> Sheet:
    """Make the sheet that explains the others: a row for each, and then one for each column."""
    rows = []
    for sheet in sheets:
        rows.append((sheet.name, "", sheet.about))
        rows += [(sheet.name, column, sheet.legend.get(column, "")) for column in sheet.table]
    table = pd.DataFrame(rows, columns=["sheet", "column", "meaning"])
    return Sheet("legend", "", table, {}, frozen=0, prose=("meaning",))


def workbook_bytes(sheets: Sequence[Sheet]) -> bytes:
    """Write the sheets and their legend. What exceeds a cell or a sheet goes on in the next."""
    import xlsxwriter

    fitted = [_with_short_cells(sheet) for sheet in sheets]
    pages = [page for sheet in (*fitted, legend_of(fitted)) for page in _pages(sheet)]
    if wide := [page.name for page in pages if page.table.shape[1] > MOST_COLUMNS]:
        raise InputError(
            f"The sheet {wide[0]} has over {MOST_COLUMNS:,} columns, which Excel cannot hold. "
            "Export a result with fewer tracks."
        )
    image = BytesIO()
    with xlsxwriter.Workbook(image, {"constant_memory": True, "use_zip64": True}) as book:
        book.set_properties({"title": "Supplementary tables", "created": _CREATED})
        style = cache(lambda **look: book.add_format({"valign": "top"} | look))
        for page in pages:
            _write_sheet(book.add_worksheet(page.name), page, style)
    return image.getvalue()


def _pages(sheet: Sheet) -> Iterator[Sheet]:
    for number, start in enumerate(range(0, max(1, len(sheet.table)), MOST_ROWS), 1):
        name = sheet.name if number == 1 else f"{sheet.name} ({number})"
        yield replace(sheet, name=name, table=sheet.table.iloc[start : start + MOST_ROWS])


def _with_short_cells(sheet: Sheet) -> Sheet:
    """Continue each text that is too long for a cell in further columns."""
    columns = {}
    legend = dict(sheet.legend)
    for name, column in sheet.table.items():
        columns[name] = column
        texts = column.fillna("").astype(str) if _kind(column) == "text" else None
        if texts is None or not (texts.str.len() > MOST_CHARACTERS // 2).any():
            continue
        pieces = pd.DataFrame([dict(enumerate(_pieces(text))) for text in texts], texts.index)
        columns[name] = pieces.pop(0)
        for k, piece in pieces.items():
            columns[f"{name} ({k + 1})"] = piece
            legend[f"{name} ({k + 1})"] = f"More of {name}, where it is too long for one cell."
    about = sheet.about
    if len(sheet.table) > MOST_ROWS:
        about += f" Its rows go on in the sheets from {sheet.name} (2)."
    return replace(sheet, about=about, table=pd.DataFrame(columns), legend=legend)


def _pieces(text: str) -> Iterator[str]:
    """Cut a text into cells, after a comma if there is one. Excel counts an emoji as two."""
    most = MOST_CHARACTERS // 2 if re.search("[^\0-\uffff]", text) else MOST_CHARACTERS
    while len(text) > most:
        cut = text.rfind(",", 0, most) + 1 or most
        yield text[:cut]
        text = text[cut:]
    yield text


def _kind(column: pd.Series) -> str:
    if is_bool_dtype(column):
        return "truth"
    if is_integer_dtype(column):
        return "whole"
    return "fraction" if is_float_dtype(column) else "text"


def _number_format(column: pd.Series) -> str:
    """Choose how a column is shown. Its cells keep every digit."""
    if (kind := _kind(column)) != "fraction":
        return {"truth": "General", "whole": "#,##0", "text": "@"}[kind]
    values = column[np.isfinite(column)]
    if values.abs().max() >= 1000:
        return "#,##0.0"
    # A small p must not read as 0.
    return "0.000" if (values < 0).any() else "[=0]0;[<0.001]0.0E+00;0.000"


def _width(name: str, column: pd.Series) -> int:
    """Fit the header with its filter's button, and the cells, as far as there is room."""
    kind = _kind(column)
    if kind == "text":
        cells = [len(str(cell)) for cell in column.dropna().head(_SAMPLED_ROWS)]
    else:
        sizes = column.dropna().astype(float).abs()
        largest = sizes[np.isfinite(sizes)].to_numpy().max(initial=0)
        cells = [len(f"-{largest:,.0f}") + 5 * (kind == "fraction")]
    return max(min(max(cells, default=0) + 2, _MOST_WIDTH), len(name) + 4, _LEAST_WIDTH)


def _write_sheet(page: Any, sheet: Sheet, style: Callable[..., Any]) -> None:
    table = sheet.table
    looks = []
    for k, (name, column) in enumerate(table.items()):
        is_prose = name in sheet.prose
        is_text = _kind(column) == "text"
        place = {"align": "left", "indent": 1, "text_wrap": is_prose} if is_text else {}
        looks.append(style(num_format=_number_format(column), **place))
        page.set_column(k, k, _PROSE_WIDTH if is_prose else _width(name, column))
    page.freeze_panes(1, sheet.frozen)
    page.autofilter(0, 0, len(table), table.shape[1] - 1)
    page.repeat_rows(0)
    page.set_landscape()
    _write_row(page, 0, table.columns, [style(**_HEADER)] * len(looks))
    cells = (column.astype(object).where(column.notna(), "") for _, column in table.items())
    for row, (lines, *values) in enumerate(zip(_line_counts(sheet), *cells, strict=True), 1):
        if lines > 1:  # not every spreadsheet fits a row to its wrapped text
            page.set_row(row, min(lines * _LINE_HEIGHT, _MOST_HEIGHT))
        _write_row(page, row, values, looks)


def _line_counts(sheet: Sheet) -> np.ndarray:
    """Estimate how many lines the prose of each row wraps into."""
    lengths = sheet.table.filter(sheet.prose).astype(str).fillna("").map(len).to_numpy(int)
    return np.ceil(lengths.max(axis=1, initial=1) / _PROSE_WIDTH)


def _write_row(page: Any, row: int, values: Iterable, looks: Sequence[Any]) -> None:
    """Write each cell by its own type, so that no text becomes a formula, a date or a link."""
    for column, (value, look) in enumerate(zip(values, looks, strict=True)):
        if isinstance(value, bool):
            page.write_boolean(row, column, value, look)
        elif isinstance(value, int | float) and abs(value) != np.inf:
            page.write_number(row, column, value, look)
        elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, unless it comes in pieces.
            page.write_rich_string(row, column, text[:1], text[1:2], text[2:], look)
        elif text:
            page.write_string(row, column, text, look)
