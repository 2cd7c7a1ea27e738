"""The finished chromosomes of a run, kept on disk so that it can resume."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from relocus.core.base.digests import digest, file_digest
from relocus.core.base.errors import InputError
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.store.archive import SUFFIX, read_archive, write_archive
from relocus.core.store.schema import Saved

# With the temporary file that a kill can leave. Nothing of another name is read or removed.
_NAME = re.compile(
    r"\.?part-(?P<run>[0-9a-f]{16})-(?P<key>[0-9a-f]{16})-(?P<seal>[0-9a-f]{16})\.relocus"
    r"(\.[0-9a-f]{8}\.part)?"
)
_ABANDONED_SECONDS = 30 * 24 * 3600


class Parts:
    """The parts of one run, each under the digest of its own input, its key.

    ``run`` is the digest of what all of them depend on. A part's name ends in a seal over both
    digests and its bytes, so one that is damaged or renamed is never opened. Runs may therefore
    share a folder.
    """

    def __init__(self, folder: Path, run: str) -> None:
        self._folder = folder
        self._run = run

    def load(self) -> dict[str, Frame]:
        found = {}
        for path, name in _listing(self._folder):
            with suppress(OSError, InputError):
                if name["run"] == self._run and name["seal"] == self._seal(name["key"], path):
                    found[name["key"]] = read_archive(path).analysis.frames[0]
        return found

    def save(self, key: str, frame: Frame) -> None:
        unsealed = self._path(key, secrets.token_hex(8))
        write_archive(Saved(Analysis((frame,))), unsealed)
        unsealed.replace(self._path(key, self._seal(key, unsealed)))

    def _path(self, key: str, seal: str) -> Path:
        return self._folder / f"part-{self._run}-{key}-{seal}{SUFFIX}"

    def _seal(self, key: str, path: Path) -> str:
        return digest(self._run, key, file_digest(path))

    def remove(self) -> None:
        """Remove this run's parts, and those that other runs abandoned a month ago."""
        for path, name in _listing(self._folder):
            with suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if name["run"] == self._run or age > _ABANDONED_SECONDS:
                    path.unlink()


def remove_parts(folder: Path) -> None:
    """Remove the parts of every run, and then the folder if nothing else is in it."""
    with suppress(OSError):
        for path, _ in _listing(folder):
            path.unlink()
        folder.rmdir()


def _listing(folder: Path) -> list[tuple[Path, re.Match]]:
    return [(path, name) for path in folder.glob("*") if (name := _NAME.fullmatch(path.name))]
