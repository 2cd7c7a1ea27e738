"""These records hold a cohort's counts, and the values that a correction makes of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.input_files import Files
from relocus.core.model.bands import Bands
from relocus.core.model.left_out import LeftOut
from relocus.core.model.sheet import Sheet
from relocus.core.settings import Correction

TALLIES = ("corrected", "uncorrected", "dropped", "empty", "masked")
_SCALES = {"usual": "log2", "sparse": "log2", "package": "natural log", "none": "linear"}


@dataclass(frozen=True, eq=False)
class Counts:
    """This holds every sample's cis reads in one region, which is treated as a whole map.

    Attributes
    ----------
    coverage
        (samples, bins): each bin's reads off the diagonal, at any distance within the region.
    fingerprints
        The SHA-256 of each sample's bands.
    scaled
        The samples whose values are mostly not whole numbers.
    """

    bands: Bands
    coverage: np.ndarray
    fingerprints: tuple[str, ...]
    scaled: tuple[str, ...] = ()

    @cached_property
    def library_sizes(self) -> np.ndarray:
        return self.coverage.sum(axis=1) / 2

    def pooled(self) -> np.ndarray:
        """Sum the bands of all samples."""
        return sum(map(self.bands.sample, range(len(self.coverage))), np.zeros(1))


@dataclass(frozen=True, eq=False)
class Cohort:
    """A cohort is a sample sheet with its counts, in a part for each chromosome or arm.

    ``sizes`` has the chromosomes that all maps share; ``skipped`` says why any was left out.
    ``left_out`` names those that were not tried. ``lengths`` has the whole length of each
    chromosome that was read, which tells the assembly; 0 if it is not known.
    """

    sheet: Sheet
    parts: tuple[Counts, ...]
    sizes: dict[str, int]
    skipped: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    lengths: dict[str, int] = field(default_factory=dict)

    @property
    def inputs(self) -> Files:
        return self.sheet.inputs

    @property
    def resolution(self) -> int:
        return self.parts[0].bands.resolution


@dataclass(frozen=True, eq=False, repr=False)
class CorrectedValues:
    """This holds a correction's values and tables. `relocus.cohort.Corrected` describes each."""

    cohort: Cohort
    parts: tuple[Bands, ...]
    preset: str
    settings: Correction
    tally: pd.DataFrame
    decay: pd.DataFrame
    protected: tuple[str, ...] = ()
    biases: tuple[np.ndarray, ...] = ()
    width_curve: np.ndarray | None = None
    inputs: Files = field(default=(), compare=False)

    def with_inputs(self, files: Files) -> Self:
        """Remember the files that this was made from, so that no writer replaces one."""
        return replace(self, inputs=(*self.sheet.inputs, *files))

    @property
    def sheet(self) -> Sheet:
        return self.cohort.sheet

    @property
    def scale(self) -> str:
        return _SCALES[self.settings.log]

    @property
    def log_base(self) -> float:
        """Give the natural log of the values' base, or 0 if they are not logs."""
        return {"log2": np.log(2), "natural log": 1.0, "linear": 0.0}[self.scale]

    @property
    def removed_batches(self) -> bool:
        return uses_combat(self.settings, self.sheet)

    @property
    def levelled(self) -> bool:
        """Tell whether every sample was given the same P(s)."""
        method = self.settings.method
        return method == "ice-oe" or (method == "bnbc" and self.settings.quantile)


def uses_combat(settings: Correction, sheet: Sheet) -> bool:
    """Tell whether a correction with these settings runs ComBat on this sheet's samples."""
    return settings.method == "bnbc" and settings.combat and sheet.table["batch"].nunique() > 1
