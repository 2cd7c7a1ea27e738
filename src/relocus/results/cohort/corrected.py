"""A correction returns this result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size
from relocus.core.base.words import counted
from relocus.core.model.cohort import TALLIES, CorrectedValues
from relocus.core.normalize.cohort.shares import contact_shares
from relocus.core.normalize.cohort.tallies import decay_slopes
from relocus.core.normalize.decay import NOTABLE_SLOPE
from relocus.results.cohort.cautions import cohort_cautions
from relocus.results.left_out import left_out_table
from relocus.results.notebook import notebook_html


@dataclass(frozen=True, eq=False, repr=False)
class Corrected(CorrectedValues):
    """This holds a cohort's comparable values, and tells what was done to them.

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
    biases
        If bin bias was removed: each part's, as (samples, bins).
    tally
        A row per region and band. Its pixels are ``corrected``; or left ``uncorrected``, under the
        published preset; or NaN because a bin was ``dropped``, they are ``empty`` of reads, or
        they could not be corrected and are ``masked``.
    decay
        P(s), in a row per sample and range of ``separation``: the mean of its ``reads``, of their
        logs ``before`` correction, and of its values ``after``.
    """

    def contacts(self, index: int) -> Callable[[int], np.ndarray]:
        """Make a function that gives a sample's values in part ``index`` as shares of its reads.

        The pseudo-count is taken out, and a masked pixel takes its share of all samples' reads.
        """
        return contact_shares(self, index)

    @property
    def samples(self) -> pd.DataFrame:
        """Give the sheet with each sample's ``contacts``, and the ``decay_slope`` of its P(s)."""
        contacts = sum(part.library_sizes for part in self.cohort.parts)
        return self.sheet.table.assign(contacts=contacts, decay_slope=decay_slopes(self))

    @property
    def left_out(self) -> pd.DataFrame:
        """A row per input and reason: the samples and regions that were not used."""
        return left_out_table([*self.sheet.left_out, *self.cohort.left_out], self.cohort.skipped)

    def findings(self) -> list[str]:
        """Say what was done, what was masked and what was removed, in sentences."""
        kept = np.concatenate([p.kept for p in self.parts])
        total = self.tally[[*TALLIES]].sum()
        batches = self.sheet.table["batch"].nunique()
        found = [
            f"{len(self.sheet)} samples in {counted(batches, 'batch', 'batches')} at "
            f"{format_size(self.cohort.resolution)}: {kept.sum():,} bins used, "
            f"{np.sum(~kept):,} dropped.",
            f"Steps: {self.steps}.",
            f"{total['corrected']:,} pixels were corrected. Masked: {total['dropped']:,} on "
            f"dropped bins, {total['empty']:,} with too few reads, and {total['masked']:,} that "
            "could not be corrected.",
        ]
        if total["uncorrected"]:
            found.append(f"{total['uncorrected']:,} pixels are NOT corrected, as in the R package.")
        if self.removed_batches and (alone := self._lone_individuals()):
            found.append(
                f"Batches of one individual ({', '.join(alone)}) lose that individual's own "
                "differences with the batch effect."
            )
        return [*found, *self._decay_findings(), *cohort_cautions(self.cohort)]

    @property
    def steps(self) -> str:
        """List the steps of the correction in one line."""
        settings = self.settings
        steps = {"bnbc": [], "ice-oe": ["ICE-OE"], "hicnorm": ["HiCNorm"]}[settings.method]
        if settings.removes_bin_bias:
            steps.append("each library's bin bias removed")
        steps.append("counts per million" if settings.log == "none" else f"{settings.log} log form")
        if settings.smoother != "none":
            smoothing = f"{settings.smoother} smoothing of width {settings.width}"
            if self.width_curve is not None:
                smoothing += ", chosen by HiCRep's correlation"
            steps.append(smoothing)
        if settings.method == "bnbc" and settings.quantile:
            steps.append("quantile normalization")
        if self.removed_batches:
            combat = "ComBat of the means" if settings.mean_only else "ComBat"
            if self.protected:
                combat += f", protecting {' and '.join(self.protected)}"
            steps.append(combat)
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

    def _repr_html_(self) -> str:
        samples = self.samples.drop(columns="path", errors="ignore")
        return notebook_html(self.findings()[:2], samples, "samples")

    def __repr__(self) -> str:
        regions = ", ".join(dict.fromkeys(part.region.chrom for part in self.parts))
        size = format_size(self.cohort.resolution)
        return f"<Corrected cohort of {len(self.sheet)} samples, {regions} at {size}>"
