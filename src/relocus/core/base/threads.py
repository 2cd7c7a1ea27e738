"""How long work runs: compiled kernels, a thread pool and a progress callback."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

from relocus.core.base.progress import Progress, silent

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
POLL_SECONDS = 0.1  # how often whoever waits reports progress, and so can be cancelled
_thread = threading.local()


def _compiler(**options: Any) -> Any:
    """Make a decorator that compiles a kernel to run without the GIL.

    Our own threads run the kernels, because numba's parallel=True can abort napari.
    """

    def compiled(function: Callable) -> Any:
        jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
        # A read-only install and home leave nowhere for the cache.
        with suppress(RuntimeError):
            return jit(cache=True)
        return jit()

    return compiled


kernel = _compiler()
simd_kernel = _compiler(fastmath=True)  # free to reorder sums, which lets LLVM vectorize them


@cache
def thread_pool() -> ThreadPoolExecutor:
    """Return the shared pool, which has a thread for each usable core.

    Set NUMBA_NUM_THREADS for fewer. The pool's tasks must not nest.
    """
    return ThreadPoolExecutor(CORES, "relocus")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=thread_pool.cache_clear)


def on_a_thread[Item, Value](task: Callable[[Item], Value], item: Item) -> Future[Value]:
    """Start ``task(item)`` on the pool, or run it at once if this thread is the pool's.

    A thread of the pool that waited for another could deadlock.
    """

    def run() -> Value:
        _thread.is_pooled = True
        return task(item)

    if not hasattr(_thread, "is_pooled"):
        return thread_pool().submit(run)
    done = Future[Value]()
    done.set_result(task(item))
    return done


def in_order[Item](
    start: Callable[[Item], Future],
    items: Iterable[Item],
    ahead: Callable[[], int],
    waiting: Callable[[int], None],
) -> Iterator[Future]:
    """Start ``items``, at most ``ahead()`` at a time, and yield their finished futures in order.

    ``waiting`` is told how many are finished. If it raises, those that wait are dropped.
    """
    started = deque[Future]()
    items = iter(items)
    count = 0
    try:
        while True:
            room = max(1, ahead()) - len(started)
            for item in islice(items, max(0, room)):
                started.append(start(item))
            if not started:
                return
            waiting(count)
            if wait([started[0]], POLL_SECONDS).done:
                yield started.popleft()
                count += 1
    finally:
        for future in started:
            future.cancel()


def in_parallel[Item, Value](
    task: Callable[[Item], Value],
    items: Iterable[Item],
    progress: Progress = silent,
    message: str = "",
) -> list[Value]:
    """Run ``task`` on every item, on this machine's threads. See also `jobs.spread`."""
    listed = list(items)
    futures = in_order(
        start=partial(on_a_thread, task),
        items=listed,
        ahead=lambda: len(listed),
        waiting=lambda count: progress(count / len(listed), message),
    )
    return [future.result() for future in futures]


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it loads a BLAS of its own)

    return ThreadpoolController().select(user_api="blas")


_blas_lock = threading.Lock()
_blas_limits = list[Any]()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread for the length of a block.

    BLAS rounds differently on each number of threads, and its idle ones spin beside ours. The limit
    holds for the whole process, so it is lifted by the last thread to leave.
    """
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
