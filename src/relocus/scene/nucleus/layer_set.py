"""Keep the napari layers of a nucleus in step with its view, a layer at a time."""

from typing import TYPE_CHECKING

from napari.layers import Layer

from relocus.scene import layers
from relocus.scene.layers import LayerData
from relocus.scene.shown import METADATA_KEY, Tag, remove_layers

if TYPE_CHECKING:
    from relocus.scene.nucleus.view import NucleusView

MARKS = ("marks", "leaders", "labels", "boxes")
TURNED = ("envelope", "chromatin", "names", "leaders", "labels")  # these depend on the camera
KINDS = ("envelope", "ghost", "chromatin", "names", *MARKS)  # from the bottom


class LayerSet:
    """Changes mark kinds of layer as ``stale``, and each `step` does a little to draw them."""

    def __init__(self, view: NucleusView) -> None:
        self.view = view
        self.stale: set[str] = set()
        self.retired: list[Layer] = []  # those of another result, which are due to be removed
        self._prepared = 0

    def held(self) -> list[tuple[Layer, str]]:
        return [(each, each.metadata[METADATA_KEY].role) for each in self.view.layers()]

    def take_over(self, held: list[Layer]) -> None:
        """Make another nucleus's layers this one's, which is quicker than making new ones."""
        own = {kind for _, kind in self.held()}
        for layer in held:
            tag = layer.metadata[METADATA_KEY]
            if tag.role in KINDS and tag.role not in own:
                layer.metadata = layer.metadata | {METADATA_KEY: Tag(self.view, tag.role)}
            else:
                layer.metadata = {}
                self.retired.append(layer)

    def mark(self, *kinds: str) -> None:
        """Mark these kinds, or all, as due to be drawn again, with any layer that is missing."""
        self.stale |= set(kinds or KINDS) | (set(KINDS) - {kind for _, kind in self.held()})
        self._prepared = 0

    def drawn(self, kind: str) -> LayerData:
        drawn = getattr(self.view.drawing, kind)()
        drawn[1]["metadata"] = {METADATA_KEY: Tag(self.view, kind), "given name": drawn[1]["name"]}
        return drawn

    def redraw(self, *kinds: str) -> None:
        """Refill these kinds at once. Those that are stale wait for their turn."""
        for layer, kind in self.held():
            if kind in kinds and kind not in self.stale:
                layers.refill(layer, self.drawn(kind))

    def step(self, *, may_postpone: bool = True) -> None:
        viewer = self.view.viewer
        if self.retired:
            viewer.canvas.grid.enabled = False
            remove_layers(viewer, self.retired)
            self.retired = []
            return
        kind = min(self.stale, key=KINDS.index)
        if kind == "chromatin" and self._prepare():
            return
        self.stale.remove(kind)
        drawn = self.drawn(kind)
        present = [layer for layer, own in self.held() if own == kind]
        for layer in present:
            layers.refill(layer, drawn)
        # napari is slow to make its first Shapes layer, so that waits until there is a box.
        waits = kind == "boxes" and (not drawn[0] or (may_postpone and layers.WARMING_UP.is_set()))
        if not (present or waits):
            active = viewer.layers.selection.active
            viewer.layers.append(Layer.create(*drawn))
            if kind != "names":  # napari searches the active layer at every move of the mouse
                viewer.layers.selection.active = active
            later = (each for each, own in self.held() if KINDS.index(own) > KINDS.index(kind))
            if (above := next(later, None)) is not None:
                viewer.layers.move(len(viewer.layers) - 1, viewer.layers.index(above))

    def _prepare(self) -> bool:
        """Take the next slow step toward the solids, and say whether there was one."""
        view, drawing = self.view, self.view.drawing
        makers = [drawing.grid, drawing.solid] if view.style == "territories" else [drawing.solid]
        steps = [(make, condition) for condition in view.panels for make in makers]
        if is_due := self._prepared < len(steps):
            make, condition = steps[self._prepared]
            make(condition)
            self._prepared += 1
        return is_due
