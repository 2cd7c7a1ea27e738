"""The slope of P(s), the mean cis contact at each genomic separation s."""

from typing import NamedTuple

import numpy as np

NOTABLE_SLOPE = 0.05  # the least difference between two slopes that is worth reporting
_LEAST_POINTS = 3


class Slope(NamedTuple):
    """The slope of log P(s) on log s, and its standard error from counting."""

    value: float
    error: float


def decay_slope(
    separations: np.ndarray, contacts: np.ndarray, n_bins: int, reads: np.ndarray | None = None
) -> Slope:
    """Fit a line to log P(s), given at rising ``separations`` in a region of ``n_bins``.

    Separations are in bins. The first is left out, as it is full of self-ligations. So are those
    over a third of the region, which join only its two ends and say more about them than about
    decay. The error needs the ``reads`` behind each point. With too few points, both are NaN.
    """
    beyond_first = separations > 1
    longest = separations[beyond_first][:_LEAST_POINTS].max(initial=n_bins / 3)
    fitted = beyond_first & (separations <= longest) & (contacts > 0)
    if fitted.sum() < 2:
        return Slope(np.nan, np.nan)
    logs = np.log(separations[fitted])
    centred = logs - logs.mean()
    leverage = centred / (centred @ centred)
    error = np.nan if reads is None else np.sqrt(np.sum(leverage**2 / reads[fitted]))
    return Slope(leverage @ np.log(contacts[fitted]), error)
