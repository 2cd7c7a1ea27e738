"""How much memory is free, and refusing work that it cannot hold before any of it is taken."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real
from pathlib import Path, PurePosixPath

import psutil

from relocus.core.base.errors import InputError, NoRoomError

_OWN_GROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# By a hierarchy's controller: its files of limit and usage, and the prefix of its statistics.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_memory() -> int:
    """Count the bytes that the machine, a container and a SLURM job all leave to this process."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(), *_slurm_room()]))


def _cgroup_room() -> Iterator[int]:
    """Yield the bytes left under the limit of our control group, and of each one above it.

    Dask reads only the root's limit, and so misses SLURM's.
    """
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit_file, usage_file, prefix = _CGROUP_FILES[controller]
        own = PurePosixPath(name.lstrip("/"))
        for group in (_CGROUPS / controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                limit = int((group / limit_file).read_text())
                used = int((group / usage_file).read_text())
                stat = (group / "memory.stat").read_text()
                cached = re.findall(rf"^{prefix}(?:in)?active_file (\d+)", stat, re.MULTILINE)
                yield limit - used + sum(map(int, cached))


def _slurm_room() -> Iterator[int]:
    """Yield the bytes left of a SLURM job's memory, which some sites enforce with no cgroup."""
    per_node = _slurm_number("MEM_PER_NODE")
    over_cpus = _slurm_number("MEM_PER_CPU") * _slurm_number("CPUS_ON_NODE")
    if mebibytes := per_node or over_cpus:  # --mem=0 means all of it
        yield mebibytes * 2**20 - psutil.Process().memory_info().rss


def _slurm_number(name: str) -> int:
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else 0


def parse_memory(amount: float | str) -> int:
    """Read ``"8GB"``, ``"8G"``, ``"500 MiB"`` or a plain number as bytes."""
    size = amount if isinstance(amount, Real) else 0
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])(i?)b?", str(amount).strip().lower()):
        number, prefix, binary = match.groups()
        base = 1024 if binary else 1000
        size = float(number) * base ** (1 + "kmgt".index(prefix))
    if not 1 <= size < 2**63:
        raise InputError(f"Cannot read {amount!r} as an amount of memory. Write it like 8GB.")
    return int(size)


def format_memory(size: float) -> str:
    gigabytes = float(f"{size / 1e9:.2g}")  # two significant digits
    return f"{gigabytes:g} GB"


def require_memory(needed: float, what: str, remedy: str) -> None:
    if needed > (free := free_memory()):
        raise NoRoomError(
            f"{what} needs about {format_memory(needed)} of memory, and {format_memory(free)} is "
            f"free. {remedy}."
        )
