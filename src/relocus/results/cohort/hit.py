"""One call of a cohort's tests is shown with the samples and the maps behind it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_span
from relocus.core.model.bands import Bands
from relocus.core.normalize.cohort.transform import log_counts
from relocus.core.stats.cohort.linear_model import LinearModel

if TYPE_CHECKING:
    from relocus.results.cohort.associations import Associations

AROUND = 10  # bins on each side of the pixel


@dataclass(frozen=True, eq=False)
class Hit:
    """This holds one called contact.

    Attributes
    ----------
    call
        Its row of `Associations.links`.
    by
        What the samples are grouped by, in words.
    samples
        ``sample individual batch group reads``, the log counts per million ``before`` correction,
        and the value ``after`` it: as it was tested, less what the model's other terms explain.
    maps
        Each group's mean tested value around the contact, in order. Rows and columns are the
        starts of the bins around its first and second bin. What was not corrected is NaN.
    """

    call: pd.Series
    by: str
    scale: str
    samples: pd.DataFrame
    maps: dict[str, pd.DataFrame]

    @property
    def place(self) -> str:
        call = self.call
        spans = (format_span(call[f"start{side}"], call[f"end{side}"]) for side in "12")
        return f"{call['chrom1']}:{' and '.join(spans)}"


def hit_of(found: Associations, call: pd.Series, test: Any) -> Hit:
    """Gather a call's samples and maps. ``test`` is its row of ``found.tests``."""
    corrected = found.corrected
    sheet = corrected.sheet
    part, counts = next(
        (part, counts)
        for part, counts in zip(corrected.parts, corrected.cohort.parts, strict=True)
        if part.region.chrom == test.chrom and test.bin1 in part.bins
    )
    if found.contrast:
        by = found.by[:1].upper() + found.by[1:]
        order = list(found.contrast)
        groups = sheet.column("condition").to_numpy(str)
        tested = (groups == order[1]).astype(float)
    else:
        assert found.genotypes
        allele = "the allele" if call["allele"] == "." else call["allele"]
        by = f"Copies of {allele} at {call['variant']}"
        tested = found.genotypes.dosages[test.variant][found.design.units].astype(float)
        groups = np.rint(tested).astype(int).astype(str)
        order = sorted(set(groups))
    first, second = np.array([test.bin1, test.bin2]) - part.bins[0]
    reads = counts.bands.band(second - first)[first]
    sizes = counts.library_sizes
    values = part.band(second - first)[first]
    samples = sheet.table[["sample", "individual", "batch"]].assign(
        group=groups,
        reads=reads,
        before=log_counts(reads, corrected.settings.log, sizes, sizes),
        after=_adjusted(values, test.effect * tested, found.design, found.batch_kept),
    )
    members = {str(group): groups == group for group in order}
    maps = _maps_around(part, first, second, members)
    return Hit(call, by, corrected.scale, samples[np.isin(groups, order)], maps)


def _adjusted(
    values: np.ndarray, effects: np.ndarray, design: LinearModel, batch_kept: float | None
) -> np.ndarray:
    """Take out what the terms explain beside the ``effects``: of the batches, the share kept."""

    def explained(terms: LinearModel) -> np.ndarray:
        columns = terms.given - terms.given.mean(axis=0)
        return columns @ np.linalg.lstsq(columns, values - effects)[0]

    kept = 1 if batch_kept is None else batch_kept
    return values - kept * explained(design) - (1 - kept) * explained(design.without_batches())


def _maps_around(
    part: Bands, first: int, second: int, members: dict[str, np.ndarray]
) -> dict[str, pd.DataFrame]:
    rows, columns = (
        np.arange(max(0, middle - AROUND), min(len(part.kept), middle + AROUND + 1))
        for middle in (first, second)
    )
    distances = np.abs(rows[:, np.newaxis] - columns)
    earlier = np.minimum(rows[:, np.newaxis], columns)
    values = np.full((*distances.shape, part.n_samples), np.nan)
    for distance in np.unique(distances[distances < part.n_bands]):
        values[distances == distance] = part.band(distance)[earlier[distances == distance]]
    starts = part.bins * part.resolution
    return {
        group: pd.DataFrame(values[:, :, own].mean(axis=2), starts[rows], starts[columns])
        for group, own in members.items()
    }
