"""Take pictures of the canvas, crop them tight, and set their legend above and below them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.store.atomic import replacing
from relocus.scene.overlays import Legend, Overlays, scale_bar

PICTURE_WIDTH = 3000
WIDTHS = (200, 8000)
_SMOOTH_FROM = 2400  # a narrower picture is drawn this wide and reduced, which smooths its edges
_MARGIN = 0.015  # of the picture's width, as are the letters' heights
_TITLE = 0.03
_TEXT = 0.02
_LINE_SPACING = 1.5
_FAINTEST = 3  # of 255; anything fainter is background


def checked(path: PathLike, suffix: str) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() != suffix:
        raise InputError(f"The file's name must end in {suffix}; got {path.name}.")
    return path


def _check(viewer: Any, width: int, height: float = 0) -> None:
    if not hasattr(viewer, "window"):
        raise InputError("A picture of the viewer needs its window. relocus.export needs none.")
    if not WIDTHS[0] <= width <= WIDTHS[1] or height > WIDTHS[1]:
        raise InputError(f"A picture can be {WIDTHS[0]} to {WIDTHS[1]:,} pixels each way.")


def snapshot(overlays: Overlays, width: int) -> np.ndarray:
    """Render the whole canvas as (height, width, 3), enlarging its text to match."""
    viewer: Any = overlays.viewer
    rows, columns = viewer.canvas.size
    _check(viewer, width, rows * width / columns)
    with overlays.enlarged(width / columns):
        # Half a pixel more, or rounding down could lose one.
        return viewer.screenshot(scale=(width + 0.5) / columns, flash=False)[..., :3]


@dataclass(frozen=True, eq=False)
class Shot:
    """A shot is the canvas without its legend. It can be made into a picture in any thread.

    ``renders`` holds the canvas on its ``background``, or else on black and on white, which
    together tell how opaque each pixel is. They are ``scale`` times as large as the canvas.
    """

    renders: list[np.ndarray]
    background: tuple[int, ...] | None
    ink: str
    legend: Legend
    panels: tuple[int, int]
    zoom: float
    scale: float
    width: int

    def save(self, path: Path) -> Path:
        with replacing(path) as temporary:
            self.picture().save(temporary, "PNG", dpi=(300, 300))
        return path

    def picture(self) -> Image.Image:
        """Crop the structure, and give it a strip above for the title, and one below for keys."""
        margin = round(_MARGIN * self.width)
        inner = self.width - 2 * margin
        structure = self._cropped()
        reduced = inner / structure.width
        size = inner, max(1, round(structure.height * reduced))
        bar, words = scale_bar(self.zoom, self.legend.micrometres)
        bar *= self.zoom * self.scale * reduced
        strip = partial(_strip, width=inner, ink=self.ink)
        legend = self.legend
        keys = [(legend.heading, ""), *legend.keys] if legend.keys else []
        parts = [
            strip([(word, "") for word in legend.title.split()], _TITLE),
            strip([(word, "") for word in legend.notes.split()], _TEXT),
            Image.new("RGBA", (inner, margin if legend.title else 0)),
            structure.resize(size, Image.Resampling.LANCZOS),
            _bar(bar, words, inner, self.ink),
            strip(keys, _TEXT),
        ]
        height = sum(part.height for part in parts) + 2 * margin
        picture = Image.new("RGBA", (self.width, height), self.background or (0, 0, 0, 0))
        top = margin
        for part in parts:
            picture.alpha_composite(part, (margin, top))
            top += part.height
        return picture.convert("RGB") if self.background else picture

    def _cropped(self) -> Image.Image:
        """Crop every panel alike, so that they can still be compared, and join them again."""
        if self.background:
            image = self.renders[0]
            is_drawn = _differs(image, self.background)
        else:
            image = _unblended(*self.renders)
            is_drawn = image[..., 3] > _FAINTEST
        rows, columns = _drawn_part(is_drawn, self.panels)
        panels = _split(image, self.panels)[:, rows, :, columns]
        _, height, _, width, _ = panels.shape
        gap = round(2 * _MARGIN * width)
        size = self.panels[1] * (width + gap) - gap, self.panels[0] * (height + gap) - gap
        joined = Image.new("RGBA", size)
        for row, column in np.ndindex(self.panels):
            place = column * (width + gap), row * (height + gap)
            joined.paste(Image.fromarray(panels[row, :, column]), place)
        return joined


def shoot(overlays: Overlays, width: int, transparent: bool, captions: bool) -> Shot:
    """Render the canvas so large that its drawn part will be ``width`` pixels wide."""
    viewer: Any = overlays.viewer
    _check(viewer, width)
    canvas = viewer.canvas
    legend = overlays.legend or Legend("")
    if not captions:
        legend = replace(legend, title="", notes="", keys=())
    background = tuple(round(255 * float(share)) for share in canvas.background_color[:3])
    panels = canvas.grid.actual_shape(viewer.layers)
    viewer.screenshot(flash=False)  # panels that have just been made are laid out by a first draw
    with overlays.enlarged(1, shown=False):
        is_drawn = _differs(viewer.screenshot(flash=False)[..., :3], background)
        rows, columns = _drawn_part(is_drawn, panels)
        drawn = np.multiply(panels, [rows.stop - rows.start, columns.stop - columns.start])
        _check(viewer, width, width * drawn[0] / drawn[1])
        scale = max(width, min(2 * width, _SMOOTH_FROM)) / drawn[1]
        scale = min(scale, WIDTHS[1] / max(is_drawn.shape))
        chosen = canvas.background_color_override
        renders = []
        with overlays.enlarged(scale):
            try:
                for colour in ("black", "white") if transparent else (chosen,):
                    canvas.background_color_override = colour
                    renders.append(viewer.screenshot(scale=scale, flash=False)[..., :3])
            finally:
                canvas.background_color_override = chosen
    scale = renders[0].shape[1] / canvas.size[1]
    zoom = viewer.scene.camera.zoom
    behind = None if transparent else background
    return Shot(renders, behind, overlays.ink, legend, panels, zoom, scale, width)


def _differs(image: np.ndarray, background: tuple[int, ...]) -> np.ndarray:
    return (np.abs(image - np.array(background, np.int16)) > _FAINTEST).any(axis=2)


def _unblended(on_black: np.ndarray, on_white: np.ndarray) -> np.ndarray:
    """Recover colours and their opacity from a picture on black and the same on white."""
    opacity = 255 - np.clip(on_white[..., 1:2].astype(np.int16) - on_black[..., 1:2], 0, 255)
    colours = np.minimum(255, on_black * np.float32(255) / np.maximum(opacity, 1))
    return np.dstack([colours.astype(np.uint8), opacity.astype(np.uint8)])


def _split(image: np.ndarray, panels: tuple[int, int]) -> np.ndarray:
    """Index an image by its panel's row, its row there, its panel's column and its column there."""
    height, width = np.floor_divide(image.shape[:2], panels)
    whole = image[: panels[0] * height, : panels[1] * width]
    return whole.reshape(panels[0], height, panels[1], width, *image.shape[2:])


def _drawn_part(is_drawn: np.ndarray, panels: tuple[int, int]) -> tuple[slice, slice]:
    """Find the rows and columns that hold all that is drawn in any panel."""
    rows, columns = (
        np.flatnonzero(_split(is_drawn, panels).any(axis=others))
        for others in ((0, 2, 3), (0, 1, 2))
    )
    if not len(rows):
        raise InputError("Nothing is in view. Press Show all, or show a layer.")
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _font(height: float) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # it is slow to import

    return ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), height)


def _strip(items: list[tuple[str, str]], share: float, width: int, ink: str) -> Image.Image:
    """Set words in lines of ``width``. Those that have a colour follow a swatch of it."""
    size = share * width
    font = _font(size)
    places = []
    x = line = 0.0
    for words, colour in items:
        lead = 2 * size if colour else 0
        length = lead + font.getlength(f"{words} ")
        if x and x + length > width:
            x, line = 0, line + 1
        places.append((x + lead, (line + 0.5) * _LINE_SPACING * size))
        x += length
    strip = Image.new("RGBA", (width, round((line + bool(items)) * _LINE_SPACING * size)))
    draw = ImageDraw.Draw(strip)
    for (words, colour), (x, y) in zip(items, places, strict=True):
        draw.text((x, y), words, ink, font, anchor="lm")
        if colour:
            swatch = x - 1.2 * size, y - 0.4 * size, x - 0.4 * size, y + 0.4 * size
            draw.rounded_rectangle(swatch, 0.15 * size, colour)
    return strip


def _bar(length: float, words: str, width: int, ink: str) -> Image.Image:
    size = _TEXT * width
    strip = Image.new("RGBA", (width, round(2 * size)))
    draw = ImageDraw.Draw(strip)
    middle = 1.2 * size
    draw.rectangle((width - length, middle - size / 10, width, middle + size / 10), ink)
    draw.text((width - length - size / 2, middle), words, ink, _font(size), anchor="rm")
    return strip
