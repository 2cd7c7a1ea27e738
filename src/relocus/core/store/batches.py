"""Writing the files of one run to a folder, and clearing what earlier runs left there.

A hidden record in the folder has the digest of each file that Relocus wrote. Only a file that
still has that digest is ever removed.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from relocus.core.base.digests import file_digest
from relocus.core.base.input_files import Files
from relocus.core.store.atomic import abandoned, encoded, replacing
from relocus.core.store.folders import among

RECORD = ".relocus-files.json"


@dataclass(frozen=True)
class _Entry:
    kind: str
    subject: str
    sha256: str


class Batch:
    """The files of one run. None takes its place until all are whole."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self.staged: dict[str, tuple[str, Path]] = {}

    def path(self, name: str, kind: str) -> Path:
        """Give the temporary path of a file, which must be written before the next is asked for."""
        temporary = self._stack.enter_context(replacing(self._folder / name))
        self.staged[name] = kind, temporary
        return temporary

    def write(self, name: str, kind: str, content: str | bytes | memoryview) -> None:
        self.path(name, kind).write_bytes(encoded(content))


@contextmanager
def writing(
    folder: Path,
    *,
    inputs: Files,
    overwrite: bool,
    subject: str = "",
    outdates: Collection[str] = (),
) -> Iterator[Batch]:
    """Give a `Batch`, and once it is in place, remove the temporary files of killed runs.

    Parameters
    ----------
    inputs
        These are never removed.
    overwrite
        Remove the earlier files of each kind that is written, though they have other names.
    subject, outdates
        The digest of the result that the files show. With ``overwrite``, earlier files of the
        kinds in ``outdates`` go too, unless they show the same one.
    """
    earlier = _read_record(folder)
    with ExitStack() as stack:
        batch = Batch(folder, stack)
        yield batch
        entries = {
            name: _Entry(kind, subject, file_digest(temporary))
            for name, (kind, temporary) in batch.staged.items()
        }
        # The outdated stay on record until the next run, in case this one cannot remove them.
        record = {name: vars(entry) for name, entry in (earlier | entries).items()}
        batch.write(RECORD, "", json.dumps(record, indent=1, sort_keys=True) + "\n")
    kinds = {entry.kind for entry in entries.values()}
    outdated = [
        folder / name
        for name, entry in earlier.items()
        if overwrite
        and name not in entries
        and (entry.kind in kinds or (entry.kind in outdates and entry.subject != subject))
        and _is_unchanged(folder / name, entry)
    ]
    folders = {(folder / name).parent for name in earlier | entries} | {folder}
    unwanted = [*outdated, *(path for each in folders for path in abandoned(each))]
    # On a disk that ignores case, an outdated name may be that of a new file.
    kept = among(unwanted, (*inputs, *map(folder.joinpath, entries)))
    for path in set(unwanted).difference(kept):
        with suppress(OSError):
            path.unlink()
            if path.parent != folder:
                path.parent.rmdir()


def _read_record(folder: Path) -> dict[str, _Entry]:
    """Give the recorded files that are still inside the folder. A damaged record has none."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        inside = folder.resolve()
        return {
            name: _Entry(**entry)
            for name, entry in record.items()
            if (folder / name).is_file() and (folder / name).resolve().is_relative_to(inside)
        }
    except OSError, ValueError, TypeError, AttributeError:
        return {}


def _is_unchanged(path: Path, entry: _Entry) -> bool:
    try:
        return file_digest(path) == entry.sha256
    except OSError:
        return False
