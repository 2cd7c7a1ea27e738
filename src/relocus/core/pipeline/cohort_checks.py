"""Check a cohort's samples against its sheet, in one way whatever the correction or the test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.base.progress import Progress, portion
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.normalize.cohort.bin_bias import DISPERSION, bin_biases
from relocus.core.normalize.cohort.kept_bins import kept_bins
from relocus.core.normalize.cohort.steps import RegionCorrection
from relocus.core.settings import Correction
from relocus.core.stats.cohort.sample_checks import check_samples, unchecked
from relocus.core.stats.cohort.stabilize import powers, stabilized

CHECKED_BANDS = 25
CHECKED_READS = 5  # in the average sample; with fewer, depth itself would set samples apart
# Cultures and people differ in whole domains, and counting noise does not. So sums over squares of
# this many bins a side may show them better than single pixels do.
SQUARE = 5
LEAST_SAMPLES = 3
LEAST_PIXELS = 500
_MOST_PIXELS = 50_000


def sample_checks(
    corrected: CorrectedValues, terms: Sequence[str], progress: Progress
) -> SampleChecks:
    """Compare the well covered pixels of the largest region, without bin bias but with batches."""
    sheet = corrected.sheet
    largest = int(np.argmax([part.kept.sum() for part in corrected.parts]))
    counts = corrected.cohort.parts[largest]
    settings = Correction(bands=min(CHECKED_BANDS, counts.bands.n_bands - 1), combat=False)
    kept = kept_bins(counts, sheet, settings, excluded=None, features=None)
    kept &= corrected.parts[largest].kept
    if kept.sum() < 2:
        return unchecked(sheet)
    if corrected.biases and np.array_equal(kept, corrected.parts[largest].kept):
        biases = corrected.biases[largest]
    else:
        biases = bin_biases(counts.bands, kept, portion(progress, 0, 0.5))
    part = RegionCorrection(counts, kept, settings, biases=biases).run(portion(progress, 0.5, 1))[0]
    rows, columns = part.positions()
    reads = counts.pooled()[: len(rows)] / len(sheet)
    usable = np.flatnonzero((reads >= CHECKED_READS) & (rows < columns) & ~np.isnan(part.sample(0)))
    pixels = usable[np.argsort(rows[usable], kind="stable")[:_MOST_PIXELS]]
    if len(sheet) < LEAST_SAMPLES or len(pixels) < LEAST_PIXELS:
        return unchecked(sheet)
    reads = reads[pixels]
    logs = np.column_stack([part.sample(k)[pixels] for k in range(len(sheet))])
    usual = 1 / reads + DISPERSION
    values = stabilized(logs, np.log(2) * powers(reads))
    values = (values - values.mean(axis=1, keepdims=True)) / np.sqrt(usual)[:, np.newaxis]
    places = rows[pixels] // SQUARE * len(kept) + columns[pixels] // SQUARE
    squares = pd.DataFrame(values).groupby(places)
    sums = squares.sum().div(np.sqrt(squares.size()), axis=0).to_numpy()
    counting = np.mean(1 / reads / usual)  # the share of the noise that falls with depth
    depths = counts.library_sizes / counts.library_sizes.mean()
    return check_samples([values, sums], counting / depths + 1 - counting, sheet, terms)
