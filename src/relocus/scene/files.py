"""napari calls these functions as the plugin's readers, writer and sample data."""

from collections.abc import Callable
from typing import Any

import napari

from relocus.api.saving import load
from relocus.api.study import study
from relocus.core.base.errors import InputError
from relocus.core.base.paths import existing
from relocus.core.read.converted_maps import is_hicexplorer
from relocus.core.read.inputs import check_input
from relocus.core.read.kinds import TEXT_SUFFIXES, kind_of, suffixes
from relocus.scene.actions import (
    RECONSTRUCT,
    STUDY,
    open_next_step,
    open_panel,
    open_workspace,
)
from relocus.scene.kinds import Showable, view_of
from relocus.scene.layers import LayerData
from relocus.scene.shown import METADATA_KEY
from relocus.simulate.sample import sample_folder, sample_maps, sample_time_course

_NO_LAYERS: list[Any] = [(None,)]  # napari's way of saying "read, but no layers"
_PLACEHOLDER = "Sample to come"
_CHECKED_BYTES = 5_000_000
Reader = Callable[[str | list[str]], list[Any]]


def result_reader(path: str | list[str]) -> Reader:
    return lambda paths: [data for each in _listed(paths) for data in _open_result(each)]


def map_reader(path: str | list[str]) -> Reader | None:
    """Offer to read maps and structures. Other text or HDF5 is left to other readers."""
    generic = [each for each in _listed(path) if set(suffixes(each)[:1]) <= set(TEXT_SUFFIXES)]
    hdf5 = [each for each in _listed(path) if suffixes(each) == [".h5"]]
    return _offer_maps if all(map(kind_of, generic)) and all(map(is_hicexplorer, hdf5)) else None


def open_sample() -> list[LayerData]:
    layers = _open_result(sample_folder() / "simulated.relocus", sample_maps())
    return _placeholder() if layers is _NO_LAYERS else layers


def open_time_course() -> list[LayerData]:
    """Run the study of the simulated time course: in its panel, if there is a window."""
    if (viewer := napari.current_viewer()) is None:
        return view_of(study(sample_time_course())).layer_data()
    open_workspace(viewer)
    panel = open_panel(viewer, STUDY)
    panel.use(str(sample_time_course()))
    panel.run()
    return _placeholder()


def open_sample_nucleus() -> list[LayerData]:
    from relocus.simulate.nucleus import sample_nucleus  # it imports the whole method

    viewer = napari.current_viewer()
    if viewer and open_workspace(viewer).builds_soon(sample_nucleus):
        return _placeholder()
    return _layers_of(sample_nucleus(), viewer)


def _placeholder() -> list[LayerData]:
    """napari wants a layer from a sample at once, so it gets one that the workspace then drops."""
    open_workspace(napari.current_viewer()).drop_soon(_PLACEHOLDER)
    return [([], {"name": _PLACEHOLDER}, "points")]


def write_result(path: str, layers: list[LayerData]) -> list[str]:
    """Save the result behind the layers. It is whole, whichever of its layers were selected."""
    tags = (style.get("metadata", {}).get(METADATA_KEY) for _, style, _ in layers)
    views = list(dict.fromkeys(tag.view for tag in tags if tag))
    if len(views) != 1:
        raise InputError(
            f"A .relocus file holds one result, and these layers show {len(views)}. "
            "Select a layer of the result to save."
        )
    return [str(views[0].save(path))]


def _listed(paths: str | list[str]) -> list[str]:
    return paths if isinstance(paths, list) else [paths]


def _open_result(path: Any, maps: tuple = ()) -> list[LayerData]:
    viewer = napari.current_viewer()
    if viewer and open_workspace(viewer, maps).opens_soon(path):
        return _NO_LAYERS
    return _layers_of(load(path), viewer)


def _layers_of(result: Showable, viewer: Any) -> list[LayerData]:
    if viewer:
        open_next_step(viewer, result)
    return view_of(result).layer_data()


def _offer_maps(paths: str | list[str]) -> list[Any]:
    viewer = napari.current_viewer()
    if viewer is None:
        raise InputError("A contact map opens in a napari window; here, use relocus.reconstruct.")
    for path in _listed(paths):
        # Damage is reported now, unless finding it would hold up the window: the form does then.
        if existing(path).stat().st_size < _CHECKED_BYTES:
            check_input(path)
        open_panel(viewer, RECONSTRUCT).add_map(path)
    return _NO_LAYERS
