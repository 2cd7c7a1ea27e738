"""Putting a track onto the bins of a structure, by its coordinates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.paths import existing, unpacked_name
from relocus.core.model.bins import Bins
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.read.bigwig import bigwig_lengths, bigwig_rows
from relocus.core.read.columns import Address
from relocus.core.read.grids import is_workbook
from relocus.core.read.records import Records
from relocus.core.read.signal_tables import read_signal_table
from relocus.core.read.tables import Source
from relocus.core.read.text import BIGWIG, first_bytes
from relocus.core.read.wig import is_wig, read_wig

_COMPLETE = 0.75  # of the bases from a track's first record to its last
_ROWS_AT_ONCE = 100_000  # few enough for the temporaries to stay in the processor's cache


class NoValuesError(InputError):
    """A track is sound, but says nothing about these loci."""


def source_name(source: Source, of_table: str = "track") -> str:
    """Return a file's name without its endings, and with the column that was chosen."""
    address = Address.of(source)
    if isinstance(address.source, pd.DataFrame):
        return of_table
    return "_".join(filter(None, [Path(unpacked_name(address.source)).stem, address.column]))


class TrackFile:
    """A track is read once, and then put onto the bins of any number of chromosomes.

    It is a bigWig, wig, bedGraph, BED, GTF or GFF3, a file of peaks, or a table of values.
    """

    def __init__(self, source: Source) -> None:
        address = Address.of(source)
        self.name = source_name(source)
        self.path = None
        self._is_bigwig = False
        self._gaps_are_zero = False
        if not isinstance(file := address.source, pd.DataFrame):
            # A bigWig is read as it is needed, perhaps by a worker in another folder.
            self.path = existing(file).absolute()
            self._is_bigwig = first_bytes(file).startswith(BIGWIG)
        has_steps = bool(self.path) and not self._is_bigwig
        has_steps = has_steps and not is_workbook(str(file)) and is_wig(str(file))
        if address.column and (self._is_bigwig or has_steps):
            raise InputError(
                f"{address} is a wig or bigWig, which has no columns to choose from. "
                f"Give it without ::{address.column}."
            )
        if self.path and self._is_bigwig:
            no_rows = pd.DataFrame(columns=["chrom", "start", "end", "value"])
            self._records = Records(str(address), no_rows, lengths=bigwig_lengths(self.path))
        elif has_steps:
            self._records = read_wig(str(file))
        else:
            self._records, self._gaps_are_zero = read_signal_table(address)

    def on_bins(self, chrom: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the mean signal in each bin, with NaN where the track says nothing.

        A sparse track leaves out its zeros. One that is nearly complete, or has negative values
        or points, leaves out what it could not measure.
        """
        rows = self._rows_on(chrom)
        if "position" in rows:
            rows = rows.dropna().sort_values("position")
            running = np.append(0, np.cumsum(rows["value"]))
            first, last = (np.searchsorted(rows["position"], edges) for edges in (starts, ends))
            return (running[last] - running[first]) / np.where(last > first, last - first, np.nan)
        if rows.empty:
            return np.full(len(starts), np.nan)
        is_signed = (rows["value"] < 0).any()
        has_points = np.any(rows.get("is_point", False))
        if not self._gaps_are_zero:  # peaks and features add up
            rows = _without_overlaps(rows)
        first, last = rows["start"].min(), rows["end"].max()
        complete = rows["end"].sum() - rows["start"].sum() > _COMPLETE * (last - first)
        is_unknown = rows["value"].isna()
        total, measured = _sums(rows[~is_unknown] if is_unknown.any() else rows, starts, ends)
        _, unknown = _sums(rows[is_unknown], starts, ends)
        if self._gaps_are_zero:
            known = ends - starts - unknown
        elif complete or is_signed or has_points:
            known = measured
        else:
            known = np.where((ends > first) & (starts < last), ends - starts, 0) - unknown
        return total / np.where(known > 0.5, known, np.nan)

    def on_all(self, all_bins: Sequence[Bins]) -> list[np.ndarray]:
        """Put the track onto each chromosome's bins, and refuse it if it touches none."""
        for bins in all_bins:
            self._records.check_assembly(bins.chrom, bins.chrom_lengths[0], bins.resolution)
        values = [self.on_bins(bins.chrom, bins.starts, bins.ends) for bins in all_bins]
        if all(np.isnan(each).all() for each in values):
            loci = listed(f"{bins.chrom}:{bins.starts[0]:,}-{bins.ends[-1]:,}" for bins in all_bins)
            raise NoValuesError(
                f"{self._records.source} was read, but has no values on the loci of {loci}. "
                f"It covers only {self._extent(all_bins[0].chrom)}."
            )
        return values

    def left_out(self, chroms: Sequence[str] = ()) -> tuple[LeftOut, ...]:
        """List the rows that were not used, and the chromosomes other than ``chroms``, if given."""
        omissions = Omissions(self._records.source, "chromosome")
        if chroms:
            used = {name for chrom in chroms for name in self._records.spellings(chrom)}
            others = [name for name in self._chromosomes if name not in used]
            omissions.add(len(others), "the result covers only " + listed(chroms, 5), others)
        return *self._records.left_out, *omissions.left_out

    def _rows_on(self, chrom: str) -> pd.DataFrame:
        if self.path and self._is_bigwig and (names := self._records.spellings(chrom)):
            return bigwig_rows(self.path, names[0])
        return self._records.on(chrom)

    def _extent(self, chrom: str) -> str:
        places = self._rows_on(chrom).filter(["start", "end", "position"]).to_numpy()
        if places.size:
            return f"{places.min():,}-{places.max():,} of {chrom}"
        return listed(self._chromosomes, 8)

    @property
    def _chromosomes(self) -> list[str]:
        return self._records.chromosomes or list(self._records.lengths)


def covered_bases(rows: pd.DataFrame, bins: Bins) -> np.ndarray:
    """Count the bases of each bin that any of the intervals covers."""
    if rows.empty:
        return np.zeros(len(bins))
    return _sums(_without_overlaps(rows.assign(value=1.0)), bins.starts, bins.ends)[1]


def _without_overlaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Cut records that overlap into pieces, each with the mean of the values known there."""
    starts, ends = rows["start"].to_numpy(), rows["end"].to_numpy()
    if (np.sort(starts, stable=True)[1:] >= np.sort(ends, stable=True)[:-1]).all():
        return rows
    edges, slots = np.unique(np.append(starts, ends), return_inverse=True)
    values = rows["value"]
    total, known, records = (
        np.bincount(slots, np.append(weights, -weights)).cumsum()[:-1]
        for weights in (values.fillna(0), values.notna() * 1, np.ones(len(rows)))
    )
    means = total / np.where(known > 0, known, np.nan)
    return pd.DataFrame({"start": edges[:-1], "end": edges[1:], "value": means})[records > 0]


def _sums(rows: pd.DataFrame, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Sum value times overlap, and the overlap alone, in each of the sorted, disjoint bins."""
    edges = np.unique([starts, ends])
    size = len(edges) + 1
    partial, level = np.zeros((2, 2, size))
    for begin in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows.iloc[begin : begin + _ROWS_AT_ONCE]
        values = some["value"].to_numpy()
        for column, sign in ("start", 1), ("end", -1):
            places = some[column].to_numpy()
            slots = np.searchsorted(edges, places, side="right")
            rest = np.append(edges, 0.0)[slots] - places
            partial += sign * np.array([np.bincount(slots, w, size) for w in (values * rest, rest)])
            level += sign * np.array([np.bincount(slots, w, size) for w in (values, None)])
    # Counting the open intervals keeps empty bins at exactly 0, and so tied.
    carried = np.where(level[1].cumsum() > 0, level.cumsum(axis=1), 0)
    between = partial[:, 1:-1] + carried[:, :-2] * np.diff(edges)
    return np.pad(between, [(0, 0), (0, 1)])[:, np.searchsorted(edges, starts)]
