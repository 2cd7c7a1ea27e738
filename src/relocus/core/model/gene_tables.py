"""Values that are given gene by gene, such as changes of expression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.correlation import ranks


@dataclass(frozen=True, eq=False)
class GeneTable:
    """The rows of a table of genes that found their gene on one frame's chromosome.

    Attributes
    ----------
    rows
        A row per gene: its ``name``, ``id``, ``start`` and ``end``, and the table's ``value``.
        Where the table has them, its mean expression as ``level``, its ``p`` and its ``q`` follow.
    titles
        What the table itself calls those columns, such as log2FoldChange for ``value``.
    values
        The (n,) mean value of the genes that touch each locus, or NaN where none has one.
    """

    name: str
    source: str
    rows: pd.DataFrame
    titles: dict[str, str]
    values: np.ndarray

    @property
    def ranked(self) -> np.ndarray:
        """Each locus's rank along the chromosome, from 0 to 1, so that no one gene dominates."""
        known = np.isfinite(self.values)
        ranked = np.full(len(self.values), np.nan)
        ranked[known] = ranks(self.values[known])
        return ranked
