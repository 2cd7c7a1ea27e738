"""Gather a cohort's pixels into pools that share their noise, and fit the tests of a pool."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.genotypes import Genotypes
from relocus.core.normalize.cohort.transform import smoothed, window
from relocus.core.settings import Testing
from relocus.core.stats.cohort.batch_shrinkage import Gaps, batch_gaps, shrink_batches
from relocus.core.stats.cohort.linear_model import LinearModel
from relocus.core.stats.cohort.mixed import Prior
from relocus.core.stats.cohort.moderate import sample_weights, typical_ratio, variance_priors
from relocus.core.stats.cohort.stabilize import powers, stabilized, to_log_scale

POOL = 4000  # pixels that share weights and priors, at the least

type Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Pool:
    """This holds the testable pixels of neighbouring bands: their bins, values and mean counts.

    ``log_base`` is the natural log of the values' base, or 0 if they are not the logs of counts.
    """

    chrom: str
    first: np.ndarray
    second: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    log_base: float = 0.0


@dataclass(frozen=True, eq=False)
class FittedPool:
    """This holds a pool's ``tests``, and the share of the batch term kept by each that leans."""

    chrom: str
    tests: Columns
    batch_kept: np.ndarray


def _mean_counts(corrected: CorrectedValues, k: int) -> np.ndarray:
    """Count the reads behind each pixel's value in the average sample."""
    part = corrected.parts[k]
    settings = corrected.settings
    weights = window(settings.smoother, settings.reach, settings.sigma)
    pixels = 1 / (weights @ weights) ** 2  # in an even window with as much noise
    total = smoothed(corrected.cohort.parts[k].pooled(), part.kept, part.n_bands, weights)
    return total * pixels / part.n_samples


def pools_of(
    corrected: CorrectedValues, k: int, settings: Testing
) -> Iterator[tuple[float, Pool, int]]:
    """Yield the share of part ``k`` done, the next pool, and how many pixels had too few reads.

    The diagonal is left out: its reads are mostly ligations of a fragment with its neighbours.
    """
    part = corrected.parts[k]
    counts = _mean_counts(corrected, k)
    last = min(part.n_bands - 1, int(settings.bands) or part.n_bands)
    enough = counts >= settings.least_count
    waiting = np.add.reduceat(enough, part.offsets[:-1], dtype=int)[: last + 1]
    least = POOL * (1 + corrected.settings.reach)  # smoothed pixels repeat their neighbours
    held = []
    size = 0
    sparse = 0
    for distance in range(1, last + 1):
        bins, values = part.cells(distance)
        at = part.offsets[distance] + bins - part.bins[0]
        used = enough[at]
        held.append((bins[used], bins[used] + distance, values[used], counts[at[used]]))
        size += used.sum()
        sparse += int(np.sum(~used))
        if distance == last or min(size, waiting[distance + 1 :].sum()) >= least:
            first, second, values, means = map(np.concatenate, zip(*held, strict=True))
            pool = Pool(part.region.chrom, first, second, values, means, corrected.log_base)
            held = []
            yield distance / last, pool, sparse
            size = 0
            sparse = 0


def fit_pool(
    design: LinearModel, tested: np.ndarray | Genotypes, settings: Testing, pool: Pool
) -> FittedPool:
    """Test a pool against a column of the samples, or against the variants in its bins."""
    rates = pool.log_base * powers(pool.counts) if settings.stabilize and pool.log_base else None
    values = pool.values if rates is None else stabilized(pool.values, rates)
    # A condition can change many pixels. Few have a variant that does, and each has its own.
    noise = design if isinstance(tested, Genotypes) else design.adding(tested)
    weights = sample_weights(noise.model(), design.units, values) if settings.weights else None
    prior = Prior.none(len(values))
    if settings.moderation != "none":
        counts = pool.counts if settings.moderation == "trend" else None
        prior = variance_priors(noise.model(weights), values, counts)
    model = design.model(weights)
    if shrinks := settings.batch == "shrink" and design.batch_columns > 0:
        models = model, design.without_batches().model(weights)
        ratio = typical_ratio(noise.model(weights), values)
    found = []
    for pixels, against, pairs, labels in _batches(design, tested, pool):
        own_prior = Prior(prior.variances[pixels], prior.df)
        fits = model.fit(values[pixels], against, pairs, bounded=settings.bounded, prior=own_prior)
        columns = {name: getattr(fits, name).astype(np.float32) for name in ("effect", "se", "df")}
        columns |= {"p": fits.p, "pixel": pixels[pairs[0]].astype(np.int32)} | labels
        if shrinks:
            columns |= vars(batch_gaps(models, ratio, values[pixels], against, pairs))
        if rates is not None:
            centred = against - against.mean(axis=1, keepdims=True, dtype=np.float32)
            columns |= {"low": centred.min(axis=1)[pairs[1]], "high": centred.max(axis=1)[pairs[1]]}
        found.append(columns)
    if not found:
        return FittedPool(pool.chrom, {}, np.empty(0))
    tests = {name: np.concatenate([each.pop(name) for each in found]) for name in list(found[0])}
    pixels = tests.pop("pixel")
    kept = np.empty(0)
    if shrinks:
        kept = shrink_batches(tests, Gaps(tests.pop("gap"), tests.pop("gain")), pool.counts[pixels])
    if rates is not None:
        ends = np.array([tests.pop("low"), tests.pop("high")])
        factors = to_log_scale(tests["effect"], rates[pixels], ends)
        tests["effect"] *= factors
        tests["se"] *= factors
    bins = {"bin1": pool.first[pixels], "bin2": pool.second[pixels]}
    tests = {name: each.astype(np.int32) for name, each in bins.items()} | tests
    return FittedPool(pool.chrom, tests, kept)


def _batches(
    design: LinearModel, tested: np.ndarray | Genotypes, pool: Pool
) -> Iterator[tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray], Columns]]:
    """Yield some pixels, what they are tested against, the pairs of the two and their labels."""
    if not isinstance(tested, Genotypes):
        pixels = np.arange(len(pool.values))
        yield pixels, tested[np.newaxis], (pixels, np.zeros_like(pixels)), {}
        return
    for pixels, variants in tested.pairs(pool.chrom, pool.first, pool.second):
        used_pixels, rows = np.unique(pixels, return_inverse=True)
        used_variants, columns = np.unique(variants, return_inverse=True)
        dosages = tested.dosages[used_variants][:, design.units]
        yield used_pixels, dosages, (rows, columns), {"variant": variants.astype(np.int32)}
