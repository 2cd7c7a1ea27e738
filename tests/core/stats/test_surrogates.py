import numpy as np
import pytest

from relocus.core.stats.surrogates import surrogates
from relocus.simulate.chromosomes import smooth_field

N = 400


def power(fields):
    return np.square(fields).sum(axis=-1).mean()


def autocorrelation(fields, lag):
    return (fields[:, lag:] * fields[:, :-lag]).sum(axis=-1).mean() / power(fields)


def smooth_fields(count, width, rng):
    return np.array([smooth_field(N, width, rng) for _ in range(count)])


@pytest.mark.parametrize("n_templates", [1, 3])
def test_surrogates_keep_the_size_smoothness_and_directions_of_their_templates(n_templates, rng):
    templates = smooth_fields(n_templates, 3, rng) @ [[2, 1, 0], [0, 0.5, 0], [0, 0, 0.2]]
    drawn = surrogates(templates, 300, 0, rng)
    assert drawn.shape == (300, N, 3)
    for lag in 1, 4, 12:
        assert autocorrelation(drawn, lag) == pytest.approx(
            autocorrelation(templates, lag), abs=0.03
        )
    due, found = (np.einsum("kia,kib->ab", x, x) / (len(x) * N) for x in (templates, drawn))
    np.testing.assert_allclose(found, due, rtol=0.03, atol=0.005)


def test_a_peak_is_spread_over_the_whole_chromosome(rng):
    template = np.zeros((1, N, 3))
    template[0, 100:110] = 1
    drawn = surrogates(template, 1000, 0, rng)
    np.testing.assert_allclose(np.square(drawn).sum(axis=2).mean(axis=0), power(template), rtol=0.2)
    assert np.quantile(np.abs(drawn).max(axis=(1, 2)), 0.99) < 0.8


@pytest.mark.parametrize("unevenness", [0.15, 0.3])
def test_unevenness_is_the_sd_of_the_log_size_and_adds_no_power(unevenness, rng):
    template = smooth_fields(1, 1, rng)
    even, uneven = (
        surrogates(template, 300, each, np.random.default_rng(1)) for each in (0, unevenness)
    )
    log_size = np.log(np.linalg.norm(uneven, axis=2) / np.linalg.norm(even, axis=2))
    assert log_size.std() == pytest.approx(unevenness, rel=0.01)
    assert power(uneven) == pytest.approx(power(even), rel=0.03)
