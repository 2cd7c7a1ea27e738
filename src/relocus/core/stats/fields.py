"""The field that is tested: the displacement, its part within compartments, or a track."""

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.design import Contrast
from relocus.core.settings.comparison import Search

BASELINE = 1.5  # sd under its mean at which a track counts as nothing
_MOST_UNKNOWN = 0.5
_MOST_SKEW = 0.05


def tested_displacement(frame: Frame, contrast: Contrast, settings: Search) -> np.ndarray:
    """Give each locus's move; for the residual, less what its change of compartment predicts.

    For any difference, it is the locus's whole path, with three axes for each condition.
    """
    places = frame.structures.without_pull
    if contrast.is_any_difference:
        return np.hstack(list(places - places.mean(axis=0)))
    displacement = contrast.of(places)
    if settings.response == "relocalization":
        return displacement
    if (compartments := frame.annotations.compartments) is None:
        raise InputError("The residual needs compartments, which come from contact maps.")
    change = np.abs(contrast.of(compartments.scores))
    length = np.linalg.norm(displacement, axis=1)
    slope = max(0, np.cov(change, length)[0, 1] / max(change.var(ddof=1), 1e-30))
    # The intercept stays in, so that what is left is still a length to set against noise.
    kept = np.maximum(length - slope * change, 0) / np.maximum(length, 1e-30)
    return displacement * kept[:, np.newaxis]


def standardized(track: Track) -> np.ndarray:
    """Turn a track into an (n, 1) field with mean 0 and sd 1, which is 0 where it is unknown."""
    values = track.values[0]
    known = np.isfinite(values)
    if 1 - known.mean() > _MOST_UNKNOWN or np.ptp(values[known]) == 0:
        raise InputError(f"{track.name} is flat, or unknown on most loci, so it has no hotspots.")
    even = _symmetric(values[known])
    standard = np.zeros((len(values), 1))
    standard[known, 0] = (even - even.mean()) / even.std()
    return standard


def above_baseline(standard: np.ndarray) -> np.ndarray:
    """Turn standardized values into lengths, so that they can be searched as moves are."""
    return np.maximum(standard + BASELINE, 0)


def _symmetric(values: np.ndarray) -> np.ndarray:
    """Take a root or a log of ``values`` if they have a long tail, which would pass for peaks.

    Surrogates are Gaussian. The choice looks at quantiles alone, so a few hotspots do not sway it.
    """
    if values.min() < 0:
        return values
    for candidate in values, values**0.5, values**0.25:
        low, middle, high = np.quantile(candidate, (0.05, 0.5, 0.95))
        if high + low - 2 * middle < _MOST_SKEW * (high - low):
            return candidate
    return np.log(np.maximum(values, values[values > 0].min()))
