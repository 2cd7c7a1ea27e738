"""Compare the groups of a cohort as structures, against the variation among individuals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from relocus.api.announcements import describe_input
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, portion, silent
from relocus.core.model.analysis import Analysis
from relocus.core.model.design import Design
from relocus.core.model.omissions import Omissions
from relocus.core.normalize.cohort.depth import depth_ratio, thinned
from relocus.core.pipeline.cohort_correction import corrected_again
from relocus.core.pipeline.cohort_counts import regions_of
from relocus.core.pipeline.driver import Recipe, Run, analyse
from relocus.core.pipeline.frames import Fitting
from relocus.core.pipeline.group_inputs import group_inputs
from relocus.core.pipeline.map_inputs import choose_resolution
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.regions import RegionList, region_texts
from relocus.core.read.sheet import SheetSource, read_sheet, require_maps
from relocus.core.settings.comparison import Reconstruction, Search
from relocus.core.settings.keywords import ComparisonOptions, options_for, takes_options
from relocus.core.settings.options import SEED, checked_seed
from relocus.core.stats.cohort.groups import Groups, model_groups, two_levels
from relocus.results.cohort.cautions import thinning
from relocus.results.cohort.corrected import Corrected
from relocus.results.regions import Regions


@takes_options()
def plan(
    samples: SheetSource,
    a: str | None = None,
    b: str | None = None,
    by: str = "condition",
    regions: RegionList | None = None,
    resolution: int | str | None = None,
) -> int:
    """Refuse bad groups before any correction, and choose a resolution as for two maps."""
    sheet = read_sheet(samples)
    require_maps(sheet)
    design = sheet.design(
        by, model_groups(sheet, two_levels(sheet, a, b, by), by).design.conditions
    )
    return resolution_for(design, region_texts(regions), resolution)


def resolution_for(design: Design, regions: Sequence[str], wanted: int | str | None) -> int:
    maps = MapSet(open_maps(design.samples["path"].tolist(), regions or None, wanted))
    return choose_resolution(maps, design, regions_of(maps, regions or None), wanted)


@takes_options(Reconstruction, Search)
@takes_client
@notes_inputs
def compare(
    corrected: Corrected,
    a: str | None = None,
    b: str | None = None,
    *,
    by: str = "condition",
    regions: RegionList | None = None,
    seed: int = SEED,
    memory: int | str | None = None,
    resume: PathLike | None = None,
    keep_parts: bool = False,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Unpack[ComparisonOptions],
) -> Regions:
    """Build a structure for each of two groups, and find the regions that moved.

    Parameters
    ----------
    corrected
        What `correct` gave, with all bands.
    a, b, by
        The groups: two values in a column of the sheet. They may be left out if it has only two.
    regions
        By default, all that was corrected. A range within that is a window on it.
    memory, resume, keep_parts, client, announce
        These are as for `relocus.compare`.
    options
        Any setting of `relocus.core.settings.Reconstruction` or `relocus.core.settings.Search`.

    Notes
    -----
    Each individual counts once, whatever its replicates and depth. ComBat shrinks a batch effect,
    and what it leaves would add up over a locus's pixels. So the batches are in the model again,
    which also makes the null as wide as an unbalanced design needs. If one group is deeper, it is
    thinned and the correction is repeated: normalized, a shallow map has another shape.
    """
    if not isinstance(corrected, Corrected):
        raise InputError("compare takes what relocus.cohort.correct returns.")
    seed = checked_seed(seed)
    building = Reconstruction.from_preset("default", **options_for(Reconstruction, options))
    search = Search.from_preset("default", **options_for(Search, options))
    run = Run(
        describe=describe_input,
        memory=memory,
        resume=resume,
        keep_parts=keep_parts,
        progress=progress,
        announce=announce,
    )
    recipe = Recipe("default", search, seed, Fitting("default", building, seed))
    conditions = two_levels(corrected.sheet, a, b, by)
    return Regions(analyse_groups(corrected, conditions, by, region_texts(regions), recipe, run))


def analyse_groups(
    corrected: Corrected,
    conditions: Sequence[str],
    by: str,
    regions: Sequence[str],
    recipe: Recipe,
    run: Run,
) -> Analysis:
    """Fit and test any number of a corrected cohort's groups. A study with batches does this."""
    assert recipe.fitting is not None
    building = recipe.fitting.settings
    groups = _groups(corrected, conditions, by)
    steps = corrected.steps
    inputs = group_inputs(corrected, groups, building, steps, regions)  # it refuses before thinning
    means = groups.condition_means
    ratios = [max(depth_ratio(corrected.cohort, own - other) for other in means) for own in means]
    if max(ratios) > 1 and corrected.settings.method == "bnbc":
        shares = np.ones(len(corrected.sheet))
        for condition, ratio in enumerate(ratios):
            shares[groups.members(condition)] = 1 / ratio
        counts = thinned(corrected.cohort, shares, recipe.seed, portion(run.progress, 0, 0.02))
        again = corrected_again(corrected, counts, portion(run.progress, 0.02, 0.1))
        named = zip(conditions, ratios, strict=True)
        steps = ". ".join([steps, *(thinning(("", k), ratio) for k, ratio in named if ratio > 1)])
        inputs = group_inputs(again, groups, building, steps, regions)
        run = replace(run, progress=portion(run.progress, 0.1, 1))
    analysis = analyse(inputs, recipe, run)
    uncorrected = () if regions else corrected.cohort.skipped
    sheet = corrected.sheet
    omissions = Omissions(sheet.name, "sample")
    ungrouped = sheet.table["sample"][~groups.means.any(axis=0)]
    omissions.add_names(ungrouped, "they are in neither group")
    left_out = *sheet.left_out, *omissions.left_out
    frames = tuple(replace(each, left_out=each.left_out + left_out) for each in analysis.frames)
    return replace(analysis, frames=frames, skipped=uncorrected + analysis.skipped)


def _groups(corrected: Corrected, conditions: Sequence[str], by: str) -> Groups:
    sheet = corrected.sheet
    by = str(sheet.column(by).name)
    if not corrected.removed_batches:
        return model_groups(sheet, conditions, by, corrected.protected)
    if by == "batch":
        raise InputError("ComBat removed what tells the batches apart. Compare them without it.")
    groups = model_groups(sheet, conditions, by, ["batch", *corrected.protected])
    if by not in corrected.protected or corrected.settings.mean_only:
        return groups
    # ComBat scales the residuals down by this, but not the difference that it protects.
    shrunk = 1 - sheet.table["batch"].nunique() / len(sheet)
    widened = groups.design.covariance_of_means / shrunk
    return replace(groups, design=replace(groups.design, mean_covariance=widened))
