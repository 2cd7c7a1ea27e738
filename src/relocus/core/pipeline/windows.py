"""A range as a window on its chromosome.

The chromosome is masked and fitted as if all of it had been asked for. The window is its loci in
the range, so they have the same moves, unit and noise however the range is drawn.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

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
    structures = centred.with_each(
        lambda places: places[:, loci],
        bins=bins,
        source=replace(fitted, similarity=fitted.similarity[loci]),
    )
    whole = replace(whole, structures=centred)
    assert whole.contacts is not None
    masked = _masked_in_window(reads.contacts.masked, whole.contacts.masked)
    contacts = replace(reads.contacts, artefacts=whole.contacts.artefacts, masked=masked)
    return window_compartments(Frame(structures, contacts, reads.checks, whole=whole))


def _masked_in_window(own: pd.DataFrame, in_whole: pd.DataFrame) -> pd.DataFrame:
    """Give a window's masked bins their chromosome's reasons. To the window they were excluded."""
    both = pd.concat([in_whole[in_whole["start"].isin(own["start"])], own])
    return both.drop_duplicates("start").sort_values("start", ignore_index=True)


def window_compartments(window: Frame) -> Frame:
    """Give a window the compartment scores that its loci have in the whole chromosome."""
    compartments = window.as_fitted.annotations.compartments
    assert compartments is not None
    scores = compartments.scores[:, window.fitted_loci]
    return window.annotated(compartments=replace(compartments, scores=scores))
