"""Dosages from a VCF or a table, a block of variants at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relocus.core.base.assemblies import agreed_assembly, measured_assembly, named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.names import column_names
from relocus.core.base.paths import PathLike
from relocus.core.base.words import counted
from relocus.core.model.genotypes import Calls
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import TEXT, whole_numbers
from relocus.core.read.grids import as_grid, block_cells, is_workbook
from relocus.core.read.intervals import CHROM, END, START
from relocus.core.read.tables import HeadingError, Source, read_table
from relocus.core.read.text import text_blocks

_VCF_START = b"##fileformat=VCF"
_POSITION = r"(snp |variant )?(pos|position)( .*)?|bp"
_NAME = r"(variant|snp|rs|marker) ?(id|name)?|id|name"
_COUNTED = "counted( allele)?|effect allele|a1"
_ALTERNATIVE = "alt(ernative)?( allele)?"
_FIELDS = ["chrom", "position", "name", "reference", "alt", "quality", "filter", "info", "format"]
_WANTED = (
    "a row for each variant, with the columns chrom, position (from 1; or start and end as in BED) "
    "and one of dosages for each individual"
)
# Imputation servers put in FILTER how a variant was found, which is no failure.
_PASSING = frozenset(("PASS", ".", "GENOTYPED", "GENOTYPED_ONLY", "TYPED", "TYPED_ONLY", "IMPUTED"))
_STATING_ASSEMBLY = ("##reference", "##contig", "##assembly")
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
    return not is_workbook(path) and next(text_blocks(path), b"").startswith(_VCF_START)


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
    blocks = text_blocks(path)
    lines, rest = _header(blocks, path)
    *meta, titles = lines
    names = titles.rstrip().split("\t" if titles.startswith("#CHROM\t") else None)
    samples = names[len(_FIELDS) :]
    columns = _individual_columns(samples, individuals, path, exact=True)
    unlisted = np.delete(samples, columns)
    omissions.add_names(unlisted, "the sheet does not list them", kind="individual")
    lengths = _contig_lengths(meta)
    assembly = agreed_assembly(text for text in meta if text.startswith(_STATING_ASSEMBLY))
    line = len(lines) + 1
    for block in filter(None, chain([rest], blocks)):
        cells = block_cells(block, "\t", str(path))
        records = _records(cells, len(names), path, line)
        line += len(cells)
        if records.empty:
            continue
        calls = cells.select([len(_FIELDS) + k for k in columns])
        if parts := list(_variants(records, calls, path, omissions)):
            sites = pd.concat(sites for sites, _ in parts)
            order = np.argsort(sites.index, kind="stable")
            dosages = np.vstack([dosages for _, dosages in parts])[order]
            sites = sites.iloc[order].reset_index(drop=True)
            yield Calls(sites, dosages, lengths, assembly, omissions)


def _invalid(path: PathLike, line: int, reason: str) -> InputError:
    return InputError(f"{path} is not valid VCF, near line {line}: {reason[:200]}.")


def _header(blocks: Iterator[bytes], path: PathLike) -> tuple[list[str], bytes]:
    """Read a VCF's lines up to the names of its columns, and give the rest of that block."""
    lines: list[str] = []
    for block in map(BytesIO, blocks):
        for line in block:
            lines.append(line.decode())
            if line.startswith(b"#CHROM"):
                return lines, block.read()
            if line.strip() and not line.startswith(b"##"):
                raise _invalid(path, len(lines), "expected the line that starts with #CHROM")
    raise _invalid(path, len(lines) + 1, "expected the line that starts with #CHROM")


def _contig_lengths(meta: list[str]) -> dict[str, int]:
    lengths = {contig[1]: int(contig[2]) for contig in map(_CONTIG.match, meta) if contig}
    if any(text.startswith("##source=PLINK") for text in meta):
        # Where PLINK does not know a length, it ends the contig after its last variant.
        return {chrom: size for chrom, size in lengths.items() if measured_assembly(chrom, size)}
    return lengths


def _records(cells: pa.Table, width: int, path: PathLike, line: int) -> pd.DataFrame:
    """Give the fields before the samples, by their lines, with each one's ``row`` in ``cells``."""
    grid = as_grid([*cells.columns[: len(_FIELDS)], *cells.columns[width - 1 :]], line)
    filled = grid != ""
    is_record = filled.any(axis=1)
    ends = filled.iloc[:, len(_FIELDS) :]
    is_whole = (ends.sum(axis=1) == 1) & ends.get(len(_FIELDS), False)
    if (wrong := is_record & ~is_whole).any():
        raise _invalid(path, wrong.idxmax(), f"it does not have the header's {width} fields")
    records = grid.reindex(columns=range(len(_FIELDS))).set_axis(_FIELDS, axis=1)
    records = records.assign(row=np.arange(len(grid)))[is_record]
    positions = whole_numbers(records["position"])
    if not (is_position := positions >= 0).all():
        wrong = records["position"][~is_position]
        raise _invalid(path, wrong.index[0], f"{wrong.iloc[0]} is no position")
    return records.assign(place=positions.astype(np.int64))


def _why_skipped(filters: str, n_alleles: int, keys: list[str]) -> str:
    if failed := sorted(set(filters.split(";")) - _PASSING):
        return f"FILTER says {';'.join(failed)}"
    if not n_alleles:
        return "there is no alternative allele"
    return "" if "GT" in keys or "DS" in keys else "there is neither GT nor DS"


def _variants(
    records: pd.DataFrame, calls: pa.Table, path: PathLike, omissions: Omissions
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Yield sites and dosages, for each alternative allele of each group of like records."""
    counts = (records["alt"].str.count(",") + 1) * (records["alt"] != ".")
    groups = records.groupby(["filter", counts, "format"], sort=False)
    for (filters, n_alleles, layout), rows in groups:
        keys = layout.split(":")
        is_named = rows["name"] != "."
        places = rows["chrom"] + ":" + rows["position"]
        if reason := _why_skipped(filters, n_alleles, keys):
            omissions.add_names(rows["name"].where(is_named, places), reason, kind="record")
            continue
        field = "GT" if "GT" in keys else "DS"
        own = calls if len(rows) == len(calls) else calls.take(rows["row"].to_numpy())
        codes, texts = _distinct_calls(own, keys, field)
        stems = rows["name"].where(is_named, places + ":" + rows["reference"])
        for allele in range(1, n_alleles + 1):
            letters = rows["alt"].str.split(",").str[allele - 1] if n_alleles > 1 else rows["alt"]
            names = stems.where(is_named & (n_alleles == 1), stems + ":" + letters)
            sites = {"chrom": rows["chrom"], "position": rows["place"], "variant": names}
            dosages = np.empty(len(texts))
            for k, text in enumerate(texts):
                try:
                    dosages[k] = _dosage(field, allele, text)
                except (ValueError, IndexError) as error:
                    line = rows.index[(codes == k).any(axis=1)][0]
                    raise _invalid(path, line, str(error)) from error
            yield pd.DataFrame(sites | {"allele": letters}), dosages[codes]


def _distinct_calls(calls: pa.Table, keys: list[str], field: str) -> tuple[np.ndarray, list[str]]:
    """Give each call's place among the distinct texts of ``field``, which are few."""
    texts = pa.chunked_array(chunk for column in calls.columns for chunk in column.chunks)
    if len(keys) > 1:
        at = keys.index(field)
        if at:  # trailing fields may be left out
            texts = pa.array(pd.Series(texts, dtype=TEXT) + ":." * at)
        texts = pc.list_element(pc.split_pattern(texts, ":", max_splits=at + 1), at)
    coded = pa.chunked_array(texts).dictionary_encode().combine_chunks()
    return coded.indices.to_numpy().reshape(-1, len(calls)).T, coded.dictionary.to_pylist()


def _dosage(field: str, allele: int, text: str) -> float:
    parts = re.split(r"[/|,]", text.lstrip("/|"))
    if "." in parts:
        return np.nan
    if field == "GT":  # one copy of a haploid call counts as two
        return 2 * [int(part) for part in parts].count(allele) / len(parts)
    if not 0 <= (dosage := float(parts[allele - 1])) <= 2.001:
        raise ValueError(f"the dosage {text} is not from 0 to 2")
    return dosage
