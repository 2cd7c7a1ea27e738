"""A coarse map of a file's whole genome, with the trans contacts that show translocations."""

from collections.abc import Iterable, Iterator

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, matches
from relocus.core.model.bins import Bins
from relocus.core.model.pixels import Pixels
from relocus.core.read.chromosomes import reasons_to_leave_out
from relocus.core.read.damage import reporting_damage
from relocus.core.read.map_file import MapFile

_LEAST_BINS = 1000  # 2.5 Mb in a mammal
_MOST_BINS = 3300  # 1 Mb
_PIXELS_AT_ONCE = 50_000  # few enough for the temporaries to stay in the processor's cache


def read_genome(file: MapFile) -> tuple[np.ndarray, Bins] | None:
    """Read the upper triangle of the genome's map, or give None if `genome_pixels` has nothing."""
    not_main = reasons_to_leave_out(file.sizes, [file])
    chroms = [chrom for chrom in file.sizes if chrom not in not_main]
    if len(chroms) < 2:
        return None
    length = sum(file.sizes[chrom] for chrom in chroms)
    fine_enough = [size for size in file.resolutions if length / size >= _LEAST_BINS]
    stored = max(fine_enough, default=file.resolutions[0])
    factor = -(-length // (stored * _MOST_BINS))
    size = stored * factor
    chroms = [chrom for chrom in chroms if file.sizes[chrom] > size]
    if len(chroms) < 2:
        return None
    bins = Bins.joined([Bins.tiling(Interval(each, 0, file.sizes[each]), size) for each in chroms])
    upper = _summed(file, bins, stored, file.genome_pixels(stored))
    return (upper, bins) if upper.any() else None


def read_genome_on(file: MapFile, bins: Bins) -> np.ndarray:
    """Read the upper triangle of the genome's map on ``bins``, which tile whole chromosomes."""
    stored = max(each for each in file.resolutions if bins.resolution % each == 0)
    pixels = file.genome_pixels(stored, at_any_cost=True)
    return _summed(file, bins, stored, _as_contacts(file.name, pixels))


def _as_contacts(name: str, chunks: Iterable[Pixels]) -> Iterator[Pixels]:
    for rows, columns, values in chunks:
        if not np.all(np.isfinite(values) & (values >= 0)):
            raise InputError(
                f"{name} has negative, missing or infinite values. "
                "Give counts, not a log or difference map."
            )
        yield rows, columns, values


def _summed(file: MapFile, bins: Bins, stored: int, chunks: Iterable[Pixels]) -> np.ndarray:
    """Add up the pixels of a ``stored`` resolution on ``bins``."""
    n = len(bins)
    own_names = matches((region.chrom for region in bins.regions), file.sizes)
    chains = dict(zip(own_names.values(), bins.chains, strict=True))
    row_of_stored = []
    for chrom, own_length in file.sizes.items():
        numbers = np.arange(-(-own_length // stored)) // (bins.resolution // stored)
        # Scaffolds go to a spare row, which is cut off.
        chain = chains.get(chrom, slice(n, n))
        row_of_stored.append(np.where(chain.start + numbers < chain.stop, chain.start + numbers, n))
    row_of = np.concatenate(row_of_stored)
    summed = np.zeros((n + 1, n + 1), np.float32)
    with reporting_damage(file.name):
        for rows, columns, values in chunks:
            for begin in range(0, len(values), _PIXELS_AT_ONCE):
                some = slice(begin, begin + _PIXELS_AT_ONCE)
                reads = np.nan_to_num(values[some].astype(np.float32), posinf=0).clip(min=0)
                places = row_of[rows[some]] * (n + 1) + row_of[columns[some]]
                np.add.at(summed.ravel(), places, reads)
    upper, lower = np.triu(summed[:n, :n]), np.tril(summed[:n, :n], -1).T
    # A square map may hold each contact twice, and a file may order its chromosomes otherwise.
    if lower.any() and not np.allclose(np.triu(upper, 1), lower, atol=0):
        upper += lower
    return upper
