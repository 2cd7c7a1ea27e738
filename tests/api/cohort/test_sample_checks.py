"""Swapped samples, outliers and hidden groups are named, and a sound cohort is left in peace."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relocus import InputError
from relocus.cohort import correct, diagnose, diff
from relocus.core.base.progress import silent
from relocus.core.model.sample_checks import Swap
from relocus.core.normalize.cohort.depth import thinned
from relocus.report.cohort import diagnosis_html
from relocus.report.cohort_methods import association_methods
from relocus.simulate.cohort import make_design, simulate_cohort

DUPLICATES = make_design(((3, 3),))


def shared_by(labels, sd):
    codes = pd.factorize(np.asarray(labels))[0]
    return lambda rows, columns, rng: rng.normal(0, sd, (codes.max() + 1, len(rows)))[codes]


def exchanged(cohort, a, b, *columns):
    table = cohort.sheet.table.copy()
    table.loc[[a, b], list(columns)] = table.loc[[b, a], list(columns)].to_numpy()
    return replace(cohort, sheet=replace(cohort.sheet, table=table))


def test_a_sound_cohort_gets_a_clean_verdict(corrected):
    diagnosis = diagnose(corrected)
    assert diagnosis.findings()[0].startswith("No sample looks swapped")
    assert "a moderate batch effect" in diagnosis.verdict
    assert not diagnosis.suspects()


def test_samples_with_each_others_conditions_are_named_first(draw_cohort):
    design = make_design(((5, 5),), 1)
    cohort = exchanged(draw_cohort(design, shared_by(design["condition"], 0.1)), 0, 9, "condition")
    found = diff(cohort, bands=5)
    assert found.checks.swaps == (
        Swap("sim01_1", "condition", "A"),
        Swap("sim10_1", "condition", "B"),
    )
    assert found.findings()[0].startswith("sim01_1 looks swapped")
    diagnosis = diagnose(correct(cohort, bands=5))
    assert diagnosis.checks.swaps == found.checks.swaps
    assert diagnosis.verdict.startswith("Check the samples: 2 samples look swapped.")
    assert "sim10_1 looks swapped" in diagnosis_html(diagnosis)


def test_replicates_of_the_wrong_individual_are_named(draw_cohort):
    cohort = draw_cohort(DUPLICATES, shared_by(DUPLICATES["individual"], 0.1))
    assert not diff(cohort, bands=1).suspects()
    swaps = diff(exchanged(cohort, 0, 2, "individual"), bands=1).checks.swaps
    assert Swap("sim01_1", "sample", "sim01_2") in swaps
    assert {each.sample[:5] for each in swaps} == {"sim01", "sim02"}


def test_an_outlier_is_named_and_a_shallow_sample_is_not(draw_cohort):
    def logs(rows, columns, rng):
        values = np.zeros((12, len(rows)))
        values[3] = rng.normal(0, 0.4, len(rows))
        values[7] = np.log(0.2)
        return values

    checks = diff(draw_cohort(DUPLICATES, logs), bands=1).checks
    assert [each.samples for each in checks.outliers] == [("sim02_2",)]
    assert not checks.swaps + checks.groups


@pytest.mark.parametrize("seed", [100, 102])
def test_a_deep_sample_in_a_far_batch_is_no_outlier(no_effects, seed):
    design = make_design(((5, 1), (1, 3), (1, 1)))
    cohort = simulate_cohort(design, no_effects, bins=200, depth=1e6, variants=10, seed=seed).cohort
    shallow = thinned(cohort, np.where(design["condition"] == "B", 0.25, 1), 1, silent)
    assert not diff(shallow, bands=1, adjust="bh", equalize=False).suspects()


def test_a_hidden_group_that_leans_on_the_condition_can_be_adjusted_for(draw_cohort):
    design = make_design(((4, 2), (1, 4)), 1)
    kits = design["batch"]
    cohort = draw_cohort(design.assign(batch="one"), shared_by(kits, 0.25))
    found = diff(cohort)
    assert found.checks.groups[0].smaller == tuple(design["sample"][kits == "batch2"])
    assert "set the number of hidden factors to 1" in found.findings()[0]
    adjusted = diff(cohort, hidden=1)
    assert abs(np.corrcoef(adjusted.checks.scores["hidden1"], kits == "batch2")[0, 1]) > 0.99
    assert 0.03 < (adjusted.tests["p"] < 0.05).mean() < 0.07
    assert adjusted.hits.empty
    assert not adjusted.suspects()
    with_column = replace(cohort, sheet=cohort.sheet.assign(kit=kits))
    assert "follows the column kit" in diff(with_column, bands=1).findings()[0]


def test_groups_that_look_like_a_swap_are_named_with_their_remedy(draw_cohort):
    design = make_design(((5, 5),), 1)
    kits = [*"xxxxyyyyyy"]
    cohort = draw_cohort(design.assign(arm=design["condition"]), shared_by(kits, 0.25))
    cohort = replace(
        cohort, sheet=replace(cohort.sheet, table=cohort.sheet.table.drop(columns="condition"))
    )
    found = diff(cohort, by="Arm", bands=5)
    swap, groups = found.suspects()
    assert "sim05_1 looks swapped: its map is like those of arm B" in swap
    assert groups.startswith("If the sheet is right")
    assert "hidden factors to 1. It leans on the arm" in groups
    assert found.parameters()["by"] == "arm"
    assert "regressed on the arm (B less A)" in " ".join(association_methods(found))
    assert len(found.hits) > 20
    adjusted = diff(cohort, by="arm", bands=5, hidden=found.unadjusted[0].number)
    assert adjusted.hits.empty
    assert adjusted.suspects() == [swap]


def test_a_column_that_a_test_would_refuse_is_not_offered(draw_cohort):
    design = make_design(((6, 6),), 1).assign(dose=[*"aaaaaabbbccc"])
    found = diff(draw_cohort(design, shared_by(design["dose"], 0.25)), bands=1)
    assert [each.column for each in found.unadjusted] == [None]
    with pytest.raises(InputError, match="confounded"):
        diff(found.corrected.cohort, covariates="dose")


def test_what_was_not_checked_is_not_called_clean(draw_cohort):
    cohort = draw_cohort(make_design(((2, 2),), 1))
    verdict = diagnose(correct(cohort, bands=3)).verdict
    assert verdict.startswith("No sample is an outlier")
    assert "Swaps were not looked for" in verdict
    assert "Swaps were not looked for: that takes 6 samples." in diff(cohort, bands=1).findings()


def test_a_few_tests_do_not_show_a_difference_all_over(differences):
    def cautions(count):
        tests = differences.tests.head(count).assign(p=0.4)  # lambda is 1.56
        return " ".join(replace(differences, tests=tests).cautions())

    assert "all over the map" in cautions(1000)
    assert "all over the map" not in cautions(50)


def test_too_few_reads_are_said_to_be(draw_cohort):
    cohort = draw_cohort(DUPLICATES, lambda *_: np.log(0.02))
    assert "too few to check" in diagnose(correct(cohort, bands=3)).verdict
    assert "too few to check" in " ".join(diff(cohort, bands=3).findings())
    with pytest.raises(InputError, match="0 hidden factors at the most"):
        diff(cohort, bands=3, hidden=1)


def test_the_hct116_library_that_is_apart_is_named_first(shared):
    paths = sorted((shared / "data/hic/replicates").glob("HCT116_*"))
    sheet = pd.DataFrame({"sample": [*"1234"], "path": paths, "batch": "x", "condition": [*"AAAB"]})
    found = diff(sheet, bands=50)
    assert found.findings()[0].startswith("4 is an outlier")
    assert "B is one individual" in " ".join(found.cautions())
