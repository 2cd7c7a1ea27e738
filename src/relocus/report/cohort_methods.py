"""A methods text for a cohort's pages, from what its results record of how they were made."""

from collections.abc import Iterator

from relocus.core.base.genome import format_size
from relocus.core.base.words import counted
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.settings import DiffTesting, QtlTesting
from relocus.report.methods import paragraphs, software_sentence
from relocus.results.cohort.associations import Associations
from relocus.results.cohort.cautions import thinning
from relocus.results.cohort.constants import CONSTANTS
from relocus.results.cohort.corrected import Corrected
from relocus.results.cohort.diagnosis import Diagnosis

_LOGS = {
    "usual": "log2 counts per million, with a pseudo-count of 0.5",
    "sparse": "log2 counts, scaled to the mean depth before a pseudo-count was added",
    "package": "natural logs of counts per million, as the bnbc package takes them",
    "none": "counts per million",
}
_BASELINES = {
    "ice-oe": "Each map was balanced by iterative correction, and each band was divided by its "
    "mean and multiplied by the cohort's.",
    "hicnorm": "Each map was normalized by HiCNorm's Poisson regression on the bins' fragment "
    "length, GC content and mappability.",
}
# The texts that have fields in braces are filled from CONSTANTS.
_WEIGHTS = (
    "a weight for each sample (in {weight_rounds} rounds of REML, with equal weights as a prior "
    "worth {equal_weights_worth} pixels, and each pixel's variance capped at the "
    "{wild_quantile:g} quantile)"
)
_SHRINKAGE = (
    "The batch term was shrunk wherever ignoring it would save over {least_gain:.1%} of the "
    "effect's variance. The gaps between the estimates with and without it were split by mean "
    "count into up to {most_strata} strata of at least {least_stratum:,} tests. Up to "
    "{most_gaps:,} gaps of each were fitted as a mixture, in {mixture_rounds} rounds of "
    "expectation and maximization, from shares in proportion to the components' variances to the "
    "power {mixture_start_power} and with a prior of {prior_gaps:g} gaps for each."
)
_IHW = (
    "independent hypothesis weighting on distance, in up to {most_distance_groups} groups of about "
    "{least_distance_group:,} tests or more and {folds} folds along each chromosome, with no "
    "weight under {least_weight:g}"
)
_MODERATIONS = {
    "trend": "priors with a polynomial trend in the log of the pixel's mean count (of degree "
    "{trend_degree}, or 1 for every {trend_pixels_per_term} pixels if that is less; fitted to up "
    "to {trend_most_pixels:,} pixels, and flat in the outer {trend_clipped:.1%} at each end), "
    "whose spread was widened by {trend_margin} standard errors",
    "limma": "priors fitted by moments, as in limma",
}


def diagnosis_methods(diagnosis: Diagnosis) -> list[str]:
    """Give the paragraphs for a correction and its diagnosis."""
    measures = (
        "Before and after correction, we measured each pixel's R² for the batch in a mixed model "
        "with a random intercept for each individual, the samples' principal components, and "
        f"their stratum-adjusted correlations up to 5 Mb in {diagnosis.region}."
    )
    steps = (
        _values(diagnosis.corrected),
        [measures, *_checks(diagnosis.checks)],
        [software_sentence()],
    )
    return paragraphs(*steps)


def association_methods(found: Associations) -> list[str]:
    """Give the paragraphs for differential contacts or contact QTLs."""
    steps = _values(found.corrected), _model(found), _calls(found)
    return paragraphs(*steps, [*_checks(found.checks), software_sentence()])


def _values(corrected: Corrected) -> Iterator[str]:
    sheet = corrected.sheet
    settings = corrected.settings
    size = corrected.cohort.resolution
    chroms = ", ".join(dict.fromkeys(part.region.chrom for part in corrected.parts))
    reach = max(part.n_bands - 1 for part in corrected.parts) * size
    yield (
        f"We took the cis contacts of {chroms} at {format_size(size)}, up to {format_size(reach)} "
        f"apart, from {len(sheet)} libraries of "
        f"{counted(sheet.table['individual'].nunique(), 'individual')} in "
        f"{counted(sheet.table['batch'].nunique(), 'batch', 'batches')}."
    )
    kept = sum(int(part.kept.sum()) for part in corrected.parts)
    yield f"We used {kept:,} of {sum(len(part.kept) for part in corrected.parts):,} bins."
    if settings.min_coverage:
        yield f"A bin needed {settings.min_coverage:.0%} of the median coverage in every batch."
    if settings.method != "bnbc":
        yield f"{_BASELINES[settings.method][:-1]}, as in Fletez-Brant et al. 2017."
    if settings.removes_bin_bias:
        yield (
            "Each library's bias for each bin was divided out. It was fitted against the cohort's "
            "mean map within {bias_bands} bins of the diagonal, with a dispersion of "
            "{dispersion:g} and a prior of {bias_prior_reads:g} reads, in {bias_rounds} rounds of "
            "{bias_steps} steps damped to the power {bias_step:g}. Pixels whose chi-square lay "
            "over {bias_trusted_z} standard deviations above the usual then counted for less."
        ).format_map(CONSTANTS)
    yield f"Values were {_LOGS[settings.log]}."
    if settings.smoother != "none":
        side = 2 * settings.reach + 1
        sigma = f" (sigma {settings.sigma:g} bins)" if settings.smoother == "gaussian" else ""
        yield f"They were smoothed in a {settings.smoother} window of {side} by {side} bins{sigma}."
    if settings.method == "bnbc" and settings.quantile:
        top = f"; its strongest {settings.top:.0%} were shifted, not ranked" if settings.top else ""
        yield f"Each band was quantile normalized across samples (Fletez-Brant et al. 2017){top}."
    if corrected.removed_batches:
        what = "means" if settings.mean_only else "means and variances"
        protected = f", protecting {' and '.join(corrected.protected)}" * bool(corrected.protected)
        yield f"Parametric ComBat removed the batches' {what} in each band{protected}."


def _model(found: Associations) -> Iterator[str]:
    settings = found.settings
    if found.contrast and found.depth_ratio != 1:
        yield f"{thinning(found.contrast, found.depth_ratio)} (seed {found.seed})."
    elif isinstance(settings, DiffTesting) and settings.equalize:
        ratio = CONSTANTS["harmless_depth_ratio"]
        yield f"The groups' adjusted depths lay within {ratio:g}-fold, so neither was thinned."
    enough = f" with a mean of {settings.least_count:g} reads or more" * bool(settings.least_count)
    tested = "the dosage of each variant in either of its bins"
    if found.contrast:
        tested = f"the {found.by} ({found.contrast[1]} less {found.contrast[0]})"
    adjusted = f", adjusting for {', '.join(found.terms)}" * bool(found.terms)
    unit = "individual and condition" if "individual" in found.terms else "individual"
    yield (
        f"Each pixel off the diagonal{enough} was regressed on {tested}{adjusted}, with a random "
        f"intercept for each {unit}, by REML with Satterthwaite's degrees of freedom."
    )
    if isinstance(settings, QtlTesting) and found.genotypes:
        yield (
            f"A variant needed two genotypes or more, each in at least {settings.least_carriers} "
            f"individuals, and at most {settings.max_missing:.0%} missing; "
            f"{found.genotypes.passed:,} of {found.genotypes.read:,} passed."
        )
    if settings.hidden:
        yield (
            "Hidden factors were the leading principal components of the model's residuals. A "
            "sample's score was its covariance with the component over the pixels, less that of "
            "noise, so that a factor could lean on the model's terms."
        )
    if not settings.bounded:
        yield "The variance between individuals was allowed to fall below that within."
    if settings.stabilize and found.corrected.log_base:
        yield (
            "A pixel with a mean of m reads was tested on the power 0.5 / (1 + {dispersion:g} m) "
            "of its contacts. Its effect was turned into a log, with no fitted value under "
            "{least_level:.0%} of the mean."
        ).format_map(CONSTANTS)
    borrowed = [_WEIGHTS] * settings.weights
    if settings.moderation != "none":
        borrowed.append(f"the variances' {_MODERATIONS[settings.moderation]}")
    if borrowed:
        yield (
            "Pools of neighbouring bands, with at least {pool:,} pixels where there were as many, "
            f"gave {' and '.join(borrowed)}."
        ).format_map(CONSTANTS)
    if found.batch_kept is not None:
        sizes = ", ".join(f"{each:g}" for each in CONSTANTS["gap_variances"])
        yield _SHRINKAGE.format_map(CONSTANTS)
        yield (
            f"The components had {sizes} times the variance of noise, and each p-value was "
            "averaged over them given the test's own gap. On average "
            f"{found.batch_kept:.0%} of the batch term was kept."
        )


def _calls(found: Associations) -> Iterator[str]:
    settings = found.settings
    hedged = " (each weight averaged with one in proportion to the other folds' calls)"
    how = {
        "ihw": _IHW.format_map(CONSTANTS) + hedged * settings.hedge,
        "bh": "the method of Benjamini and Hochberg",
        "bonferroni": "Bonferroni's method",
    }[settings.adjust]
    yield (
        f"The {len(found.tests):,} p-values were adjusted by {how}, and called at "
        f"q ≤ {settings.max_q:g}."
    )
    if found.corrected.biases:
        yield (
            "The bins' log biases were tested in the same model. Those that changed "
            "{least_copy_fold:g}-fold, or by the root of that in the median of {long_copy_change} "
            "bins, were reported as copy changes at the same level (Benjamini-Hochberg), and their "
            "pixels were called only for effects beyond that change."
        ).format_map(CONSTANTS)


def _checks(checks: SampleChecks) -> Iterator[str]:
    if checks.pixels:
        yield (
            f"Samples were checked on {checks.pixels:,} pixels within "
            "{checked_bands} bins of the diagonal that had a mean of {checked_reads} reads or "
            "more, singly and in squares of {square} by {square}: for swaps (at {swap_z:g} "
            "standard deviations), outliers (at {outlier_times:g} times the usual variance and "
            "{outlier_z:g} standard deviations) and hidden factors (at {hidden_times:g} times what "
            "chance could give)."
        ).format_map(CONSTANTS)
