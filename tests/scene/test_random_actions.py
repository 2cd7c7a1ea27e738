"""Whatever a user does to a view, and in whatever order, it ends as a fresh view of that state."""

import numpy as np
import pytest
from napari.components import ViewerModel
from napari.layers import Points, Shapes, Surface

import relocus
from relocus.scene.layer_sync import LABELS
from relocus.scene.session import session_of
from relocus.scene.study_view import StudyView


def actions(viewer, results, rng):
    """List all that can be done to the view on screen."""
    session = session_of(viewer)
    view = session.current

    def any_of(choices):
        return choices[rng.integers(len(choices))]

    def toggle(name):
        return lambda: setattr(view, name, not getattr(view, name))

    def hide_a_layer():
        layer = any_of(view.layers())
        layer.visible = False

    def show():
        relocus.show(any_of(results), viewer)

    if view is None:
        return [show]
    offered = [
        *map(toggle, ["side_by_side", "side_by_side", "arrows", "ghost", "tube"]),
        show,
        show,
        hide_a_layer,
        view.fly,
        lambda: view.change(colour=any_of(view.colourings)),
        lambda: view.change(morph=any_of([None, 0, 0.4, 1])),
        lambda: view.change(selection=None, trace=None),
        lambda: view.select(any_of(["2-3Mb", "4.4Mb"])),
        lambda: viewer.scene.camera.update({"angles": tuple(rng.uniform(-80, 80, 3))}),
        lambda: setattr(viewer.scene.camera, "zoom", any_of([0.1, 2, 500])),
        lambda: viewer.layers.remove(
            any_of(view.layers("boxes") + view.layers("labels") or view.layers())
        ),
        lambda: session.present(any_of(session.views)),
        lambda: session.close(any_of(session.views)),
    ]
    if view.regions:
        offered += [view.next_region] * 2
    if isinstance(view, StudyView):
        study = view.study
        offered += [
            lambda: setattr(view, "contrast", any_of(study.tests)),
            lambda: setattr(view, "condition", any_of(study.conditions)),
            lambda: relocus.show(study.contrast(any_of(study.contrasts)), viewer),
        ] * 2
    if view.layers("slider"):
        offered += [lambda: viewer.dims.set_current_step(0, rng.integers(41))] * 3
    if view.pair.fish:
        offered += [lambda: view.change(trace=(any_of([0, 1]), any_of([0, 5])))] * 3
    return offered


def check(viewer):
    session = session_of(viewer)
    if (view := session.current) is None:
        assert (list(viewer.layers), session.overlays.legend) == ([], None)
        return
    held, roles = view.layer_sync.tagged(), view.layer_sync.roles
    assert [layer for layer, _ in held] == list(viewer.layers)
    assert [role for _, role in held] == sorted({role for _, role in held}, key=roles.index)
    assert session.overlays.legend == view.legend()
    assert viewer.canvas.grid.enabled == view.side_by_side
    has_slider = bool(view.layers("slider"))
    assert viewer.dims.ndim == 3 + has_slider
    if has_slider:
        assert viewer.dims.nsteps[0] == 41
        assert viewer.dims.current_step[0] == round(10 * view.place)
        assert viewer.dims.axis_labels[0] == view.condition
    state = view.layer_sync.with_user_visibility(view.look)
    for layer, role in held:
        data, style, _ = view.layer_sync.drawing(role)
        assert layer.name == style["name"]
        assert layer.visible == view.layer_sync.is_visible(role, state)
        if view.side_by_side and layer.visible and isinstance(view, StudyView):
            assert viewer.layers.index(layer) // viewer.canvas.grid.stride == role.side
        elif view.side_by_side and layer.visible:
            panels = viewer.canvas.grid.actual_shape(viewer.layers)
            assert viewer.canvas.grid.position(viewer.layers.index(layer), viewer.layers)[1] == (
                role.side if panels == (1, 2) else 0
            )
        if role.kind == "boxes" and view.morph is not None:
            continue
        if isinstance(layer, Surface):
            np.testing.assert_allclose(layer.vertices, data[0])
            np.testing.assert_allclose(layer.vertex_colors, style["vertex_colors"])
        else:
            assert isinstance(layer, Shapes) == (role.kind == "boxes")
            np.testing.assert_allclose(layer.data, data, atol=0.01)
        if isinstance(layer, Points) and role.kind not in (*LABELS, "slider"):
            np.testing.assert_allclose(layer.face_color, style["face_color"], atol=1e-6)
            np.testing.assert_allclose(layer.size, style["size"])


def act_at_random(viewer, results, seed, count):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        offered = actions(viewer, results, rng)
        offered[rng.integers(len(offered))]()
        check(viewer)


@pytest.mark.parametrize("seed", range(2))
def test_random_actions(annotated, fit, part, seed):
    act_at_random(ViewerModel(), [annotated, fit, fit, part], seed, 35)


def test_random_actions_on_a_study(time_course, fit):
    viewer = ViewerModel()
    relocus.show(time_course, viewer)
    act_at_random(viewer, [time_course, time_course, fit], 0, 30)


@pytest.mark.slow
def test_random_actions_in_a_window(make_napari_viewer, annotated, fit, part):
    """Some faults arise only in the visuals that napari makes for its canvas."""
    viewer = make_napari_viewer(show=True)
    relocus.show(fit, viewer)
    act_at_random(viewer, [annotated, fit, fit, part], 2, 8)
    assert viewer.screenshot(flash=False)[..., :3].any()
