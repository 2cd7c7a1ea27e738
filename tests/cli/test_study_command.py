import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import relocus
from relocus.cli import main
from relocus.core.store.folders import FILES, STUDY_FILES
from relocus.simulate.sample import sample_file, sample_time_course

QUICK = "--resolution", "400kb", "--resamples", "20", "--rotations", "0", "--starts", "1"


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def table(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture
def saved(time_course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return relocus.save(time_course, "out/result.relocus")


def test_it_finds_the_planted_timings_and_writes_every_file(tmp_path):
    outcome = run("study", sample_time_course(), "-o", tmp_path, "--contrast", "6h", "48h", *QUICK)
    assert "3 regions moved among the 5 conditions" in outcome.output
    assert "The fit converged" in (tmp_path / "summary.txt").read_text()
    assert {*FILES, *STUDY_FILES} <= {path.name for path in tmp_path.iterdir()}
    regions = table(tmp_path / "regions.tsv").query("contrast == 'any difference'")
    assert set(regions["timing"]) == {"early", "late", "there and back"}
    tests = ["any difference", "48h vs 6h", "trend"]
    assert list(table(tmp_path / "loci.tsv")["contrast"].unique()) == tests
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [each["contrast"] for each in summary["contrasts"]] == tests
    structures = table(tmp_path / "structures.tsv")
    assert list(structures)[:7] == ["condition", "chrom", "start", "end", "x", "y", "z"]
    assert "--overwrite" in run("study", sample_time_course(), "-o", tmp_path).stderr


def test_a_mark_is_tested_in_the_contrasts_that_have_it(saved):
    a, b = sample_file("mark_a.narrowPeak"), sample_file("mark_b.narrowPeak")
    marks = "--mark", "m", a, b, "--mark-in", "m", "12h", b
    assert "Choose from" in run("annotate", "out", "-o", "new", *marks).stderr
    assert run("annotate", "out", "-o", "new", *marks, "--contrast", "0h", "48h").exit_code == 0
    assert set(table("new/marks.tsv")["contrast"]) == {"12h vs 0h", "48h vs 0h", "trend"}


def test_measure_names_the_contrasts(saved):
    assert (
        "48h vs 0h: 1 of 1 moved" in run("measure", "out", "--at", "chrS:6-7Mb", "-o", "m").output
    )


def test_one_contrasts_result_never_replaces_its_study(saved):
    before = Path(saved).read_bytes()
    hotspots = "--track", sample_file("gc.bedGraph"), "--contrast", "0h", "48h", *QUICK[2:6]
    assert "is an input" in run("regions", "out", "-o", "out", "--overwrite", *hotspots).stderr
    assert Path(saved).read_bytes() == before
