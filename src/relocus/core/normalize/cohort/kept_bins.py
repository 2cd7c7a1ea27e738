"""Choose the bins that a correction keeps."""

import numpy as np
import pandas as pd

from relocus.core.model.cohort import Counts
from relocus.core.model.intervals import paint
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.baselines import balanceable
from relocus.core.normalize.coverage import well_covered
from relocus.core.settings.correction import Correction


def kept_bins(
    counts: Counts,
    sheet: Sheet,
    settings: Correction,
    *,
    excluded: pd.DataFrame | None,
    features: np.ndarray | None,
) -> np.ndarray:
    """Mark the bins that every batch covers, that the method can take and that are not excluded."""
    raw = counts.bands
    kept = raw.kept.copy() if features is None else ~np.isnan(features[:, 0])
    if settings.min_coverage:  # by batch: one shallow sample would drop bins by chance alone
        for batch in sheet.table.groupby("batch").indices.values():
            coverage = counts.coverage[batch].sum(axis=0)
            kept &= well_covered(coverage, coverage > 0, settings.min_coverage)
    if settings.method == "ice-oe":
        kept &= balanceable(counts.bands, kept)
    if excluded is not None:
        kept &= paint(excluded, raw.region.chrom, raw.bins * raw.resolution, raw.resolution, 0) == 0
    return kept
