import numpy as np
import pytest
from scipy.special import ndtr

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.stats.cohort.adjust import (
    adjusted,
    call_weights,
    distance_groups,
    ihw_weights,
)


@pytest.mark.parametrize("roughness", [np.inf, 2.5, "auto"])
def test_ihw_matches_the_package(shared, roughness):
    saved = np.load(shared / "reference/lmm/ihw_SIMULATED.npz")
    groups, folds = (saved[name].astype(int) - 1 for name in ("group", "fold"))
    weights = ihw_weights(saved["p"], groups, folds, 0.05, roughness)
    q = benjamini_hochberg(saved["p"], weights[groups, folds])
    if roughness == "auto":
        assert (q <= 0.05).sum() == pytest.approx(965, abs=15)
    else:
        np.testing.assert_allclose(weights, saved[f"lambda_{roughness}_weights"], atol=1e-9)
        np.testing.assert_allclose(q, saved[f"lambda_{roughness}_p_adjusted"], atol=1e-9)


@pytest.fixture
def near_signal(rng):
    distances = rng.integers(1, 50, 30_000)
    folds = rng.integers(0, 5, 30_000)
    real = (distances < 6) & (rng.random(30_000) < 0.4)
    return ndtr(rng.normal(size=30_000) - 2.5 * real), distances, folds, real


def test_ihw_finds_more_than_bh_at_the_same_fdr(near_signal):
    p, distances, folds, real = near_signal
    ihw, bh = (adjusted(p, each, distances, folds, 0.05) <= 0.05 for each in ("ihw", "bh"))
    assert (ihw & real).sum() > 1.8 * (bh & real).sum()
    assert np.mean(~real[ihw]) < 0.065


def test_weights_average_one_and_ignore_their_own_fold(near_signal, rng):
    p, distances, folds, _ = near_signal
    groups = distance_groups(distances)
    weights = ihw_weights(p, groups, folds, 0.05)
    assert np.bincount(folds, weights[groups, folds]) == pytest.approx(np.bincount(folds))
    changed = ihw_weights(np.where(folds == 2, rng.random(len(p)) ** 9, p), groups, folds, 0.05)
    assert changed[:, 2] == pytest.approx(weights[:, 2])
    assert changed[:, 0] != pytest.approx(weights[:, 0])


def test_a_strong_lone_effect_is_called_at_a_quiet_distance(near_signal):
    p, distances, folds, _ = near_signal
    p[distances.argmax()] = 1e-9
    assert adjusted(p, "ihw", distances, folds, 0.05)[distances.argmax()] < 1e-3


def test_few_tests():
    p = np.array([0.01, 0.04, 0.03, 0.5])
    ones = np.ones(4, int)
    assert adjusted(p, "bonferroni", ones, ones, 0.05) == pytest.approx([0.04, 0.16, 0.12, 1])
    for method in "bh", "ihw":
        q = adjusted(p, method, ones, np.arange(4), 0.05)
        assert q == pytest.approx([0.04, 0.16 / 3, 0.16 / 3, 0.5])
    assert adjusted(p[:1], "ihw", ones[:1], ones[:1] - 1, 0.05) == pytest.approx([0.01])


def test_weights_follow_the_calls_of_the_other_folds_alone(rng):
    groups = np.repeat([0, 1], 1000)
    folds = np.tile(np.arange(5), 400)
    p = rng.uniform(0.1, 1, 2000)
    assert call_weights(p, groups, folds, 0.05) == pytest.approx(np.ones((2, 5)))
    p[:50:5] = 1e-9  # ten calls, all in the first group and fold
    weights = call_weights(p, groups, folds, 0.05)
    assert weights[:, 0] == pytest.approx([1, 1])
    assert weights[:, 1] == pytest.approx([21 / 11, 1 / 11])
