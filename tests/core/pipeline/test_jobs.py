"""Scheduling and memory, with jobs that compute nothing."""

import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from relocus import InputError
from relocus.core.base import memory, progress, threads
from relocus.core.base.jobs import spread
from relocus.core.base.progress import silent
from relocus.core.pipeline.scheduler import LongJob, LongJobs


@pytest.fixture(autouse=True)
def _three_cores(monkeypatch):
    monkeypatch.setattr(threads, "CORES", 3)


def run(task, sizes, **options):
    jobs = [LongJob(f"job{size}", size, size, 1) for size in sizes]
    outcomes = LongJobs(lambda size, *_: task(size), jobs, silent, str, **options).outcomes()
    return {job.item: outcome for job, outcome in outcomes}


class Company:
    """A task that notes which others were running when it started."""

    def __init__(self, result=None):
        self.running = set()
        self.seen = {}
        self.result = result

    def __call__(self, size):
        self.running.add(size)
        self.seen[size] = set(self.running)
        time.sleep(0.1)
        self.running.remove(size)
        return self.result


def test_the_largest_goes_first_and_the_budget_is_kept():
    found = run(task := Company(), [20, 50, 200, 70, 40], memory=100)
    assert "job200 needs about" in str(found[200])
    assert set(list(task.seen)[:2]) == {70, 20}
    assert max(map(sum, task.seen.values())) == 90


def test_finished_results_take_from_the_budget():
    run(task := Company(np.zeros(30, np.uint8)), [90, 41, 40], memory=100)
    assert list(task.seen.values()) == [{90}, {41}, {40}]


def test_a_job_that_ran_out_of_memory_in_company_is_tried_alone():
    tries = []

    def task(size):
        tries.append(size)
        if size == 3 or (size == 2 and tries.count(2) == 1):
            raise MemoryError

    found = run(task, [1, 2, 3])
    assert (found[1], found[2], type(found[3])) == (None, None, MemoryError)
    assert sorted(tries) == [1, 2, 2, 3, 3]


def test_cancelling_stops_the_running_jobs_and_starts_no_more():
    started = []

    def endless(item, report, _):
        started.append(item)
        while True:
            report(0.5, "Working")
            time.sleep(0.01)

    def cancel(done, message):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(LongJobs(endless, [LongJob("", k, 1, 1) for k in range(5)], cancel, str).outcomes())
    assert len(started) == 3
    assert not [each for each in threading.enumerate() if each.name.startswith("relocus-job")]


def test_short_jobs_are_drawn_as_needed_and_may_use_the_pool_themselves():
    drawn = []
    items = (drawn.append(k) or k for k in range(40))
    sums = spread(lambda k: sum(threads.in_parallel(abs, range(k))), items, 40, silent, "", most=4)
    assert (next(sums), len(drawn)) == (0, 4)
    assert list(sums) == [sum(range(k)) for k in range(1, 40)]


def test_blas_gets_its_threads_back_from_the_last_to_leave():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second = threads.one_blas_thread(), threads.one_blas_thread()
    with threads.one_blas_thread(), threadpool_limits(2):
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() <= {2}


def test_the_time_left_follows_the_pace(monkeypatch):
    times = iter([0, 1, 10, 60, 3600])
    monkeypatch.setattr(progress, "monotonic", lambda: next(times))
    left = progress.TimeLeft()
    said = [left(0.25) for _ in range(4)]
    assert said == ["", "about 30 s left", "about 3 min left", "about 3.0 h left"]


@pytest.mark.parametrize(
    ("listing", "root", "files", "stat"),
    [
        ("0::/job/step", "", ("memory.max", "memory.current"), "inactive_file 150\nactive_file 50"),
        (
            "5:cpu:/\n4:memory:/job/step",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes"),
            "inactive_file 7\ntotal_inactive_file 200",
        ),
    ],
)
def test_a_limit_on_a_cgroup_above_ours_is_seen(tmp_path, monkeypatch, listing, root, files, stat):
    (tmp_path / "own").write_text(listing)
    for group, limit in ("job", "1000"), ("job/step", "max"):
        (folder := tmp_path / root / group).mkdir(parents=True)
        for name, text in zip((*files, "memory.stat"), (limit, "700", stat), strict=True):
            (folder / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.free_memory() == 500


def test_slurms_allowance_is_seen(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert memory.free_memory() > 0
    used = memory.psutil.Process().memory_info().rss // 2**20
    monkeypatch.setenv("SLURM_MEM_PER_CPU", str(used // 2 + 50))
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert memory.free_memory() == pytest.approx(100 * 2**20, rel=0.3)


def test_amounts_of_memory():
    amounts = ["8GB", "8g", "1.5 GiB", "500MB", 8e9]
    assert list(map(memory.parse_memory, amounts)) == [8e9, 8e9, 1.5 * 2**30, 5e8, 8e9]
    for amount in "8", "lots", "0GB", -1, float("nan"):
        with pytest.raises(InputError, match="like 8GB"):
            memory.parse_memory(amount)
