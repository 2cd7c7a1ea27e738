"""The pixels and the loci that an artefact changes. One that all conditions share changes none."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts

# Loci on either side of a lost or added stretch change their separation by its length. Beyond this
# many lengths apart, that changes their contact by under a tenth.
REACH = 10
MARGIN = 2  # bins of the square maps, on each side of an artefact


def affected_pixels(contacts: Contacts) -> np.ndarray | None:
    """Mark the pixels of the square maps that artefacts change; give None if there are none."""
    artefacts = list(_differing(contacts))
    if not artefacts:
        return None
    bins = contacts.bins
    affected = np.zeros((len(bins), len(bins)), bool)
    for artefact in artefacts:
        length = artefact.end - artefact.start
        for start, end in _stretches(artefact):
            inside = _touching(bins, start, end, 0)
            affected[np.ix_(inside, ~inside)] = True
            for breakpoint in start, end:
                affected[_touching(bins, breakpoint, breakpoint, bins.resolution)] = True
            if artefact.kind == "duplication":  # its junction brings its own loci nearer too
                affected[inside] = True
            if artefact.kind != "inversion":
                before = bins.starts < start
                after = bins.ends > end
                apart = bins.starts[after] - bins.starts[before, np.newaxis]
                reach = np.inf if artefact.kind == "translocation" else REACH * length
                affected[np.ix_(before, after)] |= apart <= reach
    affected = affected | affected.T
    if np.count_nonzero(~affected) < 2 * len(bins):  # too few to give each bin its coverage
        named = ", ".join(f"{each.kind} in {each.condition}" for each in artefacts)
        raise InputError(
            f"Rearrangements or copy changes ({named}) alter nearly every contact of "
            f"{bins.region}, so no move can be told from them. Switch artefacts off to compare "
            "the maps as they are."
        )
    return affected


def affected_loci(contacts: Contacts) -> np.ndarray:
    """Mark the loci that lie in an artefact or beside one, and so can be in no region."""
    affected = np.zeros(len(contacts.loci), bool)
    for artefact in _differing(contacts):
        for start, end in _stretches(artefact):
            affected |= _touching(contacts.loci, start, end, MARGIN * contacts.bins.resolution)
    return affected


def _differing(contacts: Contacts) -> Iterator[Any]:
    return (artefact for artefact in contacts.artefacts.itertuples() if artefact.differs)


def _stretches(artefact: Any) -> Iterator[tuple[int, int]]:
    yield artefact.start, artefact.end
    if artefact.kind == "insertion":
        yield artefact.partner_start, artefact.partner_end


def _touching(bins: Bins, start: int, end: int, margin: int) -> np.ndarray:
    return (bins.ends > start - margin) & (bins.starts < end + margin)
