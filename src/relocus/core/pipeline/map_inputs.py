"""The inputs of an analysis of contact maps: one for each region, at one resolution."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError, MismatchError, NoRoomError, SparseError
from relocus.core.base.genome import Interval, bare_name, format_size
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import MIN_BINS, Contacts
from relocus.core.model.design import Design
from relocus.core.model.intervals import paint
from relocus.core.model.left_out import LeftOut
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.artefacts.trans import Join, trans_joins
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.blocks import block_size
from relocus.core.normalize.masking import masked_contacts
from relocus.core.normalize.reads import in_reads
from relocus.core.normalize.shifts import NearDiagonal, require_unshifted
from relocus.core.normalize.sparsity import WANTED_READS_PER_BIN, supported_resolution
from relocus.core.normalize.units.convert import as_reads
from relocus.core.pipeline.budget import check_room, count_bins, memory_of_maps, memory_of_whole
from relocus.core.pipeline.frames import blank_track, track_on
from relocus.core.pipeline.inputs import Input, Inputs, Reads
from relocus.core.pipeline.windows import masked_in_whole, without_own_mask
from relocus.core.read.genome_map import read_genome
from relocus.core.read.intervals import interval_records, read_excluded
from relocus.core.read.map_file import MapFile
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.tables import Source
from relocus.core.read.tracks import NoValuesError, TrackFile
from relocus.core.settings.comparison import MAX_BLOCKS, Reconstruction

_USUAL_RESOLUTION = 100_000  # that of the papers
_WANTED_BINS = 300
_PROBED_BINS = 1500


class MapReader:
    """The checked maps of a design, and the tables that go with them.

    Parameters
    ----------
    regions
        None stands for every main chromosome that the maps share.
    sources
        Each sample's path, or its map if that has no file. By default, the design's paths.
    exclude, similarity_weights, orient
        These are as for `relocus.reconstruct`.
    """

    def __init__(
        self,
        design: Design,
        regions: Sequence[str | None] | None,
        resolution: int | str | None,
        settings: Reconstruction,
        *,
        sources: Sequence[str | MapFile] | None = None,
        exclude: Source | None = None,
        similarity_weights: Source | None = None,
        orient: Source | None = None,
    ) -> None:
        self.design = design
        self._settings = settings
        self._sources = sources or design.samples["path"].tolist()
        self._placing = regions, resolution
        self.regions = [self.maps.region(text) for text in regions or self.maps.chromosomes]
        self.left_out: tuple[LeftOut, ...] = () if any(regions or ()) else self.maps.left_out
        self.left_out += tuple(each for file in self.maps.files for each in file.left_out)
        self._exclude = self._intervals(exclude, with_weights=False)
        self._emphasis = self._intervals(similarity_weights, with_weights=True)
        paths = [_absolute(file.name) for file in self.maps.files if not file.temporaries]
        self._files = [Path(path.partition("::")[0]) for path in paths]
        self._orient = None if orient is None else TrackFile(orient)
        if self._orient and self._orient.path:
            self._files.append(self._orient.path)
        self.resolution = choose_resolution(
            self.maps, design, self.regions, resolution, recover_reads=settings.recover_reads
        )
        self._joins = [_joins_of(file) for file in self.maps.files] if settings.artefacts else []

    @cached_property
    def maps(self) -> MapSet:
        files = open_maps(self._sources, *self._placing)
        for file, name in zip(files, self.design.samples["path"], strict=True):
            file.name = name or file.name  # messages name a file as the user did, on a worker too
        return MapSet(files)

    @property
    def n_maps(self) -> int:
        """The number of square maps that reading a region holds at once."""
        return len(self.design)

    @property
    def can_be_sent(self) -> bool:
        """Whether a worker can open every map by its path."""
        return not any(file.temporaries for file in self.maps.files)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the open maps: a worker opens them by their absolute paths."""
        state = {name: value for name, value in vars(self).items() if name != "maps"}
        return state | {"_sources": [_absolute(path) for path in self.design.samples["path"]]}

    def _intervals(self, source: Source | None, *, with_weights: bool) -> pd.DataFrame | None:
        if source is None:
            return None
        records = (
            interval_records(source, with_weights=True) if with_weights else read_excluded(source)
        )
        named = {bare_name(str(chrom)) for chrom in records.chromosomes}
        first = self.maps.files[0]
        if named and named.isdisjoint(map(bare_name, first.sizes)):
            raise InputError(f"{records.source} names none of the chromosomes of {first.name}.")
        for chrom in (region.chrom for region in self.regions):
            records.check_assembly(chrom, self.maps.length(chrom), self.maps.resolutions[0])
        return records.rows

    def inputs(self, *, are_named: bool) -> Inputs:
        """Give an input for each region. If the user named them, a bad one ends the run."""
        each = []
        for region in self.regions:
            n_bins = count_bins(region, self.resolution)
            each.append(
                _MapInput(
                    reader=self,
                    region=self.maps.on_bin_edges(region, self.resolution),
                    n_bins=n_bins,
                    memory=self._memory(region),
                )
            )
        return Inputs(
            each,
            identity=(self.design, self.resolution),
            files=self._files,
            fatal=(InputError,) if are_named else (MismatchError,),
        )

    def _whole_around(self, region: Interval) -> Interval | None:
        """Give the chromosome on which a region is to be a window, or None if it is not to be."""
        whole = Interval(region.chrom, 0, self.maps.sizes[region.chrom])
        is_part = self.maps.on_bin_edges(region, self.resolution) != whole
        return whole if self._settings.window and is_part else None

    def _memory(self, region: Interval) -> int:
        n_bins = count_bins(region, self.resolution)
        sizes = self.n_maps, self._settings.blocks, len(self.design.conditions)
        alone = memory_of_maps(n_bins, *sizes)
        if (whole := self._whole_around(region)) is None:
            return alone
        n_in_whole = count_bins(whole, self.resolution)
        return max(alone, memory_of_whole(n_in_whole, n_bins, *sizes))

    def read(self, region: Interval, progress: Progress = silent) -> Reads:
        """Read and mask one region of every map, with its chromosome if it is a window on that."""
        region = self.maps.on_bin_edges(region, self.resolution)
        try:
            return replace(self._read(region, progress), left_out=self.left_out)
        except SparseError as error:
            if (size := self._supported(region)) <= self.resolution:
                raise
            raise SparseError(f"{error} All conditions support {format_size(size)}.") from error

    def _supported(self, region: Interval) -> int:
        size = self.resolution * block_size(count_bins(region, self.resolution), _PROBED_BINS)
        region = self.maps.on_bin_edges(region, size)
        reads = [as_reads(file.read(region, size)) for file in self.maps.files]
        return supported_resolution(
            np.tensordot(self.design.pools, reads, 1), Bins.tiling(region, size)
        )

    def _read(self, region: Interval, progress: Progress) -> Reads:
        check_room(region, self.resolution, len(self.design), self._settings.blocks)
        bins = self._bins(region)
        if (whole := self._whole_around(region)) is None:
            return self._with_tables(self._masked(bins, progress))
        on_whole = 1 / (1 + len(bins) / count_bins(whole, self.resolution))
        on_range = portion(progress, on_whole, 1)
        try:
            require_memory(self._memory(region), f"Fitting {region.chrom}", "Use fewer blocks")
            around = self._masked(self._bins(whole), portion(progress, 0, on_whole), region)
        except NoRoomError as error:  # the free memory must not decide what is fitted
            raise NoRoomError(f"{error} Or switch window off, to fit {region} alone.") from error
        except MismatchError:
            raise
        except InputError as error:
            alone = self._with_tables(self._masked(bins, on_range))
            return replace(alone, checks=replace(alone.checks, whole_refusal=str(error)))
        if around.contacts.loci.within(region).all():
            return self._with_tables(self._masked(bins, on_range))
        contacts = self._contacts(
            self._pixels(bins, on_range),
            bins,
            masked_in_whole(bins, around.contacts),
            without_own_mask(self._settings),
        )
        return replace(Reads.of(contacts), whole=self._with_tables(around))

    def _bins(self, region: Interval) -> Bins:
        return Bins.tiling(region, self.resolution, self.maps.length(region.chrom))

    def _pixels(self, bins: Bins, progress: Progress) -> list[Iterator[Pixels]]:
        count = len(self.maps.files)
        return [
            _reporting(file, bins, portion(progress, k / count, (k + 1) / count))
            for k, file in enumerate(self.maps.files)
        ]

    def _masked(self, bins: Bins, progress: Progress, window: Interval | None = None) -> Reads:
        excluded = np.zeros(len(bins), bool)
        if self._exclude is not None:
            excluded = paint(self._exclude, bins.chrom, bins.starts, bins.resolution, 0) > 0
        diagonals = [NearDiagonal(file.name, len(bins)) for file in self.maps.files]
        pixels = list(
            map(NearDiagonal.noting, diagonals, self._pixels(bins, progress), strict=True)
        )
        contacts = self._contacts(pixels, bins, excluded, self._settings, window)
        require_unshifted(diagonals, bins.region, bins.resolution)
        return Reads.of(contacts)

    def _contacts(
        self,
        pixels: Sequence[Iterable[Pixels]],
        bins: Bins,
        excluded: np.ndarray,
        settings: Reconstruction,
        window: Interval | None = None,
    ) -> Contacts:
        """Mask the maps together. A reader of individuals or of cells then regroups them."""
        return masked_contacts(
            self.design, pixels, bins, excluded, settings, joins=self._joins, window=window
        )

    def _with_tables(self, reads: Reads) -> Reads:
        """Add the similarity weights and the orienting track, on the loci of ``reads``."""
        loci = reads.contacts.loci
        if self._emphasis is not None:
            reads = replace(reads, emphasis=_mean_weights(self._emphasis, loci))
        if self._orient is not None:
            try:
                reads = replace(reads, orient=track_on(self._orient, [loci])[0])
            except NoValuesError:
                if len(self.regions) == 1:
                    raise
                # Among several, its findings say why it has no sign.
                reads = replace(reads, orient=blank_track(self._orient, loci))
        return reads


@dataclass(frozen=True, eq=False, kw_only=True)
class _MapInput(Input):
    reader: MapReader

    def read(self, progress: Progress) -> Reads:
        return self.reader.read(self.region, progress)

    def for_worker(self) -> Input:
        """Send the reads of maps that were converted, since only this machine has those."""
        return self if self.reader.can_be_sent else self.already_read()


def _reporting(file: MapFile, bins: Bins, progress: Progress) -> Iterator[Pixels]:
    step = f"Reading {Path(file.name).name}"
    progress(0, step)
    for pixels in file.pixels(bins.region, bins.resolution):
        yield pixels
        progress(pixels[0].max(initial=0) / len(bins), step)


def _joins_of(file: MapFile) -> list[Join]:
    genome = read_genome(file)
    return trans_joins(*genome) if genome else []


def _mean_weights(table: pd.DataFrame, loci: Bins) -> np.ndarray:
    """Average the weights in a table over the bins of each locus. The usual weight is 1."""
    bins = Bins.tiling(loci.region, loci.resolution)
    weights = paint(table, loci.chrom, bins.starts, loci.resolution, 1)
    firsts = loci.numbers - bins.numbers[0]
    return np.array([weights[k : k + n].mean() for k, n in zip(firsts, loci.widths, strict=True)])


def _absolute(name: str) -> str:
    location, mark, address = name.partition("::")
    return f"{Path(location).expanduser().absolute()}{mark}{address}"


def choose_resolution(
    maps: MapSet,
    design: Design,
    regions: Sequence[Interval],
    wanted: int | str | None,
    *,
    recover_reads: bool = False,
) -> int:
    """Check ``wanted``, or choose the resolution nearest the usual one that the reads support."""
    if wanted is not None:
        return maps.checked_resolution(wanted)
    spans = [region.end - region.start for region in regions]
    sizes = [size for size in maps.resolutions if max(spans) / size < MAX_BLOCKS - 1]
    ideal = min(_USUAL_RESOLUTION, np.median(spans) / _WANTED_BINS)
    if not sizes:
        coarsest = maps.resolutions[-1]
        return coarsest * math.ceil(max(ideal, max(spans) / (MAX_BLOCKS - 2)) / coarsest)
    nearest = min(sizes, key=lambda size: abs(math.log(size / ideal)))
    probe = regions[int(np.argsort(spans)[len(spans) // 2])]
    coarser = [size for size in sizes if nearest < size <= min(spans) / (3 * MIN_BINS)]
    *finer, last = nearest, *coarser
    supported = (
        size for size in finer if _has_enough_reads(maps, design, probe, size, recover_reads)
    )
    return next(supported, last)


def _has_enough_reads(
    maps: MapSet, design: Design, region: Interval, size: int, recover_reads: bool
) -> bool:
    check_room(region, size, 0, MAX_BLOCKS)
    region = maps.on_bin_edges(region, size)
    for members in map(design.members, range(len(design.conditions))):
        matrices = (maps.files[k].read(region, size) for k in members)
        summed = sum(as_reads(each) if recover_reads else in_reads(each)[0] for each in matrices)
        far = np.triu(summed, IGNORED_DIAGONALS)
        coverage = far.sum(axis=0) + far.sum(axis=1)
        if coverage.any() and np.median(coverage[coverage > 0]) < WANTED_READS_PER_BIN:
            return False
    return True
