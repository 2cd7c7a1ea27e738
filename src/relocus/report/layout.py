"""Place plots and words on a figure in millimetres, and make words fit the room that they have.

Matplotlib's own layout draws everything twice, and lets long names push the plots aside.
"""

import re
from collections.abc import Sequence
from typing import Any, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Affine2DBase, ScaledTranslation

from relocus.report.style import JournalFigure

WIDTH = 180  # millimetres, as is every length here
MARGIN = 11  # to the left of a plot, for its axis
SIDE = 50  # of each of three plots in a row
PITCH = 58  # from one of them to the next
SMALL, USUAL, LARGE = 6, 7, 8  # the sizes of text, in points
LINE = 3.1  # the height of a line of usual text
_INCH = 25.4
_POINT = _INCH / 72
_SPARE = 1.03  # a reader's font may be a little wider than ours


def width_of(text: str, size: float = USUAL, **font: Any) -> float:
    properties = FontProperties(size=size, **font)
    return _SPARE * _POINT * text_to_path.get_text_width_height_descent(text, properties, False)[0]


def shortened(text: str, room: float, size: float = USUAL, **font: Any) -> str:
    """Cut out the middle of a text that is too wide, since names differ most at their ends."""
    text = shown = " ".join(text.split())
    kept = len(text)
    while kept > 1 and (width := width_of(shown, size, **font)) > room:
        kept = max(1, min(kept - 1, int(kept * room / width)))
        shown = f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
    return shown


def wrapped(text: str, room: float, size: float = USUAL, **font: Any) -> list[str]:
    """Break a text into lines between its words. A word that is wider than a line is shortened."""
    space = width_of("n n", size, **font) - width_of("nn", size, **font)
    lines: list[str] = []
    left = 0.0
    for word in re.findall(r"\S+(?: [<=] \S+)?", text):  # "q < 0.05" stays on one line
        width = width_of(word, size, **font)
        if space + width <= left:
            lines[-1] += f" {word}"
            left -= space + width
        else:
            lines.append(shortened(word, room, size, **font))
            left = room - width
    return lines


class Layout:
    """A figure that is filled from its top left corner, and gets its height at the end."""

    def __init__(self) -> None:
        with rc_context({"figure.constrained_layout.use": False}):
            self.figure = JournalFigure((WIDTH / _INCH, 1))
        self.transform = (
            Affine2D().scale(1 / _INCH, -1 / _INCH)
            + self.figure.dpi_scale_trans
            + ScaledTranslation(0, 1, cast(Affine2DBase, self.figure.transFigure))
        )
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self._letters = iter("abcdefghijklmnopqrstuvwxyz")

    def axes(self, name: str, left: float, top: float, width: float, height: float) -> Axes:
        """Add a plot. ``name`` becomes its label, by which a script can find it."""
        axes = self.figure.add_axes((0, 0, 1, 1), label=name)
        axes.tick_params(labelsize=SMALL, pad=1.5, length=2)
        for axis in axes.xaxis, axes.yaxis:
            axis.label.set_fontsize(USUAL)
            axis.labelpad = 2
        self._boxes[axes] = left, top, width, height
        return axes

    def write(self, text: str, x: float, baseline: float, size: float = USUAL, **look: Any) -> Text:
        return self.figure.text(x, baseline, text, size=size, transform=self.transform, **look)

    def paragraph(self, text: str, top: float, size: float = USUAL, **font: Any) -> float:
        """Write across the figure, and give the bottom of the last line."""
        for line in wrapped(text, WIDTH - 2, size, **font):
            top += LINE * size / USUAL
            self.write(line, 1, top - 0.7, size, **font)
        return top

    def heading(self, title: str, left: float, top: float, room: float) -> None:
        """Write the next panel's letter and its title, on one line."""
        self.write(next(self._letters), left, top + LINE, LARGE, weight="bold")
        self.write(shortened(title, room - 4), left + 4, top + LINE)

    def column_heading(self, title: str, column: int, top: float) -> None:
        """Write the heading of one of three plots in a row."""
        self.heading(title, MARGIN + column * PITCH - 4 if column else 1, top, SIDE + 3)

    def key(
        self,
        entries: Sequence[tuple[str, str]],
        left: float,
        y: float,
        room: float,
        *,
        to_the_right: bool = False,
    ) -> None:
        """Write labels in a row, each after a patch of its colour."""
        patch, gap = 3.6, 3
        spare = room - len(entries) * (patch + gap) + gap
        widths = [width_of(label, SMALL) for label, _ in entries]
        # Short labels leave their share of the room to the long ones.
        share = spare
        for rank, width in enumerate(sorted(widths)):
            if width > (share := spare / (len(widths) - rank)):
                break
            spare -= width
        if to_the_right:
            left += room + gap - sum(patch + min(width, share) + gap for width in widths)
        for (label, colour), width in zip(entries, widths, strict=True):
            swatch = Rectangle((left, y - 1.3), patch - 1, 1.1, fc=colour, lw=0)
            self.figure.add_artist(swatch).set_transform(self.transform)
            self.write(shortened(label, share, SMALL), left + patch, y, SMALL)
            left += patch + min(width, share) + gap

    def colour_bar(
        self, shown: ScalarMappable, label: str, left: float, top: float, width: float
    ) -> Axes:
        """Add a flat colour bar, with its label to the right of it."""
        axes = self.axes(label, left, top, width, 1.8)
        self.figure.colorbar(shown, axes, orientation="horizontal").outline.set_linewidth(0.4)
        self.write(label, left + width + 2.5, top + 1.7, SMALL)
        return axes

    def finished(self, height: float) -> JournalFigure:
        self.figure.set_figheight(height / _INCH)
        for axes, (left, top, width, own) in self._boxes.items():
            axes.set_position((left / WIDTH, 1 - (top + own) / height, width / WIDTH, own / height))
        return self.figure
