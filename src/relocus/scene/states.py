"""Say which attributes of a view go together, and which ones change all its layers."""

from typing import Any

from relocus.core.store.view_state import ViewState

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


def is_on(value: Any) -> bool:
    return value is not None and value is not False


def layout(state: ViewState) -> tuple:
    """Give the part of a state on which every layer depends."""
    return state.tube, state.side_by_side, state.trace and state.trace[0]
