import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.simulate.sample import sample_file, sample_time_course

MARKS = sample_file("mark_a.narrowPeak"), sample_file("mark_b.narrowPeak")


def reopened(study, folder):
    return relocus.load(relocus.save(study, folder / "study.relocus"))


def test_what_is_added_to_a_contrast_shows_in_the_others_and_is_saved(time_course, tmp_path):
    late = time_course.contrast("48h vs 0h")
    late = relocus.annotate(late, genes=sample_file("genes.bed"), marks={"mark": MARKS})
    study = reopened(time_course.updated(relocus.find_peaks(late, snr=5)), tmp_path)
    other = study.contrast("0h", "12h").pair
    assert other.genes.equals(late.pair.genes)
    assert other.peaks.settings.snr == 5
    assert not other.tracks
    assert np.array_equal(
        study.contrast("48h vs 0h").pair.tracks[0].values, late.pair.tracks[0].values
    )

    early = relocus.annotate(study.contrast("0h", "12h"), marks={"mark": MARKS})
    (mark,) = study.updated(early).frames[0].annotations.tracks
    assert list(map(bool, mark.sources)) == [True, False, True, False, True]
    assert np.isnan(mark.values[[1, 3]]).all()


def test_a_contrasts_orientation_signs_every_condition(time_course, tmp_path):
    late = time_course.pair("0h", "48h")
    bins = late.loci[["chrom", "start", "end"]]
    opposite = bins.assign(value=-late.compartments.scores[0])
    study = reopened(time_course.updated(relocus.rotate(late, orient=opposite)), tmp_path)
    assert np.array_equal(study.structures["compartment"], -time_course.structures["compartment"])
    assert "unoriented" not in set(study.table["direction"])
    assert "nan" not in " ".join(study.contrast("12h vs 0h").pair.compartment_findings())


def test_fish_is_measured_for_every_condition(time_course, tmp_path):
    traces = sample_file("traces.csv")
    fit = relocus.compare_fish(time_course, traces, contrast=("0h", "48h"), resamples=100)
    study = reopened(time_course.updated(fit), tmp_path)
    direct = relocus.compare_fish(time_course.contrast("12h vs 0h"), traces, resamples=100)
    pd.testing.assert_frame_equal(study.contrast("12h vs 0h").pair.fish.table, direct.table)
    pd.testing.assert_frame_equal(study.contrast("48h vs 0h").pair.fish.probes, fit.probes)


def test_another_result_cannot_update_a_study(time_course, pair):
    with pytest.raises(relocus.InputError, match="not taken from this study"):
        time_course.updated(pair)


def test_a_study_takes_a_marks_tracks_by_condition(time_course):
    study = relocus.annotate(time_course, marks={"mark": {"0h": MARKS[0], "48h": MARKS[1]}})
    alone = relocus.annotate(time_course.contrast(), marks={"mark": MARKS})
    pd.testing.assert_frame_equal(study.contrast().mark_tests, alone.mark_tests)
    with pytest.raises(relocus.InputError, match="a track for each of 0h"):
        relocus.annotate(time_course, marks={"mark": MARKS})


def test_a_study_is_searched_again_for_other_contrasts(time_course):
    study = relocus.find_regions(time_course, contrasts=[("12h", "24h")], resamples=40, rotations=0)
    assert study.tests == ("any difference", "24h vs 12h", "trend")
    assert relocus.gather([study]).table.equals(study.table)
    with pytest.raises(relocus.InputError, match="differ in their contrasts"):
        relocus.gather([study, time_course])


def test_measure_gives_a_row_per_contrast(time_course):
    table = time_course.table
    late = table[table["timing"] == "late"].iloc[0]
    rows = relocus.measure(time_course, f"{late.chrom}:{late.start}-{late.end}")
    assert tuple(rows["contrast"]) == time_course.contrasts
    assert rows.set_index("contrast")["moved"][["12h vs 0h", "48h vs 0h"]].tolist() == [False, True]


def test_steps_of_two_conditions_ask_for_a_contrast(time_course):
    with pytest.raises(relocus.InputError, match=r"Choose from .*48h vs 0h"):
        relocus.plot_region(time_course, 1)


def test_a_study_of_one_condition_is_annotated_turned_and_gathered():
    alone = relocus.study({"0h": sample_time_course().with_name("sim_0h.cool")}, starts=2)
    turned = relocus.rotate(relocus.annotate(alone, genes=sample_file("genes.bed")), "random")
    gathered = relocus.gather([relocus.find_peaks(turned)])
    assert len(gathered.frames[0].annotations.genes)
    assert "converged" in gathered.structure_findings()[0]
    for step in relocus.find_regions, lambda study: relocus.measure(study, "chrS:1-2Mb"):
        with pytest.raises(relocus.InputError, match="one condition has no contrast"):
            step(alone)
