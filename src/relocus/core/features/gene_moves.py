"""A table of genes, each with its region and the move of its strongest locus."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.features.genes import in_core, strongest_first, touching, whole_genes
from relocus.core.model.analysis import Frame
from relocus.core.normalize.artefacts.affected import affected_loci

_TESTED = ["effect", "effect_low", "effect_high", "p", "q"]
_COLUMNS = {
    "gene": str,
    "id": str,
    "chrom": str,
    "start": int,
    "end": int,
    "region": "Int64",
    "in_core": bool,
    "other_regions": str,
    "in_background": bool,
    "locus": "Int64",
    "relocalization": float,
}


def gene_move_table(frames: Sequence[Frame]) -> pd.DataFrame:
    """Give a row per gene: those of each region, led by its core, then the rest along the genome.

    ``locus`` counts the loci of all frames. A gene is ``in_background`` if it could have been
    called: it touches a locus that is neither masked nor set aside for an artefact.
    """
    firsts = np.cumsum([0, *(len(frame.bins) for frame in frames)])
    parts = [
        _of_frame(frame, first)
        for frame, first in zip(frames, firsts, strict=False)
        if frame.annotations.genes is not None
    ]
    if not parts:
        return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    table = pd.concat(parts, ignore_index=True).astype(_COLUMNS)
    table = table.sort_values(["region", "place"], kind="stable", ignore_index=True)
    return table[[*_COLUMNS, *table.columns.drop([*_COLUMNS, "place"])]]


def _of_frame(frame: Frame, first_locus: int) -> pd.DataFrame:
    bins, membership = frame.bins, frame.membership
    genes = whole_genes(frame.annotations.genes)
    is_inside = (genes["end"] > bins.region.start) & (genes["start"] < bins.region.end)
    genes = genes[is_inside].reset_index(drop=True)
    gene, locus = strongest_first(frame, genes, np.arange(len(bins)))
    is_called = membership[locus] > 0
    moves = pd.DataFrame(
        {
            "region": np.where(is_called, membership[locus], np.nan),
            "place": np.where(is_called, np.arange(len(gene)), np.nan),
            "locus": first_locus + locus,
            "relocalization": frame.relocalization[locus],
        },
        gene,
    )
    is_set_aside = affected_loci(frame.contacts) if frame.contacts else np.zeros(len(bins), bool)
    if frame.test and frame.test.tests_loci:
        moves[_TESTED] = frame.test.loci[_TESTED].to_numpy()[locus]
        moves.loc[gene[is_set_aside[locus]], _TESTED] = np.nan
    table = genes.join(moves)
    toucher, touched = touching(bins.starts, bins.ends, genes)
    is_other = (membership[touched] > 0) & (
        membership[touched] != table["region"].to_numpy()[toucher]
    )
    others = pd.Series(membership[touched[is_other]]).groupby(toucher[is_other]).unique()
    table = table.assign(
        chrom=bins.chrom,
        in_core=table.index.isin(gene[in_core(frame)[locus]]),
        other_regions=[",".join(map(str, sorted(others.get(k, ())))) for k in table.index],
        in_background=table.index.isin(toucher[~is_set_aside[touched]]),
    )
    keys = ["name", "id", "start", "end"]
    for each in frame.annotations.gene_tables:
        names = {role: gene_table_column(each.name, title) for role, title in each.titles.items()}
        values = genes.merge(each.rows, "left", keys)[list(names)].rename(columns=names)
        table = table.join(values, suffixes=("", "_of_table"))
    return table.rename(columns={"name": "gene"})


def gene_table_column(table: str, title: str) -> str:
    """Name a column of a gene table, once it stands among others."""
    return f"{table}_{title}".replace(" ", "_")
