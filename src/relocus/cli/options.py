"""Make command-line flags from the core's settings, so that each default is written once."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, get_args

import click

from relocus.core.settings import Option, Preset, Settings

seed_flag = click.option("--seed", type=click.IntRange(0), help="The same seed, the same result.")
orient_flag = click.option(
    "--orient", metavar="TRACK", help="GC, genes or activity, to tell the active compartment."
)
region_flag = click.option(
    "--region",
    "regions",
    multiple=True,
    help="Such as chr21 or chr21:20-30Mb. Repeatable.  [default: all main chromosomes]",
)
exclude_flag = click.option(
    "--exclude", metavar="BED", help="Mask the bins that these intervals touch."
)
contrast_flag = click.option(
    "--contrast",
    nargs=2,
    metavar="FIRST SECOND",
    help="Of a study: the reference, and the other condition.",
)
radial_flag = click.option(
    "--radial",
    is_flag=True,
    help="Add each region's move toward or from the lamina. The maps need trans contacts.",
)
preset_flag = click.option(
    "--preset",
    type=click.Choice(get_args(Preset)),
    help="published is the papers' own recipe, for reproducing them.",
)
contrasts_flag = click.option(
    "--contrast",
    "contrasts",
    nargs=2,
    multiple=True,
    metavar="FIRST SECOND",
    help="Test SECOND against the reference, FIRST. Repeatable.  [default: each against the first]",
)
memory_flag = click.option("--memory", metavar="SIZE", help="Such as 8GB.  [default: what is free]")
scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster: its address or scheduler file."
)


def stacked(*flags: Callable) -> Callable[[Callable], Callable]:
    """Join several flags into one decorator. The help lists them in this order."""
    return lambda command: reduce(lambda made, flag: flag(made), reversed(flags), command)


def output_flags(command: Callable) -> Callable:
    overwrite = click.option("--overwrite", is_flag=True, help="Replace results in that folder.")
    output = click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        required=True,
        callback=lambda _, __, path: path.expanduser(),  # a shell leaves the ~ of --output=~/x
        help="The results' folder.",
    )
    return output(overwrite(command))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Keep the flags that were typed, leaving the others to the function's defaults."""
    return {name: value for name, value in options.items() if value is not None}


class _NumberOrWord(click.ParamType):
    """This type takes a number or a word, and leaves it to the settings to check them."""

    name = "number|auto"

    def convert(self, value: str, param: Any, ctx: Any) -> float | str:
        try:
            return int(value) if value.isdecimal() else float(value)
        except ValueError:
            return value


def settings_flags(*groups: type[Settings]) -> Callable[[Callable], Callable]:
    """Make a flag for each setting. One that is not given arrives as None: the preset decides."""
    return stacked(*(_flag(each, group.PUBLISHED) for group in groups for each in group.options()))


def setting_flags(group: type[Settings], names: Sequence[str]) -> Callable[[Callable], Callable]:
    """Make flags for a few settings of a group, on which the preset has no say."""
    return stacked(*(_flag(option, {}) for option in group.options() if option.name in names))


def _flag(option: Option, published: dict[str, Any]) -> Callable:
    name = option.name.replace("_", "-")
    other = f"; published: {published[option.name]}" if option.name in published else ""
    text = f"{option.help}  [default: {option.default}{other}]"
    if isinstance(option.default, bool):
        return click.option(f"--{name}/--no-{name}", default=None, help=text)
    kind: Any = type(option.default)
    if option.choices:
        kind = _NumberOrWord() if option.limits else click.Choice(option.choices)
    return click.option(f"--{name}", type=kind, help=text)
