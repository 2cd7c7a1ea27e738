"""The null of the region test, for any one number per locus, chromosome, pair or hub."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.model.design import Contrast
from relocus.core.stats.cultures import (
    Differences,
    disagreement,
    variation_allowed_by,
    variation_shown_by,
)
from relocus.core.stats.moves import INTERVAL
from relocus.core.stats.nucleus.sample_model import SampleModel


class Variation(NamedTuple):
    """The limits of the sd by which two cultures differ in one kind of number.

    If it ``is_open``, it rises above the usual one to what the median item shows.
    """

    least: float
    usual: float
    is_open: bool = False

    @classmethod
    def fixed(cls, sd: float) -> Variation:
        return cls(sd, sd)


# The usual ones were set on IMR90 cut with two enzymes in two laboratories, at 2 Mb. The least are
# above what GM12878's two libraries show.
OF_LOCI = Variation(0.02, 0.05)  # in nuclear radii
# Each cell has its own neighbours, so pools of a few hundred differ by far more in all pairs.
OF_PAIRS = Variation(0.05, 0.1, is_open=True)  # in log2
LEAST_FOR_MEDIAN = 10  # pairs
# Chromosomes and hubs are too few to show their own variation, so theirs follows that of the loci.
# Between the two enzymes they differ by 0.026 radii, and by 0.49 in log2 (rms).
CHROMOSOMES_PER_LOCI = 0.5
HUBS_PER_LOCI = 10.0  # log2 per nuclear radius


@dataclass(frozen=True, eq=False)
class Measured:
    """The (S, m) ``values`` of some items in each sample, and their ``counting`` variance.

    Attributes
    ----------
    is_tested
        False for the items that an artefact affects.
    unsteadiness
        The factor on each item's variance between cultures.
    doubtful
        A part of the values in which protocols differ. Its effect counts as one sd more of noise.
    """

    values: np.ndarray
    counting: np.ndarray
    is_tested: np.ndarray
    unsteadiness: np.ndarray | float = 1.0
    doubtful: np.ndarray | None = None


def tested(
    measured: Measured, model: SampleModel, contrast: Contrast, limits: Variation
) -> tuple[pd.DataFrame, float]:
    """Test each item. Give a table of `TEST_COLUMNS` and ``sd``, and the variation that it took."""
    weights = contrast.of(model.conditions)
    effect = weights @ measured.values
    counting = np.square(weights) @ measured.counting + 1e-12
    is_tested = measured.is_tested
    variation, local = limits.usual, np.zeros(len(effect))
    if is_tested.any():
        conditions = _differences(effect[np.newaxis], counting).at(is_tested)
        variation = variation_allowed_by(conditions, is_tested.sum(), limits.least, limits.usual)
        if limits.is_open and is_tested.sum() >= LEAST_FOR_MEDIAN:
            variation = max(variation, variation_shown_by(conditions))
        if len(rows := model.null_contrasts(contrast)):
            among = np.square(rows).mean(axis=0) @ measured.counting + 1e-12
            replicates = _differences(rows @ measured.values, among)
            variation = max(variation, variation_shown_by(replicates.at(is_tested)))
            local = disagreement(replicates, variation)[:, 0, 0]
    if measured.doubtful is not None:
        local += np.square(weights @ measured.doubtful)
    sd = np.sqrt(counting + measured.unsteadiness * variation**2 + local)
    p = 2 * ndtr(-np.abs(effect) / sd)
    q = benjamini_hochberg(np.where(is_tested, p, np.nan))
    half_width = ndtri((1 + INTERVAL) / 2) * sd
    table = {
        "effect": effect,
        "effect_low": effect - half_width,
        "effect_high": effect + half_width,
        "p": np.where(is_tested, p, 1),
        "q": np.where(is_tested, q, 1),
        "sd": sd,
    }
    return pd.DataFrame(table), variation


def _differences(fields: np.ndarray, counting: np.ndarray) -> Differences:
    return Differences(fields[..., np.newaxis], counting[:, np.newaxis, np.newaxis])
