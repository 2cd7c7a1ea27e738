"""The samples of a study or a nucleus: from a sheet, a table, or a mapping of conditions."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.names import column_names, in_natural_order
from relocus.core.base.paths import PathLike
from relocus.core.model.design import Design
from relocus.core.model.sheet import Sheet
from relocus.core.read.given_maps import Maps, maps_by_condition
from relocus.core.read.map_file import MapFile
from relocus.core.read.sheet import SHEET_COLUMNS, SheetLayout, SheetSource, require_maps, sheet_of

type Samples = SheetSource | Mapping[Any, Maps]

_SAMPLE, _OTHER_NAMES = SHEET_COLUMNS["sample"]
_CELL = "cell|cells|cell (name|id|barcode)|barcodes?"
_COLUMNS = SHEET_COLUMNS | {
    "condition": ("conditions?", "cell ?type|cell line|group|cluster"),
}
_WANTED = (
    "a sheet has the columns sample, path and condition, and may have time, individual and batch"
)
_WANTED_OF_CELLS = "a table of cells has the columns cell and condition, and may have individual"
_CONTROL = r"(wt|wild.?type|control|ctrl|untreated|mock|vehicle|dmso)"
_SECONDS = {
    "s|secs?|seconds?": 1,
    "mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|wks?|weeks?": 604_800,
    "mos?|months?": 2_629_800,
    "y|yrs?|years?": 31_557_600,
}
_TIME = f"(times?|time ?points?)( (in )?({'|'.join(_SECONDS)}))?"


def read_samples(samples: Samples) -> tuple[Design, list[str | MapFile]]:
    """Give the design, with each sample's path or converted map. No map is opened."""
    if isinstance(samples, Mapping):
        return maps_by_condition(samples)
    design = design_of(sample_sheet(samples))
    return design, design.samples["path"].tolist()


def sample_sheet(
    source: SheetSource, by: str | None = None, scool: PathLike | None = None
) -> Sheet:
    """Read a sheet, with the column ``by`` as its conditions, and sort it by sample.

    With an ``scool``, its rows are cells of that file.
    """
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".scool"):
        raise InputError(f"{source} holds cells. Give their table first, and this as the scool.")
    if isinstance(source, list | tuple):
        raise InputError('Name each map\'s condition, as in {"WT": "wt.cool", "KO": "ko.cool"}.')
    columns = _COLUMNS
    if by is not None:
        columns = {name: each for name, each in columns.items() if name != "condition"}
    if scool is None:
        columns = columns | {"sample": (_SAMPLE, _OTHER_NAMES, _CELL)}
        layout = SheetLayout(columns, ("path",), _WANTED)
    else:  # a column named sample then tells which tissue a cell came from
        columns = columns | {"sample": (_CELL, _SAMPLE, _OTHER_NAMES)}
        layout = SheetLayout(columns, ("sample",), _WANTED_OF_CELLS, os.fspath(scool))
    sheet = sheet_of(source, layout)
    timed = [name for name in sheet.table if re.fullmatch(_TIME, column_names([name])[0])]
    if by is None and "condition" not in sheet.table and not timed:
        raise InputError(
            f"{sheet.name} needs a column named condition: {layout.wanted}. "
            f"Its columns are {listed(sheet.table)}."
        )
    conditions = sheet.levels(by or ("condition" if "condition" in sheet.table else timed[0]))
    table = sheet.table.assign(condition=conditions)
    if timed:
        table["time"] = _times(sheet, timed[0])
        _require_one_time(table, sheet.name)
    order = sorted(table.index, key=lambda row: _by_name(table["sample"][row]))
    sheet = replace(sheet, table=table.loc[order].reset_index(drop=True))
    require_maps(sheet)
    return sheet


def condition_columns(source: SheetSource, scool: PathLike | None = None) -> list[str]:
    """List the columns of a sheet that could give its conditions, in place of the usual one."""
    sheet = sample_sheet(source, "sample", scool)
    table = sheet.table
    return [
        name
        for name in sheet.factors
        if table[name].nunique() > 1 and (table[name] != table["sample"]).any()
    ] + ["sample"]


def design_of(sheet: Sheet) -> Design:
    """Put the conditions in an order that no order of the rows can change.

    That is by time; then a control such as WT; then by number or name, with day2 before day10.
    """
    times = sheet.table.get("time", pd.Series(0, sheet.table.index))
    time_of = dict(zip(sheet.table["condition"], times, strict=True))

    def place(name: str) -> tuple:
        is_control = re.fullmatch(_CONTROL, name, re.IGNORECASE)
        number = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else np.inf
        return time_of[name], not is_control, number, _by_name(name)

    return sheet.design("condition", sorted(time_of, key=place))


def _by_name(name: str) -> tuple[str, str]:
    return in_natural_order(name.casefold()), name


def _times(sheet: Sheet, column: str) -> np.ndarray:
    """Read times such as 2, 30 min or day 4. Mixed units are given in the shortest of them."""
    values = sheet.column(column)
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float)
    texts = values.str.lower().str.replace("\N{MINUS SIGN}", "-")
    if texts[texts.str.contains("[1-9]")].str.match(r"[a-z]+-\d").all():  # day-2 is then day 2
        texts = texts.str.replace("-", " ")
    parts = texts.str.extract(r"^([a-z]*)[ _]*([-+]?\d+(?:[.,]\d+)?)[ _]*([a-z]*)$")
    numbers = parts[1].str.replace(",", ".").astype(float)
    units = parts[0] + parts[2]
    if units.str.fullmatch("h|hrs?|hours?").any():  # beside days alone, m may be months
        units = units.replace("m", "min")
    is_zero = numbers == 0  # which needs no unit
    seconds = pd.Series(1.0, units.index)
    if units[~is_zero].nunique() > 1:
        seconds = units.map(_seconds_in).mask(is_zero, np.inf)
    if (unread := parts[1].isna() | seconds.isna()).any():
        raise InputError(
            f"{sheet.name} gives the time {values[unread.idxmax()]!r} for "
            f"{sheet.samples[unread.argmax()]}. Give every time as a number, in one unit."
        )
    return (numbers * seconds.mask(is_zero, 0) / seconds.min()).to_numpy()


def _seconds_in(unit: object) -> float:
    return next((n for words, n in _SECONDS.items() if re.fullmatch(words, str(unit))), np.nan)


def _require_one_time(table: pd.DataFrame, name: str) -> None:
    for condition, times in table.groupby("condition")["time"].unique().items():
        if len(times) > 1:
            raise InputError(
                f"In {name}, {condition} has the times {listed(f'{t:g}' for t in sorted(times))}. "
                "A condition has one time: give each time a condition of its own, or choose the "
                "times as the conditions with by."
            )
