"""From two contact maps to the two distance matrices that the structures are fitted to."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import in_parallel
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Margins
from relocus.core.normalize.artefacts.affected import affected_pixels
from relocus.core.normalize.balance import expected_contacts
from relocus.core.normalize.contrast import with_contrast
from relocus.core.normalize.depth_model import DepthModel, fit_depth_model
from relocus.core.normalize.pixel_terms import decay_terms
from relocus.core.normalize.windows import window_sums
from relocus.core.settings import Reconstruction

# Added to a pixel's expectation, so that one stray read cannot make its distance negative.
_SHARED_DAMPING = 1.0
_DIFFERENCE_DAMPING = 0.125
_PIXELS_AT_ONCE = 50_000  # few enough for the temporaries to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Distances:
    """Target distances ``a`` and ``b``, (n, n) with mean 1, and how they depend on the reads.

    Attributes
    ----------
    weights
        Precision weights with mean 1, if any were asked for.
    depth_model
        The model under which the maps were equalized, if they were.
    tangent, fitted
        Where the maps were smoothed: how far a distance falls per unit of log contact, and the
        reads of both maps that a pixel's window expects in it.
    excess
        The reads of A beyond its share.
    """

    a: np.ndarray
    b: np.ndarray
    weights: np.ndarray | None
    depth_model: DepthModel | None
    tangent: np.ndarray
    fitted: np.ndarray
    excess: np.ndarray

    @property
    def sensitivity(self) -> np.ndarray:
        assert self.depth_model is not None
        return sensitivity(self.tangent, self.fitted, self.depth_model.share)

    def weights_of(self, row: int) -> np.ndarray:
        """Give one row of the weights, or of ones, with none on the diagonal."""
        weights = np.arange(len(self.a)) != row if self.weights is None else self.weights[row]
        return weights.astype(np.float32)


def sensitivity(tangent: np.ndarray, fitted: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Give the change in ``a - b`` when one read of a pixel passes from B to A, near the null."""
    return -tangent / (fitted * share * (1 - share) + _DIFFERENCE_DAMPING)


def to_distances(
    a: np.ndarray,
    b: np.ndarray,
    bins: Bins,
    settings: Reconstruction,
    progress: Progress = silent,
    ignored: np.ndarray | None = None,
    margins: Margins | None = None,
) -> Distances:
    """Convert symmetric maps with empty diagonals; ``settings.exponent`` must be a number.

    The pixels that ``ignored`` marks get one distance for both maps, which no read can change.
    """
    separation = bins.pixel_classes()
    smooth = settings.smoothing > 0
    model, expected, decays = expectations(
        a, b, bins, settings, portion(progress, 0, 0.7), ignored, margins
    )
    if model:
        a, b = model.matched
    total = a + b
    share = expected[0] / (expected[0] + expected[1])
    pixels = np.stack(
        [total * share * (1 - share), a, total, total * share, expected[0] + expected[1]]
    )
    pixels[:, range(len(a)), range(len(a))] = 0
    progress(0.7, "Smoothing")
    # A read adds at most a quarter to the variance, so unequal maps get wider windows.
    windows = window_sums(pixels, bins.numbers, settings.smoothing / 4) if smooth else None
    law = _PowerLaw(float(settings.exponent), settings.prior_weight)
    result = np.zeros((5, *a.shape))

    def convert(rows: slice) -> None:
        scale_a, scale_b = (decay[separation[rows]] ** -law.exponent for decay in decays)
        if windows is None:
            d_a = scale_a * law.distance(a[rows] / expected[0][rows])
            d_b = scale_b * law.distance(b[rows] / expected[1][rows])
            result[:3, rows] = d_a, d_b, (d_a + d_b) / 2
        else:
            result[:, rows] = _denoised(
                pixels[:, rows], windows[:, rows], share[rows], scale_a, scale_b, law
            )

    step = max(1, _PIXELS_AT_ONCE // len(a))
    blocks = [slice(first, first + step) for first in range(0, len(a), step)]
    in_parallel(convert, blocks, portion(progress, 0.8, 1), "Converting contacts to distances")
    d_a, d_b, typical, tangent, fitted = result
    if ignored is not None:
        d_a[ignored] = d_b[ignored] = (d_a[ignored] + d_b[ignored]) / 2
        tangent[ignored] = 0
    precision = typical**-settings.precision if settings.precision else None
    for matrix in (d_a, d_b, tangent, precision):
        if matrix is not None:
            np.fill_diagonal(matrix, 0)
    tangent /= (_mean(d_a) + _mean(d_b)) / 2
    precision = None if precision is None else precision / _mean(precision)
    return Distances(
        a=d_a / _mean(d_a),
        b=d_b / _mean(d_b),
        weights=precision,
        depth_model=model,
        tangent=tangent,
        fitted=fitted,
        excess=a - pixels[3],
    )


def expectations(
    a: np.ndarray,
    b: np.ndarray,
    bins: Bins,
    settings: Reconstruction,
    progress: Progress,
    ignored: np.ndarray | None = None,
    margins: Margins | None = None,
) -> tuple[DepthModel | None, tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Give the depth model, if any, then each map's expected reads, and then its P(s).

    Where there is a model, they are those of its ``matched`` maps.
    """
    model = None
    if settings.equalize:
        terms = decay_terms(bins, ignored)
        if settings.match_contrast:
            terms = with_contrast(terms, a, b, bins, margins)
        model = fit_depth_model(a, b, terms, portion(progress, 0, 0.7))
    progress(0.7, "Balancing")
    separation = bins.pixel_classes()
    smooth = settings.smoothing > 0
    balance = partial(expected_contacts, bins=bins, smooth=smooth, balance=settings.balance)
    if model:
        # Halfway between the maps in depth, coverage and decay, so that neither is favoured.
        odds = np.sqrt(model.share / (1 - model.share))
        weights, decay = balance(np.add(*model.matched) / (odds + 1 / odds))
        halfway = decay[separation] / np.outer(weights, weights)
        return model, (halfway * odds, halfway / odds), (decay, decay)
    both = balance(a), balance(b)
    expected = tuple(decay[separation] / np.outer(w, w) for w, decay in both)
    return None, expected, (both[0][1], both[1][1])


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


def _denoised(
    pixels: np.ndarray,
    windows: np.ndarray,
    share: np.ndarray,
    scale_a: np.ndarray,
    scale_b: np.ndarray,
    law: _PowerLaw,
) -> tuple[np.ndarray, ...]:
    """Give both distances free of low counts' bias; then their smooth mean, tangent and fit.

    The power law is applied to windows, which hold enough reads for it. What a pixel has beyond
    its window is added back through the law's tangent: that keeps single loci sharp, and being
    linear, it averages out in the fit whatever the depth.
    """
    _, a, total, fair_a, expected = pixels
    w_variance, w_a, w_total, w_fair_a, w_expected = windows
    enrichment = w_total / w_expected
    w_share = w_fair_a / w_total
    # This pseudo-count cancels the power law's bias in a binomial count, to first order.
    extra = (1 + law.exponent) / 2
    d_a = scale_a * law.distance(enrichment * (w_a + extra * (1 - w_share)) / w_fair_a)
    d_b = scale_b * law.distance(
        enrichment * (w_total - w_a + extra * w_share) / (w_total - w_fair_a)
    )
    typical = (scale_a + scale_b) / 2 * law.distance(enrichment)
    tangent = typical * law.slope(enrichment)
    fitted = expected * enrichment
    shared = (d_a + d_b) / 2 - tangent * (total - fitted) / (fitted + _SHARED_DAMPING)
    variance = fitted * share * (1 - share)
    curved = d_a - d_b + tangent * (w_a - w_fair_a) / w_variance
    half = (variance * curved - tangent * (a - fair_a)) / (variance + _DIFFERENCE_DAMPING) / 2
    return np.maximum(shared + half, 0), np.maximum(shared - half, 0), typical, tangent, fitted


def distances_of(
    contacts: Contacts,
    settings: Reconstruction,
    pools: np.ndarray | None = None,
    progress: Progress = silent,
) -> Distances:
    """Convert the maps of the two conditions, or of two other ``pools`` of the samples."""
    a, b = contacts.matrices(pools)
    ignored = affected_pixels(contacts)
    return to_distances(
        a, b, contacts.bins, settings, progress, ignored=ignored, margins=contacts.margins
    )
