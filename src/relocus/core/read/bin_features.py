"""Read the features of each bin that HiCNorm regresses on."""

import pandas as pd

from relocus.core.read.intervals import intervals_of
from relocus.core.read.tables import Source, read_table

_COLUMN_PATTERNS = {
    "length": r"(effective |eff |fragment |frag )?(length|len)|f|density",
    "gc": r"gc( content| fraction| percent)?|gcc",
    "mappability": r"mapp?ability|map|m",
}


def read_features(source: Source) -> pd.DataFrame:
    """Read ``chrom start end`` with each bin's effective ``length``, ``gc`` and ``mappability``."""
    table = read_table(source)
    features, rest = intervals_of(table)
    if table.header:
        columns = [found[0] for found in map(table.find, _COLUMN_PATTERNS.values()) if found]
    else:
        columns = rest[:3]
    if len(columns) < 3:
        table.lacks("the columns chrom, start, end, length, gc and mappability")
    for name, column in zip(_COLUMN_PATTERNS, columns, strict=True):
        features[name] = table.numbers(column, f"the {name}")
    return features
