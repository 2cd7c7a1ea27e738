"""These records hold what a cohort's maps say against its sample sheet."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Swap:
    """This ``sample`` looks as if its value in the sheet's ``column`` were ``resembles``.

    If the column is "sample", it looks like a replicate of that sample.
    """

    sample: str
    column: str
    resembles: str


@dataclass(frozen=True)
class Outlier:
    """These ``samples``, of one individual, stray ``times`` as far as is usual, in variance."""

    samples: tuple[str, ...]
    times: float


@dataclass(frozen=True)
class HiddenGroups:
    """A hidden factor sets the ``smaller`` group of samples apart from the rest.

    The samples vary ``times`` as much along it as in other directions. It is the ``number``-th,
    from 1. ``column`` is one of the sheet that follows it and can be adjusted for, if there is one.
    ``lean`` is its adjusted R2 for the condition, or 0 if the model has none.
    """

    number: int
    smaller: tuple[str, ...]
    times: float
    column: str | None
    lean: float


@dataclass(frozen=True, eq=False)
class SampleChecks:
    """This holds the samples that do not fit the sheet.

    Attributes
    ----------
    pixels
        The number that were compared, or 0 if the samples or the reads were too few.
    scores
        By sample: ``stray``, its own variance over what is usual at its depth, and its scores on
        the leading hidden factors, ``hidden1`` and so on, whether or not they stand out.
    unless_swapped
        The hidden groups that the ``swaps`` would explain. They stand if the sheet is right.
    """

    pixels: int
    scores: pd.DataFrame
    swaps: tuple[Swap, ...] = ()
    outliers: tuple[Outlier, ...] = ()
    groups: tuple[HiddenGroups, ...] = ()
    unless_swapped: tuple[HiddenGroups, ...] = ()

    def beyond(self, adjusted: int) -> tuple[HiddenGroups, ...]:
        """List, in order, the hidden groups that are left by the first ``adjusted`` factors."""
        left = (each for each in self.groups + self.unless_swapped if each.number > adjusted)
        return tuple(sorted(left, key=lambda each: each.number))
