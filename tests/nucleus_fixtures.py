"""A simulated nucleus, which is built once for all tests."""

import cooler
import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.simulate.nucleus import simulate_nucleus


@pytest.fixture(scope="session")
def planted_nucleus():
    return simulate_nucleus()


@pytest.fixture(scope="session")
def nucleus(planted_nucleus):
    """Two conditions, checked against the first one's true positions."""
    truth = planted_nucleus.bins.table.assign(value=planted_nucleus.radial[0])
    return relocus.nucleus(planted_nucleus.maps(), check={"truth": truth}, fits=2)


def write_genome(path, matrix, bins, **options):
    rows, columns = np.nonzero(np.triu(matrix))
    pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": columns, "count": matrix[rows, columns]})
    cooler.create_cooler(str(path), bins, pixels, ordered=True, **options)
    return path


def write_sheet(folder, maps):
    """Write a cooler for each condition's (matrix, bins), and ``nuclei.tsv``."""
    for k, (matrix, bins) in enumerate(maps.values()):
        write_genome(folder / f"genome{k}.cool", matrix, bins)
    numbers = range(len(maps))
    sheet = {"sample": [f"s{k}" for k in numbers], "path": [f"genome{k}.cool" for k in numbers]}
    pd.DataFrame(sheet | {"condition": list(maps)}).to_csv(
        folder / "nuclei.tsv", sep="\t", index=False
    )
    return folder / "nuclei.tsv"
