"""Simulated libraries with a planted move, and measures of what is called in them."""

import numpy as np

import relocus
from relocus.simulate.chromosomes import contact_rates, moved, pair_from_matrices, sequence

RUN = np.arange(70, 82)


def sideways(structure, loci, length):
    step = np.cross(structure[loci].mean(axis=0), [0, 0, 1])
    return moved(structure, loci, length * step / np.linalg.norm(step))


def library(structure, rng, depth=4e6):
    return sequence(contact_rates(structure), depth, rng)


def search(a, b, **options):
    pair = pair_from_matrices(a, b, starts=8)
    return relocus.find_regions(pair, **{"resamples": 100, "rotations": 0} | options)


def called(regions):
    loci = regions.loci
    return set(loci["start"][loci["region"].notna()] // 100_000)


def jaccard(first, second):
    return len(set(first) & set(second)) / len(set(first) | set(second))
