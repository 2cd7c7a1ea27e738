"""Measure how alike samples are as whole maps, by HiCRep's correlation and by compartments."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.base.rations import rationed
from relocus.core.base.threads import in_parallel
from relocus.core.features.compartments import find_compartments
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.contacts import MIN_BINS
from relocus.core.normalize.cohort.hicrep import FURTHEST, adjusted_correlation
from relocus.core.normalize.cohort.shares import contact_shares
from relocus.core.normalize.cohort.transform import smoothed, window
from relocus.core.settings import WIDEST

_SMOOTHING_REACH = 200_000  # base pairs on each side, as in the paper; for unsmoothed values
_MOST_VALUES = 20_000_000
_LEAST_BIN_SIZE = 100_000
_MOST_BINS = 600
_LEAST_REACH = 0.25  # the share of a region that bands must span to show compartments


def sample_correlations(stage: CorrectedValues, index: int) -> pd.DataFrame:
    """Tabulate HiCRep's correlation for each pair of samples, in part ``index``."""
    part = stage.parts[index]
    shares = contact_shares(stage, index)
    sheet = stage.sheet
    width = min(_SMOOTHING_REACH // part.resolution, WIDEST, (part.n_bands - 2) // 4)
    weights = window("box" if stage.settings.smoother == "none" else "none", width)
    n_bands = min(part.n_bands - len(weights) + 1, 2 + FURTHEST // part.resolution)
    step = 1 + part.offsets[n_bands] * len(sheet) // _MOST_VALUES

    def spaced_pixels(k: int) -> list[np.ndarray]:
        bands = np.split(
            smoothed(1e6 * shares(k), part.kept, n_bands, weights), part.offsets[1:n_bands]
        )
        return [band[~np.isnan(band)][::step].copy() for band in bands[1:]]

    strata = zip(
        *in_parallel(rationed(spaced_pixels, part.offsets[-1]), range(len(sheet))), strict=True
    )
    scc = adjusted_correlation(map(np.array, strata), len(sheet))
    first, second = np.triu_indices(len(sheet), 1)
    same = [
        sheet.codes(name)[first] == sheet.codes(name)[second] for name in ("individual", "batch")
    ]
    names = np.array(sheet.samples, object)
    relation = np.select(same, ["same individual", "same batch"], "other batch")
    columns = {"sample1": names[first], "sample2": names[second], "relation": relation}
    return pd.DataFrame(columns | {"scc": scc[first, second]})


def compartment_scores(
    stages: Sequence[CorrectedValues], index: int, progress: Progress
) -> list[pd.DataFrame]:
    """Tabulate each stage's compartment scores, on bins of 100 kb or more.

    The scores are smoothed over three bins, as in the paper.
    """
    part = stages[0].parts[index]
    samples = stages[0].sheet.samples
    factor = max(math.ceil(len(part.kept) / _MOST_BINS), round(_LEAST_BIN_SIZE / part.resolution))
    bins = np.unique(np.flatnonzero(part.kept) // factor)
    size = factor * part.resolution
    none = [pd.DataFrame(columns=["sample", "chrom", "start", "end", "score"]) for _ in stages]
    if part.n_bands < _LEAST_REACH * len(part.kept) or len(bins) < MIN_BINS:
        return none
    indices, n = _coarse_indices(part, factor)

    def maps() -> Iterator[np.ndarray]:
        for done, shares in enumerate(contact_shares(stage, index) for stage in stages):
            for k in range(len(samples)):
                progress((done + k / len(samples)) / len(stages), "Finding compartments")
                half = np.bincount(indices, shares(k), n * n + 1)[:-1].reshape(n, n)
                yield (half + half.T)[np.ix_(bins, bins)]

    try:
        scores = find_compartments(maps(), bins, size).scores
    except InputError:  # too sparse; the rest of the diagnosis stands
        return none
    starts = part.region.start + bins * size
    loci = {"start": starts, "end": np.minimum(starts + size, part.region.end)}
    table = pd.DataFrame({"sample": np.repeat(samples, len(bins)), "chrom": part.region.chrom})
    table = table.assign(**{name: np.tile(each, len(samples)) for name, each in loci.items()})
    return [table.assign(score=s) for s in uniform_filter1d(scores, 3).reshape(len(stages), -1)]


def _coarse_indices(part: Bands, factor: int) -> tuple[np.ndarray, int]:
    """Index each pixel in a flat (n, n) map of coarser bins, and give n.

    A pixel of a dropped bin gets the index n * n.
    """
    rows, columns = part.positions()
    n = math.ceil(len(part.kept) / factor)
    indices = rows // factor * n + columns // factor
    return np.where(part.kept[rows] & part.kept[columns], indices, n * n), n
