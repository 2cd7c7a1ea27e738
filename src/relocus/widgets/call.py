"""Calls of the public API, which a widget both runs and shows, so that the two cannot differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any

from qtpy.QtCore import QStandardPaths

import relocus
from relocus.core.base.progress import Progress, portion
from relocus.core.store.folders import PARTS
from relocus.results.study import Study


class Name(str):
    """An argument that is a variable, or an attribute of one, such as ``found.links``."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Call:
    """``target = relocus.function(*variables, *arguments, **options)``; variables show by name.

    If it is ``shown``, what it returns goes on screen.
    """

    target: str
    function: str
    variables: dict[str, Any] = field(default_factory=dict)
    arguments: tuple = ()
    options: dict[str, Any] = field(default_factory=dict)
    shown: bool = True

    def __call__(self, progress: Progress, names: dict[str, Any] | None = None) -> Any:
        def value(given: Any) -> Any:
            if not isinstance(given, Name):
                return given
            variable, _, attribute = given.partition(".")
            held = (names or {})[variable]
            return getattr(held, attribute) if attribute else held

        function = attrgetter(self.function)(relocus)
        options = {name: value(given) for name, given in self.options.items()}
        options |= {"progress": progress} if "progress" in signature(function).parameters else {}
        return function(*self.variables.values(), *map(value, self.arguments), **options)

    def __str__(self) -> str:
        options = (f"{name}={value!r}" for name, value in self.options.items())
        listed = ", ".join([*self.variables, *map(repr, self.arguments), *options])
        return f"{self.target} = " * bool(self.target) + f"relocus.{self.function}({listed})"


@dataclass(frozen=True)
class Script:
    """Calls in turn. Each may `Name` the targets before it, and ``names``.

    If they work on a contrast of a ``study``, that is updated with what they added, and shown.
    """

    calls: Sequence[Call]
    names: dict[str, Any] = field(default_factory=dict)
    study: Study | None = None

    def __call__(self, progress: Progress) -> dict[str, Any]:
        """Every variable, by name."""
        names = dict(self.names)
        count = len(self.calls)
        for k, call in enumerate(self.calls):
            made = call(portion(progress, k / count, (k + 1) / count), names)
            names |= call.variables | ({call.target: made} if call.target else {})
        if self.study:
            names["study"] = prepared(self.study.updated(names[str(self.shown)]))
        elif self.shown:
            prepared(names[self.shown])
        return names

    @property
    def shown(self) -> str | None:
        """The variable that goes on screen, if one does."""
        return next((call.target for call in reversed(self.calls) if call.shown), None)

    @property
    def changes_a_result(self) -> bool:
        return any(call.shown and call.variables for call in self.calls)

    @property
    def adds_to_regions(self) -> bool:
        """Whether it gives regions back with something added, and does not search them again."""
        shown = (call for call in self.calls if call.shown and call.function != "find_regions")
        return any("regions" in call.variables for call in shown)

    def __str__(self) -> str:
        lines = list(map(str, self.calls))
        if self.study:
            lines += [f"study = study.updated({self.shown})", "relocus.show(study)"]
        elif self.shown:
            lines.append(f"relocus.show({self.shown})")
        return "\n".join(lines)


def prepared[Shown](result: Shown) -> Shown:
    """Work out the table that the docks will ask for, while still off the GUI thread."""
    held = result.result if isinstance(result, relocus.FishFit) else result
    if isinstance(held, relocus.Regions):
        _ = held.table, held.partners
    elif isinstance(held, Study):
        _ = held.table, held.partners, held.path_groups, held.sample_distances, held.pairs
    if isinstance(held, relocus.Nucleus):
        held.findings()
    return result


def parts_folder() -> str:
    """Name a folder in the user's cache, so that a run resumes even after napari was closed."""
    cache = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericCacheLocation)
    return str(Path(cache, "relocus", PARTS))
