"""Place pairs of loci, such as differential contacts and contact QTLs, on a structure's bins."""

import numpy as np
import pandas as pd

from relocus.core.model.bins import Bins


def links_on(bins: Bins, anchors: pd.DataFrame) -> pd.DataFrame:
    """Keep the links whose anchors are both placed, in the order given.

    ``anchors`` are those on the chromosome of ``bins``. The two of a link share their index,
    which the result keeps.
    """
    paired = anchors[anchors.index.duplicated(keep=False)].sort_index()
    middles = np.sort(((paired["start"] + paired["end"]) // 2).to_numpy().reshape(-1, 2)).T
    loci = np.searchsorted(bins.ends, middles, "right").clip(max=len(bins.ends) - 1)
    placed = ((bins.starts[loci] <= middles) & (middles < bins.ends[loci])).all(axis=0)
    columns = dict(zip(("i", "j", "first", "second"), (*loci, *middles), strict=True))
    return pd.DataFrame(columns | {"effect": paired["effect"].iloc[::2]})[placed]
