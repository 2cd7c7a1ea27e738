"""The 3D hotspots of a track: PRIM's boxes, against those of tracks with the same smoothness."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from relocus.core.base.fdr import step_up
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.boxes import (
    BoxSearch,
    as_high_per_draw,
    box_table,
    called_boxes,
    stability_under_rotation,
    threshold,
)
from relocus.core.stats.fields import BASELINE, above_baseline, standardized
from relocus.core.stats.prim import Prim
from relocus.core.stats.seams import Evidence, Noise, Question
from relocus.core.stats.surrogates import surrogates

UNEVENNESS = 0.15  # how much a track's variation wanders along a chromosome: the sd of its log
_BATCH = 16
# Numbers of nearest loci in 3D: those that touch, and those among which a peak is sought.
_TOUCHING = 6
_SURROUNDING = 24
_PEAK_LOCI = 6
_MEMBER = 0.75  # of the threshold, which is for the mean of a box: single loci scatter around that


def phase_surrogates(question: Question, progress: Progress) -> Noise:
    """Draw tracks with the autocorrelation of the observed one, but none of its peaks."""
    assert question.track is not None
    template = standardized(question.track)[np.newaxis]
    draws = surrogates(template, question.settings.resamples, UNEVENNESS, question.rng)
    constants = {"unevenness": UNEVENNESS, "baseline": BASELINE}
    return Noise(question.observed, above_baseline(draws), constants=constants)


class HotspotSearch(BoxSearch):
    """Each box is tested against the best box of every draw, so its p is family-wise."""

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        points = question.frame.structures.mean
        prim = Prim(points, question.settings)

        def search_batch(batch: np.ndarray) -> list[np.ndarray]:
            found = (prim(_over_median(field)) for field in batch)
            return [boxes.values[: boxes.n_boxes] for boxes in found]

        batches = np.split(noise.draws, range(_BATCH, len(noise.draws), _BATCH))
        step = portion(progress, 0, 0.9)
        searched = spread(search_batch, batches, len(batches), step, "Searching the null")
        every = [values for batch in searched for values in batch]
        best = np.array([values.max() for values in every])
        score = _over_median(noise.observed)
        found = prim(score)
        boxes = box_table(found, found.n_boxes)
        boxes["p"] = as_high_per_draw(best, boxes["value"], len(best))
        boxes["expected"] = as_high_per_draw(np.concatenate(every), boxes["value"], len(best))
        stability = stability_under_rotation(
            points,
            score,
            threshold(best, question.settings),
            question.settings,
            rng=question.rng,
            progress=portion(progress, 0.9, 1),
        )
        box = np.where(found.labels <= found.n_boxes, found.labels, 0)
        loci = pd.DataFrame({"score": score, "box": box, "stability": stability})
        return Evidence(loci, boxes, best[:, np.newaxis])

    def with_q(self, tests: Sequence[RegionTest], settings: Search) -> list[RegionTest]:
        """Apply Benjamini-Hochberg over every box of every chromosome. No q is under its p.

        Each chromosome has an equal share of the error, so a box is ranked by the number of null
        boxes as high as it in its own chromosome.
        """
        expected = np.concatenate([test.boxes["expected"] for test in tests])
        q = step_up(expected * len(tests))
        parts = np.split(q, np.cumsum([len(test.boxes) for test in tests])[:-1])
        return [
            replace(test, boxes=test.boxes.assign(q=np.fmax(part, test.boxes["p"].to_numpy())))
            for part, test in zip(parts, tests, strict=True)
        ]

    def loci_of_regions(self, frame: Frame, test: RegionTest, settings: Search) -> list[np.ndarray]:
        """List the high loci around the called boxes.

        A box's faces fall where peeling stopped, not where the hotspot does: one hotspot fills
        several boxes, and one box may hold the leftovers of two.
        """
        if not (boxes := called_boxes(test, settings)):
            return []
        boxed = np.concatenate(boxes)
        least = _MEMBER * threshold(test.null_values, settings)
        points = frame.structures.mean
        score = test.loci["score"].to_numpy()
        nearest = KDTree(points).query(points, min(len(points), _SURROUNDING))[1]
        chain = diags_array(np.diff(frame.bins.numbers) == 1, offsets=1, dtype=float)
        touching = chain + _neighbour_matrix(nearest[:, : _TOUCHING + 1])
        linked = np.union1d(boxed, np.flatnonzero(score >= least))
        loci = np.concatenate(_around(boxed, linked, touching))
        peaks = np.sort(score[nearest[loci]])[:, -_PEAK_LOCI:].mean(axis=1)
        members = np.sort(loci[score[loci] >= np.maximum(least, peaks / 2)])
        close = chain + _neighbour_matrix(nearest[:, : 2 * _TOUCHING + 1])
        return _around(boxed, members, close)


def _over_median(field: np.ndarray) -> np.ndarray:
    """Score an (n, 1) track. No median counts as under half the usual, or zeros would magnify."""
    return field[:, 0] / max(np.median(field), BASELINE / 2)


def _neighbour_matrix(nearest: np.ndarray) -> csr_array:
    n, k = nearest.shape
    return csr_array((np.ones(n * k), nearest.flatten(), np.arange(n + 1) * k), shape=(n, n))


def _around(boxed: np.ndarray, loci: np.ndarray, links: csr_array) -> list[np.ndarray]:
    """Find the connected groups of ``loci`` that hold any of ``boxed``."""
    graph = csr_array(links)[loci][:, loci] > 0
    group = connected_components(graph, directed=False)[1]
    return [loci[group == each] for each in np.unique(group[np.isin(loci, boxed)])]
