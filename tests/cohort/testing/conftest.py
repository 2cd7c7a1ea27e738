from dataclasses import replace

import pytest

import relocus
from relocus.simulate.cohort import Effects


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
