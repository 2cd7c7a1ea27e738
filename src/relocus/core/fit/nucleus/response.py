"""Radial positions where no rule gives them: those of the fits, and how they answer each map."""

import numpy as np
from scipy.spatial.distance import cdist

from relocus.core.fit.nucleus.radial import SampleRadii
from relocus.core.fit.nucleus.targets import FREE_EXPONENT, target_distances
from relocus.core.model.nucleus import Arrangements
from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.normalize.nucleus.trans_maps import mean_departures


def radii_of_fits(maps: Equalized, arrangements: Arrangements) -> SampleRadii:
    """Take each locus's mean radius in the fits, and move it by each sample's own trans contacts.

    The move is linear in the reads, so its counting noise is known without any refit.
    """
    response = _response(maps, arrangements.coordinates.mean(axis=1))
    mean = mean_departures(maps.trans, maps.weights)
    moves = np.array([np.vecdot(response, own.departures - mean) for own in maps.trans])
    np.square(response, out=response)
    counting = np.array(
        [own.weights * ((response * own.enrichment) @ own.weights) for own in maps.trans], float
    )
    radial = arrangements.radii.mean(axis=(0, 1), dtype=float) + moves
    return SampleRadii.of(radial, counting, np.ones(len(maps.bins)), maps.bins)


def _response(maps: Equalized, structures: np.ndarray) -> np.ndarray:
    """Give how far locus i goes outward per unit of enrichment with j, if all others stay."""
    targets = target_distances(maps, np.ones(len(maps.trans)), FREE_EXPONENT, smooth_only=True)
    weights = maps.counted / np.square(targets)
    pulls = weights * -FREE_EXPONENT * targets ** (1 + 1 / FREE_EXPONENT)  # a target's slope
    response = np.zeros_like(targets)
    for points in structures:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        apart = cdist(points, points).astype(np.float32).clip(min=1e-6)
        outward = (lengths - points / lengths @ points.T) / apart
        response += pulls * outward / np.vecdot(weights, np.square(outward))[:, np.newaxis]
    # Balancing keeps each row's sum, so a change in all of a row is none.
    response -= (response.sum(axis=1) / maps.counted.sum(axis=1))[:, np.newaxis] * maps.counted
    return response / len(structures)
