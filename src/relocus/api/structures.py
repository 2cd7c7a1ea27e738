"""Import two structures that another program made, as a `Pair` or as its regions."""

from collections.abc import Sequence
from typing import Unpack

from relocus.api.announcements import describe_input
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import listed
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, silent
from relocus.core.pipeline.driver import Recipe, Run, analyse
from relocus.core.pipeline.structure_inputs import StructureReader
from relocus.core.read.regions import Region, RegionList, region_text, region_texts
from relocus.core.read.structure_files import Model, StructureFiles
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings.comparison import Search
from relocus.core.settings.keywords import SearchOptions, takes_options
from relocus.core.settings.options import SEED, Preset, checked_seed
from relocus.results.pair import Pair
from relocus.results.regions import Regions


@takes_options()
@notes_inputs
def from_structures(
    a: Source,
    b: Source,
    region: Region | None = None,
    resolution: int | str | None = None,
    *,
    align: bool = True,
    models: Sequence[Model] = (None, None),
    bins: Source | None = None,
    labels: Sequence[str | None] = (None, None),
) -> Pair:
    """Pair two structures that another program made. Loci that either lacks are dropped.

    Parameters
    ----------
    a, b
        A multiMDS structure, 3dg, n3d, g3d, cmm, PDB, mmCIF or xyz file, or a table of
        ``chrom start end x y z``.
    region
        It may be left out if the structures share one chromosome.
    resolution
        One of a g3d file's; or, with ``region``, that of beads that have no positions.
    align
        Scale both to one size and lay the second over the first, mirrored if that fits better.
        Otherwise they are
        taken as aligned, as multiMDS writes them.
    models
        The homologue, model or chain of each, in files that have several: ``("mat", "pat")``.
    bins
        A BED with a row for each bead, for beads that have no positions. Without this or a region
        and resolution, such beads go by their numbers. A bead with one position takes the row
        that holds it.
    """
    region = region_text(region)
    files = StructureFiles(a, b, [region] if region else [], resolution, bins)
    if not region and len(files.chromosomes) > 1:
        raise InputError(f"Choose a region. The structures share {listed(files.chromosomes)}.")
    return Pair.of(StructureReader(files, align, models, labels).read(files.regions[0]))


@takes_options(Search)
@takes_client
@notes_inputs
def compare_structures(
    a: Source,
    b: Source,
    regions: RegionList | None = None,
    resolution: int | str | None = None,
    *,
    align: bool = True,
    models: Sequence[Model] = (None, None),
    bins: Source | None = None,
    labels: Sequence[str | None] = (None, None),
    preset: Preset | None = None,
    seed: int | None = None,
    track: Source | None = None,
    memory: int | str | None = None,
    resume: PathLike | None = None,
    keep_parts: bool = False,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Unpack[SearchOptions],
) -> Regions:
    """Run `from_structures` on each region, then `find_regions` in all of them together.

    The parameters are those of these two functions and of `compare`.
    """
    preset = preset or "default"
    search = Search.from_preset(preset, **options)
    recipe = Recipe(preset, search, SEED if seed is None else checked_seed(seed))
    named = region_texts(regions)
    reader = StructureReader(StructureFiles(a, b, named, resolution, bins), align, models, labels)
    inputs = reader.inputs(are_named=bool(named), track=None if track is None else TrackFile(track))
    run = Run(
        describe=describe_input,
        memory=memory,
        resume=resume,
        keep_parts=keep_parts,
        progress=progress,
        announce=announce,
    )
    return Regions(analyse(inputs, recipe, run))
