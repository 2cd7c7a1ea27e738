"""The bins that have no place in 3D, and why."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from relocus.core.model.bins import Bins

_COLUMNS = {"chrom": str, "start": "int64", "end": "int64", "reason": str, "samples": str}


class Masking(IntEnum):
    """What one map says of one bin. Where maps differ, the later reason is given."""

    KEPT = 0
    NOT_RECORDED = 1
    SPARSE_BLOCK = 2
    LOW_COVERAGE = 3
    FEW_PIXELS = 4
    NO_CONTACTS = 5
    EXCLUDED = 6

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")


def no_masked_bins() -> pd.DataFrame:
    return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)


def masked_table(bins: Bins, maskings: np.ndarray, samples: Sequence[str]) -> pd.DataFrame:
    """List the masked ``bins``, each with the ``samples`` in which its reason holds.

    ``maskings`` has a `Masking` for each sample and bin.
    """
    gravest = maskings.max(axis=0)
    masked = np.flatnonzero(gravest)
    holds = (maskings == gravest)[:, masked].T
    table = bins.take(masked).table.assign(
        reason=[Masking(each).reason for each in gravest[masked]],
        samples=["all" if each.all() else ", ".join(np.compress(each, samples)) for each in holds],
    )
    return table.astype(_COLUMNS)


def unrecorded_table(loci: Bins) -> pd.DataFrame:
    """List the bins between ``loci``, for a result that was saved without the reasons."""
    bins = Bins.joined([Bins.tiling(region, loci.resolution) for region in loci.regions])
    is_masked = bins.table.merge(loci.table, "left", ["chrom", "start"])["end_y"].isna().to_numpy()
    return masked_table(bins, Masking.NOT_RECORDED * is_masked[np.newaxis], [""]).assign(samples="")
