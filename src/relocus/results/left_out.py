"""Showing what the readers left out."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from relocus.core.base.paths import short_name
from relocus.core.base.words import counted
from relocus.core.model.left_out import LeftOut

_COLUMNS = {"source": str, "kind": str, "count": "int64", "reason": str, "examples": str}
_MOST_EXAMPLES = 10


def _merged(left_out: Iterable[LeftOut]) -> list[LeftOut]:
    """Add up what several chromosomes lack for one reason. What they all hold counts once."""
    merged: dict[tuple[str, str, str], LeftOut] = {}
    for each in dict.fromkeys(left_out):
        cause = each.source, each.kind, each.reason
        if first := merged.get(cause):
            examples = tuple(dict.fromkeys(first.examples + each.examples))
            each = replace(each, count=first.count + each.count, examples=examples[:_MOST_EXAMPLES])
        merged[cause] = each
    return list(merged.values())


def left_out_table(left_out: Iterable[LeftOut], skipped: Iterable[str] = ()) -> pd.DataFrame:
    """Give a row to each input and reason, and to each reason for a ``skipped`` region."""
    found = [*_merged(left_out), *(LeftOut("", "region", 1, why) for why in skipped)]
    rows = [vars(each) | {"examples": ", ".join(each.examples)} for each in found]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def left_out_findings(left_out: Iterable[LeftOut]) -> list[str]:
    """Give a sentence for each input and reason. Pages are passed around, so it names no folder."""
    found = []
    for each in _merged(left_out):
        named = ", ".join(each.examples) + (", ..." if each.count > len(each.examples) else "")
        examples = f" ({named})" if each.examples else ""
        items = counted(each.count, each.kind)
        file, *track = each.source.partition(" (track ")  # whose name may hold a slash
        source = "".join([short_name(file), *track])
        found.append(f"Left out of {source}: {items}{examples}, because {each.reason}.")
    return found
