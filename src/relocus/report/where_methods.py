"""The methods text on where the regions went, and on the probes that would test it."""

from collections.abc import Iterator

from relocus.core.features import partners
from relocus.core.features.fish import design
from relocus.core.model.annotations import BY_MAPS, LEAST_CHANGE, Compartments
from relocus.report.effects import INTERVAL_NAME
from relocus.results.regions import Regions


def orientation_method(compartments: Compartments) -> str:
    if compartments.track == BY_MAPS:
        return (
            "Where no track oriented them, scores were signed so that the active compartment, "
            "taken as that in which contacts decay more steeply, is positive."
        )
    if compartments.is_oriented:
        return (
            f"Scores were signed to rise with {compartments.track}, so that the active compartment "
            "is positive."
        )
    return "Where nothing oriented the scores, their sign is arbitrary."


def where_methods(regions: Regions) -> Iterator[str]:
    if regions.table.empty:
        return
    if any(pair.compartments for pair in regions.pairs):
        yield (
            "Each region's mean move was split into a signed part along the compartment axis, the "
            "direction in which the scores rise, and the length of the rest. A region went toward "
            f"a compartment if its mean score changed by at least {LEAST_CHANGE:g}, or if half of "
            "its loci changed sign by as much."
        )
    yield "A region's outward move is its gain in distance from the structures' centre."
    if any(test.moves for test in regions.searched):
        yield (
            f"Each part's {INTERVAL_NAME} is from the noise that the regions were tested against."
        )
    if regions.partners.empty:
        return
    has_maps = any(pair.contacts for pair in regions.pairs)
    confirmed = (
        f", and whose observed/expected contacts with it changed to match by over "
        f"{partners.ERRORS:g} standard errors of counting"
    )
    yield (
        f"The stretches that a region neared or left are runs of up to {partners.WIDTH} bins whose "
        f"distance from it changed by at least {partners.LEAST_SHARE:.0%} of its largest such "
        f"change{confirmed * has_maps}; they were described, not tested."
    )
    yield (
        "A FISH test pair joins a locus of the region to the locus of such a stretch whose "
        "distance from it changes most for its length. Its control lies outside the region, at a "
        f"genomic separation within {design.SIMILAR:.0%}, and is predicted to change by at most "
        f"{design.UNCHANGED:.0%} as much."
    )
