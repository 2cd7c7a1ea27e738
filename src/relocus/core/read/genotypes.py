"""Dosages from a VCF or a table, a few thousand variants at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, islice

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly, named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import UNBOUNDED, listed
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike
from relocus.core.base.words import counted
from relocus.core.model.genotypes import Calls
from relocus.core.model.omissions import Omissions
from relocus.core.read.grids import is_workbook
from relocus.core.read.intervals import CHROM, END, START
from relocus.core.read.tables import HeadingError, Source, read_table
from relocus.core.read.text import opened

_CHUNK = 4096
_VCF_START = "##fileformat=VCF"
_POSITION = r"(snp |variant )?(pos|position)( .*)?|bp"
_NAME = r"(variant|snp|rs|marker) ?(id|name)?|id|name"
_COUNTED = "counted( allele)?|effect allele|a1"
_ALTERNATIVE = "alt(ernative)?( allele)?"
_COLUMNS = ["chrom", "position", "variant", "allele"]
_FIXED_FIELDS = 9  # before the samples
_WANTED = (
    "a row for each variant, with the columns chrom, position (from 1; or start and end as in BED) "
    "and one of dosages for each individual"
)
# Imputation servers put in FILTER how a variant was found, which is no failure.
_PASSING = frozenset(("PASS", ".", "GENOTYPED", "GENOTYPED_ONLY", "TYPED", "TYPED_ONLY", "IMPUTED"))
_CONTIG = re.compile(r'##contig=<(?=(?:.*,)? *ID="?([^,">]+))(?:.*,)? *length="?(\d+)')


def read_genotypes(source: Source, individuals: Sequence[str]) -> Iterator[Calls]:
    """Read the dosages of ``individuals`` from a VCF or a table, in chunks.

    The first chunk is read at once, so that a wrong file is refused before any work.
    """
    name = "" if isinstance(source, pd.DataFrame) else str(source).lower()
    if re.search(r"\.(bcf|pgen|bgen|ped|raw|bim|fam|pvar)(\.gz)?$", name):
        raise InputError(f"Cannot read {source}. Convert it to VCF, or give {_WANTED}.")
    omissions = Omissions(str(source) if name else "the genotypes", "variant")
    if name and (re.search(r"\.vcf(\.b?gz)?$", name) or _starts_as_vcf(source)):
        chunks = _read_vcf(source, individuals, omissions)
    else:
        chunks = _read_dosage_table(source, individuals, omissions)
    if (first := next(chunks, None)) is None:
        reasons = "".join(
            f" It has {counted(each.count, 'record')} where {each.reason}."
            for each in omissions.left_out
            if each.kind == "record"
        )
        raise InputError(f"{source} holds no variant that can be used.{reasons}")
    return chain([first], chunks)


def _starts_as_vcf(path: PathLike) -> bool:
    if is_workbook(path):
        return False
    with opened(path) as file:
        return file.read(len(_VCF_START)) == _VCF_START


def _individual_columns(
    names: Sequence[str], individuals: Sequence[str], where: PathLike, *, exact: bool
) -> list[int]:
    """Find each individual's column among ``names``, also behind the family that PLINK adds."""
    places = defaultdict(list)
    for k, name in enumerate(names):
        places[name].append(k)
    columns: dict[int, str] = {}
    for individual in individuals:
        spellings = individual, f"{individual}_{individual}", f"0_{individual}"
        keys = spellings if exact else column_names(spellings)
        found = next((places[key] for key in keys if key in places), None)
        if found is None:
            raise InputError(
                f"{where} has no genotypes for {individual}. Its columns must be named as the "
                f"sheet's individuals are; it has {listed(names, 12) or 'none'}."
            )
        if len(found) > 1 or found[0] in columns:
            raise InputError(f"{where}: more than one name reads as {individual}. Rename one.")
        columns[found[0]] = individual
    return list(columns)


def _read_dosage_table(
    source: Source, individuals: Sequence[str], omissions: Omissions
) -> Iterator[Calls]:
    try:
        table = read_table(source, f"chrom|{CHROM}")
    except HeadingError as error:
        raise InputError(f"{error} Give a VCF, or {_WANTED}.") from error
    if not table.find(CHROM):
        table.lacks(_WANTED)
    columns = _individual_columns(table.header, individuals, table.name, exact=False)
    patterns = CHROM, _POSITION, START, END, _NAME, _COUNTED, _ALTERNATIVE, "ref|a2|c m"
    found = [[k for k in table.find(pattern) if k not in columns] for pattern in patterns]
    chrom, position, start, end, name, counted_allele, alternative, _ = found
    if not chrom or not (position or (start and end)):
        table.lacks(_WANTED)
    used = {*columns, *chain.from_iterable(found)}
    others = [title for k, title in enumerate(table.header) if title and k not in used]
    omissions.add_names(others, "the sheet has no such individual", kind="column")
    position_column = position[0] if position else start[0]
    positions = table.positions(position_column, "a position")
    if not position:  # BED counts from 0
        positions += 1
    sites = pd.DataFrame({"chrom": table.texts(chrom[0], "a chromosome"), "position": positions})
    is_unplaced = (sites["chrom"] == "0").to_numpy()  # as PLINK writes it
    table.require((positions > 0) | is_unplaced, "a position that counts from 1", position_column)
    sites["variant"] = sites["chrom"] + ":" + sites["position"].astype(str)
    if name:
        given = table.cells[name[0]].str.split().str.join(" ").to_numpy(object)
        sites["variant"] = sites["variant"].where(table.is_blank(name[0]), given)
    dosages = np.column_stack([table.numbers(k, "a dosage from 0 to 2") for k in columns])
    for k, values in zip(columns, dosages.T, strict=True):
        out_of_range = np.abs(values - 1) > 1.001
        table.require(~out_of_range, "a dosage from 0 to 2, or an empty cell", k)
    alleles = (
        table.cells.reindex(columns=[*alternative, *counted_allele]).replace("", ".").to_numpy()
    )
    sites["allele"] = alleles[:, 0] if alleles.size else "."
    if alternative and counted_allele:  # PLINK's .traw counts the allele that is not ALT
        dosages = np.where(alleles[:, :1] == alleles[:, -1:], dosages, 2 - dosages)
    assembly = named_assembly(table.header[position_column])
    yield Calls(sites=sites, dosages=dosages, lengths={}, assembly=assembly, omissions=omissions)


def _read_vcf(path: PathLike, individuals: Sequence[str], omissions: Omissions) -> Iterator[Calls]:
    """Read a VCF in chunks, splitting each line only as far as the last individual asked for."""
    line = 1

    def lines() -> Iterator[str]:
        nonlocal line
        for line, text in enumerate(file, 1):  # noqa: B007
            if text := text.rstrip():
                yield text

    try:
        with opened(path) as file:
            texts = lines()
            meta, names = _header(texts)
            lengths = _contig_lengths(meta)
            assembly = _assembly(meta)
            samples = names[_FIXED_FIELDS:]
            columns = _individual_columns(samples, individuals, path, exact=True)
            omissions.add_names(
                np.delete(samples, columns), "the sheet does not list them", kind="individual"
            )
            rows = _variants(texts, len(names), [_FIXED_FIELDS + k for k in columns], omissions)
            while chunk := list(islice(rows, _CHUNK)):
                *sites, dosages = zip(*chunk, strict=True)
                table = pd.DataFrame(dict(zip(_COLUMNS, sites, strict=True)))
                yield Calls(table, np.array(dosages), lengths, assembly, omissions)
    except InputError:
        raise
    except (ValueError, IndexError) as error:
        reason = str(error)[:200].rstrip(".")
        raise InputError(f"{path} is not valid VCF, near line {line}: {reason}.") from error


def _header(lines: Iterator[str]) -> tuple[list[str], list[str]]:
    """Read a VCF's lines of metadata, and the names of its columns."""
    meta: list[str] = []
    for text in lines:
        if text.startswith("#CHROM"):
            return meta, text.split("\t" if text.startswith("#CHROM\t") else None)
        if not text.startswith("##"):
            break
        meta.append(text)
    raise ValueError("expected the line that starts with #CHROM")


def _contig_lengths(meta: list[str]) -> dict[str, int]:
    lengths = {contig[1]: int(contig[2]) for contig in map(_CONTIG.match, meta) if contig}
    if any(text.startswith("##source=PLINK") for text in meta):
        # Where PLINK does not know a length, it ends the contig after its last variant.
        return {chrom: size for chrom, size in lengths.items() if measured_assembly(chrom, size)}
    return lengths


def _assembly(meta: list[str]) -> str:
    """Name the assembly that the metadata agree on, or give ""."""
    stating = [text for text in meta if text.startswith(("##reference", "##contig", "##assembly"))]
    names = set(map(named_assembly, stating)) - {""}
    return names.pop() if len(names) == 1 else ""


def _why_skipped(filters: str, alternatives: str, keys: list[str]) -> str:
    if failed := sorted(set(filters.split(";")) - _PASSING):
        return f"FILTER says {';'.join(failed)}"
    if alternatives == ".":
        return "there is no alternative allele"
    return "" if "GT" in keys or "DS" in keys else "there is neither GT nor DS"


def _variants(
    lines: Iterator[str], width: int, columns: list[int], omissions: Omissions
) -> Iterator[tuple[str, int, str, str, list[float]]]:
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
        if not 0 <= (place := int(position)) < UNBOUNDED:
            raise ValueError(f"{position} is no position")
        keys = layout.split(":")
        if reason := _why_skipped(filters, alternatives, keys):
            omissions.add_names(
                [f"{chrom}:{place}" if name == "." else name], reason, kind="record"
            )
            continue
        field = "GT" if "GT" in keys else "DS"
        at = keys.index(field)
        calls = [cells[k] for k in columns]
        if len(keys) > 1:  # trailing fields may be left out
            calls = [(call + ":." * at).split(":", at + 1)[at] for call in calls]
        alleles = alternatives.split(",")
        stem = f"{chrom}:{place}:{reference}" if name == "." else name
        for number, letters in enumerate(alleles, 1):
            variant = f"{stem}:{letters}" if name == "." or len(alleles) > 1 else stem
            yield chrom, place, variant, letters, list(map(decoder(field, number), calls))


def _dosage(field: str, allele: int, text: str) -> float:
    parts = re.split(r"[/|,]", text.lstrip("/|"))
    if "." in parts:
        return np.nan
    if field == "GT":  # one copy of a haploid call counts as two
        return 2 * [int(part) for part in parts].count(allele) / len(parts)
    if not 0 <= (dosage := float(parts[allele - 1])) <= 2.001:
        raise ValueError(f"the dosage {text} is not from 0 to 2")
    return dosage
