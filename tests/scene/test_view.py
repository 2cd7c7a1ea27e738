from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from napari.components import ViewerModel
from napari.layers import Layer
from napari.utils.colormaps.standardize_color import transform_color

import relocus
from relocus import InputError
from relocus.report.palette import UNKNOWN
from relocus.scene.session import session_of
from relocus.simulate.chromosomes import moved, polymer


@pytest.fixture
def viewer():
    return ViewerModel()


def test_a_pair_opens_in_3d_with_its_first_axis_across(viewer, pair):
    view = relocus.show(pair, viewer)
    camera = viewer.scene.camera
    assert viewer.dims.ndisplay == 3
    np.testing.assert_allclose(
        np.cross(camera.view_direction, camera.up_direction), [1, 0, 0], atol=1e-6
    )
    for layer, structure in zip(view.layers("beads"), pair.coordinates, strict=True):
        np.testing.assert_allclose(layer.data, 100 * structure)
        redness = layer.face_color[:, 0] - layer.face_color[:, 2]
        assert (
            redness[pair.relocalization.argmax()] > 0.5 > 0 > redness[pair.relocalization.argmin()]
        )
    assert sum(layer.face_colorbar.visible for layer in view.layers("beads")) == 1


def test_the_backbone_breaks_at_gaps(viewer, pair):
    segments = relocus.show(pair, viewer).layers("backbone a")[0].data
    gaps = np.flatnonzero(np.diff(pair.bins) > 1)
    assert len(gaps) > 0
    np.testing.assert_allclose(
        segments.sum(axis=1), np.delete(100 * pair.coordinates[0, 1:], gaps, 0)
    )


def test_regions_and_rotations_take_over_the_pairs_layers(viewer, pair, regions):
    view = relocus.show(pair, viewer)
    view.layers("beads a")[0].name = "mine"
    assert relocus.show(regions, viewer) is view
    assert len(viewer.layers) == 7
    corners = view.layers("boxes a")[0].data.cumsum(axis=1).reshape(-1, 3)
    inside = viewer.layers["mine"].data[regions.searched[0].boxed_loci(0.05)["locus"]]
    assert ((corners.min(axis=0) < inside) & (inside < corners.max(axis=0))).all()
    turned = relocus.rotate(pair, "random")
    relocus.show(turned, viewer)
    assert len(viewer.layers) == 5
    np.testing.assert_allclose(viewer.layers["mine"].data, 100 * turned.coordinates[0])


def test_highlight_follows_bins_through_deleted_rows_and_duplicates(viewer, regions):
    view = relocus.show(regions, viewer)
    view.layers("beads a")[0].remove([0, 1, 2])
    viewer.add_layer(Layer.create(*view.layers("beads b")[0].as_layer_data_tuple()))
    viewer.layers.remove(view.layers("boxes a")[0])
    view.region = 2
    wanted = set(regions.pair.bins[regions.searched[0].membership == 2])
    assert len(view.layers("beads")) == 3
    for layer in view.layers("beads"):
        assert set(layer.features["bin"][layer.size == layer.size.max()]) == wanted
    with pytest.raises(InputError, match="no region 9"):
        view.region = 9


def test_side_by_side_gives_each_structure_a_panel(viewer, regions):
    viewer.add_points(np.zeros((1, 3)), visible=False)
    view = relocus.show(regions, viewer)
    view.side_by_side = True
    for column, label in enumerate(regions.pair.labels):
        held = (
            viewer.layers[k] for k in viewer.canvas.grid.contents_at((0, column), viewer.layers)
        )
        assert [layer.name.startswith(label) for layer in held if layer.visible] == [True] * 3
    view.arrows = True
    assert view.layers("arrows")[0].visible
    assert not viewer.canvas.grid.enabled


def test_hovering_names_the_locus_whichever_layer_is_selected(viewer, regions):
    view = relocus.show(regions, viewer)
    viewer.layers.selection.active = view.layers("backbone")[0]
    locus = regions.loci.iloc[regions.pair.coordinates[0, :, 2].argmax()]
    position = 100 * locus[["x_a", "y_a", "z_a"]].to_numpy(float)
    ray = {"view_direction": np.array([0, 0, -1.0]), "dims_displayed": [0, 1, 2]}
    session_of(viewer)(viewer, SimpleNamespace(position=position, is_dragging=False, **ray))
    assert (
        f"chrS:{locus['start'] / 1e6:g}-{locus['end'] / 1e6:g} Mb"
        in viewer.canvas.overlays.text.text
    )


def test_a_second_result_hides_the_first_and_selection_picks_the_current_one(viewer, pair, maps):
    first = relocus.show(pair, viewer)
    second = relocus.show(relocus.reconstruct(*maps, "chrS:0-12Mb"), viewer)
    assert session_of(viewer).current is second
    assert not any(layer.visible for layer in first.layers())
    viewer.layers.selection.active = first.layers()[0]
    assert session_of(viewer).current is first
    viewer.layers.clear()
    assert session_of(viewer).current is None
    assert not viewer.canvas.overlays.text.visible


def test_choosing_a_region_brings_up_its_chromosome(viewer, two_chromosomes):
    view = relocus.show(relocus.compare(*two_chromosomes, ["chr2", "chr1"], resamples=100), viewer)
    assert view.pair.chrom == "chr1"  # a result opens on that of its strongest region
    view.select("chr2")
    assert (view.pair.chrom, view.layers("boxes")) == ("chr2", [])
    view.region = 1
    assert view.pair.chrom == "chr1"
    assert len(view.layers("beads a")[0].data) == len(view.pair.bins)


def test_napari_saves_and_reopens_a_result(viewer, regions, tmp_path):
    relocus.show(regions, viewer)
    path = str(tmp_path / "x.relocus")
    for selected in False, True:
        assert viewer.layers.save(path, selected=selected, plugin="relocus") == [path]
    other = ViewerModel()
    assert len(other.open(path, plugin="relocus")) == 7
    pd.testing.assert_frame_equal(session_of(other).current.regions.table, regions.table)


def test_beads_take_the_colours_of_any_track(viewer, annotated):
    view = relocus.show(annotated, viewer)
    view.colour = "compartment"
    for layer, scores in zip(view.layers("beads"), annotated.pair.compartments.scores, strict=True):
        redness = layer.face_color[:, 0] - layer.face_color[:, 2]
        assert np.corrcoef(redness, scores)[0, 1] > 0.9
    assert "arbitrary sign" in viewer.canvas.overlays.text.text
    with pytest.raises(InputError, match="simulated_gc"):
        view.colour = "nothing"


def test_loci_without_a_value_are_grey_and_hide_no_others(viewer, pair):
    half = pair.loci[["chrom", "start", "end"]].head(100).assign(value=np.arange(100.0))
    view = relocus.show(relocus.annotate(pair, tracks=half), viewer)
    view.colour = "track"
    colours = view.layers("beads")[0].face_color
    assert (colours[:, 3] == 1).all()
    assert len(np.unique(colours[100:], axis=0)) == 1 < len(np.unique(colours[:100], axis=0))


def test_the_medoid_lies_over_the_structure_however_that_is_turned(viewer, fit):
    view = relocus.show(fit, viewer)
    for pair in fit.pair, relocus.rotate(fit.pair, "random"):
        relocus.show(pair if pair is not fit.pair else fit, viewer)
        (probes,) = view.layers("probes")
        np.testing.assert_allclose(probes.features["colour"], fit.probes["residual_a"].dropna())
        assert np.linalg.norm(probes.data[0] - 100 * pair.coordinates[0, :8].mean(axis=0)) < 150
    assert not any(layer.visible for layer in view.layers("beads"))


def test_the_strongest_regions_and_the_selected_one_are_boxed(viewer, many_regions):
    view = relocus.show(many_regions, viewer)

    def boxed():
        return set(view.layers("boxes a")[0].features["region"])

    assert boxed() == {1, 2, 3, 4, 5, 6}
    assert "the 6 strongest of 10 regions" in viewer.canvas.overlays.text.text
    view.region = 9
    assert boxed() == {1, 2, 3, 4, 5, 6, 9}
    view.region = None
    assert boxed() == {1, 2, 3, 4, 5, 6}


def test_beads_take_the_effect_and_the_q_of_their_locus(viewer, regions):
    view = relocus.show(regions, viewer)
    view.colour = "effect"
    np.testing.assert_array_equal(view.colouring.at(0), regions.loci["effect"])
    view.colour = "significance"
    np.testing.assert_allclose(10 ** -view.colouring.at(0), regions.loci["q"].clip(lower=1e-15))


def test_after_a_test_of_boxes_beads_take_the_q_of_their_box(viewer, earlier):
    view = relocus.show(earlier, viewer)
    assert "effect" not in view.colourings
    view.colour = "significance"
    q = np.append(1, view.searched.q)[view.searched.box_of_locus]
    np.testing.assert_allclose(10 ** -view.colouring.at(0), np.nan_to_num(q, nan=1))


def test_the_beads_of_an_artefact_are_small_grey_and_named(viewer, inverted):
    view = relocus.show(inverted, viewer)
    beads = view.layers("beads a")[0]
    inside = (view.pair.bins >= 220) & (view.pair.bins < 270)
    np.testing.assert_allclose(beads.face_color[inside] - transform_color(UNKNOWN), 0, atol=1e-6)
    assert beads.size[inside].max() < beads.size[view.pair.bins < 200].min()
    assert "set aside: inversion in B" in viewer.canvas.overlays.text.text


def test_in_a_long_chain_a_move_is_outlined_whole_and_stands_out(viewer, rng):
    n = 7500
    run = np.arange(3000, 3120)
    a = polymer(n, rng)[0]
    b = moved(a, run, np.array([0, 0.3, 0])) + rng.normal(0, 0.03, a.shape)
    starts = np.arange(n) * 10_000
    bins = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 10_000})
    tables = [bins.join(pd.DataFrame(xyz, columns=[*"xyz"])).drop(index=3050) for xyz in (a, b)]
    found = relocus.compare_structures(*tables, resamples=19, rotations=0, culture_variation=0.015)
    view = relocus.show(found, viewer)
    inside = view.membership > 0
    assert set(view.pair.bins[view.membership == 1]) >= set(run) - {3050}
    assert len(set(view.pair.bins[inside]) ^ set(run)) < 10
    sizes = view.layers("beads")[0].size
    assert sizes[inside].min() > 2 * sizes[~inside].max()
