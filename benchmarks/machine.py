"""The machine, and how near the stress kernel comes to its limits."""

import os
import platform
import re
import time
from importlib.metadata import version
from pathlib import Path

import numba
import numpy as np
import psutil
from measure import sized
from threadpoolctl import threadpool_limits

from relocus.core.fit.stress import pair_stress

PACKAGES = "numpy", "numba", "pandas", "napari"
PEERS = "multimds", "ema_workbench", "cooler", "iced", "cooltools"
# For each pair: 3 for the squared distance, 1 each for the miss, the stress and the pull, and 6
# for the two gradients. Its 3 subtractions and its mask are not counted.
MULTIPLY_ADDS = 12
SECONDS = sized(0.5, 0.02)


def machine():
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu)[1] + ", AVX-512" * ("avx512f" in cpu)
    memory = psutil.virtual_memory().total / 2**30
    libraries, peers = (", ".join(f"{p} {version(p)}" for p in each) for each in (PACKAGES, PEERS))
    return ["What", "Measured on"], [
        ["Processor", f"{name}; {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"],
        ["Software", f"{platform.system()}, Python {platform.python_version()}, {libraries}"],
        ["Peers", peers],
    ]


def _least(run, count):
    """Nanoseconds for each of the ``count`` things in the fastest of some runs."""
    run()
    times = []
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end or len(times) < 3:
        run()
        times.append(time.perf_counter() - start)
    return min(times) / count * 1e9


@numba.njit(fastmath=True, error_model="numpy")
def _inverse_roots(values, rounds):
    for _ in range(rounds):
        for k in range(len(values)):
            values[k] = np.float32(1) / np.sqrt(values[k])


@numba.njit(fastmath=True)
def _total(values):
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k]
    return total


def _kernel_row(n, arithmetic, root):
    rng = np.random.default_rng(0)
    count = n * (n - 1) // 2
    pairs = rng.random((1, 2, 3, n), np.float32)
    targets = rng.random(count + n, np.float32)
    outputs = np.ones(1, bool), np.zeros((2, 1)), np.zeros_like(pairs)
    taken = _least(lambda: pair_stress(pairs, 0, targets, None, *outputs), count)
    limits = {
        "multiply-adds": arithmetic,
        "roots": root,
        "memory": _least(lambda: _total(targets), len(targets)),
    }
    tightest = max(limits, key=limits.get)
    times = (f"{each:.3f} ns" for each in (taken, *limits.values()))
    share = f"{limits[tightest] / taken:.0%} ({tightest})"
    return [f"{n:,}", f"{targets.nbytes / 1e6:,.1f} MB", *times, share]


def kernel():
    square = np.ones((1024, 1024), np.float32)
    few = np.ones(4096, np.float32)
    with threadpool_limits(1):
        arithmetic = MULTIPLY_ADDS * _least(lambda: square @ square, len(square) ** 3)
    root = _least(lambda: _inverse_roots(few, 1000), 1000 * len(few))
    rows = [_kernel_row(n, arithmetic, root) for n in sized((330, 2000, 6500, 20_000), (330, 2000))]
    header = ["Bins", "Targets", "Kernel", f"{MULTIPLY_ADDS} multiply-adds", "Inverse square root"]
    return [*header, "Reading a target", "Share of the tightest limit"], rows
