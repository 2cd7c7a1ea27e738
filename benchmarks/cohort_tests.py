"""Error rates and speed of the cohort's tests, for docs/cohort-tests.md. Needs ../shared.

python benchmarks/cohort_tests.py [TABLE ...]
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import measure
import numpy as np
import pandas as pd
from cases import NULL, SHEET
from cohort_cases import LEVELS, rates, real, real_conditions, real_genotypes
from pages import publish, rewrite_named

from relocus.cohort import diff, qtl, simulate_cohort
from relocus.core.base.progress import silent
from relocus.core.normalize.cohort.depth import thinned
from relocus.core.stats.cohort.adjust import adjusted
from relocus.core.stats.cohort.linear_model import linear_model_of
from relocus.core.stats.cohort.mixed import MixedModel
from relocus.core.stats.cohort.scan import scan
from relocus.simulate.cohort import make_design

VCF_FIELDS = "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"
report = partial(publish, "cohort-tests.md")


def simulated(count, design=None, effects=NULL, **options):
    for seed in range(count):
        yield simulate_cohort(
            design, effects, bins=200, depth=1e6, variants=400, seed=seed, **options
        )


def null_real():
    rows = []
    for name, options in {
        "Defaults": {},
        "`--preset published`": {"preset": "published"},
    }.items():
        rows.append([name, "diff", *rates(diff(each, **options) for each in real_conditions(34))])
        draws = (qtl(real(), real_genotypes(seed, 3000), **options) for seed in range(20))
        rows.append(["", "qtl", *rates(draws)])
    report("null_real", ["Settings", "Test", *LEVELS], rows)


def inflation():
    design = make_design(((5, 1), (1, 3), (1, 1)))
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


def cpu_seconds(run):
    start = time.process_time()
    run()
    return time.process_time() - start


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
        seconds = np.median([cpu_seconds(run) for _ in range(3)])
        name = "With sample weights" if weighted else "As lmerTest"
        rows.append([name, len(people), f"{round(tests / seconds, -3):,.0f}"])
    for count in 7, 50:
        design = make_design(((count // 2, 0), (count - count // 2, 0)))
        made = simulate_cohort(design, NULL, bins=200, depth=1e6, variants=8000)
        found = qtl(made.cohort, made.variants)
        model = linear_model_of(made.cohort.sheet, ["batch"])
        run = partial(scan, found.corrected, model, found.genotypes, found.settings, silent)
        speed = f"{round(len(found.tests) / cpu_seconds(run), -3):,.0f}"
        rows.append(["All of `qtl`'s defaults, with priors and q", len(design), speed])
    report("models", ["Model", "Samples", "Tests a CPU second"], rows)


def commands():
    def command(name, *words):
        _, cpu, memory, _ = measure.command("cohort", *words, "-o", folder, "--overwrite")
        tests = len(pd.read_csv(folder / f"{words[0]}_tests.tsv.gz", sep="\t", usecols=["p"]))
        return [name, f"{tests:,}", f"{cpu:.1f} s", f"{memory:.1f} GB"]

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
    seconds = cpu_seconds(lambda: adjusted(p, "ihw", distances, folds, 0.05, hedge=True))
    rows.append(["IHW alone", f"{tests:,}", f"{seconds:.1f} s", ""])
    report("commands", ["Command", "Tests", "CPU time", "Memory"], rows)


if __name__ == "__main__":
    rewrite_named(null_real, inflation, singular, models, commands)
