"""Each step against the R package's outputs, and against a plain dense version."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import correlate
from scipy.stats import rankdata
from sklearn.linear_model import PoissonRegressor

from relocus.core.model.bands import band_offsets
from relocus.core.normalize.cohort import baselines
from relocus.core.normalize.cohort.combat import CORRECTED, LEFT, MASKED, ComBat
from relocus.core.normalize.cohort.hicrep import adjusted_correlation
from relocus.core.normalize.cohort.quantiles import quantile_normalize
from relocus.core.normalize.cohort.transform import log_counts, smoothed, window

BATCH = np.repeat([0, 1, 2], [2, 4, 6])


def banded(matrix, n_bands=None):
    return np.concatenate([matrix.diagonal(d) for d in range(len(matrix))][:n_bands]).astype(float)


def symmetric(upper, n=200):
    matrix = np.zeros((n, n))
    matrix[np.triu_indices(n)] = upper
    return matrix + np.triu(matrix, 1).T


def test_logs_and_smoothers_match_the_package(shared):
    logs, smooth = (
        np.load(shared / f"reference/bnbc/window_{x}.npz") for x in ("logcpm", "smooth")
    )
    sizes = np.array([np.triu(symmetric(each), 1).sum() for each in logs["counts"]])
    for form, name in ("usual", "voom"), ("package", "default"):
        assert np.allclose(log_counts(logs["counts"], form, sizes[:, None], sizes), logs[name])
    cells = banded(symmetric(logs["default"][0]))
    kept = np.ones(200, bool)
    for name, shape in ("box_h5", ("box", 5)), ("gauss_r11_s2", ("gaussian", 5, 2)):
        ours = smoothed(cells, kept, 200, window(*shape))
        assert np.abs(ours - banded(symmetric(smooth[name][0]))).max() < 1e-8


def test_the_sparse_form_gives_a_zero_and_a_share_the_same_value_at_any_depth():
    sizes = np.array([1e5, 2e5, 9e5])
    values = log_counts(sizes[:, None] * [0, 1e-4], "sparse", sizes[:, None], sizes)
    assert np.allclose(values, np.log2(np.array([0, 40]) + 4 - 4 / 9))


@given(st.integers(2, 25), st.integers(1, 25), st.integers(0, 7), st.booleans(), st.booleans())
def test_smoothing_bands_is_smoothing_the_kept_cells_of_the_map(n, n_bands, width, bell, gaps):
    rng = np.random.default_rng(n)
    n_bands = min(n, n_bands)
    matrix = symmetric(rng.random(n * (n + 1) // 2), n)
    kept = rng.random(n) > 0.3 * gaps
    weights = window("gaussian" if bell else "box", width, 1.5)
    mask = np.outer(kept, kept)
    top, bottom = (
        correlate(each, np.outer(weights, weights), mode="nearest")
        for each in (matrix * mask, mask * 1.0)
    )
    ours = smoothed(banded(matrix, n_bands + 2 * width), kept, n_bands, weights)
    expected = banded(top / np.where(mask, bottom, np.nan), n_bands)
    np.testing.assert_allclose(ours, expected, atol=1e-8)


def test_quantiles_and_combat_match_the_package(shared, real_sheet):
    stored = np.load(shared / "reference/bnbc/bands.npz")
    sheet = pd.read_csv(real_sheet, sep="\t")
    batch = pd.factorize(sheet["batch"])[0]
    male = (sheet[["sex"]] == "M").to_numpy(float)
    variants = {"": {}, "_sex": {"protected": male}, "_mean_only": {"mean_only": True}}
    for name in {key.partition(".")[0] for key in stored}:
        normalized = stored[f"{name}.qn"].T
        assert np.allclose(quantile_normalize(stored[f"{name}.input"].T, "middle"), normalized)
        for suffix, options in variants.items():
            values, status = ComBat(batch, leave=True, **options)(normalized)
            ours = np.where(status == MASKED, normalized, values)  # R returns those unchanged
            assert np.abs(ours - stored[f"{name}.combat{suffix}"].T).max() < 1e-4


def test_quantile_normalization_keeps_ranks_and_evens_the_means_of_tied_samples(rng):
    values = np.log(rng.poisson([[0.3], [1], [4]], (3, 500)) + 0.5)
    normalized = quantile_normalize(values)
    assert np.array_equal(rankdata(normalized, axis=1), rankdata(values, axis=1))
    assert np.allclose(normalized.mean(axis=1), values.mean())
    tied = quantile_normalize(np.array([[0, 0, 0, 9], [0, 2, 10, 11]]), "middle")
    assert tied.tolist() == [[1, 1, 1, 10], [0, 1, 5, 10]]


def test_combat_follows_its_formulas(rng):
    covariate = rng.normal(size=(12, 1))
    values = rng.normal(size=(3, 80))[BATCH] + rng.normal(size=(12, 80)) * (1 + BATCH[:, None])
    design = np.hstack([np.eye(3)[BATCH], covariate])
    fit = np.linalg.lstsq(design, values)[0]
    baseline = np.bincount(BATCH) / 12 @ fit[:3] + covariate @ fit[3:]
    sigma = np.sqrt(np.square(values - design @ fit).mean(axis=0))
    expected = (values - baseline) / sigma
    for b, n in enumerate(np.bincount(BATCH)):
        z = expected[b == BATCH]
        g = z.mean(axis=0)
        d = z.var(axis=0, ddof=1)
        tau = g.var(ddof=1)
        m = d.mean()
        v = d.var(ddof=1)
        for _ in range(200):
            shift = (n * tau * g + d * g.mean()) / (n * tau + d)
            d = (m + m**3 / v + np.square(z - shift).sum(axis=0) / 2) / (n / 2 + 1 + m**2 / v)
        expected[b == BATCH] = (z - shift) / d**0.5
    assert np.allclose(ComBat(BATCH, covariate)(values)[0], baseline + sigma * expected, atol=1e-5)


def test_combat_masks_what_it_cannot_correct_and_leaves_only_when_told(rng):
    values = 5 + rng.normal(size=(12, 30)) + 3 * BATCH[:, None]
    # no spread at all; none in one batch
    values[:, 0] = BATCH
    values[:2, 1] = 5
    ours, status = ComBat(BATCH)(values)
    assert status.tolist() == [MASKED] + [CORRECTED] * 29
    assert np.isnan(ours[:, 0]).all()
    assert ours[0, 1] > 7
    theirs, status = ComBat(BATCH, leave=True)(values)
    assert status[:3].tolist() == [MASKED, LEFT, CORRECTED]
    assert np.array_equal(theirs[:, 1], values[:, 1])
    assert np.isnan(ComBat(BATCH, min_cells=30)(values)[0]).all()


def test_ice_makes_the_kept_rows_equal(counts):
    kept = np.arange(150) % 17 > 0
    weights = baselines.ice_weights(banded(counts), band_offsets(150, 150), kept)
    sums = weights * ((counts - np.diag(counts.diagonal())) @ weights)
    assert np.allclose(sums[kept], sums[kept].mean(), rtol=2e-3)
    assert not weights[~kept].any()


@pytest.mark.parametrize("n_bands", [8, 40])
def test_hicnorm_is_the_poisson_regression_on_cells(rng, n_bands):
    features = rng.normal(0, 0.3, (40, 3))
    kept = np.arange(40) != 7
    factor = np.exp(features @ [0.8, -0.5, 1])
    counts = symmetric(rng.poisson(20 * np.outer(factor, factor)[np.triu_indices(40)]), 40)
    cells = banded(counts, n_bands)
    offsets = band_offsets(40, n_bands)
    weights = baselines.hicnorm_weights(cells, offsets, kept, features)
    i, j = np.nonzero(np.tril(np.triu(np.outer(kept, kept), 1), n_bands - 1))
    terms = features[i] + features[j]
    exposure = np.exp(terms[:, 2])
    model = PoissonRegressor(alpha=0, tol=1e-9, solver="newton-cholesky")
    model.fit(terms[:, :2], counts[i, j] / exposure, exposure)
    assert np.allclose(1 / (weights[i] * weights[j]), model.predict(terms[:, :2]) * exposure)


def test_the_adjusted_correlation_weighs_bands_as_hicrep_and_ignores_the_decay(rng):
    bands = [
        rng.normal(size=(2, n)) + shared * rng.normal(size=n) for n, shared in [(90, 3), (20, 0)]
    ]
    weights = [len(b[0]) * np.var(rankdata(b[0]) / len(b[0]), ddof=1) for b in bands]
    expected = np.average([np.corrcoef(band)[0, 1] for band in bands], weights=weights)
    assert adjusted_correlation([100 + bands[0], bands[1]], 2)[0, 1] == pytest.approx(expected)
