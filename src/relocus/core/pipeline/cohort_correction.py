"""Run a correction over every region of a cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.cohort import Cohort, CorrectedValues, uses_combat
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.baselines import features_on
from relocus.core.normalize.cohort.bin_bias import bin_biases
from relocus.core.normalize.cohort.combat import ComBat
from relocus.core.normalize.cohort.hicrep import choose_width
from relocus.core.normalize.cohort.kept_bins import kept_bins
from relocus.core.normalize.cohort.steps import RegionCorrection
from relocus.core.normalize.cohort.tallies import decay_table, tally_table
from relocus.core.settings.correction import Correction


def protected_columns(sheet: Sheet, settings: Correction, names: Sequence[str]) -> tuple[str, ...]:
    """List the columns whose effects must stay, leaving out those that do not vary."""
    if settings.protect_condition and "condition" in sheet.table:
        names = ["condition", *names]
    columns = [sheet.column(name) for name in names]
    if any(column.name == "batch" for column in columns):
        raise InputError("The batch cannot be protected. To keep its effect, switch ComBat off.")
    return tuple(dict.fromkeys(column.name for column in columns if column.nunique() > 1))


def check_design(sheet: Sheet, settings: Correction, protected: Sequence[str]) -> None:
    """Refuse a design that ComBat cannot correct, if it is to run."""
    if uses_combat(settings, sheet):
        sheet.check_batches(protected)


def correct_cohort(
    cohort: Cohort,
    settings: Correction,
    *,
    preset: str,
    protected: tuple[str, ...],
    excluded: pd.DataFrame | None,
    features: pd.DataFrame | None,
    progress: Progress,
) -> CorrectedValues:
    """Choose the bins and any automatic width, and correct each region that keeps enough bins.

    The design must have passed `check_design`.
    """
    sheet = cohort.sheet
    if excluded is not None:
        chroms = set(map(bare_name, excluded["chrom"]))
        if chroms and chroms.isdisjoint(map(bare_name, cohort.sizes)):
            raise InputError("The intervals to exclude name none of the maps' chromosomes.")
    combat = _combat(sheet, settings, protected)
    regions = []
    skipped = list(cohort.skipped)
    for counts in cohort.parts:
        on_bins = None if features is None else features_on(features, counts.bands)
        kept = kept_bins(counts, sheet, settings, excluded=excluded, features=on_bins)
        if kept.sum() > 1:
            region = RegionCorrection(counts, kept, settings, combat=combat, features=on_bins)
            regions.append(region)
        else:
            skipped.append(f"{counts.bands.region} has no bins that every batch covers.")
    if not regions:
        raise InputError(f"{skipped[-1]} Lower the least coverage, or exclude less.")
    width_curve = None
    if settings.width == "auto":
        largest = max(regions, key=lambda region: region.kept.sum())
        width, width_curve = choose_width(
            largest.counts,
            sheet,
            kept=largest.kept,
            n_bands=largest.n_bands,
            progress=portion(progress, 0, 0.15),
        )
        settings = _with_width(settings, width)
        regions = [replace(region, settings=settings) for region in regions]
    parts = tuple(region.counts for region in regions)
    cohort = replace(cohort, parts=parts, skipped=tuple(skipped))
    done = _run(cohort, regions, preset, portion(progress, 0.15, 1))
    return replace(done, protected=protected, width_curve=width_curve)


def uncorrected(corrected: CorrectedValues, progress: Progress = silent) -> CorrectedValues:
    """Rebuild what a correction started from: the same bins, logs and smoothing, and no more."""
    settings = replace(
        corrected.settings, method="bnbc", bin_bias=False, quantile=False, combat=False, leave=False
    )
    parts = zip(corrected.cohort.parts, corrected.parts, strict=True)
    regions = [RegionCorrection(counts, part.kept, settings) for counts, part in parts]
    return _run(corrected.cohort, regions, corrected.preset, progress)


def corrected_again[Values: CorrectedValues](
    corrected: Values, cohort: Cohort, progress: Progress
) -> Values:
    """Repeat the same BNBC on the same bins, for other counts of the same samples."""
    settings = corrected.settings
    check_design(cohort.sheet, settings, corrected.protected)
    combat = _combat(cohort.sheet, settings, corrected.protected)
    regions = [
        RegionCorrection(counts, part.kept, settings, combat=combat)
        for counts, part in zip(cohort.parts, corrected.parts, strict=True)
    ]
    done = _run(cohort, regions, corrected.preset, progress)
    made = {name: getattr(done, name) for name in ("parts", "tally", "decay", "biases")}
    return replace(corrected, cohort=cohort, **made)


def _combat(sheet: Sheet, settings: Correction, protected: Sequence[str]) -> ComBat | None:
    if not uses_combat(settings, sheet):
        return None
    return ComBat(
        sheet.codes("batch"),
        sheet.model_matrix(protected).to_numpy(),
        mean_only=settings.mean_only,
        leave=settings.leave,
        min_cells=settings.min_cells,
    )


def _with_width(settings: Correction, width: int) -> Correction:
    """Put the width that was chosen in place of "auto". A width of 0 switches smoothing off."""
    if width == 0:
        return replace(settings, width=Correction.width, smoother="none")
    if settings.smoother == "none":
        return replace(settings, width=width, smoother="box")
    return replace(settings, width=width)


def _run(
    cohort: Cohort, regions: list[RegionCorrection], preset: str, progress: Progress
) -> CorrectedValues:
    costs = np.cumsum([0, *(region.n_bands * len(region.kept) for region in regions)])
    parts = []
    tallies = []
    sums = []
    biases = []
    for k, region in enumerate(regions):
        interval = region.counts.bands.region
        start, end = costs[k : k + 2] / costs[-1]
        step = portion(progress, start, end, f"{interval.chrom}: ")
        if region.settings.removes_bin_bias:
            biases.append(bin_biases(region.counts.bands, region.kept, portion(step, 0, 0.3)))
            region = replace(region, biases=biases[-1])
            step = portion(step, 0.3, 1)
        part, band_tallies, band_sums = region.run(step)
        parts.append(part)
        tallies.append(tally_table(interval, band_tallies))
        sums.append(band_sums)
    tally = pd.concat(tallies, ignore_index=True)
    return CorrectedValues(
        cohort=cohort,
        parts=tuple(parts),
        preset=preset,
        settings=regions[0].settings,
        tally=tally,
        biases=tuple(biases),
        decay=decay_table(tally, np.concatenate(sums), cohort),
    )
