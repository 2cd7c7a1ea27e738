"""One rearrangement leaves several marks, and their mirror images in the other map."""

from collections.abc import Sequence

import numpy as np

from relocus.core.base.genome import Interval, bare_name
from relocus.core.model.artefacts import NO_PARTNER, Artefact


def named_once(
    by_junction: Sequence[Artefact],
    by_break: Sequence[Artefact],
    by_coverage: Sequence[Artefact],
    reach: int,
    n_conditions: int = 2,
) -> list[Artefact]:
    """Drop the artefacts that a stronger one explains, with a breakpoint within ``reach``."""
    by_junction = [
        each
        for each in by_junction
        if each.differs or _having(each, by_junction, reach) == n_conditions
    ]
    deletions = [each for each in (*by_junction, *by_coverage) if each.kind == "deletion"]
    # The far bands of a weak break may show no more than a strong one further away.
    least_z = max((each.z for each in by_break), default=0) / 2
    breaks = [
        each
        for each in by_break
        if each.z >= least_z and not any(_meet(each, other, reach) for other in deletions)
    ]
    kept: list[Artefact] = []
    for artefact in sorted([*by_junction, *breaks], key=lambda each: -abs(np.log(each.fold))):
        rivals = (other for other in kept if _could_explain(other, artefact, n_conditions))
        if not any(_meet(artefact, other, reach) for other in rivals):
            kept.append(artefact)
    resized = [each for each in kept if each.kind in ("deletion", "duplication", "insertion")]
    return kept + [
        each for each in by_coverage if not any(_meet(each, other, reach) for other in resized)
    ]


def with_partners(in_cis: Sequence[Artefact], in_trans: Sequence[Artefact]) -> list[Artefact]:
    """Join each break to its translocation in trans, whose place it gives more finely."""
    breaks = [each for each in in_cis if each.evidence == "break"]
    joined = []
    for artefact in in_trans:
        own = (each.place for each in breaks if each.condition == artefact.condition)
        place = next((each for each in own if are_close(each, artefact.place)), artefact.place)
        joined.append(artefact._replace(place=place))
    places = [each.place for each in joined]
    return joined + [each for each in in_cis if each not in breaks or each.place not in places]


def are_close(first: Interval, second: Interval, reach: int = 0) -> bool:
    gap = max(first.start, second.start) - min(first.end, second.end)
    return gap <= reach and bare_name(first.chrom) == bare_name(second.chrom)


def _having(shared: Artefact, others: Sequence[Artefact], reach: int) -> int:
    """Count the conditions in which an artefact that the control seems to share was found."""
    alike = (each for each in others if each.kind == shared.kind)
    return len({each.condition for each in alike if _meet(shared, each, reach)})


def _could_explain(stronger: Artefact, weaker: Artefact, n_conditions: int) -> bool:
    """Tell whether one could be a mark of the other. Two junctions of one map are both real."""
    if not (stronger.differs and weaker.differs):
        return False
    if n_conditions > 2 and stronger.kind == weaker.kind and weaker.evidence == "junction":
        return False  # several conditions can have what another lacks
    return stronger.condition != weaker.condition or stronger.evidence != weaker.evidence


def _meet(first: Artefact, second: Artefact, reach: int) -> bool:
    return any(abs(own - its) <= reach for own in _ends(first) for its in _ends(second))


def _ends(artefact: Artefact) -> list[int]:
    stretches = {artefact.place, artefact.partner} - {NO_PARTNER}
    return [end for each in stretches for end in (each.start, each.end)]
