"""The diagonals of one region's contact map, in every sample of a cohort."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import TemporaryFile, gettempdir

import numpy as np
from numpy.typing import DTypeLike

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval

_IN_MEMORY = 2**27  # bytes; more go to a temporary file
_BLOCK = 2**19  # values that one task takes on


def band_offsets(n_bins: int, n_bands: int) -> np.ndarray:
    """Where each band starts, and the last one ends, when they are laid end to end."""
    bands = np.arange(n_bands + 1)
    return bands * n_bins - bands * (bands - 1) // 2


class Bands:
    """Band d holds the cells (i, i + d), from the diagonal (0) to ``n_bands - 1``.

    A masked cell is NaN in every sample. Only what is asked for is brought into memory, and
    threads may share it. Whoever creates it fills it; after that it is only read.

    Attributes
    ----------
    kept
        Which of the region's bins were not dropped.
    offsets
        Band d is ``sample(k)[offsets[d] : offsets[d + 1]]``.
    """

    def __init__(
        self,
        region: Interval,
        resolution: int,
        kept: np.ndarray,
        n_bands: int,
        n_samples: int,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.region = region
        self.resolution = resolution
        self.kept = kept
        self.n_bands = min(n_bands, len(kept))
        self.n_samples = n_samples
        self.offsets = band_offsets(len(kept), self.n_bands)
        self._dtype = np.dtype(dtype)
        self._lock = threading.Lock()
        size = self._place(n_samples, 0)
        with _spilling():
            self._file = BytesIO(bytes(size)) if size <= _IN_MEMORY else TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @property
    def bins(self) -> np.ndarray:
        """The region's bins, dropped ones too, counted from the start of the chromosome."""
        return np.arange(len(self.kept)) + self.region.start // self.resolution

    def band(self, distance: int) -> np.ndarray:
        """(cells, samples). Row i joins ``bins[i]`` and ``bins[i + distance]``."""
        if not 0 <= distance < self.n_bands:
            raise InputError(f"There is no band {distance}; the last is {self.n_bands - 1}.")
        return self.block(range(distance, distance + 1)).T

    def cells(self, distance: int) -> tuple[np.ndarray, np.ndarray]:
        """The unmasked cells of a band: the first bin of each, and their (cells, samples)."""
        values = self.band(distance)
        known = np.flatnonzero(~np.isnan(values[:, 0]))
        return self.bins[known], values[known]

    def sample(self, index: int) -> np.ndarray:
        """All of one sample's bands, end to end."""
        return self._read(range(index, index + 1), range(self.n_bands))[0]

    def matrix(self, index: int) -> np.ndarray:
        """One sample's dense symmetric map, with NaN beyond the bands. For small regions."""
        return self.dense(self.sample(index))

    def dense(self, cells: np.ndarray) -> np.ndarray:
        matrix = np.full((len(self.kept),) * 2, np.nan)
        rows, columns = self.positions()
        matrix[rows, columns] = matrix[columns, rows] = cells
        return matrix

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each value of a `sample`."""
        lengths = np.diff(self.offsets)
        rows = np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], lengths)
        return rows, rows + np.repeat(np.arange(self.n_bands), lengths)

    def blocks(self) -> list[range]:
        """Runs of bands that are small enough to work on at once."""
        firsts = np.unique(self.offsets[:-1] * self.n_samples // _BLOCK, return_index=True)[1]
        return list(map(range, firsts, [*firsts[1:], self.n_bands]))

    def block(self, bands: range) -> np.ndarray:
        """(samples, the cells of ``bands`` end to end)."""
        return self._read(range(self.n_samples), bands)

    def block_size(self) -> int:
        """About the most values that one of the `blocks` holds."""
        return max(_BLOCK, len(self.kept) * self.n_samples)

    def within(self, bands: range) -> list[slice]:
        """Where each of ``bands`` lies in their `block`."""
        edges = self.offsets[bands.start : bands.stop + 1] - self.offsets[bands.start]
        return list(map(slice, edges[:-1], edges[1:]))

    def put(self, index: int, cells: np.ndarray, first_band: int = 0) -> None:
        data = np.ascontiguousarray(cells, self._dtype).data
        with self._lock, _spilling():
            self._file.seek(self._place(index, first_band))
            self._file.write(data)

    def _read(self, samples: range, bands: range) -> np.ndarray:
        cells = self.offsets[bands.stop] - self.offsets[bands.start]
        values = np.empty((len(samples), cells), self._dtype)
        with self._lock:
            for index, row in zip(samples, values, strict=True):
                self._file.seek(self._place(index, bands.start))
                self._file.readinto(row.data)
        return values.astype(float, copy=False)

    def _place(self, index: int, band: int) -> int:
        return int(index * self.offsets[-1] + self.offsets[band]) * self._dtype.itemsize


@contextmanager
def _spilling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep the bands in {gettempdir()}: {error.strerror}. Correct fewer bands, or "
            "set TMPDIR to a folder with more room."
        ) from error
