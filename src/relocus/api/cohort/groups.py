"""Compare two groups of a cohort as structures, against the variation among individuals."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from relocus.api.announcements import describe_input
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, portion, silent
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
from relocus.core.stats.cohort.groups import Groups, two_groups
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
    design = sheet.design(by, two_groups(sheet, a, b, by).design.conditions)
    regions = region_texts(regions) or None
    maps = MapSet(open_maps(design.samples["path"].tolist(), regions, resolution))
    return choose_resolution(maps, design, regions_of(maps, regions), resolution)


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
    groups = _groups(corrected, a, b, by)
    steps = corrected.steps
    texts = region_texts(regions)
    inputs = group_inputs(corrected, groups, building, steps, texts)  # it refuses before thinning
    ratio = depth_ratio(corrected.cohort, groups.difference)
    if ratio != 1 and corrected.settings.method == "bnbc":
        deeper = groups.members(1 if ratio > 1 else 0)
        shares = np.where(deeper, min(ratio, 1 / ratio), 1)
        counts = thinned(corrected.cohort, shares, seed, portion(progress, 0, 0.02))
        again = corrected_again(corrected, counts, portion(progress, 0.02, 0.1))
        first, second = groups.design.conditions
        steps = f"{steps}. {thinning((first, second), ratio)}"
        inputs = group_inputs(again, groups, building, steps, texts)
        progress = portion(progress, 0.1, 1)
    run = Run(
        describe=describe_input,
        memory=memory,
        resume=resume,
        keep_parts=keep_parts,
        progress=progress,
        announce=announce,
    )
    recipe = Recipe("default", search, seed, Fitting("default", building, seed))
    analysis = analyse(inputs, recipe, run)
    uncorrected = () if texts else corrected.cohort.skipped
    sheet = corrected.sheet
    omissions = Omissions(sheet.name, "sample")
    ungrouped = sheet.table["sample"][~groups.means.any(axis=0)]
    omissions.add_names(ungrouped, "they are in neither group")
    left_out = *sheet.left_out, *omissions.left_out
    frames = tuple(replace(each, left_out=each.left_out + left_out) for each in analysis.frames)
    return Regions(replace(analysis, frames=frames, skipped=uncorrected + analysis.skipped))


def _groups(corrected: Corrected, a: str | None, b: str | None, by: str) -> Groups:
    sheet = corrected.sheet
    by = str(sheet.column(by).name)
    if not corrected.removed_batches:
        return two_groups(sheet, a, b, by, corrected.protected)
    if by == "batch":
        raise InputError("ComBat removed what tells the batches apart. Compare them without it.")
    groups = two_groups(sheet, a, b, by, ["batch", *corrected.protected])
    if by not in corrected.protected or corrected.settings.mean_only:
        return groups
    # ComBat scales the residuals down by this, but not the difference that it protects.
    shrunk = 1 - sheet.table["batch"].nunique() / len(sheet)
    widened = groups.design.null_contrasts / shrunk**0.5
    return replace(groups, design=replace(groups.design, null_contrasts=widened))
