from pathlib import Path

import cooler
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import relocus
from relocus.cli import main
from relocus.core.store.batches import RECORD
from relocus.core.store.coolers import FILES, cooler_name


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(
        main, ["cohort", *map(str, words)], catch_exceptions=False
    )


@pytest.fixture
def sheet(simulated, write_sheet):
    pairs = zip(simulated.maps[::4], simulated.maps[1::4], strict=True)
    maps = [{"chr1": one, "chr2": two} for one, two in pairs]
    return write_sheet(maps, sample=["=1+1", "../x", "<b>x</b>", "plain name"])


def test_correct_writes_marked_coolers_that_hold_what_the_api_gives(run, sheet):
    flags = (
        "--region",
        "chr2:1-6Mb",
        "--region",
        "1",
        "--bands",
        45,
        "--smoother",
        "box",
        "--width",
        1,
    )
    assert run("correct", sheet, "-o", "out", *flags).exit_code == 0
    names = ["=1+1.cool", "%2E.%2Fx.cool", "%3Cb%3Ex%3C%2Fb%3E.cool", "plain name.cool"]
    assert {path.name for path in Path("out").iterdir()} == {*names, *FILES, RECORD}
    assert "\n'=1+1\t" in Path("out/corrected_samples.tsv").read_text()
    expected = relocus.cohort.correct(sheet, ["1", "2:1-6Mb"], bands=45, smoother="box", width=1)
    for k, name in enumerate(names):
        file = cooler.Cooler(f"out/{name}")
        assert file.info["relocus-scale"] == "log2"
        assert file.info["metadata"]["settings"]["width"] == 1
        for part in expected.parts:
            ours = part.matrix(k)
            stored = file.matrix(balance=False).fetch(str(part.region))
            near = np.abs(np.subtract.outer(part.bins, part.bins)) <= 45
            np.testing.assert_array_equal(stored[near], ours[near])
    assert np.isnan(stored[near]).any()
    for use in relocus.reconstruct, relocus.check_maps:
        with pytest.raises(relocus.InputError, match="log2 scale, not counts"):
            use(f"out/{names[0]}", f"out/{names[3]}", "chr1")


def test_names_that_a_system_would_misread_stay_distinct_files():
    names = [cooler_name(each) for each in ("nul", "a/b", "a%2Fb", "a::b", "Zoë 1.2")]
    assert names == [f"{n}.cool" for n in ("%6Eul", "a%2Fb", "a%252Fb", "a%3A%3Ab", "Zoë 1.2")]


def test_results_are_replaced_only_when_asked_and_inputs_never(run, simulated, write_sheet):
    sheet = write_sheet([{"chr1": each} for each in simulated.maps[::4]])
    assert "s0.cool is an input" in run("correct", sheet, "-o", ".", "--overwrite").output
    assert run("correct", sheet, "-o", "out").exit_code == 0
    assert "already holds s0.cool" in run("correct", sheet, "-o", "out").output
    assert run("correct", sheet, "-o", "out", "--overwrite", "--preset", "published").exit_code == 0
    assert cooler.Cooler("out/s0.cool").info["relocus-scale"] == "natural log"


def test_a_cancelled_write_leaves_nothing(corrected, tmp_path):
    def cancel(done, message):
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        relocus.cohort.write_corrected(corrected, tmp_path, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_qc_writes_a_report_with_every_figure(run, sample_sheet):
    outcome = run("qc", sample_sheet, "-o", "out", "--bands", 30, "--model", "batch+condition")
    assert "R² of batch given condition" in outcome.output
    assert "No sample looks swapped" in outcome.output
    assert Path("out/report.html").read_text("utf-8").count("<figure><svg") == 8
    assert pd.read_csv("out/qc_explained.tsv", sep="\t")["model"].nunique() == 4


def test_compare_writes_an_ordinary_result(run, sample_sheet):
    outcome = run("compare", sample_sheet, "-o", "out", "--resamples", 99)
    assert "1 region moved between A and B" in outcome.output
    assert relocus.load("out").table["intervals"].tolist() == ["chrS:2000000-2600000"]
    assert "6 and 6 individuals" in Path("out/report.html").read_text("utf-8")


def test_corrected_coolers_name_the_assembly(write_cool, counts, tmp_path):
    size = 1_000_000  # hg19's chr21 is 48,129,895 bp long
    maps = [{"chr21": counts[k : k + 49, k : k + 49]} for k in range(2)]
    paths = [write_cool(f"{k}.cool", each, size, 870_105) for k, each in enumerate(maps)]
    done = relocus.cohort.correct(pd.DataFrame({"sample": ["a", "b"], "path": paths, "batch": 1}))
    relocus.cohort.write_corrected(done, tmp_path / "out")
    assert cooler.Cooler(str(tmp_path / "out/a.cool")).info["genome-assembly"] == "hg19"
