from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from relocus import InputError
from relocus.cohort import correct, diagnose, read_sheet
from relocus.core.stats.cohort.explained import VarianceModel, components
from relocus.report.cohort import diagnosis_html
from relocus.simulate.cohort import Effects, make_design, simulate_cohort


def test_the_batch_shows_before_correction_and_not_after(corrected):
    diagnosis = diagnose(corrected, ["Batch + condition", "individual"])
    summary = diagnosis.summary.set_index("measure")
    for measure in "Mean R² of batch given condition", "Correlation of PC1 with batch":
        assert summary["after"][measure] < 0.6 * summary["before"][measure]
    assert summary["before"]["Mean R² of batch + condition"] > summary["before"]["Mean R² of batch"]
    gap = summary.loc["SCC, same batch"] - summary.loc["SCC, other batch"]
    assert gap["before"] > 2 * gap["after"]
    boxes = diagnosis.explained[["low", "q1", "median", "q3", "high"]]
    assert (np.diff(boxes, prepend=-1e-9, append=1) >= 0).all()
    assert diagnosis.compartments_kept.median() > 0.8


def test_quantile_normalization_makes_the_decay_curves_and_the_boxes_alike(simulated):
    options = {"bands": 10, "combat": False, "smoother": "box", "width": 1, "top": 0}
    diagnosis = diagnose(correct(simulated.cohort, **options))
    for table, column in (diagnosis.decay, "value"), (diagnosis.distributions, "q3"):
        spread = table.groupby(["stage", "separation"])[column].std()
        assert len(spread["after"]) >= 3
        assert spread["after"].max() < 0.01 < spread["before"].min()


def test_without_a_batch_effect_r2_is_that_of_chance():
    plain = Effects(0, 0, 0, 0, 0, individual_shape=0, culture_shape=0, condition_move=0)
    cohort = simulate_cohort(make_design(((6, 0), (6, 0))), plain, bins=60, depth=3e6).cohort
    explained = diagnose(correct(cohort, bands=10, combat=False)).explained
    assert explained["mean"].mean() == pytest.approx(explained["chance"].mean(), rel=0.25)


def test_r2_matches_lmertest(shared, real_sheet):
    sheet = read_sheet(real_sheet)
    folder = shared / "reference/lmm"
    cells = pd.read_csv(folder / "cells.tsv", sep="\t")[sheet.samples].to_numpy()
    theirs = pd.read_csv(folder / "batch_balanced.tsv", sep="\t")["r2"]
    assert np.allclose(VarianceModel(sheet, "batch").explained(cells)[0], theirs, atol=1e-3)


def test_for_two_batches_the_correlation_of_a_component_is_spearmans(corrected):
    values = corrected.cohort.parts[0].bands.band(3)
    centred = values - values.mean(axis=1, keepdims=True)
    _, shares, correlations = components(centred.T @ centred, corrected.sheet)
    _, sizes, axes = np.linalg.svd(centred)
    assert np.allclose(shares, (sizes**2 / (sizes @ sizes))[:4])
    batch = corrected.sheet.codes("batch")
    assert np.allclose(correlations, [abs(spearmanr(axis, batch)[0]) for axis in axes[:4]])


@pytest.mark.parametrize("model", ["sample", "batch|batch", "|batch", "colour"])
def test_a_model_that_cannot_be_fitted_is_refused(corrected, model):
    with pytest.raises(InputError, match=r"cannot be measured|no column"):
        diagnose(corrected, model)


def test_two_samples_of_one_batch_and_few_bands_still_give_a_report():
    cohort = simulate_cohort(make_design(((2, 0),), 1), bins=60).cohort
    sheet = cohort.sheet.assign(sample=["<b>x</b>", "$a_"], batch="<i>")
    diagnosis = diagnose(correct(replace(cohort, sheet=sheet), bands=4))
    assert diagnosis.explained.empty
    assert diagnosis.compartments.empty
    page = diagnosis_html(diagnosis)
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x" not in page
    assert "<i>" not in page
