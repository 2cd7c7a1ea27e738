"""Opening contact maps: coolers and .hic as they are, and every other format by converting it."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, combinations_with_replacement

import h5py

from relocus.core.base.assemblies import genome_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, matches
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.pixels import Pixels
from relocus.core.read.converted_maps import is_hicexplorer, open_converted
from relocus.core.read.cooler_map import CoolerMap
from relocus.core.read.damage import reporting_damage
from relocus.core.read.kinds import is_structure
from relocus.core.read.map_file import MOST_GENOME_PIXELS, PIXELS_AT_ONCE, MapFile
from relocus.core.read.placing import Hints, UnplacedError, refuse_address
from relocus.core.read.text import BinaryError

FORMATS = (
    "a cooler, a .hic file, HiCExplorer's .h5, HiC-Pro's matrix, a Juicer dump, a multiMDS BED or "
    "a dense matrix"
)


class _Hic(MapFile):
    def __init__(self, name: str, path: str) -> None:
        import hictkpy

        file = hictkpy.MultiResFile(path)
        self.name = name
        self._path = path
        self.resolutions = sorted(map(int, file.resolutions()))
        self.sizes = dict(file.chromosomes())
        self.assembly = genome_assembly(file.attributes().get("assembly"))

    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        import hictkpy

        file = hictkpy.File(self._path, resolution)
        bins = (region.end - region.start) / resolution
        step = resolution * (1 + int(4 * PIXELS_AT_ONCE / bins))  # large maps are mostly empty
        for start in range(region.start, region.end, step):
            rows = f"{region.chrom}\t{start}\t{min(start + step, region.end)}"
            columns = f"{region.chrom}\t{start}\t{region.end}"
            # The default count type would truncate float values in silence.
            found = file.fetch(rows, columns, query_type="BED", count_type="float").to_coo()
            first = (start - region.start) // resolution
            yield found.row + first, found.col + first, found.data

    def genome_pixels(self, resolution: int, *, at_any_cost: bool = False) -> Iterator[Pixels]:
        import hictkpy

        file = hictkpy.File(self._path, resolution)
        # The file does not state its number of pixels, so it is taken to be full.
        if (sum(self.sizes.values()) / resolution) ** 2 / 2 <= MOST_GENOME_PIXELS:
            found = file.fetch(count_type="float").to_coo()
            yield found.row, found.col, found.data
        elif at_any_cost:
            counts = [-(-size // resolution) for size in self.sizes.values()]
            firsts = dict(zip(self.sizes, accumulate([0, *counts[:-1]]), strict=True))
            for first, second in combinations_with_replacement(self.sizes, 2):
                found = file.fetch(first, second, count_type="float").to_coo()
                yield found.row + firsts[first], found.col + firsts[second], found.data


def open_map(source: PathLike | MapFile, hints: Hints | None = None) -> MapFile:
    """Open a map in any format, which its content shows.

    An address may follow the path: a cooler's, such as ``x.mcool::resolutions/100000``, the table
    of a map's numbered bins, or the region of a dump or a dense matrix. ``hints`` can place those
    too.
    """
    if isinstance(source, MapFile):
        return source
    name = os.fspath(source)
    location, _, address = name.partition("::")
    path = existing(location)
    if not path.stat().st_size:
        raise InputError(f"{name} is empty.")
    with reporting_damage(name):
        if h5py.is_hdf5(path) and not is_hicexplorer(path):
            return CoolerMap(name, str(path), address)
        with path.open("rb") as file:
            if file.read(4) == b"HIC\0":
                refuse_address(location, address)
                return _Hic(name, str(path))
    if _is_npz(path):
        raise InputError(
            f"{name} is a .npz file of numpy or scipy, which does not say where its bins lie. Load "
            "it in Python and give it as (matrix, bins), or save it with cooler.create_cooler."
        )
    looks = ""
    try:
        if converted := open_converted(name, hints or Hints()):
            return converted
    except BinaryError:
        looks = " looks like binary data, and"
    if is_structure(location):
        raise InputError(
            f"{name} is a structure, not a contact map. Compare two structures with "
            "relocus structures, or relocus.from_structures."
        )
    raise InputError(f"{name}{looks} is not a contact map. Give {FORMATS}.")


def _is_npz(path: PathLike) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return any(member.endswith(".npy") for member in archive.namelist())
    return False


def open_maps(
    sources: Sequence[PathLike | MapFile],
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
