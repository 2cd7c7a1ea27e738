"""The part of format version 3 that says how a result was shown."""

from relocus.core.store.hdf5 import Tree
from relocus.core.store.view_state import Camera, NucleusState, Selection, ViewState

_OF_A_NUCLEUS = (
    "condition",
    "contrast",
    "colour",
    "style",
    "arrangement",
    "cut",
    "side_by_side",
)


def view_tree(view: ViewState, frame: int) -> Tree:
    return {
        "info": {
            "frame": frame,
            "colour": view.colour,
            "side_by_side": view.side_by_side,
            "arrows": view.arrows,
            "ghost": view.ghost,
            "tube": view.tube,
            "morph": view.morph,
            "trace": view.trace,
            "hidden": view.hidden,
            "contrast": view.contrast,
        },
        "selection": _selection_tree(view.selection) if view.selection else None,
        "camera": _camera_tree(view.camera) if view.camera else None,
    }


def view_state(tree: Tree) -> ViewState:
    info = tree["info"]
    return ViewState(
        colour=info["colour"],
        side_by_side=info["side_by_side"],
        arrows=info["arrows"],
        ghost=info.get("ghost", True),
        tube=info["tube"],
        morph=info["morph"],
        trace=tuple(info["trace"]) if info["trace"] else None,
        hidden=tuple(info["hidden"]),
        contrast=info.get("contrast"),
        selection=_selection(selection) if (selection := tree.get("selection")) else None,
        camera=_camera(camera) if (camera := tree.get("camera")) else None,
    )


def nucleus_view_tree(view: NucleusState) -> Tree:
    return {
        "info": {name: getattr(view, name) for name in (*_OF_A_NUCLEUS, "chromosomes", "facing")},
        "selection": _selection_tree(view.selection) if view.selection else None,
        "camera": _camera_tree(view.camera) if view.camera else None,
    }


def nucleus_state(tree: Tree) -> NucleusState:
    info = tree["info"]
    return NucleusState(
        **{name: info[name] for name in _OF_A_NUCLEUS},
        chromosomes=tuple(info["chromosomes"]),
        facing=tuple(info["facing"]),
        selection=_selection(selection) if (selection := tree.get("selection")) else None,
        camera=_camera(camera) if (camera := tree.get("camera")) else None,
    )


def _selection_tree(selection: Selection) -> Tree:
    return {"info": {"label": selection.label, "site": selection.site}, "loci": selection.loci}


def _selection(tree: Tree) -> Selection:
    site = tree["info"]["site"]
    return Selection(tree["info"]["label"], tree["loci"], tuple(site) if site else None)


def _camera_tree(camera: Camera) -> Tree:
    return {
        "info": {
            "center": camera.center,
            "zoom": camera.zoom,
            "angles": camera.angles,
            "perspective": camera.perspective,
            "canvas": camera.canvas,
        }
    }


def _camera(tree: Tree) -> Camera:
    info = tree["info"]
    return Camera(
        center=tuple(info["center"]),
        zoom=info["zoom"],
        angles=tuple(info["angles"]),
        perspective=info["perspective"],
        canvas=info["canvas"],
    )
