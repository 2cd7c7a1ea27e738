"""Running long jobs within a memory budget, in the same way on any executor."""

import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from time import monotonic, sleep
from typing import Any

from relocus.core.base.digests import bytes_held
from relocus.core.base.errors import ClusterError, InputError, NoRoomError
from relocus.core.base.executors import Executor, Machine, Notify, Threads, executor
from relocus.core.base.jobs import NO_WORKERS
from relocus.core.base.memory import format_memory
from relocus.core.base.progress import Announce, Progress, TimeLeft
from relocus.core.base.threads import POLL_SECONDS


@dataclass(eq=False)
class LongJob:
    """One job. Its ``memory`` is in bytes at its peak, and its ``cost`` in any unit of time."""

    name: str
    item: Any
    memory: float
    cost: float
    done: float = 0
    step: str = "Starting"


class LongJobs:
    """A run of ``task(item, progress, announce)`` for each job: largest first, as many as fit.

    The callbacks are called in the thread that takes the `outcomes`. A job that runs out of memory
    beside others is tried again by itself.

    Parameters
    ----------
    memory
        The most that jobs may take on a machine, if that is less than it has.
    held
        Bytes of earlier results. Those of the jobs are added, as the caller will keep them.
    files
        The files that the task reads. Every worker must see the same ones.
    pack
        This makes of an item what is sent to a worker of a cluster, when its job starts.
    """

    def __init__(
        self,
        task: Callable[[Any, Progress, Announce], Any],
        jobs: Sequence[LongJob],
        progress: Progress,
        announce: Announce,
        *,
        memory: int | None = None,
        held: int = 0,
        files: Sequence[Path] = (),
        pack: Callable[[Any], Any] = lambda item: item,
    ) -> None:
        self._task = task
        self._jobs = jobs
        self._files = files
        self._pack = pack
        self._progress = progress
        self._announce = announce
        self._time_left = TimeLeft()
        self._budget = memory or float("inf")
        self._held = held
        # One job is run here, so that its own short jobs can use the whole cluster.
        self._where: Executor = executor() if len(jobs) > 1 else Threads()
        self._is_local = isinstance(self._where, Threads)
        self._waiting = sorted(jobs, key=lambda job: -job.memory)
        self._running: dict[Future, tuple[LongJob, Machine]] = {}
        self._crowded: set[LongJob] = set()
        self._notes = SimpleQueue[Any]()
        self._ended = 0

    @property
    def status(self) -> str:
        """How far the run is, such as "3 of 23 done, about 4 min left"."""
        said = f"{self._ended} of {len(self._jobs)} done", self._time_left(self._done)
        return ", ".join(filter(None, said))

    @property
    def _done(self) -> float:
        return sum(job.done * job.cost for job in self._jobs) / sum(job.cost for job in self._jobs)

    def outcomes(self) -> Generator[tuple[LongJob, Any]]:
        """Yield each job with its value or error as it ends. Closing this cancels the rest."""
        task = partial(_reporting, self._task)
        with self._where.long_jobs(task, self._notes.put, self._files) as start:
            ended = [(job, self._refusal(job)) for job in self._jobs if job.memory > self._budget]
            self._waiting = [job for job in self._waiting if job.memory <= self._budget]
            while ended or self._waiting or self._running:
                self._start_what_fits(start)
                self._take_notes()
                for job, outcome in ended:
                    job.done = 1
                    self._ended = self._ended + 1
                    yield job, outcome
                self._report()
                ended = self._collect()

    def _refusal(self, job: LongJob) -> NoRoomError:
        return NoRoomError(
            f"{job.name} needs about {format_memory(job.memory)} of memory, and "
            f"{format_memory(self._budget)} is allowed. Allow more, or use a coarser resolution."
        )

    def _start_what_fits(self, start: Callable[[Any, Machine], Future]) -> None:
        machines = self._where.machines()
        roomiest = max((machine.memory for machine in machines), default=0)
        for job in self._waiting.copy():
            fitting = [m for m in machines if self._fits(job, m, roomiest)]
            if fitting:
                machine = min(fitting, key=lambda each: len(self._on(each)) / each.slots)
                for other in self._on(machine):
                    self._crowded |= {job, other}
                self._running[self._start(start, job, machine)] = job, machine
                self._waiting.remove(job)

    def _start(
        self, start: Callable[[Any, Machine], Future], job: LongJob, machine: Machine
    ) -> Future:
        try:
            item = job.item if self._is_local else self._pack(job.item)
        except (InputError, MemoryError) as error:  # the job's own, as if its task had met it
            failed = Future[Any]()
            failed.set_exception(error)
            return failed
        return start((self._jobs.index(job), item), machine)

    def _on(self, machine: Machine) -> list[LongJob]:
        return [job for job, where in self._running.values() if where.name == machine.name]

    def _fits(self, job: LongJob, machine: Machine, roomiest: float) -> bool:
        if not (others := self._on(machine)):
            return machine.memory >= min(job.memory, roomiest)
        taken = sum(each.memory for each in others)
        if self._is_local:  # finished results are kept on this machine
            taken += self._held
        room = min(machine.memory, self._budget) - taken
        return len(others) < machine.slots and job.memory < room

    def _collect(self) -> list[tuple[LongJob, Any]]:
        if self._waiting and not self._running:
            sleep(POLL_SECONDS)
        ended = []
        for future in wait(self._running, POLL_SECONDS, FIRST_COMPLETED).done:
            job, _ = self._running.pop(future)
            try:
                outcome = self._where.result(future)
                self._held += bytes_held(outcome)
            except ClusterError:
                raise
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # or it would hold the job's arrays
                outcome = error
            if isinstance(outcome, MemoryError | NoRoomError) and job in self._crowded:
                self._crowded.remove(job)
                job.memory = float("inf")
                job.done = 0
                self._waiting.append(job)
            else:
                ended.append((job, outcome))
        return ended

    def _take_notes(self) -> None:
        while not self._notes.empty():
            index, done, text = self._notes.get()
            if done is None:
                self._announce(text)
            else:
                job = self._jobs[index]
                job.done = max(job.done, done)
                job.step = text

    def _report(self) -> None:
        running = [job for job, _ in self._running.values()]
        steps = "; ".join(f"{job.name}: {job.step}" for job in running[:2])
        steps = steps if self._where.machines() else NO_WORKERS
        said = [self.status, steps] if len(self._jobs) > 1 else [steps]
        self._progress(self._done, ". ".join(filter(None, said)) or "Finishing")


def _reporting(task: Callable, numbered: tuple[int, Any], notify: Notify) -> Any:
    index, item = numbered
    told = -float("inf")

    def progress(done: float, step: str) -> None:
        nonlocal told
        if monotonic() - told > POLL_SECONDS:
            told = monotonic()
            notify((index, float(done), step))

    return task(item, progress, lambda text: notify((index, None, text)))
