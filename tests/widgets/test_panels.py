"""Each dock widget, unmocked, in a real viewer."""

import numpy as np
import pandas as pd
import pytest
from qtpy.QtCore import Qt, QThreadPool

import relocus
from relocus.core.settings import Reconstruction, Search, Wavelet
from relocus.scene.actions import FIND_REGIONS, FISH, MARKS, PEAKS, RECONSTRUCT, ROTATE, open_panel
from relocus.scene.session import session_of
from relocus.simulate.sample import sample_file
from relocus.widgets.forms import SettingsFields

PATIENCE = 120_000  # milliseconds; the first run compiles the kernels


def replay(panel, **variables):
    """Run the first line of the Python that a panel shows."""
    line = panel.code.toPlainText().splitlines()[0]
    exec(line, {"relocus": relocus}, variables)
    return variables[line.split()[0]]


def test_dropped_maps_are_checked_then_reconstructed(viewer, maps, pair, qtbot, finish):
    for path in maps:
        assert viewer.open(path, plugin="relocus") == []
    panel = viewer.window.dock_widgets["Reconstruct (relocus)"]
    assert (panel.map_a.paths, panel.map_b.paths) == ([maps[0]], [maps[1]])
    qtbot.waitUntil(panel.decay.isVisible, timeout=PATIENCE)
    assert panel.checks.text() == pair.checks.summary(("simulated_a", "simulated_b"))
    assert panel.region.native.currentText() == "chrS"
    assert "converged" in finish(panel)
    np.testing.assert_array_equal(panel.view.pair.coordinates, pair.coordinates)
    np.testing.assert_array_equal(replay(panel).coordinates, pair.coordinates)
    panel.next_button.click()
    qtbot.waitUntil(lambda: panel.view.regions is not None, timeout=PATIENCE)


def test_an_automatic_similarity_is_plotted(viewer, maps, finish):
    panel = open_panel(viewer, RECONSTRUCT)
    panel.map_a.paths = maps[:1]
    panel.map_b.paths = maps[1:]
    panel.region.native.setCurrentText("chrS:0-10Mb")
    panel.settings.fill(Reconstruction(similarity="auto", starts=4))
    assert "Reproducibility chose" in finish(panel)
    assert "region='chrS:0-10Mb', similarity='auto', starts=4" in panel.code.toPlainText()
    assert panel.choices.isVisible()


def test_a_reopened_result_fills_in_the_form(viewer, maps, tmp_path):
    options = {"region": "chrS:0-10000000", "resolution": "100 kb", "labels": ("day 0", "day 9")}
    options |= {"seed": 3, "starts": 4}
    saved = relocus.save(relocus.reconstruct(*maps, **options), tmp_path / "x.relocus")
    relocus.show(relocus.load(saved), viewer)
    panel = open_panel(viewer, RECONSTRUCT)
    assert (panel.call().arguments, panel.call().options) == (tuple(maps), options)
    assert [side.label for side in open_panel(viewer, MARKS).sides] == ["In day 0", "In day 9"]
    for path in reversed(maps):
        panel.add_map(path)
    assert "labels" not in panel.call().options


def test_rotate(viewer, pair, finish):
    view = relocus.show(pair, viewer)
    panel = open_panel(viewer, ROTATE)
    panel.axes.value = "random"
    panel.seed.value = 3
    finish(panel)
    expected = relocus.rotate(pair, "random", seed=3).coordinates
    view.tube = False
    np.testing.assert_allclose(view.layers("beads")[0].data, 100 * expected[1])
    np.testing.assert_array_equal(replay(panel, pair=pair).coordinates, expected)


def test_find_regions_and_click_one(viewer, pair, regions, qtbot, finish):
    view = relocus.show(pair, viewer)
    panel = open_panel(viewer, FIND_REGIONS)
    finish(panel)
    pd.testing.assert_frame_equal(view.regions.table, regions.table)
    pd.testing.assert_frame_equal(replay(panel, pair=pair).table, regions.table)
    assert panel.verdict.text() == regions.verdict()
    ((_, lines, _),) = panel.nulls.plots
    assert set(lines.xData) == set(regions.loci.groupby("region")["score"].max())
    cell = panel.table.visualItemRect(panel.table.item(1, 0)).center()
    qtbot.mouseClick(panel.table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert view.region == 2
    assert panel.details.text().startswith("Region 2: ")
    view.select(None)
    assert not panel.table.selectedItems()


def test_find_regions_follows_the_pairs_preset(viewer, maps, finish):
    panel = open_panel(viewer, FIND_REGIONS)
    view = relocus.show(relocus.reconstruct(*maps, preset="published", seed=2), viewer)
    finish(panel)
    assert (view.regions.settings.test, view.regions.seed) == ("shuffle", 2)
    assert "find_regions(pair)" in panel.code.toPlainText()


def test_rotate_to_the_compartment_axis(viewer, pair, qtbot, finish):
    view = relocus.show(pair, viewer)
    marks = open_panel(viewer, MARKS)
    marks.orient.paths = [sample_file("gc.bedGraph")]
    finish(marks)
    assert "oriented by simulated_gc" in marks.held.text()
    pair = view.pair
    panel = open_panel(viewer, ROTATE)
    panel.axes.value = "compartment"
    finish(panel)
    assert (view.colour, view.pair.compartments.track) == ("compartment", "simulated_gc")
    np.testing.assert_array_equal(replay(panel, pair=pair).coordinates, view.pair.coordinates)
    qtbot.waitUntil(
        lambda: "active compartment is positive" in panel.compartments.text(), timeout=PATIENCE
    )


def test_peaks_stand_beside_the_regions(viewer, regions, finish):
    view = relocus.show(regions, viewer)
    panel = open_panel(viewer, PEAKS)
    assert panel.table.rowCount() == len(regions.sites)
    panel.table.selectRow(0)
    assert view.site == ("peak", 1)
    panel.settings.fields["snr"].value = 100
    finish(panel)
    assert list(view.regions.sites["found_by"]) == ["3D only", "3D only"]
    assert replay(panel, regions=regions).pair.peaks.table.empty


def test_marks_and_genes_of_the_sample(viewer, regions, annotated, finish):
    view = relocus.show(regions, viewer)
    panel = open_panel(viewer, MARKS)
    finish(panel)
    pd.testing.assert_series_equal(view.regions.mark_tests["p"], annotated.mark_tests["p"])
    pd.testing.assert_frame_equal(replay(panel, regions=regions).sites, annotated.sites)
    assert view.colour == "simulated mark change"
    panel.tables.sites.selectRow(0)
    assert annotated.sites["genes"][0].replace(",", ", ") in panel.tables.details.text()


def test_the_genes_that_were_left_out_are_named(viewer, regions, finish, tmp_path):
    (genes := tmp_path / "genes.bed").write_text("chrS\t1\t9\tkept\nchrQ\t1\t9\tlost\n")
    relocus.show(regions, viewer)
    panel = open_panel(viewer, MARKS)
    panel.genes.line.value = str(genes)
    finish(panel)
    assert "Left out of genes.bed (genes): 1 gene" in panel.left_out.note.text()


def test_fish_shows_the_medoid_and_steps_through_traces(viewer, regions, fit, finish, settle):
    view = relocus.show(regions, viewer)
    panel = open_panel(viewer, FISH)
    finish(panel)
    pd.testing.assert_frame_equal(view.pair.fish.table, fit.table)
    pd.testing.assert_frame_equal(replay(panel, regions=regions).table, fit.table)
    assert panel.verdict.text() == fit.findings()[0]
    assert view.trace == (0, fit.agreement.medoid)
    panel.step.setValue(1)
    assert view.trace == (0, np.nanargmin(fit.agreement.reference))
    panel.over.setCurrentIndex(2)
    panel.over.activated.emit(2)
    settle()
    assert not view.layers("probes")
    assert all(layer.visible for layer in view.layers("beads") + view.layers("boxes"))


def test_two_steps_cannot_undo_each_other(viewer, pair, qtbot, finish):
    view = relocus.show(pair, viewer)
    search = open_panel(viewer, FIND_REGIONS)
    marks = open_panel(viewer, MARKS)
    search.run_button.click()
    assert "Another step" in finish(marks)
    qtbot.waitUntil(lambda: not search.job.running, timeout=PATIENCE)
    finish(marks)
    assert view.regions.pair.tracks


def test_a_second_result_takes_over_the_forms_and_the_canvas(viewer, regions, maps):
    first = relocus.show(regions, viewer)
    panel = open_panel(viewer, FISH)
    assert panel.traces.paths
    second = relocus.show(relocus.reconstruct(*maps, "chrS:0-10Mb"), viewer)
    assert (panel.traces.paths, first.is_hidden) == ([], True)
    session_of(viewer).present(first)
    assert (first.is_hidden, second.is_hidden) == (False, True)
    viewer.layers.select_all()
    viewer.layers.remove_selected()
    assert session_of(viewer).current is None


def test_cancel_stops_the_work_and_shows_nothing(viewer, pair, qtbot):
    view = relocus.show(pair, viewer)
    panel = open_panel(viewer, FIND_REGIONS)
    panel.settings.fields["resamples"].value = 20_000
    panel.run_button.click()
    qtbot.waitUntil(lambda: panel.message.text() != "Starting…", timeout=PATIENCE)
    panel.cancel_button.click()
    with qtbot.assertNotEmitted(panel.job.succeeded, wait=100):
        assert QThreadPool.globalInstance().waitForDone(PATIENCE)
    assert (panel.message.text(), view.regions) == ("Cancelled.", None)
    assert panel.run_button.isVisible()


def test_closing_the_dock_in_mid_run_is_harmless(viewer, pair, regions, qtbot):
    view = relocus.show(pair, viewer)
    panel = open_panel(viewer, FIND_REGIONS)
    panel.settings.fields["resamples"].value = 20_000
    panel.run_button.click()
    panel.parent().destroyOnClose()
    qtbot.wait(100)
    assert QThreadPool.globalInstance().waitForDone(PATIENCE)
    qtbot.wait(100)
    assert view.regions is None
    relocus.show(regions, viewer)
    assert open_panel(viewer, FIND_REGIONS).table.rowCount() == 2


def test_mistakes_are_readable_messages(viewer, maps, finish):
    assert "no structures yet" in finish(open_panel(viewer, ROTATE))
    panel = open_panel(viewer, RECONSTRUCT)
    assert "Choose a Hi-C map" in finish(panel)
    panel.map_a.paths = maps[:1]
    panel.map_b.paths = ["<b>missing</b>.cool"]
    assert finish(panel) == "There is no file <b>missing</b>.cool."
    assert panel.message.textFormat() == Qt.TextFormat.PlainText


def test_the_sample_opens_on_its_regions(viewer):
    viewer.open_sample("relocus", "simulated")
    assert viewer.dims.ndisplay == 3
    assert len(session_of(viewer).current.layers("boxes")) == 1
    assert viewer.window.dock_widgets["Find regions (relocus)"].table.rowCount() == 2


def test_the_layers_menu_has_the_actions(viewer, pair):
    view = relocus.show(pair, viewer)

    def actions(menu):
        for action in menu.actions():
            yield from actions(action.menu()) if action.menu() else [action]

    offered = {action.text(): action for action in actions(viewer.window.layers_menu)}
    for name in RECONSTRUCT, ROTATE, FIND_REGIONS, PEAKS, MARKS, FISH, "Arrows of the regions":
        offered[f"{name} (relocus)"].trigger()
    assert len(viewer.window.dock_widgets) == 6
    assert open_panel(viewer, ROTATE) in list(viewer.window.dock_widgets.values())
    assert len(viewer.window.dock_widgets) == 6
    assert not view.arrows


@pytest.mark.parametrize("settings", [Reconstruction, Search, Wavelet])
def test_forms_hold_the_cores_defaults_and_presets(qtbot, settings):
    form = SettingsFields(settings)
    assert form.options() == {}
    form.preset.value = "published"
    assert form.options() == {"preset": "published"}
    assert all(field.tooltip for field in form.fields.values())
