"""The Study widget runs the simulated time course, and the other docks work on its contrasts."""

import imageio_ffmpeg
import pytest

import relocus
from relocus.scene import actions
from relocus.simulate.sample import sample_file, sample_time_course


@pytest.mark.painted
def test_the_sample_is_run_explored_and_reopened(viewer, settle, finish, qtbot, tmp_path):
    bar = actions.open_workspace(viewer)
    form = actions.open_panel(viewer, actions.STUDY)
    (bad := tmp_path / "bad.tsv").write_text("sample\tpath\tcondition\na\tgone.cool\tx\n")
    form.use(str(bad))
    qtbot.waitUntil(lambda: "gone.cool" in form.about.text())
    form.search.fields["resamples"].value = 100
    form.search.fields["rotations"].value = 0
    viewer.open_sample("relocus", "time_course")
    settle()
    view = bar.view
    paths = actions.opened(viewer, actions.PATHS)
    timings = {paths.table.item(row, 2).text() for row in range(paths.table.rowCount())}
    assert timings == {"early", "late", "there and back"}
    assert form.design.rowCount() == 5
    paths.table.selectRow(1)
    assert view.region == 2

    tracks = actions.opened(viewer, actions.TRACKS)
    heat = tracks.lanes["heat map: Distance from its place in 0h"]
    heat.getViewBox().clicked.emit(30.55, -2.5)
    assert (view.condition, viewer.dims.axis_labels[0]) == ("12h", "12h")
    assert view.pair.starts[view.selection.loci].tolist() == [30_500_000]

    bar.controls.contrast.textActivated.emit("12h vs 0h")
    marks = actions.open_panel(viewer, actions.MARKS)
    marks.genes.paths = [sample_file("genes.bed")]
    finish(marks)
    assert "study = study.updated(regions)" in marks.code.toPlainText()
    marks.sides[0].paths, marks.sides[1].paths = ["in_0h.bed"], ["in_12h.bed"]
    bar.controls.contrast.textActivated.emit("any difference")
    settle()
    assert [side.paths for side in marks.sides] == [["in_0h.bed"], []]  # the second is now 48h's
    assert bar.view is view
    assert view.pair.genes is not None
    measure = actions.open_panel(viewer, actions.MEASURE)
    measure.names.value = "chrS:30-31Mb"
    finish(measure)
    moved = measure.measured.set_index("contrast")["moved"]
    assert moved["12h vs 0h"]
    assert not moved["48h vs 0h"]

    movie = view.save_movie(tmp_path / "course.mp4", "course", seconds=0.1, width=200)
    _, *frames = imageio_ffmpeg.read_frames(str(movie))
    assert len(set(frames)) == 3

    form.use("")
    bar.open(view.save(tmp_path / "course.relocus"))
    settle()
    assert isinstance(bar.view.study, relocus.Study)
    assert bar.view is not view
    actions.open_panel(viewer, actions.STUDY)
    assert form.call().arguments == (str(sample_time_course()),)
    assert form.call().options["resamples"] == 100


def test_one_condition_is_shown_once(viewer, settle):
    maps = {"0h": sample_time_course().with_name("sim_0h.cool")}
    view = relocus.show(relocus.study(maps, "chrS:0-10Mb", starts=2), viewer)
    contacts = actions.open_panel(viewer, actions.CONTACTS)
    settle()
    assert [sheet.isHidden() for sheet in contacts.sheets] == [False, True, True]
    assert "movement" not in " ".join(view.pair.compartment_findings())
