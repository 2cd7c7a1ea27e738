"""The tests of cohorts share these fixtures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.base.genome import Interval
from relocus.core.model.cohort import Cohort
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.cohort_counts import count_bands
from relocus.simulate.cohort import Effects, make_design, simulate_cohort
from relocus.simulate.sample import sample_cohort

BINS = 150


@pytest.fixture(scope="session")
def simulated():
    return simulate_cohort(make_design(((3, 1), (1, 3))), bins=60, depth=200_000)


@pytest.fixture(scope="session")
def corrected(simulated):
    return relocus.cohort.correct(simulated.cohort)


@pytest.fixture(scope="session")
def sample_sheet():
    return sample_cohort()


@pytest.fixture(scope="session")
def real_sheet(shared):
    return shared / "reference/bnbc/cohort/samples.tsv"


@pytest.fixture
def write_sheet(write_cool, tmp_path):
    """Write each sample's matrices, by chromosome name, and a sheet of two batches for them."""

    def write(maps, **columns):
        names = [f"s{k}" for k in range(len(maps))]
        paths = [write_cool(f"{name}.cool", each) for name, each in zip(names, maps, strict=True)]
        batch = np.arange(len(maps)) * 2 // len(maps)
        table = pd.DataFrame({"sample": names, "path": paths, "batch": batch} | columns)
        table.to_csv(path := tmp_path / "sheet.csv", index=False)
        return path

    return write


@pytest.fixture(scope="session")
def no_effects():
    return Effects(condition_move=0, condition_cells=0, qtls=0)


@pytest.fixture(scope="session")
def planted(no_effects):
    effects = replace(no_effects, condition_cells=20, condition_effect=1, qtls=15, qtl_effect=0.8)
    return relocus.cohort.simulate_cohort(None, effects, bins=80, depth=2e6, variants=100)


@pytest.fixture(scope="session")
def differences(planted):
    return relocus.cohort.diff(planted.cohort)


@pytest.fixture(scope="session")
def qtls(planted):
    return relocus.cohort.qtl(planted.cohort, planted.variants)


@pytest.fixture(scope="session")
def draw_cohort():
    """Draw negative-binomial counts around a plain map, times each sample's ``exp(logs)``."""
    rows, columns = np.nonzero(np.triu(np.tril(np.ones((BINS, BINS)), 30)))

    def draw(design, logs=lambda rows, columns, rng: 0, seed=0):
        rng = np.random.default_rng(seed)
        sheet = Sheet("drawn", design.assign(path=design["sample"]))
        usual = 600 / (1 + columns - rows) * rng.lognormal(0, 0.3, len(rows))
        means = np.ones((len(sheet), 1)) * usual * np.exp(logs(rows, columns, rng))
        counts = rng.negative_binomial(200, 200 / (200 + means)).astype(float)
        region = Interval("chr1", 0, BINS * 100_000)
        chunks = [[(rows, columns, each)] for each in counts]
        part = count_bands(sheet, chunks, region=region, resolution=100_000)
        return Cohort(sheet=sheet, parts=(part,), sizes={"chr1": region.end})

    return draw
