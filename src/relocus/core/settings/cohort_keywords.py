"""These dictionaries spell out the cohort's settings as keywords of the public functions.

The keys of each are the options of the settings of the same name; see `takes_options`.
"""

from typing import Literal, TypedDict


class PreparationOptions(TypedDict, total=False):
    method: Literal["bnbc", "ice-oe", "hicnorm"]
    arms: bool
    min_coverage: float
    log: Literal["usual", "sparse", "package", "none"]
    smoother: Literal["none", "box", "gaussian"]
    width: int | Literal["auto"]
    sigma: float
    min_reads: int
    quantile: bool
    ties: Literal["mean", "middle"]
    top: float
    mean_only: bool
    min_cells: int
    leave: bool


class CorrectionOptions(PreparationOptions, total=False):
    bands: int
    bin_bias: bool
    combat: bool
    protect_condition: bool


class TestingOptions(TypedDict, total=False):
    bands: int | Literal["auto"]
    adjust: Literal["ihw", "bh", "bonferroni"]
    hedge: bool
    max_q: float
    least_count: float
    bin_bias: bool
    batch: Literal["auto", "shrink", "model", "combat", "ignore"]
    hidden: int
    stabilize: bool
    weights: bool
    moderation: Literal["trend", "limma", "none"]
    bounded: bool


class DiffTestingOptions(TestingOptions, total=False):
    equalize: bool


class QtlTestingOptions(TestingOptions, total=False):
    pcs: int | Literal["auto"]
    least_carriers: int
    max_missing: float


class DiffOptions(DiffTestingOptions, PreparationOptions, total=False):
    """`diff` takes the options of its test, and those that prepare the values."""


class QtlOptions(QtlTestingOptions, PreparationOptions, total=False):
    """`qtl` takes the options of its test, and those that prepare the values."""
