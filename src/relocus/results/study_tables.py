"""The tables of a study's regions: where each went, when, and along which path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from relocus.core.features.trajectories import (
    MIDWAY,
    STEADY,
    THERE_AND_BACK,
    Trajectory,
    half_way,
    timing,
    trajectory,
)
from relocus.core.features.whereabouts import Whereabouts
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.core.model.selection import pair_frame
from relocus.results.descriptions import description
from relocus.results.whereabouts import WHERE_COLUMNS, move_columns

PATH_COLUMNS = {
    "contrast": str,
    "region": int,
    "condition": str,
    "time": float,
    **dict.fromkeys(("move", "move_low", "move_high", "distance", "compartment"), float),
}


class Found(NamedTuple):
    """One region of one contrast."""

    frame: Frame
    test: RegionTest
    number: int
    loci: np.ndarray
    path: Trajectory

    @property
    def ends(self) -> tuple[int, int]:
        return self.frame.structures.ends_of(self.test.contrast, self.loci)


def regions_found(frames: Sequence[Frame]) -> list[Found]:
    """List the regions in the order of a study's table: by contrast, and the strongest first."""
    found = []
    for tests in zip(*(frame.tests for frame in frames), strict=True):
        own = (each for pair in zip(frames, tests, strict=True) for each in _found_in(*pair))
        found += sorted(own, key=lambda each: each.number)
    return found


def _found_in(frame: Frame, test: RegionTest) -> Iterator[Found]:
    paths = frame.tests[0].paths
    assert paths is not None
    for number in np.unique(test.membership[test.membership > 0]).tolist():
        loci = np.flatnonzero(test.membership == number)
        yield Found(frame, test, number, loci, trajectory(paths, loci))


def path_table(found: Sequence[Found], times: np.ndarray | None) -> pd.DataFrame:
    rows = []
    for region in found:
        compartments = region.frame.annotations.compartments
        assert compartments is not None
        scores = compartments.scores[:, region.loci].mean(axis=1)
        places, along, half_width = region.path
        rows += [
            (
                *(region.test.contrast.name, region.number, condition),
                np.nan if times is None else times[k],
                *(along[k], along[k] - half_width[k], along[k] + half_width[k]),
                *(np.linalg.norm(places[k]), scores[k]),
            )
            for k, condition in enumerate(region.frame.structures.conditions)
        ]
    return pd.DataFrame(rows, columns=list(PATH_COLUMNS)).astype(PATH_COLUMNS)


def any_difference_table(called: pd.DataFrame, found: Sequence[Found]) -> pd.DataFrame:
    """Say where each region went between the two conditions in which it lies furthest apart."""

    @cache
    def between(frame: Frame, test: RegionTest, ends: tuple[int, int]) -> tuple[Frame, Whereabouts]:
        pair = pair_frame(frame, ends, replace(test, moves=None))
        return pair, Whereabouts(pair)

    rows: list[dict[str, Any]] = []
    for row, region in zip(called.to_dict("records"), found, strict=True):
        pair, whereabouts = between(region.frame, region.test, region.ends)
        columns = move_columns(pair, whereabouts, region.loci)
        said = description(pair, region.loci, row | columns)
        rows.append(columns | {"closer_to": "", "away_from": "", "description": said})
    added = pd.DataFrame(rows, called.index, list(WHERE_COLUMNS)).astype(WHERE_COLUMNS)
    return called.assign(**added)


def timing_sentence(region: Found) -> str:
    along = region.path.along
    conditions = region.frame.structures.conditions
    when = timing(along)
    if when == THERE_AND_BACK:
        return f"It went there and back, and was furthest in {conditions[along.argmax()]}."
    how = {STEADY: "steadily", MIDWAY: "midway through"}.get(when, when)
    return f"It moved {how}, and was half way by {conditions[half_way(along)]}."
