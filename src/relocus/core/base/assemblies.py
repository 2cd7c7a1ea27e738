"""Telling human and mouse genome assemblies apart, by name and by chromosome length."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from relocus.core.base.genome import bare_name

_ALIASES = {
    "ncbi36": "hg18",
    "grch37": "hg19",
    "grch38": "hg38",
    "chm13": "hs1",
    "mgscv37": "mm9",
    "ncbim37": "mm9",
    "grcm38": "mm10",
    "grcm39": "mm39",
}
_NAME = re.compile("|".join([r"(?<![a-z])(?:hg\d\d|mm\d\d?|hs1)(?!\d)", *_ALIASES]))


@cache
def _table(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_name(name), sep="\t", comment="#", index_col=0)
    return table.rename(index=bare_name)


def named_assembly(text: str) -> str:
    """Return the UCSC name of the assembly that ``text`` mentions, or "" if there is none."""
    match = _NAME.search(text.lower())
    return _ALIASES.get(match[0], match[0]) if match else ""


def agreed_assembly(texts: Iterable[str]) -> str:
    """Name the one assembly that ``texts`` mention, or give "" if they have none or several."""
    names = set(map(named_assembly, texts)) - {""}
    return names.pop() if len(names) == 1 else ""


def same_length(length: int, stated: int, resolution: int) -> bool:
    """Tell whether a file's ``stated`` length of a chromosome fits its true ``length``.

    Files made from a list of bins know the length only to the end of the last bin.
    """
    return stated == length or (stated % 1000 == 0 and 0 < stated - length < resolution)


def known_lengths(chrom: str) -> dict[int, str]:
    """Return each length that ``chrom`` is known to have, with its assembly."""
    known = _table("assemblies.tsv").reindex([bare_name(chrom)], fill_value=0).iloc[0]
    return {int(size): str(name) for name, size in known.items() if size}


def assembly_that_reaches(chrom: str, end: int, like: str) -> str:
    """Name the one assembly, of the species of ``like``, whose ``chrom`` is that long, or ""."""
    known = known_lengths(chrom).items()
    found = [name for size, name in known if size >= end and name[:1] == like[:1]]
    return found[0] if len(found) == 1 else ""


def measured_assembly(chrom: str, length: int, resolution: int = 0) -> str:
    """Return the one assembly in which ``chrom`` has this length, or ""."""
    known = known_lengths(chrom)
    found = [name for size, name in known.items() if same_length(size, length, resolution)]
    return found[0] if len(found) == 1 else ""


def length_in(assembly: str, chrom: str) -> int:
    """Return the length of ``chrom`` in an assembly, or 0 if it is not known."""
    return next((size for size, name in known_lengths(chrom).items() if name == assembly), 0)


def centromere_in(assembly: str, chrom: str) -> int | None:
    """Return the position at which the arms of ``chrom`` meet in an assembly, if it is known."""
    position = _table("centromeres.tsv").get(assembly, {}).get(bare_name(chrom))
    return None if position is None else int(position)


def genome_assembly(genome: object) -> str:
    """Name the assembly in a map's genome id, which may be the path of a file of sizes."""
    return agreed_assembly(re.split(r"[_.+-]", Path(str(genome)).name))
