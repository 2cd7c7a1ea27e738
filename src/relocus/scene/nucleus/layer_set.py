"""Keep the napari layers of a nucleus in step with its view, a layer at a time."""

from typing import TYPE_CHECKING, NamedTuple

from napari.layers import Layer

from relocus.scene import layers
from relocus.scene.layers import LayerData
from relocus.scene.shown import METADATA_KEY, Tag, remove_layers

if TYPE_CHECKING:
    from relocus.scene.nucleus.view import NucleusView

MARKS = ("marks", "leaders", "labels", "boxes")
TURNED = ("envelope", "chromatin", "names", "leaders", "labels")  # these depend on the camera
KINDS = ("envelope", "ghost", "chromatin", "names", *MARKS)  # from the bottom


class Part(NamedTuple):
    """A layer's part is its panel, from the left, and its place among the `KINDS`."""

    panel: int
    level: int

    @property
    def kind(self) -> str:
        return KINDS[self.level]


class LayerSet:
    """Changes mark parts as ``stale``, and each `step` does a little toward drawing them."""

    def __init__(self, view: NucleusView) -> None:
        self.view = view
        self.stale: set[Part] = set()
        self.retired: list[Layer] = []  # those of another result, which are due to be removed
        self._prepared: list[tuple] = []

    def held(self) -> list[tuple[Layer, Part]]:
        return [(each, each.metadata[METADATA_KEY].role) for each in self.view.layers()]

    def parts(self, *kinds: str) -> list[Part]:
        levels = [KINDS.index(kind) for kind in kinds or KINDS]
        return [Part(panel, level) for panel in range(len(self.view.panels)) for level in levels]

    def mark(self, *kinds: str) -> None:
        """Mark these kinds, or all, as due to be drawn again, with any layer that is missing."""
        missing = set(self.parts()) - {part for _, part in self.held()}
        self.stale = (self.stale & set(self.parts())) | missing | set(self.parts(*kinds))
        self._prepared = []

    def drawn(self, part: Part) -> LayerData:
        data, style, kind = getattr(self.view.drawing, part.kind)(self.view.panels[part.panel])
        if part.panel and part.kind != "chromatin":
            style["name"] += ", right"
        style["metadata"] = {METADATA_KEY: Tag(self.view, part), "given name": style["name"]}
        return data, style, kind

    def redraw(self, *kinds: str) -> None:
        """Refill these kinds at once. Those that are stale wait for their turn."""
        due = set(self.parts(*kinds)) - self.stale
        for layer, part in self.held():
            if part in due and layer.visible:
                layers.refill(layer, self.drawn(part))

    def step(self) -> None:
        viewer = self.view.viewer
        held = self.held()
        self.retired += [layer for layer, part in held if part not in self.parts()]
        if self.retired:
            viewer.canvas.grid.enabled = False
            remove_layers(viewer, self.retired)
            self.retired = []
            return
        part = min(self.stale)
        if part.kind == "chromatin" and self._prepare(part):
            return
        self.stale.remove(part)
        drawn = self.drawn(part)
        present = [layer for layer, own in held if own == part]
        for layer in present:
            layers.refill(layer, drawn)
        # napari is slow to make its first Shapes layer, so that waits until there is a box.
        if not present and (part.kind != "boxes" or drawn[0]):
            viewer.layers.append(Layer.create(*drawn))

    def _prepare(self, part: Part) -> bool:
        """Take the next slow step toward a solid, and say whether there was one."""
        drawing = self.view.drawing
        steps = (drawing.grid, drawing.solid)[self.view.style != "territories" :]
        for make in steps:
            if (part, make) not in self._prepared:
                self._prepared.append((part, make))
                make(self.view.panels[part.panel])
                return True
        return False

    def arrange(self) -> None:
        """Put the layers in order, and give each condition a panel if they are side by side."""
        viewer = self.view.viewer
        held = sorted(self.held(), key=lambda each: each[1])
        is_split = len(self.view.panels) > 1
        first = 0 if is_split else min((viewer.layers.index(each) for each, _ in held), default=0)
        if is_split or held != self.held():
            for place, (layer, _) in enumerate(held, first):
                if (index := viewer.layers.index(layer)) != place:
                    viewer.layers.move(index, place)
        if is_split:
            left = sum(part.panel == 0 for _, part in held)
            viewer.canvas.grid.update({"stride": max(1, left), "shape": (1, -1)})
        viewer.canvas.grid.enabled = is_split
