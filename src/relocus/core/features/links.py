"""Pairs of loci, such as differential contacts and contact QTLs, on a structure's bins."""

import numpy as np
import pandas as pd

from relocus.core.model.intervals import on_chromosome
from relocus.core.read.intervals import intervals_at
from relocus.core.read.tables import Source, read_table
from relocus.results.pair import Pair


def read_links(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both anchors of each row of a BEDPE; the first has its ``effect``, or 1 if there is none."""
    table = read_table(source)
    first, second = (intervals_at(table, *range(k, k + 3)) for k in (0, 3))
    named = table.find("effect|log2? ?fc|beta")
    return first.assign(effect=table.numbers(named[0], "an effect") if named else 1.0), second


def links_on(pair: Pair, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Those whose anchors are both placed, each pair of anchors once, in the order given."""
    own = on_chromosome(first, pair.chrom).index.intersection(
        on_chromosome(second, pair.chrom).index
    )
    middles = np.sort([((x["start"] + x["end"]) // 2)[own] for x in (first, second)], axis=0)
    loci = np.searchsorted(pair.ends, middles, "right").clip(max=len(pair.ends) - 1)
    placed = ((pair.starts[loci] <= middles) & (middles < pair.ends[loci])).all(axis=0)
    columns = dict(zip(("i", "j", "first", "second"), (*loci, *middles), strict=True))
    links = pd.DataFrame(columns | {"effect": first["effect"][own].to_numpy(float)})
    return links[placed].drop_duplicates(["first", "second"], ignore_index=True)
