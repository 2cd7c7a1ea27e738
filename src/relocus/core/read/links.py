"""Pairs of intervals, such as differential contacts and contact QTLs, from BEDPE."""

import pandas as pd

from relocus.core.read.intervals import intervals_at
from relocus.core.read.tables import Source, read_table


def read_links(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read both anchors of each row. The first has its ``effect``, or 1 if there is none."""
    table = read_table(source)
    first, second = (intervals_at(table, *range(k, k + 3)) for k in (0, 3))
    named = table.find("effect|log2? ?fc|beta")
    return first.assign(effect=table.numbers(named[0], "an effect") if named else 1.0), second
