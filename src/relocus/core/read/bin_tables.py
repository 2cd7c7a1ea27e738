"""What a map's table of bins says: their size, and where each chromosome ends."""

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size


def bin_size(bins: pd.DataFrame, name: str) -> int:
    """Work out the size of bins from their ``chrom``, ``start`` and any ``end``.

    Starts may count from 0 or 1. Bins without ends may be given by their centres.
    """
    starts = bins["start"].to_numpy(np.int64)
    if "end" in bins:
        widths = bins["end"].to_numpy(np.int64) - starts
        size = int(widths.max())
        if not on_grid(starts, size) and on_grid(starts, size + 1):  # each includes its end
            size += 1
        inner = starts < bins.groupby("chrom")["start"].transform("max").to_numpy()
        is_even = (widths[inner] >= size - 2).all()
    else:
        size = int(max(np.gcd.reduce(starts - starts[0]), np.gcd.reduce(starts[starts > 1])))
        is_even = size > 1
    if not is_even:
        raise InputError(f"{name} has bins of varying size. Bin it at a fixed resolution.")
    if "end" in bins or (starts % size != size // 2).any():
        require_grid(starts, size, name)
    if (twice := bins.assign(start=starts // size).duplicated(["chrom", "start"])).any():
        chrom, start = bins.loc[twice, ["chrom", "start"]].iloc[0]
        raise InputError(f"{name} has two bins at {chrom}:{start}. Bin it at a fixed resolution.")
    return size


def on_grid(starts: np.ndarray, size: int) -> bool:
    return bool((starts % size <= 1).all())


def require_grid(starts: np.ndarray, size: int, name: str) -> None:
    if not on_grid(starts, size):
        raise InputError(
            f"The bins of {name} do not start at multiples of {format_size(size)}. "
            "Bin it from the start of the chromosome."
        )


def chromosome_ends(bins: pd.DataFrame, size: int) -> pd.DataFrame:
    """Give each chromosome, in the table's order, a ``length`` and whether that ``is_stated``.

    Only a last bin that is shorter than the others shows where its chromosome ends.
    """
    last = bins.loc[bins.groupby("chrom", sort=False)["start"].idxmax()].set_index("chrom")
    edges = (last["start"] // size + 1) * size
    ends = last.get("end", edges)
    is_stated = ends < edges - 1
    return pd.DataFrame({"length": ends.where(is_stated, edges), "is_stated": is_stated})
