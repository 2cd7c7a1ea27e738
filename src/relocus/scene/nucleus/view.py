"""The view of a whole nucleus: which condition, fit and chromosomes are drawn, and how."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size, listed
from relocus.core.base.paths import PathLike
from relocus.core.model.nucleus import RadialTest
from relocus.core.store.view_state import Camera, NucleusState, Selection
from relocus.results.nucleus import Nucleus
from relocus.scene import camera, pictures, recording
from relocus.scene.colouring import Colouring
from relocus.scene.layers import SCALE, LayerData
from relocus.scene.nucleus import captions, sight, sites
from relocus.scene.nucleus.changes import checked, implied
from relocus.scene.nucleus.colouring import CHROMOSOME, colouring, colourings
from relocus.scene.nucleus.drawing import Drawing
from relocus.scene.nucleus.layer_set import KINDS, MARKS, TURNED, LayerSet
from relocus.scene.nucleus.solids import ENVELOPE
from relocus.scene.overlays import Legend, Overlays
from relocus.scene.shown import METADATA_KEY, Shown, at_once

STYLES = ("territories", "tubes", "moves")
_REACH = 0.035  # nuclear radii, from which the mouse finds a surface
_AHEAD = -0.2, 0.52, -1  # the camera starts a little askew to the cut, which shows its depth
# The layers that each attribute changes. The others change them all.
_AFFECTS = {
    "colour": ("ghost", "chromatin", "names"),
    "selection": MARKS,
    "cut": ("chromatin", "names"),
    "facing": ("chromatin", "names"),
}


def _attribute(name: str, about: str) -> Any:
    return property(
        lambda view: getattr(view.look, name), lambda view, to: view.change(**{name: to}), doc=about
    )


class NucleusView(Shown):
    """This view shows a nucleus. Set an attribute, and the layers and every dock widget follow."""

    last_role = "labels"

    condition = _attribute("condition", "This is the name of the condition on screen.")
    contrast = _attribute("contrast", "The regions and changes are those of this contrast.")
    colour = _attribute("colour", "The chromatin is coloured by this, one of `colourings`.")
    color = colour
    style = _attribute("style", 'It is drawn as "territories", "tubes" or "moves".')
    arrangement = _attribute("arrangement", "This is the number of the fit, from 1 for the best.")
    chromosomes = _attribute("chromosomes", "These are singled out, and the others are faint.")
    cut = _attribute("cut", "A plane cuts this deep: from 0 for none, past the centre at 1, to 2.")
    side_by_side = _attribute("side_by_side", "If true, both conditions of the contrast are shown.")
    selection = _attribute("selection", "These loci are selected, if any. `select` sets them.")

    def __init__(self, result: Nucleus) -> None:
        super().__init__()
        self.result = result
        contrast = result.contrasts[0] if result.contrasts else None
        look = result.look or NucleusState(result.conditions[0], contrast)
        self.look = replace(look, camera=None)
        if result.look is None:
            self.look = replace(look, condition=result.conditions[self.sides[-1]])
        self._camera = look.camera
        self._reframe = True
        self._turn = True
        self._is_opening = True
        self.drawing = Drawing(self)
        self.layer_set = LayerSet(self)

    @property
    def name(self) -> str:
        size = format_size(self.result.resolution)
        return f"Nucleus at {size}: {listed(self.result.conditions, 3)}"

    @property
    def test(self) -> RadialTest | None:
        tests = self.result.model.tests
        return next((test for test in tests if test.contrast.name == self.contrast), None)

    @property
    def sides(self) -> tuple[int, ...]:
        """Give the indices of the contrast's reference and its other condition."""
        weights = self.test.contrast.weights if self.test else (1,)
        return int(np.argmin(weights)), int(np.argmax(weights))

    @property
    def panels(self) -> tuple[int, ...]:
        """Give the index of the condition of each nucleus on screen, from the left."""
        return self.sides if self.side_by_side else (self.result.conditions.index(self.condition),)

    @property
    def is_whole(self) -> bool:
        """Say whether all the chromatin is drawn. Only then does it need a cut."""
        return not self.chromosomes and self.style != "moves"

    @property
    def is_dimmed(self) -> bool:
        """Say whether the chromatin recedes, so that a region or a hub inside it stands out."""
        return bool(self.site and self.site[0] in ("region", "hub")) and self.style != "moves"

    @property
    def colourings(self) -> list[str]:
        return colourings(self.result)

    @property
    def styles(self) -> tuple[str, ...]:
        return STYLES if self.result.contrasts else STYLES[:-1]

    def colouring(self, condition: int) -> Colouring:
        return colouring(self.result, self.colour, condition, self.test)

    def layers(self, kind: str = "") -> list[Layer]:
        """List the layers, or those of one kind, such as "chromatin" or "boxes"."""
        own = super().layers()
        return [each for each in own if kind in ("", each.metadata[METADATA_KEY].role)]

    def layer_data(self) -> list[LayerData]:
        self.overlays = Overlays(ViewerModel())
        return [self.layer_set.drawn(kind) for kind in KINDS if kind != "boxes"]

    def present(self) -> None:
        self._reframe = True
        self.viewer.dims.ndisplay = 3
        self.layer_set.mark()
        self._draw()

    def take_over(self, held: list[Layer]) -> None:
        self.layer_set.take_over(held)

    def takes(self, result: Any) -> bool:
        """Take the same nucleus with other tracks."""
        if is_own := isinstance(result, Nucleus) and result.fits is self.result.fits:
            self.result = result
            if self.colour not in self.colourings:
                self.look = replace(self.look, colour=CHROMOSOME)
            self._ready()
            self.layer_set.mark(*_AFFECTS["colour"])
            self._draw()
        return is_own

    def hide(self) -> None:
        if not self.is_hidden:
            self._camera = self._seen_from()
            self.is_hidden = True
            self.layer_set.stale.clear()

    def _seen_from(self) -> Camera | None:
        return self._camera if self._reframe else camera.camera_of(self.viewer)

    def as_seen(self) -> Nucleus:
        seen = self._camera if self.is_hidden else self._seen_from()
        return replace(self.result, look=replace(self.look, camera=seen))

    def legend(self) -> Legend:
        legend = captions.legend(self)
        # napari is slow to draw each letter for the first time, so the notes wait for the picture.
        return Legend(legend.title) if self._is_opening else legend

    def advice(self) -> str:
        return captions.advice(self)

    def change(self, **attributes: Any) -> None:
        """Set several attributes at once."""
        attributes = checked(self, attributes)
        self._ready()
        before, was_dimmed = self.look, self.is_dimmed
        self.look = replace(before, **implied(self, attributes) | attributes)
        if self.contrast != before.contrast and "condition" not in attributes:
            self.look = replace(self.look, condition=self.result.conditions[self.sides[1]])
        changed = [name for name, was in vars(before).items() if getattr(self.look, name) != was]
        if self.is_dimmed != was_dimmed:
            changed.append("colour")
        self._reframe |= self.side_by_side != before.side_by_side
        if changed:
            self.layer_set.mark(*(kind for name in changed for kind in _AFFECTS.get(name, KINDS)))
        self._draw()

    def _ready(self) -> None:
        if self.is_hidden:
            self.bring_to_front()

    def _draw(self) -> None:
        self.changed.emit()
        self.pace(self._step)

    @property
    def is_drawing(self) -> bool:
        return bool(self.layer_set.stale) or (self._reframe and not self.is_hidden)

    def finish_drawing(self) -> None:
        self._ready()
        self.layer_set.mark("boxes")
        at_once(lambda: self._step(may_postpone=False))

    def resume(self) -> None:
        self.layer_set.mark("boxes")
        self._draw()

    def _step(self, *, may_postpone: bool = True) -> bool:
        """Draw one stale layer, and say whether there is more to do."""
        if self.is_hidden:
            return False
        with self.overlays.held():  # napari resets the camera for its first layer
            if drew := bool(self.layer_set.stale):
                self.layer_set.step(may_postpone=may_postpone)
            if self._is_opening and "ghost" not in self.layer_set.stale:
                self._is_opening = False
                self.changed.emit()
            if self._reframe and self.layers():
                if self._turn:
                    self._face_the_cut()
                camera.place(self.viewer, self._camera or self.framing())
                self._turn = False
        if self._reframe and not drew:
            self._reframe = False
            self._camera = None
            self.follow_camera()
        return drew

    def _face_the_cut(self) -> None:
        self.viewer.scene.camera.set_view_direction(_AHEAD, up_direction=(0, 1, 0))
        self.viewer.scene.camera.perspective = 0  # so that the scale bar holds at every depth

    def cut_here(self) -> None:
        """Turn the cutting plane so that it faces the camera."""
        self._ready()
        self.change(facing=-self.screen().axes[2], cut=self.cut or 1.0)

    def screen(self) -> camera.Screen:
        return self.overlays.screen()

    def framing(self) -> Camera:
        """Frame the whole envelope. Being round, it may reach between the legend and the bar."""
        screen = self.screen()
        reach = ENVELOPE * np.vstack([screen.axes, -screen.axes])
        corners = SCALE * np.array([reach + shift for shift in self.drawing.shifts().values()])
        lower = replace(screen, room=screen.room - [[0, 36], [0, -14]])
        return camera.framing(self.viewer, lower, corners, 1)

    def fly(self) -> None:
        """Frame the nucleus. A place in it means little without its centre and its edge."""
        self._ready()
        if not self._reframe:
            with self.overlays.held():
                camera.place(self.viewer, self.framing())

    def follow_camera(self) -> None:
        if not self._reframe:
            self.layer_set.redraw(*(KINDS if self.side_by_side else TURNED))

    def follow_theme(self) -> None:
        self.layer_set.redraw(*MARKS)

    def located(self, kind: str, number: int) -> Selection:
        return sites.site(self.result, self.contrast, kind, number)

    def select(self, what: str | Selection | None) -> None:
        """Select a chromosome, a range such as ``chr19:10-20Mb``, or nothing.

        A chromosome, a pair of them and a region's own are singled out.
        """
        chosen = sites.located(self.result, what) if isinstance(what, str) else what
        singled = self.chromosomes
        if isinstance(chosen, Selection):
            names = sites.names_of(self.result)
            own = tuple(names[k] for k in np.unique(self.result.bins.region_ids[chosen.loci]))
            kind = chosen.site[0] if chosen.site else ""
            if kind in ("chromosome", "pair") or (kind == "region" and self.style != "moves"):
                singled = own
            elif not set(own) <= set(singled):
                singled = ()
        self.change(selection=chosen, chromosomes=singled if chosen else ())

    @property
    def site(self) -> tuple[str, int] | None:
        """Give the selected "region", "chromosome", "pair" or "hub", with its row from 1."""
        return self.selection.site if self.selection else None

    @site.setter
    def site(self, named: tuple[str, int] | None) -> None:
        self.select(named and self.located(*named))

    @property
    def region(self) -> int | None:
        return self.site[1] if self.site and self.site[0] == "region" else None

    @region.setter
    def region(self, number: int | None) -> None:
        self.site = None if number is None else ("region", number)

    def show_all(self) -> None:
        """Select nothing, and single out no chromosome."""
        self.select(None)

    def next_region(self, step: int = 1) -> None:
        """Select the contrast's next region, or with -1 the previous. The ends wrap round."""
        if not self.test or self.test.regions.empty:
            raise InputError("There are no regions to step through.")
        numbers = self.test.regions["region"].tolist()
        place = numbers.index(self.region) + step if self.region else min(step, 0)
        self.region = numbers[place % len(numbers)]

    def _under(self, event: Any) -> tuple[int, int] | None:
        """Find the locus under the mouse, and the condition of its nucleus."""
        if not any(layer.visible for layer in self.layers("chromatin")):
            return None
        position, ahead = np.array(event.position)[-3:] / SCALE, np.array(event.view_direction)[-3:]
        for condition, shift in self.drawing.shifts().items():
            mesh = self.drawing.solid(condition).mesh
            if (vertex := sight.vertex_under(mesh, position - shift, ahead, _REACH)) is not None:
                return int(mesh.rows[vertex]), condition
        return None

    def remark(self, event: Any) -> str:
        return captions.locus(self, *found) if (found := self._under(event)) else ""

    def click(self, event: Any) -> None:
        if found := self._under(event):
            self.select_locus(found[0])

    def select_locus(self, locus: int) -> None:
        """Select one locus; or among the moves, its region."""
        if self.style == "moves" and self.test and (number := self.test.loci["region"].iloc[locus]):
            self.region = int(number)
        else:
            self.select(sites.stretch(self.result, np.array([locus])))

    def double_click(self, event: Any) -> None:
        if found := self._under(event):
            self.fly()  # napari has just zoomed in
            self.compare(self.result.bins.chrom_of(found[0]))

    def compare(self, chrom: str) -> None:
        """Start the fine comparison of one chromosome, on the maps of the contrast."""
        from relocus.scene.actions import NUCLEUS, open_panel  # which imports every kind of view

        self._ready()
        if hasattr(self.viewer, "window"):
            open_panel(self.viewer, NUCLEUS).compare(chrom)

    def save_movie(
        self,
        path: PathLike,
        seconds: float = recording.SECONDS,
        width: int = recording.MOVIE_WIDTH,
    ) -> Path:
        """Save an MP4 of one turn about the vertical."""
        path = pictures.checked(path, ".mp4")
        self.finish_drawing()
        list(recording.filming(self, path, "turntable", seconds, width))
        return path
