"""From genome-wide contacts to a tested nucleus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.fit.nucleus import arrange, radial, targets
from relocus.core.fit.nucleus.arrange import Arranging, arrangements_of
from relocus.core.fit.nucleus.radial import SampleRadii, judge_rule, own_eigenvector, radii_by_rule
from relocus.core.fit.nucleus.response import radii_of_fits
from relocus.core.model.annotations import Track
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast
from relocus.core.model.nucleus import LaminaRule, NuclearModel, Positions
from relocus.core.normalize.nucleus import artefacts, equalize, ligations, trans_maps
from relocus.core.normalize.nucleus.equalize import Equalized, equalized
from relocus.core.settings import Positioning
from relocus.core.stats import clumping, cultures
from relocus.core.stats.nucleus import contacts as hubs
from relocus.core.stats.nucleus import null
from relocus.core.stats.nucleus.radial_test import Evidence, radial_test
from relocus.core.stats.nucleus.sample_model import SampleModel

CONSTANTS: dict[str, float] = {
    "most_enrichment": equalize.MOST_ENRICHMENT,
    "spike_quantile": trans_maps.SPIKE_QUANTILE,
    "ample_reads": equalize.AMPLE_READS,
    "patterns": ligations.PATTERNS,
    "least_even": ligations.LEAST_EVEN,
    "break_margin": artefacts.BREAK_MARGIN,
    "affinity_weight": radial.AFFINITY_WEIGHT,
    "least_evidence": radial.LEAST_EVIDENCE,
    "least_agreement": radial.LEAST_AGREEMENT,
    "least_for_trend": radial.LEAST_FOR_TREND,
    "exponent": targets.EXPONENT,
    "free_exponent": targets.FREE_EXPONENT,
    "free_reach": arrange.FREE_REACH,
    "prior_reads": targets.PRIOR_READS,
    "radial_weight": arrange.RADIAL_WEIGHT,
    "crowding": arrange.CROWDING,
    "similarity": arrange.SIMILARITY,
    "own_reach": arrange.OWN_REACH,
    "other_reach": arrange.OTHER_REACH,
    "least_variation": null.OF_LOCI.least,
    "usual_variation": null.OF_LOCI.usual,
    "least_variation_of_pairs": null.OF_PAIRS.least,
    "usual_variation_of_pairs": null.OF_PAIRS.usual,
    "least_for_median": null.LEAST_FOR_MEDIAN,
    "chromosomes_per_loci": null.CHROMOSOMES_PER_LOCI,
    "hubs_per_loci": null.HUBS_PER_LOCI,
    "peak_over_median": cultures.PEAK_OVER_MEDIAN,
    "well_covered": cultures.WELL_COVERED,
    "clumped": clumping.CLUMPED,
    "clumped_variance": clumping.CLUMPED_VARIANCE,
    "hub_fold": hubs.HUB_FOLD,
    "hub_chromosomes": hubs.HUB_CHROMOSOMES,
    "hub_margin": hubs.HUB_MARGIN,
}


@dataclass(frozen=True, eq=False)
class Genome:
    """Genome-wide maps that were made equal, and all that they show without a fit.

    ``inward`` is the trans eigenvector that the ``rule`` was judged on.
    """

    contacts: Contacts
    maps: Equalized
    model: SampleModel
    inward: np.ndarray
    rule: LaminaRule

    @classmethod
    def of(cls, contacts: Contacts, orient: Track | None = None) -> Self:
        maps = equalized(contacts, artefacts.counted_in_trans(contacts.bins, contacts.artefacts))
        model = SampleModel.of(contacts.design, maps.weights)
        return cls(contacts, maps, model, *judge_rule(maps, orient))

    def by_condition(self, radii: SampleRadii) -> np.ndarray:
        """Give the (K, n) radial positions."""
        return (self.model.conditions @ radii.radial).clip(0, 1)

    def evidence(self, radii: SampleRadii, hub_of_locus: np.ndarray) -> Evidence:
        return Evidence.of(self.maps, radii, self.model, hub_of_locus, self.contacts.artefacts)


def analyse_nucleus(
    contacts: Contacts,
    contrasts: Sequence[Contrast],
    settings: Positioning,
    seed: int,
    orient: Track | None,
    progress: Progress,
) -> NuclearModel:
    progress(0, "Making the maps equal")
    genome = Genome.of(contacts, orient)
    maps, inward, rule = genome.maps, genome.inward, genome.rule
    pools = contacts.design.pools
    progress(0.15, "Finding eigenvectors and hubs")
    eigenvector = np.array([own_eigenvector(maps, pool, inward) for pool in pools])
    hub_of_locus = hubs.find_hubs(maps, inward if rule.holds else None)
    radii = radii_by_rule(maps, inward) if rule.holds else None
    fits = spread(
        Arranging.of(maps, pools, genome.by_condition(radii) if radii else None, seed),
        range(settings.fits),
        settings.fits,
        portion(progress, 0.25, 0.9),
        "Arranging the chromosomes",
    )
    arrangements = arrangements_of(list(fits))
    progress(0.9, "Testing each locus")
    radii = radii or radii_of_fits(maps, arrangements)
    tests = []
    if contrasts:
        evidence = genome.evidence(radii, hub_of_locus)
        points = arrangements.coordinates[0].mean(axis=0)
        tests = [radial_test(evidence, each, points, settings, seed) for each in contrasts]
    return NuclearModel(
        contacts=contacts,
        libraries=_library_table(contacts, maps),
        positions=Positions(genome.by_condition(radii), eigenvector, rule),
        arrangements=arrangements,
        hub_of_locus=hub_of_locus,
        tests=tuple(tests),
        settings=settings,
        seed=seed,
        constants=CONSTANTS,
    )


def _library_table(contacts: Contacts, maps: Equalized) -> pd.DataFrame:
    totals = np.array([each.total for each in contacts.libraries])
    trans = maps.trans_reads.sum(axis=1) / 2
    return pd.DataFrame(
        {
            "contacts": totals.round().astype(np.int64),
            "trans_contacts": trans.round().astype(np.int64),
            "trans_share": trans / totals,
            "ligations_added": maps.ligations,
            "weight": maps.weights,
        }
    )
