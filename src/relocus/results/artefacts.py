"""The sentences about rearrangements and copy changes."""

from typing import Any

import pandas as pd

from relocus.core.model.artefacts import NO_PARTNER

_NOUNS = {
    "translocation": "a translocation",
    "inversion": "an inversion",
    "insertion": "an insertion",
    "deletion": "a deletion",
    "duplication": "a tandem duplication",
    "gain": "a copy gain",
    "loss": "a copy loss",
}


def artefact_findings(artefacts: pd.DataFrame) -> list[str]:
    """Give a sentence to each row of a table of artefacts."""
    return [_sentence(artefact) for artefact in artefacts.itertuples()]


def _sentence(artefact: Any) -> str:
    place = _in_megabases(artefact.chrom, artefact.start, artefact.end)
    partner = _in_megabases(artefact.partner_chrom, artefact.partner_start, artefact.partner_end)
    what = f"{_NOUNS[artefact.kind]} at {place}"
    if artefact.kind == "insertion":
        what = f"an insertion of {place} at {partner}"
    elif artefact.partner_chrom != NO_PARTNER.chrom:
        what += f", to {partner}"
    elif artefact.evidence == "break":
        what = f"a translocation or another break at {place}"
    if artefact.differs:
        return f"{artefact.condition} has {what}; it is not counted as a move."
    return f"{artefact.condition} has {what}, which all conditions share."


def _in_megabases(chrom: str, start: int, end: int) -> str:
    return f"{chrom}:{start / 1e6:g}-{end / 1e6:g} Mb"
