"""Testing one frame for regions that moved, with the null and the search that suit it."""

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.boxes import as_high_per_draw
from relocus.core.stats.fields import above_baseline, standardized, tested_displacement
from relocus.core.stats.nulls import (
    CALIBRATION_DRAWS,
    between_cultures,
    phase_surrogates,
    split_reads,
)
from relocus.core.stats.published import PublishedSearch, shuffled_loci
from relocus.core.stats.seams import Noise, Null, Question, SearchMethod
from relocus.core.stats.searches import PRIM_MIN_LOCI, PrimSearch, ScanSearch

# A result saves these names, and `relocus.results.wording` describes each of them.
NULLS: dict[str, Null] = {
    "reads": split_reads,
    "replicates": between_cultures,
    "surrogates": phase_surrogates,
    "shuffle": shuffled_loci,
}
SEARCHES: dict[str, SearchMethod] = {
    "prim": PrimSearch(),
    "scan": ScanSearch(),
    "published": PublishedSearch(),
}
BYTES_PER_DRAW = 40  # of one locus, at the peak


def find_boxes(
    frame: Frame,
    settings: Search,
    seed: int,
    progress: Progress = silent,
    track: Track | None = None,
) -> RegionTest:
    """Find and test the boxes of one frame. `call_regions` then makes regions of them."""
    null = choose_null(frame, settings, track)
    search = choose_search(frame, settings, null)
    n = len(frame.bins)
    require_memory(
        BYTES_PER_DRAW * n * (settings.resamples + CALIBRATION_DRAWS),
        f"{settings.resamples:,} resamples of {n:,} loci",
        "Use fewer resamples",
    )
    contrast = frame.contrast
    if track:
        observed = above_baseline(standardized(track))
    else:
        observed = tested_displacement(frame, contrast, settings)
    question = Question(
        frame=frame,
        contrast=contrast,
        observed=observed,
        track=track,
        settings=settings,
        seed=seed,
        rng=np.random.default_rng([seed, *frame.bins.chrom.encode()]),
    )
    noise = NULLS[null](question, portion(progress, 0, 0.6))
    evidence = SEARCHES[search].find(question, noise, portion(progress, 0.6, 1))
    loci = {
        "noise": np.nan if track else noise.level * noise.excess,
        "score": evidence.score,
        "box": evidence.box_of_locus,
        "stability": evidence.stability,
    }
    return RegionTest(
        contrast=contrast,
        null=null,
        search=search,
        loci=pd.DataFrame(loci),
        boxes=evidence.boxes,
        null_values=evidence.null_values,
        membership=np.zeros(n, np.int64),
        global_p=_global_p(frame.structures.relocalization(contrast), noise),
        on_condition=evidence.on_condition,
        track=track.name if track else "",
        constants=noise.constants,
    )


def choose_null(frame: Frame, settings: Search, track: Track | None = None) -> str:
    """Check the null that was asked for, or for "auto" take the one that covers most noise."""
    wanted = settings.test
    if track:
        if wanted not in ("auto", "surrogates") or settings.response != "relocalization":
            raise InputError(
                "A track is searched as it is, against surrogates. Leave the preset, the test and "
                "the response at their defaults."
            )
        return "surrogates"
    has_counts = frame.contacts is not None and frame.contacts.is_counts
    has_replicates = frame.contacts is not None and frame.contacts.design.has_replicates
    if wanted == "auto" and has_replicates:
        wanted = "replicates"
    elif wanted == "auto":
        wanted = "reads" if has_counts else "surrogates"
    if wanted == "reads" and not has_counts:
        raise InputError("The reads test needs maps of raw counts. Use the surrogates test.")
    if wanted == "replicates" and not has_replicates:
        raise InputError("The replicates test needs two or more maps in a condition.")
    fitted = frame.structures.fitted
    if wanted in ("reads", "replicates") and fitted and not fitted.settings.is_normalized:
        raise InputError(
            f"The {wanted} test needs structures built with equalizing and smoothing, or depth "
            "would pass for movement. Reconstruct with the default preset, or use the shuffle test."
        )
    return wanted


def choose_search(frame: Frame, settings: Search, null: str) -> str:
    """Take the search that was asked for. The published null goes with the published search."""
    if null == "shuffle":
        if settings.method == "scan":
            raise InputError(
                "The shuffle test is defined for PRIM. Choose another test for the scan."
            )
        return "published"
    if settings.method == "auto":
        return "prim" if len(frame.bins) >= PRIM_MIN_LOCI else "scan"
    return settings.method


def _global_p(relocalization: np.ndarray, noise: Noise) -> float:
    """Test the sum over all loci of the squared relocalization over noise."""
    if not noise.is_measured:
        return np.nan
    null = np.einsum("kia,kia->ki", noise.draws, noise.draws) @ noise.level**-2
    observed = np.square(relocalization / noise.level).sum()
    return float(as_high_per_draw(null, observed, len(null)))
