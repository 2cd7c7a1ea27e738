"""Differences between libraries that hold no effect of the condition, only their variation."""

from typing import NamedTuple

import numpy as np

from relocus.core.model.contacts import Contacts


class NullContrast(NamedTuple):
    """Two pools, each a weight for every library.

    Times ``scale``, their difference holds as much variation between cultures as A against B does,
    and ``counting`` times its counting variance.
    """

    pools: np.ndarray
    scale: float
    counting: float


def null_contrasts(contacts: Contacts) -> list[NullContrast]:
    if contacts.design.null_contrasts is None:
        return _among_replicates(contacts)
    return [_among_individuals(row) for row in contacts.design.null_contrasts]


def _among_replicates(contacts: Contacts) -> list[NullContrast]:
    """Set each replicate against those before it in its condition."""
    depths = np.array([each.reads.sum(dtype=float) for each in contacts.libraries])
    order = np.arange(len(depths))
    found = []
    cultures, counting = _variances(contacts.design.pools * depths)
    for condition in contacts.design.pools:
        for later in np.flatnonzero(condition)[1:]:
            pools = np.array([np.where(order < later, condition, 0), order == later])
            own_cultures, own_counting = _variances(pools * depths)
            squared = cultures / own_cultures
            found.append(NullContrast(pools, squared**0.5, own_counting / counting * squared))
    return found


def _among_individuals(row: np.ndarray) -> NullContrast:
    """Split a row of a cohort's design into pools, as deep as would have its counting noise."""
    signs = np.array([row, -row]).clip(min=0)
    pools = signs * (signs.sum(axis=1) / np.square(signs).sum(axis=1))[:, np.newaxis]
    return NullContrast(pools, signs[0].sum(), 1.0)


def _variances(depths: np.ndarray) -> tuple[float, float]:
    """Give the relative variance from cultures, and from counting, between two rows of depths."""
    totals = depths.sum(axis=1, keepdims=True)
    return np.square(depths / totals).sum(), (1 / totals).sum()
