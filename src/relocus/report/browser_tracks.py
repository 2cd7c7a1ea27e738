"""Write regions, effects and relocalization as BED and bedGraph, for IGV and the UCSC browser."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from relocus.core.model.region_tests import interval_spans
from relocus.report.effects import significance, where_counted
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_BED = ["chrom", "start", "end", "name", "score", "strand"]
_LEAST_Q = 1e-10  # which has the highest score that BED allows


def regions_bed(result: Pair | Regions) -> str:
    """Format BED6 with a row for each interval of a region. The score is -100 log10 q."""
    if isinstance(result, Regions):
        return bed_of(result.table, result.verdict())
    return bed_of(pd.DataFrame(), "Not searched for regions.")


def bed_of(regions: pd.DataFrame, about: str) -> str:
    rows = [
        (row.chrom, *span, f"region_{row.region}", bed_score(row.q), ".")
        for row in regions.itertuples()
        for span in interval_spans(row.intervals)
    ]
    table = pd.DataFrame(rows, columns=_BED).sort_values(["chrom", "start"])
    return f'track name="Regions" description="{quotable(about)}"\n{bed_rows(table)}'


def bed_score(q: float) -> int:
    return round(-100 * np.log10(max(q, _LEAST_Q)))


def relocalization_bedgraph(result: Pair | Regions) -> str:
    moves = [pair.relocalization for pair in result.pairs]
    return bedgraph("Relocalization", "in radii", result.pairs, moves)


def effect_bedgraph(regions: Regions) -> str:
    """Format the effect of each locus that was tested."""
    tests = zip(regions.pairs, regions.searched, strict=True)
    effects = [where_counted(pair, test.loci["effect"]) for pair, test in tests]
    return bedgraph("Effect", "in radii", regions.pairs, effects)


def significance_bedgraph(regions: Regions) -> str:
    """Format -log10 q of each locus that was tested."""
    tests = zip(regions.pairs, regions.searched, strict=True)
    decades = [where_counted(pair, significance(test)) for pair, test in tests]
    return bedgraph("Significance", "as -log10 q", regions.pairs, decades)


def bedgraph(
    name: str, unit: str, pairs: Sequence[Pair], values: Sequence[np.ndarray], look: str = ""
) -> str:
    """Format a value for each locus of the ``pairs``. ``look`` ends the track line."""
    table = pd.concat([pair.loci[["chrom", "start", "end"]] for pair in pairs], ignore_index=True)
    table = table.assign(value=np.concatenate(values)).dropna()
    table = table.sort_values(["chrom", "start", "end"])
    # A bedGraph's rows may not overlap, and two ranges of one chromosome can.
    reached = table.groupby("chrom")["end"].shift(fill_value=0).groupby(table["chrom"]).cummax()
    table["start"] = np.maximum(table["start"], reached)
    about = quotable(" to ".join(pairs[0].labels))
    header = f'track type=bedGraph name="{name}" description="{about}, {unit}"{look}'
    return f"{header}\n{bed_rows(table[table['start'] < table['end']])}"


def relocalization_table(pair: Pair) -> pd.DataFrame:
    return pair.loci[["chrom", "start", "end", "relocalization"]]


def bed_rows(table: pd.DataFrame) -> str:
    return table.assign(chrom=table["chrom"].map(one_word)).to_csv(
        sep="\t", header=False, index=False, float_format="%.8g", lineterminator="\n"
    )


def one_word(chrom: str) -> str:
    """Replace a name's spaces and quotes: these formats split at any space, and know no quoting."""
    return re.sub(r'[\s"]', "_", chrom)


def quotable(text: str) -> str:
    return re.sub(r'[\s"]+', " ", text)
