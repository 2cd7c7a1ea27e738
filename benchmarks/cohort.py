"""Speed, memory and error rates for docs/cohort.md. Seeded; some tables need ../shared.

python -m venv peer && peer/bin/pip install inmoose
PEER_PYTHON=peer/bin/python python benchmarks/cohort.py [TABLE ...]
"""

import itertools
import os
import subprocess
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cooler
import measure
import numpy as np
import pandas as pd
from cases import BNBC, NULL, SHEET
from pages import publish, rewrite_named
from trials import rate, repeat

import relocus
from relocus.core.normalize.cohort.combat import CORRECTED, ComBat
from relocus.simulate.cohort import Effects, make_design, simulate_cohort

report = partial(publish, "cohort.md")

# inmoose is GPL, so it runs in a process and an environment of its own.
PEER = """
import logging, sys, time, numpy as np
from inmoose.pycombat import pycombat_norm
logging.disable()
bands = dict(np.load(sys.argv[1]))
batch = bands.pop("batch").tolist()
start = time.perf_counter()
corrected = {name: pycombat_norm(band.T, batch).T for name, band in bands.items()}
print(time.perf_counter() - start)
np.savez(sys.argv[1], **corrected)
"""


def seconds(run, repeats=3):
    """The median after a first run, which may compile."""
    run()
    return measure.timed(lambda _: run(), repeats)[0]


def command(*words, **environment):
    """Its seconds, and its peak memory in GB."""
    used = measure.command("cohort", *words, **environment)
    return used.seconds, used.gigabytes


@cache
def real(resolution=None):
    return relocus.cohort.read_cohort(SHEET, resolution=resolution)


def agreement():
    whole = relocus.cohort.correct(real(), preset="published").parts[0]
    stored = np.load(BNBC / "chromosome_bnbc.npz")
    both = {"chr22, four bands": [(whole.band(int(name[1:])), stored[name]) for name in stored]}
    for label, name, smoother in (("", "rounded", "box"), (", unsmoothed", "unsmoothed", "none")):
        part = relocus.cohort.correct(
            SHEET, "chr22:41.6-49.6Mb", preset="published", smoother=smoother
        ).parts[0]
        ours = np.array([part.matrix(k)[np.triu_indices(200)] for k in range(part.n_samples)])
        both[f"200 bins, all bands{label}"] = [
            (ours, np.load(BNBC / "window_bnbc.npz")[f"from_{name}"])
        ]
    rows = []
    for label, pairs in both.items():
        errors = np.concatenate([np.abs(ours - theirs)[theirs != 0] for ours, theirs in pairs])
        rows.append([label, f"{len(errors):,}", f"{errors.max():.1e}"])
    report("agreement", ["Map", "Values that R keeps", "Largest difference"], rows)


def speed():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for preset in ("default", "published"):
            words = "correct", SHEET, "-o", folder, "--overwrite", "--preset", preset
            cache_folder = {"NUMBA_CACHE_DIR": f"{folder}/{preset}"}
            first, *later = (command(*words, **cache_folder) for _ in range(4))
            took, memory = np.median(later, axis=0)
            computing = seconds(partial(relocus.cohort.correct, real(), preset=preset))
            times = (f"{each:.1f} s" for each in (computing, took, first[0]))
            rows.append([preset, *times, f"{memory:.2f} GB"])
    report("speed", ["Preset", "Computation", "Command", "First run", "Memory"], rows)


def peer():
    normalized = relocus.cohort.correct(real(), preset="published", combat=False).parts[0]
    batch = real().sheet.codes("batch")
    combat = ComBat(batch, leave=True)
    bands = {}
    for distance in range(1, normalized.n_bands):
        values = normalized.band(distance).T
        if (fitted := combat(values)[1] == CORRECTED).any():
            bands[str(distance)] = np.ascontiguousarray(values[:, fitted])
    ours = seconds(lambda: [combat(band) for band in bands.values()])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "bands.npz"), batch=batch, **bands)
        theirs = float(subprocess.check_output([os.environ["PEER_PYTHON"], "-c", PEER, path]))
        with np.load(path) as corrected:
            apart = np.hstack([np.abs(combat(bands[d])[0] - corrected[d]) for d in bands])
    cells = sum(band.shape[1] for band in bands.values())
    times = f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}x"
    header = ["Bands", "Cells", "Relocus", "inmoose", "Ratio", "Median difference"]
    report("peer", header, [[len(bands), f"{cells:,}", *times, f"{np.median(apart):.0e}"]])


def _write_sparse(seed, folder):
    """chr1 at 5 kb, with about 25 million reads within 1.25 Mb."""
    rng = np.random.default_rng(seed)
    bins = cooler.binnify(pd.Series({"chr1": 248_956_422}), 5000)
    decay = rng.lognormal(4.4, 0.2) / np.arange(1, 251) ** (0.95 + 0.02 * (seed % 5))
    reads = rng.poisson(decay, (len(bins), len(decay)))
    rows, bands = np.nonzero(reads)
    pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": rows + bands, "count": reads[rows, bands]})
    pixels = pixels[pixels["bin2_id"] < len(bins)]
    options = {"ordered": True, "dupcheck": False, "h5opts": {"compression": "lzf"}}
    cooler.create_cooler(f"{folder}/{seed}.cool", bins, [pixels], **options)


def scale():
    """Needs 25 GB of temporary files."""
    with tempfile.TemporaryDirectory() as folder:
        repeat(_write_sparse, 100, folder)
        sheet = pd.DataFrame({"sample": range(100), "path": [f"{k}.cool" for k in range(100)]})
        sheet.assign(batch=sheet["sample"] % 5).to_csv(path := f"{folder}/sheet.csv", index=False)
        took, memory = command("correct", path, "-o", f"{folder}/out", "--bands", 200)
    rows = [[100, "chr1 at 5 kb", 200, f"{took:.0f} s", f"{memory:.2f} GB"]]
    report("scale", ["Samples", "Region", "Bands", "Command", "Peak memory"], rows)


def _compare(cohort):
    corrected = relocus.cohort.correct(cohort)
    # Fewer draws than the default keep this short; stability changes no call.
    return relocus.cohort.compare(corrected, resamples=199, rotations=0, starts=16)


def _simulated(seed, design, effects):
    """Whether there is any region, and whether one holds half of the planted run."""
    simulated = simulate_cohort(design, effects, seed=seed)
    loci = _compare(simulated.cohort).loci.merge(simulated.loci[["start", "move"]])
    called = loci["region"].notna()
    shares = called.groupby(loci["move"]).mean()
    return called.any(), shares.get("condition", 0) >= 0.5


def groups():
    leaning = make_design(((7, 1), (1, 7)))
    even = make_design(((3, 3), (3, 3)))
    paired = make_design(((3, 0), (3, 0))).assign(condition=list("AB") * 6)
    cases = {
        "7 + 1 against 1 + 7": (leaning, 0),
        "4 + 2 against 2 + 4, replicates in different batches": (make_design(crossed=True), 0),
        "2 + 1 against 1 + 2": (make_design(((2, 1), (1, 2))), 0),
        "6 individuals, each in both conditions": (paired, 0),
        "3 + 3 against 3 + 3, and a run that varies by individual": (even, 0.3),
    }
    rows = []
    for label, (design, varying) in cases.items():
        null = replace(NULL, individual_move=varying)
        corrected = repeat(_simulated, 200 if varying else 60, design, null)
        planted = repeat(_simulated, 20, design, Effects(individual_move=varying))
        rows.append([label, *map(rate, (corrected[:, 0], planted[:, 1]))])
    header = ["Individuals", "Corrected: any region"]
    report("groups", [*header, "Corrected: the planted region"], rows)


def _made_up(draw):
    table = real(120_000).sheet.table
    chosen = list(itertools.combinations(table["individual"].unique(), 3))[draw]
    sheet = real(120_000).sheet.assign(
        condition=np.where(table["individual"].isin(chosen), "A", "B"),
        batch=np.where(table["batch"] == "b4", "b4", "b1-3"),
    )
    try:
        regions = _compare(replace(real(120_000), sheet=sheet))
    except relocus.InputError:  # the one split that is the batches
        return np.nan, np.nan
    return len(regions.table) > 0, regions.global_p <= 0.05


def made_up():
    found = repeat(_made_up, 35)
    found = found[~np.isnan(found[:, 0])]
    report("made_up", ["Any region", "Global p <= 0.05"], [list(map(rate, found.T))])


if __name__ == "__main__":
    rewrite_named(agreement, speed, peer, scale, groups, made_up)
