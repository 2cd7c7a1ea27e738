import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from altered import with_bins, with_structures
from click.testing import CliRunner

import relocus
from relocus.cli import main

QUICK = {"resamples": 20, "rotations": 0}


@pytest.fixture(scope="module")
def pairs(pair, inverted):
    """The sample as chr2, and a chr10 on which nothing moved."""
    quiet = with_structures(inverted.pair, conditions=pair.labels)
    frames = with_bins(pair, chrom="chr2").frame, with_bins(quiet, chrom="chr10").frame
    return [
        relocus.Pair.of(replace(frame, contacts=replace(frame.contacts, bins=frame.bins)))
        for frame in frames
    ]


@pytest.fixture(scope="module")
def singles(pairs):
    return [relocus.find_regions(pair, **QUICK) for pair in pairs]


def test_gathering_equals_one_run(pairs, singles, tmp_path, monkeypatch):
    whole = relocus.find_regions(pairs, **QUICK)
    monkeypatch.setattr("relocus.core.pipeline.driver.run_tests", None)
    files = [str(relocus.save(each, tmp_path / f"{k}.relocus")) for k, each in enumerate(singles)]
    run = CliRunner().invoke(main, ["gather", *files[::-1], "-o", str(tmp_path / "out")])
    assert run.exit_code == 0, run.output
    gathered = relocus.load(tmp_path / "out")
    for name in "table", "loci", "boxes", "sites":
        pd.testing.assert_frame_equal(
            getattr(gathered, name), getattr(whole, name), check_exact=True
        )
    assert gathered.table["q"][0] > singles[0].table["q"][0]

    text = (tmp_path / "out/summary.json").read_text("utf-8")
    summary = json.loads(text, parse_constant=pytest.fail)
    assert summary["verdict"] == whole.verdict()
    assert summary["counts"]["regions"] == len(summary["regions"]) == len(whole.table)
    assert summary["counts"]["loci_in_regions"] == whole.table["n_bins"].sum()
    assert summary["settings"]["search"]["resamples"] == 20


def changed(regions, pair=None, **settings):
    calls = regions.analysis.calls
    calls = replace(calls, settings=replace(calls.settings, **settings))
    frame = replace((pair or regions.pair).frame, tests=regions.searched)
    return relocus.Regions(replace(regions.analysis, frames=(frame,), calls=calls))


def test_results_that_do_not_belong_together_are_refused(singles, earlier):
    first, second = singles
    swapped = with_structures(second.pair, conditions=second.pair.labels[::-1])
    others = {
        "differ in their conditions": changed(second, swapped),
        "100 kb in result 1, and 50 kb": changed(second, with_bins(second.pair, resolution=50_000)),
        "search's max_q: 0.05 in result 1, and 0.2": changed(second, max_q=0.2),
        "overlap: both hold chr2:": changed(second, with_bins(second.pair, chrom="2")),
        "result 2 is not one": second.pair,
        "earlier Relocus": earlier,
    }
    for cause, other in others.items():
        with pytest.raises(relocus.InputError, match=cause):
            relocus.gather([first, other])


def test_a_failure_stays_until_another_result_makes_up_for_it(singles):
    reasons = "chr10 ran out of memory.", "chrY has no contacts."
    partial = relocus.Regions(replace(singles[0].analysis, skipped=reasons, failed=("chr10",)))
    assert relocus.gather([partial]).failed == ("chr10",)
    mended = relocus.gather([partial, singles[1]])
    assert (mended.failed, mended.skipped) == ((), reasons[1:])


def test_gathering_never_replaces_one_of_its_parts(singles, tmp_path):
    before = Path(relocus.save(singles[0], tmp_path / "result.relocus")).read_bytes()
    run = CliRunner().invoke(main, ["gather", str(tmp_path), "-o", str(tmp_path), "--overwrite"])
    assert "is an input" in run.output
    assert (tmp_path / "result.relocus").read_bytes() == before
