"""Chromatin traces: 4DN FOF-CT, pyHiM, and tables of spots with or without a probe table."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import agreed_assembly, named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, bare_name, listed, named_region
from relocus.core.model.omissions import Omissions
from relocus.core.model.traces import Spots
from relocus.core.read.cells import Table
from relocus.core.read.intervals import CHROM, END, START, intervals_at, intervals_of
from relocus.core.read.missing_codes import CODED, XYZ, is_coded
from relocus.core.read.tables import Source, read_table, read_tables

_TRACE = (
    r"trace( ?id)?",
    r".*\btrace.*",
    r".*\bchromosome (index|id)|serial .*|(.* )?copy( .*)?",
    r"homolog(ue)?( .*)?",
)
_PROBE = (
    r".*\b(tad|probe|segment|locus|readout|hybe?|barcode)( ?(id|index|number|name))?",
    r"id( .*)?|name",
)
_HOLDER = r"(experiment|fov|field of view|roi|cell)( (id|number))?"
_RANGE_COLUMN = r"(genomic )?(coordinates?|locus|region|position|interval)( \w+\d)?"
_RANGE = r"^(.+):\s*([\d,]+)\s*-\s*([\d,]+)$"
_NO_TRACE = ["-1", "-1.0"]
_NO_CHROMOSOME = "xxxxx"  # pyHiM's, until its barcodes are given their places
_MICROMETRES = r"[uµμ]m|microns?|micromet(?:er|re)s?"
_UNIT = re.compile(
    rf"\b(?:(?P<um>{_MICROMETRES})|(?P<nm>nm|nanomet(?:er|re)s?)|(?P<px>px|pixels?|voxels?))\b"
)
_MOST_REPEATED = 0.1
_LEAST_RUN = 3
_LEAST_NANOMETRES = 20  # no trace is this many micrometres wide, or under this many nanometres


def read_spots(source: Source, probes: Source | None, unit: str, stated: str, prefer: str) -> Spots:
    """Read the spots of chromatin traces, in micrometres.

    ``unit`` is that of the file, or "auto", and ``stated`` the assembly that the user names, or "".
    A table with positions in several assemblies gives those in that one, or else in ``prefer``.
    """
    table = read_table(source)
    axes = [found[0] for found in table.axes() if found]
    if len(axes) < len(XYZ) or not (trace := table.find(*_TRACE)):
        table.lacks("columns named trace, x, y and z")
    omissions = Omissions(table.name, "spot")
    untraced = table.is_blank(trace[0]) | np.isin(table.cells.get(trace[0], ""), _NO_TRACE)
    if untraced.all():
        raise InputError(
            f"No spot of {table.name} belongs to a trace. Link them into traces first."
        )
    omissions.add_lines(table.cells.index[untraced], "they belong to no trace")
    table = table.only(~untraced)
    if probes is not None:
        places, assembly = _probe_places(table, probes, stated or prefer, omissions)
    elif _has_places(table):
        places, assembly = _places(table, stated or prefer)
    else:
        raise InputError(
            f"{table.name} does not say where its probes lie in the genome. Give a probe table, "
            "or the region that they tile, such as chr21:20,000,032-21,950,032."
        )
    if stated and assembly not in ("", stated):
        raise InputError(f"The files say that the probes are on {assembly}, not {stated}.")
    coordinates = {a: table.numbers(k, "a coordinate") for a, k in zip(XYZ, axes, strict=True)}
    spots = places.assign(trace=_trace_names(table, trace[0], places), **coordinates)
    spots = spots[["trace", "chrom", "start", "end", *XYZ]].set_axis(table.cells.index)
    spots = _located(spots, omissions)
    if unit == "auto":
        unit = _unit(table, table.header[axes[0]], spots)
    if unit == "nm":
        spots[XYZ] /= 1000
    # What traces say of positions that they do not hold themselves is the weakest evidence.
    return Spots(spots, stated or assembly or _stated_assembly(table), unit, omissions.left_out)


def _located(spots: pd.DataFrame, omissions: Omissions) -> pd.DataFrame:
    """Keep the spots that have coordinates. They are indexed by their lines."""
    empty = spots[XYZ].isna().any(axis=1)
    omissions.add_lines(spots.index[empty], "they have no coordinates")
    chains = spots.groupby(["trace", "chrom"]).ngroup()
    ordered = spots.assign(chain=chains, locus=spots["start"])[~empty]
    ordered = ordered.sort_values(["chain", "locus"])
    coded = ordered.index[is_coded(ordered)].sort_values()
    omissions.add_lines(coded, CODED)
    located = spots[~empty].drop(coded)
    _count_unseen_probes(spots, located, omissions)
    return located


def _count_unseen_probes(probes: pd.DataFrame, seen: pd.DataFrame, omissions: Omissions) -> None:
    """Count the ``probes`` that are not among those ``seen``."""
    listed_probes, seen_probes = (
        pd.MultiIndex.from_frame(each[["chrom", "start", "end"]].drop_duplicates())
        for each in (probes, seen)
    )
    unseen = [Interval(*each) for each in listed_probes.difference(seen_probes)]
    omissions.add_names(unseen, "no trace has a spot for them", kind="probe")


def _trace_names(table: Table, column: int, places: pd.DataFrame) -> pd.Series:
    """Name each row's trace uniquely: some files number afresh in each cell or field of view."""
    names = pd.Series(table.texts(column, "a trace"))

    def reused(by: pd.Series) -> bool:
        return places.assign(trace=by).duplicated().mean() > _MOST_REPEATED

    for holder in table.find(_HOLDER):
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


def _has_places(table: Table) -> bool:
    if all(found := [table.find(pattern) for pattern in (CHROM, START, END)]):
        return table.cells.iloc[0].get(found[0][0]) != _NO_CHROMOSOME
    return _range_column(table) is not None


def _range_column(table: Table) -> int | None:
    """Find the column of places like chr2:1-50001, as Su et al. 2020 write them."""
    first = table.cells.iloc[0]
    found = (k for k in table.find(_RANGE_COLUMN) if re.match(_RANGE, first.get(k, "")))
    return next(found, None)


def _stated_assembly(table: Table) -> str:
    """Name the one assembly in a table's metadata, or else in its titles or a column of its own."""
    stated = re.findall(r"(?im)^#.*\bgenome_assembly\b.*", table.preamble)
    if not stated:
        columns = table.find("genome|(genome )?(assembly|build)")
        stated = [table.cells.iloc[0].get(k, "") for k in columns]
        titles = table.preamble.splitlines()
        stated += titles[:-1] if table.header else titles
    return agreed_assembly(stated)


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
    elif (column := _range_column(table)) is not None:
        parts = table.cells[column].str.extract(_RANGE)
        table.require(parts[0].notna(), "a range like chr2:1-50001", column)
        places = intervals_at(replace(table, cells=parts), 0, 1, 2)
        assembly = named_assembly(table.header[column])
    else:
        places = intervals_of(table)[0]
    return places, assembly or _stated_assembly(table)


def _probe_places(
    table: Table, probes: Source, prefer: str, omissions: Omissions
) -> tuple[pd.DataFrame, str]:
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
        unlisted = names.difference(joined.index)
        lacking = f" It lacks {listed(unlisted, 5)}." if len(unlisted) else ""
        raise InputError(
            f"The {names.nunique()} probes of {table.name} are not those of exactly one chromosome "
            f"in {sheet.name.partition(', sheet')[0]}.{lacking} Give a table that lists each of "
            "them once."
        )
    rows, assembly = fitting[0]
    places = rows.loc[names].reset_index(drop=True)
    _count_unseen_probes(rows[rows["chrom"].isin(places["chrom"].unique())], places, omissions)
    return places, assembly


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
    count = numbers.max() + 1
    length = region.end - region.start
    # Where some probes have no row, the last may have none either.
    if (seen := len(np.unique(numbers))) < count and 1 < length % count < count - 1:
        raise InputError(
            f"{table.name} has {seen:,} of the probes numbered up to {count:,}, and that many do "
            f"not tile {text} evenly. Give a probe table."
        )
    starts, ends = (region.start + length * each // count for each in (numbers, numbers + 1))
    return pd.DataFrame({"chrom": region.chrom, "start": starts, "end": ends})


def _unit(table: Table, column_name: str, spots: pd.DataFrame) -> str:
    """Take the unit from x's column name, the metadata or the titles, or else the traces' size."""
    declared = re.findall(r"(?im)^#.*\bxyz_unit\W+(.*)", table.preamble)
    stated = _units_in([column_name, *declared])
    if (stated and stated[0] == "px") or (declared and not stated):
        raise InputError(f"{table.name} is not in nm or micrometres. Convert it, or name the unit.")
    if not stated:
        titles = [line for line in table.preamble.splitlines() if not line.startswith("#")]
        stated = [unit for unit in _units_in(titles) if unit != "px"]
    width = spots.groupby(["trace", "chrom"])[XYZ].std().max(axis=1).median()
    if stated[:1] == ["nm"] and 0 < width < 1:
        raise InputError(
            f"{table.name} says nm, but its traces are {width:.2g} wide. Do its points mark "
            "thousands? Remove them, or name the unit."
        )
    if stated:
        return stated[0]
    return "nm" if width > _LEAST_NANOMETRES else "um"


def _units_in(texts: list[str]) -> list[str]:
    """List the first unit that each text names, if any, as "um", "nm" or "px"."""
    found = (_UNIT.search(text.lower()) for text in texts)
    return [match.lastgroup for match in found if match and match.lastgroup]
