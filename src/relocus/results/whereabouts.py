"""The columns that say where loci went. They are worked out when asked for, and never saved."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from relocus.core.base.genome import Interval
from relocus.core.features.partners import CLOSER, FARTHER, partner_table
from relocus.core.features.sites import compartment_kind
from relocus.core.features.whereabouts import Estimate, Whereabouts
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import LEAST_CHANGE
from relocus.core.model.region_tests import RegionTest
from relocus.results.descriptions import (
    TOWARD_ACTIVE,
    TOWARD_CENTRE,
    TOWARD_INACTIVE,
    TOWARD_SURFACE,
    UNORIENTED,
    WITHIN,
    description,
)

_PARTS = ("along", "across", "outward")
_ENDS = ("", "_low", "_high")
MOVE_COLUMNS = {
    "compartment_a": float,
    "compartment_b": float,
    **{part + end: float for part in _PARTS for end in _ENDS},
    "territory": str,
    "direction": str,
}
WHERE_COLUMNS = MOVE_COLUMNS | {"closer_to": str, "away_from": str, "description": str}
RADIAL_COLUMNS = {f"radial_change{end}": float for end in _ENDS}  # only where it was asked for
_Z_OF_INTERVAL = 1.959964

# Partners take a pass over the maps, and no annotation changes them.
_partners_of_test: WeakKeyDictionary[RegionTest, pd.DataFrame] = WeakKeyDictionary()


def loci_of_regions(frame: Frame) -> dict[int, np.ndarray]:
    membership = frame.membership
    numbers = np.unique(membership[membership > 0]).tolist()
    return {number: np.flatnonzero(membership == number) for number in numbers}


def partners_of(frames: Sequence[Frame]) -> pd.DataFrame:
    """List the stretches that each region came closer to and left, the clearest first."""
    for frame in frames:
        if frame.tests[0] not in _partners_of_test:
            _partners_of_test[frame.tests[0]] = partner_table(frame, loci_of_regions(frame))
    table = pd.concat([_partners_of_test[frame.tests[0]] for frame in frames])
    return table.sort_values("region", kind="stable", ignore_index=True)


def with_whereabouts(regions: pd.DataFrame, frames: Sequence[Frame]) -> pd.DataFrame:
    """Add the `WHERE_COLUMNS` to the table of the regions that were called in ``frames``."""
    clearest = {
        (row.region, row.change): Interval(row.chrom, row.start, row.end)
        for row in partners_of(frames).drop_duplicates(["region", "change"]).itertuples()
    }
    called = regions.set_index("region").to_dict("index")
    rows = {}
    for frame in frames:
        whereabouts = Whereabouts(frame)
        for number, loci in loci_of_regions(frame).items():
            closer, farther = clearest.get((number, CLOSER)), clearest.get((number, FARTHER))
            row = move_columns(frame, whereabouts, loci) | radial_columns(frame, loci)
            rows[number] = row | {
                "compartment": compartment_kind(frame, loci),  # which orienting can change
                "closer_to": str(closer or ""),
                "away_from": str(farther or ""),
                "description": description(frame, loci, called[number] | row, closer, farther),
            }
    columns = {"compartment": str} | WHERE_COLUMNS
    if any(frame.annotations.radial for frame in frames):
        columns |= RADIAL_COLUMNS
    added = pd.DataFrame(list(rows.values()), list(rows), list(columns))
    added = added.astype(columns).loc[regions["region"]].set_axis(regions.index)
    return regions.assign(**added)


def move_columns(frame: Frame, whereabouts: Whereabouts, loci: np.ndarray) -> dict[str, Any]:
    """Fill in the `MOVE_COLUMNS` for any ``loci`` of a frame."""
    compartments = frame.annotations.compartments
    first, second = compartments.scores[:, loci].mean(axis=1) if compartments else (np.nan, np.nan)
    estimates = whereabouts.along(loci), whereabouts.across(loci), whereabouts.outward(loci)
    lengths = {
        part + end: length
        for part, estimate in zip(_PARTS, estimates, strict=True)
        for end, length in zip(_ENDS, estimate, strict=True)
    }
    return {
        "compartment_a": first,
        "compartment_b": second,
        **lengths,
        "territory": _territory(estimates[2]),
        "direction": direction_of(frame, loci),
    }


def radial_columns(frame: Frame, loci: np.ndarray) -> dict[str, float]:
    """Fill in the `RADIAL_COLUMNS`, if the frame has radial positions."""
    if (positions := frame.annotations.radial) is None:
        return {}
    change, error = positions.change_at((frame.bins.starts[loci] + frame.bins.ends[loci]) // 2)
    ends = change + _Z_OF_INTERVAL * error * np.array([0, -1, 1])
    return dict(zip(RADIAL_COLUMNS, ends.tolist(), strict=True))


def _territory(outward: Estimate) -> str:
    if outward.low > 0:
        return TOWARD_SURFACE
    return TOWARD_CENTRE if outward.high < 0 else ""


def direction_of(frame: Frame, loci: np.ndarray) -> str:
    compartments = frame.annotations.compartments
    if compartments is None or not compartments.is_oriented:
        return UNORIENTED
    change = compartments.change[loci].mean()
    if abs(change) < LEAST_CHANGE and compartments.kind(loci) == "within":
        return WITHIN
    return TOWARD_ACTIVE if change > 0 else TOWARD_INACTIVE
