"""Keeping one view's napari layers in step with it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from napari.layers import Layer
from napari.utils.colormaps.standardize_color import transform_color

from relocus.core.store.view_state import ViewState
from relocus.report import palette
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
    kind: str
    side: int

    def __str__(self) -> str:
        return f"{self.kind} {'ab'[self.side]}"


# Bottom to top. Each side's layers are together, which is how napari's grid makes its panels.
ROLES = (Role("arrows", 0), *(Role(kind, side) for side in (0, 1) for kind in KINDS))


class Tag(NamedTuple):
    """What a layer's metadata says about it."""

    view: "View"
    role: Role


def tag_of(layer: Layer) -> Tag | None:
    return layer.metadata.get(METADATA_KEY)


def is_visible(role: Role, look: ViewState) -> bool:
    return str(role) not in look.hidden and _belongs(role, look)


def _belongs(role: Role, look: ViewState) -> bool:
    if role.kind == "arrows":
        return look.arrows
    if role.kind == "tube" and not look.tube:  # hiding a layer is quicker than removing it
        return False
    if look.morph is not None and (role.side == 1 or role.kind == "boxes"):
        return False
    if look.trace:  # only the chain stays, so that one colour bar is enough
        traced = role.side == look.trace[0] or look.side_by_side
        return traced and role.kind in ("backbone", "trace", "probes")
    return not (look.tube and role.kind == "backbone")


class LayerSync:
    """Layers are found by their tags, so the user may rename, duplicate or delete them.

    napari takes a good part of a second over each layer that comes or goes. So changes only mark
    roles as ``stale``, and `step` draws one of those, which lets a window breathe in between.
    """

    def __init__(self, view: "View") -> None:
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
        self.stale |= {role for role in ROLES if not kinds or role.kind in kinds}

    def drawing(self, role: Role) -> LayerData | None:
        """The layer that ``role`` should have now, if any."""
        view = self.view
        look = self.view.look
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
        elif kind == "tube" and look.tube:
            drawn = layers.tube(pair, side, blend, view.colouring)
        elif kind == "boxes" and view.regions and view.searched:
            drawn = layers.boxes(pair, side, view.searched.boxed_loci(view.regions.settings.max_q))
            if drawn:
                drawn[1]["edge_color"] = self._box_colours(side, drawn[1]["features"]["region"])
        elif kind == "links":
            drawn = layers.links(pair, side, blend)
        elif kind in ("trace", "probes") and look.trace and _belongs(role, look):
            drawn = layers.traced(pair, side, look.trace[1])[kind == "probes"]
        if drawn:
            visible = is_visible(role, look) and not view.put_away
            metadata = {METADATA_KEY: Tag(view, role), "given name": drawn[1]["name"]}
            drawn[1].update(metadata=metadata, visible=visible)
        return drawn

    def step(self) -> None:
        present: list[Layer] = []
        drawn = None
        held = self.tagged()
        while self.stale and not (drawn or present):
            role = min(self.stale, key=ROLES.index)
            self.stale.remove(role)
            drawn = self.drawing(role)
            present = [layer for layer, its in held if its == role]
        if drawn is None:
            for layer in present:
                self.viewer.layers.remove(layer)
        elif present:
            for layer in present:
                layers.refill(layer, drawn)
        else:
            later = (layer for layer, its in held if ROLES.index(its) > ROLES.index(role))
            place = min(map(self.viewer.layers.index, later), default=len(self.viewer.layers))
            active = self.viewer.layers.selection.active
            # Inserting in mid-list makes napari's layer list print warnings.
            self.viewer.layers.append(Layer.create(*drawn))
            self.viewer.layers.move(len(self.viewer.layers) - 1, place)
            if active is not None and role.kind != "beads":
                self.viewer.layers.selection.active = active

    def _blend(self, side: int) -> float:
        """Where between A (0) and B (1) a side's layers are drawn: it is A's that morph."""
        return side or self.view.look.morph or 0

    def loci(self, layer: Layer) -> np.ndarray:
        """The locus of each row, which the user may have deleted or added."""
        return np.searchsorted(self.view.pair.bins, layer.features["bin"]).clip(
            max=len(self.view.pair.bins) - 1
        )

    def _sizes(self, loci: np.ndarray) -> np.ndarray:
        pair = self.view.pair
        look = self.view.look
        size = layers.bead_size(pair)
        sizes = np.full(len(pair.starts), size * (_FADED if look.selection or look.tube else 1))
        if layers.is_crowded(pair) and (in_region := self.view.membership > 0).any():
            sizes *= np.where(in_region, _CHOSEN, _FADED)
        if look.selection:
            few = len(look.selection.loci) <= _FEW
            sizes[look.selection.loci] = max(size * _CHOSEN, _LEAST_CHOSEN * pair.radius * few)
        return sizes[loci]

    def _box_colours(self, side: int, regions: Any) -> np.ndarray:
        colours = np.repeat(transform_color(palette.SIDES[side]), len(regions), axis=0)
        if selection := self.view.selection:
            colours[~np.isin(regions, self.view.membership[selection.loci]), 3] = 0.12
        return colours

    def emphasize(self) -> None:
        for layer, _ in self._current("beads"):
            layer.size = self._sizes(self.loci(layer))
        for layer, role in self._current("boxes"):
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

    def noticed(self, look: ViewState) -> ViewState:
        """``look`` with what the user has hidden or shown in napari's layer list."""
        if self.view.put_away or not (held := self.tagged()):
            return look
        seen = {role for layer, role in held if layer.visible}
        shown = {role: role in seen for _, role in held}
        arrows = shown.pop(ROLES[0], look.arrows) and not look.side_by_side
        hidden = {*look.hidden} - {str(role) for role in seen}
        hidden |= {str(role) for role, is_seen in shown.items() if _belongs(role, look) > is_seen}
        return replace(look, arrows=arrows, hidden=tuple(sorted(hidden)))

    def reveal(self, before: ViewState | None = None) -> bool:
        """Show and hide layers, and say if any was. With ``before``, only those it changes."""
        touched = False
        for layer, role in self.tagged():
            visible = is_visible(role, self.view.look) and not self.view.put_away
            if visible != layer.visible and not (before and visible == is_visible(role, before)):
                layer.visible = visible
                touched = True
        return touched

    def arrange(self) -> None:
        """The grid, and the one colour bar."""
        viewer = self.viewer
        look = self.view.look
        held = sorted(self.tagged(), key=lambda each: ROLES.index(each[1]))
        for place, (layer, _) in enumerate(held if look.side_by_side else ()):
            if (index := viewer.layers.index(layer)) != place:
                viewer.layers.move(index, place)  # panels count from the bottom
        if look.side_by_side:
            left = sum(role.side == 0 for _, role in held)
            viewer.canvas.grid.update({"stride": max(1, left), "shape": (1, -1)})
        viewer.canvas.grid.enabled = look.side_by_side
        barred = self.tagged("probes", "beads")
        top = [layer for layer, role in barred if is_visible(role, look)][-1:]
        for layer, _ in barred:
            shown = layer in top and (look.colour != CONDITION or bool(look.trace))
            layer.face_colorbar.update({"visible": shown, "position": "bottom_right"})
