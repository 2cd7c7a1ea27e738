"""Dosages from a VCF or a table, a few thousand variants at a time."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain, islice
from typing import IO

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.genotypes import Calls
from relocus.core.read.intervals import CHROM, END, START
from relocus.core.read.tables import Source, read_table

_CHUNK = 4096
_VCF_START = "##fileformat=VCF"
_POSITION = r"(snp |variant )?(pos|position)( .*)?|bp"
_NAME = r"(variant|snp|rs|marker) ?(id|name)?|id|name"
_COLUMNS = ["chrom", "position", "variant"]
_FIXED_FIELDS = 9  # before the samples
_CONTIG = re.compile(r'##contig=<(?=(?:.*,)? *ID="?([^,">]+))(?:.*,)? *length="?(\d+)')


def read_genotypes(source: Source, individuals: Sequence[str]) -> Iterator[Calls]:
    """Read the dosages of ``individuals`` from a VCF or a table, in chunks.

    The first chunk is read at once, so that a wrong file is refused before any work.
    """
    name = "" if isinstance(source, pd.DataFrame) else str(source).lower()
    if name.endswith((".bcf", ".pgen", ".bgen")):
        raise InputError(f"Cannot read {source}. Convert it to VCF.")
    if name and (re.search(r"\.vcf(\.b?gz)?$", name) or _starts_as_vcf(source)):
        chunks = _read_vcf(source, individuals)
    else:
        chunks = _read_dosage_table(source, individuals)
    if (first := next(chunks, None)) is None:
        raise InputError(f"{source} holds no variant that passed its filters and has genotypes.")
    return chain([first], chunks)


def _opened(path: PathLike) -> IO[str]:
    found = existing(path)
    with found.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b" or str(path).lower().endswith("gz")
    if packed:
        return gzip.open(found, "rt", encoding="utf-8-sig", errors="replace")
    return found.open(encoding="utf-8-sig", errors="replace")


def _starts_as_vcf(path: PathLike) -> bool:
    """Tell whether a file starts as a VCF does. If it cannot be read, its reader will say why."""
    with suppress(OSError, EOFError, zlib.error), _opened(path) as file:
        return file.read(len(_VCF_START)) == _VCF_START
    return False


def _individual_columns(
    names: Sequence[str], keys: Sequence[str], individuals: Sequence[str], where: PathLike
) -> list[int]:
    """Find each individual's column among ``names``, in which it is spelled as in ``keys``."""
    for key, individual in zip(keys, individuals, strict=True):
        if key not in names:
            raise InputError(
                f"{where} has no genotypes for {individual}. Its columns must be named as the "
                f"sheet's individuals are; it has {listed(names, 12) or 'none'}."
            )
        if names.count(key) > 1 or keys.count(key) > 1:
            raise InputError(f"{where}: more than one name reads as {individual}. Rename one.")
    return [names.index(key) for key in keys]


def _read_dosage_table(source: Source, individuals: Sequence[str]) -> Iterator[Calls]:
    table = read_table(source, f"chrom|{CHROM}")
    columns = _individual_columns(table.header, column_names(individuals), individuals, table.name)
    chrom, position, start, end, name = (
        [k for k in table.find(pattern) if k not in columns]
        for pattern in (CHROM, _POSITION, START, END, _NAME)
    )
    if not chrom or not (position or (start and end)):
        table.lacks("the columns chrom and position (from 1), or chrom, start and end as in BED")
    position_column = position[0] if position else start[0]
    positions = table.positions(position_column, "a position")
    if not position:  # BED counts from 0
        positions += 1
    table.require(positions > 0, "a position that counts from 1", position_column)
    sites = pd.DataFrame({"chrom": table.texts(chrom[0], "a chromosome"), "position": positions})
    sites["variant"] = sites["chrom"] + ":" + sites["position"].astype(str)
    if name:
        given = table.cells[name[0]].str.split().str.join(" ").to_numpy(object)
        sites["variant"] = sites["variant"].where(table.is_blank(name[0]), given)
    dosages = np.column_stack([table.numbers(k, "a dosage from 0 to 2") for k in columns])
    for k, values in zip(columns, dosages.T, strict=True):
        out_of_range = np.abs(values - 1) > 1.001
        table.require(~out_of_range, "a dosage from 0 to 2, or an empty cell", k)
    yield Calls(sites=sites, dosages=dosages, lengths={})


def _read_vcf(path: PathLike, individuals: Sequence[str]) -> Iterator[Calls]:
    """Read a VCF in chunks, splitting each line only as far as the last individual asked for."""
    line = 1

    def lines() -> Iterator[str]:
        nonlocal line
        for line, text in enumerate(file, 1):  # noqa: B007
            if text := text.rstrip():
                yield text

    try:
        with _opened(path) as file:
            texts = lines()
            names, lengths = _header(texts)
            columns = _individual_columns(names[_FIXED_FIELDS:], individuals, individuals, path)
            rows = _variants(texts, len(names), [_FIXED_FIELDS + k for k in columns])
            while chunk := list(islice(rows, _CHUNK)):
                *sites, dosages = zip(*chunk, strict=True)
                table = pd.DataFrame(dict(zip(_COLUMNS, sites, strict=True)))
                yield Calls(table, np.array(dosages), lengths)
    except InputError:
        raise
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    except (ValueError, IndexError) as error:
        reason = str(error)[:200].rstrip(".")
        raise InputError(f"{path} is not valid VCF, near line {line}: {reason}.") from error


def _header(lines: Iterator[str]) -> tuple[list[str], dict[str, int]]:
    """Read the names of a VCF's columns, and the lengths of its chromosomes."""
    lengths: dict[str, int] = {}
    for text in lines:
        if text.startswith("#CHROM"):
            return text.split("\t" if text.startswith("#CHROM\t") else None), lengths
        if not text.startswith("##"):
            break
        if contig := _CONTIG.match(text):
            lengths[contig[1]] = int(contig[2])
    raise ValueError("expected the line that starts with #CHROM")


def _variants(
    lines: Iterator[str], width: int, columns: list[int]
) -> Iterator[tuple[str, int, str, list[float]]]:
    """Yield a variant for each alternative allele, with dosages from GT or else from DS."""
    last = max(columns)
    # Few calls are distinct, so each is decoded once.
    decoder = cache(lambda field, allele: lru_cache(2**14)(partial(_dosage, field, allele)))
    for text in lines:
        if (count := text.count("\t") + 1) != width:
            raise ValueError(f"it has {count} fields, and the header {width}")
        cells = text.split("\t", last + 1)
        fixed = cells[:_FIXED_FIELDS]
        chrom, position, name, reference, alternatives, _, filters, _, layout = fixed
        place = int(position)
        keys = layout.split(":")
        field = "GT" if "GT" in keys else "DS"
        if field not in keys or filters not in ("PASS", ".") or alternatives == ".":
            continue
        at = keys.index(field)
        calls = [cells[k] for k in columns]
        if len(keys) > 1:  # trailing fields may be left out
            calls = [(call + ":." * at).split(":", at + 1)[at] for call in calls]
        alleles = alternatives.split(",")
        stem = f"{chrom}:{place}:{reference}" if name == "." else name
        for number, letters in enumerate(alleles, 1):
            variant = f"{stem}:{letters}" if name == "." or len(alleles) > 1 else stem
            yield chrom, place, variant, list(map(decoder(field, number), calls))


def _dosage(field: str, allele: int, text: str) -> float:
    parts = re.split(r"[/|,]", text.lstrip("/|"))
    if "." in parts:
        return np.nan
    if field == "GT":  # one copy of a haploid call counts as two
        return 2 * [int(part) for part in parts].count(allele) / len(parts)
    if not 0 <= (dosage := float(parts[allele - 1])) <= 2.001:
        raise ValueError(f"the dosage {text} is not from 0 to 2")
    return dosage
