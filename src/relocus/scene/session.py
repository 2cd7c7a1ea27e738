"""Track the results that are open in one viewer: the one on screen, its legend, and the mouse."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer
from psygnal import Signal

from relocus.scene.overlays import Overlays
from relocus.scene.shown import Pace, Shown, at_once, remove_layers, tag_of
from relocus.scene.view import View

_CLICK_PIXELS = 4  # a press that wanders further is a drag


class Session:
    """A session holds the views of one viewer, and `session_of` gives it.

    Only one of its ``views`` is ``shown``, and has layers. ``changed`` fires when that view
    changes, when another is shown, and when one is closed.
    """

    changed = Signal()
    flown = Signal()  # the camera has left for the selection
    opened = Signal(str)  # a step's dock widget has come to the front

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.views: list[Shown] = []
        self.shown: Shown | None = None
        self.overlays = Overlays(viewer)
        self.is_working: Callable[[], bool] = lambda: False  # on a result that is on screen
        self._pace: Pace = at_once
        self._deferred: list[Callable[[], object]] = []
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
        viewer.mouse_double_click_callbacks.append(self._on_double_click)
        self.changed.connect(self._caption)
        self.overlays.moved.connect(self._follow_camera)
        viewer.dims.events.ndisplay.connect(self._follow_camera)
        viewer.dims.events.point.connect(self._follow_slider)
        viewer.canvas.events.background_color.connect(self._follow_theme)
        for layer in list(viewer.layers):
            self._take_in(layer)

    @property
    def current(self) -> View | None:
        """Give the view on screen if it has a pair of conditions, which most docks work on."""
        return self.shown if isinstance(self.shown, View) else None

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

    def defer(self, task: Callable[[], object]) -> None:
        """Make ``task`` a step of the paced drawing that is about to start, or else do it now."""
        if self._pace is at_once or not self.is_drawing:
            task()
        elif task not in self._deferred:
            self._deferred.append(task)

    def _do_deferred(self) -> bool:
        """Do the next deferred task, and say if there was one."""
        if is_due := bool(self._deferred):
            self._deferred.pop(0)()
        return is_due

    def publish(self, **variables: Any) -> None:
        """Put variables in napari's console, which holds them only weakly until it is opened."""
        self._named |= variables
        if hasattr(self.viewer, "window"):
            self.viewer.update_console(variables)

    def present(self, view: Shown) -> None:
        """Bring ``view`` on screen as it was left, in place of any other, and list it."""
        if view not in self.views:
            self.views.append(view)
        view.viewer = self.viewer
        view.overlays = self.overlays
        view.pace = lambda step: self._pace(lambda: self._do_deferred() or step())
        view.bring_to_front = lambda: self.present(view)
        held = []
        if self.shown and self.shown is not view:
            self.shown.hide()
            held = self.shown.layers()
        self._follow(view)
        view.is_hidden = False
        view.take_over(held)
        view.present()

    def close(self, view: Shown) -> None:
        """Take ``view`` off the list. If it is on screen, the last of the others follows it."""
        others = [other for other in self.views if other is not view]
        if view is self.shown and others:
            self.present(others[-1])
        elif view is self.shown:
            self._clear()
            remove_layers(self.viewer, view.layers())
        self.views = others
        self.changed.emit()

    def _clear(self) -> None:
        """Forget the view on screen, and leave none in its place."""
        assert self.shown is not None
        self.shown.hide()
        self.views.remove(self.shown)
        self._follow(None)
        self.viewer.canvas.grid.enabled = False

    def _follow(self, view: Shown | None) -> None:
        if self.shown:
            self.shown.changed.disconnect(self.changed.emit)
        self.shown = view
        if view:
            view.changed.connect(self.changed.emit)

    def _on_inserted(self, event: Any) -> None:
        self._take_in(event.value)

    def _take_in(self, layer: Layer) -> None:
        """Present a result whose layers napari's readers have added, once the last has come."""
        tag = tag_of(layer)
        if tag and tag.view.viewer is not self.viewer and tag.role == tag.view.last_role:
            self.present(tag.view)

    def _begin_removal(self, event: Any) -> None:
        self._removals += 1

    def _end_removal(self, event: Any) -> None:
        self._removals -= 1
        tag = tag_of(event.value) if event.type == "removed" else None
        self._has_lost_a_layer |= bool(tag and tag.view is self.shown)
        if self._has_lost_a_layer and not self._removals:
            self._has_lost_a_layer = False
            if self.shown and not self.shown.layers():  # the user wants none of it
                self._clear()
                self.changed.emit()
            elif self.shown and not self.is_drawing:
                self.shown.follow_removal()

    @property
    def is_drawing(self) -> bool:
        return bool(self.shown and self.shown.is_drawing)

    def _caption(self) -> None:
        self.overlays.show(self.shown.legend() if self.shown else None)

    def _follow_camera(self, *_: Any) -> None:
        if self.shown and not self._removals:
            self.shown.follow_camera()

    def _follow_slider(self, *_: Any) -> None:
        if self.shown and not (self._removals or self.is_drawing):
            self.shown.follow_slider()

    def _follow_theme(self, *_: Any) -> None:
        if self.shown and not self.overlays.is_held:  # as it is while a picture is taken
            self.shown.follow_theme()

    @property
    def _can_point(self) -> bool:
        return not self.is_drawing and self.viewer.dims.ndisplay == 3

    def __call__(self, viewer: ViewerModel, event: Any) -> None:
        """Name what is under the mouse."""
        if self.shown and not event.is_dragging:
            self.overlays.remark(self.shown.remark(event) if self._can_point else "")

    def _on_press(self, viewer: ViewerModel, event: Any) -> Iterator[None]:
        """Select the bead under the mouse, if the press turns out to be a click and not a drag."""
        start = np.array(event.pos)
        strayed = event.button != 1
        yield
        while event.type == "mouse_move":
            strayed |= np.abs(event.pos - start).max() > _CLICK_PIXELS
            yield
        if self.shown and self._can_point and not strayed:
            self.shown.click(event)

    def _on_double_click(self, viewer: ViewerModel, event: Any) -> None:
        if self.shown and viewer.dims.ndisplay == 3:
            self.shown.double_click(event)


def session_of(viewer: ViewerModel) -> Session:
    """Get or make the viewer's session, which lives among its mouse callbacks and dies with it."""
    viewer = getattr(viewer, "__wrapped__", viewer)  # plugins are handed a proxy
    known = (each for each in viewer.mouse_move_callbacks if isinstance(each, Session))
    return next(known, None) or Session(viewer)
