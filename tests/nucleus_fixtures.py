"""A simulated nucleus, which is built once for all tests."""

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
