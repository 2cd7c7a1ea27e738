"""The whole analysis of one region: through each interface, and as the region grows."""

import time

import numpy as np
from cases import MAPS
from fine_maps import truth, write_map
from measure import command, duration, fresh, scratch, sized, timed

import relocus

REGIONS = sized(("chr21", "chr3:0-75.5Mb", "chr10", "chr3"), ("chr21",))
READS_A_BIN = 20_000


def _through_widgets(region):
    """Seconds from Reconstruct to regions on screen, and the longest that the window was busy."""
    from workspace import Window

    from relocus.scene.actions import FIND_REGIONS, RECONSTRUCT, open_panel

    window = Window(MAPS)
    first = open_panel(window.viewer, RECONSTRUCT)
    first.region.native.setCurrentText(region)
    while "bins used" not in first.checks.text():
        window.pauses(bool)
    pauses = [
        *window.pauses(first.run),
        *window.pauses(lambda: open_panel(window.viewer, FIND_REGIONS).run()),
    ]
    assert window.bar.view.regions
    window.viewer.close()
    return sum(pauses), max(pauses)


def _row(region):
    console, (found, *_) = timed(lambda seed: relocus.compare(*MAPS, region, seed=seed))
    flags = "-a", MAPS[0], "-b", MAPS[1], "-o", scratch("compared"), "--overwrite"
    terminal = command("compare", *flags, "--region", region)
    times = map(duration, (console, terminal.seconds, *_through_widgets(region)))
    return [region, f"{len(found.loci):,}", *times, f"{terminal.gigabytes:.2f} GB"]


def analysis():
    relocus.compare(*MAPS, REGIONS[0])  # compiling
    header = ["Region", "Bins", "Console", "Command", "Widgets", "Longest pause of the window"]
    return [*header, "The command's peak memory"], [*map(_row, REGIONS)]


def _steps(a, b):
    relocus.compare(
        a, b, "chr1:0-1Mb", "10kb", window=False, resamples=19, rotations=1
    )  # loading the kernels
    start = time.perf_counter()
    pair = relocus.reconstruct(a, b, "chr1", "10kb")
    fitted = time.perf_counter()
    relocus.find_regions(pair)
    return fitted - start, time.perf_counter() - fitted


def growth():
    rng = np.random.default_rng(0)
    rows = []
    before = None
    for n in sized((500, 1000, 2000, 4000), (200, 400)):
        paths = [scratch(f"{n}_{side}.cool") for side in "ab"]
        for path, structure in zip(paths, truth(rng, 4000)[:2], strict=True):
            write_map(path, structure[:: 4000 // n], n * READS_A_BIN, rng)
        seconds, usage = fresh(_steps, *paths)
        power = f"{np.log2(sum(seconds) / before):.1f}" if before else ""
        before = sum(seconds)
        rows.append([f"{n:,}", *map(duration, seconds), power, f"{usage.gigabytes:.2f} GB"])
    return ["Bins", "`reconstruct`", "`find_regions`", "Power of the growth", "Peak memory"], rows
