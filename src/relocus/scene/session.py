"""Track the views in one viewer: the current one, its caption, and the mouse over its beads."""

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
from relocus.scene.view import Pace, View, at_once

_CLICK_PIXELS = 4  # a press that wanders further is a drag


class Session:
    """A session holds the views of one viewer, and `session_of` gives it.

    ``changed`` fires when the current view changes, or another becomes current.
    """

    changed = Signal()
    flown = Signal()  # the camera has left for the selection
    opened = Signal(str)  # a step's dock widget has come to the front

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.current: View | None = None
        self.is_working: Callable[[], bool] = lambda: False  # on a result that is on screen
        self._pace: Pace = at_once
        self._named: dict[str, Any] = {}
        self._removals = 0  # under way; moving a layer during one crashes Qt
        for view in self.views:
            self._adopt(view)
        viewer.layers.events.inserted.connect(self._on_inserted, position="last")
        events = viewer.layers.events
        for begins, ends in (
            (events.removing, events.removed),
            (events.begin_batch, events.end_batch),
        ):
            begins.connect(self._begin_removal, position="first")
            ends.connect(self._end_removal, position="last")
        viewer.layers.selection.events.active.connect(self._follow_selection)
        viewer.mouse_move_callbacks.append(self)
        viewer.mouse_drag_callbacks.append(self._on_press)
        self.changed.connect(self._caption)
        self._follow_selection()

    @property
    def views(self) -> list[View]:
        """List the views that have layers in the viewer, or on their way to it."""
        tags = map(tag_of, self.viewer.layers)
        coming = [self.current] if self.current and self.current.layer_sync.stale else []
        return list(dict.fromkeys([*(tag.view for tag in tags if tag), *coming]))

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
        """Bring ``view`` on screen, in place of any other."""
        self._adopt(view)
        for other in self.views:
            if other is not view:
                other.hide()
        self._make_current(view)
        view.present()
        active = self.viewer.layers.selection.active
        if active is not None and (tag := tag_of(active)) and tag.view is not view:
            self.viewer.layers.selection.active = next(reversed(view.layers()), None)

    def _adopt(self, view: View) -> None:
        view.layer_sync.viewer = self.viewer
        view.pace = lambda step: self._pace(step)
        view.bring_to_front = lambda: self.present(view)

    def _make_current(self, view: View | None) -> None:
        if self.current:
            self.current.changed.disconnect(self.changed.emit)
        self.current = view
        if view:
            view.changed.connect(self.changed.emit)

    def _on_inserted(self, event: Any) -> None:
        # napari's readers add a result's layers themselves, and this one is the last.
        tag = tag_of(event.value)
        if tag and tag.role == ROLES[-1] and tag.view.layer_sync.viewer is not self.viewer:
            self.present(tag.view)

    def _begin_removal(self, event: Any) -> None:
        self._removals += 1

    def _end_removal(self, event: Any) -> None:
        self._removals -= 1
        tag = tag_of(event.value) if event.type == "removed" else None
        if tag and tag.view.layer_sync.viewer is self.viewer and not tag.view.layers():
            tag.view.layer_sync.stale.clear()  # the user wants none of it
        self._follow_selection()

    def _follow_selection(self, event: Any = None) -> None:
        if self._removals:
            return
        active = self.viewer.layers.selection.active
        views = [view for view in self.views if view.layer_sync.viewer is self.viewer]
        tag = None if active is None or self.is_drawing else tag_of(active)
        wanted = [tag and tag.view, self.current, *views[-1:]]
        current = next((view for view in wanted if view in views), None)
        if current is None and self.current:
            self._make_current(None)
            self.viewer.canvas.grid.enabled = False
            self.changed.emit()
        elif current and current is not self.current:
            self.present(current)

    @property
    def is_drawing(self) -> bool:
        return any(view.layer_sync.stale for view in self.views)

    def _caption(self, hovered: str = "") -> None:
        caption = self.viewer.canvas.overlays.text
        caption.visible = self.current is not None
        if self.current:
            text = f"{captions.title(self.current)}\n{hovered or captions.legend(self.current)}"
            caption.update({"text": text, "position": "top_left"})

    def _under_mouse(self, event: Any) -> tuple[Layer, Role, int] | None:
        """Find the foremost bead or probe under the mouse, and its row, in any visible layer."""
        if self.current is None or self.current.layer_sync.stale:
            return None
        viewer = self.viewer
        hits = []
        held = viewer.canvas.grid.contents_at(getattr(event, "viewbox", (0, 0)), viewer.layers)
        ray = {"view_direction": event.view_direction, "dims_displayed": event.dims_displayed}
        for layer, role in self.current.layer_sync.tagged("probes", "beads"):
            if layer.visible and (
                not viewer.canvas.grid.enabled or viewer.layers.index(layer) in held
            ):
                row = layer.get_value(event.position, world=True, **ray)
                if row is not None:
                    hits.append((layer, role, row))
        ahead = viewer.scene.camera.view_direction
        return min(hits, key=lambda hit: hit[0].data[hit[2]] @ ahead, default=None)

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
                span, off = layer.features.iloc[row][["locus", "colour"]]
                text = f"The probe at {span} lies {off:.2f} µm from the structure"
        self._caption(text)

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
