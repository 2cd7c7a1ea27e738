"""The sentences about a study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, listed
from relocus.core.base.words import counted
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.region_tests import RegionTest
from relocus.results.region_findings import noise_statement, unlike_replicates


def study_verdict(analysis: Analysis) -> str:
    frames = analysis.frames
    conditions = frames[0].structures.conditions
    if len(conditions) == 1:
        loci = sum(len(frame.bins) for frame in frames)
        size = format_size(frames[0].bins.resolution)
        said = f"The structure of {conditions[0]} has {loci:,} loci at {size}; nothing was tested"
    else:
        among = f"among the {len(conditions)} conditions"
        if len(conditions) == 2:
            among = f"between {' and '.join(conditions)}"
        count, share = _extent([frame.tests[0] for frame in frames])
        said = f"{counted(count, 'region') if count else 'No region'} moved {among}"
        if count:
            said += f", on {share:.1%} of the loci"
        elif called := [name for name, n, _ in _by_contrast(frames) if n]:
            said = f"Regions moved only in {listed(called)}, and not in the test of all conditions"
    if analysis.failed:
        said += f". Incomplete: {listed(analysis.failed)} failed"
    return f"{said}."


def study_findings(analysis: Analysis, timings: pd.Series) -> list[str]:
    """Give the verdict and what qualifies it. ``timings`` are those of the first test's regions."""
    frames = analysis.frames
    found = [study_verdict(analysis)]
    if len(frames[0].tests) > 1:
        assert analysis.calls is not None
        each = [
            f"{name}: {counted(count, 'region')} ({share:.1%})" if count else f"{name}: none"
            for name, count, share in _by_contrast(frames)[1:]
        ]
        found.append(f"By contrast, {'; '.join(each)}.")
        if len(counts := timings[timings != ""].value_counts()):
            found.append(f"Timing: {', '.join(f'{n:,} {when}' for when, n in counts.items())}.")
        found.append(
            f"The q-values are taken over all loci of all {len(frames[0].tests)} tests, so about "
            f"{analysis.calls.settings.max_q:.0%} of all calls at most are false."
        )
    if frames[0].tests:
        found += [noise_statement(frames), *unlike_replicates(frames)]
    return found + [f"Skipped: {reason}" for reason in analysis.skipped]


def _by_contrast(frames: Sequence[Frame]) -> list[tuple[str, int, float]]:
    by_contrast = zip(*(frame.tests for frame in frames), strict=True)
    return [(tests[0].contrast.name, *_extent(tests)) for tests in by_contrast]


def _extent(tests: Sequence[RegionTest]) -> tuple[int, float]:
    """Count the regions of one contrast, and give the share of the loci that they hold."""
    membership = np.concatenate([test.membership for test in tests])
    return int(membership.max()), float(np.mean(membership > 0))
