"""What a pair and its regions have in common: each is a view of an `Analysis`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.features.gene_moves import gene_move_table
from relocus.core.features.overlaps import overlap_table
from relocus.core.features.sites import mark_table, site_table
from relocus.results.analysis_view import AnalysisView

if TYPE_CHECKING:
    from relocus.results.pair import Pair


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(AnalysisView, ABC):
    """An analysis of two conditions, with a frame for each chromosome."""

    def __post_init__(self) -> None:
        for frame in self.analysis.frames:
            if len(frame.structures.conditions) != 2 or len(frame.bins.regions) != 1:
                raise InputError(
                    "A pair has two conditions on one chromosome. These structures have "
                    f"{len(frame.structures.conditions)} on {len(frame.bins.regions)}."
                )

    @property
    @abstractmethod
    def pairs(self) -> tuple[Pair, ...]:
        """The pair of each chromosome."""

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row per region and per wavelet peak: which method found it, and its genes."""
        return site_table(self.analysis.frames)

    @cached_property
    def mark_tests(self) -> pd.DataFrame:
        """A row per site and mark or gene table: whether it changed there more than elsewhere."""
        return mark_table(self.analysis.frames)

    @cached_property
    def gene_moves(self) -> pd.DataFrame:
        """A row per gene: its region, the move of its strongest locus, and its gene tables' values.

        ``locus`` is a row of ``loci``. The genes ``in_background`` could have been called.
        """
        return gene_move_table(self.analysis.frames)

    @cached_property
    def overlaps(self) -> pd.DataFrame:
        """The loci of the regions in each category, ``observed`` and ``expected``, with p and q.

        The rows for all regions together come first, and have no ``region``.
        """
        return overlap_table(self.analysis.frames)
