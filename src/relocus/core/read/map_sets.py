"""The files of a comparison: what they have in common, and reading a region from all of them."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    Interval,
    find_chromosome,
    format_size,
    is_main_chromosome,
    parse_region,
    parse_size,
)
from relocus.core.base.memory import free_memory, require_memory
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, silent
from relocus.core.model.contacts import MIN_BINS, Contacts, in_reads
from relocus.core.model.intervals import paint
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.blocks import block_size
from relocus.core.normalize.masking import read_contacts
from relocus.core.read.map_file import MapFile
from relocus.core.read.maps import open_maps, shared_lengths
from relocus.core.read.placing import labels_of
from relocus.core.settings import MAX_BLOCKS, Reconstruction

Paths = PathLike | Sequence[PathLike]

MAX_BINS = 30_000
# measured at the peak of a search
_BYTES_PER_PIXEL = 150
_BYTES_PER_MAP_PIXEL = 50
_BYTES_PER_ROW_PIXEL = 10  # of each map that is read in blocks
_BYTES_PER_LOCUS = 40_000  # the draws of its null
_USUAL_RESOLUTION = 100_000  # that of the papers
_UNMAPPED_END = 500_000  # more than a telomere leaves without reads
_WANTED_BINS = 300
_WANTED_READS_PER_BIN = 500


class MapSet:
    """Open maps that must share an assembly."""

    def __init__(self, files: Sequence[MapFile]) -> None:
        self.files = files
        self._lengths = shared_lengths(files)
        self.sizes = {chrom: size for chrom, (size, _) in self._lengths.items()}
        if not self.sizes:
            listing = "; ".join(f"{f.name} has {', '.join(list(f.sizes)[:5])}" for f in self.files)
            raise InputError(f"The maps have no chromosome in common: {listing}.")

    @property
    def chromosomes(self) -> list[str]:
        """The main chromosomes in all of the maps; every shared one if none has a usual name."""
        return [chrom for chrom in self.sizes if is_main_chromosome(chrom)] or list(self.sizes)

    @property
    def resolutions(self) -> list[int]:
        """Those stored in all of the maps, or else the finest to which they can all be summed."""
        shared = set.intersection(*(set(file.resolutions) for file in self.files))
        return sorted(shared) or [math.lcm(*(file.resolutions[0] for file in self.files))]

    def region(self, text: str | None) -> Interval:
        """The region that ``text`` names; None is allowed where the maps share one chromosome."""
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
        """As the maps state it or show it; 0 if they may hold only a part of the chromosome."""
        size, stated = self._lengths[chrom]
        return size * bool(stated or measured_assembly(chrom, size, self.resolutions[0]))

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


class Maps(MapSet):
    """The maps of conditions A and B, each a path or the paths of its replicates."""

    def __init__(
        self,
        a: Paths,
        b: Paths,
        regions: str | Sequence[str | None] | None = None,
        resolution: int | str | None = None,
    ) -> None:
        """``regions`` and ``resolution`` place the maps that do not say where they lie."""
        a, b = _listed(a, "A"), _listed(b, "B")
        files = open_maps([*a, *b], regions, resolution)
        self.a = files[: len(a)]
        self.b = files[len(a) :]
        super().__init__(files)

    @property
    def labels(self) -> tuple[str, str]:
        """Names for the conditions, from their first files."""
        return labels_of(self.a[0].name, self.b[0].name)

    def resolution(self, regions: Sequence[Interval], wanted: int | str | None) -> int:
        """Check ``wanted``, or choose the one nearest the usual size that the reads support."""
        if wanted is not None:
            return self.checked_resolution(wanted)
        spans = [region.end - region.start for region in regions]
        sizes = [size for size in self.resolutions if max(spans) / size < MAX_BLOCKS - 1]
        ideal = min(_USUAL_RESOLUTION, np.median(spans) / _WANTED_BINS)
        if not sizes:
            coarsest = self.resolutions[-1]
            return coarsest * math.ceil(max(ideal, max(spans) / (MAX_BLOCKS - 2)) / coarsest)
        nearest = min(sizes, key=lambda size: abs(math.log(size / ideal)))
        probe = regions[int(np.argsort(spans)[len(spans) // 2])]
        coarser = [size for size in sizes if nearest < size <= min(spans) / (3 * MIN_BINS)]
        *finer, last = nearest, *coarser
        return next((size for size in finer if self._supports(probe, size)), last)

    def read(
        self,
        region: Interval,
        resolution: int,
        settings: Reconstruction,
        exclude: pd.DataFrame | None = None,
        progress: Progress = silent,
    ) -> Contacts:
        region = self.on_bin_edges(region, resolution)
        _check_room(region, resolution, len(self.files), settings.blocks)
        starts = np.arange(region.start, region.end, resolution)
        excluded = np.zeros(len(starts), bool)
        if exclude is not None:
            excluded = paint(exclude, region.chrom, starts, resolution, 0) > 0

        def reported(k: int, file: MapFile) -> Iterator[Pixels]:
            progress(k / len(self.files), step := f"Reading {Path(file.name).name}")
            for pixels in file.pixels(region, resolution):
                yield pixels
                progress((k + pixels[0].max(initial=0) / len(starts)) / len(self.files), step)

        named = [(file.name, reported(k, file)) for k, file in enumerate(self.files)]
        a, b = named[: len(self.a)], named[len(self.a) :]
        return read_contacts(a, b, region, resolution, settings, excluded)

    def memory_needed(self, region: Interval, resolution: int, settings: Reconstruction) -> int:
        """Bytes at the peak of this region's analysis, from reading to its regions."""
        return _memory(_count_bins(region, resolution), len(self.files), settings.blocks)

    def _supports(self, region: Interval, size: int) -> bool:
        _check_room(region, size, 0, MAX_BLOCKS)
        for side in (self.a, self.b):
            summed = sum(in_reads(f.read(self.on_bin_edges(region, size), size))[0] for f in side)
            far = np.triu(summed, IGNORED_DIAGONALS)
            coverage = far.sum(axis=0) + far.sum(axis=1)
            if coverage.any() and np.median(coverage[coverage > 0]) < _WANTED_READS_PER_BIN:
                return False
        return True


def _count_bins(region: Interval, size: int) -> int:
    return -(-region.end // size) - region.start // size


def _memory(bins: int, maps: int, most_blocks: int) -> int:
    blocks = -(-bins // block_size(bins, most_blocks))
    per_locus = _BYTES_PER_ROW_PIXEL * maps * blocks + _BYTES_PER_LOCUS if blocks < bins else 0
    return (_BYTES_PER_PIXEL + _BYTES_PER_MAP_PIXEL * maps) * blocks**2 + per_locus * bins


def _check_room(region: Interval, size: int, maps: int, most_blocks: int) -> None:
    def fits(step: int) -> bool:
        bins = _count_bins(region, step)
        return bins <= MIN_BINS or (bins <= MAX_BINS and _memory(bins, maps, most_blocks) <= free)

    bins = _count_bins(region, size)
    free = free_memory()
    fitting = next(filter(fits, count(size * -(-bins // MAX_BINS), size)))
    remedy = f"Use a shorter region, or a resolution of {format_size(fitting)} or coarser"
    if bins > MAX_BINS:
        raise InputError(
            f"{region} has {bins:,} bins at {format_size(size)}, and the limit is "
            f"{MAX_BINS:,}. {remedy}."
        )
    require_memory(_memory(bins, maps, most_blocks), f"{region} at {format_size(size)}", remedy)


def _listed(paths: Paths, side: str) -> list[PathLike]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed:
        raise InputError(f"Choose a map for condition {side}.")
    return listed


def _check_same_assembly(first: tuple[MapFile, str], other: tuple[MapFile, str]) -> None:
    """Each is a file with its name for the chromosome. Only ``other`` may be open-ended alone."""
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
        apart = abs(length - size) > _UNMAPPED_END + max(step, steps[0] * (not stated))
        differ = (stated and size - step > length) or (kin and apart)
    if differ:
        raise InputError(
            f"{chrom} is {length:,} bp long in {first[0].name} but {size:,} in {other[0].name}: "
            "they are on different genome assemblies. Map both to the same one."
        )
