import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import specimens as make
from click.testing import CliRunner
from specimens import FAULTS

import relocus
from relocus import InputError
from relocus.cli import main
from relocus.core.features.fish.probes import MAX_TRACES
from relocus.core.read.sheet import MAX_SAMPLES
from relocus.core.store.batches import RECORD

QUICK = "--resamples", "20", "--rotations", "0"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(make.awkward_folder(tmp_path))
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def small(counts):
    return counts[:40, :40]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_line_with_the_file_and_the_cause(run, small, fault):
    write, words = FAULTS[fault]
    a = make.cool(Path.cwd(), small, name="a.cool")
    b = write(Path.cwd(), small)
    outcome = run("compare", "-a", a, "-b", b, "-o", "out")
    (line,) = outcome.stderr.splitlines()
    assert (outcome.exit_code, str(b) in line, Path("out").exists()) == (1, True, False)
    assert re.search(words, line)


def test_a_map_against_itself_in_another_format(run, small):
    a = make.hicpro(Path.cwd(), small)
    b = make.dense(Path.cwd(), small, name="é b.txt.gz")
    output = run("compare", "-a", a, "-b", b, "--region", "S", "-o", "résultat 1", *QUICK).output
    assert "The two maps are identical." in output
    assert "No region moved" in output
    assert pd.read_csv("résultat 1/regions.tsv", sep="\t").empty


def test_structures_give_what_the_api_gives(run, pair):
    relocus.export(pair, "x", parts="cif")
    files = "x/chrS_a.cif", "x/chrS_b.cif"
    words = "-a", files[0], "-b", files[1], "-o", "out"
    assert "relocus structures" in run("compare", *words).stderr
    assert run("structures", *words, "--as-aligned", "--label-b", "=1+1", *QUICK).exit_code == 0
    saved = relocus.load("out").pair
    expected = relocus.from_structures(*files, align=False)
    np.testing.assert_array_equal(saved.coordinates, expected.coordinates)
    assert (saved.labels, saved.imported) == (("chrS_a", "=1+1"), expected.imported)


def test_view_checks_any_input_before_a_window(run, small, structure):
    for path in make.dump(Path(), small), make.STRUCTURES["pdb"](Path("x"), structure):
        assert "Cannot open a window" in run("view", path).stderr
        path.write_text("")
        assert f"{path} is empty" in run("view", path).stderr


def test_a_newer_or_damaged_result_is_refused(run):
    for path, words in make.bad_results(Path()).items():
        assert f"{path} {words}" in run("export", path, "-o", "out").stderr


def test_each_interface_says_how_to_overwrite(run, pair):
    relocus.export(pair, "out", parts="bed")
    with pytest.raises(InputError, match="overwrite=True") as refusal:  # in its note
        relocus.export(pair, "out", parts="bed")
    assert "--overwrite" not in str(refusal.value)
    said = run("export", relocus.save(pair, "x.relocus"), "-o", "out").stderr
    assert said.endswith("out already holds regions.bed. Use another folder, or --overwrite.\n")


def test_too_many_samples_or_traces_are_refused(run, pair):
    rows = [(f"s{k}", f"{k}.cool", k % 2) for k in range(MAX_SAMPLES + 1)]
    sheet = make.write(Path("samples.tsv"), rows, head="sample\tpath\tbatch\n")
    assert "samples.tsv lists 5,001 samples" in run("cohort", "qc", sheet, "-o", "out").stderr
    rows = [(k, "chrS", 0, 9, 1, 2, 3) for k in range(MAX_TRACES + 1)]
    traces = make.write(Path("traces.txt"), rows, " ", "trace chrom start end x y z\n")
    said = run("fish", relocus.save(pair, "x.relocus"), "--traces", traces, "-o", "out").stderr
    assert "50,001 traces" in said


def test_a_cohort_may_mix_formats(run, small):
    writers = make.cool, make.hicpro, make.dump, make.dense
    paths = [write(Path(), small + k) for k, write in enumerate(writers)]
    sheet = pd.DataFrame({"sample": [*"abcd"], "path": paths, "batch": [1, 1, 2, 2]})
    (part,) = relocus.cohort.read_cohort(sheet).parts
    assert list(part.library_sizes) == [np.triu(small + k, 1).sum() for k in range(4)]


# Past the limit on a file's size a write fails, as on a full disk; or its signal kills the process.
_OUT_OF_ROOM = """
import os, resource, signal, sys
from relocus.cli import main
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    main()
finally:
    print(*sorted(os.listdir("out")), flush=True)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    main()
"""


@posix_only
def test_a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_files(run, pair):
    earlier = {p: p.read_bytes() for p in relocus.export(pair, "out", parts=["bed", "cif"])}
    turned = relocus.save(relocus.rotate(pair, "random"), "x.relocus")
    words = "export", turned, "-o", "out", "--bed", "--cif", "--overwrite"
    command = [sys.executable, "-c", _OUT_OF_ROOM, *words]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "Cannot write out/chrS_a.cif" in ended.stderr
    assert ended.stdout.split() == sorted([RECORD, *(path.name for path in earlier)])
    assert ended.returncode == -signal.SIGXFSZ
    assert {path: path.read_bytes() for path in earlier} == earlier
    assert list(Path("out").glob(".*.part"))
    assert run(*words).exit_code == 0
    assert not list(Path("out").glob(".*.part"))


_LIMITED = """
import resource, sys
from relocus.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
main()
"""


@posix_only
def test_a_correction_on_a_full_disk_ends_in_one_line(run, simulated, write_sheet):
    sheet = write_sheet([{"chr1": each} for each in simulated.maps[:4]])
    relocus.cohort.correct(sheet)  # so that the kernels are in their cache
    command = [sys.executable, "-B", "-c", _LIMITED, "cohort", "correct", sheet, "-o", "out"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ended.stderr == "Error: Cannot write out/s0.cool: File too large.\n"
    assert (ended.returncode, Path("out").exists()) == (1, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["--help"], ["export", "x.relocus", "-o", "out", "--bed"]])
def test_a_full_standard_output_ends_in_one_line_and_costs_no_file(run, pair, words):
    relocus.save(pair, "x.relocus")
    command = [sys.executable, "-c", "from relocus.cli import main; main()", *words]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=300)
    assert ended.stderr == "Error: Cannot write the standard output: No space left on device.\n"
    assert (ended.returncode, Path("out/regions.bed").exists()) == (1, "export" in words)


READERS_OF_AN_OUTPUT = {
    "loci.tsv": "compare -a {} -b b.cool",
    "artefacts.tsv": "compare -a a.cool -b b.cool --exclude {}",
    "regions.tsv": "compare -a a.matrix::{} -b b.cool",
    "sites.tsv": "structures -a {} -b b.cif",
    "summary.txt": "rotate x.relocus --orient {}",
    "marks.tsv": "annotate x.relocus --track {}::mean_a",
    "left_out.tsv": "annotate x.relocus --mark H3 a.bed {}",
    "region_intervals.tsv": "regions x.relocus --track {}",
    "fish_probes.tsv": "fish x.relocus --traces traces.csv --probes {}",
    "fish.json": "fish x.relocus --traces traces.csv --chain {}",
    "qtl_tests.tsv.gz": "cohort qtl {sheet} --genotypes {}",
    "corrected_cells.tsv": "cohort correct {sheet} --exclude {}",
}


@posix_only
@pytest.mark.parametrize("name", READERS_OF_AN_OUTPUT)
def test_no_command_replaces_its_input_by_any_path(run, sample_sheet, name):
    Path("out").mkdir()
    (given := Path("out", name)).write_text("mine")
    Path("alias").symlink_to("out")
    Path("soft").symlink_to(given)
    Path("hard").hardlink_to(given)
    spellings = [(path, "out") for path in (given, given.absolute(), "soft", "hard")]
    for path, folder in [*spellings, (given, "alias"), (given, "new/../out")]:
        words = [
            each.format(path, sheet=sample_sheet) for each in READERS_OF_AN_OUTPUT[name].split()
        ]
        for flags in [], ["--overwrite"]:
            assert "is an input" in run(*words, "-o", folder, *flags).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


@posix_only
def test_read_only_inputs_install_and_home(run, small, tmp_path):
    """Root would write anyway, so it gives up the capability to."""
    unprivileged = []
    if os.geteuid() == 0:
        unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not shutil.which("setpriv") or subprocess.run([*unprivileged, "true"]).returncode:
            pytest.skip("permissions do not bind root, and setpriv cannot change that here")
    locked = tmp_path / "locked"
    source = Path(relocus.__file__).parent
    shutil.copytree(source, locked / "relocus", ignore=shutil.ignore_patterns("__pycache__"))
    a, b = make.cool(locked, small), make.hicpro(locked, small)
    for path in [locked, *locked.rglob("*")]:
        path.chmod(0o555)
    names = set(locked.rglob("*"))
    script = (
        "import sys, relocus; from relocus.cli import main\n"
        "from relocus.core.fit import stress\n"
        f"assert stress.__file__.startswith({str(locked)!r})\n"
        "main(['check', *sys.argv[1:]], standalone_mode=False)\n"
        f"main(['compare', *sys.argv[1:], '-o', {str(locked / 'out')!r}])"
    )
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_CACHE", "XDG_"))}
    ended = subprocess.run(
        [*unprivileged, sys.executable, "-c", script, "-a", a, "-b", b],
        capture_output=True,
        text=True,
        env=kept | {"PYTHONPATH": str(locked), "HOME": str(locked)},
        timeout=300,
    )
    for path in [locked, *names]:
        path.chmod(0o755)
    assert "40 bins used" in ended.stdout, ended.stderr
    assert "is not a writable folder" in ended.stderr
    assert set(locked.rglob("*")) == names
