"""The effects and q-values of a test, as every table, track and 3D view shows them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from relocus.core.model.region_tests import RegionTest
from relocus.core.stats.moves import INTERVAL
from relocus.report.artefacts import set_aside
from relocus.results.pair import Pair
from relocus.results.region_findings import LEAST_P
from relocus.results.regions import Regions

MOST_LEADING = 6
LEAST_TOP = 0.3  # radii at a colour bar's top; a lower one would paint noise red
INTERVAL_NAME = f"{INTERVAL:.0%} interval"


def leading_regions(searched: RegionTest) -> list[int]:
    """List the regions of one chromosome that are numbered and boxed, strongest first.

    Between cell types a test of loci calls a hundred, which would hide each other.
    """
    numbers = np.unique(searched.membership[searched.membership > 0]).tolist()
    return numbers[:MOST_LEADING] if searched.tests_loci else numbers


def with_cores(regions: Regions) -> pd.DataFrame:
    """Give the regions' table, with ``core_bins`` and ``core_bound`` if they have cores."""
    if not regions.searched[0].tests_loci:
        return regions.table
    cores = regions.boxes.set_index("region")[["n_bins", "bound"]]
    return regions.table.join(cores.set_axis(["core_bins", "core_bound"], axis=1), on="region")


def where_counted(pair: Pair, values: Any) -> np.ndarray:
    """Give a value for each locus, with NaN for those that are set aside."""
    return np.where(set_aside(pair), np.nan, values)


def significance(searched: RegionTest) -> np.ndarray:
    """Give each locus's -log10 q, as far as the null's tail is known."""
    return np.log10(1 / searched.q_of_locus.clip(min=LEAST_P))


def calling_effect(searched: RegionTest) -> np.ndarray:
    """Give the effect from which each locus is called.

    It is the least score, in the standard deviations of the locus's interval. That always
    suffices. Where less did, as the score weighs all three axes, the locus's own effect is given.
    """
    effect, high, score = searched.loci[["effect", "effect_high", "score"]].to_numpy().T
    least_score = searched.constants["least_score"]
    enough = least_score * (high - effect) / ndtri((1 + INTERVAL) / 2)
    return np.where(score >= least_score, np.minimum(enough, effect), enough)


def format_interval(low: float, high: float) -> str:
    return f"{low:.2f}-{high:.2f}"


def format_p(p: float) -> str:
    """Write a p- or q-value for a table. No null is known so far into its tail as the least."""
    return f"<{LEAST_P:g}" if p < LEAST_P else f"{p:.2g}"
