"""The whole workspace, unmocked, by mouse and keyboard."""

import gc
from dataclasses import replace

import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pytest
from altered import with_structures
from qtpy.QtCore import QPoint, QPointF, Qt, QTimer
from qtpy.QtTest import QTest

import relocus
from relocus.scene import actions
from relocus.scene.camera import camera_of

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def bar(viewer, annotated, settle, qtbot):
    """The workspace, with the annotated sample on screen."""
    bar = actions.open_workspace(viewer)
    actions.open_panel(viewer, actions.FIND_REGIONS)
    relocus.show(annotated, viewer)
    bar.window().activateWindow()
    qtbot.waitUntil(bar.window().isActiveWindow)
    settle()
    yield bar
    bar.navigator.flight.stop()
    settle()


def pixel(sheet, box, x, y):
    return sheet.mapFromScene(box.mapViewToScene(QPointF(x, y)))


def selected_everywhere(viewer, view):
    """The selected bins, once it is sure that the beads, tracks and contacts all show them."""
    bins = view.pair.bins[view.selection.loci].tolist()
    for layer in view.layers("beads"):
        assert layer.features["bin"][layer.size == layer.size.max()].tolist() == bins
    tracks, contacts = (actions.opened(viewer, name) for name in (actions.TRACKS, actions.CONTACTS))
    for bands in *tracks.marked, *contacts.rows:
        assert [b for span in (bands.spans * 10).round() for b in range(*map(int, span))] == bins
    expected = contacts.pyramid.profile(np.array(bins) * view.pair.resolution)[1]
    np.testing.assert_array_equal([line.yData for line in contacts.lines], expected)
    return bins


@pytest.mark.painted
def test_one_menu_entry_leads_from_files_to_regions(viewer, maps, regions, qtbot, settle, finish):
    (plugin,) = (a for a in viewer.window.plugins_menu.actions() if a.text() == "relocus")
    next(a for a in plugin.menu().actions() if a.text().startswith("Relocus")).trigger()
    qtbot.waitUntil(lambda: len(viewer.window.dock_widgets) == 4)
    bar, panel = (actions.opened(viewer, name) for name in (actions.WORKSPACE, actions.RECONSTRUCT))
    assert "Start with two Hi-C maps" in bar.message.text()
    for path in maps:
        viewer.open(path, plugin="relocus")
    finish(panel)
    assert "step 2" in bar.message.text()
    panel.next_button.click()
    settle()
    found, due = (each.table.drop(columns="description") for each in (bar.view.regions, regions))
    assert found.equals(due)  # the sentences name the conditions, which here are the files
    assert bar.steps[actions.FIND_REGIONS].isChecked()
    assert (bar.window().width(), bar.window().height()) == (1440, 900)
    for name in actions.STEPS:
        bar.steps[name].click()
        qtbot.wait(20)
        shown = [dock for dock in viewer.window.dock_widgets.values() if dock.isVisible()]
        assert np.prod(viewer.canvas.size) >= 0.4 * 1440 * 900, name
        assert len(shown) == 4
        assert not any(dock.horizontalScrollBar().isVisible() for dock in shown)


def test_every_view_follows_every_way_of_selecting(viewer, bar, annotated, qtbot):
    view = bar.view
    tracks = actions.opened(viewer, actions.TRACKS)
    table = actions.opened(viewer, actions.FIND_REGIONS).table
    contacts = actions.opened(viewer, "Contacts")
    table.selectRow(1)
    second = view.pair.bins[view.membership == 2].tolist()
    assert selected_everywhere(viewer, view) == second

    first, last = (pixel(tracks.sheet, tracks.box, x, 0.1) for x in (3.05, 4.95))
    QTest.mousePress(tracks.sheet.viewport(), LEFT, pos=first)
    for point in (first + last) / 2, last:
        qtbot.wait(30)
        QTest.mouseMove(tracks.sheet.viewport(), point)
    QTest.mouseRelease(tracks.sheet.viewport(), LEFT, pos=last)
    assert selected_everywhere(viewer, view) == list(range(30, 50))
    assert not table.selectedItems()

    middle = (second[2] + 0.5) / 10
    QTest.mouseClick(
        tracks.sheet.viewport(), LEFT, pos=pixel(tracks.sheet, tracks.box, middle, 0.1)
    )
    assert view.region == 2

    actions.open_panel(viewer, actions.CONTACTS)
    qtbot.wait(20)
    place = pixel(contacts.ratio, contacts.maps[2].getViewBox(), 20, 7.05)
    QTest.mouseClick(contacts.ratio.viewport(), LEFT, pos=place)
    assert selected_everywhere(viewer, view) == [pytest.approx(70, abs=1)]

    actions.open_panel(viewer, actions.TRACKS)
    gene = annotated.pair.genes.iloc[5]
    QTest.keyClicks(bar.navigator.search, gene["name"].lower())
    QTest.keyClick(bar.navigator.search, Qt.Key.Key_Return)
    touched = range(gene["start"] // 10**5, -(-gene["end"] // 10**5))
    assert selected_everywhere(viewer, view) == list(touched)
    assert bar.message.text().startswith(gene["name"])
    centre = view.drawing.chain.places[:, view.selection.loci].mean(axis=(0, 1))
    qtbot.waitUntil(lambda: np.allclose(viewer.scene.camera.center, centre, atol=8))
    assert np.ptp(tracks.box.viewRange()[0]) < 3

    bar.navigator.search.setText("<b>x</b>")
    QTest.keyClick(bar.navigator.search, Qt.Key.Key_Return)
    assert "no gene '<b>x</b>'" in bar.message.text()
    assert view.selection.label == gene["name"]


@pytest.mark.painted
def test_a_click_picks_a_bead_and_a_drag_does_not(viewer, bar, qtbot):
    view = bar.view
    (beads,) = view.layers("beads")
    front = beads.data[:, 2].argmax()
    viewer.scene.camera.set_view_direction((0, 0, -1), (0, 1, 0))
    viewer.scene.camera.center = tuple(beads.data[front])
    qtbot.wait(100)
    canvas = next(
        w for w in bar.window().findChildren(object) if "CanvasBackend" in type(w).__name__
    )
    QTest.mouseClick(canvas, LEFT, pos=canvas.rect().center())
    assert selected_everywhere(viewer, view) == [view.pair.bins[front]]
    view.select(None)
    QTest.mousePress(canvas, LEFT, pos=canvas.rect().center() + QPoint(30, 0))
    QTest.mouseMove(canvas, canvas.rect().center())
    QTest.mouseRelease(canvas, LEFT, pos=canvas.rect().center())
    assert view.selection is None


def test_keys_step_through_regions_but_leave_other_layers_theirs(viewer, bar):
    def press(*key):
        QTest.keyClick(bar.window().windowHandle(), *key)
        return bar.view.region

    back = Qt.Key.Key_N, Qt.KeyboardModifier.ShiftModifier
    assert [press(Qt.Key.Key_N) for _ in range(3)] == [1, 2, 1]
    assert (press(*back), press(Qt.Key.Key_Escape), press(*back)) == (2, None, 2)
    viewer.add_points(ndim=3)
    assert press(Qt.Key.Key_N) == 2


def test_the_controls_morph_colour_and_tube(viewer, bar, settle):
    view = bar.view
    bar.controls.switches["tube"].click()
    settle()
    bar.controls.morph.setValue(25)
    a, b = 100 * view.pair.coordinates
    (shown,) = (layer for layer in view.layers("beads") if layer.visible)
    np.testing.assert_allclose(shown.data, 0.75 * a + 0.25 * b)
    bar.controls.switches["tube"].click()
    bar.controls.colour.textActivated.emit("significance")
    bar.controls.switches["side_by_side"].click()
    settle()
    assert not bar.controls.morphing.isChecked()
    assert (len(view.layers("tube")), viewer.canvas.grid.actual_shape(viewer.layers)) == (2, (1, 2))
    assert "significance" in viewer.canvas.overlays["relocus key 0"].text


def test_the_overview_opens_a_chromosome_or_a_region(viewer, two_chromosomes, settle):
    actions.open_workspace(viewer)
    result = relocus.compare(*two_chromosomes, ["chr2", "chr1"], resamples=100)
    view = relocus.show(result, viewer)
    tracks = actions.opened(viewer, actions.TRACKS)
    overview = tracks.overview
    settle()

    def click(x):
        QTest.mouseClick(overview.viewport(), LEFT, pos=pixel(overview, overview.box, x, 0.5))
        settle()

    second = result.pairs[1]
    inside = second.ends[result.searched[1].membership == 1][0] / 1e6
    click(overview.extents[1, 1] - second.ends[-1] / 1e6 + inside)
    assert (view.pair.chrom, view.region) == ("chr1", 1)
    assert selected_everywhere(viewer, view)
    click(overview.extents[0].mean())
    assert (view.pair.chrom, view.selection, view.layers("boxes")) == ("chr2", None, [])
    assert [layer.name for layer in view.layers("beads")] == ["b loci"]


def test_a_dropped_result_comes_back_as_it_was_left(viewer, bar, tmp_path, qtbot, settle):
    bar.view.change(colour="mark change", morph=0.5)
    bar.view.region = 2
    viewer.scene.camera.update({"angles": (10, 20, 30), "zoom": 2.5})
    left = camera_of(viewer)
    export = actions.open_panel(viewer, actions.EXPORT)
    export.save_result(tmp_path / "x.relocus")
    settle()
    viewer.layers.clear()
    assert not bar.controls.isEnabled()
    QTimer.singleShot(0, lambda: viewer.open(tmp_path / "x.relocus", plugin="relocus"))
    qtbot.waitUntil(lambda: bar.session.current is not None)
    settle()
    assert (bar.view.colour, bar.view.region, bar.controls.morph.value()) == ("mark change", 2, 50)
    assert selected_everywhere(viewer, bar.view)
    again = camera_of(viewer)
    np.testing.assert_allclose([again.center, again.angles], [left.center, left.angles], atol=1e-3)
    assert again.zoom / again.canvas == pytest.approx(left.zoom / left.canvas)


def test_closing_docks_while_layers_are_drawn_is_harmless(viewer, bar, maps, settle):
    other = relocus.reconstruct(*maps, "chrS:0-10Mb")
    with bar.paced():
        view = relocus.show(other, viewer)
    for name in actions.CONTACTS, actions.TRACKS:
        actions.opened(viewer, name).parent().destroyOnClose()
    view.select("2-3Mb")
    settle()
    gc.collect()  # which would crash, if it were left to free the plots of a closed dock
    assert len(view.layers()) == 6
    for name in actions.CONTACTS, actions.TRACKS:
        actions.open_panel(viewer, name)
    settle()
    assert selected_everywhere(viewer, view) == list(range(20, 30))


@pytest.mark.painted
@pytest.mark.slow
def test_export_writes_files_a_picture_and_movies(viewer, bar, tmp_path, qtbot, settle, finish):
    (io_menu,) = (a.menu() for a in viewer.window.file_menu.actions() if "IO" in a.text())
    next(a for a in io_menu.actions() if "Export" in a.text()).trigger()
    panel = actions.opened(viewer, actions.EXPORT)
    view = bar.view
    assert "Choose a folder" in finish(panel)
    panel.folder.paths = [tmp_path]
    panel.parts["svg"].value = False
    assert "Wrote" in finish(panel)
    assert {"regions.bed", "report.html", "chrS_a.cif"} < {path.name for path in tmp_path.iterdir()}
    assert "already holds" in finish(panel)

    panel.picture_width.value = 2000
    before = camera_of(viewer)
    panel.save_picture(tmp_path / "x.png")
    settle()
    large = iio.imread(tmp_path / "x.png")
    assert large.shape[1:] == (2000, 3)
    panel.picture_width.value = 600
    panel.transparent.value = True
    panel.captions.value = False
    panel.save_picture(tmp_path / "bare.png")
    settle()
    opacity = iio.imread(tmp_path / "bare.png")[..., 3]
    assert len(opacity) / 600 < len(large) / 2000 - 0.08
    assert np.mean(opacity == 0) > 0.5
    assert np.mean(opacity == 255) > 0.01
    for drawn in large.any(axis=2), opacity > 0:  # cropped tight
        for axis in 0, 1:
            assert np.ptp(np.flatnonzero(drawn.any(axis=axis))) > 0.88 * drawn.shape[1 - axis]

    panel.seconds.value = 1
    panel.movie_width.value = 300
    panel.film(tmp_path / "cancelled.mp4", "morph")
    qtbot.waitUntil(lambda: view.morph is not None)
    panel.cancel_button.click()
    assert (view.morph, list(tmp_path.glob("*.mp4*"))) == (None, [])
    panel.film(tmp_path / "turn.mp4", "turntable")
    qtbot.waitUntil(lambda: not panel.is_filming, timeout=60_000)
    view.save_movie(tmp_path / "morph.mp4", "morph", seconds=0.2, width=300)
    for name, count in ("turn", 30), ("morph", 6):
        about, *frames = imageio_ffmpeg.read_frames(str(tmp_path / f"{name}.mp4"))
        first, middle = (np.frombuffer(frames[k], np.uint8).astype(int) for k in (0, count // 2))
        assert (about["size"][0], len(frames)) == (300, count)
        assert (np.abs(first - middle) > 60).mean() > 0.002
    np.testing.assert_allclose(viewer.scene.camera.angles, before.angles, atol=1e-3)


@pytest.mark.painted
def test_side_by_side_then_fish_then_show_all(viewer, bar, fit, settle):
    bar.controls.switches["side_by_side"].click()
    settle()
    view = relocus.show(fit, viewer)
    assert len(view.layers("probes")) == 2
    bar.navigator.whole.click()
    settle()
    assert (view.layers("probes"), viewer.canvas.grid.actual_shape(viewer.layers)) == ([], (1, 2))
    assert all(layer.visible for layer in viewer.layers)


def test_results_are_chosen_and_closed_in_the_list(viewer, bar, part, settle):
    first = bar.view
    relocus.show(part, viewer)
    listed = bar.results
    assert (listed.choice.count(), listed.choice.currentIndex()) == (2, 1)
    listed.choice.activated.emit(0)
    settle()
    assert (bar.view, first.layers()) == (first, list(viewer.layers))
    for left in 1, 0:
        listed.close_button.click()
        settle()
        assert listed.choice.count() == left
    assert not viewer.layers


def test_long_names_stay_whole_and_tracks_keep_their_size(viewer, bar, annotated, settle):
    names = "IMR90_fibroblast_untreated_rep1", "GM12878_lymphoblastoid_auxin_48h"
    frame = with_structures(annotated.pair, conditions=names).frame
    relocus.show(annotated.with_frames([replace(frame, tests=annotated.searched)]), viewer)
    field = actions.open_panel(viewer, actions.MARKS).sides[1].native
    settle()
    assert all(name in viewer.canvas.overlays.text.text.replace("\n", "") for name in names)
    label = field.parent().layout().labelForField(field)
    assert label.text().split("\n") == ["In GM12878_", "lymphoblastoid_", "auxin_48h"]
    listed = bar.results.choice
    assert listed.view().minimumWidth() > listed.fontMetrics().horizontalAdvance(listed.itemText(1))
    listed.activated.emit(0)
    settle()
    tracks = actions.opened(viewer, actions.TRACKS)
    for plot in tracks.lanes.values():
        assert plot.getViewBox().width() > tracks.width() / 2
        assert plot.getViewBox().height() > 20
    bar.view.region = 1
    leading = annotated.sites["genes"][0].split(",")[:4]
    assert f"effect {annotated.table['effect'][0]:.2f} radii" in bar.message.text()
    assert f"Genes: {', '.join(leading)}" in bar.message.text()


@pytest.mark.slow
def test_deleting_two_results_side_by_side_is_harmless(viewer, regions, maps):
    first = relocus.show(regions, viewer)
    first.side_by_side = True
    relocus.show(relocus.reconstruct(*maps, "chrS:0-10Mb"), viewer).side_by_side = True
    moves = []
    viewer.layers.events.moved.connect(moves.append)
    viewer.layers.select_all()
    viewer.layers.remove_selected()
    assert (moves, len(viewer.layers), viewer.canvas.grid.enabled) == ([], 0, False)


def test_a_results_settings_take_no_keys_and_pass_to_no_new_pair(viewer, bar, pair, maps):
    panel = actions.opened(viewer, actions.FIND_REGIONS)
    relocus.show(relocus.find_regions(pair, resamples=100, min_effect=0.2), viewer)
    assert not panel.isAncestorOf(bar.window().focusWidget())
    assert panel.call().options == {"resamples": 100, "min_effect": 0.2}
    relocus.show(relocus.reconstruct(*maps, "chrS:0-10Mb"), viewer)
    assert panel.call().options == {}


def test_every_dock_can_be_closed_and_collected(viewer, bar, settle):
    bar.view.region = 1
    for name in (*actions.STEPS, actions.CONTACTS, actions.TRACKS):
        actions.open_panel(viewer, name)
        settle()
        actions.opened(viewer, name).parent().destroyOnClose()
    gc.collect()
    bar.view.region = 2
    settle()
    assert list(viewer.window.dock_widgets) == ["Relocus (relocus)"]
