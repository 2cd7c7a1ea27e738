"""What is known of the loci besides their places: compartments, peaks, tracks, genes and FISH."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from relocus.core.base.correlation import ranks
from relocus.core.model.agreement import Agreement
from relocus.core.model.categories import Categories
from relocus.core.model.gene_tables import GeneTable
from relocus.core.model.left_out import LeftOut
from relocus.core.settings.comparison import Wavelet

BY_MAPS = "the maps' contact decay"  # in place of the track that oriented the compartments
LEAST_CHANGE = 0.5  # of score, so that a locus near 0 does not switch by chance


@dataclass(frozen=True, eq=False)
class Compartments:
    """The (K, n) compartment ``scores``, with a root mean square of 1 in each condition.

    With a ``track``, positive is the active compartment, and ``correlation`` is its agreement with
    each condition, or NaN where that was not measured. Without one, the sign is the same in all
    conditions but arbitrary.
    """

    scores: np.ndarray
    track: str = ""
    correlation: tuple[float, ...] = ()

    @property
    def change(self) -> np.ndarray:
        """The last condition's score less the first's."""
        return self.scores[-1] - self.scores[0]

    @property
    def is_oriented(self) -> bool:
        """Whether positive scores are known to be the active compartment."""
        return bool(self.track)

    @cached_property
    def switched(self) -> np.ndarray:
        """This marks the loci that changed compartment."""
        return (self.scores[0] * self.scores[-1] < 0) & (np.abs(self.change) >= LEAST_CHANGE)

    def kind(self, loci: np.ndarray) -> str:
        """Say "switching" if at least half of ``loci`` changed compartment, and else "within"."""
        return "switching" if self.switched[loci].mean() >= 0.5 else "within"


@dataclass(frozen=True, eq=False)
class Peaks:
    """The major peaks. They are described, not tested: noise has peaks too.

    Attributes
    ----------
    table
        A row per peak: its summit's ``locus`` (an index into the bins), the loci from ``first`` to
        ``last`` that it covers, and its ``scale`` in bins, wavelet coefficient and ``snr``.
    scalogram
        The (loci, scales) transform. It is NaN in stretches that are too short for one.
    """

    preset: str
    settings: Wavelet
    table: pd.DataFrame
    scales: np.ndarray
    scalogram: np.ndarray

    def members(self) -> list[np.ndarray]:
        return [np.arange(row.first, row.last + 1) for row in self.table.itertuples()]


@dataclass(frozen=True, eq=False)
class Track:
    """The mean signal in each bin, or NaN where it is unknown.

    ``values`` are (1, n), or (K, n) for a mark that was measured in each condition. A condition
    that lacks the mark has a row of NaN, and "" as its source.
    ``left_out`` goes from its reader to the frame, and is saved only there.
    """

    name: str
    sources: tuple[str, ...]
    values: np.ndarray
    left_out: tuple[LeftOut, ...] = ()

    @property
    def is_mark(self) -> bool:
        return len(self.values) > 1

    def among(self, count: int, conditions: Sequence[int], earlier: Track | None = None) -> Track:
        """Make this a mark of some of ``count`` conditions. The others keep an ``earlier`` one."""
        values = np.full((count, self.values.shape[1]), np.nan)
        sources = [""] * count
        if earlier:
            values[:], sources[:] = earlier.values, earlier.sources
        for k, row, source in zip(conditions, self.values, self.sources, strict=True):
            values[k], sources[k] = row, source
        return replace(self, sources=tuple(sources), values=values)

    @property
    def change(self) -> np.ndarray:
        """The last condition's rank less the first's, from -1 to 1. Ranks ignore their scales."""
        known = np.isfinite(self.values).all(axis=0)
        change = np.full(self.values.shape[1], np.nan)
        if known.any():
            signals = self.values[:, known]
            # One peak caller leaves more bins empty than another; under that, all ranks are one.
            floor = (signals == signals.min(axis=1, keepdims=True)).mean(axis=1).max()
            first = np.maximum(ranks(signals[0]), floor)
            last = np.maximum(ranks(signals[-1]), floor)
            change[known] = last - first
        return change


@dataclass(frozen=True, eq=False)
class RadialPositions:
    """Where the m coarse bins of one chromosome lie in the nucleus, in nuclear radii.

    Attributes
    ----------
    radial
        The (K, m) distances from the centre.
    errors
        The (K, K, m) standard error of the change between any two conditions. It is NaN where an
        artefact keeps a bin from being tested.
    """

    starts: np.ndarray
    ends: np.ndarray
    radial: np.ndarray
    errors: np.ndarray

    def between(self, chosen: list[int]) -> RadialPositions:
        errors = self.errors[np.ix_(chosen, chosen)]
        return RadialPositions(self.starts, self.ends, self.radial[chosen], errors)

    def change_at(self, places: np.ndarray) -> tuple[float, float]:
        """Average the last condition less the first, and its error, over ``places`` in base pairs.

        Both are NaN unless half of the places lie in bins that were tested.
        """
        bins = np.searchsorted(self.ends, places, side="right").clip(max=len(self.ends) - 1)
        is_inside = (self.starts[bins] <= places) & (places < self.ends[bins])
        bins = bins[is_inside & np.isfinite(self.errors[0, -1, bins])]
        if 2 * len(bins) < len(places):
            return np.nan, np.nan
        change = self.radial[-1, bins] - self.radial[0, bins]
        return float(change.mean()), float(self.errors[0, -1, bins].mean())


@dataclass(frozen=True, eq=False)
class Annotations:
    """All that lies along the bins of one frame. Turning the structures changes none of it.

    Attributes
    ----------
    peaks
        The wavelet peaks of the relocalization.
    compartments
        These come from contact maps, so imported structures have none.
    genes
        A table of ``chrom start end name``, with an ``id`` if their file gave one.
    links
        Pairs of loci to draw joined, such as differential contacts: the loci ``i`` and ``j``, the
        middles of the ``first`` and ``second`` anchor in base pairs, and a signed ``effect``.
    """

    peaks: Peaks | None = None
    compartments: Compartments | None = None
    tracks: tuple[Track, ...] = ()
    genes: pd.DataFrame | None = None
    links: pd.DataFrame | None = None
    fish: Agreement | None = None
    gene_tables: tuple[GeneTable, ...] = ()
    categories: tuple[Categories, ...] = ()
    radial: RadialPositions | None = None
