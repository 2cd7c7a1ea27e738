"""Reading a sample sheet."""

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.paths import unpacked_name
from relocus.core.model.sheet import Sheet
from relocus.core.read.cells import Table
from relocus.core.read.given_maps import as_sheet_cell
from relocus.core.read.grids import whole_grids
from relocus.core.read.tables import HeadingError, Source, read_table

MAX_SAMPLES = 5000
SHEET_COLUMNS = {
    "sample": ("sample|samples|sample (name|id)", "name|id|library"),
    "path": ("path|paths|file ?path", "file( ?name)?|map|cooler"),
    "batch": ("batch|batches|batch (name|id|number)",),
    "individual": ("individuals?( id)?", "(donor|subject|patient)( id)?"),
    "condition": ("conditions?",),
}
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan")  # but none, null and - can name a treatment


type SheetSource = Source | Sheet


@dataclass(frozen=True)
class SheetLayout:
    """What one kind of sheet holds.

    Attributes
    ----------
    columns
        The patterns of each column's name, with the likeliest first.
    required, wanted
        The columns that must be there, and the words that say so.
    path
        The file of every sample, where the sheet names none.
    """

    columns: dict[str, tuple[str, ...]]
    required: tuple[str, ...]
    wanted: str
    path: str = ""

    @property
    def heading(self) -> str:
        names = dict.fromkeys(("sample", *self.required))
        return "|".join(pattern for name in names for pattern in self.columns[name])


_OF_COHORT = SheetLayout(
    SHEET_COLUMNS,
    required=("sample", "path", "batch"),
    wanted="a sheet has the columns sample, path and batch, and may have individual and condition",
)


def read_sheet(source: SheetSource) -> Sheet:
    """Read a cohort's CSV, TSV or Excel sheet, or table. Paths start at the sheet's folder."""
    sheet = sheet_of(source, _OF_COHORT)
    if len(sheet) < 2:
        raise InputError(f"{sheet.name} lists one sample, and a cohort needs more.")
    return sheet


def sheet_of(source: SheetSource, layout: SheetLayout) -> Sheet:
    """Read a sheet of any ``layout``. Without batches, the batch of every sample is ""."""
    if isinstance(source, Sheet):
        return source
    if isinstance(source, pd.DataFrame):
        source = source.map(as_sheet_cell)
    try:
        table = read_table(source, layout.heading)
    except HeadingError as error:
        raise InputError(f"{error} Give a row for each library: {layout.wanted}.") from error
    fitting = {name: table.find(*patterns) for name, patterns in layout.columns.items()}
    found = {name: columns[0] for name, columns in fitting.items() if columns}
    if missing := [name for name in layout.required if name not in found]:
        table.lacks(f"a column named {missing[0]}: {layout.wanted}")
    if twice := [name for name in table.header if name and table.header.count(name) > 1]:
        raise InputError(f"{table.name} has two columns named {twice[0]}. Rename one.")
    if len(table.cells) > MAX_SAMPLES:
        raise InputError(
            f"{table.name} lists {len(table.cells):,} samples, and the limit is {MAX_SAMPLES:,}."
        )
    folder = Path() if isinstance(source, pd.DataFrame) else Path(source).expanduser().parent
    columns = _samples_and_paths(table, found, folder, layout.path)
    for name in "batch", "individual", "condition":
        if name in layout.required or (name in found and _known(table, found[name]).notna().any()):
            columns[name] = _levels(table, name, found[name])
        elif name != "condition":
            columns[name] = columns["sample"] if name == "individual" else ""
    faults = {}
    for at, name in enumerate(name.replace(" ", "_") for name in table.header):
        is_other = name and name not in columns and at not in found.values()
        if is_other and (known := _known(table, at)).notna().any():
            columns[name] = known.to_numpy(object)
            try:
                if table.is_numeric(at):
                    columns[name] = table.numbers(at, f"a number for {name}")
                else:
                    _check_spelling(table, name, at)
            except InputError as error:
                faults[name] = str(error)
    return Sheet(
        name=table.name,
        table=pd.DataFrame(columns),
        faults=faults,
        commented=_commented_samples(source, table, found, layout),
    )


def _samples_and_paths(
    table: Table, found: dict[str, int], folder: Path, common_path: str
) -> dict[str, Any]:
    """Read each sample's name and path. In an .scool, a sample's name finds its cell."""
    if "sample" in found:
        samples = table.texts(found["sample"], "the sample")
    else:
        samples = _named_after(table.texts(found["path"], "the path"))
    if common_path:
        paths = [_absolute_path(common_path, Path())] * len(samples)
    else:
        paths = [_absolute_path(path, folder) for path in table.texts(found["path"], "the path")]
    paths = [
        f"{path}::/cells/{sample}" if path.lower().endswith(".scool") else path
        for sample, path in zip(samples, paths, strict=True)
    ]
    # A name becomes a file's, and some disks ignore case.
    for name, texts in ("sample", [each.casefold() for each in samples]), ("path", paths):
        if name in found:
            is_new = ~pd.Index(texts).duplicated()
            table.require(is_new, f"a {name} that no other row has", found[name])
    return {"sample": samples, "path": paths}


def _named_after(paths: np.ndarray) -> np.ndarray:
    """Name samples after their files, or by their whole paths if two files have one name."""
    stems = [PureWindowsPath(unpacked_name(path.partition("::")[0])).stem for path in paths]
    return np.array(stems, object) if pd.Index(stems).str.casefold().is_unique else paths


def require_maps(sheet: Sheet) -> None:
    """Refuse a sheet whose maps are not all there, which is quicker to see than most faults."""
    paths = sheet.table["path"].str.partition("::")[0]
    absent = paths[~paths.map(os.path.isfile)]
    if not absent.empty:
        more = (
            f" {len(absent):,} of its {len(sheet):,} maps are missing." if len(absent) > 1 else ""
        )
        raise InputError(
            f"There is no file {absent.iloc[0]}, which {sheet.name} lists for "
            f"{sheet.samples[absent.index[0]]}.{more}"
        )


def _commented_samples(
    source: Source, table: Table, found: dict[str, int], layout: SheetLayout
) -> tuple[str, ...]:
    """List the samples whose whole rows are comments, as one may well be named #wt1."""
    if isinstance(source, pd.DataFrame) or "path" not in found:
        return ()
    grid = dict(whole_grids(source, layout.heading))[table.name]
    rows = grid.drop(table.cells.index).iloc[:, table.margin :]
    is_filled = (rows.iloc[:, [found[name] for name in layout.required]] != "").all(axis=1)
    is_file = rows.iloc[:, found["path"]].str.contains(r"\.\w")  # and so not the header
    whole = rows.iloc[:, 0].str.startswith("#") & is_filled & is_file
    return tuple(rows.iloc[:, found.get("sample", found["path"])][whole])


def _absolute_path(path: str, folder: Path) -> str:
    """Make a path absolute, and mend the backslashes of a sheet written on Windows."""
    file, mark, group = path.partition("::")
    given = Path(file.replace("\\", "/")).expanduser()
    return f"{(folder / given).resolve()}{mark}{group}"


def _known(table: Table, at: int) -> pd.Series:
    """Return the texts of a column, with NaN where a cell says that it is unknown."""
    texts = table.cells.get(at, pd.Series("", table.cells.index))
    return texts.mask(texts.str.lower().isin(_UNKNOWN))


def _levels(table: Table, name: str, at: int) -> np.ndarray:
    texts = _known(table, at)
    table.require(texts.notna(), f"the {name}", at)
    _check_spelling(table, name, at)
    return texts.to_numpy(object)


def _check_spelling(table: Table, name: str, at: int) -> None:
    """Refuse B1 beside b1, or 1.0 beside 1, which would silently make two levels of one."""
    texts = _known(table, at).fillna("")
    plain = texts.str.normalize("NFKC").str.casefold().str.removesuffix(".0")
    first = texts.groupby(plain).transform("first")
    table.require(texts == first, f"the {name} spelled as in the rows above", at)
