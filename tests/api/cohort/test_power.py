"""Bin bias, copy changes and the shrunk batch term, on counts that are not the simulator's."""

import re

import numpy as np
import pandas as pd
import pytest

from relocus import InputError
from relocus.cohort import correct, diff, plot_hit, qtl
from relocus.report.cohort_tests import associations_html
from relocus.simulate.cohort import make_design

THREE_EACH = make_design(((3, 3),), 1)
LEANING = make_design(((5, 1), (1, 4)), 1)


def in_b(design):
    return (design["condition"] == "B").to_numpy()[:, np.newaxis]


def is_planted(rows, columns):
    return (rows % 3 == 0) & (columns - rows == 2 + rows % 7)


def called(found):
    """Count the calls that were planted, and those that were not."""
    planted = is_planted(found.links["start1"] // 10**5, found.links["start2"] // 10**5)
    return planted.sum(), (~planted).sum()


def test_bin_bias_is_recovered_and_costs_no_power(draw_cohort, rng):
    bias = rng.normal(0, 0.2, (6, 150))

    def logs(rows, columns, _):
        change = np.log(0.5) * in_b(THREE_EACH) * is_planted(rows, columns)
        return bias[:, rows] + bias[:, columns] + change

    cohort = draw_cohort(THREE_EACH, logs)
    found = diff(cohort)
    errors = np.log(found.corrected.biases[0]) - bias
    assert (errors - errors.mean(axis=0) - errors.mean(axis=1, keepdims=True)).std() < 0.03
    right, wrong = called(found)
    assert right >= 45
    assert wrong <= 5
    # Ranking would draw the planted pixels, the lowest of their bands, back towards the rest.
    assert diff(cohort, quantile=False).hits["effect"].median() == pytest.approx(-1, abs=0.1)
    assert found.copy_changes.empty
    assert called(diff(cohort, bin_bias=False))[0] < 10
    assert not correct(cohort, bands=2).biases


@pytest.mark.parametrize(("fold", "kind"), [(2, "gain"), (0.001, "loss")])
def test_a_copy_change_is_reported_once_and_a_stripe_is_called(draw_cohort, fold, kind):
    def logs(rows, columns, _):
        changed = (rows // 5 == 8) | (columns // 5 == 8)
        stripe = (rows == 100) & (columns <= 108)
        return in_b(THREE_EACH) * (np.log(fold) * changed + np.log(2.5) * stripe)

    found = diff(draw_cohort(THREE_EACH, logs))
    (change,) = found.copy_changes.itertuples()
    assert (change.kind, change.start, change.end) == (kind, 4_000_000, 4_500_000)
    assert change.fold == pytest.approx(fold, abs=0.25)
    assert (found.hits["start1"] == 10_000_000).sum() == 8
    assert len(found.hits) <= 10
    assert "1 likely copy change" in " ".join(found.findings())


def test_a_variant_that_changes_its_whole_bin_is_a_copy_change(draw_cohort, rng):
    design = make_design(((12, 0),), 1)
    dosages = rng.permuted(np.tile([0, 1, 2], (30, 4)), axis=1)
    table = pd.DataFrame(dosages, columns=design["individual"])
    table = table.assign(chrom="chr1", position=np.arange(30) * 500_000 + 1)

    def logs(rows, columns, _):
        whole_bin = (rows == 50) | (columns == 50)
        one_pixel = (rows == 100) & (columns == 103)
        return np.outer(dosages[10], 0.5 * whole_bin) + np.outer(dosages[20], 0.6 * one_pixel)

    found = qtl(draw_cohort(design, logs), table)
    (change,) = found.copy_changes.itertuples()
    assert change.start == 5_000_000
    assert change.fold == pytest.approx(np.exp(0.5), rel=0.1)
    assert found.links[["start1", "start2"]].to_numpy().tolist() == [[10_000_000, 10_300_000]]
    assert re.search(f'"With each copy of"[^>]*>{change.variant}<', associations_html(found))
    hit = found.hit()
    assert hit.samples["group"].tolist() == dosages[20].astype(str).tolist()
    means = hit.samples.groupby("group")["after"].mean()
    assert np.diff(means) == pytest.approx(0.6 / np.log(2), abs=0.25)
    assert [each.loc[10_000_000, 10_300_000] for each in hit.maps.values()] == pytest.approx(
        means.tolist()
    )


@pytest.mark.parametrize(
    ("share", "size", "kept"), [(1, 0, (0, 0.1)), (1, 0.6, (0.85, 1)), (0.02, 1, (0, 0.15))]
)
def test_the_batch_term_is_kept_as_far_as_it_is_needed(draw_cohort, share, size, kept):
    def logs(rows, columns, rng):
        effects = rng.normal(0, size, len(rows)) * (rng.random(len(rows)) < share)
        change = np.log(0.62) * in_b(LEANING) * is_planted(rows, columns)
        return np.outer(LEANING["batch"] == "batch1", effects) + change

    cohort = draw_cohort(LEANING, logs)
    found = diff(cohort)
    assert kept[0] < found.batch_kept < kept[1]
    null = found.tests[~is_planted(found.tests["bin1"], found.tests["bin2"])]
    assert 0.03 < (null["p"] < 0.05).mean() < 0.07
    right, wrong = called(found)
    assert wrong <= 5
    fitted = called(diff(cohort, batch="model"))[0]
    assert right > fitted if not size else right >= fitted - 3


def test_a_hit_is_shown_without_its_batch_effect(differences):
    hit = differences.hit(2)
    assert hit.call.equals(differences.links.iloc[1].rename(hit.call.name))
    by_group = hit.samples.groupby("group")
    assert np.diff(by_group["after"].mean())[0] == pytest.approx(hit.call["effect"], abs=0.2)
    assert by_group["after"].std().mean() < by_group["before"].std().mean()
    figure = plot_hit(differences, 2)
    assert {text.split("\n")[0] for text in figure.names()[1]} == {*hit.samples["sample"]}
    with pytest.raises(InputError, match="no call 0"):
        differences.hit(0)
