"""A nucleus in a viewer that has no window."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from napari.components import ViewerModel

import relocus
from relocus.scene.layers import SCALE
from relocus.scene.nucleus import sight
from relocus.scene.nucleus.sites import names_of
from relocus.scene.nucleus.solids import ENVELOPE
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.session import session_of
from relocus.simulate.nucleus import INWARD, OUTWARD


@pytest.fixture(scope="module")
def viewer():
    return ViewerModel()


@pytest.fixture
def view(viewer, nucleus):
    """Each view takes over the layers of the last, which is quicker than making them."""
    session_of(viewer).present(view := NucleusView(nucleus))
    return view


def solid_of(view):
    return view.drawing.solid(view.panels[0])


def test_the_picture_is_said_to_be_one_of_many(view):
    before = view.layers("chromatin")[0].vertices
    view.arrangement = 2
    assert "One of many arrangements (fit 2 of 2)" in view.overlays.legend.notes
    assert "Homologues are not told apart" in view.overlays.legend.notes
    assert not np.array_equal(view.layers("chromatin")[0].vertices, before)


@pytest.mark.parametrize("style", ["territories", "tubes"])
def test_chromatin_lies_at_its_loci_inside_the_envelope_and_behind_the_cut(view, style):
    view.change(style=style, cut=0)
    mesh = solid_of(view).mesh
    assert len(set(view.result.bins.region_ids[mesh.rows])) == 10
    assert np.linalg.norm(mesh.vertices, axis=1).max() < ENVELOPE + 0.05
    off = np.linalg.norm(mesh.vertices - view.result.coordinates[1, mesh.rows], axis=1)
    assert np.median(off) < view.drawing.spacing
    view.change(cut=1, facing=(2, 0, 0))
    assert abs(solid_of(view).mesh.vertices[:, 0].max()) < 0.1


def test_surfaces_face_outward(view):
    for style in "territories", "tubes":
        view.change(style=style, chromosomes="S3")
        solid = solid_of(view)
        assert solid.normals[solid.mesh.vertices[:, 0].argmax(), 0] > 0.5


def test_a_click_selects_the_chromosome_that_is_named_there(view):
    axes = view.screen().axes
    solid = solid_of(view)
    places = sight.name_places(solid, view.result.bins.region_ids, axes)
    assert len(places) >= 4
    for chromosome, vertex in places.items():
        position = SCALE * (solid.mesh.vertices[vertex] - 3 * axes[2])
        view.click(SimpleNamespace(position=position, view_direction=axes[2]))
        assert view.result.bins.region_ids[view.selection.loci] == [chromosome]


def test_side_by_side_the_reference_stays_on_the_left_however_it_is_turned(view):
    view.side_by_side = True
    view.viewer.scene.camera.angles = 40, 150, -20
    right, _, ahead = view.screen().axes
    assert np.ptp(view.layers("chromatin")[0].vertices @ right) > 4 * SCALE
    for condition, place in enumerate((-1.3, 1.3)):
        event = SimpleNamespace(position=SCALE * (place + 0.4) * right, view_direction=ahead)
        assert view._under(event)[1] == condition


def test_the_planted_moves_have_a_box_and_an_arrow_that_points_their_way(view):
    view.style = "moves"
    assert view.colour == "direction"
    assert view.layers("boxes")[0].nshapes == len(view.result.regions) == 2
    steps = np.diff(np.linalg.norm(view.drawing.moves(1), axis=-1), axis=0)[0]
    ways = dict(zip(view.result.regions["chrom"], np.sign(steps), strict=True))
    assert ways == {INWARD.chrom: -1, OUTWARD.chrom: 1}


def test_a_selected_region_singles_out_its_chromosome(view):
    view.next_region()
    chrom = view.result.regions["chrom"][0]
    assert view.chromosomes == (chrom,)
    assert {view.result.bins.chrom_of(row) for row in solid_of(view).mesh.rows} == {chrom}
    assert view.result.regions["description"][0] in view.advice()
    view.select("chrS9:10-14Mb")
    assert (view.chromosomes, view.selection.label) == ((), "chrS9:10-14 Mb")


def test_a_saved_view_comes_back(view, tmp_path):
    view.change(colour="truth", style="tubes", cut=0.5, condition="Simulated A", arrangement=2)
    view.site = "pair", 3
    view.viewer.scene.camera.angles = 10, 20, 30
    again = relocus.show(relocus.load(view.save(tmp_path / "seen.relocus")), view.viewer)
    assert again is not view
    assert vars(again.look) | {"selection": 0} == vars(view.look) | {"selection": 0}
    assert again.selection.label == "chrS1 with chrS4"
    assert np.allclose(view.viewer.scene.camera.angles, (10, 20, 30))


@pytest.mark.parametrize(
    "wrong",
    [{"cut": 3}, {"arrangement": 0}, {"chromosomes": "chr1"}, {"facing": (0, 0, 0)}, {"morph": 1}],
)
def test_what_cannot_be_shown_is_refused(nucleus, wrong):
    view = NucleusView(nucleus)
    before = view.look
    with pytest.raises(relocus.InputError):
        view.change(**wrong)
    assert view.look is before


@pytest.mark.parametrize("seed", range(2))
def test_after_random_actions_the_layers_are_those_of_the_state(view, seed):
    rng = random.Random(seed)
    result, viewer = view.result, view.viewer
    actions = [
        lambda: view.change(colour=rng.choice(view.colourings)),
        lambda: view.change(style=rng.choice(view.styles)),
        lambda: view.change(condition=rng.choice(result.conditions)),
        lambda: view.change(arrangement=rng.choice([1, 2])),
        lambda: view.change(cut=rng.choice([0, 0.5, 1, 1.95, 2])),
        lambda: view.change(chromosomes=rng.sample(names_of(result), rng.choice([0, 1, 5]))),
        lambda: view.change(side_by_side=not view.side_by_side),
        lambda: view.select(rng.choice([None, "chrS4", "chrS2:50-60Mb", "chrS1:7Mb"])),
        lambda: view.select(view.located("pair", rng.randint(1, 45))),
        lambda: view.next_region(rng.choice([-1, 1])),
        lambda: setattr(viewer.scene.camera, "angles", [rng.uniform(-80, 80) for _ in range(3)]),
        view.cut_here,
    ]
    for action in rng.sample(actions, len(actions)):
        action()
        held = view.layer_set.held()
        assert [layer for layer, _ in held] == list(viewer.layers)
        for layer, role in held:
            data, style, kind = view.layer_set.drawn(role)
            if kind == "surface":
                assert np.allclose(layer.vertices, data[0])
                assert np.allclose(layer.vertex_colors, style["vertex_colors"])
            else:
                assert len(layer.data) == len(data)
