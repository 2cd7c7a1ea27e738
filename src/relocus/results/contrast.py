"""The sentences about random ligations and the strength of compartments."""

from relocus.core.model.contacts import Contacts
from relocus.core.model.structures import ContrastGap

NOTABLE_LIGATIONS = 0.01  # share of a condition's reads
NOTABLE_STRENGTH = 0.1
NOTABLE_ERRORS = 4


def contrast_findings(gap: ContrastGap, contacts: Contacts) -> list[str]:
    """Name the differences that are neither small nor within counting noise."""
    labels = contacts.design.conditions
    found = []
    noisier = int(gap.ligations > 0)
    totals = [library.total for library in contacts.libraries]
    reads = contacts.design.pools[noisier] @ totals
    if abs(gap.ligations) > max(NOTABLE_LIGATIONS * reads, NOTABLE_ERRORS * gap.ligations_error):
        found.append(
            f"{labels[noisier]} has more random ligations than {labels[1 - noisier]}, by about "
            f"{abs(gap.ligations) / reads:.0%} of its reads; they were made equal."
        )
    size = min(abs(gap.strength), 1.8)
    if size > max(NOTABLE_STRENGTH, NOTABLE_ERRORS * gap.strength_error):
        stronger = labels[int(gap.strength > 0)]
        found.append(
            f"Compartments are about {size / (1 - size / 2):.0%} stronger in {stronger} over the "
            "whole chromosome; that is not counted as movement."
        )
    return found
