"""How a study grows with its conditions."""

import time

import numpy as np
from cases import real_map, thinned
from measure import duration, fresh, ratio, scratch, sized

import relocus
from relocus.simulate.time_course import write_study

CHROM = sized("chr3", "chr21")


def _course(count):
    """Write a course from IMR90 to GM12878, in which each map has half of IMR90's depth."""
    rng = np.random.default_rng(0)
    first, last = (real_map(name, CHROM) for name in ("IMR90", "GM12878"))
    maps = [
        thinned(first, (1 - share) / 2, rng)
        + thinned(last, share * first.sum() / last.sum() / 2, rng)
        for share in np.linspace(0, 1, count)
    ]
    columns = {"condition": [f"t{k}" for k in range(count)], "time": range(count)}
    return write_study(scratch(f"course_{count}"), maps, CHROM, **columns)


def _seconds(sheet):
    start = time.perf_counter()
    len(relocus.study(sheet).table)
    return time.perf_counter() - start


def conditions():
    runs = {count: fresh(_seconds, _course(count)) for count in (2, 10)}
    rows = [
        [count, duration(seconds), ratio(seconds, runs[2][0]), f"{usage.gigabytes:.2f} GB"]
        for count, (seconds, usage) in runs.items()
    ]
    return ["Conditions", "Files to the table of regions", "Against two", "Peak memory"], rows
