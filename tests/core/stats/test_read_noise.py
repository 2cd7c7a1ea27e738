"""The counting forces against the forces of real binomial splits of the same reads."""

import numpy as np
import pytest

from relocus.core.base.progress import silent
from relocus.core.normalize.distances import distances_of, to_distances
from relocus.core.stats.linear_response import LinearResponse
from relocus.core.stats.read_noise import counting_forces
from relocus.simulate.chromosomes import contact_rates, pair_from_matrices, polymer, sequence

N = 40
SPLITS = 150


class Maps:
    """Two maps of one structure, in which a ``share`` of the reads is A's."""

    def __init__(self, depth, share, rng):
        rates = contact_rates(polymer(N, rng)[0])
        a, b = (sequence(rates, depth * part, rng) for part in (share, 1 - share))
        pair = pair_from_matrices([a], [b], starts=4)
        self.bins = pair.contacts.bins
        self.settings = pair.origin.settings
        self.total = np.add(*pair.contacts.matrices())
        self.distances = distances_of(pair.contacts, self.settings)
        self.response = LinearResponse(
            pair.midpoint * pair.origin.radius,
            self.distances,
            similarity=pair.origin.similarity,
            radius=pair.origin.radius,
        )

    def drawn(self, *streams):
        return counting_forces(
            self.total, self.distances.slopes(), self.response, list(streams), silent
        )

    def force_of_a_split(self, share, rng):
        upper = rng.binomial(np.triu(self.total).astype(int), share).astype(float)
        a = upper + upper.T
        return self.response.force(to_distances([a, self.total - a], self.bins, self.settings))


def power(forces):
    """Give each locus's mean squared force."""
    return np.square(forces).sum(axis=2).mean(axis=0)


def drawn_and_real(depth, share, rng):
    maps = Maps(depth, share, rng)
    real = np.array([maps.force_of_a_split(share, rng) for _ in range(SPLITS)])
    return maps.drawn((2000, rng)), real


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_in_deep_maps_drawn_forces_vary_as_those_of_real_splits(share, rng):
    drawn, real = drawn_and_real(40e6, share, rng)
    ratio = np.sqrt(power(drawn) / power(real))
    assert ratio.mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(ratio, 1, atol=0.2)

    # Loci share pixels, so the forces must also agree along the axes of their joint covariance.
    drawn, real = (each.reshape(len(each), -1) for each in (drawn, real))
    for_axes, drawn = np.split(drawn, 2)  # or the weakest axes would be weak by selection
    axes = np.linalg.eigh(np.cov(for_axes.T)).eigenvectors[:, -100:]
    for some in np.split(axes, 5, axis=1):
        assert (drawn @ some).std() == pytest.approx((real @ some).std(), rel=0.1)


@pytest.mark.parametrize(("depth", "share"), [(20_000, 0.5), (400_000, 0.15)])
def test_in_shallow_maps_drawn_forces_err_on_the_safe_side(depth, share, rng):
    """With few reads in a pixel the draws are some 5% too strong. They must not be too weak."""
    drawn, real = drawn_and_real(depth, share, rng)
    ratio = np.sqrt(power(drawn) / power(real))
    assert 1 < ratio.mean() < 1.1
    assert ratio.min() > 0.8


def test_forces_between_loci_cancel_and_average_to_nothing(rng):
    drawn = Maps(100_000, 0.2, rng).drawn((2000, rng))
    np.testing.assert_allclose(drawn.sum(axis=1), 0, atol=1e-3 * drawn.std())
    assert np.abs(drawn.mean(axis=0) / drawn.std(axis=0)).max() < 4.5 / 2000**0.5


def test_the_first_stream_gives_the_same_draws_whatever_follows(rng):
    maps = Maps(100_000, 0.5, rng)
    first, second = (
        maps.drawn((64, np.random.default_rng(0)), (30, np.random.default_rng(seed)))
        for seed in (1, 2)
    )
    assert first.shape == (94, len(maps.bins), 3)
    np.testing.assert_array_equal(first[:64], second[:64])
    assert abs(np.corrcoef(first[64:].ravel(), second[64:].ravel())[0, 1]) < 0.15
