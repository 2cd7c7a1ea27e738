"""Rewrite the tables of docs/nucleus.md from the genome-wide maps, in about two minutes.

python benchmarks/nucleus.py [positions] [false_calls] [power] [wholes] [speed]
"""

import time
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from cases import HIC
from measure import python
from pages import publish, rewrite_named
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.manifold import smacof

import relocus
from relocus.core.base.progress import silent
from relocus.core.fit.mds import fit_jointly
from relocus.core.fit.nucleus.arrange import Arranging
from relocus.core.fit.nucleus.radial import radii_by_rule
from relocus.core.fit.nucleus.targets import EXPONENT, target_distances
from relocus.core.model.design import Contrast, Design
from relocus.core.normalize.nucleus.masking import in_trans
from relocus.core.normalize.nucleus.trans_maps import balanced_to
from relocus.core.normalize.square_maps import library_of
from relocus.core.pipeline.nucleus import Genome
from relocus.core.pipeline.nucleus_inputs import read_nucleus, track_of
from relocus.core.read.samples import read_samples
from relocus.core.settings import Positioning
from relocus.core.stats.nucleus.contacts import find_hubs
from relocus.core.stats.nucleus.radial_test import radial_test

PAGE = "nucleus.md"
MAPS = {
    name: HIC / "genome" / f"{stem}.cool"
    for name, stem in {
        "GM12878": "GM12878_2Mb_patched",
        "IMR90": "IMR90_2Mb",
        "HMEC": "HMEC_2Mb",
        "HindIII": "IMR90_Dixon_HindIII_1Mb",
        "primary": "GM12878_primary_2500kb",
        "replicate": "GM12878_replicate_2500kb",
        "yeast": "yeast_G1_2kb",
        "Plasmodium": "Plasmodium_rings_10kb",
        "GM12878 at 1 Mb": "GM12878_1Mb_patched",
        "HMEC at 1 Mb": "HMEC_1Mb",
    }.items()
}
POSITION = HIC.parent / "position"
TRACKS = {
    name: f"{POSITION}/tracks_2Mb_hg19.tsv.gz::{column}"
    for name, column in {"LADs": "IMR90_LAD_share", "DamID": "HFF_DamID", "SON": "HFF_SON"}.items()
}
# in kb, for chromosomes I to XVI
CENTROMERES = 151, 238, 114, 450, 152, 149, 497, 106, 356, 436, 440, 151, 268, 629, 327, 556
SPLITS = 10
SWAPS = 12
STRETCH = 2  # bins


def samples(*names):
    return {name: MAPS[name] for name in names}


@cache
def contacts_of(*names):
    return read_nucleus(*read_samples(samples(*names)), None, Positioning(), None, silent)[0]


def positions():
    alone = relocus.nucleus(samples("IMR90"), check=TRACKS, fits=2)
    three, again = (
        relocus.nucleus(samples("GM12878", "IMR90", "HMEC"), check=TRACKS, fits=2, seed=seed)
        for seed in (0, 1)
    )

    def scores(result, of, column, digits=3):
        return ", ".join(f"{r:.{digits}f}" for r in result.checks.query("of == @of")[column])

    radial = three.territories.pivot(index="chrom", columns="condition", values="radial")
    inner = radial.loc[["chr17", "chr19", "chr22"]].max()
    outer = radial.loc[["chr4", "chr13", "chr18"]].min()
    order = "; ".join(f"{each} {inner[each]:.2f} < {outer[each]:.2f}" for each in three.conditions)
    fitted = [np.linalg.norm(each.coordinates, axis=2) for each in (three, again)]

    def agreement(pair):
        values = [np.corrcoef(*(pick(each) for each in pair))[0, 1] for pick in (np.ravel, change)]
        return ", ".join(f"{r:.3f}" for r in values)

    def change(radii):
        return radii[1] - radii[0]

    moved = three.checks.query("of == 'IMR90 vs GM12878'").iloc[0]
    rows = [
        [
            "IMR90 against its LADs, HFF's DamID and HFF's SON (Spearman)",
            scores(alone, "IMR90", "radial"),
            scores(alone, "IMR90", "eigenvector", 2),
        ],
        ["The same, built with GM12878 and HMEC", scores(three, "IMR90", "radial"), ""],
        [
            "The change from GM12878 to IMR90, against IMR90's LADs",
            f"{moved['radial']:.2f}",
            f"{moved['eigenvector']:.2f}",
        ],
        *_plain_stress(),
        ["The outermost of chr17, 19 and 22, and the innermost of chr4, 13 and 18", order, ""],
        ["Another seed: radial, and its change", agreement([three.radial, again.radial]), ""],
        ["The same, from the best fit's coordinates", agreement(fitted), ""],
        *_without_lamina(),
    ]
    publish(PAGE, "positions", ["Case", "Relocus", "The eigenvector alone"], rows)


def _plain_stress():
    """Show that a change in the radius of plain stress follows the LADs even within IMR90."""
    for label, first in (
        ("The same for the radius of plain stress, with nothing made equal", "GM12878"),
        ("That radius's change within IMR90, from HindIII to MboI", "HindIII"),
    ):
        contacts = contacts_of(first, "IMR90")
        distances = []
        for matrix in contacts.matrices():
            weights = balanced_to(matrix, np.ones(len(matrix)))
            contact = matrix * np.outer(weights, weights)
            apart = (contact + 0.05 * contact[in_trans(contacts.bins)].mean()) ** -0.33
            np.fill_diagonal(apart, 0)
            distances.append(apart / apart.mean())
        points = fit_jointly(distances, starts=4).coordinates
        radii = np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=2)
        lads = track_of(TRACKS["LADs"], contacts.bins).values[0]
        r = spearmanr(radii[1] - radii[0], lads, nan_policy="omit").statistic
        yield [label, f"{r:.2f}", ""]


def _without_lamina():
    yeast = relocus.nucleus(samples("yeast"), fits=3)
    table = yeast.bins.table
    loci = [
        (table["start"][table["chrom"] == f"chr{k}"] + yeast.resolution / 2 - 1000 * place)
        .abs()
        .idxmin()
        for k, place in enumerate(CENTROMERES, 1)
    ]
    ratios = [pdist(fit[0, loci]).mean() / pdist(fit[0]).mean() for fit in yeast.fits]
    yield [
        "Yeast: the distance between centromeres, over that between any loci",
        f"{np.mean(ratios):.2f}",
        "",
    ]
    claims = yeast.has_lamina, Genome.of(contacts_of("Plasmodium")).rule.holds
    yield [
        "A lamina is claimed for yeast, and for Plasmodium",
        ", ".join("yes" if each else "no" for each in claims),
        "",
    ]


def tested(contacts):
    """Test the second condition against the first, as `relocus.nucleus` does but with no fit."""
    genome = Genome.of(contacts)
    hubs = find_hubs(genome.maps, genome.inward)
    evidence = genome.evidence(radii_by_rule(genome.maps, genome.inward), hubs)
    points = np.random.default_rng(0).normal(size=(len(hubs), 3))
    return radial_test(evidence, Contrast.between("AB", 0, 1), points, Positioning(), 0)


def with_reads(contacts, *reads):
    """Replace the libraries by two of these packed reads. The diagonal stays in proportion."""
    libraries = []
    for own, like in zip(reads, (contacts.libraries[0], contacts.libraries[-1]), strict=True):
        library = library_of(squareform(own.astype(float)), "", is_counts=True)
        diagonal = like.coverage - squareform(like.reads).sum(axis=1)
        coverage = library.coverage + diagonal * own.sum() / like.reads.sum()
        libraries.append(replace(library, coverage=coverage))
    design = Design.of_maps("AB", [["a"], ["b"]])
    return replace(contacts, design=design, libraries=tuple(libraries))


def _calls(test):
    others = sum((each["q"] <= 0.05).sum() for each in (test.chromosomes, test.pairs, test.hubs))
    return len(test.regions), (test.loci["region"] > 0).sum(), others


def false_calls():
    rows = []
    for label, names in (
        ("GM12878's two libraries", ("primary", "replicate")),
        ("GM12878 from two pipelines, at 10 Mb", ("GM12878", "primary")),
        ("IMR90 cut with HindIII, against MboI", ("IMR90", "HindIII")),
        ("For comparison: IMR90 against GM12878", ("GM12878", "IMR90")),
    ):
        regions, loci, others = _calls(tested(contacts_of(*names)))
        rows.append([label, f"{int(regions > 0)} of 1", loci, others])
    rng = np.random.default_rng(0)
    for label, kind, share in (
        ("Random halves", None, 1),
        ("The same, with 20% more random ligations on one side, by coverage", "coverage", 1),
        ("The same, with those falling evenly", "even", 1),
        ("Halves of 2% of the reads, with 20% more ligations by coverage", "coverage", 0.02),
    ):
        found = []
        for split in range(SPLITS):
            contacts = contacts_of(("IMR90", "HMEC")[split % 2])
            library = contacts.libraries[0]
            reads = rng.binomial(library.reads.astype(int), share)
            first = rng.binomial(reads, 0.5)
            second = reads - first
            if kind:
                sizes = library.coverage if kind == "coverage" else np.ones(len(library.coverage))
                rates = squareform(np.outer(sizes, sizes), checks=False)
                second += rng.poisson(0.2 * share * library.total / 2 * rates / rates.sum())
            found.append(_calls(tested(with_reads(contacts, first, second))))
        regions, loci, others = np.transpose(found)
        rows.append([label, f"{np.count_nonzero(regions)} of {SPLITS}", loci.sum(), others.sum()])
    header = ["Case", "Runs with a region", "Loci called", "Chromosomes, pairs and hubs called"]
    publish(PAGE, "false_calls", header, rows)


def power():
    """Let stretches of high and of low DamID trade a share of their trans reads, in one library."""
    rows = []
    rng = np.random.default_rng(0)
    for label, names, depth in (
        ("GM12878's two libraries", ("primary", "replicate"), 1),
        ("The same, at 1% of their reads", ("primary", "replicate"), 0.01),
        ("IMR90, HindIII and MboI", ("HindIII", "IMR90"), 1),
    ):
        contacts = contacts_of(*names)
        outer, inner = _stretches(contacts.bins)
        a, b = (rng.binomial(each.reads.astype(int), depth) for each in contacts.libraries)
        cells, strays = [], 0
        for share in 0.1, 0.25, 0.5, 1:
            traded = _traded(b, contacts.bins, outer.ravel(), inner.ravel(), share, rng)
            loci = tested(with_reads(contacts, a, traded)).loci
            way = (np.sign(loci["effect"]) * (loci["region"] > 0)).to_numpy()
            found = (way[outer] < 0).any(axis=1).sum() + (way[inner] > 0).any(axis=1).sum()
            size = np.median(loci["effect"].abs().to_numpy()[[outer, inner]])
            cells.append(f"{found} ({size:.2f})")
            strays = max(strays, np.count_nonzero(np.delete(way, [outer, inner])))
        rows.append([label, *cells, strays])
    header = ["Maps", "10% traded", "25%", "50%", "All", "Most other loci called"]
    publish(PAGE, "power", header, rows)


def _stretches(bins):
    """Take the stretches of highest and of lowest DamID on each of the first chromosomes."""
    table = pd.read_csv(POSITION / "HFF_LaminDamID_SONTSA_100kb.tsv.gz", sep="\t").dropna()
    start = table["middle_hg19"] // bins.resolution * bins.resolution
    means = table.assign(start=start).groupby(["chrom", "start"])["lamin_damid"].mean()
    damid = bins.table.join(means, on=["chrom", "start"])["lamin_damid"]
    ends = [damid[chain].rolling(STRETCH).mean().agg(["idxmax", "idxmin"]) for chain in bins.chains]
    return np.transpose(ends[:SWAPS])[..., np.newaxis] - np.arange(STRETCH)


def _traded(reads, bins, outer, inner, share, rng):
    is_trans = in_trans(bins)
    matrix = squareform(reads)
    upper = np.triu(matrix * is_trans)
    there, back = np.append(outer, inner), np.append(inner, outer)
    for view in upper, upper.T:
        leaving = rng.binomial(view[there], share)
        view[there] -= leaving
        view[back] += leaving
    return squareform(np.where(is_trans, upper + upper.T, matrix), checks=False)


def wholes():
    """Thin the trans reads of a whole chromosome with one compartment, or those of one pair."""
    rows = []
    rng = np.random.default_rng(0)
    for label, names in (
        ("GM12878's two libraries", ("primary", "replicate")),
        ("IMR90, HindIII and MboI", ("HindIII", "IMR90")),
    ):
        contacts = contacts_of(*names)
        ids, is_active = contacts.bins.region_ids, Genome.of(contacts).inward > 0
        chroms = [region.chrom for region in contacts.bins.regions]
        chr3, chr4, chr10, chr17 = (chroms.index(f"chr{k}") for k in (3, 4, 10, 17))
        pair = list(combinations(range(len(chroms)), 2)).index((chr3, chr10))
        a, b = (each.reads for each in contacts.libraries)
        cells = []
        for first, second, table, row in (
            (ids == chr17, is_active, "chromosomes", chr17),
            (ids == chr4, ~is_active, "chromosomes", chr4),
            (ids == chr3, ids == chr10, "pairs", pair),
        ):
            between = np.outer(first, second) & in_trans(contacts.bins)
            kept = 1 - 0.25 * squareform(between | between.T, checks=False)
            test = tested(with_reads(contacts, a, rng.binomial(b.astype(int), kept)))
            effect, q = getattr(test, table).loc[row, ["effect", "q"]]
            cells.append(f"{effect:+.2f} (q {q:.1g})")
        rows.append([label, *cells])
    publish(PAGE, "wholes", ["Maps", "chr17 with A", "chr4 with B", "chr3 with chr10"], rows)


def speed():
    genome = Genome.of(contacts_of("IMR90"))
    radial = genome.by_condition(radii_by_rule(genome.maps, genome.inward))
    fit = Arranging.of(genome.maps, genome.contacts.design.pools, radial, 0)
    distances = target_distances(genome.maps, np.ones(1), EXPONENT).astype(float)
    distances = (distances + distances.T) / 2 * (1 - np.eye(len(distances)))
    fit(0)  # this compiles the kernels

    def seconds(run, repeats):
        start = time.process_time()
        for seed in range(repeats):
            run(seed)
        return f"{(time.process_time() - start) / repeats:.2f} s"

    def peer(seed):
        return smacof(distances, n_components=3, n_init=1, random_state=seed)

    three = {name: str(MAPS[name]) for name in ("GM12878 at 1 Mb", "HMEC at 1 Mb", "HindIII")}
    used = python("-c", f"import relocus; relocus.nucleus({three}).findings()")
    rows = [
        [f"One fit of IMR90 at 2 Mb ({len(distances):,} loci)", seconds(fit, 5), ""],
        ["scikit-learn's SMACOF on the same distances, from one start", seconds(peer, 1), ""],
        [
            "Three conditions at 1 Mb, from the files to their tests, with five fits",
            f"{used.cpu_seconds:.0f} s",
            f"{used.gigabytes:.1f} GB",
        ],
    ]
    publish(PAGE, "speed", ["Case", "CPU time", "Memory"], rows)


if __name__ == "__main__":
    rewrite_named(positions, false_calls, power, wholes, speed)
