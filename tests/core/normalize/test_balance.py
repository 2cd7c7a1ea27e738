import numpy as np
import pytest

from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bands import band_offsets
from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import balancing_weights, expected_contacts, ice
from relocus.core.normalize.cohort.baselines import ice_weights
from relocus.core.normalize.coverage import well_covered
from relocus.core.normalize.decay import decay_slope


def test_a_genomes_expected_contacts_are_p_of_s_in_cis_and_a_mean_for_each_pair_in_trans(rng):
    bins = Bins.joined([Bins.tiling(Interval(f"chr{k}", 0, 30), 1) for k in (1, 2, 3)])
    classes = bins.pixel_classes()
    planted = np.append(1 / (1.0 + np.arange(30)), [0.01, 0.01, 0.01])
    flat = planted[classes] * np.outer(*[balancing_weights(planted[classes], classes)] * 2)
    bias = rng.lognormal(0, 0.5, 90)
    biased = flat * np.outer(bias, bias)
    weights, expected = expected_contacts(biased, bins, smooth=False, balance="rows")
    np.testing.assert_allclose(weights * bias, 1, rtol=1e-3)
    means = [flat[classes == each].mean() for each in range(33)]
    np.testing.assert_allclose(expected, means, rtol=1e-3)
    with pytest.raises(InputError, match="one chromosome"):
        expected_contacts(biased, bins, smooth=False, balance="coverage")


def test_ice_gives_the_same_weights_for_a_dense_map_and_for_its_bands(counts):
    dense = counts * (1.0 - np.eye(150))
    bands = np.concatenate([np.diagonal(dense, k) for k in range(150)])
    kept = np.ones(150, bool)
    weights = ice(dense.dot, kept)
    np.testing.assert_allclose(weights * (dense @ weights), 1, rtol=1e-4)
    np.testing.assert_allclose(ice_weights(bands, band_offsets(150, 150), kept), weights, rtol=5e-3)


def test_the_mask_takes_its_median_over_the_bins_that_are_seen():
    coverage = np.array([0, 0, 0, 0, 2, 10, 10, 10])
    assert well_covered(coverage, coverage > 0, 0.25).tolist() == [False] * 5 + [True] * 3
    assert not well_covered(coverage, coverage < 0, 0.25).any()


def test_the_decay_slope_ignores_the_first_diagonal_and_the_longest_separations():
    separations = np.array([1.0, 2, 4, 8, 16, 32, 64, 90])
    contacts = separations**-1.2 * [50, 1, 1, 1, 1, 1, 9, 9]
    assert decay_slope(separations, contacts, 100).value == pytest.approx(-1.2)
    assert np.isnan(decay_slope(separations[:2], contacts[:2], 100).value)
