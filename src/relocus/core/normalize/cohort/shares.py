"""Turn corrected log values back into contact maps."""

from collections.abc import Callable

import numpy as np

from relocus.core.model.cohort import CorrectedValues
from relocus.core.normalize.cohort.transform import log_counts, unlogged


def contact_shares(corrected: CorrectedValues, index: int) -> Callable[[int], np.ndarray]:
    """Make a function that gives a sample's values in part ``index`` as shares of its reads.

    The pseudo-count is taken out. Maps are built from the shares, and can have no holes. So a
    masked pixel takes its share of all samples' reads, which is 0 if it is empty.
    """
    part = corrected.parts[index]
    counts = corrected.cohort.parts[index]
    form = corrected.settings.log
    sizes = counts.library_sizes
    pooled = counts.pooled()[: part.offsets[-1]] / sizes.sum()
    has_common_depth = corrected.levelled or corrected.removed_batches
    common_size = np.exp(np.log(sizes).mean())

    def shares(sample: int) -> np.ndarray:
        size = common_size if has_common_depth else sizes[sample]
        values = part.sample(sample)
        no_reads, all_reads = unlogged(log_counts(np.array([0, size]), form, size, sizes), form)
        linear = np.maximum(unlogged(values, form) - no_reads, 0) / (all_reads - no_reads)
        return np.where(np.isnan(values), pooled, linear)

    return shares
