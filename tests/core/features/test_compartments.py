import numpy as np
import pandas as pd
import pytest
from altered import with_annotations, with_structures
from scipy.spatial.distance import pdist

import relocus
from relocus import InputError
from relocus.core.features.compartments import find_compartments
from relocus.core.model.annotations import Compartments
from relocus.core.model.bins import separations
from relocus.core.read.tracks import TrackFile
from relocus.simulate.chromosomes import sequence, smooth_field
from relocus.simulate.sample import sample_file


def track_of(pair, values):
    return pair.loci[["chrom", "start", "end"]].assign(value=values)


def test_a_track_orients_both_conditions(pair, truth):
    planted = truth.set_index("start")["compartment"][pair.starts].to_numpy()
    assert "arbitrary" in pair.compartment_findings()[-1]
    assert np.corrcoef(pair.compartments.scores)[0, 1] > 0.8
    for track, sign in (sample_file("gc.bedGraph"), 1), (track_of(pair, -planted), -1):
        for scores in relocus.rotate(pair, orient=track).compartments.scores:
            assert sign * np.corrcoef(scores, planted)[0, 1] > 0.8
    with pytest.raises(InputError, match="cannot tell active from inactive"):
        relocus.rotate(pair, orient=track_of(pair, np.arange(len(planted)) % 2))


@pytest.mark.parametrize("gap", [0, 20])
def test_the_arms_are_not_taken_for_compartments(rng, gap):
    bins = np.delete(np.arange(240), range(110, 110 + gap))
    planted = np.sign(np.sin(bins / 4))
    arm = bins < 110
    rates = (1 + 0.15 * np.outer(planted, planted)) / (1 + separations(bins))
    reads = sequence(rates * np.where(arm[:, None] == arm, 1, 0.3), 1e7, rng).astype(float)
    assert (
        abs(np.corrcoef(find_compartments((reads, reads), bins, 100_000).scores[0], planted)[0, 1])
        > 0.9
    )


def test_the_compartment_axis_goes_on_x_without_mirroring(pair):
    axis = np.array([2, -1, 2]) / 3
    moved = np.stack([pair.midpoint, pair.midpoint + 0.1 * np.outer(pair.midpoint[:, 1], axis)])
    planted = with_annotations(
        with_structures(pair, coordinates=moved), compartments=Compartments(moved @ axis)
    )
    turned = relocus.rotate(planted, "compartment")
    np.testing.assert_allclose(turned.coordinates[..., 0], moved @ axis, atol=0.01)
    np.testing.assert_allclose(pdist(turned.midpoint), pdist(planted.midpoint))
    assert np.linalg.det(np.linalg.lstsq(planted.midpoint, turned.midpoint)[0]) == pytest.approx(1)
    report = turned.compartment_report()
    assert report["movement_along_axis"] == pytest.approx(1, abs=0.001)
    first = abs(np.corrcoef(moved[0, :, 0], moved[0] @ axis)[0, 1])
    assert report["pc1_correlation_a"] == pytest.approx(first)


def test_the_residual_leaves_the_move_within_a_compartment(pair):
    run = np.isin(pair.bins, range(60, 72))
    after = np.where(run, -8 * pair.relocalization, 0) + 1
    switching = with_annotations(
        pair, compartments=Compartments(np.stack([np.ones(len(run)), after]))
    )
    both = relocus.find_regions(switching, resamples=100).table.set_index("start")
    assert both["compartment"].pop(6_000_000) == "switching"
    left = relocus.find_regions(switching, response="residual", resamples=100).table
    assert list(left["compartment"]) == ["within"]


def test_a_planted_hotspot_of_a_track_is_found_and_none_without_it(pair, rng):
    ball = np.argsort(np.linalg.norm(pair.midpoint - pair.midpoint[100], axis=1))[:12]
    values = smooth_field(len(pair.starts), 2, rng, axes=1)[:, 0]
    assert (
        relocus.find_regions(pair, track=track_of(pair, values)).verdict() == "No hotspot of track."
    )
    values[ball] += 5
    found = relocus.find_regions(pair, track=track_of(pair, values))
    loci = set(np.flatnonzero(found.loci["region"].notna()))
    assert len(loci & set(ball)) / len(loci | set(ball)) >= 0.7
    assert "surrogates" in found.noise_statement
    with pytest.raises(InputError, match="flat"):
        relocus.find_regions(pair, track=track_of(pair, 1))


def test_structures_made_elsewhere_have_no_compartments(pair):
    tables = [
        pd.concat([pair.loci.iloc[:, :3], pd.DataFrame(x, columns=list("xyz"))], axis=1)
        for x in pair.coordinates
    ]
    with pytest.raises(InputError, match="contact maps"):
        relocus.rotate(relocus.from_structures(*tables), "compartment")


@pytest.mark.parametrize("track", ["hg19.cg.20k.txt", "hg19.RefSeq.sorted.bed.gz"])
@pytest.mark.parametrize("chrom", ["chr20", "chr22"])
def test_real_scores_follow_the_published_subcompartments(shared, real_pairs, chrom, track):
    tracks = shared / "data/tracks"
    pair = relocus.rotate(real_pairs[chrom], orient=tracks / track)
    known = TrackFile(tracks / "GSE63525_GM12878_subcompartments.bed.gz")
    signs = np.sign(known.on_bins(chrom, pair.starts, pair.ends))
    assert np.mean(np.sign(pair.compartments.scores[1]) == signs) > 0.85
