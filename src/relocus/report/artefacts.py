"""Rearrangements and copy changes, as the tracks, the 3D views and the tables show them."""

from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_span
from relocus.core.base.words import counted
from relocus.core.model.artefacts import NO_PARTNER
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.report.lanes import Span
from relocus.results.pair import Pair

ARTEFACT_HEADERS = {
    "Artefact": "A rearrangement or a copy change, which could pass for a move.",
    "In": "The condition that has it.",
    "Where": "The stretch that changed, and where it landed or what it joins.",
    "Set aside": "If so, its loci are in no region. One that both conditions have is only listed.",
    "Evidence": "What shows it in the maps, and by what factor.",
}


def artefact_rows(artefacts: pd.DataFrame) -> list[list[str]]:
    """Give each artefact a cell under each of `ARTEFACT_HEADERS`."""
    return [
        [
            artefact.kind,
            artefact.condition,
            _where(artefact),
            "yes" if artefact.differs else "no",
            f"{artefact.evidence}, {artefact.fold:.3g}-fold",
        ]
        for artefact in artefacts.itertuples()
    ]


def _where(artefact: Any) -> str:
    place = f"{artefact.chrom}:{format_span(artefact.start, artefact.end)}"
    if artefact.partner_chrom == NO_PARTNER.chrom:
        return place
    partner = format_span(artefact.partner_start, artefact.partner_end)
    return f"{place}, to {artefact.partner_chrom}:{partner}"


def set_aside_sentence(artefacts: pd.DataFrame) -> list[str]:
    """Say how many artefacts of which kinds are not counted as moves, if any is not."""
    kinds = artefacts.loc[artefacts["differs"], "kind"].value_counts()
    said = ", ".join(
        counted(n, kind, f"{kind}es" if kind == "loss" else "") for kind, n in kinds.items()
    )
    return [f"Set aside, and not counted as movement: {said}."] if said else []


def set_aside(pair: Pair) -> np.ndarray:
    """Mark the loci that lie in or beside an artefact, whose moves are not counted."""
    return affected_loci(pair.contacts) if pair.contacts else np.zeros(len(pair.starts), bool)


def artefact_spans(pair: Pair, labels: tuple[str, str]) -> list[Span]:
    """Name each stretch in which the conditions' genomes differ, as "inversion in B"."""
    label_of = dict(zip(pair.labels, labels, strict=True))
    spans = []
    for artefact in pair.artefacts[pair.artefacts["differs"]].itertuples():
        text = f"{artefact.kind} in {label_of.get(artefact.condition, artefact.condition)}"
        spans.append(Span(artefact.start, artefact.end, text))
        if artefact.kind == "insertion":
            spans.append(Span(artefact.partner_start, artefact.partner_end, text))
    return spans


def artefact_of_locus(pair: Pair, labels: tuple[str, str]) -> np.ndarray:
    """Name the artefact for which each locus is set aside, or give "" if it is not."""
    names = np.full(len(pair.starts), "", object)
    if spans := artefact_spans(pair, labels):
        loci = np.flatnonzero(set_aside(pair))
        gaps = [
            np.maximum(span.start - pair.ends[loci], pair.starts[loci] - span.end) for span in spans
        ]
        names[loci] = [spans[nearest].text for nearest in np.argmin(gaps, axis=0)]
    return names
