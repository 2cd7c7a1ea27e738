"""Where jobs run: on this machine's threads, or on a Dask cluster while one is chosen."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from relocus.core.base import threads
from relocus.core.base.memory import free_memory

Client = Any  # a distributed.Client, a scheduler's address, or its scheduler file
Notify = Callable[
    [Any], None
]  # sends a note to whoever started the job; raises once it is cancelled


class Machine(NamedTuple):
    name: str
    slots: int
    memory: float


class Executor(Protocol):
    def machines(self) -> list[Machine]:
        """List the machines that can take jobs now. A cluster's come and go."""

    def short_jobs(self, task: Callable[[Any], Any]) -> Callable[[Any], Future]:
        """Give the function that starts ``task(item)``."""

    def long_jobs(
        self, task: Callable[[Any, Notify], Any], on_note: Notify, files: Sequence[Path]
    ) -> AbstractContextManager[Callable[[Any, Machine], Future]]:
        """Give the function that starts ``task(item, notify)``. Leaving cancels the jobs."""

    def result(self, future: Future) -> Any:
        """Give the value of a finished job, or raise its error."""


class Threads:
    def __init__(self) -> None:
        self._machine = Machine("", threads.CORES, free_memory())

    def machines(self) -> list[Machine]:
        return [self._machine]

    def short_jobs(self, task: Callable[[Any], Any]) -> Callable[[Any], Future]:
        return partial(threads.on_a_thread, task)

    @contextmanager
    def long_jobs(
        self, task: Callable[[Any, Notify], Any], on_note: Notify, files: Sequence[Path]
    ) -> Iterator[Callable[[Any, Machine], Future]]:
        """Give each job a thread of its own, so that it can hand its short jobs to the pool."""
        stop = threading.Event()

        def notify(note: Any) -> None:
            if stop.is_set():
                raise CancelledError
            on_note(note)

        with ThreadPoolExecutor(self._machine.slots, "relocus-job") as pool:
            try:
                yield lambda item, _: pool.submit(copy_context().run, task, item, notify)
            finally:
                stop.set()

    def result(self, future: Future) -> Any:
        return future.result()


_chosen = ContextVar[Executor | None]("executor", default=None)


def executor() -> Executor:
    return _chosen.get() or Threads()


@contextmanager
def running_on(client: Client) -> Iterator[None]:
    """Send the jobs that start within this block to a Dask cluster. None changes nothing."""
    if client is None:
        yield
        return
    from relocus.core.base.cluster import connected  # needs the cluster extra

    with connected(client) as cluster:
        token = _chosen.set(cluster)
        try:
            yield
        finally:
            _chosen.reset(token)


def takes_client[Function: Callable](function: Function) -> Function:
    """Act on a function's ``client`` argument, and give it the same result on any executor."""

    @wraps(function)
    def run(*arguments: Any, client: Client = None, **options: Any) -> Any:
        with running_on(client), threads.one_blas_thread():
            return function(*arguments, **options)

    return cast(Function, run)
