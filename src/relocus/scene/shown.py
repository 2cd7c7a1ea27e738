"""What a session asks of every kind of view, whatever result that shows."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer
from psygnal import Signal

from relocus.api.saving import save
from relocus.core.base.paths import PathLike
from relocus.scene import pictures
from relocus.scene.layers import LayerData
from relocus.scene.overlays import Legend, Overlays

METADATA_KEY = "relocus"
_REACH_PIXELS = 6  # from which the mouse finds a bead, however small that is

# Runs a step of drawing until it says that there is no more, now or later.
Pace = Callable[[Callable[[], bool]], object]


def at_once(step: Callable[[], bool]) -> None:
    while step():
        pass


class Tag(NamedTuple):
    """A tag, kept in a layer's metadata, names the layer's view and its role there."""

    view: Shown
    role: Any


def tag_of(layer: Layer) -> Tag | None:
    return layer.metadata.get(METADATA_KEY)


class Shown:
    """This is one entry in a session's list of results. `view_of` picks the kind for a result.

    A kind tags its layers, fills in the methods that raise, and emits ``changed`` whenever its
    legend or its docks should follow. Before `present`, the session sets its ``viewer``, its
    ``overlays``, the ``pace`` at which to draw, and ``bring_to_front``.
    """

    changed = Signal()
    viewer: Any = None
    overlays: Overlays

    def __init__(self) -> None:
        self.is_hidden = False
        self.pace: Pace = at_once
        self.bring_to_front: Callable[[], object] = self.present  # from behind another result

    def __deepcopy__(self, memo: dict) -> Shown:
        return self  # a duplicated layer belongs to the same view

    @property
    def name(self) -> str:
        """Name the result, for the list."""
        raise NotImplementedError

    @property
    def subject(self) -> object:
        """Give what is drawn. A movie or a flight of the camera ends if that becomes another."""
        return self

    def legend(self) -> Legend:
        raise NotImplementedError

    def layer_data(self) -> list[LayerData]:
        """Give the layers for napari to add. Whichever viewer they come to will `present` this."""
        raise NotImplementedError

    @property
    def last_role(self) -> Any:
        """Give the role of the last of the `layer_data`."""
        raise NotImplementedError

    def present(self) -> None:
        """Draw this view as it was left, refilling whichever of its layers are there."""
        raise NotImplementedError

    def as_seen(self) -> Any:
        """Return the result with the present state of the view, which `relocus.show` restores."""
        raise NotImplementedError

    def select(self, what: str | None) -> None:
        """Select a gene, a range such as ``chr21:47.4-47.5Mb``, or nothing."""
        raise NotImplementedError

    def takes(self, result: Any) -> bool:
        """Show ``result`` in this view if it is a later state of this view's own, and say so."""
        return False

    def hide(self) -> None:
        """Note how the view was left. Its layers then go to the next view's `take_over`."""
        self.is_hidden = True

    def take_over(self, held: list[Layer]) -> None:
        """Remove the layers of the view that was on screen, or else make them this one's."""
        remove_layers(self.viewer, held)

    def layers(self) -> list[Layer]:
        return [each for each in self.viewer.layers if (tag := tag_of(each)) and tag.view is self]

    @property
    def is_drawing(self) -> bool:
        """Say whether some layers have yet to be drawn."""
        return False

    def finish_drawing(self) -> None:
        """Bring this view on screen, and draw at once whatever is still due."""
        if self.is_hidden:
            self.bring_to_front()

    def resume(self) -> None:
        """Draw what was put off while napari was warming up."""

    def advice(self) -> str:
        """Say in a line what is selected, or what can be done next."""
        return ""

    def remark(self, event: Any) -> str:
        """Name what is under the mouse."""
        return ""

    def click(self, event: Any) -> None:
        """Select what is under the mouse."""

    def double_click(self, event: Any) -> None:
        """Open what is under the mouse."""

    def follow_camera(self) -> None:
        """Redraw what depends on the camera or on the canvas's size."""

    def follow_slider(self) -> None:
        """Go to where napari's slider has been put."""

    def follow_theme(self) -> None:
        """Redraw what is in the theme's ink."""

    def follow_removal(self) -> None:
        """Make do without a layer that the user has removed."""

    def save(self, path: PathLike) -> Path:
        """Save the result, so that the file reopens with these colours, selection and camera."""
        return save(self.as_seen(), path)

    def save_picture(
        self,
        path: PathLike,
        width: int = pictures.PICTURE_WIDTH,
        *,
        transparent: bool = False,
        captions: bool = True,
    ) -> Path:
        """Save a PNG of the canvas, cropped tight and ``width`` pixels wide.

        Without ``captions`` it has no title, notes or colour key; labels and the scale bar stay.
        """
        path = pictures.checked(path, ".png")
        self.finish_drawing()
        return pictures.shoot(self.overlays, width, transparent, captions).save(path)


def remove_layers(viewer: ViewerModel, unwanted: Sequence[Layer]) -> None:
    """Remove layers together, since napari collects all garbage after each removal."""
    if held := [layer for layer in viewer.layers if layer in unwanted]:
        with viewer.layers.batched_update():
            for layer in held:
                viewer.layers.remove(layer)


def bead_under(viewer: ViewerModel, layer: Any, event: Any) -> int | None:
    """Find the row of the foremost bead of a Points layer that is under the mouse."""
    held = viewer.canvas.grid.contents_at(getattr(event, "viewbox", (0, 0)), viewer.layers)
    if not (layer.visible and viewer.layers.index(layer) in held and len(layer.data)):
        return None
    ahead = np.asarray(event.view_direction)[-3:]
    away = layer.data - layer.world_to_data(event.position)
    # A bead that is hit comes before those that are only near.
    missed = np.maximum(0, np.linalg.norm(np.cross(away, ahead), axis=1) - layer.size / 2)
    row = np.lexsort((away @ ahead, missed))[0]
    return int(row) if missed[row] <= _REACH_PIXELS / viewer.scene.camera.zoom else None
