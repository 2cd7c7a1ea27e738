"""Selection, colours, morph and tube, and that they are saved."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from napari.components import ViewerModel
from scipy.spatial import KDTree

import relocus
from relocus import InputError
from relocus.report import palette
from relocus.scene.camera import camera_of
from relocus.scene.colouring import colormap
from relocus.scene.geometry import tube_mesh
from relocus.scene.session import session_of


@pytest.fixture
def view(annotated):
    return relocus.show(annotated, ViewerModel())


@pytest.mark.parametrize(
    ("typed", "bins"),
    [
        ("chrS:4.4-4.6Mb", [44, 45]),
        (" s:4,400,000-4,400,001 ", [44]),
        ("4.45-4.55 Mb", [44, 45]),
        ("chrS:4.4Mb", [44]),
        ("4.4 mb", [44]),
    ],
)
def test_typed_ranges(view, typed, bins):
    view.select(typed)
    assert view.pair.bins[view.selection.loci].tolist() == bins


def test_what_cannot_be_found_is_explained_and_changes_nothing(view):
    view.region = 1
    name = view.pair.genes["name"][0]
    gap = view.pair.ends[np.argmax(np.diff(view.pair.bins) > 1)]
    mistakes = {
        f"chrS:{gap}-{gap + 10}": "masked",
        "chr9:1-2Mb": "Choose from chrS",
        "chr9": "no chromosome 'chr9'",
        "chrS:4.4-4.5": "needs a unit",
        f"{name}x": f"Did you mean {name}",
    }
    for typed, message in mistakes.items():
        with pytest.raises(InputError, match=message):
            view.select(typed)
    assert view.region == 1


def test_significance_and_stability_pick_out_the_regions(view):
    for name in "significance", "stability":
        view.colour = name
        colours = view.layers("beads")[0].face_color
        redness = colours[:, 0] - colours[:, 2]
        assert np.median(redness[view.membership > 0]) > 0.2 > 0 > np.median(redness)


@pytest.mark.parametrize("scale", [palette.RISING, palette.SIGNED, palette.ALONG, palette.SIDES])
def test_scales_read_on_both_themes_and_without_red_or_green(scale):
    linear = colormap(scale).map(np.linspace(0, 1, len(scale)))[:, :3] ** 2.2
    assert 0.1 < (light := linear @ [0.2126, 0.7152, 0.0722]).min() < light.max() < 0.78
    # Protanopia and deuteranopia leave one of the two long-wave cones, and the short-wave one.
    cones = linear @ [[0.31, 0.16, 0.02], [0.64, 0.76, 0.11], [0.05, 0.08, 0.87]]
    for left in [0, 2], [1, 2]:
        seen = cones[:, left] ** (1 / 3)
        apart = np.linalg.norm(seen[:, np.newaxis] - seen, axis=2) + np.eye(len(scale))
        assert apart.min() > 0.07


def test_a_morph_starts_as_the_ghost_even_with_rows_deleted(view):
    view.change(colour="compartment", tube=False)
    (beads,) = view.layers("beads")
    beads.remove([0, 1, 2])
    view.morph = 0
    np.testing.assert_allclose(beads.data, 100 * view.pair.coordinates[0, 3:])
    np.testing.assert_allclose(beads.face_color, view.colouring.rgba(0)[3:])
    np.testing.assert_allclose(view.layers("tube")[0].vertices, view.layers("ghost")[0].vertices)
    view.morph = None
    np.testing.assert_allclose(beads.data, 100 * view.pair.coordinates[1, 3:])
    with pytest.raises(InputError, match="from 0"):
        view.morph = 2


def test_a_tube_keeps_its_radius_does_not_twist_and_breaks_at_gaps():
    turns = np.linspace(0, 12, 60)
    helix = np.column_stack([np.cos(turns), np.sin(turns), turns / 3])
    runs = np.split(np.arange(60), [30, 59])  # a lone locus has no tube
    vertices, faces, loci = tube_mesh(helix, runs, 0.1)
    dense = np.linspace(0, 12, 20_000)
    axis = KDTree(np.column_stack([np.cos(dense), np.sin(dense), dense / 3]))
    off_axis = axis.query(vertices)[0]
    on_wall = np.isclose(off_axis, 0.1, atol=0.005)
    assert np.sum(~on_wall) == np.sum(off_axis < 0.005) == 4 * 10  # a ring closes each end
    walls = faces[on_wall[faces].all(axis=1)]
    assert np.linalg.norm(vertices[walls[:, 0]] - vertices[walls[:, 2]], axis=1).max() < 0.075
    assert ((loci[faces] < 30).sum(axis=1) % 3 == 0).all()
    assert loci.max() == 58


def test_a_layer_that_the_user_hid_or_renamed_stays_so(view):
    tube = view.layers("tube")[0]
    beads = view.layers("beads")[0]
    tube.visible = False
    beads.name = "mine"
    view.change(colour="position", side_by_side=True)
    view.region = 1
    view.display(relocus.rotate(view.pair, "random"))
    assert (tube.visible, beads.name) == (False, "mine")


def test_side_by_side_survives_deleted_layers(view):
    viewer = view.layer_sync.viewer
    for layer in view.layers("arrows") + view.layers("boxes"):
        viewer.layers.remove(layer)
    view.side_by_side = True
    assert viewer.canvas.grid.actual_shape(viewer.layers) == (1, 2)


def test_two_results_keep_their_own_selection_and_camera(view, part):
    viewer = view.layer_sync.viewer
    view.region = 2
    view.fly()
    left = camera_of(viewer)
    other = relocus.show(part, viewer)
    assert (other.selection, camera_of(viewer) == left) == (None, False)
    session_of(viewer).present(view)
    assert (session_of(viewer).current, view.region, camera_of(viewer)) == (view, 2, left)


def test_the_look_is_restored_when_the_maps_are_gone(two_chromosomes, tmp_path):
    result = relocus.compare(*two_chromosomes, ["chr2", "chr1"], resamples=100)
    view = relocus.show(result, viewer := ViewerModel())
    path = str(tmp_path / "out/x.relocus")
    view.region = 1
    view.change(colour="stability", tube=False, ghost=False)
    viewer.scene.camera.update({"angles": (10, 20, 30), "zoom": 2.5, "center": (1, 2, 3)})
    viewer.layers.save(path, plugin="relocus")
    for source in two_chromosomes:
        shutil.move(source, f"{source}.moved")
    dropped = ViewerModel()
    typed = ViewerModel()
    dropped.open(path, plugin="relocus")
    for again in session_of(dropped).current, relocus.show(relocus.load(path), typed):
        assert (again.pair.chrom, again.region, again.colour) == ("chr1", 1, "stability")
        assert camera_of(again.layer_sync.viewer) == camera_of(viewer)
        assert [(x.name, x.visible) for x in again.layers()] == [
            (x.name, x.visible) for x in view.layers()
        ]
        for new, old in zip(again.layers("beads"), view.layers("beads"), strict=True):
            np.testing.assert_array_equal(new.face_color, old.face_color)
            np.testing.assert_array_equal(new.size, old.size)


@pytest.mark.parametrize("name", ["version_1_look", "version_2", "version_3"])
def test_results_of_earlier_versions_open_as_they_were_left(name):
    result = relocus.load(Path(__file__).parents[1] / f"fixtures/{name}.relocus")
    view = relocus.show(result, ViewerModel())
    assert len(view.layers("beads")[0].data) == len(view.pair.bins)
    if saved := result.look:
        for attribute in "colour", "tube", "arrows", "side_by_side", "morph", "trace":
            assert getattr(view, attribute) == getattr(saved, attribute)
        assert camera_of(view.layer_sync.viewer).center == pytest.approx(saved.camera.center)


def test_a_new_search_drops_a_region_but_keeps_a_range(view):
    nothing = relocus.find_regions(view.pair, min_effect=2, resamples=100)
    for choose, kept in (view.next_region, False), (lambda: view.select("2-3Mb"), True):
        choose()
        relocus.show(nothing, view.layer_sync.viewer)
        assert (view.selection is not None) == kept


def test_hidden_layers_stay_hidden_behind_another_result_and_in_a_file(view, part, tmp_path):
    view.layers("boxes")[0].visible = False
    view.layers("arrows")[0].visible = False
    wanted = [layer.visible for layer in view.layers()]
    other = relocus.show(part, view.layer_sync.viewer)
    view.select("2-3Mb")
    assert other.is_hidden
    again = relocus.show(relocus.load(view.save(tmp_path / "x.relocus")), ViewerModel())
    for each in view, again:
        assert [layer.visible for layer in each.layers()] == wanted


def test_a_saved_camera_shows_the_same_on_a_smaller_canvas(view):
    small = ViewerModel()
    small.canvas.size = tuple(np.array(view.layer_sync.viewer.canvas.size) // 2)
    relocus.show(view.as_seen(), small)
    assert small.scene.camera.zoom == pytest.approx(view.layer_sync.viewer.scene.camera.zoom / 2)


@pytest.mark.parametrize(
    "wrong",
    [{"selection": "G1"}, {"colour": None}, {"tubes": 1}, {"morph": 0.5, "side_by_side": True}],
)
def test_a_wrong_change_is_refused_whole(view, wrong):
    with pytest.raises(InputError):
        view.change(arrows=False, tube=False, **wrong)
    assert (view.tube, view.selection, view.colour) == (True, None, "direction")


def test_selecting_leaves_the_users_layer_active(view):
    own = view.layer_sync.viewer.add_points(ndim=3)
    view.next_region()
    view.tube = False
    assert view.layer_sync.viewer.layers.selection.active is own


@pytest.mark.skipif(not hasattr(os, "register_at_fork"), reason="this system does not fork")
def test_the_encoder_is_found_without_running_the_hooks_of_a_fork():
    """Those of hictkpy can hang the child."""
    script = "import os; os.register_at_fork(before=lambda: os._exit(9)); import sys"
    script += "; from relocus.scene.recording import ffmpeg; sys.exit(not ffmpeg())"
    clean = {name: value for name, value in os.environ.items() if "IMAGEIO" not in name}
    assert subprocess.run([sys.executable, "-c", script], env=clean).returncode == 0
