"""The tests of a cohort's pixels return this result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtri

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size, format_span
from relocus.core.base.input_files import Files
from relocus.core.base.words import counted
from relocus.core.model.genotypes import Genotypes
from relocus.core.model.left_out import LeftOut
from relocus.core.model.sample_checks import HiddenGroups, SampleChecks
from relocus.core.settings import Testing
from relocus.core.stats.cohort.copy_changes import CopyChanges
from relocus.core.stats.cohort.linear_model import LinearModel
from relocus.results.cohort.cautions import cohort_cautions, thinning
from relocus.results.cohort.constants import CONSTANTS
from relocus.results.cohort.corrected import Corrected
from relocus.results.cohort.hit import Hit, hit_of
from relocus.results.cohort.suspects import suspect_findings, unchecked_findings
from relocus.results.left_out import left_out_findings, left_out_table
from relocus.results.notebook import notebook_html

ADJUSTMENTS = {"ihw": "IHW on distance", "bh": "Benjamini-Hochberg", "bonferroni": "Bonferroni"}
_PIXEL = ["chrom1", "start1", "start2"]
_FEW_DF = 4
_WIDESPREAD = 1.2  # lambda
_LAMBDA_BY_CHANCE = 7  # three standard errors of it, times the root of the number of tests
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Associations:
    """This holds differential contacts, with a ``contrast``, or contact QTLs, with ``genotypes``.

    Attributes
    ----------
    corrected
        The values that were tested, with their settings, sheet and fingerprints.
    settings
        With what was chosen in place of each "auto".
    tests
        A compact row per test: ``chrom bin1 bin2 effect se df p q``, and ``variant``, a row of
        ``genotypes.sites``. An effect is on ``corrected.scale``: the second condition less the
        first, or the change with each copy of the variant's ``allele``.
    design, between
        What was adjusted for, and the degrees of freedom that were left between individuals.
    left_out
        The numbers of pixels too ``sparse`` to test, and of tests that were ``flat``: the terms
        explained all of the pixel or of the variant.
    changed_bins
        The bins behind `copy_changes`.
    batch_kept
        The mean share of the batch term that the tests kept, if it was shrunk.
    checks
        The samples that look swapped, the outliers and the hidden groups.
    by
        The column of the sheet that the ``contrast`` is in.
    depth_ratio, seed
        The second condition's depth over the first's, if the deeper was thinned to match.
    """

    corrected: Corrected
    preset: str
    settings: Testing
    tests: pd.DataFrame
    design: LinearModel
    between: int
    left_out: dict[str, int]
    changed_bins: CopyChanges
    batch_kept: float | None
    checks: SampleChecks
    contrast: tuple[str, str] | None = None
    by: str = "condition"
    genotypes: Genotypes | None = None
    depth_ratio: float = 1.0
    seed: int | None = None

    def with_inputs(self, files: Files) -> Self:
        """Remember the files that this was made from, so that no writer replaces one."""
        return replace(self, corrected=self.corrected.with_inputs(files))

    @property
    def terms(self) -> tuple[str, ...]:
        """Name what was adjusted for."""
        return self.design.terms

    @property
    def kind(self) -> str:
        return "diff" if self.contrast else "qtl"

    @property
    def title(self) -> str:
        if self.contrast:
            return f"Differential contacts: {self.contrast[1]} against {self.contrast[0]}"
        return "Contact QTLs"

    def table(self, rows: slice | Sequence[int] | np.ndarray = slice(None)) -> pd.DataFrame:
        """Give rows of `tests`, with ``chrom1 start1 end1 chrom2 start2 end2`` in base pairs."""
        tests = self.tests.iloc[rows].reset_index(drop=True)
        cohort = self.corrected.cohort
        chroms = tests["chrom"].astype(str)
        columns: dict[str, pd.Series] = {}
        lengths = chroms.map(cohort.sizes).astype(np.int64)
        for side in "12":
            starts = tests[f"bin{side}"].astype(np.int64) * cohort.resolution
            ends = np.minimum(starts + cohort.resolution, lengths)
            columns |= {f"chrom{side}": chroms, f"start{side}": starts, f"end{side}": ends}
        statistics = tests[["effect", "se", "df", "p", "q"]]
        if self.genotypes:
            sites = self.genotypes.sites.iloc[tests["variant"]].reset_index(drop=True)
            columns |= {"variant": sites["variant"], "position": sites["position"]}
            statistics = statistics.assign(allele=sites["allele"])
        return pd.DataFrame(columns).join(statistics)

    @cached_property
    def _called(self) -> np.ndarray:
        """List the rows of `tests` that are called, by rising p."""
        called = np.flatnonzero(self.tests["q"] <= self.settings.max_q)
        return called[np.argsort(self.tests["p"].to_numpy()[called], kind="stable")]

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Give the `table` of the tests that are called, by rising p."""
        return self.table(self._called)

    @property
    def links(self) -> pd.DataFrame:
        """Give the `hits` with each pixel once, under its strongest variant."""
        return self.hits.drop_duplicates(_PIXEL, ignore_index=True)

    def hit(self, number: int = 1) -> Hit:
        """Give the samples' values and the groups' maps behind one of the `links`, from 1."""
        firsts = np.flatnonzero(~self.hits.duplicated(_PIXEL))
        if not isinstance(number, Integral) or not 1 <= number <= len(firsts):
            called = counted(len(firsts), "contact was", "contacts were")
            raise InputError(f"There is no call {number!r}: {called} called, and the first is 1.")
        row = firsts[number - 1]
        return hit_of(self, self.hits.iloc[row], self.tests.iloc[self._called[row]])

    @cached_property
    def copy_changes(self) -> pd.DataFrame:
        """Give ``kind chrom start end fold q`` where all of a bin's contacts change together.

        ``kind`` is "gain" or "loss", in the second condition or with each copy of the allele of the
        strongest ``variant``. A difference in mappability or in cutting looks the same.
        """
        cohort = self.corrected.cohort
        rows = self.changed_bins.table.sort_values("q", kind="stable")
        rows = rows.drop_duplicates(["chrom", "first"]).sort_index(ignore_index=True)
        ends = np.minimum((rows["last"] + 1) * cohort.resolution, rows["chrom"].map(cohort.sizes))
        table = pd.DataFrame(
            {
                "kind": np.where(rows["effect"] > 0, "gain", "loss"),
                "chrom": rows["chrom"],
                "start": rows["first"] * cohort.resolution,
                "end": ends.astype(np.int64),
                "fold": np.exp2(rows["effect"]),
                "q": rows["q"],
            }
        )
        if self.genotypes:
            sites = self.genotypes.sites.iloc[rows["variant"]].reset_index(drop=True)
            table = table.join(sites[["variant", "allele"]])
        return table

    @property
    def inflation(self) -> float:
        """Give genomic control's lambda: the median chi-square over that expected by chance."""
        return float(chdtri(1, self.tests["p"].median()) / chdtri(1, 0.5))

    def qq(self, points: int = 400) -> pd.DataFrame:
        """Tabulate ``expected`` and ``observed`` -log10 p, at ranks even on a log scale."""
        ordered = np.sort(self.tests["p"].to_numpy())
        ranks = np.unique(np.geomspace(1, len(ordered), points).round().astype(int))
        p = {"expected": (ranks - 0.5) / len(ordered), "observed": ordered[ranks - 1]}
        return -np.log10(pd.DataFrame(p).clip(1e-300))

    def histogram(self, bars: int = 20) -> pd.DataFrame:
        """Count the ``tests`` with p from ``low`` to ``high``. Their ``density`` is 1 by chance."""
        tests, edges = np.histogram(self.tests["p"], bars, (0, 1))
        shares = {"tests": tests, "density": tests * bars / len(self.tests)}
        return pd.DataFrame({"low": edges[:-1], "high": edges[1:]} | shares)

    def left_out_table(self) -> pd.DataFrame:
        """Give a row per input and reason: the samples, regions, variants and pixels not tested."""
        sparse = f"their mean is under {self.settings.least_count:g} reads"
        untested = (
            LeftOut("", "pixel", self.left_out["sparse"], sparse),
            LeftOut("", "test", self.left_out["flat"], "nothing varied beyond the model's terms"),
        )
        variants = self.genotypes.left_out if self.genotypes else ()
        own = left_out_table(each for each in (*variants, *untested) if each.count)
        return pd.concat([self.corrected.left_out, own], ignore_index=True)

    def findings(self) -> list[str]:
        """Say which samples are suspect, what was called, how, and what to beware of."""
        calls = self.verdict, *self.copy_findings()
        return [*self.suspects(), *calls, *self._scope(), *self.cautions()]

    @property
    def unadjusted(self) -> tuple[HiddenGroups, ...]:
        """List the hidden groups that stand out, and that the tests were not adjusted for."""
        return self.checks.beyond(self.settings.hidden)

    def suspects(self) -> list[str]:
        """Name the samples that look swapped, the outliers and the groups not adjusted for."""
        return suspect_findings(self.checks, self.by, self.settings.hidden)

    @property
    def verdict(self) -> str:
        """Say what was called, in one sentence."""
        called = counted(len(self.links), "contact")
        level = f"at q <= {self.settings.max_q:g} ({ADJUSTMENTS[self.settings.adjust]})"
        if self.contrast:
            a, b = self.contrast
            up = int((self.hits["effect"] > 0).sum())
            first = f"{called} found to differ between {a} and {b} {level}"
            if not self.hits.empty:
                first += f": {up:,} higher in {b}, {len(self.hits) - up:,} lower"
        else:
            first = f"{called} with a QTL {level}"
            if not self.hits.empty:
                first += f"; variants called: {self.hits['variant'].nunique():,}"
        return first + "."

    def copy_findings(self) -> list[str]:
        """Name the strongest of the `copy_changes` in a sentence, if there are any."""
        if (changes := self.copy_changes).empty:
            return []
        named = [
            f"{row.chrom}:{format_span(row.start, row.end)}, {row.fold:.2g}-fold "
            + (f"in {self.contrast[1]}" if self.contrast else f"with each allele of {row.variant}")
            for row in changes.nsmallest(_MOST_NAMED, "q").itertuples()
        ]
        return [
            f"{counted(len(changes), 'likely copy change')}, where all of a bin's contacts change "
            f"together: {'; '.join(named)}{'; and more' if len(changes) > len(named) else ''}. "
            "A contact there is called only if it changes by more than that could explain."
        ]

    def _scope(self) -> list[str]:
        sheet = self.corrected.sheet
        size = self.corrected.cohort.resolution
        reach = int((self.tests["bin2"] - self.tests["bin1"]).max()) * size
        found = [
            f"{len(self.tests):,} tests of contacts up to {format_size(reach)} apart, at "
            f"{format_size(size)}. {(self.tests['p'] < 0.05).mean():.1%} have p < 0.05 (5% by "
            f"chance), and lambda is {self.inflation:.2f}.",
            f"{len(sheet)} samples of {sheet.table['individual'].nunique()} individuals, adjusted "
            f"for {', '.join(self.terms) or 'nothing'}: {self.between} df between individuals.",
        ]
        if self.batch_kept is not None:
            found.append(
                f"The data called for {self.batch_kept:.0%} of the batch term, on average: 0% "
                "ignores the batches, and 100% fits them in full."
            )
        if self.contrast and self.depth_ratio != 1:
            found.append(f"{thinning(self.contrast, self.depth_ratio)}.")
        if genotypes := self.genotypes:
            found.append(
                f"{genotypes.passed:,} of {genotypes.read:,} variants passed the genotype filters, "
                f"and {len(genotypes.sites):,} of them lie in the regions."
            )
            found += left_out_findings(genotypes.left_out)
        if sparse := self.left_out["sparse"]:
            least = self.settings.least_count
            were = "was" if sparse == 1 else "were"
            pixels = counted(sparse, "pixel")
            found.append(f"{pixels} with a mean under {least:g} reads {were} not tested.")
        if flat := self.left_out["flat"]:
            tests = counted(flat, "test was", "tests were")
            found.append(f"{tests} left out, as nothing varied beyond those terms.")
        return found + unchecked_findings(self.checks) + cohort_cautions(self.corrected.cohort)

    def cautions(self) -> list[str]:
        """Say what in the design or the settings may mislead, in sentences."""
        table = self.corrected.sheet.table
        found = []
        if "individual" in self.terms:
            useful = table.groupby("individual")["condition"].transform("nunique") > 1
            why = "Individuals are compared with themselves, so those in one condition"
        else:
            useful = table.groupby("batch")["individual"].transform("nunique") > 1
            if self.contrast:
                useful |= table.groupby("batch")["condition"].transform("nunique") > 1
            useful |= "batch" not in self.terms or self.batch_kept is not None
            why = "Batches are fitted, so individuals who share theirs with nobody"
        if idle := sorted({*table["individual"]} - {*table["individual"][useful]}):
            found.append(f"{why} add nothing to the effects: {', '.join(idle)}.")
        if self.contrast:
            people = table.groupby("condition")["individual"].nunique()
            found += [
                f"{group} is one individual, so a call may be that individual's own."
                for group in self.contrast
                if people[group] == 1
            ]
            if self.inflation >= max(_WIDESPREAD, 1 + _LAMBDA_BY_CHANCE / len(self.tests) ** 0.5):
                found.append(
                    f"{' and '.join(self.contrast)} differ all over the map. Whatever else sets "
                    "these two groups apart, such as culture or protocol, would look the same."
                )
        if self.settings.batch == "ignore" and table["batch"].nunique() > 1:
            found.append("Batches are ignored, so a call may be a batch effect.")
        if self.corrected.removed_batches:
            found.append("ComBat ran before the test, so the p-values are not calibrated.")
        if self.settings.bounded and table["individual"].duplicated().any():
            found.append("Singular fits count replicates as independent, so p can be too small.")
        if self.between < _FEW_DF and self.settings.moderation != "none":
            found.append(
                "With so few individuals, p rests on variances borrowed from other pixels."
            )
        return found

    def parameters(self) -> dict[str, Any]:
        """Collect all that is needed to run the tests again, in a form that JSON can hold."""
        corrected = self.corrected
        return {
            "preset": self.preset,
            "by": self.by if self.contrast else None,
            "contrast": self.contrast,
            "conditions": corrected.sheet.table["condition"].tolist() if self.contrast else None,
            "seed": self.seed,
            "adjusted_for": self.terms,
            "batch_kept": self.batch_kept,
            "constants": CONSTANTS,
            "resolution": int(corrected.cohort.resolution),
            "testing": vars(self.settings),
            "correction": vars(corrected.settings),
            "sheet": corrected.sheet.name,
            "fingerprints": {
                str(part.bands.region): dict(
                    zip(corrected.sheet.samples, part.fingerprints, strict=True)
                )
                for part in corrected.cohort.parts
            },
        }

    def _repr_html_(self) -> str:
        return notebook_html([self.title, *self.suspects(), self.verdict], self.hits, "hits")

    def __repr__(self) -> str:
        return f"<{self.title}, {len(self.hits):,} called of {len(self.tests):,} tests>"
