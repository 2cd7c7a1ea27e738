"""Correct a cohort by BNBC (Fletez-Brant et al.) or one of its baselines, and write it out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.cohort import Cohort
from relocus.core.normalize.cohort.bin_bias import BIAS_BANDS
from relocus.core.pipeline.cohort_correction import check_design, correct_cohort, protected_columns
from relocus.core.pipeline.cohort_counts import read_counts
from relocus.core.read.bin_features import read_features
from relocus.core.read.intervals import read_excluded
from relocus.core.read.regions import RegionList, region_texts
from relocus.core.read.sheet import SheetSource, read_sheet
from relocus.core.read.tables import Source
from relocus.core.settings import Correction, Preset
from relocus.core.settings.cohort_keywords import CorrectionOptions
from relocus.core.settings.keywords import takes_options
from relocus.core.store.coolers import write_coolers
from relocus.results.cohort.corrected import Corrected

type Samples = SheetSource | Cohort


@takes_options(Correction)
@takes_client
@notes_inputs
def correct(
    samples: Samples,
    regions: RegionList | None = None,
    resolution: int | str | None = None,
    *,
    preset: Preset = "default",
    protect: str | Sequence[str] = (),
    exclude: Source | None = None,
    features: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    **options: Unpack[CorrectionOptions],
) -> Corrected:
    """Make a cohort's maps comparable pixel by pixel, and remove their batch effects.

    Parameters
    ----------
    samples
        A sample sheet (a file or a table), or the counts that `read_cohort` made of one.
    regions, resolution
        See `read_cohort`. Each region is corrected by itself.
    protect
        Columns of the sheet whose effects ComBat must keep, besides the condition.
    exclude
        A BED file or table. Every bin that it touches is dropped.
    features
        For HiCNorm: a table of ``chrom start end length gc mappability``.
    client
        A Dask client, a scheduler's address or a scheduler file, to run the bands on.
    options
        Any setting of `relocus.core.settings.Correction`.

    Notes
    -----
    Quantile normalization gives every sample the same P(s), even where the difference is
    biological. The values are for comparing samples, not pixels: they are not balanced.
    """
    return correct_with_settings(
        samples,
        Correction.from_preset(preset, **options),
        regions=regions,
        resolution=resolution,
        preset=preset,
        protect=[protect] if isinstance(protect, str) else protect,
        exclude=exclude,
        features=features,
        progress=progress,
    )


def correct_with_settings(
    samples: Samples,
    settings: Correction,
    *,
    regions: RegionList | None,
    resolution: int | str | None,
    preset: Preset,
    protect: Sequence[str],
    exclude: Source | None,
    features: Source | None,
    progress: Progress,
) -> Corrected:
    """Check the design and the small files first, then read the maps and correct them."""
    regions = region_texts(regions) or None
    sheet = samples.sheet if isinstance(samples, Cohort) else read_sheet(samples)
    protected = protected_columns(sheet, settings, protect)
    check_design(sheet, settings, protected)
    if (features is None) == (settings.method == "hicnorm"):
        raise InputError("HiCNorm, and no other method, takes a table of bin features.")
    feature_table = None if features is None else read_features(features)
    excluded = None if exclude is None else read_excluded(exclude)
    if isinstance(samples, Cohort):
        if regions or resolution:
            raise InputError("These counts are already read. Give the regions to read_cohort.")
        cohort = samples
    else:
        # The smoother and the bin bias need bands beyond the last one that is corrected.
        needed = max(settings.bands + 2 * settings.reach, settings.removes_bin_bias * BIAS_BANDS)
        cohort = read_counts(
            sheet,
            regions,
            resolution,
            bands=needed if settings.bands else 0,
            arms=settings.arms,
            progress=portion(progress, 0, 0.3),
        )
    if excluded:
        for chrom, length in cohort.lengths.items():
            excluded.check_assembly(chrom, length, cohort.resolution)
    values = correct_cohort(
        cohort,
        settings,
        preset=preset,
        protected=protected,
        excluded=excluded.rows if excluded else None,
        features=feature_table,
        progress=portion(progress, 0.3, 1),
    )
    return Corrected(**vars(values))


@takes_options()
def write_corrected(
    corrected: Corrected, folder: PathLike, *, overwrite: bool = False, progress: Progress = silent
) -> None:
    """Write ``<sample>.cool`` for each sample, with the findings and the tables of the correction.

    No file takes its place until all of them are whole.
    """
    write_coolers(
        corrected,
        Path(folder).expanduser(),
        summary="\n".join(corrected.findings()) + "\n",
        samples=corrected.samples.rename(columns={"path": "raw"}),
        left_out=corrected.left_out,
        overwrite=overwrite,
        progress=progress,
    )
