"""The one sentence that says where a region, or any other set of loci, went."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from relocus.core.base.genome import Interval, format_size, format_span
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import LEAST_CHANGE
from relocus.results.findings import is_fitted_alone

TOWARD_ACTIVE = "toward active"
TOWARD_INACTIVE = "toward inactive"
WITHIN = "within"
UNORIENTED = "unoriented"
TOWARD_CENTRE = "toward centre"
TOWARD_SURFACE = "toward surface"
_BORDER = 0.1  # a score this near 0 is in neither compartment
_LARGE_PART = 0.2  # of the loci; with as many going each way, their mean would mislead

type Row = Mapping[str, Any]


def description(
    frame: Frame,
    loci: np.ndarray,
    row: Row,
    closer: Interval | None = None,
    farther: Interval | None = None,
) -> str:
    """Put a ``row`` into words, with the stretches that its ``loci`` neared and left."""
    first, second = frame.structures.conditions
    test = frame.tests[0]
    compartment, exceptions = _compartment(frame, loci, row)
    # Only a test of each locus has the length of the move for its effect.
    length = row["effect"] if test.tests_loci else frame.relocalization[loci].mean()
    moved = f"moved {length:.2f} radii"
    if np.isfinite(row["along"]):
        moved += f" ({row['along']:+.2f} along the compartment axis, {row['across']:.2f} across it)"
    if row["territory"]:
        whose = "the fitted range" if is_fitted_alone(frame) else "the territory"
        moved += f", toward the {row['territory'].removeprefix('toward ')} of {whose}"
    partners = [
        f"{way} {_place(stretch)}"
        for way, stretch in (("closer to", closer), ("away from", farther))
        if stretch
    ]
    if partners:
        moved += f", {' and '.join(partners)}"
    opening = f"It is a hotspot of {test.track}; from" if test.track else "From"
    said = f"{compartment} and {moved}" if compartment else moved
    return f"{opening} {first} to {second} it {said}{exceptions}{_in_the_nucleus(frame, row)}."


def _in_the_nucleus(frame: Frame, row: Row) -> str:
    """Word the radial change, which is known only for the coarse bins that hold the loci."""
    positions = frame.annotations.radial
    if positions is None or not np.isfinite(change := row.get("radial_change", np.nan)):
        return ""
    low, high = row["radial_change_low"], row["radial_change_high"]
    way = "went toward the lamina" if change > 0 else "went away from the lamina"
    if low <= 0 <= high:
        way = "made no clear move toward or from the lamina"
    size = format_size(int(np.max(positions.ends - positions.starts)))
    return f"; seen at {size}, it {way} ({change:+.2f} nuclear radii, {low:+.2f} to {high:+.2f})"


def _place(stretch: Interval) -> str:
    return f"{stretch.chrom}:{format_span(stretch.start, stretch.end)}"


def _compartment(frame: Frame, loci: np.ndarray, row: Row) -> tuple[str, str]:
    """Word the change of compartment, and any parts that went otherwise than the whole."""
    if (compartments := frame.annotations.compartments) is None:
        return "", ""
    before, after = row["compartment_a"], row["compartment_b"]
    scores = f"score {before:+.2f} to {after:+.2f}"
    change = compartments.change[loci]
    shifted = {sign: sign * change >= LEAST_CHANGE for sign in (1, -1)}
    goes_both_ways = min(each.mean() for each in shifted.values()) >= _LARGE_PART
    if row["direction"] == UNORIENTED:
        if goes_both_ways:
            return "changed compartment both ways, in different parts (unoriented)", ""
        if compartments.kind(loci) == "switching":
            return f"changed compartment (unoriented {scores})", ""
        if abs(after - before) >= LEAST_CHANGE:
            return f"shifted along the compartments (unoriented {scores})", ""
        return f"kept its compartment (unoriented {scores})", ""
    if goes_both_ways:
        parts = (_part(_longest(frame, loci[marked]), sign) for sign, marked in shifted.items())
        return f"split ({', and '.join(parts)})", ""
    others = []
    for sign, direction in (1, TOWARD_ACTIVE), (-1, TOWARD_INACTIVE):
        marked = shifted[sign]
        if row["direction"] == WITHIN:
            marked = marked & compartments.switched[loci]
        if direction != row["direction"] and marked.any():
            part = _longest(frame, loci[marked])
            if part.end - part.start > frame.bins.resolution:  # one bin alone may be noise
                others.append(_part(part, sign))
    exceptions = f"; within it, {' and '.join(others)}" if others else ""
    return f"{_passage(before, after, row['direction'])} ({scores})", exceptions


def _passage(before: float, after: float, direction: str) -> str:
    origin, goal = _side(before), _side(after)
    if direction == WITHIN:
        where = f"in the {origin} compartment" if origin == goal else "between the compartments"
        return f"stayed {where}"
    toward = direction.removeprefix("toward ")
    if abs(after) < _BORDER:
        return f"went to the border of the {toward} compartment"
    if toward != goal:
        return f"went toward the {toward} compartment without entering it"
    if abs(before) < _BORDER:
        return f"went from the border into the {goal} compartment"
    if origin == goal:
        return f"went deeper into the {goal} compartment"
    return f"left the {origin} compartment for the {goal} one"


def _side(score: float) -> str:
    return "active" if score > 0 else "inactive"


def _longest(frame: Frame, loci: np.ndarray) -> Interval:
    return max(frame.bins.spans(loci), key=lambda span: span.end - span.start)


def _part(stretch: Interval, sign: int) -> str:
    return f"{_place(stretch)} went toward the {_side(sign)} compartment"
