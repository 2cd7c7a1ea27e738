"""Converting a list of contacts, in any order and of any length, into a temporary cooler.

The pixels are converted once. A file that does not say where it lies may be placed in several
ways, so each table of bins goes into a small cooler of its own, which links to those pixels.
"""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import coo_array, csr_array

from relocus.core.base.errors import InputError
from relocus.core.model.pixels import Pixels
from relocus.core.read.bin_tables import bin_size, chromosome_ends
from relocus.core.read.cooler_map import CoolerMap
from relocus.core.read.map_file import PIXELS_AT_ONCE

_EMPTY_DIAGONALS = 2  # balancing programs may leave these as NaN
_ROUNDING = 1e-3  # between the two triangles, as text
_SURE_TO_TOUCH = 20  # pixels; a bin with so many has a contact with a neighbour
_PIXEL_COLUMNS = {"bin1_id": np.int32, "bin2_id": np.int32, "count": np.float64}

type Coded = tuple[np.ndarray, np.ndarray]  # each pixel's place among some ids, and those ids
type Run = tuple[Coded, Coded, np.ndarray]  # rows, columns and values


def coded(ids: np.ndarray) -> Coded:
    found = pa.array(ids).dictionary_encode()
    return found.indices.to_numpy(), found.dictionary.to_numpy()


class _Scratch:
    """A temporary file, which is removed with this object or when the program ends."""

    def __init__(self, name: str) -> None:
        with _having_room(name):
            descriptor, self.path = tempfile.mkstemp(prefix="relocus-")
        os.close(descriptor)
        weakref.finalize(self, _remove, Path(self.path), os.getpid())


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # not a forked child
        path.unlink(missing_ok=True)


@contextmanager
def _having_room(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot convert {name} in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Set TMPDIR to a folder with more room."
        ) from error


@contextmanager
def _writing(scratch: _Scratch, name: str) -> Iterator[h5py.File]:
    # HDF5's own driver may crash on a full disk, but through Python's file it raises an error.
    with _having_room(name), Path(scratch.path).open("w+b") as raw, h5py.File(raw, "w") as file:
        yield file


class Spool:
    """A spool keeps runs of contacts on disk until every bin is known.

    Attributes
    ----------
    ids
        The sorted numbers by which the contacts name their bins.
    """

    def __init__(self, name: str, runs: Iterable[Run]) -> None:
        self.name = name
        self.ids = np.zeros(0, np.int64)
        self._scratch = _Scratch(name)
        self._offsets = []
        with _having_room(name), Path(self._scratch.path).open("wb") as file:
            for (rows, row_ids), (columns, column_ids), values in runs:
                if len(values):
                    self.ids = np.unique(np.concatenate([self.ids, row_ids, column_ids]))
                    self._offsets.append(file.tell())
                    for array in row_ids, column_ids, rows, columns, values:
                        np.save(file, array)
        if not self._offsets:
            raise InputError(f"{name} has no contacts.")

    def __len__(self) -> int:
        return len(self._offsets)

    def run(self, index: int, bin_ids: pd.Index) -> Pixels:
        """Read one run, with its bins as places in ``bin_ids``.

        Zeros are dropped, and so are the pixels of other bins.
        """
        with Path(self._scratch.path).open("rb") as file:
            file.seek(self._offsets[index])
            row_ids, column_ids, rows, columns, values = (np.load(file) for _ in range(5))
        rows = bin_ids.get_indexer(row_ids).astype(np.int32).take(rows)
        columns = bin_ids.get_indexer(column_ids).astype(np.int32).take(columns)
        return _chosen((rows, columns, values), (values != 0) & (rows >= 0) & (columns >= 0))


def _chosen(pixels: Pixels, kept: np.ndarray) -> Pixels:
    rows, columns, values = pixels
    return pixels if kept.all() else (rows[kept], columns[kept], values[kept])


class Converted:
    """The pixels of a map as a cooler holds them: sorted, and each contact once.

    Attributes
    ----------
    bins
        Each bin's ``id`` in the spool, and as much of ``chrom start end`` as is known.
    """

    def __init__(self, spool: Spool, bins: pd.DataFrame, only_in_trans: Sequence[str] = ()) -> None:
        self._name = spool.name
        self._only_in_trans = tuple(only_in_trans)
        names = bins.get("chrom", pd.Series("its chromosome", bins.index))
        chroms, self._chrom_names = pd.factorize(names)
        order = np.lexsort([bins.get("start", bins["id"]), chroms])
        self.bins = bins.iloc[order].reset_index(drop=True)
        self._chroms = chroms[order]
        self._scratch = _Scratch(spool.name)
        ids = pd.Index(self.bins["id"])
        survey = _Survey(self._chroms, (spool.run(k, ids) for k in range(len(spool))))
        if survey.ends_in_a_cut_column:
            raise InputError(
                f"The last bin of {self._name} has contacts with distant bins, but none with its "
                "neighbours. Is the file cut short? Copy or dump it again."
            )
        per_row = np.zeros(len(bins), np.int64)
        with _writing(self._scratch, self._name) as file:
            for key, kind in _PIXEL_COLUMNS.items():
                file.create_dataset(f"pixels/{key}", (survey.per_row.sum(),), kind)
            for rows, runs in survey.bands():
                band = [self._usable(spool.run(k, ids), rows, survey) for k in runs]
                upper = self._each_contact_once(*map(np.concatenate, zip(*band, strict=True)))
                del band
                place = slice(done := per_row.sum(), done + upper.nnz)
                per_row += np.diff(upper.indptr)
                pixels = upper.tocoo(copy=False)
                for key, column in zip(_PIXEL_COLUMNS, (*pixels.coords, pixels.data), strict=True):
                    file["pixels"][key][place] = column
            file["indexes/bin1_offset"] = np.append(0, per_row.cumsum())

    def _usable(self, pixels: Pixels, band: range, survey: _Survey) -> Pixels:
        """Keep a band's pixels. NaN may fill masked bins, the diagonal or an unused triangle."""
        first = np.minimum(pixels[0], pixels[1])
        pixels = _chosen(pixels, (first >= band.start) & (first < band.stop))
        if not (missing := np.isnan(pixels[2])).any():
            return pixels
        rows, columns = pixels[0][missing], pixels[1][missing]
        lost = survey.covered[rows] & survey.covered[columns]
        lost &= np.where(rows > columns, survey.uses_lower, survey.uses_upper)
        lost &= abs(rows - columns) >= _EMPTY_DIAGONALS
        lost &= self._chroms[rows] == self._chroms[columns]
        if lost.any():
            raise InputError(
                f"{self._name} has missing values (NaN) between bins of {self._chrom(rows[lost])} "
                "that are not masked. Give the raw counts, with 0 for no contact."
            )
        return _chosen(pixels, ~missing)

    def _each_contact_once(
        self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
    ) -> csr_array:
        """Give the upper triangle of one triangle, of both, or of pairs either way round."""
        upper = self._matrix(_chosen((rows, columns, values), rows <= columns))
        if not (rows > columns).any():
            return upper
        lower = self._matrix(_chosen((columns, rows, values), rows >= columns))
        if not (difference := abs(upper - lower)).nnz:
            return upper
        either = upper.maximum(lower)
        mirrored = self._chroms[self._cis_rows(upper.multiply(lower))]
        unequal = self._cis_rows(difference > _ROUNDING * either)
        if len(unequal := unequal[np.isin(self._chroms[unequal], mirrored)]):
            raise InputError(
                f"The two triangles of {self._name} differ in {self._chrom(unequal)}. Is it cut "
                "short, or between two chromosomes or samples? Give one triangle, or the whole "
                "symmetric map."
            )
        return either

    def _matrix(self, pixels: Pixels) -> csr_array:
        rows, columns, values = pixels
        matrix = coo_array((values, (rows, columns)), (len(self.bins),) * 2).tocsr()
        if matrix.nnz < len(values):
            twice = np.bincount(rows, minlength=len(self.bins)) > np.diff(matrix.indptr)
            raise InputError(
                f"{self._name} lists some pairs of bins of {self._chrom(np.flatnonzero(twice))} "
                "more than once. Is it several maps or chromosomes joined? Give each by itself."
            )
        return matrix

    def _cis_rows(self, matrix: csr_array) -> np.ndarray:
        rows, columns = matrix.nonzero()
        return rows[(rows != columns) & (self._chroms[rows] == self._chroms[columns])]

    def _chrom(self, rows: np.ndarray) -> str:
        return self._chrom_names[self._chroms[rows[0]]]

    def placed(self, name: str, bins: pd.DataFrame | None = None) -> CoolerMap:
        """Open the map, on ``bins`` that complete its own if those do not say where they lie."""
        bins = self.bins if bins is None else bins
        size = bin_size(bins, name)
        ends = chromosome_ends(bins, size)
        starts = bins["start"].to_numpy() // size * size
        scratch = _Scratch(name)
        with _writing(scratch, name) as file:
            file.attrs["bin-size"] = size
            file["chroms/name"] = np.array([str(chrom).encode() for chrom in ends.index])
            file["chroms/length"] = ends["length"].to_numpy()
            file["bins/chrom"] = self._chroms
            file["bins/start"] = starts
            file["bins/end"] = np.minimum(starts + size, ends["length"].to_numpy()[self._chroms])
            file["indexes/chrom_offset"] = np.searchsorted(self._chroms, range(len(ends) + 1))
            for key in "pixels", "indexes/bin1_offset":
                file[key] = h5py.ExternalLink(self._scratch.path, key)
        opened = CoolerMap(name, scratch.path)
        opened.open_ended = frozenset(map(str, ends.index[~ends["is_stated"]]))
        opened.only_in_trans = self._only_in_trans
        opened.temporaries = self._scratch, scratch
        return opened


class _Survey:
    """What one pass over a spool shows: where its pixels lie, and which bins have contacts."""

    def __init__(self, chroms: np.ndarray, runs: Iterable[Pixels]) -> None:
        n = len(chroms)
        self.per_row = np.zeros(n, np.int64)  # as if all pixels were in the upper triangle
        self.covered = np.zeros(n, bool)
        self.uses_lower = False
        self.uses_upper = False
        self._extents = []
        last = -1
        partners: list[np.ndarray] = []
        for pixels in runs:
            counts = np.bincount(np.minimum(pixels[0], pixels[1]), minlength=n)
            self.per_row += counts
            filled = np.flatnonzero(counts)
            self._extents.append((filled.min(initial=n), filled.max(initial=-1)))
            rows, columns, _ = _chosen(pixels, ~np.isnan(pixels[2]))
            self.covered[rows] = self.covered[columns] = True
            self.uses_lower |= bool((rows > columns).any())
            self.uses_upper |= bool((rows < columns).any())
            if (top := max(rows.max(initial=-1), columns.max(initial=-1))) > last:
                last = top
                partners = []
            partners += [rows[columns == last], columns[rows == last]]
        cis = np.unique(np.concatenate(partners))
        cis = cis[chroms[cis] == chroms[last]]
        # Juicer dumps a column at a time, from the top down to the diagonal.
        self.ends_in_a_cut_column = bool(
            len(cis) >= _SURE_TO_TOUCH
            and cis[-1] < last - _EMPTY_DIAGONALS
            and self.covered[last - _EMPTY_DIAGONALS : last].all()
            and self.per_row[last - _EMPTY_DIAGONALS : last].all()
        )

    def bands(self) -> Iterator[tuple[range, list[int]]]:
        """Yield ranges of rows that fit in memory, each with the runs that reach into it."""
        band_of_row = (self.per_row.cumsum() - self.per_row) // (2 * PIXELS_AT_ONCE)
        edges = np.flatnonzero(np.diff(band_of_row, prepend=-1, append=-1))
        for start, stop in pairwise(edges):
            runs = [
                k for k, (low, high) in enumerate(self._extents) if low < stop and start <= high
            ]
            if runs:
                yield range(start, stop), runs
