"""Two ways in which one map can have less contrast than the other, though nothing moved.

It may have more random ligations, or weaker compartments over the whole chromosome. Both are told
from P(s) by comparing rich and poor pixels at one separation.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Margins
from relocus.core.normalize.balance import expected_contacts
from relocus.core.normalize.ligations import Ligations
from relocus.core.normalize.pixel_terms import PRIOR_PRECISION, PixelTerms
from relocus.core.normalize.windows import Windows

_READS_AROUND = 50.0  # expected in the window that gives a pixel its enrichment
_LEVEL_STEP = 0.08  # in log enrichment
_TAIL = 0.001  # share of the pixels at either extreme that are clipped
_SAMPLED_ROWS = 300


def with_contrast(
    terms: PixelTerms,
    maps: Sequence[np.ndarray],
    pairs: Sequence[tuple[int, int]],
    bins: Bins,
    margins: Margins | None = None,
) -> list[PixelTerms]:
    """Add ligations and a slope in log enrichment to the ``terms`` of P(s), for each of ``pairs``.

    A curve in place of the slope would take up part of the real moves between cell types.
    """
    counted = terms.counted
    totals = np.array([matrix.sum(where=counted) for matrix in maps])
    depths = totals * np.mean(1 / totals)
    # All maps count alike, or the deepest one's own features would pass for its strength.
    mean = np.zeros(counted.shape)
    for matrix, depth in zip(maps, depths, strict=True):
        mean += matrix / (depth * len(maps))
    weights, decay = expected_contacts(mean, bins, smooth=True, balance="coverage")
    expected = decay[bins.pixel_classes()] / np.outer(weights, weights)
    enrichment = _enrichment(mean, expected, bins, counted)
    logs = np.log(_without_tails(enrichment, counted), dtype=np.float32)
    levels = np.rint((logs - logs.min()) / _LEVEL_STEP).clip(max=255).astype(np.uint8)
    enrichments = logs.min() + _LEVEL_STEP * np.arange(int(levels.max()) + 1)
    margins = margins or Margins(np.array([each.sum(axis=1) for each in maps]), np.ones(len(bins)))
    coverages = margins.coverage / margins.coverage.sum(axis=1, keepdims=True)
    around = _without_tails(expected * enrichment, counted)
    terms = replace(
        terms,
        levels=levels,
        enrichments=enrichments,
        basis=block_diag(terms.basis[: terms.n_classes], enrichments[:, np.newaxis]),
        prior=block_diag(terms.prior, PRIOR_PRECISION),
    )

    def ligations(a: int, b: int) -> Ligations:
        """Let them fall by the coverage of these two maps, whatever that of the others."""
        own = (coverages[a] + coverages[b]) / 2
        profiles = np.stack([own, own / coverages.mean(axis=0) / weights, margins.sizes])
        return Ligations(
            profiles=profiles / profiles.mean(axis=1, keepdims=True),
            depths=(depths[a], depths[b]),
            rarity=np.reciprocal(around * (depths[a] + depths[b]), dtype=np.float32),
        )

    return [replace(terms, ligations=ligations(*pair)) for pair in pairs]


def _enrichment(
    matrix: np.ndarray, expected: np.ndarray, bins: Bins, counted: np.ndarray
) -> np.ndarray:
    """Give observed/expected around each pixel.

    The pixel itself is left out, so that its own noise does not choose its level.
    """
    expected = expected * counted
    matrix = matrix * counted
    windows = Windows(expected, bins.numbers, _READS_AROUND, least_reach=1)
    return (windows.sums(matrix) - matrix + 1) / (windows.sums(expected) - expected + 1)


def _without_tails(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    rows = slice(None, None, 1 + len(values) // _SAMPLED_ROWS)
    low, high = np.quantile(values[rows][counted[rows]], (_TAIL, 1 - _TAIL))
    return values.clip(low, high)
