"""The executor for a Dask cluster."""

import json
import pickle
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from relocus.core.base.digests import code_version, quick_digest
from relocus.core.base.errors import ClusterError, InputError, NoRoomError
from relocus.core.base.executors import Client, Machine, Notify
from relocus.core.base.threads import one_blas_thread

try:
    import cloudpickle
    import dask.config
    import distributed
except ImportError as error:
    raise ClusterError(
        "Running on a cluster needs Dask. Install Relocus with its cluster extra: relocus[cluster]."
    ) from error

CONNECT_SECONDS = 10
_WORKER_LIST_SECONDS = 1
_USABLE_SHARE = 0.7  # of a worker's memory: Dask pauses it at 0.8
_LOST = "The Dask scheduler was lost, or cancelled the jobs. Start it again, and repeat the run."


@contextmanager
def connected(client: Client) -> Iterator[Cluster]:
    """Connect to a Dask cluster for the length of a block. A client that is given stays open."""
    with ExitStack() as stack:
        if not isinstance(client, distributed.Client):
            client = stack.enter_context(_client_for(str(client)))
        yield Cluster(client)


class _OwnClient(distributed.Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            self.close()  # Dask does so only after an OSError, and would hang on exit
            raise


def _client_for(place: str) -> distributed.Client:
    with suppress(OSError, ValueError, LookupError, TypeError):  # Dask would wait for the file
        place = json.loads(Path(place).expanduser().read_text("utf-8"))["address"]
    if ":" not in place:
        raise ClusterError(f"{place!r} is no scheduler file, nor an address like tcp://host:8786.")
    try:
        return _OwnClient(place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise ClusterError(f"Cannot reach a Dask scheduler at {place}: {reason}.") from error


class Cluster:
    """This executor places jobs itself: Dask would crowd them where their task is held."""

    def __init__(self, client: distributed.Client) -> None:
        self._client = client
        self._last_listed = -float("inf")
        self._machines: list[Machine] = []
        self._checked: set[str] = set()

    def machines(self) -> list[Machine]:
        if time.monotonic() - self._last_listed > _WORKER_LIST_SECONDS:
            with self._using_scheduler():
                workers = self._client.sync(self._client.scheduler.identity)["workers"]
                self._check_versions(list(workers.keys() - self._checked))
            self._last_listed = time.monotonic()
            self._machines = [
                Machine(
                    name=name,
                    slots=worker["nthreads"],
                    memory=_USABLE_SHARE * (worker["memory_limit"] or float("inf")),
                )
                for name, worker in workers.items()
            ]
        return self._machines

    def _check_versions(self, workers: list[str]) -> None:
        if not workers:
            return
        found = self._client.run(code_version, workers=workers, on_error="return")
        for worker, theirs in found.items():
            if not isinstance(theirs, OSError):  # it has just died
                _require_version(worker, theirs, code_version())
        self._checked.update(workers)

    def short_jobs(self, task: Callable[[Any], Any]) -> Callable[[Any], Future]:
        parcel = self._send_task(task, ())
        placed = dict[Future, str]()

        def start(item: Any) -> Future:
            for finished in [each for each in placed if each.done()]:
                del placed[finished]
            load = Counter(placed.values())
            idlest = min(self.machines(), key=lambda m: load[m.name] / m.slots, default=None)
            future = self._submit(idlest, _short_job, parcel, item)
            placed[future] = idlest.name if idlest else ""
            return future

        return start

    @contextmanager
    def long_jobs(
        self, task: Callable[[Any, Notify], Any], hear: Notify, files: Sequence[Path]
    ) -> Iterator[Callable[[Any, Machine], Future]]:
        parcel = self._send_task(task, files)
        topic = f"relocus-{secrets.token_hex(8)}"
        running = set[Future]()

        def start(item: Any, machine: Machine) -> Future:
            future = self._submit(machine, _long_job, parcel, item, topic)
            running.add(future)
            future.add_done_callback(running.discard)
            return future

        self._client.subscribe_topic(topic, lambda event: hear(event[1]["note"]))
        try:
            yield start
        finally:
            with suppress(ClusterError), self._using_scheduler():
                for future in running.copy():
                    future.cancel()
                self._client.unsubscribe_topic(topic)

    def result(self, future: Future) -> Any:
        try:
            return future.result()
        except distributed.KilledWorker as error:
            raise NoRoomError(
                "Every Dask worker that took the job died. Give the workers more memory."
            ) from error
        except CancelledError as error:
            raise ClusterError(_LOST) from error

    def _send_task(self, task: Callable, files: Sequence[Path]) -> distributed.Future:
        """Send a task to the scheduler, where it outlives any worker, unlike scattered data."""
        digests = {str(path): quick_digest(path) for path in files}
        self.machines()  # a wrong version is told before a worker fails to open the parcel
        with self._using_scheduler():
            pickled = cloudpickle.dumps(task)
            return self._client.submit(_Parcel, pickled, code_version(), digests, pure=False)

    def _submit(self, machine: Machine | None, *call: Any) -> Future:
        place = {"workers": [machine.name], "allow_other_workers": True} if machine else {}
        with self._using_scheduler():
            return self._client.get_executor(pure=False, **place).submit(*call)

    @contextmanager
    def _using_scheduler(self) -> Iterator[None]:
        if self._client.status != "running":
            raise ClusterError(_LOST)
        try:
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                yield
        except OSError as error:
            raise ClusterError(_LOST) from error


class _Parcel:
    """A parcel holds a task and the arrays that its jobs share. A worker opens it once."""

    def __init__(self, pickled: bytes, version: str, files: dict[str, str]) -> None:
        self._pickled = pickled
        self._version = version
        self._files = files

    def __reduce__(self) -> tuple:
        return _Parcel, (self._pickled, self._version, self._files)

    def __sizeof__(self) -> int:
        return 2 * len(self._pickled)

    @cached_property
    def task(self) -> Callable:
        worker = distributed.get_worker().address
        _require_version(worker, code_version(), self._version)
        for path, ours in self._files.items():
            if (theirs := quick_digest(Path(path))) != ours:
                raise ClusterError(
                    f"The Dask worker {worker} {'has another' if theirs else 'cannot read'} "
                    f"{path}. Put the inputs where all workers see them, under the same path."
                )
        try:
            return pickle.loads(self._pickled)
        except InputError as error:
            raise ClusterError(f"On the Dask worker {worker}: {error}") from error


def _require_version(worker: str, theirs: object, ours: str) -> None:
    if theirs != ours:
        has = f"Relocus {theirs}" if isinstance(theirs, str) else "no Relocus that can be used"
        raise ClusterError(
            f"The Dask worker {worker} has {has}, and this is {ours}. Start the workers from the "
            "same environment."
        )


def _short_job(parcel: _Parcel, item: Any) -> Any:
    with one_blas_thread():
        return parcel.task(item)


def _long_job(parcel: _Parcel, item: Any, topic: str) -> Any:
    worker = distributed.get_worker()
    key = worker.get_current_task()

    def tell(note: Any) -> None:
        # Dask cannot stop a running task. It marks it so, also when the client is killed.
        if worker.state.tasks[key].state == "cancelled":
            raise CancelledError
        worker.log_event(topic, {"note": note})

    with one_blas_thread():
        return parcel.task(item, tell)
