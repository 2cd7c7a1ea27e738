"""Timing a call, a command or a fresh process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pages import SMOKE

# A child starts with its parent's peak memory, so each is launched from this small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)
sys.exit(code)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    lines: list[str]


def sized(full, smoke):
    return smoke if SMOKE else full


def scratch(name):
    """A path in the folder that the tables of one run share."""
    return Path(os.environ["BENCHMARK_SCRATCH"]) / name


def timed(run, repeats=1):
    """The median seconds of ``run(seed)``, and what each run gave."""
    seconds = []
    results = []
    for seed in range(sized(repeats, 1)):
        start = time.perf_counter()
        results.append(run(seed))
        seconds.append(time.perf_counter() - start)
    return median(seconds), results


def python(*words, **environment):
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, words)]
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{words} failed:\n{done.stderr}")
    *lines, used = done.stdout.splitlines()
    return Usage(*map(float, used.split()), lines)


def command(*words, **environment):
    return python("-m", "relocus", *words, **environment)


def fresh(function, *arguments, **environment):
    """What ``function`` returns in a process of its own, through JSON, and that one's usage."""
    module = function.__module__
    script = (
        f"import json, sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import {module}; "
        f"print(json.dumps({module}.{function.__name__}(*json.loads(sys.argv[1]))))"
    )
    usage = python("-c", script, json.dumps(arguments, default=str), **environment)
    return json.loads(usage.lines[-1]), usage


def duration(seconds):
    return f"{seconds * 1e3:.{int(seconds < 0.01)}f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def ratio(theirs, ours):
    return f"{theirs / ours:,.{int(theirs < 10 * ours)}f}x"
