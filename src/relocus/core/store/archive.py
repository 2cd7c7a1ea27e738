"""The .relocus file: a result as a tree of HDF5 groups. ``docs/formats.md`` specifies it."""

import json
from dataclasses import fields, is_dataclass, replace
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from relocus.api.fish import FishFit
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.base.paths import PathLike, existing
from relocus.core.features.compartments import Compartments
from relocus.core.features.fish.agreement import Agreement
from relocus.core.features.marks import Track
from relocus.core.features.peaks import Peaks
from relocus.core.fit.mds import Convergence
from relocus.core.model.contacts import Contacts, Library, Loci
from relocus.core.normalize.checks import Checks
from relocus.core.settings import MAX_BLOCKS, Imaging, Reconstruction, Search, Wavelet
from relocus.core.stats.region_test import Candidates
from relocus.core.store.atomic import replacing
from relocus.core.store.view_state import Camera, Selection, ViewState
from relocus.results.pair import Imported, Origin, Pair
from relocus.results.regions import Regions, Searched

Result = Pair | Regions | FishFit

FORMAT_VERSION = 2
SUFFIX = ".relocus"
# Opening a file builds these and nothing else. Their names and fields are part of the format:
# a new field needs a default, and any other change a new version with a migration.
_RECORDS: dict[str, type] = {
    record.__name__: record
    for record in (
        *(Interval, Library, Contacts, Checks, Reconstruction, Convergence, Origin, Pair),
        *(Search, Candidates, Searched, Regions),
        *(Compartments, Wavelet, Peaks, Track, Imaging, Agreement, FishFit),
        *(ViewState, Selection, Camera, Imported, Loci),
    )
} | {"Region": Interval, "Look": ViewState}


def save(result: Result, path: PathLike) -> Path:
    """Write ``result`` to a .relocus file, which needs nothing else to be reopened or searched.

    A result already at ``path`` is replaced, but only once the new one is whole.
    """
    path = Path(path).expanduser()
    if not isinstance(result, Result):
        raise InputError("save takes a result of Relocus, and then a path.")
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"A result's file name must end in {SUFFIX}; got {path.name}.")
    # Built in memory: HDF5 does not recover from a disk that fills under it.
    image = BytesIO()
    with h5py.File(image, "w", libver=("v110", "v110")) as file:  # this layout has checksums
        file.attrs.update(format="relocus", version=FORMAT_VERSION, written_by=version("relocus"))
        _write(file, "result", result)
    with replacing(path) as temporary:
        temporary.write_bytes(image.getbuffer())
    return path


def load(path: PathLike) -> Result:
    """Open a .relocus file, or the one in a folder: ``result.relocus`` if there are several."""
    path = Path(path).expanduser()
    if path.is_dir():
        held = list(path.glob(f"*{SUFFIX}"))
        path = held[0] if len(held) == 1 else path / f"result{SUFFIX}"
    path = existing(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != "relocus":
                raise InputError(f"{path} is not a Relocus result.")
            if file.attrs["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer Relocus ({file.attrs['written_by']}). "
                    "Upgrade to open it."
                )
            return _read(file["result"], file.attrs["version"])
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a Relocus result.") from error


def _write(parent: h5py.Group, name: str, value: Any) -> None:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        packing = {
            "compression": "gzip",
            "compression_opts": 1,
            "shuffle": True,
            "fletcher32": True,
        }
        parent.create_dataset(name, data=value, **packing if value.size else {})
        return
    if isinstance(value, pd.DataFrame):
        kind = "table"
        parts = {str(column): value[column].to_numpy() for column in value}
    elif is_dataclass(value):
        kind = type(value).__name__
        parts = {f.name: getattr(value, f.name) for f in fields(value)}
    elif isinstance(value, tuple):
        kind = "tuple"
        parts = {str(k): item for k, item in enumerate(value)}
    else:  # a number, a text, None, or a column of texts
        text = json.dumps(value, default=lambda item: item.tolist())
        parent.create_dataset(name, data=np.frombuffer(text.encode(), np.uint8), fletcher32=True)
        parent[name].attrs["kind"] = "json"
        return
    group = parent.create_group(name, track_order=True)
    group.attrs["kind"] = kind
    for key, part in parts.items():
        _write(group, key, part)


def _read(node: h5py.Group | h5py.Dataset, saved_as: int) -> Any:
    kind = node.attrs.get("kind")
    if isinstance(node, h5py.Dataset):
        if node.external or node.is_virtual:
            raise ValueError("data held in another file")
        return json.loads(node[()].tobytes()) if kind == "json" else node[()]
    if not all(isinstance(node.get(key, getlink=True), h5py.HardLink) for key in node):
        raise ValueError("a link out of the result")
    parts = {key: _read(node[key], saved_as) for key in node}
    if kind == "tuple":
        return tuple(parts.values())
    if kind == "table":
        texts = {key: str for key, column in parts.items() if isinstance(column, list)}
        return pd.DataFrame(parts).astype(texts)
    record = _RECORDS[kind](**parts)
    return _without_blocks(record) if saved_as < 2 and kind == "Origin" else record


def _without_blocks(origin: Origin) -> Origin:
    """Version 1 fitted every bin against every other: give it the settings that do so."""
    usual = Reconstruction.from_preset(origin.preset).blocks
    blocks = usual if origin.checks.n_bins + origin.checks.n_masked <= usual else MAX_BLOCKS
    return replace(origin, settings=replace(origin.settings, blocks=blocks))
