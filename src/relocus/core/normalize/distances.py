"""From the contact maps of the conditions to the distances that the structures are fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import in_parallel
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Margins
from relocus.core.normalize.artefacts.affected import affected_pixels
from relocus.core.normalize.depth_model import DepthModel
from relocus.core.normalize.equalize import Equalized, equalized
from relocus.core.normalize.windows import Windows
from relocus.core.settings import Reconstruction

# Added to a pixel's expectation, so that one stray read cannot make its distance negative.
_SHARED_DAMPING = 1.0
_OWN_DAMPING = 0.25
_PIXELS_AT_ONCE = 50_000  # few enough for the temporaries to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Slopes:
    """How the difference between the distances of two maps, A and B, depends on their reads.

    Attributes
    ----------
    tangent, fitted
        How far a distance falls per unit of log contact, and the reads of both maps that a pixel's
        window expects in it.
    excess
        The reads of A beyond its share.
    """

    depth_model: DepthModel
    tangent: np.ndarray
    fitted: np.ndarray
    excess: np.ndarray

    @property
    def sensitivity(self) -> np.ndarray:
        return sensitivity(self.tangent, self.fitted, self.depth_model.share)


def sensitivity(tangent: np.ndarray, fitted: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Give the change in ``a - b`` when one read of a pixel passes from B to A, near the null."""
    return -tangent / (fitted * share * (1 - share) + _OWN_DAMPING / 2)


@dataclass(frozen=True, eq=False)
class Distances:
    """The (K, n, n) ``targets``, each with mean 1, and what they were made of.

    Attributes
    ----------
    weights
        Precision weights with mean 1, if any were asked for.
    tangent, enrichment
        Where the maps were smoothed: as in `Slopes`, and the observed/expected of all maps in
        each pixel's window.
    variances
        The (K, n) sums over each row of its distances' counting variance, if they were smoothed.
    """

    targets: np.ndarray
    weights: np.ndarray | None
    equalized: Equalized
    tangent: np.ndarray
    enrichment: np.ndarray
    variances: np.ndarray

    def slopes(self, pair: tuple[int, int] = (0, 1)) -> Slopes:
        """Give the slopes of a ``pair`` of maps that has a depth model."""
        model = self.equalized.models[pair]
        a, b = (self.equalized.maps[k] for k in pair)
        fitted = self.enrichment * sum(self.equalized.expected[k] for k in pair)
        return Slopes(model, self.tangent, fitted, a - (a + b) * model.share)

    def weights_of(self, row: int) -> np.ndarray:
        """Give one row of the weights, or of ones, with none on the diagonal."""
        others = np.arange(self.targets.shape[1]) != row
        return (others if self.weights is None else self.weights[row]).astype(np.float32)


def distances_of(
    contacts: Contacts,
    settings: Reconstruction,
    pools: np.ndarray | None = None,
    progress: Progress = silent,
) -> Distances:
    """Convert the maps of the conditions, or of other ``pools`` of the samples."""
    return to_distances(
        contacts.matrices(pools),
        contacts.bins,
        settings,
        progress,
        ignored=affected_pixels(contacts),
        margins=contacts.margins(pools),
    )


def to_distances(
    maps: Sequence[np.ndarray],
    bins: Bins,
    settings: Reconstruction,
    progress: Progress = silent,
    ignored: np.ndarray | None = None,
    margins: Margins | None = None,
) -> Distances:
    """Convert two or more symmetric maps with empty diagonals; the exponent must be a number.

    The pixels that ``ignored`` marks get one distance for all maps, which no read can change.
    """
    equal = equalized(maps, bins, settings, portion(progress, 0, 0.7), ignored, margins)
    law = _PowerLaw(float(settings.exponent), settings.prior_weight)
    progress(0.7, "Smoothing")
    windows = _window_sums(equal, bins, settings.smoothing) if settings.smoothing else None
    separation = bins.pixel_classes()
    scales = np.array(equal.decays) ** -law.exponent
    targets = np.empty((len(scales), *separation.shape))
    typical, tangent, enrichment = np.zeros((3, *separation.shape))
    variances = np.zeros(targets.shape[:2])

    def convert(rows: slice) -> None:
        reads = np.array([each[rows] for each in equal.maps])
        expected = np.array([each[rows] for each in equal.expected])
        scale = scales[:, separation[rows]]
        if windows is None:
            targets[:, rows] = scale * law.distance(reads / expected)
            typical[rows] = targets[:, rows].mean(axis=0)
        else:
            targets[:, rows], typical[rows], tangent[rows], enrichment[rows], per_read = _denoised(
                reads, expected, windows.at(rows), scale, law
            )
            # Ligations that were added to match another map have no noise.
            variances[:, rows] = np.vecdot(per_read**2, [each[rows] for each in maps])

    step = max(1, _PIXELS_AT_ONCE // (len(bins) * len(scales)))
    blocks = [slice(first, first + step) for first in range(0, len(bins), step)]
    in_parallel(convert, blocks, portion(progress, 0.8, 1), "Converting contacts to distances")
    if ignored is not None:
        targets[:, ignored] = targets[:, ignored].mean(axis=0)
        tangent[ignored] = 0
    precision = typical**-settings.precision if settings.precision else None
    for matrix in (*targets, tangent, precision):
        if matrix is not None:
            np.fill_diagonal(matrix, 0)
    means = np.array([_mean(each) for each in targets])
    targets /= means[:, np.newaxis, np.newaxis]
    return Distances(
        targets=targets,
        weights=None if precision is None else precision / _mean(precision),
        equalized=equal,
        tangent=tangent / means.mean(),
        enrichment=enrichment,
        variances=variances / means.mean() ** 2,
    )


def _mean(matrix: np.ndarray) -> float:
    return matrix.sum() / (matrix.size - len(matrix))


@dataclass(frozen=True)
class _PowerLaw:
    """multiMDS's conversion, as a factor on the distance that is usual at a separation."""

    exponent: float
    prior: float

    def distance(self, enrichment: np.ndarray) -> np.ndarray:
        return ((1 - self.prior) * enrichment + self.prior) ** -self.exponent

    def slope(self, enrichment: np.ndarray) -> np.ndarray:
        """Give minus the change in log distance per unit of log observed/expected."""
        observed = (1 - self.prior) * enrichment
        return self.exponent * observed / (observed + self.prior)


@dataclass(frozen=True, eq=False)
class _WindowSums:
    """In each window: each map's ``reads``, its ``fair`` part of all, and all ``expected``."""

    reads: np.ndarray
    fair: np.ndarray
    expected: np.ndarray

    def at(self, rows: slice) -> _WindowSums:
        return _WindowSums(self.reads[:, rows], self.fair[:, rows], self.expected[rows])


def _window_sums(equal: Equalized, bins: Bins, smoothing: float) -> _WindowSums:
    """Sum over windows that hold enough reads to compare the two shallowest maps."""
    expected = sum(equal.expected[1:], start=equal.expected[0])
    per_expected = sum(equal.maps) / expected
    np.fill_diagonal(expected, 0)
    np.fill_diagonal(per_expected, 0)
    a, b = sorted(equal.expected, key=np.sum)[:2]
    # A read adds at most a quarter to the variance, so unequal maps get wider windows.
    windows = Windows(per_expected * a * b / (a + b), bins.numbers, smoothing / 4)
    reads, fair = np.empty((2, len(equal.maps), *expected.shape), np.float32)

    def fill(k: int) -> None:
        reads[k] = windows.sums(equal.maps[k])
        fair[k] = windows.sums(per_expected * equal.expected[k])

    in_parallel(fill, range(len(reads)))
    return _WindowSums(reads, fair, windows.sums(expected))


def _denoised(
    reads: np.ndarray, expected: np.ndarray, window: _WindowSums, scale: np.ndarray, law: _PowerLaw
) -> tuple[np.ndarray, ...]:
    """Give the distances free of low counts' bias; then their smooth mean, tangent and enrichment.

    The last array is how far one more read moves each map's distance from the others'.
    The power law is applied to windows, which hold enough reads for it. What a pixel has beyond
    its window is added back through the law's tangent: that keeps single loci sharp, and being
    linear, it averages out in the fit whatever the depth.
    """
    in_window = window.reads.sum(axis=0)
    enrichment = in_window / window.expected
    # This pseudo-count cancels the power law's bias in a binomial count, to first order.
    extra = (1 + law.exponent) / 2 * (1 - window.fair / in_window)
    smooth = scale * law.distance(enrichment * (window.reads + extra) / window.fair)
    typical = scale.mean(axis=0) * law.distance(enrichment)
    tangent = typical * law.slope(enrichment)
    fitted = expected * enrichment
    total = reads.sum(axis=0)
    all_fitted = fitted.sum(axis=0)
    shared = smooth.mean(axis=0) - tangent * (total - all_fitted) / (all_fitted + _SHARED_DAMPING)
    own = smooth + tangent * (window.reads / window.fair - reads / fitted)
    trust = _trust(fitted)
    own = trust * (own - own.mean(axis=0))
    return np.maximum(shared + own, 0), typical, tangent, enrichment, trust * tangent / fitted


def _trust(fitted: np.ndarray) -> np.ndarray:
    """Give the share of the maps' differences that each pixel keeps: less where reads are few.

    It is that of a pair of the shallowest map and a usual one. All maps must share it, or a shallow
    one would be drawn towards unlike conditions, and so away from one that it is equal to.
    """
    rarity = 1 / fitted
    most = rarity.max(axis=0)
    usual = (rarity.sum(axis=0) - most) / (len(rarity) - 1)
    return 1 / (1 + _OWN_DAMPING * (most + usual) / 2)
