"""What the validation scripts share: seeded runs on every core, and measures of their calls."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from pages import publish
from threadpoolctl import threadpool_limits

import relocus
from relocus.simulate.chromosomes import pair_from_matrices

PRESETS = ("default", "published")
CHROMOSOMES = ("chr21", "chr22", "chr19", "chr20", "chr10", "chr3")
report = partial(publish, "validation.md")


@cache
def _workers():
    return ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,))


def each(run, cases):
    """List ``run(*case)`` for every case."""
    return list(_workers().map(run, *zip(*cases, strict=True)))


def repeat(run, count, *arguments):
    """Give ``run(seed, *arguments)`` for ``count`` seeds, as an array with a row for each."""
    return np.array(each(run, [(seed, *arguments) for seed in range(count)]))


def search(pair, preset=None, **options):
    """Search quickly. Under the default test, neither of these settings changes a call."""
    is_published = (preset or (pair.origin.preset if pair.origin else "")) == "published"
    quick = {"rotations": 0} if is_published else {"rotations": 0, "resamples": 100}
    return relocus.find_regions(pair, preset=preset, **quick | options)


def analyse(a, b, seed, preset="default", **options):
    return search(pair_from_matrices(a, b, seed=seed, preset=preset), **options)


def called(regions):
    return set(regions.pair.bins[regions.searched[0].membership > 0])


def calls(regions):
    """Say of each locus, by its start, whether it is in a region."""
    return pd.Series(regions.searched[0].membership > 0, regions.pair.starts)


def kappa(first, second):
    """Give Cohen's kappa over the loci that two `calls` share."""
    first, second = first.align(second, join="inner")
    by_chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return 1.0 if by_chance == 1 else ((first == second).mean() - by_chance) / (1 - by_chance)


def jaccard(first, second):
    return len(set(first) & set(second)) / max(1, len(set(first) | set(second)))


def rate(hits):
    return f"{int(np.sum(hits))} of {len(hits)} ({np.mean(hits):.1%})"


def recovery(overlaps):
    return f"{np.mean(overlaps > 0):.0%}, Jaccard {np.median(overlaps):.2f}"
