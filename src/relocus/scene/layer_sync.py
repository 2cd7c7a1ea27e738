"""Keep one view's napari layers in step with it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from napari.layers import Layer

from relocus.core.store.view_state import ViewState
from relocus.scene import layers
from relocus.scene.layers import LayerData
from relocus.scene.shown import METADATA_KEY, Tag, remove_layers, tag_of

if TYPE_CHECKING:
    from relocus.scene.view import View

LABELS = ("leaders", "labels")
KINDS = ("tube", "beads", "links", "trace", "probes", "boxes", "arrows", *LABELS)
_SWITCHED = ("ghost", "arrows")  # each has an attribute of the view


class Role(NamedTuple):
    """A layer's role is its kind, and its side: the first panel (0), or the next or only (1)."""

    kind: str
    side: int

    def __str__(self) -> str:
        return f"{self.kind} {'ab'[self.side] if self.side < 2 else self.side + 1}"


# Bottom to top. Each side's layers are together, which is how napari's grid makes its panels.
ROLES = (Role("ghost", 0), *(Role(kind, side) for side in (0, 1) for kind in KINDS))


class LayerSync:
    """This keeps a view's layers current. It finds them by tag, so users may rename or copy them.

    napari takes a good part of a second over each layer that comes or goes. So changes only mark
    roles as ``stale``, and `step` draws one of those, which lets a window breathe in between.
    """

    roles = ROLES
    moving: tuple[str, ...] = ("tube", "links")  # with the beads, as the chain morphs

    def __init__(self, view: View) -> None:
        self.view = view
        self.stale: set[Role] = set()
        self.postponed: set[Role] = set()  # until napari has compiled the code for their layers
        self._room: list = []
        self.retired: list[Layer] = []  # those of another result, which are due to be removed

    @property
    def viewer(self) -> Any:
        return self.view.viewer

    def has_layer(self, role: Role, state: ViewState) -> bool:
        if role.kind in _SWITCHED:
            return not state.side_by_side and role != Role("arrows", 0)
        is_in_use = role.kind not in ("trace", "probes") or bool(state.trace)
        return is_in_use and (role.side == 1 or state.side_by_side)

    def _belongs(self, role: Role, state: ViewState) -> bool:
        """Say whether a layer is to be seen. Hiding one is quicker than removing it."""
        if not self.has_layer(role, state):
            return False
        if state.trace:
            return role.kind in ("tube", "trace", "probes", *LABELS)
        if role.kind in _SWITCHED:
            return getattr(state, role.kind)
        return role.kind != "boxes" or state.morph is None

    def is_visible(self, role: Role, state: ViewState) -> bool:
        return str(role) not in state.hidden and self._belongs(role, state)

    def wanted(self) -> list[Role]:
        return [role for role in self.roles if self.has_layer(role, self.view.look)]

    def tagged(self, *kinds: str) -> list[tuple[Layer, Role]]:
        tags = ((layer, tag_of(layer)) for layer in self.viewer.layers)
        own = ((layer, tag.role) for layer, tag in tags if tag and tag.view is self.view)
        return [(layer, role) for layer, role in own if not kinds or role.kind in kinds]

    def _lasting(self, state: ViewState) -> list[tuple[Layer, Role]]:
        """List the layers that ``state`` has a use for. The others are about to be removed."""
        return [(layer, role) for layer, role in self.tagged() if self.has_layer(role, state)]

    def _current(self, *kinds: str) -> list[tuple[Layer, Role]]:
        return [each for each in self.tagged(*kinds) if each[1] not in self.stale]

    def mark(self, *kinds: str) -> None:
        """Mark the layers of these kinds, or all of them, as due to be drawn again."""
        self.stale |= {role for role in self.roles if not kinds or role.kind in kinds}

    def resume(self) -> bool:
        """Mark the layers that were postponed, and say if there were any."""
        self.stale |= (postponed := self.postponed)
        self.postponed = set()
        return bool(postponed)

    def take_over(self, held: list[Layer]) -> None:
        """Make another result's layers this one's, which is quicker than making new ones."""
        own = {role for _, role in self.tagged()}
        for layer in held:
            role = layer.metadata[METADATA_KEY].role
            if role in own or role not in self.roles:
                layer.metadata = {}
                self.retired.append(layer)
            else:
                layer.metadata = layer.metadata | {METADATA_KEY: Tag(self.view, role)}
        self.mark()

    def drawing(self, role: Role) -> LayerData | None:
        """Make the data of the layer that ``role`` should have now, or None if it has no layer."""
        view = self.view
        state = view.look
        if not self.has_layer(role, state):
            return None
        if role.kind in LABELS:
            drawn = view.drawing.labelled(role.side)[LABELS.index(role.kind)]
        else:
            drawn = getattr(view.drawing, role.kind)(role.side)
        if drawn:
            metadata = {METADATA_KEY: Tag(view, role), "given name": drawn[1]["name"]}
            drawn[1].update(metadata=metadata, visible=self.is_visible(role, state))
        return drawn

    def step(self, *, may_postpone: bool = True) -> None:
        """Add, refill or remove the layer of the lowest stale role."""
        held = self.tagged()
        self.retired += [layer for layer, role in held if not self.has_layer(role, self.view.look)]
        if self.retired:
            remove_layers(self.viewer, self.retired)
            self.retired = []
            return
        present: list[Layer] = []
        drawn = None
        while self.stale and not (drawn or present):
            role = min(self.stale, key=self.roles.index)
            self.stale.remove(role)
            drawn = self.drawing(role)
            present = [layer for layer, its_role in held if its_role == role]
        if drawn and drawn[2] == "shapes" and may_postpone and layers.WARMING_UP.is_set():
            self.postponed.add(role)
        elif drawn is None:
            remove_layers(self.viewer, present)
        elif present:
            for layer in present:
                layers.refill(layer, drawn)
        else:
            later = (
                layer
                for layer, its_role in held
                if self.roles.index(its_role) > self.roles.index(role)
            )
            place = min(map(self.viewer.layers.index, later), default=len(self.viewer.layers))
            active = self.viewer.layers.selection.active
            # Inserting in mid-list makes napari's layer list print warnings.
            self.viewer.layers.append(Layer.create(*drawn))
            if place < (last := len(self.viewer.layers) - 1):
                self.viewer.layers.move(last, place)
            if active is not None and (role != ("beads", 1) or tag_of(active) is None):
                self.viewer.layers.selection.active = active

    def loci(self, layer: Layer) -> np.ndarray:
        """Find the locus of each of a layer's rows, which the user may have deleted or added."""
        return np.searchsorted(self.view.pair.bins, layer.features["bin"]).clip(
            max=len(self.view.pair.bins) - 1
        )

    def _redraw(self, *kinds: str) -> None:
        for layer, role in self._current(*kinds):
            if drawn := self.drawing(role):
                layers.refill(layer, drawn)

    def relabel(self) -> None:
        """Place the labels anew."""
        held = self._current(*LABELS)
        drawn = {side: self.view.drawing.labelled(side) for side in {role.side for _, role in held}}
        for layer, role in held:
            layers.refill(layer, drawn[role.side][LABELS.index(role.kind)])

    def follow_camera(self) -> None:
        """Keep the labels clear of the structure, and the structure clear of the legend."""
        self.relabel()
        self._clip()

    def _clip(self) -> None:
        walls = self.view.screen().walls if self.viewer.dims.ndisplay == 3 else []
        for layer, role in self.tagged():
            if role.kind not in LABELS:
                layers.clip(layer, walls)

    def emphasize(self) -> None:
        """Make the selection stand out: by its beads, its arrow, its box and its label."""
        for layer, _ in self._current("beads"):
            layer.size = self.view.drawing.sizes()[self.loci(layer)]
        self._redraw("arrows", "boxes")
        self.relabel()

    def recolour(self) -> None:
        self._recolour_beads()
        self._redraw("tube", "ghost")

    def _recolour_beads(self) -> None:
        for layer, role in self._current("beads"):
            layer.face_color = self.view.drawing.colours(role.side)[self.loci(layer)]

    def morph(self) -> None:
        """Move the chain to where the slider is."""
        for layer, role in self._current("beads"):
            points, style, kind = self.view.drawing.beads(role.side)
            layers.refill(layer, (points[self.loci(layer)], {"name": style["name"]}, kind))
        self._recolour_beads()
        self._redraw(*self.moving)
        self.relabel()

    def with_user_visibility(self, state: ViewState) -> ViewState:
        """Update ``state`` with what the user has hidden or shown in napari's layer list."""
        if self.view.is_hidden or not (held := self._lasting(state)):
            return state
        seen = {role for layer, role in held if layer.visible}
        unseen = {role for _, role in held if self._belongs(role, state)} - seen
        switches: dict[str, Any] = {
            role.kind: role in seen
            for _, role in held
            if role.kind in _SWITCHED and (role in unseen or (role in seen and not state.trace))
        }
        hidden = {*state.hidden} - {str(role) for role in seen}
        hidden |= {str(role) for role in unseen if role.kind not in _SWITCHED}
        return replace(state, **switches, hidden=tuple(sorted(hidden)))

    def reveal(self, before: ViewState | None = None) -> bool:
        """Show and hide layers, and say if any was. With ``before``, only those it changes."""
        touched = False
        for layer, role in self._lasting(self.view.look):
            visible = self.is_visible(role, self.view.look)
            if visible != layer.visible and not (
                before and visible == self.is_visible(role, before)
            ):
                layer.visible = visible
                touched = True
        return touched

    def pair_up(self) -> None:
        """Remove the layers whose twins the user removed: napari's panels hold as many each."""
        held = self.tagged()
        roles = {role for _, role in held}
        sides = range(len(self.view.panels))
        whole = {kind for kind, _ in roles if all(Role(kind, side) in roles for side in sides)}
        remove_layers(self.viewer, [layer for layer, role in held if role.kind not in whole])
        self.arrange()

    def arrange(self) -> None:
        """Set up the grid for side by side, and the room that the legend leaves."""
        viewer = self.viewer
        state = self.view.look
        held = sorted(self.tagged(), key=lambda each: self.roles.index(each[1]))
        for place, (layer, _) in enumerate(held if state.side_by_side else ()):
            if (index := viewer.layers.index(layer)) != place:
                viewer.layers.move(index, place)  # panels count from the bottom
        shape = viewer.canvas.grid.actual_shape(viewer.layers)
        if state.side_by_side:
            left = sum(role.side == 0 for _, role in held)
            viewer.canvas.grid.update(
                {"stride": max(1, left), "shape": (self.view.grid_shape[0], -1)}
            )
        viewer.canvas.grid.enabled = state.side_by_side
        is_new = viewer.canvas.grid.actual_shape(viewer.layers) not in (shape, (1, 1))
        if is_new and hasattr(viewer, "window"):
            viewer.screenshot(flash=False)  # new panels take their zoom only after a first draw
        for layer, _ in held:
            layers.rename(layer, layer.metadata["given name"])
        if self._room != (room := self.view.screen().room.tolist()):
            self._room = room
            self.relabel()
        self._clip()
