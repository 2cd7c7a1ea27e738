"""The files that a call was given. Its result remembers them, so that no writer replaces one."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

Files = tuple[Path, ...]


@runtime_checkable
class HasInputs(Protocol):
    @property
    def inputs(self) -> Files: ...


class TakesInputs(Protocol):
    def with_inputs(self, files: Files) -> Self: ...


def input_files(*given: object) -> Files:
    """List the files that any of ``given`` names or was made from, with their links followed."""
    paths = (path for name in _names(given) for path in _readings(name))
    return tuple(dict.fromkeys(path.resolve() for path in paths if path.is_file()))


def _names(given: object) -> Iterator[str]:
    if isinstance(given, str | os.PathLike):
        yield os.fspath(given)
    elif isinstance(given, Mapping):
        yield from _names(list(given.values()))
    elif isinstance(given, list | tuple | set):
        for each in given:
            yield from _names(each)
    elif isinstance(given, HasInputs):
        yield from _names(given.inputs)


def _readings(name: str) -> list[Path]:
    """List the paths that ``name`` may mean. The address after ``::`` can be a file of bins."""
    # Any text may come here, and Path.expanduser raises for a label such as "~30 days".
    expanded = [Path(os.path.expanduser(each)) for each in (name, *name.split("::"))]  # noqa: PTH111
    whole, file, *address = expanded
    return [whole, file, *address, *(file.parent / each for each in address)]


def notes_inputs[**Arguments, Made: TakesInputs](
    function: Callable[Arguments, Made],
) -> Callable[Arguments, Made]:
    """Make a function's result remember the files among its arguments, and their inputs."""

    @wraps(function)
    def noting(*arguments: Arguments.args, **options: Arguments.kwargs) -> Made:
        files = input_files(arguments, options)
        return function(*arguments, **options).with_inputs(files)

    return noting
