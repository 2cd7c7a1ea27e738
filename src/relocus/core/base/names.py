"""The form in which the names of columns are compared."""

import re
from collections.abc import Iterable


def column_names(columns: Iterable) -> tuple[str, ...]:
    return tuple(" ".join(re.findall(r"[^\W_]+", str(name).lower())) for name in columns)
