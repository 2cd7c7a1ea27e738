"""Tables of ``chrom start end``, and the bins that they touch."""

import numpy as np
import pandas as pd

from relocus.core.base.genome import same_chromosome


def on_chromosome(table: pd.DataFrame, chrom: str) -> pd.DataFrame:
    return table[table["chrom"].isin(same_chromosome(chrom, table["chrom"].unique()))]


def paint(
    table: pd.DataFrame, chrom: str, starts: np.ndarray, resolution: int, background: float
) -> np.ndarray:
    """Give each bin the value of the last interval that touches it (1 if they have none)."""
    painted = np.full(len(starts), background, float)
    for row in on_chromosome(table, chrom).itertuples():
        first = np.searchsorted(starts + resolution, row.start, side="right")
        painted[first : np.searchsorted(starts, row.end)] = getattr(row, "value", 1)
    return painted
