"""Colour a study's chain: by when its regions moved, by their paths, or as a pair's is."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from relocus.core.features.trajectories import EARLY, LATE, MIDWAY, STEADY, THERE_AND_BACK
from relocus.core.store.view_state import RELOCALIZATION
from relocus.report import palette
from relocus.report.effects import where_counted
from relocus.report.study_parts import condition_colours
from relocus.results.study import Study
from relocus.scene.colouring import (
    CONDITION,
    Colouring,
    by_region,
    categorical,
    colouring,
    in_radii,
)
from relocus.scene.study_results import rows_of

if TYPE_CHECKING:
    from relocus.scene.study_view import StudyView

TIMING = "timing"
PATH_GROUP = "path group"
TIMINGS = {
    EARLY: "#f0a202",
    MIDWAY: "#f04a35",
    STEADY: "#4fc9bd",
    LATE: "#3593f0",
    THERE_AND_BACK: "#d873c4",
}
_SPARE_COLOURS = ("#9b7fe0", "#7fbf3f", "#b98a5a", "#8fd0f5")
_MOST_GROUPS = 7  # that have a colour of their own
_OTHER_PATHS = "#6f87a6"


def group_colours(study: Study) -> defaultdict[int, str]:
    """Colour the first groups of paths. Each takes its timing's colour, if that is still free."""
    groups = study.table.groupby("path_group")["timing"].first().head(_MOST_GROUPS)
    unused = [colour for timing, colour in TIMINGS.items() if timing not in set(groups)]
    spare = iter([*_SPARE_COLOURS, *unused] if study.is_time_course else palette.BATCHES)
    free = dict(TIMINGS)
    colours = {number: free.pop(when, "") or next(spare) for number, when in groups.items()}
    return defaultdict(lambda: _OTHER_PATHS, colours)  # type: ignore[arg-type]


def study_colouring(view: StudyView) -> Colouring:
    """Make the view's colouring, with a row for each condition where its values differ."""
    name, study = view.colour, view.study
    if name in (TIMING, PATH_GROUP) and view.regions:
        codes, colours = _kinds_of_path(study, rows_of(study, view.contrast), name)
        caption = "moved" if name == TIMING else "path"
        return by_region(view.regions, view.index, codes, colours, caption)
    count = len(study.conditions)
    if name == CONDITION:
        sides = np.repeat(np.arange(count, dtype=float)[:, np.newaxis], len(view.pair.bins), axis=1)
        colours = dict(zip(study.conditions, condition_colours(study), strict=True))
        return categorical(sides, colours, "condition")
    if name == RELOCALIZATION:
        caption = f"distance from {view.names[view.ends[0]]}"
        return in_radii(where_counted(view.pair, view.distances), caption)
    of_pair = colouring(view.result, view.index, name)
    if name == "compartment" and (compartments := view.frame.annotations.compartments):
        return replace(of_pair, values=compartments.scores)
    if len(of_pair.values) == 1:
        return of_pair
    values = np.full((count, len(view.pair.bins)), np.nan)  # a mark is of two conditions
    values[list(view.ends)] = of_pair.values
    return replace(of_pair, values=values)


def _kinds_of_path(study: Study, rows: pd.DataFrame, name: str) -> tuple[list[int], dict[str, str]]:
    """Give each region's code, and the words and colours that the codes number."""
    if name == TIMING:
        return list(map(list(TIMINGS).index, rows["timing"])), TIMINGS
    groups = group_colours(study)
    colours = {f"group {number}": colour for number, colour in groups.items()}
    codes = (rows["path_group"] - 1).clip(upper=len(colours)).tolist()
    return codes, colours | {"other paths": _OTHER_PATHS}
