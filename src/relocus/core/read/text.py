"""Files as text, whatever their compression and encoding, a block at a time."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from typing import IO
from zipfile import BadZipFile

import charset_normalizer
import fsspec

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike, existing
from relocus.core.read.damage import reporting_damage

BIGWIG = b"\x26\xfc\x8f\x88"
BIGBED = b"\xeb\xf2\x89\x87"
_BYTES_AT_ONCE = 8_000_000
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"PK\x03\x04": "zip"}
_BGZF_START = b"\x06\0BC\x02\0"  # from byte 10
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_OTHER_FORMATS = {
    BIGWIG: "a bigWig. Give it as a track, or convert it with bigWigToBedGraph",
    BIGBED: "a bigBed. Convert it with bigBedToBed",
    b"\x89HDF": "an HDF5 file, such as a cooler or a saved result. Give a table here",
    b"HIC\0": "a .hic contact map. Give a table here",
    b"BAM\1": "a BAM file of reads. Make a track with bamCoverage, or a map with pairtools",
    b"CRAM": "a CRAM file of reads. Make a track with bamCoverage, or a map with pairtools",
    b"## pairs format": (
        "a list of read pairs. Bin them into a map with: cooler cload pairs -c1 2 -p1 3 -c2 4 "
        "-p2 5 chrom.sizes:100000 FILE map.cool"
    ),
    b"BCF\2": "a BCF file. Convert it with bcftools view",
    b"TBI\1": "a tabix index. Give the file that it indexes",
    b"PAR1": "a Parquet file. Save it as CSV, or pass it to Python as a DataFrame",
    b"\x93NUMPY": "a numpy array. Save it as text, with numpy.savetxt",
    b"X\n\0\0": "an R object. Save it with write.csv",
    b"RDX": "an R workspace. Save its table with write.csv",
    b"%PDF": "a PDF. Give the table as text or as an Excel workbook",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it with zstd -d",
    b"\x1f\x8b": "a file that was gzipped twice. Unpack it with gunzip",
    b"<!DOCTYPE html": "a web page. Download the file itself",
    b"<html": "a web page. Download the file itself",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file with git lfs pull",
}


class BinaryError(InputError):
    """A file is no text, and of no format that is known by its first bytes."""


def first_bytes(source: PathLike) -> bytes:
    """Return the bytes by which a file's format is known."""
    with _readable(source), existing(source).open("rb") as file:
        return file.read(16)


def text_blocks(source: PathLike) -> Iterator[bytes]:
    """Yield a file's text as UTF-8, in blocks of whole lines that end in a line feed."""
    with _readable(source), _unpacked(source) as file:
        block = file.read(_BYTES_AT_ONCE)
        for start, description in _OTHER_FORMATS.items():
            if block.startswith(start):
                raise InputError(f"{source} looks like {description}.")
        while block:
            # The lines of UTF-16 do not end where its bytes say, so it is taken whole.
            block += file.read() if b"\0" in block else file.readline()
            text = _as_utf_8(block, source)
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield text if text.endswith(b"\n") else text + b"\n"
            block = file.read(_BYTES_AT_ONCE)


def read_text(source: PathLike) -> str:
    return b"".join(text_blocks(source)).decode()


def _as_utf_8(block: bytes, source: PathLike) -> bytes:
    # The detector judges prose: left to do so, it takes a short table in UTF-8 for another
    # encoding. With a sample of one character, it gives the first that decodes every byte.
    found = charset_normalizer.from_bytes(
        block,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in str(found):
        raise BinaryError(
            f"{source} looks like binary data, or is damaged: it is not text in UTF-8, UTF-16 or "
            "Windows-1252. Export it as a table from the program that made it."
        )
    return block if found.encoding == "utf_8" and not found.bom else str(found).encode()


@contextmanager
def _unpacked(source: PathLike) -> Iterator[IO[bytes]]:
    start = first_bytes(source)
    kind = next((name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None)
    with existing(source).open("rb") as file:
        if kind == "gzip" and start[10:] == _BGZF_START:  # each of its blocks is a whole gzip
            file.seek(max(0, file.seek(0, io.SEEK_END) - len(_BGZF_END)))
            if file.read() != _BGZF_END:
                raise InputError(f"{source} is cut short: it lacks BGZF's end marker.")
            file.seek(0)
        yield fsspec.compression.compr[kind](file, mode="rb")


@contextmanager
def _readable(source: PathLike) -> Iterator[None]:
    try:
        with reporting_damage(source, EOFError, zlib.error, LZMAError, BadZipFile):
            yield
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error}.") from error
