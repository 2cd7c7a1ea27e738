"""The two seams of the region test: a null, and a search.

A null says what the loci's movement could look like if nothing had moved. A search sets the
observed movement against that, and outlines regions. `relocus.core.stats.region_test` lists the
implementations, and is the only module that picks one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from relocus.core.base.progress import Progress
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.design import Contrast
from relocus.core.model.moves import Moves
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search

KEPT_DRAWS = 128


@dataclass(frozen=True, eq=False)
class Question:
    """Whether any loci of a frame moved under a contrast, or are hotspots of a ``track``.

    Attributes
    ----------
    observed
        The (n, axes) field that is tested: each locus's displacement, or the track on one axis.
    excluded
        This marks the loci of rearrangements and copy changes, which cannot be called.
    rng
        This is seeded by the chromosome too, so that no other chromosome affects the result.
    """

    frame: Frame
    contrast: Contrast
    observed: np.ndarray
    excluded: np.ndarray
    track: Track | None
    settings: Search
    seed: int
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class Noise:
    """What a null gives.

    Attributes
    ----------
    observed
        The (n, axes) field as this null tests it, which may be smoothed.
    draws
        Fields like it, of shape (draws, n, axes), that resampling gives.
    level
        Each locus's root mean square relocalization under resampling, if that is noise.
    counting
        The (n, 3, 3) covariance of the draws, if the null measures it.
    variation
        The covariance that cultures add to that, and that the draws lack.
    constants
        Every constant and estimate behind the null, by name. They are saved with the result.
    calibration
        The draws that measured ``counting``. They take nothing from the seed.
    shares
        The (K, n) counting variance of each condition, over that of the draws.
    sample_offsets
        With replicates, the (samples, n, 3) smoothed move of each from its condition.
    """

    observed: np.ndarray
    draws: np.ndarray
    level: np.ndarray | float = np.nan
    counting: np.ndarray | None = None
    variation: np.ndarray | float = 0.0
    constants: dict[str, float] = field(default_factory=dict)
    calibration: np.ndarray | None = None
    shares: np.ndarray | None = None
    sample_offsets: np.ndarray | None = None

    def at(self, loci: np.ndarray) -> Noise:
        """Keep some of the loci, in all that a search uses."""
        n = len(self.observed)
        return replace(
            self,
            observed=self.observed[loci],
            draws=self.draws[:, loci],
            level=np.broadcast_to(self.level, n)[loci],
            counting=None if self.counting is None else self.counting[loci],
            variation=np.broadcast_to(self.variation, (n, 3, 3))[loci],
            calibration=None if self.calibration is None else self.calibration[:, loci],
        )

    def kept(self) -> Moves | None:
        """Give what a result keeps, so that any set of loci can be given an interval later."""
        if self.calibration is None:
            return None
        variation = np.broadcast_to(self.variation, (len(self.observed), 3, 3))
        draws = self.calibration[:KEPT_DRAWS].astype(np.float16, order="C")
        return Moves(self.observed, draws, variation.astype(np.float32))


# A null resamples a frame once, for a first question, and then answers one for each contrast.
NoiseOf = Callable[[Question], Noise]
Null = Callable[[Question, Progress], NoiseOf]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a search gives. The fields are those of the same names in `RegionTest`."""

    loci: pd.DataFrame
    boxes: pd.DataFrame
    null_values: np.ndarray
    resampled_scores: np.ndarray | None = None
    global_p: float = np.nan
    on_condition: int | None = None
    constants: dict[str, float] = field(default_factory=dict)


class Region(NamedTuple):
    """The ``loci`` of a region, and its ``measures``: p, q, effect and stability at the least."""

    loci: np.ndarray
    measures: dict[str, float]


class SearchMethod(Protocol):
    """A search runs on each frame, then takes q over all frames, and then outlines regions."""

    measures: tuple[str, ...]

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        """Test the observed field against the null."""

    def with_q(self, tests: Sequence[RegionTest], settings: Search) -> list[RegionTest]:
        """Add the q-values, which are taken over all of ``tests``."""

    def outline(
        self, frame: Frame, test: RegionTest, settings: Search, seed: int
    ) -> tuple[RegionTest, list[Region]]:
        """Give the regions, and the test with the boxes that are their cores."""

    def rank(self, region: Region) -> tuple[float, ...]:
        """Give the key that sorts the strongest region first."""
