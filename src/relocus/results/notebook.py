"""Show a result in Jupyter: a sentence or two, over the first rows of its main table."""

from collections.abc import Sequence
from html import escape

import pandas as pd

_MOST_ROWS = 10
_MOST_CHARACTERS = 60


def notebook_html(sentences: Sequence[str], table: pd.DataFrame, where: str) -> str:
    """Give HTML in which no name is read as markup or as mathematics.

    ``where`` names the attribute that holds the whole table.
    """
    first, *others = map(escape, sentences)
    parts = [f"<p><strong>{first}</strong></p>", *(f"<p>{each}</p>" for each in others)]
    if len(table):
        top = table.head(_MOST_ROWS).astype(object).map(_cell)
        parts.append(top.to_html(index=False, border=0, escape=True))
        shown = f"The first {len(top)} of {len(table):,} rows. " if len(top) < len(table) else ""
        parts.append(f"<p><small>{shown}See <code>.{where}</code> for all of it.</small></p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    text = f"{value:,}" if type(value) is int else str(value)
    return (
        text
        if len(text) <= _MOST_CHARACTERS
        else f"{text[:_MOST_CHARACTERS]}\N{HORIZONTAL ELLIPSIS}"
    )
