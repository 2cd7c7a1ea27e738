"""Say which attributes of a view go together, and which ones change all its layers."""

from dataclasses import replace
from typing import Any

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.store.view_state import Selection, ViewState
from relocus.results.pair import Pair

# What each attribute turns off when it is turned on.
EXCLUDES: dict[str, dict[str, Any]] = {
    "colour": {"trace": None},
    "selection": {"trace": None},
    "side_by_side": {"morph": None},
    "arrows": {"side_by_side": False, "trace": None},
    "ghost": {"side_by_side": False, "trace": None},
    "tube": {"trace": None},
    "morph": {"side_by_side": False, "trace": None},
    "trace": {"morph": None},
}


def attribute(name: str, about: str) -> Any:
    """Make the property of a view that reads a part of its state, and sets it through `change`."""

    def assign(view: Any, value: Any) -> None:
        view.change(**{name: value})

    return property(lambda view: getattr(view.look, name), assign, doc=about)


def is_on(value: Any) -> bool:
    return value is not None and value is not False


def check(attributes: dict[str, Any], colourings: list[str], pair: Pair) -> None:
    if unknown := sorted(attributes.keys() - EXCLUDES.keys()):
        raise InputError(f"A view has no {unknown[0]}. Choose from {', '.join(EXCLUDES)}.")
    if not isinstance(attributes.get("selection"), Selection | None):
        raise InputError("To select a gene or a range, use view.select(text).")
    trace = attributes.get("trace")
    morph = attributes.get("morph")
    if (colour := attributes.get("colour", colourings[0])) not in colourings:
        raise InputError(f"There is no colouring {colour!r}. Choose from {', '.join(colourings)}.")
    count = len(pair.fish.traces) if pair.fish else 0
    if trace and not (trace[0] in (0, 1) and 0 <= trace[1] < count):
        raise InputError(f"Give a structure, 0 or 1, and one of this pair's {count} traces.")
    if morph is not None and not 0 <= morph <= 1:
        first, second = pair.labels
        raise InputError(f"morph goes from 0 ({first}) to 1 ({second}), or is None; got {morph}.")


def changed(
    state: ViewState, attributes: dict[str, Any], excludes: dict[str, dict[str, Any]]
) -> ViewState:
    """Set ``attributes``, and turn off those that cannot go with them."""
    excluded: dict[str, Any] = {}
    for name, value in attributes.items():
        if is_on(value):
            excluded |= excludes[name]
    if clash := [name for name in excluded if is_on(attributes.get(name))]:
        raise InputError(f"{clash[0]} cannot go with the others of {', '.join(attributes)}.")
    return replace(state, **excluded | attributes)


def still_valid(state: ViewState, pair: Pair, sites: dict, index: int) -> ViewState:
    """Drop a trace or a selected site that the pair at ``index`` of a result does not have."""
    if state.trace and not (pair.fish and state.trace[1] < len(pair.fish.traces)):
        state = replace(state, trace=None)
    if state.selection and state.selection.site:  # a new search numbers its regions anew
        site = sites.get(state.selection.site)
        if not (site and site.index == index and np.array_equal(site.loci, state.selection.loci)):
            state = replace(state, selection=None)
    return state


def layout(state: ViewState) -> tuple:
    """Give the part of a state on which every layer depends."""
    return state.tube, state.side_by_side, state.trace and state.trace[0]
