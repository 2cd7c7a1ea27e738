"""These settings steer the tests of a cohort's pixels."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from relocus.core.base.errors import InputError
from relocus.core.settings.correction import BIN_BIAS, Correction
from relocus.core.settings.options import Option, Settings, setting

# These are options of a correction.
DECIDED_BY_A_TEST = ("bands", "bin_bias", "combat", "protect_condition")
MOST_HIDDEN = 10
_BANDS = (
    "Test the contacts up to this many bins apart. auto reaches 1 Mb, and at least 25 bins. "
    "0 takes them all."
)


class Preparation(Correction):
    """These are the options of a correction that a test leaves to its user."""

    @classmethod
    def options(cls) -> list[Option]:
        return [each for each in super().options() if each.name not in DECIDED_BY_A_TEST]


@dataclass(frozen=True)
class Testing(Settings):
    """These settings say how each pixel is tested."""

    PUBLISHED: ClassVar = {
        "batch": "combat",
        "bin_bias": False,
        "least_count": 0.0,
        "stabilize": False,
        "hedge": False,
        "weights": False,
        "moderation": "limma",
        "bounded": True,
    }

    bands: int | Literal["auto"] = setting(200, "Bands", _BANDS, (0, 1_000_000))
    adjust: Literal["ihw", "bh", "bonferroni"] = setting(
        "ihw",
        "Multiple testing",
        "Independent hypothesis weighting on distance, Benjamini-Hochberg or Bonferroni.",
    )
    hedge: bool = setting(
        True,
        "Hedge IHW's weights",
        "Average them with weights that follow the share of calls at each distance, which is "
        "steadier where calls are few.",
    )
    max_q: float = setting(
        0.05, "Largest q", "Call a test when its adjusted p-value is at most this.", (0.0001, 0.5)
    )
    least_count: float = setting(
        2.0,
        "Least mean count",
        "Test the pixels with at least this many reads in the average sample, counting those that "
        "the smoother takes in.",
        (0, 1_000_000),
    )
    bin_bias: bool = setting(True, "Remove bin bias", BIN_BIAS)
    batch: Literal["auto", "shrink", "model", "combat", "ignore"] = setting(
        "auto",
        "Batches",
        "shrink fits each pixel's batch effects within its test, as far as the data show any. "
        "model fits them in full. combat removes them beforehand, as the paper does, which makes "
        "small p-values too common. auto is shrink, but ignore under the baselines, which have no "
        "batch correction.",
    )
    hidden: int = setting(
        0,
        "Hidden factors",
        "Adjust for this many of the strongest patterns among the samples that the model's columns "
        "do not explain. The findings say if any stands out.",
        (0, MOST_HIDDEN),
    )
    stabilize: bool = setting(
        True,
        "Steady the variance",
        "Test pixels with few reads on nearly their square roots, whose noise is even and "
        "symmetric. Effects are still logs. The baselines are tested on their logs.",
    )
    weights: bool = setting(
        True, "Weigh the samples", "Let noisy samples count for less, at each distance."
    )
    moderation: Literal["trend", "limma", "none"] = setting(
        "trend",
        "Moderation",
        "Draw each pixel's variances towards those of pixels with as many reads, or towards one "
        "value as limma does.",
    )
    bounded: bool = setting(
        False,
        "Allow singular fits",
        "As lme4 does, count replicates as independent wherever individuals happen to differ "
        "less than replicates. This makes small p-values too common.",
    )


@dataclass(frozen=True)
class DiffTesting(Testing):
    """These settings say how each pixel is tested against the condition."""

    PUBLISHED: ClassVar = Testing.PUBLISHED | {"equalize": False}

    equalize: bool = setting(
        True,
        "Equalize the depths",
        "If one condition has over a quarter more reads than the other, thin it to match, so that "
        "depth does not look like a difference.",
    )


@dataclass(frozen=True)
class QtlTesting(Testing):
    """These settings say how each pixel is tested against the variants in its two bins."""

    PUBLISHED: ClassVar = Testing.PUBLISHED | {"moderation": "none", "pcs": 3}

    bands: int | Literal["auto"] = setting("auto", "Bands", _BANDS, (0, 1_000_000))
    pcs: int | Literal["auto"] = setting(
        "auto",
        "Genotype PCs",
        "Principal components of the genotypes to adjust for. auto takes one for every ten "
        "individuals and hundred variants, up to the paper's 3.",
        (0, 100),
    )
    least_carriers: int = setting(
        2,
        "Least carriers",
        "Test the variants with two genotypes or more, each in at least this many individuals.",
        (1, 10_000),
    )
    max_missing: float = setting(
        0.1,
        "Most missing",
        "Drop a variant if over this share of individuals lack a genotype. Those that do take "
        "the mean dosage.",
        (0, 0.5),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("bands", "pcs"):  # a default of "auto" does not show that they are counts
            if isinstance(value := getattr(self, name), float):
                raise InputError(f"{name} must be 'auto' or a whole number; got {value!r}.")
