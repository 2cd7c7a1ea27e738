"""A sample sheet, and the model matrices that its columns make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import Files, input_files
from relocus.core.base.names import column_names
from relocus.core.model.design import Design
from relocus.core.model.left_out import LeftOut


@dataclass(frozen=True, eq=False)
class Sheet:
    """A cohort's samples, in the order that every array of it keeps.

    Attributes
    ----------
    table
        ``sample``, ``path``, ``batch``, ``individual`` (the sample, if none was given) and perhaps
        ``condition``, all as text; then the covariates, as numbers if they are. Names are in lower
        case, with ``_`` between words. A covariate may have missing values until it is used.
    faults
        Why a covariate cannot be used. That stops only the work that needs it.
    commented
        The samples that were left out, because their rows start with ``#``.
    """

    name: str
    table: pd.DataFrame
    faults: dict[str, str] = field(default_factory=dict)
    commented: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    @property
    def samples(self) -> list[str]:
        return self.table["sample"].tolist()

    @property
    def inputs(self) -> Files:
        """The sheet's own file, and those that it names."""
        return input_files(self.name, self.table["path"].tolist())

    @property
    def factors(self) -> list[str]:
        """The columns that describe the samples."""
        return [name for name in self.table if name not in ("sample", "path")]

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        if not self.commented:
            return ()
        reason = "rows that start with # are comments"
        return (LeftOut(self.name, "sample", len(self.commented), reason, self.commented),)

    def column(self, name: str) -> pd.Series:
        """Give a column that every sample has a value in, however its name is spelled."""
        key = name if name in self.table else column_names([name])[0].replace(" ", "_")
        if key not in self.table:
            raise InputError(
                f"{self.name} has no column {name!r}. Choose from {', '.join(self.factors)}."
            )
        if key in self.faults:
            raise InputError(self.faults[key])
        if (missing := self.table[key].isna()).any():
            raise InputError(f"{self.name} gives no {key} for {self.samples[missing.argmax()]}.")
        return self.table[key]

    def codes(self, name: str) -> np.ndarray:
        """Number each sample's level of a factor, from 0 in sorted order."""
        return pd.factorize(self.column(name), sort=True)[0]

    def model_matrix(self, names: Sequence[str]) -> pd.DataFrame:
        """Take numbers as they are, and a 0/1 column for each level of a factor but the first."""
        columns: dict[str, Any] = {}
        for column in map(self.column, names):
            if pd.api.types.is_numeric_dtype(column):
                columns[column.name] = column
            else:
                levels = sorted(set(column))[1:]
                columns |= {f"{column.name}={level}": column == level for level in levels}
        return pd.DataFrame(columns, self.table.index, dtype=float)

    def levels(self, name: str) -> pd.Series:
        """Give a column as text, so that its values can name conditions."""
        column = self.column(name)
        return column.map("{:.15g}".format) if pd.api.types.is_numeric_dtype(column) else column

    def design(self, by: str, conditions: Sequence[str]) -> Design:
        """Make the design of the samples whose value of ``by`` is one of ``conditions``.

        The samples are put in the order of their conditions.
        """
        levels = self.levels(by)
        samples = self.table.filter(["sample", "path", "individual", "batch"])
        if "time" in self.table and pd.api.types.is_numeric_dtype(self.table["time"]):
            samples["time"] = self.table["time"]
        condition_ids = pd.Index(conditions).get_indexer(levels)
        order = np.argsort(condition_ids, kind="stable")
        chosen = order[condition_ids[order] >= 0]
        return Design.of_samples(conditions, condition_ids[chosen].tolist(), samples.iloc[chosen])

    def assign(self, **columns: Any) -> Sheet:
        return replace(self, table=self.table.assign(**columns))

    def batch_table(self, by: str = "condition") -> pd.DataFrame:
        """Count the samples in each batch, and at each level of ``by`` if there is one."""
        levels = self.table[by] if by in self.table else pd.Series("samples", self.table.index)
        return pd.crosstab(self.table["batch"], levels).rename_axis(columns=levels.name)

    def blame(
        self, tested: str, terms: Sequence[str], confounds: Callable[[Sequence[str]], bool]
    ) -> tuple[str, str]:
        """Name those of the ``terms`` that ``tested`` is confounded with, and tabulate the two.

        ``confounds`` tells whether some terms leave nothing of it. All of ``terms`` must.
        """
        blamed = next(([name] for name in terms if confounds([name])), list(terms))
        for name in reversed(blamed):
            if (rest := [each for each in blamed if each != name]) and confounds(rest):
                blamed = rest
        table = pd.crosstab([self.table[name] for name in blamed], self.table[tested])
        return " and ".join(blamed), table.to_string()

    def check_batches(self, protected: Sequence[str]) -> None:
        """Refuse a design from which batch effects cannot be estimated."""

        def refuse(problem: str, by: str = "condition") -> InputError:
            return InputError(f"{problem}\n\n{self.batch_table(by).to_string()}")

        sizes = self.column("batch").value_counts()
        if sizes.min() < 2:
            raise refuse(
                f"Batch {sizes.idxmin()} has one sample, so its effect cannot be told from that "
                "sample's own. Remove the sample, or put it in the batch that it is closest to."
            )
        held = []
        # An unprotected condition would be removed with the batches, which is no better.
        for name in dict.fromkeys([*self.table.columns.intersection(["condition"]), *protected]):
            if not self._varies_within_batches([name]):
                raise refuse(
                    f"The batch is confounded with {name}: removing one would remove the other. "
                    f"Samples that differ in {name} must share batches.",
                    name,
                )
            if name in protected:
                held.append(name)
        spent = len(sizes) + self.model_matrix(held).shape[1]
        if spent >= len(self) or not self._varies_within_batches(held):
            names = ", ".join(["batch", *held])
            raise refuse(f"{len(self)} samples cannot tell {names} apart. Protect fewer columns.")

    def rank(self, names: Sequence[str]) -> int:
        """Count the degrees of freedom that these columns take together, besides the mean."""
        design = self.model_matrix(names)
        return _rank(design, design.mean())

    def _varies_within_batches(self, names: Sequence[str]) -> bool:
        """Tell whether these columns can be told from the batches and from each other."""
        design = self.model_matrix(names)
        means = design.groupby(self.table["batch"]).transform("mean")
        return _rank(design, means) == design.shape[1]


def _rank(design: pd.DataFrame, means: pd.DataFrame | pd.Series) -> int:
    """Count the independent columns that are left of a design without its ``means``."""
    if design.empty:
        return 0
    scaled = (design - means).to_numpy() / np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    return int(np.linalg.matrix_rank(scaled, 1e-9))
