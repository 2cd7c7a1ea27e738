"""bigWig tracks, which oxbow reads a chromosome at a time."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.read.text import BIGWIG

_STANDARD_ERROR = Lock()
_INDEX_HEADER = 48  # bytes


def bigwig_lengths(path: Path) -> dict[str, int]:
    """Check a bigWig's frame, and give the length that it states for each chromosome."""
    import oxbow

    with _refusing_damage(path), path.open("rb") as file:
        _check_sizes(file)
        return dict(oxbow.from_bigwig(str(path)).chrom_sizes)


def bigwig_rows(path: Path, chrom: str) -> pd.DataFrame:
    import oxbow

    kinds = {"start": np.int64, "end": np.int64, "value": float}
    with _refusing_damage(path):
        rows = oxbow.from_bigwig(str(path)).regions(chrom).to_pandas()[list(kinds)].astype(kinds)
    return rows.assign(value=rows["value"].where(np.isfinite(rows["value"])))


def _check_sizes(file: BinaryIO) -> None:
    """Check the sizes that oxbow allocates unchecked: a huge one would end the process."""
    size = file.seek(-len(BIGWIG), os.SEEK_END)
    if file.read() != BIGWIG:
        raise ValueError("It has no end mark.")

    def numbers_at(offset: int, layout: str) -> tuple[int, ...]:
        file.seek(offset)
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    names, _, index = numbers_at(8, "<3Q")
    name_bytes, _, n_names = numbers_at(names + 8, "<2IQ")
    if name_bytes * n_names > size:
        raise ValueError("Its list of chromosomes is longer than the file.")
    nodes = [index + _INDEX_HEADER]
    for node in nodes:
        is_leaf, count = numbers_at(node, "<BxH")
        width = 4 if is_leaf else 3  # its range, its offset and, in a leaf, its size
        items = np.frombuffer(file.read(8 * count * width), "<u8").reshape(count, width)
        if (items[:, 2:] > size).any() or len(nodes) > size // 24:
            raise ValueError("Its index points beyond the file.")
        if not is_leaf:
            nodes += items[:, 2].tolist()


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """Turn oxbow's panics into a refusal, and keep Rust from printing them."""
    with _STANDARD_ERROR, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        except KeyboardInterrupt, SystemExit, MemoryError:
            raise
        except BaseException as error:  # a panic is no Exception, and its class has no module
            raise InputError(f"{path} is damaged or cut short. Fetch or make it again.") from error
        finally:
            os.dup2(saved, 2)
            os.close(saved)
