import numpy as np
import pytest

import relocus
from relocus import InputError
from relocus.core.features.marks import shifted_test
from relocus.core.model.annotations import Track
from relocus.simulate.chromosomes import smooth_field


def test_a_site_lists_the_genes_that_touch_its_bins(annotated):
    run = annotated.sites.set_index("intervals").loc[["chrS:6000000-7200000"]].iloc[0]
    genes = annotated.pair.genes.query("start < 7_200_000 and end > 6_000_000")
    assert sorted(run["genes"].split(",")) == sorted(genes["name"])


def test_the_planted_gain_is_the_only_change_despite_the_scales(annotated):
    tests = annotated.mark_tests.merge(annotated.sites)
    in_run = tests["intervals"].str.match(r"chrS:[56]\d{6}-")
    assert (tests["q"] <= 0.05).equals(in_run)
    assert (tests["change"][in_run] > 0).all()


def test_no_scale_or_caller_threshold_looks_like_a_change(rng):
    signal = np.exp(rng.normal(size=200)).clip(0.5) - 0.5
    other = 40 * np.sqrt(signal) * (signal > 0.8)
    assert not Track("", (), np.stack([signal, other])).change.any()


def test_random_regions_of_smooth_tracks_are_not_called(rng):
    p = []
    for _ in range(400):
        mark = Track("", (), np.exp(smooth_field(330, 3, rng, axes=2).T))
        p.append(shifted_test(mark.change, rng.integers(300) + np.arange(rng.integers(5, 30)))[1])
    assert 0.01 < np.mean(np.array(p) <= 0.05) < 0.075
    assert np.isnan(shifted_test(mark.change, np.arange(4))[1])


def test_files_for_other_chromosomes_are_refused(pair, tmp_path):
    (tmp_path / "x.bed").write_text("chr9\t1\t2\tname\n")
    for option in "tracks", "genes":
        with pytest.raises(InputError, match="chrS"):
            relocus.annotate(pair, **{option: tmp_path / "x.bed"})
