"""What every search does with its boxes: tabling them, testing them, and trying other axes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_parallel
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.prim import Boxes, Prim

_LIMITS = [f"{axis}_{side}" for axis in "xyz" for side in ("low", "high")]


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
    return table.join(pd.DataFrame(found.limits[:count].reshape(-1, 6), columns=_LIMITS))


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
