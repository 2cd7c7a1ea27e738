"""Building a cooler in memory. HDF5 crashes if a disk fills under it, so it never writes to one."""

from collections.abc import Iterable
from importlib.metadata import version
from io import BytesIO

import h5py
import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

_PACKING = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
_CHUNK = 2**14  # pixels


def cooler_image(
    bins: pd.DataFrame,
    resolution: int,
    pixels: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    dtype: DTypeLike,
    assembly: str | None = None,
) -> BytesIO:
    """Give the bytes of a cooler in format version 3.

    ``bins`` has ``chrom start end`` and any other columns. ``pixels`` are chunks of the upper
    triangle in a cooler's order: the first bins, the second bins and the values.
    """
    codes, chroms = pd.factorize(bins["chrom"])
    names = [str(chrom) for chrom in chroms]
    image = BytesIO()
    with h5py.File(image, "w") as file:
        per_bin, total = _write_pixels(file.create_group("pixels"), pixels, len(bins), dtype)
        named_codes = h5py.enum_dtype({name: k for k, name in enumerate(names)}, np.int32)
        columns = {
            "chroms/name": np.array([name.encode() for name in names]),
            "chroms/length": bins["end"].groupby(codes).max().to_numpy(),
            # The names of thousands of scaffolds are more than a header can hold.
            "bins/chrom": codes.astype(named_codes if len("".join(names)) < 2000 else np.int32),
            **{f"bins/{name}": bins[name].to_numpy() for name in bins.columns.drop("chrom")},
            "indexes/chrom_offset": np.append(0, np.bincount(codes).cumsum()),
            "indexes/bin1_offset": np.append(0, per_bin.cumsum()),
        }
        for name, values in columns.items():
            file.create_dataset(name, data=values, **_PACKING)
        file.attrs.update(
            {
                "format": "HDF5::Cooler",
                "format-version": 3,
                "format-url": "https://github.com/open2c/cooler",
                "generated-by": f"Relocus {version('relocus')}",
                "genome-assembly": assembly or "unknown",
                "storage-mode": "symmetric-upper",
                "bin-type": "fixed",
                "bin-size": resolution,
                "nchroms": len(names),
                "nbins": len(bins),
                "nnz": per_bin.sum(),
                "sum": total,
                "metadata": "{}",
            }
        )
    return image


def _write_pixels(
    group: h5py.Group,
    pixels: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    n_bins: int,
    dtype: DTypeLike,
) -> tuple[np.ndarray, float]:
    """Write the pixels, and give their number in each row of the map and the sum of all."""
    kinds = {"bin1_id": np.int64, "bin2_id": np.int64, "count": dtype}
    columns = [
        group.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(_CHUNK,), **_PACKING)
        for name, kind in kinds.items()
    ]
    per_bin = np.zeros(n_bins, np.int64)
    total = 0
    for chunk in pixels:
        for column, values in zip(columns, chunk, strict=True):
            done = len(column)
            column.resize((done + len(values),))
            column[done:] = values
        per_bin += np.bincount(chunk[0], minlength=n_bins)
        total += chunk[2].sum()
    return per_bin, total
