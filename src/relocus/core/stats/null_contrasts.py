"""Differences between libraries that hold no effect of the condition, only their variation."""

from typing import NamedTuple

import numpy as np

from relocus.core.model.contacts import Contacts


class Contrast(NamedTuple):
    """Two pools, each a weight for every library.

    Times ``scale``, their difference holds as much variation between cultures as A against B does,
    and ``counting`` times its counting variance.
    """

    pools: np.ndarray
    scale: float
    counting: float


def contrasts_of(contacts: Contacts) -> list[Contrast]:
    if contacts.contrasts is None:
        return _among_replicates(contacts)
    return [_among_individuals(row) for row in contacts.contrasts]


def _among_replicates(contacts: Contacts) -> list[Contrast]:
    """Each replicate against those before it in its condition."""
    depths = np.array([each.reads.sum(dtype=float) for each in contacts.libraries])
    order = np.arange(len(depths))
    found = []
    cultures, counting = _variances(contacts.conditions * depths)
    for side in contacts.conditions:
        for later in np.flatnonzero(side)[1:]:
            pools = np.array([side * (order < later), order == later])
            own_cultures, own_counting = _variances(pools * depths)
            squared = cultures / own_cultures
            found.append(Contrast(pools, squared**0.5, own_counting / counting * squared))
    return found


def _among_individuals(row: np.ndarray) -> Contrast:
    """A row of a cohort's design. Each pool has as many reads as would have its counting noise."""
    sides = np.array([row, -row]).clip(min=0)
    pools = sides * (sides.sum(axis=1) / np.square(sides).sum(axis=1))[:, np.newaxis]
    return Contrast(pools, sides[0].sum(), 1.0)


def _variances(depths: np.ndarray) -> tuple[float, float]:
    """Relative variance from cultures, and from counting, between two rows of library depths."""
    totals = depths.sum(axis=1, keepdims=True)
    return np.square(depths / totals).sum(), (1 / totals).sum()
