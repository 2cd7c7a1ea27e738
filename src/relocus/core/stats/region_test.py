"""Testing one frame for regions that moved, with the null and the search that suit it."""

from dataclasses import replace

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.region_tests import RegionTest
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.core.settings.comparison import Search
from relocus.core.stats import nulls
from relocus.core.stats.fields import above_baseline, standardized, tested_displacement
from relocus.core.stats.hotspots import HotspotSearch, phase_surrogates
from relocus.core.stats.moves import MoveSearch
from relocus.core.stats.published import PublishedSearch, shuffled_loci
from relocus.core.stats.seams import Null, Question, SearchMethod

# Each null, and the search that it goes with. A result saves these names, and
# `relocus.results.wording` describes each null.
NULLS: dict[str, tuple[Null, str]] = {
    "cultures": (nulls.between_cultures, "loci"),
    "replicated": (nulls.between_replicates, "loci"),
    "counting": (nulls.counting_alone, "loci"),
    "structures": (nulls.between_structures, "loci"),
    "surrogates": (phase_surrogates, "hotspots"),
    "shuffle": (shuffled_loci, "published"),
}
SEARCHES: dict[str, SearchMethod] = {
    "loci": MoveSearch(),
    "hotspots": HotspotSearch(),
    "published": PublishedSearch(),
}
BYTES_PER_DRAW = 40  # of one locus, at the peak


def run_test(
    frame: Frame,
    settings: Search,
    seed: int,
    progress: Progress = silent,
    track: Track | None = None,
) -> RegionTest:
    """Test one frame. `call_regions` then takes q over all frames, and outlines the regions."""
    null = choose_null(frame, settings, track)
    draw_noise, search = NULLS[null]
    n = len(frame.bins)
    # A window is smoothed, and its cultures are judged, as its whole chromosome would be.
    around = frame.as_fitted if search == "loci" else frame
    require_memory(
        BYTES_PER_DRAW * len(around.bins) * (settings.resamples + nulls.CALIBRATION_DRAWS),
        f"{settings.resamples:,} resamples of {len(around.bins):,} loci",
        "Use fewer resamples",
    )
    question = _question(around, settings, seed, track)
    noise = draw_noise(question, portion(progress, 0, 0.7))
    if around is not frame:
        noise = noise.at(frame.fitted_loci)
        question = replace(
            question,
            frame=frame,
            observed=question.observed[frame.fitted_loci],
            excluded=question.excluded[frame.fitted_loci],
        )
    evidence = SEARCHES[search].find(question, noise, portion(progress, 0.7, 1))
    loci = evidence.loci.copy()
    loci.insert(loci.columns.tolist().index("score"), "noise", noise.level)
    return RegionTest(
        contrast=question.contrast,
        null=null,
        search=search,
        loci=loci,
        boxes=evidence.boxes,
        null_values=evidence.null_values,
        membership=np.zeros(n, np.int64),
        global_p=evidence.global_p,
        on_condition=evidence.on_condition,
        track=track.name if track else "",
        constants=noise.constants | evidence.constants,
        resampled_scores=evidence.resampled_scores,
        moves=noise.kept(),
    )


def _question(frame: Frame, settings: Search, seed: int, track: Track | None) -> Question:
    if track:
        observed = above_baseline(standardized(track))
    else:
        observed = tested_displacement(frame, frame.contrast, settings)
    return Question(
        frame=frame,
        contrast=frame.contrast,
        observed=observed,
        excluded=affected_loci(frame.contacts) if frame.contacts else np.zeros(len(observed), bool),
        track=track,
        settings=settings,
        seed=seed,
        rng=np.random.default_rng([seed, *frame.bins.chrom.encode()]),
    )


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
    return "replicated" if has_replicates else "cultures"
