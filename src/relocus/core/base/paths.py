"""Paths as users give them."""

import os
import re
from pathlib import Path, PureWindowsPath

from relocus.core.base.errors import InputError

PathLike = str | os.PathLike[str]


def short_name(source: str) -> str:
    """Name an input without its folders, those of any system: ``x.mcool::resolutions/100000``."""
    file, mark, address = source.partition("::")
    if ".bed" in address.lower() or address.lower().endswith((".tsv", ".txt", ".csv", ".gz")):
        address = PureWindowsPath(address).name  # a file of bins, and no place within the file
    return f"{PureWindowsPath(file).name}{mark}{address}"


def existing(source: PathLike) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} was given where a file's path is needed.")
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{source} is a folder. Name a file in it.")
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    return path


def unpacked_name(source: PathLike) -> str:
    """Return a file's name without the ending that says how it is compressed."""
    return re.sub(r"(?i)(?<=.)\.(b?gz|gzip|bz2|xz|zip)$", "", Path(source).name)
