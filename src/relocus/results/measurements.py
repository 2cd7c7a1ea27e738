"""Whether given intervals or genes moved: the table of `relocus.measure`, and its findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.base.genome import listed
from relocus.core.base.progress import Progress
from relocus.core.base.words import counted
from relocus.core.features.whereabouts import Whereabouts
from relocus.core.model.analysis import Frame
from relocus.results.descriptions import UNORIENTED, WITHIN, description
from relocus.results.whereabouts import MOVE_COLUMNS, move_columns

_EFFECTS = ("effect", "effect_low", "effect_high")
_COLUMNS = {
    "name": str,
    "chrom": str,
    "start": "Int64",
    "end": "Int64",
    "n_bins": int,
    **dict.fromkeys((*_EFFECTS, "p", "q"), float),
    "moved": bool,
    "direction": str,
    "region": "Int64",
    **MOVE_COLUMNS,
    "description": str,
    "note": str,
}
_MOST_NAMED = 10


def measurement_table(
    frames: Sequence[Frame], places: Sequence[dict[str, Any]], max_q: float, progress: Progress
) -> pd.DataFrame:
    """Measure each of the ``places`` that has ``loci`` in the ``frame`` of that index.

    The p of a place is Simes' over its loci, so a move of any part of it counts. The q is
    Benjamini-Hochberg's over the places.
    """
    tests = [
        {name: each.tests[0].loci[name].to_numpy() for name in (*_EFFECTS, "p")} for each in frames
    ]
    whereabouts = list(map(Whereabouts, frames))
    p = np.array([_simes(tests[each["frame"]]["p"][each["loci"]]) for each in places])
    rows: list[dict[str, Any]] = []
    measured: dict[tuple[int, bytes], dict[str, Any]] = {}  # many genes share their bins
    for place, own_p, q in zip(places, p, benjamini_hochberg(p), strict=True):
        if len(rows) % 500 == 0:
            progress(len(rows) / len(places), "Measuring")
        k, loci = place["frame"], place["loci"]
        row = place | {"n_bins": len(loci), "p": own_p, "q": q, "moved": q <= max_q}
        if len(loci):
            if (key := (k, loci.tobytes())) not in measured:
                effects = {name: tests[k][name][loci].mean() for name in _EFFECTS}
                known = row | effects | move_columns(frames[k], whereabouts[k], loci)
                measured[key] = _with_words(frames[k], loci, known)
            row = measured[key] | row
        rows.append(row)
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    texts = [name for name, kind in _COLUMNS.items() if kind is str]
    return table.astype(_COLUMNS).fillna(dict.fromkeys(texts, ""))


def _simes(p: np.ndarray) -> float:
    return float(np.min(np.sort(p) * len(p) / np.arange(1, len(p) + 1))) if len(p) else np.nan


def _with_words(frame: Frame, loci: np.ndarray, row: dict[str, Any]) -> dict[str, Any]:
    regions = frame.membership[loci]
    row = row | {"region": np.bincount(regions[regions > 0]).argmax() if regions.any() else None}
    if row["moved"]:
        return row | {"description": description(frame, loci, row)}
    first, second = frame.structures.conditions
    return row | {
        "direction": UNORIENTED if row["direction"] == UNORIENTED else WITHIN,
        "territory": "",
        "description": f"From {first} to {second} it did not move beyond noise.",
    }


def measurement_findings(table: pd.DataFrame) -> list[str]:
    """Say how many rows of a table of `relocus.measure` moved, and name those not found."""
    measured = table[table["n_bins"] > 0]
    if "contrast" in table:
        by_contrast = measured.groupby("contrast", sort=False)
        found = [f"{name}: {_how_many_moved(rows)}" for name, rows in by_contrast]
        table = table[table["contrast"] == table["contrast"].iloc[0]]
    else:
        found = [_how_many_moved(measured)]
    if (measured["moved"] & (measured["direction"] == UNORIENTED)).any():
        found.append("To tell active from inactive, add genes, GC content or an active mark.")
    for note, names in table[table["n_bins"] == 0].groupby("note", sort=False)["name"]:
        rows = counted(len(names), "row")
        found.append(f"Not measured: {rows} ({listed(names, _MOST_NAMED)}), because {note}.")
    partial = measured[measured["note"] != ""].drop_duplicates(["name", "note"])
    return found + [f"{row.name}: {row.note}." for row in partial.itertuples()]


def _how_many_moved(measured: pd.DataFrame) -> str:
    moved = measured[measured["moved"]]
    said = f"{len(moved):,} of {len(measured):,} moved"
    ways = moved["direction"].replace(WITHIN, "within a compartment").value_counts()
    if len(ways) and list(ways.index) != [UNORIENTED]:
        said += ": " + ", ".join(f"{count:,} {way}" for way, count in ways.items())
    return f"{said}."
