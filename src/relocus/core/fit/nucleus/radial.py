"""Whether the lamina rule holds, and the radial positions that it gives without any fit."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression

from relocus.core.base.correlation import correlation, ranks
from relocus.core.base.errors import InputError
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.nucleus import LaminaRule
from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.normalize.nucleus.trans_maps import Components, TransMap, mean_departures

# The weight of a locus's contact with the active compartment; the rest is its trans/cis ratio's.
# Each goes by one over its variance between two protocols on IMR90: their sds are 0.038 and 0.108.
AFFINITY_WEIGHT = 0.9
# The product of an eigenvector's plaid and agreement. Human maps give 0.35 or more at 1-2 Mb, and
# about 0.2 at 10 Mb. Yeast and Plasmodium give up to 0.11.
LEAST_EVIDENCE = 0.17
LEAST_AGREEMENT = 0.35
AXES = 3  # the eigenvectors of which one may be the compartments
LEAST_FOR_TREND = 10  # chromosomes; among fewer, the move of one would pass for a trend with size
_GROUPS = 20
_LEAST_COVERED = 0.5
_KNOTS = np.array([0, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 1])


@dataclass(frozen=True, eq=False)
class SampleRadii:
    """The (S, n) ``radial`` positions in each sample, and their ``counting`` variance.

    Attributes
    ----------
    stretch
        How much farther than usual each locus moves for a change in its contacts: the few
        innermost loci have much room.
    size_trend
        The part of each sample's departure from the others that follows the chromosomes' lengths.
    """

    radial: np.ndarray
    counting: np.ndarray
    stretch: np.ndarray
    size_trend: np.ndarray

    @classmethod
    def of(cls, radial: np.ndarray, counting: np.ndarray, stretch: np.ndarray, bins: Bins) -> Self:
        return cls(radial, counting, stretch, _size_trend(radial, bins))


class _Score(NamedTuple):
    """Values that rise outward and have an sd of 1, with their counting variance."""

    values: np.ndarray
    variance: np.ndarray


def radii_by_rule(maps: Equalized, inward: np.ndarray) -> SampleRadii:
    """Order the loci of each sample from the centre outward, and fill a ball evenly with them.

    ``inward`` is the trans eigenvector, which is positive in compartment A.
    """
    scores = []
    for s, own in enumerate(maps.without_spikes()):
        exposure = _exposure(maps.trans_totals[s], maps.cis_totals(s), maps.bins)
        scores.append(_depth(own, inward, exposure, maps.cis_reads[s]))
    radial, slopes = np.swapaxes([_in_a_ball(each.values) for each in scores], 0, 1)
    counting = slopes**2 * [each.variance for each in scores]
    stretch = (slopes / slopes.mean()).mean(axis=0).clip(min=1)
    return SampleRadii.of(radial, counting, stretch, maps.bins)


def _exposure(trans: np.ndarray, cis: np.ndarray, bins: Bins) -> np.ndarray:
    """Give the log of each locus's mean trans contact over all of its cis contacts."""
    partners = len(bins) - np.bincount(bins.region_ids)[bins.region_ids]
    return np.log((trans + 0.5) / partners / (cis + 0.5))


def own_eigenvector(maps: Equalized, pool: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Give the trans eigenvector of a ``pool`` of the samples that is most ``like`` another."""
    vectors = Components.of(mean_departures(maps.trans, maps.weights * pool), AXES).vectors
    agreement = like @ vectors
    best = np.abs(agreement).argmax()
    return _standard(vectors[:, best] * np.copysign(1, agreement[best]))


def judge_rule(maps: Equalized, orient: Track | None = None) -> tuple[np.ndarray, LaminaRule]:
    """Find the eigenvector of the compartments, turn it to be positive in A, and judge it.

    Active chromatin reaches out of its territory, so it has more of its contacts in trans. The
    sample that shows this most clearly gives the sign, unless a track does.
    """
    if orient and (known := np.isfinite(orient.values[0])).mean() < _LEAST_COVERED:
        raise InputError(
            f"{orient.name} covers only {known.sum():,} of {len(known):,} loci, and half are "
            "needed to orient the compartments. Give GC content or genes along the whole genome."
        )
    bins = maps.bins
    candidates = maps.components.leading(AXES).vectors.T
    exposures = _exposure(maps.trans_reads, maps.cis_reads, bins)
    guides = orient.values if orient else exposures
    agreements = np.array([_agreement(each, guides, bins) for each in candidates])
    plaids = np.array([_plaid(ranks(each), bins) for each in candidates])
    # The pattern of one cluster has overtones, which have more peaks but are no compartments.
    plaids[1:] *= [_unexplained(ranks(each), candidates[0]) for each in candidates[1:]]
    sizes = np.abs(agreements)
    passes = (sizes >= LEAST_AGREEMENT) & (plaids * sizes >= LEAST_EVIDENCE)
    best = passes.argmax()  # the first that passes, or else the first of all
    inward = _standard(candidates[best] * np.copysign(1, agreements[best]))
    is_signed = passes[best] and _agreement(inward, exposures, bins) > 0
    return inward, LaminaRule(
        failure=""
        if is_signed
        else "sign"
        if plaids[best] * LEAST_AGREEMENT >= LEAST_EVIDENCE
        else "plaid",
        plaid=float(plaids[best]),
        agreement=float(abs(agreements[best])),
        track=orient.name if orient else "",
    )


def _agreement(vector: np.ndarray, guides: np.ndarray, bins: Bins) -> float:
    """Give the strongest rank correlation with any of the ``guides``.

    It is taken within chromosomes, whose sizes alone would make many things agree.
    """
    known = np.isfinite(guides).all(axis=0)
    ids = bins.region_ids[known]

    def within(values: np.ndarray) -> np.ndarray:
        ranked = ranks(values[known])
        return ranked - (np.bincount(ids, ranked) / np.bincount(ids).clip(min=1))[ids]

    return max((correlation(within(vector), within(each)) for each in guides), key=abs)


def _plaid(values: np.ndarray, bins: Bins) -> float:
    """Measure the share of the variance within chromosomes that alternates along them.

    Where centromeres or telomeres cluster, one peak or trough on each chromosome explains nearly
    all of it. Compartments come and go many times.
    """
    chains = [values[chain] for chain in bins.chains]
    left = sum(min(_beside_a_peak(each), _beside_a_peak(-each)) for each in chains)
    return left / max(sum(len(each) * each.var() for each in chains), 1e-30)


def _unexplained(values: np.ndarray, by: np.ndarray) -> float:
    """Give the share of the variance of ``values`` that no smooth function of ``by`` explains."""
    groups = np.array_split(values[np.argsort(by)], _GROUPS)
    return sum(len(each) * each.var() for each in groups if len(each)) / (
        len(values) * values.var()
    )


def _beside_a_peak(values: np.ndarray) -> float:
    """Give the sum of squares about the best curve that rises to the highest value, and falls."""
    top = values.argmax()
    slopes = values[: top + 1], values[top:][::-1]
    return sum(np.square(each - isotonic_regression(each).x).sum() for each in slopes)


def _depth(own: TransMap, inward: np.ndarray, exposure: np.ndarray, cis: np.ndarray) -> _Score:
    """Score a locus as outer if it touches compartment A little, and keeps to its territory."""
    inward = _standard(own.departures @ inward.astype(np.float32))  # this sample's compartments
    vectors = np.column_stack([inward.clip(min=0), np.ones(len(inward))]).astype(np.float32)
    offered, partners = (own.counted.astype(np.float32) @ vectors).T
    # Half a read keeps a locus that touches nothing of A finite.
    touched = own.enrichment @ vectors[:, 0] + 0.5 * own.weights * own.weights.mean()
    affinity = np.log(touched / offered.clip(min=1e-6))
    on_affinity = AFFINITY_WEIGHT / affinity.std()
    on_exposure = (1 - AFFINITY_WEIGHT) / exposure.std()
    values = -on_affinity * affinity - on_exposure * exposure
    factors = np.column_stack([on_affinity / touched, (on_exposure - on_affinity) / partners])
    variance = own.variance_of_rows(factors, vectors) + on_exposure**2 / cis
    return _Score(_standard(values), variance / values.var())


def _size_trend(radial: np.ndarray, bins: Bins) -> np.ndarray:
    """Fit each sample's departure by the median slope between any two chromosomes."""
    sizes = np.log([region.end for region in bins.regions])
    first, second = np.nonzero(sizes[:, np.newaxis] > sizes)
    if len(sizes) < LEAST_FOR_TREND or not len(first):
        return np.zeros_like(radial)
    own = radial - radial.mean(axis=0)
    means = np.array([own[:, chain].mean(axis=1) for chain in bins.chains])
    slopes = (means[first] - means[second]) / (sizes[first] - sizes[second])[:, np.newaxis]
    of_locus = sizes[bins.region_ids]
    return np.outer(np.median(slopes, axis=0), of_locus - of_locus.mean())


def even_radii(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Give the radii of ``values``, if loci fill a ball evenly in the order of those ``among``.

    A ball of radius r holds the share r^3 of the volume.
    """
    knots = np.quantile(among, _KNOTS) + 1e-9 * np.arange(len(_KNOTS))
    return np.interp(values, knots, np.cbrt(_KNOTS.clip(min=0.5 / among.size)))


def _in_a_ball(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the `even_radii` of some scores, and their slope in the score."""
    step = 0.25  # in sd: as far as noise may take a score
    below, radii, above = (even_radii(scores + each, scores) for each in (-step, 0, step))
    return radii, (above - below) / (2 * step)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(dtype=float)) / values.std(dtype=float)
