"""The view of a study: its conditions along napari's slider, and one of its tests at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.model.analysis import Frame
from relocus.core.model.design import ANY_DIFFERENCE, TREND
from relocus.core.store.view_state import Selection
from relocus.results.fish import FishFit, Result, unwrapped
from relocus.results.locate import locate
from relocus.results.regions import Regions
from relocus.results.study import Study
from relocus.scene import camera, captions, slider
from relocus.scene.colouring import DIRECTION, POSITION, Colouring
from relocus.scene.overlays import Legend
from relocus.scene.states import EXCLUDES
from relocus.scene.study_colouring import PATH_GROUP, TIMING, study_colouring
from relocus.scene.study_drawing import SLIDER, StudyDrawing, StudyLayers
from relocus.scene.study_results import result_of, rows_of
from relocus.scene.view import View

_STEPS = 10  # of the slider, from one condition to the next; napari plays as many in a second
_MOST_STEPS = 160  # in all, or the slider could not be put on a condition
_TITLE_PIXELS = 18  # of a panel's room


class StudyView(View):
    """This view shows a `study`. Its ``result`` is the chosen `contrast`, which the docks follow.

    Here ``morph`` runs from the first condition (0) to the last (1), and `condition` sets it.
    """

    _layer_sync_kind = StudyLayers
    _drawing_kind = StudyDrawing
    excludes = EXCLUDES | {
        "side_by_side": {"morph": None, "trace": None},
        "trace": {"morph": None, "side_by_side": False},
    }

    def __init__(self, study: Study) -> None:
        self.study = study
        self._contrast = self._tested(study.look.contrast if study.look else None)
        self._is_setting_slider = False
        super().__init__(result_of(study, self._contrast), study)

    def _tested(self, name: str | None) -> str | None:
        return name if name in self.study.tests else next(iter(self.study.tests), None)

    def _new_colouring(self) -> Colouring:
        return study_colouring(self)

    @property
    def name(self) -> str:
        covered = f"{len(self.pairs)} chromosomes" if self.pairs[1:] else self.pair.chrom
        names = self.names
        if self.study.times is not None and names[1:]:
            return f"{covered}: {names[0]} to {names[-1]}"
        return f"{covered}: {listed(names, 3)}"

    @property
    def frame(self) -> Frame:
        """Give all the conditions of the chromosome on screen."""
        return self.study.frames[self.index]

    @property
    def names(self) -> list[str]:
        return captions.short_names(self.study.conditions)

    def timed_name(self, condition: int) -> str:
        """Name a condition, with its time unless the name has that in it."""
        name = self.names[condition]
        if self.study.times is None:
            return name
        times = [f"{time:g}" for time in self.study.times]
        is_said = all(time in each for time, each in zip(times, self.names, strict=True))
        return name if is_said else f"{name} (time {times[condition]})"

    @property
    def ends(self) -> tuple[int, int]:
        """Give the numbers of the pair's two conditions: the reference, and the other."""
        first, second = map(self.study.conditions.index, self.pair.labels)
        return first, second

    @property
    def distances(self) -> np.ndarray:
        """Give the (K, n) distances of the loci from their places in the reference, in radii."""
        places = self.frame.structures.coordinates
        return np.linalg.norm(places - places[self.ends[0]], axis=2)

    @property
    def contrast(self) -> str | None:
        """The maps, tables and colours are of this one of the study's ``tests``."""
        return self._contrast

    @contrast.setter
    def contrast(self, name: str) -> None:
        if name not in self.study.tests:
            tests = f"Choose from {listed(self.study.tests)}." if self.study.tests else ""
            raise InputError(f"The study has no contrast {name!r}. {tests}".strip())
        self._choose(self.study, name, self.index)

    @property
    def is_of_all(self) -> bool:
        """Say whether the chosen test is of all conditions alike, and not of two."""
        return self.contrast in (None, ANY_DIFFERENCE)

    def _choose(self, study: Study, name: str | None, index: int, *, fit: bool = False) -> None:
        """Show a test of ``study``. The selection stays, and so does a colour that was chosen."""
        state = self._ready()
        before = self.contrast, self.panels, self.usual_colour
        self.study = study
        self._contrast = self._tested(name)
        result = result_of(study, self._contrast)
        if self._contrast != before[0]:
            colour = self.usual_colour if state.colour == before[2] else state.colour
            same = index == self.index
            selection = _carried(state.selection, result, index) if same else None
            state = replace(state, colour=colour, selection=selection, morph=None)
        self._state = state
        self.display(FishFit(result, index) if fit else result, index)
        if self.side_by_side and self.panels != before[1]:
            self._reframe = True
            self._draw()

    def takes(self, result: Any) -> bool:
        """Take a later state of the study, or one of its contrasts with whatever was added."""
        if isinstance(result, Study):
            if is_own := result.frames[0].lineage == self.study.frames[0].lineage:
                self._choose(result, self.contrast, self.index)
            return is_own
        name = self._contrast_of(unwrapped(result)) if isinstance(result, Result) else None
        if name is not None:
            is_held = unwrapped(result) is self.study.contrast(name)
            self.take_back(result, self.study if is_held else self.study.updated(result), name)
        return name is not None

    def take_back(self, result: Result, study: Study, name: str | None) -> None:
        """Show the test of this ``name`` in the ``study`` that ``result`` has updated."""
        if isinstance(result, FishFit):
            self._choose(study, name, result.index, fit=True)
        else:
            self._choose(study, name, self.index)

    def _contrast_of(self, result: Any) -> str | None:
        """Name the contrast that ``result`` is, unless it has been turned or searched again."""
        if not isinstance(result, Regions):
            return None
        name = result.searched[0].contrast.name
        if name not in self.study.contrasts or len(result.pairs) != len(self.pairs):
            return None
        own = self.study.contrast(name)
        is_same = all(
            one.lineage == other.lineage
            and np.array_equal(one.structures.coordinates, other.structures.coordinates)
            and one.tests[0].loci is other.tests[0].loci
            for one, other in zip(result.analysis.frames, own.analysis.frames, strict=True)
        )
        return name if is_same else None

    def clearest(self, where: int | str) -> tuple[str, str]:
        """Name a region, gene or range for any contrast, and give that of its largest move."""
        if isinstance(where, int):
            rows = rows_of(self.study, self.contrast)
            if not 1 <= where <= len(rows):
                raise InputError(f"There is no region {where} in this result.")
            where = "{chrom}:{start}-{end}".format_map(rows.iloc[where - 1].to_dict())
        index, chosen = locate(self.pairs, where, self.index)
        loci = chosen.loci if chosen else slice(None)
        effects = {
            test.contrast.name: test.loci["effect"].to_numpy()[loci].mean()
            for test in self.study.frames[index].tests
            if test.contrast.name not in (ANY_DIFFERENCE, TREND)
        }
        return where, max(effects, key=effects.__getitem__)

    def as_seen(self) -> Any:
        look = replace(self._seen(), contrast=self.contrast)
        return replace(self.study, look=look, shown=self.index)

    @property
    def _path_colourings(self) -> list[str]:
        has_paths = len(self.study.conditions) > 2
        return [TIMING] * self.study.is_time_course + [PATH_GROUP] * has_paths

    @property
    def colourings(self) -> list[str]:
        if not self.study.tests:
            of_one = [name for name in self.pair.features if not name.endswith(" change")]
            return [POSITION, *of_one, *self.pair.categories]
        return [*self._path_colourings, *super().colourings]

    @property
    def usual_colour(self) -> str:
        if not self.study.tests:
            return POSITION
        return self._path_colourings[0] if self.is_of_all else DIRECTION

    def change(self, **attributes: Any) -> None:
        if not self.study.tests and attributes.get("side_by_side"):
            raise InputError("This study has one condition, and nothing to set beside it.")
        if (morph := attributes.get("morph")) is not None and not 0 <= morph <= 1:
            first, last = self.names[0], self.names[-1]
            raise InputError(f"morph goes from 0 ({first}) to 1 ({last}), or is None; got {morph}.")
        super().change(**attributes)

    @property
    def place(self) -> float:
        """Say where the chain is among the conditions, which are counted from 0."""
        if self.trace:
            return self.ends[self.trace[0]]
        if self.morph is None:
            return self.ends[1]
        return round(self.morph * (len(self.study.conditions) - 1), 9)

    @property
    def condition(self) -> str:
        """The chain is in this condition, or nearest to it."""
        return self.study.conditions[round(self.place)]

    @condition.setter
    def condition(self, name: str) -> None:
        conditions = self.study.conditions
        if name not in conditions:
            raise InputError(f"There is no condition {name!r}. Choose from {listed(conditions)}.")
        self.morph = conditions.index(name) / max(1, len(conditions) - 1)

    @property
    def n_steps(self) -> int:
        """Count the steps of napari's slider, from the first condition to the last."""
        gaps = len(self.study.conditions) - 1
        return gaps * min(_STEPS, _MOST_STEPS // max(1, gaps))

    @property
    def _step_due(self) -> int:
        return round(self.place * self.n_steps / (len(self.study.conditions) - 1))

    def set_slider(self) -> None:
        """Put napari's slider where the chain is, and name the condition beside it."""
        if not self.layer_sync.tagged(SLIDER.kind):
            return
        self._is_setting_slider = True
        try:
            self.viewer.dims.set_point(slider.AXIS, self._step_due)
        finally:
            self._is_setting_slider = False
        names = [self.timed_name(k) for k in range(len(self.names))]
        slider.name_slider(self.viewer, names[round(self.place)], names)

    def follow_slider(self) -> None:
        if self._is_setting_slider or not self.layer_sync.tagged(SLIDER.kind):
            return
        step = round(np.clip(self.viewer.dims.point[slider.AXIS], 0, self.n_steps))
        if step != self._step_due:
            self.morph = step / self.n_steps

    def _step(self, *, may_postpone: bool = True) -> bool:
        self._is_setting_slider = True  # napari moves it as layers come and go
        try:
            return super()._step(may_postpone=may_postpone)
        finally:
            self._is_setting_slider = False

    @property
    def panels(self) -> tuple[int, ...]:
        is_of_all = self.is_of_all or self.contrast == TREND
        return tuple(range(len(self.study.conditions))) if is_of_all else self.ends

    @property
    def grid_shape(self) -> tuple[int, int]:
        """Choose the rows and columns in which a structure can be largest."""
        count = len(self.panels)
        shapes = [(rows, -(-count // rows)) for rows in range(1, count + 1)]
        whole = [(rows, columns) for rows, columns in shapes if (rows - 1) * columns < count]
        return max(whole, key=lambda shape: self._side_of(self.overlays.screen(shape)))

    @staticmethod
    def _side_of(screen: camera.Screen) -> float:
        width, height = np.ptp(screen.room, axis=0)
        return min(0.8 * width, height - _TITLE_PIXELS)

    def _framed_in(self) -> camera.Screen:
        screen = self.screen()
        title = np.array([(0, 0), (0, _TITLE_PIXELS * self.side_by_side)])
        return replace(screen, room=screen.room - title)

    def moved(self, loci: np.ndarray, verb: str) -> str:
        if not self.is_of_all:
            return super().moved(loci, verb)
        furthest = self.distances[:, loci].mean(axis=1).max()
        return f"{verb} up to {furthest:.2f} radii" if self.study.tests else ""

    def advice(self) -> str:
        if self.selection:
            return ""
        if not self.study.tests:
            return self.study.verdict()
        play = "Press play under the structure, or drag its slider."
        if self.side_by_side:
            play = "Drag to turn all panels together."
        return f"{play} N visits each region. A contrast gives the maps and steps two conditions."

    def legend(self) -> Legend:
        notes = [f"Contrast: {self.contrast}."] if self.study.tests[1:] else []
        if not self.side_by_side:  # the panels need the room
            notes += captions.region_notes(self, "Labelled")
            if self.leading and self.arrows:
                kind = "Trails" if self.study.is_time_course else "Arrows"
                notes.append(f"{kind}: from {self.names[self.ends[0]]}.")
            notes += captions.chain_notes(self)
        return captions.legend(self, f"{self.pair.chrom}: {self._title()}", notes)

    def _title(self) -> str:
        place, names = self.place, self.names
        if self.side_by_side:
            return f"{len(self.panels)} conditions in one frame"
        if place % 1:
            return f"between {names[int(place)]} and {names[int(place) + 1]} (interpolated)"
        has_ghost = self.ghost and not self.trace and place != self.ends[0]
        return self.timed_name(int(place)) + f", with {names[self.ends[0]]} as a ghost" * has_ghost


def _carried(selection: Selection | None, result: Any, index: int) -> Selection | None:
    """Give the region of ``result`` that holds most of a selected site, or else the same loci."""
    if selection is None or selection.site is None:
        return selection
    membership = result.analysis.frames[index].membership
    if (held := membership[selection.loci]).any():
        number = int(np.bincount(held[held > 0]).argmax())
        loci = np.flatnonzero(membership == number)
        return Selection(f"Region {number}", loci, ("region", number))
    return Selection("Selected loci", selection.loci)
