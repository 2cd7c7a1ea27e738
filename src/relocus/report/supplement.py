"""The sheets of a comparison's supplement, each with the meaning of its columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from relocus.core.base.genome import format_size
from relocus.report import legends
from relocus.report.joined_tables import JoinedTables
from relocus.report.methods import methods_text, references
from relocus.report.summary import assembly_of
from relocus.report.workbook import Sheet
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_MEANS = "Compartment scores and tracks are means over its loci."


def supplement_sheets(result: Pair | Regions) -> list[Sheet]:
    """Give the regions, intervals, genes and loci, and then those other tables that have rows."""
    joined = JoinedTables(result)
    added = legends.COMPARTMENTS | joined.meanings
    sheets = [
        Sheet(
            "regions",
            f"A row per region, strongest first. {_MEANS}",
            joined.regions(),
            added | legends.REGIONS,
            frozen=4,
            prose=("description",),
        ),
        Sheet(
            "intervals",
            f"A row per unbroken piece of a region. Use these for overlaps. {_MEANS}",
            joined.intervals(),
            added | legends.INTERVALS,
            frozen=4,
        ),
        Sheet(
            "genes",
            "A row per gene that was loaded: those of each region, led by its core, then the rest.",
            joined.genes(),
            added | legends.GENES,
        ),
        Sheet(
            "loci",
            "A row per bin that has a place in the structures.",
            joined.loci(),
            added | legends.LOCI,
            frozen=3,
        ),
        *(sheet for sheet in _further_sheets(result) if len(sheet.table)),
    ]
    return [with_condition_names(sheet, result.pairs[0].labels) for sheet in sheets]


def _further_sheets(result: Pair | Regions) -> Iterator[Sheet]:
    if isinstance(result, Regions):
        about = "The stretches that each region came closer to or left, which are not tested."
        yield Sheet("partners", about, result.partners, legends.PARTNERS)
        about = "The pairs of FISH probes that would best test each region, with their controls."
        yield Sheet("probe_pairs", about, result.probe_pairs, legends.PROBE_PAIRS, frozen=3)
    about = "How the regions overlap each category, together and then one by one."
    yield Sheet("overlaps", about, result.overlaps, legends.OVERLAPS, frozen=3)
    if traced := [(pair, pair.fish) for pair in result.pairs if pair.fish]:
        models = fish_models(result)
        yield Sheet("fish", "How each structure fits the traces.", models, legends.FISH, frozen=2)
        probes = pd.concat((fish.probes for _, fish in traced), ignore_index=True)
        about = "A row per probe of the traces, on the maps' assembly."
        yield Sheet("fish_probes", about, probes, legends.FISH_PROBES, frozen=3)
    about = "Rearrangements and copy changes, which are not moves. Their loci are set aside."
    yield Sheet("artefacts", about, result.artefacts, legends.ARTEFACTS)
    table = pd.DataFrame(_facts(result), columns=list(legends.ABOUT))
    yield Sheet("about", "What was compared, and how.", table, legends.ABOUT, 0, prose=("text",))


def fish_models(result: Pair | Regions) -> pd.DataFrame:
    tables = [
        pair.fish.table.assign(chrom=pair.chrom, model=[*pair.labels, "straight line"])
        for pair in result.pairs
        if pair.fish
    ]
    return pd.concat(tables, ignore_index=True)[list(legends.FISH)] if tables else pd.DataFrame()


def _facts(result: Pair | Regions) -> Iterator[tuple[str, str]]:
    pairs = result.pairs
    yield "conditions", "Moves are from {} to {}.".format(*pairs[0].labels)
    yield "assembly", assembly_of(result) or "not known"
    yield "resolution", ", ".join(dict.fromkeys(format_size(pair.resolution) for pair in pairs))
    yield "unit", "A radius is the radius of gyration of a chromosome's two structures."
    held = [(pair.chrom, pair.compartments) for pair in pairs if pair.compartments]
    if unoriented := [chrom for chrom, compartments in held if not compartments.is_oriented]:
        yield "unoriented", ", ".join(unoriented)
    yield from (("finding", sentence) for sentence in result.findings())
    paragraphs = methods_text(result)
    yield from (("methods", paragraph) for paragraph in paragraphs)
    yield from (("reference", reference) for reference in references(paragraphs))


def with_condition_names(sheet: Sheet, labels: Sequence[str]) -> Sheet:
    """Put the conditions' names into a sheet's columns and legend, as `legends` describes."""
    legend: dict[str, str] = {}
    for column in sheet.table:
        words = {"first": labels[0], "second": labels[-1]}
        name = key = column
        if column not in sheet.legend and (sided := re.fullmatch(r"(?s)(.*_)([ab])", column)):
            words["condition"] = labels["ab".index(sided[2])]
            key = sided[1] + "{condition}"
            name = sided[1] + words["condition"].replace(" ", "_")
            while name in legend or (name != column and name in sheet.table):
                name += f"_{sided[2]}"
        legend[name] = filled(sheet.legend.get(key, ""), words)
    return replace(sheet, table=sheet.table.set_axis(list(legend), axis=1), legend=legend)


def filled(text: str, words: Mapping[str, str]) -> str:
    # A track's name may hold braces, which str.format would read.
    return re.sub(r"\{(\w+)\}", lambda found: words.get(found[1], found[0]), text)
