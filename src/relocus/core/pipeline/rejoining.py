"""The way back from `pair_frame`: what was added to two conditions, given to all of them."""

from dataclasses import replace

import numpy as np

from relocus.core.base.correlation import correlation
from relocus.core.features.fish.agreement import measured_again
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.selection import pair_frame
from relocus.core.pipeline.frames import with_peaks


def rejoined(frame: Frame, pair: Frame) -> Frame:
    """Give a ``frame`` the annotations of a ``pair`` of its conditions."""
    conditions = frame.structures.conditions
    first, second = map(conditions.index, pair.structures.conditions)
    added = pair.annotations
    before = pair_frame(frame, (first, second)).annotations
    fish = frame.annotations.fish
    if added.fish and not (before.fish and before.fish.is_like(added.fish)):
        fish = measured_again(added.fish, frame.structures)
    frame = _signed_as(frame, pair, [first, second]).annotated(
        tracks=_tracks(frame, pair, [first, second]),
        genes=added.genes,
        gene_tables=added.gene_tables,
        categories=added.categories,
        links=added.links,
        fish=fish,
    )
    if added.peaks:
        frame = with_peaks(frame, added.peaks.preset, added.peaks.settings)
    inputs = tuple(dict.fromkeys((*frame.inputs, *pair.inputs)))
    return replace(frame, left_out=pair.left_out, inputs=inputs)


def _tracks(frame: Frame, pair: Frame, chosen: list[int]) -> tuple[Track, ...]:
    """Take the pair's tracks, and keep the marks that it could not show."""
    added = pair.annotations
    held = {track.name: track for track in frame.annotations.tracks if track.is_mark}
    count = len(frame.structures.conditions)
    tracks = [
        track.among(count, chosen, held.get(track.name)) if track.is_mark else track
        for track in added.tracks
    ]
    taken = {each.name for each in added.tracks} | {each.name for each in added.gene_tables}
    taken |= {each.name for each in added.categories}
    return *tracks, *(track for name, track in held.items() if name not in taken)


def _signed_as(frame: Frame, pair: Frame, chosen: list[int]) -> Frame:
    """Orient the compartments as the pair's are. The other conditions follow those two."""
    own, wanted = frame.annotations.compartments, pair.annotations.compartments
    assert own is not None
    assert wanted is not None
    if own.track == wanted.track and np.array_equal(own.scores[chosen], wanted.scores):
        return frame
    whole = frame.as_fitted.annotations.compartments
    guide = pair.as_fitted.annotations.compartments
    assert whole is not None
    assert guide is not None
    signs = np.copysign(1, [correlation(each, guide.scores.sum(axis=0)) for each in whole.scores])
    signs[chosen] = np.copysign(1, (whole.scores[chosen] * guide.scores).sum(axis=1))
    agreement = np.full(len(signs), np.nan)
    agreement[chosen] = wanted.correlation or np.nan
    signed = replace(
        wanted, scores=whole.scores * signs[:, np.newaxis], correlation=tuple(agreement.tolist())
    )
    if frame.whole:
        frame = replace(frame, whole=frame.whole.annotated(compartments=signed))
    return frame.annotated(compartments=replace(signed, scores=signed.scores[:, frame.fitted_loci]))
