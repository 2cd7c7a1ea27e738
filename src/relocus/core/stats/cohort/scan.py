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
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.genotypes import Genotypes
from relocus.core.settings import Testing
from relocus.core.stats.cohort.adjust import adjusted
from relocus.core.stats.cohort.copy_changes import CopyChanges, copy_changes
from relocus.core.stats.cohort.linear_model import LinearModel
from relocus.core.stats.cohort.pools import Pool, fit_pool, pools_of

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Scan:
    """This holds what a scan found. `relocus.cohort.Associations` describes each field."""

    tests: pd.DataFrame
    left_out: dict[str, int]
    changed_bins: CopyChanges
    batch_kept: float | None


def scan(
    corrected: CorrectedValues,
    design: LinearModel,
    tested: np.ndarray | Genotypes,
    settings: Testing,
    progress: Progress,
) -> Scan:
    """Test the pixels against a column or the genotypes, and count what was left out."""
    changes = copy_changes(corrected, design, tested, settings)
    found: dict[str, list[np.ndarray]] = {}
    left_out = {"sparse": 0, "flat": 0}
    chroms = list(dict.fromkeys(part.region.chrom for part in corrected.parts))
    costs = np.cumsum([0, *(part.offsets[-1] for part in corrected.parts)])
    share_done = 0.0
    current_chrom = ""

    def pools() -> Iterator[Pool]:
        nonlocal share_done, current_chrom
        for k in range(len(corrected.parts)):
            for done, pool, sparse in pools_of(corrected, k, settings):
                share_done = np.interp(k + done, range(len(costs)), costs / costs[-1])
                current_chrom = pool.chrom
                left_out["sparse"] += sparse
                yield pool

    def report(_: float, message: str) -> None:  # the number of pools is not known beforehand
        progress(0.9 * share_done, f"{current_chrom}: {message}")

    task = partial(fit_pool, design, tested, settings)
    most = ration(max(part.block_size() for part in corrected.parts))
    fitted = spread(
        task, pools(), count=0, progress=report, message="Fitting mixed models", most=most
    )
    kept = np.zeros(2)  # the sum of the shares, and their number
    for pool in fitted:
        if not (columns := pool.tests):
            continue
        changes.discount(pool.chrom, columns)
        kept += pool.batch_kept.sum(), len(pool.batch_kept)
        known = np.isfinite(columns["p"])
        columns["chrom"] = np.full(len(known), chroms.index(pool.chrom), np.int16)
        for name, column in columns.items():
            found.setdefault(name, []).append(column[known])
        left_out["flat"] += int(np.sum(~known))
    if not sum(map(len, found.get("p", []))):
        raise InputError(
            "There is nothing to test: no pixel has enough reads, and a variant if it needs one. "
            "Use a coarser resolution, or lower the least mean count."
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
        hedge=settings.hedge,
    )
    named = pd.Categorical.from_codes(whole.pop("chrom"), chroms)
    return Scan(
        tests=pd.DataFrame({"chrom": named} | whole, copy=False),
        left_out=left_out,
        changed_bins=changes,
        batch_kept=float(kept[0] / kept[1]) if kept[1] else None,
    )


def _folds(chroms: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Make a fold of each fifth of a chromosome. Random folds would share correlated neighbours."""
    folds = np.empty(len(bins), np.int8)
    for chrom in range(chroms.max() + 1):
        if len(own := bins[chroms == chrom]):
            tests = np.bincount(own)
            folds[chroms == chrom] = ((np.cumsum(tests) - tests) * FOLDS // len(own))[own]
    return folds
