"""Pairs of intervals, such as differential contacts and contact QTLs, from BEDPE."""

import numpy as np
import pandas as pd

from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import Table
from relocus.core.read.columns import Address
from relocus.core.read.intervals import CHROM, NO_PLACE, require_positions, require_rows
from relocus.core.read.records import Records
from relocus.core.read.tables import Source, read_table

_SCORE = 7
_EFFECT = "effect( size)?", r"log ?2? ?(fc|fold ?change|ratio)|lfc|l2fc", "beta|slope"


def read_links(source: Source) -> Records:
    """Read both anchors of each row: all the first ones, then all the second ones.

    They are indexed by their line, and have the link's ``effect``, or 1 if there is none.
    """
    address = Address.of(source)
    table = read_table(address.source)
    columns = _anchor_columns(table)
    wanted = "chrom1, start1, end1, chrom2, start2 and end2"
    require_positions(table, columns[1:3] + columns[4:], wanted)
    omissions = Omissions(str(address), "link")
    anchors = [_anchors(table, *columns[k : k + 3]) for k in (0, 3)]
    placed = np.logical_and.reduce([_is_placed(each) for each in anchors])
    omissions.add_lines(table.cells.index[~placed], NO_PLACE)
    effects = _effects(table, address, [k for k in table.cells if k not in columns])
    known = placed & ~np.isnan(effects)
    omissions.add_lines(table.cells.index[placed & ~known], "the effect is not a number")
    rows = pd.concat(each.assign(effect=effects)[known] for each in anchors)
    require_rows(rows, omissions)
    rows = rows.astype({"start": np.int64, "end": np.int64})
    return Records(str(address), rows, omissions.left_out, preamble=table.preamble)


def _anchor_columns(table: Table) -> list[int]:
    """Find ``chrom start end`` twice, by name. Otherwise they are the first six."""
    patterns = [f"({name}) ?[{side}]" for side in ("1a", "2b") for name in (CHROM, "start", "end")]
    named = [table.find(pattern) for pattern in patterns]
    return [each[0] for each in named] if all(named) else list(range(6))


def _anchors(table: Table, chrom: int, start: int, end: int) -> pd.DataFrame:
    places = {"start": table.whole_numbers(start), "end": table.whole_numbers(end)}
    return pd.DataFrame({"chrom": table.categories(chrom).astype(str)} | places, table.cells.index)


def _is_placed(anchors: pd.DataFrame) -> pd.Series:
    return anchors["start"].between(0, anchors["end"]) & ~anchors["chrom"].isin(["", "."])


def _effects(table: Table, address: Address, rest: list[int]) -> np.ndarray:
    """Take the column chosen or named as an effect, or else the score."""
    chosen = address.chosen(table)
    if named := table.find(*_EFFECT) if chosen is None else [chosen]:
        if not table.is_numeric(named[0]):
            table.numbers(named[0], "an effect")
        return table.numbers(named[0], "an effect", strict=False)
    numeric = [k for k in rest if table.is_numeric(k)]
    values = {k: table.numbers(k, "a number", strict=False) for k in numeric}
    score = next(iter(table.find("score|value")), None) if table.header else _SCORE
    signed = [k for k, each in values.items() if (each < 0).any()]
    if score in signed:
        return values[score]
    if signed:  # a loss would be drawn as a gain
        raise address.ambiguity(table, "effect", signed + [k for k in numeric if k not in signed])
    return np.nan_to_num(values[score], nan=1) if score in values else np.ones(len(table.cells))
