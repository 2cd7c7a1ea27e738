"""Where the regions went: their columns, partners and probes, and the files for browsers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from altered import with_annotations, with_structures, without_maps
from planted import RUN, library, search, sideways

import relocus
from relocus.core.features.whereabouts import Whereabouts
from relocus.core.model.annotations import Compartments
from relocus.simulate.chromosomes import moved

AXIS = np.array([2, -1, 2]) / 3


def with_scores(regions, before, after, track="GC"):
    scores = Compartments(np.stack([before, after]), track, (1, 1))
    return regions.with_frames([regions.analysis.frames[0].annotated(compartments=scores)])


def table_of(path):
    return pd.read_csv(path, sep="\t", skiprows=1, header=None)


@pytest.mark.parametrize(
    ("along", "direction"), [(0.4, "toward active"), (-0.4, "toward inactive")]
)
def test_a_planted_move_is_split_along_and_across_the_axis(pair, along, direction):
    step = along * AXIS + 0.3 * np.array([1, 2, 0]) / 5**0.5
    points = np.stack([pair.midpoint, moved(pair.midpoint, np.arange(60, 90), step)])
    planted = with_structures(without_maps(pair), coordinates=points)
    planted = with_annotations(planted, compartments=Compartments(2 * points @ AXIS, "GC", (1, 1)))
    found = relocus.find_regions(planted, resamples=20, rotations=0, culture_variation=0.03)
    (row,) = found.table.itertuples()
    assert row.along_low < along < row.along_high < row.along_low + 0.15
    assert row.across_low < 0.3 < row.across_high
    radii = np.linalg.norm(points[:, 60:90] - points.mean(axis=(0, 1)), axis=2).mean(axis=1)
    assert row.outward == pytest.approx(radii[1] - radii[0], abs=0.03)
    assert row.direction == direction
    assert row.description.startswith("From Simulated A to Simulated B it ")


def test_intervals_of_counting_noise_hold_zero_at_their_rate(structure, rng):
    held = []
    for _ in range(4):
        found = search([library(structure, rng)], [library(structure, rng)], test="reads")
        parts = Whereabouts(found.analysis.frames[0])
        for run in np.array_split(np.arange(len(found.pair.starts)), 25):
            held.append([each(run) for each in (parts.along, parts.across, parts.outward)])
    _, low, high = np.moveaxis(held, 2, 0)
    assert 0.9 <= np.mean((low <= 0) & (high >= 0)) <= 0.99


def test_the_territory_is_named_only_if_the_interval_says_so(structure, rng):
    centre = structure[RUN].mean(axis=0)
    ways = {
        "toward centre": moved(structure, RUN, -0.4 * centre / np.linalg.norm(centre)),
        "": sideways(structure, RUN, 0.35),
    }
    for territory, after in ways.items():
        found = search([library(structure, rng)], [library(after, rng)], culture_variation=0.025)
        assert found.table["territory"][0] == territory


def test_parts_that_go_opposite_ways_are_both_named(regions):
    first, second = np.array_split(np.flatnonzero(regions.searched[0].membership == 1), 2)
    before = np.full(len(regions.pair.starts), -1.0)
    before[second] = 1
    after = before.copy()
    after[first], after[second] = 1, -1
    said = with_scores(regions, before, after).table["description"][0]
    starts = regions.pair.starts / 1e6
    assert f"(chrS:{starts[first[0]]:g}-{starts[second[0]]:g} Mb went toward the active" in said
    assert f"and chrS:{starts[second[0]]:g}-" in said
    assert "Mb went toward the inactive compartment)" in said


def test_the_columns_follow_a_later_orientation(regions, annotated):
    assert set(regions.table["direction"]) == {"unoriented"}
    assert set(annotated.table["direction"]) == {"within"}
    scores = annotated.pair.compartments.scores
    flipped = with_scores(annotated, *-scores).table
    for column in "along", "compartment_a":
        np.testing.assert_allclose(flipped[column], -annotated.table[column], atol=1e-6)
    np.testing.assert_allclose(flipped["across"], annotated.table["across"], atol=1e-6)


def test_earlier_results_and_imported_structures_say_what_they_can(earlier, many_regions):
    assert earlier.table["along"].notna().all()
    assert earlier.table["along_low"].isna().all()
    assert not earlier.partners.empty
    table = many_regions.table
    assert table["along"].isna().all()
    assert table["outward_low"].notna().all()
    assert not table["description"].str.contains("compartment|nan").any()
    assert many_regions.partners["contacts_a"].isna().all()


def test_partners_and_probes_follow_the_planted_move(structure, rng):
    after = sideways(structure, RUN, 0.5)
    found = search([library(structure, rng)], [library(after, rng)])

    def true_change(first, second):
        a, b = (np.linalg.norm(each[first] - each[second], axis=-1) for each in (structure, after))
        return np.mean(b - a)

    partners = found.partners[found.partners["region"] == 1]
    assert set(partners["change"]) == {"closer", "farther"}
    for row in partners.itertuples():
        sign = -1 if row.change == "closer" else 1
        assert sign * true_change(RUN, (row.start + row.end) // 200_000) > 0.1
        assert sign * (row.contacts_a - row.contacts_b) > 0 > sign * row.log2_ratio
    probes = found.probe_pairs[found.probe_pairs["region"] == 1]
    assert list(probes["role"]) == ["test", "control"] * 2
    for _, own in probes.groupby("change"):
        test, control = own.itertuples()
        truth = true_change(test.start1 // 100_000, test.start2 // 100_000)
        assert abs(truth) > 0.3
        assert test.predicted_change == pytest.approx(truth, rel=0.5)
        assert true_change(control.start1 // 100_000, control.start2 // 100_000) == 0
        assert control.separation == pytest.approx(test.separation, rel=0.1)


def test_signed_tracks_and_coloured_beds_are_exported(regions, tmp_path):
    ones = np.ones(len(regions.pair.starts))
    is_first = regions.searched[0].membership == 1
    oriented = with_scores(regions, ones, np.where(is_first, -1, ones))
    relocus.export(oriented, tmp_path, parts=["directions", "probes"])
    bed = table_of(tmp_path / "directions.bed")
    assert dict(bed[[3, 8]].to_numpy()) == {
        "region_1_toward_inactive": "47,111,192",
        "region_2_within": "230,159,0",
    }
    for name in "along", "outward":
        values = table_of(tmp_path / f"{name}.bedgraph")[3]
        assert values[is_first].mean() == pytest.approx(oriented.table[name][0], abs=1e-6)
    assert table_of(tmp_path / "compartment_change.bedgraph")[3].min() == -2
    pairs = pd.read_csv(tmp_path / "probes.tsv", sep="\t")
    assert sorted(table_of(tmp_path / "probes.bed")[1]) == sorted(
        [*pairs["start1"], *pairs["start2"]]
    )


def test_a_result_without_regions_has_empty_tables(regions, tmp_path):
    frame = regions.analysis.frames[0]
    test = replace(frame.test, membership=np.zeros_like(frame.membership))
    calls = replace(regions.analysis.calls, table=regions.analysis.calls.table[:0])
    none = relocus.Regions(
        replace(regions.analysis, frames=(replace(frame, tests=(test,)),), calls=calls)
    )
    assert none.table.dtypes.equals(regions.table.dtypes)
    relocus.export(none, tmp_path, parts=["directions", "probes"])
    assert len((tmp_path / "probes.bed").read_text().splitlines()) == 1


def test_adamts1_leaves_the_active_compartment_and_samsn1_enters_it(shared, real_pairs):
    found = relocus.find_regions(real_pairs["chr21"], resamples=20, rotations=0)
    assert "maps" in found.pair.compartments.track
    assert list(found.table["direction"][:2]) == ["toward inactive", "toward active"]
    genes = pd.DataFrame(
        [("chr21", 28_208_605, 28_217_728, "ADAMTS1"), ("chr21", 15_857_548, 15_955_723, "SAMSN1")]
    )
    leaves, enters = relocus.measure(found, genes)["description"]
    assert "IMR90 to GM12878 it left the active compartment for the inactive one" in leaves
    assert "left the inactive compartment for the active one" in enters
