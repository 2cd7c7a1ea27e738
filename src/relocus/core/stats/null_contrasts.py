"""Differences between libraries that hold no effect of the condition, only their variation."""

from typing import NamedTuple

import numpy as np

from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast


class NullContrast(NamedTuple):
    """Two ``pools``, each a weight for every library, whose difference is taken times ``scale``."""

    pools: np.ndarray
    scale: float


def null_contrasts(contacts: Contacts) -> list[NullContrast]:
    if contacts.design.null_contrasts is None:
        return _among_replicates(contacts)
    return [_among_individuals(row) for row in contacts.design.null_contrasts]


def relative_to(contrast: Contrast, contacts: Contacts) -> tuple[float, float]:
    """Give the factor that makes the null contrasts vary between cultures as ``contrast`` does.

    The second number is their counting variance then, over that of ``contrast``.
    """
    design = contacts.design
    weights = np.array(contrast.weights)
    if design.null_contrasts is not None:
        return float(np.sqrt(weights @ design.covariance_of_means @ weights)), 1.0
    depths = _depths(contacts)
    cultures, counting = _variances(design.pools * depths) @ weights**2
    own = [
        each.scale**2 * _variances(each.pools * depths)[1].sum()
        for each in null_contrasts(contacts)
    ]
    return cultures**0.5, cultures * np.mean(own) / counting


def sample_offsets(contacts: Contacts, fields: np.ndarray) -> np.ndarray:
    """Work out from the null contrasts' ``fields`` how each sample differs from its condition."""
    depths = _depths(contacts)

    def means(pools: np.ndarray) -> np.ndarray:
        return pools * depths / (pools @ depths)[:, np.newaxis]

    rows = [each.scale * np.subtract(*means(each.pools)) for each in null_contrasts(contacts)]
    unmixing = np.linalg.pinv(np.vstack([*rows, means(contacts.design.pools)]))
    return np.tensordot(unmixing[:, : len(rows)], fields, 1)


def _depths(contacts: Contacts) -> np.ndarray:
    return np.array([library.depth for library in contacts.libraries])


def _among_replicates(contacts: Contacts) -> list[NullContrast]:
    """Set each replicate against those before it, scaled to the variation of one culture."""
    depths = _depths(contacts)
    order = np.arange(len(depths))
    found = []
    for condition in contacts.design.pools:
        for later in np.flatnonzero(condition)[1:]:
            pools = np.array([np.where(order < later, condition, 0), order == later])
            found.append(NullContrast(pools, _variances(pools * depths)[0].sum() ** -0.5))
    return found


def _among_individuals(row: np.ndarray) -> NullContrast:
    """Split a row of a cohort's design into pools, as deep as would have its counting noise."""
    signs = np.array([row, -row]).clip(min=0)
    pools = signs * (signs.sum(axis=1) / np.square(signs).sum(axis=1))[:, np.newaxis]
    return NullContrast(pools, signs[0].sum())


def _variances(depths: np.ndarray) -> np.ndarray:
    """Give the relative variance of each row of depths from cultures, and then from counting."""
    totals = depths.sum(axis=1)
    return np.array([np.square(depths).sum(axis=1) / totals**2, 1 / totals])
