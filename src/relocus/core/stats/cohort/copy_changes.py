"""Find the bins whose bias follows the condition or a variant, as a change in copy number does.

Their pixels are tested with that bias removed, so the change is reported here, once.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.genotypes import Genotypes
from relocus.core.settings import Testing
from relocus.core.stats.cohort.linear_model import LinearModel
from relocus.core.stats.cohort.pools import Columns, Pool, fit_pool

LEAST_FOLD = 1.3  # one more copy of two is 1.5
LONG = 51  # bins
_COLUMNS = {"chrom": str, "first": int, "last": int, "effect": float, "q": float, "variant": int}


@dataclass(frozen=True, eq=False)
class CopyChanges:
    """This holds a row for each change: ``chrom``, its ``first`` and ``last`` bin, ``effect q``.

    The effect is in log2. With genotypes, a row is one ``variant`` and its bin.
    ``unit`` is a doubling, on the scale of the pixels' values, or 0 if those are not logs.
    """

    table: pd.DataFrame
    unit: float

    def discount(self, chrom: str, tests: Columns) -> None:
        """Raise the p of tests within a change, to ask for more than the change could explain.

        A copy change multiplies a pixel by the product of its bins' biases only roughly. Within a
        short gain, for one, contacts double where the product is four.
        """
        changes = self.table[self.table["chrom"] == chrom]
        if changes.empty:
            return
        sizes = changes["effect"].abs().to_numpy() * self.unit
        if "variant" in tests:
            # The variant's own bin is one of the two, and the change may well reach the other.
            at = pd.Index(changes["variant"]).get_indexer(tests["variant"])
            slack = np.r_[sizes, 0][at]
        else:
            spans = pd.IntervalIndex.from_arrays(changes["first"], changes["last"], "both")
            slack = sum(
                np.r_[sizes, 0][spans.get_indexer(tests[each])] for each in ("bin1", "bin2")
            )
        rows = np.flatnonzero(slack)
        beyond = np.maximum(np.abs(tests["effect"][rows]) - slack[rows], 0) / tests["se"][rows]
        tests["p"][rows] = np.maximum(tests["p"][rows], 2 * stdtr(tests["df"][rows], -beyond))


def copy_changes(
    corrected: CorrectedValues,
    design: LinearModel,
    tested: np.ndarray | Genotypes,
    settings: Testing,
) -> CopyChanges:
    """Test the log of each bin's bias as a pixel is tested, if a bias was removed."""
    tables = []
    for k, biases in enumerate(corrected.biases):
        part = corrected.parts[k]
        bins = part.bins[part.kept]
        reads = corrected.cohort.parts[k].coverage.mean(axis=0)[part.kept]
        pool = Pool(part.region.chrom, bins, bins, np.log2(biases.T[part.kept]), reads)
        if tests := fit_pool(design, tested, settings, pool).tests:
            tables.append(pd.DataFrame(tests).dropna().assign(chrom=pool.chrom, part=k))
    rows = []
    if tables:
        table = pd.concat(tables, ignore_index=True)
        table["q"] = benjamini_hochberg(table["p"].to_numpy())
        is_large = table["effect"].abs() >= np.log2(LEAST_FOLD)
        if not isinstance(tested, Genotypes):
            # Within a long change, both bins of a pixel take a half of it.
            around = table.groupby("part")["effect"].rolling(LONG, center=True).median().to_numpy()
            is_large |= around * np.sign(table["effect"]) >= np.log2(LEAST_FOLD) / 2
        table["called"] = is_large & (table["q"] <= settings.max_q)
        if isinstance(tested, Genotypes):
            called = table[table["called"]]
            rows = called[["chrom", "bin1", "bin2", "effect", "q", "variant"]].to_numpy().tolist()
        else:
            rows = [row for _, own in table.groupby("part") for row in _stretches(own)]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    return CopyChanges(table, corrected.log_base and np.log(2) / corrected.log_base)


def _stretches(bins: pd.DataFrame) -> list[tuple]:
    """Grow each called bin over the neighbours that are nearer to its effect than to none."""
    effects, q, places = (bins[name].to_numpy() for name in ("effect", "q", "bin1"))
    called = np.flatnonzero(bins["called"])
    signs = np.zeros(len(bins))
    for seed in called[np.argsort(q[called], kind="stable")]:
        if signs[seed]:
            continue
        sign = np.sign(effects[seed])
        scores = np.where(signs == -sign, -np.inf, sign * effects - abs(effects[seed]) / 2)
        first = seed - np.argmax(np.cumsum(scores[seed::-1]))
        last = seed + np.argmax(np.cumsum(scores[seed:]))
        signs[first : last + 1] = sign
    runs = np.split(np.arange(len(bins)), np.flatnonzero(np.diff(signs)) + 1)
    chrom = bins["chrom"].iloc[0]
    return [
        (chrom, places[run[0]], places[run[-1]], np.median(effects[run]), q[run].min(), -1)
        for run in runs
        if signs[run[0]]
    ]
