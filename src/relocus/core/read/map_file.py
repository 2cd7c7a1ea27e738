"""The interface that a contact map file has in every format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, find_chromosome
from relocus.core.model.left_out import LeftOut
from relocus.core.model.pixels import Pixels, square
from relocus.core.read.damage import reporting_damage
from relocus.core.read.logarithms import are_logarithms

PIXELS_AT_ONCE = 4_000_000
MOST_GENOME_PIXELS = 6_000_000  # a human genome at 1 Mb has 4.8 million


class MapFile(ABC):
    """A map is a light handle that opens its file for each read, so threads may share it."""

    name: str  # as the user gave it
    sizes: dict[str, int]
    resolutions: list[int]
    assembly = ""  # the known one that the file states
    open_ended: frozenset[str] = frozenset()  # chromosomes that may go on beyond their size here
    only_in_trans: tuple[str, ...] = ()  # chromosomes that are therefore not among the `sizes`
    left_out: tuple[LeftOut, ...] = ()  # by its conversion
    temporaries: tuple = ()  # the files that it was converted to, which last as long as it does

    def length(self, chrom: str) -> tuple[int, bool]:
        """Return the size of a chromosome, and whether it is known to end there."""
        return self.sizes[chrom], chrom not in self.open_ended

    def read(self, region: Interval, resolution: int) -> np.ndarray:
        """Read the symmetric matrix of ``region`` as stored, with no balancing weights.

        The region starts on a bin's edge, and ``resolution`` is a multiple of a stored one.
        """
        return square(self.pixels(region, resolution), region.n_bins(resolution))

    def pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        """Yield the pixels of ``region``, a few million at a time.

        A pixel may come more than once, and its values then add up.
        """
        stored = max(each for each in self.resolutions if resolution % each == 0)
        chrom = find_chromosome(region.chrom, self.sizes, self.name)
        factor = resolution // stored
        own = Interval(chrom, region.start, min(region.end, self.sizes[chrom]))
        if own.start >= own.end:
            return
        with reporting_damage(self.name):
            for k, (rows, columns, values) in enumerate(self._pixels(own, stored)):
                if not np.all(np.isfinite(values) & (values >= 0)):
                    raise InputError(
                        f"{self.name} has negative, missing or infinite values in {chrom}. "
                        "Give counts, not a log or difference map."
                    )
                if k == 0 and are_logarithms((rows, columns, values), own.n_bins(stored)):
                    raise InputError(
                        f"The values of {self.name} look like logarithms in {chrom}, which would "
                        "hide what moved. Give the counts from which they were taken."
                    )
                rows, columns = (each.astype(np.int64, copy=False) for each in (rows, columns))
                if factor > 1:
                    rows, columns = rows // factor, columns // factor
                yield rows, columns, values

    @abstractmethod
    def genome_pixels(self, resolution: int, *, at_any_cost: bool = False) -> Iterator[Pixels]:
        """Yield the pixels of a stored resolution, with bins numbered through all of `sizes`.

        Unless they are wanted ``at_any_cost``, a map may yield nothing if it seems to have no trans
        contacts, or has over `MOST_GENOME_PIXELS` pixels.
        """

    @abstractmethod
    def _pixels(self, region: Interval, resolution: int) -> Iterator[Pixels]:
        """Yield each contact once, with rows and columns counted from the region's start."""
