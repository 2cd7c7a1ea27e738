"""Paths as users give them."""

import os
from pathlib import Path

from relocus.core.base.errors import InputError

PathLike = str | os.PathLike[str]


def existing(source: PathLike) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{source} is a folder. Name a file in it.")
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    return path
