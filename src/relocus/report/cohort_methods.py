"""A methods text for a cohort's pages, from what its results record of how they were made."""

from collections.abc import Iterator

from relocus.core.base.genome import format_size
from relocus.core.base.words import counted
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.settings import QtlTesting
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
_MODERATIONS = {
    "trend": "priors with a cubic trend in the log of the pixel's mean count",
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
        yield (f"A bin needed {settings.min_coverage:.0%} of the median coverage in every batch.")
    if settings.method != "bnbc":
        yield f"{_BASELINES[settings.method][:-1]}, as in Fletez-Brant et al. 2017."
    if settings.removes_bin_bias:
        yield (
            "Each library's bias for each bin was divided out. It was fitted against the cohort's "
            f"mean map within {CONSTANTS['bias_bands']} bins of the diagonal, with a dispersion of "
            f"{CONSTANTS['dispersion']:g} and less weight for pixels that it did not explain."
        )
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
    enough = f" with a mean of {settings.least_count:g} reads or more" * bool(settings.least_count)
    tested = "the dosage of each variant in either of its bins"
    if found.contrast:
        tested = f"the condition ({found.contrast[1]} less {found.contrast[0]})"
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
        yield "Hidden factors were the leading principal components of the model's residuals."
    if not settings.bounded:
        yield "The variance between individuals was allowed to fall below that within."
    if settings.stabilize and found.corrected.log_base:
        yield (
            f"A pixel with a mean of m reads was tested on the power 0.5 / (1 + "
            f"{CONSTANTS['dispersion']:g} m) of its contacts, and its effect was turned into a log."
        )
    borrowed = ["a weight for each sample"] * settings.weights
    if settings.moderation != "none":
        borrowed.append(f"the variances' {_MODERATIONS[settings.moderation]}")
    if borrowed:
        yield (
            f"Pools of neighbouring bands, with at least {CONSTANTS['pool']:,} pixels where there "
            f"were as many, gave {' and '.join(borrowed)}."
        )
    if found.batch_kept is not None:
        sizes = ", ".join(f"{each:g}" for each in CONSTANTS["gap_variances"])
        yield (
            "The batch term was shrunk: the gaps between the estimates with and without it were "
            f"fitted, in strata of at least {CONSTANTS['least_stratum']:,} tests, as a mixture "
            f"with {sizes} times the variance of noise, and each p-value was averaged over that "
            f"mixture given the test's own gap. On average {found.batch_kept:.0%} of it was kept."
        )


def _calls(found: Associations) -> Iterator[str]:
    settings = found.settings
    hedged = ", averaged with weights in proportion to the other folds' calls" * settings.hedge
    how = {
        "ihw": f"independent hypothesis weighting on distance, in five folds along each chromosome"
        f"{hedged}, with no weight under {CONSTANTS['least_weight']:g}",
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
            f"{CONSTANTS['least_copy_fold']:g}-fold, or by the root of that over a long stretch, "
            "were reported as copy changes at the same level (Benjamini-Hochberg), and their "
            "pixels were called only for effects beyond that change."
        )


def _checks(checks: SampleChecks) -> Iterator[str]:
    if checks.pixels:
        side = CONSTANTS["square"]
        yield (
            f"Samples were checked on {checks.pixels:,} pixels within {CONSTANTS['checked_bands']} "
            f"bins of the diagonal that had a mean of {CONSTANTS['checked_reads']} reads or more, "
            f"singly and in squares of {side} by {side}: for swaps (at {CONSTANTS['swap_z']:g} "
            f"standard deviations), outliers (at {CONSTANTS['outlier_times']:g} times the usual "
            f"variance) and hidden factors (at {CONSTANTS['hidden_times']:g} times what chance "
            "could give)."
        )
