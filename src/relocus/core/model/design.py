"""The design of an experiment: its samples, their conditions, and contrasts among those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed

COLUMNS = ("sample", "path", "individual", "batch", "time")
ANY_DIFFERENCE = "any difference"
TREND = "trend"


@dataclass(frozen=True, eq=False)
class Design:
    """Which sample belongs to which condition. Every array over samples keeps this order.

    Attributes
    ----------
    conditions
        The names of the K conditions.
    condition_ids
        Each sample's condition, as an index into ``conditions``.
    samples
        A row per sample, with the `COLUMNS`. What is not known is "", or NaN for a time. A sample
        with no individual stands for one of its own.
    null_contrasts
        Where the samples are individuals, each row weighs them into a difference that holds no
        effect of condition or batch. Otherwise None: replicates then give such differences.
    mean_covariance
        The (K, K) covariance of the conditions' means, over the variance of one of those rows.
    """

    conditions: tuple[str, ...]
    condition_ids: np.ndarray
    samples: pd.DataFrame
    null_contrasts: np.ndarray | None = None
    mean_covariance: np.ndarray | None = None

    @classmethod
    def of_samples(
        cls, conditions: Sequence[str], condition_ids: Sequence[int], samples: pd.DataFrame
    ) -> Self:
        """Make the design of a table that has ``sample``, and any others of the `COLUMNS`."""
        texts = {name: samples.get(name, "") for name in COLUMNS if name != "time"}
        table = pd.DataFrame(texts).astype(str).assign(time=samples.get("time", np.nan))
        table = table.astype({"time": float}).reset_index(drop=True)
        return cls(tuple(conditions), np.array(condition_ids, np.int64), table)

    @classmethod
    def of_maps(cls, conditions: Sequence[str], paths: Sequence[Sequence[str]]) -> Self:
        """Make a design from each condition's replicates, which are named by their paths."""
        condition_ids = [k for k, replicates in enumerate(paths) for _ in replicates]
        every_path = [path for replicates in paths for path in replicates]
        samples = pd.DataFrame({"sample": every_path, "path": every_path})
        return cls.of_samples(conditions, condition_ids, samples)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def names(self) -> list[str]:
        return self.samples["sample"].tolist()

    @property
    def pools(self) -> np.ndarray:
        """The (K, samples) weights that pool the samples into their conditions."""
        return np.eye(len(self.conditions))[:, self.condition_ids]

    @property
    def has_replicates(self) -> bool:
        return len(self) > len(self.conditions)

    @property
    def is_paired(self) -> bool:
        """Whether each individual is its own control, so that no null contrast holds its effect."""
        if self.null_contrasts is None:
            return False
        individuals = pd.get_dummies(self.samples["individual"]).to_numpy(float)
        return np.allclose(self.null_contrasts @ individuals, 0)

    @property
    def covariance_of_means(self) -> np.ndarray:
        """The ``mean_covariance``. Without one, each row varies as a pair's difference does."""
        return np.eye(2) / 2 if self.mean_covariance is None else self.mean_covariance

    @property
    def times(self) -> np.ndarray | None:
        """The time of each condition, or None if they have none."""
        times = self.samples["time"].groupby(self.condition_ids).first().to_numpy()
        return None if np.isnan(times).any() else times

    def members(self, condition: int) -> np.ndarray:
        """List the samples of one condition."""
        return np.flatnonzero(self.condition_ids == condition)


@dataclass(frozen=True)
class Contrast:
    """A weighted sum over the conditions, such as one less another, or a trend in time."""

    name: str
    weights: tuple[float, ...]

    @classmethod
    def between(cls, conditions: Sequence[str], reference: int, other: int) -> Self:
        """Make the contrast of condition ``other`` less condition ``reference``."""
        identity = np.eye(len(conditions))
        weights = identity[other] - identity[reference]
        return cls(f"{conditions[other]} vs {conditions[reference]}", tuple(weights.tolist()))

    @classmethod
    def any_difference(cls, n_conditions: int) -> Self:
        """Make the test of whichever two conditions differ most. It has no weights of its own."""
        return cls(ANY_DIFFERENCE, (0.0,) * n_conditions)

    @classmethod
    def trend(cls, times: np.ndarray) -> Self:
        """Make the contrast of a straight line in time: how far that goes over the whole course."""
        centred = times - times.mean()
        return cls(TREND, tuple((centred * np.ptp(times) / (centred @ centred)).tolist()))

    @property
    def is_any_difference(self) -> bool:
        return not any(self.weights)

    @property
    def ends(self) -> tuple[int, int]:
        """The conditions that it runs from and to: those of the least and the greatest weight."""
        return int(np.argmin(self.weights)), int(np.argmax(self.weights))

    def of(self, values: np.ndarray) -> np.ndarray:
        """Apply the contrast to ``values``, whose first axis runs over the conditions."""
        return np.einsum("k,k...->...", self.weights, values)


def contrasts_of(design: Design, asked: Sequence[Sequence[str]] = ()) -> tuple[Contrast, ...]:
    """Make the contrast of each ``asked`` pair, which has its reference first.

    By default, each condition is set against the first.
    """
    conditions = design.conditions
    if not asked:
        return tuple(Contrast.between(conditions, 0, k) for k in range(1, len(conditions)))
    pairs: list[list[int]] = []
    for pair in asked:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError("Give each contrast as two conditions, with the reference first.")
        if unknown := [str(name) for name in pair if str(name) not in conditions]:
            raise InputError(
                f"There is no condition {unknown[0]!r}. Choose from {listed(conditions)}."
            )
        indices = [conditions.index(str(name)) for name in pair]
        if indices[0] == indices[1]:
            raise InputError(f"A contrast needs two conditions, and both are {pair[0]}.")
        if indices in pairs or indices[::-1] in pairs:
            raise InputError(f"The contrast of {pair[0]} and {pair[1]} is asked for twice.")
        pairs.append(indices)
    return tuple(Contrast.between(conditions, *indices) for indices in pairs)


def all_contrasts(design: Design, asked: Sequence[Sequence[str]] = ()) -> tuple[Contrast, ...]:
    """List all that a study tests: any difference, the `contrasts_of` it, and a trend in time.

    Two conditions have only the one difference.
    """
    contrasts = contrasts_of(design, asked)
    if len(design.conditions) <= 2:
        return contrasts
    times = design.times
    trend = [Contrast.trend(times)] if times is not None and len(set(times)) > 2 else []
    return Contrast.any_difference(len(design.conditions)), *contrasts, *trend
