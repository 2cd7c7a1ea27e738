"""How much memory the analysis of one region takes at its peak, and refusing what has no room."""

from itertools import count

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, format_size
from relocus.core.base.memory import free_memory, require_memory
from relocus.core.model.contacts import MIN_BINS
from relocus.core.normalize.blocks import block_size
from relocus.core.settings.comparison import Search

MAX_BINS = 30_000
# Each was measured at the peak of a search.
_BYTES_PER_PIXEL = 280
_BYTES_PER_MAP_PIXEL = 50
_BYTES_PER_CONDITION_PIXEL = 30  # of each beyond two
_BYTES_PER_ROW_PIXEL = 10  # of each map that is read in blocks
_BYTES_PER_LOCUS = 40_000  # the usual draws of its null
_BYTES_PER_RESAMPLE = 65  # of one locus


def memory_of_maps(n_bins: int, n_maps: int, most_blocks: int, n_conditions: int = 2) -> int:
    """Estimate the bytes needed from reading maps to their regions, at the usual resamples."""
    blocks = -(-n_bins // block_size(n_bins, most_blocks))
    return _memory_of_fit(n_bins, n_maps, blocks, n_conditions)


def memory_of_whole(
    n_bins: int, n_in_window: int, n_maps: int, most_blocks: int, n_conditions: int = 2
) -> int:
    """Estimate as `memory_of_maps` does, for a chromosome that is fitted for a window on it."""
    size = block_size(n_bins, most_blocks)
    n_loci = n_in_window + -(-(n_bins - n_in_window) // size)
    return _memory_of_fit(n_loci, n_maps, -(-n_bins // size), n_conditions)


def _memory_of_fit(n_loci: int, n_maps: int, blocks: int, n_conditions: int) -> int:
    square_maps = (_BYTES_PER_PIXEL + _BYTES_PER_MAP_PIXEL * n_maps) * blocks**2
    square_maps += _BYTES_PER_CONDITION_PIXEL * max(0, n_conditions - 2) * blocks**2
    if blocks == n_loci:
        return square_maps
    return square_maps + (_BYTES_PER_ROW_PIXEL * n_maps * blocks + _BYTES_PER_LOCUS) * n_loci


def memory_of_structures(n_loci: int) -> int:
    """Estimate the bytes needed to search structures that have no maps, at the usual resamples."""
    return _BYTES_PER_LOCUS * n_loci


def memory_of_more_resamples(n_loci: int, settings: Search) -> int:
    """Estimate the bytes that resamples beyond the usual number add."""
    return _BYTES_PER_RESAMPLE * max(0, settings.resamples - Search.resamples) * n_loci


def count_bins(region: Interval, resolution: int) -> int:
    """Count the bins that a region touches."""
    return -(-region.end // resolution) - region.start // resolution


def check_room(region: Interval, resolution: int, n_maps: int, most_blocks: int) -> None:
    """Refuse a region that has too many bins for the limit or the memory, and name what fits."""
    free = free_memory()

    def fits(size: int) -> bool:
        bins = count_bins(region, size)
        if bins <= MIN_BINS:
            return True
        return bins <= MAX_BINS and memory_of_maps(bins, n_maps, most_blocks) <= free

    bins = count_bins(region, resolution)
    fitting = next(filter(fits, count(resolution * -(-bins // MAX_BINS), resolution)))
    remedy = f"Use a shorter region, or a resolution of {format_size(fitting)} or coarser"
    if bins > MAX_BINS:
        raise InputError(
            f"{region} has {bins:,} bins at {format_size(resolution)}, and the limit is "
            f"{MAX_BINS:,}. {remedy}."
        )
    needed = memory_of_maps(bins, n_maps, most_blocks)
    require_memory(needed, f"{region} at {format_size(resolution)}", remedy)
