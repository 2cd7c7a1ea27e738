"""Junctions between chromosomes, from a coarse map of the whole genome."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.normalize.artefacts.corners import (
    BoxSums,
    End,
    Junction,
    in_every_direction,
)
from relocus.core.normalize.artefacts.naming import around_cut
from relocus.core.normalize.coverage import far_coverage, well_covered

WIDTH = 3  # bins
WIDE = 10
MIN_FOLD = 40.0  # over the usual trans contact
MIN_SHARPNESS = 3.0
MIN_WIDE_SHARPNESS = 10.0
MIN_Z = 8.0
_MIN_COVERAGE = 0.25


class Join(NamedTuple):
    """A breakpoint lies in ``place``, and is joined to one in ``partner`` on another chromosome."""

    place: Interval
    partner: Interval
    fold: float
    z: float


class _Chromosome(NamedTuple):
    """The covered ``bins`` of a chromosome, and their ``rows`` in the genome's map."""

    bins: Bins
    rows: np.ndarray
    coverage: np.ndarray


def trans_joins(upper: np.ndarray, bins: Bins) -> list[Join]:
    """Find the strongest junction of each two chromosomes, and list it from both of its ends.

    ``upper`` is the upper triangle of the genome's map.
    """
    chromosomes = [_chromosome(upper, bins, index) for index in range(len(bins.regions))]
    pairs = list(combinations((each for each in chromosomes if len(each.rows) >= 3 * WIDTH), 2))
    blocks = [
        upper[first.rows[0] : first.rows[-1] + 1, second.rows][first.rows - first.rows[0]]
        for first, second in pairs
    ]
    levels = [
        block.sum() / (first.coverage.sum() * second.coverage.sum())
        for block, (first, second) in zip(blocks, pairs, strict=True)
    ]
    if not any(levels):
        return []
    usual = np.median([level for level in levels if level])
    joins = []
    for block, (first, second) in zip(blocks, pairs, strict=True):
        if junction := _strongest(block, np.outer(usual * first.coverage, second.coverage)):
            here = around_cut(first.bins, junction.first.cut)
            there = around_cut(second.bins, junction.second.cut)
            joins.append(Join(here, there, junction.fold, junction.z))
            joins.append(Join(there, here, junction.fold, junction.z))
    return joins


def _chromosome(upper: np.ndarray, bins: Bins, index: int) -> _Chromosome:
    """Take coverage from cis contacts, since a translocation swells those in trans."""
    chain = bins.chains[index]
    cis = upper[chain, chain]
    coverage, _ = far_coverage(cis + cis.T, np.arange(len(cis)))
    kept = well_covered(coverage, coverage > 0, _MIN_COVERAGE)
    own = Bins.tiling(bins.regions[index], bins.resolution).take(kept)
    return _Chromosome(own, chain.start + np.flatnonzero(kept), coverage[kept])


def _strongest(reads: np.ndarray, usual: np.ndarray) -> Junction | None:
    if np.count_nonzero(reads > MIN_FOLD * usual) < WIDTH:
        return None
    observed = BoxSums(reads, WIDTH)
    expected = BoxSums(usual, WIDTH)
    rows, columns = np.nonzero(observed.whole() > MIN_FOLD * expected.whole())
    if not len(rows):
        return None
    scored: list[tuple[float, Junction]] = []
    for squares in in_every_direction(rows, columns):
        corners = squares.take(squares.sharpness(observed, expected) >= MIN_SHARPNESS)
        scores = corners.prominence(observed, expected)
        scored += zip(scores, corners.junctions(observed, expected), strict=True)
    ranked = (junction for _, junction in sorted(scored, reverse=True))
    return next((each for each in ranked if _joins_arms(each, reads, usual)), None)


def _joins_arms(junction: Junction, reads: np.ndarray, usual: np.ndarray) -> bool:
    """Tell whether a corner reaches along both chromosomes, as no cluster of active loci does."""
    first, second = junction.first, junction.second
    # Telomeres cluster, and the edge of a map would pass for the side of a corner.
    ends = zip((first, second), reads.shape, strict=True)
    if junction.z < MIN_Z or not all(WIDTH < end.cut < n - WIDTH for end, n in ends):
        return False
    square = first.window(WIDTH), second.window(WIDTH)
    if np.median(reads[square] / usual[square]) < MIN_FOLD:  # a mismapped repeat fills one row
        return False

    def wide_fold(down: End, right: End) -> float:
        wide = down.window(WIDE), right.window(WIDE)
        return (reads[wide].sum() + 1) / (usual[wide].sum() + 1)

    beside = max(wide_fold(first.opposite, second), wide_fold(first, second.opposite))
    return wide_fold(first, second) >= MIN_WIDE_SHARPNESS * beside
