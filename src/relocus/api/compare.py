"""The whole analysis, from files to regions, over any number of chromosomes."""

import logging
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from relocus.api.find_regions import call_regions, find_regions
from relocus.core.base.digests import bytes_held
from relocus.core.base.errors import InputError, NoRoomError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import Interval, check_apart
from relocus.core.base.jobs import LongJob, LongJobs
from relocus.core.base.memory import parse_memory
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, silent
from relocus.core.fit.imported import pair_of
from relocus.core.pipeline.chromosome_task import READING, ChromosomeTask
from relocus.core.read.map_sets import Paths
from relocus.core.read.structure_files import Structures
from relocus.core.read.tables import Source
from relocus.core.stats.region_test import Candidates
from relocus.core.store.parts import Parts
from relocus.results.regions import Regions

_EVEN_BINS = 1000  # where the time spent on pixels equals that spent on loci


@takes_client
def compare(
    a: Paths,
    b: Paths,
    regions: str | Sequence[str] | None = None,
    resolution: int | str | None = None,
    *,
    memory: int | str | None = None,
    resume: PathLike | None = None,
    keep_parts: bool = False,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Any,
) -> Regions:
    """`reconstruct` each region, in parallel, then `find_regions` in all of them together.

    Parameters
    ----------
    regions
        By default every main chromosome of both maps. One that fails is listed in the result's
        ``skipped``, and the rest go on. One that was named and is bad input is an error.
    memory
        Such as ``"8GB"``: the most that the chromosomes may take. By default, what is free.
    resume
        A folder for each finished chromosome, from which the same call goes on after a break.
    keep_parts
        Leave those files there, even when no chromosome has failed.
    client
        A Dask client, a scheduler's address or a scheduler file, to run on.
    announce
        Is given each region's depth, sparsity, decay and masked bins before it is fitted, and a
        line when it ends.
    options
        Those of `reconstruct` and of `find_regions`.
    """
    budget = None if memory is None else parse_memory(memory)
    named = [regions] if isinstance(regions, str) else list(regions or ())
    task = ChromosomeTask(a, b, named or None, resolution, options)
    builder = task.builder
    parts = None
    check_apart(builder.regions)
    if resume is not None and builder.regions[1:]:
        parts = Parts(Path(resume).expanduser(), task.identity())
    found, errors = _run(task, parts, budget, bool(named), progress, announce)
    if not found:
        raise next(iter(errors.values()))
    regions_found = replace(
        call_regions(found, builder.preset, task.search, builder.seed),
        skipped=tuple(_reason(name, error) for name, error in errors.items()),
        failed=tuple(name for name, error in errors.items() if not _is_bad_input(error)),
    )
    if parts and not (keep_parts or regions_found.failed):
        parts.remove()
    return regions_found


def _run(
    task: ChromosomeTask,
    parts: Parts | None,
    budget: int | None,
    are_named: bool,
    progress: Progress,
    announce: Announce,
) -> tuple[list[Candidates], dict[str, Exception]]:
    """What was found and what went wrong, each in the order of the regions."""
    earlier = parts.load() if parts else {}
    task.known, jobs = frozenset(earlier), _jobs(task, list(earlier.values()))
    held = bytes_held(list(earlier.values()))
    running = LongJobs(task, jobs, progress, announce, budget, held, task.files)
    found: dict[LongJob, Candidates] = {}
    errors: dict[LongJob, Exception] = {}
    with closing(running.outcomes()) as outcomes:
        for job, outcome in outcomes:
            if isinstance(outcome, InputError) and are_named:
                raise outcome
            if isinstance(outcome, Exception):
                errors[job] = _explained(job.name, outcome, are_several=bool(jobs[1:]))
                said = "was skipped" if _is_bad_input(outcome) else "FAILED"
            else:
                key, new = outcome
                found[job] = new or earlier[key]
                said = "finished" if new else "was resumed"
                if parts and new:
                    _keep(parts, key, new, announce)
            if jobs[1:]:
                why = f" {errors[job]}" if job in errors else ""
                announce(f"{job.name} {said} ({running.status}).{why}")
    failures = {job.name: errors[job] for job in jobs if job in errors}
    return [found[job] for job in jobs if job in found], failures


def _jobs(task: ChromosomeTask, earlier: list[Candidates]) -> list[LongJob]:
    regions = task.builder.regions
    size = task.builder.resolution
    maps = task.builder.maps
    chroms = [region.chrom for region in regions]
    finished = {each.pair.origin.contacts.region for each in earlier if each.pair.origin}

    def job(region: Interval) -> LongJob:
        name = region.chrom if chroms.count(region.chrom) == 1 else str(region)
        bins = (region.end - region.start) / size
        share = READING if maps.on_bin_edges(region, size) in finished else 1
        cost = share * bins * (bins + _EVEN_BINS)
        return LongJob(name, region, task.memory_needed(region), cost)

    return list(map(job, regions))


def _keep(parts: Parts, key: str, found: Candidates, announce: Announce) -> None:
    try:
        parts.save(key, found)
    except (InputError, OSError) as error:  # the run itself does not need the file
        announce(f"{found.pair.chrom} could not be kept for resuming. {error}")


def _is_bad_input(error: Exception) -> bool:
    """Such a chromosome would be left out of any run. Another might pass the next time."""
    return isinstance(error, InputError) and not isinstance(error, NoRoomError)


def _explained(name: str, error: Exception, *, are_several: bool) -> Exception:
    if isinstance(error, MemoryError):
        return NoRoomError(f"{name} ran out of memory. Free some, or use a coarser resolution.")
    if are_several and not isinstance(error, InputError):
        logging.getLogger("relocus").error("%s failed", name, exc_info=error)
    return error


def _reason(name: str, error: Exception) -> str:
    if not isinstance(error, InputError):
        return f"{name} failed inside Relocus: {error!r}."
    return str(error) if re.search(rf"\b{re.escape(name)}\b", str(error)) else f"{name}: {error}"


@takes_client
def compare_structures(
    a: Source,
    b: Source,
    regions: str | Sequence[str] | None = None,
    resolution: int | str | None = None,
    *,
    bins: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    announce: Announce = str,
    **options: Any,
) -> Regions:
    """`from_structures` for each region, then `find_regions` in all of them together.

    The parameters are those of `compare`, and the options those of the two functions.
    """
    pairing = {name: options.pop(name) for name in ("align", "models", "labels") if name in options}
    regions = [regions] if isinstance(regions, str) else regions or ()
    files = Structures(a, b, regions, resolution, bins)
    pairs = []
    skipped = []
    for region in files.regions:
        try:
            pairs.append(pair_of(files, region, **pairing))
            announce(f"{pairs[-1].chrom}: {len(pairs[-1].starts):,} loci in both structures.")
        except InputError as error:
            skipped.append(str(error))
    if not pairs or (regions and skipped):
        raise InputError(skipped[0])
    return replace(find_regions(pairs, progress=progress, **options), skipped=tuple(skipped))
