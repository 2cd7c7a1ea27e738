from functools import partial

import cooler
import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.simulate.chromosomes import RESOLUTION, contact_rates, moved, polymer, sequence

BINS = {"chr1": 64, "chr2": 90, "chr3": 76}


def write_genome(path, matrices):
    sizes = pd.Series({chrom: len(each) * RESOLUTION for chrom, each in matrices.items()})
    tables = []
    offset = 0
    for matrix in matrices.values():
        i, j = np.nonzero(np.triu(matrix))
        cells = {"bin1_id": i + offset, "bin2_id": j + offset, "count": matrix[i, j]}
        tables.append(pd.DataFrame(cells))
        offset += len(matrix)
    cooler.create_cooler(str(path), cooler.binnify(sizes, RESOLUTION), pd.concat(tables))
    return str(path)


@pytest.fixture(scope="session")
def write():
    return write_genome


@pytest.fixture(scope="session")
def matrices():
    """Of A and of B: three chromosomes, of which chr2 has a move, and an empty chrY."""
    rng = np.random.default_rng(1)
    a = {}
    b = {}
    for chrom, n in BINS.items():
        structure = polymer(n, rng)[0]
        other = moved(structure, np.arange(40, 48), [0, 0.5 * (chrom == "chr2"), 0])
        a[chrom], b[chrom] = (sequence(contact_rates(x), 1e6, rng) for x in (structure, other))
    a["chrY"] = b["chrY"] = np.zeros((30, 30), int)
    return a, b


@pytest.fixture(scope="session")
def genome(matrices, tmp_path_factory):
    folder = tmp_path_factory.mktemp("genome")
    return [write_genome(folder / f"{s}.cool", m) for s, m in zip("ab", matrices, strict=True)]


@pytest.fixture(scope="session")
def quick():
    return {"resamples": 99, "rotations": 0, "starts": 2}


@pytest.fixture(scope="session")
def unbroken(genome, quick):
    return relocus.compare(*genome, **quick)


@pytest.fixture(scope="session")
def structure_files(unbroken, tmp_path_factory):
    folder = tmp_path_factory.mktemp("structures")
    for side in "ab":
        axes = {f"{axis}_{side}": axis for axis in "xyz"}
        beads = unbroken.loci[["chrom", "start", "end", *axes]].rename(columns=axes)
        beads.to_csv(folder / f"{side}.tsv", sep="\t", index=False)
    return folder / "a.tsv", folder / "b.tsv"


@pytest.fixture(scope="session")
def analyses(structure_files, matrices, quick, tmp_path_factory):
    """The comparisons of imported structures and of a cohort, each on three chromosomes."""
    folder = tmp_path_factory.mktemp("cohort")
    rng = np.random.default_rng(2)
    rows = []
    for condition, maps in zip("ab", matrices, strict=True):
        for k in range(3):
            drawn = {chrom: sequence(maps[chrom], 5e5, rng) for chrom in BINS}
            path = write_genome(folder / f"{condition}{k}.cool", drawn)
            rows.append((f"{condition}{k}", path, "one", condition))
    sheet = pd.DataFrame(rows, columns=["sample", "path", "batch", "condition"])
    return {
        "structures": partial(
            relocus.compare_structures, *structure_files, resamples=19, rotations=0
        ),
        "groups": partial(relocus.cohort.compare, relocus.cohort.correct(sheet), **quick),
    }
