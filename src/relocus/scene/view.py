"""A view is one result on screen, with its chromosome, its selection and how it is drawn."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.features.sites import list_sites
from relocus.core.model.region_tests import RegionTest
from relocus.core.store.view_state import RELOCALIZATION, Camera, Selection, ViewState
from relocus.report.effects import leading_regions
from relocus.results.analysis_view import AnalysisView
from relocus.results.fish import FishFit, Result, unwrapped
from relocus.results.locate import locate
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.scene import camera, captions, pictures, pointing, recording
from relocus.scene.colouring import DIRECTION, Colouring, colouring, colourings
from relocus.scene.drawing import Drawing
from relocus.scene.layer_sync import LABELS, LayerSync, Role
from relocus.scene.layers import LayerData
from relocus.scene.overlays import Legend, Overlays
from relocus.scene.shown import Shown, at_once
from relocus.scene.states import EXCLUDES, attribute, changed, check, layout, still_valid


class View(Shown):
    """A view shows one result. Set an attribute, and the layers and every dock widget follow."""

    excludes = EXCLUDES
    _layer_sync_kind: Any = LayerSync
    _drawing_kind: Any = Drawing

    colour = attribute("colour", "The beads are coloured by this, one of `colourings`.")
    color = colour
    selection = attribute("selection", "These loci are selected, if any. `select` sets them.")
    side_by_side = attribute("side_by_side", "If true, each structure has a panel of its own.")
    arrows = attribute("arrows", "If true, each region shown and the selection have an arrow.")
    ghost = attribute("ghost", "If true, the first condition is drawn faintly behind the second.")
    tube = attribute("tube", "If true, the chain is a smooth tube; if not, a bead for each locus.")
    morph = attribute("morph", "The chain lies between the first condition (0) and the second.")
    trace = attribute(
        "trace", "This names a structure (0 or 1) and the row of a FISH trace over it, or is None."
    )

    def __init__(self, result: Result, saved_with: AnalysisView | None = None) -> None:
        super().__init__()
        self.layer_sync: LayerSync = self._layer_sync_kind(self)
        self.result: Pair | Regions = result.result if isinstance(result, FishFit) else result
        comparison = saved_with or self.result
        # The chromosome that was on screen, or else that of the strongest region.
        index = comparison.shown
        if comparison.look is None:
            frames = comparison.analysis.frames
            index = next((k for k, frame in enumerate(frames) if 1 in frame.membership), 0)
        saved = comparison.look or ViewState(colour=self.usual_colour)
        self._state = replace(saved, camera=None)
        self._camera = saved.camera
        self._reframe = True
        self._turn = True
        self._take(result, index)

    def _new_colouring(self) -> Colouring:
        return colouring(self.result, self.index, self.colour)

    def _take(self, result: Result, index: int) -> None:
        self.result = result.result if isinstance(result, FishFit) else result
        self.index = result.index if isinstance(result, FishFit) else index
        self.sites = {(s.kind, s.number): s for s in list_sites(self.result.analysis.frames)}
        state = self._state
        if isinstance(result, FishFit):
            better = int(result.agreement.correlations[0, :2].argmax())
            state = replace(
                state, trace=(better, result.agreement.medoid), **self.excludes["trace"]
            )
        state = still_valid(state, self.pair, self.sites, self.index)
        if state.colour not in self.colourings:
            state = replace(state, colour=self.usual_colour)
        self._state = state
        self.colouring = self._new_colouring()
        self.drawing: Drawing = self._drawing_kind(self)

    @property
    def usual_colour(self) -> str:
        return DIRECTION if self.regions else RELOCALIZATION

    @property
    def last_role(self) -> Role:
        return self.layer_sync.wanted()[-1]

    @property
    def panels(self) -> tuple[int, ...]:
        """List the conditions that have a panel when they are side by side."""
        return 0, 1

    @property
    def grid_shape(self) -> tuple[int, int]:
        return 1, 2

    @property
    def name(self) -> str:
        """Name the result, by its conditions and what it covers."""
        first, second = self.pair.labels
        covered = f"{len(self.pairs)} chromosomes" if self.pairs[1:] else self.pair.chrom
        return f"{covered}: {first} to {second}"

    @property
    def regions(self) -> Regions | None:
        return self.result if isinstance(self.result, Regions) else None

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.result.pairs

    @property
    def pair(self) -> Pair:
        """Give the pair on screen; a result may hold one for each chromosome."""
        return self.pairs[self.index]

    @property
    def subject(self) -> Pair:
        return self.pair

    @property
    def searched(self) -> RegionTest | None:
        return self.regions.searched[self.index] if self.regions else None

    @property
    def membership(self) -> np.ndarray:
        """Give the number of each locus's region, or 0 for none, on the chromosome on screen."""
        return self.result.analysis.frames[self.index].membership

    @property
    def leading(self) -> list[int]:
        """List the strongest regions of the chromosome on screen, which are always boxed."""
        return leading_regions(self.searched) if self.searched else []

    @property
    def colourings(self) -> list[str]:
        return colourings(self.pair, self.searched)

    @property
    def look(self) -> ViewState:
        return self._state

    def layers(self, kind: str = "") -> list[Layer]:
        """List the layers of a kind in ``docs/napari.md``: "beads", or "beads b" for one side."""
        return [layer for layer, role in self.layer_sync.tagged() if str(role).startswith(kind)]

    def layer_data(self) -> list[LayerData]:
        self.overlays = Overlays(ViewerModel())
        return [
            drawn for role in self.layer_sync.wanted() if (drawn := self.layer_sync.drawing(role))
        ]

    def present(self) -> None:
        """Make this the view on screen: in 3D, and as it was left, or else framed."""
        self._reframe = True
        self.viewer.dims.ndisplay = 3
        self.layer_sync.reveal()
        self._draw()

    def take_over(self, held: list[Layer]) -> None:
        self.layer_sync.take_over(held)

    def takes(self, result: Any) -> bool:
        """Take a result that comes from the same reconstruction."""
        pairs = unwrapped(result).pairs if isinstance(result, Result) else ()
        same = [k for k, pair in enumerate(pairs) if pair.identity == self.pair.identity]
        if is_own := bool(same) and len(self.pairs) <= len(pairs):
            self.display(result, same[0])
        return is_own

    def legend(self) -> Legend:
        return captions.legend(self, captions.title(self), captions.notes(self))

    @property
    def is_drawing(self) -> bool:
        return bool(self.layer_sync.stale)

    def finish_drawing(self) -> None:
        self._ready()
        self.layer_sync.resume()
        at_once(lambda: self._step(may_postpone=False))

    def resume(self) -> None:
        if self.layer_sync.resume():
            self._draw()

    def follow_camera(self) -> None:
        self.layer_sync.follow_camera()

    def follow_theme(self) -> None:
        self.layer_sync.emphasize()

    def follow_removal(self) -> None:
        if self.side_by_side:
            self.layer_sync.pair_up()
        self.follow_camera()  # napari resets that when it loses a slider

    def moved(self, loci: np.ndarray, verb: str) -> str:
        """Say after ``verb`` how far some loci moved."""
        return f"{verb} {self.pair.relocalization[loci].mean():.2f} radii"

    def remark(self, event: Any) -> str:
        return pointing.remark(self, event)

    def click(self, event: Any) -> None:
        pointing.click(self, event)

    def hide(self) -> None:
        if not self.is_hidden:
            self._state = self.layer_sync.with_user_visibility(self._state)
            self.is_hidden = True
            self._camera = self._camera or self._seen_from()
            self.layer_sync.stale.clear()

    def _seen_from(self) -> Camera | None:
        """Give the camera, unless it has yet to be placed for this view."""
        return None if self._reframe else camera.camera_of(self.viewer)

    def display(self, result: Result, index: int = 0) -> None:
        """Show another result, or another of its chromosomes, in the same layers."""
        before = self._ready()
        pair = self.pair
        had_regions = self.searched
        drawn = self.drawing.coordinates
        chosen = result.pair if isinstance(result, FishFit) else result.pairs[index]
        is_another_fit = chosen.frame.lineage != pair.frame.lineage
        if is_another_fit:
            self._state = replace(self._state, selection=None, trace=None)
        elif isinstance(result, Regions) and not had_regions:
            # A trace would hide the regions just found.
            colour = DIRECTION if self.colour == RELOCALIZATION else self.colour
            self._state = replace(self._state, trace=None, colour=colour)
        self._take(result, index)
        self._reframe |= isinstance(result, FishFit)  # a trace reaches beyond the structure
        if is_another_fit or not np.array_equal(self.drawing.coordinates, drawn):
            self._reframe = True
            self._turn = True
            self._camera = None
        self.layer_sync.mark()
        self.layer_sync.reveal(before)
        self._draw()

    def change(self, **attributes: Any) -> None:
        """Set several attributes at once. One that cannot go with them is turned off."""
        check(attributes, self.colourings, self.pair)
        before = self._ready()
        layer_sync = self.layer_sync
        state = self._state = changed(before, attributes, self.excludes)
        if state.colour != before.colour:
            self.colouring = self._new_colouring()
        if (state.tube, state.side_by_side) != (before.tube, before.side_by_side):
            self.drawing = self._drawing_kind(self)
        self._reframe |= state.side_by_side != before.side_by_side
        if layout(state) != layout(before):
            layer_sync.mark()
        elif state.trace != before.trace:
            layer_sync.mark("trace", "probes", *LABELS)
        if state.colour != before.colour:
            layer_sync.recolour()
        if state.selection is not before.selection:
            layer_sync.emphasize()
        if state.morph != before.morph:
            layer_sync.morph()
        self._draw(slow=layer_sync.reveal(before))

    def _ready(self) -> ViewState:
        """Bring this view on screen, and return its state with what the user did to its layers."""
        if self.is_hidden:
            self.bring_to_front()
        self._state = self.layer_sync.with_user_visibility(self._state)
        return self._state

    def _draw(self, *, slow: bool = False) -> None:
        """Redraw the view. It is ``slow`` if napari must rebuild its scene, as to show a layer."""
        self.changed.emit()
        if slow or self.layer_sync.stale:
            self.pace(self._step)
        else:
            self._step()

    def _step(self, *, may_postpone: bool = True) -> bool:
        """Draw one stale layer, or else arrange them all, and say whether there is more to do."""
        viewer = self.viewer
        if self.is_hidden:
            return False
        if drew := bool(self.layer_sync.stale):
            ndim, seen = viewer.dims.ndim, camera.camera_of(viewer)
            self.layer_sync.step(may_postpone=may_postpone)
            if viewer.dims.ndim != ndim and not self._reframe:  # napari has reset its camera
                self.aim(seen)
        # napari resets the camera for its first layer, and a slider takes some of the canvas.
        if self._reframe and self.layers("tube" if drew else ""):
            with self.overlays.held():
                if self._turn:
                    camera.face_front(viewer)
                camera.place(viewer, self._camera or self.framing())
            self._reframe = False
            self._turn = False
            self._camera = None
        if not drew:
            self.layer_sync.arrange()
        return drew

    def select(self, what: str | Selection | None, index: int | None = None) -> None:
        """Select a gene, a range such as ``chr21:47.4-47.5Mb``, or nothing.

        Its chromosome comes on screen; for a `Selection`, that is pair number ``index``.
        """
        if isinstance(what, str):
            index, what = locate(self.pairs, what, self.index)
        if index not in (None, self.index):
            self.display(self.result, index)
        self.selection = what

    @property
    def site(self) -> tuple[str, int] | None:
        """Give the selected ("region", number) or ("peak", number), if the selection is one."""
        return self.selection.site if self.selection else None

    @site.setter
    def site(self, named: tuple[str, int] | None) -> None:
        if named is None:
            self.select(None)
        elif site := self.sites.get(named):
            label = f"{site.kind.capitalize()} {site.number}"
            self.select(Selection(label, site.loci, (site.kind, site.number)), site.index)
        else:
            raise InputError(f"There is no {named[0]} {named[1]} in this result.")

    @property
    def region(self) -> int | None:
        """Give the number of the selected `site`, if that is a region."""
        return self.site[1] if self.site and self.site[0] == "region" else None

    @region.setter
    def region(self, number: int | None) -> None:
        self.site = None if number is None else ("region", number)

    def show_all(self) -> None:
        """Select nothing, and put away any FISH trace."""
        self.change(selection=None, trace=None)

    def next_region(self, step: int = 1) -> None:
        """Select the next region in the table, or with -1 the previous; the ends wrap round."""
        if not (count := len(self.regions.table) if self.regions else 0):
            raise InputError("There are no regions to step through.")
        self.region = ((self.region or int(step < 0)) + step - 1) % count + 1

    def screen(self) -> camera.Screen:
        return self.overlays.screen(self.grid_shape if self.side_by_side else (1, 1))

    def _framed_in(self) -> camera.Screen:
        return self.screen()

    def framing(self, selection: Selection | None = None) -> Camera:
        points = self.drawing.extent()
        if selection:
            points = self.drawing.chain.places[:, selection.loci]
        return camera.framing(self.viewer, self._framed_in(), points, self.pair.radius)

    def fly(self) -> None:
        """Frame the selection, or everything if there is none."""
        self._ready()
        self.aim(self.framing(self.selection))

    def aim(self, target: Camera) -> None:
        if self._reframe:
            self._camera = target  # the layers are still coming
        else:
            with self.overlays.held():
                camera.place(self.viewer, target)

    def as_seen(self) -> Pair | Regions:
        return replace(self.result, look=self._seen(), shown=self.index)

    def _seen(self) -> ViewState:
        seen = self._camera or self._seen_from()
        return replace(self.layer_sync.with_user_visibility(self._state), camera=seen)

    def save_movie(
        self,
        path: PathLike,
        kind: recording.Movie = "turntable",
        seconds: float = recording.SECONDS,
        width: int = recording.MOVIE_WIDTH,
    ) -> Path:
        """Save an MP4 of one turn, of a "morph" there and back, or of the "course" one way."""
        path = pictures.checked(path, ".mp4")
        self.finish_drawing()
        list(recording.filming(self, path, kind, seconds, width))
        return path
