"""Rewrite the tables of docs/benchmarks.md, which says what they need. Use idle cores."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pkgutil import resolve_name

from pages import publish

# Each function returns its header and rows, or else publishes them itself.
TABLES = {
    "machine": "machine:machine",
    "start_up": "start_up:start_up",
    "analysis": "analysis:analysis",
    "growth": "analysis:growth",
    "genome": "genome:genome",
    "conditions": "conditions:conditions",
    "fine": "fine:fine",
    "joint_fit": "peers:joint_fit",
    "boxes": "peers:boxes",
    "balancing": "peers:balancing",
    "compartments": "peers:compartments",
    "kernel": "machine:kernel",
    "reading": "reading:reading",
    "follow_ups": "follow_ups:follow_ups",
    "workspace": "workspace:workspace",
}


def rewrite(name):
    if table := resolve_name(TABLES[name])():
        publish("benchmarks.md", name, *table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--smoke", action="store_true", help="use tiny inputs, and write no page")
    asked = parser.parse_args()
    failed = []
    if unknown := set(asked.tables) - TABLES.keys():
        parser.error(f"there is no table {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "BENCHMARK_SMOKE": "1" * asked.smoke,
            "BENCHMARK_SCRATCH": scratch,
            "NAPARI_CONFIG": f"{scratch}/napari.yaml",  # not the user's window size and plugins
            "PYTHONDONTWRITEBYTECODE": "",  # as in an installation
        }
        for name in asked.tables or TABLES:
            # A process each, so that no table warms a cache for another or takes it down.
            start = time.perf_counter()
            line = [sys.executable, __file__, "--child", name]
            failed += [name] * bool(subprocess.call(line, env=environment))
            print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    rewrite(sys.argv[2]) if sys.argv[1:2] == ["--child"] else main()
