"""Keep as much of a test's batch term as the pixels around it show to be needed.

Where what is tested leans on the batches, fitting them is safe but costs precision, and ignoring
them is precise but may be biased. The gap between the two estimates is that bias plus noise of a
known size, whatever the true effect is. So the gaps of many pixels tell how large biases are, and
a pixel's own gap tells which of those sizes it has. Its p-value is the tail of the resulting
mixture: that of the fitted batches where they are strong, and of ignored ones where they are not.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from relocus.core.base.threads import kernel
from relocus.core.stats.cohort.mixed import MixedModel

# The variances that a gap may have, over that of its noise. 1 is no batch effect.
GAP_VARIANCES = np.array([1, 1.6, 3, 8, 30, 300, 10_000])
LEAST_STRATUM = 1000  # tests, with about as many reads, that share a mixture
MOST_STRATA = 4
MOST_GAPS = 4000  # that a mixture is fitted to
ROUNDS = 150
START_POWER = -2  # of the variances, which gives the shares that the rounds start from
PRIOR_GAPS = 0.05  # of each size, so that none is ever ruled out
LEAST_GAIN = 1e-3  # of an effect's variance; under it, the design is as good as balanced
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Gaps:
    """For each test, this holds what ignoring the batches would change.

    ``gap`` would be added to the effect, and the share ``gain`` of its variance would be saved.
    """

    gap: np.ndarray
    gain: np.ndarray


def batch_gaps(
    models: tuple[MixedModel, MixedModel],
    ratio: float,
    values: np.ndarray,
    tested: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
) -> Gaps:
    """Compare the models with and without batches, at a typical ``ratio`` of their variances.

    The other arguments are those of `MixedModel.fit`.
    """
    (fitted, fitted_variance), (ignored, ignored_variance) = (
        model.estimators(tested, ratio) for model in models
    )
    with np.errstate(invalid="ignore"):
        gain = 1 - ignored_variance / fitted_variance
    return Gaps(_paired_products(values, ignored - fitted, *pairs), gain[pairs[1]])


def shrink_batches(tests: dict[str, np.ndarray], gaps: Gaps, counts: np.ndarray) -> np.ndarray:
    """Revise the ``effect se df p`` of tests with fitted batches, in place.

    ``counts`` are their pixels' mean reads: a batch effect stands out more among many. Returns the
    share of the batch term that each revised test kept.
    """
    leaning = np.flatnonzero((gaps.gain > LEAST_GAIN) & np.isfinite(tests["p"]))
    if not len(leaning):
        return np.empty(0)
    ordered = leaning[np.argsort(counts[leaning], kind="stable")]
    strata = np.array_split(ordered, np.clip(len(ordered) // LEAST_STRATUM, 1, MOST_STRATA))
    return np.concatenate([_shrink_stratum(tests, gaps, rows) for rows in strata])


def _shrink_stratum(tests: dict[str, np.ndarray], gaps: Gaps, rows: np.ndarray) -> np.ndarray:
    effect, se, df = (tests[name][rows].astype(float) for name in ("effect", "se", "df"))
    gap = gaps.gap[rows]
    gain = gaps.gain[rows]
    sizes = GAP_VARIANCES[:, np.newaxis]
    # From here on, arrays are (sizes, tests). A gap over its noise is a scaled t.
    squares = gap**2 / (gain * se**2) / sizes
    logs = -(np.log(sizes) + (df + 1) * np.log1p(squares / df)) / 2
    likelihoods = np.exp(logs - logs.max(axis=0))
    chances = _mixture(likelihoods)[:, np.newaxis] * likelihoods
    chances /= chances.sum(axis=0)
    effects = effect + gap / sizes
    # The gap is one more observation of the pixel's noise.
    variances = se**2 * (1 - gain / sizes) * (df + squares) / (df + 1)
    mean = (chances * effects).sum(axis=0)
    tails = np.zeros(chances.shape)
    scores = -np.copysign(1, mean) * effects / np.sqrt(variances)
    stdtr(df + 1, scores, out=tails, where=chances > _NEGLIGIBLE)
    tail = (chances * tails).sum(axis=0)
    tests["p"][rows] = 2 * np.minimum(tail, 1 - tail)
    tests["effect"][rows] = mean
    tests["se"][rows] = np.sqrt((chances * (variances + (effects - mean) ** 2)).sum(axis=0))
    tests["df"][rows] = df + 1
    return (chances * (1 - 1 / sizes)).sum(axis=0)


def _mixture(likelihoods: np.ndarray) -> np.ndarray:
    """Estimate the share of tests that has each size, by expectation and maximization."""
    some = np.ascontiguousarray(likelihoods[:, :: math.ceil(likelihoods.shape[1] / MOST_GAPS)])
    shares = GAP_VARIANCES**START_POWER
    for _ in range(ROUNDS):
        shares = shares * (some @ (1 / (shares @ some))) + PRIOR_GAPS
    return shares / shares.sum()


@kernel
def _paired_products(
    first: np.ndarray, second: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Give the scalar product of ``first[rows[t]]`` and ``second[columns[t]]``, for each t."""
    products = np.zeros(len(rows))
    for t in range(len(rows)):
        for k in range(first.shape[1]):
            products[t] += first[rows[t], k] * second[columns[t], k]
    return products
