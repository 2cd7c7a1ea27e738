"""What to measure: intervals, ranges and gene names, from a file, a table or a list."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import UNBOUNDED, Interval, named_region
from relocus.core.read.cells import Table
from relocus.core.read.columns import Address
from relocus.core.read.genes import is_gff, read_genes
from relocus.core.read.grids import is_data, is_filled, whole_grids
from relocus.core.read.intervals import CHROM, START, intervals_at, place_columns
from relocus.core.read.records import Records
from relocus.core.read.regions import region_texts
from relocus.core.read.tables import EmptyError, HeadingError, Source, read_table

type Where = Source | Interval | tuple | Iterable | Mapping[str, Where]

_COLUMNS = {"target": np.int64, "name": str, "chrom": str, "start": np.int64, "end": np.int64}
_GENE_HEADINGS = (
    "(external |hgnc |mgi )?(gene )?symbol|(external )?gene ?names?",
    "genes?|names?",
    "(ensembl )?gene id|id",
)
_FILE = re.compile(
    r".*[/\\].*|.*\.(bed|txt|[tc]sv|g[tf]f3?|xlsx?|\w+peak|gz)(::.*)?", re.IGNORECASE
)
_NEXT_RANGE = re.compile(r",\s*(?=[^,:]+:)")  # not the commas that group digits


def read_targets(where: Where) -> Records:
    """Give a row for each part of each numbered ``target``, which has a ``name``.

    A part from 0 to `UNBOUNDED` has a word in ``chrom``, which names a gene or a whole
    chromosome.
    Each key of a mapping names one target, made of all that it holds.
    """
    found = _of_sets(where) if isinstance(where, Mapping) else _of_source(where)
    if found.rows.empty:
        raise InputError("There is nothing to measure. Give intervals, ranges or gene names.")
    return replace(found, rows=found.rows[list(_COLUMNS)].astype(_COLUMNS))


def _of_sets(sets: Mapping[str, Where]) -> Records:
    parts = [
        read_targets(members).rows.assign(target=number, name=str(name))
        for number, (name, members) in enumerate(sets.items())
    ]
    return Records("The list", pd.concat(parts) if parts else pd.DataFrame())


def _of_source(where: Where) -> Records:
    if isinstance(where, pd.DataFrame):
        has_labels = not pd.api.types.is_numeric_dtype(where.index)  # which may be the genes
        table = read_table(where.reset_index(allow_duplicates=True) if has_labels else where)
        return _of_table(table, Address(where))
    if isinstance(where, PathLike) or (isinstance(where, str) and _is_file(where)):
        return _of_file(Address.of(where))
    return _of_texts("The list", _texts(where))


def _is_file(text: str) -> bool:
    return bool(_FILE.fullmatch(text)) or Path(text.partition("::")[0]).is_file()


def _texts(where: Any) -> list[str]:
    is_one = isinstance(where, str | tuple) or hasattr(where, "chrom")
    if isinstance(where, Iterable) and not is_one:
        known = (each for each in where if not (np.isscalar(each) and pd.isna(each)))
        where = [int(each) if isinstance(each, int | float | np.number) else each for each in known]
    return [text.strip() for text in region_texts(where) if text.strip()]


def _of_texts(source: str, texts: Iterable[str], names: Iterable[str] | None = None) -> Records:
    texts = list(texts)
    rows = [
        (number, name, *part)
        for number, (text, name) in enumerate(zip(texts, names or texts, strict=True))
        for part in _parts(text)
    ]
    return Records(source, pd.DataFrame(rows, columns=list(_COLUMNS)))


def _parts(text: str) -> list[tuple[str, int, int]]:
    if not re.search(r":\s*\d[^-.\N{EN DASH}]*(\.\d|-|\.\.|\N{EN DASH})", text):
        return [(text, 0, UNBOUNDED)]
    ranges = map(named_region, _NEXT_RANGE.split(text))
    return [(each.chrom, each.start, each.end) for each in ranges]


def _of_file(address: Address) -> Records:
    assert not isinstance(address.source, pd.DataFrame)
    name, grid = whole_grids(address.source)[0]
    lines = [row for row in grid.to_numpy().tolist() if is_filled(row)]
    if not lines:
        raise EmptyError(f"{address} is empty, or has only comments. Check the step that wrote it.")
    if any(map(is_data, lines)):
        table = read_table(address.source)
        if is_gff(table):
            genes = read_genes(address.source)
            return replace(genes, rows=genes.rows.assign(target=np.arange(len(genes.rows))))
        if _has_places(table) or table.find("intervals"):
            return _of_table(table, address)
    try:
        heading = "|".join([*_GENE_HEADINGS, *filter(None, [re.escape(address.column.lower())])])
        return _of_table(read_table(address.source, heading), address)
    except HeadingError:
        if any(map(is_data, lines)):
            return _of_table(read_table(address.source), address)
        if all(len(row) > 2 and all(row[:3]) and not re.search("[,:]", row[0]) for row in lines):
            raise InputError(
                f"{address} has neither chrom, start and end, nor a column named gene. "
                "Give a BED, or one gene name or range on each line."
            ) from None
    return _of_texts(name, (text for row in lines for text in _listed_in(row)))


def _listed_in(row: list[str]) -> list[str]:
    """Read a line of a plain list: a range, names between commas, or a name with a remark."""
    first = next(filter(None, row))
    line = " ".join(row).strip()
    if ":" in first:
        return [line]
    return re.findall(r"[^,\s]+", line) if "," in first else [first]


def _has_places(table: Table) -> bool:
    """Tell intervals from a table of genes, whose second and third columns may be numbers too."""
    if table.find(CHROM) and table.find(START):
        return True
    if 0 in table.find(*_GENE_HEADINGS):
        return False
    return all(table.is_numeric(k) and table.is_whole(k) for k in (1, 2))


def _of_table(table: Table, address: Address) -> Records:
    """Read intervals if the table has them, and else its column of gene names."""
    if table.cells.empty:
        raise EmptyError(f"{address} has no rows. Check the step that made it.")
    chosen = address.chosen(table)
    named = [chosen] if chosen is not None else table.find(*_GENE_HEADINGS)
    if listed := table.find("intervals"):  # a table of regions, each of several intervals
        texts = table.texts(listed[0], "intervals")
        numbers = named or table.find("region")
        return _of_texts(table.name, texts, table.cells[numbers[0]].tolist() if numbers else None)
    if not _has_places(table):
        texts = table.cells[(named or [0])[0]]
        return _of_texts(table.name, texts[texts != ""])
    rows = intervals_at(table, *place_columns(table), least_width=0)
    rows["end"] = np.maximum(rows["end"], rows["start"] + 1)  # a point, such as a start site
    names = rows["chrom"] + ":" + rows["start"].astype(str) + "-" + rows["end"].astype(str)
    if named := named or (table.find("region") if table.header else [3]):
        names = names.where(table.is_blank(named[0]), np.asarray(table.categories(named[0])))
    rows = rows.assign(target=np.arange(len(rows)), name=names)
    return Records(table.name, rows, preamble=table.preamble)
