"""The terms of the depth model that belong to classes of pixels, and not to bins."""

from dataclasses import dataclass

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import IGNORED_DIAGONALS

IGNORED = -1  # the class of a pixel that the model leaves out
PRIOR_PRECISION = 0.01  # just enough to keep terms without reads finite
_KNOT_RATIO = 2**0.5


@dataclass(frozen=True, eq=False)
class PixelTerms:
    """A linear model for the log odds of each class of pixels.

    Attributes
    ----------
    classes
        Each of the (n, n) pixels has a class, or is `IGNORED`.
    basis
        The (classes, terms) weights that give each class its log odds. The terms of P(s) come
        first, and sum to 1 in every class.
    prior
        The (terms, terms) precision that holds the terms where there are no reads.
    """

    classes: np.ndarray
    basis: np.ndarray
    prior: np.ndarray
    n_decay_terms: int


def decay_terms(bins: Bins, ignored: np.ndarray | None = None) -> PixelTerms:
    """Give each separation a class, with a curve in log separation as its log odds."""
    classes = bins.pixel_classes()
    classes[classes < IGNORED_DIAGONALS] = IGNORED
    if ignored is not None:
        classes[ignored] = IGNORED
    basis = decay_basis(np.arange(bins.n_cis_classes), bins.n_cis_classes - 1)
    return PixelTerms(classes, basis, PRIOR_PRECISION * roughness(basis.shape[1]), basis.shape[1])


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
