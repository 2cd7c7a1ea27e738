"""Compare a pair of structures with multiplexed FISH."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import pandas as pd

from relocus.core.base.assemblies import assembly_that_reaches, named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import find_chromosome, same_chromosome
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, silent
from relocus.core.features.fish.agreement import measure_agreement
from relocus.core.features.fish.probes import (
    Placed,
    expected_assembly,
    map_assembly,
    place,
)
from relocus.core.model.bins import Bins
from relocus.core.model.intervals import on_chromosome
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.model.traces import Lift, Spots
from relocus.core.read.chain import ChainFile
from relocus.core.read.tables import Source
from relocus.core.read.traces import read_spots
from relocus.core.settings import SEED, Imaging, checked_seed
from relocus.core.settings.keywords import ImagingOptions, takes_options
from relocus.results.fish import FishFit
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study, one_contrast


@takes_options(Imaging)
@notes_inputs
def compare_fish(
    result: Pair | Regions | Study,
    traces: Source,
    *,
    contrast: str | Sequence[str] | None = None,
    probes: Source | None = None,
    chain: PathLike | None = None,
    assembly: str | None = None,
    chrom: str | None = None,
    seed: int = SEED,
    progress: Progress = silent,
    **options: Unpack[ImagingOptions],
) -> FishFit:
    """Say how well each structure agrees with chromatin traces, beside a straight line.

    Parameters
    ----------
    result
        A pair, its regions, or a study. `Study.updated` gives the outcome to all its contrasts.
    traces
        A 4DN FOF-CT core table, pyHiM's ecsv, or a table of ``trace chrom start end x y z``.
    contrast
        For a study: the name of one, or its two conditions.
    probes
        For traces that only number their probes: a table of where those lie, or the region that
        they tile evenly, such as ``"chr21:20,000,032-21,950,032"``.
    chain
        A chain file that lifts the probes to the maps' assembly.
    assembly
        That of the probes, where the files offer several. It is required where they do not say,
        the maps' own is known, and there is no chain.
    chrom
        Needed only if the traces and the result share several chromosomes.
    options
        Any setting of `relocus.core.settings.Imaging`.

    Notes
    -----
    The intervals cover the choice of traces, not the noise in the maps. A structure is an average
    over cells, so it is not expected to look like any one trace.
    """
    result = one_contrast(result, contrast)
    frames = list(result.analysis.frames)
    settings = Imaging.from_preset("default", **options)
    stated = named_assembly(assembly or "")
    if assembly and not stated:
        raise InputError(f"The assembly {assembly!r} is not known. Name one like hg38 or mm10.")
    progress(0, "Reading the traces")
    chains = None if chain is None else ChainFile(chain)

    def lift_for(bins: Bins) -> Lift | None:
        return chains.lift(bins.chrom) if chains else None

    preferred = expected_assembly(frames[0].bins, lift_for(frames[0].bins))
    spots = read_spots(traces, probes, settings.unit, stated, preferred)
    index = _traced(result.pairs, spots, chrom)
    bins = frames[index].bins
    if not spots.assembly and not chain:
        last = on_chromosome(spots.table, bins.chrom)["end"].max()
        spots = replace(spots, assembly=assembly_that_reaches(bins.chrom, last, map_assembly(bins)))
    placed = place(spots, bins, lift_for(bins))
    source = "a table" if isinstance(traces, pd.DataFrame) else str(traces)
    agreement = measure_agreement(
        frames[index].structures,
        placed,
        settings,
        seed=checked_seed(seed),
        source=source,
        assembly=map_assembly(bins) if spots.assembly or chain else "",
        unit=spots.unit,
        progress=progress,
    )
    agreement = replace(agreement, left_out=_left_out(source, spots, placed))
    frames[index] = frames[index].annotated(fish=agreement)
    return FishFit(result.with_frames(frames), index)


def _left_out(source: str, spots: Spots, placed: Placed) -> tuple[LeftOut, ...]:
    """List what was left out as the spots were read, and then as they were placed."""
    omissions = Omissions(source, "spot")
    omissions.add_lines(placed.elsewhere, "they are on other chromosomes")
    omissions.add_lines(placed.ambiguous, "their trace has several for one probe")
    omissions.add_names(
        placed.dropped, "they do not lift, or lie where there are no loci", kind="probe"
    )
    omissions.add_names(placed.outside, "they lie outside the region", kind="probe")
    return *(replace(each, source=source) for each in spots.left_out), *omissions.left_out


def _traced(pairs: Sequence[Pair], spots: Spots, chrom: str | None) -> int:
    """Find the pair that the traces are of."""
    built = [pair.chrom for pair in pairs]
    traced = spots.table["chrom"].unique()
    wanted = [find_chromosome(chrom, built, "the result")] if chrom else built
    shared = [name for name in dict.fromkeys(wanted) if same_chromosome(name, traced)]
    if not shared:
        raise InputError(
            f"The traces are of {', '.join(traced[:30]) or 'nothing'}, and the structures of "
            f"{', '.join(wanted)}."
        )
    if len(shared) > 1:
        raise InputError(f"The traces cover {', '.join(shared)}. Name one chromosome to compare.")
    starts = spots.table["start"]
    on_it = [k for k, name in enumerate(built) if name == shared[0]]
    return max(on_it, key=lambda k: starts.between(pairs[k].starts[0], pairs[k].ends[-1]).sum())
