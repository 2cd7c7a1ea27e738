"""Whether reads come in clumps, as those of pooled single cells do.

A few cells then give a pixel all its reads, and splitting reads says little about the noise.
"""

import numpy as np

from relocus.core.normalize.distances import Slopes

# Bulk maps give up to 1.25 between cell types. Pools of 8 to 65 cells give 1.8 or more.
CLUMPED = 1.7
# The variance of those pools' moves is 7 to 27 times what splitting their reads gives.
CLUMPED_VARIANCE = 20.0
_FEWEST_READS = 3
_MOST_READS = 200  # with more, real differences in single pixels show
_LEAST_SQUARES = 200
_OUTLIER = 9.0
_SAMPLED_ROWS = 400


def clumping(total: np.ndarray, slopes: Slopes) -> float:
    """Give the variance of A against B from pixel to pixel, over that of independent reads.

    It is measured across squares of four pixels, so that a change in a whole row, or a smooth one,
    cancels. Real differences show only in the poorest pixels or in the richest, so the least of
    three classes of depth is given. It is 1 for deep maps, and for those too sparse to tell.
    """
    model = slopes.depth_model
    first = np.arange(0, len(total) - 1, 1 + len(total) // _SAMPLED_ROWS)
    rows = np.stack([first, first + 1])
    reads = slopes.fitted[rows]
    if np.median(reads) > _MOST_READS:
        return 1.0
    is_usable = model.pixel_terms.counted[rows] & (reads >= _FEWEST_READS) & (reads <= _MOST_READS)
    variance = total[rows] * model.share[rows] * (1 - model.share[rows])
    excess = slopes.excess[rows]

    across = np.diff(excess[0] - excess[1])
    variance_across = _over_squares(variance)
    is_used = (_over_squares(is_usable) == 4) & (variance_across > 0)
    if is_used.sum() < _LEAST_SQUARES:
        return 1.0
    ratios = (across[is_used] ** 2 / variance_across[is_used]).clip(max=_OUTLIER)
    by_depth = ratios[np.argsort(_over_squares(reads)[is_used], kind="stable")]
    return float(min(part.mean() for part in np.array_split(by_depth, 3)))


def _over_squares(two_rows: np.ndarray) -> np.ndarray:
    both = two_rows.sum(axis=0)
    return both[:, :-1] + both[:, 1:]
