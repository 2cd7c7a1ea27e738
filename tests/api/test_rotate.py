import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import relocus
from relocus.simulate.sample import sample_file


def _handedness(points):
    return np.sign(np.linalg.det(points[[50, 150, 250]] - points[0]))


@pytest.mark.parametrize("seed", range(4))
def test_rotation_is_rigid_unmirrored_and_has_a_fixed_sign(pair, seed):
    turned = relocus.rotate(pair, "random", seed=seed)
    assert not np.allclose(turned.coordinates, pair.coordinates)
    np.testing.assert_allclose(
        pdist(np.vstack(turned.coordinates)), pdist(np.vstack(pair.coordinates))
    )
    assert _handedness(turned.midpoint) == _handedness(pair.midpoint)
    np.testing.assert_allclose(relocus.rotate(turned).coordinates, pair.coordinates, atol=1e-9)


def test_principal_axes_are_uncorrelated_and_ordered(pair):
    for axes, pick in (
        ("principal", lambda p: p.midpoint),
        ("principal_b", lambda p: p.coordinates[1]),
    ):
        covariance = np.cov(pick(relocus.rotate(pair, axes)).T)
        np.testing.assert_allclose(
            covariance, np.diag(np.sort(covariance.diagonal())[::-1]), atol=1e-9
        )


def test_regions_are_kept_if_nothing_turns_and_found_again_if_it_does(two_chromosomes):
    found = relocus.compare(*two_chromosomes, resamples=100, rotations=0)
    gc = pd.read_csv(sample_file("gc.bedGraph"), sep="\t", names=["chrom", "start", "end", "value"])
    kept = relocus.rotate(found, orient=gc.assign(chrom="1"))
    assert kept.analysis.calls is found.analysis.calls
    assert [pair.compartments.track for pair in kept.pairs] == ["track", ""]
    assert "track covers only 0 of" in kept.pairs[1].findings()[-1]
    turned = relocus.rotate(found, "random")
    assert [pair.axes for pair in turned.pairs] == ["random", "random"]
    assert (turned.settings, turned.skipped) == (found.settings, found.skipped)
    assert set(turned.table["chrom"]) == {"chr1"}


def test_a_track_that_cannot_orient_says_why(pair):
    gc = pd.read_csv(sample_file("gc.bedGraph"), sep="\t", names=["chrom", "start", "end", "value"])
    with pytest.raises(relocus.InputError, match="not oriented, because track covers only 60 of"):
        relocus.rotate(pair, orient=gc[:60])
    stripes = gc.assign(value=1 + np.arange(len(gc)) % 2)
    with pytest.raises(relocus.InputError, match=r"not oriented.*does not follow"):
        relocus.rotate(pair, orient=stripes)
