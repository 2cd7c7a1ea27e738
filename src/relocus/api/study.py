"""Any number of conditions in one frame: a time course, cell types, or single cells."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from relocus.api.announcements import describe_input
from relocus.api.radial import radial_step
from relocus.api.rotate import oriented_frames
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import check_apart
from relocus.core.base.input_files import input_files, notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, portion, silent
from relocus.core.model.analysis import Analysis
from relocus.core.model.design import Design, all_contrasts
from relocus.core.model.left_out import LeftOut
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.cell_inputs import CellReader, holds_cells, usable_cells
from relocus.core.pipeline.driver import Recipe, Run, analyse
from relocus.core.pipeline.frames import Fitting
from relocus.core.pipeline.individual_inputs import IndividualsReader, individuals_of
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import maps_by_condition
from relocus.core.read.regions import RegionList, region_texts
from relocus.core.read.samples import Samples, design_of, sample_sheet
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings.comparison import Reconstruction, Search
from relocus.core.settings.keywords import ComparisonOptions, options_for, takes_options
from relocus.core.settings.options import SEED, checked_seed
from relocus.core.stats.cohort.groups import model_groups
from relocus.results.study import Study

MAX_CONDITIONS = 40


@takes_options(Reconstruction, Search)
@takes_client
@notes_inputs
def study(
    samples: Samples,
    regions: RegionList | None = None,
    resolution: int | str | None = None,
    *,
    contrasts: Sequence[Sequence[str]] = (),
    by: str | None = None,
    scool: PathLike | None = None,
    seed: int = SEED,
    exclude: Source | None = None,
    orient: Source | None = None,
    radial: bool = False,
    memory: int | str | None = None,
    resume: PathLike | None = None,
    keep_parts: bool = False,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Unpack[ComparisonOptions],
) -> Study:
    """Build a structure for each condition in one frame, and find the regions that moved.

    Parameters
    ----------
    samples
        A sheet or a table with ``path`` and ``condition``, and perhaps ``sample``, ``time``,
        ``individual`` and ``batch``. Or a mapping from each condition to its map or maps.
    contrasts
        Pairs of conditions, each with its reference first. By default, each against the first.
        Any difference among all, and a trend in time, are tested too, with one q over everything.
    by
        Another column of the sheet that gives the conditions.
    scool
        The file of single cells that the sheet's rows name. The sheet then needs no paths.
    regions, resolution, exclude, orient, radial, memory, resume, keep_parts, client, announce
        These are as for `relocus.compare`.
    options
        Any setting of `relocus.core.settings.Reconstruction` or `relocus.core.settings.Search`.
    """
    seed = checked_seed(seed)
    building = Reconstruction.from_preset("default", **options_for(Reconstruction, options))
    search = Search.from_preset("default", **options_for(Search, options))
    named = region_texts(regions)
    design, sources, sheet, reader_of, left_out = _planned(samples, by, scool)
    _check(design, building, search)
    if radial and reader_of is CellReader:
        raise InputError("Single cells give no radial positions. Pool them into maps for that.")
    add_radial = radial_step(design, sources, exclude, progress, is_wanted=radial)
    source = _absolute(samples), _absolute(scool), by or ""
    fitting = Fitting("default", building, seed)
    recipe = Recipe("default", search, seed, fitting, all_contrasts(design, contrasts))
    run = Run(describe_input, memory, resume, keep_parts, progress, announce)
    if sheet and reader_of is not CellReader and _has_batches(design):
        track = None if orient is None else TrackFile(orient)  # a bad one is refused at once
        analysis = _of_batches(sheet, design, named, resolution, exclude, recipe, run)
        if track:
            frames = oriented_frames(analysis.frames, track)
            analysis = replace(analysis, frames=tuple(frames))
        return Study(add_radial(analysis), source=source).with_inputs(sheet.inputs)
    reader = reader_of(design, named or None, resolution, building, exclude=exclude, orient=orient)
    reader.left_out += left_out
    check_apart(reader.regions)
    recipe = replace(recipe, fitting=replace(fitting, must_orient=len(reader.regions) == 1))
    analysis = analyse(reader.inputs(are_named=bool(named)), recipe, run)
    return Study(add_radial(analysis), source=source).with_inputs(input_files(sheet))


def _planned(
    samples: Samples, by: str | None, scool: PathLike | None
) -> tuple[Design, list, Sheet | None, Any, tuple[LeftOut, ...]]:
    """Give the design, its maps and sheet, the kind of reader it needs, and what was left out."""
    if isinstance(samples, Mapping):
        if by is not None or scool is not None:
            raise InputError("A mapping names its conditions and their maps: by and scool do not.")
        design, sources = maps_by_condition(samples)
        return design, sources, None, partial(MapReader, sources=sources), ()
    sheet = sample_sheet(samples, by, scool)
    design = design_of(sheet)
    sources = design.samples["path"].tolist()
    if scool is not None or holds_cells(design):
        cells, dropped = usable_cells(sheet)
        return design_of(cells), sources, sheet, CellReader, sheet.left_out + dropped
    if _has_batches(design):
        if sheet.table["individual"].nunique() == 1:  # its libraries are then the replicates
            sheet = sheet.assign(individual=sheet.table["sample"])
        sheet.check_batches(["condition"])
        model_groups(sheet, design.conditions, held=["batch"])
    if not design.samples["individual"].is_unique and (groups := individuals_of(design)):
        return design, sources, sheet, partial(IndividualsReader, groups), sheet.left_out
    return design, sources, sheet, MapReader, sheet.left_out


def checked_design(
    samples: Samples, by: str | None = None, scool: PathLike | None = None
) -> Design:
    """Give the design that `study` would analyse, or refuse it as that would. No map is read."""
    design = _planned(samples, by, scool)[0]
    _check(design, Reconstruction(), Search())
    return design


def _absolute(path: object) -> str:
    return str(Path(path).expanduser().absolute()) if isinstance(path, str | os.PathLike) else ""


def _check(design: Design, building: Reconstruction, search: Search) -> None:
    count = len(design.conditions)
    if count > MAX_CONDITIONS:
        raise InputError(
            f"There are {count:,} conditions, and the limit is {MAX_CONDITIONS}. Samples of one "
            "kind should share a condition."
        )
    if count > 1 and (search.test == "shuffle" or not building.is_normalized):
        raise InputError(
            "A study needs equalized and smoothed maps, and a test of each locus. For the "
            "published recipe, compare two conditions."
        )
    if count > 1 and search.test == "replicates" and not design.has_replicates:
        raise InputError("The replicates test needs two or more maps in a condition.")


def _has_batches(design: Design) -> bool:
    return len(design.conditions) > 1 and design.samples["batch"].nunique() > 1


def _of_batches(
    sheet: Sheet,
    design: Design,
    regions: Sequence[str],
    resolution: int | str | None,
    exclude: Source | None,
    recipe: Recipe,
    run: Run,
) -> Analysis:
    """Correct the batches as a cohort's are, and analyse the conditions as its groups."""
    from relocus.api.cohort.correction import correct  # only such a study needs the cohort's code
    from relocus.api.cohort.groups import analyse_groups, resolution_for

    resolution = resolution_for(design, regions, resolution)
    correcting = portion(run.progress, 0, 0.2)
    corrected = correct(sheet, regions or None, resolution, exclude=exclude, progress=correcting)
    run.announce("\n".join(corrected.findings()))
    run = replace(run, progress=portion(run.progress, 0.2, 1))
    return analyse_groups(corrected, design.conditions, "condition", (), recipe, run)
