"""Telling maps from structures, by name where that is enough and else by the first lines."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike, unpacked_name
from relocus.core.read.cells import Table
from relocus.core.read.long_tables import WIDE, LongTable
from relocus.core.read.map_layouts import layout_of

MOLECULES = frozenset((".pdb", ".ent", ".cif", ".mmcif"))
STRUCTURE_SUFFIXES = (".3dg", ".n3d", ".cmm", ".g3d", ".xyz", *sorted(MOLECULES))
MAP_SUFFIXES = (".cool", ".mcool", ".scool", ".hic", ".matrix", ".rawobserved")
TEXT_SUFFIXES = (".txt", ".tsv", ".bed", ".bedpe")  # which may hold anything


def suffixes(source: PathLike) -> list[str]:
    """Return a file's last suffix other than its compression and .txt, and any .txt after it."""
    found = Path(unpacked_name(str(source).partition("::")[0]).lower()).suffixes
    last = max((k for k, each in enumerate(found) if each != ".txt"), default=0)
    return found[last:]


def kind_of(source: PathLike) -> Literal["map", "structure"] | None:
    """Tell a map from a structure by a quick look, which does not show that the file is sound."""
    if found := suffixes(source):
        if found[0] in MAP_SUFFIXES:
            return "map"
        if found[0] in STRUCTURE_SUFFIXES:
            return "structure"
    with suppress(InputError):
        if head := LongTable(str(source).partition("::")[0]).head:
            if layout_of(head):
                return "map"
            if coordinate_columns(head):
                return "structure"
    return None


def is_structure(source: PathLike) -> bool:
    return kind_of(source) == "structure"


def coordinate_columns(table: Table) -> list[int]:
    """Find the columns of x, y and z: by name, or else after the names and whole numbers."""
    if all(named := table.axes()):
        return [found[0] for found in named] if len(named[0]) == 1 else []
    width = table.cells.shape[1]
    numeric = [table.is_numeric(k) for k in range(min(width, WIDE))]
    fractional = (k for k, is_numeric in enumerate(numeric) if is_numeric and not table.is_whole(k))
    first = next(fractional, width)
    if first <= 3 and first + 3 <= width < WIDE and all(numeric[first : first + 3]):
        return [first, first + 1, first + 2]
    return []
