"""Two groups of a cohort as a linear model whose units are individuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from relocus.core.base.errors import InputError
from relocus.core.model.design import Design
from relocus.core.model.sheet import Sheet

_MOST_CONTRASTS = 32  # each costs as much as preparing a pair, and more add little
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Groups:
    """A linear model whose units are individuals, or their halves where one is in both groups.

    Attributes
    ----------
    design
        Its samples are the units, with those of A first, and it has their null contrasts.
    means
        The (units, samples of the sheet) weights that average each unit's replicates.
    adjusted
        The same weights, less the fitted effects of the batches and covariates.
    """

    design: Design
    means: np.ndarray
    adjusted: np.ndarray

    def members(self, condition: int) -> np.ndarray:
        """Mark the samples of the sheet that are in group A (0) or in group B (1)."""
        return self.means[self.design.members(condition)].any(axis=0)

    @property
    def difference(self) -> np.ndarray:
        """The weights that sum the samples of the sheet into B less A."""
        a, b = (self.adjusted[self.design.members(condition)].mean(axis=0) for condition in (0, 1))
        return b - a


def two_groups(
    sheet: Sheet, a: str | None, b: str | None, by: str, held: Sequence[str] = ()
) -> Groups:
    """Model the levels ``a`` and ``b`` of the column ``by``, with the columns ``held`` constant."""
    column = sheet.column(by)
    texts = sheet.levels(by)
    levels = sorted(set(texts))
    given = [str(each) for each in (a, b) if each is not None]
    others = [level for level in levels if level not in given]
    if len({*given} & {*levels}) < len(given) or (len(given) < 2 and len(levels) != 2):
        raise InputError(f"Choose two values of {column.name} from {', '.join(levels)}.")
    first, second = (others.pop(0) if each is None else str(each) for each in (a, b))
    if first == second:
        raise InputError(f"Both groups are {first}. Choose two values of {column.name}.")
    people = sheet.column("individual")
    units = [(side, who) for side in (first, second) for who in people[texts == side].unique()]
    means = np.array([(texts == side) & (people == who) for side, who in units], float)
    means /= means.sum(axis=1, keepdims=True)
    names = [who for _, who in units]
    in_b = np.array([side == second for side, _ in units])
    held = [name for name in held if name != column.name]
    # Where only some individuals are in both groups, ignoring that errs on the safe side.
    paired = 2 * len(set(names)) == len(names)
    own = pd.get_dummies(names).to_numpy(float) if paired else np.ones((len(units), 1))

    def centred(terms: Sequence[str]) -> np.ndarray:
        columns = means @ sheet.model_matrix(terms).to_numpy()
        columns -= columns.mean(axis=0)
        return columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-4)

    def effect_beyond(terms: Sequence[str]) -> np.ndarray:
        free = null_space(np.hstack([centred(terms), own]).T, NEGLIGIBLE)
        return free @ (free.T @ in_b)

    def confounds(terms: Sequence[str]) -> bool:
        return bool(np.square(effect_beyond(terms)).sum() < NEGLIGIBLE)

    nuisance = centred(held)
    effect = effect_beyond(held)
    if effect @ effect < NEGLIGIBLE:
        blamed, table = sheet.blame(column.name, held, confounds)
        raise InputError(
            f"{first} against {second} is confounded with {blamed}. The groups must overlap in "
            f"that.\n\n{table}"
        )
    model = np.column_stack([nuisance, own, in_b])
    residuals = null_space(model.T, NEGLIGIBLE).T
    if not len(residuals):
        raise InputError(
            f"{first} against {second} leaves no degrees of freedom between individuals. Add "
            f"individuals.\n\n{sheet.batch_table(column.name).to_string()}"
        )
    fitted = nuisance @ np.linalg.pinv(model, NEGLIGIBLE)[: nuisance.shape[1]]
    if len(residuals) > _MOST_CONTRASTS:  # a random few, so that every individual has its part
        mixing = np.random.default_rng(0).normal(size=(len(residuals), _MOST_CONTRASTS))
        residuals = np.linalg.qr(mixing).Q.T @ residuals
    contrasts = residuals / np.linalg.norm(effect)
    batches = [", ".join(sheet.table["batch"][weights > 0].unique()) for weights in means]
    individuals = pd.DataFrame({"sample": names, "individual": names, "batch": batches})
    of_units = Design.of_samples((first, second), in_b.tolist(), individuals)
    return Groups(replace(of_units, null_contrasts=contrasts), means, means - fitted @ means)
