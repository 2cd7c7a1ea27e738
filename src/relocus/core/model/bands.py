"""Bands hold the diagonals of one region's cis contact map, in every sample of a cohort."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from tempfile import TemporaryFile, gettempdir
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval

_IN_MEMORY = 2**27  # bytes; more go to a temporary file
_BLOCK = 2**19  # values that one task takes on


def band_offsets(n_bins: int, n_bands: int) -> np.ndarray:
    """Find where each band starts, and the last one ends, when they are laid end to end."""
    bands = np.arange(n_bands + 1)
    return bands * n_bins - bands * (bands - 1) // 2


class Bands:
    """Band d holds the pixels (i, i + d), from the diagonal (0) to ``n_bands - 1``.

    A masked pixel is NaN in every sample. Only what is asked for is brought into memory, and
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
        size = self._byte_offset(n_samples, 0)
        with _explaining_disk_errors():
            self._file = BytesIO(bytes(size)) if size <= _IN_MEMORY else TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _close, self._file)

    @property
    def bins(self) -> np.ndarray:
        """List the region's bins, dropped ones too, counted from the start of the chromosome."""
        return np.arange(len(self.kept)) + self.region.start // self.resolution

    def band(self, distance: int) -> np.ndarray:
        """Read a band as (pixels, samples). Row i joins ``bins[i]`` and ``bins[i + distance]``."""
        if not 0 <= distance < self.n_bands:
            raise InputError(f"There is no band {distance}; the last is {self.n_bands - 1}.")
        return self.block(range(distance, distance + 1)).T

    def cells(self, distance: int) -> tuple[np.ndarray, np.ndarray]:
        """Read a band's unmasked pixels: the first bin of each, and their (pixels, samples)."""
        values = self.band(distance)
        known = np.flatnonzero(~np.isnan(values[:, 0]))
        return self.bins[known], values[known]

    def sample(self, index: int) -> np.ndarray:
        """Read all of one sample's bands, end to end."""
        return self._read(range(index, index + 1), range(self.n_bands))[0]

    def matrix(self, index: int) -> np.ndarray:
        """Build one sample's dense symmetric map of a small region, with NaN beyond the bands."""
        return self.dense(self.sample(index))

    def dense(self, pixels: np.ndarray) -> np.ndarray:
        """Lay out values that are ordered like a `sample` as a dense symmetric map."""
        matrix = np.full((len(self.kept),) * 2, np.nan)
        rows, columns = self.positions()
        matrix[rows, columns] = matrix[columns, rows] = pixels
        return matrix

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the row and the column of each value of a `sample`."""
        lengths = np.diff(self.offsets)
        rows = np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], lengths)
        return rows, rows + np.repeat(np.arange(self.n_bands), lengths)

    def blocks(self) -> list[range]:
        """Split the bands into runs that are small enough to work on at once."""
        firsts = np.unique(self.offsets[:-1] * self.n_samples // _BLOCK, return_index=True)[1]
        return list(map(range, firsts, [*firsts[1:], self.n_bands], strict=True))

    def block(self, bands: range) -> np.ndarray:
        """Read a run of bands as (samples, their pixels end to end)."""
        return self._read(range(self.n_samples), bands)

    def block_size(self) -> int:
        """Estimate the most values that one of the `blocks` holds."""
        return max(_BLOCK, len(self.kept) * self.n_samples)

    def within(self, bands: range) -> list[slice]:
        """Find where each of ``bands`` lies in their `block`."""
        edges = self.offsets[bands.start : bands.stop + 1] - self.offsets[bands.start]
        return list(map(slice, edges[:-1], edges[1:], strict=True))

    def put(self, index: int, pixels: np.ndarray, first_band: int = 0) -> None:
        """Store one sample's values, from the start of ``first_band`` on."""
        data = np.ascontiguousarray(pixels, self._dtype).data
        with self._lock, _explaining_disk_errors():
            self._file.seek(self._byte_offset(index, first_band))
            self._file.write(data)
            self._file.flush()

    def _read(self, samples: range, bands: range) -> np.ndarray:
        pixels = self.offsets[bands.stop] - self.offsets[bands.start]
        values = np.empty((len(samples), pixels), self._dtype)
        with self._lock:
            for index, row in zip(samples, values, strict=True):
                self._file.seek(self._byte_offset(index, bands.start))
                self._file.readinto(row.data)
        return values.astype(float, copy=False)

    def _byte_offset(self, index: int, band: int) -> int:
        return int(index * self.offsets[-1] + self.offsets[band]) * self._dtype.itemsize


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries a write that failed again
        file.close()


@contextmanager
def _explaining_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep the bands in {gettempdir()}: {error.strerror}. Correct fewer bands, or "
            "set TMPDIR to a folder with more room."
        ) from error
