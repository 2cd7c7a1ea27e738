"""Check that the command line can open napari."""

import os
import sys
from importlib.util import find_spec


def why_no_window() -> str | None:
    """Say why no window can open, or give None. Ask first: without a display, Qt aborts."""
    if not find_spec("napari") or not any(map(find_spec, ("PySide6", "PyQt6", "PyQt5"))):
        return (
            'napari or Qt is not installed (pip install ".[gui]" in the project folder adds them)'
        )
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return "there is no display"
    return None
