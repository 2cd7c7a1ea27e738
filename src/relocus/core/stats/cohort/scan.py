"""Walk through a cohort's pixels, and fit each against the condition or its variants."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.base.rations import ration
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.genotypes import Genotypes
from relocus.core.normalize.cohort.transform import smoothed, window
from relocus.core.settings import Testing
from relocus.core.stats.cohort.adjust import adjusted
from relocus.core.stats.cohort.linear_model import LinearModel
from relocus.core.stats.cohort.mixed import Prior
from relocus.core.stats.cohort.moderate import sample_weights, variance_priors

_POOL = 4000  # pixels that share weights and priors, at the least
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Pool:
    """This holds the testable pixels of neighbouring bands: their bins, values and mean counts."""

    chrom: str
    first: np.ndarray
    second: np.ndarray
    values: np.ndarray
    counts: np.ndarray


def scan(
    corrected: CorrectedValues,
    design: LinearModel,
    tested: np.ndarray | Genotypes,
    settings: Testing,
    progress: Progress,
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Test the pixels against a column or the genotypes, and count what was left out.

    The table has a row for each test.
    """
    found: dict[str, list[np.ndarray]] = {}
    left_out = {"sparse": 0, "flat": 0}
    chroms = list(dict.fromkeys(part.region.chrom for part in corrected.parts))
    costs = np.cumsum([0, *(part.offsets[-1] for part in corrected.parts)])
    share_done = 0.0
    current_chrom = ""

    def pools() -> Iterator[Pool]:
        nonlocal share_done, current_chrom
        for k, part in enumerate(corrected.parts):
            counts = _mean_counts(corrected, k)
            for done, pool, sparse in _pools(part, counts, settings, corrected.settings.reach):
                share_done = np.interp(k + done, range(len(costs)), costs / costs[-1])
                current_chrom = pool.chrom
                left_out["sparse"] += sparse
                yield pool

    def report(_: float, message: str) -> None:  # the number of pools is not known beforehand
        progress(0.9 * share_done, f"{current_chrom}: {message}")

    task = partial(_fit_pool, design, tested, settings)
    most = ration(max(part.block_size() for part in corrected.parts))
    fitted = spread(
        task, pools(), count=0, progress=report, message="Fitting mixed models", most=most
    )
    for chrom, batches in fitted:
        for columns in batches:
            known = np.isfinite(columns["p"])
            columns["chrom"] = np.full(len(known), chroms.index(chrom), np.int16)
            for name, column in columns.items():
                found.setdefault(name, []).append(column[known])
            left_out["flat"] += int(np.sum(~known))
    if not sum(map(len, found.get("p", []))):
        raise InputError(
            "There is nothing to test: no pixel has enough reads, and a variant if it needs one. "
            "Use a coarser resolution, smooth, or lower the least mean count."
        )
    whole = {name: np.concatenate(found.pop(name)) for name in list(found)}
    distances = whole["bin2"] - whole["bin1"]
    folds = _folds(whole["chrom"], whole["bin1"])
    step = portion(progress, 0.9, 1)
    whole["q"] = adjusted(
        whole["p"],
        settings.adjust,
        distances=distances,
        folds=folds,
        alpha=settings.max_q,
        progress=step,
    )
    named = pd.Categorical.from_codes(whole.pop("chrom"), chroms)
    return pd.DataFrame({"chrom": named} | whole, copy=False), left_out


def _mean_counts(corrected: CorrectedValues, k: int) -> np.ndarray:
    """Count the reads behind each pixel's value in the average sample."""
    part = corrected.parts[k]
    settings = corrected.settings
    weights = window(settings.smoother, settings.reach, settings.sigma)
    pixels = 1 / (weights @ weights) ** 2  # in an even window with as much noise
    total = smoothed(corrected.cohort.parts[k].pooled(), part.kept, part.n_bands, weights)
    return total * pixels / part.n_samples


def _pools(
    part: Bands, counts: np.ndarray, settings: Testing, reach: int
) -> Iterator[tuple[float, Pool, int]]:
    """Yield the share of bands done, the next pool, and how many pixels had too few reads.

    The diagonal is left out: its reads are mostly ligations of a fragment with its neighbours.
    """
    last = min(part.n_bands - 1, int(settings.bands) or part.n_bands)
    enough = counts >= settings.least_count
    waiting = np.add.reduceat(enough, part.offsets[:-1], dtype=int)[: last + 1]
    least = _POOL * (1 + reach)  # smoothed pixels repeat their neighbours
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
            pool = Pool(part.region.chrom, *map(np.concatenate, zip(*held, strict=True)))
            held = []
            yield distance / last, pool, sparse
            size = 0
            sparse = 0


def _fit_pool(
    design: LinearModel, tested: np.ndarray | Genotypes, settings: Testing, pool: Pool
) -> tuple[str, list[dict[str, np.ndarray]]]:
    """Test a pool, and give its chromosome with the columns of each batch of its tests."""
    # A condition can change many pixels. Few have a variant that does, and each has its own.
    noise = design if isinstance(tested, Genotypes) else design.adding(tested)
    weights = sample_weights(noise.model(), design.units, pool.values) if settings.weights else None
    prior = Prior.none(len(pool.values))
    if settings.moderation != "none":
        counts = pool.counts if settings.moderation == "trend" else None
        prior = variance_priors(noise.model(weights), pool.values, counts)
    model = design.model(weights)

    def fit(
        pixels: np.ndarray, against: np.ndarray, pairs: tuple[np.ndarray, np.ndarray] | None = None
    ) -> dict[str, np.ndarray]:
        fits = model.fit(
            pool.values[pixels],
            against,
            pairs,
            bounded=settings.bounded,
            prior=Prior(prior.variances[pixels], prior.df),
        )
        pixels = pixels if pairs is None else pixels[pairs[0]]
        bins = {"bin1": pool.first[pixels], "bin2": pool.second[pixels]}
        numbers = {name: getattr(fits, name).astype(np.float32) for name in ("effect", "se", "df")}
        return (
            {name: each.astype(np.int32) for name, each in bins.items()} | numbers | {"p": fits.p}
        )

    if not isinstance(tested, Genotypes):
        return pool.chrom, [fit(np.arange(len(pool.values)), tested)]
    batches = []
    for pixels, variants in tested.pairs(pool.chrom, pool.first, pool.second):
        used_pixels, rows = np.unique(pixels, return_inverse=True)
        used_variants, columns = np.unique(variants, return_inverse=True)
        found = fit(used_pixels, tested.dosages[used_variants][:, design.units], (rows, columns))
        batches.append(found | {"variant": variants.astype(np.int32)})
    return pool.chrom, batches


def _folds(chroms: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Make a fold of each fifth of a chromosome. Random folds would share correlated neighbours."""
    folds = np.empty(len(bins), np.int8)
    for chrom in range(chroms.max() + 1):
        if len(own := bins[chroms == chrom]):
            tests = np.bincount(own)
            folds[chroms == chrom] = ((np.cumsum(tests) - tests) * _FOLDS // len(own))[own]
    return folds
