"""How the samples are weighed into conditions, and into differences that hold no effect."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from relocus.core.model.design import Contrast, Design


@dataclass(frozen=True, eq=False)
class SampleModel:
    """A linear model over units. The libraries of one individual in one condition are one unit.

    Attributes
    ----------
    units
        The (units, S) weights that average the samples of each.
    means
        The (K, units) weights that give each condition's mean, at the average individual and batch.
    residuals
        Rows of length 1 that weigh the units into differences with no effect of any of those.
    """

    units: np.ndarray
    means: np.ndarray
    residuals: np.ndarray

    @classmethod
    def of(cls, design: Design, weights: np.ndarray) -> Self:
        """Model the samples, with their ``weights``, by condition, individual and batch."""
        samples = design.samples.assign(condition=design.condition_ids)
        alone = np.where(samples["individual"] == "", np.arange(len(samples)), -1)
        groups = samples.assign(alone=alone).groupby(["condition", "individual", "alone"])
        units = np.eye(groups.ngroups)[:, groups.ngroup()] * weights
        root = np.sqrt(units.max(axis=1))
        table = groups.first().reset_index()
        terms = np.eye(len(design.conditions))[table["condition"]]
        for name in "individual", "batch":
            terms = _with_levels(terms, table, name)
        weighted = terms * root[:, np.newaxis]
        means = (np.linalg.pinv(weighted) * root)[: len(design.conditions)]
        residuals = null_space(weighted.T).T * root
        return cls(
            units / units.sum(axis=1, keepdims=True),
            means,
            residuals / np.linalg.norm(residuals, axis=1, keepdims=True),
        )

    @property
    def conditions(self) -> np.ndarray:
        """The (K, S) weights that give each condition's mean."""
        return self.means @ self.units

    def null_contrasts(self, contrast: Contrast) -> np.ndarray:
        """Weigh the samples into differences that vary between cultures as ``contrast`` does."""
        return np.linalg.norm(contrast.of(self.means)) * self.residuals @ self.units


def _with_levels(terms: np.ndarray, units: pd.DataFrame, name: str) -> np.ndarray:
    """Add a term for each level that spans conditions, unless the terms so far explain it."""
    for level, conditions in units.groupby(name)["condition"].nunique().items():
        if level and conditions > 1:
            is_in = (units[name] == level).to_numpy(float)
            wider = np.column_stack([terms, is_in - is_in.mean()])
            if np.linalg.matrix_rank(wider) == wider.shape[1]:
                terms = wider
    return terms
