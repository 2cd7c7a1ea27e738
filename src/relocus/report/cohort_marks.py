"""Mark a cohort's samples alike in every figure: by colour, in the legend and under the mouse."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from relocus.core.model.sheet import Sheet
from relocus.report.palette import BATCHES, NEUTRAL

_MOST_KEYS = 16
_LONGEST_KEY = 24  # characters


def sample_colours(sheet: Sheet) -> pd.Series:
    """Give each sample's colour by its name, in the order of the batches."""
    batches = sheet.table.set_index("sample")["batch"].sort_values(kind="stable")
    return batches.map(_batch_colours(sheet))


def condition_markers(sheet: Sheet) -> dict[str, str]:
    return dict(zip(sorted(set(sheet.table.get("condition", ()))), cycle("o^sDv")))


def sample_texts(sheet: Sheet) -> pd.Series:
    """Describe each sample in a few lines, by its name."""
    table = sheet.table.set_index("sample").filter(["individual", "condition", "batch"])
    lines = {
        name: [name, *(f"{column}: {value}" for column, value in row.items() if value != name)]
        for name, row in table.iterrows()
    }
    return pd.Series({name: "\n".join(map(str, own)) for name, own in lines.items()})


def add_legend(figure: Figure, sheet: Sheet, *, shapes: bool = False) -> None:
    """Name the batches' colours beside the figure, and the conditions' ``shapes``."""
    keys = [("Batch", "", "none")]
    keys += [(batch, "s", colour) for batch, colour in _batch_colours(sheet).items()][:_MOST_KEYS]
    if shapes and (markers := condition_markers(sheet)):
        keys.append(("Condition", "", "none"))
        keys += [(condition, marker, NEUTRAL) for condition, marker in markers.items()][:_MOST_KEYS]
    _legend(figure, keys)


def _legend(figure: Figure, keys: Sequence[tuple[str, str, str]]) -> None:
    handles = [
        Line2D([], [], ls="", marker=marker, color=colour, ms=5) for _, marker, colour in keys
    ]
    # A label that starts with an underscore would be left out.
    labels = [f" {label[:_LONGEST_KEY]}" for label, _, _ in keys]
    legend = figure.legend(handles, labels, loc="outside right upper", handletextpad=0)
    for text, (_, marker, _) in zip(legend.get_texts(), keys, strict=True):
        text.set_fontweight("normal" if marker else "bold")


def _batch_colours(sheet: Sheet) -> dict[str, str]:
    return dict(zip(sorted(set(sheet.table["batch"])), cycle(BATCHES)))
