"""Planting rearrangements in a contact map, real or simulated. Places are numbers of bins."""

from collections.abc import Sequence

import numpy as np

from relocus.core.model.bins import separations
from relocus.core.normalize.balance import IGNORED_DIAGONALS, sum_by_class

_TRANS = 0.1  # the contact between two molecules, as a share of the far contact within one


def derivatives(kind: str, n: int, start: int, end: int, target: int = 0) -> list[np.ndarray]:
    """List the bins along each molecule that a chromosome of ``n`` bins turns into.

    A translocation breaks it at ``start``, and an insertion lands before the bin ``target``.
    """
    left, stretch, right = np.split(np.arange(n), [start, end])
    rest = np.concatenate([left, right])
    return {
        "inversion": [np.concatenate([left, stretch[::-1], right])],
        "deletion": [rest],
        "duplication": [np.concatenate([left, stretch, stretch, right])],
        "insertion": [np.insert(rest, np.searchsorted(rest, target), stretch)],
        "translocation": [left, np.arange(start, n)],
        "gain": [np.arange(n), stretch],
    }[kind]


def rearranged(
    matrix: np.ndarray, molecules: Sequence[np.ndarray], share: float, rng: np.random.Generator
) -> np.ndarray:
    """Give a map of counts in which a ``share`` of the copies became the ``molecules``.

    Each pixel loses reads at random, or gains them, as P(s) says for its new separation.
    """
    separation = separations(np.arange(len(matrix)))
    coverage = (matrix * (separation >= IGNORED_DIAGONALS)).sum(axis=1)
    exposure = np.outer(coverage, coverage)
    reads = sum_by_class(matrix, separation)
    decay = reads / np.maximum(sum_by_class(exposure, separation), 1)
    far = np.median(decay[reads > 0][np.count_nonzero(reads) // 2 :])
    decay = np.minimum.accumulate(np.maximum(decay, far))
    copies = np.bincount(np.concatenate(molecules), minlength=len(matrix))
    after = np.outer(copies, copies) * _TRANS * far
    for order in molecules:
        along = separations(np.arange(len(order))).clip(max=len(decay) - 1)
        np.add.at(after, np.ix_(order, order), decay[along] - _TRANS * far)
    change = share * (after - decay[separation])
    kept = rng.binomial(matrix.astype(int), (1 + change / decay[separation]).clip(0, 1))
    upper = np.triu(kept + rng.poisson(exposure * change.clip(min=0)))
    return upper + np.triu(upper, 1).T
