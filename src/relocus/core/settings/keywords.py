"""The settings as keywords of the public functions, so that editors can complete them.

A function that takes ``**options: Unpack[SearchOptions]`` is decorated with `takes_options`. The
keys of each dictionary here are the fields of the settings of the same name.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, signature
from typing import Any, Literal, TypedDict, get_args

from relocus.core.base.errors import InputError
from relocus.core.settings.comparison import Axes, Summary
from relocus.core.settings.options import Settings


class ReconstructionOptions(TypedDict, total=False):
    similarity: float | Literal["auto"]
    exponent: float | Literal["auto"]
    recover_reads: bool
    equalize: bool
    match_contrast: bool
    balance: Literal["coverage", "rows"]
    smoothing: float
    min_coverage: float
    prior_weight: float
    precision: float
    align_cycles: bool
    starts: int
    blocks: int
    window: bool
    axes: Axes
    artefacts: bool


class PrimOptions(TypedDict, total=False):
    peel: float
    min_mass: float
    pasting: bool
    paste: float
    summary: Summary
    max_volume: float


class SearchOptions(PrimOptions, total=False):
    max_q: float
    culture_variation: float | Literal["auto"]
    min_effect: float
    test: Literal["auto", "reads", "replicates", "shuffle"]
    scale: float | Literal["auto"]
    response: Literal["relocalization", "residual"]
    resamples: int
    rotations: int


class ComparisonOptions(ReconstructionOptions, SearchOptions, total=False):
    pass


class PositioningOptions(TypedDict, total=False):
    fits: int
    min_coverage: float
    artefacts: bool
    max_q: float
    culture_variation: float | Literal["auto"]
    min_effect: float


class WaveletOptions(TypedDict, total=False):
    snr: float
    ends: bool
    gaps: bool


class ImagingOptions(TypedDict, total=False):
    unit: Literal["auto", "um", "nm"]
    resamples: int


def options_for(settings: type[Settings], options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the ``options`` that belong to these settings."""
    names = {option.name for option in settings.options()}
    return {name: value for name, value in options.items() if name in names}


def takes_options[**Arguments, Returned](
    *groups: type[Settings],
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Spell out a function's ``**options`` in its signature, and answer a typo with all of them.

    The options are the keys of the dictionary that it unpacks; ``groups`` give their defaults.
    """
    defaults = {each.name: each.default for group in groups for each in fields(group)}

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        declared = signature(function)
        parameters = list(declared.parameters.values())
        if parameters[-1].kind is Parameter.VAR_KEYWORD:
            (dictionary,) = get_args(parameters.pop().annotation)
            parameters += [
                Parameter(name, Parameter.KEYWORD_ONLY, default=defaults[name], annotation=kind)
                for name, kind in dictionary.__annotations__.items()
            ]
        names = [each.name for each in parameters]

        @wraps(function)
        def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
            for name in options:
                if name not in names:
                    raise InputError(_unknown_option(function.__name__, name, names))
            return function(*arguments, **options)

        checked.__signature__ = declared.replace(parameters=parameters)  # type: ignore[attr-defined]
        return checked

    return decorate


def _unknown_option(function: str, name: str, names: list[str]) -> str:
    close = get_close_matches(name, names, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"There is no option {name!r} of {function}.{hint} Choose from {', '.join(names)}."
