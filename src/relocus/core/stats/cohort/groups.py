"""The conditions of a sheet as a linear model whose units are individuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components

from relocus.core.base.errors import InputError
from relocus.core.model.design import Design
from relocus.core.model.sheet import Sheet

_MOST_CONTRASTS = 32  # each costs as much as preparing a pair, and more add little
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Groups:
    """A linear model whose units are individuals, once in each of their conditions.

    Attributes
    ----------
    design
        Its samples are the units, by condition, and it has their null contrasts.
    means
        The (units, samples of the sheet) weights that average each unit's replicates.
    adjusted
        The same weights, less the fitted effects of the batches and covariates.
    """

    design: Design
    means: np.ndarray
    adjusted: np.ndarray

    def members(self, condition: int) -> np.ndarray:
        """Mark the samples of the sheet that are in one condition."""
        return self.means[self.design.members(condition)].any(axis=0)

    @property
    def condition_means(self) -> np.ndarray:
        """The weights that sum the samples of the sheet into each condition's adjusted mean."""
        pools = self.design.pools
        return pools @ self.adjusted / pools.sum(axis=1, keepdims=True)


class NoFreedomError(InputError):
    """A design leaves nothing from which to measure the variation among individuals."""


def two_levels(sheet: Sheet, a: str | None, b: str | None, by: str) -> tuple[str, str]:
    """Check the levels ``a`` and ``b`` of the column ``by``, and fill in any that is left out."""
    column = sheet.column(by)
    levels = sorted(set(sheet.levels(by)))
    given = [str(each) for each in (a, b) if each is not None]
    others = [level for level in levels if level not in given]
    if len({*given} & {*levels}) < len(given) or (len(given) < 2 and len(levels) != 2):
        raise InputError(f"Choose two values of {column.name} from {', '.join(levels)}.")
    first, second = (others.pop(0) if each is None else str(each) for each in (a, b))
    if first == second:
        raise InputError(f"Both groups are {first}. Choose two values of {column.name}.")
    return first, second


def model_groups(
    sheet: Sheet, conditions: Sequence[str], by: str = "condition", held: Sequence[str] = ()
) -> Groups:
    """Model two or more levels of the column ``by``, with the columns ``held`` constant."""
    name = str(sheet.column(by).name)
    texts = sheet.levels(by)
    people = sheet.column("individual")
    units = [(k, who) for k, own in enumerate(conditions) for who in people[texts == own].unique()]
    means = np.array([(texts == conditions[k]) & (people == who) for k, who in units], float)
    means /= means.sum(axis=1, keepdims=True)
    condition_ids, names = map(list, zip(*units, strict=True))
    later = np.eye(len(conditions))[condition_ids, 1:]
    held = [each for each in held if each != name]
    blocks = _blocks(names, condition_ids)

    def centred(terms: Sequence[str]) -> np.ndarray:
        columns = means @ sheet.model_matrix(terms).to_numpy()
        columns -= columns.mean(axis=0)
        return columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-4)

    def information_beyond(terms: Sequence[str]) -> np.ndarray:
        effects = null_space(np.hstack([centred(terms), blocks]).T, NEGLIGIBLE).T @ later
        return effects.T @ effects

    def confounds(terms: Sequence[str]) -> bool:
        return bool(np.linalg.eigvalsh(information_beyond(terms))[0] < NEGLIGIBLE)

    tested = " against ".join(conditions) if len(conditions) == 2 else f"The {name}"
    if confounds(held):
        blamed, table = sheet.blame(name, held, confounds)
        raise InputError(
            f"{tested} is confounded with {blamed}. The groups must overlap in that.\n\n{table}"
        )
    nuisance = np.hstack([centred(held), blocks])
    model = np.hstack([nuisance, later])
    residuals = null_space(model.T, NEGLIGIBLE).T
    if not len(residuals):
        raise NoFreedomError(
            f"{tested} leaves no degrees of freedom between individuals. Add "
            f"individuals.\n\n{sheet.batch_table(name).to_string()}"
        )
    if len(units) == len(conditions) * blocks.shape[1]:  # whole blocks cancel by themselves
        nuisance[:, -blocks.shape[1] :] = 0
    nuisance -= nuisance.mean(axis=0)
    fitted = nuisance @ np.linalg.pinv(model, NEGLIGIBLE)[: nuisance.shape[1]]
    if len(residuals) > _MOST_CONTRASTS:  # a random few, so that every individual has its part
        mixing = np.random.default_rng(0).normal(size=(len(residuals), _MOST_CONTRASTS))
        residuals = np.linalg.qr(mixing).Q.T @ residuals
    design = replace(
        Design.of_samples(conditions, condition_ids, _unit_table(sheet, names, means)),
        null_contrasts=residuals,
        mean_covariance=np.pad(np.linalg.inv(information_beyond(held)), (1, 0)),
    )
    return Groups(design, means, means - fitted @ means)


def _blocks(names: Sequence[str], condition_ids: Sequence[int]) -> np.ndarray:
    """Give each individual a column, if each is in several conditions and they link them all.

    Otherwise there is one column for all. Ignoring who is who errs on the safe side.
    """
    shared = pd.crosstab(np.array(names), np.array(condition_ids)).to_numpy()
    if shared.sum(axis=1).min() > 1 and connected_components(shared.T @ shared)[0] == 1:
        return pd.get_dummies(names).to_numpy(float)
    return np.ones((len(names), 1))


def _unit_table(sheet: Sheet, names: Sequence[str], means: np.ndarray) -> pd.DataFrame:
    batches = [", ".join(sheet.table["batch"][weights > 0].unique()) for weights in means]
    table = pd.DataFrame({"sample": names, "individual": names, "batch": batches})
    if "time" in sheet.table and pd.api.types.is_numeric_dtype(sheet.table["time"]):
        table["time"] = sheet.table["time"].to_numpy()[means.argmax(axis=1)]
    return table
