from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.features.overlaps import overlap_table
from relocus.report.sections import sections_of
from relocus.report.track_panel import track_panel


def bed(tmp_path, *rows):
    (path := tmp_path / "labels.bed").write_text("".join(f"chrS\t{row}\n" for row in rows))
    return path


def test_a_bin_takes_the_label_that_covers_most_of_it(pair, tmp_path):
    rows = [
        "0\t130000\tB1\t-1\t.\t0\t0\t255,0,0",
        "130000\t210000\tA1\t2\t.\t0\t0\t0,128,0",
        "300000\t400000\tNA\t0\t.\t0\t0\t9,9,9",
        "400000\t500000\tB1\t-1\t.\t0\t0\t255,0,0",
    ]
    for role in "tracks", "categories":
        added = relocus.annotate(pair, **{role: bed(tmp_path, *rows)})
        added = relocus.load(relocus.save(added, tmp_path / "x.relocus"))
        assert added.feature_table["labels"][:6].tolist() == ["B1", "A1", "A1", "", "B1", ""]
        assert added.categories["labels"].colours == ("#008000", "#ff0000")
        lane = track_panel(sections_of(added)[0]).lane("track labels")
        assert [(key.label, key.colour) for key in lane.legend] == [
            ("A1", "#008000"),
            ("B1", "#ff0000"),
        ]
        assert "1 record (line 3), because the label is missing" in added.findings()[-1]


def test_a_signal_with_names_stays_a_signal(pair, tmp_path):
    rows = "0\t9\tup\t1", "10\t19\tup\t5", "20\t29\tdown\t2"
    added = relocus.annotate(pair, tracks=bed(tmp_path, *rows))
    assert not added.categories
    assert "labels" in relocus.annotate(added, categories=tmp_path / "labels.bed").categories


@pytest.mark.parametrize("names", [("", ""), ("\tcall_1", "\tcall_2"), ("\t0.01", "\t0.5")])
def test_calls_without_labels_are_one_category(pair, tmp_path, names):
    path = bed(tmp_path, f"0\t9{names[0]}", f"200000\t200009{names[1]}")
    calls = relocus.annotate(pair, categories={"dcHiC": path}).categories["dcHiC"]
    assert (calls.labels, np.flatnonzero(calls.codes == 0).tolist()) == (("dcHiC",), [0, 2])


def test_the_overlap_is_that_of_every_shift_of_every_chromosome(many_regions):
    calls = many_regions.intervals.query("region <= 4")[["chrom", "start", "end"]]
    added = relocus.annotate(many_regions, categories=calls)
    frame = added.analysis.frames[0]
    inside = frame.annotations.categories[0].codes == 0
    slid = np.array([inside[np.roll(frame.membership > 0, k)].sum() for k in range(len(inside))])
    once, twice = added.overlaps.iloc[0], overlap_table([frame, replace(frame)]).iloc[0]
    assert pd.isna(once["region"])
    assert (once["observed"], once["expected"]) == (inside.sum(), pytest.approx(slid.mean()))
    assert once["p"] == pytest.approx(2 * np.mean(slid >= slid[0]))
    assert twice["p"] == pytest.approx(2 * np.mean(np.add.outer(slid, slid) >= 2 * slid[0]))
    own = added.overlaps.dropna(subset="region")
    assert (own["observed"] == own["n_bins"] * (own["region"] <= 4)).all()


def test_one_long_run_is_not_as_many_loci(regions):
    """A region inside a category that covers half of the chromosome is no finding."""
    start = max(0, regions.table["start"][0] - 10**7)
    half = pd.DataFrame({"chrom": ["chrS"], "start": start, "end": start + 2 * 10**7})
    first = relocus.annotate(regions, categories=half).overlaps.query("region == 1").iloc[0]
    assert first["observed"] >= 10
    assert first["p"] > 0.3
