"""The page's tables of where each region went, and of what lies in the regions, as text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_span, longest_stretches
from relocus.core.features.genes import genes_at
from relocus.core.features.sites import list_sites
from relocus.report.effects import INTERVAL_NAME, format_p
from relocus.report.page import number
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_PARTS = {
    "along": "Along the compartment axis",
    "across": "Across it",
    "outward": "Away from the centre",
}
MOST_ROWS = 200


class Table(NamedTuple):
    """The first ``text`` columns hold words, and the others numbers."""

    title: str
    header: Sequence[str]
    rows: list[list[str]]
    text: int = 1


class Stretch(NamedTuple):
    place: str
    genes: list[str]


def stretches_of_sites(result: Pair | Regions) -> dict[tuple[str, int], list[Stretch]]:
    """Give the stretches of each region and peak, from the longest, each with its own genes."""
    frames = result.analysis.frames
    found = defaultdict(list)
    for site in list_sites(frames):
        frame = frames[site.index]
        starts = frame.bins.starts[site.loci]
        spans = ((span.start, span.end) for span in frame.bins.spans(site.loci))
        for start, end in longest_stretches(spans):
            genes = genes_at(frame, site.loci[(starts >= start) & (starts < end)])
            place = f"{frame.bins.chrom}:{format_span(start, end)}"
            found[site.kind, site.number].append(Stretch(place, genes))
    return found


def tables_of_regions(regions: Regions) -> dict[int, list[Table]]:
    """Give each region the tables behind its sentence, as far as they have rows."""
    labels = regions.pairs[0].labels
    partners = _by_region(regions.partners)
    probes = _by_region(regions.probe_pairs)
    overlaps = _by_region(regions.overlaps.query("observed > 0"))
    found = {}
    for row in regions.table.to_dict("records"):
        own = row["region"]
        tables = (
            _move_table(row),
            _partner_table(partners[own], labels),
            _probe_table(probes[own], labels),
            _overlap_table("Categories", overlaps[own]),
        )
        found[own] = [table for table in tables if table.rows]
    return found


def _by_region(table: pd.DataFrame) -> dict[int, list[Any]]:
    rows = defaultdict(list)
    for row in table.dropna(subset="region").itertuples():
        rows[row.region].append(row)
    return rows


def _change(before: float, after: float, spec: str = ".2f") -> str:
    if np.isnan(before):
        return number(before)
    return f"{number(before, spec)} \N{RIGHTWARDS ARROW} {number(after, spec)}"


def _move_table(region: dict[str, Any]) -> Table:
    rows = []
    for part, name in _PARTS.items():
        spec = ".2f" if part == "across" else "+.2f"
        low, high = region[f"{part}_low"], region[f"{part}_high"]
        interval = f"{low:{spec}} to {high:{spec}}"
        if np.isfinite(region[part]):
            rows.append([name, number(region[part], spec), interval])
    if np.isfinite(region["compartment_a"]):
        scores = _change(region["compartment_a"], region["compartment_b"], "+.2f")
        rows.append(["Compartment score", scores, ""])
    header = ["Part", "Value", INTERVAL_NAME]
    if np.isnan(region["outward_low"]):  # the test kept no noise for intervals
        header, rows = header[:-1], [row[:-1] for row in rows]
    return Table("The move, in radii", header, rows)


def _partner_table(partners: list[Any], labels: tuple[str, str]) -> Table:
    rows = [
        [
            format_span(each.start, each.end),
            each.change,
            _change(each.distance_a, each.distance_b),
            _change(each.contacts_a, each.contacts_b, ",.0f"),
            _change(each.enrichment_a, each.enrichment_b),
        ]
        for each in partners
    ]
    header = ["Stretch", "Now", "Distance (radii)", "Reads", "Over expected"]
    return Table(f"What it neared and left, from {labels[0]} to {labels[1]}", header, rows, 2)


def _probe_table(pairs: list[Any], labels: tuple[str, str]) -> Table:
    rows = [
        [
            format_span(each.start1, each.end1),
            format_span(each.start2, each.end2),
            f"test, {each.change}" if each.role == "test" else each.role,
            _change(each.distance_a, each.distance_b),
            number(each.predicted_change, "+.2f"),
        ]
        for each in pairs
    ]
    header = ["Probe", "With", "Role", "Distance (radii)", "Change"]
    return Table(f"Probe pairs for FISH, from {labels[0]} to {labels[1]}", header, rows, 3)


def overlaps_of_all(result: Pair | Regions) -> Table:
    """Tabulate the categories' overlaps with all regions together."""
    together = result.overlaps[result.overlaps["region"].isna()]
    return _overlap_table("All regions together", list(together.itertuples()))


def _overlap_table(title: str, overlaps: list[Any]) -> Table:
    rows = [
        [
            each.track,
            each.category,
            f"{each.observed:,} of {each.n_bins:,}",
            number(each.expected, ",.1f"),
            number(each.fold),
            format_p(each.q),
        ]
        for each in overlaps
    ]
    return Table(title, ["Track", "Category", "Loci", "Expected", "Fold", "q"], rows, 2)


def signal_tables(result: Pair | Regions, noun: str) -> dict[str, tuple[Table, list[str], int]]:
    """Tabulate the tests of the "marks", and those of the "gene tables", from the least p.

    Each table comes with the site of each row, and the number of tests before it was cut.
    """
    first, second = result.pairs[0].labels
    tests = result.mark_tests.sort_values("p", kind="stable")
    of_genes = tests["mark"].isin(
        [each.name for pair in result.pairs for each in pair.gene_tables.values()]
    )
    nouns = {"region": noun.capitalize(), "peak": "Peak"}
    kinds = {
        "marks": (
            "Mark",
            tests[~of_genes],
            {"mean_a": f"Mean in {first}", "mean_b": f"Mean in {second}"},
        ),
        "gene tables": ("Table", tests[of_genes], {"mean_value": "Mean value"}),
    }
    found = {}
    for kind, (name, own, means) in kinds.items():
        shown = own.head(MOST_ROWS).to_dict("records")
        rows = [
            [
                f"{nouns[row['kind']]} {row['number']}",
                *(row[column] for column in ("chrom", "mark", "n_values")),
                *(number(row[column], ".3g") for column in means),
                number(row["change"], "+.2f"),
                *(number(row[column], ".2g") for column in "pq"),
            ]
            for row in shown
        ]
        header = ["Site", "Chromosome", name, "Values", *means.values(), "Change", "p", "q"]
        sites = [f"{row['kind']} {row['number']}" for row in shown]
        if rows:
            found[kind] = Table(kind.capitalize(), header, rows, 3), sites, len(own)
    return found
