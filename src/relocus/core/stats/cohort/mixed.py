"""Fit a linear model with a random intercept for each individual to many pixels at once.

The fit is by REML, with Satterthwaite's degrees of freedom as in lmerTest (Kuznetsova et al. 2017).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space
from scipy.special import fdtrc

from relocus.core.base.threads import in_parallel
from relocus.core.stats.cohort.reml import fit_strata

_CHUNK = 8192
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Fits:
    """This holds a value for each test, or NaN where a pixel has a missing value or is constant.

    ``f`` tests all ``df1`` tested columns together. ``effect`` and ``se`` are the last one's.
    """

    df1: int
    effect: np.ndarray
    se: np.ndarray
    f: np.ndarray
    df: np.ndarray
    p: np.ndarray
    var_individual: np.ndarray
    var_residual: np.ndarray

    @property
    def singular(self) -> np.ndarray:
        """Mark the tests in which individuals differ no more than their replicates do."""
        return self.var_individual < 1e-8 * self.var_residual

    @property
    def r2(self) -> np.ndarray:
        """Give the share that the tested columns explain, given the rest (Edwards et al. 2008)."""
        return self.df1 * self.f / (self.df + self.df1 * self.f)


@dataclass(frozen=True, eq=False)
class Prior:
    """This holds variances within and between individuals, (pixels, 2), and the df of each."""

    variances: np.ndarray
    df: np.ndarray

    @classmethod
    def none(cls, pixels: int) -> Prior:
        return cls(np.zeros((pixels, 2)), np.zeros(2))


class MixedModel:
    """This holds what all tests share: whose each sample is, and the columns that are not tested.

    An intercept is added to ``given``, whose columns may be redundant. ``weights`` are the
    samples' relative precisions within individuals.
    """

    def __init__(
        self,
        individuals: np.ndarray,
        given: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        codes = np.unique(np.asarray(individuals), return_inverse=True)[1]
        root = np.sqrt(np.ones(len(codes)) if weights is None else weights)[:, None]
        columns = np.column_stack([np.ones(len(codes)), *([] if given is None else [given])])
        columns = root * columns.astype(float)
        columns /= np.maximum(np.linalg.norm(columns, axis=0), np.finfo(float).tiny)
        basis = root * null_space(columns.T, _TINY)
        shared = basis.T @ np.eye(codes.max() + 1)[codes]
        levels, turn = np.linalg.eigh(shared @ shared.T)
        if levels.min(initial=1) > _TINY:  # no replicates, so one variance is all there is
            levels[:] = 0
        self.levels = np.where(levels > _TINY, levels, 0)
        self.rotation = basis @ turn

    def turned(self, values: np.ndarray) -> np.ndarray:
        """Rotate (..., samples) to uncorrelated contrasts, or to 0 if ``given`` explains them."""
        values = np.asarray(values, float)
        turned = values @ self.rotation
        rounding = 1e-24 * np.einsum("...i,...i", values, values)
        turned[np.einsum("...i,...i", turned, turned) <= rounding] = 0
        return turned

    def estimators(self, tested: np.ndarray, ratio: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the weights that sum the samples into the effect of each row of ``tested``.

        They are the best ones if the variance between individuals is ``ratio`` times that within.
        The effects' variances come with them, in units of that within.
        """
        columns = self.turned(tested)
        weighted = columns / (1 + ratio * self.levels)
        with np.errstate(divide="ignore", invalid="ignore"):
            variances = 1 / (weighted * columns).sum(axis=1)
            return weighted @ self.rotation.T * variances[:, np.newaxis], variances

    def fit(
        self,
        values: np.ndarray,
        tested: np.ndarray,
        pairs: tuple[np.ndarray, np.ndarray] | None = None,
        *,
        bounded: bool = True,
        prior: Prior | None = None,
    ) -> Fits:
        """Test the rows of ``values`` (pixels, samples).

        ``tested`` is (samples, columns), the same for every pixel; redundant columns are dropped.
        With ``pairs`` it is (variants, samples), and test t is of pixel ``pairs[0][t]`` against
        variant ``pairs[1][t]``.

        ``bounded`` keeps the variance between individuals at 0 or more, as lme4 does. A fit at
        that bound counts replicates as independent, which makes small p-values too common.
        """
        if pairs is None:
            columns = _orthogonal(self.turned(np.reshape(tested, (len(self.rotation), -1)).T))[None]
            pairs = np.arange(len(values)), np.zeros(len(values), np.int64)
        else:
            columns = self.turned(tested)[:, :, None]
        rows, which = (np.ascontiguousarray(each, np.int64) for each in pairs)
        df1 = columns.shape[2]
        turned = self.turned(values)
        if not 0 < df1 < len(self.levels):
            return Fits(df1, *np.full((7, len(rows)), np.nan))
        starts = np.diff(self.levels, prepend=-1) > _TINY
        strata = np.cumsum(starts) - 1
        between = self.levels[self.levels > 0]
        prior = prior or Prior.none(len(values))
        levels = np.r_[self.levels[starts], 0, between.mean() if between.size else 0]
        counts = np.r_[np.bincount(strata), prior.df]
        squares = prior.variances * prior.df
        varies = np.count_nonzero(turned, axis=1) > 0

        def task(start: int) -> np.ndarray:
            chunk = slice(start, start + _CHUNK)
            weighted, found = fit_strata(
                values=turned,
                tested=columns,
                rows=rows[chunk],
                columns=which[chunk],
                strata=strata,
                levels=levels,
                counts=counts,
                prior=squares,
                bounded=bounded,
            )
            tests = _wald(weighted, found, counts.sum() - df1)
            return np.where(varies[rows[chunk]], tests, np.nan)

        parts = in_parallel(task, range(0, len(rows), _CHUNK))
        return Fits(df1, *np.hstack([np.empty((7, 0)), *parts]))


def _orthogonal(columns: np.ndarray) -> np.ndarray:
    """Make the rows orthogonal in turn, drop those that leave nothing, and give them as columns."""
    kept: list[np.ndarray] = []
    for column in columns:
        rest = column - sum(each * (each @ column) / (each @ each) for each in kept)
        if rest @ rest > _TINY * (column @ column):
            kept.append(rest)
    return np.ascontiguousarray(np.reshape(kept, (len(kept), columns.shape[1])).T)


def _wald(weighted: np.ndarray, found: np.ndarray, free: float) -> np.ndarray:
    """Compute the fields of `Fits` by a Wald test at the optimum that `fit_strata` found."""
    ratio, variance, slope, curve = found.T
    size = weighted.shape[2] - 1
    fitted = (variance > 0) & np.isfinite(weighted).all(axis=(1, 2, 3))
    precision, axes = np.linalg.eigh(np.where(fitted[:, None, None], weighted[:, 0, :-1, :-1], 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.einsum("ti,tik->tk", weighted[:, 0, -1, :-1], axes)
        effect = (axes[:, -1] * scores / precision).sum(axis=1)
        se = np.sqrt(variance * (axes[:, -1] ** 2 / precision).sum(axis=1))
        f = (scores**2 / precision).sum(axis=1) / (size * variance)
        # A contrast's df is 2 over the variance of the log of its estimated variance.
        change = np.einsum("tik,tij,tjk->tk", axes, weighted[:, 1, :-1, :-1], axes) / precision
        doubt = (slope[:, None] - change) ** 2 / np.abs(curve)[:, None]
        each = 1 / (1 / free + np.where((ratio != 0)[:, None], doubt, 0))
        mean = (each / (each - 2)).sum(axis=1)
        df = np.where(each.min(axis=1) <= 2, 2, 2 * mean / (mean - size))
        df = np.where(np.ptp(each, axis=1) < 1e-8 * free, each[:, 0], df)
        tests = effect, se, f, df, fdtrc(size, df, f), ratio * variance, variance
    return np.where(fitted, tests, np.nan)
