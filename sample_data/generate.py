"""Write the simulated sample, its truth and its result: python sample_data/generate.py"""

import os
from pathlib import Path

import cooler
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import relocus
from relocus.core.fit.geometry import radius_of_gyration
from relocus.core.normalize.balance import balancing_weights
from relocus.simulate.chromosomes import (
    RESOLUTION,
    contact_rates,
    moved,
    polymer,
    sequence,
    smooth_field,
    traces,
)
from relocus.simulate.cohort import make_design, simulate_cohort
from relocus.simulate.sample import LABELS, sample_maps
from relocus.simulate.time_course import COURSES, time_course, write_study

SEED = 11
BINS = 360
GAP = np.arange(150, 165)
DEPTHS = (6e6, 2e6)
MOVE = 0.5  # radii of gyration
RUN = np.arange(60, 72)
HOURS = (0, 6, 12, 24, 48)
TIMED_RUNS = (RUN, np.arange(205, 217), np.arange(300, 312))


def distant_neighbours(structure):
    """Two runs of 6 bins that lie together in 3D, at least 10 Mb apart and clear of the rest."""
    firsts = np.setdiff1d(np.arange(5, BINS - 10), np.r_[RUN[0] - 25 : RUN[-1] + 20, 135:175])
    centres = np.array([structure[first : first + 6].mean(axis=0) for first in firsts])
    apart = cdist(centres, centres) + 10 * (np.abs(firsts[:, None] - firsts) < 100)
    apart[np.linalg.norm(centres - structure[RUN].mean(axis=0), axis=1) < 0.8] += 10
    pair = np.unravel_index(apart.argmin(), apart.shape)
    return np.sort(np.concatenate([firsts[each] + np.arange(6) for each in pair]))


def sideways(structure, loci):
    """A step around the centre: one straight outwards looks partly like a loss of coverage."""
    step = np.cross(structure[loci].mean(axis=0), [0, 0, 1])
    return MOVE * step / np.linalg.norm(step)


def library(structure, depth, rng):
    # In an experiment, a locus gives as many reads wherever it sits.
    rates = contact_rates(structure)
    coverage = rng.lognormal(0, 0.2, BINS) * balancing_weights(rates, np.full(rates.shape, BINS))
    coverage[GAP] = 0
    return sequence(rates * np.outer(coverage, coverage), depth, rng)


def simulate():
    """The two maps and the table of true positions."""
    rng = np.random.default_rng(SEED)
    a, compartment = polymer(BINS, rng)
    a[:, 0] += 0.3 * compartment  # so that compartments lead the contacts, as they do in real maps
    a = (a - a.mean(axis=0)) / radius_of_gyration(a[np.newaxis])
    moves = {"run": RUN, "distant neighbours": distant_neighbours(a)}
    starts = np.arange(BINS) * RESOLUTION
    truth = pd.DataFrame({"chrom": "chrS", "start": starts, "end": starts + RESOLUTION, "move": ""})
    b = a
    for name, loci in moves.items():
        b = moved(b, loci, sideways(a, loci))
        truth.loc[loci, "move"] = name
    truth[["x_a", "y_a", "z_a", "x_b", "y_b", "z_b"]] = np.hstack([a, b])
    maps = [library(*each, rng) for each in zip((a, b), DEPTHS, strict=True)]
    return maps, truth.assign(compartment=compartment).drop(index=GAP)


def write_extras(truth):
    """Traces of A, GC content, genes, and a mark that B gains in the moved run."""
    rng = np.random.default_rng(SEED + 1)
    bins = truth[["chrom", "start", "end"]]
    a = truth[["x_a", "y_a", "z_a"]].reindex(range(BINS)).interpolate().to_numpy()
    spots = traces(a, 150, rng, step=8).rename(columns=lambda name: name + "_um" * (name in "xyz"))
    spots.to_csv("simulated_traces.csv", index=False, float_format="%.3f")
    plain = {"sep": "\t", "header": False, "index": False, "float_format": "%.3f"}
    score = truth["compartment"].to_numpy()
    gc = 0.42 + 0.04 * score + rng.normal(0, 0.015, len(bins))
    bins.assign(gc=gc).to_csv("simulated_gc.bedGraph", **plain)
    starts = np.sort(rng.choice(bins["start"], 200, p=(1.3 + score) / (1.3 + score).sum()))
    starts += rng.integers(0, 50_000, 200)
    genes = pd.DataFrame({"chrom": "chrS", "start": starts, "end": starts + 40_000})
    genes.assign(name=[f"SIM{k + 1}" for k in range(200)]).to_csv("simulated_genes.bed", **plain)
    level = 0.5 * score + 0.6 * smooth_field(len(bins), 1, rng, axes=1)[:, 0]
    for side, scale in (("a", 10), ("b", 35)):
        gain = (side == "b") * 2 * (truth["move"] == "run")
        signal = scale * np.exp(level + gain + rng.normal(0, 0.3, len(bins)))
        peaks = bins.assign(start=bins["start"] + 40_000, end=bins["start"] + 42_000, name=".")
        peaks = peaks.assign(score=0, strand=".", signal=signal, p=-1, q=-1, summit=1000)
        peaks[signal > 0.5 * scale].to_csv(f"simulated_mark_{side}.narrowPeak", **plain)


def write_cohort():
    """Twelve individuals with two cultures each, and conditions that lean on the batches."""
    cohort = simulate_cohort(make_design(((5, 1), (1, 5))), bins=100, depth=600_000, seed=SEED)
    cohort.write(Path(__file__).parent / "cohort")


def write_time_course(truth):
    """Five times that start from A, with an early, a late and a transient move."""
    rng = np.random.default_rng(SEED + 2)
    start = truth[["x_a", "y_a", "z_a"]].reindex(range(BINS)).interpolate().to_numpy()
    runs = dict(zip(COURSES, TIMED_RUNS, strict=True))
    course = time_course(start, {when: (run, sideways(start, run)) for when, run in runs.items()})
    maps = [library(structure, rng.uniform(1.5e6, 3e6), rng) for structure in course]
    names = [f"{hours}h" for hours in HOURS]
    folder = Path("time_course")
    write_study(folder, maps, sample=[f"sim_{name}" for name in names], condition=names, time=HOURS)
    rows = [("chrS", r[0] * RESOLUTION, (r[-1] + 1) * RESOLUTION, when) for when, r in runs.items()]
    moves = pd.DataFrame(rows, columns=["chrom", "start", "end", "timing"])
    moves.to_csv(folder / "truth.tsv", sep="\t", index=False)


def main():
    os.chdir(Path(__file__).parent)  # the result then names its maps without a folder
    maps, truth = simulate()
    truth.to_csv("truth.tsv", sep="\t", index=False, float_format="%.4f")
    write_extras(truth)
    bins = cooler.binnify(pd.Series({"chrS": BINS * RESOLUTION}), RESOLUTION)
    names = [path.name for path in sample_maps()]
    for name, matrix in zip(names, maps, strict=True):
        rows, columns = np.nonzero(np.triu(matrix))
        pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": columns, "count": matrix[rows, columns]})
        cooler.create_cooler(name, bins, pixels, assembly="simulated")
    relocus.save(relocus.compare(*names, labels=LABELS), "simulated.relocus")
    write_cohort()
    write_time_course(truth)


if __name__ == "__main__":
    main()
