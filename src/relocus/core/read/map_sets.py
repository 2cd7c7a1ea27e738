"""The maps of one analysis: the chromosomes and resolutions that they have in common."""

import math
from collections.abc import Sequence
from functools import cached_property

from relocus.core.base.accessions import stated_length
from relocus.core.base.assemblies import known_lengths, length_in, measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    Interval,
    find_chromosome,
    format_size,
    parse_region,
    parse_size,
)
from relocus.core.model.left_out import LeftOut
from relocus.core.read.chromosomes import chromosomes_left_out, reasons_to_leave_out
from relocus.core.read.map_file import MapFile
from relocus.core.read.maps import shared_lengths

_UNMAPPED_END = 500_000  # more than a telomere leaves without reads


class MapSet:
    """Open maps that must share an assembly."""

    def __init__(self, files: Sequence[MapFile]) -> None:
        self.files = files
        stating = {file.assembly: file.name for file in files if file.assembly}
        if len(stating) > 1:
            listing = "; ".join(f"{name} says {assembly}" for assembly, name in stating.items())
            raise InputError(
                f"The maps are on different genome assemblies: {listing}. Map all to the same one."
            )
        self._assembly = next(iter(stating), "")
        self._lengths = shared_lengths(files)
        self.sizes = {
            chrom: size if is_stated else _within_chromosome(chrom, size, self.resolutions[0])
            for chrom, (size, is_stated) in self._lengths.items()
        }
        if not self.sizes:
            listing = "; ".join(f"{f.name} has {', '.join(list(f.sizes)[:5])}" for f in self.files)
            raise InputError(f"The maps have no chromosome in common: {listing}.")

    @cached_property
    def _not_main(self) -> dict[str, str]:
        return reasons_to_leave_out(self.sizes, self.files)

    @property
    def chromosomes(self) -> list[str]:
        """The main chromosomes that all of the maps have."""
        return [chrom for chrom in self.sizes if chrom not in self._not_main]

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """What the maps have besides the `chromosomes`."""
        return tuple(chromosomes_left_out(self.sizes, self.files, self._not_main))

    @property
    def resolutions(self) -> list[int]:
        """The resolutions that all maps store, or else the finest to which all can be summed."""
        shared = set.intersection(*(set(file.resolutions) for file in self.files))
        return sorted(shared) or [math.lcm(*(file.resolutions[0] for file in self.files))]

    def region(self, text: str | None) -> Interval:
        """Find the region that ``text`` names. It may be None if the maps share one chromosome."""
        if text is None and len(self.chromosomes) > 1:
            raise InputError(f"Choose a region. The maps share {', '.join(self.chromosomes)}.")
        where = "all of " + ", ".join(dict.fromkeys(file.name for file in self.files))
        region = parse_region(self.chromosomes[0] if text is None else text, self.sizes, where)
        named = [
            (file, find_chromosome(region.chrom, file.sizes, file.name)) for file in self.files
        ]
        first, *others = sorted(named, key=lambda each: not MapFile.length(*each)[1])
        for other in others:
            _check_same_assembly(first, other)
        return region

    def length(self, chrom: str) -> int:
        """Give a chromosome's length as the maps show it, or 0 if they may hold only a part.

        A part that states its assembly gives the whole length, by which later steps know that.
        """
        size, stated = self._lengths[chrom]
        if measured_assembly(chrom, size, self.resolutions[0]):
            return self.sizes[chrom]
        if size < (whole := length_in(self._assembly, chrom)):
            return whole
        return self.sizes[chrom] if stated else 0

    def checked_resolution(self, wanted: int | str) -> int:
        size = parse_size(wanted)
        for file in self.files:
            if all(size % stored for stored in file.resolutions):
                raise InputError(
                    f"{file.name} cannot be read at {format_size(size)}. It has "
                    f"{', '.join(map(format_size, file.resolutions))}, or any multiple."
                )
        return size

    def on_bin_edges(self, region: Interval, size: int) -> Interval:
        end = min(-(-region.end // size) * size, self.sizes[region.chrom])
        return Interval(region.chrom, region.start // size * size, end)


def _within_chromosome(chrom: str, end: int, size: int) -> int:
    """Cut a map's last bin, of ``size``, where its chromosome is known to end within it."""
    lengths = [stated_length(chrom), *known_lengths(chrom)]
    return min((length for length in lengths if max(0, end - size) < length < end), default=end)


def _check_same_assembly(first: tuple[MapFile, str], other: tuple[MapFile, str]) -> None:
    """Compare two files, each given with its name for a chromosome. A stated length is first."""
    length, stated = MapFile.length(*first)
    size, also_stated = MapFile.length(*other)
    chrom = first[1]
    steps = (*first[0].resolutions, *other[0].resolutions)
    if also_stated:
        # Files made from a list of bins know a chromosome's length only to the end of its last bin.
        least, most = sorted((length, size))
        differ = least < most and all(most != -(-least // step) * step for step in steps)
    else:
        # A map may stop early, but hardly just where the chromosome ends in another assembly.
        step = other[0].resolutions[0]
        names = measured_assembly(chrom, length, steps[0]), measured_assembly(chrom, size, step)
        kin = all(names) and names[0] != names[1] and names[0][0] == names[1][0]
        apart = abs(length - size) > _UNMAPPED_END + (step if stated else max(step, steps[0]))
        differ = (stated and size - step > length) or (kin and apart)
    if differ:
        raise InputError(
            f"{chrom} is {length:,} bp long in {first[0].name} but {size:,} in {other[0].name}: "
            "they are on different genome assemblies. Map both to the same one."
        )
