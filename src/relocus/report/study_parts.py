"""What a study's page and its figures both draw: heat maps, paths and the map of its samples."""

from typing import NamedTuple

import numpy as np

from relocus.core.base.words import counted
from relocus.core.model.analysis import Frame
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.report import palette
from relocus.report.effects import LEAST_TOP
from relocus.report.scales import usual_range
from relocus.results.study import Study

MOST_GROUPS = 9
LEAST_APART = 0.05  # radii at the top of a scale of samples; a lower one would magnify noise
_APART = 0.7  # of a path's length
_MOST_MEMBERS = 30  # of a group, whose own paths are drawn behind its mean


class HeatMap(NamedTuple):
    """The (K, n) ``values`` are NaN for loci that are set aside."""

    title: str
    unit: str
    values: np.ndarray
    ramp: tuple[str, ...]
    limits: tuple[float, float]


class PathGroup(NamedTuple):
    """The (K,) ``mean`` path and those of the strongest ``members``, each with a top of 1."""

    title: str
    mean: np.ndarray
    members: np.ndarray


class SampleMap(NamedTuple):
    """The samples' (S, 2) ``places``, and the ``share`` of their spread that the plane shows."""

    names: list[str]
    conditions: np.ndarray
    distances: np.ndarray
    places: np.ndarray
    share: float


def condition_colours(study: Study) -> tuple[str, ...]:
    """Give colours that differ from each other; to times, or to many conditions, ones that run."""
    count = len(study.conditions)
    if count <= 2:
        return palette.SIDES[:count]
    if study.times is not None or count > len(palette.BATCHES):
        return palette.shades(palette.ALONG, count)
    return palette.BATCHES[:count]


def heat_maps(frame: Frame) -> list[HeatMap]:
    found = []
    if frame.test and frame.test.paths and frame.contacts:
        is_aside = affected_loci(frame.contacts)
        moves = np.linalg.norm(frame.test.paths.moves, axis=2)
        top = max(LEAST_TOP, np.quantile(moves[:, ~is_aside].max(axis=0), 0.99))
        title = f"Distance from its place in {frame.structures.conditions[0]}"
        values = np.where(is_aside, np.nan, moves)
        found.append(HeatMap(title, "radii", values, palette.HEAT, (0, top)))
    if compartments := frame.annotations.compartments:
        reach = usual_range(np.abs(compartments.scores).ravel())[1]
        unit = "(active)" if compartments.is_oriented else "(unoriented)"
        scores = compartments.scores
        found.append(HeatMap("Compartment score", unit, scores, palette.SIGNED, (-reach, reach)))
    return found


def path_groups(study: Study) -> list[PathGroup]:
    """Give the largest groups among the regions of the first test. Two conditions have no path."""
    if len(study.conditions) < 3:
        return []
    timings = study.path_groups.groupby("path_group")["timing"].first()
    groups = []
    for number, paths in study.grouped_paths.items():
        mean = paths.mean(axis=0)
        title = f"Group {number}: {counted(len(paths), 'region')}"
        if kind := timings[number] or _standing_apart(mean, study.conditions):
            title += f", {kind}"
        groups.append(PathGroup(title, mean, paths[:_MOST_MEMBERS]))
    return groups[:MOST_GROUPS]


def _standing_apart(path: np.ndarray, conditions: tuple[str, ...]) -> str:
    """Name the one condition that most of a path's length sets apart, if there is one."""
    order = np.argsort(path)
    gaps = np.diff(path[order])
    for end in 0, -1:
        if gaps[end] > _APART * np.ptp(path):
            return f"{conditions[order[end]]} apart"
    return ""


def sample_labels(study: Study) -> list[str]:
    """Name each sample: by its condition if it is alone there, and by both if names repeat."""
    names = study.sample_names
    if not study.design.has_replicates:
        return [study.conditions[k] for k in study.design.condition_ids]
    if len(set(names)) == len(names):
        return names
    named = zip(study.design.condition_ids, names, strict=True)
    return [f"{study.conditions[k]}, {name}" for k, name in named]


def sample_map(study: Study) -> SampleMap | None:
    """Place three or more samples in a plane, by classical scaling of their distances."""
    table = study.sample_distances
    if len(table) < 3:
        return None
    order = np.argsort(study.design.condition_ids, kind="stable")
    distances = table.to_numpy()[np.ix_(order, order)]
    centring = np.eye(len(order)) - 1 / len(order)
    spreads, vectors = np.linalg.eigh(-centring @ np.square(distances) @ centring / 2)
    total = np.abs(spreads).sum()  # what no flat map can show counts too
    spreads = spreads.clip(min=0)[::-1]
    places = vectors[:, ::-1][:, :2] * np.sqrt(spreads[:2])
    places *= np.where(places[0] > 0, -1, 1)
    names = np.array(sample_labels(study))[order].tolist()
    share = spreads[:2].sum() / total if total else 1.0
    return SampleMap(names, study.design.condition_ids[order], distances, places, float(share))
