"""Turn a result to other axes, and orient its compartments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from relocus.api.find_regions import searched_again
from relocus.core.base.errors import InputError
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, silent
from relocus.core.base.threads import one_blas_thread
from relocus.core.model.analysis import Frame
from relocus.core.pipeline.driver import Recipe
from relocus.core.pipeline.frames import (
    oriented_frame,
    oriented_if_possible,
    track_on,
    turned_frame,
)
from relocus.core.pipeline.orienting import oriented_by_annotations
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import SEED, Axes, Reconstruction
from relocus.core.settings.keywords import takes_options
from relocus.results.analysis_view import AnalysisView, checked_view


@takes_options()
@one_blas_thread()
@notes_inputs
def rotate[SameKind: AnalysisView](
    result: SameKind,
    axes: Axes = Reconstruction.axes,
    *,
    orient: Source | None = None,
    seed: int = SEED,
    progress: Progress = silent,
) -> SameKind:
    """Turn all structures together, without mirroring them.

    Parameters
    ----------
    result
        A pair, regions or a study. Boxes follow the axes, so regions are found again, with their
        settings.
    axes
        ``"principal"`` puts the principal axes of the mean structure on x, y and z, with the
        region's start on the negative side of the first two. ``"principal_a"`` and
        ``"principal_b"`` use one structure's axes. ``"compartment"`` puts the compartment axis
        on x. ``"random"`` draws a rotation from ``seed``.
    orient
        A track that is high in the active compartment, such as GC content, genes or an active
        mark. It fixes the sign of the compartment scores, on every chromosome that it can; the
        findings of the others say why it cannot.
    """
    before = checked_view(result).analysis.frames
    frames = before if orient is None else oriented_frames(before, TrackFile(orient))
    if orient is None:  # an earlier version did not orient by what it added
        frames = [oriented_by_annotations(frame, {}) for frame in frames]
    frames = [turned_frame(frame, axes, seed) for frame in frames]
    if all(map(_lie_alike, frames, before, strict=True)):
        return result.with_frames(frames)
    result = replace(result, look=None)  # its camera would look at the wrong place
    if (calls := result.analysis.calls) is None:
        return result.with_frames(frames)
    if any(test.track for test in before[0].tests):
        raise InputError("These are hotspots. Rotate their pair, and search for them again.")
    contrasts = tuple(test.contrast for test in before[0].tests)
    recipe = Recipe(calls.preset, calls.settings, calls.seed, contrasts=contrasts)
    found = searched_again(frames, recipe, progress)
    return replace(
        result, analysis=replace(result.analysis, frames=found.frames, calls=found.calls)
    )


def _lie_alike(first: Frame, second: Frame) -> bool:
    return np.array_equal(first.structures.coordinates, second.structures.coordinates)


def oriented_frames(frames: Sequence[Frame], file: TrackFile) -> Sequence[Frame]:
    """Orient each frame that the track can orient. It is an error only if there is none."""
    all_bins = [frame.as_fitted.bins for frame in frames]
    tracks = track_on(file, all_bins)
    done = list(map(oriented_if_possible, frames, tracks, strict=True))
    pairs = zip(done, frames, strict=True)
    if all(new.annotations.compartments is old.annotations.compartments for new, old in pairs):
        best = max(range(len(frames)), key=lambda k: np.isfinite(tracks[k].values).mean())
        oriented_frame(frames[best], tracks[best])  # which says why
    return done
