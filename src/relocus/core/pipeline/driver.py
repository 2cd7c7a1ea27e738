"""The one driver: it reads, fits and searches every input, and calls regions over all of them.

Maps, structures made by another program, a cohort's groups and saved results all come through
here, so each runs its chromosomes in parallel, within a budget, on threads or Dask, and resumes.
"""

import logging
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from relocus.core.base.digests import bytes_held, code_version, digest
from relocus.core.base.errors import InputError, NoRoomError
from relocus.core.base.genome import Interval
from relocus.core.base.memory import parse_memory
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Announce, Progress, portion, silent
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.design import Contrast
from relocus.core.pipeline.budget import memory_of_more_resamples
from relocus.core.pipeline.frames import Fitting, fitted_frame
from relocus.core.pipeline.inputs import Built, Input, Inputs, Reads
from relocus.core.pipeline.scheduler import LongJob, LongJobs
from relocus.core.settings.comparison import Search
from relocus.core.stats.calling import call_regions
from relocus.core.stats.region_test import run_tests
from relocus.core.store.parts import Parts

_READING = 0.1  # its share of a job's time
_FITTING = 0.2
_EVEN_BINS = 1000  # where the time spent on pixels equals that spent on loci
_ARITHMETIC = ("numpy", "scipy", "numba", "pandas")


@dataclass(frozen=True)
class Recipe:
    """All settings of an analysis. ``fitting`` is needed only where an input gives reads.

    Without ``contrasts``, the last condition is tested against the first.
    """

    preset: str
    search: Search
    seed: int
    fitting: Fitting | None = None
    contrasts: tuple[Contrast, ...] | None = None


@dataclass(frozen=True)
class Run:
    """How an analysis is run. None of this changes its result.

    Attributes
    ----------
    describe
        This puts what was read into words, which are announced before it is fitted or searched.
    memory, resume, keep_parts, progress, announce
        These are as for `relocus.compare`.
    """

    describe: Callable[[Reads | Built], str] | None = None
    memory: int | str | None = None
    resume: PathLike | None = None
    keep_parts: bool = False
    progress: Progress = silent
    announce: Announce = str


@dataclass(frozen=True)
class _Task:
    """The analysis of one input, as a job that any executor can run.

    ``known`` has the keys of the inputs whose frames are at hand. It is None if no parts are kept.
    """

    recipe: Recipe
    describe: Callable[[Reads | Built], str] | None
    known: frozenset[str] | None

    def __call__(
        self, given: Input, progress: Progress, announce: Announce
    ) -> tuple[str, Frame | None]:
        """Give the key of what was read, and its tested frame unless that key is known.

        Reading again takes far less than hashing a deep map would, and misses no change.
        """
        data = given.read(portion(progress, 0, _READING))
        key = "" if self.known is None else digest(data)
        if self.known and key in self.known:
            return key, None
        if self.describe:
            announce(self.describe(data))
        done = 0.0
        if isinstance(data, Reads):
            assert self.recipe.fitting is not None
            done = _READING + _FITTING
            data = Built(fitted_frame(data, self.recipe.fitting, portion(progress, _READING, done)))
        step = portion(progress, done, 1)
        recipe = self.recipe
        tests = run_tests(
            data.frame, recipe.search, recipe.seed, step, data.track, recipe.contrasts
        )
        return key, replace(data.frame, tests=tests)


def analyse(inputs: Inputs, recipe: Recipe, run: Run) -> Analysis:
    """Analyse every input, and call the regions. If all inputs fail, the first error is raised."""
    parts = None
    if run.resume is not None and len(inputs.each) > 1:
        software = code_version(), *map(version, _ARITHMETIC)
        parts = Parts(Path(run.resume).expanduser(), digest(software, recipe, inputs.identity))
    frames, errors = _run_jobs(inputs, recipe, run, parts)
    if not frames:
        raise next(iter(errors.values()))
    analysis = replace(
        call_regions(frames, recipe.preset, recipe.search, recipe.seed),
        skipped=tuple(_reason(name, error) for name, error in errors.items()),
        failed=tuple(name for name, error in errors.items() if not _is_bad_input(error)),
    )
    if parts and not (run.keep_parts or analysis.failed):
        parts.remove()
    return analysis


def _run_jobs(
    inputs: Inputs, recipe: Recipe, run: Run, parts: Parts | None
) -> tuple[list[Frame], dict[str, Exception]]:
    """Give the tested frames, and the errors by name, each in the order of the inputs."""
    budget = None if run.memory is None else parse_memory(run.memory)
    earlier = parts.load() if parts else {}
    jobs = _jobs(inputs, recipe, {frame.bins.region for frame in earlier.values()})
    are_several = len(jobs) > 1
    running = LongJobs(
        _Task(recipe, run.describe, frozenset(earlier) if parts else None),
        jobs,
        run.progress,
        run.announce,
        memory=budget,
        held=bytes_held(list(earlier.values())),
        files=inputs.files,
        pack=lambda given: given.for_worker(),
    )
    frames: dict[LongJob, Frame] = {}
    errors: dict[LongJob, Exception] = {}
    with closing(running.outcomes()) as outcomes:
        for job, outcome in outcomes:
            why = ""
            if isinstance(outcome, inputs.fatal):
                raise outcome
            if isinstance(outcome, Exception):
                errors[job] = _explained(job.name, outcome, are_several=are_several)
                ending = "was skipped" if _is_bad_input(outcome) else "FAILED"
                why = f" {errors[job]}"
            else:
                key, new = outcome
                frames[job] = new or earlier[key]
                ending = "finished" if new else "was resumed"
                if parts and new:
                    _keep(parts, key, new, run.announce)
            if are_several:
                run.announce(f"{job.name} {ending} ({running.status}).{why}")
    failures = {job.name: errors[job] for job in jobs if job in errors}
    return [frames[job] for job in jobs if job in frames], failures


def _jobs(inputs: Inputs, recipe: Recipe, finished: set[Interval]) -> list[LongJob]:
    chroms = [given.region.chrom for given in inputs.each]
    jobs = []
    for given in inputs.each:
        region = given.region
        cost = given.n_bins * (given.n_bins + _EVEN_BINS)
        jobs.append(
            LongJob(
                name=region.chrom if chroms.count(region.chrom) == 1 else str(region),
                item=given,
                memory=given.memory + memory_of_more_resamples(given.n_bins, recipe.search),
                cost=_READING * cost if region in finished else cost,
            )
        )
    return jobs


def _keep(parts: Parts, key: str, frame: Frame, announce: Announce) -> None:
    try:
        parts.save(key, frame)
    except (InputError, OSError) as error:  # the run itself does not need the file
        announce(f"{frame.bins.chrom} could not be kept for resuming. {error}")


def _is_bad_input(error: Exception) -> bool:
    """Say whether any run would leave this chromosome out. If not, it might pass next time."""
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
