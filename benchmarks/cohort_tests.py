"""Error rates, power and speed of the cohort's tests, for docs/cohort-tests.md. Needs ../shared.

python benchmarks/cohort_tests.py [TABLE ...]
"""

import itertools
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import measure
import numpy as np
import pandas as pd
from cases import NULL, SHEET
from pages import publish, rewrite_named

from relocus.cohort import diff, qtl, read_cohort, simulate_cohort
from relocus.core.base.progress import silent
from relocus.core.model.bands import Bands
from relocus.core.normalize.cohort.depth import thinned
from relocus.core.stats.cohort.adjust import adjusted
from relocus.core.stats.cohort.mixed import MixedModel
from relocus.simulate.cohort import make_design

LEVELS = ["p < 0.05", "p < 0.001", "p < 0.00001", "Runs with any call"]
DESIGNS = {
    "(4, 2), (2, 4); 2 replicates": make_design(),
    "(5, 1), (1, 3), (1, 1); 2 replicates": make_design(((5, 1), (1, 3), (1, 1))),
    "(6, 1), (1, 4); no replicates": make_design(((6, 1), (1, 4)), 1),
    "(3, 1), (1, 2), (0, 1); replicates in different batches": make_design(
        ((3, 1), (1, 2), (0, 1)), crossed=True
    ),
    "(4, 1), (1, 3); 1 to 3 replicates": make_design(((4, 1), (1, 3)), 3)
    .iloc[[0, 3, 4, 6, 7, 8, 9, 12, 13, 15, 18, 19, 20, 21, 22, 24]]
    .reset_index(drop=True),
    "(2, 1), (1, 2); 2 replicates": make_design(((2, 1), (1, 2))),
}
METHODS = {
    "Defaults": {},
    "ICE-OE": {"method": "ice-oe"},
    "ICE-OE with `--batch model`": {"method": "ice-oe", "batch": "model"},
    "`--batch ignore`": {"batch": "ignore"},
}
VCF_FIELDS = "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"
report = partial(publish, "cohort-tests.md")


def rates(results):
    """The shares of all p-values under 0.05, and times their due under smaller levels."""
    runs = [(each.tests["p"].to_numpy(), len(each.hits) > 0) for each in results]
    p = np.concatenate([p for p, _ in runs])
    calls = sum(called for _, called in runs)
    tails = (f"{np.mean(p < level) / level:.1f}x" for level in (1e-3, 1e-5))
    return [f"{np.mean(p < 0.05):.1%}", *tails, f"{calls} of {len(runs)}"]


def simulated(count, design=None, effects=NULL, **options):
    for seed in range(count):
        yield simulate_cohort(
            design, effects, bins=200, depth=1e6, variants=400, seed=seed, **options
        )


@cache
def real():
    return read_cohort(SHEET, bands=210)


def real_conditions(count):
    """Made-up conditions: 3 or 4 of 7 individuals, and both in the one batch that has several."""
    cohort = real()
    labels = np.array(list(itertools.product("AB", repeat=7)))
    in_b = labels == "B"
    people = cohort.sheet.codes("individual")
    fit = np.isin(in_b.sum(axis=1), (3, 4)) & (np.ptp(in_b[:, 3:].astype(int), axis=1) > 0)
    for each in np.random.default_rng(0).permutation(labels[fit & ~in_b[:, 0]])[:count]:
        yield replace(cohort, sheet=cohort.sheet.assign(condition=each[people]))


def real_genotypes(seed, count):
    rng = np.random.default_rng(seed)
    people = sorted(set(real().sheet.column("individual")))
    dosages = rng.binomial(2, rng.uniform(0.1, 0.5, (count, 1)), (count, len(people)))
    positions = np.sort(rng.integers(16_000_000, 51_200_000, count))
    return pd.DataFrame(
        {"chrom": "22", "position": positions} | dict(zip(people, dosages.T, strict=True))
    )


def null_simulated():
    rows = []
    for name, design in DESIGNS.items():
        cohorts = list(simulated(40, design))
        rows.append([name, "diff", *rates(diff(each.cohort) for each in cohorts)])
        rows.append(["", "qtl", *rates(qtl(each.cohort, each.variants) for each in cohorts)])
    report("null_simulated", ["Individuals (A, B) in each batch", "Test", *LEVELS], rows)


def null_real():
    rows = []
    for name, options in {
        "Defaults": {},
        "`--smoother box`": {"smoother": "box"},
        "`--preset published`": {"preset": "published"},
    }.items():
        rows.append([name, "diff", *rates(diff(each, **options) for each in real_conditions(34))])
        draws = (qtl(real(), real_genotypes(seed, 3000), **options) for seed in range(40))
        rows.append(["", "qtl", *rates(draws)])
    report("null_real", ["Settings", "Test", *LEVELS], rows)


def inflation():
    design = DESIGNS["(5, 1), (1, 3), (1, 1); 2 replicates"]
    cohorts = [each.cohort for each in simulated(20, design)]
    rows = []
    for name, options in {
        "Defaults": {},
        "ComBat with the condition protected, then the test": {"batch": "combat"},
        "The same, with the batch in the model too": {"batch": "combat", "covariates": "batch"},
        "`--preset published`": {"preset": "published"},
    }.items():
        rows.append([name, *rates(diff(each, **options) for each in cohorts)])
    shares = np.where(design["condition"] == "B", 0.25, 1)
    shallow = [thinned(each, shares, 1, silent) for each in cohorts]
    for name, equalize in ("defaults", True), ("`--no-equalize`", False):
        found = (diff(each, equalize=equalize) for each in shallow)
        rows.append([f"B has a quarter of the reads: {name}", *rates(found)])
    report("inflation", ["Differential contacts", *LEVELS], rows)


def singular():
    rng = np.random.default_rng(0)
    rows = []
    tests = 1_000_000
    people = np.repeat(np.arange(5), 2)[1:]  # the paper's 9 samples
    dosages = rng.permuted(np.tile([0, 0, 0, 1, 1], (tests, 1)), axis=1)[:, people]
    for share in 0, 0.5, 0.8:
        values = share**0.5 * rng.normal(size=(tests, 5))[:, people]
        values += (1 - share) ** 0.5 * rng.normal(size=values.shape)
        row = [f"{share:.0%}"]
        for bounded in True, False:
            fits = MixedModel(people).fit(values, dosages, (np.arange(tests),) * 2, bounded=bounded)
            row += [f"{fits.singular.mean():.0%}"] * bounded
            row += [f"{np.mean(fits.p < 0.05):.1%}", f"{np.mean(fits.p < 1e-4) / 1e-4:.1f}x"]
        rows.append(row)
    columns = [
        f"{name}: p < {level}" for name in ("lme4's", "Ours") for level in ("0.05", "0.0001")
    ]
    report("singular", ["Variance between individuals", "Singular fits", *columns], rows)


def recovered(runs):
    """From (result, planted cells): the share that is called, and the share of false calls."""
    found = []
    false = []
    for result, cells in runs:
        right = len(result.links.merge(cells, on=["start1", "start2"]))
        found.append(right / len(cells))
        false.append(1 - right / len(result.links) if len(result.links) else 0)
    return f"{np.mean(found):.0%} ({np.mean(false):.1%})"


def real_planted(count):
    """A third of B's reads is left in 100 cells within 5 bins of the diagonal."""
    for seed, cohort in enumerate(real_conditions(count)):
        rng = np.random.default_rng(seed)
        raw = cohort.parts[0].bands
        pooled = cohort.parts[0].pooled()
        rows, columns = raw.positions()
        near = (columns > rows) & (columns - rows <= 5) & (pooled >= 10 * raw.n_samples)
        cells = rng.choice(np.flatnonzero(near), 100, replace=False)
        bands = Bands(raw.region, raw.resolution, raw.kept, raw.n_bands, raw.n_samples)
        for k, condition in enumerate(cohort.sheet.column("condition")):
            counts = raw.sample(k)
            counts[cells] = rng.binomial(
                counts[cells].astype(int), 1 / 3 if condition == "B" else 1
            )
            bands.put(k, counts)
        starts = {"start1": rows[cells] * raw.resolution, "start2": columns[cells] * raw.resolution}
        yield replace(cohort, parts=(replace(cohort.parts[0], bands=bands),)), pd.DataFrame(starts)


def power():
    changed = list(simulated(20, effects=replace(NULL, condition_cells=60, condition_effect=0.6)))
    varied = list(simulated(20, effects=replace(NULL, qtls=40)))
    planted = list(real_planted(12))
    rows = [
        [
            name,
            recovered((diff(each.cohort, **options), each.cells) for each in changed),
            recovered((qtl(each.cohort, each.variants, **options), each.cells) for each in varied),
            recovered((diff(cohort, **options), cells) for cohort, cells in planted),
        ]
        for name, options in METHODS.items()
    ]
    report("power", ["Values", "Simulated, diff", "Simulated, qtl", "Real cohort, diff"], rows)


def timed(run):
    wall, cpu = time.perf_counter(), time.process_time()
    run()
    return time.perf_counter() - wall, time.process_time() - cpu


def models():
    rng = np.random.default_rng(0)
    rows = []
    tests = 200_000
    for count, weighted in (7, False), (7, True), (50, False), (50, True):
        people = np.repeat(np.arange(count), 2)[1:]
        pairs = (np.arange(tests),) * 2
        values = rng.normal(size=(tests, count))[:, people] + rng.normal(size=(tests, len(people)))
        dosages = rng.integers(0, 3, (tests, count))[:, people]
        model = MixedModel(people, None, rng.uniform(0.5, 2, len(people)) if weighted else None)
        run = partial(model.fit, values, dosages, pairs, bounded=not weighted)
        seconds = np.median([timed(run) for _ in range(3)], axis=0)
        name = "With sample weights" if weighted else "As lmerTest"
        rows.append([name, len(people), *(f"{round(tests / each, -3):,.0f}" for each in seconds)])
    report("models", ["Model", "Samples", "Tests a second", "Tests a CPU second"], rows)


def commands():
    def command(name, *words):
        wall, cpu, memory, _ = measure.command("cohort", *words, "-o", folder, "--overwrite")
        tests = len(pd.read_csv(folder / f"{words[0]}_tests.tsv.gz", sep="\t", usecols=["p"]))
        return [name, f"{tests:,}", f"{wall:.1f} s", f"{cpu:.1f} s", f"{memory:.1f} GB"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = real_genotypes(0, 46_000)
        next(real_conditions(1)).sheet.table.to_csv(folder / "sheet.csv", index=False)
        fixed = dict(zip(VCF_FIELDS, [".", "A", "G", ".", ".", ".", "GT"], strict=True))
        calls = table.iloc[:, 2:].map(("0|0", "0|1", "1|1").__getitem__)
        records = table.iloc[:, :2].set_axis(["#CHROM", "POS"], axis=1).assign(**fixed).join(calls)
        text = "##fileformat=VCFv4.2\n" + records.to_csv(sep="\t", index=False)
        (folder / "made.vcf").write_text(text)
        mapping = "qtl", SHEET, "--genotypes", folder / "made.vcf"
        rows = [
            command("`diff`", "diff", folder / "sheet.csv"),
            command("`qtl`", *mapping),
            command("`qtl --preset published`", *mapping, "--preset", "published"),
        ]
    rng = np.random.default_rng(0)
    tests = 10_000_000
    distances = rng.integers(1, 201, tests)
    folds = rng.integers(0, 5, tests)
    p = rng.random(tests) ** np.where(rng.random(tests) < 1 / (5 + distances), 12, 1)
    seconds = timed(lambda: adjusted(p, "ihw", distances, folds, 0.05))
    rows.append(["IHW alone", f"{tests:,}", *(f"{each:.1f} s" for each in seconds), ""])
    report("commands", ["Command", "Tests", "Time", "CPU time", "Memory"], rows)


if __name__ == "__main__":
    rewrite_named(null_simulated, null_real, inflation, singular, power, models, commands)
