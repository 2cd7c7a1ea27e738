"""A figure that can say what lies under the mouse."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from relocus.report.style import JournalFigure

_STEPS = 8  # named points on each piece of a short line
_SHORT = 100  # points


class NamedFigure(JournalFigure):
    """This figure keeps a text for some points of its data."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._named: list[tuple[Axes, np.ndarray, Sequence[str]]] = []

    def name_points(self, axes: Axes, x: ArrayLike, y: ArrayLike, texts: Sequence[str]) -> None:
        self._named.append((axes, np.column_stack([x, y]), texts))

    def name_line(self, axes: Axes, x: ArrayLike, y: ArrayLike, text: str) -> None:
        points = np.column_stack([x, y])
        if 1 < len(points) < _SHORT:
            points = np.linspace(points[:-1], points[1:], _STEPS).reshape(-1, 2)
        self._named.append((axes, points, [text] * len(points)))

    def names(self) -> tuple[np.ndarray, list[str]]:
        """Give the points, as shares of the drawn figure from its top left, and their texts."""
        places = [np.empty((0, 2))]
        places += [axes.transData.transform(points) for axes, points, _ in self._named]
        shares = np.concatenate(places) / self.bbox.size * [1, -1] + [0, 1]
        return shares, [text for _, _, texts in self._named for text in texts]
