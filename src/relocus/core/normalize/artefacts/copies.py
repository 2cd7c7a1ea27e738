"""What coverage shows: copy changes, deletions of every copy, and enriched libraries."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from relocus.core.model.artefacts import Artefact, Kind
from relocus.core.model.bins import Bins
from relocus.core.normalize.artefacts.naming import stretch
from relocus.core.normalize.artefacts.spread import robust_sd

MIN_LENGTH = 2_000_000  # of a gain or a loss
MIN_FOLD = 1.3  # in near contacts; three copies for two give 1.5
MIN_FAR_FOLD = 1.1  # an extra copy that lies elsewhere adds only its inner contacts
MIN_STEP = 1.2  # in all contacts, at each edge
MIN_Z = 6.0  # of each edge, against the steps elsewhere on the chromosome
STEP_WINDOW = 1_000_000  # on each side of an edge
MIN_DELETION = 1_000_000
MAX_LEFT = 0.2  # the share of its coverage that a deleted bin keeps
PEAK_FOLD = 2.0  # over the median of the 4 Mb around
MAX_PEAKS = 0.08  # the share of bins that may be peaks in one library alone
_MIN_BINS = 3
_EDGE_BINS = 7  # enough to outvote the thin bins beside a gap
_PEAK_BIN = 100_000
_PEAK_WINDOW = 41  # of those bins


def copy_changes(
    own: np.ndarray, other: np.ndarray, bins: Bins, condition: str
) -> Iterator[Artefact]:
    """Find stretches with sharp edges that ``own`` covers more, or less, than ``other``.

    Both are (2, n): each bin's near contacts, and its far ones. A change of compartment trades one
    for the other and has soft edges, while a change of copy number scales both.
    """
    total = own.sum(axis=0)
    other_total = other.sum(axis=0)
    ratio = np.log(total / other_total)
    z_of_edge = _edges(ratio, max(_MIN_BINS, round(STEP_WINDOW / bins.resolution)))
    if not z_of_edge:
        return
    segments = [slice(*ends) for ends in pairwise([0, *z_of_edge, len(bins)])]
    levels = np.concatenate(
        [np.full(len(ratio[each]), np.median(ratio[each])) for each in segments]
    )
    usual = levels == np.quantile(levels, 0.5, method="lower")
    near_and_far = np.log((own + 1) / (other + 1))

    def shift(values: np.ndarray, segment: slice) -> float:
        return float(np.median(values[segment]) - np.median(values[usual]))

    for segment in segments:
        place = stretch(bins, segment.start, segment.stop)
        n_bins = segment.stop - segment.start
        change = shift(ratio, segment)
        near, far = (np.exp(np.sign(change) * shift(each, segment)) for each in near_and_far)
        is_long = n_bins >= _MIN_BINS and place.end - place.start >= MIN_LENGTH
        # A gain in one map is a loss in the other. It belongs to the map that has the edges itself.
        own_height, other_height = (_height(np.log(each), segment) for each in (total, other_total))
        is_own = abs(own_height) > abs(other_height)
        if is_long and is_own and near >= MIN_FOLD and far >= MIN_FAR_FOLD:
            kind: Kind = "gain" if change > 0 else "loss"
            z = min(z_of_edge.get(cut, np.inf) for cut in (segment.start, segment.stop))
            yield Artefact(kind, place, condition, "coverage", np.exp(change), z)


def _height(values: np.ndarray, segment: slice) -> float:
    """Sum the steps up into a ``segment`` from its two sides."""
    height = 0.0
    for cut, inward in (segment.start, 1), (segment.stop, -1):
        if 0 < cut < len(values):
            before = np.median(values[:cut][-_EDGE_BINS:])
            height += inward * (np.median(values[cut:][:_EDGE_BINS]) - before)
    return height


def _edges(ratio: np.ndarray, width: int) -> dict[int, float]:
    """Find the cuts where the mean log ``ratio`` steps, each with its z."""
    if len(ratio) < 4 * width:
        return {}
    means = np.convolve(median_filter(ratio, 3), np.ones(width) / width, "valid")
    steps = np.abs(means[width:] - means[:-width])
    z = steps / robust_sd(steps)
    is_peak = steps == maximum_filter1d(steps, 2 * width - 1)
    found = np.flatnonzero(is_peak & (steps >= np.log(MIN_STEP)) & (z >= MIN_Z))
    return {int(k) + width: float(z[k]) for k in found}


def empty_stretches(
    own: np.ndarray, other: np.ndarray, bins: Bins, condition: str
) -> Iterator[Artefact]:
    """Find the stretches that only ``other`` covers, given the coverage of bins before masking."""
    both = (own > 0) & (other > 0)
    expected = other * np.median(own[both] / other[both])
    telling = np.flatnonzero(other >= np.median(other[both]) / 2)
    is_empty = own[telling] <= MAX_LEFT * expected[telling]
    for run in np.split(telling, np.flatnonzero(np.diff(is_empty)) + 1)[int(not is_empty[0]) :: 2]:
        if len(run) >= max(_MIN_BINS, MIN_DELETION / bins.resolution):
            found = own[run].sum()
            wanted = expected[run].sum()
            z = 2 * (np.sqrt(wanted) - np.sqrt(found))
            place = stretch(bins, run[0], run[-1] + 1)
            yield Artefact("deletion", place, condition, "coverage", found / wanted, z)


def share_of_peaks(own: np.ndarray, other: np.ndarray, bins: Bins) -> float:
    """Measure the share of the chromosome where ``own`` has a peak of coverage and ``other`` none.

    Coverage that is merely uneven has as many troughs as peaks, so the troughs are subtracted.
    Fine bins are pooled first, since their coverage follows the enzyme's sites.
    """
    _, pool, sizes = np.unique(bins.starts // _PEAK_BIN, return_inverse=True, return_counts=True)
    if len(sizes) < 2 * _PEAK_WINDOW:
        return 0.0
    logs = np.log([np.bincount(pool, coverage) / sizes for coverage in (own, other)])
    heights = logs - median_filter(logs, (1, _PEAK_WINDOW), mode="mirror")
    peaks, troughs = (
        np.mean(each[0] - each[1].clip(min=0) >= np.log(PEAK_FOLD)) for each in (heights, -heights)
    )
    return float(peaks - troughs)
