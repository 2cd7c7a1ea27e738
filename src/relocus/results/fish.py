"""A comparison with FISH returns this result."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import Files
from relocus.core.model.agreement import Agreement
from relocus.results.fish_findings import fish_findings
from relocus.results.left_out import left_out_table
from relocus.results.notebook import notebook_html
from relocus.results.pair import Pair
from relocus.results.regions import Regions


@dataclass(frozen=True, eq=False, repr=False)
class FishFit:
    """This holds the result that `compare_fish` was given, with FISH on its pair at ``index``."""

    result: Pair | Regions
    index: int

    @property
    def pair(self) -> Pair:
        return self.result.pairs[self.index]

    @property
    def agreement(self) -> Agreement:
        assert self.pair.fish is not None
        return self.pair.fish

    @property
    def table(self) -> pd.DataFrame:
        """Tabulate each model's dissimilarity, percentile, residual correlation and scale."""
        return self.agreement.table

    @property
    def probes(self) -> pd.DataFrame:
        return self.agreement.probes

    @property
    def left_out(self) -> pd.DataFrame:
        """A row per reason: the spots and probes that were not used."""
        return left_out_table(self.agreement.left_out)

    @property
    def inputs(self) -> Files:
        return self.result.inputs

    def with_inputs(self, files: Files) -> Self:
        return replace(self, result=self.result.with_inputs(files))

    def findings(self) -> list[str]:
        """Give the verdict and what qualifies it, in sentences."""
        return fish_findings(self.agreement, self.pair.labels)

    def _repr_html_(self) -> str:
        table = self.table.set_axis([*self.pair.labels, "straight line"])
        return notebook_html(self.findings()[:1], table.reset_index(names="model"), "table")

    def __repr__(self) -> str:
        return f"<FishFit: {self.findings()[0]}>"


Result = Pair | Regions | FishFit


def unwrapped(result: Result) -> Pair | Regions:
    """Take the pair or regions out of a `FishFit`. They hold its comparison too."""
    if not isinstance(result, Result):
        raise InputError("This takes a result of Relocus, and then a path.")
    return result.result if isinstance(result, FishFit) else result
