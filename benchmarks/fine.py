"""chr1 at 10 kb, for docs/benchmarks.md: time, memory, and accuracy against the simulated truth."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import fine_maps
import numpy as np
from pages import publish
from scipy.spatial import procrustes

import relocus

SEED = 2027  # the method was developed on another


def _peak():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def _analyse(a, b, resolution, structure, runs, resamples):
    started = time.perf_counter()
    pair = relocus.reconstruct(a, b, "chr1", resolution)
    fitted = time.perf_counter()
    fit_memory = _peak()
    regions = relocus.find_regions(pair, resamples=resamples)
    searched = time.perf_counter()

    # Every 10 kb bin is judged, by the place and the call of the locus that holds it.
    holders = np.arange(len(structure)) * fine_maps.RESOLUTION // resolution
    bins = np.flatnonzero(np.isin(holders, pair.bins))
    loci = np.searchsorted(pair.bins, holders[bins])
    true, placed, disparity = procrustes(structure[bins], pair.coordinates[0, loci])
    within = np.diff(bins // 10) == 0
    steps = (np.diff(each, axis=0)[within].ravel() for each in (true, placed))
    detail = f"{np.corrcoef(*steps)[0, 1]:.2f}" if resolution < 100_000 else "none"
    called = regions.searched[0].membership[loci] > 0
    moved = np.isin(bins, np.concatenate([[], *runs]))
    found = sum(called[np.isin(bins, run)].sum() > np.isin(bins, run).sum() / 2 for run in runs)
    outcome = f"{len(regions.table)} regions, global p {regions.global_p:.2f}"
    if runs:
        outcome = (
            f"{found} of {len(runs)}, Jaccard {(called & moved).sum() / (called | moved).sum():.2f}"
        )
    return [
        f"{len(pair.bins):,}",
        f"{fitted - started:.0f} s, {fit_memory}",
        f"{searched - fitted:.0f} s, {_peak()}",
        f"{disparity:.3f}",
        detail,
        outcome,
    ]


def fine():
    rng = np.random.default_rng(SEED)
    rows = []
    a, b, runs = fine_maps.truth(rng)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
    ):
        first, changed, same = (Path(folder, f"{name}.cool") for name in ("a", "b", "same"))
        for path, structure, side in (first, a, 0), (changed, b, 1), (same, a, 1):
            written = apart.submit(
                fine_maps.write_map, path, structure, fine_maps.DEPTHS[side], rng.spawn(1)[0]
            )
            print(f"{path.name}: {written.result():.0%} zeros", flush=True)
        for case, *arguments in (
            ("10 kb", changed, 10_000, a, runs, 1000),
            ("The same maps at 100 kb", changed, 100_000, a, runs, 1000),
            ("10 kb, nothing moved, 100 resamples", same, 10_000, a, [], 100),
        ):
            rows.append([case, *apart.submit(_analyse, first, *arguments).result()])
    header = ["Case", "Loci", "Reading and fit", "Regions", "Procrustes to the truth"]
    publish("benchmarks.md", "fine", [*header, "r of 10 kb steps", "Moves found"], rows)


if __name__ == "__main__":
    fine()
