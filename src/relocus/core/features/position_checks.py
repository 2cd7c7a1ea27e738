"""How well radial positions follow a measured track, beside the trans eigenvector alone."""

import numpy as np

from relocus.core.base.correlation import correlation, ranks

CHECK_COLUMNS = ("n_loci", "radial", "eigenvector", "gain", "gain_low", "gain_high")
_RESAMPLES = 1000


def position_check(
    track: np.ndarray, radial: np.ndarray, outward: np.ndarray, chromosomes: np.ndarray
) -> dict[str, float]:
    """Give Spearman's correlation of a track with ``radial``, and with the ``outward`` eigenvector.

    The gain is the first less the second, in size. Its 95% interval resamples whole chromosomes.
    """
    known = np.isfinite(track)
    if known.sum() < 3:
        return dict.fromkeys(CHECK_COLUMNS, np.nan) | {"n_loci": known.sum()}
    measured, *modelled = (ranks(each[known]) for each in (track, radial, outward))
    ids = np.unique(chromosomes[known], return_inverse=True)[1]
    n = ids.max() + 1
    times = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), _RESAMPLES)

    def mean(values: np.ndarray) -> np.ndarray:
        return times @ np.bincount(ids, values) / (times @ np.bincount(ids))

    def covariance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return mean(first * second) - mean(first) * mean(second)

    drawn = [
        np.abs(covariance(measured, each))
        / np.sqrt((covariance(measured, measured) * covariance(each, each)).clip(min=1e-30))
        for each in modelled
    ]
    own, alone = (correlation(measured, each) for each in modelled)
    low, high = np.quantile(drawn[0] - drawn[1], [0.025, 0.975]) if n > 1 else (np.nan, np.nan)
    values = known.sum(), own, alone, abs(own) - abs(alone), low, high
    return dict(zip(CHECK_COLUMNS, values, strict=True))
