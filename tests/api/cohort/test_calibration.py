"""False positives where nothing was planted, and power where something was."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relocus.cohort import diff, qtl, read_cohort, simulate_cohort
from relocus.core.base.progress import silent
from relocus.core.normalize.cohort.depth import thinned
from relocus.simulate.cohort import make_design

LOPSIDED = make_design(((5, 1), (1, 3), (1, 1)))


def share(results, level=0.05):
    return np.mean(np.concatenate([each.tests["p"] for each in results]) < level)


def assert_calibrated(results):
    assert 0.03 < share(results) < 0.07
    assert share(results, 0.001) < 0.002
    # With nothing to find, the FDR is the share of runs that call anything.
    assert sum(len(each.hits) > 0 for each in results) <= 1


@pytest.mark.parametrize(
    "design",
    [LOPSIDED, make_design(((6, 1), (1, 4)), 1), make_design(((3, 1), (1, 2)), crossed=True)],
    ids=["lopsided", "unreplicated", "crossed"],
)
def test_null_cohorts(design, no_effects):
    nulls = [simulate_cohort(design, no_effects, variants=200, seed=k) for k in range(6)]
    assert_calibrated([diff(each.cohort) for each in nulls])
    assert_calibrated([qtl(each.cohort, each.variants) for each in nulls])


def test_what_the_defaults_guard_against(no_effects):
    cohort = simulate_cohort(LOPSIDED, replace(no_effects, individual_cells=0.2), depth=1e6).cohort
    sheet = cohort.sheet
    assert 0.03 < share([diff(cohort)]) < 0.07
    assert share([diff(cohort, batch="combat")]) > 0.09
    assert share([diff(replace(cohort, sheet=sheet.assign(individual=sheet.samples)))]) > 0.09
    shallow = thinned(cohort, np.where(sheet.column("condition") == "B", 0.1, 1), 1, silent)
    assert share([diff(shallow, equalize=False)]) > 0.09
    found = diff(shallow)
    assert 0.03 < share([found]) < 0.07
    assert found.depth_ratio == pytest.approx(0.1, rel=0.2)
    assert any(each.startswith("A had") for each in found.findings())
    assert found.tests.equals(diff(shallow).tests)


def test_replicates_share_their_individuals_response(no_effects):
    # Each culture has effects of its own, and two of them are then called one individual.
    design = make_design(((4, 4),), 3)
    effects = replace(no_effects, individual_cells=0.3)
    cohort = simulate_cohort(design, effects).cohort
    paired = cohort.sheet.assign(individual=(cohort.sheet.codes("individual") % 4).astype(str))
    found = diff(replace(cohort, sheet=paired))
    assert found.between == 3
    assert_calibrated([found])


@pytest.mark.slow
def test_the_real_cohort_with_made_up_conditions_and_genotypes(shared, rng):
    cohort = read_cohort(shared / "reference/bnbc/cohort/samples.tsv", bands=25)
    people = cohort.sheet.codes("individual")
    results = []
    for labels in list(itertools.product("AB", repeat=3))[1:]:  # every split of the large batch
        sheet = cohort.sheet.assign(condition=np.array([*"ABBA", *labels])[people])
        results.append(diff(replace(cohort, sheet=sheet), bands=25))
    assert_calibrated(results)
    names = sorted(set(cohort.sheet.column("individual")))
    made_up = pd.DataFrame(rng.binomial(2, 0.3, (3000, 7)), columns=names)
    made_up = made_up.assign(chrom=22, position=rng.integers(17e6, 51e6, 3000))
    found = qtl(cohort, made_up)
    assert_calibrated([found])
    assert found.batch_kept < 0.2
    assert not found.suspects()
    fitted = qtl(cohort, made_up.head(50), batch="model")
    assert "GM19238, GM19239, GM19240" in fitted.cautions()[0]


def test_more_power_than_ice_oe(no_effects):
    effects = replace(no_effects, condition_cells=40, condition_effect=0.6, qtls=40, qtl_effect=0.5)
    made = simulate_cohort(None, effects, depth=1.5e6, variants=100)
    for test, *more in [(diff,), (qtl, made.variants)]:
        ours, theirs = (
            len(
                test(made.cohort, *more, method=each).links.merge(
                    made.cells, on=["start1", "start2"]
                )
            )
            for each in ("bnbc", "ice-oe")
        )
        assert ours > max(5, 1.3 * theirs)


def test_a_change_in_a_bands_strongest_cell_is_found(no_effects):
    cohort = simulate_cohort(make_design(), no_effects, bins=100, depth=1e6).cohort
    raw = cohort.parts[0].bands
    for k, condition in enumerate(cohort.sheet.column("condition")):
        counts = raw.sample(k)
        usual = counts[raw.offsets[10] : raw.offsets[11]].mean()
        counts[raw.offsets[10] + 20] = round(usual * (80 if condition == "B" else 20))
        raw.put(k, counts)
    loop = diff(cohort).hits.iloc[0]
    assert (loop["start1"], loop["start2"]) == (2_000_000, 3_000_000)
    assert loop["effect"] == pytest.approx(2, abs=0.3)
    assert not (diff(cohort, top=0).hits["effect"] > 1).any()
