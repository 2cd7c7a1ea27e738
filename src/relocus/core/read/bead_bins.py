"""The bins of beads whose file gives each only one position, or only a number."""

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import known_lengths
from relocus.core.base.errors import InputError
from relocus.core.base.genome import UNBOUNDED, Interval, find_chromosome, format_size, matches
from relocus.core.model.intervals import on_chromosome
from relocus.core.read.placing import even_bins, named_size, spans

POSITIONS = ("start", "centre", "point")  # a point may be either of the others
HOW_TO_PLACE = "Give their bins as a BED, or the range and resolution that they fill."


def position_column(beads: pd.DataFrame) -> str:
    """Name the column that holds the beads' positions, or give "" if they have none."""
    return next((name for name in POSITIONS if name in beads), "")


def with_bins(name: str, beads: pd.DataFrame, table: pd.DataFrame | None) -> pd.DataFrame:
    """Give a ``start`` and an ``end`` to the sorted, distinct beads of one chain.

    ``table`` has the bins that the user gave, which serve where the file has no ends.
    """
    column = position_column(beads)
    positions = beads[column].to_numpy(np.int64)
    chrom = beads["chrom"].iloc[0]
    if "end" in beads:
        step = np.gcd.reduce(np.diff(positions))
        counted_from_1 = step > 2 and (positions % step == 1).all()
        return beads.assign(start=positions - int(counted_from_1))
    if table is not None:
        bins = on_chromosome(table, chrom).sort_values("start")
        rows = np.searchsorted(bins["start"], positions, side="right") - 1
        held = (np.diff(rows, prepend=-1) > 0).all()
        if not held or (positions >= bins["end"].to_numpy()[rows]).any():
            raise InputError(
                f"The table of bins does not hold each position of {name} on {chrom} in a row of "
                "its own. Give the bins that the structure was built on."
            )
        return beads.assign(start=bins["start"].to_numpy()[rows], end=bins["end"].to_numpy()[rows])
    if (found := _even_starts(positions, column)) is None:
        raise InputError(
            f"The positions of {name} on {chrom} ({', '.join(map(str, positions[:3]))}, ...) are "
            "neither the starts nor the centres of even bins. Give their bins as a BED, or a table "
            "of chrom start end x y z."
        )
    starts, size = found
    return beads.assign(start=starts, end=starts + size)


def _even_starts(positions: np.ndarray, column: str) -> tuple[np.ndarray, int] | None:
    """Find the starts and the size of the bins that ``positions`` stand for, if they show them."""
    steps = np.diff(positions)
    if not len(steps):
        return positions, 1
    # A chromosome's last bin is short, so its centre is out of step with the others.
    size = int(min(steps[:-1], default=steps[0]))
    offsets = positions % size
    is_even = (offsets[:-1] == offsets[0]).all()
    on_grid = is_even and offsets[-1] == offsets[0]
    if column != "centre" and on_grid and offsets[0] <= int(size > 2):  # from 0, or from 1
        return positions - offsets, size
    if column == "start":
        return positions, int(steps.min())
    if is_even and abs(offsets[0] - size / 2) <= 1 and offsets[-1] <= offsets[0]:
        starts = positions - offsets
        return (starts, size) if np.diff(starts).all() else None
    if column == "centre" and on_grid:
        return (positions - size // 2).clip(0), size
    return None


def with_numbered_bins(
    name: str, beads: pd.DataFrame, asked: list[Interval], size: int, table: pd.DataFrame | None
) -> pd.DataFrame:
    """Give bins to beads that have only numbers, if all of them can be given one."""
    if asked and beads["chrom"].iloc[0]:
        wanted = [find_chromosome(each.chrom, beads["chrom"].unique(), name) for each in asked]
        beads = beads[beads["chrom"].isin(wanted)].copy()
    parts = []
    for chrom, part in beads.groupby("chrom", sort=False):
        numbers = part["number"].to_numpy(np.int64)
        if table is None:
            ranges = [r for r in asked if r.end < UNBOUNDED and matches([r.chrom], [chrom])]
            if (places := _counted(name, chrom, numbers, size, ranges)) is None:
                return beads
        elif len(rows := on_chromosome(table, chrom) if chrom else table) == numbers.max() + 1:
            places = rows.iloc[numbers]
        else:
            where = f" on {chrom}" if chrom else ""
            raise InputError(
                f"{name} has {numbers.max() + 1:,} beads, but the table of bins has {len(rows):,} "
                f"rows{where}. Give a row for each bead."
            )
        parts.append(part.assign(**{key: places[key].to_numpy() for key in places}))
    return pd.concat(parts)


def _counted(
    name: str, chrom: str, numbers: np.ndarray, size: int, ranges: list[Interval]
) -> pd.DataFrame | None:
    """Place beads that just fill a range or a chromosome. Most programs skip masked bins."""
    count = numbers.max() + 1
    step = size or named_size(name)
    wholes = [Interval(chrom, 0, length) for length in known_lengths(chrom)]
    if step and chrom:
        for place in *wholes, *ranges[:1]:
            if spans(place, step, count):
                return even_bins(chrom, step, place.start, numbers)
    if size or ranges:
        fit = f", which do not fill {ranges[0] if ranges else chrom} at {format_size(step)}"
        why = fit if step and (wholes or ranges) else ""
        raise InputError(f"{name} has {count:,} beads without positions{why}. {HOW_TO_PLACE}")
    return None
