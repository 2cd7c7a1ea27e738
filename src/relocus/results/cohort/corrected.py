"""The result of a correction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size
from relocus.core.model.bands import Bands
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.transform import SCALES, log_counts, unlogged
from relocus.core.normalize.decay import NOTABLE_SLOPE, decay_slope
from relocus.core.pipeline.cohort_counts import Cohort
from relocus.core.settings import Correction

TALLIES = ("corrected", "uncorrected", "dropped", "empty", "masked")


@dataclass(frozen=True, eq=False, repr=False)
class Corrected:
    """A cohort's comparable values.

    Attributes
    ----------
    cohort
        The sheet, and the counts with their fingerprints.
    parts
        The values of each chromosome or arm, in the order of ``cohort.parts``.
    settings
        With the width that was chosen in place of "auto"; ``width_curve`` is HiCRep's correlation
        at each width that was tried, from 0.
    protected
        The columns of the sheet that ComBat kept, if it ran, and that `compare` holds constant.
    tally
        A row per region and band. Its cells are ``corrected``; or left ``uncorrected``, under the
        published preset; or NaN because a bin was ``dropped``, they are ``empty`` of reads, or
        they could not be corrected and are ``masked``.
    decay
        A row per sample and range of ``separation``: the mean of its ``reads``, of their logs
        ``before`` correction, and of its values ``after``.
    """

    cohort: Cohort
    parts: tuple[Bands, ...]
    preset: str
    settings: Correction
    tally: pd.DataFrame
    decay: pd.DataFrame
    protected: tuple[str, ...] = ()
    width_curve: np.ndarray | None = None

    @property
    def sheet(self) -> Sheet:
        return self.cohort.sheet

    @property
    def scale(self) -> str:
        return SCALES[self.settings.log]

    @property
    def removed_batches(self) -> bool:
        return uses_combat(self.settings, self.sheet)

    @property
    def levelled(self) -> bool:
        """Whether every sample was given the same decay."""
        method = self.settings.method
        return method == "ice-oe" or (method == "bnbc" and self.settings.quantile)

    def contacts(self, index: int) -> Callable[[int], np.ndarray]:
        """For part ``index``: a sample's values as shares of its reads, with no pseudo-count.

        Maps are built from these, and can have no holes. So a masked cell takes its share of all
        samples' reads, which is the same in each and 0 if it is empty.
        """
        part = self.parts[index]
        counts = self.cohort.parts[index]
        form = self.settings.log
        sizes = counts.library_sizes
        pooled = counts.pooled()[: part.offsets[-1]] / sizes.sum()
        usual = np.exp(np.log(sizes).mean()) if self.levelled or self.removed_batches else None

        def shares(sample: int) -> np.ndarray:
            size = usual or sizes[sample]
            values = part.sample(sample)
            none, whole = unlogged(log_counts(np.array([0, size]), form, size, sizes), form)
            linear = np.maximum(unlogged(values, form) - none, 0) / (whole - none)
            return np.where(np.isnan(values), pooled, linear)

        return shares

    @property
    def samples(self) -> pd.DataFrame:
        """The sheet, with each sample's ``contacts`` and the ``decay_slope`` of its counts."""
        reads = self.decay.pivot(index="separation", columns="sample", values="reads")
        reads = reads[self.sheet.samples][(reads > 0).all(axis=1)]
        separations = reads.index.to_numpy() / self.cohort.resolution
        n_bins = max(len(part.kept) for part in self.parts)
        slopes = [decay_slope(separations, curve, n_bins).value for curve in reads.to_numpy().T]
        contacts = sum(part.library_sizes for part in self.cohort.parts)
        return self.sheet.table.assign(contacts=contacts, decay_slope=slopes)

    def findings(self) -> list[str]:
        """What was done, what was masked and what was removed, in sentences."""
        kept = np.concatenate([p.kept for p in self.parts])
        total = self.tally[[*TALLIES]].sum()
        batches = self.sheet.table["batch"].nunique()
        found = [
            f"{len(self.sheet)} samples in {batches} batch{'es' * (batches > 1)} at "
            f"{format_size(self.cohort.resolution)}: {kept.sum():,} bins used, "
            f"{np.sum(~kept):,} dropped.",
            f"Steps: {self.steps}.",
            f"{total['corrected']:,} cells were corrected. Masked: {total['dropped']:,} on dropped "
            f"bins, {total['empty']:,} with too few reads, and {total['masked']:,} that could not "
            "be corrected.",
        ]
        if total["uncorrected"]:
            found.append(f"{total['uncorrected']:,} cells are NOT corrected, as in the R package.")
        if self.removed_batches and (alone := self._lone_individuals()):
            found.append(
                f"Batches of one individual ({', '.join(alone)}) lose that individual's own "
                "differences with the batch effect."
            )
        return [*found, *self._decay_findings(), *self.cohort.cautions()]

    @property
    def steps(self) -> str:
        settings = self.settings
        steps = {"bnbc": [], "ice-oe": ["ICE-OE"], "hicnorm": ["HiCNorm"]}[settings.method]
        steps.append("counts per million" if settings.log == "none" else f"{settings.log} log form")
        if settings.smoother != "none":
            steps.append(f"{settings.smoother} smoothing of width {settings.width}")
            steps[-1] += ", chosen by HiCRep's correlation" * (self.width_curve is not None)
        if settings.method == "bnbc" and settings.quantile:
            steps.append("quantile normalization")
        if self.removed_batches:
            kept = f", protecting {' and '.join(self.protected)}" * bool(self.protected)
            steps.append(f"ComBat{' of the means' * settings.mean_only}{kept}")
        return "; ".join(steps)

    def _lone_individuals(self) -> list[str]:
        individuals = self.sheet.table.groupby("batch")["individual"].nunique()
        return individuals.index[individuals == 1].tolist()

    def _decay_findings(self) -> list[str]:
        samples = self.samples
        if (slopes := samples["decay_slope"]).isna().any():
            return []
        before, after = self.decay.groupby("separation")[["before", "after"]].std().mean()
        found = [
            f"Decay slopes ran from {slopes.min():.2f} ({samples['sample'][slopes.idxmin()]}) to "
            f"{slopes.max():.2f} ({samples['sample'][slopes.idxmax()]}). The samples' decay curves "
            f"differed by {before:.2g} (standard deviation, {self.scale}), and now by {after:.2g}."
        ]
        for factor in samples.columns.intersection(["batch", "condition"]):
            means = slopes.groupby(samples[factor]).mean()
            listed = ", ".join(f"{level} {slope:.2f}" for level, slope in means.items())
            found.append(f"Decay slope by {factor}: {listed}.")
            if factor == "condition" and self.levelled and np.ptp(means.to_numpy()) > NOTABLE_SLOPE:
                found[-1] += " That difference is removed too, even if it is biological."
        return found

    def __repr__(self) -> str:
        regions = ", ".join(dict.fromkeys(part.region.chrom for part in self.parts))
        size = format_size(self.cohort.resolution)
        return f"<Corrected cohort of {len(self.sheet)} samples, {regions} at {size}>"


def uses_combat(settings: Correction, sheet: Sheet) -> bool:
    return settings.method == "bnbc" and settings.combat and sheet.table["batch"].nunique() > 1
