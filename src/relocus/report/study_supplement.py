"""The sheets of a study's supplement, each with the meaning of its columns."""

from collections.abc import Iterator, Mapping

import pandas as pd

from relocus.core.base.genome import format_size
from relocus.report import legends
from relocus.report.joined_tables import JoinedTables
from relocus.report.methods import references
from relocus.report.study_methods import study_methods
from relocus.report.summary import assembly_of
from relocus.report.supplement import filled, fish_models
from relocus.report.workbook import Sheet
from relocus.results.regions import Regions
from relocus.results.study import Study

_CONTRAST = {"contrast": "The test: any difference, one condition vs its reference, or the trend."}
_GROUP = "Regions share a group if the same conditions lie apart in them. This is not a test."
_TIME = "The time of the condition, if the sheet gave times."
_REGIONS = {
    "from": "The earlier condition: the reference. For any difference, the first of the two in "
    "which the region lies furthest apart.",
    "to": "The later condition: the one that is set against it.",
    "timing": "When it moved: early, midway, late, steady, or there and back. This is not a test.",
    "path_group": _GROUP,
}
_PATHS = {
    "region": "The region's number within that contrast.",
    "condition": "The condition.",
    "time": _TIME,
    "move": "Its mean move from the first condition, along the main line of its path, in radii.",
    "move_low": "The lower end of that move's 95% interval.",
    "move_high": "The upper end of that move's 95% interval.",
    "distance": "Its distance in 3D from its place in the first condition, in radii.",
    "compartment": "The mean compartment score of its loci in this condition.",
}
_GROUPS = {
    "path_group": _GROUP,
    "condition": "The condition.",
    "time": _TIME,
    "move": "The mean move of the group's regions, with the furthest move of each taken as 1.",
    "n_regions": "The number of regions of the first test in the group.",
    "timing": "The commonest timing among them.",
}
_STRUCTURES = {
    "condition": "The condition.",
    **{axis: f"The locus's {axis} in that condition's structure, in radii." for axis in "xyz"},
    "compartment": "Its compartment score. Positive is the active compartment, unless the sheet "
    "about says that the chromosome is unoriented.",
}
_SAMPLES = {
    "sample": "A sample, or an individual in a condition.",
    "condition": "Its condition.",
    "other_sample": "Another one.",
    "other_condition": "The condition of that one.",
    "distance": "The root mean square distance between their loci beyond counting noise, in radii.",
}
_MARKS = {
    "kind": "Whether the site is a region or a wavelet peak.",
    "number": "Its number within that contrast.",
    "chrom": "The chromosome.",
    "mark": "The mark or the gene table.",
    "n_values": "The number of the site's loci that have a value.",
    "mean_{condition}": "The mark's mean signal in {condition}.",
    "mean_value": "The mean value of the gene table.",
    "change": "How far the site's change is from the usual on its chromosome, in rank.",
    "p": "The p-value of that, against the same loci slid along the chromosome.",
    "q": "Its Benjamini-Hochberg q-value, over all sites and signals of that contrast.",
}


def study_sheets(study: Study) -> list[Sheet]:
    """Give the regions and the structures, and those other tables that have rows."""
    sheets = [
        Sheet(
            "regions",
            "A row per contrast and region, the strongest first.",
            study.table,
            _for_any_contrast(legends.COMPARTMENTS | legends.REGIONS | _REGIONS),
            frozen=3,
            prose=("description",),
        ),
        Sheet(
            "structures",
            "A row per condition and bin that has a place.",
            study.structures,
            legends.LOCI | _STRUCTURES,
            frozen=4,
        ),
    ]
    return [*sheets, *(sheet for sheet in _further_sheets(study) if len(sheet.table))]


def _further_sheets(study: Study) -> Iterator[Sheet]:
    meanings: dict[str, str] = {}

    def genes_of(regions: Regions) -> pd.DataFrame:
        joined = JoinedTables(regions)
        meanings.update(joined.meanings)
        return joined.genes().dropna(subset="region")

    genes = study.by_contrast(genes_of)
    of_genes = legends.COMPARTMENTS | meanings | legends.GENES
    of_loci = legends.LOCI | {"q": "Its Benjamini-Hochberg q-value, over all loci of all tests."}
    tables = {
        "intervals": ("unbroken piece of a region", study.intervals, legends.INTERVALS),
        "paths": ("region and condition", study.paths, _PATHS),
        "path_groups": ("group of like paths and condition", study.path_groups, _GROUPS),
        "genes": ("contrast of two conditions and gene in a region", genes, of_genes),
        "loci": ("contrast and bin that has a place", study.loci, of_loci),
        "sample_distances": ("two samples", study.sample_pairs, _SAMPLES),
        "partners": ("stretch that a region neared or left", study.partners, legends.PARTNERS),
        "marks": ("site and mark or gene table", study.mark_tests, _MARKS),
        "overlaps": ("category and region", study.overlaps, legends.OVERLAPS),
        "fish": ("contrast and model", study.by_contrast(fish_models), legends.FISH),
        "artefacts": ("rearrangement or copy change", study.artefacts, legends.ARTEFACTS),
    }
    for name, (row, table, legend) in tables.items():
        yield Sheet(name, f"A row per {row}.", table, _for_any_contrast(legend), frozen=2)
    table = pd.DataFrame(_facts(study), columns=list(legends.ABOUT))
    yield Sheet("about", "What was compared, and how.", table, legends.ABOUT, 0, prose=("text",))


def _for_any_contrast(legend: Mapping[str, str]) -> dict[str, str]:
    """Word a comparison's legend for a sheet whose rows differ in their two conditions."""
    words = {"first": "the reference condition", "second": "the other condition"}
    worded = dict(_CONTRAST)
    for name, text in legend.items():
        if name.endswith("{condition}"):
            for side, condition in zip("ab", words.values(), strict=True):
                column = name.removesuffix("{condition}") + side
                worded[column] = filled(text, words | {"condition": condition})
        else:
            worded[name] = filled(text, words)
    return worded


def _facts(study: Study) -> Iterator[tuple[str, str]]:
    yield "conditions", ", ".join(study.conditions)
    yield "assembly", assembly_of(study) or "not known"
    yield "resolution", format_size(study.frames[0].bins.resolution)
    yield "unit", "A radius is the radius of gyration of all structures of a chromosome."
    held = [(pair.chrom, pair.compartments) for pair in study.pairs if pair.compartments]
    if unoriented := [chrom for chrom, compartments in held if not compartments.is_oriented]:
        yield "unoriented", ", ".join(unoriented)
    yield from (("finding", sentence) for sentence in study.findings())
    paragraphs = study_methods(study)
    yield from (("methods", paragraph) for paragraph in paragraphs)
    yield from (("reference", reference) for reference in references(paragraphs))
