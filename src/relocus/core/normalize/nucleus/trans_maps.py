"""A balanced trans map, and the leading eigenvectors of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.linalg import eigsh

from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import ice, sum_by_class

COMPONENTS = 8
# The quantile at which pixels are cut, so that a few mismapped ones get no eigenvector of their
# own, and move no locus.
SPIKE_QUANTILE = 0.999
_TOLERANCE = 1e-4
_DISPLAY_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class TransMap:
    """The (n, n) observed/expected in the ``counted`` trans pixels, and 0 in all others.

    Every row has a mean of 1. One read in a pixel adds the product of its bins' ``weights``.
    """

    enrichment: np.ndarray
    weights: np.ndarray
    counted: np.ndarray

    @classmethod
    def of(cls, reads: np.ndarray, counted: np.ndarray) -> Self:
        trans = reads * counted
        weights = balanced_to(trans, counted.sum(axis=1))
        trans *= weights
        trans *= weights[:, np.newaxis]
        return cls(trans, weights, counted)

    @property
    def departures(self) -> np.ndarray:
        """The enrichment less 1, in the counted pixels."""
        return self.enrichment - self.counted

    def cut_at(self, most: float) -> TransMap:
        """Cut the enrichment at ``most``, and balance it again."""
        cut = TransMap.of(self.enrichment.clip(max=most), self.counted)
        return TransMap(cut.enrichment, cut.weights * self.weights, self.counted)

    def variance_of_rows(self, factors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Give the counting variance of each row of ``(factors * (enrichment @ vectors)).sum(1)``.

        Both are (n, m).
        """
        products = np.einsum("j,ja,jb->jab", self.weights, vectors, vectors).astype(np.float32)
        sums = (self.enrichment @ products.reshape(len(products), -1)).reshape(products.shape)
        return self.weights * np.einsum("ia,iab,ib->i", factors, sums, factors)


@dataclass(frozen=True, eq=False)
class Components:
    """The (n, m) unit eigenvectors of a trans map's departures, and their falling ``values``."""

    vectors: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, departures: np.ndarray, count: int = COMPONENTS) -> Self:
        n = len(departures)
        clipped = departures.clip(max=spike_level(departures))
        start = np.random.default_rng(0).normal(size=n).astype(np.float32)
        values, vectors = eigsh(clipped, min(count, n // 3), which="LA", v0=start, tol=_TOLERANCE)
        return cls(vectors[:, ::-1].copy(), values[::-1].clip(min=1e-6))

    def leading(self, count: int) -> Components:
        return Components(self.vectors[:, :count], self.values[:count])

    def fitted_to(self, departures: np.ndarray) -> Components:
        """Give the same vectors the strengths that they have in another map."""
        values = np.vecdot(self.vectors.T, self.vectors.T @ departures)
        return Components(self.vectors, values.clip(min=0.1 * self.values))


def spike_level(matrix: np.ndarray) -> float:
    """Give the `SPIKE_QUANTILE` of a map's pixels, from some of its rows."""
    return float(np.quantile(matrix[:: 1 + len(matrix) // 300], SPIKE_QUANTILE))


def balanced_to(matrix: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Find the weights under which the rows of a symmetric ``matrix`` have these ``totals``."""
    weights = ice(
        lambda each: matrix @ each.astype(np.float32) / totals,
        np.ones(len(matrix), bool),
        tolerance=_TOLERANCE,
    )
    return weights.astype(np.float32)


def mean_departures(maps: Sequence[TransMap], weights: np.ndarray) -> np.ndarray:
    """Average the departures of some maps. Their ``weights`` need not sum to 1."""
    total = np.zeros_like(maps[0].enrichment)
    for each, share in zip(maps, weights / weights.sum(), strict=True):
        if share:
            total += np.float32(share) * each.enrichment
    return total - maps[0].counted


def observed_over_expected(reads: np.ndarray, bins: Bins, counted: np.ndarray) -> np.ndarray:
    """Give a whole map for display: each chromosome over its own P(s), and trans over its mean.

    Trans is balanced on the ``counted`` pixels, so that a translocation stands out.
    """
    weights = TransMap.of(reads, counted).weights
    shown = reads * np.outer(weights, weights)
    for chain, own in zip(bins.chains, bins.by_region(), strict=True):
        block, separation = reads[chain, chain], own.pixel_classes()
        for _ in range(_DISPLAY_ROUNDS):
            means = sum_by_class(block, separation) / np.bincount(separation.ravel()).clip(min=1)
            block = block / np.where(means > 0, means, 1)[separation]
            sizes = np.sqrt(block.mean(axis=1).clip(min=1e-6))
            block /= np.outer(sizes, sizes)
        np.fill_diagonal(block, 1)
        shown[chain, chain] = block
    return shown
