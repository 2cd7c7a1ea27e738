"""Join a table of genes to the genes that a result holds."""

from collections.abc import Sequence

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.features.genes import mean_of_genes, whole_genes
from relocus.core.model.analysis import Frame
from relocus.core.model.gene_tables import GeneTable
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.read.gene_keys import best_keys, plain_keys, respelled
from relocus.core.read.gene_tables import GeneRows


def joined_to_genes(
    frames: Sequence[Frame], name: str, rows: GeneRows, all_genes: pd.DataFrame | None
) -> tuple[list[GeneTable], tuple[LeftOut, ...]]:
    """Give each frame's part of a table, and the rows that no frame took.

    ``all_genes`` are those of the whole file, if it is at hand. They tell a gene of another
    chromosome from one that is not known.
    """
    if any(frame.annotations.genes is None for frame in frames):
        raise InputError(
            f"{rows.source} has no positions, so it needs genes to join. "
            "Add a BED with names, a GTF or a GFF3 as genes."
        )
    genes = [whole_genes(frame.annotations.genes) for frame in frames]
    loaded = pd.concat(genes)
    keys, field = best_keys(rows.keys, loaded)
    every_gene = all_genes if all_genes is not None and field in all_genes else loaded
    keys = respelled(keys, plain_keys(every_gene[field]))
    is_known = keys.isin(plain_keys(loaded[field])) & (keys != "")
    chroms = listed(dict.fromkeys(frame.bins.chrom for frame in frames), 5)
    if not is_known.any():
        raise _no_match(rows, loaded, chroms)

    omissions = Omissions(rows.source, "row")
    omissions.add_lines(keys.index[keys == ""], f"no {field} is given")
    unmatched = keys[~is_known & (keys != "")]
    where = f" on {chroms}"
    if every_gene is not loaded:
        is_elsewhere = unmatched.isin(plain_keys(every_gene[field]))
        omissions.add_names(unmatched[is_elsewhere], f"the result covers only {chroms}")
        unmatched, where = unmatched[~is_elsewhere], ""
    omissions.add_names(unmatched, f"no gene{where} has that {field}")

    matched = rows.numbers.assign(key=keys)[is_known]
    matched = matched.iloc[matched["value"].isna().to_numpy().argsort(kind="stable")]
    is_repeat = matched["key"].duplicated()
    omissions.add_names(matched["key"][is_repeat], "another row gives the same gene")
    matched = matched[~is_repeat].set_index("key")
    if (is_blank := matched["value"].isna()).all():
        title = rows.titles["value"]
        raise InputError(f"{rows.source} has no {title} for any gene on {chroms}. Check the table.")
    omissions.add_names(matched.index[is_blank], "the gene has no value")

    tables = []
    for frame, own in zip(frames, genes, strict=True):
        joined = own.assign(key=plain_keys(own[field])).join(matched, on="key", how="inner")
        joined = joined.drop(columns="key").sort_index(ignore_index=True)
        values = mean_of_genes(frame.bins, joined)
        tables.append(GeneTable(name, rows.source, joined, rows.titles, values))
    return tables, (*rows.left_out, *omissions.left_out)


def as_rows(parts: Sequence[GeneTable]) -> GeneRows:
    """Take back the rows of a table that was joined, so that they can join other genes."""
    rows = pd.concat(part.rows for part in parts).drop_duplicates(["name", "id"], ignore_index=True)
    titles = parts[0].titles
    return GeneRows(parts[0].source, rows[["name", "id"]], rows[list(titles)], titles)


def _no_match(rows: GeneRows, genes: pd.DataFrame, chroms: str) -> InputError:
    examples = listed(filter(None, rows.keys.iloc[:, 0].head(3)))
    ids = genes["id"][genes["id"] != ""]
    known = listed(genes["name"].head(3)) + (f", with ids like {ids.iloc[0]}" if len(ids) else "")
    remedy = "Check the species" if len(ids) else "For ids, give the genes as a GTF or a GFF3"
    return InputError(
        f"No row of {rows.source} names a gene on {chroms}. Its rows are named like {examples}, "
        f"and the genes like {known}. {remedy}."
    )
