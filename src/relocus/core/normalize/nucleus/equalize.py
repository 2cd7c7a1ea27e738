"""Making genome-wide maps equal in random ligations, depth, coverage, P(s) and trans share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import squareform

from relocus.core.model.bins import Bins, separations
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.nucleus.ligations import Ligations
from relocus.core.normalize.nucleus.masking import in_trans
from relocus.core.normalize.nucleus.trans_maps import (
    Components,
    TransMap,
    balanced_to,
    mean_departures,
    spike_level,
)

# A trans pixel is capped at this many times its expected reads, plus as many. More is mismapping.
MOST_ENRICHMENT = 30
AMPLE_READS = 10  # per trans pixel; a map with so many has half the weight of a very deep one
_ROUNDS = 3
_BANDS_PER_DOUBLING = 3


@dataclass(frozen=True, eq=False)
class Equalized:
    """The maps of S samples, made equal in all but what could be a move.

    Attributes
    ----------
    trans
        Each sample's balanced trans map.
    cis
        Each sample's block of each chromosome, on one scale with ``trans_totals``.
    trans_totals
        The (S, n) trans contacts of each locus, as if no pixel had been kept out.
    cis_reads, trans_reads
        The (S, n) reads that were counted, which give the noise.
    weights
        The weight of each sample in any mean of them.
    ligations
        The random ligations that were added to each, as a share of its trans contacts.
    components
        Those of the mean trans map. They are found before any map is diluted.
    """

    bins: Bins
    trans: list[TransMap]
    cis: list[list[np.ndarray]]
    trans_totals: np.ndarray
    cis_reads: np.ndarray
    trans_reads: np.ndarray
    weights: np.ndarray
    ligations: np.ndarray
    components: Components

    @property
    def counted(self) -> np.ndarray:
        return self.trans[0].counted

    def without_spikes(self) -> Iterator[TransMap]:
        """Give each trans map with its few highest pixels cut, all at one level.

        Mapping filters differ in how many reads they leave between the repeats of two chromosomes.
        """
        most = max(spike_level(own.enrichment) for own in self.trans)
        return (own.cut_at(most) for own in self.trans)

    def cis_totals(self, sample: int) -> np.ndarray:
        return np.concatenate([block.sum(axis=1, dtype=float) for block in self.cis[sample]])


def equalized(contacts: Contacts, counted: np.ndarray) -> Equalized:
    """Make the samples equal. Of the trans pixels, only the ``counted`` ones are used."""
    bins = contacts.bins
    is_trans = in_trans(bins)
    maps = [_capped(squareform(each.reads), counted, is_trans) for each in contacts.libraries]
    cis_reads = np.array([each.sum(axis=1, where=~is_trans, dtype=float) for each in maps])
    trans_reads = np.array([each.sum(axis=1, where=counted, dtype=float) for each in maps])
    per_pixel = trans_reads.sum(axis=1) / counted.sum()
    weights = per_pixel / (per_pixel + AMPLE_READS)
    trans = [TransMap.of(each, counted) for each in maps]
    components = Components.of(mean_departures(trans, weights))
    ligations = np.zeros(len(maps))
    if len(maps) > 1:
        coverages = [each.coverage for each in contacts.libraries]
        ligations = Ligations(maps, trans, coverages, weights, components).match()
    for matrix, own in zip(maps, trans, strict=True):
        rows, columns = np.nonzero(is_trans & ~counted)
        matrix[rows, columns] = 1 / (own.weights[rows] * own.weights[columns])
    if len(maps) > 1:
        _match_coverage(maps, weights, bins)
    return Equalized(
        bins=bins,
        # The reads that were added have no noise.
        trans=[
            replace(own, weights=own.weights * np.float32(1 - added) ** 0.5)
            for own, added in zip(trans, ligations, strict=True)
        ],
        cis=[[each[chain, chain].copy() for chain in bins.chains] for each in maps],
        trans_totals=np.array([each.sum(axis=1, where=is_trans, dtype=float) for each in maps]),
        cis_reads=cis_reads,
        trans_reads=trans_reads,
        weights=weights,
        ligations=ligations,
        components=components.fitted_to(mean_departures(trans, weights)),
    )


def _capped(reads: np.ndarray, counted: np.ndarray, is_trans: np.ndarray) -> np.ndarray:
    sizes = (reads * counted).sum(axis=1) / counted.sum(axis=1, dtype=np.float32)
    most = np.outer(sizes, sizes * (MOST_ENRICHMENT / sizes.mean())) + MOST_ENRICHMENT
    return np.minimum(reads, most, out=reads, where=is_trans)


def _match_coverage(maps: Sequence[np.ndarray], weights: np.ndarray, bins: Bins) -> None:
    """Scale each map to the mean map's total in each bin, each band of separations, and trans."""
    bands = [
        np.round(_BANDS_PER_DOUBLING * np.log2(separations(bins.numbers[chain]) + 1)).astype(int)
        for chain in bins.chains
    ]
    n_bands = 1 + max(band.max() for band in bands)

    def by_band(matrix: np.ndarray) -> np.ndarray:
        """Sum the bands, and then all that is in trans."""
        cis = sum(
            np.bincount(band.ravel(), matrix[chain, chain].ravel(), n_bands)
            for chain, band in zip(bins.chains, bands, strict=True)
        )
        return np.append(cis, matrix.sum(dtype=float) - np.sum(cis))

    shares = weights / weights.sum() / [each.mean(dtype=float) for each in maps]
    rows = shares @ [each.sum(axis=1, dtype=float) for each in maps]
    wanted = shares @ [by_band(each) for each in maps]
    for matrix in maps:
        for _ in range(_ROUNDS):
            sums = by_band(matrix)
            factors = np.divide(wanted, sums, out=np.ones(len(sums)), where=sums > 0)
            matrix *= np.float32(factors[-1])
            for chain, band in zip(bins.chains, bands, strict=True):
                matrix[chain, chain] *= (factors / factors[-1])[band]
            coverage = balanced_to(matrix, rows)
            matrix *= coverage
            matrix *= coverage[:, np.newaxis]
