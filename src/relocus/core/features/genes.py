"""Lay genes on the loci: which touch a set of loci, in which order, and with which values."""

import numpy as np
import pandas as pd

from relocus.core.model.analysis import Frame
from relocus.core.model.bins import Bins


def whole_genes(transcripts: pd.DataFrame) -> pd.DataFrame:
    """Join the overlapping rows of one gene, and give ``name id start end`` along the chromosome.

    The ``id`` is empty where it is not known.
    """
    ordered = transcripts.assign(id=transcripts.get("id", "")).sort_values(["name", "id", "start"])
    keys = [ordered["name"], ordered["id"]]
    reached = ordered["end"].groupby(keys).cummax().groupby(keys).shift()
    begins_a_gene = ~(ordered["start"] <= reached)
    spans = {"name": "first", "id": "first", "start": "min", "end": "max"}
    genes = ordered.groupby(begins_a_gene.cumsum()).agg(spans).astype({"name": str, "id": str})
    return genes.sort_values(["start", "end", "name"], ignore_index=True)


def touching(starts: np.ndarray, ends: np.ndarray, genes: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """List each pair of a gene and one of the sorted bins that it touches, as two indices."""
    first = np.searchsorted(ends, genes["start"].to_numpy(), side="right")
    counts = (np.searchsorted(starts, genes["end"].to_numpy()) - first).clip(min=0)
    gene = np.repeat(np.arange(len(genes)), counts)
    return gene, first[gene] + np.arange(len(gene)) - (counts.cumsum() - counts)[gene]


def mean_of_genes(bins: Bins, genes: pd.DataFrame) -> np.ndarray:
    """Give each locus the mean ``value`` of the genes that touch it, or NaN if none has one."""
    known = genes.dropna(subset="value")
    gene, locus = touching(bins.starts, bins.ends, known)
    counts = np.bincount(locus, minlength=len(bins))
    sums = np.bincount(locus, known["value"].to_numpy()[gene], len(bins))
    return sums / np.where(counts > 0, counts, np.nan)


def locus_standing(frame: Frame) -> np.ndarray:
    """Number the loci from 0 by strength: the regions' cores, their other loci, then the rest.

    Strength is a locus's effect. Without one it is a searched track's score, or the relocalization.
    """
    test = frame.test
    if test and (test.tests_loci or test.track):
        strength = test.loci["effect" if test.tests_loci else "score"].to_numpy()
    else:
        strength = frame.relocalization
    return np.lexsort((-strength, frame.membership == 0, ~in_core(frame))).argsort()


def in_core(frame: Frame) -> np.ndarray:
    """Mark the loci in the core of a region: its box, where its highest scores lie together."""
    return (frame.membership > 0) & (frame.test.box_of_locus > 0 if frame.test else False)


def strongest_first(
    frame: Frame, genes: pd.DataFrame, loci: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the index of each gene that touches sorted ``loci``, and the strongest that it touches.

    Of the genes of one locus, that which covers most of it comes first.
    """
    starts, ends = frame.bins.starts[loci], frame.bins.ends[loci]
    gene, place = touching(starts, ends, genes)
    left = np.maximum(starts[place], genes["start"].to_numpy()[gene])
    right = np.minimum(ends[place], genes["end"].to_numpy()[gene])
    order = np.lexsort((left - right, locus_standing(frame)[loci[place]]))
    firsts = order[np.sort(np.unique(gene[order], return_index=True)[1])]
    return gene[firsts], loci[place[firsts]]


def genes_at(frame: Frame, loci: np.ndarray) -> list[str]:
    """Name the genes that touch sorted ``loci``, led by those of the strongest.

    Only a frame with its test knows the cores: take it from the regions, and not from their pair.
    """
    if (genes := frame.annotations.genes) is None:
        return []
    return list(genes["name"].iloc[strongest_first(frame, genes, loci)[0]].unique())
