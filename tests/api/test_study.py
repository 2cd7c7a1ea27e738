"""Studies of simulated maps, with planted moves and with none."""

import cooler
import numpy as np
import pandas as pd
import pytest
from planted import RUN, jaccard, library, sideways
from scipy.spatial.distance import pdist

import relocus
from relocus.core.base.digests import digest
from relocus.core.fit.ties import ties_among
from relocus.core.model.bins import separations
from relocus.report.study_methods import study_methods
from relocus.simulate.chromosomes import contact_rates, polymer, sequence, smooth_field
from relocus.simulate.rearrangements import derivatives, rearranged
from relocus.simulate.sample import sample_time_course
from relocus.simulate.time_course import write_study

QUICK = {"resamples": 19, "rotations": 0, "starts": 4}
N = 100


@pytest.fixture(scope="module")
def chain():
    return polymer(N, np.random.default_rng(3))[0]


def called(study, contrast):
    loci = study.loci[study.loci["contrast"] == contrast]
    return set(loci["start"][loci["region"].notna()] // 100_000)


def test_the_early_late_and_transient_moves_are_found_with_their_timing(time_course):
    truth = pd.read_csv(sample_time_course().with_name("truth.tsv"), sep="\t")
    later = tuple(f"{hours}h vs 0h" for hours in (6, 12, 24, 48))
    assert time_course.tests == ("any difference", *later, "trend")
    found = time_course.table.query("contrast == 'any difference'").sort_values("start")
    assert found["timing"].tolist() == truth["timing"].tolist()
    np.testing.assert_allclose(found[["start", "end"]], truth[["start", "end"]], atol=200_000)
    assert found["path_group"].is_unique
    assert "went there and back, and was furthest in 12h" in found["description"].iloc[2]
    ends = time_course.contrast("0h", "48h").table
    assert sorted(ends["start"] // 5_000_000) == [1, 4]  # the transient one is back


def test_a_path_has_intervals_that_tell_when_the_region_had_not_moved(time_course):
    late = time_course.table.query("contrast == 'any difference' and timing == 'late'")
    path = time_course.paths.merge(late[["contrast", "region"]])
    assert path["time"].tolist() == [0, 6, 12, 24, 48]
    assert (path["move_low"] > 0).tolist()[:3] == [False] * 3
    assert path["move_low"].iloc[-1] > 0
    assert time_course.path_groups.groupby("path_group")["move"].max().tolist() == [1, 1, 1]


def test_contrasts_compose_and_are_ordinary_regions(time_course, tmp_path):
    first, second = (time_course.pair(*ends) for ends in (("0h", "12h"), ("12h", "48h")))
    whole = time_course.contrast()
    np.testing.assert_allclose(first.displacement + second.displacement, whole.pair.displacement)
    assert whole.pair.labels == ("0h", "48h")
    measured = relocus.measure(whole, ["chrS:6-7.2Mb", "chrS:30-31.2Mb"])
    assert (measured["q"] <= 0.05).tolist() == [True, False]
    again = relocus.load(relocus.save(time_course, tmp_path / "study.relocus"))
    pd.testing.assert_frame_equal(again.table, time_course.table)
    with pytest.raises(relocus.InputError, match="Choose from 6h vs 0h"):
        time_course.contrast("any difference")


def test_two_conditions_give_what_compare_gives(maps):
    options = QUICK | {"regions": "chrS:0-12Mb", "window": False}
    study = relocus.study({"x": maps[0], "y": maps[1]}, **options)
    regions = relocus.compare(*maps, labels=("x", "y"), **options)
    assert len(regions.table) > 0
    pd.testing.assert_frame_equal(study.contrast().loci, regions.loci)
    pd.testing.assert_frame_equal(study.table[regions.table.columns], regions.table)


@pytest.mark.parametrize("blocks", [2600, 50])
def test_one_condition_gives_its_structure(chain, rng, tmp_path, blocks):
    sheet = write_study(tmp_path, [library(chain, rng)], condition=["only"])
    study = relocus.study(sheet, blocks=blocks, starts=4)
    study = relocus.load(relocus.save(study, tmp_path / "one.relocus"))
    twice = relocus.reconstruct(*[tmp_path / "sim1.cool"] * 2, blocks=blocks, starts=4)
    assert np.corrcoef(pdist(study.structures[["x", "y", "z"]]), pdist(twice.midpoint))[0, 1] > 0.99
    assert study.table.empty
    assert study.loci.empty
    assert "nothing was tested" in study.findings()[0]


@pytest.mark.parametrize("blocks", [2600, 50])
def test_depth_coverage_decay_and_ligations_of_four_maps_are_no_move(chain, rng, tmp_path, blocks):
    rates = contact_rates(chain)
    bias = rng.lognormal(0, 0.25, N)
    steeper = rates * (1.0 + separations(np.arange(N))) ** -0.3
    noisy = rates + 0.1 * np.outer(rates.sum(axis=0), rates.sum(axis=0)) / rates.sum()
    each = (rates, 8e6), (rates * np.outer(bias, bias), 1e6), (steeper, 3e5), (noisy, 2e6)
    sheet = write_study(tmp_path, [sequence(*own, rng) for own in each], condition=list("abcd"))
    study = relocus.study(sheet, blocks=blocks, **QUICK)
    assert study.table.empty
    # Each contrast is held against the noise of its own depth.
    for name in "b vs a", "c vs a", "d vs a":
        regions = study.contrast(name)
        ratio = np.sqrt(np.mean((regions.pair.relocalization / regions.loci["noise"]) ** 2))
        assert 0.7 < ratio < 1.35


@pytest.mark.parametrize("options", [{}, {"blocks": 50, "regions": "chrS:4-10Mb"}])
def test_a_late_move_is_no_move_of_the_time_before(chain, rng, tmp_path, options):
    maps = [library(chain, rng, 4e7)] * 2 + [library(sideways(chain, RUN, 1), rng, 4e7)]
    study = relocus.study(write_study(tmp_path, maps, time=[0, 1, 2]), **QUICK | options)
    study = relocus.load(relocus.save(study, tmp_path / "late.relocus"))
    before = study.contrast("1 vs 0")
    assert before.pair.relocalization.max() > 0.02  # the structures are still tied
    turned = relocus.rotate(before, "random")  # which tests these two again
    assert max(before.loci["score"].max(), turned.loci["score"].max()) < 0.3
    assert "tied by 0.5 of it more" in " ".join(study_methods(study))


def test_a_shallow_map_is_not_drawn_towards_another_kind(chain, tmp_path):
    rng = np.random.default_rng(0)
    other = chain + 0.3 * smooth_field(N, 5, rng)
    maps = [library(*each) for each in [(chain, rng), (chain, rng, 1e4), *[(other, rng)] * 2]]
    study = relocus.study(write_study(tmp_path, maps, condition=list("abcd")), **QUICK)
    of_shallow, of_other = (study.pair("a", name).displacement for name in "bc")
    assert np.vdot(of_shallow, of_other) < 0.2 * np.vdot(of_other, of_other)


def test_the_order_of_the_rows_changes_nothing(chain, rng, tmp_path):
    maps = [library(each, rng) for each in (chain, chain, sideways(chain, RUN, 0.5), chain)]
    sheet = write_study(tmp_path, maps, condition=["wt", "wt", "ko", "rescue"])
    study = relocus.study(sheet, **QUICK)
    pd.read_csv(sheet, sep="\t")[::-1].to_csv(sheet, sep="\t", index=False)
    assert digest(relocus.study(sheet, **QUICK).analysis) == digest(study.analysis)
    assert jaccard(called(study, "ko vs wt"), RUN) > 0.7
    assert not called(study, "rescue vs wt")
    apart = study.sample_distances.droplevel(0).droplevel(0, axis=1)["sim1"]
    assert apart["sim3"] > 3 * max(apart["sim2"], apart["sim4"])


@pytest.mark.parametrize("missing", [[], [7]])
def test_individuals_are_their_own_controls(chain, rng, tmp_path, missing):
    people = [chain + 0.2 * smooth_field(N, 8, rng) for _ in range(4)]
    step = sideways(chain, RUN, 0.35) - chain
    maps = [
        library(own + step * (k == 2), rng, rng.uniform(1e6, 8e6))
        for k in range(3)
        for own in people
    ]
    sheet = write_study(tmp_path, maps, condition=np.repeat(list("abc"), 4), donor=list("wxyz") * 3)
    table = pd.read_csv(sheet, sep="\t").drop(index=missing)
    table["path"] = [tmp_path / name for name in table["path"]]
    paired = relocus.study(table, **QUICK)
    assert jaccard(called(paired, "c vs a"), RUN) > 0.7
    assert not called(paired, "b vs a")
    assert "each was its own control" in " ".join(study_methods(paired))
    assert not called(relocus.study(table.drop(columns="donor"), **QUICK), "c vs a")


def test_a_move_of_one_batch_is_not_a_move_of_its_conditions(chain, rng, tmp_path):
    of_batch = sideways(chain, np.arange(20, 32), 0.5) - chain
    conditions, batches = list("aaabbbccc"), [1, 1, 2, 1, 2, 2, 1, 2, 2]
    maps = [
        library(sideways(chain, RUN, 0.5 * (name == "c")) + of_batch * (batch == 2), rng)
        for name, batch in zip(conditions, batches, strict=True)
    ]
    sheet = write_study(tmp_path, maps, condition=conditions, batch=batches, donor="one line")
    study = relocus.study(sheet, **QUICK)
    assert jaccard(called(study, "any difference"), RUN) > 0.6
    assert not called(study, "b vs a")


def test_a_rearrangement_that_half_of_the_conditions_have_is_no_move(rng, tmp_path):
    maps = [sequence(1 / (1 + separations(np.arange(N))), 2e6, rng) for _ in range(4)]
    maps[2:] = [rearranged(each, derivatives("inversion", N, 30, 60), 1, rng) for each in maps[2:]]
    study = relocus.study(write_study(tmp_path, maps, condition=list("abcd")), **QUICK)
    assert set(study.artefacts.query("kind == 'inversion' and differs")["condition"]) == {"c", "d"}
    assert study.table.empty


def test_cells_are_resampled_and_not_their_reads(chain, rng, tmp_path):
    """Each cell is bent its own way. Two types are alike, and one moved."""
    bins = cooler.binnify(pd.Series({"chrS": N * 100_000}), 100_000)
    cells = {}
    for k in range(48):
        own = sideways(chain, RUN, 0.7 * (k >= 32)) + 0.2 * smooth_field(N, 5, rng)
        reads = np.triu(library(own, rng, 100_000))
        first, second = np.nonzero(reads)
        pixels = {"bin1_id": first, "bin2_id": second, "count": reads[first, second]}
        cells[f"cell{k}"] = pd.DataFrame(pixels)
    cooler.create_scool(str(scool := tmp_path / "cells.scool"), bins, cells)
    table = pd.DataFrame({"cell": list(cells), "cell_type": np.repeat(list("abc"), 16)})
    study = relocus.study(table, scool=scool, **QUICK)
    assert jaccard(called(study, "c vs a"), RUN) > 0.5
    assert not called(study, "b vs a")
    page = relocus.write_report(study, tmp_path / "cells.html")
    assert "into 16 pools" in page.read_text("utf-8")
    noise = study.contrast("b vs a").loci["noise"].mean()
    of_reads = relocus.study(table, scool=scool, test="reads", **QUICK).contrast("b vs a")
    assert noise > 1.6 * of_reads.loci["noise"].mean()
    again = relocus.load(relocus.save(study, tmp_path / "cells.relocus"))
    assert relocus.find_regions(again.contrast(), resamples=19).searched[0].null == "cells"
    with pytest.raises(relocus.InputError, match="c has 3 usable cells"):
        relocus.study(table[:35], scool=scool)


@pytest.mark.parametrize(
    ("columns", "options", "reason"),
    [
        ({"batch": [1, 1, 2, 2]}, {}, "confounded with condition"),
        ({"batch": [1, 2, 1, 3]}, {}, "has one sample"),
        ({"batch": [1, 2, 1, 2]}, {"orient": "absent.bed"}, "no file absent.bed"),
        ({}, {"contrasts": [("a", "z")]}, "no condition 'z'"),
        ({}, {"test": "shuffle"}, "compare two conditions"),
    ],
)
def test_a_bad_design_is_refused_before_a_map_is_read(tmp_path, columns, options, reason):
    paths = [tmp_path / f"{k}.cool" for k in range(4)]
    for path in paths:
        path.write_text("no map")
    table = pd.DataFrame({"sample": list("wxyz"), "path": paths, "condition": list("aabb")})
    with pytest.raises(relocus.InputError, match=reason):
        relocus.study(table.assign(**columns), **options)


@pytest.mark.parametrize("times", [None, [0, 1], [0, 1, 5], range(10), [0, 0, 1, 1, 2, 2]])
def test_no_change_is_held_more_loosely_than_that_of_a_pair(times):
    count = 6 if times is None else len(times)
    ties = ties_among(count, None if times is None else np.array(times))
    stiffness = np.linalg.eigvalsh(np.diag(ties.sum(axis=1)) - ties)[1:]
    assert stiffness.min() == pytest.approx(2, abs=1e-5)


def test_neighbours_in_time_are_held_closer_than_others():
    ties = ties_among(4, np.array([0, 20, 40, 180]))
    assert ties[0, 1] == ties[2, 3] > ties[0, 2] == ties[0, 3] > 0
