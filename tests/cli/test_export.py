import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import relocus
from relocus.cli import main
from relocus.core.store.batches import RECORD
from relocus.report.parts import PARTS
from relocus.simulate.sample import sample_file


@pytest.fixture
def on_saved(regions, tmp_path, monkeypatch):
    """Run a command on the sample's regions, which are saved in ``out``."""
    monkeypatch.chdir(tmp_path)
    relocus.save(regions, "out/result.relocus")
    return lambda command, *words: CliRunner().invoke(main, [command, "out", *words])


def listing(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix() for path in files} - {RECORD}


def test_with_no_options_it_writes_tables_tracks_structures_and_svg(on_saved):
    assert "Wrote 31 files" in on_saved("export", "-o", "x").output
    assert listing("x") == {
        *("regions.bed", "relocalization.bedgraph", "chrS_a.cif", "chrS_b.cif", "chrS.sw"),
        *("effect.bedgraph", "significance.bedgraph"),
        *("directions.bed", "along.bedgraph", "compartment_change.bedgraph", "outward.bedgraph"),
        *("probes.bed", "probes.tsv"),
        *(f"multimds/chrS_{end}" for end in ("a_structure.tsv", "b_structure.tsv")),
        "multimds/chrS_relocalization.bed",
        *(f"figures/chrS_{kind}.svg" for kind in ("track", "structure", "scalogram", "null")),
        "supplement.xlsx",
        *(f"supplement_{name}.tsv" for name in ("regions", "intervals", "genes", "loci")),
        *(f"supplement_{name}.tsv" for name in ("partners", "probe_pairs", "about", "legend")),
        *(f"figures/region_{number}.svg" for number in (1, 2)),
    }


def test_named_parts_are_all_that_is_written_and_never_unasked(on_saved, regions):
    on_saved("export", "-o", "x", "--bed", "--report")
    assert listing("x") == {"regions.bed", "report.html"}
    Path("x/regions.bed").write_text("mine")
    assert "--overwrite" in on_saved("export", "-o", "x", "--all").stderr
    assert (len(listing("x")), Path("x/regions.bed").read_text()) == (2, "mine")
    on_saved("export", "-o", "x", "--bed", "--overwrite")
    (same,) = relocus.export(regions, "y", parts="bed")
    assert Path("x/regions.bed").read_text() == same.read_text()
    assert all(f"--{name}" in on_saved("export", "--help").output for name in PARTS)


def test_a_follow_up_rewrites_the_report_and_fish_has_its_own(on_saved):
    on_saved("annotate", "--genes", sample_file("genes.bed"), "-o", "out", "--overwrite")
    assert b"SIM" in Path("out/report.html").read_bytes()
    on_saved("regions", "--min-effect", "3", "--resamples", "20", "-o", "out", "--overwrite")
    report = Path("out/report.html").read_bytes()
    assert b"No region moved" in report
    on_saved("fish", "--traces", sample_file("traces.csv"), "--resamples", "100", "-o", "out")
    assert b'id="fish"' in Path("out/fish.html").read_bytes()
    assert Path("out/report.html").read_bytes() == report
    assert "fish.relocus" in on_saved("export", "-o", "x", "--bed").output


def test_a_report_does_not_wait_for_matplotlib():
    script = "import sys, relocus.report.export; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
