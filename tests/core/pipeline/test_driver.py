"""Many chromosomes: equal results however they ran, failures, and resuming."""

import errno
import os
import pickle
import shutil
import subprocess
import sys

import pytest
import specimens
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

import relocus
from relocus import InputError
from relocus.cli import main
from relocus.core.base import digests, threads
from relocus.core.base.digests import digest
from relocus.core.base.progress import silent
from relocus.core.pipeline import driver
from relocus.core.pipeline.budget import memory_of_maps
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import given_maps
from relocus.core.settings.comparison import Reconstruction
from relocus.core.store.batches import RECORD
from relocus.core.store.folders import FILES, PARTS, claimed


@pytest.fixture
def command(genome, quick, tmp_path):
    flags = [word for name, value in quick.items() for word in (f"--{name}", str(value))]
    return ["compare", "-a", genome[0], "-b", genome[1], "-o", str(tmp_path / "out"), *flags]


@pytest.fixture
def failing(monkeypatch):
    """Put a chromosome in this, with the error that its search is to raise."""
    errors = {}
    search = driver.run_tests

    def find(frame, *others):
        if frame.bins.chrom in errors:
            raise errors[frame.bins.chrom]
        return search(frame, *others)

    monkeypatch.setattr(driver, "run_tests", find)
    return errors


def resumed(*given, work=relocus.compare, **options):
    """The result, and the chromosomes that were not computed again."""
    said = []
    found = work(*given, announce=said.append, **options)
    return found, {line.split()[0] for line in said if "was resumed" in line}


def test_the_move_is_found_and_an_empty_chromosome_is_no_failure(unbroken):
    assert [pair.chrom for pair in unbroken.pairs] == ["chr1", "chr2", "chr3"]
    assert set(unbroken.table["chrom"]) == {"chr2"}
    assert ("chrY" in unbroken.skipped[0], unbroken.failed) == (True, ())


@pytest.mark.parametrize(("cores", "memory"), [(1, None), (4, "tight")])
def test_one_result_for_any_cores_and_budget(genome, quick, unbroken, monkeypatch, cores, memory):
    monkeypatch.setattr(threads, "CORES", cores)
    if memory:  # room for the largest alone
        memory = memory_of_maps(90, 2, 90)
    assert digest(relocus.compare(*genome, memory=memory, **quick)) == digest(unbroken)


def test_one_result_for_any_number_of_blas_threads(maps, quick):
    found = set()
    for count in 1, 2:
        with threadpool_limits(count):
            found.add(digest(relocus.compare(*maps, **quick)))
    assert len(found) == 1


def test_failures_are_reported_and_only_they_are_repeated(command, failing, unbroken, tmp_path):
    failing.update(chr1=MemoryError(), chr3=ZeroDivisionError("<b>"))
    outcome = CliRunner().invoke(main, command)
    out = tmp_path / "out"
    assert (outcome.exit_code, relocus.load(out).failed) == (3, ("chr1", "chr3"))
    for text in outcome.stdout, (out / "report.html").read_text("utf-8"):
        assert "Incomplete: chr1, chr3 failed." in text
        assert "chr1 ran out of memory" in text
        assert "chr3 failed inside Relocus: ZeroDivisionError" in text
    failing.clear()
    outcome = CliRunner().invoke(main, [*command, "--overwrite"])
    assert (outcome.exit_code, "chr2 was resumed" in outcome.stdout) == (0, True)
    assert digest(relocus.load(out)) == digest(unbroken)
    assert sorted(os.listdir(out)) == sorted([*FILES, RECORD])  # noqa: PTH208


def test_an_incomplete_result_stays_so_when_searched_again(command, failing, tmp_path):
    failing.update(chr1=MemoryError())
    CliRunner().invoke(main, command)
    again = ["regions", str(tmp_path / "out"), "-o", str(tmp_path / "again"), "--resamples", "19"]
    with claimed(tmp_path / "again", lambda: None):
        assert "Another run is writing to" in CliRunner().invoke(main, again).stderr
    assert "Incomplete: chr1 failed." in CliRunner().invoke(main, again).stdout


def test_a_tilde_that_the_shell_left_is_the_home_folder(command, tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(main, [*command, "--output=~/x"])
    assert {path.name for path in (tmp_path / "x").iterdir()} == {*FILES, RECORD}


def test_named_bad_input_and_a_run_with_no_result_are_errors(genome, quick):
    with pytest.raises(InputError, match="no contacts in chrY"):
        relocus.compare(*genome, ["chr1", "chrY"], **quick)
    with pytest.raises(InputError, match=r"chr1 needs about .* is allowed"):
        relocus.compare(*genome, memory="1kB")


def test_the_budget_counts_the_resamples(genome):
    with pytest.raises(InputError, match=r"chr2 needs about .* 0.02 GB is allowed"):
        relocus.compare(*genome, "chr2", memory="20MB", resamples=9999, rotations=0)


def test_a_killed_command_resumes(command, unbroken, tmp_path):
    launch = [sys.executable, "-m", "relocus", *command]
    alone = os.environ | {"NUMBA_NUM_THREADS": "1"}
    with subprocess.Popen(launch, stdout=subprocess.PIPE, text=True, env=alone) as process:
        assert next(line for line in process.stdout if "finished" in line).startswith("chr2")
        process.kill()
    (tmp_path / "out" / PARTS / "notes.txt").write_text("mine")
    assert "chr2 was resumed" in CliRunner().invoke(main, command).stdout
    assert digest(relocus.load(tmp_path / "out")) == digest(unbroken)
    assert [path.name for path in (tmp_path / "out" / PARTS).iterdir()] == ["notes.txt"]


def test_a_second_command_on_the_folder_is_refused(command, tmp_path):
    with claimed(tmp_path / "out", lambda: None):
        assert "Another run is writing to" in CliRunner().invoke(main, command).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("error", [OSError(errno.ENOLCK, "No locks"), NotImplementedError()])
def test_a_file_system_without_locks_is_written_to(error, tmp_path, monkeypatch):
    def refuse(*_):
        raise error

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with claimed(tmp_path / "out", lambda: None):
        (tmp_path / "out" / "x").touch()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["x"]


def test_damaged_or_swapped_parts_are_computed_again(genome, quick, unbroken, tmp_path):
    relocus.compare(*genome, resume=tmp_path, keep_parts=True, **quick)
    damaged, swapped, whole = tmp_path.iterdir()
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
    shutil.copyfile(whole, swapped)
    kept = relocus.load(whole).chrom
    found, reused = resumed(*genome, resume=tmp_path, **quick)
    assert (digest(found), reused, list(tmp_path.iterdir())) == (digest(unbroken), {kept}, [])


def test_changed_reads_are_not_mixed_with_old_parts(genome, matrices, write, quick, tmp_path):
    b = write(tmp_path / "b.cool", matrices[1])
    parts = tmp_path / "parts"
    relocus.compare(genome[0], b, resume=parts, keep_parts=True, **quick)
    times = (status := os.stat(b)).st_atime_ns, status.st_mtime_ns  # noqa: PTH116
    os.utime(write(b, matrices[1] | {"chr2": matrices[0]["chr2"] + 1}), ns=times)
    found, reused = resumed(genome[0], b, resume=parts, **quick)
    assert reused == {"chr1", "chr3"}
    assert digest(found) == digest(relocus.compare(genome[0], b, **quick))


def test_a_part_is_reused_only_if_all_that_it_depends_on_is_unchanged(
    genome, tmp_path, monkeypatch
):
    def reused(**changes):
        options = {"resamples": 19, "rotations": 0, "starts": 1} | changes
        place = {"regions": ["chr1", "chr3"], "resume": tmp_path / "parts", "keep_parts": True}
        return "chr1" in resumed(*genome, **place, **options)[1]

    assert [reused(), reused()] == [False, True]
    changes = {"seed": 1, "labels": ("x", None), "exponent": 0.4, "peel": 0.2}
    changes |= {"preset": "published", "resolution": "200kb"}
    assert [name for name, value in changes.items() if reused(**{name: value})] == []
    track = tmp_path / "x.bedGraph"
    for end in 1_100_000, 1_200_000:
        track.write_text(f"chr1\t1000000\t{end}\t2\n")
        names = "exclude", "similarity_weights", "orient"
        assert [name for name in names if reused(**{name: track})] == []
    assert reused()
    monkeypatch.setattr(digests, "_VERSION", "another")
    assert not reused()


def test_only_our_own_and_abandoned_parts_are_removed(genome, quick, tmp_path):
    names = [f"part-{k * 16}-{k * 16}-{k * 16}.relocus" for k in "ab"] + ["part-1.relocus"]
    for name in names:
        (tmp_path / name).touch()
    for name in names[1:]:
        os.utime(tmp_path / name, (0, 0))
    relocus.compare(*genome, ["chr1", "chr3"], resume=tmp_path, **quick)
    assert {path.name for path in tmp_path.iterdir()} == {names[0], names[2]}


def test_an_input_of_text_maps_needs_no_file_where_it_is_sent(matrices, tmp_path, monkeypatch):
    a, b = (specimens.hicpro(tmp_path, m["chr1"], end=f".{k}") for k, m in enumerate(matrices))
    monkeypatch.chdir(tmp_path)
    reader = MapReader(given_maps(a.name, b.name)[0], ["chrS"], None, Reconstruction())
    (given,) = reader.inputs(are_named=True).each
    expected = digest(given.read(silent))
    sent = pickle.dumps(given.for_worker())
    monkeypatch.chdir(tmp_path.parent)
    a.unlink(), b.unlink()
    assert digest(pickle.loads(sent).read(silent)) == expected


@pytest.mark.parametrize("kind", ["structures", "groups"])
def test_structures_and_groups_go_on_past_a_failure_and_resume(kind, analyses, failing, tmp_path):
    work = analyses[kind]
    whole = work()
    failing.update(chr1=MemoryError())
    assert work(resume=tmp_path).failed == ("chr1",)
    failing.clear()
    found, reused = resumed(work=work, resume=tmp_path)
    assert reused == {pair.chrom for pair in whole.pairs} - {"chr1"} != set()
    assert (digest(found), list(tmp_path.iterdir())) == (digest(whole), [])
    with pytest.raises(InputError, match=r"needs about .* is allowed"):
        work(memory="1kB")


def test_the_structures_command_repeats_only_what_failed(structure_files, failing, tmp_path):
    a, b = map(str, structure_files)
    command = ["structures", "-a", a, "-b", b, "-o", str(tmp_path), "--resamples", "19"]
    failing.update(chr1=MemoryError())
    assert CliRunner().invoke(main, command).exit_code == 3
    failing.clear()
    outcome = CliRunner().invoke(main, [*command, "--overwrite"])
    assert (outcome.exit_code, "chr2 was resumed" in outcome.stdout) == (0, True)


def test_searching_again_never_drops_a_chromosome(unbroken, failing):
    failing.update(chr3=MemoryError())
    with pytest.raises(MemoryError):
        relocus.find_regions(unbroken, resamples=19)
