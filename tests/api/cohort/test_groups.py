import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus import InputError
from relocus.cohort import compare, correct, read_sheet
from relocus.core.base.progress import silent
from relocus.core.normalize.cohort.depth import thinned
from relocus.core.stats.cohort.groups import model_groups, two_levels
from relocus.simulate.cohort import Effects, make_design, simulate_cohort

QUICK = {"resamples": 99, "rotations": 0}
NULL = Effects(condition_move=0, condition_cells=0, qtls=0)


def sheet_of(design):
    return read_sheet(design.assign(path=design["sample"]))


def loci_by_move(cohort, truth, **options):
    loci = compare(correct(cohort, **options), starts=8, **QUICK).loci
    return loci.merge(truth[["start", "move"]])


def moves_called(loci):
    shares = loci["region"].notna().groupby(loci["move"]).mean()
    return set(shares.index[shares >= 0.5])


def test_correction_removes_the_batchs_region_and_keeps_the_planted_one(sample_sheet):
    cohort = relocus.cohort.read_cohort(sample_sheet)
    truth = pd.read_csv(sample_sheet.with_name("truth_loci.tsv"), sep="\t").fillna("")
    assert moves_called(loci_by_move(cohort, truth)) == {"condition"}
    batches = simulate_cohort(make_design(((7, 1), (1, 7))), NULL)
    raw = loci_by_move(batches.cohort, batches.loci, quantile=False, combat=False)
    corrected = loci_by_move(batches.cohort, batches.loci)
    before, after = (loci.query("move == 'batch'")["effect"].mean() for loci in (raw, corrected))
    assert before > 0.1 > 3 * after
    assert not moves_called(corrected)


@pytest.mark.slow
def test_a_run_that_varies_by_individual_is_held_against_individuals_and_not_replicates():
    design = make_design(((3, 3),), replicates=6)
    n_called = 0
    for seed in range(4):
        simulated = simulate_cohort(design, replace(NULL, individual_move=0.4), bins=70, seed=seed)
        apart = replace(
            simulated.cohort, sheet=simulated.cohort.sheet.assign(individual=design["sample"])
        )
        by_individual, by_replicate = (
            loci_by_move(each, simulated.loci) for each in (simulated.cohort, apart)
        )
        n_called += bool(moves_called(by_individual))
        wide, narrow = (
            loci.query("move == 'individual'").eval("effect_high - effect").mean()
            for loci in (by_individual, by_replicate)
        )
        assert wide > 1.5 * narrow
    assert n_called <= 1


@pytest.mark.parametrize("crossed", [False, True])
def test_the_contrasts_hold_no_batch_or_condition_and_the_variance_of_the_difference(crossed):
    sheet = sheet_of(make_design(((4, 1), (1, 3)), crossed=crossed).drop(index=0))
    groups = model_groups(sheet, ("A", "B"), "condition", ["batch"])
    effects = sheet.model_matrix(["batch", "condition"]).to_numpy()
    in_b = groups.design.condition_ids == 1
    sides = np.where(in_b, 1 / in_b.sum(), -1 / (~in_b).sum())
    assert np.allclose(sides @ groups.adjusted @ effects, [0, 1])
    assert np.allclose(groups.design.null_contrasts @ groups.adjusted @ effects, 0)
    weights = sides @ groups.adjusted @ np.linalg.pinv(groups.means)
    assert np.allclose(groups.design.null_contrasts @ groups.design.null_contrasts.T, np.eye(9 - 3))
    assert np.allclose([-1, 1] @ groups.design.mean_covariance @ [-1, 1], weights @ weights)


def test_individuals_in_both_groups_are_their_own_controls():
    sheet = sheet_of(make_design(((4, 0),)).assign(dose=[0, 10] * 4))
    groups = model_groups(sheet, two_levels(sheet, "10", None, "dose"), "dose")
    assert groups.design.conditions == ("10", "0")
    assert len(groups.design.null_contrasts) == 3
    assert np.allclose(
        groups.design.null_contrasts @ groups.means @ sheet.model_matrix(["individual"]), 0
    )


def test_groups_that_cannot_be_compared_are_refused(simulated, corrected):
    with pytest.raises(InputError, match="no degrees of freedom between individuals"):
        model_groups(sheet_of(make_design(((1, 1),), replicates=5)), ("A", "B"))
    for a, b in ("A", "A"), ("A", "C"):
        with pytest.raises(InputError, match="Choose two values of condition from A, B"):
            compare(corrected, a, b)
    with pytest.raises(InputError, match="Correct all bands"):
        compare(correct(simulated.cohort, bands=20))


def test_the_result_is_ordinary_and_keeps_its_null_when_saved(corrected, tmp_path):
    regions = compare(corrected, "B", starts=8, **QUICK)
    assert regions.pair.labels == ("B", "A")
    assert "among individuals" in regions.noise_statement
    again = relocus.find_regions(
        relocus.load(relocus.save(regions, tmp_path / "x.relocus")).pair, **QUICK
    )
    pd.testing.assert_frame_equal(again.boxes, regions.boxes)


def test_a_shallow_group_does_not_differ_from_a_deep_one():
    simulated = simulate_cohort(make_design(((2, 2), (2, 2))), NULL, bins=60, depth=100_000)
    shares = np.where(simulated.cohort.sheet.column("condition") == "B", 0.2, 1)
    regions = compare(correct(thinned(simulated.cohort, shares, 1, silent)), starts=8, **QUICK)
    assert regions.table.empty
    assert regions.global_p > 0.05
    assert re.search(r"A had \d\.\d times the reads, and was thinned", regions.noise_statement)


def test_protected_columns_are_held_constant_in_a_single_batch(simulated):
    sheet = simulated.cohort.sheet
    twin = sheet.assign(batch="one", sex=sheet.column("condition"))
    with pytest.raises(InputError, match="A against B is confounded with sex"):
        compare(correct(replace(simulated.cohort, sheet=twin), protect="sex"))


def test_batches_are_not_compared_after_their_removal(corrected):
    with pytest.raises(InputError, match="ComBat removed"):
        compare(corrected, by="Batch")


def test_groups_in_blocks_show_the_move_that_the_full_fit_shows():
    simulated = simulate_cohort(make_design(((3, 3),)), bins=240, depth=3e6)
    corrected = correct(simulated.cohort)
    full, in_blocks = (compare(corrected, blocks=n, starts=8, **QUICK) for n in (240, 80))
    assert in_blocks.pair.checks.block_size == 300_000
    assert list(in_blocks.pair.starts) == list(full.pair.starts)
    assert np.corrcoef(in_blocks.pair.relocalization, full.pair.relocalization)[0, 1] > 0.9
    loci = in_blocks.loci.merge(simulated.loci[["start", "move"]])
    called, planted = loci["region"].notna(), loci["move"] == "condition"
    assert (called & planted).sum() / (called | planted).sum() > 0.7
