"""Learn each pixel's noise from many pixels, as sample weights and priors for the variances."""

import math

import numpy as np
from scipy.linalg import orth
from scipy.optimize import brentq, minimize
from scipy.special import betaln, digamma, polygamma

from relocus.core.stats.cohort.mixed import MixedModel, Prior

PIXELS_PER_TERM = 100  # of the trend's polynomial
DEGREE = 3
MOST_PIXELS = 20_000
MARGIN = 2  # standard errors
ROUNDS = 20
EQUAL_WEIGHTS_WORTH = 30  # pixels, as a prior
CLIPPED = 0.005  # of the pixels, at each end of the trend
WILD = 0.95  # for the weights, pixels that vary more than this quantile are scaled down to it


def limma_prior(variances: np.ndarray, df: float) -> tuple[float, float]:
    """Estimate the prior variance and its df from the moments of the logs (Smyth 2004)."""
    logs = np.log(np.maximum(variances, 1e-5 * np.median(variances)))
    excess = logs.var(ddof=1) - polygamma(1, df / 2)
    most = df * (len(variances) - 1)  # all that the other pixels have
    if excess <= polygamma(1, most / 2):
        return variances.mean(), most
    half = brentq(lambda x: polygamma(1, x) - excess, 1e-3, most / 2, xtol=1e-14)
    shift = digamma(half) - np.log(half) - digamma(df / 2) + np.log(df / 2)
    return np.exp(logs.mean() + shift), 2 * half


def trend_prior(
    variances: np.ndarray, df: float, covariate: np.ndarray
) -> tuple[np.ndarray, float]:
    """Estimate a prior variance whose log is cubic in ``covariate``, and its df, by likelihood.

    Quantile normalization leaves some pixels with almost no variance. Their logs would swamp the
    moments, but they hardly move the likelihood.
    """
    # Clipped, so that a few extreme pixels do not get a prior of their own making.
    scores = covariate.clip(*np.quantile(covariate, [CLIPPED, 1 - CLIPPED]))
    powers = np.vander(scores - scores.mean(), 1 + min(DEGREE, len(scores) // PIXELS_PER_TERM))
    terms = orth(powers) * len(scores) ** 0.5
    some = slice(None, None, math.ceil(len(scores) / MOST_PIXELS))
    unit = np.median(variances)
    x = terms[some]
    y = df * variances[some] / unit

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        half = 1 / point[0]
        trend = x @ point[1:]
        ratio = y * np.exp(-trend) / (2 * half)
        whole = half + df / 2
        logs = np.log1p(ratio).mean()
        shares = ratio / (1 + ratio)
        value = whole * logs + df / 2 * (trend.mean() + np.log(half)) + betaln(df / 2, half)
        pull = df / 2 - whole * shares
        by_half = logs + pull.mean() / half + digamma(half) - digamma(whole)
        return value, np.r_[-by_half * half**2, pull @ x / len(x)]

    start = np.r_[0.3, np.zeros(x.shape[1])]
    free = [(-20, 20)] * x.shape[1]
    best = minimize(cost, start, jac=True, bounds=[(1e-3, 10), *free]).x
    # With few df, pixels can seem alike by chance, and then the far tail would be too light.
    doubt = MARGIN * np.sqrt(8 / (df * (df + 2) * len(x)))
    return unit * np.exp(terms @ best[1:]), 2 / (best[0] + doubt)


def variance_priors(model: MixedModel, values: np.ndarray, counts: np.ndarray | None) -> Prior:
    """Fit priors to the residuals, with a trend in the mean ``counts`` or else as limma does."""
    squares = model.turned(values) ** 2
    prior = Prior.none(len(values))
    for k, stratum in enumerate([model.levels == 0, model.levels > 0]):
        df = int(stratum.sum())
        if df and len(values) > 2 and np.median(variances := squares[:, stratum].mean(axis=1)):
            prior.variances[:, k], prior.df[k] = (
                limma_prior(variances, df)
                if counts is None
                else trend_prior(variances, df, np.log(counts + 0.5))
            )
    return prior


def typical_ratio(model: MixedModel, values: np.ndarray) -> float:
    """Estimate the variance between individuals over that within, from all pixels together."""
    between = model.levels > 0
    squares = model.turned(values) ** 2
    if not between.any() or not squares[:, ~between].any():
        return 0.0
    excess = squares[:, between].mean() / squares[:, ~between].mean() - 1
    return max(0.0, excess / model.levels[between].mean())


def sample_weights(model: MixedModel, individuals: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Estimate each sample's relative precision within individuals, by REML over all pixels."""
    turned = model.turned(values)
    basis = model.rotation
    turned = turned[turned.any(axis=1)]
    if not len(turned):
        return np.ones(len(basis))
    # A few wild pixels must not decide.
    sizes = (turned**2).mean(axis=1, keepdims=True)
    turned /= np.sqrt(np.maximum(sizes / np.quantile(sizes, WILD), 1) * sizes.mean())
    seen = turned.T @ turned / len(turned)
    members = basis.T @ (individuals[:, None] == np.unique(individuals))
    own = np.ones(len(basis))
    between = 0.3 if model.levels.any() else 0.0
    for _ in range(ROUNDS):
        inverse = np.linalg.inv((basis.T * own) @ basis + between * members @ members.T)
        # Each variance is scaled by its squares over those that are expected.
        scores = inverse @ basis.T
        shared = inverse @ members
        found = (scores * (seen @ scores)).sum(axis=0)
        expected = (scores * basis.T).sum(axis=0)
        doubt = EQUAL_WEIGHTS_WORTH / len(turned)
        own = (own**2 * found + doubt * own.mean()) / (own * expected + doubt)
        if between:
            between *= (shared * (seen @ shared)).sum() / (shared * members).sum()
    return own.mean() / own
