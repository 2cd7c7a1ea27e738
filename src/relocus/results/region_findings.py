"""The sentences that qualify a search's verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_longest, format_span, listed
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import interval_spans
from relocus.results.wording import NULL_WORDING

_BROAD = 1 / 3  # the share of a chromosome's loci from which its change is no longer local
_STRONGEST = 3
# Replicates are said to differ more than the conditions from this ratio and this many radii on.
_UNLIKE_RATIO = 1.5
_UNLIKE_RADII = 0.03
LEAST_P = 1e-15


def noise_statement(frames: Sequence[Frame]) -> str:
    """Say which noise the p-values cover."""
    contacts = frames[0].contacts
    correction = contacts.correction if contacts else ""
    peers = (
        "among individuals"
        if contacts and contacts.design.null_contrasts is not None
        else "between replicates"
    )
    nulls = dict.fromkeys(frame.tests[0].null for frame in frames)
    variation = variation_of(frames)
    said = [NULL_WORDING[null].covers.format(peers=peers, variation=variation) for null in nulls]
    if clumped := [frame.bins.chrom for frame in frames if _counting_factor(frame) > 1]:
        said.append(
            f"On {listed(clumped)} the reads come in clumps, as those of pooled single cells do, "
            f"so the counting variance was taken {max(map(_counting_factor, frames)):g} times. "
            "Pool each condition's cells into two or more replicates to measure it."
        )
    if correction:
        said.append(f"The cohort's correction: {correction}.")
    return " ".join(said)


def _counting_factor(frame: Frame) -> float:
    return frame.tests[0].constants.get("counting_factor", 1)


def variation_of(frames: Sequence[Frame]) -> str:
    """Give the variation between cultures, or its range over the chromosomes and contrasts."""
    tests = [test for frame in frames for test in frame.tests]
    values = [test.constants.get("culture_variation", 0) for test in tests]
    ends = dict.fromkeys(f"{end:.2g}" for end in (min(values), max(values)))
    return f"{' to '.join(ends)} radii"


def breadth(frames: Sequence[Frame], table: pd.DataFrame) -> list[str]:
    """Say where much of a chromosome moved, and then which regions moved most."""
    shares = [(_place(frame), np.mean(frame.membership > 0)) for frame in frames]
    broad = [f"{place} ({share:.0%})" for place, share in shares if share >= _BROAD]
    if not broad or not frames[0].tests[0].tests_loci:
        return []
    strongest = [_named(row) for row in table.head(_STRONGEST).to_dict("records")]
    return [
        f"Much of {listed(broad)} moved, so read the regions by their effect. "
        f"The strongest: {', '.join(strongest)}."
    ]


def _place(frame: Frame) -> str:
    """Name the chromosome, or else the range of it that was tested."""
    bins = frame.bins
    if frame.whole or bins.region.start > 0 or bins.region.end < bins.chrom_lengths[0]:
        return f"{bins.chrom}:{format_span(bins.region.start, bins.region.end)}"
    return bins.chrom


def _named(region: dict) -> str:
    place = format_longest(interval_spans(region["intervals"]))
    return f"{region['chrom']}:{place} ({region['effect']:.2f} radii)"


def unlike_replicates(frames: Sequence[Frame]) -> list[str]:
    """Say so if the replicates differ more than the conditions do, over all chromosomes."""
    measured = [
        (test.constants["between_replicates"], test.constants["between_conditions"])
        for test in (frame.tests[0] for frame in frames)
        if "between_replicates" in test.constants
    ]
    if not measured:
        return []
    replicates, conditions = np.sqrt(np.square(measured).mean(axis=0))
    if replicates < max(_UNLIKE_RATIO * conditions, _UNLIKE_RADII):
        return []
    return [
        f"The replicates differ more than the conditions do ({replicates:.2f} against "
        f"{conditions:.2f} radii beyond counting noise). Check whether labels are swapped."
    ]


def p_value(p: float) -> str:
    return f"p < {LEAST_P:g}" if p < LEAST_P else f"p = {p:.2g}"
