import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import relocus
from relocus.cli import main
from relocus.core.store.folders import claimed
from relocus.simulate.sample import sample_file, sample_folder


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def compare(run, maps):
    return lambda *words: run("compare", "-a", maps[0], "-b", maps[1], "-o", "out", *words)


def table(path):
    return pd.read_csv(path, sep="\t")


def test_compare_writes_what_the_api_gives(compare, regions):
    outcome = compare("--region", "S", "--resolution", "100kb", "--label-a", "[bold]wild type")
    assert outcome.exit_code == 0
    assert "[bold]wild type: " in outcome.output
    assert regions.noise_statement in outcome.output
    assert " Went " in outcome.output
    assert "between [bold]wild type and" in Path("out/report.html").read_text("utf-8")
    loci = table("out/loci.tsv")
    assert (
        " ".join(loci.columns[:11])
        == "chrom start end x_a y_a z_a x_b y_b z_b relocalization region"
    )
    assert loci["relocalization"].to_numpy() == pytest.approx(regions.pair.relocalization)
    assert loci["region"].count() == regions.table["n_bins"].sum()
    assert (
        " ".join(table("out/regions.tsv").columns[:7])
        == "region chrom intervals n_bins relocalization p q"
    )
    saved = relocus.load("out").table
    assert saved.pop("description").str.startswith("From [bold]wild type to").all()
    pd.testing.assert_frame_equal(saved, regions.table.drop(columns="description"))


def test_fish_writes_what_the_api_gives(run, regions, fit):
    relocus.save(regions, "out/result.relocus")
    outcome = run("fish", "out", "--traces", sample_file("traces.csv"), "-o", "out")
    assert "Straight line" in outcome.output
    written = json.loads(Path("out/fish.json").read_text())
    for side in "a", "b", "line":
        for name in "dissimilarity", "percentile", "residual_correlation":
            assert written[side][name] == fit.table.loc[side, name]
    pd.testing.assert_frame_equal(relocus.load("out/fish.relocus").result.table, regions.table)
    assert "already holds" in run("fish", "out", "--traces", "x", "-o", "out").stderr


def test_each_command_keeps_what_the_one_before_added(run, regions, annotated):
    relocus.save(regions, "0/result.relocus")
    mark = "--mark", "=mark", sample_file("mark_a.narrowPeak"), sample_file("mark_b.narrowPeak")
    run("annotate", "0", *mark, "--genes", sample_file("genes.bed"), "-o", "1")
    assert table("1/marks.tsv")["p"].to_numpy() == pytest.approx(annotated.mark_tests["p"])
    assert (table("1/marks.tsv")["mark"] == "'=mark").all()
    assert "'=mark_a" in table("1/loci.tsv")
    turned = run(
        "rotate", "1", "--axes", "compartment", "--orient", sample_file("gc.bedGraph"), "-o", "2"
    )
    assert "active compartment is positive" in turned.output
    run("peaks", "2", "--snr", "100", "-o", "3")
    run("regions", "3", "--response", "residual", "--resamples", "100", "-o", "4")
    last = relocus.load("4")
    assert (last.pair.axes, last.settings.response) == ("compartment", "residual")
    assert set(table("4/sites.tsv")["kind"]) == {"region"}
    assert table("4/sites.tsv")["genes"].str.contains("SIM").any()
    assert "hotspot" in run("regions", "4", "--track", "compartment_a", "-o", "5").output


def test_no_region_is_a_normal_result(compare):
    outcome = compare("--min-effect", "3", "--resamples", "20")
    assert outcome.exit_code == 0
    assert "No region moved" in outcome.output
    assert table("out/regions.tsv").empty


def test_flags_override_the_preset(compare):
    compare("--preset", "published", "--seed", "7", "--pasting", "--similarity", "0.1")
    saved = relocus.load("out")
    assert (saved.settings.test, saved.settings.pasting, saved.seed) == ("shuffle", True, 7)
    assert (saved.pair.origin.settings.equalize, saved.pair.origin.settings.similarity) == (
        False,
        0.1,
    )


def test_results_are_not_replaced_unasked(compare, run):
    compare("--resamples", "20")
    assert "--overwrite" in compare("--seed", "1").output
    assert "other maps" in run("demo", "-o", "out").output
    assert relocus.load("out").seed == 0
    compare("--seed", "1", "--resamples", "20", "--overwrite")
    assert relocus.load("out").seed == 1


def test_every_main_chromosome_by_default(run, two_chromosomes):
    a, b = two_chromosomes
    assert "Skipped" in run("compare", "-a", a, "-b", b, "-o", "out", "--resamples", "50").output
    assert set(table("out/loci.tsv")["chrom"]) == {"chr1", "chr2"}


def test_a_name_like_a_formula_stays_text(run, counts, write_cool):
    path = write_cool("a.cool", {"=1+1": counts})
    run("compare", "-a", path, "-b", path, "-o", "out", "--resamples", "20")
    assert set(table("out/loci.tsv")["chrom"]) == {"'=1+1"}


def test_check_describes_the_maps(run, maps, pair):
    output = run("check", "-a", maps[0], "-b", maps[1]).output
    assert pair.checks.summary(("simulated_a", "simulated_b")) in output


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--region", "chr9"], "Choose from chrS"),
        (["--resolution", "tiny"], "like 100kb"),
        (["-a", "missing.cool"], "no file missing.cool"),
        (["--similarity", "lots"], "similarity must be 'auto' or a number"),
        (["--seed", "x"], "--seed"),
        (["--bogus"], "--bogus"),
        (["--test", "replicates"], "two or more maps"),
    ],
)
def test_a_mistake_gets_one_line(compare, tmp_path, words, says):
    outcome = compare(*words)
    assert outcome.exit_code != 0
    assert len(outcome.stderr.splitlines()) == 1
    assert says in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_the_demo_finds_the_planted_moves_and_can_be_repeated(run, truth):
    for _ in range(2):
        assert run("demo", "--no-window").exit_code == 0
    assert set(table("relocus-demo/loci.tsv").dropna(subset="region")["start"]) == set(
        truth.dropna()["start"]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_demo_says_where_its_result_is(run, tmp_path):
    outcome = run("demo")
    assert str(tmp_path / "relocus-demo") in outcome.output
    assert "no display" in outcome.output
    assert "no display" in run("view", "relocus-demo").stderr


def test_view_opens_a_window_on_a_result(regions, tmp_path, qapp):
    script = (
        "import napari, sys; from relocus.cli import main\n"
        "viewer = napari.current_viewer\n"
        "napari.run = lambda: print(len(viewer().layers), len(viewer().window.dock_widgets))\n"
        "main(['view', sys.argv[1]])"
    )
    path = relocus.save(regions, tmp_path / "x.relocus")
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).split() == [
        "7",
        "5",
    ]


@pytest.mark.parametrize("words", [["peaks"], ["fish", "--traces", sample_file("traces.csv")]])
def test_a_follow_up_stays_out_of_a_folder_that_another_run_has(run, words):
    with claimed(Path("out"), lambda: None):
        outcome = run(*words, sample_folder() / "simulated.relocus", "-o", "out", "--overwrite")
    assert "Another run is writing to" in outcome.stderr
    assert not Path("out").exists()
