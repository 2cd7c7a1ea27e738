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
_ACCOUNTS = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_memory() -> int:
    """Bytes that the machine, a container and a SLURM job all leave to this process."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(), *_slurm_room()]))


def _cgroup_room() -> Iterator[int]:
    """A limit may be on any group above ours. Dask reads only the root's, and so misses SLURM's."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in _ACCOUNTS:
            continue
        *files, prefix = _ACCOUNTS[controller]
        own = PurePosixPath(name.lstrip("/"))
        for group in (_CGROUPS / controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                limit, used = (int((group / file).read_text()) for file in files)
                stat = (group / "memory.stat").read_text()
                cached = re.findall(rf"^{prefix}(?:in)?active_file (\d+)", stat, re.MULTILINE)
                yield limit - used + sum(map(int, cached))


def _slurm_room() -> Iterator[int]:
    """Some sites enforce a job's memory by polling, with no cgroup. --mem=0 means all of it."""
    node, cpu, cpus = (
        int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if mebibytes := node or cpu * cpus:
        yield mebibytes * 2**20 - psutil.Process().memory_info().rss


def parse_memory(amount: float | str) -> int:
    """Bytes from ``"8GB"``, ``"8G"``, ``"500 MiB"`` or a number of them."""
    size = amount if isinstance(amount, Real) else 0
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])(i?)b?", str(amount).strip().lower()):
        size = float(match[1]) * (1024 if match[3] else 1000) ** (1 + "kmgt".index(match[2]))
    if not 1 <= size < 2**63:
        raise InputError(f"Cannot read {amount!r} as an amount of memory. Write it like 8GB.")
    return int(size)


def format_memory(size: float) -> str:
    return f"{float(f'{size / 1e9:.2g}'):g} GB"


def require_memory(needed: float, what: str, remedy: str) -> None:
    if needed > (free := free_memory()):
        raise NoRoomError(
            f"{what} needs about {format_memory(needed)} of memory, and {format_memory(free)} is "
            f"free. {remedy}."
        )
