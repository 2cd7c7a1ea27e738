"""Writing and opening .relocus files, of any format version."""

from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import h5py

from relocus.core.base.errors import InputError
from relocus.core.store.atomic import write_file
from relocus.core.store.hdf5 import read_tree, write_tree
from relocus.core.store.legacy import converted
from relocus.core.store.schema import Saved, from_tree, to_tree

FORMAT_VERSION = 3
SUFFIX = ".relocus"


def write_archive(saved: Saved, path: Path) -> None:
    """Write the file. One that is at ``path`` already is replaced only once this one is whole."""
    write_file(path, archive_bytes(saved))


def archive_bytes(saved: Saved) -> memoryview:
    # Built in memory: HDF5 does not recover from a disk that fills under it.
    image = BytesIO()
    with h5py.File(image, "w", libver=("v110", "v110")) as file:  # this layout has checksums
        file.attrs.update(format="relocus", version=FORMAT_VERSION, written_by=version("relocus"))
        write_tree(file, to_tree(saved))
    return image.getbuffer()


def read_archive(path: Path) -> Saved:
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != "relocus":
                raise InputError(f"{path} is not a Relocus result.")
            if file.attrs["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer Relocus ({file.attrs['written_by']}). "
                    "Upgrade to open it."
                )
            is_legacy = file.attrs["version"] < FORMAT_VERSION
            return from_tree(converted(file) if is_legacy else read_tree(file))
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a Relocus result.") from error
