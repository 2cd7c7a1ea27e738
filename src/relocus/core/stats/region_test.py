"""One chromosome's candidate boxes, each tested against the null."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from relocus.core.base.errors import InputError
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.base.threads import in_parallel
from relocus.core.features.marks import Track
from relocus.core.settings import Search
from relocus.core.stats.nulls import choose_test, draw_noise
from relocus.core.stats.prim import Boxes, Prim
from relocus.core.stats.responses import displacement, track_and_noise
from relocus.core.stats.searches import PRIM_MIN_LOCI, Scorer, make_searcher, settled
from relocus.core.stats.shuffle import ranked_boxes, shuffle_test
from relocus.results.pair import Pair

_BATCH = 16
_FOR_TRACKS = (("auto", "relocalization"), ("surrogates", "relocalization"))
_PRIM_OPTIONS = ("peel", "min_mass", "pasting", "paste", "summary", "max_volume")


@dataclass(frozen=True, eq=False)
class Candidates:
    """The evidence on one pair, before any region is called.

    Attributes
    ----------
    test, method
        Those that were used, never "auto".
    noise, score, labels, stability
        For each locus: its relocalization under the null (NaN for the shuffle test); the response
        that was searched; its box, from 1, or 0; and the share of random rotations in which it
        lies in a box that passes the test.
    boxes
        A row per candidate: ``box``, ``n_bins``, ``value``, ``p``, ``expected`` (null boxes as
        high, per draw), the column of ``null`` that it is tested against, and its limits.
    null
        (draws, 1): the best box of each draw. For the shuffle test, (draws, 4): the three highest
        and the median box.
    global_p
        For the difference over the whole chromosome; NaN where the test can say nothing of it.
    track
        The name of the track that was searched in place of the relocalization, if one was.
    """

    pair: Pair
    test: str
    method: str
    noise: np.ndarray
    score: np.ndarray
    labels: np.ndarray
    stability: np.ndarray
    boxes: pd.DataFrame
    null: np.ndarray
    global_p: float
    track: str = ""

    @property
    def points(self) -> np.ndarray:
        """The structure that the boxes lie on."""
        return _points(self.pair, self.test)


def _points(pair: Pair, test: str) -> np.ndarray:
    # The paper searches A; the mean structure gives the same boxes if A and B are swapped.
    return pair.coordinates[0] if test == "shuffle" else pair.midpoint


def find_candidates(
    pair: Pair, settings: Search, seed: int, progress: Progress, track: Track | None = None
) -> Candidates:
    if track and (settings.test, settings.response) not in _FOR_TRACKS:
        raise InputError(
            "A track is searched as it is, against surrogates. Leave the preset, the test and the "
            "response at their defaults."
        )
    test = "surrogates" if track else choose_test(pair, settings.test)
    if settings.method == "auto":
        enough = len(pair.starts) >= PRIM_MIN_LOCI or test == "shuffle"
        settings = replace(settings, method="prim" if enough else "scan")
    field = displacement(pair, settings)
    if test == "shuffle":
        return _shuffled(pair, np.linalg.norm(field, axis=1), settings, seed, progress)
    # Seeded by the chromosome, so that its result does not depend on which others were searched.
    rng = np.random.default_rng([seed, *pair.chrom.encode()])
    if track:
        field, noise = track_and_noise(track, settings.resamples, rng)
    else:
        noise = draw_noise(pair, test, settings.resamples, rng, portion(progress, 0, 0.6))
    overall = np.einsum("kia,kia->ki", noise.null, noise.null) @ noise.level**-2
    observed = np.square(pair.relocalization / noise.level).sum()
    points = _points(pair, test)
    field = field / np.reshape(noise.excess, (-1, 1))
    level = noise.level * (np.nan if track else noise.excess)
    if settings.method == "scan" and not track:
        noise = replace(noise, draws=settled(points, noise.draws))
        field = settled(points, field[np.newaxis])[0]
    scorer = Scorer(noise)
    search = make_searcher(points, noise, scorer, settings)
    found = search(field)
    score = scorer(field)
    margin = scorer.margin(field)

    def search_null(draws: np.ndarray) -> list[np.ndarray]:
        return [margin * boxes.values[: boxes.n_boxes] for boxes in map(search, draws)]

    batches = np.split(noise.null, range(_BATCH, settings.resamples, _BATCH))
    step = portion(progress, 0.6, 0.95)
    searched = spread(search_null, batches, len(batches), step, "Searching the null")
    every = [values for batch in searched for values in batch]
    best = np.array([values.max() for values in every])
    boxes = _table(found, found.n_boxes)
    boxes["p"] = _as_high(best, boxes["value"], len(best))
    boxes["expected"] = _as_high(np.concatenate(every), boxes["value"], len(best))
    return Candidates(
        pair,
        test,
        settings.method,
        level,
        score,
        found.labels * (found.labels <= found.n_boxes),
        _stability(points, score, found, bar(best, settings), settings, rng, progress),
        boxes,
        best[:, np.newaxis],
        np.nan if test == "surrogates" else float(_as_high(overall, observed, len(overall))),
        track.name if track else "",
    )


def bar(null: np.ndarray, settings: Search) -> float:
    """The value that a box must pass to have p within the level."""
    return float(np.quantile(null, 1 - settings.max_q, method="higher"))


def _shuffled(
    pair: Pair, response: np.ndarray, settings: Search, seed: int, progress: Progress
) -> Candidates:
    if settings.method == "scan":
        raise InputError("The shuffle test is defined for PRIM. Choose another test for the scan.")
    points = _points(pair, "shuffle")
    options = {name: getattr(settings, name) for name in _PRIM_OPTIONS}
    step = portion(progress, 0, 0.95)
    test = shuffle_test(points, response, settings.resamples, seed=seed, progress=step, **options)
    boxes = _table(test.boxes, len(test.boxes.values)).assign(p=np.nan, expected=np.nan)
    for column, box in reversed(list(enumerate(ranked_boxes(test.boxes.values)))):
        boxes.loc[box, ["p", "null"]] = test.p[column], column
    rng = np.random.default_rng(seed)
    least = bar(test.null[:, 0], settings)
    return Candidates(
        pair,
        "shuffle",
        "prim",
        np.full(len(response), np.nan),
        response,
        test.boxes.labels,
        _stability(points, response, test.boxes, least, settings, rng, progress),
        boxes,
        test.null,
        np.nan,
    )


def _table(found: Boxes, count: int) -> pd.DataFrame:
    limits = [f"{axis}_{side}" for axis in "xyz" for side in ("low", "high")]
    return pd.DataFrame(
        {"box": np.arange(count) + 1, "n_bins": found.sizes[:count], "value": found.values[:count]}
        | {"null": 0}
        | dict(zip(limits, found.limits[:count].reshape(-1, 6).T, strict=True))
    )


def _as_high(null: np.ndarray, values: ArrayLike, draws: int) -> np.ndarray:
    """How many of ``null`` reach each of ``values``, per draw, counting the observation as one."""
    return (1 + len(null) - np.searchsorted(np.sort(null), values)) / (1 + draws)


def _stability(
    points: np.ndarray,
    score: np.ndarray,
    found: Boxes,
    least: float,
    settings: Search,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    def passing(boxes: Boxes) -> np.ndarray:
        return np.concatenate([[False], boxes.values > least])[boxes.labels]

    if not settings.rotations:
        return np.full(len(points), np.nan)
    if settings.method == "scan":  # it gives the same boxes under any rotation
        return passing(found).astype(float)
    turns = Rotation.random(settings.rotations, rng=rng).as_matrix()
    repeats = in_parallel(
        lambda turn: passing(Prim(points @ turn, settings)(score)),
        turns,
        portion(progress, 0.95, 1),
        "Trying other axes",
    )
    return np.mean(repeats, axis=0)
