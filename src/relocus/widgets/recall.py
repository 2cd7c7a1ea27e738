"""Read back from a result what a user would type to build its structures again."""

from dataclasses import dataclass, field, replace

from relocus.core.base.genome import format_size
from relocus.core.model.structures import Fitted
from relocus.core.settings import SEED, Reconstruction
from relocus.results.pair import Pair
from relocus.results.regions import Regions


@dataclass(frozen=True)
class Recipe:
    """The fields of the Reconstruct form. An empty ``region`` stands for all chromosomes."""

    paths: list[list[str]]
    region: str
    resolution: str = "auto"
    preset: str = "default"
    seed: int = SEED
    settings: Reconstruction = field(default_factory=Reconstruction)
    models: tuple[str, ...] = ("", "")
    aligns: bool = True


def recipe_of(result: Pair | Regions) -> Recipe | None:
    """Give None for a result that did not come from two sets of files, such as a cohort's."""
    pair = result.pairs[0]
    region = "" if result.pairs[1:] else region_of(pair)
    if imported := pair.imported:
        paths = [[source] for source in imported.sources]
        region = "" if imported.numbered else region
        return Recipe(paths, region, models=imported.models, aligns=imported.aligned)
    origin = pair.origin
    if not (origin and pair.contacts) or pair.contacts.design.null_contrasts is not None:
        return None
    design = pair.contacts.design
    paths = [design.samples["path"].iloc[design.members(side)].tolist() for side in (0, 1)]
    size = format_size(pair.resolution)
    return Recipe(paths, region, size, origin.preset, origin.seed, settings_of(origin))


def settings_of(origin: Fitted) -> Reconstruction:
    """Give the settings that a fit was asked for, with auto for those that it chose."""
    settings = origin.settings
    if origin.exponent_curve is not None:
        settings = replace(settings, exponent="auto")
    if origin.similarity_curve is not None:
        settings = replace(settings, similarity="auto")
    return settings


def region_of(pair: Pair) -> str:
    (region,) = pair.frame.bins.regions
    is_whole = region.start == 0 and region.end >= pair.chrom_length
    return pair.chrom if is_whole or pair.imported else str(region)
