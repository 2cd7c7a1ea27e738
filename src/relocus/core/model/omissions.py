"""Counting what a reader leaves out, as it goes through its input."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

from relocus.core.model.left_out import LeftOut

_EXAMPLES = 5


@dataclass
class Omissions:
    """This counts what is left out of one file, by reason, as its blocks are read."""

    source: str
    kind: str
    _found: dict[str, LeftOut] = field(default_factory=dict)

    def add(self, count: int, reason: str, examples: Iterable[str], kind: str = "") -> None:
        if count:
            before = self._found.get(reason) or LeftOut(self.source, kind or self.kind, 0, reason)
            named = (*before.examples, *islice(examples, _EXAMPLES))[:_EXAMPLES]
            self._found[reason] = LeftOut(
                self.source, before.kind, before.count + int(count), reason, named
            )

    def add_names(self, names: Collection[object], reason: str, kind: str = "") -> None:
        self.add(len(names), reason, map(str, names), kind)

    def add_lines(self, lines: pd.Index, reason: str) -> None:
        self.add(len(lines), reason, (f"line {line}" for line in lines))

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._found.values())
