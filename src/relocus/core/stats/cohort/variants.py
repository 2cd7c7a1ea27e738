"""Choose the variants that a cohort is tested against, and adjust for their components."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name
from relocus.core.base.progress import Progress
from relocus.core.base.words import counted
from relocus.core.model.cohort import Cohort
from relocus.core.model.genotypes import Calls, Genotypes
from relocus.core.settings import QtlTesting
from relocus.core.stats.cohort.linear_model import LinearModel

_MOST_PCS = 3  # the paper's


def usable(dosages: np.ndarray, least_carriers: int, max_missing: float) -> np.ndarray:
    """Apply the paper's filter: two genotypes or more, and none that too few individuals have."""
    carriers = (np.rint(dosages)[:, :, None] == np.arange(3)).sum(axis=1)
    common = (carriers >= least_carriers).sum(axis=1)
    known = np.isnan(dosages).mean(axis=1) <= max_missing
    return known & (common >= 2) & (common == (carriers > 0).sum(axis=1))


def gather_variants(
    chunks: Iterable[Calls], cohort: Cohort, settings: QtlTesting, progress: Progress
) -> Genotypes:
    """Keep the usable variants in the cohort's regions, and measure kinship on all usable ones."""
    names = {bare_name(name): name for name in cohort.sizes}
    regions = [part.bands.region for part in cohort.parts]
    tables = []
    kept = []
    kinship = np.zeros(1)
    read = 0
    passed = 0
    seen: dict[str, str] = {}
    for calls in chunks:
        progress(0, f"Reading genotypes: {read:,} variants")
        own = {name: names.get(bare_name(name), "") for name in calls.sites["chrom"].unique()}
        sites = calls.sites.assign(chrom=calls.sites["chrom"].map(own))
        _check_assembly(calls, own, cohort)
        good = usable(calls.dosages, settings.least_carriers, settings.max_missing)
        dosages = calls.dosages[good]
        means = np.nanmean(dosages, axis=1, keepdims=True)
        dosages = np.where(np.isnan(dosages), means, dosages)
        scores = (dosages - means) / np.sqrt(means * (1 - means / 2))
        kinship = kinship + scores.T @ scores
        inside = np.zeros(len(sites), bool)
        for region in (each for each in regions if each.chrom in own.values()):
            near = sites["position"].between(region.start + 1, region.end)
            inside |= (near & (sites["chrom"] == region.chrom)).to_numpy()
        calls.leave_out(
            gappy=np.isnan(calls.dosages).mean(axis=1) > settings.max_missing,
            rare=~good,
            unmapped=(sites["chrom"] == "").to_numpy(),
            outside=~inside,
        )
        tables.append(sites[good & inside])
        # Exact for called genotypes, and as fine as imputed ones are written.
        kept.append(dosages[inside[good]].astype(np.float16))
        read += len(good)
        passed += len(dosages)
        seen |= own
    if not passed:
        raise InputError(
            f"None of the {read:,} variants has two genotypes or more with "
            f"{settings.least_carriers} individuals in each, and few enough missing."
        )
    sites = pd.concat(tables, ignore_index=True).sort_values(["chrom", "position"])
    if sites.empty:
        raise InputError(
            f"No usable variant lies in {', '.join(map(str, regions[:5]))}. The genotypes are on "
            f"{', '.join([*seen][:30])}."
        )
    dosages = np.vstack(kept)[sites.index]
    sites = sites.astype({"chrom": "category"}).reset_index(drop=True)
    sites["bin"] = (sites["position"] - 1) // cohort.resolution
    return Genotypes(
        sites=sites,
        dosages=dosages,
        kinship=kinship / passed,
        read=read,
        passed=passed,
        left_out=calls.omissions.left_out,
    )


def _check_assembly(calls: Calls, own: dict[str, str], cohort: Cohort) -> None:
    """Refuse genotypes that do not fit the maps' chromosomes, whose names for them are ``own``."""
    tested = {part.bands.region.chrom for part in cohort.parts}
    for name, last in calls.sites.groupby("chrom")["position"].max().items():
        if (chrom := own[name]) not in tested:
            continue
        size = cohort.sizes[chrom]
        length = calls.lengths.get(name, 0)
        # Maps that were converted from text often end on a whole bin.
        if max(last - size, abs((length or size) - size)) >= cohort.resolution:
            raise InputError(
                f"{chrom} is {size:,} bp long in the maps, but reaches {max(last, length):,} in "
                "the genotypes. Use one assembly for both."
            )
        of_maps = measured_assembly(chrom, cohort.lengths.get(chrom) or size)
        stated = measured_assembly(chrom, length) or calls.assembly
        if of_maps and stated and of_maps != stated:
            raise InputError(
                f"The maps are on {of_maps} and the genotypes on {stated}. Use one assembly for "
                "both."
            )


def check_qtl_design(design: LinearModel, settings: QtlTesting) -> int:
    """Refuse a design with no room for the dosage, or count the df between individuals to spare."""
    pcs = 0 if settings.pcs == "auto" else settings.pcs
    tested = f"{pcs} genotype PCs, the dosage" if pcs else "the dosage"
    return design.check(tested, spent=1 + pcs, hidden=settings.hidden) - 1


def with_genotype_pcs(
    design: LinearModel, genotypes: Genotypes, settings: QtlTesting, spare_df: int
) -> tuple[LinearModel, int]:
    """Add the genotypes' leading principal components to a design, and say how many they are."""
    if settings.pcs == "auto":
        individuals = len(genotypes.kinship)
        wanted = min(_MOST_PCS, individuals // 10, genotypes.passed // 100, spare_df // 2)
    else:
        wanted = settings.pcs
    components = genotypes.components(wanted)
    count = components.shape[1]
    if count:
        design = design.adding(components[design.units], counted(count, "genotype PC"))
    return design, count
