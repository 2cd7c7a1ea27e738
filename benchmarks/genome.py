"""Whole genomes through the command, for docs/benchmarks.md. Needs ../shared and idle cores.

python benchmarks/genome.py
"""

import tempfile
from pathlib import Path

import cooler
import numpy as np
import pandas as pd
from cases import MAPS, direction
from measure import python
from pages import publish

from relocus.core.base.assemblies import known_lengths
from relocus.simulate.chromosomes import RESOLUTION, contact_rates, moved, polymer, sequence

CHROMOSOMES = "chr3", "chr10", "chr19", "chr20", "chr21", "chr22"
READS_PER_BIN = 10_000, 40_000
MOVE = 0.4
MOVED_LOCI = 20


def simulated_genome(folder):
    """Two coolers of 23 chromosomes with hg19's lengths. A run of loci moves in every other one."""
    names = [f"chr{name}" for name in (*range(1, 23), "X")]
    sizes = {c: n for c in names for n, assembly in known_lengths(c).items() if assembly == "hg19"}
    bins = cooler.binnify(pd.Series(sizes), RESOLUTION)
    rng = np.random.default_rng(0)
    chromosomes = []
    for k, (_, own) in enumerate(bins.groupby("chrom", observed=True)):
        a = polymer(len(own), rng)[0]
        loci = len(own) // 3 + np.arange(MOVED_LOCI)
        chromosomes.append((own.index[0], (a, moved(a, loci, MOVE * (k % 2) * direction(rng)))))

    def pixels(side):
        for first, structures in chromosomes:
            rates = contact_rates(structures[side])
            reads = np.triu(sequence(rates, READS_PER_BIN[side] * len(rates), rng))
            i, j = np.nonzero(reads)
            yield {"bin1_id": first + i, "bin2_id": first + j, "count": reads[i, j]}

    paths = [Path(folder, f"{name}.cool") for name in "ab"]
    for side, path in enumerate(paths):
        cooler.create_cooler(str(path), bins, pixels(side), ordered=True)
    return paths


def measured(*words):
    """The seconds, CPU seconds and peak memory of Python with these arguments."""
    used = python(*words)
    return [f"{used.seconds:.0f} s", f"{used.cpu_seconds:.0f} s", f"{used.gigabytes:.1f} GB"]


def command(maps, folder, *flags):
    words = "-a", maps[0], "-b", maps[1], "-o", folder, "--overwrite", *flags
    return measured("-m", "relocus", "compare", *words)


def console(*regions):
    """A call for each of ``regions``, with nothing written."""
    script = f"import relocus, sys\nfor r in {regions}: relocus.compare(*sys.argv[1:], r)"
    return measured("-c", script, *MAPS)


def genome():
    with tempfile.TemporaryDirectory() as folder:
        command(MAPS, folder, "--region", "chr21")  # compiles
        rows = [
            ["Six real chromosomes", "Command", *command(MAPS, folder)],
            ["The same", "Console", *console(None)],
            ["The same, one after another", "Console", *console(*CHROMOSOMES)],
        ]
        maps = simulated_genome(folder)
        rows.append(
            ["23 simulated chromosomes of hg19's lengths", "Command", *command(maps, folder)]
        )
    publish("benchmarks.md", "genome", ["Maps at 100 kb", "Run", "Time", "CPU", "Memory"], rows)


if __name__ == "__main__":
    genome()
