"""The console, the menus and the command line act on a viewer through these functions."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import napari
from napari.components import ViewerModel
from napari.utils.notifications import show_info

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.settings.keywords import takes_options
from relocus.results.fish import FishFit
from relocus.results.nucleus import Nucleus
from relocus.results.study import Study
from relocus.scene.kinds import Showable, view_of
from relocus.scene.session import session_of

WORKSPACE = "Relocus"
TRACKS = "Tracks"
CONTACTS = "Contacts"
RECONSTRUCT = "Reconstruct"
FIND_REGIONS = "Find regions"
MARKS = "Marks and genes"
FISH = "Compare with FISH"
PEAKS = "Wavelet peaks"
ROTATE = "Rotate"
EXPORT = "Export"
COHORT = "Cohort"
FIGURE = "Figure"
MEASURE = "Measure"
GATHER = "Gather"
STUDY = "Study"
PATHS = "Paths"
NUCLEUS = "Nucleus"
GENOME = "Genome"
STEPS = (
    *(RECONSTRUCT, FIND_REGIONS, MARKS, FIGURE, EXPORT),
    *(MEASURE, FISH, STUDY, PATHS, COHORT, NUCLEUS, GATHER, PEAKS, ROTATE),
)
_PHOTOGRAPHED = 960, 680


@takes_options()
def show(result: Showable, viewer: ViewerModel | None = None) -> Any:
    """Draw a result, in the current viewer by default, or else in a new one.

    A result that comes from the reconstruction on screen takes over its layers. The view that is
    returned has ``select``, ``region``, ``colour``, ``morph``, ``save`` and more.
    """
    if not isinstance(result, Showable):
        raise InputError("show takes a result of Relocus, such as that of reconstruct or load.")
    session = session_of(viewer or napari.current_viewer() or napari.Viewer())
    for view in session.views:
        if view.takes(result):
            return view
    session.present(view := view_of(result))
    return view


def opened(viewer: Any, name: str) -> Any:
    """Return the dock widget of this name, or None if it has not been opened."""
    return session_of(viewer).viewer.window.dock_widgets.get(f"{name} (relocus)")


def open_panel(viewer: Any, name: str) -> Any:
    """Bring one of the dock widgets to the front, and return it. Steps take turns in one place."""
    viewer = session_of(viewer).viewer
    for other in STEPS if name in STEPS else ():
        if other != name and (panel := opened(viewer, other)) and not panel.parent().isFloating():
            panel.parent().hide()
    dock, panel = viewer.window.add_plugin_dock_widget("relocus", name)
    dock.show()
    dock.raise_()
    return panel


def open_workspace(viewer: Any, maps: Sequence[PathLike] = ()) -> Any:
    """Lay out every dock widget, unless that has been done, and return the bar over them."""
    workspace = opened(viewer, WORKSPACE)
    if workspace is None:
        workspace = open_panel(viewer, WORKSPACE)
        workspace.lay_out()
    for path in maps:
        open_panel(viewer, RECONSTRUCT).add_map(path)
    return workspace


def restore_workspace(viewer: napari.viewer.Viewer) -> None:
    open_panel(viewer, WORKSPACE).lay_out(again=True)


def open_next_step(viewer: Any, result: Showable) -> None:
    steps: dict[type, str] = {FishFit: FISH, Study: PATHS, Nucleus: NUCLEUS}
    open_panel(viewer, steps.get(type(result), FIND_REGIONS))


def run_window(result: Showable | None, maps: Sequence[PathLike] = ()) -> None:
    """Open napari with the workspace, and return when it is closed."""
    viewer = napari.Viewer(title="Relocus")
    open_workspace(viewer, maps)
    if result is not None:
        open_next_step(viewer, result)
        show(result, viewer)
    gc.freeze()  # or each collection, as napari makes for every layer removed, takes 0.3 s
    napari.run()


def photograph(
    result: Showable, path: PathLike, where: str | None = None, theme: str = "light", **options: Any
) -> Path:
    """Save a result's picture from a window of its own. ``options`` go to `View.save_picture`."""
    viewer = napari.Viewer(title="Relocus")
    try:
        viewer.theme = theme
        # Always one size, so that a command gives the same picture on any screen.
        canvas = viewer.window.file_menu.parent().centralWidget()
        canvas.setFixedSize(*_PHOTOGRAPHED)
        canvas.window().layout().activate()
        view = show(result, viewer)
        if where:
            view.select(where)
        return view.save_picture(path, **options)
    finally:
        viewer.close()


def toggle_side_by_side(viewer: napari.viewer.Viewer) -> None:
    _toggle(viewer, "side_by_side")


def toggle_arrows(viewer: napari.viewer.Viewer) -> None:
    _toggle(viewer, "arrows")


def toggle_tube(viewer: napari.viewer.Viewer) -> None:
    _toggle(viewer, "tube")


def _toggle(viewer: ViewerModel, name: str) -> None:
    if view := session_of(viewer).current:
        setattr(view, name, not getattr(view, name))
    else:
        show_info("There are no Relocus structures in this viewer yet.")
