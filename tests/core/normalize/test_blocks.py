"""Regions with more bins than blocks, made small by asking for few blocks."""

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus import InputError
from relocus.core.fit.geometry import superpose
from relocus.report.pyramid import build_pyramid
from relocus.simulate.chromosomes import (
    contact_rates,
    moved,
    pair_from_matrices,
    polymer,
    sequence,
    smooth_field,
)

# the move begins and ends within blocks of six
N = 480
BLOCKS = 80
MOVED = np.arange(203, 218)
QUICK = {"resamples": 100, "rotations": 0}


@pytest.fixture(scope="module")
def chain():
    rng = np.random.default_rng(3)
    structure, compartment = polymer(N, rng)
    return structure + 0.1 * smooth_field(N, 1, rng), compartment


def library(structure, depth, rng, unevenness=0.4):
    coverage = np.exp(rng.normal(0, unevenness, N))
    return sequence(contact_rates(structure) * np.outer(coverage, coverage), depth, rng)


@pytest.fixture(scope="module")
def two_maps(chain):
    rng = np.random.default_rng(4)
    changed = moved(chain[0], MOVED, np.array([0, 0.4, 0]))
    return [library(chain[0], 1e7, rng)], [library(changed, 3e7, rng)]


@pytest.fixture(scope="module")
def in_blocks(two_maps):
    return pair_from_matrices(*two_maps, blocks=BLOCKS)


def called(pair, **options):
    regions = relocus.find_regions(pair, **QUICK | options)
    return set(pair.bins[regions.searched[0].membership > 0])


def overlap(found):
    return len(found & set(MOVED)) / len(found | set(MOVED))


def test_each_locus_gets_the_place_and_score_that_the_full_fit_gives_it(two_maps, in_blocks):
    full = pair_from_matrices(*two_maps)
    contacts = in_blocks.contacts

    def coarse(values):
        return contacts.by_block(values)[contacts.block_of_locus]

    assert in_blocks.origin.convergence.converged
    assert list(in_blocks.bins) == list(full.bins)
    placed = superpose(in_blocks.midpoint, full.midpoint)
    assert np.linalg.norm(placed - full.midpoint, axis=1).mean() < 0.2
    within = (np.ravel(each - coarse(each)) for each in (placed, full.midpoint))
    assert np.corrcoef(*within)[0, 1] > 0.9
    assert np.corrcoef(in_blocks.relocalization, full.relocalization)[0, 1] > 0.8
    ours, theirs = (each.relocalization[np.isin(full.bins, MOVED)] for each in (in_blocks, full))
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.25)
    scores = in_blocks.compartments.scores[0]
    wanted = full.compartments.scores[0]
    fine, blurred = (abs(np.corrcoef(each, wanted)[0, 1]) for each in (scores, coarse(scores)))
    assert 1 - fine < 0.5 * (1 - blurred)


def test_a_move_is_outlined_to_the_locus(in_blocks):
    assert overlap(called(in_blocks)) > 0.85


@pytest.mark.parametrize(("depth", "blocks"), [(3e5, 80), (1e7, 160)])
def test_noise_is_as_large_as_predicted_however_the_coverage_differs(chain, rng, depth, blocks):
    a = library(chain[0], depth, rng)
    b = library(chain[0], 4 * depth, rng)
    regions = relocus.find_regions(
        pair_from_matrices([a], [b], blocks=blocks), min_effect=0, **QUICK
    )
    assert 0.8 < np.square(regions.loci.eval("relocalization / noise")).mean() < 1.1
    assert regions.table.empty
    assert regions.global_p > 0.05


def test_a_locus_that_varies_between_cultures_is_not_taken_for_a_move(chain, rng):
    overdispersed = np.arange(100, 104)
    steps = (0.9, 0.1, 0.1, -0.7)
    cultures = [moved(chain[0], overdispersed, np.array([0, step, 0])) for step in steps]
    a = [library(each, 1e7, rng) for each in cultures[:2]]
    b = [library(moved(each, MOVED, np.array([0, 0.5, 0])), 1e7, rng) for each in cultures[2:]]
    pair = pair_from_matrices(a, b, blocks=2 * BLOCKS)
    assert set(overdispersed) <= called(pair, test="reads")
    found = called(pair)
    assert overlap(found) > 0.7
    assert found.isdisjoint(overdispersed)


def test_balanced_maps_and_the_published_recipe_show_the_move(two_maps):
    balanced = [[m / np.outer(m.sum(0), m.sum(0))] for (m,) in two_maps]
    assert overlap(called(pair_from_matrices(*balanced, blocks=BLOCKS))) > 0.7
    for options in {"preset": "published"}, {"precision": 1}, {"similarity": 0}:
        pair = pair_from_matrices(*two_maps, blocks=BLOCKS, **options)
        assert overlap(set(pair.bins[np.argsort(-pair.relocalization)[: len(MOVED)]])) > 0.7


def test_a_deep_balanced_map_is_not_taken_for_a_shallow_one(chain, rng):
    raw = [[library(chain[0], 3e6, rng)] for _ in "ab"]
    balanced = [[m / np.sqrt(np.outer(m.sum(0), m.sum(0)))] for (m,) in raw]
    true, estimated = (
        pair_from_matrices(*each, blocks=50, starts=1).contacts.libraries[0].reads.sum()
        for each in (raw, balanced)
    )
    assert 0.5 < estimated / true < 2


def test_blocks_that_all_hold_one_locus_are_searched(two_maps):
    even = np.arange(N) % 2 == 0
    pair = pair_from_matrices(*([m * np.outer(even, even)] for (m,) in two_maps), blocks=N // 2)
    assert overlap({2 * (k // 2) + odd for k in called(pair) for odd in (0, 1)}) > 0.7


def test_swapping_the_maps_swaps_the_structures(two_maps, in_blocks):
    swapped = pair_from_matrices(*two_maps[::-1], blocks=BLOCKS)
    np.testing.assert_allclose(swapped.coordinates[::-1], in_blocks.coordinates, atol=2e-3)


def test_a_region_of_files_is_read_masked_saved_and_searched(two_maps, write_cool, tmp_path):
    (a,), (b,) = two_maps
    paths = write_cool("a.cool", {"chr1": a}), write_cool("b.cool", {"chr1": b})
    exclude = pd.DataFrame({"chrom": ["chr1"], "start": [5_000_000], "end": [5_100_000]})
    pair = relocus.reconstruct(*paths, "chr1:1.3-45Mb", "100kb", blocks=BLOCKS, exclude=exclude)
    contacts = pair.contacts
    assert (pair.resolution, contacts.bins.resolution, contacts.bins.numbers[0]) == (
        100_000,
        600_000,
        2,
    )
    assert 50 not in pair.bins
    assert "In blocks of 600 kb" in pair.checks.summary()
    locus = np.searchsorted(pair.bins, 300)
    block = np.searchsorted(contacts.bins.numbers, 8)
    assert contacts.libraries[0].rows[locus, block] == a[300, [48, 49, 51, 52, 53]].sum()
    again = relocus.load(relocus.save(pair, tmp_path / "x.relocus"))
    assert overlap(called(again)) > 0.7
    assert called(again) == called(pair)
    places, (gained_a, gained_b) = build_pyramid(contacts).profile(MOVED * pair.resolution)
    assert (places[0], places[-1]) == (2.5, 74.5)
    assert np.nanstd(gained_b - gained_a) > 0.3


def test_bins_with_too_few_reads_are_refused_though_their_blocks_have_enough(chain, rng):
    a, b = (library(chain[0], depth, rng, 0) for depth in (4e3, 1e6))
    with pytest.raises(InputError, match=r"A1 has only \d+ contacts per bin .* at 100 kb"):
        pair_from_matrices([a], [b], blocks=BLOCKS)
