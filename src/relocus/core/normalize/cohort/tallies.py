"""Tabulate what a correction did: its pixels by outcome, and P(s) before and after."""

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.cohort import TALLIES, Cohort, CorrectedValues
from relocus.core.normalize.decay import decay_slope

_DECAY_POINTS = 40


def tally_table(region: Interval, tallies: np.ndarray) -> pd.DataFrame:
    """Label a region's numbers of pixels, which come as (bands, `TALLIES`)."""
    bands = pd.DataFrame({"region": str(region), "band": range(len(tallies))})
    return bands.join(pd.DataFrame(tallies, columns=TALLIES))


def unmasked_pixels(tally: pd.DataFrame) -> pd.Series:
    """Count the pixels that have a value, in each row of a tally."""
    return tally["corrected"] + tally["uncorrected"]


def decay_table(tally: pd.DataFrame, sums: np.ndarray, cohort: Cohort) -> pd.DataFrame:
    """Give each sample's P(s) over ranges of separation that are even on a log scale.

    ``sums`` is (rows of ``tally``, 3, samples): the reads, their logs and the corrected values.
    """
    bands = tally["band"].to_numpy()
    unmasked = unmasked_pixels(tally).to_numpy()
    on_kept_bins = unmasked + (tally["empty"] + tally["masked"]).to_numpy()
    edges = np.geomspace(1, bands.max() + 1, _DECAY_POINTS, endpoint=False).astype(int)
    ranges = np.searchsorted(edges, bands, side="right")
    tables = []
    for each in np.unique(ranges[(unmasked > 0) & (bands > 0)]):
        rows = ranges == each
        reads, before, after = sums[rows].sum(axis=0)
        mean_band = np.average(bands[rows], weights=on_kept_bins[rows])
        columns = {
            "sample": cohort.sheet.samples,
            "separation": round(mean_band * cohort.resolution),
            "reads": reads / on_kept_bins[rows].sum(),
            "before": before / unmasked[rows].sum(),
            "after": after / unmasked[rows].sum(),
        }
        tables.append(pd.DataFrame(columns))
    if not tables:
        raise InputError(
            "No pixel off the diagonal could be corrected: no band has enough pixels with reads. "
            "Use a longer region, or a coarser resolution if the maps are sparse."
        )
    return pd.concat(tables, ignore_index=True)


def decay_slopes(corrected: CorrectedValues) -> list[float]:
    """Fit the slope of P(s) to each sample's raw counts."""
    reads = corrected.decay.pivot(index="separation", columns="sample", values="reads")
    reads = reads[corrected.sheet.samples][(reads > 0).all(axis=1)]
    separations = reads.index.to_numpy() / corrected.cohort.resolution
    n_bins = max(len(part.kept) for part in corrected.parts)
    return [decay_slope(separations, curve, n_bins).value for curve in reads.to_numpy().T]
