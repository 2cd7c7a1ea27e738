import numpy as np
import pandas as pd
import pytest
from altered import without_maps

import relocus
from relocus import InputError
from relocus.core.model.region_tests import interval_spans
from relocus.simulate.chromosomes import (
    contact_rates,
    moved,
    pair_from_matrices,
    polymer,
    sequence,
    smooth_field,
)

RUN = np.arange(70, 82)


def called(regions):
    loci = regions.loci
    return set(loci["start"][loci["region"].notna()] // 100_000)


def jaccard(first, second):
    return len(set(first) & set(second)) / len(set(first) | set(second))


def sideways(structure, loci, length):
    step = np.cross(structure[loci].mean(axis=0), [0, 0, 1])
    return moved(structure, loci, length * step / np.linalg.norm(step))


def search(a, b, **options):
    pair = pair_from_matrices(a, b, starts=8)
    return relocus.find_regions(pair, **{"resamples": 100, "rotations": 0} | options)


def test_each_planted_move_is_one_region(regions, truth):
    loci = regions.loci.dropna(subset="region")
    found = {frozenset(group["start"]) for _, group in loci.groupby("region")}
    assert found == {frozenset(group["start"]) for _, group in truth.groupby("move")}
    assert sorted(len(interval_spans(each)) for each in regions.table["intervals"]) == [1, 2]
    table = regions.table
    assert (table["p"] < 0.002).all()
    assert (table["q"] >= table["p"]).all()
    assert (table["ratio_to_noise"] > 3).all()
    assert (table["stability"] > 0.7).all()
    assert regions.loci["stability"][regions.loci["region"].isna()].mean() < 0.1
    assert regions.global_p < 0.002
    assert "counting noise only" in regions.noise_statement


def test_swapping_the_maps_or_the_seed_keeps_the_regions(maps, regions):
    assert called(relocus.compare(*maps[::-1], seed=4)) == called(regions)


def test_the_floor_drops_regions_without_changing_any_q(pair, regions):
    floored = relocus.find_regions(pair, min_effect=1)
    assert floored.table.empty
    assert list(floored.table.columns) == list(regions.table.columns)
    pd.testing.assert_series_equal(floored.boxes["q"], regions.boxes["q"])


def test_a_map_against_itself_says_so(maps):
    regions = relocus.compare(maps[0], maps[0], min_effect=0)
    assert regions.table.empty
    assert regions.global_p == 1
    assert "The two maps are identical." in regions.pair.findings()


def test_the_linear_null_matches_real_resamples_and_refits(structure, rng):
    rates = contact_rates(structure)
    runs = [
        search([sequence(rates, 2e6, rng)], [sequence(rates, 2e5, rng)], min_effect=0)
        for _ in range(40)
    ]
    loci = pd.concat([run.loci for run in runs])
    ratio = (loci["relocalization"] / loci["noise"]).pow(2)
    assert 0.85 < ratio.mean() < 1  # the null is 3% wide on purpose
    assert ratio.groupby(loci["start"]).mean().between(0.5, 1.8).all()
    assert (
        sum(run.boxes["q"].min() <= 0.05 for run in runs) <= 5
    )  # 2 expected; 6 has a chance of 1.4%
    assert 0.45 < np.mean([run.global_p for run in runs]) < 0.9


def test_the_published_test_rejects_where_only_depth_differs(structure, rng):
    maps = ([sequence(contact_rates(structure), depth, rng)] for depth in (4e6, 2e5))
    regions = relocus.find_regions(pair_from_matrices(*maps, preset="published"), resamples=200)
    assert list(regions.table["n_bins"]) == [6, 6, 6]
    assert regions.searched[0].null_values.shape == (200, 4)
    assert "shuffle" in regions.noise_statement
    with pytest.raises(InputError, match="depth would pass for movement"):
        relocus.find_regions(regions.pair, preset="default")


def cultures(structure, rng, count):
    shapes = (structure + 0.08 * smooth_field(len(structure), 6, rng) for _ in range(count))
    return [sequence(contact_rates(shape), 4e6, rng) for shape in shapes]


def test_replicates_cover_variation_between_cultures(structure, rng):
    runs = [
        search(cultures(structure, rng, 2), cultures(structure, rng, 2), min_effect=0)
        for _ in range(16)
    ]
    assert "variation between replicates" in runs[0].noise_statement
    assert sum(len(run.table) > 0 for run in runs) <= 3
    assert np.median([run.global_p for run in runs]) > 0.2
    assert relocus.find_regions(runs[0].pair, test="reads", resamples=100).global_p < 0.01


def test_a_move_above_the_variation_between_cultures_is_found(structure, rng):
    regions = search(cultures(structure, rng, 3), cultures(sideways(structure, RUN, 0.6), rng, 3))
    assert jaccard(called(regions), np.intersect1d(RUN, regions.pair.bins)) >= 0.7


def test_a_stretch_where_replicates_disagree_is_not_called(structure, rng):
    overdispersed = [
        sequence(contact_rates(sideways(structure, RUN, by)), 4e6, rng) for by in (0, 0.8)
    ]
    steady = [sequence(contact_rates(structure), 4e6, rng) for _ in range(2)]
    assert search(steady, overdispersed).table.empty
    assert len(search(steady, overdispersed, test="reads").table) > 0


def test_balanced_values_are_tested_against_surrogates(rng):
    overlaps = []
    for structure, _ in (polymer(150, rng) for _ in range(5)):
        a, same, b = (
            sequence(contact_rates(shape), 2e6, rng) * 0.0137
            for shape in (structure, structure, sideways(structure, RUN, 0.6))
        )
        regions = search([a], [b], resamples=200)
        overlaps.append(jaccard(called(regions), np.intersect1d(RUN, regions.pair.bins)))
        assert search([a], [same], min_effect=0).table.empty
    assert np.median(overlaps) >= 0.7
    assert "surrogates" in regions.noise_statement
    assert np.isnan(regions.global_p)
    with pytest.raises(InputError, match="raw counts"):
        relocus.find_regions(regions.pair, test="reads")


def test_structures_made_elsewhere_are_tested_against_surrogates(pair, regions):
    found = relocus.find_regions(without_maps(pair))
    assert "surrogates" in found.noise_statement
    assert jaccard(called(found), called(regions)) > 0.7


def test_the_scan_does_not_depend_on_the_axes(pair, regions):
    first, second = (
        relocus.find_regions(each, method="scan", resamples=200)
        for each in (pair, relocus.rotate(pair, "random"))
    )
    assert called(first) == called(second)
    np.testing.assert_allclose(first.boxes["value"], second.boxes["value"], rtol=0.02)
    assert jaccard(called(first), called(regions)) > 0.7


def test_forty_bins_are_scanned(rng):
    structure = polymer(40, rng)[0]
    run = np.arange(20, 25)
    a, b = (
        sequence(contact_rates(s), 3e6, rng) for s in (structure, sideways(structure, run, 0.6))
    )
    regions = search([a], [b])
    assert regions.searched[0].search == "scan"
    assert jaccard(called(regions), run) > 0.7


def test_flags_name_a_copy_change_and_a_gap(structure, rng):
    rates = contact_rates(sideways(structure, RUN, 0.6))
    copies = np.ones(150)
    copies[RUN] = 2.5
    a = sequence(contact_rates(structure), 3e6, rng)
    b = sequence(rates * np.outer(copies, copies), 3e6, rng)
    assert search([a], [b]).table["flags"][0] == "coverage"
    for matrix in a, b:
        for gap in slice(65, 70), slice(82, 87):
            matrix[gap] = 0
            matrix[:, gap] = 0
    assert search([a], [b]).table["flags"][0] == "coverage, gap edge"


def test_q_is_taken_over_all_chromosomes(two_chromosomes):
    together, alone = (relocus.compare(*two_chromosomes, r, resamples=200) for r in (None, "chr1"))
    assert [pair.chrom for pair in together.pairs] == ["chr1", "chr2"]
    assert set(together.table["chrom"]) == {"chr1"}
    assert "no contacts in chr3" in together.skipped[0]
    first = together.boxes[together.boxes["chrom"] == "chr1"]
    pd.testing.assert_series_equal(first["p"], alone.boxes["p"])
    assert (first["q"] >= alone.boxes["q"])[alone.boxes["q"] < 0.5].all()
    expected = together.boxes["expected"].sort_values()
    rates = (2 * expected / np.arange(1, len(expected) + 1))[::-1].cummin().clip(upper=1)
    np.testing.assert_allclose(
        together.boxes["q"], np.maximum(rates.sort_index(), together.boxes["p"])
    )


def test_overlapping_regions_are_refused(maps):
    with pytest.raises(InputError, match="overlap"):
        relocus.compare(*maps, ["chrS:0-20Mb", "chrS:10-30Mb"])


def test_real_cell_types_differ_in_places_whatever_the_seed_or_order(shared):
    maps = shared / "data/hic/IMR90.cool", shared / "data/hic/GM12878.cool"
    regions = relocus.compare(*maps, "chr22")
    assert 0 < len(called(regions)) < 0.3 * len(regions.loci)
    assert jaccard(called(regions), called(relocus.compare(*maps[::-1], "22", seed=1))) >= 0.8


@pytest.mark.parametrize(
    "names", [("GM12878_primary", "GM12878_HIC001"), ("HCT116_HIC001", "HCT116_HIC004")]
)
def test_real_libraries_of_one_line_give_no_region(shared, names):
    maps = (shared / f"data/hic/replicates/{name}_chr22_100kb.cool" for name in names)
    assert relocus.compare(*maps).table.empty
