"""Tracks in rows: bedGraph, BED, peaks, points, and tables with a header."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import SAMPLED_LINES, Table
from relocus.core.read.columns import Address
from relocus.core.read.genes import gff_genes, is_gff
from relocus.core.read.intervals import (
    CHROM,
    END,
    NO_PLACE,
    is_strand,
    measured,
    place_columns,
    require_positions,
    require_rows,
    sound_intervals,
)
from relocus.core.read.records import Records, joined
from relocus.core.read.tables import table_blocks

# The columns of BED and of the formats that extend it.
_NAME, _SCORE, _STRAND, _SIGNAL_VALUE, _GAPPED_SIGNAL_VALUE = 3, 4, 5, 6, 12
_PEAK_COLUMNS = {
    ".narrowpeak": _SIGNAL_VALUE,
    ".broadpeak": _SIGNAL_VALUE,
    ".regionpeak": _SIGNAL_VALUE,
    ".gappedpeak": _GAPPED_SIGNAL_VALUE,
}
_BEDGRAPH = (".bedgraph", ".bdg", ".bg")
_PEAK_SIGNAL = "signal ?value|fold enrichment"
_VALUE = "value", "signal", "score"
_POSITION = "pos|position"
_BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


@dataclass(frozen=True)
class Layout:
    """How the columns of a track are to be read.

    Attributes
    ----------
    places
        The columns of ``chrom start end``, or of ``chrom position``.
    signal
        None stands for 1 in each row.
    has_features
        A peak or a BED feature says that there is nothing between it and the next, nor beyond.
    """

    places: list[int]
    signal: int | None
    has_features: bool = False
    has_peaks: bool = False


def read_signal_table(address: Address) -> tuple[Records, bool]:
    """Read rows with a ``value``, and tell whether the signal is 0 wherever there is none."""
    rest = table_blocks(address.source, one_track=True)
    first = next(rest)
    booleans = boolean_columns(first)
    first = _with_digits(first, booleans)
    blocks = chain([first], (_with_digits(block, booleans) for block in rest))
    if is_gff(first):
        genes = gff_genes(blocks, address)
        genes.rows["value"] = 1.0
        return genes, True
    layout = layout_of(first, address)
    if layout.signal is not None and not first.is_numeric(layout.signal, blank=True):
        first.numbers(layout.signal, "a value")  # which names the first that is none
    omissions = Omissions(str(address), "record")
    # MACS counts from 1 in its own table, unlike in its narrowPeak.
    closed = bool(first.find("pileup") and first.find("fold enrichment"))
    rows = joined(list(_rows(blocks, layout, omissions, closed=closed)))
    require_rows(rows, omissions)
    if layout.has_peaks:
        rows = _highest_summits(rows, omissions)
    is_meant = address.column or layout.signal in booleans
    if layout.has_features and not is_meant and _is_unused(rows["value"]):
        rows["value"] = 1.0
    rows = rows.reset_index(drop=True)
    records = Records(str(address), rows, omissions.left_out, preamble=first.preamble)
    return records, layout.has_features


def boolean_columns(table: Table) -> list[int]:
    """Find the columns in which most of the cells that are given say true or false."""
    top = replace(table, cells=table.cells.head(SAMPLED_LINES))
    given = {k: top.cells[k][~top.is_blank(k)].str.lower() for k in top.cells}
    return [k for k, words in given.items() if words.isin(_BOOLEANS).mean() > 0.5]


def _with_digits(table: Table, booleans: list[int]) -> Table:
    cells = table.cells.copy(deep=False)
    for k in cells.columns.intersection(booleans):
        cells[k] = cells[k].str.lower().replace(_BOOLEANS)
    return replace(table, cells=cells)


def _rows(
    blocks: Iterable[Table], layout: Layout, omissions: Omissions, *, closed: bool
) -> Iterable[pd.DataFrame]:
    for block in blocks:
        if len(layout.places) == 2:
            rows, table = _sound_points(block, layout.places, omissions)
        else:
            rows, table = sound_intervals(block, layout.places, omissions, closed=closed)
        signal = layout.signal
        yield rows.assign(value=1.0 if signal is None else signal_values(table, signal, omissions))


def _highest_summits(peaks: pd.DataFrame, omissions: Omissions) -> pd.DataFrame:
    doubtful = peaks[peaks["start"].duplicated(keep=False)]
    by_height = doubtful.sort_values("value", ascending=False, kind="stable")
    again = by_height.index[by_height.duplicated(["chrom", "start", "end"])].sort_values()
    omissions.add_lines(again, "a peak with several summits counts once")
    return peaks[~peaks.index.isin(again)]


def _is_unused(values: pd.Series) -> bool:
    """Tell whether a column has only what BED and peak files write for no value."""
    return bool(((values == 0) | (values == -1) | values.isna()).all())


def _sound_points(
    table: Table, columns: list[int], omissions: Omissions
) -> tuple[pd.DataFrame, Table]:
    chroms, places = table.categories(columns[0]), table.whole_numbers(columns[1])
    placed = (places >= 0) & (chroms != "")
    omissions.add_lines(table.cells.index[~placed], NO_PLACE)
    rows = {"chrom": chroms[placed], "position": places[placed].astype(np.int64)}
    return pd.DataFrame(rows), table.only(placed)


def signal_values(table: Table, column: int, omissions: Omissions) -> np.ndarray:
    """Read a signal, with NaN where it is unknown. Cells that are no number are counted."""
    values = table.numbers(column, "a value", strict=False)
    unknown = table.only(np.isnan(values))
    omissions.add_lines(unknown.cells.index[~unknown.is_blank(column)], "the value is not a number")
    return values


def layout_of(table: Table, address: Address) -> Layout:
    points = _point_columns(table)
    places = points or place_columns(table)
    require_positions(table, places[1:], "chrom, start and end")
    chosen = address.chosen(table)
    if chosen is None and _holds_links(table):
        raise InputError(f"{address} looks like pairs of intervals. Give it as links.")
    rest = measured(table, [k for k in table.cells if k not in places])
    numeric = [k for k in rest if table.is_numeric(k)]
    if rest and not numeric:  # or they would be taken for names, and the track for flat
        percent = table.cells[rest[0]].head(SAMPLED_LINES).str.fullmatch(r"-?[\d.,]+\s*%")
        table.require(~percent, "a number without its % sign", rest[0])
    peak = _peak_column(table, address)
    if chosen is not None or peak is not None:
        signal = peak if chosen is None else chosen
    elif table.header or points:
        signal = _named_signal(table, address, numeric)
    else:
        signal = _bed_signal(table, address, numeric)
    if points:
        return Layout(places, signal if signal is not None else (rest or [table.cells.shape[1]])[0])
    has_names = bool(rest) and rest[0] != signal and rest[0] not in numeric
    is_bed = signal == _SCORE and address.suffix == ".bed" and not table.header
    is_bed |= is_strand(table, _STRAND) or bool(set(table.find("name")) - {signal})
    has_peaks = peak is not None
    return Layout(places, signal, signal is None or has_names or is_bed or has_peaks, has_peaks)


def _peak_column(table: Table, address: Address) -> int | None:
    """Find the signalValue of a file of peaks, or give None if this is no such file."""
    if table.header:  # bioframe calls it fc
        named = table.find(_PEAK_SIGNAL) or (table.find("log10p") and table.find("fc"))
        # Peaks that are read with the names of a long BED are told by their values, below.
        if named or table.find("thick ?start") != [_SIGNAL_VALUE]:
            return named[0] if named else None
    declared = re.search(r"(?im)^track .*\btype=(\w+)", table.preamble)
    kind = f".{declared[1].lower()}" if declared else address.suffix
    if (column := _PEAK_COLUMNS.get(kind)) in table.cells:
        return column
    # ENCODE names its peaks .bed. They have a signal where a long BED has its thickStart.
    if not is_strand(table, _STRAND) or not table.is_numeric(_SIGNAL_VALUE):
        return None
    starts, thick_starts = table.whole_numbers(1), table.whole_numbers(_SIGNAL_VALUE)
    if ((thick_starts == 0) | (thick_starts >= starts)).mean() < 0.9:
        if table.cells.shape[1] < 9 and not address.column:  # neither BED nor peaks
            raise address.ambiguity(table, "value", [_SCORE, _SIGNAL_VALUE])
        return _SIGNAL_VALUE
    is_gapped = table.cells.shape[1] == 15 and all(map(table.is_numeric, range(12, 15)))
    return _GAPPED_SIGNAL_VALUE if is_gapped else None


def _named_signal(table: Table, address: Address, numeric: list[int]) -> int | None:
    """Take the column that is named as a signal, or else the only one with numbers."""
    named = [
        k for pattern in _VALUE for k in table.find(pattern) if table.is_numeric(k, blank=True)
    ]
    if not named and len(numeric) > 1:
        raise address.ambiguity(table, "value", numeric)
    return next(iter(named or numeric or table.find(*_VALUE)), None)


def _bed_signal(table: Table, address: Address, numeric: list[int]) -> int | None:
    """Take a bedGraph's fourth column, or a BED's fifth."""
    if address.suffix in _BEDGRAPH and _NAME in table.cells:
        return _NAME
    if table.cells.shape[1] == 4:
        return _NAME if table.is_numeric(_NAME, blank=True) else None
    if _NAME in numeric and not is_strand(table, _STRAND):
        is_bed = address.suffix == ".bed" and table.is_whole(_NAME) and _SCORE in numeric
        if not is_bed:  # the fourth column may be a name or a signal
            raise address.ambiguity(table, "value", numeric)
    return _SCORE if _SCORE in numeric else None


def _holds_links(table: Table) -> bool:
    if table.cells.shape[1] < 6 or not (table.is_numeric(4) and table.is_numeric(5)):
        return False
    top = table.cells.head(SAMPLED_LINES)
    return bool((top[0] == top[3]).mean() >= 0.5) and table.is_whole(4) and table.is_whole(5)


def _point_columns(table: Table) -> list[int]:
    """Find the chromosome and the position, if values are at points and not over intervals."""
    if table.find(END) or table.cells.shape[1] < 3:
        return []
    if position := table.find(_POSITION):
        chrom = table.find(CHROM)
        return [chrom[0], position[0]] if chrom else [0, 1]
    if table.cells.shape[1] > 3:
        return []
    are_ends = table.whole_numbers(2) >= table.whole_numbers(1)
    are_fractions = table.cells[2].head(SAMPLED_LINES).str.match(r"-?0[.,]")
    is_points = table.is_numeric(2) and (are_ends.mean() < 0.5 or are_fractions.any())
    return [0, 1] if is_points else []
