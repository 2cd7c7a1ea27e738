import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from napari.components import ViewerModel
from napari.layers import Layer, Shapes
from napari.utils.colormaps.standardize_color import transform_color
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.report.landmarks import landmarks
from relocus.report.palette import UNKNOWN
from relocus.scene.colouring import DIRECTIONS
from relocus.scene.layers import LABEL_POINTS
from relocus.scene.overlays import text_size
from relocus.scene.session import session_of
from relocus.simulate.chromosomes import moved, polymer
from relocus.simulate.sample import sample_file


@pytest.fixture
def viewer():
    return ViewerModel()


def legend_of(viewer):
    """All the text that is shown at the canvas's edges."""
    shown = [each for each in viewer.canvas.overlays.values() if each.visible]
    return " | ".join(each.text.replace("\n", " ") for each in shown if hasattr(each, "text"))


def test_a_pair_opens_on_one_smooth_chain_that_is_coloured_where_it_moved(viewer, pair):
    view = relocus.show(pair, viewer)
    first, second = pair.labels
    names = f"{first} ghost", f"{second} chain", f"{second} loci", "Arrows", "Label lines", "Labels"
    assert tuple(layer.name for layer in viewer.layers) == names
    assert viewer.dims.ndisplay == 3
    assert view.screen().axes[0, 0] > 0.95
    (beads,) = view.layers("beads")
    exact = 100 * pair.coordinates[1]
    assert np.median(np.linalg.norm(beads.data - exact, axis=1)) < 15
    bends = [np.abs(np.diff(points, 2, axis=0)).mean() for points in (beads.data, exact)]
    assert bends[0] < bends[1] / 2
    colourfulness = np.ptp(beads.face_color[:, :3], axis=1)
    assert colourfulness[pair.relocalization.argmax()] > 0.5 > 0.15 > np.median(colourfulness)
    view.tube = False
    np.testing.assert_allclose(beads.data, exact)


def test_a_chain_of_beads_breaks_at_gaps(viewer, pair):
    view = relocus.show(pair, viewer)
    view.tube = False
    (tube,) = view.layers("tube")
    edges = np.ones(tube.faces[:, 1:].size), (tube.faces[:, :2].ravel(), tube.faces[:, 1:].ravel())
    pieces, _ = connected_components(coo_array(edges, [len(tube.vertices)] * 2))
    assert pieces == 1 + np.sum(np.diff(pair.bins) > 1) > 1


def test_regions_and_rotations_take_over_the_pairs_layers(viewer, pair, regions):
    view = relocus.show(pair, viewer)
    view.tube = False
    view.layers("beads")[0].name = "mine"
    assert relocus.show(regions, viewer) is view
    assert (len(viewer.layers), view.colour) == (7, "direction")
    (boxes,) = view.layers("boxes")
    assert isinstance(boxes, Shapes)
    cores = regions.searched[0].boxed_loci(0.05).groupby("region")["locus"]
    for outline, (_, loci) in zip(boxes.data, cores, strict=True):
        inside = viewer.layers["mine"].data[loci]
        assert ((outline.min(axis=0) < inside) & (inside < outline.max(axis=0))).all()
    turned = relocus.rotate(pair, "random")
    relocus.show(turned, viewer)
    assert len(viewer.layers) == 6
    np.testing.assert_allclose(viewer.layers["mine"].data, 100 * turned.coordinates[1])


def test_each_strong_region_has_an_arrow_of_its_move_with_a_head(viewer, many_regions):
    view = relocus.show(many_regions, viewer)
    arrows = view.layers("arrows")[0].vertices.reshape(6, 5, -1, 3)  # five rings make an arrow
    for k, rings in enumerate(arrows):
        move = 100 * view.pair.displacement[view.membership == k + 1].mean(axis=0)
        step = (rings[-1] - rings[0]).mean(axis=0)
        assert np.linalg.norm(step - move) < 0.3 * np.linalg.norm(move)
        widths = np.ptp(rings, axis=1).max(axis=1)
        assert widths[3] > 2 * widths[2] > widths[4] == 0


def test_colour_says_where_a_region_went(viewer, regions):
    oriented = relocus.rotate(regions, orient=sample_file("gc.bedGraph"))
    view = relocus.show(oriented, viewer)
    colours = view.layers("beads")[0].face_color
    assert "unoriented" not in legend_of(viewer)
    for region in oriented.table.itertuples():
        words, colour = DIRECTIONS[region.direction]
        assert words in legend_of(viewer)
        np.testing.assert_allclose(
            colours[view.membership == region.region] - transform_color(colour), 0
        )
    assert np.ptp(colours[view.membership == 0, :3], axis=1).max() < 0.1


def test_categories_colour_the_loci_and_are_listed(viewer, pair, tmp_path):
    (path := tmp_path / "states.bed").write_text(
        "chrS\t0\t5000000\tA1\nchrS\t5000000\t9000000\t{B2}\n"
    )
    view = relocus.show(relocus.annotate(pair, categories={"states": path}), viewer)
    view.colour = "states"
    colours = view.layers("beads")[0].face_color
    parts = np.digitize(pair.starts, [5e6, 9e6])
    assert [len(np.unique(colours[parts == k], axis=0)) for k in range(3)] == [1, 1, 1]
    assert len(np.unique(colours, axis=0)) == 3
    assert "A1 |" in legend_of(viewer)
    assert "{B2}" in legend_of(viewer)


def test_a_gene_table_colours_the_loci_of_its_genes(viewer, annotated):
    genes = annotated.pair.genes.iloc[[5, 40]]
    table = pd.DataFrame({"gene": genes["name"], "log2FoldChange": [3.0, -3.0]})
    view = relocus.show(relocus.annotate(annotated, gene_tables={"RNA": table}), viewer)
    view.colour = "RNA"
    up, down = view.layers("beads")[0].face_color[np.searchsorted(view.pair.ends, genes["end"])]
    assert up[0] - up[2] > 0.3 > -0.3 > down[0] - down[2]
    assert "log2FoldChange" in legend_of(viewer)


def test_labels_name_regions_ends_and_the_gene_and_keep_clear(viewer, annotated):
    view = relocus.show(annotated, viewer)
    gene = annotated.pair.genes["name"].iloc[5]
    view.select(gene)
    (labels,) = view.layers("labels")
    for angles in viewer.scene.camera.angles, (40, 70, 10):
        viewer.scene.camera.angles = angles
        view.aim(view.framing())
        texts = labels.features["text"].tolist()
        assert [text.split()[0] for text in texts[:5]] == [
            gene,
            "Region",
            "Region",
            "start,",
            "end,",
        ]
        screen = view.screen()
        chain = screen.pixels(view.layers("tube")[0].vertices)
        assert ((screen.room[0] < chain) & (chain < screen.room[1])).all()
        centres = screen.pixels(labels.data)
        for k, text in enumerate(texts):
            others = np.vstack([chain, np.delete(centres, k, axis=0)])
            half = np.divide(text_size(text, LABEL_POINTS), 2)
            assert not (np.abs(others - centres[k]) < half).all(axis=1).any()


def test_a_structure_that_outgrows_its_room_stops_short_of_the_legend(viewer, regions):
    view = relocus.show(regions, viewer)
    viewer.scene.camera.update({"zoom": 12, "angles": (10, 20, 30)})
    (tube,) = view.layers("tube")
    planes = tube.experimental_clipping_planes
    drawn = np.all([(tube.vertices - p.position) @ p.normal > 0 for p in planes], axis=0)
    heights = view.screen().pixels(tube.vertices)[:, 1] + viewer.canvas.size[0] / 2
    assert heights.min() < 0 < 50 < heights[drawn].min()
    assert heights[drawn].max() < viewer.canvas.size[0] - 50 < heights.max()


def test_only_an_assembly_names_the_centromere():
    def named(length):
        bins = Bins.tiling(Interval("chr10", 0, length), 100_000, length)
        bins = bins.take((bins.starts < 60e6) | (bins.starts >= 63e6))
        return {text: bins.starts[loci].max() for text, loci in landmarks(bins)}

    hg19 = {"p end, 0 Mb": 0, "q end, 135.5 Mb": 135_500_000, "centromere": 40_200_000}
    assert named(135_534_747) == hg19
    assert list(named(130_000_001)) == ["start, 0 Mb", "end, 130 Mb", "gap, 60-63 Mb"]


def test_the_scale_bar_follows_the_zoom_and_takes_micrometres_from_fish(viewer, regions, fit):
    bar = viewer.canvas.overlays.scale_bar
    relocus.show(regions, viewer)
    for zoom, words, length in (1, "1 radius", 100), (4, "0.2 radii", 20):
        viewer.scene.camera.zoom = zoom
        assert (words in legend_of(viewer), bar.length) == (True, length)
    view = relocus.show(fit, viewer)
    micrometres = float(re.search(r"([\d.]+) µm", legend_of(viewer))[1])
    assert bar.length / 100 * fit.agreement.scale[view.trace[0]] == pytest.approx(micrometres)


def test_highlight_follows_bins_through_deleted_rows_and_duplicates(viewer, regions):
    view = relocus.show(regions, viewer)
    viewer.add_layer(Layer.create(*view.layers("beads")[0].as_layer_data_tuple()))
    view.layers("beads")[0].remove([0, 1, 2])
    viewer.layers.remove(view.layers("boxes")[0])
    view.region = 2
    wanted = set(regions.pair.bins[regions.searched[0].membership == 2])
    assert len(view.layers("beads")) == 2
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
        assert [label in layer.name for layer in held if layer.visible] == [True] * 5
    view.arrows = True
    assert view.layers("arrows")[0].visible
    assert not viewer.canvas.grid.enabled


def test_hovering_names_the_locus_whichever_layer_is_selected(viewer, regions):
    view = relocus.show(regions, viewer)
    viewer.layers.selection.active = view.layers("tube")[0]
    view.tube = False
    locus = regions.loci.iloc[regions.pair.coordinates[1, :, 2].argmax()]
    position = 100 * locus[["x_b", "y_b", "z_b"]].to_numpy(float)
    ray = {"view_direction": np.array([0, 0, -1.0]), "dims_displayed": [0, 1, 2]}
    session_of(viewer)(viewer, SimpleNamespace(position=position, is_dragging=False, **ray))
    assert f"chrS:{locus['start'] / 1e6:g}-{locus['end'] / 1e6:g} Mb" in legend_of(viewer)


def test_results_are_listed_and_only_the_chosen_one_has_layers(viewer, regions, part):
    session = session_of(viewer)
    first = relocus.show(regions, viewer)
    names = [layer.name for layer in viewer.layers]
    second = relocus.show(part, viewer)
    assert (session.views, session.current) == ([first, second], second)
    assert len(set(session.names)) == 2
    assert (first.layers(), second.layers()) == ([], list(viewer.layers))
    assert len(second.layers("beads")[0].data) == len(part.bins)
    session.close(second)
    assert (session.views, session.current) == ([first], first)
    assert [layer.name for layer in viewer.layers] == names
    session.present(second)
    viewer.layers.clear()
    assert (session.views, session.current, legend_of(viewer)) == ([first], None, "")
    session.present(first)
    session.close(first)
    assert (session.views, len(viewer.layers)) == ([], 0)


def test_a_file_that_napari_opens_takes_the_place_of_the_result_on_screen(
    viewer, regions, part, tmp_path
):
    relocus.show(regions, viewer)
    viewer.open(relocus.save(part, tmp_path / "x.relocus"), plugin="relocus")
    session = session_of(viewer)
    assert (len(session.views), session.current.layers()) == (2, list(viewer.layers))
    assert [layer.name for layer in viewer.layers][3:] == ["Arrows", "Label lines", "Labels"]


def test_choosing_a_region_brings_up_its_chromosome(viewer, two_chromosomes):
    view = relocus.show(relocus.compare(*two_chromosomes, ["chr2", "chr1"], resamples=100), viewer)
    assert view.pair.chrom == "chr1"  # a result opens on that of its strongest region
    view.select("chr2")
    assert (view.pair.chrom, view.layers("boxes")) == ("chr2", [])
    view.region = 1
    assert view.pair.chrom == "chr1"
    assert len(view.layers("beads")[0].data) == len(view.pair.bins)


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
    view.change(colour="compartment", side_by_side=True)
    for layer, scores in zip(view.layers("beads"), annotated.pair.compartments.scores, strict=True):
        redness = layer.face_color[:, 0] - layer.face_color[:, 2]
        assert np.corrcoef(redness, scores)[0, 1] > 0.9
    assert "from inactive to active" in legend_of(viewer)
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
        np.testing.assert_allclose(probes.features["residual"], fit.probes["residual_a"].dropna())
        assert np.linalg.norm(probes.data[0] - 100 * pair.coordinates[0, :8].mean(axis=0)) < 150
    assert not any(layer.visible for layer in view.layers("beads"))


def test_the_strongest_regions_and_the_selected_one_are_boxed(viewer, many_regions):
    view = relocus.show(many_regions, viewer)

    def boxed():
        return set(view.layers("boxes")[0].features["region"])

    assert boxed() == {1, 2, 3, 4, 5, 6}
    assert "the 6 strongest of 10 regions" in legend_of(viewer)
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
    view.tube = False
    beads = view.layers("beads")[0]
    inside = (view.pair.bins >= 220) & (view.pair.bins < 270)
    np.testing.assert_allclose(beads.face_color[inside] - transform_color(UNKNOWN), 0, atol=1e-6)
    assert beads.size[inside].max() < beads.size[view.pair.bins < 200].min()
    assert "Set aside, in dark grey: inversion in B" in legend_of(viewer)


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
    radii = view.layers("beads")[0].size  # in a tube, a bead is as wide as that one's radius
    assert np.median(radii[inside]) > 2.5 * np.median(radii[~inside])
    view.tube = False
    sizes = view.layers("beads")[0].size
    assert sizes[inside].min() > 2 * sizes[~inside].max()


def test_links_join_their_loci_in_each_panel(viewer, pair):
    anchors = {"start1": 2_000_000, "end1": 2_100_000, "start2": 9_000_000, "end2": 9_100_000}
    links = pd.DataFrame([{"chrom1": "chrS", "chrom2": "chrS", **anchors, "effect": 1.0}])
    view = relocus.show(relocus.annotate(pair, links=links), viewer)
    view.change(tube=False, side_by_side=True)
    loci = np.searchsorted(pair.starts, [2_000_000, 9_000_000])
    for layer, structure in zip(view.layers("links"), pair.coordinates, strict=True):
        np.testing.assert_allclose(layer.data[0].cumsum(axis=0), 100 * structure[loci], atol=1e-3)
