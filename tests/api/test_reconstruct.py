import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins, separations
from relocus.core.normalize.balance import balancing_weights, coverage_weights
from relocus.core.normalize.distances import to_distances
from relocus.core.normalize.reads import in_reads
from relocus.core.normalize.windows import Windows
from relocus.core.settings import Reconstruction
from relocus.simulate.chromosomes import contact_rates, pair_from_matrices, sequence


def test_recovers_the_simulated_structures(pair, truth):
    known = truth.set_index("start").loc[pair.starts]
    for structure, side in zip(pair.coordinates, "ab", strict=True):
        assert procrustes(known[[f"{axis}_{side}" for axis in "xyz"]], structure)[2] < 0.05
    assert pair.origin.convergence.converged
    assert np.square(pair.coordinates).sum(axis=2).mean() == pytest.approx(1)


def test_published_distances_follow_the_formula_and_count_masked_bins(counts):
    bins = np.delete(np.arange(150), range(60, 80))
    matrix = (counts[np.ix_(bins, bins)] + 1) * (1.0 - np.eye(130))
    separation = separations(bins)
    weights = balancing_weights(matrix, separation)
    balanced = matrix * np.outer(weights, weights)
    np.testing.assert_allclose((balanced * (separation > 1)).sum(axis=1), 1, rtol=1e-4)
    below = np.tril_indices(130, -1)
    contact = pd.Series(balanced[below])
    expected = (
        0.95 * contact + 0.05 * contact.groupby(separation[below]).transform("mean")
    ) ** -0.25
    kept = Bins.tiling(Interval("chrS", 0, 150), 1).take(bins)
    found = to_distances([matrix, matrix], kept, Reconstruction.from_preset("published")).targets[0]
    np.testing.assert_allclose(found[below], expected / expected.mean(), rtol=1e-9)


def test_windows_grow_until_they_hold_enough_and_stop_at_gaps():
    sums = Windows(np.ones((8, 8)), np.array([0, 1, 2, 3, 50, 51, 52, 53]), 4).sums(np.ones((8, 8)))
    assert (sums[1, 6], sums[3, 4], sums[3, 5]) == (9, 4, 6)


def test_depth_coverage_and_decay_do_not_look_like_movement(structure, rng):
    rates = contact_rates(structure)
    bias = rng.lognormal(0, 0.25, 150)
    skewed = rates * np.outer(bias, bias) * (1.0 + separations(np.arange(150))) ** -0.3
    maps = [sequence(rates, 1e8, rng)], [sequence(skewed, 2.5e7, rng)]
    pair = pair_from_matrices(*maps)
    noise = relocus.find_regions(pair, resamples=100).loci["noise"]
    assert np.sqrt(np.mean((pair.relocalization / noise) ** 2)) == pytest.approx(1, abs=0.15)
    assert pair_from_matrices(*maps, equalize=False).relocalization.mean() > 3 * noise.mean()
    planted = -0.26  # the slope of (1 + s) ** -0.3 on s, from 2 to 50 bins
    assert np.diff(pair.checks.table["decay_slope"])[0] == pytest.approx(planted, abs=0.06)
    assert "decay faster with distance in B" in " ".join(pair.findings())


def test_a_sparse_map_gives_the_structure_of_a_deep_one(structure, rng):
    deep, thin = (sequence(contact_rates(structure), depth, rng) for depth in (1e7, 4e4))
    misfit = {}
    for preset in "default", "published":
        pairs = [pair_from_matrices([m], [m], preset=preset, min_coverage=0) for m in (deep, thin)]
        misfit[preset] = procrustes(*(each.coordinates[0] for each in pairs))[2]
    assert misfit["default"] < min(0.05, misfit["published"] / 2)


def test_another_seed_gives_the_same_coordinates(maps, pair):
    np.testing.assert_allclose(
        relocus.reconstruct(*maps, seed=5).coordinates, pair.coordinates, atol=0.01
    )


def test_the_number_of_threads_changes_nothing(maps, regions, tmp_path):
    script = "import relocus, sys; relocus.save(relocus.compare(*sys.argv[1:3]), sys.argv[3])"
    command = [sys.executable, "-c", script, *maps, tmp_path / "x.relocus"]
    subprocess.run(command, env=os.environ | {"NUMBA_NUM_THREADS": "3"}, check=True)
    pd.testing.assert_frame_equal(
        relocus.load(tmp_path / "x.relocus").loci, regions.loci, check_exact=True
    )


def test_heavier_locus_weights_hold_those_loci_still(maps, pair):
    weights = pd.DataFrame({"chrom": ["chrS"], "start": 6_000_000, "end": 7_200_000, "value": 50})
    held = relocus.reconstruct(*maps, similarity_weights=weights)
    run = np.isin(pair.bins, range(60, 72))
    assert held.relocalization[run].mean() < pair.relocalization[run].mean() / 3


@pytest.mark.parametrize("option", [{"precision": 2}, {"align_cycles": True}, {"similarity": 0}])
def test_extensions_still_find_the_planted_moves(maps, truth, option):
    loci = relocus.compare(*maps, resamples=200, **option).loci
    assert loci.loc[loci["start"].isin(truth.dropna()["start"]), "region"].notna().mean() > 0.8


def test_held_out_reads_choose_an_exponent_that_undoes_the_simulations(structure, rng):
    def chosen(power):
        maps = ([sequence(contact_rates(structure) ** (power / 4), 3e7, rng)] for _ in "ab")
        return pair_from_matrices(*maps, exponent="auto", starts=8).origin.settings.exponent

    assert chosen(3) / chosen(6) == pytest.approx(2, rel=0.25)


def test_the_reads_behind_balanced_values_are_estimated(structure, rng):
    reads = sequence(contact_rates(structure), 2e5, rng)
    weights = rng.lognormal(0, 0.4, 150)
    estimated, is_counts = in_reads(reads * np.outer(weights, weights) * 1e-4)
    assert not is_counts
    assert np.std(np.log(estimated[reads > 0] / reads[reads > 0])) < 0.3  # 0.57 if left as they are


def test_coverage_is_told_from_the_lack_of_neighbours_at_ends_and_gaps(rng):
    bins = np.delete(np.arange(150), range(60, 80))
    separation = separations(bins)
    coverage = rng.lognormal(0, 0.3, 130)
    matrix = np.outer(coverage, coverage) / (1.0 + separation)
    assert np.std(np.log(coverage * coverage_weights(matrix, separation))) < 0.001
    assert np.ptp(np.log(coverage * balancing_weights(matrix, separation))) > 0.3


def test_similarity_is_chosen_where_reproducibility_levels_off(maps):
    origin = relocus.reconstruct(*maps, similarity="auto", starts=4).origin
    curve = origin.similarity_curve.set_index("similarity")["reproducibility"]
    assert origin.settings.similarity == curve.index[curve >= 0.9 * curve.max()][0]
    assert curve.max() > 0.7


def test_structures_made_elsewhere_are_aligned(pair):
    a, b = (pair.loci.rename(columns={f"{x}_{side}": x for x in "xyz"}) for side in "ab")
    b[["x", "y", "z"]] = (
        -3 * Rotation.random(rng=1).apply(b[["x", "y", "z"]].to_numpy(copy=True)) + 7
    )
    b.loc[5, "x"] = np.nan
    made = relocus.from_structures(a, b.iloc[::-1])
    np.testing.assert_allclose(made.relocalization, np.delete(pair.relocalization, 5), atol=0.02)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"similarty": 1}, "no option 'similarty' of reconstruct. Did you mean similarity"),
        ({"similarity": -1}, "'auto' or a number from 0 to 10"),
        ({"starts": 1.5}, "whole number"),
        ({"preset": "paper"}, "no preset"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_explained(maps, options, words):
    with pytest.raises(InputError, match=words):
        relocus.reconstruct(*maps, **options)
