"""Each locus's distance from the centre, which the maps give without any arrangement."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from relocus.core.base.correlation import correlation, ranks
from relocus.core.base.errors import InputError
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.nucleus import LaminaRule
from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.normalize.nucleus.trans_maps import Components, TransMap, mean_departures

AFFINITY_WEIGHT = 0.6  # of a locus's contact with compartment A; the rest is its trans/cis ratio's
LEAST_PLAID = 0.2
LEAST_AGREEMENT = 0.45
OWN_STEPS = 1
AXES = 3  # the eigenvectors that may be the compartments, or else span the nucleus
LEAST_FOR_TREND = 10  # chromosomes; among fewer, the move of one would pass for a trend with size
_LEAST_COVERED = 0.5
_KNOTS = np.array([0, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 1])


@dataclass(frozen=True, eq=False)
class SampleRadii:
    """The (S, n) ``radial`` positions in each sample, and their ``counting`` variance.

    ``stretch`` is how much farther than usual a locus moves for a change in its contacts: the few
    innermost loci have much room. ``inward`` is the eigenvector that the rule was judged on.
    """

    radial: np.ndarray
    counting: np.ndarray
    stretch: np.ndarray
    inward: np.ndarray
    rule: LaminaRule


class _Score(NamedTuple):
    """Values that rise outward and have an sd of 1, with their counting variance."""

    values: np.ndarray
    variance: np.ndarray


def sample_radii(maps: Equalized, orient: Track | None = None) -> SampleRadii:
    """Order the loci of each sample from the centre outward, and fill a ball evenly with them."""
    samples = range(len(maps.trans))
    partners = len(maps.bins) - np.bincount(maps.bins.region_ids)[maps.bins.region_ids]
    exposure = np.log([maps.trans_totals[s] / partners / maps.cis_totals(s) for s in samples])
    inward, rule = _judge_rule(maps, maps.weights @ exposure, orient)
    if rule.holds:
        scores = [_depth(maps.trans[s], inward, exposure[s], maps.cis_reads[s]) for s in samples]
    else:
        scores = [_eccentricity(each, maps.components.leading(AXES)) for each in maps.trans]
    values = _without_size_trend(np.array([each.values for each in scores]), maps.bins)
    radial, slopes = np.swapaxes([_in_a_ball(each) for each in values], 0, 1)
    counting = slopes**2 * [each.variance for each in scores]
    stretch = (slopes / slopes.mean()).mean(axis=0).clip(min=1)
    return SampleRadii(radial, counting, stretch, inward, rule)


def own_eigenvector(maps: Equalized, pool: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Give the trans eigenvector of a ``pool`` of the samples that is most ``like`` another."""
    vectors = Components.of(mean_departures(maps.trans, maps.weights * pool), AXES).vectors
    agreement = like @ vectors
    best = np.abs(agreement).argmax()
    return _standard(vectors[:, best] * np.copysign(1, agreement[best]))


def _judge_rule(
    maps: Equalized, exposure: np.ndarray, orient: Track | None
) -> tuple[np.ndarray, LaminaRule]:
    """Find the eigenvector of the compartments, turn it to be positive in A, and judge it.

    Active chromatin reaches out of its territory, so it has more of its contacts in trans.
    """
    guide = exposure if orient is None else orient.values[0]
    known = np.isfinite(guide)
    if orient is not None and known.mean() < _LEAST_COVERED:
        raise InputError(
            f"{orient.name} covers only {known.sum():,} of {len(known):,} loci, and half are needed "
            "to orient the compartments. Give GC content or genes along the whole genome."
        )
    bins = maps.bins
    candidates = maps.components.leading(AXES).vectors.T
    agreements = np.array([_agreement(each, guide, bins) for each in candidates])
    plaids = np.array([_plaid(ranks(each), bins) for each in candidates])
    is_plaid = plaids >= LEAST_PLAID
    passes = is_plaid & (np.abs(agreements) >= LEAST_AGREEMENT)
    best = passes.argmax()  # the first that passes, or else the first of all
    inward = _standard(candidates[best] * np.copysign(1, agreements[best]))
    is_signed = passes[best] and _agreement(inward, exposure, bins) > 0
    return inward, LaminaRule(
        failure="" if is_signed else "sign" if is_plaid[best] else "plaid",
        plaid=float(plaids[best]),
        agreement=float(abs(agreements[best])),
        track=orient.name if orient else "",
    )


def _agreement(vector: np.ndarray, guide: np.ndarray, bins: Bins) -> float:
    """Correlate ranks within chromosomes, whose sizes alone would make many things agree."""
    known = np.isfinite(guide)
    ids = bins.region_ids[known]
    both = ranks(vector[known]), ranks(guide[known])
    first, second = (each - (np.bincount(ids, each) / np.bincount(ids).clip(1))[ids] for each in both)
    return correlation(first, second)


def _plaid(values: np.ndarray, bins: Bins) -> float:
    """Measure the share of the variance within chromosomes that alternates along them.

    Where centromeres or telomeres cluster, one peak or trough on each chromosome explains nearly
    all of it. Compartments come and go many times.
    """
    chains = [values[chain] for chain in bins.chains]
    left = sum(min(_beside_a_peak(each), _beside_a_peak(-each)) for each in chains)
    return left / max(sum(len(each) * each.var() for each in chains), 1e-30)


def _beside_a_peak(values: np.ndarray) -> float:
    """Give the sum of squares about the best curve that rises to the highest value, and falls."""
    top = values.argmax()
    slopes = values[: top + 1], values[top:][::-1]
    return sum(np.square(each - isotonic_regression(each).x).sum() for each in slopes)


def _depth(own: TransMap, inward: np.ndarray, exposure: np.ndarray, cis: np.ndarray) -> _Score:
    """Score a locus as outer if it touches compartment A little, and keeps to its territory."""
    for _ in range(OWN_STEPS):  # toward this sample's own compartments
        inward = _standard(own.departures @ inward.astype(np.float32))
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


def _eccentricity(own: TransMap, components: Components) -> _Score:
    """Score a locus as outer if it keeps to its like. One at the centre touches all alike."""
    vectors = components.vectors / np.sqrt(components.values)
    places = own.departures @ vectors
    values = np.linalg.norm(places, axis=1).astype(float)
    variance = own.variance_of_rows(places / values[:, np.newaxis], vectors)
    return _Score(_standard(values), variance / values.var())


def _without_size_trend(scores: np.ndarray, bins: Bins) -> np.ndarray:
    """Give all samples one trend with the length of the chromosome, as protocols differ in it."""
    sizes = np.log([region.end for region in bins.regions])
    first, second = np.nonzero(sizes[:, np.newaxis] > sizes)
    if len(sizes) < LEAST_FOR_TREND or not len(first):
        return scores
    own = scores - scores.mean(axis=0)
    means = np.array([own[:, chain].mean(axis=1) for chain in bins.chains])
    slopes = (means[first] - means[second]) / (sizes[first] - sizes[second])[:, np.newaxis]
    return scores - np.outer(np.median(slopes, axis=0), sizes[bins.region_ids])


def _in_a_ball(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the radii at which loci in this order fill a ball evenly, and their slope in the score.

    A ball of radius r holds the share r^3 of the volume.
    """
    knots = np.quantile(scores, _KNOTS) + 1e-9 * np.arange(len(_KNOTS))
    radii = np.cbrt(_KNOTS.clip(min=0.5 / len(scores)))
    step = 0.25  # in sd: as far as noise may take a score
    around = [np.interp(scores + each, knots, radii) for each in (-step, 0, step)]
    return around[1], (around[2] - around[0]) / (2 * step)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(dtype=float)) / values.std(dtype=float)
