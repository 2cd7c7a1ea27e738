"""Draw a study: one chain that napari's slider takes through the conditions, or a panel of each."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from relocus.core.store.view_state import ViewState
from relocus.scene import layers
from relocus.scene.drawing import Drawing, most_central
from relocus.scene.geometry import trail_mesh
from relocus.scene.labels import Label, label_layers
from relocus.scene.layer_sync import KINDS, LayerSync, Role
from relocus.scene.layers import LayerData

if TYPE_CHECKING:
    from relocus.scene.study_view import StudyView

SLIDER = Role("slider", 0)
_IN_PANELS = ("tube", "beads", "labels")  # no more, as napari is slow to make each layer
_UNDER_THE_TOP = 10  # pixels from the top of a panel's room to the middle of its title
_IN_SMALL_PANELS = 1.8  # times as thick, or the chain would be thinner than a pixel
_TRAIL = 0.9  # its radius, in hundredths of the structure's


class StudyLayers(LayerSync):
    """Only the layer of the slider has a fourth axis. The others are refilled as that moves."""

    view: StudyView
    moving = ("tube", "links", "arrows")

    def __init__(self, view: StudyView) -> None:
        super().__init__(view)
        sides = range(max(2, len(view.study.conditions)))
        kinds = [kind for kind in KINDS if kind != "boxes"]
        self.roles = (SLIDER, Role("ghost", 0), *(Role(k, side) for side in sides for k in kinds))

    def has_layer(self, role: Role, state: ViewState) -> bool:
        if state.side_by_side:
            return role.kind in _IN_PANELS and role.side < len(self.view.panels)
        if role.kind in (SLIDER.kind, "ghost", "arrows") and not self.view.study.tests:
            return False
        return role == SLIDER or (role.side < 2 and super().has_layer(role, state))

    def morph(self) -> None:
        super().morph()
        self.view.set_slider()

    def arrange(self) -> None:
        super().arrange()
        self.view.set_slider()


class StudyDrawing(Drawing):
    """Here ``blend`` counts the study's conditions from 0, and trails take the place of arrows."""

    view: StudyView

    def __init__(self, view: StudyView) -> None:
        super().__init__(view)
        self._frame = view.frame

    @property
    def coordinates(self) -> np.ndarray:
        return self._frame.structures.coordinates

    @property
    def ends(self) -> tuple[int, int]:
        return self.view.ends

    @cached_property
    def _radii(self) -> np.ndarray:
        is_small = self.view.side_by_side and len(self.view.panels) > 2
        return super()._radii * (_IN_SMALL_PANELS if is_small else 1)

    def blend(self, side: int) -> float:
        return self.view.panels[side] if self.view.side_by_side else self.view.place

    def _condition(self, side: int) -> str:
        view = self.view
        is_one = view.side_by_side or not view.study.tests
        return view.study.conditions[int(self.blend(side))] if is_one else "Study"

    def _suffix(self, side: int) -> str:
        return f", {self._condition(side)}" if self.view.side_by_side else ""

    def _outlines(self, side: int) -> dict[int, np.ndarray]:
        return {}

    def slider(self, side: int) -> LayerData:
        return layers.slider("Conditions", self.view.n_steps)

    def arrows(self, side: int) -> LayerData:
        """Draw the way from the reference to the chain: through each time, or else straight."""
        start, now = self.ends[0], self.view.place
        if not self.view.study.is_time_course:
            return self._arrows(start, now)
        passed = np.arange(start, now, 1 if now > start else -1)
        paths = self._moves([*passed, now]).swapaxes(0, 1)
        return self._marking(trail_mesh(paths, _TRAIL * self.pair.radius), "Trails")

    def extent(self) -> np.ndarray:
        spots = [self._traced(1)[0]] if self.view.trace else []
        return np.vstack([*self.chain.places, *spots])

    @cached_property
    def _swept(self) -> np.ndarray:
        """Give points that cover the chain in every condition."""
        places = self.chain.places
        return np.linspace(places[:, :-1], places[:, 1:], 3, endpoint=False).reshape(-1, 3)

    def labelled(self, side: int) -> tuple[LayerData, LayerData]:
        """Keep each label in one place for all conditions, so that only its line moves."""
        view = self.view
        screen = view.screen()
        if view.side_by_side:
            highest = screen.pixels(self._swept)[:, 1].max() + 2 * _UNDER_THE_TOP
            top = screen.room.mean(axis=0)[0], min(abs(highest), screen.room[1, 1] - _UNDER_THE_TOP)
            point = screen.centre + screen.shift(np.array([top]))
            words = [view.timed_name(view.panels[side])]
            name = f"Labels{self._suffix(side)}"
            title = layers.texts(name, point, words, [view.overlays.ink])
            return title, title
        mean, now = self.chain.places.mean(axis=0), self.chain.at(view.place)
        labels = []
        for text, loci, ink in self._named():
            locus = most_central(mean, loci)
            labels.append(Label(text, mean[locus], ink, now[locus]))
        spots = [self._traced(side)[0]] if view.trace else []
        return label_layers(labels, np.vstack([self._swept, *spots]), screen)
