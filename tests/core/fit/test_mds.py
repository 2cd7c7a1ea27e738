import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform

from relocus import InputError
from relocus.core import joint_mds


def stress(pair, targets, similarity, weights=1):
    misses = sum(
        (weights * (pdist(x) - squareform(d)) ** 2).sum()
        for x, d in zip(pair, targets, strict=True)
    )
    return misses + pair.shape[1] * (similarity * ((pair[0] - pair[1]) ** 2).sum(axis=1)).sum()


@pytest.fixture
def noisy(rng):
    points = rng.normal(size=(40, 3))
    return [squareform(pdist(points) * rng.lognormal(0, 0.2, 780)) for _ in range(2)]


@given(seed=st.integers(0, 100), n=st.integers(5, 450), unit=st.sampled_from([1e-6, 1, 1e4]))
def test_recovers_any_cloud_in_the_units_of_its_distances(seed, n, unit):
    points = np.random.default_rng(seed).normal(size=(n, 3)) * unit
    fit = joint_mds(cdist(points, points), cdist(points, points), tolerance=1e-5)
    assert fit.converged
    np.testing.assert_allclose(pdist(fit.coordinates[1]), pdist(points), atol=0.02 * unit)


@pytest.mark.parametrize("extended", [False, True])
def test_reaches_a_minimum_of_the_stated_objective(noisy, rng, extended):
    similarity = rng.uniform(0, 0.2, 40) if extended else 0.05
    weights = rng.uniform(0.5, 1.5, 780) if extended else 1
    options = {"weights": squareform(weights), "align_cycles": True} if extended else {}
    fit = joint_mds(*noisy, similarity, **options)

    def objective(flat):
        return stress(flat.reshape(2, 40, 3), noisy, similarity, weights)

    assert fit.stress == pytest.approx(objective(fit.coordinates), rel=1e-5)
    assert (
        fit.stress <= minimize(objective, fit.coordinates.ravel(), method="L-BFGS-B").fun * 1.0001
    )


def test_relocalization_marks_the_moved_loci(structure):
    other = structure.copy()
    other[40:50] += [0, 0.5, 0]
    moved = joint_mds(cdist(structure, structure), cdist(other, other)).relocalization
    assert moved[40:50].min() > 3 * np.delete(moved, range(40, 50)).max()


def test_similarity_zero_fits_each_alone_and_aligns_them(structure, rng):
    other = structure + rng.normal(0, 0.05, structure.shape)
    fit = joint_mds(cdist(structure, structure), cdist(other, other), 0)
    assert procrustes(fit.coordinates[1], other)[2] < 1e-5
    assert fit.relocalization.mean() == pytest.approx(0.08, abs=0.01)


def test_is_seeded_and_symmetric(noisy):
    fit = joint_mds(*noisy, seed=3)
    np.testing.assert_array_equal(fit.coordinates, joint_mds(*noisy, seed=3).coordinates)
    swapped = joint_mds(*noisy[::-1], seed=3)
    np.testing.assert_allclose(swapped.relocalization, fit.relocalization, atol=5e-3)


def test_progress_can_cancel(noisy):
    def cancel(done, message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        joint_mds(*noisy, progress=cancel)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_refuses_impossible_distances(noisy, value):
    noisy[1][7, 3] = noisy[1][3, 7] = value
    with pytest.raises(InputError, match="finite and not negative"):
        joint_mds(*noisy)


def test_refuses_mismatched_shapes(noisy):
    with pytest.raises(InputError, match="one size"):
        joint_mds(noisy[0], noisy[1][:30, :30])
