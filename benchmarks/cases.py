"""Maps with known answers, made from real ones or from a simulated polymer."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import relocus
from relocus.core.base.genome import parse_region
from relocus.core.model.bins import separations
from relocus.core.normalize.balance import balancing_weights
from relocus.core.normalize.distances import distances_of
from relocus.core.read.maps import open_map
from relocus.simulate.chromosomes import (
    contact_rates,
    moved,
    pair_from_matrices,
    polymer,
    sequence,
    smooth_field,
)
from relocus.simulate.cohort import Effects
from relocus.simulate.time_course import COURSES, time_course

HIC = Path(__file__).resolve().parents[2] / "shared" / "data" / "hic"
MAPS = HIC / "IMR90.cool", HIC / "GM12878.cool"
BNBC = HIC.parents[1] / "reference" / "bnbc"
SHEET = BNBC / "cohort" / "samples.tsv"
NULL = Effects(condition_move=0, condition_cells=0, qtls=0)
MOVED_LOCI = 12
MOVE = 0.3
DEPTH = 1.5e6


@cache
def real_map(name, chrom):
    file = open_map(HIC / f"{name}.cool")
    return file.read(parse_region(chrom, file.sizes, name), file.resolutions[0])


def thinned(matrix, share, rng):
    reads = rng.binomial(np.triu(matrix).astype(int), share)
    return reads + np.triu(reads, 1).T


def distortion(n, rng):
    """The share of reads to keep, for a coverage bias of each bin and a steeper decay."""
    bias = np.exp(-np.abs(rng.normal(0, 0.3, n)))
    return np.outer(bias, bias) * (1.0 + separations(np.arange(n))) ** -0.2


def split(matrix, share, rng, distorted=False):
    a = thinned(matrix, share, rng)
    b = matrix - a
    return [thinned(a, distortion(len(a), rng), rng) if distorted else a], [b]


def direction(rng):
    step = rng.normal(size=3)
    return step / np.linalg.norm(step)


def chosen_loci(structure, shape, rng, count=MOVED_LOCI):
    if shape == "run":
        return rng.integers(len(structure) - count) + np.arange(count)
    centre = structure[rng.integers(len(structure))]
    return np.argsort(np.linalg.norm(structure - centre, axis=1))[:count]


@cache
def _model(name, chrom):
    matrix = real_map(name, chrom)
    pair = pair_from_matrices([matrix], [matrix], exponent=0.25)
    origin = pair.origin
    targets = distances_of(pair.contacts, origin.settings).targets[0]
    return pair.bins, pair.midpoint, targets / origin.radius + np.eye(len(targets))


def planted_on_replicates(shape, move, rng):
    """Plant a move between GM12878's two deep libraries of chr22. See `_planted`."""
    names = [f"replicates/GM12878_{name}_chr22_100kb" for name in ("primary", "replicate")]
    a, b = (real_map(name, "chr22") for name in names)
    return _planted(a, b, "chr22", shape=shape, move=move, rng=rng)


def planted_on_halves(chrom, shape, move, rng):
    """Plant a move between random halves of GM12878's map. See `_planted`."""
    [a], [b] = split(real_map("GM12878", chrom), 0.5, rng)
    return _planted(a, b, chrom, shape=shape, move=move, rng=rng)


def _planted(a, b, chrom, *, shape, move, rng):
    """Thin two real maps to `DEPTH`, with 12 loci changed in B. Give the bins of those too.

    A move changes each contact's distance by as much as it changes the structure's, and contacts
    follow the distance to the power -4. With no ``move``, the loci get IMR90's contacts, which
    needs no model at all.
    """
    bins, structure, _ = _model("GM12878", chrom)
    loci = chosen_loci(structure, shape, rng)
    folds = _folds(chrom, moved(structure, loci, move * direction(rng))) if move else 1
    changed = _at_depth(b, folds, rng)
    if not move:
        other = _at_depth(real_map("IMR90", chrom), 1, rng)
        changed[bins[loci]] = other[bins[loci]]
        changed[:, bins[loci]] = other[:, bins[loci]]
    return [_at_depth(a, 1, rng)], [changed], bins[loci]


def _folds(chrom, shifted):
    """Give the change in each of GM12878's contacts if its structure became ``shifted``."""
    bins, structure, targets = _model("GM12878", chrom)
    stretch = 1 + (cdist(shifted, shifted) - cdist(structure, structure)) / targets
    folds = np.ones(real_map("GM12878", chrom).shape)
    folds[np.ix_(bins, bins)] = np.clip(stretch, 0.38, 2.66) ** -4  # at most 50-fold
    return folds


def planted_course(chrom, steps, rng):
    """Give five maps, each from its own reads of GM12878, and the bins of each timing's run."""
    bins, structure, _ = _model("GM12878", chrom)
    thirds = np.array_split(np.arange(len(bins)), len(COURSES))
    firsts = rng.permutation([rng.choice(third[5 : -MOVED_LOCI - 5]) for third in thirds])
    runs = {when: k + np.arange(MOVED_LOCI) for when, k in zip(COURSES, firsts, strict=True)}
    course = time_course(
        structure, {when: (runs[when], x) for when, x in zip(runs, steps, strict=True)}
    )
    left = real_map("GM12878", chrom)
    maps = []
    for k, shifted in enumerate(course):
        own = thinned(left, 1 / (len(course) - k), rng)
        left = left - own
        maps.append(_at_depth(own, _folds(chrom, shifted), rng))
    return maps, {when: bins[loci] for when, loci in runs.items()}


def _at_depth(matrix, folds, rng):
    """Thin a map to `DEPTH` times ``folds``. A pixel that needs more reads than it has is drawn."""
    upper = np.triu(matrix).astype(int)
    share = folds * DEPTH / upper.sum()
    kept = rng.binomial(upper, np.minimum(share, 1))
    reads = np.where(share <= 1, kept, rng.poisson(upper * share))
    return reads + np.triu(reads, 1).T


def with_ligations(matrix, share, rng, evenly):
    """Add ``share`` as many reads, evenly over the mappable bins or in proportion to coverage."""
    coverage = matrix.sum(axis=1)
    profile = coverage > 0 if evenly else coverage
    return matrix + sequence(np.outer(profile, profile), share * np.triu(matrix).sum(), rng)


def cultures(replicates, rng, move=0.0, n=300, variation=0.08, in_contacts=False):
    """Replicates of a simulated chromosome, each its own culture, and the bins moved in B.

    A culture bends the structure smoothly by ``variation`` radii or, ``in_contacts``, multiplies
    the map by a smooth random field. Depths differ up to threefold.
    """
    structure, _ = polymer(n, rng)
    loci = chosen_loci(structure, "run", rng)
    width = rng.uniform(3, 15)
    sides = structure, moved(structure, loci, move * direction(rng))

    def library(side):
        if in_contacts:
            patterns = smooth_field(n, width, rng, axes=12)
            field = patterns[:, :6] @ patterns[:, 6:].T
            rates = contact_rates(side) * np.exp(20 * variation * (field + field.T) / 2)
        else:
            rates = contact_rates(side + variation * smooth_field(n, width, rng))
        return sequence(rates, 5e6 * rng.uniform(0.5, 1.5), rng)

    a, b = ([library(side) for _ in range(replicates)] for side in sides)
    return a, b, loci


def balanced(matrix):
    """The map as a balancing program would store it."""
    coverage = np.triu(matrix, 2).sum(axis=0) + np.triu(matrix, 2).sum(axis=1)
    kept = np.flatnonzero(coverage > 0.25 * np.median(coverage[coverage > 0]))
    weights = np.zeros(len(matrix))
    weights[kept] = balancing_weights(matrix[np.ix_(kept, kept)], separations(kept))
    return matrix * np.outer(weights, weights)


def short_chromosome(n, rng, move):
    """A simulated chromosome of ``n`` bins at unequal depths, with a run of 5 moved in B."""
    structure, _ = polymer(n, rng)
    loci = rng.integers(n - 5) + np.arange(5)
    sides = (structure, 20_000), (moved(structure, loci, move * direction(rng)), 40_000)
    a, b = ([sequence(contact_rates(side), n * depth, rng)] for side, depth in sides)
    return a, b, loci


def as_structures(pair):
    """The pair without its maps, as if another program had made it."""
    loci = pair.loci[["chrom", "start", "end"]]
    a, b = (loci.assign(x=x, y=y, z=z) for x, y, z in pair.coordinates.transpose(0, 2, 1))
    return relocus.from_structures(a, b, align=False)
