"""What the searches that test boxes share: tabling them, testing them, and trying other axes."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_parallel
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.fields import tested_displacement
from relocus.core.stats.prim import Boxes, Prim
from relocus.core.stats.seams import Region

LIMITS = [f"{axis}_{side}" for axis in "xyz" for side in ("low", "high")]


class BoxSearch(ABC):
    """A search whose regions take their p and q from the called boxes that they hold."""

    measures: tuple[str, ...] = ("p", "q", "effect", "stability")

    @abstractmethod
    def loci_of_regions(self, frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
        """List the loci of each region, given the boxes' q."""

    def outline(
        self, frame: Frame, test: RegionTest, settings: Search, seed: int
    ) -> tuple[RegionTest, list[Region]]:
        moved = np.linalg.norm(tested_displacement(frame, test.contrast, settings), axis=1)
        called = np.flatnonzero(test.q <= settings.max_q)
        regions = []
        for loci in self.loci_of_regions(frame, test, settings):
            boxes = np.intersect1d(test.box_of_locus[loci] - 1, called)
            measures = {
                "p": test.boxes["p"].iloc[boxes].min(),
                "q": test.q[boxes].min(),
                "effect": moved[loci].mean(),
                "stability": test.loci["stability"].to_numpy()[loci].mean(),
            }
            if test.track or measures["effect"] >= settings.min_effect:
                regions.append(Region(loci, measures))
        return test, regions

    def rank(self, region: Region) -> tuple[float, ...]:
        return region.measures["q"], -region.measures["effect"]


def box_table(found: Boxes, count: int) -> pd.DataFrame:
    """Table the first ``count`` boxes, each to be tested against the null's first column."""
    table = pd.DataFrame(
        {
            "box": np.arange(count) + 1,
            "n_bins": found.sizes[:count],
            "value": found.values[:count],
            "null": 0,
        }
    )
    return table.join(pd.DataFrame(found.limits[:count].reshape(-1, 6), columns=LIMITS))


def as_high_per_draw(null: np.ndarray, values: ArrayLike, draws: int) -> np.ndarray:
    """Count how many of ``null`` reach each of ``values``, per draw. The observation is one too."""
    return (1 + len(null) - np.searchsorted(np.sort(null), values)) / (1 + draws)


def threshold(null: np.ndarray, settings: Search) -> float:
    """Give the value that a box must pass to have a p within the level."""
    return float(np.quantile(null, 1 - settings.max_q, method="higher"))


def in_passing_box(boxes: Boxes, least: float) -> np.ndarray:
    """Mark the loci whose box has a value over ``least``."""
    return np.append(False, boxes.values > least)[boxes.labels]


def stability_under_rotation(
    points: np.ndarray,
    score: np.ndarray,
    least: float,
    settings: Search,
    *,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """Measure how often PRIM puts each locus in a box over ``least``, under random axes."""
    if not settings.rotations:
        return np.full(len(points), np.nan)
    turns = Rotation.random(settings.rotations, rng=rng).as_matrix()
    repeats = in_parallel(
        lambda turn: in_passing_box(Prim(points @ turn, settings)(score), least),
        turns,
        progress,
        "Trying other axes",
    )
    return np.mean(repeats, axis=0)


def called_boxes(test: RegionTest, settings: Search) -> list[np.ndarray]:
    """List the loci of each box whose q is within the level."""
    called = np.flatnonzero(test.q <= settings.max_q)
    return [np.flatnonzero(test.box_of_locus == box + 1) for box in called]
