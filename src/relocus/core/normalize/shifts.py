"""Finding that one map's pattern lies shifted along the chromosome against another's.

Maps of one assembly share their biases and most of their domains, bin for bin. So the pixels near
the diagonal correlate best with no shift, however much the cells differ.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import fft

from relocus.core.base.errors import MismatchError
from relocus.core.base.genome import Interval, format_size
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.balance import IGNORED_DIAGONALS

_DIAGONALS = 8
_LEAST_BINS = 30  # that both maps cover, for a correlation to count
_PIECES = 4  # two assemblies differ by another length after each gap
_LEAST_Z = 7  # against the correlations at all other shifts
_LEAST_GAIN = 2  # times the correlation with no shift
_CLIP = 2.5  # standard deviations, so that no few pixels decide


class NearDiagonal:
    """The first diagonals of one map, on the bins of a region."""

    def __init__(self, name: str, n_bins: int) -> None:
        self.name = name
        self._values = np.zeros((_DIAGONALS, n_bins))

    def noting(self, pixels: Iterable[Pixels]) -> Iterator[Pixels]:
        """Pass ``pixels`` on, and keep those that lie near the diagonal."""
        for rows, columns, values in pixels:
            separations = np.abs(columns - rows)
            near = np.flatnonzero(separations < IGNORED_DIAGONALS + _DIAGONALS)
            near = near[separations[near] >= IGNORED_DIAGONALS]
            places = separations[near] - IGNORED_DIAGONALS, np.minimum(rows[near], columns[near])
            np.add.at(self._values, places, values[near])
            yield rows, columns, values

    def steps(self) -> np.ndarray:
        """Give the standardized change in log value from each pixel to the next; 0 if unknown."""
        filled = self._values > 0
        known = filled[:, 1:] & filled[:, :-1]
        steps = np.diff(np.log(np.where(filled, self._values, 1))) * known
        if not steps.any():
            return steps
        spread = np.median(np.abs(steps[steps != 0])) / 0.6745
        return np.clip(steps / spread, -_CLIP, _CLIP)


def require_unshifted(maps: Sequence[NearDiagonal], region: Interval, resolution: int) -> None:
    """Refuse any map that is shifted against the first."""
    first, *others = maps
    for other in others:
        if shift := shift_between(first.steps(), other.steps()):
            raise MismatchError(
                f"In {region.chrom}, the pattern of {other.name} is shifted against that of "
                f"{first.name}: it lies {format_size(abs(shift) * resolution)} "
                f"{'higher' if shift > 0 else 'lower'}. They are on different genome assemblies, "
                "or the bins of one are numbered wrongly. Map both to the same assembly."
            )


def shift_between(a: np.ndarray, b: np.ndarray) -> int:
    """Give the bins by which all or part of the `NearDiagonal.steps` ``b`` lie higher, or 0."""
    covered = np.flatnonzero(a.any(axis=0))
    for piece in covered, *np.array_split(covered, _PIECES):
        part = np.zeros_like(a)
        part[:, piece] = a[:, piece]
        if len(piece) >= _LEAST_BINS and (shift := _best_shift(part, b)):
            return shift
    return 0


def _best_shift(a: np.ndarray, b: np.ndarray) -> int:
    if _LEAST_GAIN * np.sum(a * b) > np.sqrt(np.sum(a**2) * np.sum(b**2, where=a != 0)):
        return 0  # no correlation can be that much higher
    pairs = _at_each_shift(a != 0, b != 0).round()
    usable = pairs >= max(pairs.max() / 3, _LEAST_BINS * _DIAGONALS / 2)
    if usable.sum() < _LEAST_BINS:
        return 0
    scores = np.where(usable, _at_each_shift(a, b) / np.sqrt(np.maximum(pairs, 1)), 0)
    spread = np.median(np.abs(scores[usable])) / 0.6745
    best = int(scores.argmax())
    if scores[best] < max(_LEAST_Z * spread, _LEAST_GAIN * scores[0]):
        return 0
    return best if 2 * best < len(scores) else best - len(scores)


def _at_each_shift(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Sum the products of ``a`` and ``b`` at each shift. The negative ones come last."""
    length = fft.next_fast_len(2 * a.shape[1], real=True)
    return fft.irfft((fft.rfft(a, length).conj() * fft.rfft(b, length)).sum(axis=0), length)
