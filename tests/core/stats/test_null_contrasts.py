"""Null contrasts against simulated libraries, whose two sources of variation are known."""

from dataclasses import replace

import numpy as np
import pytest

from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.design import Contrast, Design
from relocus.core.stats.null_contrasts import null_contrasts, relative_to, sample_offsets

TRIALS = 100_000
B_AGAINST_A = Contrast.between("AB", 0, 1)
DESIGNS = [([100, 100], [100, 100]), ([50, 400, 100], [200]), ([30, 300], [500, 80, 80, 200])]


def contacts_of(depths_a, depths_b):
    names = [
        [f"{side}{k}" for k in range(len(own))] for side, own in enumerate((depths_a, depths_b))
    ]
    libraries = tuple(
        Library("", np.array([depth], np.float32), np.full(2, depth), is_counts=True)
        for depth in (*depths_a, *depths_b)
    )
    return Contacts(Bins.tiling(Interval("chrS", 0, 2), 1), Design.of_maps("AB", names), libraries)


def difference(pools, reads, depths):
    """Subtract one pool's reads per unit of depth from the other's, in each trial."""
    first, second = pools @ reads / (pools @ depths)[:, np.newaxis]
    return first - second


@pytest.mark.parametrize(("a", "b"), DESIGNS)
def test_replicates_give_a_contrast_for_each_degree_of_freedom_and_none_holds_the_effect(a, b):
    contacts = contacts_of(a, b)
    depths = np.array(a + b)
    reads = (depths * (1 + contacts.design.condition_ids))[:, np.newaxis]
    contrasts = null_contrasts(contacts)
    assert len(contrasts) == len(depths) - 2
    for contrast in contrasts:
        assert difference(contrast.pools, reads, depths) == pytest.approx(0)


@pytest.mark.parametrize(("a", "b"), DESIGNS)
def test_a_contrast_varies_between_cultures_as_a_against_b_does(a, b, rng):
    contacts = contacts_of(a, b)
    depths = np.array(a + b)
    reads = depths[:, np.newaxis] * rng.normal(1, 0.1, (len(depths), TRIALS))
    tested = difference(contacts.design.pools, reads, depths).var()
    scale, _ = relative_to(B_AGAINST_A, contacts)
    for contrast in null_contrasts(contacts):
        own = scale * contrast.scale * difference(contrast.pools, reads, depths)
        assert own.var() == pytest.approx(tested, rel=0.03)


@pytest.mark.parametrize(("a", "b"), DESIGNS)
def test_contrasts_state_their_counting_noise_and_share_none_of_it(a, b, rng):
    contacts = contacts_of(a, b)
    depths = np.array(a + b)
    reads = rng.poisson(depths, (TRIALS, len(depths))).T
    tested = difference(contacts.design.pools, reads, depths)
    contrasts = null_contrasts(contacts)
    own = np.array([each.scale * difference(each.pools, reads, depths) for each in contrasts])
    scale, stated = relative_to(B_AGAINST_A, contacts)
    assert np.mean((scale * own).var(axis=1)) / tested.var() == pytest.approx(stated, rel=0.03)
    np.testing.assert_allclose(np.corrcoef([tested, *own]), np.eye(1 + len(own)), atol=0.02)


@pytest.mark.parametrize(("a", "b"), DESIGNS)
def test_the_contrasts_give_back_how_each_sample_differs_from_its_condition(a, b, rng):
    contacts = contacts_of(a, b)
    depths = np.array(a + b)
    places = rng.normal(size=(len(depths), 1))
    reads = depths[:, np.newaxis] * places
    fields = [x.scale * difference(x.pools, reads, depths) for x in null_contrasts(contacts)]
    pools = contacts.design.pools
    means = (pools @ reads / (pools @ depths)[:, np.newaxis])[contacts.design.condition_ids]
    np.testing.assert_allclose(sample_offsets(contacts, fields), places - means, atol=1e-9)


def test_one_library_a_side_gives_no_contrast():
    assert null_contrasts(contacts_of([100], [100])) == []


def test_a_cohorts_row_becomes_pools_with_its_weights_and_their_counting_noise(rng):
    row = np.array([0.5, -0.2, -0.3, 0.1, 0.2, -0.3])
    depths = np.full(6, 100)
    contacts = contacts_of(depths[:3], depths[3:])
    design = replace(contacts.design, null_contrasts=row[np.newaxis])
    (contrast,) = null_contrasts(replace(contacts, design=design))

    reads = rng.poisson(depths, (TRIALS, 6)).T
    own = contrast.scale * difference(contrast.pools, reads, depths)
    np.testing.assert_allclose(own, row @ reads / 100, atol=1e-12)
    pooled = contrast.pools @ reads
    np.testing.assert_allclose(pooled.var(axis=1), pooled.mean(axis=1), rtol=0.03)
