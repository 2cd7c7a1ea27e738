"""What a search looks at: the displacement, its part within compartments, or a track."""

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.features.marks import Track
from relocus.core.settings import Search
from relocus.core.stats.nulls import Noise, streams_for, surrogate_draws
from relocus.results.pair import Pair

_UNEVEN_TRACKS = 0.15
_BASELINE = 1.5  # sd under its mean at which a track counts as nothing
_MOST_UNKNOWN = 0.5
_MOST_SKEW = 0.05


def displacement(pair: Pair, settings: Search) -> np.ndarray:
    """(n, 3). For the residual, shortened by what the change of compartment score predicts."""
    if settings.response == "relocalization":
        return pair.displacement
    if pair.compartments is None:
        raise InputError("The residual needs compartments, which come from contact maps.")
    change = np.abs(pair.compartments.change)
    length = pair.relocalization
    slope = max(0, np.cov(change, length)[0, 1] / max(change.var(ddof=1), 1e-30))
    # The intercept stays in, so that what is left is still a length to set against noise.
    kept = np.maximum(length - slope * change, 0) / np.maximum(length, 1e-30)
    return pair.displacement * kept[:, np.newaxis]


def track_and_noise(track: Track, count: int, rng: np.random.Generator) -> tuple[np.ndarray, Noise]:
    """A track as an (n, 1) field of lengths, with surrogates of it."""
    values = track.values[0]
    known = np.isfinite(values)
    if 1 - known.mean() > _MOST_UNKNOWN or np.ptp(values[known]) == 0:
        raise InputError(f"{track.name} is flat, or unknown on most loci, so it has no hotspots.")
    even = _symmetric(values[known])
    standard = np.zeros((1, len(values), 1))
    standard[0, known, 0] = (even - even.mean()) / even.std()
    draws = surrogate_draws(streams_for(count, rng), standard, _UNEVEN_TRACKS)
    return np.maximum(standard[0] + _BASELINE, 0), Noise(np.maximum(draws + _BASELINE, 0))


def _symmetric(values: np.ndarray) -> np.ndarray:
    """As it is, or as a root or log. Surrogates are Gaussian; any long tail would pass for peaks.

    The choice looks at quantiles alone, so a few hotspots do not sway it.
    """
    if values.min() < 0:
        return values
    for candidate in values, values**0.5, values**0.25:
        low, middle, high = np.quantile(candidate, (0.05, 0.5, 0.95))
        if high + low - 2 * middle < _MOST_SKEW * (high - low):
            return candidate
    return np.log(np.maximum(values, values[values > 0].min()))
