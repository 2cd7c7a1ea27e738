"""These are the constants behind a cohort's p-values and checks, as results save and state them."""

from typing import Any

from relocus.core.normalize.cohort import bin_bias, depth
from relocus.core.pipeline import cohort_checks
from relocus.core.stats.cohort import (
    adjust,
    batch_shrinkage,
    copy_changes,
    likeness,
    moderate,
    pools,
    sample_checks,
    scan,
    stabilize,
)

CONSTANTS: dict[str, Any] = {
    "bias_bands": bin_bias.BIAS_BANDS,
    "bias_rounds": bin_bias.ROUNDS,
    "bias_steps": bin_bias.STEPS,
    "bias_step": bin_bias.STEP,
    "bias_prior_reads": bin_bias.PRIOR_READS,
    "bias_trusted_z": bin_bias.TRUSTED_Z,
    "dispersion": bin_bias.DISPERSION,
    "harmless_depth_ratio": depth.HARMLESS_RATIO,
    "least_level": stabilize.LEAST_LEVEL,
    "pool": pools.POOL,
    "weight_rounds": moderate.ROUNDS,
    "equal_weights_worth": moderate.EQUAL_WEIGHTS_WORTH,
    "wild_quantile": moderate.WILD,
    "trend_degree": moderate.DEGREE,
    "trend_pixels_per_term": moderate.PIXELS_PER_TERM,
    "trend_most_pixels": moderate.MOST_PIXELS,
    "trend_clipped": moderate.CLIPPED,
    "trend_margin": moderate.MARGIN,
    "gap_variances": batch_shrinkage.GAP_VARIANCES.tolist(),
    "least_stratum": batch_shrinkage.LEAST_STRATUM,
    "most_strata": batch_shrinkage.MOST_STRATA,
    "most_gaps": batch_shrinkage.MOST_GAPS,
    "mixture_rounds": batch_shrinkage.ROUNDS,
    "mixture_start_power": batch_shrinkage.START_POWER,
    "prior_gaps": batch_shrinkage.PRIOR_GAPS,
    "least_gain": batch_shrinkage.LEAST_GAIN,
    "least_copy_fold": copy_changes.LEAST_FOLD,
    "long_copy_change": copy_changes.LONG,
    "folds": scan.FOLDS,
    "most_distance_groups": adjust.MOST_GROUPS,
    "least_distance_group": adjust.LEAST_GROUP,
    "least_weight": adjust.LEAST_WEIGHT,
    "checked_bands": cohort_checks.CHECKED_BANDS,
    "checked_reads": cohort_checks.CHECKED_READS,
    "square": cohort_checks.SQUARE,
    "swap_z": likeness.SWAP_Z,
    "outlier_times": sample_checks.OUTLIER_TIMES,
    "outlier_z": sample_checks.OUTLIER_Z,
    "hidden_times": sample_checks.HIDDEN_TIMES,
}
