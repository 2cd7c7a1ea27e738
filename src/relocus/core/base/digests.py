"""Telling whether two results, two files or two copies of Relocus are the same."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_END_BYTES = 2**20  # bytes


def _leaves(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        yield from _leaves([getattr(value, each.name) for each in fields(value) if each.compare])
    elif isinstance(value, dict):
        yield from _leaves(list(value.items()))
    elif isinstance(value, tuple | list):
        yield len(value)
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def digest(*values: Any) -> str:
    """Hash the content of records, tables, arrays, sequences, numbers and texts."""
    found = hashlib.sha256()
    for leaf in _leaves(values):
        if isinstance(leaf, np.ndarray):
            found.update(np.ascontiguousarray(leaf).data)
            leaf = leaf.shape, leaf.dtype.str
        elif isinstance(leaf, pd.DataFrame):
            leaf = leaf.to_csv()
        found.update(f"{leaf!r}\n".encode())
    return found.hexdigest()[:16]


def bytes_held(value: Any) -> int:
    """Count the bytes that the arrays of a record hold."""
    return sum(leaf.nbytes for leaf in _leaves(value) if isinstance(leaf, np.ndarray))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def quick_digest(path: Path) -> str:
    """Hash a file's size and both its ends, to tell it from another at once; "" if unreadable."""
    try:
        with path.open("rb") as file:
            head = file.read(_END_BYTES)
            size = path.stat().st_size
            file.seek(max(0, size - _END_BYTES))
            return digest(size, np.frombuffer(head + file.read(), np.uint8))
    except OSError:
        return ""


# On import, so that it describes the code that runs even if that is upgraded meanwhile.
_CODE = digest(sorted(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py")))
_VERSION = f"{version('relocus')}+{_CODE[:8]}"


def code_version() -> str:
    """Give the release and a digest of the core's source, since two commits can share a release."""
    return _VERSION
