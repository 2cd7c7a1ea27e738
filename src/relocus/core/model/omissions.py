"""Counting what a reader leaves out, as it goes through its input."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from relocus.core.model.left_out import LeftOut

_MOST_EXAMPLES = 5


class Omissions:
    """This gathers one `LeftOut` for each kind of item and reason, in one ``source``."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._found: dict[tuple[str, str], LeftOut] = {}

    def add(self, kind: str, names: Collection[object], reason: str, label: str = "") -> None:
        """Count the items with these ``names``, which may be none, and keep the first few.

        A ``label`` such as "line " goes before each name.
        """
        if not len(names):
            return
        before = self._found.get((kind, reason)) or LeftOut(self.source, kind, 0, reason)
        more = (f"{label}{name}" for name in islice(names, _MOST_EXAMPLES - len(before.examples)))
        self._found[kind, reason] = replace(
            before, count=before.count + len(names), examples=(*before.examples, *more)
        )

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._found.values())
