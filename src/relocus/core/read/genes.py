"""Genes from a GTF, a GFF3, or a BED or other table with names."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import TEXT, Table
from relocus.core.read.columns import Address
from relocus.core.read.intervals import (
    is_strand,
    measured,
    place_columns,
    require_positions,
    require_rows,
    sound_intervals,
)
from relocus.core.read.records import Records, joined
from relocus.core.read.tables import Source, table_blocks

_TYPE, _ATTRIBUTES = 2, 8
_GENE = "(.*_)?(pseudo)?gene"
_TRANSCRIPT = ".*(rna|transcript|gene_segment)"
_PART = "(pseudogenic_)?exon|cds"
_SEQUENCE = "chromosome|region|scaffold|supercontig|contig"
_NAME_KEYS = "gene_name", "gene_symbol", "Name", "gene", "gene_id", "ID", "Parent", "transcript_id"
_NAME_HEADINGS = (
    "(external |associated )?gene ?name|(gene ?|hgnc |mgi )?symbol|name2",
    "gene|name|gene id",
    "ensembl gene id|gene stable id",
)
_ID_HEADING = "(ensembl )?gene (stable )?id( version)?|entrez ?(gene)? ?(id)?"
_SEQUENCE_REGION = re.compile(r"(?m)^##sequence-region\s+(\S+)\s+1\s+(\d{1,15})\b")
_NAMELESS = "no name is given"


def read_genes(source: Source, *, with_ids: bool = False) -> Records:
    """Read ``chrom start end name``. Genes of one name stay apart.

    ``with_ids`` adds the ``id`` that a GTF, a GFF3 or a table's header gives besides the name.
    """
    genes = _named_genes(source)
    rows = genes.rows
    ids = rows["id"].fillna("").mask(rows["id"] == rows["name"], "")
    has_ids = with_ids and (ids != "").any()
    return replace(genes, rows=rows.assign(id=ids) if has_ids else rows.drop(columns="id"))


def _named_genes(source: Source) -> Records:
    address = Address.of(source)
    blocks = table_blocks(address.source)
    first = next(blocks)
    if is_gff(first):
        return gff_genes(chain([first], blocks), address)
    columns = place_columns(first)
    require_positions(first, columns[1:], "chrom, start, end and name")
    name = _name_column(first, address, columns)
    ids = first.find(_ID_HEADING)
    omissions = Omissions(str(address), "gene")
    parts = []
    for block in chain([first], blocks):
        rows, table = sound_intervals(block, columns, omissions)
        named = ~table.categories(name).isin(["", "."])
        omissions.add_lines(rows.index[~named], _NAMELESS)
        table = table.only(named)
        own_ids = np.asarray(table.categories(ids[0])) if ids else ""
        parts.append(rows[named].assign(name=table.texts(name, "a name"), id=own_ids))
    genes = joined(parts)
    require_rows(genes, omissions)
    repeats = genes.duplicated()
    omissions.add(
        repeats.sum(), "an earlier row has the same name and place", genes["name"][repeats].unique()
    )
    return Records(str(address), genes[~repeats], omissions.left_out, preamble=first.preamble)


def _name_column(table: Table, address: Address, places: list[int]) -> int:
    if (chosen := address.chosen(table)) is not None:
        return chosen
    named = table.find(*_NAME_HEADINGS)
    no_names = places + table.find("strand|score|(gene |transcript )?(bio)?type")
    others = [k for k in measured(table, list(table.cells)) if k not in no_names]
    if table.header and not named and len(others) > 1:
        raise address.ambiguity(table, "name", others)
    if not (named := named or others or table.find("id")):
        table.lacks("a fourth column, with each gene's name")
    return named[0]


def is_gff(table: Table) -> bool:
    """Tell a GTF or a GFF3 by its nine columns, whether or not they have been given names."""
    if table.cells.shape[1] < 9 or table.is_numeric(_TYPE) or not is_strand(table, 6):
        return False
    return table.is_numeric(3) and table.is_numeric(4)


def gff_genes(blocks: Iterable[Table], address: Address) -> Records:
    """Read the genes of a GTF or a GFF3. One without a row of its own is made from its parts.

    The address may choose the attribute that names them.
    """
    omissions = Omissions(str(address), "gene")
    keys = (re.escape(address.column),) if address.column else _NAME_KEYS
    parts = []
    lengths: dict[str, int] = {}
    aliases: dict[str, str] = {}
    for block in blocks:
        in_fasta = np.logical_or.accumulate(block.cells[0].str.startswith(">").to_numpy())
        features = block.only(~in_fasta) if in_fasta.any() else block
        rows, table = sound_intervals(features, [0, 3, 4], omissions, closed=True)
        rows = rows.assign(
            type=table.categories(_TYPE), attributes=table.cells.get(_ATTRIBUTES, "")
        ).astype({"attributes": TEXT})
        for row in rows[_has_type(rows, "chromosome|region") & (rows["start"] == 0)].itertuples():
            whole = "genome=chromosome" in row.attributes
            if whole or row.type == "chromosome":
                lengths[row.chrom] = row.end
            if whole and (name := re.search(r"\bchromosome=([^;]+)", row.attributes)):
                aliases[name[1]] = row.chrom
        parts.append(_units(rows, keys, omissions))
        if in_fasta.any():
            break
    genes = _genes_of(joined(parts))
    nameless = genes["name"].isna()
    omissions.add_lines(genes.index[nameless], _NAMELESS)
    genes = genes[~nameless]
    require_rows(genes, omissions)
    lengths |= {name: int(end) for name, end in _SEQUENCE_REGION.findall(block.preamble)}
    genes = genes.assign(name=genes["name"].map(unquote))
    return Records(str(address), genes, omissions.left_out, lengths, block.preamble, aliases)


def _has_type(rows: pd.DataFrame, pattern: str) -> pd.Series:
    types = rows["type"]
    return types.isin([each for each in types.unique() if re.fullmatch(pattern, each.lower())])


def _units(rows: pd.DataFrame, keys: Iterable[str], omissions: Omissions) -> pd.DataFrame:
    """Reduce a block to its genes, its transcripts, and the span of each transcript's exons."""
    wanted = _has_type(rows, f"{_GENE}|{_TRANSCRIPT}|{_PART}")
    others = rows[~wanted & ~_has_type(rows, _SEQUENCE)]
    others = others[~others["attributes"].str.contains("Parent=|gene_id")]
    examples = (f"{row.type} on line {row.Index}" for row in others.itertuples())
    omissions.add(len(others), "the type is no gene nor part of one", examples, kind="feature")
    rows = rows[wanted]
    is_part = _has_type(rows, _PART)
    unit = _attribute(rows["attributes"][is_part], "Parent|transcript_id", "gene_id")
    units = _spanning(rows.assign(unit=unit).fillna({"unit": rows.index.to_series().astype(TEXT)}))
    texts, is_gene = units["attributes"], _has_type(units, _GENE)
    own = _attribute(texts[~is_part[units.index]], "ID")
    parent = _attribute(texts[~is_gene], "Parent")
    gene = _attribute(texts, "gene_id", "Parent|transcript_id")
    gene = gene.mask(is_gene & texts.str.contains("Parent=")).fillna(units["unit"])
    return units[["chrom", "start", "end", "unit"]].assign(
        id=own,
        parent=parent,
        gene=gene,
        name=_attribute(texts, *keys),
        gene_id=_attribute(texts, "gene_id").fillna(own.where(is_gene)),
        is_gene=is_gene,
    )


def _spanning(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the first row of each unit, and widen it to span them all."""
    groups = rows.groupby(["chrom", "unit"], sort=False)
    spans = {"start": groups["start"].transform("min"), "end": groups["end"].transform("max")}
    return rows.assign(**spans)[groups.cumcount() == 0]


def _attribute(attributes: pd.Series, *keys: str) -> pd.Series:
    """Give each row's value for the first key that it has, as ``key "x"`` or ``key=x``, or NaN."""
    found = pd.Series(np.nan, attributes.index, TEXT)
    for key in keys:
        if len(texts := attributes[found.isna()]):
            pattern = rf'(?:^|;) *(?:{key})(?: +|=)(?P<value>"[^"]+"|"?[^";]+)'
            values = pc.struct_field(pc.extract_regex(pa.array(texts), pattern), 0)
            values = pc.ascii_trim(values, '"')
            found = found.fillna(pd.Series(pd.array(values, TEXT), texts.index))
    return found


def _genes_of(units: pd.DataFrame) -> pd.DataFrame:
    """Drop the units whose parent is in the file, and join those of one gene that overlap."""
    units = _spanning(units)  # a transcript may lie in two blocks
    parents = units["parent"].str.replace(",.*", "", regex=True)
    units = units[~parents.isin(units["id"].dropna())]
    units = units.sort_values(["chrom", "gene", "start"]).reset_index(names="line")
    keys = [units["chrom"], units["gene"]]
    reach = units["end"].groupby(keys).cummax().groupby(keys).shift()
    units["copy"] = (~(units["start"] < reach)).cumsum()
    # A gene's own row has the best name.
    copies = units.sort_values("is_gene", ascending=False, kind="stable").groupby("copy")
    spans = {"line": "min", "chrom": "first", "start": "min", "end": "max", "name": "first"}
    genes = copies.agg(spans).assign(id=copies["gene_id"].first())
    return genes.set_index("line").sort_index()
