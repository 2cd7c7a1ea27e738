"""The result of a search: the regions, and the evidence for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.words import counted
from relocus.core.features.fish.design import ProbeDesign
from relocus.core.features.sites import blank_zeros, site_track
from relocus.core.model.region_tests import RegionCalls, RegionTest, interval_table
from relocus.core.settings.comparison import Search
from relocus.results.comparison import Comparison
from relocus.results.notebook import notebook_html
from relocus.results.pair import Pair
from relocus.results.region_findings import breadth, noise_statement, p_value, unlike_replicates
from relocus.results.where_findings import where_findings
from relocus.results.whereabouts import partners_of, with_whereabouts


@dataclass(frozen=True, eq=False, repr=False)
class Regions(Comparison):
    """The regions that moved, over one or more chromosomes. An empty `table` is a normal result."""

    @property
    def _calls(self) -> RegionCalls:
        assert self.analysis.calls is not None
        return self.analysis.calls

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per region, strongest first. ``docs/formats.md`` describes the columns."""
        return with_whereabouts(self._calls.table, self.analysis.frames)

    @cached_property
    def partners(self) -> pd.DataFrame:
        """The stretches that each region came closer to and left, and the contacts that show it."""
        return partners_of(self.analysis.frames)

    @cached_property
    def probe_pairs(self) -> pd.DataFrame:
        """The pairs of probes that would best test each region by FISH, each with a control."""
        frames = self.analysis.frames
        tables = [ProbeDesign(frame).table(partners_of([frame])) for frame in frames]
        return pd.concat(tables).sort_values("region", kind="stable", ignore_index=True)

    @property
    def intervals(self) -> pd.DataFrame:
        """The ``chrom start end region`` of each interval of each region, for overlaps."""
        return interval_table(self._calls.table)

    @property
    def preset(self) -> str:
        return self._calls.preset

    @property
    def settings(self) -> Search:
        return self._calls.settings

    @property
    def seed(self) -> int:
        return self._calls.seed

    @property
    def skipped(self) -> tuple[str, ...]:
        """Why each chromosome that could not be compared was left out."""
        return self.analysis.skipped

    @property
    def failed(self) -> tuple[str, ...]:
        """The skipped chromosomes whose input was sound: they ran out of memory, or met a fault."""
        return self.analysis.failed

    @property
    def searched(self) -> tuple[RegionTest, ...]:
        """The evidence on each of the `pairs`: its boxes, its null, and each locus's region."""
        return tuple(frame.tests[0] for frame in self.analysis.frames)

    @property
    def hotspots_of(self) -> str:
        """The track that was searched in place of the relocalization, if one was."""
        return self.searched[0].track

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """The pair of each chromosome."""
        return tuple(
            Pair.of(frame, self.look if k == self.shown else None)
            for k, frame in enumerate(self.analysis.frames)
        )

    @property
    def pair(self) -> Pair:
        """The only one of the `pairs`."""
        if len(self.pairs) > 1:
            raise InputError("These regions come from several pairs. Use .pairs.")
        return self.pairs[0]

    @property
    def loci(self) -> pd.DataFrame:
        """A row per placed bin: the pair's columns, its region and peak, then its features."""
        tested = [
            pair.loci.assign(region=blank_zeros(test.membership))
            .join(test.loci)
            .assign(box=blank_zeros(test.box_of_locus))
            for pair, test in zip(self.pairs, self.searched, strict=True)
        ]
        features = [pair.feature_table for pair in self.pairs]
        parts = (
            pd.concat(tested, ignore_index=True),
            site_track(self.analysis.frames),
            pd.concat(features, ignore_index=True),
        )
        loci = pd.concat(parts, axis=1)
        # It goes last, so that scripts find the other columns where they always were.
        return loci.assign(coverage_ratio=loci.pop("coverage_ratio"))

    @property
    def boxes(self) -> pd.DataFrame:
        """A row per box: the core of each region, or each candidate of a test of boxes."""
        tables = []
        for pair, test in zip(self.pairs, self.searched, strict=True):
            boxes = test.boxes_with_regions(self.settings.max_q)
            tables.append(boxes.assign(chrom=pair.chrom)[["chrom", *boxes.columns]])
        return pd.concat(tables, ignore_index=True)

    @property
    def global_p(self) -> float:
        """Whether any locus moved, under the null of the regions (Simes); NaN if not testable."""
        if self.searched[0].tests_loci:  # over all loci, so that it cannot contradict the calls
            return float(min(test.q_of_locus.min() for test in self.searched))
        rising = np.sort([test.global_p for test in self.searched])
        return float(np.min(rising * len(rising) / np.arange(1, len(rising) + 1)))

    @property
    def culture_variation(self) -> dict[str, float]:
        """The variation between cultures that each chromosome was held against.

        It is an sd along any axis, in radii. This is empty for a test that has none.
        """
        return {
            pair.chrom: test.constants["culture_variation"]
            for pair, test in zip(self.pairs, self.searched, strict=True)
            if test.tests_loci
        }

    @property
    def noise_statement(self) -> str:
        """The sentences that say which noise the p-values cover."""
        return noise_statement(self.analysis.frames)

    def verdict(self) -> str:
        """Say in one sentence how many regions moved."""
        a, b = self.pairs[0].labels
        table = self._calls.table
        noun = "hotspot" if self.hotspots_of else "region"
        said = counted(len(table), noun) if len(table) else f"No {noun}"
        said += f" of {self.hotspots_of}" if self.hotspots_of else f" moved between {a} and {b}"
        if self.settings.response == "residual":
            said += " beyond any change of compartment"
        n_loci = sum(len(pair.starts) for pair in self.pairs)
        n_dropped = sum(test.n_dropped(self.settings.max_q) for test in self.searched)
        if n_dropped:
            said += f" by {self.settings.min_effect:g} radii or more"
        if len(table):
            said += f", on {table['n_bins'].sum() / n_loci:.1%} of the loci"
        if n_dropped:
            said += f". Smaller moves, on {n_dropped / n_loci:.1%} of the loci, were left out"
        if self.failed:
            said += f". Incomplete: {listed(self.failed)} failed"
        return f"{said}."

    def findings(self) -> list[str]:
        """Give the verdict and what qualifies it, in sentences."""
        frames = self.analysis.frames
        found = [self.verdict(), *breadth(frames, self._calls.table), self.noise_statement]
        found += unlike_replicates(frames)
        if not np.isnan(self.global_p):
            differ = "differ" if self.global_p <= self.settings.max_q else "do not differ"
            found.append(
                f"As a whole, the structures {differ} beyond that ({p_value(self.global_p)})."
            )
        found += where_findings(frames)
        found += [f"Skipped: {reason}" for reason in self.skipped]
        return [*found, *self.left_out_findings()]

    def _repr_html_(self) -> str:
        columns = ["region", "chrom", "start", "end", "n_bins", "direction", "effect"]
        table = self.table.filter([*columns, "effect_low", "effect_high", "q"])
        if any(pair.genes is not None for pair in self.pairs):
            sites = self.sites[self.sites["kind"] == "region"].set_index("number")
            table = table.join(sites["genes"].str.replace(",", ", "), on="region")
        return notebook_html([self.verdict()], table, "table")

    def __repr__(self) -> str:
        return f"<Regions: {self.verdict()}>"
