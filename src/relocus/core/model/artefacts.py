"""Rearrangements and copy changes: differences in the genome, which could pass for movement."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import pandas as pd

from relocus.core.base.genome import Interval

Kind = Literal["translocation", "inversion", "insertion", "deletion", "duplication", "gain", "loss"]
ARTEFACT_COLUMNS = {
    "kind": str,
    "chrom": str,
    "start": "int64",
    "end": "int64",
    "condition": str,
    "partner_chrom": str,
    "partner_start": "int64",
    "partner_end": "int64",
    "evidence": str,
    "fold": "float64",
    "z": "float64",
    "differs": bool,
}
NO_PARTNER = Interval(".", -1, -1)  # as in BEDPE


class Artefact(NamedTuple):
    """One condition's rearrangement or copy change. ``docs/artefacts.md`` describes the fields.

    Attributes
    ----------
    place
        The stretch that changed; for a translocation, the bins on both sides of the breakpoint.
    partner
        Where an insertion landed, or what a translocation joins, if that is known.
    differs
        False if every condition has it.
    """

    kind: Kind
    place: Interval
    condition: str
    evidence: Literal["junction", "trans junction", "break", "coverage"]
    fold: float
    z: float
    partner: Interval = NO_PARTNER
    differs: bool = True


def artefact_table(artefacts: Iterable[Artefact] = ()) -> pd.DataFrame:
    """Give a row of `ARTEFACT_COLUMNS` to each artefact, in the order of their starts."""
    rows = [
        each._asdict()
        | {"chrom": each.place.chrom, "start": each.place.start, "end": each.place.end}
        | {
            "partner_chrom": each.partner.chrom,
            "partner_start": each.partner.start,
            "partner_end": each.partner.end,
        }
        for each in sorted(artefacts, key=lambda each: each.place.start)
    ]
    return pd.DataFrame(rows, columns=list(ARTEFACT_COLUMNS)).astype(ARTEFACT_COLUMNS)
