"""Self-contained pages from the files in ``templates``. Each extends ``base.html``."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relocus.core.base.assemblies import measured_assembly
from relocus.report import palette
from relocus.report.directions import DIRECTIONS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_WORD = 18  # letters


def number(value: float, spec: str = ".2f") -> str:
    """Format a number, or NaN as a dash. A template writes ``{{ p | number(".2g") }}``."""
    return "\N{EN DASH}" if pd.isna(value) else format(value, spec)


def _cell_class(cell: object, is_number: bool) -> Markup:
    """Give the attribute of a table's cell that holds a number or a long word."""
    is_long = any(len(word) > _LONGEST_WORD for word in str(cell).split())
    names = "n" * is_number + " long" * is_long
    return Markup(f' class="{names}"' if names else "")


def assembly_of(lengths: Mapping[str, int], resolution: int) -> str:
    """Name the assembly that the chromosomes' lengths point to, or give "" if none does."""
    names = {measured_assembly(chrom, length, resolution) for chrom, length in lengths.items()}
    return " and ".join(sorted(names - {""}))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("relocus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.globals["cell_class"] = _cell_class  # as a macro, it took a fifth of a page's time
    environment.globals.update(palette=palette, directions=DIRECTIONS, version=version("relocus"))
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "default": lambda array: array.tolist(),
    }
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def inline(figure: Figure) -> Markup:
    """Turn a figure built under `styled` into an ``<svg>`` that follows the page's theme."""
    # Matplotlib takes longer to import than a page without it takes to write.
    from relocus.report.style import INK, PAPER, figure_bytes

    svg = figure_bytes(figure, "svg").decode()
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    for colour, themed in (INK, "currentColor"), (PAPER, "var(--card)"):
        svg = re.sub(rf"(fill|stroke): {colour}", rf"\1: {themed}", svg)
    return Markup(svg)


def picture(figure: Figure) -> str:
    """Turn a figure into the address of an SVG image, which keeps its paper in any theme."""
    from relocus.report.style import figure_bytes

    return "data:image/svg+xml;base64," + b64encode(figure_bytes(figure, "svg")).decode()
