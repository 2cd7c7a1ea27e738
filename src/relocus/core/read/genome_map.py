"""A coarse map of a file's whole genome, with the trans contacts that show translocations."""

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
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
    n = len(bins)
    firsts = {chrom: chain.start for chrom, chain in zip(chroms, bins.chains, strict=True)}
    row_of_stored = []
    for chrom, own_length in file.sizes.items():
        numbers = np.arange(-(-own_length // stored)) // factor
        # Scaffolds go to a spare row, which is cut off.
        row_of_stored.append(
            firsts[chrom] + numbers if chrom in firsts else np.full_like(numbers, n)
        )
    row_of = np.concatenate(row_of_stored)
    upper = np.zeros((n + 1, n + 1), np.float32)
    with reporting_damage(file.name):
        for rows, columns, values in file.genome_pixels(stored):
            for begin in range(0, len(values), _PIXELS_AT_ONCE):
                some = slice(begin, begin + _PIXELS_AT_ONCE)
                first = row_of[np.minimum(rows[some], columns[some])]
                second = row_of[np.maximum(rows[some], columns[some])]
                reads = np.nan_to_num(values[some].astype(np.float32), posinf=0).clip(min=0)
                np.add.at(upper.ravel(), first * (n + 1) + second, reads)
    return (upper[:n, :n], bins) if upper.any() else None
