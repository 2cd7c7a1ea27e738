"""What is called, and that it comes out the same. `test_calibration.py` has the false calls."""

import numpy as np
import pandas as pd
import pytest
from altered import without_maps
from planted import RUN, called, jaccard, library, search, sideways

import relocus
from relocus import InputError
from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.model.region_tests import interval_spans
from relocus.core.stats.cultures import USUAL_VARIATION
from relocus.simulate.chromosomes import moved, pair_from_matrices, polymer, smooth_field


def test_each_planted_move_is_one_region(regions, truth):
    loci = regions.loci.dropna(subset="region")
    found = {frozenset(group["start"]) for _, group in loci.groupby("region")}
    assert found == {frozenset(group["start"]) for _, group in truth.groupby("move")}
    table = regions.table
    assert sorted(len(interval_spans(each)) for each in table["intervals"]) == [1, 2]
    assert table["effect"].is_monotonic_decreasing
    assert (table["p"] < 0.002).all()
    assert (table["q"] >= table["p"]).all()
    assert (table["ratio_to_noise"] > 3).all()
    assert (table["stability"] > 0.7).all()
    assert regions.loci["stability"][regions.loci["region"].isna()].mean() < 0.1
    assert regions.global_p < 0.002


def test_what_is_reported_is_what_was_tested(regions):
    loci = regions.loci
    assert (loci["region"].notna() == (loci["q"] <= regions.settings.max_q)).all()
    assert loci["effect"].between(loci["effect_low"], loci["effect_high"]).all()
    assert (loci["effect_low"][loci["region"].notna()] > 0).all()


def test_each_region_has_one_core_with_a_bound_under_its_effect(regions):
    cores = regions.boxes
    assert list(cores["box"]) == list(cores["region"]) == list(regions.table["region"])
    assert cores["bound"].between(0, cores["effect"], inclusive="neither").all()
    boxed = regions.loci.dropna(subset="box")
    assert list(boxed["region"]) == list(boxed["box"].map(cores.set_index("box")["region"]))


def test_swapping_the_maps_or_the_seed_keeps_the_regions(maps, regions):
    assert called(relocus.compare(*maps[::-1], seed=4)) == called(regions)


def test_no_call_depends_on_the_axes(pair, regions):
    turned = relocus.find_regions(relocus.rotate(pair, "random"))
    pd.testing.assert_series_equal(turned.loci["region"], regions.loci["region"])
    np.testing.assert_allclose(turned.loci["score"], regions.loci["score"], rtol=1e-2, atol=1e-2)


def test_the_floor_drops_regions_without_changing_any_q(pair, regions):
    floored = relocus.find_regions(pair, min_effect=1)
    assert floored.table.empty
    assert "by 1 radii or more. Smaller moves, on " in floored.verdict()
    assert list(floored.table.columns) == list(regions.table.columns)
    pd.testing.assert_series_equal(floored.loci["q"], regions.loci["q"])


def test_a_map_against_itself_says_so(maps):
    regions = relocus.compare(maps[0], maps[0])
    assert regions.table.empty
    assert regions.global_p == 1
    assert "The two maps are identical." in regions.pair.findings()


def test_a_move_is_found_however_much_else_moved(structure, rng):
    one = sideways(structure, RUN, 0.6)
    rest = np.r_[:55, 100:150]
    many = moved(one, rest, 0.4 * smooth_field(150, 5, rng)[rest])
    alone, among_many = (search([library(structure, rng)], [library(b, rng)]) for b in (one, many))
    assert called(alone) == set(RUN) & set(alone.pair.bins)
    assert called(alone) <= called(among_many)
    assert not any("Much of" in line for line in alone.findings())
    assert "Much of chrS" in among_many.findings()[1]


def test_more_reads_keep_the_calls_of_fewer(structure, rng):
    changed = structure + 0.4 * smooth_field(150, 5, rng)
    shallow, deep = (
        called(search([library(structure, rng, depth)], [library(changed, rng, depth)]))
        for depth in (2e5, 4e6)
    )
    assert 0 < len(shallow) < len(deep)
    assert len(shallow & deep) >= 0.9 * len(shallow)


def test_the_published_test_rejects_where_only_depth_differs(structure, rng):
    maps = ([library(structure, rng, depth)] for depth in (4e6, 2e5))
    regions = relocus.find_regions(pair_from_matrices(*maps, preset="published"), resamples=200)
    assert list(regions.table["n_bins"]) == [6, 6, 6]
    assert regions.searched[0].null_values.shape == (200, 4)
    assert "shuffle" in regions.noise_statement
    with pytest.raises(InputError, match="depth would pass for movement"):
        relocus.find_regions(regions.pair, preset="default")


def test_structures_made_elsewhere_are_held_against_cultures_too(pair, regions):
    found = relocus.find_regions(without_maps(pair))
    assert "it is not known" in found.noise_statement
    assert found.culture_variation["chrS"] >= USUAL_VARIATION
    assert jaccard(called(found), called(regions)) > 0.7
    with pytest.raises(InputError, match="needs contact maps"):
        relocus.find_regions(without_maps(pair), test="reads")


def test_forty_bins_are_enough(rng):
    run = np.arange(20, 25)
    overlaps = []
    for structure, _ in (polymer(40, rng) for _ in range(7)):
        regions = search([library(structure, rng)], [library(sideways(structure, run, 0.6), rng)])
        overlaps.append(jaccard(called(regions), np.intersect1d(run, regions.pair.bins)))
    assert min(overlaps) > 0
    assert np.median(overlaps) > 0.6


def test_a_region_beside_a_gap_is_flagged(structure, rng):
    a, b = library(structure, rng), library(sideways(structure, RUN, 0.6), rng)
    assert search([a], [b]).table["flags"][0] == ""
    for matrix in a, b:
        for gap in slice(65, 70), slice(82, 87):
            matrix[gap] = 0
            matrix[:, gap] = 0
    assert search([a], [b]).table["flags"][0] == "gap edge"


def test_q_is_taken_over_all_chromosomes(two_chromosomes):
    together, alone = (relocus.compare(*two_chromosomes, region) for region in (None, "chr1"))
    assert [pair.chrom for pair in together.pairs] == ["chr1", "chr2"]
    assert set(together.table["chrom"]) == {"chr1"}
    assert "no contacts in chr3" in together.skipped[0]
    loci = together.loci
    np.testing.assert_allclose(loci["p"][loci["chrom"] == "chr1"], alone.loci["p"])
    np.testing.assert_allclose(loci["q"], benjamini_hochberg(loci["p"].to_numpy()))


def test_overlapping_regions_are_refused(maps):
    with pytest.raises(InputError, match="overlap"):
        relocus.compare(*maps, ["chrS:0-20Mb", "chrS:10-30Mb"])


def test_real_cell_types_differ_alike_whatever_the_seed_or_order(shared):
    maps = shared / "data/hic/IMR90.cool", shared / "data/hic/GM12878.cool"
    regions = relocus.compare(*maps, "chr22")
    assert regions.loci["region"].notna()[regions.loci["relocalization"].idxmax()]
    assert jaccard(called(regions), called(relocus.compare(*maps[::-1], "22", seed=1))) >= 0.9


@pytest.mark.parametrize(
    "names", [("GM12878_primary", "GM12878_HIC001"), ("HCT116_HIC001", "HCT116_HIC004")]
)
def test_real_libraries_of_one_line_give_no_region(shared, names):
    maps = (shared / f"data/hic/replicates/{name}_chr22_100kb.cool" for name in names)
    regions = relocus.compare(*maps)
    assert regions.table.empty
    assert regions.global_p > 0.05
