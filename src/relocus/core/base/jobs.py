"""Handing out short jobs, in the same way on any executor.

A job's task and item may be sent to another process, so it must return all that it makes.
"""

from collections.abc import Callable, Iterable, Iterator

from relocus.core.base.executors import executor
from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_order

NO_WORKERS = "Waiting for the cluster's workers"


def spread[Item, Value](
    task: Callable[[Item], Value],
    items: Iterable[Item],
    count: int,
    progress: Progress,
    message: str,
    most: int = 2**31,
) -> Iterator[Value]:
    """Run short jobs, and yield their values in order. ``task`` is sent once to each worker.

    There are about ``count`` items. They are drawn as they are needed, at ``most`` so many ahead.
    """
    where = executor()

    def ahead() -> int:
        return min(most, 2 * sum(machine.slots for machine in where.machines()))

    def waiting(done: int) -> None:
        progress(min(1, done / max(1, count)), message if where.machines() else NO_WORKERS)

    return map(where.result, in_order(where.short_jobs(task), items, ahead, waiting))
