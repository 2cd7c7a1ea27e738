import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.simulate.cohort import make_design, simulate_cohort
from relocus.simulate.sample import sample_cohort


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
