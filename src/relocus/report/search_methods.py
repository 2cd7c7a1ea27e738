"""The part of a methods text that describes the search for regions, and its test."""

from collections.abc import Callable, Iterator

from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.results.regions import Regions
from relocus.results.wording import NULL_WORDING


def search_methods(regions: Regions) -> Iterator[str]:
    """Describe each chromosome's search. The caller drops the sentences that repeat."""
    settings = regions.settings
    described = [list(_SEARCHES[test.search](test, regions)) for test in regions.searched]
    for step in zip(*described, strict=True):
        yield from step
    if settings.min_effect and not regions.hotspots_of:
        yield f"Regions that moved under {settings.min_effect:g} radii beyond noise were dropped."
    if settings.rotations and any(test.search != "scan" for test in regions.searched):
        yield (
            f"Stability is the share of {settings.rotations:,} random rotations in which a locus "
            "lay in a significant box."
        )


def _prim(test: RegionTest, regions: Regions) -> Iterator[str]:
    yield _prim_sentence(_scored(test, regions.settings), "the mean structure", regions.settings)
    yield from _against_noise(test, regions)


def _scan(test: RegionTest, regions: Regions) -> Iterator[str]:
    yield (
        f"On the mean structure, {_scored(test, regions.settings)} was searched for high values "
        "by a scan of 3D neighbourhoods."
    )
    yield from _against_noise(test, regions)


def _published(test: RegionTest, regions: Regions) -> Iterator[str]:
    settings = regions.settings
    on = f"the structure of {regions.pairs[0].labels[0]}"
    yield _prim_sentence(_response(test, settings), on, settings)
    yield (
        "The three highest boxes and the median one were each compared with the box of the same "
        f"rank in {_draws(test, regions)}. Those of the three with p ≤ {settings.max_q:g} were "
        "called regions, with no correction for multiple testing."
    )


def _against_noise(test: RegionTest, regions: Regions) -> Iterator[str]:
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


def _scored(test: RegionTest, settings: Search) -> str:
    if test.track:
        return test.track
    response = _response(test, settings)
    return f"{response}, relative to each locus's noise and to the chromosome's median,"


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
    "prim": _prim,
    "scan": _scan,
    "published": _published,
}
