"""Make napari's layer data tuples from arrays, and give a layer that exists new contents."""

import re
from collections.abc import Sequence
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Layer, Points, Shapes, Surface, Vectors
from napari.utils.transforms import Affine

from relocus.scene.geometry import Mesh

LayerData = tuple[Any, dict[str, Any], str]

SCALE = 100  # layer units in a radius of gyration; napari's size sliders move in whole units
LABEL_POINTS = 8
ON_TOP = "translucent_no_depth"  # of the layers below it in the list, however near those are
WARMING_UP = Event()  # set while `warm_up` runs in a thread
_LIT = (1.25, 1.25, 1.25, 1)  # or, once shaded, a tube would be darker than its legend
_REFILLED = ("features", "size", "face_color", "edge_width", "edge_color", "vertex_colors")


def tube(name: str, mesh: Mesh, colours: np.ndarray) -> LayerData:
    """Draw a mesh shaded, with a row of ``colours`` for each locus."""
    return _surface(mesh, np.minimum(1, colours * _LIT), name=name, shading="smooth")


def silhouette(name: str, mesh: Mesh, colours: np.ndarray) -> LayerData:
    """Draw a mesh flat. First in the list it is a ghost, and last it is never hidden."""
    return _surface(mesh, colours, name=name, shading="none", blending=ON_TOP)


def _surface(mesh: Mesh, colours: np.ndarray, **style: str) -> LayerData:
    if not len(mesh.faces):  # napari refuses an empty surface, so it gets a triangle of no size
        mesh = Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]]), np.zeros(3, int))
        colours = np.zeros((1, 4))
    return (mesh.vertices, mesh.faces), style | {"vertex_colors": colours[mesh.rows]}, "surface"


def beads(
    name: str, points: np.ndarray, colours: np.ndarray, sizes: Any, features: pd.DataFrame
) -> LayerData:
    style = {
        "name": name,
        "features": features,
        "size": sizes,
        "face_color": colours,
        "canvas_size_limits": (0, 10_000),  # a bead that napari has to enlarge turns grey
        "border_width": 0,
        "shading": "spherical",
        "antialiasing": 0,
    }
    return points, style, "points"


def lines(name: str, starts: np.ndarray, ends: np.ndarray, colours: Any, width: float) -> LayerData:
    style = {
        "name": name,
        "edge_color": colours,
        "edge_width": width,
        "vector_style": "line",
        "opacity": 0.8,
    }
    return np.stack([starts, ends - starts], axis=1), style, "vectors"


def boxes(
    name: str, outlines: dict[int, np.ndarray], colours: np.ndarray, width: float
) -> LayerData:
    """Draw a shape for each region's `box_outline`."""
    style = {
        "name": name,
        "shape_type": "path",
        "features": pd.DataFrame({"region": list(outlines)}),
        "edge_color": colours,
        "edge_width": width,
        "opacity": 1,
    }
    return list(outlines.values()), style, "shapes"


def texts(name: str, points: np.ndarray, words: Sequence[str], colours: Sequence[str]) -> LayerData:
    """Write each of ``words`` centred on its point."""
    text = {
        "string": {"feature": "text"},
        "color": {"feature": "colour"},
        "size": LABEL_POINTS,
        "blending": ON_TOP,
    }
    style = {
        "name": name,
        "features": pd.DataFrame({"text": words, "colour": colours}, dtype=object),
        "feature_defaults": {"text": "", "colour": "grey"},
        "text": text,
        "size": 0,
        "border_width": 0,
        "canvas_size_limits": (0, 1),
        "blending": ON_TOP,
    }
    return points, style, "points"


def slider(name: str, n_steps: int) -> LayerData:
    """Make a layer that shows nothing, but has a fourth axis for which napari gives a slider."""
    style = {"name": name, "size": 0, "border_width": 0, "canvas_size_limits": (0, 1), "opacity": 0}
    return np.array([[0.0, 0, 0, 0], [n_steps, 0, 0, 0]]), style, "points"


def refill(layer: Layer, drawn: LayerData) -> None:
    """Give a layer new contents, keeping what the user has set: its name, opacity and the like."""
    data, style, _ = drawn
    rename(layer, style["name"])
    if layer.ndim > 3:  # the slider's length follows only if napari hears of the data
        _set_data(layer, data)
        return
    # On hearing of new data, napari redraws every layer; and this one for each thing that is set.
    with layer.events.data.blocker(), layer.events.set_data.blocker():
        _set_data(layer, data)
        if not layer.visible:
            layer.set_view_slice()  # napari skips it, then colours the rows that it had before
        for name in _REFILLED:
            if name in style and not _holds(layer, name, style[name]):
                setattr(layer, name, style[name])
    layer.events.set_data()


def rename(layer: Layer, name: str) -> None:
    """Name a layer, unless the user has. napari numbers a name while another layer has it."""
    is_as_given = re.sub(r" \[\d+\]$", "", layer.name) == layer.metadata.get("given name")
    if is_as_given and layer.name != name:
        layer.name = name
    layer.metadata["given name"] = name


def clip(layer: Layer, planes: list[tuple[np.ndarray, np.ndarray]]) -> None:
    """Draw only what lies on the side that each plane's normal points to, from its position."""
    held = layer.experimental_clipping_planes
    wanted = [{"position": tuple(position), "normal": tuple(normal)} for position, normal in planes]
    if len(held) != len(wanted):
        layer.experimental_clipping_planes = wanted
    else:
        for plane, place in zip(held, wanted, strict=True):
            plane.update(place)


def _holds(layer: Layer, name: str, value: Any) -> bool:
    held = getattr(layer, name)
    if name == "features":
        return bool(held.equals(value))
    return bool(np.all(held == value)) if np.isscalar(value) else np.array_equal(held, value)


def _set_data(layer: Layer, data: Any) -> None:
    if isinstance(layer, Shapes):
        _set_paths(layer, data)
    elif isinstance(layer, Surface):
        if not np.array_equal(layer.vertices, data[0]):
            if len(layer.vertices) != len(data[0]):
                layer.vertex_colors = None  # napari would look up the new vertices among these
            layer.data = data
    elif not np.array_equal(layer.data, data):
        layer.data = data


def _set_paths(layer: Shapes, paths: list[np.ndarray]) -> None:
    """Replace the paths from the first that differs: napari is slow to make each one."""
    same = [
        held.shape == path.shape and np.allclose(held, path, atol=1e-3)
        for held, path in zip(layer.data, paths, strict=False)
    ]
    kept = [*same, False].index(False)
    if kept < layer.nshapes:
        layer.remove(list(range(kept, layer.nshapes)))
    if paths[kept:]:
        layer.add(paths[kept:], shape_type="path")


def announce_warm_up() -> None:
    """Do what must come before `warm_up` starts in a thread."""
    Affine()  # it loads napari's units, which fail if two threads are the first to use them
    WARMING_UP.set()


def warm_up() -> None:
    """Make throwaway layers, since napari's first ones take a second. This may run in a thread.

    For its first Shapes layer after it was installed, napari compiles code for ten seconds.
    """
    try:
        Vectors(np.ones((1, 2, 3)))
        Points(np.ones((1, 3)))
        Shapes([np.eye(3)], shape_type="path")
    finally:
        WARMING_UP.clear()
