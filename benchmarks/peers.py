"""Relocus beside other programs that do the same step, on the same input."""

import os
import warnings
from functools import cache

import cooler
import numpy as np
import pandas as pd
from cases import HIC, MAPS
from measure import duration, ratio, scratch, sized, timed
from scipy.spatial.distance import pdist, squareform

import relocus
from relocus.core import joint_mds, prim, shuffle_test
from relocus.core.base.genome import Interval
from relocus.core.features.compartments import find_compartments
from relocus.core.model.bins import separations
from relocus.core.normalize.balance import balancing_weights, coverage_weights
from relocus.core.normalize.distances import distances_of
from relocus.core.read.maps import open_map

REGIONS = sized(("chr21", "chr3:0-75.5Mb", "chr10", "chr3"), ("chr21",))
CHROMOSOMES = sized(("chr21", "chr10", "chr3"), ("chr21",))
RESOLUTION = 100_000


def stress(pair, targets):
    misses = (pdist(x) - squareform(d, checks=False) for x, d in zip(pair, targets, strict=True))
    penalty = 0.05 * len(pair[0]) * np.square(pair[0] - pair[1]).sum()
    return sum(np.square(miss).sum() for miss in misses) + penalty


def published_distances(region):
    pair = relocus.reconstruct(*MAPS, region, preset="published")
    distances = distances_of(pair.contacts, pair.origin.settings)
    return tuple((d + d.T) / 2 for d in distances.targets)


def _alias_joblib():
    import sys

    import joblib

    sys.modules["sklearn.externals.joblib"] = joblib


def multimds(targets):
    """Its median seconds and stresses, with its default four starts on every core."""
    import joblib

    _alias_joblib()
    from multimds.joint_mds import Joint_MDS

    def fit(seed, targets):
        states = {f"random_state{k}": np.random.RandomState(2 * seed + k) for k in (1, 2)}
        model = Joint_MDS(3, p=0.05, dissimilarity="precomputed", n_jobs=os.cpu_count(), **states)
        return model.fit_transform(*targets)

    with joblib.parallel_config("loky", initializer=_alias_joblib):
        fit(0, [d[:30, :30] for d in targets])  # its workers' start-up is not timed
        seconds, fits = timed(lambda seed: fit(seed, targets), 3 if len(targets[0]) < 1000 else 1)
    return seconds, [stress(pair, targets) for pair in fits]


def joint_fit():
    rows = []
    for region in REGIONS:
        targets = published_distances(region)
        theirs, their_stresses = multimds(targets)
        joint_mds(*targets)
        ours, fits = timed(lambda seed, d=targets: joint_mds(*d, seed=seed), 15)
        excess = max(stress(fit.coordinates, targets) for fit in fits) / min(their_stresses) - 1
        times = duration(ours), duration(theirs), ratio(theirs, ours)
        rows.append([region, f"{len(targets[0]):,}", *times, f"{excess:+.3%}"])
    header = ["Region", "Bins", "Relocus", "multimds", "Ratio", "Our worst stress against its best"]
    return header, rows


def boxes():
    from ema_workbench.analysis.prim import Prim
    from ema_workbench.analysis.scenario_discovery_util import RuleInductionType

    rows = []
    for n in sized((331, 829, 2360), (331,)):
        data = np.loadtxt(HIC.parents[1] / f"reference/prim/input_n{n}.tsv", skiprows=1)
        points = data[:, :3]
        response = data[:, 3]
        options = {"peel_alpha": 0.1, "mass_min": 6 / n, "mode": RuleInductionType.REGRESSION}
        peers = [
            Prim(pd.DataFrame(points, columns=list("xyz")), response, 0, **options)
            for _ in range(5)
        ]
        theirs, _ = timed(lambda k, peers=peers: peers[k].find_box(), len(peers))
        shuffle_test(points, response, n_permutations=19), prim(points, response)  # compiling
        whole, found = timed(lambda _, x=points, y=response: prim(x, y), 51)
        ours = whole / found[0].n_boxes  # the boxes that are merged away are not counted
        shuffles, _ = timed(lambda seed, x=points, y=response: shuffle_test(x, y, seed=seed))
        times = f"{ours * 1e6:.0f} us", duration(theirs), ratio(theirs, ours)
        rows.append([f"{n:,}", *times, duration(shuffles)])
    return ["Loci", "Relocus, per box", "ema_workbench", "Ratio", "1,000 shuffles"], rows


@cache
def _own_cooler(source, chrom):
    """One chromosome of a map as a file of its own, balanced by cooler with its defaults."""
    whole = cooler.Cooler(str(source))
    path = str(scratch(f"{source.stem}_{chrom}.cool"))
    pixels = whole.pixels().fetch(chrom)
    first = whole.offset(chrom)
    pixels[["bin1_id", "bin2_id"]] -= first
    bins = whole.bins().fetch(chrom)[["chrom", "start", "end"]].astype({"chrom": str})
    cooler.create_cooler(path, bins.reset_index(drop=True), pixels)
    cooler.balance_cooler(cooler.Cooler(path), store=True)
    own = cooler.Cooler(path)
    return own, own.bins()["weight"][:].to_numpy()


def _read(own, bins):
    region = Interval(own.chromnames[0], 0, int(own.chromsizes.iloc[0]))
    return open_map(own.filename).read(region, RESOLUTION)[np.ix_(bins, bins)]


def _balancing(chrom):
    with warnings.catch_warnings(action="ignore"):
        from iced.normalization import ICE_normalization

    own, weights = _own_cooler(MAPS[1], chrom)
    bins = np.flatnonzero(np.isfinite(weights))
    separation = separations(bins)
    ours, (found, *_) = timed(lambda _: balancing_weights(_read(own, bins), separation), 5)
    default, _ = timed(lambda _: coverage_weights(_read(own, bins), separation), 5)
    theirs, _ = timed(lambda _: cooler.balance_cooler(own), 3)
    iced, _ = timed(lambda _: ICE_normalization(_read(own, bins) * (separation >= 2)), 3)
    off = np.abs(found / weights[bins] / np.median(found / weights[bins]) - 1).max()
    times = map(duration, (default, ours, theirs, iced))
    return [chrom, f"{len(bins):,}", *times, ratio(min(theirs, iced), ours), f"{off:.2%}"]


def balancing():
    header = ["Chromosome", "Bins", "Relocus, default", "Relocus, ICE", "cooler", "iced"]
    header += ["The faster peer against our ICE", "Largest difference from cooler's weights"]
    return header, [*map(_balancing, CHROMOSOMES)]


def _compartments(chrom):
    from cooltools import eigs_cis

    files, weights = zip(*(_own_cooler(source, chrom) for source in MAPS), strict=True)
    bins = np.flatnonzero(np.isfinite(weights).all(axis=0))
    ours, (found, *_) = timed(
        lambda _: find_compartments([_read(own, bins) for own in files], bins, RESOLUTION), 5
    )
    theirs, (tables, *_) = timed(lambda _: [eigs_cis(own)[1].iloc[bins] for own in files], 3)
    alike = (
        table[["E1", "E2", "E3"]].corrwith(pd.Series(scores, table.index)).abs()
        for table, scores in zip(tables, found.scores, strict=True)
    )
    agreement = ", ".join(f"{each.max():.2f} ({each.idxmax()})" for each in alike)
    return [
        chrom,
        f"{len(bins):,}",
        duration(ours),
        duration(theirs),
        ratio(theirs, ours),
        agreement,
    ]


def compartments():
    header = [
        "Chromosome",
        "Bins",
        "Relocus",
        "cooltools",
        "Ratio",
        "Correlation in IMR90, GM12878",
    ]
    return header, [*map(_compartments, CHROMOSOMES)]
