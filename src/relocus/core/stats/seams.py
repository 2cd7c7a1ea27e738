"""The two seams of the region test: a null, and a search.

A null says what the loci's movement could look like if nothing had moved. A search turns a
movement into boxes, sets them against those of the null's draws, and outlines regions.
`relocus.core.stats.region_test` lists the implementations, and is the only module that picks one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from relocus.core.base.progress import Progress
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.design import Contrast
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search


@dataclass(frozen=True, eq=False)
class Question:
    """Whether any loci of a frame moved under a contrast, or are hotspots of a ``track``.

    Attributes
    ----------
    observed
        The (n, axes) field that is tested: each locus's displacement, or the track on one axis.
    rng
        This is seeded by the chromosome too, so that no other chromosome affects the result.
    """

    frame: Frame
    contrast: Contrast
    observed: np.ndarray
    track: Track | None
    settings: Search
    seed: int
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class Noise:
    """What a null gives: (draws, n, axes) fields like the observed one, in radii.

    Attributes
    ----------
    calibration
        These draws measure each locus's noise. There are none if the null has no noise.
    draws
        The observed field is tested against these.
    is_measured
        True if the size of the noise comes from the reads, so that all loci can be tested at once.
    excess
        This is above 1 at loci where replicates disagree more than the draws allow.
    background
        The share of a chromosome's movement beyond noise, as a variance, that a region must also
        stand out from.
    margin
        This multiplies the values of the draws' boxes.
    constants
        The constants by which the null was widened, by name. They are saved with the result.
    """

    calibration: np.ndarray
    draws: np.ndarray
    is_measured: bool = False
    excess: np.ndarray | float = 1.0
    background: float = 1.0
    margin: float = 1.0
    constants: dict[str, float] = field(default_factory=dict)

    @cached_property
    def level(self) -> np.ndarray:
        """Each locus's root mean square relocalization under the null; NaN if it has no noise."""
        if not len(self.calibration):
            return np.full(self.draws.shape[1], np.nan)
        return root_mean_square(self.calibration)


Null = Callable[[Question, Progress], Noise]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a search gives. The fields are those of the same names in `RegionTest`."""

    score: np.ndarray
    box_of_locus: np.ndarray
    stability: np.ndarray
    boxes: pd.DataFrame
    null_values: np.ndarray
    on_condition: int | None = None


class SearchMethod(Protocol):
    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        """Find the boxes of the observed field, and test them against the null's draws."""

    def q_values(self, tests: Sequence[RegionTest]) -> list[np.ndarray]:
        """Give each box of each chromosome its q, taken over all of them."""

    def outline(self, frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
        """List the loci of each region, given the boxes' q."""


def root_mean_square(fields: np.ndarray) -> np.ndarray:
    """Measure each locus's root mean square length over (draws, n, axes) fields."""
    squares = np.square(fields).mean(axis=0, dtype=float)
    return np.maximum(np.sqrt(squares.sum(axis=1)), 1e-9)
