"""The sentences about a study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, listed
from relocus.core.base.words import counted
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.annotations import BY_MAPS
from relocus.core.model.region_tests import RegionTest
from relocus.results.findings import sign_finding, structure_findings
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
            said = ", ".join(f"{n:,} {when}" for when, n in counts.items())
            found.append(f"Timing of the regions of any difference: {said}.")
        found.append(
            f"The q-values are taken over all loci of all {len(frames[0].tests)} tests, so about "
            f"{analysis.calls.settings.max_q:.0%} of all calls at most are false."
        )
    if frames[0].tests:
        found += [noise_statement(frames), *unlike_replicates(frames), *_pairing(frames[0])]
    if any(test.membership.any() for frame in frames for test in frame.tests):
        found += _signs(frames)
    if unsettled := [frame.bins.chrom for frame in frames if not _has_converged(frame)]:
        found.append(f"The fit of {listed(unsettled)} did not converge. Do not rely on it.")
    return found + [f"Skipped: {reason}" for reason in analysis.skipped]


def _pairing(frame: Frame) -> list[str]:
    """Say so if the individuals of a sheet could not play the part that they usually do."""
    assert frame.contacts is not None
    design = frame.contacts.design
    individuals = design.samples["individual"]
    if design.is_paired or individuals.is_unique or individuals.nunique() == 1:
        return []
    if design.null_contrasts is None:
        return ["The individuals are too few to show how they vary, and so were not used."]
    once = individuals.drop_duplicates(keep=False)
    why = (
        f"only one condition has {listed(once)}" if len(once) else "they link only some conditions"
    )
    return [f"The individuals are not their own controls, because {why}."]


def _has_converged(frame: Frame) -> bool:
    return bool((fitted := frame.structures.fitted) and fitted.convergence.converged)


def _signs(frames: Sequence[Frame]) -> list[str]:
    """Name the chromosomes on which no track told the active compartment."""
    sentences = {
        "": "The compartments of {} are unoriented: add genes, GC content or an active mark to "
        "tell active from inactive.",
        BY_MAPS: "On {}, the active compartment was told from the maps alone.",
    }
    signed = [
        (frame.bins.chrom, own) for frame in frames if (own := frame.annotations.compartments)
    ]
    return [
        sentence.format(listed(chroms, 8))
        for track, sentence in sentences.items()
        if (chroms := dict.fromkeys(chrom for chrom, own in signed if own.track == track))
    ]


def frame_findings(frame: Frame) -> list[str]:
    """Say how one chromosome's structures were made, and how its compartments were signed."""
    assert frame.annotations.compartments is not None
    return [*structure_findings(frame), sign_finding(frame.annotations.compartments)]


def extents_of(frames: Sequence[Frame]) -> pd.DataFrame:
    table = pd.DataFrame(_by_contrast(frames), columns=["contrast", "n_regions", "share"])
    least = [[test.q_of_locus.min() for test in frame.tests] for frame in frames]
    return table.assign(least_q=np.min(least, axis=0))


def _by_contrast(frames: Sequence[Frame]) -> list[tuple[str, int, float]]:
    by_contrast = zip(*(frame.tests for frame in frames), strict=True)
    return [(tests[0].contrast.name, *_extent(tests)) for tests in by_contrast]


def _extent(tests: Sequence[RegionTest]) -> tuple[int, float]:
    """Count the regions of one contrast, and give the share of the loci that they hold."""
    membership = np.concatenate([test.membership for test in tests])
    return int(membership.max()), float(np.mean(membership > 0))
