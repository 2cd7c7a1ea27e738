"""Breaks in the chain: places that one map's contacts cross far less often, at every separation.

A new domain boundary insulates only its neighbours, and a stretch that moves takes only its own
contacts along. A translocation parts everything on one side from everything on the other.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d

from relocus.core.model.artefacts import Artefact
from relocus.core.model.bins import Bins, separations
from relocus.core.normalize.artefacts.naming import around_cut
from relocus.core.normalize.artefacts.spread import robust_sd
from relocus.core.normalize.balance import IGNORED_DIAGONALS, sum_by_class

MIN_FOLD = 1.5  # in every band; one broken copy of two gives 2
MIN_BLOCK_FOLD = 1.4  # in every block of pixels across the cut
MIN_CUT_FOLD = 1.5  # between near neighbours, at each breakpoint of an insertion
MIN_Z = 6.0  # against the other cuts of the chromosome
MIN_BANDS = 4
MIN_REACH = 3_000_000  # the separation that the bands must get to
_MOST_BANDS = 7
_BLOCK_EDGES = (8, 24, 64, 160)  # in bins from the cut
_FITTING_STEPS = 5
_MAX_VARIANCE = 0.05  # of a band's log fold, from counting
_CUT_WINDOW = 5  # bins, within which a junction places its breakpoint
_APART = 20  # bins between two breaks


def breaks(own: np.ndarray, other: np.ndarray, bins: Bins, condition: str) -> Iterator[Artefact]:
    """Find the cuts that the contacts of ``own`` cross less than those of ``other``."""
    shortest = IGNORED_DIAGONALS * 2 ** np.arange(_MOST_BANDS)
    shortest = shortest[shortest < len(bins) / 3]
    drops = np.array([_drop(own, other, range(each, 2 * each)) for each in shortest])
    is_measured = np.isfinite(drops)
    reach = np.max(is_measured.T * 2 * shortest, axis=1) * bins.resolution
    tested = (is_measured.sum(axis=0) >= MIN_BANDS) & (reach >= MIN_REACH)
    if not tested.any():
        return
    least = np.zeros(len(tested))
    near = np.zeros(len(tested))
    least[tested] = np.nanmin(drops[:, tested], axis=0)
    # The nearest bands show a break only at its own place, so the other cuts are a fair null.
    is_near = is_measured & (is_measured.cumsum(axis=0) <= 2)
    near[tested] = drops[:, tested].mean(axis=0, where=is_near[:, tested])
    z = near / robust_sd(near[tested])
    is_peak = near == maximum_filter1d(near, 2 * _APART + 1)
    for cut in np.flatnonzero(is_peak & (least >= np.log(MIN_FOLD)) & (z >= MIN_Z)).tolist():
        if not _parts_every_block(own, other, cut):
            continue
        place = around_cut(bins, cut)
        yield Artefact("translocation", place, condition, "break", np.exp(-least[cut]), z[cut])


def may_be_cut(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Mark the cuts across which neighbours touch less in ``own``, or have too few reads."""
    drop = _drop(own, other, range(IGNORED_DIAGONALS, 2 * IGNORED_DIAGONALS))
    return maximum_filter1d(~(drop < np.log(MIN_CUT_FOLD)), _CUT_WINDOW)


def _parts_every_block(own: np.ndarray, other: np.ndarray, cut: int) -> bool:
    """Tell whether loci far from a cut lose contact across it too, unlike those beside a move."""
    around = slice(max(cut - _BLOCK_EDGES[-1], 0), cut + _BLOCK_EDGES[-1])
    offsets = np.arange(len(own))[around] - cut
    separation = separations(offsets)
    own = own[around, around]
    is_within = np.equal.outer(offsets < 0, offsets < 0) & (separation >= IGNORED_DIAGONALS)
    # Fit the other map to this one's coverage and P(s), on the pixels that do not cross the cut.
    within = own * is_within
    expected = other[around, around] * (separation >= IGNORED_DIAGONALS)
    for _ in range(_FITTING_STEPS):
        by_separation = sum_by_class(expected * is_within, separation)
        expected *= (sum_by_class(within, separation) / (by_separation + 1e-9))[separation]
        by_bin = np.sqrt((within.sum(axis=1) + 1) / (expected.sum(axis=1, where=is_within) + 1))
        expected *= np.outer(by_bin, by_bin)
    # P(s) is known only where enough pixels on one side have that separation.
    is_known = separation < np.abs(offsets).max() * 3 / 4
    is_known &= separation >= IGNORED_DIAGONALS
    distance = np.searchsorted(_BLOCK_EDGES, np.abs(offsets + 0.5))
    blocks = distance == np.arange(len(_BLOCK_EDGES))[:, np.newaxis]
    found, wanted = (
        (blocks & (offsets < 0)) @ (each * is_known) @ (blocks & (offsets >= 0)).T
        for each in (own, expected)
    )
    is_measured = wanted >= 2 / _MAX_VARIANCE
    return bool(is_measured.any() and (found * MIN_BLOCK_FOLD <= wanted)[is_measured].all())


def _drop(own: np.ndarray, other: np.ndarray, band: range) -> np.ndarray:
    """Give the log fold by which ``own`` lacks contacts across each cut; NaN with too few reads.

    Those across are held against those on both sides, so that coverage and P(s) cancel.
    """
    reads = np.array([_across_and_beside(matrix, band) for matrix in (own, other)]) + 0.5
    contrast = np.array([1, -0.5, -0.5])
    drop = contrast @ np.log(reads[1] / reads[0])
    # A clean break leaves no reads across it, which is no reason to doubt it.
    reads[0, 0] = np.maximum(reads[0, 0], reads[0, 0] * np.exp(drop))
    variance = contrast**2 @ (1 / reads).sum(axis=0)
    return np.where(variance <= _MAX_VARIANCE, drop, np.nan)


def _across_and_beside(matrix: np.ndarray, band: range) -> np.ndarray:
    """Sum a band's pixels that cross each cut, then as many to its left and to its right."""
    cuts = np.arange(len(matrix))
    sums = np.zeros((3, len(cuts)))
    for separation in band:
        running = np.append(0, matrix.diagonal(separation).cumsum())
        edges = running.take(cuts + separation * np.arange(-2, 2)[:, np.newaxis], mode="clip")
        left, across, right = np.diff(edges, axis=0)
        sums += across, left, right
    return sums
