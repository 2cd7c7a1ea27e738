"""Contacts between chromosomes: of each pair of them, and within trans hubs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.normalize.nucleus.trans_maps import TransMap, mean_departures
from relocus.core.stats.nucleus.null import Measured

HUB_FOLD = 2.0  # the least contact in a hub, over what the leading eigenvector explains
HUB_CHROMOSOMES = 3  # two loci alone may be a repeat that was mismapped
HUB_MARGIN = 3.0  # the standard errors that are taken off each contact first
MOST_HUBS = 20
_MOST_SEEDS = 200
_LARGEST_HUB = 0.03  # share of the loci
_LEAST_EXPECTED = 1.0  # two loci that the eigenvector keeps apart must still beat the usual contact


def pair_contacts(maps: Equalized) -> Measured:
    """Measure each pair of chromosomes, in the order of `numpy.triu_indices`."""
    members = np.eye(len(maps.bins.regions), dtype=np.float32)[maps.bins.region_ids]
    pairs = np.triu_indices(members.shape[1], 1)
    # A pair of small chromosomes averages over few loci, and differs more between cultures.
    pixels = np.prod(members.sum(axis=0, dtype=float)[np.array(pairs)], axis=0)
    unsteadiness = (np.median(pixels) / pixels).clip(min=1)
    return replace(_among(maps.without_spikes(), members, pairs), unsteadiness=unsteadiness)


def hub_contacts(maps: Equalized, hub_of_locus: np.ndarray) -> Measured:
    members = np.eye(hub_of_locus.max() + 1, dtype=np.float32)[hub_of_locus, 1:]
    return _among(maps.trans, members, np.diag_indices(members.shape[1]), times_counted=2)


def _among(
    maps: Iterable[TransMap],
    members: np.ndarray,
    pairs: tuple[np.ndarray, ...],
    times_counted: int = 1,
) -> Measured:
    """Give the log2 observed/expected between ``pairs`` of the groups that ``members`` marks."""

    def summed(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (weights.T @ matrix @ weights)[pairs].astype(float)

    values, counting = [], []
    for own in maps:
        pixels = summed(own.counted.astype(np.float32), members)
        read = float(own.weights.mean()) ** 2  # what one read adds
        total = summed(own.enrichment, members) + read / 2
        variance = summed(own.enrichment, members * own.weights[:, np.newaxis]) + read**2 / 2
        values.append(np.where(pixels > 0, np.log2(total / pixels.clip(min=1)), 0))
        counting.append(times_counted * variance / (total * np.log(2)) ** 2)
    return Measured(np.array(values), np.array(counting), pixels > 0)


def find_hubs(maps: Equalized, inward: np.ndarray | None) -> np.ndarray:
    """Number the hubs of the samples' mean map, from the strongest, and give each locus's or 0.

    No condition is looked at by itself, so choosing a hub does not bias its test. ``inward`` is the
    eigenvector of the compartments, if there are any.
    """
    departures = mean_departures(maps.trans, maps.weights)
    expected = np.ones_like(departures)
    if inward is not None:
        unit = (inward / np.linalg.norm(inward)).astype(np.float32)
        expected += np.outer(unit * (unit @ departures @ unit), unit)
        expected.clip(min=_LEAST_EXPECTED, out=expected)
    fold = (departures + maps.counted) / expected
    shares = (maps.weights / maps.weights.sum()).astype(np.float32)
    sizes = np.array([own.weights for own in maps.trans]) * shares[:, np.newaxis]
    variance = fold / expected * (sizes.T @ sizes)
    bounds = fold - HUB_MARGIN * np.sqrt(variance.clip(min=0))
    rows, columns = np.nonzero(np.triu(bounds >= HUB_FOLD))
    order = np.argsort(-bounds[rows, columns], stable=True)
    hub_of_locus = np.zeros(len(fold), np.int32)
    is_free = np.ones(len(fold), bool)
    for _ in range(_MOST_SEEDS):
        order = order[is_free[rows[order]] & is_free[columns[order]]]
        if not len(order) or hub_of_locus.max() == MOST_HUBS:
            break
        hub = _grown([rows[order[0]], columns[order[0]]], fold, variance, maps.counted, is_free)
        if len(set(maps.bins.region_ids[hub])) >= HUB_CHROMOSOMES:
            hub_of_locus[hub] = hub_of_locus.max() + 1
            is_free[hub] = False
        order = order[~np.isin(rows[order], hub) | ~np.isin(columns[order], hub)]
    return hub_of_locus


def _grown(
    hub: list[int], fold: np.ndarray, variance: np.ndarray, counted: np.ndarray, is_free: np.ndarray
) -> list[int]:
    """Add the locus that touches the hub most, while it touches most of its loci strongly."""
    while len(hub) < max(12, _LARGEST_HUB * len(fold)):
        partners = counted[hub].sum(axis=0).clip(min=1)
        bound = (fold[hub].sum(axis=0) - HUB_MARGIN * np.sqrt(variance[hub].sum(axis=0))) / partners
        is_usual = 2 * (fold[hub] >= HUB_FOLD).sum(axis=0) > partners
        bound[~(is_free & is_usual)] = 0
        bound[hub] = 0
        if bound.max() < HUB_FOLD:
            break
        hub.append(int(bound.argmax()))
    return hub
