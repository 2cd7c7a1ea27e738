"""Balancing a symmetric contact matrix, and its expected contacts: P(s) in cis, means in trans."""

from collections.abc import Callable

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from relocus.core.base.errors import InputError
from relocus.core.model.bins import Bins

# The main diagonal and its neighbour are full of self-ligations, so no coverage is read from them.
IGNORED_DIAGONALS = 2
_MOST_ITERATIONS = 2000
_TOLERANCE = 1e-5
_ISOLATED = "Some bins have no contacts with the others. Use a coarser resolution."
_TOO_SPARSE = "The contacts are too sparse to be balanced. Use a coarser resolution."


def ice(
    row_sums: Callable[[np.ndarray], np.ndarray],
    kept: np.ndarray,
    *,
    tolerance: float = _TOLERANCE,
    step: float = 0.5,
) -> np.ndarray:
    """Find the weights that give every row a sum of 1, by iterative correction (Imakaev 2012).

    Parameters
    ----------
    row_sums
        Multiplies the map, however it is stored, by a vector.
    kept
        Marks the bins to balance. The others get a weight of 0.
    step
        The power of its error by which a weight is corrected. A full step, 1, oscillates where
        contacts are only between neighbours.
    """
    weights = kept.astype(float)
    for _ in range(_MOST_ITERATIONS):
        sums = weights * row_sums(weights)
        seen = sums > 0
        mean = sums[seen].mean() if seen.any() else 1.0
        errors = np.where(seen, sums / mean, 1)
        if np.abs(errors - 1).max() < tolerance:
            return weights / np.sqrt(mean)
        weights /= errors**step
    raise InputError(_TOO_SPARSE)


def balancing_weights(matrix: np.ndarray, pixel_classes: np.ndarray) -> np.ndarray:
    """Run `ice` on a dense map, without the diagonals that are ignored."""
    counted = matrix * (pixel_classes >= IGNORED_DIAGONALS)
    if not counted.any(axis=1).all():
        raise InputError(_ISOLATED)
    return ice(counted.dot, np.ones(len(matrix), bool))


def coverage_weights(matrix: np.ndarray, separation: np.ndarray) -> np.ndarray:
    """Find weights 1 / b by the Poisson fit of ``matrix[i, j] = b[i] * b[j] * decay[|i - j|]``.

    A bin at an end or by a gap has fewer close neighbours, and so fewer contacts. Equal row sums
    would take that for low coverage, and draw such bins towards all others.
    """
    counted = matrix * (separation >= IGNORED_DIAGONALS)
    by_bin = counted.sum(axis=1)
    by_separation = sum_by_class(counted, separation) / 2
    if not by_bin.all():
        raise InputError(_ISOLATED)
    # Both expected sums are convolutions, so an iteration never touches the pixels.
    places = separation[0]
    span = len(by_separation)
    size = next_fast_len(2 * span, real=True)
    coverage = np.zeros(size)
    coverage[places] = by_bin
    for _ in range(_MOST_ITERATIONS):
        spectrum = rfft(coverage)
        exposure = irfft(np.abs(spectrum) ** 2, size)[:span]
        decay = np.divide(by_separation, exposure, out=np.zeros(span), where=by_separation > 0)
        expected = irfft(spectrum * 2 * rfft(decay, size).real, size)[places] * coverage[places]
        if np.abs(by_bin / expected - 1).max() < _TOLERANCE:
            return 1 / coverage[places]
        coverage[places] *= np.sqrt(by_bin / expected)
    raise InputError(_TOO_SPARSE)


def sum_by_class(matrix: np.ndarray, pixel_classes: np.ndarray) -> np.ndarray:
    """Sum the pixels of each class, as `Bins.pixel_classes` or `separations` gives them."""
    return np.bincount(pixel_classes.ravel(), matrix.ravel())


def expected_contacts(
    matrix: np.ndarray, bins: Bins, *, smooth: bool, balance: str
) -> tuple[np.ndarray, np.ndarray]:
    """Find the balancing weights, and the mean balanced contact in each class of pixels.

    With ``smooth``, and wherever a separation has no contacts, P(s) takes in the separations
    within 10% of it, or more where it must to find any. Trans classes are never mixed.
    """
    if balance == "coverage" and len(bins.regions) > 1:
        raise InputError("Coverage is fitted on one chromosome. Balance several by their rows.")
    classes = bins.pixel_classes()
    weigh = coverage_weights if balance == "coverage" else balancing_weights
    weights = weigh(matrix, classes)
    sums = sum_by_class(matrix * np.outer(weights, weights), classes)
    pixels = np.bincount(classes.ravel())
    cis = slice(bins.n_cis_classes)
    expected = sums / np.maximum(pixels, 1)
    expected[cis] = _filled_decay(sums[cis], pixels[cis], smooth=smooth)
    return weights, expected


def _filled_decay(sums: np.ndarray, pixels: np.ndarray, *, smooth: bool) -> np.ndarray:
    steps = np.arange(len(sums))
    running_sums = np.append(0, np.cumsum(sums))
    running_pixels = np.append(0, np.cumsum(pixels))
    decay = np.zeros(len(sums))
    for reach in (0.1 if smooth else 0, 0.1, 0.3, 0.6, np.inf):
        width = np.minimum(np.maximum(steps, 1) * reach, len(sums)).astype(int)
        low = np.maximum(steps - width, 0)
        high = np.minimum(steps + width + 1, len(sums))
        found = np.maximum(running_pixels[high] - running_pixels[low], 1)
        decay = np.where(decay > 0, decay, (running_sums[high] - running_sums[low]) / found)
    return decay
