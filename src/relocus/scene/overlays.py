"""Show a legend at the canvas's edges: a title and notes above, colours and a scale bar below."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.components.overlays import TextOverlay
from napari.utils.colormaps.standardize_color import transform_color
from psygnal import Signal

from relocus.scene.camera import Screen, screen_of
from relocus.scene.layers import SCALE

TITLE_POINTS = 11
NOTE_POINTS = 8
_LETTER = (0.93, 2.1)  # a letter's usual width and its line's height, in pixels for each point
_PADDING = 10  # napari's, between overlays
_USUAL = ("notes", "scale", *(f"key {k}" for k in range(6)))
_LONGEST_BAR = 110  # pixels


@dataclass(frozen=True)
class Legend:
    """A legend says what a picture shows, on the canvas and in a saved picture alike.

    ``keys`` are the words and colour of each swatch, and ``heading`` says what they are of.
    ``micrometres`` are those in a radius of gyration, if FISH has measured them.
    """

    title: str
    notes: str = ""
    heading: str = ""
    keys: tuple[tuple[str, str], ...] = ()
    micrometres: float | None = None


def text_size(text: str, points: float) -> tuple[float, float]:
    """Estimate the width and height of text, in pixels."""
    lines = text.split("\n")
    return max(map(len, lines)) * _LETTER[0] * points, len(lines) * _LETTER[1] * points


def ink_on(background: Any) -> str:
    """Choose the dark or the light ink, whichever reads better on a colour."""
    brightness = transform_color(background)[0, :3] @ [0.3, 0.59, 0.11]
    return "#14171a" if brightness > 0.55 else "#ffffff"


def scale_bar(zoom: float, micrometres: float | None) -> tuple[float, str]:
    """Choose a round length for the scale bar, and give it in layer units and in words."""
    units_in_one = SCALE / (micrometres or 1)
    longest = _LONGEST_BAR / zoom / units_in_one
    decade = 10 ** np.floor(np.log10(longest))
    length = max(step for step in (1, 2, 5) if step * decade <= longest * 1.001) * decade
    unit = "µm" if micrometres else "radius" if length == 1 else "radii"
    return float(length * units_in_one), f"{length:g} {unit}"


class Overlays:
    """This keeps one viewer's legend, and knows how much of the canvas that leaves free.

    ``moved`` fires when the camera or the canvas's size has changed.
    """

    moved = Signal()

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.legend: Legend | None = None
        self._margins = (0.0, 0.0, 0.0)
        self._holds = 0
        self._pose: tuple = ()
        self._own: dict[str, Any] = {"title": viewer.canvas.overlays.text}
        events = viewer.scene.camera.events
        for event in events.center, events.zoom, events.angles, viewer.canvas.events.size:
            event.connect(self._follow)

    @property
    def ink(self) -> str:
        """Give the colour of text and arrows on the canvas's background."""
        return ink_on(self.viewer.canvas.background_color)

    def screen(self, panels: tuple[int, int] = (1, 1)) -> Screen:
        return screen_of(self.viewer, self._margins, panels)

    def show(self, legend: Legend | None) -> None:
        """Show a legend in place of the last, or none."""
        if legend is None and self.legend is not None:
            for overlay in self._own.values():
                overlay.visible = False
            self.viewer.canvas.overlays.scale_bar.update(
                {"visible": False, "font_size": None, "length": None}
            )
        if legend != self.legend:
            self.legend = legend
            self._lay_out()

    def warm_up(self) -> bool:
        """Make one overlay before it is needed, as each is slow; say if there are more to make."""
        due = [name for name in _USUAL if name not in self._own]
        if due and self.legend is None:
            for name in "title", due[0]:  # they are tiled in this order from now on
                self._write(name, " ", "top_left")
                self._own[name].visible = False
            if due[0] == "notes":
                for is_visible in True, False:
                    self.viewer.canvas.overlays.scale_bar.visible = is_visible
        return bool(due[1:]) and self.legend is None

    def remark(self, text: str) -> None:
        """Put a passing remark, such as what is under the mouse, in place of the notes."""
        if self.legend:
            self._write("notes", self._wrapped(text or self.legend.notes, NOTE_POINTS), "top_left")

    def _wrapped(self, text: str, points: float) -> str:
        letters = (self.viewer.canvas.size[1] - 2 * _PADDING) / text_size("x", points)[0]
        return textwrap.fill(text, max(20, int(letters)))

    def _write(self, name: str, text: str, position: str, **style: Any) -> None:
        if name not in self._own:
            self._own[name] = TextOverlay(font_size=NOTE_POINTS, position=position)
            self.viewer.canvas.overlays[f"relocus {name}"] = self._own[name]
        overlay = self._own[name]
        overlay.update({"text": text, "position": position, **style})
        overlay.visible = True  # napari tiles overlays in the order in which they are first shown

    def _lay_out(self) -> None:
        if (legend := self.legend) is None:
            return
        title = self._wrapped(legend.title, TITLE_POINTS)
        self._write("title", title, "top_left", font_size=TITLE_POINTS)
        self.remark("")
        self._rescale()
        keys = [(legend.heading, None), *legend.keys]
        sizes = np.array([text_size(words, NOTE_POINTS) for words, _ in keys]) + _PADDING
        fits_a_row = sizes[:, 0].sum() < self.viewer.canvas.size[1] - _LONGEST_BAR - _PADDING
        if not fits_a_row:  # a column is stacked from the bottom
            keys = [(textwrap.fill(words, 24), colour) for words, colour in reversed(keys)]
        tiling = "horizontal" if fits_a_row else "vertical"
        self.viewer.canvas.overlay_tiling.bottom_left = tiling
        for k, (words, colour) in enumerate(keys):
            ink = ink_on(colour) if colour else None
            self._write(f"key {k}", words, "bottom_left", color=ink, box_color=colour)
        for k in range(len(keys), len(self._own)):
            if unused := self._own.get(f"key {k}"):
                unused.visible = False
        top = text_size(title, TITLE_POINTS)[1] + text_size(self._own["notes"].text, NOTE_POINTS)[1]
        widest = max(text_size(words, NOTE_POINTS)[0] for words, _ in keys)
        left = 0 if fits_a_row else widest + 2 * _PADDING
        self._margins = top + 2.5 * _PADDING, 6.5 * _PADDING, left

    def _rescale(self) -> None:
        if self.legend:
            length, words = scale_bar(self.viewer.scene.camera.zoom, self.legend.micrometres)
            # napari's bar would name the layers' units, so the words are written apart from it.
            bar = {"length": length, "font_size": 0, "position": "bottom_right", "visible": True}
            self.viewer.canvas.overlays.scale_bar.update(bar)
            self._write("scale", words, "bottom_right")

    def _follow(self, *_: Any) -> None:
        camera = self.viewer.scene.camera
        size = tuple(self.viewer.canvas.size)
        pose = size, *np.round([*camera.center, *camera.angles, camera.zoom], 4)
        if self.is_held or pose == self._pose:
            return
        is_resized = self._pose[:1] != (size,)
        self._pose = pose
        if is_resized:
            self._lay_out()
        self._rescale()
        self.moved.emit()

    @property
    def is_held(self) -> bool:
        return self._holds > 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Follow the camera only once, at the end of this context."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self._follow()

    @contextmanager
    def enlarged(self, scale: float, *, shown: bool = True) -> Iterator[None]:
        """Enlarge all text for a screenshot at ``scale``, and perhaps take the legend away."""
        bar = self.viewer.canvas.overlays.scale_bar
        visible = [overlay for overlay in (*self._own.values(), bar) if overlay.visible]
        texts = [layer.text for layer in self.viewer.layers if hasattr(layer, "text")]
        changes = [(text, "size", text.size * scale) for text in texts if text.size]
        for overlay in visible:
            changes.append(
                (overlay, "font_size", (overlay.font_size or 0) * scale)
                if shown
                else (overlay, "visible", False)
            )
        before = [(owner, name, getattr(owner, name)) for owner, name, _ in changes]
        with self.held():
            try:
                for change in changes:
                    setattr(*change)
                yield
            finally:
                for change in before:
                    setattr(*change)
