"""The result of a search: the regions, and the evidence for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.features.sites import Memberships, blank_zeros, mark_table, site_table, site_track
from relocus.core.settings import Search
from relocus.core.stats.region_test import Candidates
from relocus.results.pair import Pair

COLUMNS = {
    "region": int,
    "chrom": str,
    "intervals": str,
    "n_bins": int,
    "relocalization": float,
    "p": float,
    "q": float,
    "effect": float,
    "ratio_to_noise": float,
    "stability": float,
    "flags": str,
    "compartment": str,
    "start": int,
    "end": int,
}

_NOISE = {
    "reads": "The p-values cover counting noise only (reads split at random), not variation "
    "between cultures: give replicates to cover that too.",
    "replicates": "The p-values cover counting noise and the variation between replicates.",
    "surrogates": "The p-values cover no measured noise: they compare each peak with surrogates "
    "that keep the response's autocorrelation but not its peaks.",
    "shuffle": "The p-values are the published shuffle test's, which covers no noise: it rejects "
    "whenever relocalization is smooth in space, between replicates too.",
}


@dataclass(frozen=True, eq=False)
class Searched:
    """One chromosome: its evidence, each box's q, and each locus's region (0 for none)."""

    candidates: Candidates
    q: np.ndarray
    membership: np.ndarray

    @property
    def pair(self) -> Pair:
        return self.candidates.pair

    @property
    def loci(self) -> pd.DataFrame:
        found = self.candidates
        return self.pair.loci.assign(
            region=blank_zeros(self.membership),
            noise=found.noise,
            score=found.score,
            box=blank_zeros(found.labels),
            stability=found.stability,
        )

    def parts(self, max_q: float) -> pd.DataFrame:
        """The ``box`` and ``region`` of each ``locus`` that is in a called box and a region."""
        labels = self.candidates.labels
        loci = np.flatnonzero(np.append(False, self.q <= max_q)[labels] & (self.membership > 0))
        return pd.DataFrame({"box": labels[loci], "region": self.membership[loci], "locus": loci})

    def boxes(self, max_q: float) -> pd.DataFrame:
        """Every candidate; a called one has the ``region`` that took most of its loci."""
        shares = self.parts(max_q).value_counts(["box", "region"]).reset_index()
        region = shares.drop_duplicates("box").set_index("box")["region"].astype("Int64")
        boxes = self.candidates.boxes.assign(q=self.q).join(region, on="box")
        return boxes.assign(chrom=self.pair.chrom)[["chrom", *boxes.columns]]


def interval_spans(intervals: str) -> list[tuple[int, int]]:
    """The starts and ends in a cell of the ``intervals`` column."""
    return [(int(start), int(end)) for start, end in re.findall(r":(\d+)-(\d+)(?:,|$)", intervals)]


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """The regions that moved, over one or more chromosomes. An empty ``table`` is a normal result.

    Attributes
    ----------
    table
        A row per region, strongest first. ``docs/formats.md`` describes the columns.
    skipped
        Why each chromosome that could not be compared was left out.
    failed
        Those of them whose input was sound: they ran out of memory, or met a fault.
    """

    table: pd.DataFrame
    searched: tuple[Searched, ...]
    preset: str
    settings: Search
    seed: int
    skipped: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return tuple(each.pair for each in self.searched)

    @property
    def pair(self) -> Pair:
        if len(self.searched) > 1:
            raise InputError("These regions come from several pairs. Use .pairs.")
        return self.searched[0].pair

    @property
    def loci(self) -> pd.DataFrame:
        """A row per placed bin: the pair's columns, its region and peak, then its features."""
        searched = pd.concat([each.loci for each in self.searched], ignore_index=True)
        features = pd.concat([pair.feature_table for pair in self.pairs], ignore_index=True)
        return pd.concat([searched, site_track(memberships(self)), features], axis=1)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row per region and per wavelet peak: which method found it, and its genes."""
        return site_table(memberships(self))

    @cached_property
    def mark_tests(self) -> pd.DataFrame:
        """A row per region or peak and mark: whether the mark changed there more than elsewhere."""
        return mark_table(memberships(self))

    @property
    def boxes(self) -> pd.DataFrame:
        """A row per candidate box, called or not."""
        tables = [each.boxes(self.settings.max_q) for each in self.searched]
        return pd.concat(tables, ignore_index=True)

    @property
    def global_p(self) -> float:
        """Whether the maps differ at all, in any chromosome (Simes); NaN if not testable."""
        rising = np.sort([each.candidates.global_p for each in self.searched])
        return float(np.min(rising * len(rising) / np.arange(1, len(rising) + 1)))

    @property
    def noise_statement(self) -> str:
        """Which noise the p-values cover."""
        said = " ".join(dict.fromkeys(_NOISE[each.candidates.test] for each in self.searched))
        origin = self.pairs[0].origin
        if origin is None or not origin.contacts.correction:
            return said
        said = said.replace("between replicates.", "among individuals.")
        return f"{said} The cohort's correction: {origin.contacts.correction}."

    def verdict(self) -> str:
        a, b = self.pairs[0].labels
        track = self.searched[0].candidates.track
        count = len(self.table)
        loci = sum(len(pair.starts) for pair in self.pairs)
        plural = "s" * (count > 1)
        what = (
            f"hotspot{plural} of {track}" if track else f"region{plural} moved between {a} and {b}"
        )
        what += " beyond any change of compartment" * (self.settings.response == "residual")
        share = f", on {self.table['n_bins'].sum() / loci:.1%} of the loci" if count else ""
        gaps = f" Incomplete: {listed(self.failed)} failed." if self.failed else ""
        return f"{count or 'No'} {what}{share}.{gaps}"

    def findings(self) -> list[str]:
        """The verdict and what qualifies it, in sentences."""
        found = [self.verdict(), self.noise_statement]
        if not np.isnan(self.global_p):
            differ = "differ" if self.global_p <= self.settings.max_q else "do not differ"
            found.append(
                f"As a whole, the structures {differ} beyond that (p = {self.global_p:.2g})."
            )
        return [*found, *(f"Skipped: {reason}" for reason in self.skipped)]

    def __repr__(self) -> str:
        return f"<Regions: {self.verdict()}>"


Found = TypeVar("Found", bound=Pair | Regions)


def pairs_of(result: Pair | Regions) -> tuple[Pair, ...]:
    if not isinstance(result, Pair | Regions):
        raise InputError(
            "This takes a result of reconstruct or find_regions; of compare_fish, pass its .result."
        )
    return result.pairs if isinstance(result, Regions) else (result,)


def memberships(result: Pair | Regions) -> Memberships:
    """Each pair with the region of each of its loci; one that was not searched has none."""
    if isinstance(result, Pair):
        return [(result, np.zeros(len(result.starts), np.int64))]
    return [(each.pair, each.membership) for each in result.searched]


def with_pairs(result: Found, pairs: Sequence[Pair]) -> Found:
    """``result`` with ``pairs`` for its own. They may add to those, but must not move a locus."""
    changed: Any = pairs[0]
    if isinstance(result, Regions):
        searched = (
            replace(each, candidates=replace(each.candidates, pair=pair))
            for each, pair in zip(result.searched, pairs, strict=True)
        )
        changed = replace(result, searched=tuple(searched))
    return changed
