"""False calls and power, for docs/validation.md. Seeded; needs ../shared.

python benchmarks/validation.py [TABLE ...]
"""

import itertools

import cases
import numpy as np
from cases import HIC, real_map
from pages import rewrite_named
from scipy.spatial import procrustes
from trials import (
    CHROMOSOMES,
    PRESETS,
    analyse,
    called,
    each,
    jaccard,
    rate,
    recovery,
    repeat,
    report,
    search,
)

import relocus
from relocus.simulate.chromosomes import pair_from_matrices


def _split(seed, share, distorted, preset):
    rng = np.random.default_rng([seed, round(100 * share), distorted])
    a, b = cases.split(real_map("IMR90", CHROMOSOMES[seed % 4]), share, rng, distorted)
    regions = analyse(a, b, seed, preset)
    if preset == "published":
        return len(regions.table) > 0
    p = regions.loci["p_counting"]
    return len(regions.table) > 0, *(np.mean(p <= level) for level in (0.5, 0.05, 0.001))


def splits():
    rows = []
    for share, distorted in (0.5, False), (0.95, False), (0.8, True):
        ours = repeat(_split, 60, share, distorted, "default")
        theirs = repeat(_split, 20, share, distorted, "published")
        case = f"{share * 100:.0f}/{100 - share * 100:.0f}"
        if distorted:
            case += ", bias and P(s) changed"
        shares = ", ".join(f"{100 * mean:.2g}%" for mean in ours[:, 1:].mean(axis=0))
        rows.append([case, rate(ours[:, 0]), shares, rate(theirs)])
    header = ["Split", "Any region", "`p_counting` under 0.5, 0.05, 0.001", "Published: any region"]
    report("splits", header, rows)


def _ligated(seed, share):
    rng = np.random.default_rng([seed, round(100 * share)])
    a, [b] = cases.split(real_map("GM12878", CHROMOSOMES[seed % 4]), 0.5, rng)
    regions = analyse(a, [cases.with_ligations(b, share, rng, evenly=seed // 4 % 2)], seed)
    is_said = any("B has more random ligations" in line for line in regions.pair.findings())
    return len(regions.table) > 0, is_said


def ligations():
    rows = [
        [f"{share:.0%}", *map(rate, repeat(_ligated, 16, share).T)] for share in (0.02, 0.05, 0.2)
    ]
    report("ligations", ["Random ligations in one map", "Any region", "Reported"], rows)


def _cultures(seed, replicates, in_contacts, move):
    rng = np.random.default_rng([seed, replicates, in_contacts, bool(move)])
    a, b, truth = cases.cultures(replicates, rng, move, in_contacts=in_contacts)
    regions = analyse(a, b, seed)
    return len(regions.table) > 0, jaccard(called(regions), truth)


def cultures():
    rows = []
    for replicates, in_contacts in itertools.product((2, 3), (False, True)):
        case = replicates, in_contacts
        name = f"{replicates} against {replicates}, {'contacts' if in_contacts else 'shapes'} vary"
        moves = [repeat(_cultures, 30, *case, size)[:, 1] for size in (0.5, 0.8)]
        rows.append([name, rate(repeat(_cultures, 60, *case, 0)[:, 0]), *map(recovery, moves)])
    header = ["Cultures", "Any region", "0.5 radii: found", "0.8 radii: found"]
    report("cultures", header, rows)


def _in_blocks(seed, case, blocks):
    rng = np.random.default_rng([seed, blocks])
    options = {"blocks": blocks, "seed": seed}
    if case == "planted":
        a, b, truth = cases.planted_on_halves("chr20", "run", cases.MOVE, rng)
        return jaccard(called(search(pair_from_matrices(a, b, **options))), truth)
    if case == "cultures":
        a, b, _ = cases.cultures(2, rng, n=600)
    else:
        a, b = cases.split(real_map("GM12878", "chr20"), 0.8, rng, distorted=True)
    regions = search(pair_from_matrices(a, b, **options))
    return len(regions.table) > 0


def blocks():
    maps = [[real_map(name, "chr3")] for name in ("IMR90", "GM12878")]
    rows = []
    full = pair_from_matrices(*maps)
    for size in 2, 5, 10:
        pair = pair_from_matrices(*maps, blocks=-(-len(maps[0][0]) // size))
        _, ours, theirs = np.intersect1d(pair.bins, full.bins, return_indices=True)
        few = -(-len(real_map("GM12878", "chr20")) // size)
        rows.append(
            [
                size,
                f"{procrustes(full.midpoint[theirs], pair.midpoint[ours])[2]:.3f}",
                f"{np.corrcoef(full.relocalization[theirs], pair.relocalization[ours])[0, 1]:.2f}",
                rate(repeat(_in_blocks, 20, "split", few)),
                rate(repeat(_in_blocks, 40, "cultures", few)),
                recovery(repeat(_in_blocks, 20, "planted", few)),
            ]
        )
    header = ["Bins to a block", "Procrustes to the full fit", "r of relocalization"]
    report(
        "blocks", [*header, "Splits: any region", "Cultures: any region", "Planted: found"], rows
    )


def _same_line(a, b, region=None, resolution=None, preset="default"):
    regions = search(relocus.reconstruct(a, b, region, resolution=resolution, preset=preset))
    return len(regions.table) > 0, regions.searched[0].q_of_locus.min()


def _fitted_alone(file):
    loci = relocus.reconstruct(file, file).loci
    return loci[["chrom", "start", "end"]].assign(x=loci["x_a"], y=loci["y_a"], z=loci["z_a"])


def _replicated(files):
    """List every way to put three or four of the files on two sides."""
    for sizes in (2, 1), (3, 1), (2, 2):
        for a in itertools.combinations(files, sizes[0]):
            for b in itertools.combinations([file for file in files if file not in a], sizes[1]):
                if len(a) > len(b) or a < b:
                    yield list(a), list(b)


def same_line():
    gm12878, hct116 = (
        sorted(HIC.glob(f"replicates/{line}_*_100kb.cool")) for line in ("GM12878", "HCT116")
    )
    finer = [sorted(HIC.glob(f"*/GM12878_*_{size}kb.cool")) for size in (50, 40)]
    genome = [HIC / f"genome/GM12878_{name}_2500kb.cool" for name in ("primary", "replicate")]
    enzymes = HIC / "genome/IMR90_2Mb.cool", HIC / "genome/IMR90_Dixon_HindIII_1Mb.cool"
    others = [f"chr{number}" for number in (*range(1, 21), "X")]
    kinds = {
        "GM12878, chr22, pairs": [*itertools.combinations(gm12878, 2), *finer],
        "HCT116, chr22, pairs": list(itertools.combinations(hct116, 2)),
        "Both, chr22, replicated designs": [*_replicated(gm12878), *_replicated(hct116)],
        "GM12878 at 2.5 Mb, each other chromosome": [(*genome, chrom) for chrom in others],
        "IMR90 with two enzymes at 2 Mb, each other chromosome": [
            (*enzymes, chrom, "2Mb") for chrom in others
        ],
        "Pooled cells of one type from two donors at 1 Mb, six chromosomes": [
            (*sorted(HIC.glob(f"single_cell/pseudobulk_{kind}_*.cool")), chrom)
            for kind in ("Astro", "MG", "ODC")
            for chrom in ("chr3", "chr5", "chr10", "chr14", "chr19", "chr20")
        ],
        "IMR90 with two enzymes at 1 Mb, six chromosomes": [
            (HIC / "IMR90.cool", enzymes[1], chrom, "1Mb") for chrom in CHROMOSOMES
        ],
    }
    rows = []
    for name, designs in kinds.items():
        ours = np.array(each(_same_line, designs))
        published = [(*design, None, None)[:4] for design in designs]
        theirs = np.array(each(_same_line, [(*design, "published") for design in published]))
        rows.append([name, rate(ours[:, 0]), f"{ours[:, 1].min():.2g}", rate(theirs[:, 0])])
    alone = [[_fitted_alone(file) for file in line] for line in (gm12878, hct116)]
    pairs = [two for line in alone for two in itertools.combinations(line, 2)]
    q = np.array([search(relocus.from_structures(*two)).global_p for two in pairs])
    rows.append(["Both, chr22, as structures fitted alone", rate(q <= 0.05), f"{q.min():.2g}", ""])
    report("same_line", ["Libraries", "Any region", "Least q", "Published: any region"], rows)


def _on_replicates(seed, shape, move):
    a, b, truth = cases.planted_on_replicates(shape, move, np.random.default_rng([seed, 1]))
    return jaccard(called(analyse(a, b, seed)), truth)


def _on_other_chromosomes(seed, shape, move):
    rng = np.random.default_rng([seed, 2])
    chrom = ("chr19", "chr20")[seed % 2]
    a, b, truth = cases.planted_on_halves(chrom, shape, move, rng)
    return jaccard(called(analyse(a, b, seed)), truth)


def planted():
    kinds = {
        "A run, by 0.15 radii": ("run", 0.15),
        "A run, by 0.3 radii": ("run", 0.3),
        "A ball, by 0.15 radii": ("ball", 0.15),
        "A ball, by 0.3 radii": ("ball", 0.3),
        "A run, given IMR90's contacts": ("run", None),
    }
    rows = []
    for name, case in kinds.items():
        runs = repeat(_on_replicates, 40, *case), repeat(_on_other_chromosomes, 20, *case)
        rows.append([name, *map(recovery, runs)])
    report("planted", ["Twelve loci", "chr22: found", "chr19 and chr20: found"], rows)


def _thinned(seed, chrom, preset, full):
    rng = np.random.default_rng(seed)
    a, b = (cases.thinned(real_map(name, chrom), 0.02, rng) for name in ("IMR90", "GM12878"))
    pair = pair_from_matrices([a], [b], seed=seed, preset=preset)
    _, here, there = np.intersect1d(pair.bins, full.bins, return_indices=True)
    sides = zip(pair.coordinates, full.coordinates, strict=True)
    return max(procrustes(thin[here], deep[there])[2] for thin, deep in sides)


def sparse():
    rows = []
    for chrom in ("chr20", "chr19", "chr21", "chr22"):
        row = [chrom]
        for preset in PRESETS:
            maps = [real_map("IMR90", chrom)], [real_map("GM12878", chrom)]
            misfit = repeat(_thinned, 30, chrom, preset, pair_from_matrices(*maps, preset=preset))
            row += [f"{np.median(misfit):.3f}", rate(misfit <= 0.05)]
        rows.append(row)
    header = ["Median disparity", "Within 0.05"]
    report("sparse", ["Chromosome", *header, *(f"Published: {h}" for h in header)], rows)


def _without_counts(seed, kind, move):
    if move:
        shape = ("run", "ball")[seed // 4 % 2]
        rng = np.random.default_rng(seed)
        a, b, truth = cases.planted_on_halves(CHROMOSOMES[seed % 4], shape, cases.MOVE, rng)
    else:
        matrix = real_map("IMR90", CHROMOSOMES[seed % 4])
        a, b = cases.split(matrix, 0.7, np.random.default_rng(seed))
        truth = []
    if kind == "Balanced values":
        pair = pair_from_matrices([cases.balanced(a[0])], [cases.balanced(b[0])], seed=seed)
    else:
        pair = cases.as_structures(pair_from_matrices(a, b, seed=seed))
    regions = search(pair, seed=seed)
    return len(regions.table) > 0, jaccard(called(regions), truth)


def without_counts():
    rows = [
        [
            kind,
            rate(repeat(_without_counts, 40, kind, False)[:, 0]),
            recovery(repeat(_without_counts, 24, kind, True)[:, 1]),
        ]
        for kind in ("Balanced values", "Ready-made structures")
    ]
    report("without_counts", ["Input", "Any region, 70/30 splits", "Planted moves found"], rows)


def _short(seed, n, move):
    rng = np.random.default_rng([seed, n])
    a, b, truth = cases.short_chromosome(n, rng, move)
    regions = analyse(a, b, seed)
    return len(regions.table) > 0, jaccard(called(regions), truth)


def short():
    rows = [
        [n, rate(repeat(_short, 100, n, 0)[:, 0]), recovery(repeat(_short, 40, n, 0.5)[:, 1])]
        for n in (40, 120)
    ]
    report("short", ["Bins", "Any region, nothing moved", "Move found"], rows)


if __name__ == "__main__":
    rewrite_named(
        same_line, planted, splits, ligations, cultures, without_counts, short, blocks, sparse
    )
