"""A range as a window on its chromosome.

The chromosome is masked and fitted as if all of it had been asked for. The window is its loci in
the range, so they have the same moves, unit and noise however the range is drawn.
"""

from dataclasses import replace

import numpy as np

from relocus.core.model.analysis import Frame
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.pipeline.inputs import Reads
from relocus.core.settings.comparison import Reconstruction


def masked_in_whole(bins: Bins, whole: Contacts) -> np.ndarray:
    """Mark those of a range's ``bins`` that have no place in the ``whole`` chromosome."""
    return ~np.isin(bins.starts, whole.loci.starts)


def without_own_mask(settings: Reconstruction) -> Reconstruction:
    """Give the settings for a window's own maps. The chromosome gives its mask and artefacts."""
    return replace(settings, min_coverage=0.0, artefacts=False)


def window_frame(whole: Frame, reads: Reads) -> Frame:
    """Cut the loci of a window's ``reads`` out of the ``whole`` frame, and centre both on them."""
    bins = reads.contacts.loci
    loci = np.searchsorted(whole.bins.starts, bins.starts)
    coordinates = whole.structures.coordinates
    centred = replace(
        whole.structures, coordinates=coordinates - coordinates[:, loci].mean(axis=(0, 1))
    )
    fitted = centred.fitted
    assert fitted is not None
    structures = replace(
        centred,
        bins=bins,
        coordinates=centred.coordinates[:, loci],
        source=replace(fitted, similarity=fitted.similarity[loci]),
    )
    whole = replace(whole, structures=centred)
    assert whole.contacts is not None
    contacts = replace(reads.contacts, artefacts=whole.contacts.artefacts)
    return window_compartments(Frame(structures, contacts, reads.checks, whole=whole))


def window_compartments(window: Frame) -> Frame:
    """Give a window the compartment scores that its loci have in the whole chromosome."""
    compartments = window.as_fitted.annotations.compartments
    assert compartments is not None
    scores = compartments.scores[:, window.fitted_loci]
    return window.annotated(compartments=replace(compartments, scores=scores))
