"""The diagnosis tells what a cohort's batches explain, before and after correction."""

import math
from dataclasses import dataclass

import pandas as pd

from relocus.core.base.correlation import correlation
from relocus.core.base.genome import Interval
from relocus.core.model.sample_checks import SampleChecks
from relocus.core.pipeline.cohort_diagnosis import STAGES
from relocus.results.cohort.corrected import Corrected
from relocus.results.cohort.suspects import suspect_findings, suspects_summary
from relocus.results.notebook import notebook_html

# By the share that batches explain of what chance leaves.
_BATCH_SIZES = (
    (0.3, "a strong batch effect"),
    (0.1, "a moderate batch effect"),
    (0.03, "a weak batch effect"),
    (-math.inf, "no batch effect to speak of"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """This holds the tables that describe a cohort before and after its correction.

    Every table has a ``stage``, "before" or "after", and any ``separation`` is in base pairs.

    "Before" is after the log and any smoothing. A box is the `BOX` columns: quartiles, and
    whiskers 1.5 times their range beyond them.

    Attributes
    ----------
    decay
        P(s): each ``sample``'s mean ``value`` by ``separation``.
    distributions
        A box for each ``sample`` at a short, a middle and a long ``separation``.
    explained
        For each ``model`` and ``separation``: a box of its pixels' R2, smoothed along distance,
        with their number (``cells``), their ``mean`` and the mean that ``chance`` would give.
    components
        For each ``separation``, the first four principal ``component``s: their ``share`` of the
        variance, and their rank ``correlation`` with the batch.
    scores
        Each ``sample``'s ``pc1`` to ``pc4`` over all bands, with the ``share1`` to ``share4``.
    correlations
        HiCRep's ``scc`` for each ``sample1`` and ``sample2``, and their ``relation``.
    compartments
        Each ``sample``'s ``score`` by ``chrom start end``, of one but arbitrary sign. It is empty
        if too few bands were corrected.
    region
        The largest, from which the last two come, and the checks.
    checks
        The samples that look swapped, the outliers and the hidden groups. They have no stage.
    """

    corrected: Corrected
    region: Interval
    checks: SampleChecks
    decay: pd.DataFrame
    distributions: pd.DataFrame
    explained: pd.DataFrame
    components: pd.DataFrame
    scores: pd.DataFrame
    correlations: pd.DataFrame
    compartments: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """Tabulate each ``measure`` with its value ``before`` and ``after``."""
        rows = {}
        for model, table in self.explained.groupby("model", sort=False):
            rows[f"Mean R² of {model}"] = table.groupby("stage")["mean"].mean()
        first = self.components[self.components["component"] == 1]
        rows["Correlation of PC1 with batch"] = first.groupby("stage")["correlation"].mean()
        for relation, table in self.correlations.groupby("relation"):
            rows[f"SCC, {relation}"] = table.groupby("stage")["scc"].mean()
        summary = pd.DataFrame(rows).T[list(STAGES)].dropna(how="all")
        return summary.rename_axis(index="measure", columns=None).reset_index()

    @property
    def compartments_kept(self) -> pd.Series:
        """Correlate each sample's compartment scores before and after."""
        kept = {
            sample: correlation(*(own["score"][own["stage"] == s].to_numpy() for s in STAGES))
            for sample, own in self.compartments.groupby("sample", sort=False)
        }
        return pd.Series(kept, dtype=float)

    @property
    def samples(self) -> pd.DataFrame:
        """Give the sheet with each sample's depth, how far it strays and its hidden factors."""
        scores = self.checks.scores.reset_index(drop=True)
        return self.corrected.samples.drop(columns="path").assign(**scores)

    @property
    def verdict(self) -> str:
        """Say whether the samples fit the sheet, and how much the batches matter."""
        return f"{suspects_summary(self.checks)} {self._batch_verdict()}"

    def _batch_verdict(self) -> str:
        if self.corrected.sheet.table["batch"].nunique() == 1:
            return "All samples are of one batch."
        before = dict(iter(self.explained[self.explained["stage"] == "before"].groupby("model")))
        if "condition" in self.corrected.sheet.table and self.corrected.sheet.rank(["condition"]):
            table = before.get("batch given condition")
        else:
            table = before.get("batch")
        if table is None:
            return "In this design, a batch effect cannot be told from other differences."
        explained, chance = table[["mean", "chance"]].mean()
        size = next(
            word for least, word in _BATCH_SIZES if explained - chance >= least * (1 - chance)
        )
        return (
            f"Before correction there is {size}: batches explain {explained:.0%} of a pixel's "
            f"variance, where chance gives {chance:.0%}."
        )

    def suspects(self) -> list[str]:
        """Name the samples that look swapped, the outliers and the hidden groups."""
        return suspect_findings(self.checks)

    def findings(self) -> list[str]:
        """Give the verdict, name the suspect samples, and say what each model explains."""
        found = [self.verdict, *self.suspects()]
        for model, table in self.explained.groupby("model", sort=False):
            means = table.groupby("stage")[["mean", "chance"]].mean()
            found.append(
                f"R² of {model}: {means['mean']['before']:.0%} before and "
                f"{means['mean']['after']:.0%} after, where chance gives "
                f"{means['chance']['before']:.0%}."
            )
        if self.corrected.removed_batches:
            found.append("ComBat lowers the batch's R² by construction, so that proves little.")
        if len(kept := self.compartments_kept):
            found.append(
                f"Compartment scores after correction correlate with those before at "
                f"{kept.median():.2f} (median), and at {kept.min():.2f} in {kept.idxmin()}."
            )
        return found

    def _repr_html_(self) -> str:
        sentences = ["The cohort before and after correction", *self.findings()[:1]]
        return notebook_html(sentences, self.summary, "summary")

    def __repr__(self) -> str:
        return f"<Diagnosis: {' '.join(self.findings()[:1])}>"
