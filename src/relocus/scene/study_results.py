"""Give each test of a study the shape of a pair's result, which the view and the docks show."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from relocus.core.model.design import ANY_DIFFERENCE
from relocus.results.comparison import Comparison
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class AnyDifference(Regions):
    """The regions that differ among all conditions, on the two of a study's usual contrast.

    They are only for showing. Steps take the study itself, or that contrast.
    """

    study: Study = field(kw_only=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        return rows_of(self.study, ANY_DIFFERENCE).drop(columns="contrast")

    @cached_property
    def partners(self) -> pd.DataFrame:
        return self.study.contrast().partners.iloc[:0]

    def verdict(self) -> str:
        return self.study.verdict()

    def findings(self) -> list[str]:
        return self.study.findings()


@dataclass(frozen=True, eq=False, repr=False)
class OneCondition(Comparison):
    """The structure of a study's only condition, which is both sides of each pair."""

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        return tuple(map(Pair.of, self.analysis.frames))


def rows_of(study: Study, test: str | None) -> pd.DataFrame:
    """Give the rows of one test in a study's table, in the order of their numbers."""
    return study.table[study.table["contrast"] == test].reset_index(drop=True)


def result_of(study: Study, test: str | None) -> Any:
    """Give one of a study's ``tests``, or with None its only condition."""
    if test is None:
        frames = tuple(pair.frame for pair in study.pairs)
        return OneCondition(replace(study.analysis, frames=frames))
    if test != ANY_DIFFERENCE:
        return study.contrast(test)
    usual = study.contrast().analysis
    frames = tuple(
        replace(pair, tests=(replace(whole.tests[0], contrast=pair.contrast, paths=None),))
        for pair, whole in zip(usual.frames, study.frames, strict=True)
    )
    assert usual.calls is not None
    calls = replace(usual.calls, table=rows_of(study, test)[usual.calls.table.columns])
    return AnyDifference(replace(usual, frames=frames, calls=calls), study=study)
