"""Where on the genome a file lies that does not say: from its name, the other maps or the user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import known_lengths
from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    UNBOUNDED,
    Interval,
    bare_name,
    format_size,
    named_region,
    parse_size,
    same_chromosome,
)
from relocus.core.base.paths import unpacked_name

_CHROMOSOME = re.compile(r"(?i)(?<![a-z])chr(?:\d+[lrab]?|[ivx]+|[yzw])(?![a-z\d])")
_SIZE = re.compile(r"(?i)(?<![a-z\d])(?:0\.\d+|\d+(?:\.\d(?=mb))?) ?[km]b(?![a-z])")


class UnplacedError(InputError):
    """The file is sound, but needs a region or a resolution to go with it."""


@dataclass(frozen=True)
class Hints:
    """Hints place a file by what the user asked for, and by what the other maps have.

    ``lengths`` are as `MapFile.length` gives them, and ``stored`` are the maps' resolutions.
    """

    regions: tuple[str, ...] = ()
    resolution: int | str | None = None
    lengths: Mapping[str, tuple[int, bool]] = field(default_factory=dict)
    stored: tuple[int, ...] = ()
    address: str = ""

    def at(self, address: str) -> Hints:
        return replace(self, address=address)


def named_chromosome(source: str) -> str:
    """Return the one chromosome in a file's name, or ""."""
    found = {bare_name(name): name for name in _CHROMOSOME.findall(Path(source).name)}
    return next(iter(found.values())) if len(found) == 1 else ""


def named_size(source: str) -> int:
    """Return the one size in a file's name, such as 100kb, or 0. A range is no size."""
    name = re.sub(r"(?i)\d\s?[km]?b?-[\d.]+[km]b", " ", Path(source).name)
    found = set(map(parse_size, _SIZE.findall(name)))
    return found.pop() if len(found) == 1 else 0


def labels_of(a: str, b: str) -> tuple[str, str]:
    """Name two conditions after their files, or else after their cells in a .scool file."""
    paths = [Path(unpacked_name(each.partition("::")[0])) for each in (a, b)]
    cells = [each.partition(".scool::")[2].rpartition("/")[2] for each in (a, b)]
    for first, second in [path.stem for path in paths], cells:
        if first != second and first and second:
            return first, second
    return f"{paths[0].stem} (1)", f"{paths[1].stem} (2)"


def refuse_address(name: str, address: str) -> None:
    """Refuse an address after a file that has no use for one."""
    if address:
        raise InputError(
            f"{name} says where its bins lie, so '::{address}' does not apply. Remove it, and "
            "choose with the region and the resolution."
        )


def place_dump(name: str, bins: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Add the chromosome to ``bins`` that have only positions."""
    if hints.address and (region := named_region(hints.address)).end < UNBOUNDED:
        raise InputError(
            f"{name} has its own positions, so only a chromosome may follow '::', like "
            f"{Path(name).name}::{region.chrom}. To analyse a part, give it as the region."
        )
    return bins.assign(chrom=_chromosome(name, hints))


def place_matrix(name: str, n: int, hints: Hints) -> pd.DataFrame:
    """Place ``n`` unlabelled bins, which must fill a chromosome or the range that is given."""
    chrom = _chromosome(name, hints)
    others = [hints.lengths[each] for each in same_chromosome(chrom, hints.lengths)]
    known = [length for length, stated in others if stated] or list(known_lengths(chrom))
    texts = [hints.address] if hints.address else hints.regions
    ranges = [each for each in map(named_region, texts) if each.end < UNBOUNDED]
    given = [parse_size(hints.resolution)] if hints.resolution else []
    sizes = [named_size(name)] if named_size(name) else [*given, *hints.stored]
    # A resolution that was asked for may be meant to coarsen, so a known length has the last word.
    has_own_range = bool(hints.address and ranges)
    attempts = []
    if not has_own_range:
        lengths = known + [length for length, _ in others]
        attempts.append([Interval(chrom, 0, length) for length in lengths])
    if len(texts) == 1:
        attempts.append(ranges)
    for places in attempts:
        fits = {(size, place.start) for size in sizes for place in places if spans(place, size, n)}
        if len(fits) == 1:
            size, start = fits.pop()
            return even_bins(chrom, size=size, start=start, numbers=np.arange(n))
    if not sizes:
        raise UnplacedError(
            f"{name} is a matrix that does not say its bin size. Give the resolution, or put it "
            "in the file's name, like 100kb."
        )
    size_is_stated = named_size(name) or (given and len(set(sizes)) == 1)
    if size_is_stated and not known and not has_own_range:  # nothing to check it against
        return even_bins(chrom, size=sizes[0], start=0, numbers=np.arange(n))
    raise UnplacedError(
        f"{name} has {n:,} rows, which is not all of {chrom} at "
        f"{' or '.join(map(format_size, dict.fromkeys(sizes)))}. Is it on another assembly? If "
        f"not, put its bin size in its name and give its range, like {Path(name).name}::{chrom}:"
        f"0-{n * sizes[0]}."
    )


def spans(region: Interval, size: int, n: int) -> bool:
    """Tell whether ``region`` has ``n`` bins. Juicer adds one if a chromosome ends on an edge."""
    count = -(-region.end // size) - region.start // size
    may_have_extra = region.start == 0 and region.end % size == 0
    return n == count or (may_have_extra and n == count + 1)


def even_bins(chrom: str, size: int, start: int, numbers: np.ndarray) -> pd.DataFrame:
    starts = (start // size + numbers) * size
    return pd.DataFrame({"chrom": chrom, "start": starts, "end": starts + size, "id": numbers})


def _chromosome(name: str, hints: Hints) -> str:
    if hints.address:
        return named_region(hints.address).chrom
    if chrom := named_chromosome(name):
        return chrom
    asked = [named_region(text).chrom for text in hints.regions] or list(hints.lengths)
    if len({bare_name(chrom) for chrom in asked}) != 1:
        raise UnplacedError(
            f"{name} does not say which chromosome it holds. Give one as the region, or put it in "
            "the file's name, like chr21."
        )
    return asked[0]
