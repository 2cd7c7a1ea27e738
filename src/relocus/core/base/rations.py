"""Limit how many large tasks run at once, so that memory does not grow with the cores."""

import threading
from collections.abc import Callable

_VALUES_AT_ONCE = 25_000_000  # in all threads together; a task makes about ten copies of each


def ration(values: int) -> int:
    """Count the tasks that may run at once, if each works on this many values."""
    return max(1, _VALUES_AT_ONCE // int(values))


def rationed[Item, Value](task: Callable[[Item], Value], values: int) -> Callable[[Item], Value]:
    """Wrap a task so that no more threads run it at once than its `ration` allows."""
    turns = threading.Semaphore(ration(values))

    def run(item: Item) -> Value:
        with turns:
            return task(item)

    return run
