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
_UNIT = re.compile(
    rf"\b(?:(?P<um>{_MICROMETRES})|(?P<nm>nm|nanomet(?:er|re)s?)|(?P<px>px|pixels?|voxels?))\b"
)
_MOST_REPEATED = 0.1
_LEAST_RUN = 3
_LEAST_NANOMETRES = 20  # no trace is this many micrometres wide, or under this many nanometres


def read_spots(source: Source, probes: Source | None, unit: str, prefer: str) -> Spots:
    """Read the spots of chromatin traces, in micrometres.

    ``unit`` is that of the file, or "auto". A table with positions in several assemblies gives
    those in ``prefer``.
    """
    table = read_table(source)
    axes = table.axes()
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
    coordinates = {
        axis: table.numbers(found[0], "a coordinate")
        for axis, found in zip("xyz", axes, strict=True)
    }
    spots = places.assign(trace=_trace_names(table, trace[0], places), **coordinates)
    spots = spots.dropna()[["trace", "chrom", "start", "end", "x", "y", "z"]]
    at_origin = (spots[["x", "y", "z"]] == 0).all(axis=1)
    if spots["start"][at_origin].nunique() > 1:  # a mark for missing, unless traces start there
        spots = spots[~at_origin].copy()
    if unit == "auto":
        unit = _unit(table, table.header[axes[0][0]], spots)
    if unit == "nm":
        spots[["x", "y", "z"]] /= 1000
    return Spots(spots, assembly, unit)


def _trace_names(table: Table, column: int, places: pd.DataFrame) -> pd.Series:
    """Name each row's trace uniquely: some files number afresh in each cell or field of view."""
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
    """Return each row's interval, and the assembly that the table names for it."""
    starts, ends = (
        {named_assembly(table.header[k]): k for k in reversed(table.find(pattern))}
        for pattern in (START, END)
    )
    offered = sorted(starts.keys() & ends.keys())
    if len(offered) > 1 and prefer not in offered and "" not in offered:
        raise InputError(
            f"{table.name} has positions in {' and '.join(offered)}. Name the assembly to use."
        )
    fallback = offered[0] if offered else ""
    assembly = prefer if prefer in offered else fallback
    if offered and table.find(CHROM):
        places = intervals_at(table, table.find(CHROM)[0], starts[assembly], ends[assembly])
    else:
        places = intervals_of(table)[0]
    stated = re.findall(r"(?im)^##genome_assembly.*", table.preamble)
    if not stated:
        stated = [table.cells[k].iloc[0] for k in table.find("genome|(genome )?(assembly|build)")]
        titles = table.preamble.splitlines()
        stated += titles[:-1] if table.header else titles
    names = {named_assembly(text) for text in stated} - {""}
    return places, assembly or (names.pop() if len(names) == 1 else "")


def _probe_places(table: Table, probes: Source, prefer: str) -> tuple[pd.DataFrame, str]:
    if not (column := table.find(*_PROBE)):
        table.lacks("a column named probe, to match it with the probes")
    names = _probe_keys(table.texts(column[0], "a probe"))
    if isinstance(probes, str) and re.fullmatch(r"[^:/\\]+:\s*\d[^:/\\]*", probes):
        return _tiled(table, column[0], probes), ""
    lists = {}
    for sheet in read_tables(probes):
        places, assembly = _places(sheet, prefer)
        own = sheet.find(*_PROBE)
        if not own and not sheet.header:
            _, own = intervals_of(sheet)
        ids = sheet.texts(own[0], "a probe") if own else _row_numbers(sheet)
        chroms = places["chrom"].map(bare_name).to_numpy()
        for chrom, rows in places.set_index(_probe_keys(ids)).groupby(chroms):
            lists[chrom] = rows, assembly
    joined = pd.concat([rows for rows, _ in lists.values()])
    if joined.index.is_unique:
        fitting = [(joined, assembly)] if names.isin(joined.index).all() else []
    else:  # numbered afresh on each chromosome, so only a full match tells which one is meant
        fitting = [
            (rows, assembly)
            for rows, assembly in lists.values()
            if set(rows.index) == set(names) and rows.index.is_unique
        ]
    if len(fitting) != 1:
        raise InputError(
            f"The {names.nunique()} probes of {table.name} are not those of exactly one chromosome "
            f"in {sheet.name.partition(', sheet')[0]}. Give a table that lists each of them once."
        )
    rows, assembly = fitting[0]
    return rows.loc[names].reset_index(drop=True), assembly


def _row_numbers(sheet: Table) -> np.ndarray:
    """Number unnamed probes by their rows, unless an index shows that those were reordered."""
    if 0 in sheet.find("|x|unnamed 0|index") and sheet.is_whole(0):
        rising = np.diff(sheet.positions(0, "a row's number"), prepend=-1) > 0
        if not rising.all():
            sheet.lacks("a column named probe: its rows are numbered, but not in that order")
    return 1 + np.arange(len(sheet.cells))


def _probe_keys(names: np.ndarray) -> pd.Index:
    """Put the names of probes into the form in which 7, 07 and 7.0 are one name."""
    codes, distinct = pd.factorize(names)
    plain = pd.Index(distinct).astype(str).str.lower()
    return plain.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)[codes]


def _tiled(table: Table, column: int, text: str) -> pd.DataFrame:
    """Give each spot the interval of its probe, for probes that tile a region evenly."""
    region = named_region(text)
    numbers = table.positions(column, "a probe's number")
    numbers -= min(1, numbers.min())
    starts, ends = (
        region.start + (region.end - region.start) * each // (numbers.max() + 1)
        for each in (numbers, numbers + 1)
    )
    return pd.DataFrame({"chrom": region.chrom, "start": starts, "end": ends})


def _unit(table: Table, column_name: str, spots: pd.DataFrame) -> str:
    """Take the unit from x's column name, the metadata or the titles, or else the traces' size."""
    declared = re.findall(r"(?im)^##xyz_unit\W+(.*)", table.preamble)
    stated = _units_in([column_name, *declared])
    if (stated and stated[0] == "px") or (declared and not stated):
        raise InputError(f"{table.name} is not in nm or micrometres. Convert it, or name the unit.")
    if not stated:
        titles = [line for line in table.preamble.splitlines() if not line.startswith("#")]
        stated = [unit for unit in _units_in(titles) if unit != "px"]
    if stated:
        return stated[0]
    width = spots.groupby(["trace", "chrom"])[["x", "y", "z"]].std().max(axis=1).median()
    return "nm" if width > _LEAST_NANOMETRES else "um"


def _units_in(texts: list[str]) -> list[str]:
    """List the first unit that each text names, if any, as "um", "nm" or "px"."""
    found = (_UNIT.search(text.lower()) for text in texts)
    return [match.lastgroup for match in found if match and match.lastgroup]
