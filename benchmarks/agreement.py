"""Whether calls come out the same next time, for docs/validation.md. Seeded; needs ../shared.

python benchmarks/agreement.py [TABLE ...]
"""

import itertools

import cases
import numpy as np
import pandas as pd
from cases import HIC, MAPS, real_map
from pages import rewrite_named
from trials import CHROMOSOMES, analyse, calls, each, kappa, rate, report, search

import relocus

CENTROMERES = {"chr19": 26.5, "chr20": 27.5, "chr10": 40.2, "chr3": 91.0}  # Mb, in hg19
RANGE = 6_000_000
DEPTHS = (1e6, 3e6, 12e6)


def _calls_of(a, b, region=None, preset="default", **options):
    return calls(search(relocus.reconstruct(a, b, region, preset=preset, **options)))


def _median_kappa(found):
    return f"{np.median([kappa(*two) for two in itertools.combinations(found, 2)]):.2f}"


def cell_lines():
    gm12878, hct116 = (
        sorted(HIC.glob(f"replicates/{line}_*_100kb.cool")) for line in ("GM12878", "HCT116")
    )
    pairs = list(itertools.product(gm12878, hct116))
    twos = (map(list, itertools.combinations(line, 2)) for line in (gm12878, hct116))
    kinds = {
        "One library against one": pairs,
        "Two against two": list(itertools.product(*twos)),
        "Published preset, one against one": [(a, b, None, "published") for a, b in pairs],
    }
    rows = []
    for name, designs in kinds.items():
        found = each(_calls_of, designs)
        shares = [one.mean() for one in found]
        empty = rate([not one.any() for one in found])
        rows.append([name, empty, f"{min(shares):.0%} to {max(shares):.0%}", _median_kappa(found)])
    header = ["GM12878 against HCT116", "No region", "Loci called", "Median kappa between them"]
    report("cell_lines", header, rows)


def _on_coarse_bins(fine, size):
    """Call a coarse bin if at least half of its fine loci are called."""
    return fine.groupby(fine.index // size * size).mean() >= 0.5


def _changes(chrom):
    pair = relocus.reconstruct(*MAPS, chrom)
    regions = search(pair)
    whole = calls(regions)
    found = {"Regions (loci called)": f"{len(regions.table)} ({whole.mean():.0%})"}
    strongest = pair.starts[pair.relocalization.argmax()]
    found["The locus that moved most is called"] = "yes" if whole[strongest] else "no"
    for size in 200_000, 500_000:
        coarse = _calls_of(*MAPS, chrom, resolution=size)
        found[f"At {size // 1000} kb"] = kappa(_on_coarse_bins(whole, size), coarse)
    found["An arm (the worse)"] = np.nan
    if centromere := CENTROMERES.get(chrom):
        arms = f"{chrom}:0-{centromere}Mb", f"{chrom}:{centromere * 1e6:.0f}-{pair.ends[-1]}"
        found["An arm (the worse)"] = min(kappa(whole, _calls_of(*MAPS, arm)) for arm in arms)
    starts = np.quantile(pair.starts, (0.1, 0.3, 0.55, 0.75), method="lower")
    ranges = [f"{chrom}:{start}-{start + RANGE}" for start in starts]
    kappas = [kappa(whole, _calls_of(*MAPS, text)) for text in ranges]
    found["A 6 Mb range (median of 4)"] = np.median(kappas)
    masked = pd.DataFrame({"chrom": [chrom], "start": strongest, "end": strongest + 100_000})
    found["That locus masked"] = kappa(whole, _calls_of(*MAPS, chrom, exclude=masked))
    found["Other axes"] = kappa(whole, calls(search(relocus.rotate(pair, "random"))))
    found["Another seed, and swapped"] = kappa(whole, _calls_of(*MAPS[::-1], chrom, seed=1))
    a, b = (real_map(name, chrom) for name in ("IMR90", "GM12878"))
    found["IMR90 balanced"] = kappa(whole, calls(analyse([cases.balanced(a)], [b], 0)))
    return found


def changes():
    table = pd.DataFrame(each(_changes, [(chrom,) for chrom in CHROMOSOMES]), CHROMOSOMES)
    rows = []
    for name, values in table.items():
        if values.dtype == float:
            values = values.map("{:.2f}".format).replace("nan", "")
        rows.append([name, *values])
    report("changes", ["IMR90 against GM12878", *CHROMOSOMES], rows)


def _at_depths(chrom):
    """Thin each map step by step, so that a shallower one is part of a deeper one."""
    rng = np.random.default_rng(0)
    maps = [real_map(name, chrom) for name in ("IMR90", "GM12878")]
    found = []
    for depth in reversed(DEPTHS):
        maps = [cases.thinned(one, min(1, depth / np.triu(one).sum()), rng) for one in maps]
        found.insert(0, calls(analyse(maps[:1], maps[1:], 0)))
    steps = (lower.align(higher, join="inner") for lower, higher in itertools.pairwise(found))
    kept = ", ".join(f"{higher[lower].mean():.0%}" for lower, higher in steps)
    return [chrom, ", ".join(str(one.sum()) for one in found), kept]


def depth():
    rows = each(_at_depths, [(chrom,) for chrom in CHROMOSOMES])
    header = ["Chromosome", "Loci called at 1, 3 and 12 million reads", "Kept at the next depth"]
    report("depth", header, rows)


if __name__ == "__main__":
    rewrite_named(cell_lines, changes, depth)
