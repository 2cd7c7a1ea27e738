"""Differential contacts and contact QTLs, from a sample sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from relocus.api.cohort.correction import Samples
from relocus.api.cohort.preparation import Job, Names
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.normalize.cohort.depth import depth_ratio, thinned
from relocus.core.read.genotypes import read_genotypes
from relocus.core.read.tables import Source
from relocus.core.settings import SEED, DiffTesting, Preset, QtlTesting, checked_seed
from relocus.core.stats.cohort.linear_model import condition_design, contrast_of, linear_model_of
from relocus.core.stats.cohort.scan import scan
from relocus.core.stats.cohort.variants import gather
from relocus.results.cohort.associations import Associations
from relocus.results.cohort.corrected import Corrected

_MOST_PCS = 3  # the paper's


@takes_client
def diff(
    samples: Samples | Corrected,
    regions: Names | None = None,
    resolution: int | str | None = None,
    *,
    by: str = "condition",
    contrast: Sequence[str] | None = None,
    covariates: Names = (),
    preset: Preset = "default",
    seed: int = SEED,
    client: Client = None,
    progress: Progress = silent,
    **options: Any,
) -> Associations:
    """Test each cell for a difference between two conditions of the sheet.

    Parameters
    ----------
    samples, regions, resolution, client
        As for `correct`. Of a corrected cohort, its counts, bins, bands and settings are taken,
        but ``batch`` decides whether ComBat runs.
    by, contrast
        The column of the conditions; the reference and the other, by default its two in order.
    covariates
        Columns of the sheet to adjust for, besides the batch.
    seed
        For thinning the reads, if one condition is deeper.
    options
        Any setting of `DiffTesting` or `Preparation`, or ``exclude`` and ``features`` as for
        `correct`. HiCNorm needs its features even if the cohort is already corrected.

    Notes
    -----
    Each band is normalized by itself, so a change that a whole distance shares is not found.
    """
    job = Job(DiffTesting, samples, regions, resolution, covariates, preset, options)
    job.compare_by(by)
    contrast = contrast_of(job.sheet, contrast)
    seed = checked_seed(seed)
    design, tested = condition_design(job.sheet, job.terms, contrast)
    between = design.adding(tested).check("condition")
    corrected = job.values(portion(progress, 0, 0.4), protect_condition=True)
    ratio = depth_ratio(corrected.cohort, design.weights(tested)) if job.settings.equalize else 1.0
    if ratio != 1:
        deeper = job.sheet.column("condition") == contrast[ratio > 1]
        shares = np.where(deeper, min(ratio, 1 / ratio), 1)
        counts = thinned(corrected.cohort, shares, seed, portion(progress, 0.4, 0.45))
        del corrected  # or two sets of bands would fill the disk
        corrected = job.values(portion(progress, 0.45, 0.5), counts, protect_condition=True)
    tests, left = scan(corrected, design, tested, job.settings, portion(progress, 0.5, 1))
    return Associations(
        corrected,
        preset,
        job.settings,
        tests,
        design.terms,
        between,
        left,
        contrast,
        None,
        ratio,
        seed,
    )


@takes_client
def qtl(
    samples: Samples | Corrected,
    genotypes: Source,
    regions: Names | None = None,
    resolution: int | str | None = None,
    *,
    covariates: Names = (),
    preset: Preset = "default",
    client: Client = None,
    progress: Progress = silent,
    **options: Any,
) -> Associations:
    """Test each cell against the dosage of every variant in either of its bins.

    ``genotypes`` is a VCF, or a table of ``chrom``, ``position`` and a column per individual. The
    settings are those of `QtlTesting`, and the rest is as for `diff`. The sheet's condition, if
    it has one, is a covariate.

    Notes
    -----
    Individuals are taken as unrelated, beyond what the covariates and components account for.
    """
    job = Job(QtlTesting, samples, regions, resolution, covariates, preset, options)
    sheet = job.sheet
    settings = job.settings
    design = linear_model_of(sheet, [*job.terms, *sheet.table.columns.intersection(["condition"])])
    people = sorted(set(sheet.column("individual")))
    pcs = settings.pcs
    asked = 0 if pcs == "auto" else pcs
    spare = design.check(f"{asked} genotype PCs, " * bool(asked) + "the dosage", 1 + asked) - 1
    chunks = read_genotypes(genotypes, people)
    corrected = job.values(portion(progress, 0, 0.15))
    found = gather(chunks, corrected.cohort, settings, portion(progress, 0.15, 0.2))
    if pcs == "auto":
        pcs = min(_MOST_PCS, len(people) // 10, found.passed // 100, spare // 2)
    if count := (components := found.components(pcs)).shape[1]:
        design = design.adding(components[design.units], f"{count} genotype PC{'s' * (count > 1)}")
    settings = replace(job.settings, pcs=count)
    tests, left = scan(corrected, design, found, settings, portion(progress, 0.2, 1))
    between = design.between() - 1
    return Associations(
        corrected, preset, settings, tests, design.terms, between, left, None, found
    )
