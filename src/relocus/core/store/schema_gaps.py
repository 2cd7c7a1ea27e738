"""The part of format version 3 that says how the maps differed in contrast."""

import pandas as pd

from relocus.core.model.structures import ContrastGap
from relocus.core.store.hdf5 import Tree

_NAMES = ("ligations", "ligations_error", "strength", "strength_error")

type Gaps = dict[tuple[int, int], ContrastGap]


def gaps_tree(gaps: Gaps) -> Tree:
    """Give the one gap of a pair as a group, and those of more conditions as a table."""
    rows = {pair: {name: getattr(gap, name) for name in _NAMES} for pair, gap in gaps.items()}
    if len(rows) <= 1:
        return {"contrast_gap": {"info": rows[0, 1]} if rows else None}
    table = pd.DataFrame([{"first": a, "second": b, **row} for (a, b), row in rows.items()])
    return {"contrast_gaps": table}


def gaps_of(tree: Tree) -> Gaps:
    if one := tree.get("contrast_gap"):
        return {(0, 1): _gap(one["info"])}
    rows = tree.get("contrast_gaps", pd.DataFrame()).to_dict("records")
    return {(row["first"], row["second"]): _gap(row) for row in rows}


def _gap(row: dict) -> ContrastGap:
    return ContrastGap(*(row[name] for name in _NAMES))
