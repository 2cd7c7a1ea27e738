"""Contact maps in text, placed on the genome: HiC-Pro, Juicer dumps, multiMDS and matrices."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, tril, triu

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, format_size
from relocus.core.base.memory import require_memory
from relocus.core.model.pixels import Pixels
from relocus.core.read.intervals import intervals_of
from relocus.core.read.map_file import MOST_GENOME_PIXELS, MapFile
from relocus.core.read.map_layouts import Parsed, parse
from relocus.core.read.placing import Hints, place_dump, place_matrix
from relocus.core.read.tables import read_table

_BYTES_PER_PIXEL = 80
_EMPTY_DIAGONALS = 2  # balancing programs may leave these as NaN
_ROUNDING = 1e-3  # between the two triangles, as text


class TextMap(MapFile):
    """A text map is read from its spool, at the one resolution that its bins have.

    ``bins`` has each id's ``chrom`` and ``start``, and its ``end`` if the file gives it.
    """

    def __init__(self, name: str, parsed: Parsed, bins: pd.DataFrame) -> None:
        self.name = name
        self._parsed = parsed
        size = _bin_size(bins, name)
        self._bins = bins.assign(bin=bins["start"] // size).set_index("id")
        self.resolutions = [size]
        last = self._bins.sort_values("bin").groupby("chrom").last()
        last = last.loc[bins["chrom"].unique()]  # in the file's order
        # A last bin that is shorter than the others ends where its chromosome does.
        if "end" in last:
            short = last["end"] - last["start"] < size - 1
        else:
            short = pd.Series(False, index=last.index)
        ends = ((last["bin"] + 1) * size).mask(short, last.get("end"))
        self.sizes = {str(chrom): int(end) for chrom, end in ends.items()}
        self.open_ended = frozenset(map(str, last.index[~short]))

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        first = region.start // resolution
        n = region.n_bins(resolution)
        places = self._bins.loc[self._bins["chrom"] == region.chrom, "bin"] - first
        places = places[places.between(0, n - 1)].astype(np.int32)
        if places.empty:
            return
        key = region.chrom if self._parsed.layout == "intervals" else ""
        runs = []
        for *ids, values in self._parsed.spool.read(key, places.index.min(), places.index.max()):
            rows, columns = map(places.index.get_indexer, ids)
            inside = (rows >= 0) & (columns >= 0)
            bins = places.to_numpy()
            runs.append((bins[rows[inside]], bins[columns[inside]], values[inside]))
            require_memory(
                _BYTES_PER_PIXEL * sum(len(run[2]) for run in runs),
                f"Reading {region} from {self.name}",
                "Use a shorter region, or convert the map with cooler load",
            )
        if runs:
            rows, columns, values = map(np.concatenate, zip(*runs, strict=True))
            del runs
            matrix = coo_array((values, (rows, columns)), shape=(n, n)).tocsr()
            if matrix.nnz < len(values):
                raise InputError(
                    f"{self.name} lists some pairs of bins of {region.chrom} more than once. "
                    "Is it several maps or chromosomes joined? Give each as a file of its own."
                )
            matrix = self._without_nan(matrix, region.chrom)
            pixels = self._each_contact_once(matrix, region.chrom).tocoo()
            yield pixels.row, pixels.col, pixels.data

    def genome_pixels(self, resolution: int) -> Iterator[Pixels]:
        if self._parsed.spool.count("") > MOST_GENOME_PIXELS or self._parsed.layout == "intervals":
            return  # pairs of intervals are spooled without their trans contacts
        n_bins = -(-pd.Series(self.sizes) // resolution)
        firsts = self._bins["chrom"].astype(str).map(n_bins.cumsum() - n_bins)
        numbers = (firsts + self._bins["bin"]).to_numpy(int)
        ids = self._bins.index
        for rows, columns, values in self._parsed.spool.read("", ids.min(), ids.max()):
            yield numbers[ids.get_indexer(rows)], numbers[ids.get_indexer(columns)], values

    def _without_nan(self, matrix: csr_array, chrom: str) -> csr_array:
        """Drop NaN in masked bins, near the diagonal or in an unused triangle; refuse others."""
        if (missing := np.isnan(matrix.data)).any():
            pixels = matrix.tocoo()
            rows = pixels.row[missing]
            columns = pixels.col[missing]
            matrix.data[missing] = 0
            covered = matrix.sum(axis=0) + matrix.sum(axis=1) > 0
            lost = covered[rows] & covered[columns] & (abs(rows - columns) >= _EMPTY_DIAGONALS)
            lower_is_used = tril(matrix, -1).sum() != 0
            upper_is_used = triu(matrix, 1).sum() != 0
            if (lost & np.where(rows > columns, lower_is_used, upper_is_used)).any():
                raise InputError(
                    f"{self.name} has missing values (NaN) between bins of {chrom} that are not "
                    "masked. Give the raw counts, with 0 for no contact."
                )
        matrix.eliminate_zeros()
        return matrix

    def _each_contact_once(self, matrix: csr_array, chrom: str) -> csr_array:
        """Keep each contact once.

        A file may hold one triangle, each pair either way round, or both triangles.
        """
        mirror = matrix.T.tocsr()
        if matrix.multiply(mirror).nnz == np.count_nonzero(matrix.diagonal()):
            return matrix
        if (unequal := abs(matrix - mirror)).nnz and (unequal > _ROUNDING * matrix).nnz:
            raise InputError(
                f"The two triangles of {self.name} differ in {chrom}. Is it cut short, or between "
                "two chromosomes or samples? Give one triangle, or the whole symmetric map."
            )
        return triu(matrix)


def open_text(name: str, location: str, address: str, hints: Hints) -> TextMap | None:
    """Open a text map and place it on the genome, or give None if it is no map.

    ``address`` is what follows ``::``: a HiC-Pro map's BED, or a dump's or a matrix's region.
    """
    if (parsed := parse(location)) is None:
        return None
    bins = parsed.bins
    if parsed.layout == "triplets" and np.gcd.reduce(np.diff(bins["id"])) == 1:
        bins = _hicpro_bins(Path(location).expanduser(), address, bins["id"].to_numpy())
    elif parsed.layout == "triplets":
        bins = place_dump(location, bins.assign(start=bins["id"]), hints.at(address))
    elif "start" not in bins:
        bins = place_matrix(location, len(bins), hints.at(address))
    elif "chrom" not in bins:
        bins = place_dump(location, bins, hints.at(address))
    return TextMap(name, parsed, bins)


def _bin_size(bins: pd.DataFrame, name: str) -> int:
    """Work out the size of bins that are given by their start, from 0 or 1, or their centre."""
    starts = bins["start"].to_numpy()
    size = int(np.gcd.reduce(starts - starts[0]))
    even = True
    if "end" in bins:
        widths = bins["end"].to_numpy() - starts
        if size != widths.max() + 1:  # a bin that includes its end is written one short
            size = int(widths.max())
        inner = starts < bins.groupby("chrom")["start"].transform("max").to_numpy()
        even = widths.min() > 0 and (widths[inner] >= size - 1).all()
    offsets = np.unique(starts % max(size, 1))
    if not even or size < 1 or len(offsets) > 1 or bins.duplicated(["chrom", "start"]).any():
        raise InputError(f"{name} has bins of varying size. Bin it at a fixed resolution.")
    allowed = (0, 1) if "end" in bins else (0, 1, size // 2)
    if offsets[0] not in allowed:
        raise InputError(
            f"The bins of {name} do not start at multiples of {format_size(size)}. "
            "Bin it from the start of the chromosome."
        )
    return size


def _hicpro_bins(path: Path, address: str, ids: np.ndarray) -> pd.DataFrame:
    bed = path.parent / address if address else _bed_beside(path)
    table = read_table(bed)
    bins, others = intervals_of(table)
    if others:
        bins["id"] = table.positions(others[0], "a bin's id")
        table.require(~bins["id"].duplicated().to_numpy(), "an id of its own", others[0])
    elif ids[0] == 0 or ids[-1] == len(bins):
        first_id = 1 if ids[0] > 0 else 0
        bins["id"] = first_id + np.arange(len(bins))
    else:
        table.lacks("the bins' ids in a fourth column")
    if len(unknown := np.setdiff1d(ids, bins["id"])):
        raise InputError(
            f"{path} has the bin {unknown[0]}, but {bed} has no such id: its ids run from "
            f"{bins['id'].min()} to {bins['id'].max()}. Give the BED that was made with the map."
        )
    return bins


def _bed_beside(path: Path) -> Path:
    stem = Path(path.name.removesuffix(".gz")).stem
    stems = dict.fromkeys([stem, re.sub(r"_iced$", "", stem)])
    # HiC-Pro keeps iced/SIZE/x_iced.matrix, and its bins in raw/SIZE.
    folder = path.absolute().parent
    folders = [folder]
    if len(stems) > 1:
        folders.append(folder.parent.parent / "raw" / folder.name)
    names = [f"{s}{end}.bed{gz}" for s in stems for end in ("_abs", "") for gz in ("", ".gz")]
    for bed in (each / name for each in folders for name in names):
        if bed.is_file() and not bed.samefile(path):
            return bed
    raise InputError(
        f"{path} counts contacts between numbered bins, as HiC-Pro does, and needs their BED. "
        f"Put {names[0]} or {names[2]} beside it, or name one, like {path.name}::bins.bed."
    )
