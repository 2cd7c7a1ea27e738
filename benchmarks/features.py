"""The checks of exponent, FISH, compartments, marks, gene tables, categories and hotspots.

python benchmarks/features.py [TABLE ...]     (seeded; needs ../shared)
"""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from cases import HIC, MAPS, chosen_loci
from pages import publish, rewrite_named
from trials import CHROMOSOMES, PRESETS, called, jaccard, rate, recovery, repeat, report

import relocus
from relocus.core.features.genes import mean_of_genes, touching, whole_genes
from relocus.core.features.marks import shifted_test
from relocus.core.model.gene_tables import GeneTable
from relocus.core.read.categories import read_categories
from relocus.core.read.tracks import TrackFile
from relocus.results.fish_findings import fish_rows
from relocus.results.whereabouts import loci_of_regions
from relocus.simulate.chromosomes import smooth_field

DATA = HIC.parent
MARKS = {
    "H3K27ac": ("E017-H3K27ac.narrowPeak", "wgEncodeBroadHistoneGm12878H3k27acStdPk.broadPeak"),
    "H3K4me3": ("E017-H3K4me3.narrowPeak", "wgEncodeBroadHistoneGm12878H3k04me3StdPkV2.broadPeak"),
    "CTCF": (
        "wgEncodeAwgTfbsSydhImr90CtcfbIggrabUniPk.narrowPeak",
        "wgEncodeAwgTfbsBroadGm12878CtcfUniPk.narrowPeak",
    ),
}


@cache
def real_pair(chrom, **options):
    return relocus.reconstruct(*MAPS, chrom, **options)


def exponent():
    curves = [real_pair(chrom, exponent="auto").origin.exponent_curve for chrom in CHROMOSOMES]
    scores = np.array([curve["agreement"] for curve in curves])
    named = zip([*CHROMOSOMES, "Mean"], [*scores, scores.mean(axis=0)], strict=True)
    rows = [[name, *(f"{score:.3f}" for score in row)] for name, row in named]
    report("exponent", ["Exponent", *curves[0]["exponent"]], rows)


def fish():
    rows = []
    for chrom in CHROMOSOMES[:2]:
        for preset in PRESETS:
            traces = DATA / f"fish/wang2016_IMR90_{chrom}_traces.csv"
            fit = relocus.compare_fish(real_pair(chrom, preset=preset), traces)
            cells = fish_rows(fit.agreement, fit.pair.labels)
            rows.append(
                [f"{chrom}, {preset}", *(f"{c[1]}; {c[3]}" for c in cells), fit.agreement.better]
            )
    report("fish", ["Wang 2016", "IMR90", "GM12878", "Straight line", "Better"], rows)


def fish_same_line():
    traces = DATA / "fish/wang2016_IMR90_chr22_traces.csv"
    rows = []
    for line in "GM12878", "HCT116":
        files = combinations(sorted(HIC.glob(f"replicates/{line}*100kb.cool")), 2)
        fits = [
            relocus.compare_fish(relocus.reconstruct(*pair), traces).agreement for pair in files
        ]
        lead = max(np.ptp(fit.correlations[0, :2]) for fit in fits)
        rows.append([line, f"{lead:.3f}", rate([fit.better is not None for fit in fits])])
    report("fish_same_line", ["Libraries", "Largest lead", "One is said to fit better"], rows)


def compartments():
    published = TrackFile(DATA / "tracks/GSE63525_GM12878_subcompartments.bed.gz")
    rows = []
    for chrom in CHROMOSOMES:
        pair = relocus.rotate(real_pair(chrom), orient=DATA / "tracks/hg19.cg.20k.txt")
        truth = published.on_bins(chrom, pair.starts, pair.ends)
        scores = pair.compartments.scores[1]
        # Its score is 2 and 1 for A1 and A2, -1 for B1, and lower for the other kinds of B.
        labelled = np.abs(truth) >= 1
        agrees = np.sign(scores) == np.sign(truth)
        signs = (f"{agrees[each].mean():.0%}" for each in (labelled, labelled & (truth != -1)))
        a, b, share = pair.compartment_report().values()
        rows.append([chrom, *signs, f"{a:.2f}, {b:.2f}", f"{share:.0%}"])
    header = [
        "Sign agrees",
        "Without B1",
        "Longest axis against scores",
        "Movement on the axis",
    ]
    report("compartments", ["Chromosome", *header], rows)


def marks():
    files = {name: [DATA / f"tracks/{side}.gz" for side in sides] for name, sides in MARKS.items()}
    searched = relocus.find_regions([*map(real_pair, CHROMOSOMES)], resamples=19, rotations=0)
    pairs = relocus.annotate(searched, marks=files).pairs
    rng = np.random.default_rng(0)
    rows = []
    for k, name in enumerate(MARKS):
        for shape in "run", "ball":
            tests = []
            for pair in pairs:
                change = pair.tracks[k].change
                for size in rng.integers(5, 31, 500):
                    loci = chosen_loci(pair.midpoint, shape, rng, size)
                    tests.append(shifted_test(change, loci)[1])
            shares = (f"{np.mean(np.array(tests) <= level):.2%}" for level in (0.05, 0.01, 0.001))
            rows.append([f"{name}, {shape}s", *shares])
    report("marks", ["Random regions", "p <= 0.05", "p <= 0.01", "p <= 0.001"], rows)


def gene_tables():
    """Give the real genes values at random, alone or shared with their neighbours."""
    searched = relocus.find_regions([*map(real_pair, CHROMOSOMES)], resamples=19, rotations=0)
    searched = relocus.annotate(searched, genes=DATA / "tracks/hg19.RefSeq.sorted.bed.gz")
    rng = np.random.default_rng(0)
    rows = []
    for name, reach in ("Independent genes", 0), ("Neighbouring genes alike", 5):
        null, planted = [], []
        for frame in searched.analysis.frames:
            genes = whole_genes(frame.annotations.genes)
            for loci in [*loci_of_regions(frame).values()] * 10:
                values = rng.standard_t(4, len(genes)) / 2**0.5
                if reach:
                    values = (values + smooth_field(len(genes), reach, rng, axes=1)[:, 0]) / 2**0.5
                inside = touching(frame.bins.starts[loci], frame.bins.ends[loci], genes)[0]
                for tests, shift in (null, 0), (planted, 1):
                    shifted = genes.assign(value=values + shift * genes.index.isin(inside))
                    table = GeneTable("", "", shifted, {}, mean_of_genes(frame.bins, shifted))
                    tests.append(shifted_test(table.ranked, loci)[1])
        power = _shares(planted)[1]
        rows.append([name, *_shares(null), power])
    header = ["Values", "Tests", "p <= 0.05", "p <= 0.01", "p <= 0.001", "Shifted: p <= 0.05"]
    publish("genes.md", "gene_tables", header, rows)


def _shares(tests):
    p = np.array(tests)[np.isfinite(tests)]
    return [f"{len(p):,}", *(f"{np.mean(p <= level):.2%}" for level in (0.05, 0.01, 0.001))]


def categories():
    """Lay the subcompartments of other, longer chromosomes under the real regions."""
    searched = relocus.find_regions([*map(real_pair, CHROMOSOMES)], resamples=19, rotations=0)
    file = DATA / "tracks/GSE63525_GM12878_subcompartments.bed.gz"
    real = read_categories(file).rows[["chrom", "start", "end", "label"]]
    rng = np.random.default_rng(0)
    tables = []
    for _ in range(40):
        parts = []
        for pair in searched.pairs:
            other = real[real["chrom"] == rng.choice(["chr1", "chr2"])]
            offset = rng.integers((other["end"].max() - pair.ends[-1]) // 10**5) * 10**5
            places = (other[["start", "end"]] - offset).clip(0, pair.ends[-1])
            parts.append(other.assign(chrom=pair.chrom, **places).query("start < end"))
        tables.append(relocus.annotate(searched, categories=pd.concat(parts)).overlaps)
    null = pd.concat(tables)
    rows = [
        ["All regions together", *_shares(null["p"][null["region"].isna()])],
        ["Each region", *_shares(null["p"][null["region"].notna()])],
    ]
    header = ["Unrelated labels", "Tests", "p <= 0.05", "p <= 0.01", "p <= 0.001"]
    publish("genes.md", "categories", header, rows)


def _hotspot(seed, skewed, height):
    pair = real_pair(CHROMOSOMES[seed % 4])
    rng = np.random.default_rng([seed, skewed, bool(height)])
    n = len(pair.starts)
    loci = chosen_loci(pair.midpoint, "ball", rng)
    values = (smooth_field(n, 3, rng, axes=1)[:, 0] + rng.normal(size=n)) / 2**0.5
    values[loci] += height
    track = pair.loci[["chrom", "start", "end"]].assign(value=np.exp(values) if skewed else values)
    found = relocus.find_regions(pair, track=track, seed=seed, rotations=0, resamples=200)
    return len(found.table) > 0, jaccard(called(found), pair.bins[loci])


def hotspots():
    rows = [
        [
            name,
            rate(repeat(_hotspot, 200, skewed, 0)[:, 0]),
            *(recovery(repeat(_hotspot, 40, skewed, height)[:, 1]) for height in (3, 4)),
        ]
        for skewed, name in enumerate(("Gaussian", "Log-normal"))
    ]
    report("hotspots", ["Track", "Any hotspot, none planted", "3 sd: found", "4 sd: found"], rows)


if __name__ == "__main__":
    rewrite_named(
        exponent, fish, fish_same_line, compartments, marks, gene_tables, categories, hotspots
    )
