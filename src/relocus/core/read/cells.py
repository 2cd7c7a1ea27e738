"""A table's cells as names, numbers and positions, however people write them."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relocus.core.base.errors import InputError

SAMPLED_LINES = 200
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", ".")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?\.?\d[\d,.' \xa0\u202f]*(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = "[0-9]{1,3}(?:[,.' \xa0\u202f][0-9]{3})+"
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_PLAIN_NUMBER_ADVICE = ", with a point for decimals and no mark for thousands"


@dataclass(frozen=True, eq=False)
class Table:
    """A table holds its cells as text, and converts a column on request.

    Attributes
    ----------
    cells
        The rows of data, stripped and indexed by their line in the file; columns count from 0.
    header
        Each column's name as lower-case words, such as "x um" for ``X_(um)``; empty if it has none.
    preamble
        The titles and comments above the data.
    margin
        How many empty columns were dropped from its left.
    """

    name: str
    cells: pd.DataFrame
    header: tuple[str, ...]
    preamble: str
    margin: int = 0

    def find(self, *patterns: str) -> list[int]:
        """Find the columns whose whole name fits a pattern, trying ``patterns`` in order."""
        for pattern in patterns:
            if found := [k for k, name in enumerate(self.header) if re.fullmatch(pattern, name)]:
                return found
        return []

    def axes(self) -> list[list[int]]:
        """Find the columns named x, y and z, with or without a unit."""
        return [self.find(axis, rf"{axis} (in )?\w+") for axis in "xyz"]

    def only(self, rows: np.ndarray) -> Table:
        return replace(self, cells=self.cells[rows])

    def texts(self, column: int, what: str) -> np.ndarray:
        texts = self._column(column)
        self.require(texts != "", what, column)
        return texts.to_numpy(object)

    def categories(self, column: int) -> pd.Categorical:
        """Read a column of few distinct texts, such as chromosomes. Its cells may be empty."""
        coded = pa.chunked_array(_arrow(self._column(column))).dictionary_encode().combine_chunks()
        names = pd.Index(coded.dictionary, TEXT)
        return pd.Categorical.from_codes(coded.indices.to_numpy(), names, validate=False)

    def is_blank(self, column: int) -> np.ndarray:
        """Mark the cells of a column that are empty, or say that they are missing."""
        return self._column(column).str.lower().isin(_MISSING).to_numpy()

    def is_numeric(self, column: int, *, blank: bool = False) -> bool:
        """Tell whether a column holds numbers. ``blank`` is the answer for an empty one.

        Only the first rows are judged, so that a later typing error is reported as one.
        """
        given = self._sample(column)
        if given.empty:
            return blank
        return sum(map(is_number, given)) > len(given) / 2

    def is_whole(self, column: int) -> bool:
        """Tell whether the first rows of a column could be positions."""
        given = self._sample(column)
        whole = given.str.fullmatch(rf"(?i)\+?\d+([.,]0*)?|{_GROUPED}|\d([.,]\d+)?e\+?\d+")
        decimals = given.str.fullmatch(r"\d{1,3}[.,]\d{3}(?<!00)")  # more likely than thousands
        return bool((whole & ~decimals).sum() > 0.9 * len(given))

    def _sample(self, column: int) -> pd.Series:
        texts = self._column(column).head(SAMPLED_LINES)
        return texts[~texts.str.lower().isin(_MISSING)].astype(object)

    def numbers(self, column: int, what: str, *, strict: bool = True) -> np.ndarray:
        """Read a column as finite values, with NaN for cells that are empty or missing.

        Any other text is refused if ``strict``, and is otherwise NaN too.
        """
        texts = self._column(column)
        values = _parsed(texts)
        if (odd := ~np.isfinite(values)).any():
            values[odd] = self._spelled_numbers(column, texts[odd], what)
            values[np.isinf(values)] = np.nan
            if strict:
                unread = self.only(np.isnan(values))
                unread.require(unread.is_blank(column), what, column)
        if _may_be_grouped(values):
            marked = texts[texts.str.contains("[.,]")]
            if marked.str.fullmatch(_GROUPED).all():
                self.require(pd.Series(False, marked.index), what + _PLAIN_NUMBER_ADVICE, column)
        return values

    def _spelled_numbers(self, column: int, texts: pd.Series, what: str) -> np.ndarray:
        """Read numbers with a decimal comma, grouped digits or a typeset minus sign."""
        texts = texts.str.replace("\N{MINUS SIGN}", "-")
        texts = texts.str.replace("[' \xa0\u202f]", "", regex=True)
        if self._comma_is_decimal(column, texts[texts.str.contains(",")], what):
            grouped = texts.str.contains(r"\..*,")
            texts = texts.mask(grouped, texts.str.replace(".", "")).str.replace(",", ".")
        else:
            texts = texts.str.replace(",", "")
        return _parsed(texts)

    def _comma_is_decimal(self, column: int, commas: pd.Series, what: str) -> bool:
        """Tell whether commas mark decimals or thousands: for 1,234, other cells must show."""
        if not commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all():
            return True
        if commas.empty or self._column(column).str.contains(r"\.|,.*,").any():
            return False
        others = pd.Series(self.cells.head(SAMPLED_LINES).to_numpy().ravel())
        if not others.str.fullmatch(r"\d{6,}|-?(0,\d+|\d+,(\d\d?|\d{4,}))").any():
            self.require(pd.Series(False, commas.index), what + _PLAIN_NUMBER_ADVICE, column)
        return True

    def positions(self, column: int, what: str) -> np.ndarray:
        """Read a column as whole numbers of base pairs, whose digits may be grouped."""
        values = self.whole_numbers(column)
        self.require(values >= 0, what, column)
        return values.astype(np.int64, copy=False)

    def whole_numbers(self, column: int) -> np.ndarray:
        """Read a column as `positions` does, but with NaN for a cell that is no whole number."""
        return whole_numbers(self._column(column))

    def require(self, right: pd.Series | np.ndarray, what: str, column: int) -> None:
        """Refuse the table at the first row that is not ``right``."""
        if not right.all():
            lines = right.index if isinstance(right, pd.Series) else self.cells.index
            line = lines[np.argmin(right)]
            got = self._column(column)[line][:40]
            if isinstance(line, tuple):  # the cells of a matrix, stacked into one column
                line = f"{line[0]}, column {line[1]}"
            raise InputError(f"{self.name}, line {line}: expected {what}; got {got!r}.")

    def require_no_empty_column(self) -> None:
        """Refuse an empty column, which would shift a layout that goes by column order."""
        if empty := [k for k in self.cells if (self._column(k) == "").all()]:
            raise InputError(
                f"{self.name}: column {self.margin + empty[0] + 1} is empty. Delete it."
            )

    def lacks(self, what: str) -> NoReturn:
        named = f"Its columns are {', '.join(self.header)}" if self.header else "It has no header"
        raise InputError(f"{self.name} needs {what}. {named}.")

    def _column(self, column: int) -> pd.Series:
        if column not in self.cells:
            return pd.Series("", self.cells.index, TEXT)
        return self.cells[column]


def _may_be_grouped(values: np.ndarray) -> bool:
    """Tell whether values could be counts like 12, 870 and 1.204, with a mark for thousands."""
    if ((values > 0) & (values < 1)).any() or (values == np.floor(values)).all():
        return False
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    whole = np.count_nonzero(sizes == np.floor(sizes))
    partly_whole = len(sizes) / 5 < whole < len(sizes) - 2
    return bool(partly_whole and sizes.min() >= 1 and sizes.max() < 1000)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def whole_number(text: str) -> int | None:
    """Read ``100000``, ``100,000``, ``100000.0`` or ``1e+05``; give None for other text."""
    if re.fullmatch("[0-9]{1,15}", text):
        return int(text)
    value = whole_numbers(pd.Series([text], dtype=TEXT))[0]
    return int(value) if value >= 0 else None


def whole_numbers(texts: pd.Series) -> np.ndarray:
    """Read whole numbers, whose digits may be grouped, with NaN for any other text."""
    cells = _arrow(texts)
    if pc.all(pc.ascii_is_decimal(cells)).as_py():
        with suppress(pa.ArrowInvalid):  # too many digits
            if (values := _writable(pc.cast(cells, pa.int64()))).max() < 2**53:
                return values
    texts = texts.mask(texts.str.fullmatch(_GROUPED), texts.str.replace(r"\D", "", regex=True))
    values = _parsed(texts.str.replace(",", "."))
    values[(np.abs(values) >= 2**53) | (values != values.round())] = np.nan
    return values


def _parsed(texts: pd.Series) -> np.ndarray:
    """Read plain numbers, with NaN for any other text."""
    cells = _arrow(texts)
    try:
        values = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        plain = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, None)
        values = pc.cast(pc.ascii_ltrim(plain, "+"), pa.float64())
    return _writable(values)


def _writable(values: pa.Array) -> np.ndarray:
    return np.require(values.to_numpy(zero_copy_only=False), requirements="W")


def _arrow(texts: pd.Series) -> pa.Array:
    return pa.array(texts.astype(TEXT))
