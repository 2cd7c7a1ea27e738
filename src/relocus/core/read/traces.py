"""Chromatin traces: 4DN FOF-CT, plain tables of spots, and tables with a separate probe table."""

import re

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name, named_region
from relocus.core.model.traces import Spots
from relocus.core.read.cells import Table
from relocus.core.read.intervals import CHROM, END, START, intervals_at, intervals_of
from relocus.core.read.tables import Source, read_table, read_tables

_TRACE = r"trace( ?id)?", r".*\btrace.*", r".*\bchromosome (index|id)|serial .*|(.* )?copy( .*)?"
_PROBE = r".*\b(tad|probe|segment|locus|readout|hybe?)( ?(id|index|number|name))?", r"id( .*)?|name"
_MICROMETRES = r"[uµμ]m|microns?|micromet(?:er|re)s?"
_UNIT = re.compile(rf"\b(?:({_MICROMETRES})|(nm|nanomet(?:er|re)s?)|(px|pixels?|voxels?))\b")
_MOST_REPEATED = 0.1
_LEAST_RUN = 3
_LEAST_NANOMETRES = 20  # no trace is this many micrometres wide, or under this many nanometres


def read_spots(source: Source, probes: Source | None, unit: str, prefer: str) -> Spots:
    """``unit`` may be "auto". A table with positions in several assemblies gives ``prefer``'s."""
    table = read_table(source)
    axes = [found[:1] for found in table.axes()]
    if not all(axes) or not (trace := table.find(*_TRACE)):
        table.lacks("columns named trace, x, y and z")
    if probes is not None:
        places, assembly = _probe_places(table, probes, prefer)
    elif table.find(CHROM) and table.find(START) and table.find(END):
        places, assembly = _places(table, prefer)
    else:
        raise InputError(
            f"{table.name} does not say where its probes lie in the genome. Give a probe table, "
            "or the region that they tile, such as chr21:20,000,032-21,950,032."
        )
    coordinates = {a: table.numbers(k, "a coordinate") for a, (k,) in zip("xyz", axes, strict=True)}
    spots = places.assign(trace=_distinct(table, trace[0], places), **coordinates)
    spots = spots.dropna()[["trace", "chrom", "start", "end", "x", "y", "z"]]
    at_origin = (spots[["x", "y", "z"]] == 0).all(axis=1)
    if spots["start"][at_origin].nunique() > 1:  # a mark for missing, unless traces start there
        spots = spots[~at_origin].copy()
    unit = _unit(table, table.header[axes[0][0]], spots) if unit == "auto" else unit
    spots[["x", "y", "z"]] /= 1000 if unit == "nm" else 1
    return Spots(spots, assembly, unit)


def _distinct(table: Table, column: int, places: pd.DataFrame) -> pd.Series:
    """A name for each row's trace. Some files number them afresh in each cell or field of view."""
    names = pd.Series(table.texts(column, "a trace"))

    def reused(by: pd.Series) -> bool:
        return places.assign(trace=by).duplicated().mean() > _MOST_REPEATED

    for holder in table.find("(fov|field of view|cell)( id)?"):
        if reused(names):
            names = table.cells[holder].to_numpy(object) + "/" + names
    if reused(names):
        run = (names != names.shift()).cumsum()
        names = names + "." + run.groupby(names).rank("dense").astype(int).astype(str)
        if reused(names) or run.value_counts().median() < _LEAST_RUN:
            raise InputError(
                f"In {table.name}, traces have several spots for one probe. Give each copy of the "
                "chromosome a trace id of its own."
            )
    return names


def _places(table: Table, prefer: str) -> tuple[pd.DataFrame, str]:
    """Each row's interval, and the assembly that the table names for it."""
    starts, ends = (
        {named_assembly(table.header[k]): k for k in reversed(table.find(pattern))}
        for pattern in (START, END)
    )
    offered = sorted(starts.keys() & ends.keys())
    if len(offered) > 1 and prefer not in offered and "" not in offered:
        raise InputError(
            f"{table.name} has positions in {' and '.join(offered)}. Name the assembly to use."
        )
    assembly = prefer if prefer in offered else offered[0] if offered else ""
    if offered and table.find(CHROM):
        places = intervals_at(table, table.find(CHROM)[0], starts[assembly], ends[assembly])
    else:
        places = intervals_of(table)[0]
    stated = re.findall(r"(?im)^##genome_assembly.*", table.preamble) or [
        *(table.cells[k].iloc[0] for k in table.find("genome|(genome )?(assembly|build)")),
        *(line for line in table.preamble.splitlines()[: -1 if table.header else None]),
    ]
    names = {named_assembly(text) for text in stated} - {""}
    return places, assembly or (names.pop() if len(names) == 1 else "")


def _probe_places(table: Table, probes: Source, prefer: str) -> tuple[pd.DataFrame, str]:
    if not (column := table.find(*_PROBE)):
        table.lacks("a column named probe, to match it with the probes")
    names = _plain(table.texts(column[0], "a probe"))
    if isinstance(probes, str) and re.fullmatch(r"[^:/\\]+:\s*\d[^:/\\]*", probes):
        return _tiled(table, column[0], probes), ""
    lists = {}
    for sheet in read_tables(probes):
        places, assembly = _places(sheet, prefer)
        own = sheet.find(*_PROBE) or ([] if sheet.header else intervals_of(sheet)[1][:1])
        ids = sheet.texts(own[0], "a probe") if own else _row_numbers(sheet)
        chroms = places["chrom"].map(bare_name).to_numpy()
        for chrom, rows in places.set_index(_plain(ids)).groupby(chroms):
            lists[chrom] = rows, assembly
    joined = pd.concat([rows for rows, _ in lists.values()])
    if joined.index.is_unique:
        fitting = [(joined, assembly)] if names.isin(joined.index).all() else []
    else:  # numbered afresh on each chromosome, so only a full match tells which one is meant
        whole = (each for each in lists.values() if set(each[0].index) == set(names))
        fitting = [each for each in whole if each[0].index.is_unique]
    if len(fitting) != 1:
        raise InputError(
            f"The {names.nunique()} probes of {table.name} are not those of exactly one chromosome "
            f"in {sheet.name.partition(', sheet')[0]}. Give a table that lists each of them once."
        )
    return fitting[0][0].loc[names].reset_index(drop=True), fitting[0][1]


def _row_numbers(sheet: Table) -> np.ndarray:
    """Probes without names go by their rows, unless an index shows that those were reordered."""
    if 0 in sheet.find("|x|unnamed 0|index") and sheet.is_whole(0):
        rising = np.diff(sheet.positions(0, "a row's number"), prepend=-1) > 0
        if not rising.all():
            sheet.lacks("a column named probe: its rows are numbered, but not in that order")
    return 1 + np.arange(len(sheet.cells))


def _plain(names: np.ndarray) -> pd.Index:
    """The form in which 7, 07 and 7.0 are one name."""
    codes, distinct = pd.factorize(names)
    plain = pd.Index(distinct).astype(str).str.lower()
    return plain.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)[codes]


def _tiled(table: Table, column: int, text: str) -> pd.DataFrame:
    region = named_region(text)
    numbers = table.positions(column, "a probe's number")
    numbers -= min(1, numbers.min())
    starts, ends = (
        region.start + (region.end - region.start) * each // (numbers.max() + 1)
        for each in (numbers, numbers + 1)
    )
    return pd.DataFrame({"chrom": region.chrom, "start": starts, "end": ends})


def _unit(table: Table, column_name: str, spots: pd.DataFrame) -> str:
    declared = re.findall(r"(?im)^##xyz_unit\W+(.*)", table.preamble)
    titles = [line for line in table.preamble.splitlines() if not line.startswith("#")]
    stated = next(filter(None, (_UNIT.search(t.lower()) for t in (column_name, *declared))), None)
    if (stated and stated[3]) or (declared and not stated):
        raise InputError(f"{table.name} is not in nm or micrometres. Convert it, or name the unit.")
    stated = stated or next(
        (m for t in titles if (m := _UNIT.search(t.lower())) and not m[3]), None
    )
    if stated:
        return "um" if stated[1] else "nm"
    width = spots.groupby(["trace", "chrom"])[["x", "y", "z"]].std().max(axis=1).median()
    return "nm" if width > _LEAST_NANOMETRES else "um"
