"""The published recipe (Segal): its null, a shuffle over the loci, and its search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings import SEED, Search
from relocus.core.settings.keywords import PrimOptions, takes_options
from relocus.core.stats.boxes import (
    BoxSearch,
    box_table,
    called_boxes,
    stability_under_rotation,
    threshold,
)
from relocus.core.stats.prim import Boxes, Prim
from relocus.core.stats.seams import Evidence, Noise, Question

_BATCH = 25
_CALLED_RANKS = 3  # the fourth box that is tested, the median one, is a control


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
    """Give the indices of the three highest values and of the median one."""
    ranks = np.array([1, 2, 3, round(len(values) / 2)]).clip(1, len(values))
    return np.argsort(-values, kind="stable")[ranks - 1]


@takes_options(Search)
def shuffle_test(
    points: ArrayLike,
    response: ArrayLike,
    n_permutations: int = Search.PUBLISHED["resamples"],
    *,
    permutations: ArrayLike | None = None,
    seed: int = SEED,
    progress: Progress = silent,
    **options: Unpack[PrimOptions],
) -> ShuffleTest:
    """Test PRIM's boxes against those of a shuffled response.

    This asks whether the response is smooth in space, not whether two conditions differ: it
    rejects between replicates. ``options`` are those of `prim`. ``permutations`` replaces the
    random shuffles: in row k, point i takes the response of the point named in column i.
    """
    search = Prim(points, Search(**options))
    boxes = search(response)
    response = np.asarray(response, float)
    if permutations is None:
        permutations = _permutations(len(response), n_permutations, seed)
    shuffles = np.asarray(permutations)
    if shuffles.shape[1:] != response.shape or not len(shuffles):
        raise InputError(f"Give at least one permutation of the {len(response)} points.")
    null = _ranked_null(search, response[shuffles], progress)
    return ShuffleTest(boxes, boxes.values[ranked_boxes(boxes.values)], null, seed)


def shuffled_loci(question: Question, progress: Progress) -> Noise:
    """Draw the observed relocalization in random orders. This null has no noise."""
    lengths = np.linalg.norm(question.observed, axis=1)
    shuffles = _permutations(len(lengths), question.settings.resamples, question.seed)
    draws = lengths[shuffles][..., np.newaxis]
    return Noise(question.observed, draws)


class PublishedSearch(BoxSearch):
    """PRIM on the raw relocalization, in the first condition's structure.

    The three highest boxes and the median one are each tested against the box of the same rank in
    every draw. Nothing is corrected, and each of the three that passes is a region.
    """

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        settings = question.settings
        points = question.frame.structures.coordinates[0]
        lengths = np.linalg.norm(question.observed, axis=1)
        search = Prim(points, settings)
        found = search(lengths)
        ranked = ranked_boxes(found.values)
        draws = np.linalg.norm(noise.draws, axis=2)
        null = _ranked_null(search, draws, portion(progress, 0, 0.95))
        p = ShuffleTest(found, found.values[ranked], null, question.seed).p
        boxes = box_table(found, len(found.values)).assign(p=np.nan, expected=np.nan)
        # With few boxes, one has several ranks. Its highest is written last.
        for rank in reversed(range(len(ranked))):
            boxes.loc[ranked[rank], ["p", "null"]] = p[rank], rank
        stability = stability_under_rotation(
            points,
            lengths,
            threshold(null[:, 0], settings),
            settings,
            rng=np.random.default_rng(question.seed),
            progress=portion(progress, 0.95, 1),
        )
        loci = pd.DataFrame({"score": lengths, "box": found.labels, "stability": stability})
        return Evidence(loci, boxes, null, on_condition=0)

    def with_q(self, tests: Sequence[RegionTest], settings: Search) -> list[RegionTest]:
        called = []
        for test in tests:
            q = test.boxes["p"].where(test.boxes["null"] < _CALLED_RANKS)
            called.append(replace(test, boxes=test.boxes.assign(q=q)))
        return called

    def loci_of_regions(self, frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
        return called_boxes(test, settings)


def _permutations(n: int, count: int, seed: int) -> np.ndarray:
    rows = np.tile(np.arange(n), (max(count, 0), 1))
    return np.random.default_rng(seed).permuted(rows, axis=1)


def _ranked_null(search: Prim, responses: np.ndarray, progress: Progress) -> np.ndarray:
    """Search each row of ``responses``, and give the values of its `ranked_boxes`."""

    def search_batch(batch: np.ndarray) -> list[np.ndarray]:
        found = (search(response).values for response in batch)
        return [values[ranked_boxes(values)] for values in found]

    batches = np.split(responses, range(_BATCH, len(responses), _BATCH))
    return np.concatenate([*spread(search_batch, batches, len(batches), progress, "Shuffling")])
