"""Signal tracks and genes, and putting a track onto the bins of a structure by its coordinates."""

import re
from collections.abc import Sequence
from os import SEEK_END
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import same_chromosome
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.intervals import on_chromosome
from relocus.core.read.cells import Table
from relocus.core.read.intervals import CHROM, END, intervals_at, intervals_of, measured
from relocus.core.read.long_tables import LongTable
from relocus.core.read.tables import Source, read_table

_BIGWIG_MAGIC = b"\x26\xfc\x8f\x88"
# their columns in narrowPeak and broadPeak
_STRAND = 5
_SIGNAL_VALUE = 6
_VALUE = "signal ?value", "value", "signal", "score"
_MOST_FILLERS = 0.8  # a BED without scores has 0 or -1 for them
_COMPLETE = 0.75  # of the bases from a track's first record to its last


def source_name(source: Source) -> str:
    """Return a file's name without its endings."""
    if isinstance(source, pd.DataFrame):
        return "track"
    return Path(Path(source).name.removesuffix(".gz")).stem


class TrackFile:
    """A track is read once, and then put onto the bins of any number of chromosomes.

    It is a bigWig, bedGraph, BED, narrowPeak or broadPeak file, or a table of chrom, position and
    value.
    """

    def __init__(self, source: Source) -> None:
        self.name = source_name(source)
        self._source = source
        self._bigwig = None
        self._gaps_are_zero = False
        if isinstance(source, pd.DataFrame):
            self._rows = self._read(read_table(source))
        elif _is_bigwig(source):
            self._bigwig = existing(source)
        elif _is_bedgraph(long := LongTable(source)):
            self._rows = _bedgraph_rows(long)
        else:
            self._rows = self._read(read_table(source))

    def _read(self, table: Table) -> pd.DataFrame:
        if _holds_points(table):
            chrom, position, value = _point_columns(table)
            place = table.positions(position, "a position")
            return pd.DataFrame(
                {"chrom": table.texts(chrom, "a chromosome"), "position": place}
                | {"value": table.numbers(value, "a value")}
            )
        if _is_gtf(table):
            self._gaps_are_zero = True
            return _annotated_genes(table).assign(value=1.0)
        rows, rest = intervals_of(table)
        rest = measured(table, rest)
        numeric = [k for k in rest if table.is_numeric(k)]
        stranded = _STRAND in rest and table.cells[_STRAND].head(100).isin(["+", "-", "."]).all()
        is_peaks = stranded and _SIGNAL_VALUE in numeric and not _has_thick_start(table, rows)
        # A peak or a BED feature says that there is nothing between it and the next, nor beyond.
        self._gaps_are_zero = stranded or not numeric or numeric[0] != rest[0]
        named = table.find(*_VALUE)
        if is_peaks:
            named.append(_SIGNAL_VALUE)
        # In a stranded BED the fourth column is a name, even if it is a number.
        by_position = rest[1:2] if stranded else rest[:2]
        column = next((k for k in named + by_position if k in numeric), None)
        if column is not None and not named and not stranded:
            _require_one_signal(table, numeric)
        if column is None and rest:  # or they would be taken for names, and the track for flat
            percent = table.cells[rest[0]].str.fullmatch(r"-?[\d.,]+\s*%")
            table.require(~percent, "a number without its % sign", rest[0])
        values = np.ones(len(rows)) if column is None else table.numbers(column, "a value")
        is_filler = self._gaps_are_zero and np.mean(np.isin(values, (0, -1))) > _MOST_FILLERS
        return rows.assign(value=1.0 if is_filler else values)

    def on_bins(self, chrom: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the mean signal in each bin, with NaN where the track says nothing.

        A sparse track leaves out its zeros. One that is nearly complete, or has negative values,
        leaves out what it could not measure.
        """
        rows = self._bigwig_rows(chrom) if self._bigwig else on_chromosome(self._rows, chrom)
        if "position" in rows:
            rows = rows.dropna().sort_values("position")
            running = np.append(0, np.cumsum(rows["value"]))
            first, last = (np.searchsorted(rows["position"], edges) for edges in (starts, ends))
            return (running[last] - running[first]) / np.where(last > first, last - first, np.nan)
        if rows.empty:
            return np.full(len(starts), np.nan)
        unknown = rows[rows["value"].isna()].assign(value=1.0)
        first, last = rows["start"].min(), rows["end"].max()
        complete = (rows["end"] - rows["start"]).sum() > _COMPLETE * (last - first)
        if self._gaps_are_zero:
            counted = ends - starts
        elif complete or (rows["value"] < 0).any():
            counted = _integral(rows.assign(value=1.0), starts, ends)
        else:
            counted = np.where((ends > first) & (starts < last), ends - starts, 0)
        known = counted - _integral(unknown, starts, ends)
        return _integral(rows.dropna(), starts, ends) / np.where(known > 0.5, known, np.nan)

    def _bigwig_rows(self, chrom: str) -> pd.DataFrame:
        import oxbow

        assert self._bigwig is not None
        with self._bigwig.open("rb") as file:
            file.seek(-len(_BIGWIG_MAGIC), SEEK_END)
            if file.read() != _BIGWIG_MAGIC:  # the library would panic
                raise InputError(f"{self._bigwig} has no end mark; is it damaged?")
        bigwig = oxbow.from_bigwig(str(self._bigwig))
        kinds = {"start": np.int64, "end": np.int64, "value": float}
        if not (names := same_chromosome(chrom, bigwig.chrom_names)):
            return pd.DataFrame(columns=list(kinds))
        return bigwig.regions(names[0]).to_pandas()[list(kinds)].astype(kinds)

    def on_all(self, bins: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        """Put the track onto each chromosome's bins, and refuse it if it touches none."""
        values = [self.on_bins(*each) for each in bins]
        if all(np.isnan(each).all() for each in values):
            name = "The table" if isinstance(self._source, pd.DataFrame) else self._source
            chroms = ", ".join(chrom for chrom, _, _ in bins)
            raise InputError(f"{name} has no values on the loci of {chroms}.")
        return values


def _is_bigwig(source: PathLike) -> bool:
    with existing(source).open("rb") as file:
        return file.read(4) == _BIGWIG_MAGIC


def _is_bedgraph(table: LongTable) -> bool:
    """Tell whether a table is four bare columns, the last of numbers.

    Only such tracks have tens of millions of rows.
    """
    head = table.head
    if head is None or head.header or not head.cells.shape[1] == table.width == 4:
        return False
    return head.is_whole(1) and head.is_whole(2) and head.is_numeric(3)


def _bedgraph_rows(table: LongTable) -> pd.DataFrame:
    blocks = table.blocks(["text", "position", "end", "value"], blanks=True, signed=True)
    parts = [(*block.keys, block.values[:, 0]) for block in blocks]
    chroms, starts, ends, values = map(np.concatenate, zip(*parts, strict=True))
    del parts
    rows = {"chrom": pd.Categorical(chroms), "start": starts, "end": ends}
    return pd.DataFrame(rows | {"value": values.astype(float, copy=False)}, copy=False)


def _has_thick_start(table: Table, rows: pd.DataFrame) -> bool:
    """Tell whether the column of a peak's signal holds a long BED's thickStart instead."""
    thick = table.numbers(_SIGNAL_VALUE, "a number")
    return bool(((thick == 0) | (thick >= rows["start"])).all())


def _holds_points(table: Table) -> bool:
    """Tell whether a table gives values at single positions, and not over intervals."""
    if table.find(END) or len(table.cells.columns) < 3:
        return False
    if table.find("pos|position"):
        return True
    if (table.cells.iloc[:, 3:] != "").any(axis=None):
        return False
    second, third = (
        pd.to_numeric(
            table.cells[k].head(100).str.replace(r"[,']", "", regex=True), errors="coerce"
        )
        for k in (1, 2)
    )
    if (third < second).mean() > 0.5:  # an end would lie after its start
        return True
    return bool(table.cells[2].head(100).str.match(r"-?0[.,]").any())


def _point_columns(table: Table) -> list[int]:
    """Find the columns of the chromosome, the position and the value."""
    named = [*table.find(CHROM)[:1], *table.find("pos|position")]
    if len(named) < 2:
        return [0, 1, 2]
    rest = measured(table, [k for k in table.cells if k not in named])
    numeric = [k for k in rest if table.is_numeric(k)]
    if not (signal := table.find(*_VALUE)):
        _require_one_signal(table, numeric)
    candidates = signal or numeric or rest
    value = candidates[0] if candidates else table.cells.shape[1]
    return [named[0], named[1], value]


def _require_one_signal(table: Table, numeric: list[int]) -> None:
    if table.header and len(numeric) > 1:
        table.lacks("its signal in a column named value, as it has several columns of numbers")


def _integral(rows: pd.DataFrame, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Sum value times overlap in each of the sorted, disjoint bins."""
    edges = np.unique([starts, ends])
    size = len(edges) + 1
    partial, level, count = np.zeros((3, size))
    for column, sign in (("start", 1), ("end", -1)):
        place = rows[column].to_numpy()
        value = sign * rows["value"].to_numpy()
        slot = np.searchsorted(edges, place, side="right")
        partial += np.bincount(slot, value * (np.append(edges, 0)[slot] - place), size)
        level += np.bincount(slot, value, size)
        count += sign * np.bincount(slot, minlength=size)
    # Counting the open intervals keeps empty bins at exactly 0, and so tied.
    carried = np.where(np.cumsum(count) > 0, np.cumsum(level), 0)
    between = np.append(partial[1:-1] + carried[:-2] * np.diff(edges), 0)
    return between[np.searchsorted(edges, starts)]


def read_genes(source: Source) -> pd.DataFrame:
    """Read ``chrom start end name`` from a BED with names, a GTF or a GFF3."""
    table = read_table(source)
    if _is_gtf(table):
        return _annotated_genes(table)
    rows, rest = intervals_of(table)
    named = table.find("gene ?name|(gene ?|hgnc |mgi )?symbol|name2", "gene|name|gene id")
    others = [k for k in measured(table, rest) if k not in table.find("strand")]
    named = named or others or table.find("id")
    if not named:
        table.lacks("a fourth column, with each gene's name")
    return rows.assign(name=table.texts(named[0], "a gene's name")).drop_duplicates()


def _is_gtf(table: Table) -> bool:
    return table.cells.shape[1] >= 9 and not table.is_numeric(1) and not table.find(END)


def _annotated_genes(table: Table) -> pd.DataFrame:
    kinds = table.cells[2].str.lower()
    kind = next((each for each in ("gene", "transcript", "mrna") if (kinds == each).any()), "exon")
    table = table.only((kinds == kind).to_numpy())
    attributes = table.cells[8]
    names = pd.Series(pd.NA, attributes.index, "string")
    for key in "gene_name", "Name", "gene", "gene_id", "ID":
        found = attributes.str.extract(rf'(?:^|;)\s*{re.escape(key)}[ =]"?([^";]+)')[0]
        names = names.fillna(found)
    table.require(names.notna(), "a gene_name or gene_id", 8)
    rows = intervals_at(table, chrom=0, start=3, end=4, closed=True)
    rows = rows.assign(name=names.to_numpy())
    if kind == "exon":  # a gene also lies between its exons
        spans = {"start": "min", "end": "max"}
        rows = rows.groupby(["chrom", "name"], as_index=False).agg(spans)[list(rows)]
    return rows.drop_duplicates()
