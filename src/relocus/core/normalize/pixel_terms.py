"""The terms of the depth model that belong to classes of pixels, and not to bins."""

from dataclasses import dataclass

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import IGNORED_DIAGONALS

IGNORED = -1  # the class of a pixel that the model leaves out
PRIOR_PRECISION = 0.01  # just enough to keep terms without reads finite
_KNOT_RATIO = 2**0.5


@dataclass(frozen=True, eq=False)
class Ligations:
    """The random ligations that one map may have beyond the other's.

    They add to the contacts, so they are no term of the log odds. Some fall on pixels in proportion
    to the ``coverage`` of both bins, and some fall evenly. The last two terms of the model are
    their amounts, in reads at the mean depth: positive in B and negative in A. ``depths`` are those
    of A and B over that mean.
    """

    coverage: np.ndarray
    depths: tuple[float, float]

    def reads(self, amounts: np.ndarray) -> np.ndarray:
        """Give the (n, n) extra reads of B, or minus those of A."""
        extra = np.outer(amounts[0] * self.coverage, self.coverage) + amounts[1]
        return extra * np.where(extra > 0, self.depths[1], self.depths[0])


@dataclass(frozen=True, eq=False)
class PixelTerms:
    """A linear model for the log odds of each class of pixels.

    Attributes
    ----------
    classes
        The (factors, n, n) class of each pixel under each factor, numbered over all factors. Its
        log odds are the sum of those classes'. The first factor is the separation, which is
        `IGNORED` where a pixel is left out.
    basis
        The (classes, terms) weights that give each class its log odds. The terms of P(s) come
        first, and sum to 1 at every separation.
    prior
        The (terms, terms) precision that holds the terms where there are no reads.
    """

    classes: np.ndarray
    basis: np.ndarray
    prior: np.ndarray
    n_decay_terms: int
    ligations: Ligations | None = None

    @property
    def counted(self) -> np.ndarray:
        """The (n, n) mask of the pixels that are not ignored."""
        return self.classes[0] != IGNORED


def decay_terms(bins: Bins, ignored: np.ndarray | None = None) -> PixelTerms:
    """Give each separation a class, with a curve in log separation as its log odds."""
    classes = bins.pixel_classes()
    classes[classes < IGNORED_DIAGONALS] = IGNORED
    if ignored is not None:
        classes[ignored] = IGNORED
    basis = decay_basis(np.arange(bins.n_cis_classes), bins.n_cis_classes - 1)
    prior = PRIOR_PRECISION * roughness(basis.shape[1])
    return PixelTerms(classes[np.newaxis].astype(np.int16), basis, prior, basis.shape[1])


def decay_basis(separations: np.ndarray, longest: int) -> np.ndarray:
    """Build the basis of P(s) from hat functions that are linear in log separation."""
    count = max(2, round(np.log(longest / IGNORED_DIAGONALS) / np.log(_KNOT_RATIO)) + 1)
    knots = np.log(np.unique(np.geomspace(IGNORED_DIAGONALS, longest, count).round()))
    return hats(np.log(np.maximum(separations, 1)), knots)


def hats(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Give the (values, knots) weights that interpolate between ``knots``."""
    return np.column_stack([np.interp(values, knots, hat) for hat in np.eye(len(knots))])


def roughness(n_knots: int, order: int = 1) -> np.ndarray:
    """Give the quadratic form of the summed squares of a curve's differences."""
    differences = np.diff(np.eye(n_knots), order, axis=0)
    return differences.T @ differences
