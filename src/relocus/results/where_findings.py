"""The sentences that sum up where the regions went, and what the structures add to PC1."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from relocus.core.base.correlation import correlation
from relocus.core.base.genome import listed
from relocus.core.base.words import counted
from relocus.core.features.whereabouts import Whereabouts
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import BY_MAPS, LEAST_CHANGE
from relocus.results.descriptions import TOWARD_ACTIVE, TOWARD_INACTIVE, UNORIENTED, WITHIN
from relocus.results.whereabouts import direction_of, loci_of_regions


def where_findings(frames: Sequence[Frame]) -> list[str]:
    """Say nothing if no region moved, or if there are no compartments to go by."""
    frames = [frame for frame in frames if frame.annotations.compartments]
    if not any(frame.membership.any() for frame in frames) or frames[0].tests[0].track:
        return []
    return [*_directions(frames), _beyond_scores(frames)]


def _directions(frames: Sequence[Frame]) -> list[str]:
    ways = Counter(
        direction_of(frame, loci) for frame in frames for loci in loci_of_regions(frame).values()
    )
    first, second = frames[0].structures.conditions
    found = []
    if ways.keys() - {UNORIENTED}:
        found.append(
            f"From {first} to {second}, {counted(ways[TOWARD_ACTIVE], 'region')} went toward the "
            f"active compartment, {ways[TOWARD_INACTIVE]:,} toward the inactive one, and "
            f"{ways[WITHIN]:,} moved within a compartment."
        )
    if chroms := _oriented_by("", frames):
        found.append(
            f"The compartments of {chroms} are unoriented: add genes, GC content or an active mark "
            "to tell active from inactive."
        )
    if chroms := _oriented_by(BY_MAPS, frames):
        found.append(f"On {chroms}, the active compartment was told from the maps alone.")
    return found


def _oriented_by(track: str, frames: Sequence[Frame]) -> str:
    chroms = (
        frame.bins.chrom
        for frame in frames
        if (own := frame.annotations.compartments) and own.track == track and frame.membership.any()
    )
    return listed(dict.fromkeys(chroms), 8)


def beyond_scores(frames: Sequence[Frame]) -> tuple[float, float, float]:
    """Set the moves against the change of compartment score, which is a difference in PC1.

    This gives their correlation over all loci. Then, of the loci in regions, it gives the share
    whose score hardly changed, and the share of their squared movement that is across the axis.
    """
    scored = [each for frame in frames if (each := frame.annotations.compartments)]
    change = np.abs(np.concatenate([each.change for each in scored]))
    is_called = np.concatenate([frame.membership > 0 for frame in frames])
    r = correlation(change, np.concatenate([frame.relocalization for frame in frames]))
    parts = list(map(Whereabouts, frames))
    along = np.concatenate([each.along_each() for each in parts])[is_called]
    moves = np.concatenate([each.moves for each in parts])[is_called]
    across = 1 - np.square(along).sum() / max(np.square(moves).sum(), 1e-30)
    return r, float(np.mean(change[is_called] < LEAST_CHANGE)), float(across)


def _beyond_scores(frames: Sequence[Frame]) -> str:
    r, unchanged, across = beyond_scores(frames)
    return (
        f"Relocalization follows the difference in PC1 (the compartment score) at r = {r:.2f}. "
        f"Beyond that difference, {unchanged:.0%} of the loci in regions moved with under "
        f"{LEAST_CHANGE:g} change of score, and {across:.0%} of the regions' squared movement is "
        "across the compartment axis."
    )
