"""Intervals with labels, such as subcompartments, or with none, such as another program's calls."""

from contextlib import suppress
from itertools import chain

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import Table
from relocus.core.read.columns import Address
from relocus.core.read.genes import is_gff
from relocus.core.read.intervals import (
    is_strand,
    measured,
    place_columns,
    require_positions,
    require_rows,
    sound_intervals,
)
from relocus.core.read.records import Records, joined
from relocus.core.read.signal_tables import boolean_columns, layout_of
from relocus.core.read.tables import Source, table_blocks

MOST_LABELS = 30
_LABEL = "category|label|class|state|(sub ?)?compartment|type|direction|cluster|group"
_ITEM_RGB = 8
_RGB = r"\d{1,3},\d{1,3},\d{1,3}"


def read_categories(source: Source) -> Records:
    """Read ``chrom start end label colour``. The last two are empty where the file has none."""
    address = Address.of(source)
    blocks = table_blocks(address.source, one_track=True)
    first = next(blocks)
    places = place_columns(first)
    require_positions(first, places[1:], "chrom, start and end")
    column = _label_column(first, address, places)
    omissions = Omissions(str(address), "record")
    parts = []
    for block in chain([first], blocks):
        rows, table = sound_intervals(block, places, omissions)
        labels = "" if column is None else _labels(table, column)
        parts.append(rows.assign(label=labels, colour=_colours(table)))
    rows = joined(parts)
    is_labelled = rows["label"] != ""
    if address.column or _are_categories(rows["label"][is_labelled]):
        omissions.add_lines(rows.index[~is_labelled], "the label is missing")
        rows = rows[is_labelled]
    else:
        rows = rows.assign(label="", colour="")
    require_rows(rows, omissions)
    if len(labels := rows["label"].unique()) > MOST_LABELS:
        raise InputError(
            f"{address} has {len(labels):,} labels in the column {address.column} "
            f"({listed(labels, 3)}), and the most is {MOST_LABELS}. Merge some, or choose another."
        )
    return Records(str(address), rows, omissions.left_out, preamble=first.preamble)


def holds_categories(source: Source) -> bool:
    """Tell whether a track is a few labels that repeat, with no signal besides a code for each."""
    address = Address.of(source)
    with suppress(InputError):  # the reader of signals says what is wrong with it
        table = next(table_blocks(address.source))
        places = place_columns(table)
        column = _label_column(table, address, places)
        if column is None or is_gff(table) or table.is_numeric(column):
            return False
        require_positions(table, places[1:], "chrom, start and end")
        labels = _labels(table, column)
        labels = labels[labels != ""]
        if column in boolean_columns(table) or not 1 < labels.nunique() <= MOST_LABELS:
            return False
        if address.column or column in table.find(_LABEL) + table.find("value"):
            return bool(address.column) or _signal_follows(table, address, labels)
        return not labels.is_unique and _signal_follows(table, address, labels)
    return False


def _signal_follows(table: Table, address: Address, labels: pd.Series) -> bool:
    signal = layout_of(table, address).signal
    return signal is None or bool((table.cells[signal].groupby(labels).nunique() == 1).all())


def _label_column(table: Table, address: Address, places: list[int]) -> int | None:
    if (chosen := address.chosen(table)) is not None:
        return chosen
    rest = measured(table, [k for k in table.cells if k not in places])
    rest = [k for k in rest if not is_strand(table, k)]
    if table.header:
        words = [k for k in rest if not table.is_numeric(k, blank=True)]
        return next(iter(table.find(_LABEL, "name") or words), None)
    # A BED's name may be the number of a cluster. Fractions are scores.
    return 3 if 3 in rest and (table.is_whole(3) or not table.is_numeric(3)) else None


def _labels(table: Table, column: int) -> pd.Series:
    labels = pd.Series(table.categories(column), table.cells.index).astype(str)
    return labels.mask(table.is_blank(column), "")


def _are_categories(labels: pd.Series) -> bool:
    """Tell labels from the names of single intervals, such as call_1 and call_2."""
    if not 0 < labels.nunique() <= MOST_LABELS:
        return False
    stems = labels.str.replace(r"\d+", "", regex=True).unique()
    return not (labels.is_unique and len(stems) == 1 and len(stems[0]) != 1)


def _colours(table: Table) -> pd.Series:
    """Turn a BED's itemRgb into ``#rrggbb``."""
    given = pd.Series(table.categories(_ITEM_RGB), table.cells.index).astype(str)
    written = {
        rgb: "#" + "".join(f"{min(int(part), 255):02x}" for part in rgb.split(","))
        for rgb in given[given.str.fullmatch(_RGB)].unique()
    }
    return given.map(written).astype(str).fillna("")
