"""Turning a result to other axes, and orienting its compartments."""

from typing import Any

from relocus.api.find_regions import find_regions
from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, silent
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import SEED, Axes, Reconstruction
from relocus.results.pair import Pair, oriented, turned
from relocus.results.regions import Found, Regions, pairs_of, with_pairs


def rotate(
    result: Found,
    axes: Axes = Reconstruction.axes,
    *,
    orient: Source | None = None,
    seed: int = SEED,
    progress: Progress = silent,
) -> Found:
    """Turn both structures together, without mirroring them.

    Parameters
    ----------
    result
        A pair, or regions. Boxes follow the axes, so regions are found again, with their settings.
    axes
        ``"principal"`` puts the principal axes of the mean structure on x, y and z, with the
        region's start on the negative side of the first two. ``"principal_a"`` and
        ``"principal_b"`` use one structure's axes. ``"compartment"`` puts the compartment axis
        on x. ``"random"`` draws a rotation from ``seed``.
    orient
        A track that is high in compartment A, such as GC content, genes or an active mark. It
        fixes the sign of the compartment scores, on every chromosome that it can.
    """
    before = pairs_of(result)
    pairs = before if orient is None else _oriented(before, TrackFile(orient))
    pairs = tuple(turned(pair, axes, seed) for pair in pairs)
    still = all(new.coordinates is old.coordinates for new, old in zip(pairs, before, strict=True))
    if still or not isinstance(result, Regions):
        return with_pairs(result, pairs)
    if result.searched[0].candidates.track:
        raise InputError("These are hotspots. Rotate their pair, and search for them again.")
    settings: dict[str, Any] = {"preset": result.preset, "seed": result.seed} | vars(
        result.settings
    )
    found: Any = find_regions(with_pairs(result, pairs), progress=progress, **settings)
    return found


def _oriented(pairs: tuple[Pair, ...], track: TrackFile) -> tuple[Pair, ...]:
    done = list(pairs)
    problems = []
    for k, pair in enumerate(pairs):
        try:
            done[k] = oriented(pair, track)
        except InputError as error:
            problems.append(error)
    if len(problems) == len(pairs):
        raise problems[0]
    return tuple(done)
