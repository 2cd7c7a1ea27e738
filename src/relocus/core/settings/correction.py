"""These settings steer a cohort's correction."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from relocus.core.base.errors import InputError
from relocus.core.settings.options import Settings, setting

WIDEST = 30  # bins on each side of a smoothed pixel
GROUP_FIT = ("blocks",)  # what is offered of the fit of two groups
# These are offered of a search of two groups.
GROUP_SEARCH = ("max_q", "culture_variation", "min_effect", "resamples")
BIN_BIAS = (
    "Divide out how much each library favours each bin, compared with the other libraries. That "
    "takes out differences in copy number too. The baselines have their own way."
)
_NO_SMOOTHER = "A smoothing width needs a smoother. Choose box or gaussian."


@dataclass(frozen=True)
class Correction(Settings):
    """These settings say how a cohort's counts become comparable values."""

    PUBLISHED: ClassVar = {
        "log": "package",
        "smoother": "box",
        "min_coverage": 0.0,
        "min_reads": 0,
        "ties": "middle",
        "top": 0.0,
        "protect_condition": False,
        "min_cells": 2,
        "leave": True,
    }

    method: Literal["bnbc", "ice-oe", "hicnorm"] = setting(
        "bnbc",
        "Method",
        "BNBC, or one of the paper's baselines, which have no quantile normalization or ComBat. "
        "hicnorm needs a table of bin features.",
    )
    bands: int = setting(
        0,
        "Bands",
        "Correct the contacts up to this many bins apart. 0 takes them all.",
        (0, 1_000_000),
    )
    arms: bool = setting(
        False, "Per arm", "Split each chromosome at its centromere, the widest gap in coverage."
    )
    min_coverage: float = setting(
        0.25,
        "Least coverage",
        "Drop the bins under this share of the median coverage in any batch. 0 keeps every bin.",
        (0, 0.9),
    )
    bin_bias: bool = setting(False, "Remove bin bias", BIN_BIAS)
    log: Literal["usual", "sparse", "package", "none"] = setting(
        "usual",
        "Log form",
        "usual is log2 counts per million. sparse gives a zero the same value at any depth. "
        "package is the R package's own. none keeps counts per million.",
    )
    smoother: Literal["none", "box", "gaussian"] = setting(
        "none",
        "Smoother",
        "Average each pixel with its neighbours. This blurs single contacts, and the tests of "
        "pixels take it only under the published preset.",
    )
    width: int | Literal["auto"] = setting(
        5,
        "Smoothing width",
        "The bins that a smoother takes in on each side. auto chooses it as HiCRep does, and "
        "smooths with a box if no smoother is named.",
        (1, WIDEST),
    )
    sigma: float = setting(
        2.0, "Gaussian sigma", "The Gaussian's standard deviation, in bins.", (0.1, 100)
    )
    min_reads: int = setting(
        1,
        "Least reads",
        "Mask the pixels with fewer reads than this in all samples together, counting those that "
        "the smoother takes in.",
        (0, 1_000_000),
    )
    quantile: bool = setting(
        True, "Quantile normalization", "Give every sample the same distribution in each band."
    )
    ties: Literal["mean", "middle"] = setting(
        "mean",
        "Ties",
        "Tied values take the mean of their quantiles, or the middle one, which leaves a shallow "
        "sample lower than a deep one.",
    )
    top: float = setting(
        0.05,
        "Strongest kept",
        "This share of each band's strongest pixels is shifted, not ranked, so that a change in a "
        "loop survives quantile normalization.",
        (0, 0.5),
    )
    combat: bool = setting(True, "ComBat", "Take each batch's mean and spread out of each pixel.")
    mean_only: bool = setting(False, "Mean only", "Let ComBat leave the spread as it is.")
    protect_condition: bool = setting(
        True, "Protect the condition", "Keep ComBat from taking the condition for a batch effect."
    )
    min_cells: int = setting(
        10,
        "Least pixels",
        "ComBat needs this many pixels of a band to learn its priors from.",
        (2, 10_000),
    )
    leave: bool = setting(
        False,
        "Leave as the package does",
        "Keep uncorrected the diagonal, the pixels that are equal within a batch and the bands "
        "with too few pixels. Otherwise they are corrected, or masked if they cannot be.",
    )

    @classmethod
    def from_preset(cls, preset: str, **changes: Any) -> Self:
        """Apply a preset, and refuse a width without a smoother even if it is the default one."""
        settings = super().from_preset(preset, **changes)
        if "smoother" not in changes and "width" in changes and not settings.reach:
            raise InputError(_NO_SMOOTHER)
        if "smoother" not in changes and "sigma" in changes:
            raise InputError("A sigma needs a smoother. Choose gaussian.")
        return settings

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.smoother == "none" and self.width not in (Correction.width, "auto"):
            raise InputError(_NO_SMOOTHER)

    @property
    def removes_bin_bias(self) -> bool:
        return self.bin_bias and self.method == "bnbc"

    @property
    def reach(self) -> int:
        """Give the most bins that the smoother may take in on each side."""
        if self.width == "auto":
            return WIDEST
        return 0 if self.smoother == "none" else self.width
