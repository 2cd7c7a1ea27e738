"""Making genome-wide maps equal in random ligations, depth, coverage, P(s) and trans share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import squareform

from relocus.core.model.bins import Bins, separations
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.nucleus.masking import in_trans
from relocus.core.normalize.nucleus.trans_maps import (
    Components,
    TransMap,
    balanced_to,
    mean_departures,
)

# A trans pixel is capped at this many times its expected reads, plus as many. More is mismapping.
MOST_ENRICHMENT = 30
AMPLE_READS = 10  # per trans pixel; a map with so many has half the weight of a very deep one
PATTERNS = 3  # the eigenvectors whose strength random ligations are measured by
_ROUNDS = 3
_BANDS_PER_DOUBLING = 3
_EVEN_COVERAGE = 0.1  # a coefficient of variation
_LEAST_STRENGTH = 0.2  # no map is diluted further, whatever another lacks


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
        ligations = _match_ligations(maps, trans, coverages, weights, components.leading(PATTERNS))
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


def _match_ligations(
    maps: Sequence[np.ndarray],
    trans: list[TransMap],
    coverages: Sequence[np.ndarray],
    weights: np.ndarray,
    patterns: Components,
) -> np.ndarray:
    """Add expected reads to the cleaner maps, until all have equally many random ligations.

    Those that follow the coverage weaken the leading patterns in trans. Those that fall evenly also
    make thin bins seem to touch each other. The ``maps`` and their ``trans`` are changed in place.
    Give the share that each map has gained in trans.
    """
    counted = trans[0].counted
    per_pixel = np.array([each.mean(where=counted, dtype=float) for each in maps])
    shapes = [(each / each.mean()).astype(np.float32) for each in coverages]
    added = np.zeros((len(maps), 2))  # by coverage and evenly, in units of ``per_pixel``
    for _ in range(_ROUNDS):
        mean = mean_departures(trans, weights)
        strength, even = np.transpose([_against(each, mean, patterns) for each in trans])
        strength = strength.clip(min=_LEAST_STRENGTH * strength.max())
        totals = 1 + added.sum(axis=1)
        evenly = added[:, 1] + (even.max() - even) * totals
        evenly -= evenly.min()
        in_all = totals * strength / (totals * strength / (1 + evenly)).min() - 1
        wanted = np.column_stack([in_all - evenly, evenly])
        for matrix, shape, step in zip(
            maps, shapes, (wanted - added) * per_pixel[:, np.newaxis], strict=True
        ):
            matrix += np.outer(np.float32(step[0]) * shape, shape) + np.float32(step[1])
            np.fill_diagonal(matrix, 0)
            matrix.clip(min=0, out=matrix)
        added = wanted
        for k, matrix in enumerate(maps):
            trans[k] = TransMap.of(matrix, counted)
    return added.sum(axis=1) / (1 + added.sum(axis=1))


def _against(own: TransMap, mean: np.ndarray, patterns: Components) -> tuple[float, float]:
    """Give a map's strength of the ``patterns`` over the ``mean``'s, and its even ligations.

    Ligations weaken all patterns alike, so the median is taken: one alone may really have changed.
    """
    thinness = own.weights / own.weights.mean() - 1
    # The map's departure from the mean is regressed on the outer product of each of these.
    vectors = np.vstack([(patterns.vectors * np.sqrt(patterns.values)).T, thinness])
    seen = np.vecdot(vectors, vectors @ (own.departures - mean))
    products = (vectors[:, np.newaxis] * vectors).reshape(-1, len(thinness))
    normal = np.vecdot(products, products @ own.counted.astype(np.float32)).reshape(len(seen), -1)
    # Where coverage is nearly even the two kinds are one, and this ridge keeps the second at 0.
    normal[-1, -1] += _EVEN_COVERAGE**4 * own.counted.sum()
    *strengths, even = np.linalg.solve(normal, seen)
    return 1 + float(np.median(strengths)), even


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
