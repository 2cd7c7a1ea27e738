import numpy as np
import pytest

import relocus
from relocus.core.base.progress import silent
from relocus.core.model.bins import separations
from relocus.core.stats.forces import Forces
from relocus.report.pyramid import build_pyramid
from relocus.simulate.chromosomes import contact_rates, moved, pair_from_matrices, polymer, sequence


@pytest.fixture
def rates(structure, rng):
    bias = rng.lognormal(0, 0.25, len(structure))
    return contact_rates(structure) * np.outer(bias, bias)


def ligated(rates, share, profile):
    noise = np.outer(profile, profile)
    return (1 - share) * rates / np.triu(rates).sum() + share * noise / np.triu(noise).sum()


def observed_over_expected(rates):
    separation = separations(np.arange(len(rates)))
    decay = np.bincount(separation.ravel(), rates.ravel()) / np.bincount(separation.ravel())
    return rates / decay[separation]


def fitted(a, b, rng, depths=(1e6, 1e6), **options):
    maps = [sequence(a, depths[0], rng)], [sequence(b, depths[1], rng)]
    return pair_from_matrices(*maps, starts=4, **options)


def over_noise(pair, rng):
    forces = Forces(pair.frame, silent)
    moves = forces.displacements(forces.of_counting([(128, rng)], silent))
    return np.sqrt(np.mean(pair.relocalization**2 / np.square(moves).sum(axis=2).mean(axis=0)))


def said(pair):
    return [each for each in pair.findings() if "ligations" in each or "stronger" in each]


@pytest.mark.parametrize("blocks", [2600, 50])
@pytest.mark.parametrize("is_even", [True, False])
def test_random_ligations_are_measured_and_are_no_movement(rates, rng, is_even, blocks):
    profile = np.ones(len(rates)) if is_even else rates.sum(axis=1)
    noisy = ligated(rates, 0.1, profile)
    pair = fitted(rates, noisy, rng, blocks=blocks)
    assert pair.origin.contrast_gap.ligations == pytest.approx(1e5, rel=0.15)
    assert over_noise(pair, rng) < 1.25
    assert len(said(pair)) == 1
    assert said(pair)[0].startswith("B has more random ligations than A")
    assert over_noise(fitted(rates, noisy, rng, blocks=blocks, match_contrast=False), rng) > 2


def test_blocks_with_fewer_loci_have_fewer_even_ligations(rates, rng):
    kept = rng.random(len(rates)) > 0.2
    pixels = np.outer(kept, kept)
    pair = fitted(rates * pixels, ligated(rates * pixels, 0.2, kept), rng, blocks=50)
    assert over_noise(pair, rng) < 1.25


@pytest.mark.parametrize("depths", [(1e5, 2e6), (2e6, 1e5)])
def test_the_added_reads_count_as_no_noise(rates, rng, depths):
    noisy = ligated(rates, 0.2, np.ones(len(rates)))
    sizes = [over_noise(fitted(noisy, rates, rng, depths), rng) for _ in range(4)]
    assert np.mean(sizes) == pytest.approx(1, abs=0.15)


def test_stronger_compartments_are_measured_and_are_no_movement(structure, rates, rng):
    stronger = rates * observed_over_expected(contact_rates(structure)) ** 0.3
    depths = 5e6, 5e6
    pair = fitted(stronger, rates, rng, depths)
    assert pair.origin.contrast_gap.strength == pytest.approx(-0.3 / 1.15, abs=0.07)
    assert len(said(pair)) == 1
    assert "stronger in A over the whole chromosome" in said(pair)[0]
    unmatched = fitted(stronger, rates, rng, depths, match_contrast=False)
    assert over_noise(pair, rng) < 1.5
    assert over_noise(unmatched, rng) > 2


def test_coverage_that_follows_the_compartments_is_not_their_strength(rng):
    structure, compartment = polymer(150, rng)
    rates = contact_rates(structure)
    bias = np.exp(0.4 * compartment)
    pair = fitted(rates, rates * np.outer(bias, bias), rng)
    assert pair.origin.contrast_gap.strength == pytest.approx(0, abs=0.04)
    assert not said(pair)
    assert over_noise(pair, rng) < 1.25


def test_a_move_is_kept_under_random_ligations(structure, rng):
    loci = np.arange(60, 72)
    a = contact_rates(structure)
    b = contact_rates(moved(structure, loci, np.array([0, 0.4, 0])))
    plain = fitted(a, b, rng, match_contrast=False).relocalization[loci].mean()
    matched = fitted(a, ligated(b, 0.05, np.ones(150)), rng).relocalization
    assert matched[loci].mean() > 0.7 * plain
    assert np.isin(np.argsort(matched)[-12:], loci).mean() > 0.8


def test_the_contacts_are_drawn_with_equal_ligations(rates, rng):
    pair = fitted(rates, ligated(rates, 0.2, np.ones(len(rates))), rng, (1e7, 1e7))
    ratio = build_pyramid(pair.contacts).tile(0, slice(None), slice(None))[2]
    far = separations(np.arange(len(ratio))) > 50
    assert np.nanmedian(ratio[far]) == pytest.approx(0, abs=0.03)


def test_the_estimates_are_saved(pair, tmp_path):
    relocus.save(pair, tmp_path / "pair.relocus")
    assert pair.origin.contrast_gap is not None
    assert relocus.load(tmp_path / "pair.relocus").origin.contrast_gap == pair.origin.contrast_gap
