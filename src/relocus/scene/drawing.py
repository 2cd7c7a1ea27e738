"""Decide what the layers of a view hold: the chain, its ghost, arrows, boxes and labels.

``blend`` places a drawing between the first condition (0) and the second (1).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from napari.utils.colormaps.standardize_color import transform_color

from relocus.core.base.genome import format_span, longest_stretches
from relocus.core.features.fish.agreement import laid_over
from relocus.core.features.fish.probes import coarsening
from relocus.report import palette
from relocus.report.artefacts import set_aside
from relocus.report.landmarks import landmarks
from relocus.report.units import position_unit
from relocus.scene import layers
from relocus.scene.colouring import QUIET, colormap, residual_colouring
from relocus.scene.geometry import Mesh, arrow_mesh, between, box_outline, smoothed, tube_mesh
from relocus.scene.labels import Label, label_layers
from relocus.scene.layers import SCALE, LayerData

if TYPE_CHECKING:
    from relocus.scene.view import View

# The chain is averaged over this sd, in loci. A long one is averaged more outside the strongest
# cores, so that it takes about as many turns as a short one.
_SMOOTHING = 1.5
_LOCI_TO_AN_SD = 130
_RADII = (0.8, 3.4)  # of the tube, where nothing moved and in the strongest regions' cores
_STRONG = 0.55  # where the rest of those regions lies between the two
_WEAK = 0.15  # where the other regions do
_PLAIN = 0.4  # and where a chain without regions does
_GHOST_OPACITY = (0.06, 0.16)  # where nothing moved, and in the strongest regions
_FADED = 0.55  # the size of beads that are not the point of interest
# a few selected beads must stand out from thousands
_CHOSEN = 1.6
_LEAST_CHOSEN = 10
_FEW = 12
_SELECTED = "#17a86b"  # its label and its arrow
_CROWD = 7000  # so many beads, drawn alike, would hide the regions
_MOST_LINKS = 300  # more would hide the structure; the contact map has room for more


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain is drawn through ``places`` (K, n, 3), unbroken along each of its ``runs``.

    Its ``emphasis`` rises from 0, where nothing moved, to 1 in the strongest regions' cores.
    """

    places: np.ndarray
    runs: list[np.ndarray]
    emphasis: np.ndarray

    def at(self, blend: float) -> np.ndarray:
        return between(self.places, blend)


class Drawing:
    """A drawing makes the layers of one chromosome of a view, as a tube or as beads."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.pair = view.pair
        self.is_smooth = view.tube
        self.leading = view.leading
        self.bead_size = float(np.clip(45 / len(self.pair.starts) ** (1 / 3), 2, 12))
        self.bead_size *= self.pair.radius
        self.is_aside = set_aside(self.pair)
        self._meshes: dict[str, tuple[float, Mesh]] = {}

    @property
    def coordinates(self) -> np.ndarray:
        """Give the (K, n, 3) fitted places of the conditions that are drawn."""
        return self.pair.coordinates

    @property
    def ends(self) -> tuple[int, int]:
        """Say which of the `coordinates` are the pair's."""
        return 0, 1

    @cached_property
    def chain(self) -> Chain:
        pair = self.pair
        membership = self.view.membership
        emphasis = np.where(np.isin(membership, self.leading), _STRONG, _WEAK * (membership > 0))
        for number in self.leading:
            emphasis[self._core(number)] = 1
        if not self.leading:
            emphasis = np.where(self.is_aside, 0, _PLAIN)
        places = self.coordinates * SCALE
        if not self.is_smooth:
            return Chain(places, pair.runs(), emphasis)
        sd = max(_SMOOTHING, len(pair.starts) / _LOCI_TO_AN_SD)
        # A gap that is narrower than the smoothing is bridged.
        breaks = pair.breaks() & (np.diff(pair.bins) > 1 + 2 * sd)
        runs = np.split(np.arange(len(pair.starts)), np.flatnonzero(breaks) + 1)
        detail = np.minimum(1, 3 * smoothed(emphasis == 1, runs, sd))[:, np.newaxis]
        smooth = [
            detail * smoothed(each, runs, _SMOOTHING) + (1 - detail) * smoothed(each, runs, sd)
            for each in places
        ]
        return Chain(np.array(smooth), runs, smoothed(emphasis, runs, 1))

    @cached_property
    def _radii(self) -> np.ndarray:
        if not self.is_smooth:
            return np.full(len(self.pair.starts), self.bead_size / 14)
        return np.interp(self.chain.emphasis, (0, 1), _RADII) * self.pair.radius

    @cached_property
    def _cores(self) -> dict[int, np.ndarray]:
        """Give the loci of each region's box."""
        regions, searched = self.view.regions, self.view.searched
        if not (regions and searched):
            return {}
        boxed = searched.boxed_loci(regions.settings.max_q)
        return {int(number): loci.to_numpy() for number, loci in boxed.groupby("region")["locus"]}

    def _shown_regions(self) -> dict[int, np.ndarray]:
        """Give the cores of the strongest regions and of the selected one."""
        numbers = filter(None, [*self.leading, self.view.region])
        return {number: self._core(number) for number in numbers}

    def _core(self, number: int) -> np.ndarray:
        return self._cores.get(number, np.flatnonzero(self.view.membership == number))

    def blend(self, side: int) -> float:
        """Say where a side's layers are drawn. With one panel, the second side's are the chain."""
        state = self.view.look
        if state.side_by_side or side == 0:
            return side
        if state.trace:
            return state.trace[0]
        return 1 if state.morph is None else state.morph

    def _condition(self, side: int) -> str:
        blend = self.blend(side)
        return self.pair.labels[int(blend)] if blend in (0, 1) else "Morph"

    def _suffix(self, side: int) -> str:
        return f", {self.pair.labels[side]}" if self.view.side_by_side else ""

    def _mesh(self, key: str, blend: float) -> Mesh:
        """Make a tube's mesh, unless it is the one that was last made under ``key``."""
        if key not in self._meshes or self._meshes[key][0] != blend:
            mesh = tube_mesh(self.chain.at(blend), self.chain.runs, self._radii)
            self._meshes[key] = blend, mesh
        return self._meshes[key][1]

    def colours(self, side: int) -> np.ndarray:
        return self._colours_at(self.blend(side))

    def _colours_at(self, blend: float) -> np.ndarray:
        if self.view.trace:  # the colours are the probes'
            return np.repeat(transform_color(QUIET), len(self.pair.starts), axis=0)
        return self.view.colouring.rgba(blend)

    def tube(self, side: int) -> LayerData:
        mesh = self._mesh(f"side {side}", self.blend(side))
        return layers.tube(f"{self._condition(side)} chain", mesh, self.colours(side))

    def ghost(self, side: int) -> LayerData:
        colours = self._colours_at(self.ends[0])
        colours[:, 3] = np.interp(self.chain.emphasis, (_WEAK, 1), _GHOST_OPACITY)
        if not self.is_smooth:
            colours[:, 3] = _GHOST_OPACITY[1]
        mesh = self._mesh("side 0", self.ends[0])
        return layers.silhouette(f"{self.pair.labels[0]} ghost", mesh, colours)

    @cached_property
    def _features(self) -> pd.DataFrame:
        pair = self.pair
        spans = map(format_span, pair.starts.tolist(), pair.ends.tolist(), strict=True)
        return pd.DataFrame(
            {
                "locus": [f"{pair.chrom}:{span}" for span in spans],
                "relocalization": pair.relocalization,
                "region": self.view.membership,
                "bin": pair.bins,
            }
        )

    def beads(self, side: int) -> LayerData:
        name = f"{self._condition(side)} loci"
        points = self.chain.at(self.blend(side))
        return layers.beads(name, points, self.colours(side), self.sizes(), self._features.copy())

    def sizes(self) -> np.ndarray:
        """Give each bead's size. In a tube, only the selected ones are large enough to show."""
        pair = self.pair
        selection = self.view.selection
        size = self.bead_size
        sizes = np.full(len(pair.starts), size * (_FADED if selection else 1))
        if len(pair.starts) > _CROWD and self.leading:
            sizes *= np.where(np.isin(self.view.membership, self.leading), _CHOSEN, _FADED)
        sizes[self.is_aside] = np.minimum(sizes[self.is_aside], size * _FADED)
        chosen = size * _CHOSEN
        if self.is_smooth:
            sizes = self._radii.copy()
            chosen = 2.4 * _RADII[1] * pair.radius
        if selection:
            least = _LEAST_CHOSEN * pair.radius if len(selection.loci) <= _FEW else 0
            sizes[selection.loci] = max(chosen, least)
        return sizes

    def _followed(self) -> list[np.ndarray]:
        """Give the loci that have an arrow: the cores shown, and then any other selection."""
        groups = list(self._shown_regions().values())
        if self.view.selection and not self.view.region:
            groups.append(self.view.selection.loci)
        return groups

    def _moves(self, places: Sequence[float] = (0, 1)) -> np.ndarray:
        """Give the (places, arrows, 3) centres of the `_followed`, at ``places`` among conditions.

        Each move ends on the chain as it is drawn, and is as long as it was before smoothing.
        """
        moves = np.empty((len(places), len(groups := self._followed()), 3))
        for k, loci in enumerate(groups):
            centres = self.coordinates[:, loci].mean(axis=1) * SCALE
            moves[:, k] = [between(centres, place) for place in places]
            moves[:, k] += self.chain.at(places[-1])[loci].mean(axis=0) - moves[-1, k]
        return moves

    def _marking(self, mesh: Mesh, name: str) -> LayerData:
        """Draw a mesh that has a row for each of the `_followed`."""
        colours = np.repeat(transform_color(self.view.overlays.ink), len(self._followed()), axis=0)
        colours[len(self._shown_regions()) :] = transform_color(_SELECTED)
        return layers.silhouette(name, mesh, colours)

    def arrows(self, side: int) -> LayerData:
        return self._arrows(0, 1)

    def _arrows(self, start: float, end: float) -> LayerData:
        starts, ends = self._moves((start, end))
        return self._marking(arrow_mesh(starts, ends, self.pair.radius), "Arrows")

    def _outlines(self, side: int) -> dict[int, np.ndarray]:
        points = self.chain.at(side)
        margin = 1.5 * _RADII[1] * self.pair.radius if self.is_smooth else 0.7 * self.bead_size
        return {n: box_outline(points[loci], margin) for n, loci in self._shown_regions().items()}

    def boxes(self, side: int) -> LayerData | None:
        if not (outlines := self._outlines(side)):
            return None
        colours = np.repeat(transform_color(palette.NEUTRAL), len(outlines), axis=0)
        colours[:, 3] = 0.55
        if selection := self.view.selection:
            touched = np.isin(list(outlines), self.view.membership[selection.loci])
            colours[:, 3] = np.where(touched, 1, 0.15)
        return layers.boxes(f"Boxes{self._suffix(side)}", outlines, colours, 0.5 * self.pair.radius)

    def links(self, side: int) -> LayerData | None:
        """Draw the strongest links: red where the effect is positive, and else blue."""
        if self.pair.links is None or self.pair.links.empty:
            return None
        shown = self.pair.links.head(_MOST_LINKS)
        points = self.chain.at(self.blend(side))
        colours = colormap(palette.SIGNED).map((shown["effect"] >= 0).to_numpy(float))
        name = f"Links{self._suffix(side)}"
        width = self.bead_size / 14
        return layers.lines(name, points[shown["i"]], points[shown["j"]], colours, width)

    def _traced(self, side: int) -> tuple[np.ndarray, pd.DataFrame]:
        """Lay the FISH trace over a structure, and give its spots and their residuals."""
        pair, fish, trace = self.pair, self.pair.fish, self.view.trace
        assert fish is not None
        assert trace is not None
        condition = self.ends.index(int(self.blend(side)))
        spans = fish.probes[["start", "end"]].to_numpy()
        model = coarsening(pair.frame.bins, spans) @ pair.coordinates[condition]
        laid = laid_over(fish.traces[trace[1]], model)
        seen = np.isfinite(laid[:, 0])
        features = pd.DataFrame(
            {
                "locus": [f"{pair.chrom}:{format_span(*span)}" for span in spans],
                "residual": np.linalg.norm(laid - model, axis=1) * fish.scale[condition],
            }
        )
        return laid[seen] * SCALE, features[seen].reset_index(drop=True)

    def trace(self, side: int) -> LayerData:
        spots, _ = self._traced(side)
        name = f"FISH trace{self._suffix(side)}"
        return layers.lines(name, spots[:-1], spots[1:], palette.TRACE, 1.6 * self.pair.radius)

    def probes(self, side: int) -> LayerData:
        spots, features = self._traced(side)
        colours = residual_colouring(self.pair, features["residual"].to_numpy()).rgba(0)
        name = f"FISH probes{self._suffix(side)}"
        return layers.beads(name, spots, colours, 12 * self.pair.radius, features)

    @cached_property
    def _landmarks(self) -> list[tuple[str, np.ndarray]]:
        return landmarks(self.pair.frame.bins, position_unit(self.pair))

    def _labels(self, side: int) -> list[Label]:
        points = self.chain.at(self.blend(side))
        named = self._named()
        return [Label(text, points[most_central(points, loci)], ink) for text, loci, ink in named]

    def _named(self) -> list[tuple[str, np.ndarray, str]]:
        """Give the words, the loci and the colour of each label."""
        view, pair = self.view, self.pair
        named = []
        if view.selection and not view.region:
            named.append((view.selection.label, view.selection.loci, _SELECTED))
        for number, core in () if view.trace else self._shown_regions().items():
            runs = pair.runs(np.flatnonzero(view.membership == number))
            spans = ((pair.starts[run[0]], pair.ends[run[-1]]) for run in runs)
            span = format_span(*longest_stretches(spans)[0])
            where = "" if view.side_by_side else f"\n{span}"  # half a canvas has no room for it
            named.append((f"Region {number}{where}", core, view.overlays.ink))
        return named + [(text, loci, palette.NEUTRAL) for text, loci in self._landmarks]

    def extent(self) -> np.ndarray:
        """Give points that span all that is drawn."""
        sides = (0, 1) if self.view.side_by_side else (1,)
        spots = [self._traced(side)[0] for side in sides if self.view.trace]
        outlines = [path for side in sides for path in self._outlines(side).values()]
        return np.vstack([*self.chain.places, *spots, *outlines, *self._moves()])

    def labelled(self, side: int) -> tuple[LayerData, LayerData]:
        """Draw the labels' lines and their words, as they must lie from the present camera."""
        view = self.view
        drawn = [self._mesh(f"side {side}", self.blend(side)).vertices[::3]]
        if view.trace:
            drawn.append(self._traced(side)[0])
        else:
            for outline in self._outlines(side).values():
                drawn.append(np.linspace(outline[::2], outline[1::2], 12).reshape(-1, 3))
        if not (view.trace or view.side_by_side):
            starts, ends = self._moves()
            drawn += [
                *np.linspace(starts, ends, 20),
                self.chain.at(0)[self.chain.emphasis > _PLAIN],
            ]
        return label_layers(self._labels(side), np.vstack(drawn), view.screen(), self._suffix(side))


def most_central(points: np.ndarray, loci: np.ndarray) -> int:
    return loci[np.linalg.norm(points[loci] - points[loci].mean(axis=0), axis=1).argmin()]
