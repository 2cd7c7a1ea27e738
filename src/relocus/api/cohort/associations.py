"""Find differential contacts and contact QTLs, from a sample sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from relocus.api.cohort.correction import Samples
from relocus.api.cohort.preparation import CohortUnderTest, Names
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.normalize.cohort.depth import depth_ratio, thinned
from relocus.core.pipeline.cohort_checks import sample_checks
from relocus.core.read.genotypes import read_genotypes
from relocus.core.read.tables import Source
from relocus.core.settings import SEED, DiffTesting, Preparation, Preset, QtlTesting, checked_seed
from relocus.core.settings.cohort_keywords import DiffOptions, QtlOptions
from relocus.core.settings.keywords import takes_options
from relocus.core.stats.cohort.linear_model import condition_design, contrast_of, linear_model_of
from relocus.core.stats.cohort.scan import scan
from relocus.core.stats.cohort.variants import check_qtl_design, gather_variants, with_genotype_pcs
from relocus.results.cohort.associations import Associations
from relocus.results.cohort.corrected import Corrected


@takes_options(Preparation, DiffTesting)
@takes_client
@notes_inputs
def diff(
    samples: Samples | Corrected,
    regions: Names | None = None,
    resolution: int | str | None = None,
    *,
    by: str = "condition",
    contrast: Sequence[str] | None = None,
    covariates: Names = (),
    preset: Preset = "default",
    exclude: Source | None = None,
    features: Source | None = None,
    seed: int = SEED,
    client: Client = None,
    progress: Progress = silent,
    **options: Unpack[DiffOptions],
) -> Associations:
    """Test each pixel for a difference between two conditions of the sheet.

    Parameters
    ----------
    samples, regions, resolution, client
        As for `correct`. Of a corrected cohort, its counts, bins, bands and settings are taken,
        but ``batch`` decides whether ComBat runs.
    by, contrast
        The column of the conditions; the reference and the other, by default its two in order.
    covariates
        Columns of the sheet to adjust for, besides the batch.
    exclude, features
        As for `correct`. HiCNorm needs its features even if the cohort is already corrected.
    seed
        For thinning the reads, if one condition is deeper.
    options
        Any setting of `DiffTesting` or `Preparation`.

    Notes
    -----
    Each band is normalized by itself, so a change that a whole distance shares is not found.
    One that all of a bin's pixels share is reported once, among the ``copy_changes``.
    """
    subject = CohortUnderTest(
        samples,
        DiffTesting,
        regions=regions,
        resolution=resolution,
        covariates=covariates,
        preset=preset,
        exclude=exclude,
        features=features,
        options=options,
    )
    by = str(subject.sheet.column(by).name)
    subject.compare_by(by)
    sheet = subject.sheet
    settings = subject.settings
    contrast = contrast_of(sheet, contrast)
    seed = checked_seed(seed)
    design, tested = condition_design(sheet, subject.terms, contrast)
    design.adding(tested).check("condition", hidden=settings.hidden)
    corrected = subject.correct(portion(progress, 0, 0.3))
    checks = sample_checks(corrected, [*design.terms, "condition"], portion(progress, 0.3, 0.4))
    design = design.with_hidden(checks, settings.hidden)
    between = design.adding(tested).check("condition")
    ratio = depth_ratio(corrected.cohort, design.weights(tested)) if settings.equalize else 1.0
    if ratio != 1:
        deeper = contrast[1] if ratio > 1 else contrast[0]
        shares = np.where(sheet.column("condition") == deeper, min(ratio, 1 / ratio), 1)
        counts = thinned(corrected.cohort, shares, seed, portion(progress, 0.4, 0.45))
        del corrected  # or two sets of bands would fill the disk
        subject.replace_counts(counts)
        corrected = subject.correct(portion(progress, 0.45, 0.5))
    found = scan(corrected, design, tested, settings=settings, progress=portion(progress, 0.5, 1))
    return Associations(
        **vars(found),
        corrected=corrected,
        preset=preset,
        settings=settings,
        design=design,
        between=between,
        checks=checks,
        contrast=contrast,
        by=by,
        depth_ratio=ratio,
        seed=seed,
    )


@takes_options(Preparation, QtlTesting)
@takes_client
@notes_inputs
def qtl(
    samples: Samples | Corrected,
    genotypes: Source,
    regions: Names | None = None,
    resolution: int | str | None = None,
    *,
    covariates: Names = (),
    preset: Preset = "default",
    exclude: Source | None = None,
    features: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    **options: Unpack[QtlOptions],
) -> Associations:
    """Test each pixel against the dosage of every variant in either of its bins.

    ``genotypes`` is a VCF, or a table of ``chrom``, ``position`` and a column per individual. The
    settings are those of `QtlTesting`, and the rest is as for `diff`. The sheet's condition, if
    it has one, is a covariate.

    Notes
    -----
    Individuals are taken as unrelated, beyond what the covariates and components account for.
    """
    subject = CohortUnderTest(
        samples,
        QtlTesting,
        regions=regions,
        resolution=resolution,
        covariates=covariates,
        preset=preset,
        exclude=exclude,
        features=features,
        options=options,
    )
    sheet = subject.sheet
    settings = subject.settings
    terms = [*subject.terms, "condition"] if "condition" in sheet.table else subject.terms
    design = linear_model_of(sheet, terms)
    spare_df = check_qtl_design(design, settings)
    chunks = read_genotypes(genotypes, sorted(set(sheet.column("individual"))))
    corrected = subject.correct(portion(progress, 0, 0.1))
    checks = sample_checks(corrected, design.terms, portion(progress, 0.1, 0.15))
    design = design.with_hidden(checks, settings.hidden)
    variants = gather_variants(chunks, corrected.cohort, settings, portion(progress, 0.15, 0.2))
    design, pcs = with_genotype_pcs(design, variants, settings, spare_df)
    settings = replace(settings, pcs=pcs)
    found = scan(corrected, design, variants, settings=settings, progress=portion(progress, 0.2, 1))
    return Associations(
        **vars(found),
        corrected=corrected,
        preset=preset,
        settings=settings,
        design=design,
        between=design.between() - 1,
        checks=checks,
        genotypes=variants,
    )
