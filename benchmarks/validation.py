"""Error rates, power and stability, for docs/validation.md. Seeded; needs ../shared.

python benchmarks/validation.py [TABLE ...]
"""

import itertools
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cases
import numpy as np
from cases import HIC, MAPS, real_map
from pages import publish, rewrite_named
from scipy.spatial import procrustes
from threadpoolctl import threadpool_limits

import relocus
from relocus.simulate.chromosomes import pair_from_matrices

PRESETS = ("default", "published")
CHROMOSOMES = ("chr21", "chr22", "chr19", "chr20", "chr10", "chr3")
report = partial(publish, "validation.md")


def repeat(run, count, *arguments):
    """``run(seed, *arguments)`` for ``count`` seeds, as an array with a row for each."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return np.array(list(pool.map(run, range(count), *([each] * count for each in arguments))))


def search(pair, **options):
    return relocus.find_regions(pair, rotations=0, **options)  # stability changes no call


def analyse(a, b, seed, preset="default", **options):
    return search(pair_from_matrices(a, b, seed=seed, preset=preset), **options)


def called(regions):
    return set(regions.pair.bins[regions.searched[0].membership > 0])


def jaccard(first, second):
    return len(set(first) & set(second)) / max(1, len(set(first) | set(second)))


def rate(hits):
    return f"{int(np.sum(hits))} of {len(hits)} ({np.mean(hits):.1%})"


def recovery(overlaps):
    return f"{np.mean(overlaps > 0):.0%}, Jaccard {np.median(overlaps):.2f}"


def _split(seed, share, distorted, preset):
    rng = np.random.default_rng([seed, round(100 * share), distorted])
    a, b = cases.split(real_map("IMR90", "chr21"), share, rng, distorted)
    regions = analyse(a, b, seed, preset, min_effect=0)
    return len(regions.table) > 0, regions.boxes["q"].min() <= 0.05, regions.global_p <= 0.05


def splits():
    rows = []
    for distorted, share in itertools.product((False, True), (0.5, 0.8, 0.95)):
        ours = repeat(_split, 200, share, distorted, "default")
        theirs = repeat(_split, 40, share, distorted, "published")
        case = f"{share * 100:.0f}/{100 - share * 100:.0f}" + ", bias and decay changed" * distorted
        rows.append([case, *map(rate, ours.T), rate(theirs[:, 0])])
    report(
        "splits",
        ["Split", "Any region", "Any box", "Global p <= 0.05", "Published: any region"],
        rows,
    )


def _cultures(seed, replicates, in_contacts, move, preset, test):
    rng = np.random.default_rng([seed, replicates, in_contacts, bool(move)])
    a, b, truth = cases.cultures(replicates, rng, move, in_contacts=in_contacts)
    regions = analyse(a, b, seed, preset, test=test, **{} if move else {"min_effect": 0})
    noise = np.median(regions.loci["noise"])
    return len(regions.table) > 0, regions.global_p <= 0.05, jaccard(called(regions), truth), noise


def cultures():
    rows = []
    for replicates, in_contacts in itertools.product((2, 3), (False, True)):
        case = replicates, in_contacts
        null = repeat(_cultures, 200, *case, 0, "default", "auto")
        moves = [repeat(_cultures, 30, *case, size, "default", "auto") for size in (0.5, 0.8)]
        pooled = repeat(_cultures, 20, *case, 0, "default", "reads")
        theirs = repeat(_cultures, 20, *case, 0, "published", "shuffle")
        rows.append(
            [
                f"{replicates} against {replicates}, {'contacts' if in_contacts else 'shape'} vary",
                f"{null[:, 3].mean() / pooled[:, 3].mean():.1f}",
                *map(rate, (null[:, 0], null[:, 1])),
                *(recovery(each[:, 2]) for each in moves),
                *map(rate, (pooled[:, 0], theirs[:, 0])),
            ]
        )
    header = ["Cultures", "Noise / counting noise", "Any region", "Global p <= 0.05"]
    header += ["0.5 radii: found", "0.8 radii: found"]
    report("cultures", [*header, "Reads test: any region", "Published: any region"], rows)


def _in_blocks(seed, case, blocks):
    rng = np.random.default_rng([seed, blocks])
    options = {"blocks": blocks, "seed": seed}
    if case == "planted":
        a, b, truth = cases.planted("GM12878", "chr20", "run", rng)
        return jaccard(called(search(pair_from_matrices(a, b, **options))), truth)
    if case == "cultures":
        a, b, _ = cases.cultures(2, rng, n=600)
    else:
        a, b = cases.split(real_map("GM12878", "chr20"), 0.8, rng, distorted=True)
    regions = search(pair_from_matrices(a, b, **options), min_effect=0, resamples=200)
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
                rate(repeat(_in_blocks, 60, "split", few)),
                rate(repeat(_in_blocks, 200, "cultures", few)),
                recovery(repeat(_in_blocks, 20, "planted", few)),
            ]
        )
    header = ["Bins to a block", "Procrustes to the full fit", "r of relocalization"]
    report(
        "blocks", [*header, "Splits: any region", "Cultures: any region", "Planted: found"], rows
    )


def same_line():
    files = sorted([*HIC.glob("replicates/*.cool"), *HIC.glob("sparse/*.cool")])
    rows = []
    for (line, size), group in itertools.groupby(sorted(files, key=_kind), _kind):
        if pairs := list(itertools.combinations(group, 2)):
            found = [[relocus.compare(a, b, preset=p) for a, b in pairs] for p in PRESETS]
            unfloored = [search(each.pair, min_effect=0).table["effect"] for each in found[0]]
            largest = max(max(effects, default=0) for effects in unfloored)
            counts = (rate([len(each.table) > 0 for each in results]) for results in found)
            rows.append([f"{line}, {size}", *counts, f"{largest:.3f}" if largest else "none"])
    header = ["Libraries", "Any region", "Published: any region", "Largest effect, floor off"]
    report("same_line", header, rows)


def _kind(path):
    return path.stem.split("_")[0], path.stem.split("_")[-1]


def cell_types():
    rows = []
    a, b = MAPS
    for chrom in CHROMOSOMES:
        row = [chrom]
        for preset in PRESETS:
            first, *others = (
                relocus.compare(*maps, chrom, seed=seed, preset=preset, rotations=0)
                for maps, seed in (((a, b), 0), ((a, b), 1), ((b, a), 0))
            )
            row.append(f"{len(first.table)} ({len(called(first)) / len(first.pair.bins):.0%})")
            row.append(", ".join(f"{jaccard(called(first), called(x)):.2f}" for x in others))
        rows.append(row)
    header = ["Regions (share of loci)", "Jaccard: other seed, swapped"]
    report("cell_types", ["Chromosome", *header, *(f"Published: {h}" for h in header)], rows)


def _case(seed, shape, harsh=False):
    rng = np.random.default_rng([seed, shape == "run", harsh])
    return cases.planted("GM12878", CHROMOSOMES[seed % 4], shape, rng, harsh)


def _planted(seed, shape, harsh, preset):
    a, b, truth = _case(seed, shape, harsh)
    regions = analyse(a, b, seed, preset)
    fitted = regions.pair.relocalization[np.isin(regions.pair.bins, truth)].mean()
    return jaccard(called(regions), truth), fitted


def planted():
    rows = []
    for harsh, shape in itertools.product((False, True), ("run", "ball")):
        ours = repeat(_planted, 80, shape, harsh, "default")
        theirs = repeat(_planted, 20, shape, harsh, "published")
        case = f"A {shape}" + ", neighbours' contacts hit hard" * harsh
        rows.append(
            [case, recovery(ours[:, 0]), f"{ours[:, 1].mean():.2f}", recovery(theirs[:, 0])]
        )
    report("planted", ["Moved loci", "Found", "Fitted move (radii)", "Published: found"], rows)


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
        a, b, truth = _case(seed, ("run", "ball")[seed // 4 % 2])
    else:
        matrix = real_map("IMR90", CHROMOSOMES[seed % 4])
        a, b = cases.split(matrix, 0.7, np.random.default_rng(seed))
        truth = []
    if kind == "Balanced values":
        pair = pair_from_matrices([cases.balanced(a[0])], [cases.balanced(b[0])], seed=seed)
    else:
        pair = cases.as_structures(pair_from_matrices(a, b, seed=seed))
    regions = search(pair, seed=seed, **{} if move else {"min_effect": 0})
    return len(regions.table) > 0, jaccard(called(regions), truth)


def surrogates():
    rows = [
        [
            kind,
            rate(repeat(_without_counts, 100, kind, False)[:, 0]),
            recovery(repeat(_without_counts, 40, kind, True)[:, 1]),
        ]
        for kind in ("Balanced values", "Ready-made structures")
    ]
    report("surrogates", ["Input", "Any region, 70/30 splits", "Planted moves found"], rows)


VARIANTS = (
    {},
    {"peel": 0.05},
    {"peel": 0.2},
    {"min_mass": 0.03},
    {"pasting": True},
    {"summary": "median"},
    {"summary": "quartile"},
    {"max_volume": 0.002},
    {"method": "scan"},
)


def _variants(seed):
    a, b, truth = _case(1000 + seed, ("run", "ball")[seed // 4 % 2])
    pair = pair_from_matrices(a, b, seed=seed)
    return [jaccard(called(search(pair, resamples=200, **each)), truth) for each in VARIANTS]


def search_settings():
    overlaps = repeat(_variants, 64).T
    pairs = [relocus.reconstruct(*MAPS, chrom) for chrom in CHROMOSOMES[:4]]
    rows = []
    for options, found in zip(VARIANTS, overlaps, strict=True):
        real = [search(pair, **options) for pair in pairs]
        shares = ", ".join(f"{len(called(each)) / len(each.pair.bins):.0%}" for each in real)
        name = ", ".join(f"`{key}={value!r}`" for key, value in options.items()) or "Default"
        rows.append([name, recovery(found), shares])
    header = ["Setting", "Planted moves found", "IMR90 against GM12878: loci of chr21, 22, 19, 20"]
    report("search_settings", header, rows)


def _scan(seed, n, move):
    rng = np.random.default_rng([seed, n])
    a, b, truth = cases.short_chromosome(n, rng, move)
    regions = analyse(a, b, seed, method="scan", **{} if move else {"min_effect": 0})
    return len(regions.table) > 0, jaccard(called(regions), truth)


def scan():
    rows = [
        [n, rate(repeat(_scan, 200, n, 0)[:, 0]), recovery(repeat(_scan, 40, n, 0.5)[:, 1])]
        for n in (40, 120)
    ]
    report("scan", ["Bins", "Any region, nothing moved", "Move found"], rows)


if __name__ == "__main__":
    rewrite_named(
        *(planted, splits, cultures, same_line, cell_types),
        *(sparse, blocks, surrogates, search_settings, scan),
    )
