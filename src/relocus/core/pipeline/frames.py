"""Making one frame from its reads or its structures, and the steps that change a frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.features.compartments import compartment_axis, compartments_of
from relocus.core.features.orientation import UnorientedError, oriented, oriented_by_maps
from relocus.core.features.peaks import call_peaks
from relocus.core.fit.alignment import turn_to, turned
from relocus.core.fit.from_contacts import fit_structures
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.left_out import LeftOut
from relocus.core.model.structures import Structures
from relocus.core.pipeline.inputs import Reads
from relocus.core.pipeline.windows import window_compartments, window_frame
from relocus.core.read.tracks import TrackFile
from relocus.core.settings.comparison import Axes, Reconstruction, Wavelet
from relocus.core.settings.options import SEED

_ORIENTATION = "orientation"


@dataclass(frozen=True)
class Fitting:
    """How reads become a frame.

    Attributes
    ----------
    must_orient
        If False, compartments that a track cannot orient keep the sign that they have, as the
        findings then say. That suits one chromosome among several.
    """

    preset: str
    settings: Reconstruction
    seed: int
    must_orient: bool = True


def fitted_frame(reads: Reads, fitting: Fitting, progress: Progress = silent) -> Frame:
    """Fit the structures, call their peaks and compartments, and turn them to their axes."""
    frame = _oriented_fit(reads.whole or reads, fitting, progress)
    if reads.whole:
        frame = leaving_out(window_frame(frame, reads), frame.left_out)
    frame = leaving_out(frame, reads.left_out)
    frame = with_peaks(frame, fitting.preset, Wavelet.from_preset(fitting.preset))
    return turned_frame(frame, fitting.settings.axes, fitting.seed)


def _oriented_fit(reads: Reads, fitting: Fitting, progress: Progress) -> Frame:
    structures = fit_structures(
        reads.contacts,
        fitting.settings,
        preset=fitting.preset,
        seed=fitting.seed,
        emphasis=reads.emphasis,
        progress=portion(progress, 0, 0.9),
    )
    progress(0.9, "Finding the compartments")
    frame = Frame(structures, reads.contacts, reads.checks)
    compartments = oriented_by_maps(compartments_of(reads.contacts), reads.contacts)
    frame = frame.annotated(compartments=compartments)
    if reads.orient:
        orient = oriented_frame if fitting.must_orient else oriented_if_possible
        frame = orient(frame, reads.orient)
    return frame


def imported_frame(structures: Structures) -> Frame:
    """Call the peaks of structures that another program made, and turn them to their axes."""
    return turned_frame(with_peaks(Frame(structures), "default", Wavelet()), "principal", SEED)


def with_peaks(frame: Frame, preset: str, settings: Wavelet) -> Frame:
    peaks = call_peaks(frame.relocalization, frame.bins.numbers, preset, settings)
    return frame.annotated(peaks=peaks)


def oriented_frame(frame: Frame, track: Track) -> Frame:
    """Sign the compartments by a ``track`` on the bins of `Frame.as_fitted`."""
    frame = leaving_out(without_failed_orientation(frame), track.left_out)
    if frame.whole:
        return window_compartments(replace(frame, whole=oriented_frame(frame.whole, track)))
    if (compartments := frame.annotations.compartments) is None:
        raise InputError("Compartments come from contact maps, and this pair has none to orient.")
    return frame.annotated(compartments=oriented(compartments, track))


def without_failed_orientation(frame: Frame) -> Frame:
    """Forget why an earlier track could not orient the compartments."""
    others = (each for each in frame.left_out if each.kind != _ORIENTATION)
    return replace(frame, left_out=tuple(others))


def oriented_if_possible(frame: Frame, track: Track) -> Frame:
    """Orient one frame among several, or else record in it why the track could not."""
    try:
        return oriented_frame(frame, track)
    except UnorientedError as error:
        unoriented = LeftOut(track.name, _ORIENTATION, 1, error.reason, (frame.bins.chrom,))
        return leaving_out(frame, [*track.left_out, unoriented])


def turned_frame(frame: Frame, axes: Axes, seed: int) -> Frame:
    axis = compartment_axis(frame) if axes == "compartment" else None
    turn = turn_to(frame.structures, axes, seed, axis)
    if whole := frame.whole:
        whole = replace(whole, structures=turned(whole.structures, turn, axes, seed))
    return replace(frame, structures=turned(frame.structures, turn, axes, seed), whole=whole)


def track_on(file: TrackFile, all_bins: Sequence[Bins]) -> list[Track]:
    """Put a track on the bins of each frame. One that touches none of them is refused."""
    values = file.on_all(all_bins)
    return [Track(file.name, (file.name,), each[np.newaxis], file.left_out()) for each in values]


def blank_track(file: TrackFile, bins: Bins) -> Track:
    """Stand in for a track that has no values on these bins."""
    return Track(file.name, (file.name,), np.full((1, len(bins)), np.nan), file.left_out())


def leaving_out(frame: Frame, left_out: Iterable[LeftOut]) -> Frame:
    return replace(frame, left_out=tuple(dict.fromkeys([*frame.left_out, *left_out])))
