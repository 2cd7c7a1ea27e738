"""These are the constants behind a cohort's p-values and checks, as results save and state them."""

from typing import Any

from relocus.core.normalize.cohort import bin_bias, depth
from relocus.core.pipeline import cohort_checks
from relocus.core.stats.cohort import (
    adjust,
    batch_shrinkage,
    copy_changes,
    likeness,
    pools,
    sample_checks,
)

CONSTANTS: dict[str, Any] = {
    "bias_bands": bin_bias.BIAS_BANDS,
    "dispersion": bin_bias.DISPERSION,
    "harmless_depth_ratio": depth.HARMLESS_RATIO,
    "pool": pools.POOL,
    "gap_variances": batch_shrinkage.GAP_VARIANCES.tolist(),
    "least_stratum": batch_shrinkage.LEAST_STRATUM,
    "least_copy_fold": copy_changes.LEAST_FOLD,
    "least_weight": adjust.LEAST_WEIGHT,
    "checked_bands": cohort_checks.CHECKED_BANDS,
    "checked_reads": cohort_checks.CHECKED_READS,
    "square": cohort_checks.SQUARE,
    "swap_z": likeness.SWAP_Z,
    "outlier_times": sample_checks.OUTLIER_TIMES,
    "hidden_times": sample_checks.HIDDEN_TIMES,
}
