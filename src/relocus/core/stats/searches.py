"""The searches that score loci against their noise: PRIM, and the scan."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.base.fdr import step_up
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.boxes import (
    as_high_per_draw,
    box_table,
    in_passing_box,
    stability_under_rotation,
    threshold,
)
from relocus.core.stats.outline import regions_around_boxes
from relocus.core.stats.prim import Boxes, Prim
from relocus.core.stats.scan import Scan, aligned_on_still_loci
from relocus.core.stats.scores import Scorer
from relocus.core.stats.seams import Evidence, Noise, Question

PRIM_MIN_LOCI = 60  # ten of its smallest boxes
_BATCH = 16


class _AgainstNoise:
    """Each box is tested against the best box of every draw, so its p is family-wise."""

    def q_values(self, tests: Sequence[RegionTest]) -> list[np.ndarray]:
        """Apply Benjamini-Hochberg over every box of every chromosome. No q is under its p.

        Each chromosome has an equal share of the error, so a box is ranked by the number of null
        boxes as high as it in its own chromosome.
        """
        expected = np.concatenate([test.boxes["expected"] for test in tests])
        q = step_up(expected * len(tests))
        parts = np.split(q, np.cumsum([len(test.boxes) for test in tests])[:-1])
        return [
            np.fmax(part, test.boxes["p"].to_numpy())
            for part, test in zip(parts, tests, strict=True)
        ]

    def outline(self, frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
        return regions_around_boxes(frame, test, settings)


class PrimSearch(_AgainstNoise):
    """PRIM, on the mean structure, so that the conditions may be swapped."""

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        points = question.frame.structures.mean
        field = question.observed / np.reshape(noise.excess, (-1, 1))
        scorer = Scorer(noise)
        prim = Prim(points, question.settings)

        def search(field: np.ndarray) -> Boxes:
            return prim(scorer(field))

        found = search(field)
        score = scorer(field)
        boxes, best = _tested(
            found, search, noise.draws, scorer.margin(field), portion(progress, 0, 0.9)
        )
        stability = stability_under_rotation(
            points,
            score,
            threshold(best, question.settings),
            question.settings,
            rng=question.rng,
            progress=portion(progress, 0.9, 1),
        )
        return Evidence(score, _box_of_locus(found), stability, boxes, best[:, np.newaxis])


class ScanSearch(_AgainstNoise):
    """The scan of 3D neighbourhoods, on the mean structure."""

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        points = question.frame.structures.mean
        field = question.observed / np.reshape(noise.excess, (-1, 1))
        if not question.track:
            field = aligned_on_still_loci(points, field[np.newaxis])[0]
            noise = replace(
                noise,
                calibration=aligned_on_still_loci(points, noise.calibration),
                draws=aligned_on_still_loci(points, noise.draws),
            )
        scorer = Scorer(noise)
        scan = Scan(points, noise)
        found = scan(field)
        boxes, best = _tested(found, scan, noise.draws, scorer.margin(field), progress)
        stability = np.full(len(points), np.nan)
        if question.settings.rotations:  # it gives the same boxes under any of them
            stability = in_passing_box(found, threshold(best, question.settings)).astype(float)
        return Evidence(scorer(field), _box_of_locus(found), stability, boxes, best[:, np.newaxis])


def _tested(
    found: Boxes,
    search: Callable[[np.ndarray], Boxes],
    draws: np.ndarray,
    margin: float,
    progress: Progress,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Search every draw. Give the table of the boxes ``found``, and each draw's best value."""

    def search_batch(batch: np.ndarray) -> list[np.ndarray]:
        return [margin * boxes.values[: boxes.n_boxes] for boxes in map(search, batch)]

    batches = np.split(draws, range(_BATCH, len(draws), _BATCH))
    searched = spread(search_batch, batches, len(batches), progress, "Searching the null")
    every = [values for batch in searched for values in batch]
    best = np.array([values.max() for values in every])
    boxes = box_table(found, found.n_boxes)
    boxes["p"] = as_high_per_draw(best, boxes["value"], len(best))
    boxes["expected"] = as_high_per_draw(np.concatenate(every), boxes["value"], len(best))
    return boxes, best


def _box_of_locus(found: Boxes) -> np.ndarray:
    """Give each locus its box, or 0 if it lies in the one that was left over."""
    return np.where(found.labels <= found.n_boxes, found.labels, 0)
