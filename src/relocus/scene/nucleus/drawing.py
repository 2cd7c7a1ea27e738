"""Decide what the layers of a nucleus hold. A ``condition`` is an index.

Side by side, both nuclei are in the same layers, and are shifted along the screen for each place of
the camera. napari's own panels would take most of a second to appear, and twice as long to turn.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.utils.colormaps.standardize_color import transform_color

from relocus.report import palette
from relocus.scene import layers
from relocus.scene.geometry import Mesh, arrow_mesh, box_outline, joined, tube_mesh
from relocus.scene.labels import Label, label_layers
from relocus.scene.layers import SCALE, LayerData
from relocus.scene.nucleus import sight, sites, solids
from relocus.scene.nucleus.lighting import Solid
from relocus.scene.nucleus.solids import Cut
from relocus.scene.overlays import ink_on

if TYPE_CHECKING:
    from relocus.scene.nucleus.view import NucleusView

LEADING = 6  # the regions that have a box, an arrow and a label among the moves
_GLASS = "#7fa8dc"
_EDGE = "#6f93c0"  # of the cut
_SELECTED = "#2fe0b0"
_WEAK = 0.55  # the width of the other regions
_DIMMED = 0.55
_BADGE = 23  # pixels across, behind a name among tubes
_GHOST_OPACITY = 0.085
_BADGE_COLOUR = "#14171acc"
_NAME_POINTS = 10
_LIT = 0.85  # about how much of its colour a territory shows
_FEW = 30  # selected loci, which are drawn thicker than many
_APART = 2.6  # the centres of two nuclei, side by side
_MOST_KEPT = 24  # meshes and grids, so that going back to a condition is quick
_MOST_NAMED = 4  # chromosomes that are singled out, and get a line to their names


class Drawing:
    def __init__(self, view: NucleusView) -> None:
        self.view = view
        self.bins = view.result.bins
        self.spacing = solids.spacing(len(self.bins))
        self._runs = [np.arange(chain.start, chain.stop) for chain in self.bins.chains]
        self._kept: dict[tuple, Any] = {}
        self._paint: dict[int, tuple] = {}

    def _keep[Made](self, key: tuple, make: Callable[[], Made]) -> Made:
        key = self.view.arrangement, *key
        self._kept[key] = self._kept.pop(key) if key in self._kept else make()
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return self._kept[key]

    def points(self, condition: int) -> np.ndarray:
        return self.view.result.fits[self.view.arrangement - 1, condition].astype(float)

    def path(self, condition: int) -> np.ndarray:
        """Give the places of the loci on the tubes."""
        points = self.points(condition)
        return self._keep(("path", condition), lambda: solids.chain_path(points, self._runs))

    def grid(self, condition: int) -> np.ndarray:
        given = self.points(condition), self.bins.region_ids
        return self._keep(("grid", condition), lambda: solids.territory_grid(*given))

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array(sites.names_of(self.view.result))

    def _is_singled_out(self) -> np.ndarray:
        chosen = self.view.chromosomes or self._names
        return np.isin(self._names, chosen)[self.bins.region_ids]

    def _widths(self) -> np.ndarray:
        """Give each locus's share of a tube's width. Among the moves, the largest stand out."""
        view, test = self.view, self.view.test
        widths = self._is_singled_out().astype(float)
        if test and view.style == "moves":
            membership = test.loci["region"].to_numpy()
            widths *= np.where(np.isin(membership, self._leading()), 1.3, _WEAK * (membership > 0))
        return widths

    def _leading(self) -> np.ndarray:
        """List the regions that moved most, if it is the moves that are drawn."""
        if not (self.view.test and self.view.style == "moves"):
            return np.empty(0, int)
        membership = self.view.test.loci["region"].to_numpy()
        return np.unique(membership[self._is_singled_out() & (membership > 0)])[:LEADING]

    def _cut(self) -> Cut:
        view = self.view
        return Cut(view.cut * view.is_whole, view.look.facing)

    def solid(self, condition: int) -> Solid:
        """Make the chromatin that is in view: territories, tubes, or the regions that moved."""
        view = self.view

        def make() -> Solid:
            cut = self._cut()
            if view.style == "territories":
                given = self.points(condition), self.bins.region_ids, self._is_singled_out(), cut
                return solids.territories(self.grid(condition), *given)
            return solids.tubes(self.path(condition), self._runs, self._widths(), cut)

        contrast = view.contrast if view.style == "moves" else None
        return self._keep((view.style, condition, contrast, view.chromosomes, self._cut()), make)

    def _colours(self, condition: int) -> np.ndarray:
        return self.view.colouring(condition).rgba(0)

    def shifts(self) -> dict[int, np.ndarray]:
        """Give the centre of each condition's nucleus."""
        panels = self.view.panels
        places = _APART * (np.arange(len(panels)) - (len(panels) - 1) / 2)
        return dict(zip(panels, np.outer(places, self.view.screen().axes[0]), strict=True))

    def _surface(self, name: str, make: Callable[[int], tuple[Mesh, np.ndarray]]) -> LayerData:
        """Draw at each condition's place the mesh and the vertex colours that ``make`` gives."""
        meshes, colours = [], []
        for condition, shift in self.shifts().items():
            mesh, own = make(condition)
            meshes.append(mesh._replace(vertices=SCALE * (mesh.vertices + shift)))
            colours.append(own)
        return layers.silhouette(name, joined(*meshes), np.vstack(colours))

    def envelope(self) -> LayerData:
        mesh, opacity = solids.envelope(self.view.screen().axes)
        colours = np.repeat(transform_color(_GLASS), len(opacity), axis=0)
        colours[:, 3] = opacity
        return self._surface("Envelope", lambda condition: (mesh, colours))

    def ghost(self) -> LayerData:
        return self._surface("Other chromatin", self._ghost)

    def _ghost(self, condition: int) -> tuple[Mesh, np.ndarray]:
        """Draw the chromosomes faintly, where they are not solid."""
        view = self.view
        runs = [] if view.is_whole else self._runs
        colours = self._colours(condition)
        colours[:, 3] = _GHOST_OPACITY
        if view.style == "moves":
            colours[:, :3] = transform_color(palette.QUIET)[0, :3]
        if view.chromosomes and view.style == "moves":
            colours[:, 3] *= np.where(self._is_singled_out(), 4, 0.5)
        mesh = self._keep(
            ("ghost", condition, view.is_whole),
            lambda: tube_mesh(self.path(condition), runs, 0.04 * self.spacing, 4500, 3),
        )
        return mesh, colours[mesh.rows]

    def chromatin(self) -> LayerData:
        drawn = self._surface("Chromatin", self._chromatin)
        drawn[1]["blending"] = "translucent"  # so that what is near hides what is behind it
        return drawn

    def _chromatin(self, condition: int) -> tuple[Mesh, np.ndarray]:
        view, solid = self.view, self.solid(condition)
        key = view.result, view.colour, view.contrast
        made = self._paint.get(condition)
        if made is None or made[0] is not solid or made[1] != key:
            paint = solid.painted(self._colours(condition))
            made = self._paint[condition] = (
                solid,
                key,
                paint,
                joined(solid.mesh, self._cut().edge()),
            )
        *_, paint, mesh = made
        colours = np.repeat(transform_color(_EDGE), len(mesh.rows), axis=0)
        colours[: len(paint)] = solid.lit(paint, view.screen().axes)
        if view.is_dimmed:
            colours[:, :3] *= _DIMMED
        return mesh, colours

    def shown_regions(self) -> dict[int, np.ndarray]:
        """Give the cores of the selected region and, among the moves, of the largest."""
        boxed = self.view.test.loci["box"].to_numpy() if self.view.test else 0
        numbers = [*self._leading(), self.view.region]
        return {int(n): np.flatnonzero(boxed == n) for n in numbers if n}

    def moves(self, condition: int) -> np.ndarray:
        """Give the (2, regions, 3) ends of the arrows. They are radial: no other way is known."""
        cores = self.shown_regions()
        if not cores:
            return np.empty((2, 0, 3))
        rows = sites.rows_of(self.view.result, "region", self.view.contrast).loc[list(cores)]
        ways = np.array([self.path(condition)[loci].mean(axis=0) for loci in cores.values()])
        ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(min=1e-9)
        return rows[["radial_from", "radial_to"]].to_numpy(float).T[..., np.newaxis] * ways

    def boxes(self) -> LayerData:
        cores, shifts = self.shown_regions(), self.shifts()
        outlines = [
            SCALE * (box_outline(self.path(condition)[loci], 0.4 * self.spacing) + shift)
            for condition, shift in shifts.items()
            for loci in cores.values()
        ]
        numbers = np.tile(list(cores), len(shifts))
        inks = transform_color([self.view.overlays.ink, _SELECTED])
        inks[0, 3] = 0.55
        colours = inks[(numbers == self.view.region).astype(int)]
        data, style, kind = layers.boxes("Boxes", dict(enumerate(outlines)), colours, 0.45)
        style["features"]["region"] = numbers
        if not cores:
            del style["features"], style["edge_color"]
        return data, style | {"blending": layers.ON_TOP}, kind

    def _marked(self) -> np.ndarray:
        """Give the selected loci, unless they are whole chromosomes, which are singled out."""
        chosen = self.view.selection
        is_whole = chosen is None or (chosen.site or ("",))[0] in ("chromosome", "pair")
        return np.empty(0, int) if chosen is None or is_whole else chosen.loci

    def marks(self) -> LayerData:
        return self._surface("Selection and arrows", self._marks)

    def _marks(self, condition: int) -> tuple[Mesh, np.ndarray]:
        """Draw the selected loci and the arrows, in front of whatever would hide them."""
        is_marked = np.isin(np.arange(len(self.bins)), self._marked())
        radius = 0.028 if is_marked.sum() < _FEW else 0.012
        chosen = solids.ropes(self.path(condition), self._runs, radius * is_marked, 600)
        starts, ends = self.moves(condition)
        arrows = arrow_mesh(starts, ends, 0.009)
        colours = transform_color([_SELECTED, self.view.overlays.ink])
        return joined(chosen, arrows), colours.repeat([len(chosen.rows), len(arrows.rows)], axis=0)

    def names(self) -> LayerData:
        """Write each chromosome's name on the part of it that is in view."""
        view, screen = self.view, self.view.screen()
        points, words, inks = [], [], []
        is_named = view.style != "moves" and not self._has_leaders()
        for condition, shift in self.shifts().items() if is_named else ():
            solid, colours = self.solid(condition), self._colours(condition)
            for number, vertex in sight.name_places(
                solid, self.bins.region_ids, screen.axes
            ).items():
                points.append(SCALE * (solid.mesh.vertices[vertex] + shift))
                words.append(self._names[number].removeprefix("chr") or self._names[number])
                behind = _LIT * colours[solid.mesh.rows[vertex], :3]
                inks.append(ink_on(_BADGE_COLOUR if view.style == "tubes" else behind))
        drawn = layers.texts("Chromosomes", np.reshape(points, (-1, 3)), words, inks)
        size = _BADGE / screen.zoom * (view.style == "tubes")
        drawn[1].update(size=size, face_color=_BADGE_COLOUR, canvas_size_limits=(0, 10_000))
        drawn[1]["text"]["size"] = _NAME_POINTS
        return drawn

    def _has_leaders(self) -> bool:
        return 0 < len(self.view.chromosomes) <= _MOST_NAMED

    def _labelled(self) -> tuple[LayerData, LayerData]:
        """Draw the lines and the words of the labels that stand around the last nucleus."""
        view, ink, shifts = self.view, self.view.overlays.ink, self.shifts()
        path = SCALE * (self.path(view.panels[-1]) + shifts[view.panels[-1]])
        named = []
        if view.selection and len(self._marked()) and not view.region:
            named.append((view.selection.label, self._marked(), _SELECTED))
        for number, core in self.shown_regions().items():
            assert view.test is not None
            span = sites.span(*view.test.regions.loc[number - 1, ["chrom", "start", "end"]])
            text = f"Region {number}" + ("" if view.side_by_side else f"\n{span}")
            named.append((text, core, _SELECTED if number == view.region else ink))
        for name in view.chromosomes if self._has_leaders() else ():
            named.append((name, np.flatnonzero(self._names[self.bins.region_ids] == name), ink))
        labels = [Label(text, path[loci[len(loci) // 2]], colour) for text, loci, colour in named]
        screen = view.screen()
        discs = np.vstack([_DISC @ screen.axes[:2] + shift for shift in shifts.values()])
        return label_layers(labels, SCALE * discs, screen)

    def leaders(self) -> LayerData:
        return self._labelled()[0]

    def labels(self) -> LayerData:
        return self._labelled()[1]


# Labels keep clear of these points, which fill the envelope as it is seen.
_DISC = np.mgrid[-1:1:60j, -1:1:60j].reshape(2, -1).T
_DISC = solids.ENVELOPE * _DISC[np.linalg.norm(_DISC, axis=1) <= 1]
