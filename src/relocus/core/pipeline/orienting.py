"""Orienting a frame's compartments by whatever has been added to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from relocus.core.features.orientation import gene_density, marks_activity, oriented_by_best
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import BY_MAPS, Track
from relocus.core.pipeline.frames import without_failed_orientation
from relocus.core.pipeline.windows import window_compartments
from relocus.core.read.tracks import TrackFile


def oriented_by_annotations(frame: Frame, files: Mapping[str, Sequence[TrackFile]]) -> Frame:
    """Orient by the frame's genes, GC content or active marks, unless the user chose a track.

    A window is oriented as its whole chromosome. It holds only its own part of each track, so
    those count whose ``files`` are at hand, by name.
    """
    whole = frame.as_fitted
    if (before := whole.annotations.compartments) is None:
        return frame
    bins = whole.bins
    tracks = [
        each for each in frame.annotations.tracks if marks_activity([each.name, *each.sources])
    ]
    replaceable = {"", BY_MAPS, "genes", *(track.name for track in tracks)}
    if before.track not in replaceable:
        return frame
    if frame.whole:
        tracks = [
            Track(
                name,
                (),
                np.stack(
                    [file.on_bins(bins.chrom, bins.starts, bins.ends) for file in files[name]]
                ),
            )
            for name in (track.name for track in tracks)
            if name in files
        ]
    tracks = [_for_all(track, len(before.scores)) for track in tracks]
    if (genes := frame.annotations.genes) is not None:
        tracks.append(gene_density(genes, bins))
    if (after := oriented_by_best(before, tracks, bins)) is before:
        return frame
    frame = without_failed_orientation(frame)
    if frame.whole:
        return window_compartments(replace(frame, whole=whole.annotated(compartments=after)))
    return frame.annotated(compartments=after)


def _for_all(track: Track, n_conditions: int) -> Track:
    """Let the mean of a mark stand for every condition, if only some conditions have it."""
    rows = track.values[np.isfinite(track.values).any(axis=1)]
    if len(rows) in (0, 1, n_conditions):
        return track
    return replace(track, values=rows.mean(axis=0, keepdims=True))
