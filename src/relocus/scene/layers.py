"""Make the layers that draw one pair, as napari's layer data tuples.

``blend`` places a drawing between structure A (0) and structure B (1).
"""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Layer, Points, Surface, Vectors

from relocus.core.base.genome import format_span
from relocus.core.features.fish.agreement import laid_over
from relocus.core.features.fish.probes import coarsening
from relocus.report import palette
from relocus.results.pair import Pair
from relocus.scene.colouring import Colouring, colormap
from relocus.scene.tube import tube_mesh

LayerData = tuple[Any, dict[str, Any], str]

SCALE = 100  # layer units in a radius of gyration; napari's size sliders move in whole units
_TUBE_RADIUS = 0.36  # of a bead's diameter; faded beads stay inside, and selected ones stand out
_CROWD = 7000
_MOST_LINKS = 300  # more would hide the structure; the contact map has room for more
_REFILLED = (
    *("features", "size", "face_colormap", "face_contrast_limits", "face_color"),
    *("edge_width", "edge_color", "vertex_colors"),
)
# A box's twelve edges. Corner k is high on each axis whose bit is set in k.
_EDGES = np.array([(k, k | bit) for k in range(8) for bit in (1, 2, 4) if not k & bit])
_CORNERS = (np.arange(8)[:, np.newaxis] >> np.arange(3)) & 1


def bead_size(pair: Pair) -> float:
    return float(np.clip(45 / len(pair.starts) ** (1 / 3), 2, 12)) * pair.radius


def is_crowded(pair: Pair) -> bool:
    """Tell whether a pair has so many loci that, drawn alike, they would hide its regions."""
    return len(pair.starts) > _CROWD


def points(pair: Pair, blend: float) -> np.ndarray:
    return ((1 - blend) * pair.coordinates[0] + blend * pair.coordinates[1]) * SCALE


def refill(layer: Layer, drawn: LayerData) -> None:
    """Give a layer new contents, keeping what the user has set: its name, opacity and the like."""
    data, style, _ = drawn
    if layer.name == layer.metadata.get("given name") != style["name"]:
        layer.name = style["name"]
    layer.metadata["given name"] = style["name"]
    if isinstance(layer, Surface) and len(layer.vertices) != len(data[0]):
        layer.vertex_colors = None  # napari would draw the new vertices in the old colours
    # On hearing of new data, napari redraws every layer. It is enough that it hears of the beads.
    with nullcontext() if isinstance(layer, Points) else layer.events.data.blocker():
        held, new = (layer.vertices, data[0]) if isinstance(layer, Surface) else (layer.data, data)
        if not np.array_equal(held, new):
            layer.data = data
        if not layer.visible:
            layer.set_view_slice()  # napari skips it, then colours the rows that it had before
        for name in _REFILLED:
            if name in style:
                setattr(layer, name, style[name])


def warm_up() -> None:
    """Make a throwaway layer, since napari's first takes a second. This may run in a thread."""
    Vectors(np.ones((1, 2, 3)))


def beads(
    pair: Pair, side: int, blend: float, membership: np.ndarray, colours: Colouring
) -> LayerData:
    spans = map(format_span, pair.starts.tolist(), pair.ends.tolist(), strict=True)
    features = pd.DataFrame(
        {
            "locus": [f"{pair.chrom}:{span}" for span in spans],
            "relocalization": pair.relocalization,
            "region": membership,
            "bin": pair.bins,
        }
    )
    style = {
        "name": f"{pair.labels[side]} {pair.chrom}",
        "features": features,
        "face_color": colours.rgba(colours.at(blend)),
        "face_colormap": colormap(colours.scale),
        "face_contrast_limits": colours.limits,
        "canvas_size_limits": (0, 10_000),  # a bead that napari has to enlarge turns grey
        "border_width": 0,
        "shading": "spherical",
        "antialiasing": 0,
    }
    return points(pair, blend), style, "points"


def backbone(pair: Pair, side: int, blend: float) -> LayerData:
    """Draw segments between consecutive bins only, so that the chain breaks at masked bins."""
    chain = points(pair, blend)
    joined = ~pair.breaks()
    style = {
        "name": f"{pair.labels[side]} backbone",
        "edge_color": colormap(palette.SIDES).map([blend])[0],
        "edge_width": bead_size(pair) / 8 * min(1, _CROWD / len(pair.starts)) ** 2,
        "vector_style": "line",
        "opacity": 0.7,
    }
    return _segments(chain[:-1], chain[1:])[joined], style, "vectors"


def _segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.stack([starts, ends - starts], axis=1)


def tube(pair: Pair, side: int, blend: float, colours: Colouring) -> LayerData | None:
    radius = _TUBE_RADIUS * bead_size(pair)
    vertices, faces, loci = tube_mesh(points(pair, blend), pair.runs(), radius)
    style = {
        "name": f"{pair.labels[side]} tube",
        "vertex_colors": colours.rgba(colours.at(blend))[loci],
        "shading": "smooth",
    }
    return ((vertices, faces), style, "surface") if len(faces) else None


def links(pair: Pair, side: int, blend: float) -> LayerData | None:
    """Draw the strongest links: red where the effect is positive, and blue where it is negative."""
    if pair.links is None or pair.links.empty:
        return None
    shown = pair.links.head(_MOST_LINKS)
    chain = points(pair, blend)
    style = {
        "name": f"{pair.labels[side]} links",
        "edge_color": colormap(palette.SIGNED).map((shown["effect"] >= 0).to_numpy(float)),
        "edge_width": bead_size(pair) / 14,
        "vector_style": "line",
        "opacity": 0.8,
    }
    return _segments(chain[shown["i"]], chain[shown["j"]]), style, "vectors"


def arrows(pair: Pair) -> LayerData:
    style = {
        "name": "Displacement",
        "edge_color": palette.NEUTRAL,
        "edge_width": bead_size(pair) / 7,
        "vector_style": "arrow",
        "opacity": 1,
    }
    return _segments(*pair.coordinates * SCALE), style, "vectors"


def boxes(pair: Pair, side: int, parts: pd.DataFrame) -> LayerData | None:
    """Draw each called box tight around its loci, where they lie in this side's structure."""
    if parts.empty:
        return None
    placed = pd.DataFrame(points(pair, side)[parts["locus"]]).groupby(
        [parts["box"], parts["region"]]
    )
    margin = bead_size(pair) * 0.7
    lowest = placed.min()
    low = lowest.to_numpy() - margin
    high = placed.max().to_numpy() + margin
    corners = np.where(_CORNERS, high[:, np.newaxis], low[:, np.newaxis])
    edges = corners[:, _EDGES].reshape(-1, 2, 3)
    style = {
        "name": f"{pair.labels[side]} boxes",
        "features": pd.DataFrame({"region": lowest.index.get_level_values(1).repeat(len(_EDGES))}),
        "edge_width": 0.6 * pair.radius,
        "vector_style": "line",
        "opacity": 0.9,
    }
    return _segments(edges[:, 0], edges[:, 1]), style, "vectors"


def traced(pair: Pair, side: int, trace: int) -> tuple[LayerData, LayerData]:
    """Draw one FISH trace over a structure: its path, and its probes coloured by residual."""
    fish = pair.fish
    assert fish is not None
    spans = fish.probes[["start", "end"]].to_numpy()
    model = coarsening(pair.frame.bins, spans) @ pair.coordinates[side]
    laid = laid_over(fish.traces[trace], model)
    seen = np.isfinite(laid[:, 0])
    features = pd.DataFrame(
        {
            "locus": [f"{pair.chrom}:{format_span(*span)}" for span in spans],
            "colour": np.linalg.norm(laid - model, axis=1) * fish.scale[side],
        }
    )
    spots = laid[seen] * SCALE
    path = {
        "name": "FISH trace",
        "edge_color": palette.TRACE,
        "edge_width": 1.6 * pair.radius,
        "opacity": 1,
    }
    probes = {
        "name": "FISH probes",
        "features": features[seen].reset_index(drop=True),
        "size": 12 * pair.radius,
        "face_color": "colour",
        "face_colormap": colormap(palette.RISING),
        "face_contrast_limits": (0, 1.5 * fish.scale[side]),
        "border_width": 0,
        "shading": "spherical",
        "antialiasing": 0,
    }
    steps = _segments(spots[:-1], spots[1:])
    return (steps, path | {"vector_style": "line"}, "vectors"), (spots, probes, "points")
