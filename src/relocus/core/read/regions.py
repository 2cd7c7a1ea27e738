"""Regions as Python's users hold them: text, ``(chrom, start, end)``, or a bioframe view."""

from collections.abc import Iterable
from numbers import Real

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import UNBOUNDED, Interval
from relocus.core.read.intervals import read_intervals

type Region = str | tuple[str, int | None, int | None] | pd.Series | pd.DataFrame
type RegionList = Region | Iterable[Region]

_FORMS = "Give text like chr21:20-30Mb, a (chrom, start, end), or a table with those columns."


def region_texts(regions: RegionList | None) -> list[str]:
    """Write each of any number of regions as text, in the order given."""
    if regions is None:
        return []
    if isinstance(regions, str | int | Interval):
        return [str(regions)] if regions != "" else []
    if isinstance(regions, pd.DataFrame):
        if regions.empty:
            raise InputError("The table of regions has no rows.")
        return [_text(*row) for row in read_intervals(regions).itertuples(index=False)]
    if all(hasattr(regions, name) for name in ("chrom", "start", "end")):  # a row of a table
        return [_text(regions.chrom, regions.start, regions.end)]  # type: ignore[union-attr]
    if not isinstance(regions, Iterable) or isinstance(regions, bytes | dict):
        raise InputError(f"Cannot read {regions!r} as a region. {_FORMS}")
    items: list = list(regions)
    if len(items) == 3 and all(each is None or isinstance(each, Real) for each in items[1:]):
        return [_text(*items)]
    return [text for each in items for text in region_texts(each)]


def region_text(region: Region | None) -> str | None:
    """Write one region as text. None stays None."""
    first, *others = region_texts(region) or [""]
    if others:
        raise InputError(f"This takes one region, and was given {1 + len(others)}. Choose one.")
    return first or None


def _text(chrom: str, start: float | None, end: float | None) -> str:
    """Write a range. As in bioframe and cooler, None stands for an end of the chromosome."""
    if start is None and end is None:
        return str(chrom)
    edges = start or 0, UNBOUNDED if end is None else end
    if not all(isinstance(edge, Real) and edge >= 0 and edge % 1 == 0 for edge in edges):
        raise InputError(f"The region {chrom, start, end} needs whole base pairs, from 0.")
    return f"{chrom}:{int(edges[0])}-{int(edges[1])}"
