"""The one sentence that says where a region, or any other set of loci, went."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from relocus.core.base.genome import Interval, format_span
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import LEAST_CHANGE
from relocus.results.findings import is_fitted_alone

TOWARD_ACTIVE = "toward active"
TOWARD_INACTIVE = "toward inactive"
WITHIN = "within"
UNORIENTED = "unoriented"
TOWARD_CENTRE = "toward centre"
TOWARD_SURFACE = "toward surface"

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
    compartment = _compartment(frame, loci, row)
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
    return f"{opening} {first} to {second} it {said}{_exceptions(frame, loci, row)}."


def _place(stretch: Interval) -> str:
    return f"{stretch.chrom}:{format_span(stretch.start, stretch.end)}"


def _compartment(frame: Frame, loci: np.ndarray, row: Row) -> str:
    if (compartments := frame.annotations.compartments) is None:
        return ""
    before, after = row["compartment_a"], row["compartment_b"]
    scores = f"score {before:+.2f} to {after:+.2f}"
    if row["direction"] == UNORIENTED:
        if compartments.kind(loci) == "switching":
            return f"changed compartment (unoriented {scores})"
        verb = "shifted between the compartments" if abs(after - before) >= LEAST_CHANGE else ""
        return f"{verb or 'kept its compartment'} (unoriented {scores})"
    origin, goal = _side(before), _side(after)
    if row["direction"] == WITHIN:
        where = f"in the {origin} compartment" if origin == goal else "between the compartments"
        return f"stayed {where} ({scores})"
    toward = row["direction"].removeprefix("toward ")
    if origin != goal:
        return f"left the {origin} compartment for the {goal} one ({scores})"
    if toward == origin:
        return f"went deeper into the {toward} compartment ({scores})"
    return f"went toward the {toward} compartment without entering it ({scores})"


def _side(score: float) -> str:
    return "active" if score > 0 else "inactive"


def _exceptions(frame: Frame, loci: np.ndarray, row: Row) -> str:
    """Name the longest part that changed compartment in a way that the whole did not."""
    compartments = frame.annotations.compartments
    if compartments is None or not compartments.is_oriented:
        return ""
    said = []
    for direction, sign in (TOWARD_ACTIVE, 1), (TOWARD_INACTIVE, -1):
        is_part = sign * compartments.change[loci] >= LEAST_CHANGE
        if row["direction"] == WITHIN:
            is_part &= compartments.switched[loci]
        if direction == row["direction"] or not is_part.any():
            continue
        part = max(frame.bins.spans(loci[is_part]), key=lambda span: span.end - span.start)
        if part.end - part.start > frame.bins.resolution:  # one bin alone may be noise
            said.append(f"{_place(part)} went toward the {_side(sign)} compartment")
    return f"; within it, {' and '.join(said)}" if said else ""
