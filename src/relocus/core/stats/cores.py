"""The core of each region: the box in which PRIM finds its highest scores.

A core's ``bound`` is the mean of bounds that hold for all loci at once. It therefore holds for
any set of loci, however PRIM chose them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from relocus.core.settings.comparison import Search
from relocus.core.stats.boxes import LIMITS
from relocus.core.stats.prim import Prim

_COLUMNS = {
    "box": int,
    "n_bins": int,
    "value": float,
    "effect": float,
    "bound": float,
    **dict.fromkeys(LIMITS, float),
    "p": float,
    "q": float,
    "stability": float,
}


def no_cores() -> pd.DataFrame:
    return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)


def cores_of(
    points: np.ndarray,
    loci: pd.DataFrame,
    regions: Sequence[np.ndarray],
    settings: Search,
    seed: int,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Give the table of the regions' cores, and each locus's box or 0."""
    score, effect, bound, p, q = loci[["score", "effect", "bound", "p", "q"]].to_numpy().T
    turns = Rotation.random(settings.rotations, rng=seed).as_matrix() if settings.rotations else []
    box_of_locus = np.zeros(len(points), np.int32)
    rows = []
    for number, region in enumerate(regions, 1):
        own = _within(points, region, settings)
        is_core, value = _highest_box(points[region], score[region], own)
        core = region[is_core]
        box_of_locus[core] = number
        again = [_highest_box(points[region] @ turn, score[region], own)[0] for turn in turns]
        faces = np.column_stack([points[core].min(axis=0), points[core].max(axis=0)])
        rows.append(
            {
                "box": number,
                "n_bins": len(core),
                "value": value,
                "effect": effect[core].mean(),
                "bound": bound[core].mean(),
                **dict(zip(LIMITS, faces.ravel(), strict=True)),
                "p": p[core].max(),
                "q": q[core].max(),
                "stability": np.mean(again, axis=0)[is_core].mean() if again else np.nan,
            }
        )
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS), box_of_locus


def _highest_box(
    points: np.ndarray, score: np.ndarray, settings: Search
) -> tuple[np.ndarray, float]:
    """Mark the loci of PRIM's highest box, and give its value."""
    found = Prim(points, settings)(score)
    best = found.values[: found.n_boxes].argmax()
    return found.labels == best + 1, found.values[best]


def _within(points: np.ndarray, region: np.ndarray, settings: Search) -> Search:
    """Restate PRIM's limits, which are shares of the whole structure, for one region."""
    min_mass = min(1, settings.min_mass * len(points) / len(region))
    largest = settings.max_volume * np.prod(np.ptp(points, axis=0))
    volume = np.prod(np.ptp(points[region], axis=0))
    return replace(settings, min_mass=min_mass, max_volume=largest / max(volume, largest))
