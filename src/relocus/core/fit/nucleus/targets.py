"""The target distances among all loci of a nucleus."""

import numpy as np

from relocus.core.fit.stress import pack
from relocus.core.model.bins import separations
from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.normalize.nucleus.trans_maps import mean_departures
from relocus.core.settings import Reconstruction

EXPONENT = 1 / 3  # a locus that roams a volume meets another there at a rate of 1 / volume
FREE_EXPONENT = float(Reconstruction.exponent)  # where no radial positions hold the loci in place
PRIOR_READS = 10  # a pixel with so many expected reads is half its own, and half the smooth map's
_MEAN_DISTANCE = 36 / 35  # between two points in the unit ball


def target_distances(
    maps: Equalized, pool: np.ndarray, exponent: float, *, smooth_only: bool = False
) -> np.ndarray:
    """Give the (n, n) distances for a ``pool`` of the samples, in nuclear radii.

    A sparse trans pixel leans on the smooth map that the leading eigenvectors give.
    """
    shares = maps.weights * pool / (maps.weights @ pool)
    departures = mean_departures(maps.trans, shares)
    components = maps.components
    places = departures @ (components.vectors / np.sqrt(components.values))
    smooth = places @ places.T
    trans_reads = pool @ maps.trans_reads
    per_pixel = trans_reads.sum() / maps.counted.sum()
    trust = np.float32(0 if smooth_only else per_pixel / (per_pixel + PRIOR_READS))
    contact = 1 + smooth + trust * (departures - smooth * maps.counted)
    _fill_cis(contact, maps, shares, per_pixel)
    least = (_MEAN_DISTANCE / 2) ** (1 / exponent)  # which puts two loci a diameter apart
    return _MEAN_DISTANCE * contact.clip(min=least) ** -exponent


def _fill_cis(contact: np.ndarray, maps: Equalized, shares: np.ndarray, per_pixel: float) -> None:
    """Put in each chromosome's own contacts, over those that its loci have in trans."""
    bins = maps.bins
    sizes = shares @ maps.trans_totals / (len(bins) - np.bincount(bins.region_ids)[bins.region_ids])
    sizes /= np.sqrt(sizes.mean())
    blocks = [
        np.tensordot(shares, [each[k] for each in maps.cis], 1)
        / np.outer(sizes[chain], sizes[chain])
        for k, chain in enumerate(bins.chains)
    ]
    apart = [separations(bins.numbers[chain]) for chain in bins.chains]
    every = np.concatenate([each.ravel() for each in apart])
    sums = np.bincount(every, np.concatenate([each.ravel() for each in blocks]))
    decay = sums / np.bincount(every).clip(min=1)
    # A map may come with its nearest diagonals emptied.
    nearest = (decay > 0).argmax()
    decay[:nearest] = decay[nearest]
    for chain, block, separation in zip(bins.chains, blocks, apart, strict=True):
        expected = decay[separation]
        trust = expected * per_pixel / (expected * per_pixel + PRIOR_READS) * (block > 0)
        contact[chain, chain] = expected + trust * (block - expected)


def packed(distances: np.ndarray, loci: np.ndarray | None = None) -> np.ndarray:
    """Pack the distances among ``loci``, by default all, as the stress kernel takes them."""
    return pack(distances, np.arange(len(distances)) if loci is None else loci, 1.0)
