"""Every artefact of one chromosome, each named once from its best evidence."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.artefacts import Artefact, artefact_table
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.normalize.artefacts.breaks import breaks, may_be_cut
from relocus.core.normalize.artefacts.copies import (
    MAX_PEAKS,
    copy_changes,
    empty_stretches,
    share_of_peaks,
)
from relocus.core.normalize.artefacts.junctions import CisMap, cis_junctions, window_width
from relocus.core.normalize.artefacts.merging import are_close, named_once, with_partners
from relocus.core.normalize.artefacts.naming import rearrangements
from relocus.core.normalize.artefacts.trans import Join


def find_artefacts(
    contacts: Contacts,
    every_bin: Bins,
    coverages: np.ndarray,
    joins: Sequence[Sequence[Join]] = (),
) -> pd.DataFrame:
    """Look for artefacts in each condition's pooled map, with the others as its control.

    Parameters
    ----------
    every_bin, coverages
        The bins before masking, and each sample's coverage of them.
    joins
        What the trans contacts of each sample showed, anywhere in the genome.
    """
    if len(contacts.design.conditions) == 1:  # then none could pass for a move
        return artefact_table()
    bins = contacts.bins
    pools = contacts.design.pools
    matrices = contacts.matrices()
    totals = pools @ np.array([library.coverage for library in contacts.libraries])
    unmasked = pools @ coverages
    maps = [CisMap.of(*each, bins) for each in zip(matrices, totals, strict=True)]
    near = np.array([each.near for each in maps])
    near_and_far = np.stack([near, totals - near], axis=1)
    by_junction = []
    by_coverage: list[Artefact] = []
    by_break: list[Artefact] = []
    in_trans: list[Artefact] = []
    for k, condition in enumerate(contacts.design.conditions):
        _check_not_enriched(totals[k], _others(totals, k), bins, condition)
        control = _others(matrices, k)
        junctions = cis_junctions(maps[k], maps[:k] + maps[k + 1 :])
        by_junction += rearrangements(junctions, may_be_cut(matrices[k], control), bins, condition)
        by_coverage += empty_stretches(unmasked[k], _others(unmasked, k), every_bin, condition)
        if contacts.is_counts:  # balancing erases copy number
            by_coverage += copy_changes(near_and_far[k], _others(near_and_far, k), bins, condition)
        by_break += breaks(matrices[k], control, bins, condition)
        in_trans += translocations(contacts.design, bins.region, joins, k)
    reach = window_width(bins) * bins.resolution
    in_cis = named_once(by_junction, by_break, by_coverage, reach, len(maps))
    return artefact_table(with_partners(in_cis, in_trans))


def _others(values: Sequence[np.ndarray] | np.ndarray, condition: int) -> np.ndarray:
    first, *rest = (each for k, each in enumerate(values) if k != condition)
    return sum(rest, start=first)


def _check_not_enriched(own: np.ndarray, other: np.ndarray, bins: Bins, condition: str) -> None:
    if (share := share_of_peaks(own, other, bins)) > MAX_PEAKS:
        raise InputError(
            f"{condition} looks like an enriched library, such as HiChIP or capture Hi-C: its "
            f"coverage alone has peaks, on {share:.0%} of {bins.region}, and they would pass for "
            "movement. Compare libraries of one kind."
        )


def translocations(
    design: Design, region: Interval, joins: Sequence[Sequence[Join]], condition: int
) -> Iterator[Artefact]:
    """Name once each translocation of a region that any sample of the ``condition`` has."""
    if not joins:
        return
    by_condition = [
        [join for sample in design.members(k) for join in joins[sample]]
        for k in range(len(design.conditions))
    ]
    own = by_condition[condition]
    for index, join in enumerate(own):
        if are_close(join.place, region) and not _is_among(join, own[:index]):
            yield Artefact(
                kind="translocation",
                place=Interval(region.chrom, join.place.start, join.place.end),
                condition=design.conditions[condition],
                evidence="trans junction",
                fold=join.fold,
                z=join.z,
                partner=join.partner,
                differs=not all(_is_among(join, each) for each in by_condition),
            )


def _is_among(join: Join, others: Sequence[Join]) -> bool:
    return any(
        are_close(join.place, other.place) and are_close(join.partner, other.partner)
        for other in others
    )
