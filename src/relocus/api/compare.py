"""Run the whole analysis, from maps to regions, over any number of chromosomes."""

from collections.abc import Sequence
from typing import Unpack

from relocus.api.announcements import describe_input
from relocus.api.radial import radial_step
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import check_apart
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, silent
from relocus.core.pipeline.driver import Recipe, Run, analyse
from relocus.core.pipeline.frames import Fitting
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import Maps, given_maps
from relocus.core.read.regions import RegionList, region_texts
from relocus.core.read.tables import Source
from relocus.core.settings.comparison import Reconstruction, Search
from relocus.core.settings.keywords import ComparisonOptions, options_for, takes_options
from relocus.core.settings.options import SEED, Preset, checked_seed
from relocus.results.regions import Regions


@takes_options(Reconstruction, Search)
@takes_client
@notes_inputs
def compare(
    a: Maps,
    b: Maps,
    regions: RegionList | None = None,
    resolution: int | str | None = None,
    *,
    preset: Preset = "default",
    seed: int = SEED,
    labels: Sequence[str | None] = (None, None),
    exclude: Source | None = None,
    similarity_weights: Source | None = None,
    orient: Source | None = None,
    radial: bool = False,
    memory: int | str | None = None,
    resume: PathLike | None = None,
    keep_parts: bool = False,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Unpack[ComparisonOptions],
) -> Regions:
    """Run `reconstruct` on each region, in parallel, then `find_regions` in all of them together.

    Parameters
    ----------
    regions
        By default every main chromosome of both maps. One that fails is listed in the result's
        ``skipped``, and the rest go on. One that was named and is bad input is an error.
    preset, labels, exclude, similarity_weights, orient
        These are as for `reconstruct`.
    radial
        Add to each region its move toward or from the lamina, as `nucleus` measures it. The maps
        must be genome-wide, with their trans contacts.
    memory
        Such as ``"8GB"``: the most that the chromosomes may take. By default, what is free.
    resume
        A folder for each finished chromosome, from which the same call goes on after a break.
    keep_parts
        Leave those files there, even when no chromosome has failed.
    client
        A Dask client, a scheduler's address or a scheduler file, to run on.
    announce
        This is given each region's depth, sparsity, P(s) and masked bins before it is fitted,
        and a line when it ends.
    options
        Any setting of `relocus.core.settings.Reconstruction` or `relocus.core.settings.Search`.
    """
    seed = checked_seed(seed)
    building = Reconstruction.from_preset(preset, **options_for(Reconstruction, options))
    search = Search.from_preset(preset, **options_for(Search, options))
    named = region_texts(regions)
    design, sources = given_maps(a, b, labels)
    reader = MapReader(
        design,
        named or None,
        resolution,
        building,
        sources=sources,
        exclude=exclude,
        similarity_weights=similarity_weights,
        orient=orient,
    )
    check_apart(reader.regions)
    add_radial = radial_step(design, reader.maps.files, exclude, progress, is_wanted=radial)
    fitting = Fitting(preset, building, seed, must_orient=len(reader.regions) == 1)
    run = Run(
        describe=describe_input,
        memory=memory,
        resume=resume,
        keep_parts=keep_parts,
        progress=progress,
        announce=announce,
    )
    inputs = reader.inputs(are_named=bool(named))
    return Regions(add_radial(analyse(inputs, Recipe(preset, search, seed, fitting), run)))
