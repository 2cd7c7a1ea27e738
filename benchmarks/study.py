"""Check studies on real maps, and rewrite their table: python benchmarks/study.py [table ...]"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from cases import HIC, direction, planted_course, real_map, thinned
from pages import SMOKE, publish, rewrite_named
from scipy.spatial.distance import cdist, pdist
from trials import calls, each, kappa, repeat, report

import relocus
from relocus.simulate.time_course import COURSES, write_study

QUICK = {"resamples": 19, "rotations": 0}  # neither changes a call
CELLS = HIC / "single_cell"
SCOOL = CELLS / "Lee2019_chr11_chr17_1Mb.scool"
RUNS = 2 if SMOKE else 60
SHARES = (0, 0.25, 0.5, 0.75, 1)


def study_of(maps, *, timed=True, **options):
    columns = {"condition": [f"t{k}" for k in range(len(maps))]}
    if timed:
        columns["time"] = range(len(maps))
    with tempfile.TemporaryDirectory() as folder:
        return relocus.study(write_study(Path(folder), maps, **columns), **QUICK | options)


def _split_library(seed):
    """Deal one library's reads into 3 to 8 conditions, whose depths differ up to fourfold."""
    rng = np.random.default_rng(seed)
    left = real_map(("GM12878", "IMR90")[seed // 2 % 2], ("chr21", "chr22")[seed % 2])
    shares = rng.uniform(1, 4, 3 + seed // 4 % 6)
    maps = []
    for k, share in enumerate(shares):
        maps.append(thinned(left, share / shares[k:].sum(), rng))
        left = left - maps[-1]
    study = study_of(maps, timed=rng.random() < 0.5)
    counting = [test.loci["p_counting"] for test in study.frames[0].tests[1:]]
    return len(study.table) > 0, np.mean(np.array(counting) < 0.05)


def _split_cells(seed):
    """Deal the cells of one type into 2 to 4 conditions, with their donors in every other run."""
    rng = np.random.default_rng([2, seed])  # not the splits that any constant was set on
    cells = pd.read_csv(CELLS / "cells.tsv", sep="\t")
    cells = cells[cells["cell_type"] == ("Astro", "MG")[seed // 2 % 2]]
    cells = cells.assign(condition=rng.permutation(len(cells)) % (2 + seed % 3))
    columns = ["cell", "condition", "donor"][: 2 + seed % 2]
    study = relocus.study(cells[columns], scool=SCOOL, **QUICK)
    tests = [test for frame in study.frames for test in frame.tests if any(test.contrast.weights)]
    counting = np.concatenate([test.loci["p_counting"] for test in tests])
    return len(study.table) > 0, np.mean(counting < 0.05)


def _mixture(chrom):
    """Replace IMR90's reads by GM12878's in four steps, with no read used twice."""
    rng = np.random.default_rng(0)
    left = [real_map(name, chrom) for name in ("IMR90", "GM12878")]
    depth = left[0].sum() / sum(SHARES)
    maps = []
    for share in SHARES:
        wanted = zip(left, (1 - share, share), strict=True)
        parts = [thinned(own, min(1, depth * x / max(own.sum(), 1)), rng) for own, x in wanted]
        left = [own - part for own, part in zip(left, parts, strict=True)]
        maps.append(sum(parts))
    study = study_of(maps)
    places = study.frames[0].structures.coordinates
    whole = places[-1] - places[0]
    length = np.linalg.norm(whole, axis=1)
    strongest = length >= np.quantile(length, 0.8)
    forward = [np.vecdot(after - before, whole) > 0 for before, after in pairwise(places)]
    ends = study_of([maps[0], maps[-1]]).contrast()
    return np.all(forward, axis=0)[strongest].mean(), kappa(calls(study.contrast()), calls(ends))


def _planted(seed):
    """Say of each planted move whether it is found, and whether its timing is right."""
    rng = np.random.default_rng(seed)
    steps = [0.3 * direction(rng) for _ in COURSES]
    maps, runs = planted_course(("chr21", "chr22", "chr20")[seed % 3], steps, rng)
    study = study_of(maps)
    numbers = study.frames[0].bins.numbers
    outcomes = []
    for timing, bins in runs.items():
        shares = [np.isin(bins, numbers[region.loci]).mean() for region in study.found]
        is_first = (study.table["contrast"] == study.tests[0]).to_numpy()
        best = np.argmax(np.where(is_first, shares, 0)) if study.found else None
        found = best is not None and is_first[best] and shares[best] >= 0.5
        outcomes.append((found, found and study.table["timing"][best] == timing))
    return outcomes


def _cell_types():
    files = sorted(CELLS.glob("pseudobulk_*.cool"))
    rows = [(path.stem, path, *path.stem.split("_")[1:3]) for path in files]
    pooled = pd.DataFrame(rows, columns=["sample", "path", "condition", "individual"])
    studies = (
        relocus.study(pooled, **QUICK),
        relocus.study(CELLS / "cells.tsv", scool=SCOOL, **QUICK),
    )
    return [study.verdict().removesuffix(".") for study in studies]


def _lobes():
    """Give the cut that best parts each X into two lobes, and their distance over their size."""
    haplotypes = {name: HIC / "allelic" / f"Patski_chrX_1Mb_{name}.cool" for name in ("aa", "bb")}
    frame = relocus.study(haplotypes, **QUICK).frames[0]
    starts = frame.bins.starts
    cuts = np.arange(len(starts) // 5, 4 * len(starts) // 5)
    found = []
    for places in frame.structures.coordinates:
        sides = [(places[:cut], places[cut:]) for cut in cuts]
        ratios = [cdist(a, b).mean() / np.append(pdist(a), pdist(b)).mean() for a, b in sides]
        found.append((starts[cuts[np.argmax(ratios)]] / 1e6, max(ratios)))
    return found


def studies():
    rows = []
    for name, run in (
        ("One library in 3 to 8", _split_library),
        ("One cell type in 2 to 4", _split_cells),
    ):
        called, under = repeat(run, RUNS).T
        said = f"A region in {called.sum():.0f} of {RUNS} runs; {under.mean():.1%} of p under 0.05"
        rows.append([f"{name} conditions, at random", f"{said} by resampling alone"])
    chroms = ("chr21",) if SMOKE else ("chr19", "chr20", "chr21", "chr22")
    steady, kappas = np.array(each(_mixture, [(chrom,) for chrom in chroms])).T
    rows.append([
        f"IMR90's reads replaced by GM12878's in four steps, on {len(chroms)} chromosomes",
        f"Of the strongest fifth of loci, {steady.min():.0%} to {steady.max():.0%} advance at "
        f"every step. The ends agree with their own comparison at kappa {kappas.min():.2f} to "
        f"{kappas.max():.2f}",
    ])  # fmt: skip
    outcomes = repeat(_planted, RUNS // 2)
    for timing, (found, timed) in zip(COURSES, outcomes.sum(axis=0), strict=True):
        said = f"{found} of {len(outcomes)} found; {timed} with the right timing"
        rows.append([f"12 loci of GM12878 moved by 0.3 radii, {timing}", said])
    pooled, cells = _cell_types()
    rows.append(["Three cortical cell types, pooled for each of two donors", pooled])
    rows.append(["200 cells of two of those types, on chr11 and chr17", cells])
    for name, (place, ratio) in zip(("inactive", "active"), _lobes(), strict=True):
        said = f"It parts best at {place:.0f} Mb; distances across are {ratio:.2f} of those within"
        rows.append([f"The {name} X of Patski cells", said])
    report("studies", ["Case", "Result"], rows)


def poor_library():
    """Set GM12878 against IMR90 and against other reads of its own, which are ever poorer."""
    rng = np.random.default_rng(0)
    whole, imr90 = (real_map(name, "chr22") for name in ("GM12878", "IMR90"))
    good = thinned(whole, imr90.sum() / whole.sum(), rng)
    left = whole - good
    at_random = np.outer(good.sum(axis=0), good.sum(axis=0)) / good.sum()
    cases = {
        "As good": (1, 0),
        "A twentieth of the reads": (0.05, 0),
        "A hundredth of the reads": (0.01, 0),
        "20% random ligations": (0.8, 0.2),
        "50% random ligations": (0.5, 0.5),
    }
    rows = []
    for name, (share, ligations) in cases.items():
        added = np.triu(rng.poisson(ligations * at_random), 1)
        third = thinned(left, share * good.sum() / left.sum(), rng) + added + added.T
        study = study_of([good, imr90, third], timed=False)
        real, false = map(study.contrast, study.contrasts)
        effect = f"{real.loci['effect'].mean():.2f}"
        rows.append([name, f"{calls(real).mean():.0%}", effect, f"{calls(false).mean():.0%}"])
    header = ["The third map", "Loci called in IMR90", "Mean effect", "Called in the third"]
    publish("study.md", "poor", header, rows)


if __name__ == "__main__":
    rewrite_named(studies, poor_library)
