"""Saved results to time later steps on. Each is made once in a run."""

import numpy as np
import pandas as pd
from cases import MAPS, direction
from measure import scratch, sized

import relocus
from relocus.simulate import chromosomes as simulate

FINE_LOCI = sized(25_000, 1000)
_GENOME = np.linspace(*sized((2200, 480, 23), (200, 100, 2))).astype(int)  # loci at 100 kb


def _structures(chrom, n, resolution, rng):
    """Two noisy structures, between which twenty runs of loci moved, or fewer on a short one."""
    a = b = simulate.polymer(n, rng)[0]
    for start in np.linspace(n / 20, n * 0.9, min(20, 1 + n // 400)).astype(int):
        b = simulate.moved(b, start + np.arange(max(12, n // 500)), 0.6 * direction(rng))
    b = b + 0.03 * simulate.smooth_field(n, 3, rng) + rng.normal(0, 0.02, b.shape)
    starts = np.arange(n) * resolution
    bins = pd.DataFrame({"chrom": chrom, "start": starts, "end": starts + resolution})
    return [bins.assign(x=x, y=y, z=z) for x, y, z in (a.T, b.T)]


def _simulated(sizes, resolution):
    """With the fewest resamples that can call a region: the search is not what is timed."""
    rng = np.random.default_rng(0)
    names = [f"chr{k}" for k in [*range(1, 23), "X"]]
    sides = (_structures(name, n, resolution, rng) for name, n in zip(names, sizes, strict=False))
    a, b = map(pd.concat, zip(*sides, strict=True))
    return relocus.compare_structures(a, b, resamples=19 if len(sizes) == 1 else 39, rotations=0)


_MAKERS = {
    "chr21": lambda: relocus.compare(*MAPS, "chr21"),
    "chr3": lambda: relocus.compare(*MAPS, sized("chr3", "chr22"), resamples=199, rotations=0),
    "genome": lambda: _simulated(_GENOME, 100_000),
    "fine": lambda: _simulated([FINE_LOCI], 10_000),
}


def saved(name):
    path = scratch(f"{name}.relocus")
    return path if path.exists() else relocus.save(_MAKERS[name](), path)
