"""Which column of an annotation is meant: by the user's ``file::column``, or the format's rule."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.names import column_names
from relocus.core.base.paths import unpacked_name
from relocus.core.read.cells import Table
from relocus.core.read.tables import Source


@dataclass(frozen=True, eq=False)
class Address:
    """A file or a table, with the column that the user chose in it, if any."""

    source: Source
    column: str = ""

    @classmethod
    def of(cls, given: Source) -> Self:
        if isinstance(given, pd.DataFrame):
            return cls(given)
        if not isinstance(given, str | PathLike):
            raise InputError(f"Give a file or a DataFrame; got {type(given).__name__}.")
        path, _, column = str(given).partition("::")
        return cls(path, column.strip())

    def __str__(self) -> str:
        return "The table" if isinstance(self.source, pd.DataFrame) else str(self.source)

    @property
    def suffix(self) -> str:
        if isinstance(self.source, pd.DataFrame):
            return ""
        return Path(unpacked_name(self.source).lower().removesuffix(".txt")).suffix

    def chosen(self, table: Table) -> int | None:
        """Find the user's column by its name, or else by its number from 1."""
        if not self.column:
            return None
        (name,) = column_names([self.column])
        if name and name in table.header:
            return table.header.index(name)
        width = table.cells.shape[1]
        if self.column.isdecimal() and 0 <= (k := int(self.column) - 1 - table.margin) < width:
            return k
        names = f"{listed(filter(None, table.header))}, or " if table.header else ""
        raise InputError(
            f"{self} has no column {self.column!r}. "
            f"Choose from {names}the numbers up to {table.margin + width}."
        )

    def ambiguity(self, table: Table, what: str, candidates: list[int]) -> InputError:
        """Word the refusal of a table in which no rule says which column is meant."""
        titles = dict(enumerate(table.header))
        names = [
            titles.get(k, "").replace(" ", "_") or str(table.margin + k + 1) for k in candidates
        ]
        remedy = f"Choose it with {self}::COLUMN"
        if isinstance(self.source, pd.DataFrame):
            remedy = f"Rename it to {what}"
        return InputError(
            f"{self} does not say which column is its {what}. {remedy}. "
            f"The candidates are {listed(names)}."
        )
