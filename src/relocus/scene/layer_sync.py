"""Keep one view's napari layers in step with it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from napari.layers import Layer
from napari.utils.colormaps.standardize_color import transform_color

from relocus.core.store.view_state import ViewState
from relocus.report import palette
from relocus.report.artefacts import set_aside
from relocus.scene import layers
from relocus.scene.colouring import CONDITION, colormap
from relocus.scene.layers import LayerData

if TYPE_CHECKING:
    from relocus.scene.view import View

METADATA_KEY = "relocus"
KINDS = ("backbone", "tube", "boxes", "links", "trace", "probes", "beads")
_FADED = 0.55  # the size of beads that are not the point of interest
# a few selected beads must stand out from thousands
_CHOSEN = 1.6
_LEAST_CHOSEN = 10
_FEW = 12


class Role(NamedTuple):
    """A layer's role is its kind, and its side: structure A (0) or B (1)."""

    kind: str
    side: int

    def __str__(self) -> str:
        return f"{self.kind} {'ab'[self.side]}"


# Bottom to top. Each side's layers are together, which is how napari's grid makes its panels.
ROLES = (Role("arrows", 0), *(Role(kind, side) for side in (0, 1) for kind in KINDS))


class Tag(NamedTuple):
    """A tag, kept in a layer's metadata, names the layer's view and its role there."""

    view: View
    role: Role


def tag_of(layer: Layer) -> Tag | None:
    return layer.metadata.get(METADATA_KEY)


def is_visible(role: Role, state: ViewState) -> bool:
    return str(role) not in state.hidden and _belongs(role, state)


def _belongs(role: Role, state: ViewState) -> bool:
    if role.kind == "arrows":
        return state.arrows
    if role.kind == "tube" and not state.tube:  # hiding a layer is quicker than removing it
        return False
    if state.morph is not None and (role.side == 1 or role.kind == "boxes"):
        return False
    if state.trace:  # only the chain stays, so that one colour bar is enough
        traced = role.side == state.trace[0] or state.side_by_side
        return traced and role.kind in ("backbone", "trace", "probes")
    return not (state.tube and role.kind == "backbone")


class LayerSync:
    """This keeps a view's layers current. It finds them by tag, so users may rename or copy them.

    napari takes a good part of a second over each layer that comes or goes. So changes only mark
    roles as ``stale``, and `step` draws one of those, which lets a window breathe in between.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.viewer: Any = None
        self.stale: set[Role] = set()

    def tagged(self, *kinds: str) -> list[tuple[Layer, Role]]:
        tags = ((layer, tag_of(layer)) for layer in self.viewer.layers)
        own = ((layer, tag.role) for layer, tag in tags if tag and tag.view is self.view)
        return [(layer, role) for layer, role in own if not kinds or role.kind in kinds]

    def _current(self, *kinds: str) -> list[tuple[Layer, Role]]:
        return [each for each in self.tagged(*kinds) if each[1] not in self.stale]

    def mark(self, *kinds: str) -> None:
        """Mark the layers of these kinds, or all of them, as due to be drawn again."""
        self.stale |= {role for role in ROLES if not kinds or role.kind in kinds}

    def drawing(self, role: Role) -> LayerData | None:
        """Make the data of the layer that ``role`` should have now, or None if it has no layer."""
        view = self.view
        state = self.view.look
        kind, side = role
        pair = view.pair
        blend = self._blend(side)
        drawn = None
        if kind == "arrows":
            drawn = layers.arrows(pair)
        elif kind == "backbone":
            drawn = layers.backbone(pair, side, blend)
        elif kind == "beads":
            drawn = layers.beads(pair, side, blend, view.membership, view.colouring)
            drawn[1]["size"] = self._sizes(np.arange(len(pair.starts)))
        elif kind == "tube" and state.tube:
            drawn = layers.tube(pair, side, blend, view.colouring)
        elif kind == "boxes" and view.regions and view.searched:
            parts = view.searched.boxed_loci(view.regions.settings.max_q)
            parts = parts[parts["region"].isin(self._boxed())].reset_index(drop=True)
            drawn = layers.boxes(pair, side, parts)
            if drawn:
                drawn[1]["edge_color"] = self._box_colours(side, drawn[1]["features"]["region"])
        elif kind == "links":
            drawn = layers.links(pair, side, blend)
        elif kind in ("trace", "probes") and state.trace and _belongs(role, state):
            path, probes = layers.traced(pair, side, state.trace[1])
            drawn = probes if kind == "probes" else path
        if drawn:
            visible = is_visible(role, state) and not view.is_hidden
            metadata = {METADATA_KEY: Tag(view, role), "given name": drawn[1]["name"]}
            drawn[1].update(metadata=metadata, visible=visible)
        return drawn

    def step(self) -> None:
        """Add, refill or remove the layer of the lowest stale role."""
        present: list[Layer] = []
        drawn = None
        held = self.tagged()
        while self.stale and not (drawn or present):
            role = min(self.stale, key=ROLES.index)
            self.stale.remove(role)
            drawn = self.drawing(role)
            present = [layer for layer, its_role in held if its_role == role]
        if drawn is None:
            for layer in present:
                self.viewer.layers.remove(layer)
        elif present:
            for layer in present:
                layers.refill(layer, drawn)
        else:
            later = (layer for layer, its_role in held if ROLES.index(its_role) > ROLES.index(role))
            place = min(map(self.viewer.layers.index, later), default=len(self.viewer.layers))
            active = self.viewer.layers.selection.active
            # Inserting in mid-list makes napari's layer list print warnings.
            self.viewer.layers.append(Layer.create(*drawn))
            self.viewer.layers.move(len(self.viewer.layers) - 1, place)
            if active is not None and role.kind != "beads":
                self.viewer.layers.selection.active = active

    def _blend(self, side: int) -> float:
        """Say where between A (0) and B (1) a side's layers are drawn. Only A's layers morph."""
        return side or self.view.look.morph or 0

    def loci(self, layer: Layer) -> np.ndarray:
        """Find the locus of each of a layer's rows, which the user may have deleted or added."""
        return np.searchsorted(self.view.pair.bins, layer.features["bin"]).clip(
            max=len(self.view.pair.bins) - 1
        )

    def _sizes(self, loci: np.ndarray) -> np.ndarray:
        pair = self.view.pair
        state = self.view.look
        size = layers.bead_size(pair)
        sizes = np.full(len(pair.starts), size * (_FADED if state.selection or state.tube else 1))
        if layers.is_crowded(pair) and (leading := self.view.leading):
            sizes *= np.where(np.isin(self.view.membership, leading), _CHOSEN, _FADED)
        sizes[set_aside(pair)] = np.minimum(sizes[set_aside(pair)], size * _FADED)
        if state.selection:
            least = _LEAST_CHOSEN * pair.radius if len(state.selection.loci) <= _FEW else 0
            sizes[state.selection.loci] = max(size * _CHOSEN, least)
        return sizes[loci]

    def _boxed(self) -> set[int]:
        """Give the regions that have a box: the strongest, and the selected one."""
        return {*self.view.leading, *filter(None, [self.view.region])}

    def _box_colours(self, side: int, regions: Any) -> np.ndarray:
        colours = np.repeat(transform_color(palette.SIDES[side]), len(regions), axis=0)
        if selection := self.view.selection:
            colours[~np.isin(regions, self.view.membership[selection.loci]), 3] = 0.12
        return colours

    def emphasize(self) -> None:
        """Resize the beads and fade the boxes, so that the selection stands out."""
        for layer, _ in self._current("beads"):
            layer.size = self._sizes(self.loci(layer))
        for layer, role in self._current("boxes"):
            if set(layer.features["region"]) != self._boxed() and (drawn := self.drawing(role)):
                layers.refill(layer, drawn)
            colours = self._box_colours(role.side, layer.features["region"])
            if not np.array_equal(colours, layer.edge_color):
                layer.edge_color = colours

    def recolour(self, sides: Iterable[int] = (0, 1)) -> None:
        colouring = self.view.colouring
        for layer, role in self._current("beads"):
            if role.side in sides:
                layer.face_color = colouring.rgba(
                    colouring.at(self._blend(role.side))[self.loci(layer)]
                )
                layer.face_colormap = colormap(colouring.scale)  # for the colour bar
                layer.face_contrast_limits = colouring.limits

    def morph(self) -> None:
        """Move A's layers to where the slider is."""
        for layer, role in self._current("beads", "backbone", "tube", "links"):
            if role.side == 0 and role.kind == "beads":
                with layer.events.data.blocker():  # or napari would redraw every other layer
                    layer.data = layers.points(self.view.pair, self._blend(0))[self.loci(layer)]
            elif role.side == 0 and (drawn := self.drawing(role)):
                layers.refill(layer, drawn)
        if len(self.view.colouring.values) == 2:
            self.recolour([0])

    def with_user_visibility(self, state: ViewState) -> ViewState:
        """Update ``state`` with what the user has hidden or shown in napari's layer list."""
        if self.view.is_hidden or not (held := self.tagged()):
            return state
        seen = {role for layer, role in held if layer.visible}
        shown = {role: role in seen for _, role in held}
        arrows = shown.pop(ROLES[0], state.arrows) and not state.side_by_side
        hidden = {*state.hidden} - {str(role) for role in seen}
        hidden |= {
            str(role) for role, is_seen in shown.items() if _belongs(role, state) and not is_seen
        }
        return replace(state, arrows=arrows, hidden=tuple(sorted(hidden)))

    def reveal(self, before: ViewState | None = None) -> bool:
        """Show and hide layers, and say if any was. With ``before``, only those it changes."""
        touched = False
        for layer, role in self.tagged():
            visible = is_visible(role, self.view.look) and not self.view.is_hidden
            if visible != layer.visible and not (before and visible == is_visible(role, before)):
                layer.visible = visible
                touched = True
        return touched

    def arrange(self) -> None:
        """Set up the grid for side by side, and show the colour bar of one layer only."""
        viewer = self.viewer
        state = self.view.look
        held = sorted(self.tagged(), key=lambda each: ROLES.index(each[1]))
        for place, (layer, _) in enumerate(held if state.side_by_side else ()):
            if (index := viewer.layers.index(layer)) != place:
                viewer.layers.move(index, place)  # panels count from the bottom
        if state.side_by_side:
            left = sum(role.side == 0 for _, role in held)
            viewer.canvas.grid.update({"stride": max(1, left), "shape": (1, -1)})
        viewer.canvas.grid.enabled = state.side_by_side
        with_colour_bar = self.tagged("probes", "beads")
        top = [layer for layer, role in with_colour_bar if is_visible(role, state)][-1:]
        for layer, _ in with_colour_bar:
            shown = layer in top and (state.colour != CONDITION or bool(state.trace))
            layer.face_colorbar.update({"visible": shown, "position": "bottom_right"})
