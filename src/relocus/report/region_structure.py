"""The 3D panel of a region's figure, projected by hand so that it needs no graphics card."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from scipy.interpolate import CubicSpline

from relocus.report import palette
from relocus.report.chains import arms, smooth_chains
from relocus.report.focus import Focus
from relocus.report.landmarks import landmarks
from relocus.report.layout import SMALL, Layout, shortened, width_of
from relocus.report.style import INK, PAPER
from relocus.report.units import position_unit
from relocus.results.pair import Pair

_MOST_PIECES = 300  # of a chain; each is a path in the file
_LEAST_PIECE = 1.6  # millimetres
_STEPS = 4  # in a piece
_MOST_BEADS = 300
_PADDING = 4  # millimetres around the structure
_TURNS = 36
_MOST_ARROWS = 3
_LABEL_ROOM = 16  # millimetres
_KEYS = 7.5  # millimetres under the picture


def draw_structure(
    layout: Layout, focus: Focus, left: float, top: float, width: float, height: float
) -> None:
    """Draw the last condition's chain over a ghost of the first, and the focus in both."""
    pair = focus.pair
    layout.heading("The move in 3D, on smoothed chains", left, top, width)
    height -= 5 + _KEYS
    axes = layout.axes("structure", left, top + 5, width, height)
    axes.set_axis_off()
    seen = _seen(focus, width / height)
    low, high = seen.min(axis=(0, 1))[:2], seen.max(axis=(0, 1))[:2]
    room = np.array([width, height]) - 2 * _PADDING
    scale = (room / np.maximum(high - low, 1e-9)).min()  # millimetres to a radius
    # From here on, the data are in millimetres.
    seen = (seen - np.append((low + high) / 2, 0)) * scale
    axes.set(xlim=(-width / 2, width / 2), ylim=(-height / 2, height / 2))

    ghost = _pieces(pair, seen[0])[0][..., :2]
    ghost = np.pad(ghost, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    axes.plot(*ghost.reshape(-1, 2).T, color=palette.GHOST, lw=0.6, zorder=0)
    for before, after in pairwise(arms(pair)):
        gap = seen[-1, [before[-1], after[0]], :2]
        axes.plot(*gap.T, color=palette.NEUTRAL, lw=0.6, ls=":", zorder=0.5)
    chain, loci = _pieces(pair, seen[-1])
    colours, meanings = _chain_colours(pair)
    _draw_tube(axes, chain, colours[loci], 2)
    _draw_focus(axes, focus, seen)
    _name_landmarks(axes, pair, seen, width, height)
    _draw_scale_bar(axes, pair, scale, width, height)

    first, second = (shortened(label, _LABEL_ROOM, SMALL) for label in pair.labels)
    bottom = top + 5 + height
    name = shortened(focus.name or "Range", 14, SMALL)
    entries = zip((f"{name} in {first}", f"in {second}"), palette.PRINTED_SIDES, strict=True)
    layout.key(list(entries), left + 2, bottom + 3, width - 3)
    layout.key([(first, palette.GHOST), *meanings], left + 2, bottom + 6.3, width - 3)


def _main_loci(focus: Focus) -> list[np.ndarray]:
    """Give the loci of each of the longest stretches."""
    starts = focus.pair.starts[focus.loci]
    return [focus.loci[(starts >= a) & (starts < b)] for a, b in focus.stretches[:_MOST_ARROWS]]


def _seen(focus: Focus, aspect: float) -> np.ndarray:
    """Turn the structures so that the move lies in the picture, and they fill as much as they can.

    The third axis points at the reader. The turn is never a reflection.
    """
    points = smooth_chains(focus.pair)
    move = focus.pair.displacement[_main_loci(focus)[0]].mean(axis=0)
    across = np.linalg.svd(move[np.newaxis])[2]  # the move, and two directions at right angles
    flat = (points - points.mean(axis=(0, 1))).reshape(-1, 3)
    widest = np.linalg.eigh(np.cov(flat @ across[1:].T, rowvar=False))[1][:, -1] @ across[1:]
    angles = np.linspace(0, np.pi, _TURNS, endpoint=False)[:, np.newaxis]
    rights = np.cos(angles) * across[0] + np.sin(angles) * widest
    ups = np.cos(angles) * widest - np.sin(angles) * across[0]
    needs = np.maximum(np.ptp(flat @ rights.T, axis=0) / aspect, np.ptp(flat @ ups.T, axis=0))
    right, up = rights[needs.argmin()], ups[needs.argmin()]
    return points @ np.array([right, up, np.cross(right, up)]).T


def _pieces(pair: Pair, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut a curve through ``points`` into equally long pieces, and give each piece's locus.

    The pieces are (pieces, steps, 3), and each reaches a step into the next, to leave no seam.
    """
    length = np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).sum()
    step = max(_LEAST_PIECE, length / _MOST_PIECES) / _STEPS
    pieces = [np.empty((0, _STEPS + 2, 3))]
    loci = [np.empty(0, int)]
    for arm in (arm for arm in arms(pair) if len(arm) > 1):
        curve = CubicSpline(arm, points[arm], bc_type="natural")
        fine = np.linspace(arm[0], arm[-1], 8 * len(arm))
        walked = np.append(0, np.linalg.norm(np.diff(curve(fine)[:, :2], axis=0), axis=1).cumsum())
        firsts = np.arange(0, walked[-1] / step, _STEPS)[:, np.newaxis]
        places = np.interp(step * (firsts + np.arange(_STEPS + 2)), walked, fine)
        pieces.append(curve(places))
        loci.append(places.mean(axis=1).round().astype(int))
    return np.concatenate(pieces), np.concatenate(loci)


def _chain_colours(pair: Pair) -> tuple[np.ndarray, list[tuple[str, str]]]:
    """Colour each locus by its compartment in the last condition, and say what the colours mean."""
    name = shortened(pair.labels[-1], _LABEL_ROOM, SMALL)
    compartments = pair.compartments
    if compartments is None:
        return np.tile(to_rgb(palette.NEUTRAL), (len(pair.starts), 1)), [(name, palette.NEUTRAL)]
    words = ("active", "inactive") if compartments.is_oriented else ("positive", "negative")
    meanings = [(f"{name}: {words[0]}", palette.ACTIVE_CHAIN), (words[1], palette.INACTIVE_CHAIN)]
    is_active = compartments.scores[-1, :, np.newaxis] > 0
    return np.where(
        is_active, to_rgb(palette.ACTIVE_CHAIN), to_rgb(palette.INACTIVE_CHAIN)
    ), meanings


def _draw_tube(axes: Axes, pieces: np.ndarray, colours: np.ndarray, thickness: float) -> None:
    """Paint pieces from back to front, each on a rim of paper, and paler the further it is."""
    depths = pieces[..., 2].mean(axis=1)
    order = np.argsort(depths)
    nearness = np.linspace(0, 1, len(order))[:, np.newaxis]
    shades = 1 - (1 - colours[order]) * (0.5 + 0.5 * nearness)
    widths = thickness * (0.75 + 0.45 * nearness)
    # A rim is shorter than its piece, or it would cut into the pieces before and after.
    paths = [path for piece in pieces[order, :, :2] for path in (piece[1:-1], piece)]
    tube = LineCollection(
        paths,
        colors=np.hstack([np.ones_like(shades), shades]).reshape(-1, 3),
        linewidths=np.hstack([widths + 0.9, widths]).ravel(),
        capstyle="butt",
        joinstyle="round",
    )
    axes.add_collection(tube, autolim=False)


def _draw_focus(axes: Axes, focus: Focus, seen: np.ndarray) -> None:
    """Draw the loci in each condition, and an arrow from the middle of each stretch to its own."""
    shown = focus.loci[:: 1 + len(focus.loci) // _MOST_BEADS]
    size = np.clip(90 / np.sqrt(len(shown)), 7, 34)
    for points, colour in zip(seen, palette.PRINTED_SIDES, strict=True):
        x, y, _ = points[shown[np.argsort(points[shown, 2])]].T
        axes.scatter(x, y, size, colour, edgecolors=INK, linewidths=0.3, zorder=3)
    for loci in _main_loci(focus):
        tail, head = seen[:, loci, :2].mean(axis=1)
        if np.hypot(*(head - tail)) > 1.5:
            look: dict[str, Any] = {
                "arrowstyle": "-|>",
                "mutation_scale": 8,
                "shrinkA": 1.5,
                "shrinkB": 1.5,
            }
            arrow = FancyArrowPatch(tail, head, color=INK, lw=1.1, zorder=4, **look)
            axes.add_artist(arrow).set_path_effects([withStroke(linewidth=2.2, foreground=PAPER)])


def _name_landmarks(axes: Axes, pair: Pair, seen: np.ndarray, width: float, height: float) -> None:
    """Name the ends of the chain and its centromere where no locus lies, with a line to each."""
    points = seen[-1]
    taken = np.hstack([seen, (seen[:, 1:] + seen[:, :-1]) / 2])[..., :2].reshape(-1, 2)
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    offsets = np.multiply.outer(
        [4, 8, 12, 17, 23, 30], np.column_stack([np.cos(angles), np.sin(angles)])
    )
    for text, loci in landmarks(pair.frame.bins, position_unit(pair)):
        end = points[loci, :2].mean(axis=0)
        half = np.array([width_of(text, SMALL) / 2 + 0.5, 1.6])
        reach = np.array([width, height]) / 2 - half
        places = np.clip(end + offsets.reshape(-1, 2), [-reach[0], 5 - reach[1]], reach)
        covered = (np.abs(places[:, np.newaxis] - taken) < half + 1.5).all(axis=2).sum(axis=1)
        place = places[covered.argmin()]
        line = {"arrowstyle": "-", "lw": 0.4, "color": palette.NEUTRAL, "shrinkA": 0, "shrinkB": 0}
        plate = {"fc": "none", "lw": 0, "pad": 0.8}
        axes.annotate(
            text, end, place, size=SMALL, ha="center", va="center", arrowprops=line, bbox=plate
        )
        corners = place + np.outer(np.linspace(-1, 1, 5), [half[0], 0])
        taken = np.vstack([taken, np.repeat(corners, len(points), axis=0)])


def _draw_scale_bar(axes: Axes, pair: Pair, scale: float, width: float, height: float) -> None:
    unit = "radii"
    if pair.fish:
        unit = "µm"
        scale /= pair.fish.scale[:2].mean()
    lengths = 10 ** np.floor(np.log10(width / 4 / scale)) * np.array([1, 2, 5])
    length = lengths[lengths * scale <= width / 4 + 1e-6][-1]
    right, y = width / 2 - 1, 0.8 - height / 2
    axes.plot([right - length * scale, right], [y, y], color=INK, lw=1, solid_capstyle="butt")
    text = "1 radius" if (length, unit) == (1, "radii") else f"{length:g} {unit}"
    axes.text(right - length * scale - 1, y - 0.7, text, size=SMALL, ha="right")
