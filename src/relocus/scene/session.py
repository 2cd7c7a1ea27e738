"""Track the results that are open in one viewer: the one on screen, its legend, and the mouse."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer
from psygnal import Signal

from relocus.results.locate import stretch
from relocus.scene import captions
from relocus.scene.layer_sync import ROLES, Role, tag_of
from relocus.scene.overlays import Overlays
from relocus.scene.view import Pace, View, at_once

_CLICK_PIXELS = 4  # a press that wanders further is a drag
_REACH_PIXELS = 6  # from which the mouse finds a bead, however small that is


class Session:
    """A session holds the views of one viewer, and `session_of` gives it.

    Only the ``current`` one of its ``views`` has layers. ``changed`` fires when that view changes,
    when another becomes current, and when one is closed.
    """

    changed = Signal()
    flown = Signal()  # the camera has left for the selection
    opened = Signal(str)  # a step's dock widget has come to the front

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.views: list[View] = []
        self.current: View | None = None
        self.overlays = Overlays(viewer)
        self.is_working: Callable[[], bool] = lambda: False  # on a result that is on screen
        self._pace: Pace = at_once
        self._named: dict[str, Any] = {}
        self._removals = 0  # under way; moving a layer during one crashes Qt
        self._has_lost_a_layer = False
        viewer.layers.events.inserted.connect(self._on_inserted, position="last")
        events = viewer.layers.events
        for begins, ends in (
            (events.removing, events.removed),
            (events.begin_batch, events.end_batch),
        ):
            begins.connect(self._begin_removal, position="first")
            ends.connect(self._end_removal, position="last")
        viewer.mouse_move_callbacks.append(self)
        viewer.mouse_drag_callbacks.append(self._on_press)
        self.changed.connect(self._caption)
        self.overlays.moved.connect(self._follow_camera)
        viewer.dims.events.ndisplay.connect(self._follow_camera)
        viewer.canvas.events.background_color.connect(self._follow_theme)
        for layer in list(viewer.layers):
            self._take_in(layer)

    @property
    def names(self) -> list[str]:
        """Name each of the `views` for a list. Those of one name are numbered."""
        seen: Counter[str] = Counter()
        names = []
        for view in self.views:
            seen[name := view.name] += 1
            names.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
        return names

    @contextmanager
    def paced(self, pace: Pace) -> Iterator[None]:
        """Let ``pace`` run the steps of drawing within this context. Otherwise they run at once."""
        before = self._pace
        self._pace = pace
        try:
            yield
        finally:
            self._pace = before

    def publish(self, **variables: Any) -> None:
        """Put variables in napari's console, which holds them only weakly until it is opened."""
        self._named |= variables
        if hasattr(self.viewer, "window"):
            self.viewer.update_console(variables)

    def present(self, view: View) -> None:
        """Bring ``view`` on screen as it was left, in place of any other, and list it."""
        if view not in self.views:
            self.views.append(view)
        view.layer_sync.viewer = self.viewer
        view.overlays = self.overlays
        view.pace = lambda step: self._pace(step)
        view.bring_to_front = lambda: self.present(view)
        held = []
        if self.current and self.current is not view:
            self.current.hide()
            held = self.current.layers()
        self._make_current(view)
        view.layer_sync.take_over(held)
        view.present()

    def close(self, view: View) -> None:
        """Take ``view`` off the list. If it is on screen, the last of the others follows it."""
        others = [other for other in self.views if other is not view]
        if view is self.current and others:
            self.present(others[-1])
        elif view is self.current:
            self._clear()
            view.layer_sync.remove(view.layers())
        self.views = others
        self.changed.emit()

    def _clear(self) -> None:
        """Forget the current view, and leave none in its place."""
        assert self.current is not None
        self.current.hide()
        self.views.remove(self.current)
        self._make_current(None)
        self.viewer.canvas.grid.enabled = False

    def _make_current(self, view: View | None) -> None:
        if self.current:
            self.current.changed.disconnect(self.changed.emit)
        self.current = view
        if view:
            view.changed.connect(self.changed.emit)

    def _on_inserted(self, event: Any) -> None:
        self._take_in(event.value)

    def _take_in(self, layer: Layer) -> None:
        """Present a result whose layers napari's readers have added, once the last has come."""
        tag = tag_of(layer)
        if tag and tag.role == ROLES[-1] and tag.view.layer_sync.viewer is not self.viewer:
            self.present(tag.view)

    def _begin_removal(self, event: Any) -> None:
        self._removals += 1

    def _end_removal(self, event: Any) -> None:
        self._removals -= 1
        tag = tag_of(event.value) if event.type == "removed" else None
        self._has_lost_a_layer |= bool(tag and tag.view is self.current)
        if self._has_lost_a_layer and not self._removals:
            self._has_lost_a_layer = False
            if self.current and not self.current.layers():  # the user wants none of it
                self._clear()
                self.changed.emit()
            elif self.current and self.current.side_by_side and not self.is_drawing:
                self.current.layer_sync.pair_up()

    @property
    def is_drawing(self) -> bool:
        return bool(self.current and self.current.layer_sync.stale)

    def _caption(self) -> None:
        self.overlays.show(captions.legend(self.current) if self.current else None)

    def _follow_camera(self, *_: Any) -> None:
        if self.current and not self._removals:
            self.current.layer_sync.follow_camera()

    def _follow_theme(self, *_: Any) -> None:
        if self.current and not self.overlays.is_held:  # as it is while a picture is taken
            self.current.layer_sync.emphasize()  # arrows and labels are in the theme's ink

    def _under_mouse(self, event: Any) -> tuple[Layer, Role, int] | None:
        """Find the foremost bead or probe under the mouse, and its row, in any visible layer."""
        viewer = self.viewer
        if self.current is None or self.is_drawing or viewer.dims.ndisplay != 3:
            return None
        hits = []
        held = viewer.canvas.grid.contents_at(getattr(event, "viewbox", (0, 0)), viewer.layers)
        ahead = np.asarray(event.view_direction)[-3:]
        reach = _REACH_PIXELS / viewer.scene.camera.zoom
        for layer, role in self.current.layer_sync.tagged("probes", "beads"):
            if layer.visible and viewer.layers.index(layer) in held and len(layer.data):
                away = layer.data - layer.world_to_data(event.position)
                off = np.linalg.norm(np.cross(away, ahead), axis=1)
                # A bead that is hit comes before those that are only near.
                missed = np.maximum(0, off - layer.size / 2)
                row = np.lexsort((away @ ahead, missed))[0]
                if missed[row] <= reach:
                    hits.append((layer, role, int(row)))
        return hits[0] if hits else None

    def __call__(self, viewer: ViewerModel, event: Any) -> None:
        """Name what is under the mouse."""
        if self.current is None or event.is_dragging:
            return
        text = ""
        if hit := self._under_mouse(event):
            layer, role, row = hit
            if role.kind == "beads":
                text = captions.locus(
                    self.current, self.current.layer_sync.loci(layer)[row], role.side
                )
            else:
                span, off = layer.features.iloc[row][["locus", "residual"]]
                text = f"The probe at {span} lies {off:.2f} µm from the structure"
        self.overlays.remark(text)

    def _on_press(self, viewer: ViewerModel, event: Any) -> Iterator[None]:
        """Select the bead under the mouse, if the press turns out to be a click and not a drag."""
        start = np.array(event.pos)
        strayed = event.button != 1
        yield
        while event.type == "mouse_move":
            strayed |= np.abs(event.pos - start).max() > _CLICK_PIXELS
            yield
        hit = None if strayed else self._under_mouse(event)
        if self.current and hit and hit[1].kind == "beads":
            pair = self.current.pair
            locus = self.current.layer_sync.loci(hit[0])[hit[2]]
            self.current.select(stretch(pair, pair.starts[locus], pair.ends[locus]))


def session_of(viewer: ViewerModel) -> Session:
    """Get or make the viewer's session, which lives among its mouse callbacks and dies with it."""
    viewer = getattr(viewer, "__wrapped__", viewer)  # plugins are handed a proxy
    known = (each for each in viewer.mouse_move_callbacks if isinstance(each, Session))
    return next(known, None) or Session(viewer)
