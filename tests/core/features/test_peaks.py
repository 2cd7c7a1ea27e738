import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.features.peaks import call_peaks
from relocus.core.features.wavelet import ridges, scales_for, transform
from relocus.core.settings import Wavelet


def summits(signal, bins=None, preset="default"):
    bins = np.arange(len(signal)) if bins is None else bins
    return list(bins[call_peaks(signal, bins, preset, Wavelet.from_preset(preset)).table["locus"]])


def bumps(n, centres, rng):
    shapes = np.exp(-(((np.arange(n)[:, np.newaxis] - centres) / 4) ** 2) / 2)
    return 0.1 + shapes.sum(axis=1) + rng.normal(0, 0.02, n)


@pytest.mark.parametrize("name", ["n331", "n829", "n1000", "n2360"])
def test_the_published_preset_gives_the_reference(shared, name):
    arrays = np.load(shared / f"reference/cwt/{name}.npz")
    expected = pd.read_csv(shared / f"reference/cwt/{name}.peaks.tsv", sep="\t")
    signal = arrays["signal"]
    scales = scales_for(len(arrays["signal"]))
    np.testing.assert_allclose(transform(signal, scales), arrays["coefficients"], atol=1e-10)
    found = ridges(signal, scales, transform(signal, scales), np.ones(len(signal), bool))
    np.testing.assert_allclose(
        found[["position", "scale", "snr"]], expected[["position", "peak_scale", "snr"]]
    )
    assert summits(signal, preset="published") == list(expected["position"][expected["major"] == 1])


def test_only_the_default_sees_peaks_near_the_ends(rng):
    signal = bumps(330, [20, 160, 322], rng)
    assert summits(signal) == pytest.approx([20, 160, 322], abs=2)
    assert summits(signal, preset="published") == pytest.approx([160], abs=2)


def test_a_gap_makes_no_peak_and_hides_none(rng):
    bins = np.delete(np.arange(500), np.r_[200:240, 349:352])
    signal = (bumps(500, [100, 350], rng) + 0.6 * (np.arange(500) > 220))[bins]
    assert summits(signal, bins) == pytest.approx([100, 350], abs=3)
    assert any(190 < place < 270 for place in summits(signal, bins, "published"))


@pytest.mark.parametrize("n", [12, 40, 300])
def test_a_flat_track_has_no_peak(n):
    assert summits(np.zeros(n)) == summits(np.ones(n), preset="published") == []


def test_regions_and_peaks_are_set_side_by_side(regions):
    sites = regions.sites.set_index(["kind", "number"])
    loci = regions.loci
    assert list(sites.loc["region", "found_by"]) == ["both", "both"]
    assert (loci["found_by"][loci["region"].notna()] == "both").all()
    assert (loci["found_by"][loci["region"].isna() & loci["peak"].isna()] == "").all()
    strict = relocus.find_peaks(regions, snr=100)
    assert list(strict.sites["found_by"]) == ["3D only", "3D only"]
    alone = relocus.find_regions(regions.pair, min_effect=3, resamples=20, rotations=0)
    assert set(alone.sites["found_by"]) == {"1D only"}


def test_the_papers_locus_is_in_a_region(real_pairs):
    loci = relocus.find_regions(real_pairs["chr21"], rotations=0).loci.set_index("start")
    assert loci["q"][47_400_000] < 1e-6


def test_only_the_default_caller_sees_the_papers_locus_by_the_chromosomes_end(shared):
    # As in the paper, the strength of compartments is not matched: half of this peak is due to it.
    maps = shared / "data/hic/IMR90.cool", shared / "data/hic/GM12878.cool"
    pair = relocus.reconstruct(*maps, "chr21", match_contrast=False)
    for preset, covered in ("default", True), ("published", False):
        members = relocus.find_peaks(pair, preset=preset).peaks.members()
        assert any(474 in pair.bins[loci] for loci in members) == covered
