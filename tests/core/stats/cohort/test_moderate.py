import numpy as np
import pandas as pd
import pytest
from scipy import stats

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.stats.cohort.mixed import MixedModel
from relocus.core.stats.cohort.moderate import (
    limma_prior,
    sample_weights,
    trend_prior,
    variance_priors,
)


def moderated(values, individuals, group):
    prior = variance_priors(MixedModel(individuals, group), values, None)
    return prior, MixedModel(individuals).fit(values, group, prior=prior, bounded=False)


@pytest.mark.parametrize("name", ["smoothed", "unsmoothed"])
def test_matches_limma(shared, name):
    table = pd.read_csv(shared / f"reference/lmm/limma_{name}.tsv", sep="\t")
    prior, fits = moderated(table.iloc[:, :14].to_numpy(), np.arange(14), np.arange(14) < 6)
    found = {
        "s2_prior": prior.variances[:, 0],
        "df_prior": prior.df[0],
        "coef": fits.effect,
        "s2_post": fits.var_residual,
        "df_total": fits.df,
        "t": fits.effect / fits.se,
        "p": fits.p,
        "p_bh": benjamini_hochberg(fits.p),
    }
    for column, got in found.items():
        np.testing.assert_allclose(got, table[column], 1e-9, err_msg=column)


def test_balanced_replicates_give_the_moderated_t_of_their_means(rng):
    values = rng.normal(size=(500, 12)) / np.sqrt(rng.chisquare(6, (500, 1)))
    means = values.reshape(-1, 6, 2).mean(axis=2)
    variances = (means[:, :3].var(axis=1, ddof=1) + means[:, 3:].var(axis=1, ddof=1)) / 2
    usual, worth = limma_prior(variances, 4)
    se = np.sqrt((worth * usual + 4 * variances) / (worth + 4) * 2 / 3)
    t = (means[:, 3:].mean(axis=1) - means[:, :3].mean(axis=1)) / se
    fits = moderated(values, np.repeat(np.arange(6), 2), np.arange(12) >= 6)[1]
    np.testing.assert_allclose(fits.p, 2 * stats.t.sf(abs(t), worth + 4), 1e-6)


def test_priors_are_recovered(rng):
    x = rng.uniform(0, 3, 20_000)
    variances = 0.3 * rng.f(4, 10, len(x))
    assert limma_prior(variances, 4) == pytest.approx((0.3, 10), rel=0.1)
    assert limma_prior(np.full(50, 2.0), 4) == (2, 4 * 49)
    variances[::50] = 0  # as quantile normalization leaves the highest cell of a band
    usual, worth = trend_prior(variances * np.exp(-x), 4, x)
    np.testing.assert_allclose(usual, 0.3 * np.exp(-x), 0.15)
    assert 7 < worth < 10


def test_few_alike_cells_do_not_make_a_variance_certain(rng):
    assert trend_prior(rng.chisquare(1, 300), 1, rng.normal(size=300))[1] < 11


def test_a_noisy_sample_weighs_less(rng):
    individuals = np.repeat(np.arange(5), 2)
    spreads = np.r_[3.0, np.ones(9)]
    values = rng.normal(size=(5000, 5))[:, individuals] + spreads * rng.normal(size=(5000, 10))
    weights = sample_weights(MixedModel(individuals), individuals, values)
    np.testing.assert_allclose(weights / np.median(weights), spreads**-2, 0.3)
