"""The look of every figure, and turning one into SVG or PDF without a display."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# a page swaps these two for those of its theme
INK = "#22272e"
PAPER = "#ffffff"
# a journal's widths, in inches
COLUMN = 3.5
PAGE = 180 / 25.4

_STYLE: dict[str, Any] = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    **dict.fromkeys(("font.size", "axes.titlesize"), 8),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "font.family": ["sans-serif", "DejaVu Sans"],  # the second fills in letters that are missing
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or each drawing would lay out the ticks again, to clear them
    "axes.facecolor": "none",
    "figure.titlesize": 9,
    "figure.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "lines.linewidth": 1.0,
    "savefig.dpi": 300,
    # Names from users' files are never formulas. So a log axis needs a plain formatter.
    "text.parse_math": False,
    # Text stays text, for a drawing program to edit.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "relocus",
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_drawing = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Build figures in this block, or under ``@styled()``, whatever the user's own style.

    Matplotlib's settings and fonts are global, so threads take turns.
    """
    with _drawing, matplotlib.style.context(["default", _STYLE]):
        yield


class JournalFigure(Figure):
    """A figure that keeps its fonts and editable text wherever it is saved or shown."""

    @styled()
    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context({"figure.constrained_layout.use": False}):
            super().savefig(*arguments, **options)

    def draw(self, renderer: RendererBase) -> None:
        with _drawing, matplotlib.style.context(_STYLE):  # ticks are made as they are drawn
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """Show the figure in a notebook, whether or not pyplot has been imported."""
        file = BytesIO()
        self.savefig(file, format="png", dpi=150)
        return file.getvalue()


@styled()
def figure_bytes(figure: Figure, kind: str) -> bytes:
    """Write ``figure`` as "svg" or "pdf". The same figure gives the same bytes."""
    file = BytesIO()
    if engine := figure.get_layout_engine():  # left to savefig, this costs a second drawing
        FigureCanvasAgg(figure)  # it keeps one renderer to measure all texts with
        engine.execute(figure)
        with matplotlib.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
    figure.savefig(file, format=kind, metadata=_UNDATED[kind])
    # One control character in a name would make an SVG unreadable.
    return file.getvalue().translate(None, _CONTROLS if kind == "svg" else b"")
