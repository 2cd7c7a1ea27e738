"""Power and false calls of the cohort's tests on real maps, for docs/cohort-tests.md.

It needs ../shared, and for the table `peers` an environment with pydeseq2:

python -m venv peer && peer/bin/pip install pydeseq2
PEER_PYTHON=peer/bin/python python benchmarks/cohort_power.py [TABLE ...]

The method was worked out on the first 8 made-up conditions of the real cohort, on GM12878's chr21
and on IMR90's chr19. The figures of power are from other conditions, plants and maps.
"""

import os
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cases import HIC
from cohort_cases import CELLS, LEVELS, Drawn, rates, real_conditions, real_planted
from pages import publish, rewrite_named

from relocus.cohort import diff, qtl, read_cohort
from relocus.simulate.cohort import make_design

MAPS = ("GM12878", "chr20"), ("IMR90", "chr22"), ("replicates/HCT116_HIC002_chr22_100kb", "chr22")
THREE_EACH = make_design(((3, 3),), 1)
LEANING = make_design(((5, 1), (1, 4)), 1)
TUNED_ON = 8  # of the real cohort's made-up conditions
SHARES = {"a half": 1 / 2, "a third": 1 / 3}
METHODS = {
    "Defaults": {},
    "`--batch model`": {"batch": "model"},
    "ICE-OE": {"method": "ice-oe"},
}
PEER = """
import sys, warnings, numpy as np, pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
warnings.simplefilter("ignore")
given = np.load(sys.argv[1])
samples = pd.DataFrame({"condition": given["condition"]}).rename(index=str)
p = np.ones(len(given["distance"]))
for distance in np.unique(given["distance"]):
    own = given["distance"] == distance
    counts = pd.DataFrame(given["counts"][:, own], index=samples.index).rename(columns=str)
    data = DeseqDataSet(counts=counts, metadata=samples, design="~condition", quiet=True, n_cpus=1)
    data.deseq2()
    tests = DeseqStats(data, contrast=["condition", "B", "A"], quiet=True, n_cpus=1)
    tests.summary()
    p[own] = tests.results_df["pvalue"].fillna(1)
np.savez(sys.argv[1], p=p)
"""
report = partial(publish, "cohort-tests.md")


def with_truth(found, truth):
    """A row for each tested pixel, under its least p, that says whether it was planted."""
    tests = found.tests.sort_values("p").drop_duplicates(["bin1", "bin2"])
    return tests.assign(
        planted=tests.merge(truth, "left", indicator=True)["_merge"].eq("both").values
    )


def recovered(runs):
    """From (result, planted pixels): the share that is called, and the share of false calls."""
    found = []
    false = []
    for result, truth in runs:
        planted = with_truth(result, truth).query("q <= 0.05")["planted"]
        found.append(planted.sum() / len(truth))
        false.append((~planted).sum() / max(1, len(planted)))
    return f"{np.mean(found):.1%} ({np.mean(false):.1%})"


def thinned_real(share, count):
    cohorts = list(real_conditions(TUNED_ON + count))
    return [real_planted(cohorts[k], share, k) for k in range(TUNED_ON, len(cohorts))]


def three_against_three(source, bias, seed, bands=100):
    drawn = Drawn(source, THREE_EACH, seed, bias=bias, bands=bands)
    truth = drawn.plant(drawn.strong_pixels(), 0.55)
    return drawn.cohort(), truth


def real_power():
    planted = [thinned_real(share, 16) for share in SHARES.values()]
    rows = [
        [name, *(recovered((diff(c, **options), t) for c, t in runs) for runs in planted)]
        for name, options in METHODS.items()
        if "batch" not in options
    ]
    report("real_power", ["Method", *(f"Thinned to {name}" for name in SHARES)], rows)


def biased_power():
    rows = []
    for bias in 0.02, 0.05, 0.1, 0.2:
        runs = [three_against_three(MAPS[seed % 3], bias, 100 + seed) for seed in range(6)]
        choices = {}, {"bin_bias": False}, {"method": "ice-oe"}
        found = (recovered((diff(c, bands=100, **each), t) for c, t in runs) for each in choices)
        rows.append([bias, *found])
    report("biased_power", ["Bin bias (sd)", "Defaults", "`--no-bin-bias`", "ICE-OE"], rows)


def batch_power():
    rows = []
    for sd in 0, 0.3:
        changed = []
        varied = []
        for seed, source in enumerate(MAPS):
            drawn = Drawn(source, LEANING, 200 + seed, bands=25)
            drawn.add_pixels("batch", sd)
            changed.append((drawn.plant(drawn.strong_pixels(), 0.65), drawn.cohort()))
            drawn = Drawn(source, make_design(((3, 3),) * 2, 1), 300 + seed, bands=25)
            drawn.add_pixels("batch", sd)
            pixels = drawn.strong_pixels()
            table, dosages = drawn.genotypes(drawn.rows[pixels])
            varied.append((drawn.plant(pixels, 0.7, dosages - 1), drawn.cohort(), table))
        for name, test, runs in ("diff", diff, changed), ("qtl", qtl, varied):
            found = (
                recovered((test(*given, bands=25, **each), truth) for truth, *given in runs)
                for each in METHODS.values()
            )
            rows.append([sd, name, *found])
    report("batch_power", ["Batch effect (sd)", "Test", *METHODS], rows)


def pydeseq2(cohort, tests):
    """Give pydeseq2's p for the pixels of ``tests``, with each distance as an experiment."""
    raw = cohort.parts[0].bands
    distance = (tests["bin2"] - tests["bin1"]).to_numpy()
    counts = raw.block(range(raw.n_bands))[:, raw.offsets[distance] + tests["bin1"]].astype(int)
    condition = cohort.sheet.column("condition").to_numpy(str)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "counts.npz")
        np.savez(file, counts=counts, distance=distance, condition=condition)
        subprocess.run([os.environ["PEER_PYTHON"], "-c", PEER, file], check=True)
        return np.load(file)["p"]


def peers():
    cases = {
        f"Real cohort, thinned to {name}": (5, thinned_real(share, 3))
        for name, share in SHARES.items()
    }
    for bias in 0.02, 0.2:
        cases[f"3 against 3, bin bias {bias}"] = 20, [three_against_three(MAPS[1], bias, 400)]
    rows = []
    for name, (bands, runs) in cases.items():
        found = []
        for cohort, truth in runs:
            ours, ice = (
                with_truth(diff(cohort, bands=100, method=each), truth).query(
                    f"bin2 - bin1 <= {bands}"
                )
                for each in ("bnbc", "ice-oe")
            )
            theirs = ours.assign(p=pydeseq2(cohort, ours)).sort_values("p")
            # The planted pixels that come before the second false one, and before the sixth.
            ranks = (np.flatnonzero(~each["planted"])[[1, 5]] for each in (ours, ice, theirs))
            found.append([(each - [1, 5]) / CELLS for each in ranks])
        rows.append([name, *(f"{one:.1%}, {five:.1%}" for one, five in np.mean(found, axis=0))])
    report("peers", ["Case", "Defaults", "ICE-OE", "pydeseq2"], rows)


def _odd_batch(drawn):
    drawn.logs[drawn.sheet.codes("batch") == 0] += drawn.rng.normal(0, 0.3, len(drawn.rows))


def _paired(drawn):
    drawn.add_pixels("individual", 0.2)
    drawn.add_pixels("batch", 0.1)


def null_drawn():
    def batches(sd):
        return lambda drawn: drawn.add_pixels("batch", sd(drawn) if callable(sd) else sd)

    pairs = make_design(((4, 1), (1, 4)), 1).assign(individual=[*"abcdeeabcd"])
    cases = {
        "None": (LEANING, batches(0)),
        "sd 0.05": (LEANING, batches(0.05)),
        "sd 0.15": (LEANING, batches(0.15)),
        "sd 0.5": (LEANING, batches(0.5)),
        "sd 0.7 in 1% of pixels": (
            LEANING,
            batches(lambda drawn: 0.7 * (drawn.rng.random(len(drawn.rows)) < 0.01)),
        ),
        "sd 0.3 at every fifth distance": (LEANING, batches(lambda d: 0.3 * (d.apart % 5 == 0))),
        "sd 0.3 in one of (4, 1), (1, 2), (1, 2); 2 replicates": (
            make_design(((4, 1), (1, 2), (1, 2))),
            _odd_batch,
        ),
        "sd 0.1; (3, 1), (1, 2), replicates in both batches": (
            make_design(((3, 1), (1, 2)), crossed=True),
            batches(0.1),
        ),
        "sd 0.1; (2, 1), (1, 2)": (make_design(((2, 1), (1, 2)), 1), batches(0.1)),
        "sd 0.1; (4, 1), (1, 4), five individuals in both conditions": (pairs, _paired),
        "sd 0.15; a twentieth of the reads": (LEANING, batches(0.15)),
    }
    rows = []
    for row, (name, (design, add_effects)) in enumerate(cases.items()):
        found = []
        for seed in range(20):
            depth = 2e5 if "twentieth" in name else 4e6
            drawn = Drawn(MAPS[1 + seed % 2], design, 1000 * row + seed, depth=depth, bands=25)
            add_effects(drawn)
            cohort = drawn.cohort()
            table, _ = drawn.genotypes(drawn.rng.choice(drawn.rows, 300))
            found.append((diff(cohort, bands=25), qtl(cohort, table)))
        differences, qtls = zip(*found, strict=True)
        rows += [[name, "diff", *rates(differences)], ["", "qtl", *rates(qtls)]]
    report("null_drawn", ["Batch effect", "Test", *LEVELS], rows)


def rows_of_a_map():
    def both_bins(drawn, first, count, fold):
        logs = np.zeros((len(drawn.in_b), drawn.n))
        logs[drawn.in_b, first : first + count] = np.log(fold)
        drawn.add_bins(logs)

    def either_bin(drawn, first, count, fold):
        inside = [(each >= first) & (each < first + count) for each in (drawn.rows, drawn.columns)]
        drawn.plant(np.flatnonzero(inside[0] | inside[1]), fold)

    def stripe(drawn, first, count, fold):
        along = (drawn.rows == first) & (drawn.apart > 0) & (drawn.apart <= count)
        drawn.plant(np.flatnonzero(along), fold)

    cases = {
        "One bin gained twofold": (both_bins, 1, 2),
        "10 bins gained twofold, and so fourfold within": (both_bins, 10, 2),
        "10 bins gained twofold, within too": (either_bin, 10, 2),
        "120 bins gained 1.5-fold, within too": (either_bin, 120, 1.5),
        "5 bins deleted": (both_bins, 5, 1e-3),
        "A stripe of 20 pixels doubled": (stripe, 20, 2),
    }
    rows = []
    for seed, (name, (change, count, fold)) in enumerate(cases.items()):
        drawn = Drawn(MAPS[0], THREE_EACH, 500 + seed)
        change(drawn, 400, count, fold)
        cohort = drawn.cohort()
        found, biased = (diff(cohort, bands=100, bin_bias=each) for each in (True, False))
        changes = found.copy_changes
        spans = (f"{(c.end - c.start) / 1e6:g} Mb, {c.fold:.2g}-fold" for c in changes.itertuples())
        rows.append([name, len(found.hits), "; ".join(spans) or "None", len(biased.hits)])
    report("rows_of_a_map", ["In B", "Calls", "Copy changes", "Calls with `--no-bin-bias`"], rows)


def suspects():
    def named(runs):
        kinds = [
            [bool(f.checks.swaps), bool(f.checks.outliers), bool(f.checks.groups)] for f in runs
        ]
        return [len(runs), *np.sum(kinds, axis=0), max(len(each.hits) for each in runs)]

    def relabelled(cohort, **columns):
        return diff(replace(cohort, sheet=cohort.sheet.assign(**columns)))

    def swapped(cohort, a, b):
        order = np.arange(len(cohort.sheet))
        order[[a, b]] = b, a
        columns = cohort.sheet.table.filter(["individual", "batch", "condition"]).iloc[order]
        return relabelled(cohort, **columns.reset_index(drop=True))

    libraries = [HIC / f"replicates/HCT116_HIC00{k}_chr22_100kb.cool" for k in (1, 2, 3, 4)]
    paths = [*libraries, *sorted(HIC.glob("series/HCT116_*"))]
    table = pd.DataFrame({"sample": [each.stem for each in paths], "path": paths, "batch": "one"})
    four, eight = (read_cohort(table.head(count), resolution="100kb") for count in (4, 8))
    labelled = next(real_conditions(1))
    cases = {
        "Real cohort, made-up conditions": list(map(diff, real_conditions(6))),
        "The same, two samples of different batches swapped": [
            swapped(labelled, *pair) for pair in ((1, 9), (3, 12), (5, 7), (0, 3), (4, 11))
        ],
        "The same, two samples of one batch swapped": [
            swapped(labelled, *pair) for pair in ((7, 10), (9, 12), (6, 13))
        ],
        "Four HCT116 libraries, of which one is apart; every labelling": [
            relabelled(four, condition=[*each])
            for each in ("AAAB", "AABA", "ABAA", "BAAA", "AABB", "ABAB", "ABBA")
        ],
        "Those and four after auxin; labels that cross the two groups": [
            relabelled(eight, condition=[*each])
            for each in ("ABABABAB", "ABBAABBA", "ABAABBAB", "BAAABBBA", "AAAABBBA")
        ],
    }
    header = ["Cohort", "Runs", "With a swap", "An outlier", "Hidden groups", "Most calls"]
    report("suspects", header, [[name, *named(runs)] for name, runs in cases.items()])


if __name__ == "__main__":
    rewrite_named(real_power, biased_power, batch_power, peers, null_drawn, rows_of_a_map, suspects)
