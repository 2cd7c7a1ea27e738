"""The sentences about random ligations and the strength of compartments."""

from relocus.core.model.contacts import Contacts
from relocus.core.model.structures import ContrastGap

NOTABLE_LIGATIONS = 0.01  # share of a condition's reads
NOTABLE_STRENGTH = 0.1
NOTABLE_ERRORS = 4


def contrast_findings(gaps: dict[tuple[int, int], ContrastGap], contacts: Contacts) -> list[str]:
    """Name the largest differences, if they are neither small nor within counting noise."""
    labels = contacts.design.conditions
    found = []
    pair, gap = max(gaps.items(), key=lambda each: abs(each[1].ligations))
    cleaner, noisier = pair if gap.ligations > 0 else pair[::-1]
    totals = [library.total for library in contacts.libraries]
    reads = contacts.design.pools[noisier] @ totals
    if abs(gap.ligations) > max(NOTABLE_LIGATIONS * reads, NOTABLE_ERRORS * gap.ligations_error):
        found.append(
            f"{labels[noisier]} has more random ligations than {labels[cleaner]}, by about "
            f"{abs(gap.ligations) / reads:.0%} of its reads; they were made equal."
        )
        if len(labels) > 2:
            found[-1] += " All conditions were given as many, which shortens every move."
    pair, gap = max(gaps.items(), key=lambda each: abs(each[1].strength))
    size = min(abs(gap.strength), 1.8)
    if size > max(NOTABLE_STRENGTH, NOTABLE_ERRORS * gap.strength_error):
        weaker, stronger = (labels[k] for k in (pair if gap.strength > 0 else pair[::-1]))
        if len(labels) > 2:
            stronger += f" than in {weaker}"
        found.append(
            f"Compartments are about {size / (1 - size / 2):.0%} stronger in {stronger} over the "
            "whole chromosome; that is not counted as movement."
        )
    return found
