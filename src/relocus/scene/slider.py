"""Write a name beside napari's slider."""

from collections.abc import Iterator, Sequence
from typing import Any

AXIS = -4  # the one before the three that are drawn
_MARGIN = 24  # pixels


def name_slider(viewer: Any, name: str, names: Sequence[str]) -> None:
    """Show ``name`` in a place that fits all ``names``, so that the slider never shifts."""
    viewer.dims.set_axis_label(AXIS, name)
    if hasattr(viewer, "window"):  # napari leaves the label as wide as its first text
        for label in _labels_in(viewer.window.file_menu.parent().centralWidget()):
            label.setFixedWidth(max(map(label.fontMetrics().horizontalAdvance, names)) + _MARGIN)


def _labels_in(widget: Any) -> Iterator[Any]:
    for child in widget.children():
        if child.objectName() == "axis_label":
            yield child
        elif child.isWidgetType():
            yield from _labels_in(child)
