"""Testing one contrast of a nucleus: its loci and regions, chromosomes, pairs and hubs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from relocus.core.fit.nucleus.radial import SampleRadii
from relocus.core.model.bins import Bins
from relocus.core.model.design import Contrast
from relocus.core.model.nucleus import TEST_COLUMNS, RadialTest
from relocus.core.normalize.nucleus.artefacts import untested_loci
from relocus.core.normalize.nucleus.equalize import Equalized
from relocus.core.settings import Positioning, Search
from relocus.core.stats.clumping import CLUMPED, CLUMPED_VARIANCE
from relocus.core.stats.cores import cores_of
from relocus.core.stats.cultures import thinness
from relocus.core.stats.nucleus import null
from relocus.core.stats.nucleus.contacts import hub_contacts, pair_contacts
from relocus.core.stats.nucleus.null import Measured, Variation, tested
from relocus.core.stats.nucleus.sample_model import SampleModel

_REGION_COLUMNS = {"region": int, "chrom": str, "start": int, "end": int, "n_bins": int}
_OUTLIER = 9.0
_SAMPLED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Evidence:
    """What every contrast is tested on. A chromosome ``is_intact`` unless it is translocated."""

    bins: Bins
    model: SampleModel
    loci: Measured
    pairs: Measured
    hubs: Measured
    is_intact: np.ndarray
    clumping: float
    counting_factor: float

    @classmethod
    def of(
        cls,
        maps: Equalized,
        radii: SampleRadii,
        model: SampleModel,
        hub_of_locus: np.ndarray,
        artefacts: pd.DataFrame,
    ) -> Self:
        untested = untested_loci(maps.bins, artefacts)
        joined = artefacts["chrom"][artefacts["differs"] & (artefacts["kind"] == "translocation")]
        is_intact = ~np.isin([region.chrom for region in maps.bins.regions], list(joined))
        clumping = _clumping(maps)
        is_clumped = clumping >= CLUMPED and not len(model.residuals)
        factor = max(clumping, CLUMPED_VARIANCE if is_clumped else 1.0)
        unsteadiness = thinness(maps.trans_reads) * radii.stretch**2
        hubs = hub_contacts(maps, hub_of_locus)
        affected = np.bincount(hub_of_locus, untested) / np.bincount(hub_of_locus).clip(min=1)
        loci, pairs, hubs = (
            replace(each, counting=factor * each.counting)
            for each in (
                Measured(radii.radial, radii.counting, ~untested, unsteadiness, radii.size_trend),
                pair_contacts(maps),
                replace(hubs, is_tested=affected[1:] < 0.5),
            )
        )
        return cls(maps.bins, model, loci, pairs, hubs, is_intact, clumping, factor)

    def chromosomes(self, effect: np.ndarray) -> Measured:
        """Average each chromosome over the middle half of its loci's ``effect``.

        So one region does not move all of it. It is tested if intact and if most loci are.
        """
        members = np.zeros((len(effect), len(self.bins.regions)))
        is_tested = np.array([self.loci.is_tested[each].mean() > 0.5 for each in self.bins.chains])
        is_tested &= self.is_intact
        for k, chain in enumerate(self.bins.chains):
            loci = chain.start + np.flatnonzero(self.loci.is_tested[chain] | ~is_tested[k])
            quarter = len(loci) // 4
            middle = loci[np.argsort(effect[loci], stable=True)][quarter : len(loci) - quarter]
            members[middle, k] = 1 / len(middle)
        assert self.loci.doubtful is not None
        return Measured(
            self.loci.values @ members,
            self.loci.counting @ members**2,
            is_tested,
            doubtful=self.loci.doubtful @ members,
        )

    def of_loci(self, contrast: Contrast, settings: Positioning) -> tuple[pd.DataFrame, float]:
        asked = settings.culture_variation
        limits = null.OF_LOCI if asked == "auto" else Variation.fixed(asked)
        if self.counting_factor >= CLUMPED_VARIANCE:  # that guess must not explain cultures away
            limits = Variation.fixed(limits.usual)
        return tested(self.loci, self.model, contrast, limits)


def radial_test(
    evidence: Evidence, contrast: Contrast, points: np.ndarray, settings: Positioning, seed: int
) -> RadialTest:
    """Test a contrast. PRIM's boxes are found on the (n, 3) ``points`` of one arrangement."""
    loci, variation = evidence.of_loci(contrast, settings)
    constants = {
        "culture_variation": variation,
        "clumping": evidence.clumping,
        "counting_factor": evidence.counting_factor,
        "null_differences": len(evidence.model.residuals),
    }
    chromosomes = evidence.chromosomes(loci["effect"].to_numpy())
    tables = {}
    for name, measured, limits in (
        ("chromosomes", chromosomes, Variation.fixed(null.CHROMOSOMES_PER_LOCI * variation)),
        ("pairs", evidence.pairs, null.OF_PAIRS),
        ("hubs", evidence.hubs, Variation.fixed(null.HUBS_PER_LOCI * variation)),
    ):
        table, constants[f"variation_of_{name}"] = tested(
            measured, evidence.model, contrast, limits
        )
        tables[name] = table[list(TEST_COLUMNS)].assign(tested=measured.is_tested)
    runs = _runs(evidence.bins, loci, settings)
    membership = np.zeros(len(loci), np.int64)
    for number, run in enumerate(runs, 1):
        membership[run] = number
    boxes, box_of_locus = _cores(points, loci, runs, settings, seed)
    return RadialTest(
        contrast=contrast,
        null="replicated" if len(evidence.model.residuals) else "cultures",
        loci=loci[list(TEST_COLUMNS)].assign(
            tested=evidence.loci.is_tested, region=membership, box=box_of_locus
        ),
        regions=_region_table(evidence.bins, loci, runs),
        boxes=boxes,
        constants=constants,
        **tables,
    )


def _runs(bins: Bins, loci: pd.DataFrame, settings: Positioning) -> list[np.ndarray]:
    """List the runs of called loci that moved one way, from the largest move."""
    effect = loci["effect"].to_numpy()
    is_called = loci["q"].to_numpy() <= settings.max_q
    runs = [
        run
        for sign in (-1, 1)
        for run in bins.runs(np.flatnonzero(is_called & (sign * effect > 0)))
        if len(run) and abs(effect[run].mean()) >= settings.min_effect
    ]
    return sorted(runs, key=lambda run: -abs(effect[run].mean()))


def _region_table(bins: Bins, loci: pd.DataFrame, runs: list[np.ndarray]) -> pd.DataFrame:
    rows = [
        {"region": number, "n_bins": len(run)}
        | vars(bins.spans(run)[0])
        | dict(loci.iloc[run].mean())
        | dict(loci.iloc[run][["p", "q"]].min())
        for number, run in enumerate(runs, 1)
    ]
    columns = _REGION_COLUMNS | dict.fromkeys(TEST_COLUMNS, float)
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _cores(
    points: np.ndarray, loci: pd.DataFrame, runs: list[np.ndarray], settings: Positioning, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Find each region's box. Its bound holds for all loci at once, by Bonferroni's rule."""
    size = loci["effect"].abs()
    simultaneous = -ndtri(settings.max_q / 2 / len(loci))
    scored = loci.assign(score=size / loci["sd"], bound=(size - simultaneous * loci["sd"]).clip(0))
    return cores_of(points.astype(float), scored, runs, Search(max_q=settings.max_q), seed)


def _clumping(maps: Equalized) -> float:
    """Give the variance between samples from pixel to pixel, over that of independent reads.

    It is measured across squares of four trans pixels, in which a smooth difference cancels.
    """
    first = np.arange(0, len(maps.bins) - 1, 1 + len(maps.bins) // _SAMPLED_ROWS)
    rows = np.stack([first, first + 1])
    values = np.array([own.enrichment[rows] for own in maps.trans])
    per_read = np.array([own.weights[rows, np.newaxis] * own.weights for own in maps.trans])
    signs = np.array([1, -1]).reshape(2, 1, 1)
    across = np.diff((signs * np.diff(values, axis=0)).sum(axis=1))
    mean = values.mean(axis=0)
    variance = (mean * (per_read[1:] + per_read[:-1])).sum(axis=1)
    variance = variance[..., 1:] + variance[..., :-1]
    counted = maps.counted[rows].all(axis=0)
    is_used = counted[:, 1:] & counted[:, :-1] & (variance > 0)
    ratios = np.square(across[is_used]) / variance[is_used]
    # Real differences show in the best covered pixels, so the least of three classes is taken.
    parts = np.array_split(ratios[np.argsort(variance[is_used], stable=True)], 3)
    return min((float(part.clip(max=_OUTLIER).mean()) for part in parts if len(part)), default=1.0)
