import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar

from relocus.core.stats.cohort.mixed import MixedModel


def dummies(labels):
    return pd.get_dummies(labels, drop_first=True).to_numpy(float)


@pytest.mark.parametrize(
    "name",
    [
        "batch_balanced",
        "batch_crossed_unbalanced",
        "dosage_balanced",
        "dosage_unbalanced",
        "dosage_population_unbalanced",
    ],
)
def test_matches_lmertest(shared, name):
    cells, design, dosages, expected = (
        pd.read_csv(shared / f"reference/lmm/{each}.tsv", sep="\t")
        for each in ("cells", "design", "genotypes_SIMULATED", name)
    )
    design = design[design["in_unbalanced"] == 1] if "unbalanced" in name else design
    given = dummies(design["population"]) if "population" in name else None
    model = MixedModel(design["individual"], given)
    values = cells[design["sample"]].to_numpy()
    if "batch" in name:
        fits = model.fit(values, dummies(design[name.rpartition("_")[0]]))
        found = {"F": fits.f, "df2": fits.df, "r2": fits.r2}
    else:
        fits = model.fit(values, dosages[design["individual"]].to_numpy(), (np.arange(300),) * 2)
        found = {"beta": fits.effect, "se": fits.se, "df": fits.df}
    found |= {"p": fits.p, "var_residual": fits.var_residual, "var_individual": fits.var_individual}
    for column, got in found.items():
        np.testing.assert_allclose(got, expected[column], 2e-5, 1e-8, err_msg=column)
    assert (fits.singular == expected["singular"]).all()


def draw(rng, individuals, cells, between=1.0):
    own = rng.normal(size=(cells, individuals.max() + 1))[:, individuals]
    return between * own + rng.normal(size=own.shape)


def test_matches_reml_on_dense_matrices(rng):
    individuals = np.repeat(np.arange(8), [1, 2, 3, 2, 1, 4, 2, 2])
    columns = np.c_[np.ones(17), rng.normal(size=(17, 3))]
    weights = rng.uniform(0.5, 2, 17)
    values = draw(rng, individuals, 8)
    fits = MixedModel(individuals, columns[:, 1], weights).fit(values, columns[:, 2:])

    def dense(ratio, y):
        inverse = np.linalg.inv(
            np.diag(1 / weights) + ratio * (individuals[:, None] == individuals)
        )
        information = columns.T @ inverse @ columns
        beta = np.linalg.solve(information, columns.T @ inverse @ y)
        squares = (y - columns @ beta) @ inverse @ (y - columns @ beta)
        logs = np.linalg.slogdet(information)[1] - np.linalg.slogdet(inverse)[1]
        covariance = squares / 13 * np.linalg.inv(information)[2:, 2:]
        f = beta[2:] @ np.linalg.solve(covariance, beta[2:]) / 2
        return logs + 13 * np.log(squares), beta[-1], covariance[-1, -1] ** 0.5, f

    for k, y in enumerate(values):
        best = minimize_scalar(lambda r, y=y: dense(r, y)[0], bounds=(0, 50)).x
        found = fits.effect[k], fits.se[k], fits.f[k]
        assert found == pytest.approx(dense(best, y)[1:], rel=1e-3)


def test_unbounded_fits_are_the_exact_tests_of_a_balanced_design(rng):
    individuals = np.repeat(np.arange(6), 2)
    group = np.repeat([0, 1], 6)
    values = draw(rng, individuals, 300, 0.3)
    model = MixedModel(individuals)
    means = values.reshape(-1, 6, 2).mean(axis=2)
    fits = model.fit(values, group, bounded=False)
    assert fits.singular.mean() > 0.3
    np.testing.assert_allclose(fits.p, stats.ttest_ind(means[:, :3].T, means[:, 3:].T)[1], 1e-6)
    paired = model.fit(values, np.tile([0, 1], 6), bounded=False)
    np.testing.assert_allclose(paired.p, stats.ttest_rel(values.T[::2], values.T[1::2])[1], 1e-6)


@pytest.mark.parametrize("between", [0, 0.7, 3])
def test_unbounded_fits_hold_their_level_with_unequal_replicates(rng, between):
    individuals = np.repeat(np.arange(7), [1, 2, 3, 2, 1, 2, 2])
    values = draw(rng, individuals, 40_000, between)
    dosages = rng.integers(0, 3, (40_000, 7))
    pairs = (np.arange(len(values)),) * 2
    p = MixedModel(individuals).fit(values, dosages[:, individuals], pairs, bounded=False).p
    assert 0.04 < (p < 0.05).mean() < 0.06
    assert (p < 0.001).mean() < 0.002


def test_without_replicates_it_is_least_squares(rng):
    values = rng.normal(size=(20, 9))
    labels = np.repeat([0, 1, 2], 3)
    fits = MixedModel(np.arange(9)).fit(values, np.eye(3)[labels])  # one column is redundant
    np.testing.assert_allclose(fits.p, stats.f_oneway(*np.split(values.T, 3))[1])
    assert (fits.df1, *np.unique(fits.df.round(9))) == (2, 6)


def test_identical_replicates_count_once(rng):
    values = rng.normal(size=(20, 6))
    group = np.repeat([0, 1], 3)
    fits = MixedModel(np.repeat(np.arange(6), 2)).fit(values.repeat(2, axis=1), group.repeat(2))
    np.testing.assert_allclose(fits.p, stats.ttest_ind(values.T[:3], values.T[3:])[1], 1e-4)


def test_what_cannot_be_tested_is_nan(rng):
    individuals = np.repeat(np.arange(6), 2)
    batch = np.repeat([0, 1], 6)
    values = draw(rng, individuals, 4)
    model = MixedModel(individuals, batch)
    values[0, 3] = np.nan
    values[1] = 2.5 + batch
    dosages = np.array([individuals % 3, 2 * batch])
    fits = model.fit(values, dosages, (np.arange(4), np.array([0, 0, 1, 0])))
    assert np.isnan(fits.p).tolist() == [True, True, True, False]
    assert np.isnan(model.fit(values, batch).r2).all()
    assert model.fit(values[:0], dosages[0]).p.shape == (0,)
