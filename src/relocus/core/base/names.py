"""The forms in which names are compared and sorted."""

import re
from collections.abc import Iterable


def column_names(columns: Iterable) -> tuple[str, ...]:
    return tuple(" ".join(re.findall(r"[^\W_]+", str(name).lower())) for name in columns)


def in_natural_order(name: str) -> str:
    """Pad the numbers in a name, so that chr2 sorts before chr10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
