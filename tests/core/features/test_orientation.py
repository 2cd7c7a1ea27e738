import numpy as np
import pandas as pd
import pytest
from altered import with_annotations

import relocus
from relocus.core.features.orientation import marks_activity
from relocus.core.model.annotations import Compartments
from relocus.simulate.sample import sample_file


@pytest.fixture(scope="module")
def activity(pair, truth):
    planted = truth.set_index("start")["compartment"][pair.starts].to_numpy()
    return pair.loci[["chrom", "start", "end"]].assign(value=np.exp(planted))


def agreement(pair, activity):
    return np.corrcoef(pair.compartments.scores[0], np.log(activity["value"]))[0, 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_genes_gc_or_an_active_mark_orient(pair, activity, rng, sign):
    either = with_annotations(pair, compartments=Compartments(sign * pair.compartments.scores))
    genes = activity.sample(400, weights="value", replace=True, random_state=rng)
    genes = genes.drop(columns="value").assign(name=[f"G{k}" for k in range(400)])
    for added in (
        {"genes": genes},
        {"tracks": sample_file("gc.bedGraph")},
        {"marks": {"H3K27ac": (activity, activity)}},
    ):
        found = relocus.annotate(either, **added)
        assert found.compartments.is_oriented
        assert agreement(found, activity) > 0.8


def test_other_tracks_orient_nothing(pair, activity, rng):
    repressive = activity.assign(value=1 / activity["value"])
    noise = activity.assign(value=rng.random(len(activity)))
    tracks = {"H3K9me3": repressive, "mine": repressive, "H3K27ac": noise}
    found = relocus.annotate(pair, tracks=tracks)
    assert not found.compartments.is_oriented


def test_the_users_choice_stands_unless_it_is_a_repressive_mark(pair, activity, tmp_path):
    inverse = activity.assign(value=1 / activity["value"])
    chosen = relocus.annotate(relocus.rotate(pair, orient=inverse), tracks={"GC": activity})
    assert agreement(chosen, activity) < -0.8
    inverse.to_csv(path := tmp_path / "H3K9me3.tsv", sep="\t", index=False)
    with pytest.raises(relocus.InputError, match="inactive chromatin"):
        relocus.rotate(pair, orient=path)


def test_a_window_is_oriented_as_its_chromosome(maps, activity):
    window = relocus.annotate(relocus.reconstruct(*maps, "chrS:5-9Mb"), tracks={"GC": activity})
    assert window.compartments.track == "GC"
    whole = relocus.Pair.of(window.frame.whole)
    assert agreement(whole, activity) > 0.8
    own = pd.Series(whole.compartments.scores[0], whole.starts)[window.starts]
    np.testing.assert_array_equal(window.compartments.scores[0], own)


def test_names_tell_activity():
    active = [
        "hg19.cg.20k",
        "gc5Base",
        "wgEncodeBroadHistoneGm12878H3k04me3StdPk",
        "ko_ATAC",
        "DNase",
    ]
    others = [
        "H3K27me3",
        "GC_H3K9me3",
        "CG_methylation",
        "H3K27ac_ko_vs_wt",
        "GCN5",
        "CTCF",
        "LADs",
    ]
    assert [name for name in active + others if marks_activity([name])] == active
