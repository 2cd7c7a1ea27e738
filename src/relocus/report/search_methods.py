"""The part of a methods text that describes the search for regions, and its test."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.results.region_findings import variation_of
from relocus.results.regions import Regions
from relocus.results.wording import NULL_WORDING


def search_methods(regions: Regions) -> Iterator[str]:
    """Describe each chromosome's search. The caller drops the sentences that repeat."""
    settings = regions.settings
    described = [list(_SEARCHES[test.search](test, regions)) for test in regions.searched]
    for step in zip_longest(*described):
        yield from filter(None, step)
    if settings.min_effect and not regions.hotspots_of:
        yield f"Regions that moved under {settings.min_effect:g} radii beyond noise were dropped."
    if settings.rotations and regions.searched[0].tests_loci:
        yield f"Each box was sought again under {settings.rotations:,} random rotations."
    elif settings.rotations and any(test.search != "scan" for test in regions.searched):
        yield (
            f"Stability is the share of {settings.rotations:,} random rotations in which a locus "
            "lay in a significant box."
        )


def _loci(test: RegionTest, regions: Regions) -> Iterator[str]:
    settings = regions.settings
    constants = test.constants
    if settings.response == "residual":
        yield "Each displacement was shortened by what its change in compartment score predicts."
    scale = f"{constants['scale'] / 1000:.3g} kb"
    yield (
        f"Displacements were averaged along the chain with Gaussian weights (sd {scale}, cut at "
        f"{constants['reach']:g} sd); a move over {constants['large_over_noise']:g} times its "
        f"noise was not averaged into loci that moved under 1/{constants['spill_ratio']:g} as far."
    )
    yield (
        f"Each locus's noise covariance was measured on {constants['calibration_draws']:g} "
        f"{NULL_WORDING[test.null].draws}."
    )
    if "clumped" in constants and constants["counting_factor"] > 1:
        yield (
            f"Where the maps differed from pixel to pixel by at least {constants['clumped']:g} "
            "times the variance of independent reads, that covariance was multiplied by "
            f"{constants['counting_factor']:g}."
        )
    if test.null != "counting":
        yield from _cultures(test, regions)
    yield (
        "A locus's score is the Mahalanobis length of its move under that covariance, and its p is "
        f"Hotelling's. Loci with a Benjamini-Hochberg q ≤ {settings.max_q:g}, taken over all "
        "loci, were called, and the least q is the global p (Simes). Loci in any rearrangement or "
        "copy change were given a p of 1."
    )
    yield (
        "Called loci formed runs along the chain (cosine to the strongest locus's move at least "
        f"{constants['same_run']:g}), and runs within {constants['near']:g} radii that moved the "
        f"same way (cosine at least {constants['same_way']:g}) formed one region."
    )
    yield _prim_sentence("each region's score", "the mean structure", settings)
    yield (
        "The highest box is the region's core, and has a lower bound on its move that holds for "
        f"all loci at once. That bound comes from {settings.resamples:,} more "
        f"draws (seed {regions.seed}). A region's stability is the share of "
        f"{constants['stability_draws']:g} of them in which, with the draw added, at "
        "least half of its loci were called again."
    )


def _cultures(test: RegionTest, regions: Regions) -> Iterator[str]:
    constants = test.constants
    yield (
        f"A variation between cultures of {variation_of(regions.analysis.frames)} was added to "
        "it, as an sd along each axis."
    )
    margin = constants["peak_over_median"]
    if "usual_variation" in constants:
        yield (
            f"That variation is {constants['usual_variation']:g} radii, as set on libraries of one "
            f"cell line, or {margin:g} times what the median locus shows between the conditions if "
            f"that is less and rests on at least {constants['least_stretches']:g} independent "
            f"stretches, but never under {constants['least_variation']:g}."
        )
    if "well_covered" in constants:
        yield (
            f"At loci with under {constants['well_covered']:g} of the median coverage in any "
            "condition, its variance was raised in inverse proportion to that coverage."
        )
    if "disagreement_level" in constants:
        yield (
            f"It was raised to {margin:g} times what the median locus shows between replicates, if "
            "that was more. At loci where replicates differed beyond it "
            f"(p < {constants['disagreement_level']:g}), the covariance of {margin:g} times their "
            f"differences was added. With {constants['enough_differences']:g} or more independent "
            "differences, every locus's covariance was raised to that instead."
        )


def _hotspots(test: RegionTest, regions: Regions) -> Iterator[str]:
    yield _prim_sentence(test.track, "the mean structure", regions.settings)
    yield (
        f"The track was measured from {test.constants['baseline']:g} sd under its mean, and the "
        "surrogates' size wandered along the chromosome with an sd of "
        f"{test.constants['unevenness']:g} in its log."
    )
    yield from _against_best_box(test, regions)


def _earlier(test: RegionTest, regions: Regions) -> Iterator[str]:
    """Describe the test of a result that was saved before version 0.3."""
    scored = _response(test, regions.settings)
    if not test.track:
        scored += ", relative to each locus's noise and to the chromosome's median,"
    if test.search == "scan":
        yield f"On the mean structure, {scored} was searched by a scan of 3D neighbourhoods."
    else:
        yield _prim_sentence(scored, "the mean structure", regions.settings)
    yield from _against_best_box(test, regions)


def _published(test: RegionTest, regions: Regions) -> Iterator[str]:
    settings = regions.settings
    on = f"the structure of {regions.pairs[0].labels[0]}"
    yield _prim_sentence(_response(test, settings), on, settings)
    yield (
        "The three highest boxes and the median one were each compared with the box of the same "
        f"rank in {_draws(test, regions)}. Those of the three with p ≤ {settings.max_q:g} were "
        "called regions, with no correction for multiple testing."
    )


def _against_best_box(test: RegionTest, regions: Regions) -> Iterator[str]:
    yield f"Each box was compared with the best box in each of {_draws(test, regions)}."
    yield (
        f"Boxes with a Benjamini-Hochberg q ≤ {regions.settings.max_q:g}, taken over all boxes, "
        "were called, and the connected high-scoring loci around them formed the regions."
    )


def _draws(test: RegionTest, regions: Regions) -> str:
    return f"{regions.settings.resamples:,} {NULL_WORDING[test.null].draws} (seed {regions.seed})"


def _response(test: RegionTest, settings: Search) -> str:
    if settings.response == "residual":
        return "the relocalization left after regressing out the change in compartment score"
    return test.track or "the relocalization"


def _prim_sentence(response: str, structure: str, settings: Search) -> str:
    options = [
        f"peel share {settings.peel:g}, least mass {settings.min_mass:g}",
        f"paste share {settings.paste:g}" if settings.pasting else "no pasting",
        f"boxes valued by their {settings.summary.replace('quartile', 'lower quartile')}",
    ]
    if settings.max_volume < 1:
        options.append(f"largest volume {settings.max_volume:g}")
    return (
        f"Following Segal, {response} was searched for high boxes on {structure} with the patient "
        f"rule induction method (Friedman and Fisher 1999; {', '.join(options)})."
    )


_SEARCHES: dict[str, Callable[[RegionTest, Regions], Iterator[str]]] = {
    "loci": _loci,
    "hotspots": _hotspots,
    "published": _published,
    "prim": _earlier,
    "scan": _earlier,
}
