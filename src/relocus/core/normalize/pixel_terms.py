"""The terms of the depth model that belong to classes of pixels, and not to bins."""

from dataclasses import dataclass

import numpy as np

from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.ligations import Ligations, no_ligations

IGNORED = -1  # the class of a pixel that the model leaves out
PRIOR_PRECISION = 0.01  # just enough to keep terms without reads finite
_KNOT_RATIO = 2**0.5


@dataclass(frozen=True, eq=False)
class PixelTerms:
    """A linear model for the log odds of each pixel, from its class and its level.

    Attributes
    ----------
    classes
        Each of the (n, n) pixels has a class, which is its separation, or is `IGNORED`.
    levels
        Each pixel has a level of enrichment, whose log observed/expected is in ``enrichments``.
    basis
        The (classes + levels, terms) weights that give each class, and then each level, its log
        odds. The terms of P(s) come first, and sum to 1 in every class.
    prior
        The (terms, terms) precision that holds the terms where there are no reads.
    """

    classes: np.ndarray
    levels: np.ndarray
    enrichments: np.ndarray
    basis: np.ndarray
    prior: np.ndarray
    n_decay_terms: int
    ligations: Ligations

    @property
    def n_classes(self) -> int:
        return len(self.basis) - len(self.enrichments)

    @property
    def counted(self) -> np.ndarray:
        """The (n, n) mask of the pixels that are not ignored."""
        return self.classes != IGNORED


def decay_terms(bins: Bins, ignored: np.ndarray | None = None) -> PixelTerms:
    """Give each separation a class, with a curve in log separation as its log odds.

    All pixels share one level, which has no term, and there are no random ligations.
    """
    classes = bins.pixel_classes()
    classes[classes < IGNORED_DIAGONALS] = IGNORED
    if ignored is not None:
        classes[ignored] = IGNORED
    basis = decay_basis(np.arange(bins.n_cis_classes), bins.n_cis_classes - 1)
    n_terms = basis.shape[1]
    return PixelTerms(
        classes=classes,
        levels=np.zeros(classes.shape, np.uint8),
        enrichments=np.zeros(1),
        basis=np.vstack([basis, np.zeros(n_terms)]),
        prior=PRIOR_PRECISION * roughness(n_terms),
        n_decay_terms=n_terms,
        ligations=no_ligations(len(bins)),
    )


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
