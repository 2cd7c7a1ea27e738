"""The published test (Segal): PRIM on a response shuffled over the loci."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, silent
from relocus.core.settings import SEED, Search
from relocus.core.stats.prim import Boxes, Prim

_BATCH = 25


@dataclass(frozen=True, eq=False)
class ShuffleTest:
    """The three highest boxes and the median box, each against its like in every shuffle.

    ``observed`` and ``p`` have those four entries; ``null`` has a row of them per shuffle.
    """

    boxes: Boxes
    observed: np.ndarray
    null: np.ndarray
    seed: int

    @property
    def p(self) -> np.ndarray:
        return (1 + (self.null >= self.observed).sum(axis=0)) / (1 + len(self.null))


def ranked_boxes(values: np.ndarray) -> np.ndarray:
    """The indices of the three highest values and of the median one."""
    ranks = np.array([1, 2, 3, round(len(values) / 2)]).clip(1, len(values))
    return np.argsort(-values, kind="stable")[ranks - 1]


def shuffle_test(
    points: ArrayLike,
    response: ArrayLike,
    n_permutations: int = Search.resamples,
    *,
    permutations: ArrayLike | None = None,
    seed: int = SEED,
    progress: Progress = silent,
    **options: Any,
) -> ShuffleTest:
    """Test PRIM's boxes against those of a shuffled response.

    This asks whether the response is smooth in space, not whether two conditions differ: it
    rejects between replicates. ``options`` are those of `prim`. ``permutations`` replaces the
    random shuffles: in row k, point i takes the response of the point named in column i.
    """
    search = Prim(points, Search(**options))
    boxes = search(response)
    response = np.asarray(response, float)
    in_order = np.arange(len(response))
    if permutations is None:
        rows = np.tile(in_order, (max(n_permutations, 0), 1))
        permutations = np.random.default_rng(seed).permuted(rows, axis=1)
    shuffles = np.asarray(permutations)
    if shuffles.shape[1:] != in_order.shape or not len(shuffles):
        raise InputError(f"Give at least one permutation of the {len(response)} points.")

    def statistics(batch: np.ndarray) -> list[np.ndarray]:
        found = (search(response[shuffle]).values for shuffle in batch)
        return [values[ranked_boxes(values)] for values in found]

    batches = np.split(shuffles, range(_BATCH, len(shuffles), _BATCH))
    null = np.concatenate([*spread(statistics, batches, len(batches), progress, "Shuffling")])
    return ShuffleTest(boxes, boxes.values[ranked_boxes(boxes.values)], null, seed)
