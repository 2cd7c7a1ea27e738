"""Name the places that orient a reader on a chain: its ends and its centromere."""

import numpy as np

from relocus.core.base.assemblies import centromere_in, measured_assembly
from relocus.core.model.bins import Bins

_NEAR_AN_END = 0.02  # of the chromosome's length
_LEAST_GAP = 1_000_000  # base pairs; a narrower one is no landmark


def landmarks(bins: Bins, unit: tuple[str, float] = ("Mb", 1e6)) -> list[tuple[str, np.ndarray]]:
    """Give the name and the loci of each landmark of one chromosome.

    Only an assembly can tell the centromere and the arms. Without one, the widest gap is named as
    what it is.
    """
    length = bins.chrom_lengths[0]
    start, end = bins.starts[0], bins.ends[-1]
    centromere = centromere_in(measured_assembly(bins.chrom, length, bins.resolution), bins.chrom)
    first = "p end" if centromere and start <= _NEAR_AN_END * length else "start"
    last = "q end" if centromere and length - end <= _NEAR_AN_END * length else "end"

    def written(position: float) -> str:
        return f"{round(position / unit[1], 1 if end - start > 5 * unit[1] else 2):g}"

    found = [
        (f"{first}, {written(start)} {unit[0]}", np.array([0])),
        (f"{last}, {written(end)} {unit[0]}", np.array([len(bins) - 1])),
    ]
    gaps = bins.starts[1:] - bins.ends[:-1]
    if centromere and start < centromere < end:
        after = np.searchsorted(bins.starts, centromere)
        found.append(("centromere", np.clip([after - 1, after], 0, len(bins) - 1)))
    elif not centromere and gaps.max(initial=0) >= _LEAST_GAP:
        k = gaps.argmax()
        span = f"{written(bins.ends[k])}-{written(bins.starts[k + 1])} {unit[0]}"
        found.append((f"gap, {span}", np.array([k, k + 1])))
    return found
