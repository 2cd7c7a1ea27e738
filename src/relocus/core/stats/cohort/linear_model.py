"""Build the model that a sheet's samples are tested under, and refuse what cannot be tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.words import counted
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.model.sheet import Sheet
from relocus.core.stats.cohort.mixed import MixedModel


@dataclass(frozen=True, eq=False)
class LinearModel:
    """This design has a random intercept by ``units``, and the untested ``terms`` in ``given``.

    The first ``batch_columns`` of those are the batches'.
    """

    units: np.ndarray
    given: np.ndarray
    terms: tuple[str, ...]
    batch_columns: int = 0

    def adding(self, columns: np.ndarray, *terms: str) -> LinearModel:
        given = np.column_stack([self.given, columns])
        return replace(self, given=given, terms=(*self.terms, *terms))

    def with_hidden(self, checks: SampleChecks, count: int) -> LinearModel:
        """Add the first ``count`` of the hidden factors that the checks found."""
        if not count:
            return self
        factors = checks.scores.filter(like="hidden").to_numpy()
        if count > factors.shape[1]:
            raise InputError(
                f"These samples and their reads show {counted(factors.shape[1], 'hidden factor')} "
                f"at the most, not {count}. Ask for fewer, or use a coarser resolution."
            )
        return self.adding(factors[:, :count], counted(count, "hidden factor"))

    def without_batches(self) -> LinearModel:
        terms = tuple(name for name in self.terms if name != "batch")
        return LinearModel(self.units, self.given[:, self.batch_columns :], terms)

    def model(self, weights: np.ndarray | None = None) -> MixedModel:
        return MixedModel(self.units, self.given, weights)

    def weights(self, tested: np.ndarray) -> np.ndarray:
        """Give the weights that sum the samples into the least squares effect of ``tested``."""
        return self.model().estimators(tested[np.newaxis], 0)[0][0]

    def between(self) -> int:
        """Count the degrees of freedom that the terms leave between units."""
        members = self.units[:, None] == np.unique(self.units)
        return int(np.linalg.matrix_rank(self.model().turned(members.T), 1e-8))

    def check(self, tested: str, spent: int = 0, hidden: int = 0) -> int:
        """Count the df between individuals when ``tested`` takes ``spent`` more, and refuse 0.

        Each of the ``hidden`` factors that are yet to be added takes one too.
        """
        if (left := self.between() - spent - hidden) < 1:
            factors = [counted(hidden, "hidden factor")] if hidden else []
            terms = ", ".join(dict.fromkeys([*self.terms, *factors, tested]))
            raise InputError(
                f"No degrees of freedom are left between individuals after fitting {terms}, so "
                f"nothing shows how much they differ by chance. Replicates cannot stand in for "
                f"them. Add individuals, or adjust for less."
            )
        return left


def linear_model_of(sheet: Sheet, terms: Sequence[str]) -> LinearModel:
    """Build a design with random individuals, from those of the ``terms`` that vary."""
    varied = [name for name in dict.fromkeys(terms) if sheet.column(name).nunique() > 1]
    return LinearModel(
        units=sheet.codes("individual"),
        given=sheet.model_matrix(varied).to_numpy(),
        terms=tuple(varied),
        batch_columns=sheet.column("batch").nunique() - 1 if varied[:1] == ["batch"] else 0,
    )


def contrast_of(sheet: Sheet, contrast: Sequence[str] | None) -> tuple[str, str]:
    """Name the two conditions to compare, with the reference first."""
    levels = sorted(set(sheet.column("condition")))
    if len(levels) < 2:
        raise InputError(f"Every sample of {sheet.name} has the same condition.")
    chosen = levels if contrast is None else [str(each) for each in contrast]
    if len(chosen) != 2 or len({*chosen} & {*levels}) != 2:
        message = f"Name two conditions to compare, from {', '.join(levels)}."
        if contrast is not None:
            message += f" Got {', '.join(chosen)}."
        raise InputError(message)
    return chosen[0], chosen[1]


def condition_design(
    sheet: Sheet, terms: Sequence[str], contrast: tuple[str, str]
) -> tuple[LinearModel, np.ndarray]:
    """Build the design and the column to test. Other conditions stay in, for the variances."""
    design = linear_model_of(sheet, terms)
    condition = sheet.column("condition").to_numpy(object)
    others = sorted({*condition} - {*contrast})
    in_others = condition[:, None] == np.array(others, object)
    design = design.adding(in_others)
    tested = (condition == contrast[1]).astype(float)
    groups = sheet.table.groupby(["individual", "condition"])
    paired = groups.size().groupby("individual").size() > 1
    if paired.mean() >= 0.5:
        # Each individual is its own control, and its replicates share its own response too.
        design = design.adding(sheet.model_matrix(["individual"]).to_numpy(), "individual")
        design = replace(design, units=groups.ngroup().to_numpy())

    def confounds(names: Sequence[str]) -> bool:
        return not linear_model_of(sheet, names).adding(in_others).model().turned(tested).any()

    if not design.model().turned(tested).any():
        blamed, table = sheet.blame("condition", design.terms, confounds)
        raise InputError(
            f"The condition is confounded with {blamed}: no difference is left to test.\n\n{table}"
        )
    return design, tested
