import numpy as np
import pytest

from relocus.report.pyramid import build_pyramid
from relocus.simulate.chromosomes import contact_rates, pair_from_matrices, sequence

EVERY = slice(None)


@pytest.fixture
def pyramid(structure, rng):
    """B is deeper, unevenly covered and steeper, with one block doubled; A lacks five bins."""
    rates = contact_rates(structure)
    steps = np.abs(np.arange(150)[:, None] - np.arange(150))
    bias = np.exp(rng.normal(0, 0.2, 150))
    changed = rates * np.outer(bias, bias) * (1.0 + steps) ** -0.3
    changed[16:20, 48:56] *= 2
    rates[60:65] = 0
    rates[:, 60:65] = 0
    pair = pair_from_matrices([sequence(rates, 1e9, rng)], [sequence(changed, 3e9, rng)])
    return build_pyramid(pair.contacts)


@pytest.mark.parametrize("level", [0, 1, 2])
def test_the_ratio_shows_the_change_and_not_depth_coverage_or_decay(pyramid, level):
    ratio = pyramid.tile(level, EVERY, EVERY)[2]
    k = 2**level
    assert ratio[16 // k : 20 // k, 48 // k : 56 // k].mean() == pytest.approx(1, abs=0.15)
    assert abs(np.nanmedian(ratio)) < 0.02
    assert np.nanquantile(np.abs(ratio), 0.8) < 0.15
    assert np.isnan(ratio[60 // k]).all()
    np.testing.assert_allclose(ratio, ratio.T, atol=1e-4)


def test_a_profile_shows_where_the_rows_gained(pyramid):
    places, (a, b) = pyramid.profile(np.array([16, 17, 19]) * pyramid.resolution)
    gained = (places > 48) & (places < 56)
    assert (b - a)[gained].min() > 0.7 > 0.3 > np.nanmax((b - a)[~gained])
