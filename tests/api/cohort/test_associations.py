from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from relocus import InputError
from relocus.cohort import correct, diff, qtl, simulate_cohort
from relocus.core.base import threads
from relocus.core.model import genotypes as genotype_model
from relocus.core.stats.cohort import pools
from relocus.core.stats.cohort.mixed import MixedModel
from relocus.simulate.cohort import make_design

CELL = ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]


def relabelled(cohort, **columns):
    return replace(cohort, sheet=cohort.sheet.assign(**columns))


def test_planted_differences_are_found(planted, differences):
    truth = planted.cells[planted.cells["cause"] == "condition"]
    found = differences.hits.merge(truth, on=CELL, suffixes=("", "_true"))
    assert len(found) >= max(17, 0.85 * len(differences.hits))
    assert np.median(found["effect"] * np.log(2) / found["effect_true"]) == pytest.approx(
        1, abs=0.15
    )
    assert differences.hits["p"].is_monotonic_increasing
    assert differences.findings()[0].startswith(f"{len(differences.hits)} contacts")


def test_planted_qtls_are_found_under_their_variants(planted, qtls):
    truth = planted.cells[planted.cells["cause"].isin(qtls.genotypes.sites["variant"])]
    found = qtls.links.merge(truth, on=CELL, suffixes=("", "_true"))
    assert len(found) >= max(5, 0.7 * len(truth), len(qtls.links) - 2)
    assert (found["variant"] == found["cause"]).all()
    assert (found["effect"] * found["effect_true"] > 0).all()
    assert qtls.terms == ("batch", "condition", "1 genotype PC")


def test_each_variant_meets_the_cells_of_its_bin(planted, monkeypatch):
    table = planted.variants.head(3).assign(chrom="S", position=[1_000_000, 1_000_001, 1_100_000])
    table.iloc[:, 3:] = np.arange(12) % 2
    monkeypatch.setattr(genotype_model, "_BATCH", 4)
    found = qtl(planted.cohort, table, bands=2, quantile=False)
    met = {
        (row.position, row.start1 // 10**5, row.start2 // 10**5)
        for row in found.table().itertuples()
    }
    homes = {1_000_000: 9, 1_000_001: 10, 1_100_000: 10}
    assert len(found.tests) == 12
    assert met == {(at, *sorted((k, k + d))) for at, k in homes.items() for d in (-2, -1, 1, 2)}


def test_the_published_qtl_is_the_plain_model_on_bnbc_values(planted):
    found = qtl(planted.cohort, planted.variants, preset="published", bands=3)
    people = planted.cohort.sheet.codes("individual")
    tests = found.tests.head(30)
    dosages = found.genotypes.dosages.astype(float)
    means = dosages.mean(axis=1, keepdims=True)
    pcs = np.linalg.svd((dosages - means) / np.sqrt(means * (2 - means)))[2][:3].T
    model = MixedModel(people, np.c_[pcs[people], planted.cohort.sheet.model_matrix(["condition"])])
    part = correct(planted.cohort, preset="published", bands=3).parts[0]
    values = np.array([part.band(row.bin2 - row.bin1)[row.bin1] for row in tests.itertuples()])
    fits = model.fit(values, dosages[:, people], (np.arange(30), tests["variant"]))
    np.testing.assert_allclose(tests["p"], fits.p, 1e-6)


def test_genotype_components_take_out_ancestry(no_effects, rng):
    # The condition stands in for ancestry: it moves many contacts, and the sheet does not have it.
    effects = replace(no_effects, condition_cells=300)
    cohort = simulate_cohort(make_design(((10, 10),), 1), effects, bins=60, depth=1e6).cohort
    table = cohort.sheet.table
    dosages = rng.binomial(2, np.where(table["condition"] == "B", 0.8, 0.2), (400, 20))
    made = pd.DataFrame(dosages, columns=table["individual"])
    made = made.assign(chrom="chrS", position=rng.integers(1, 6e6, 400))
    cohort = replace(cohort, sheet=replace(cohort.sheet, table=table.drop(columns="condition")))
    assert len(qtl(cohort, made, pcs=0).hits) > 100
    found = qtl(cohort, made)
    assert (found.terms, len(found.hits)) == (("2 genotype PCs",), 0)


def test_swapping_the_conditions_flips_the_effects(planted, differences):
    swapped = diff(planted.cohort, contrast=["B", "A"]).tests
    np.testing.assert_allclose(swapped["effect"], -differences.tests["effect"], atol=1e-6)
    np.testing.assert_allclose(swapped["p"], differences.tests["p"], 1e-4)


def test_a_third_condition_stays_out_of_the_contrast(planted):
    table = planted.cohort.sheet.table
    third = table["condition"].mask(table["individual"].isin(["sim05", "sim09", "sim10"]), "C")
    cohort = relabelled(planted.cohort, condition=third)
    assert len(diff(cohort, contrast="AB").hits) > 10
    assert len(diff(cohort, contrast="BC").hits) <= 1
    with pytest.raises(InputError, match=r"Name two conditions .* A, B, C"):
        diff(cohort)


def test_another_column_can_be_compared(planted, differences):
    sheet = planted.cohort.sheet
    treated = (sheet.column("condition") == "B") * 1.0
    cohort = relabelled(planted.cohort, treated=treated, condition=np.tile([*"xy"], 12))
    found = diff(cohort, by="Treated", contrast=[0, 1])
    assert found.terms == ("batch", "the sheet's condition")
    assert len(found.hits.merge(differences.hits, on=CELL)) >= 0.9 * len(differences.hits)


def test_pairs_that_are_each_a_batch_get_the_paired_test(no_effects):
    design = make_design(((1, 1),) * 4, 1)
    cohort = simulate_cohort(design.assign(individual=design["batch"]), no_effects, bins=40).cohort
    found = diff(cohort, bands=1, moderation="none", weights=False, equalize=False, stabilize=False)
    values = found.corrected.parts[0].band(1)[found.tests["bin1"]].T
    assert found.between == 3
    np.testing.assert_allclose(found.tests["p"], ttest_rel(values[::2], values[1::2])[1], 1e-6)


def test_a_corrected_cohort_is_tested_without_its_combat(planted):
    exclude = pd.DataFrame({"chrom": ["chrS"], "start": [0], "end": [500_000]})
    options = {"exclude": exclude, "bands": 9, "top": 0.1}
    found = diff(correct(planted.cohort, **options))
    assert found.tests.equals(diff(planted.cohort, **options).tests)
    assert found.tests["bin1"].min() == 5
    assert not found.corrected.removed_batches


def test_one_result_for_any_number_of_workers(planted, qtls, monkeypatch):
    with ThreadPoolExecutor(3) as pool:
        monkeypatch.setattr(threads, "thread_pool", lambda: pool)
        assert qtl(planted.cohort, planted.variants).table().equals(qtls.table())


def test_the_variants_may_come_in_any_order(planted, qtls):
    pd.testing.assert_frame_equal(qtl(planted.cohort, planted.variants[::-1]).hits, qtls.hits)


def test_every_cell_is_tested_once_or_counted(planted, monkeypatch):
    monkeypatch.setattr(pools, "POOL", 300)
    steps = []
    found = diff(planted.cohort, least_count=20, progress=lambda done, _: steps.append(done))
    tally = found.corrected.tally.query("band > 0")
    assert not found.tests.duplicated(["bin1", "bin2"]).any()
    assert len(found.tests) + sum(found.left_out.values()) == tally["corrected"].sum()
    assert found.left_out["sparse"] > 0
    assert (np.diff(steps) > -1e-9).all()


def test_the_numbers_behind_the_plots(differences):
    even = replace(differences, tests=pd.DataFrame({"p": (np.arange(1000) + 0.5) / 1000}))
    assert even.qq()["observed"].to_numpy() == pytest.approx(even.qq()["expected"].to_numpy())
    assert even.qq()["observed"].max() == pytest.approx(-np.log10(0.0005))
    assert (even.histogram()["density"] == 1).all()
    assert even.inflation == pytest.approx(1)


def refused(sheet, message, test=diff, *arguments, **options):
    """The sheet's maps do not exist, so this must come before they are read."""
    with pytest.raises(InputError, match=message):
        test(sheet.assign(path=sheet["sample"] + ".cool"), *arguments, **options)


def test_designs_are_refused_before_any_work():
    usual = make_design()
    no_df = "No degrees of freedom are left between individuals"
    refused(make_design(((1, 1),), 4), no_df)
    refused(make_design(((1, 1), (1, 0))), no_df)
    refused(
        usual.assign(family=usual["individual"].replace("sim05", "sim01")),
        no_df,
        covariates="family",
    )
    refused(usual, no_df + ".*9 genotype PCs", qtl, "none.vcf", bands=5, pcs=9)
    refused(make_design(((3, 0), (0, 3))), r"(?s)confounded with condition.*batch2 +0 +6")
    refused(
        usual.assign(sex=usual["condition"]), r"(?s)confounded with sex:.*\nsex", covariates="sex"
    )
    refused(usual.assign(batch=["lone", *usual["batch"][1:]]), "Batch lone has one sample")
    refused(usual.assign(condition="A"), "the same condition")
    refused(usual.drop(columns="condition"), "no column 'condition'")
    refused(usual, "cannot be a covariate", covariates=["Condition"])
    refused(usual, "Got A, Z", contrast=("A", "Z"))
    refused(usual, "only under the published preset", smoother="box")
    refused(usual, "only under the published preset", qtl, "none.vcf", width="auto")
    refused(usual, no_df + ".*9 hidden factors", hidden=9)
    refused(usual, "no option 'combat'", combat=True)
    refused(usual, "whole number", qtl, "none.vcf", pcs=1.5)
    refused(usual, "none.vcf", qtl, "none.vcf", bands=5)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"chrom": "7"}, {}, "No usable variant lies in chrS.*on 7"),
        ({"position": 9_000_000}, {}, "one assembly"),
        ({}, {"least_carriers": 7}, "None of the 100 variants"),
        ({}, {"least_count": 1e6}, "nothing to test"),
    ],
)
def test_genotypes_that_cannot_be_used(planted, change, options, message):
    with pytest.raises(InputError, match=message):
        qtl(planted.cohort, planted.variants.assign(**change), **options)


def test_each_variant_that_is_not_tested_is_named(planted):
    table = planted.variants.head(4).assign(chrom=["S", "S", "S", "9"], variant=[*"abcd"])
    table.iloc[:, 3:] = np.arange(12) % 2
    table.iloc[1, 3:] = 0
    table.iloc[2, 3:7] = np.nan
    found = qtl(planted.cohort, table.assign(stranger=1), bands=2, quantile=False)
    named = [each.examples for each in found.genotypes.left_out]
    assert named == [("stranger",), ("c",), ("b",), ("d",)]
    assert "1 variant (d), because the maps lack their chromosome" in " ".join(found.findings())
