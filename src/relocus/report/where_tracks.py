"""Write where the loci went, and the probes that would test it, for genome browsers."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from relocus.core.features.whereabouts import Whereabouts
from relocus.core.store.folders import tab_separated
from relocus.report import palette
from relocus.report.browser_tracks import bed_rows, bed_score, bedgraph, quotable
from relocus.report.effects import where_counted
from relocus.results.descriptions import TOWARD_ACTIVE, TOWARD_INACTIVE, UNORIENTED, WITHIN
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_COLOURS = {
    TOWARD_ACTIVE: palette.SIGNED[-1],
    TOWARD_INACTIVE: palette.SIGNED[0],
    WITHIN: palette.BATCHES[1],
    UNORIENTED: palette.NEUTRAL,
    "test": palette.REGION,
    "control": palette.NEUTRAL,
}


def where_files(result: Pair | Regions) -> Iterator[tuple[str, str, Callable[[], str]]]:
    """List each file's part of the export, its name, and what makes its content."""
    yield "directions", "outward.bedgraph", partial(outward_bedgraph, result)
    if result.pairs[0].compartments:
        yield "directions", "along.bedgraph", partial(along_bedgraph, result)
        yield "directions", "compartment_change.bedgraph", partial(change_bedgraph, result)
    if isinstance(result, Regions):
        yield "directions", "directions.bed", partial(directions_bed, result)
        yield "probes", "probes.bed", partial(probes_bed, result)
        yield "probes", "probes.tsv", lambda: tab_separated(result.probe_pairs)


def outward_bedgraph(result: Pair | Regions) -> str:
    moves = [Whereabouts(frame).outward_each() for frame in result.analysis.frames]
    return _signed("Outward", "in radii; positive is toward the surface", result, moves)


def along_bedgraph(result: Pair | Regions) -> str:
    moves = [Whereabouts(frame).along_each() for frame in result.analysis.frames]
    return _by_compartment("Along the compartment axis", "in radii", result, moves)


def change_bedgraph(result: Pair | Regions) -> str:
    changes = [pair.features["compartment change"][0] for pair in result.pairs]
    return _by_compartment("Compartment change", "as a score", result, changes)


def _by_compartment(name: str, unit: str, result: Pair | Regions, values: list) -> str:
    """Leave out unoriented chromosomes beside oriented ones, so that a sign has one meaning."""
    known = [bool(pair.compartments and pair.compartments.is_oriented) for pair in result.pairs]
    if not any(known):
        return _signed(name, f"{unit}; unoriented, so the sign is arbitrary", result, values)
    values = [
        each if kept else each * float("nan") for each, kept in zip(values, known, strict=True)
    ]
    return _signed(name, f"{unit}; positive is toward active", result, values)


def _signed(name: str, unit: str, result: Pair | Regions, values: list) -> str:
    counted = list(map(where_counted, result.pairs, values, strict=True))
    look = f" visibility=full color={_rgb(palette.SIGNED[-1])} altColor={_rgb(palette.SIGNED[0])}"
    return bedgraph(name, unit, result.pairs, counted, look)


def directions_bed(regions: Regions) -> str:
    """Format BED9 with a row for each interval of a region, coloured by its direction."""
    rows = regions.intervals.merge(regions.table[["region", "q", "direction"]])
    names = "region_" + rows["region"].astype(str) + "_" + rows["direction"].str.replace(" ", "_")
    about = "toward active in red, toward inactive in blue, within in amber, unoriented in grey"
    rows = rows.assign(name=names, score=rows["q"].map(bed_score), kind=rows["direction"])
    return _coloured("Directions", about, regions, rows)


def probes_bed(regions: Regions) -> str:
    """Format BED9 with a row for each probe. The two of a pair differ only in their last digit."""
    rows = [
        (row.chrom, *place, f"region_{row.region}_{row.change}_{row.role}_{number}", 0, row.role)
        for row in regions.probe_pairs.itertuples()
        for number, place in ((1, (row.start1, row.end1)), (2, (row.start2, row.end2)))
    ]
    table = pd.DataFrame(rows, columns=["chrom", "start", "end", "name", "score", "kind"])
    return _coloured("FISH probes", "test pairs in orange, controls in grey", regions, table)


def _coloured(name: str, about: str, regions: Regions, rows: pd.DataFrame) -> str:
    bed = rows[["chrom", "start", "end", "name", "score"]].assign(
        strand=".",
        thick_start=rows["start"],
        thick_end=rows["end"],
        colour=rows["kind"].map(_COLOURS).map(_rgb),
    )
    conditions = quotable(" to ".join(regions.pairs[0].labels))
    header = f'track name="{name}" description="{conditions}: {about}" itemRgb="On"'
    return f"{header}\n{bed_rows(bed.sort_values(['chrom', 'start']))}"


def _rgb(colour: str) -> str:
    return ",".join(map(str, bytes.fromhex(colour[1:])))
