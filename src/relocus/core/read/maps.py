"""Contact map files: coolers and .hic here, and text through `text_maps`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import h5py
import numpy as np
from scipy.sparse import coo_array

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, listed, matches
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.pixels import Pixels
from relocus.core.read.kinds import is_structure
from relocus.core.read.map_file import MOST_GENOME_PIXELS, MapFile, reporting_damage
from relocus.core.read.placing import Hints, UnplacedError
from relocus.core.read.text_maps import open_text

FORMATS = "a cooler, a .hic file, HiC-Pro's matrix, a Juicer dump, a multiMDS BED or a dense matrix"
SCALE_ATTRIBUTE = "relocus-scale"  # marks a cooler whose values are not counts
_PIXELS_AT_ONCE = 4_000_000
_PROBED_ROWS = 32


def _cooler_groups(path: str) -> list[str]:
    """List the groups of an HDF5 file that hold a cooler's tables.

    The oldest coolers lack the attribute by which cooler itself lists them.
    """

    def within(group: h5py.Group) -> Iterator[str]:
        if "pixels" in group and "indexes" in group:
            yield group.name
        else:
            for child in group.values():
                if isinstance(child, h5py.Group):
                    yield from within(child)

    with h5py.File(path, "r") as file:
        return list(within(file))


class _Cooler(MapFile):
    def __init__(self, name: str, path: str, group: str) -> None:
        import cooler  # slow to load, and not needed for .hic

        if not (groups := _cooler_groups(path)):
            raise InputError(f"{name} is an HDF5 file, but holds no contact map.")
        if group:
            named = [each for each in groups if f"{each}/".endswith(f"/{group.strip('/')}/")]
            if not named:
                raise InputError(f"There is no map {group!r} in {path}. It has {listed(groups)}.")
            groups = named
        handles = [cooler.Cooler(f"{path}::{each}") for each in groups]
        scales = (each.info.get(SCALE_ATTRIBUTE) for each in handles)
        if scale := next(filter(None, scales), None):
            raise InputError(
                f"{name} holds corrected values on a {scale} scale, not counts. Give the raw map: "
                "relocus cohort compare, diff and qtl correct a sheet's raw maps themselves."
            )
        # The coarsest level of a pyramid may have one bin a chromosome, which counts as varying.
        if not (handles := [handle for handle in handles if handle.binsize]):
            raise InputError(f"{name} has bins of varying size. Bin it at a fixed resolution.")
        self._handles = {int(handle.binsize): handle for handle in handles}
        if len(self._handles) < len(handles):
            raise InputError(
                f"{name} holds {len(groups):,} maps. Name one, like {path}::{groups[0]}. "
                f"It has {listed(each.rpartition('/')[2] for each in groups)}."
            )
        self.name = name
        self.resolutions = sorted(self._handles)
        self.sizes = {str(chrom): int(size) for chrom, size in handles[0].chromsizes.items()}

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        handle = self._handles[resolution]
        first, last = handle.extent((region.chrom, region.start, region.end))
        with handle.open("r") as file:
            start, stop = file["indexes/bin1_offset"][[first, last]]
            # Only all of a square map can show whether it holds each contact twice.
            is_square = handle.storage_mode == "square"
            step = stop + 1 if is_square else _PIXELS_AT_ONCE
            for begin in range(start, stop, step):
                rows, columns, values = (
                    file["pixels"][name][begin : min(begin + step, stop)]
                    for name in ("bin1_id", "bin2_id", "count")
                )
                inside = (columns >= first) & (columns < last)
                indices = rows[inside] - first, columns[inside] - first
                n = last - first
                pixels = coo_array((values[inside].astype(float), indices), shape=(n, n))
                if is_square and (pixels != pixels.T).nnz == 0:
                    pixels.data[pixels.row > pixels.col] = 0
                yield pixels.row, pixels.col, pixels.data

    def genome_pixels(self, resolution: int) -> Iterator[Pixels]:
        with self._handles[resolution].open("r") as file:
            offsets = file["indexes/bin1_offset"][:]
            chroms = file["bins/chrom"][:]
            is_regular = len(chroms) == sum(-(-size // resolution) for size in self.sizes.values())
            if not is_regular or not 0 < offsets[-1] <= MOST_GENOME_PIXELS:
                return
            # The last pixels of a few rows show whether there is anything in trans.
            filled = np.flatnonzero(np.diff(offsets))
            probed = filled[:: 1 + len(filled) // _PROBED_ROWS]
            columns = file["pixels/bin2_id"]
            if (chroms[columns[offsets[probed + 1] - 1]] != chroms[probed]).any():
                rows = np.repeat(np.arange(len(chroms)), np.diff(offsets))
                yield rows, columns[:], file["pixels/count"][:]


class _Hic(MapFile):
    def __init__(self, name: str, path: str) -> None:
        import hictkpy

        file = hictkpy.MultiResFile(path)
        self.name = name
        self._path = path
        self.resolutions = sorted(map(int, file.resolutions()))
        self.sizes = dict(file.chromosomes())

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        import hictkpy

        file = hictkpy.File(self._path, resolution)
        bins = (region.end - region.start) / resolution
        step = resolution * (1 + int(4 * _PIXELS_AT_ONCE / bins))  # large maps are mostly empty
        for start in range(region.start, region.end, step):
            rows = f"{region.chrom}\t{start}\t{min(start + step, region.end)}"
            columns = f"{region.chrom}\t{start}\t{region.end}"
            # The default count type would truncate float values in silence.
            found = file.fetch(rows, columns, query_type="BED", count_type="float").to_coo()
            first = (start - region.start) // resolution
            yield found.row + first, found.col + first, found.data

    def genome_pixels(self, resolution: int) -> Iterator[Pixels]:
        import hictkpy

        # The file does not state its number of pixels, so it is taken to be full.
        if (sum(self.sizes.values()) / resolution) ** 2 / 2 <= MOST_GENOME_PIXELS:
            found = hictkpy.File(self._path, resolution).fetch(count_type="float").to_coo()
            yield found.row, found.col, found.data


def open_map(source: PathLike, hints: Hints | None = None) -> MapFile:
    """Open a map in any format, which its content shows.

    An address may follow the path: a cooler's, such as ``x.mcool::resolutions/100000``, the BED of
    a HiC-Pro matrix, or the region of a dump or a dense matrix. ``hints`` can place those too.
    """
    name = os.fspath(source)
    location, _, address = name.partition("::")
    path = existing(location)
    if not path.stat().st_size:
        raise InputError(f"{name} is empty.")
    with reporting_damage(name):
        if h5py.is_hdf5(path):
            return _Cooler(name, str(path), address)
        with path.open("rb") as file:
            if file.read(4) == b"HIC\0":
                return _Hic(name, str(path))
    if text := open_text(name, location, address, hints or Hints()):
        return text
    if is_structure(location):
        raise InputError(
            f"{name} is a structure, not a contact map. Compare two structures with "
            "relocus structures, or relocus.from_structures."
        )
    raise InputError(f"{name} is not a contact map. Give {FORMATS}.")


def open_maps(
    sources: Sequence[PathLike],
    regions: str | Sequence[str | None] | None = None,
    resolution: int | str | None = None,
) -> list[MapFile]:
    """Open several maps, and place any that does not say where on the genome it lies.

    The other maps, ``regions`` and ``resolution`` serve to place it.
    """
    texts = [regions] if isinstance(regions, str | os.PathLike) else regions or ()
    asked = tuple(str(text) for text in texts if text)
    placed: dict[int, MapFile] = {}
    # A dump that the region places can then tell a matrix its bin size.
    for named in (), asked:
        hints = Hints(regions=named, lengths=shared_lengths(list(placed.values())))
        for k, source in enumerate(sources):
            if k not in placed:
                with suppress(UnplacedError):
                    placed[k] = open_map(source, hints)
    stored = [size for file in placed.values() for size in file.resolutions]
    hints = Hints(
        regions=asked,
        resolution=resolution,
        lengths=shared_lengths(list(placed.values())),
        stored=tuple(dict.fromkeys(stored)),
    )
    return [placed.get(k) or open_map(source, hints) for k, source in enumerate(sources)]


def shared_lengths(files: Sequence[MapFile]) -> dict[str, tuple[int, bool]]:
    """Return the chromosomes that all ``files`` have, each with its best `MapFile.length`.

    That is the first length that is known to be exact, or else the longest.
    """
    if not files:
        return {}
    names = [matches(files[0].sizes, file.sizes) for file in files]
    shared = {}
    for chrom in files[0].sizes:
        if all(chrom in own for own in names):
            lengths = [file.length(own[chrom]) for file, own in zip(files, names, strict=True)]
            exact = [(size, is_exact) for size, is_exact in lengths if is_exact]
            shared[chrom] = exact[0] if exact else max(lengths)
    return shared
