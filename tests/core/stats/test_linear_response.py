"""The linear response against finite differences: real refits of slightly changed distances."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from relocus.core.fit.geometry import rigid_motions
from relocus.core.fit.mds import joint_mds
from relocus.core.stats.linear_response import LinearResponse, stress_hessian

N = 40
RADIUS = 0.8


@pytest.fixture
def points(rng):
    return 0.5 * rng.normal(size=(N, 3))


@pytest.fixture
def targets(points, rng):
    """No structure fits these exactly, so the misfit's part of the curvature counts too."""
    return squareform(pdist(points) * rng.uniform(0.7, 1.3, N * (N - 1) // 2))


@pytest.fixture(params=["even", "weighted"])
def weights(request, rng):
    if request.param == "even":
        return None
    return squareform(rng.uniform(0.2, 1.8, N * (N - 1) // 2))


def test_the_hessian_is_the_second_difference_of_the_stress(points, targets, weights, rng):
    pixel_weights = 1 if weights is None else squareform(weights)

    def stress(structure):
        return np.sum(pixel_weights * (pdist(structure) - squareform(targets)) ** 2)

    hessian = stress_hessian(points, targets, weights)
    for step in 1e-4 * rng.normal(size=(5, N, 3)):
        second_difference = stress(points + step) - 2 * stress(points) + stress(points - step)
        assert step.ravel() @ hessian @ step.ravel() == pytest.approx(second_difference, rel=1e-4)


@pytest.mark.parametrize(
    "similarity",
    [np.full(N, 0.01), np.full(N, 0.5), np.linspace(0.02, 0.2, N)],
    ids=["loose", "stiff", "by locus"],
)
def test_a_refit_moves_as_predicted(points, targets, weights, similarity, rng):
    change = targets * squareform(0.01 * rng.normal(size=N * (N - 1) // 2))
    distances = SimpleNamespace(
        targets=np.stack([targets + change, targets - change]), weights=weights
    )
    response = LinearResponse(points, distances, similarity=similarity, radius=RADIUS)
    predicted = response.displacements(response.force(distances)[np.newaxis])[0]

    start = np.stack([response.points, response.points])
    a, b = joint_mds(
        *distances.targets, similarity, weights=weights, start=start, tolerance=1e-7
    ).coordinates
    refitted = (a - b) / RADIUS
    assert np.linalg.norm(predicted - refitted) < 0.005 * np.linalg.norm(refitted)


def test_a_force_that_would_shift_or_turn_the_whole_structure_moves_nothing(points, targets):
    distances = SimpleNamespace(targets=np.stack([targets, targets]), weights=None)
    response = LinearResponse(points, distances, similarity=np.zeros(N), radius=RADIUS)
    forces = rigid_motions(response.points).reshape(-1, N, 3)
    np.testing.assert_allclose(response.displacements(forces), 0, atol=1e-4)
