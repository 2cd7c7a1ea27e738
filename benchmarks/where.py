"""Directions, their intervals, orientation, measure and probes, for docs/validation.md.

python benchmarks/where.py [TABLE ...]
"""

import itertools
from functools import cache

import cases
import numpy as np
import pandas as pd
from cases import HIC, MAPS, real_map
from pages import rewrite_named
from trials import CHROMOSOMES, analyse, rate, report, search

import relocus
from relocus.core.features.compartments import compartments_of
from relocus.core.features.orientation import oriented, oriented_by_maps
from relocus.core.features.partners import Profile, Profiles
from relocus.core.features.whereabouts import Whereabouts
from relocus.core.pipeline.frames import track_on
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import given_maps
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import Reconstruction
from relocus.results.where_findings import beyond_scores
from relocus.results.whereabouts import loci_of_regions
from relocus.simulate.chromosomes import contact_rates, moved, polymer, sequence

TRACKS = HIC.parent / "tracks"
GENES = TRACKS / "hg19.RefSeq.sorted.bed.gz"
H3K27AC = (
    TRACKS / "E017-H3K27ac.narrowPeak.gz",
    TRACKS / "wgEncodeBroadHistoneGm12878H3k27acStdPk.broadPeak.gz",
)
SHORT = CHROMOSOMES[:4]
PARTS = ("along", "across", "outward")
STRONGEST = 5


@cache
def cell_types():
    """Compare IMR90 with GM12878, oriented by genes alone."""
    found = relocus.compare(*MAPS, CHROMOSOMES, rotations=0, resamples=100)
    return relocus.annotate(found, genes=GENES)


def directions():
    regions = cell_types()
    assert {pair.compartments.track for pair in regions.pairs} == {"genes"}
    loci = relocus.annotate(regions, marks={"H3K27ac": H3K27AC}).loci
    gain = loci.groupby("region")["H3K27ac_change"].mean().rename("change")
    table = regions.table.join(gain, on="region")
    toward = table[table["direction"].str.startswith("toward")]
    sign = np.where(toward["direction"] == "toward active", 1, -1)
    toward = toward.assign(mark=sign * toward["change"] > 0, axis=sign * toward["along"] > 0)
    switching = toward[toward["compartment"] == "switching"]
    kinds = {
        "The 20 strongest that switch compartment": switching.head(20),
        f"The {STRONGEST} strongest of each chromosome that switch": switching.groupby(
            "chrom"
        ).head(STRONGEST),
        "All that switch": switching,
        "The 20 strongest that go toward either": toward.head(20),
        "All that go toward either": toward,
    }
    rows = [[name, rate(each["mark"]), rate(each["axis"])] for name, each in kinds.items()]
    report("directions", ["Regions", "H3K27ac matches", "`along` has the same sign"], rows)


def _oriented_alone(path, gc):
    """Give 1 if the maps orient a chromosome as GC content does, -1 if not, and 0 for neither."""
    reader = MapReader(given_maps(path, path, ("a", "b"))[0], None, None, Reconstruction())
    for region in reader.regions:
        try:
            contacts = reader.read(region).contacts
            scores = compartments_of(contacts)
            truth = oriented(scores, track_on(gc, [contacts.loci])[0])
        except relocus.InputError:  # too few bins, or GC content cannot tell
            continue
        found = oriented_by_maps(scores, contacts)
        yield found.is_oriented * np.sign(np.vdot(found.scores, truth.scores))


def orientation():
    gc = TrackFile(TRACKS / "hg19.cg.20k.txt")
    kinds = {
        "Set on: GM12878 and IMR90 at 40-100 kb": ("*.cool", "replicates/GM*100kb*", "sparse/IMR*"),
        "Set on: GM12878, IMR90, HMEC and NHEK at 0.5-2.5 Mb": (
            *("genome/GM12878_1Mb*", "genome/GM12878_replicate*", "genome/HMEC_1Mb*"),
            *("genome/IMR90*", "coarse/*"),
        ),
        "Set on: HCT116, K562, and pooled cortex cells of one donor": (
            *(
                "replicates/HCT*",
                "series/HCT*",
                "fine/K562*",
                "cancer/*",
                "single_cell/pseudobulk*21yr*",
            ),
        ),
        "Held out: pooled cortex cells of another donor": ("single_cell/pseudobulk*29yr*",),
        "Held out: other libraries of GM12878 and IMR90": (
            *("genome/GM12878_primary*", "sparse/GM*", "fine/IMR90*"),
        ),
    }
    rows = []
    for name, patterns in kinds.items():
        paths = [path for pattern in patterns for path in sorted(HIC.glob(pattern))]
        signs = np.array([sign for path in paths for sign in _oriented_alone(path, gc)])
        rows.append([name, rate(signs != 0), rate(signs[signs != 0] > 0)])
    report("orientation", ["Maps", "Chromosomes oriented", "Of those, right"], rows)


def _estimates(regions, sets):
    """Give the value and both ends of each part, for each set of bins: (sets, parts, 3)."""
    parts = Whereabouts(regions.analysis.frames[0])
    loci = [np.flatnonzero(np.isin(regions.pair.bins, bins)) for bins in sets]
    return np.array([[getattr(parts, name)(each) for name in PARTS] for each in loci if len(each)])


def _runs(regions, rng, count=40):
    bins = regions.pair.bins
    return [bins[rng.integers(len(bins) - 25) :][: rng.integers(1, 25)] for _ in range(count)]


def _holds_zero(regions, rng):
    found = _estimates(regions, _runs(regions, rng))
    return (found[..., 1] <= 0) & (found[..., 2] >= 0)


def _halves_agree(chrom, rng, test):
    """Say whether two independent halves of a real comparison differ as their intervals allow."""
    sides = [cases.split(real_map(name, chrom), 0.5, rng) for name in ("IMR90", "GM12878")]
    halves = [analyse(a, b, 0, test=test) for a, b in zip(*sides, strict=True)]
    shared = np.intersect1d(*(half.pair.bins for half in halves))
    sets = [own for run in _runs(halves[0], rng) if len(own := np.intersect1d(run, shared))]
    first, second = (_estimates(half, sets) for half in halves)
    scores = (half.pair.compartments.scores[0, np.isin(half.pair.bins, shared)] for half in halves)
    if np.dot(*scores) < 0:  # these maps name no assembly, and so are unoriented
        second[:, 0] = -second[:, 0][:, [0, 2, 1]]
    reach = np.hypot(*(each[..., 2] - each[..., 0] for each in (first, second)))
    return np.abs(first[..., 0] - second[..., 0]) <= reach


def coverage():
    rng = np.random.default_rng(0)
    rows = []
    for test, noise in ("reads", "counting"), ("auto", "default"):
        splits = [cases.split(real_map("IMR90", chrom), 0.5, rng) for chrom in SHORT * 3]
        held = [_holds_zero(analyse(a, b, 0, test=test), rng) for a, b in splits]
        rows.append(["No move: halves of IMR90", noise, np.vstack(held)])
        agreed = [_halves_agree(chrom, rng, test) for chrom in SHORT * 2]
        rows.append(["Real moves: halves of IMR90 and GM12878", noise, np.vstack(agreed)])
    for line in "GM12878", "HCT116":
        pairs = itertools.combinations(sorted(HIC.glob(f"replicates/{line}_*_100kb.cool")), 2)
        held = [_holds_zero(search(relocus.reconstruct(a, b)), rng) for a, b in pairs]
        rows.append([f"No move: two libraries of {line}", "default", np.vstack(held)])
    rows = [[*words, *(f"{share:.1%}" for share in held.mean(axis=0))] for *words, held in rows]
    report("coverage", ["Maps", "Noise", *(f"`{part}`" for part in PARTS)], rows)


def outward():
    rng = np.random.default_rng(2)
    run = np.arange(70, 82)
    found = []
    for step in (0.3, -0.3) * 20:
        before = polymer(150, rng)[0]
        centre = before[run].mean(axis=0)
        after = moved(before, run, step * centre / np.linalg.norm(centre))
        truth = np.diff(np.linalg.norm([before[run], after[run]], axis=2).mean(axis=1))[0]
        maps = ([sequence(contact_rates(each), 4e6, rng)] for each in (before, after))
        found.append([truth, *_estimates(analyse(*maps, 0), [run])[0, 2]])
    truth, value, low, high = np.transpose(found)
    is_named = (low > 0) | (high < 0)
    row = rate(is_named), rate((value * truth > 0)[is_named]), f"{np.median(value / truth):.2f}"
    report(
        "outward", ["`territory` is named", "Of those, right", "Median `outward` over truth"], [row]
    )


def beyond_pc1():
    frames = cell_types().analysis.frames
    rows = []
    for name, own in [*((frame.bins.chrom, [frame]) for frame in frames), ("All six", frames)]:
        r, unchanged, across = beyond_scores(own)
        rows.append([name, f"{r:.2f}", f"{unchanged:.0%}", f"{across:.0%}"])
    header = ["r with the difference in PC1", "Called loci whose score changed by under 0.5"]
    report("beyond_pc1", ["Chromosome", *header, "Squared movement across the axis"], rows)


@cache
def _two_experiments():
    """Compare GM12878 with HCT116 on chr22 twice, with no library in common."""
    others = [HIC / f"replicates/HCT116_HIC00{k}_chr22_100kb.cool" for k in (1, 4)]
    own = [HIC / f"replicates/GM12878_{name}_chr22_100kb.cool" for name in ("primary", "replicate")]
    return [search(relocus.reconstruct(a, b)) for a, b in zip(own, others, strict=True)]


def _less_scores(regions):
    """Give each locus's effect, and what is left of it beyond a curve in its two scores."""
    loci = regions.loci.set_index("start")
    a, b = loci["compartment_a"], loci["compartment_b"]
    terms = np.column_stack([np.ones(len(a)), a, b, a * b, a**2, b**2, abs(b - a)])
    left = loci["effect"] - terms @ np.linalg.lstsq(terms, loci["effect"])[0]
    return pd.DataFrame({"effect": loci["effect"], "left": left})


def _log2_ratio(regions, profiles, first, second):
    """Give the change of contacts between two sets of starts."""
    rows, columns = (np.flatnonzero(np.isin(regions.pair.starts, each)) for each in (first, second))
    if not len(rows) or not len(columns):
        return np.nan
    summed = Profile(*(each[:, columns].sum(axis=1) for each in profiles.of(rows)))
    return summed.log_ratio / np.log(2)


def replicated_parts():
    first, second = _two_experiments()
    one, two = _less_scores(first).align(_less_scores(second), join="inner", axis=0)
    still = first.table[(first.table["compartment_b"] - first.table["compartment_a"]).abs() < 0.5]
    starts = first.pair.starts
    loci = {k: starts[each] for k, each in loci_of_regions(first.analysis.frames[0]).items()}
    again = relocus.measure(second, still)["moved"]
    profiles = Profiles(second.pair.contacts)
    agree = [
        row.log2_ratio
        * _log2_ratio(
            second, profiles, loci[row.region], starts[(starts >= row.start) & (starts < row.end)]
        )
        > 0
        for row in first.partners[first.partners["region"].isin(still["region"])].itertuples()
    ]
    rows = [
        ["r of the effect", f"{one['effect'].corr(two['effect']):.2f}"],
        [
            "Share of its variance that the scores leave",
            f"{one['left'].var() / one['effect'].var():.0%}",
        ],
        ["r of that part", f"{one['left'].corr(two['left']):.2f}"],
        ["Regions whose score changed by under 0.5: moved again", rate(again)],
        ["Their partners: contacts changed the same way", rate(agree)],
    ]
    report("replicated_parts", ["Between two experiments", "GM12878 against HCT116, chr22"], rows)


def _ranges(regions, sets):
    size, chrom = regions.pair.resolution, regions.pair.chrom
    return [(chrom, int(bins.min()) * size, (int(bins.max()) + 1) * size) for bins in sets]


def measured():
    rng = np.random.default_rng(1)
    rows = []
    for test, noise in ("reads", "counting"), ("auto", "default"):
        tables = []
        for chrom in SHORT * 5:
            regions = analyse(*cases.split(real_map("IMR90", chrom), 0.7, rng), 0, test=test)
            tables.append(relocus.measure(regions, _ranges(regions, _runs(regions, rng))))
        low = np.mean(pd.concat(tables)["p"] <= 0.05)
        calls = rate([table["moved"].any() for table in tables])
        rows.append([f"No move, 70/30 splits of IMR90; {noise} noise", f"{low:.1%}", calls, ""])
    for name, move in ("0.15 radii", 0.15), ("0.3 radii", 0.3), ("IMR90's contacts", None):
        found, others = [], []
        for _ in range(12):
            a, b, truth = cases.planted_on_replicates("run", move, rng)
            regions = analyse(a, b, 0)
            away = [run for run in _runs(regions, rng) if np.abs(run[:, None] - truth).min() > 6]
            table = relocus.measure(regions, _ranges(regions, [truth, *away]))
            found.append(table["moved"][0])
            others.append(table[1:])
        low = np.mean(pd.concat(others)["p"] <= 0.05)
        calls = rate([table["moved"].any() for table in others])
        rows.append(
            [f"Twelve loci planted between replicates: {name}", f"{low:.1%}", calls, rate(found)]
        )
    header = ["Unmoved intervals with p <= 0.05", "Lists with any of those called", "Plant called"]
    report("measured", ["Maps", *header], rows)


def probe_pairs():
    first, second = _two_experiments()
    profiles = Profiles(second.pair.contacts)
    around = first.pair.resolution * np.arange(-1, 2)
    pairs = first.probe_pairs
    ratios = [
        _log2_ratio(second, profiles, row.start1 + around, row.start2 + around)
        for row in pairs.itertuples()
    ]
    pairs = pairs.assign(again=ratios).dropna()
    rows = []
    for role, own in pairs.groupby("role", sort=False):
        agree = rate(own["again"] * own["predicted_change"] < 0) if role == "test" else ""
        sizes = own["predicted_change"].abs().median(), own["again"].abs().median()
        rows.append([role, len(own), *(f"{size:.2f}" for size in sizes), agree])
    header = ["Median predicted change, radii", "Median change of contacts, log2"]
    report("probe_pairs", ["Role", "Pairs", *header, "Contacts changed as predicted"], rows)


if __name__ == "__main__":
    rewrite_named(
        directions,
        beyond_pc1,
        orientation,
        coverage,
        outward,
        replicated_parts,
        measured,
        probe_pairs,
    )
