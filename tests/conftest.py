import gc
import importlib
import os
import sys
from pathlib import Path

import cooler
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from npe2 import PluginManager

import relocus
from relocus.simulate.chromosomes import RESOLUTION, contact_rates, moved, polymer, sequence
from relocus.simulate.rearrangements import derivatives, rearranged
from relocus.simulate.sample import (
    LABELS,
    sample_file,
    sample_folder,
    sample_maps,
    sample_time_course,
)

pytest_plugins = ["cohort_fixtures", "nucleus_fixtures"]

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows would take the keyboard from each other, so one process gets all that open any.

    It starts by compiling the kernels for two maps, so the other starts with the cohorts' kernels.
    """
    items.sort(
        key=lambda item: (
            "qapp" not in item.fixturenames,
            "cohort" not in item.nodeid.partition("::")[0],
        )
    )
    for item in items:
        if "qapp" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("windows"))


def pytest_collection_finish():
    """Every viewer collects garbage as it comes and goes. Spare it the imported libraries."""
    gc.freeze()


def pytest_sessionstart():
    """hictkpy starts a thread that spins for good. Let it have only the time that is left over."""
    if sys.platform == "linux":
        threads = Path("/proc/self/task")
        before = set(threads.iterdir())
        importlib.import_module("hictkpy")
        for thread in set(threads.iterdir()) - before:
            os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the real data and reference outputs (../shared) are not here")
    return folder


@pytest.fixture(scope="session")
def maps():
    return tuple(map(str, sample_maps()))


@pytest.fixture(scope="session")
def pair(maps):
    return relocus.reconstruct(*maps, labels=LABELS)


@pytest.fixture(scope="session")
def part(maps):
    """Another result, of the sample's first 10 Mb."""
    return relocus.reconstruct(*maps, "chrS:0-10Mb", labels=LABELS)


@pytest.fixture(scope="session")
def regions(pair):
    return relocus.find_regions(pair)


@pytest.fixture(scope="session")
def fit(regions):
    return relocus.compare_fish(regions, sample_file("traces.csv"))


@pytest.fixture(scope="session")
def annotated(regions):
    marks = {"mark": (sample_file("mark_a.narrowPeak"), sample_file("mark_b.narrowPeak"))}
    gc, genes = sample_file("gc.bedGraph"), sample_file("genes.bed")
    return relocus.annotate(regions, marks=marks, tracks=gc, genes=genes)


@pytest.fixture(scope="session")
def many_regions():
    """Ten runs move, each less far than the one before. Bin 25, in the first, is missing."""
    rng = np.random.default_rng(0)
    a = b = polymer(600, rng)[0]
    for k in range(10):
        step = (-1) ** k * (0.9 - 0.05 * k) * np.eye(3)[k % 3]
        b = moved(b, np.arange(20, 48) + 56 * k, step)
    starts = np.arange(600) * RESOLUTION
    bins = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + RESOLUTION})
    sides = a, b + rng.normal(0, 0.01, a.shape)
    tables = [bins.join(pd.DataFrame(xyz, columns=[*"xyz"])).drop(index=25) for xyz in sides]
    return relocus.compare_structures(*tables, align=False, resamples=40, rotations=0)


@pytest.fixture(scope="session")
def inverted(maps, tmp_path_factory):
    """Two halves of the sample's first map, of which B has 22-27 Mb inverted."""
    rng = np.random.default_rng(0)
    whole = cooler.Cooler(maps[0])
    upper = np.triu(whole.matrix(balance=False)[:])
    half = rng.binomial(upper, 0.5)
    a, b = (each + np.triu(each, 1).T for each in (half, upper - half))
    b = rearranged(b, derivatives("inversion", len(b), 220, 270), 1, rng)
    paths = [str(tmp_path_factory.mktemp("inverted") / f"{name}.cool") for name in "AB"]
    for path, matrix in zip(paths, (a, b), strict=True):
        i, j = np.nonzero(np.triu(matrix))
        pixels = pd.DataFrame({"bin1_id": i, "bin2_id": j, "count": matrix[i, j]})
        cooler.create_cooler(path, whole.bins()[:], pixels)
    return relocus.compare(*paths, resamples=40, rotations=0)


@pytest.fixture(scope="session")
def time_course():
    """The study of the simulated time course."""
    return relocus.study(sample_time_course(), resamples=100, rotations=0, starts=8)


@pytest.fixture(scope="session")
def earlier():
    """A result of version 0.2, which tested boxes."""
    return relocus.load(Path(__file__).parent / "fixtures/version_2.relocus")


@pytest.fixture(scope="session")
def real_pairs(shared):
    maps = shared / "data/hic/IMR90.cool", shared / "data/hic/GM12878.cool"
    return {chrom: relocus.reconstruct(*maps, chrom) for chrom in ("chr21", "chr22", "chr20")}


@pytest.fixture(scope="session")
def truth():
    return pd.read_csv(sample_folder() / "truth.tsv", sep="\t")


@pytest.fixture(scope="session", autouse=True)
def _plugins():
    """Find installed plugins, as napari's own start-up does."""
    PluginManager.instance().discover()


@pytest.fixture(scope="session", autouse=True)
def _reports_without_figures():
    """A figure takes half a second, and many tests write a report. One asks for the figures."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("relocus.report.comparison.MOST_FIGURES", 0)
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def structure(rng):
    return polymer(150, rng)[0]


@pytest.fixture
def counts(structure, rng):
    return sequence(contact_rates(structure), 1e6, rng)


@pytest.fixture
def write_cool(tmp_path):
    """Write symmetric matrices, by chromosome name, as a cooler."""

    def write(name, matrices, resolution=RESOLUTION, shorter_by=0, **options):
        sizes = pd.Series({c: len(m) * resolution - shorter_by for c, m in matrices.items()})
        tables = []
        offset = 0
        for matrix in matrices.values():
            i, j = np.nonzero(np.triu(matrix) if options.get("symmetric_upper", True) else matrix)
            cells = {"bin1_id": i + offset, "bin2_id": j + offset, "count": matrix[i, j]}
            tables.append(pd.DataFrame(cells))
            offset += len(matrix)
        pixels = pd.concat(tables)
        path = str(tmp_path / name)
        dtypes = {"count": pixels["count"].dtype}
        cooler.create_cooler(
            path, cooler.binnify(sizes, resolution), pixels, dtypes=dtypes, **options
        )
        return path

    return write


@pytest.fixture
def two_chromosomes(maps, write_cool, counts, structure, rng):
    """The sample as chr1, an unchanged chr2, an empty chr3 and a scaffold."""
    sample = [cooler.Cooler(path).matrix(balance=False)[:] for path in maps]
    second = counts, sequence(contact_rates(structure), 2e6, rng)
    rest = {"chr3": np.zeros((50, 50), int), "chrUn_gl000220": counts[:40, :40]}
    return [
        write_cool(f"{side}.cool", {"chr1": one, "chr2": two} | rest)
        for side, one, two in zip("ab", sample, second, strict=True)
    ]
