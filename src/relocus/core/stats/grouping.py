"""Joining the called loci into regions: those that moved together.

Only distances and angles are used, so no region depends on the axes.
"""

import numpy as np

from relocus.core.model.analysis import Frame

SAME_RUN = 0.5  # the least cosine between a locus's move and that of its run's strongest locus
SAME_WAY = 0.8  # the least cosine between the moves of two runs of one region
NEAR = 0.4  # the most radii between the centres of two runs of one region


def moved_together(
    frame: Frame, moves: np.ndarray, *, effect: np.ndarray, is_called: np.ndarray, scale: float
) -> list[np.ndarray]:
    """List the loci of each region. Every called locus is in one.

    A run of the chain is joined to a stronger one if that lies near it and moved the same way.
    """
    points = frame.structures.mean
    numbers = frame.bins.numbers
    reach = max(1, int(scale / frame.bins.resolution))
    runs = _runs(numbers, _directions(moves, reach), effect, is_called, longest_step=reach)
    centres = np.array([points[run].mean(axis=0) for run in runs])
    ways = _unit(np.array([moves[run].sum(axis=0) for run in runs]).reshape(-1, moves.shape[1]))
    leaders: list[int] = []
    regions: list[list[np.ndarray]] = []
    for k, run in enumerate(runs):
        distances = np.linalg.norm(centres[leaders] - centres[k], axis=1)
        fits = (distances <= NEAR) & (ways[leaders] @ ways[k] >= SAME_WAY)
        if fits.any():
            regions[np.where(fits, distances, np.inf).argmin()].append(run)
        else:
            leaders.append(k)
            regions.append([run])
    return [np.sort(np.concatenate(region)) for region in regions]


def _runs(
    numbers: np.ndarray,
    directions: np.ndarray,
    effect: np.ndarray,
    is_called: np.ndarray,
    longest_step: int,
) -> list[np.ndarray]:
    """Grow a run from the strongest locus that is left, until none is."""
    is_left = is_called.copy()
    runs = []
    for seed in np.argsort(-effect, kind="stable"):
        if not is_left[seed]:
            continue
        ends = []
        for step in -1, 1:
            end = seed
            while (
                0 <= end + step < len(numbers)
                and is_left[end + step]
                and abs(numbers[end + step] - numbers[end]) <= longest_step
                and directions[end + step] @ directions[seed] >= SAME_RUN
            ):
                end += step
            ends.append(end)
        runs.append(np.arange(ends[0], ends[1] + 1))
        is_left[runs[-1]] = False
    return runs


def _directions(moves: np.ndarray, reach: int) -> np.ndarray:
    """Give the way that each locus went with its neighbours, as one bin alone can be noisy."""
    sums = np.vstack([np.zeros(moves.shape[1]), np.cumsum(moves, axis=0)])
    loci = np.arange(len(moves))
    return _unit(sums[(loci + reach + 1).clip(max=len(moves))] - sums[(loci - reach).clip(min=0)])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
