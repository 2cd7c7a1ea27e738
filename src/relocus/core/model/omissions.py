"""Counting what a reader leaves out, as it goes through its input."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice

from relocus.core.model.left_out import LeftOut

_MOST_EXAMPLES = 5


def lines(numbers: Iterable[int]) -> list[str]:
    """Name rows of a table by their lines."""
    return [f"line {number}" for number in numbers]


class Omissions:
    """This gathers one `LeftOut` for each kind of item and reason, in one ``source``."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._found: dict[tuple[str, str], LeftOut] = {}

    def add(self, kind: str, names: Collection[object], reason: str) -> None:
        """Count the items with these ``names``, which may be none, and keep the first few."""
        if not len(names):
            return
        before = self._found.get((kind, reason)) or LeftOut(self.source, kind, 0, reason)
        more = map(str, islice(names, _MOST_EXAMPLES - len(before.examples)))
        self._found[kind, reason] = replace(
            before, count=before.count + len(names), examples=(*before.examples, *more)
        )

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._found.values())
