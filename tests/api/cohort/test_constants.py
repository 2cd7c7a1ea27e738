"""Every constant behind a cohort's p-values is saved with them, and stated in the methods."""

import re

import numpy as np
import pytest

from relocus.core.normalize.cohort import bin_bias
from relocus.core.stats.cohort import (
    adjust,
    batch_shrinkage,
    copy_changes,
    moderate,
    pools,
    scan,
    stabilize,
)
from relocus.report.cohort_methods import association_methods
from relocus.results.cohort.constants import CONSTANTS

STEPS = bin_bias, adjust, batch_shrinkage, copy_changes, moderate, pools, scan, stabilize


def test_each_constant_of_the_steps_is_saved(differences):
    saved = list(differences.parameters()["constants"].values())
    for step in STEPS:
        for name, value in vars(step).items():
            if re.fullmatch("_?[A-Z][A-Z_]+", name) and name not in ("_NEGLIGIBLE", "_COLUMNS"):
                assert not name.startswith("_")
                assert np.asarray(value).tolist() in saved, name


@pytest.mark.parametrize("name", CONSTANTS)
def test_each_saved_constant_is_stated(differences, monkeypatch, name):
    stated = association_methods(differences)
    assert "{" not in "".join(stated)
    monkeypatch.setitem(CONSTANTS, name, CONSTANTS[name] * 2)
    assert association_methods(differences) != stated
