"""Paths as users give them."""

import os
import re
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


def unpacked_name(source: PathLike) -> str:
    """Return a file's name without the ending that says how it is compressed."""
    return re.sub(r"(?i)(?<=.)\.(b?gz|gzip|bz2|xz|zip)$", "", Path(source).name)
