"""A real Dask scheduler and two worker processes on loopback. The last test kills one."""

import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import relocus
from relocus import InputError
from relocus.cli import main
from relocus.core.base import digests
from relocus.core.base.digests import digest
from relocus.core.base.executors import running_on
from relocus.core.base.jobs import spread
from relocus.core.base.progress import silent
from relocus.core.pipeline.scheduler import LongJob, LongJobs
from relocus.simulate.sample import sample_folder

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")
LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client, and the workers' processes. They start in another folder."""
    local = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **local
        ) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        launch = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        launch += ["--no-nanny", "--no-dashboard", "--nthreads=1", f"--host={LOOPBACK}"]
        launch += [f"--dashboard-address={LOOPBACK}:0"]
        folder = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(launch, cwd=folder) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture
def client(cluster):
    return cluster[0]


def busy(client, work):
    """What ``work`` returns, and how many workers ran jobs for it."""

    def counts():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = counts()
    value = work()
    return value, sum(count - before[name] > 1 for name, count in counts().items())


def test_the_command_runs_chromosomes_on_the_workers(client, genome, quick, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(genome[0]).parent)
    client.write_scheduler_file(file := str(tmp_path / "scheduler.json"))
    words = ["compare", "-a", "a.cool", "-b", "b.cool", "-o", str(tmp_path), "--scheduler", file]
    words += [f"--{name}={value}" for name, value in quick.items()]
    outcome, workers = busy(client, lambda: CliRunner().invoke(main, words))
    assert (outcome.exit_code, outcome.stdout.count("bins used"), workers > 0) == (0, 3, True)
    assert digest(relocus.load(tmp_path)) == digest(relocus.compare("a.cool", "b.cool", **quick))


@pytest.mark.parametrize("test", ["reads", "shuffle"])
def test_one_chromosomes_resamples_are_spread(client, genome, quick, test):
    options = quick | {"regions": "chr2", "test": test}
    address = client.scheduler.address
    found, workers = busy(client, lambda: relocus.compare(*genome, client=address, **options))
    assert (digest(found), workers) == (digest(relocus.compare(*genome, **options)), 2)


@pytest.mark.parametrize("kind", ["structures", "groups", "again"])
def test_structures_groups_and_saved_results_run_there_too(client, analyses, unbroken, kind):
    again = partial(relocus.find_regions, unbroken, resamples=19, rotations=0)
    work = analyses.get(kind, again)
    found, workers = busy(client, partial(work, client=client))
    assert (digest(found), workers > 0) == (digest(work()), True)


@pytest.mark.slow
def test_a_cohorts_bands_are_corrected_and_tested_there(client):
    counts = relocus.cohort.read_cohort(sample_folder() / "cohort/samples.tsv")
    found, workers = busy(client, lambda: relocus.cohort.diff(counts, client=client))
    expected = relocus.cohort.diff(counts)
    assert workers
    assert found.tests.equals(expected.tests)
    np.testing.assert_array_equal(
        *(each.corrected.parts[0].sample(3) for each in (found, expected))
    )


def test_shared_arrays_are_opened_once_on_each_worker(client):
    shared = np.zeros(10**6)

    def task(_):
        shared[0] += 1
        return shared[0]

    with running_on(client):
        assert list(spread(task, range(20), 20, silent, "")).count(1) <= 2


def test_cancelling_stops_jobs_that_are_running(client):
    def endless(item, report, _):
        while True:
            report(0.5, "Working")
            time.sleep(0.02)

    def cancel(done, message):
        if done == 0.5:
            raise KeyboardInterrupt

    jobs = [LongJob("", k, 1, 1) for k in range(2)]
    with pytest.raises(KeyboardInterrupt), running_on(client):
        list(LongJobs(endless, jobs, cancel, str).outcomes())
    for worker in client.nthreads():  # each has one thread, which must come free
        assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=60) == 1


def test_workers_with_another_version_are_refused(client, genome, monkeypatch):
    monkeypatch.setattr(digests, "_VERSION", "9.9")
    with pytest.raises(InputError, match=r"worker tcp://\S+ has Relocus \S+, and this is 9\.9"):
        relocus.compare(*genome, client=client)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_workers_that_cannot_see_an_input_are_refused(client, genome, monkeypatch):
    monkeypatch.chdir(Path(genome[0]).parent)
    with pytest.raises(InputError, match=r"worker tcp://\S+ cannot read /proc/self/cwd/b\.cool"):
        relocus.compare(genome[0], "/proc/self/cwd/b.cool", client=client)


def test_no_scheduler_or_no_dask_is_one_line(genome, tmp_path, monkeypatch):
    def refusal(place):
        words = ["compare", "-a", genome[0], "-b", genome[1], "-o", str(tmp_path / "out")]
        (line,) = CliRunner().invoke(main, [*words, "--scheduler", place]).stderr.splitlines()
        return line

    monkeypatch.setattr("relocus.core.base.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        assert "Cannot reach a Dask scheduler" in refusal(f"{LOOPBACK}:{closed.getsockname()[1]}")
    assert "is no scheduler file" in refusal("missing.json")
    monkeypatch.delitem(sys.modules, "relocus.core.base.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "relocus[cluster]" in refusal("missing.json")
    assert not (tmp_path / "out").exists()


def test_a_killed_worker_changes_nothing(cluster, genome, quick, unbroken):
    client, workers = cluster
    fitting = []

    def kill_once_both_have_begun(line):
        fitting.append(line)
        if len(fitting) == 2:
            workers[0].kill()

    found = relocus.compare(*genome, client=client, announce=kill_once_both_have_begun, **quick)
    assert (digest(found), len(client.nthreads())) == (digest(unbroken), 1)
