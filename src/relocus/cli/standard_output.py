"""A standard output that cannot be written to must not cost a run its results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import TextIOWrapper
from typing import Any, TextIO, cast

import click


class _Watched:
    """This stream notes the first write that fails, and discards all from then on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._noting_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._noting_failure():
            self._stream.flush()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            # Python would try what is left in the buffer again on leaving.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)


@contextmanager
def watched_output() -> Iterator[None]:
    """Let a command finish though it cannot print, and then end it in one line with status 1."""
    if not isinstance(sys.stdout, TextIOWrapper):
        yield
        return
    sys.stdout.reconfigure(errors="backslashreplace")  # a log on Windows cannot hold every label
    stream = _Watched(sys.stdout)
    try:
        with redirect_stdout(cast(TextIO, stream)):
            yield
    except SystemExit as ending:
        stream.flush()
        if ending.code or not stream.failure:
            raise
        if not isinstance(stream.failure, BrokenPipeError):  # as after `| head`, which is no fault
            click.echo(
                f"Error: Cannot write the standard output: {stream.failure.strerror}.", err=True
            )
        raise SystemExit(1) from None
