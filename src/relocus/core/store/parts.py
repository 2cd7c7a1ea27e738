"""The finished chromosomes of a run, kept on disk so that it can resume."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from relocus.api.find_regions import call_regions
from relocus.core.base.digests import digest, file_digest
from relocus.core.base.errors import InputError
from relocus.core.settings import Search
from relocus.core.stats.region_test import Candidates
from relocus.core.store.archive import SUFFIX, load, save
from relocus.results.regions import Regions

# With the temporary file that a kill can leave. Nothing of another name is read or removed.
_NAME = re.compile(
    r"\.?part-(?P<run>[0-9a-f]{16})-(?P<key>[0-9a-f]{16})-(?P<seal>[0-9a-f]{16})\.relocus"
    r"(\.[0-9a-f]{8}\.part)?"
)
_ABANDONED_SECONDS = 30 * 24 * 3600


class Parts:
    """``run`` is the digest of what all its parts depend on, and a key that of one's own input.

    A part's name ends in a seal over both and its bytes, so one that is damaged or renamed is
    never opened. Runs may therefore share a folder.
    """

    def __init__(self, folder: Path, run: str) -> None:
        self._folder = folder
        self._run = run

    def load(self) -> dict[str, Candidates]:
        found = {}
        for path, name in _listing(self._folder):
            with suppress(OSError, InputError):
                if name["run"] == self._run and name["seal"] == self._seal(name["key"], path):
                    part = load(path)
                    assert isinstance(part, Regions)
                    found[name["key"]] = part.searched[0].candidates
        return found

    def save(self, key: str, found: Candidates) -> None:
        part = call_regions([found], "default", Search(), 0)  # only its candidates are read back
        unsealed = save(part, self._path(key, secrets.token_hex(8)))
        unsealed.replace(self._path(key, self._seal(key, unsealed)))

    def _path(self, key: str, seal: str) -> Path:
        return self._folder / f"part-{self._run}-{key}-{seal}{SUFFIX}"

    def _seal(self, key: str, path: Path) -> str:
        return digest(self._run, key, file_digest(path))

    def remove(self) -> None:
        """This run's parts, and those that other runs abandoned a month ago."""
        for path, name in _listing(self._folder):
            with suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if name["run"] == self._run or age > _ABANDONED_SECONDS:
                    path.unlink()


def remove_parts(folder: Path) -> None:
    """Those of every run, and then the folder if nothing else is in it."""
    with suppress(OSError):
        for path, _ in _listing(folder):
            path.unlink()
        folder.rmdir()


def _listing(folder: Path) -> list[tuple[Path, re.Match]]:
    return [(path, name) for path in folder.glob("*") if (name := _NAME.fullmatch(path.name))]
