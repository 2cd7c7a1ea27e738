"""Writing a file so that a crash leaves the earlier one whole."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from relocus.core.base.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of ``path`` once the block has ended well."""
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {reason}.") from error


@contextmanager
def staged(files: Mapping[Path, str | bytes]) -> Iterator[None]:
    """Every file goes beside its place first, so that a failure leaves an earlier set whole."""
    with ExitStack() as stack:
        for path, content in files.items():
            data = content.encode(errors="replace") if isinstance(content, str) else content
            stack.enter_context(replacing(path)).write_bytes(data)
        yield


def write_files(files: Mapping[Path, str | bytes]) -> None:
    with staged(files):
        pass
