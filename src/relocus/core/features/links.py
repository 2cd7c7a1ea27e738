"""Place pairs of loci, such as differential contacts and contact QTLs, on a structure's bins."""

import numpy as np
import pandas as pd

from relocus.core.model.bins import Bins
from relocus.core.model.intervals import on_chromosome


def links_on(bins: Bins, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Keep the links whose anchors are both placed, each once, in the order given."""
    own = on_chromosome(first, bins.chrom).index.intersection(
        on_chromosome(second, bins.chrom).index
    )
    middles = np.sort([((x["start"] + x["end"]) // 2)[own] for x in (first, second)], axis=0)
    loci = np.searchsorted(bins.ends, middles, "right").clip(max=len(bins.ends) - 1)
    placed = ((bins.starts[loci] <= middles) & (middles < bins.ends[loci])).all(axis=0)
    columns = dict(zip(("i", "j", "first", "second"), (*loci, *middles), strict=True))
    links = pd.DataFrame(columns | {"effect": first["effect"][own].to_numpy(float)})
    return links[placed].drop_duplicates(["first", "second"], ignore_index=True)
