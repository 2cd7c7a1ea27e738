"""Showing what the readers left out."""

from collections.abc import Iterable

import pandas as pd

from relocus.core.base.words import counted
from relocus.core.model.left_out import LeftOut

_COLUMNS = {"source": str, "kind": str, "count": "int64", "reason": str, "examples": str}


def left_out_table(left_out: Iterable[LeftOut]) -> pd.DataFrame:
    """Give a row to each. Several chromosomes may hold the same one, which is listed once."""
    rows = [vars(each) | {"examples": ", ".join(each.examples)} for each in dict.fromkeys(left_out)]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def left_out_findings(left_out: Iterable[LeftOut]) -> list[str]:
    found = []
    for each in dict.fromkeys(left_out):
        named = ", ".join(each.examples) + (", ..." if each.count > len(each.examples) else "")
        examples = f" ({named})" if each.examples else ""
        items = counted(each.count, each.kind)
        found.append(f"Left out of {each.source}: {items}{examples}, because {each.reason}.")
    return found
