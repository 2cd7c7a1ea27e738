"""Writing a file so that a crash leaves the earlier one whole."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relocus.core.base.errors import InputError

_TEMPORARY = re.compile(r"\..+\.[0-9a-f]{8}\.part")
_in_use: set[str] = set()  # the names of the temporary files that this process is writing


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of ``path`` once the block has ended well."""
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _in_use.add(temporary.name)
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            _in_use.discard(temporary.name)
            temporary.unlink(missing_ok=True)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {reason}.") from error


def abandoned(folder: Path) -> list[Path]:
    """List the temporary files that killed runs left in a folder."""
    found = folder.glob(".*.part")
    return [path for path in found if _TEMPORARY.fullmatch(path.name) and path.name not in _in_use]


def encoded(content: str | bytes | memoryview) -> bytes | memoryview:
    return content.encode(errors="replace") if isinstance(content, str) else content


def write_file(path: Path, content: str | bytes | memoryview) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(encoded(content))
