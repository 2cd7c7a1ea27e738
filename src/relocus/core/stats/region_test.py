"""Testing one frame for regions that moved, with the null and the search that suit it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.design import Contrast
from relocus.core.model.region_tests import RegionTest
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.core.settings.comparison import Search
from relocus.core.stats import nulls
from relocus.core.stats.any_difference import largest_difference, paths_of
from relocus.core.stats.fields import above_baseline, standardized, tested_displacement
from relocus.core.stats.hotspots import HotspotSearch, phase_surrogates
from relocus.core.stats.moves import MoveSearch
from relocus.core.stats.published import PublishedSearch, shuffled_loci
from relocus.core.stats.seams import Noise, NoiseOf, Null, Question, SearchMethod


def _drawn_anew(draw: Callable[[Question, Progress], Noise]) -> Null:
    """Make the null of a function that shares nothing between contrasts."""
    return lambda _, progress: lambda question: draw(question, progress)


# Each null, and the search that it goes with. A result saves these names, and
# `relocus.results.wording` describes each null.
NULLS: dict[str, tuple[Null, str]] = {
    "cultures": (nulls.between_cultures, "loci"),
    "replicated": (nulls.between_replicates, "loci"),
    "cells": (nulls.between_cells, "loci"),
    "counting": (nulls.counting_alone, "loci"),
    "structures": (nulls.between_structures, "loci"),
    "surrogates": (_drawn_anew(phase_surrogates), "hotspots"),
    "shuffle": (_drawn_anew(shuffled_loci), "published"),
}
SEARCHES: dict[str, SearchMethod] = {
    "loci": MoveSearch(),
    "hotspots": HotspotSearch(),
    "published": PublishedSearch(),
}
BYTES_PER_DRAW = 40  # of one locus, at the peak
_FEWEST_DRAWS = 19


def run_tests(
    frame: Frame,
    settings: Search,
    seed: int,
    progress: Progress = silent,
    track: Track | None = None,
    contrasts: Sequence[Contrast] | None = None,
) -> tuple[RegionTest, ...]:
    """Test ``contrasts`` in one frame; by default, its last condition against its first.

    `call_regions` then takes q over all frames and contrasts, and outlines the regions.
    """
    if not (contrasts := [frame.contrast] if contrasts is None else contrasts):
        return ()
    null = choose_null(frame, settings, track)
    resample, search = NULLS[null]
    # A window is smoothed, and its cultures are judged, as its whole chromosome would be.
    around = frame.as_fitted if search == "loci" else frame
    require_memory(
        BYTES_PER_DRAW * len(around.bins) * (settings.resamples + nulls.CALIBRATION_DRAWS),
        f"{settings.resamples:,} resamples of {len(around.bins):,} loci",
        "Use fewer resamples",
    )
    conditions = frame.structures.conditions
    first = _question(around, Contrast.between(conditions, 0, 1), settings, seed, track)
    noise_of = resample(first, portion(progress, 0, 0.7))
    between = partial(_noise_between, first, noise_of)
    tests = []
    for k, contrast in enumerate(contrasts):
        question = first if contrast == first.contrast else _asked_of(first, contrast)
        if contrast.is_any_difference:
            noise = largest_difference(between, len(conditions), noise_of(first))
        else:
            noise = noise_of(question)
        if around is not frame:
            noise = noise.at(frame.fitted_loci)
            question = replace(
                question,
                frame=frame,
                observed=question.observed[frame.fitted_loci],
                excluded=question.excluded[frame.fitted_loci],
            )
        step = portion(portion(progress, 0.7, 1), k / len(contrasts), (k + 1) / len(contrasts))
        tests.append(_searched(question, noise, null, step))
    if search == "loci" and around.contacts:
        from_first = [between(0, k) for k in range(1, len(conditions))]
        paths = paths_of(from_first, around.contacts, frame.fitted_loci)
        tests[0] = replace(tests[0], paths=paths)
    return tuple(tests)


def _searched(question: Question, noise: Noise, null: str, progress: Progress) -> RegionTest:
    search = NULLS[null][1]
    evidence = SEARCHES[search].find(question, noise, progress)
    loci = evidence.loci.copy()
    loci.insert(loci.columns.tolist().index("score"), "noise", noise.level)
    return RegionTest(
        contrast=question.contrast,
        null=null,
        search=search,
        loci=loci,
        boxes=evidence.boxes,
        null_values=evidence.null_values,
        membership=np.zeros(len(loci), np.int64),
        global_p=evidence.global_p,
        on_condition=evidence.on_condition,
        track=question.track.name if question.track else "",
        constants=noise.constants | evidence.constants,
        resampled_scores=evidence.resampled_scores,
        moves=noise.kept(),
    )


def _question(
    frame: Frame, contrast: Contrast, settings: Search, seed: int, track: Track | None
) -> Question:
    if track:
        observed = above_baseline(standardized(track))
    else:
        observed = tested_displacement(frame, contrast, settings)
    return Question(
        frame=frame,
        contrast=contrast,
        observed=observed,
        excluded=affected_loci(frame.contacts) if frame.contacts else np.zeros(len(observed), bool),
        track=track,
        settings=settings,
        seed=seed,
        rng=np.random.default_rng([seed, *frame.bins.chrom.encode()]),
    )


def _asked_of(question: Question, contrast: Contrast) -> Question:
    return _question(question.frame, contrast, question.settings, question.seed, question.track)


def _noise_between(question: Question, noise_of: NoiseOf, reference: int, other: int) -> Noise:
    """Give the noise of any two conditions, without the draws that only a search needs."""
    contrast = Contrast.between(question.frame.structures.conditions, reference, other)
    settings = replace(question.settings, resamples=_FEWEST_DRAWS)
    return noise_of(replace(_asked_of(question, contrast), settings=settings))


def choose_null(frame: Frame, settings: Search, track: Track | None = None) -> str:
    """Check the test that was asked for, and name its null. "auto" covers all that it can."""
    wanted = settings.test
    if track:
        if wanted != "auto" or settings.response != "relocalization":
            raise InputError(
                "A track is searched as it is, against surrogates. Leave the preset, the test and "
                "the response at their defaults."
            )
        return "surrogates"
    if wanted == "shuffle":
        return "shuffle"
    has_replicates = frame.contacts is not None and frame.contacts.design.has_replicates
    if wanted == "replicates" and not has_replicates:
        raise InputError("The replicates test needs two or more maps in a condition.")
    if (fitted := frame.structures.fitted) is None or frame.contacts is None:
        if wanted == "reads":
            raise InputError("The reads test needs contact maps. Leave the test at auto.")
        return "structures"
    if not fitted.settings.is_normalized:
        raise InputError(
            "This test needs structures built with equalizing and smoothing, or depth would pass "
            "for movement. Reconstruct with the default preset, or use the shuffle test."
        )
    if wanted == "reads":
        return "counting"
    if frame.contacts.cells:
        return "cells"
    return "replicated" if has_replicates else "cultures"
