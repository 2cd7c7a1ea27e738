"""Chromosome names, sizes and regions, as people write them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from relocus.core.base.accessions import chromosome_of
from relocus.core.base.errors import InputError
from relocus.core.base.words import counted

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
# A comma is taken only between groups of three digits: in 1,5Mb it is a decimal mark.
_SIZE = r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)\s*([kmg]?)(?:bp?)?"
_RANGE = re.compile(rf"(.+):\s*{_SIZE}\s*(?:-|\N{{EN DASH}}|\.\.)\s*{_SIZE}", re.IGNORECASE)
_POSITION = re.compile(rf"(.+):\s*{_SIZE}", re.IGNORECASE)
_MAIN = re.compile(r"\d+[a-z]?|[xyzw]")
_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _ONES[n % 10]: str(n) for n in range(1, 40) if n != 10}
_YEAST = {str(n) for n in range(1, 18) if n != 10}
_SLIGHT_GAP = 0.04

UNBOUNDED = 2**40  # the end of a chromosome of unknown length


@dataclass(frozen=True)
class Interval:
    """An interval is a stretch of one chromosome, 0-based and half-open."""

    chrom: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.chrom}:{self.start}-{self.end}"

    def n_bins(self, resolution: int) -> int:
        """Count the bins from the interval's start. The last one may be short."""
        return -((self.start - self.end) // resolution)


def _base_pairs(number: str, unit: str) -> int:
    return int(Decimal(number.replace(",", "")) * _UNITS[unit.lower()])


def parse_size(size: int | str) -> int:
    """Read ``100000``, ``"100kb"`` or ``"1.5 Mb"`` as base pairs."""
    match = re.fullmatch(_SIZE, str(size).strip(), re.IGNORECASE)
    if not match or not (base_pairs := _base_pairs(*match.groups())):
        raise InputError(f"Cannot read {size!r} as a resolution. Write it like 100kb or 100000.")
    return base_pairs


def format_size(base_pairs: int) -> str:
    for unit, size in (("Mb", 10**6), ("kb", 10**3)):
        if base_pairs >= size:
            return f"{base_pairs / size:.10g} {unit}"
    return f"{base_pairs} bp"


def stretches(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join sorted ``spans`` across gaps that are slight beside them, for a reader's sake."""
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        while joined and start - joined[-1][1] <= _SLIGHT_GAP * (end - joined[-1][0]):
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def longest_stretches(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join ``spans`` into `stretches`, and sort those from the longest."""
    return sorted(stretches(spans), key=lambda span: span[0] - span[1])


def format_longest(spans: Iterable[tuple[int, int]]) -> str:
    """Write the longest stretch and count the others: ``20-21.5 Mb and 2 shorter parts``."""
    longest, *others = longest_stretches(spans)
    text = format_span(*longest)
    return f"{text} and {counted(len(others), 'shorter part')}" if others else text


def format_span(start: int, end: int) -> str:
    """Write a range like ``47.4-47.5 Mb``, which both people and `parse_region` can read."""
    if end < 10_000:  # such as the numbers of beads
        return f"{start}-{end}"
    return f"{start / 1e6:.10g}-{end / 1e6:.10g} Mb"


def bare_name(chrom: str) -> str:
    """Put a name into the form in which ``1``, ``chr1``, ``Chr01`` and ``chrI`` are equal.

    So is the accession ``NC_000001.11``.
    """
    name = re.sub(r"^(chr(omosome[ _]?)?)?(0(?=\d+$))?", "", chromosome_of(chrom).strip().lower())
    return "m" if name == "mt" else _ROMAN.get(name, name)


def same_chromosome(chrom: str, names: Iterable[str]) -> list[str]:
    """List the ``names`` that mean ``chrom``. One that is spelled alike comes first."""
    return sorted(_by_bare_name(names).get(bare_name(chrom), []), key=lambda name: name != chrom)


def matches(chroms: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each of ``chroms`` that is among ``names`` to its spelling there."""
    held = _by_bare_name(names)
    found = {}
    for chrom in chroms:
        if same := held.get(bare_name(chrom)):
            found[chrom] = chrom if chrom in same else same[0]
    return found


def _by_bare_name(names: Iterable[str]) -> dict[str, list[str]]:
    held: dict[str, list[str]] = {}
    for name in names:
        held.setdefault(bare_name(name), []).append(name)
    # X is ten only in a genome like budding yeast's, of sixteen chromosomes.
    is_like_yeast = (held.keys() & _YEAST) == (_YEAST - {"17"})
    if is_like_yeast and ("x" in held) != ("10" in held):
        held["x"] = held["10"] = held.get("x") or held["10"]
    return held


def is_main_chromosome(chrom: str) -> bool:
    """Tell a main chromosome from scaffolds, alternative haplotypes and mitochondria."""
    return bool(_MAIN.fullmatch(bare_name(chrom)))


def find_chromosome(chrom: str, names: Iterable[str], where: str) -> str:
    """Return the one of ``names`` that means ``chrom``. The error calls their file ``where``."""
    names = list(names)
    if same := same_chromosome(chrom, names):
        return same[0]
    raise InputError(f"There is no chromosome {chrom!r} in {where}. Choose from {listed(names)}.")


def listed(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    text = ", ".join(names[:most])
    return f"{text}, ..." if len(names) > most else text


def parse_region(
    text: str, sizes: Mapping[str, int], where: str, *, position: bool = False
) -> Interval:
    """Read ``chr21``, ``chr21:20,000,000-30,000,000``, ``21:20M-30M`` or ``chr21:20-30Mb``.

    With ``position``, ``chr21:47.4Mb`` is a range too, of one base pair.
    """
    text = str(text).strip()
    if ":" not in text or text in sizes:
        chrom = find_chromosome(text, sizes, where)
        return Interval(chrom, 0, sizes[chrom])
    if position and (match := _POSITION.fullmatch(text)):
        start = _base_pairs(number=match[2], unit=match[3])
        return Interval(find_chromosome(match[1], sizes, where), start, start + 1)
    if not (match := _RANGE.fullmatch(text)):
        raise InputError(f"Cannot read the region {text!r}. Write it like chr21 or chr21:20-30Mb.")
    name, first, first_unit, last, last_unit = match.groups()
    if "." in last and not last_unit:
        raise InputError(f"The region {text!r} needs a unit, as in chr21:47.4-47.5Mb.")
    chrom = find_chromosome(name, sizes, where)
    end = _base_pairs(last, last_unit)
    start = _base_pairs(first, first_unit or last_unit)
    if start >= end:  # 20000000-30M: the unit was not meant for both
        start = _base_pairs(first, first_unit) if len(first) > 5 else end
    if start >= min(end, sizes[chrom]):
        message = f"The region {text!r} is empty: it must start before its end"
        if sizes[chrom] < UNBOUNDED:
            message += f", and {chrom} is {sizes[chrom]:,} bp long"
        raise InputError(f"{message}.")
    return Interval(chrom, start, min(end, sizes[chrom]))


def named_region(text: str) -> Interval:
    """Read a region on whichever chromosome ``text`` names, whose length is unknown."""
    return parse_region(text, {str(text).partition(":")[0].strip(): UNBOUNDED}, text)


def check_apart(regions: Iterable[Interval]) -> None:
    for one, other in combinations(regions, 2):
        if one.chrom == other.chrom and one.start < other.end and other.start < one.end:
            raise InputError(f"The regions {one} and {other} overlap. Give each part once.")
