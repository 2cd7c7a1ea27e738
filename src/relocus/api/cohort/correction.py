"""Band-wise normalization and batch correction (BNBC; Fletez-Brant et al.), and its baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import bare_name
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.intervals import paint
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.baselines import balanceable, features_on, read_features
from relocus.core.normalize.cohort.combat import ComBat
from relocus.core.normalize.cohort.hicrep import choose_width
from relocus.core.normalize.cohort.steps import Steps
from relocus.core.normalize.coverage import well_covered
from relocus.core.pipeline.cohort_counts import Cohort, Counts, read_cohort
from relocus.core.read.intervals import read_intervals
from relocus.core.read.sheet import SheetSource, read_sheet
from relocus.core.read.tables import Source
from relocus.core.settings import Correction, Preset
from relocus.results.cohort.corrected import TALLIES, Corrected, uses_combat

_DECAY_POINTS = 40

Samples: TypeAlias = SheetSource | Cohort


@takes_client
def correct(
    samples: Samples,
    regions: str | Sequence[str] | None = None,
    resolution: int | str | None = None,
    *,
    preset: Preset = "default",
    protect: str | Sequence[str] = (),
    exclude: Source | None = None,
    features: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    **options: Any,
) -> Corrected:
    """Make a cohort's maps comparable cell by cell, and remove their batch effects.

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
    Quantile normalization gives every sample the same decay with distance, even where the
    difference is biological. The values are for comparing samples, not cells: they are not
    balanced.
    """
    settings = Correction.from_preset(preset, **options)
    sheet = samples.sheet if isinstance(samples, Cohort) else read_sheet(samples)
    protected = _protected(sheet, settings, [protect] if isinstance(protect, str) else protect)
    combat = _combat(sheet, settings, protected)
    if (features is None) == (settings.method == "hicnorm"):
        raise InputError("HiCNorm, and no other method, takes a table of bin features.")
    table = None if features is None else read_features(features)
    excluded = None if exclude is None else read_intervals(exclude)
    cohort = _counts(samples, sheet, regions, resolution, settings, portion(progress, 0, 0.3))
    named = set() if excluded is None else set(map(bare_name, excluded["chrom"]))
    if named and named.isdisjoint(map(bare_name, cohort.sizes)):
        raise InputError("The intervals to exclude name none of the maps' chromosomes.")
    jobs = []
    skipped = list(cohort.skipped)
    for counts in cohort.parts:
        own = None if table is None else features_on(table, counts.bands)
        if (kept := _kept(counts, sheet, settings, excluded, own)).sum() > 1:
            jobs.append(Steps(counts, kept, settings, combat, own))
        else:
            skipped.append(f"{counts.bands.region} has no bins that every batch covers.")
    if not jobs:
        raise InputError(f"{skipped[-1]} Lower the least coverage, or exclude less.")
    curve = None
    if settings.width == "auto":
        largest = max(jobs, key=lambda job: job.kept.sum())
        step = portion(progress, 0.3, 0.4)
        width, curve = choose_width(largest.counts, sheet, largest.kept, largest.n_bands, step)
        smoother: Any = settings.smoother.replace("none", "box") if width else "none"
        settings = replace(settings, width=width or Correction.width, smoother=smoother)
        jobs = [replace(job, settings=settings) for job in jobs]
    cohort = replace(cohort, parts=tuple(job.counts for job in jobs), skipped=tuple(skipped))
    done = _run(cohort, jobs, preset, portion(progress, 0.4, 1))
    return replace(done, protected=protected, width_curve=curve)


def uncorrected(corrected: Corrected, progress: Progress = silent) -> Corrected:
    """The same bins, logs and smoothing, with nothing else done: what correction starts from."""
    settings = replace(corrected.settings, method="bnbc", quantile=False, combat=False, leave=False)
    parts = zip(corrected.cohort.parts, corrected.parts, strict=True)
    jobs = [Steps(counts, part.kept, settings) for counts, part in parts]
    return _run(corrected.cohort, jobs, corrected.preset, progress)


def corrected_again(corrected: Corrected, cohort: Cohort, progress: Progress) -> Corrected:
    """The same BNBC on the same bins, for other counts of the same samples."""
    settings = corrected.settings
    combat = _combat(cohort.sheet, settings, corrected.protected)
    parts = zip(cohort.parts, corrected.parts, strict=True)
    jobs = [Steps(counts, part.kept, settings, combat) for counts, part in parts]
    done = _run(cohort, jobs, corrected.preset, progress)
    return replace(done, protected=corrected.protected, width_curve=corrected.width_curve)


def _run(cohort: Cohort, jobs: list[Steps], preset: str, progress: Progress) -> Corrected:
    costs = np.cumsum([0, *(job.n_bands * len(job.kept) for job in jobs)])
    parts = []
    tallies = []
    sums = []
    for k, job in enumerate(jobs):
        region = job.counts.bands.region
        start, end = costs[k : k + 2] / costs[-1]
        part, counted, summed = job.run(portion(progress, start, end, f"{region.chrom}: "))
        bands = pd.DataFrame({"region": str(region), "band": range(len(counted))})
        parts.append(part)
        tallies.append(bands.join(pd.DataFrame(counted, columns=TALLIES)))
        sums.append(summed)
    tally = pd.concat(tallies, ignore_index=True)
    decay = _decay(tally, np.concatenate(sums), cohort.sheet, cohort.resolution)
    return Corrected(cohort, tuple(parts), preset, jobs[0].settings, tally, decay)


def _protected(sheet: Sheet, settings: Correction, names: Sequence[str]) -> tuple[str, ...]:
    condition = ["condition"] * (settings.protect_condition and "condition" in sheet.table)
    columns = [sheet.column(name) for name in (*condition, *names)]
    if any(column.name == "batch" for column in columns):
        raise InputError("The batch cannot be protected. To keep its effect, switch ComBat off.")
    return tuple(dict.fromkeys(column.name for column in columns if column.nunique() > 1))


def _combat(sheet: Sheet, settings: Correction, protected: Sequence[str]) -> ComBat | None:
    if not uses_combat(settings, sheet):
        return None
    sheet.check_batches(protected)
    options = {name: getattr(settings, name) for name in ("mean_only", "leave", "min_cells")}
    return ComBat(sheet.codes("batch"), sheet.model_matrix(protected).to_numpy(), **options)


def _counts(
    samples: Samples,
    sheet: Sheet,
    regions: str | Sequence[str] | None,
    resolution: int | str | None,
    settings: Correction,
    progress: Progress,
) -> Cohort:
    if not isinstance(samples, Cohort):
        bands = settings.bands and settings.bands + 2 * settings.reach
        return read_cohort(
            sheet, regions, resolution, bands=bands, arms=settings.arms, progress=progress
        )
    if regions or resolution:
        raise InputError("These counts are already read. Give the regions to read_cohort.")
    return samples


def _kept(
    counts: Counts,
    sheet: Sheet,
    settings: Correction,
    excluded: pd.DataFrame | None,
    features: np.ndarray | None,
) -> np.ndarray:
    raw = counts.bands
    kept = raw.kept.copy() if features is None else ~np.isnan(features[:, 0])
    if settings.min_coverage:  # by batch: one shallow sample would drop bins by chance alone
        for batch in sheet.table.groupby("batch").indices.values():
            coverage = counts.coverage[batch].sum(axis=0)
            kept &= well_covered(coverage, coverage > 0, settings.min_coverage)
    if settings.method == "ice-oe":
        kept &= balanceable(counts.bands, kept)
    if excluded is not None:
        kept &= paint(excluded, raw.region.chrom, raw.bins * raw.resolution, raw.resolution, 0) == 0
    return kept


def _decay(tally: pd.DataFrame, sums: np.ndarray, sheet: Sheet, resolution: int) -> pd.DataFrame:
    bands = tally["band"].to_numpy()
    known = (tally["corrected"] + tally["uncorrected"]).to_numpy()
    kept = known + (tally["empty"] + tally["masked"]).to_numpy()
    edges = np.geomspace(1, bands.max() + 1, _DECAY_POINTS, endpoint=False).astype(int)
    ranges = np.searchsorted(edges, bands, side="right")
    tables = []
    for rows in (ranges == each for each in np.unique(ranges[(known > 0) & (bands > 0)])):
        reads, before, after = sums[rows].sum(axis=0)
        separation = round(np.average(bands[rows], weights=kept[rows]) * resolution)
        means = {"before": before / known[rows].sum(), "after": after / known[rows].sum()}
        place = {"sample": sheet.samples, "separation": separation}
        tables.append(pd.DataFrame(place | {"reads": reads / kept[rows].sum()} | means))
    if not tables:
        raise InputError(
            "No cell off the diagonal could be corrected: no band has enough cells with reads. Use "
            "a longer region, or a coarser resolution if the maps are sparse."
        )
    return pd.concat(tables, ignore_index=True)
