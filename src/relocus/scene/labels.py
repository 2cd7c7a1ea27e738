"""Place labels where they cover neither the structure nor each other, with a line to each point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relocus.report import palette
from relocus.scene import layers
from relocus.scene.camera import Screen
from relocus.scene.layers import LABEL_POINTS, ON_TOP, LayerData
from relocus.scene.overlays import text_size

# A label tries these places around its point, in pixels.
_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)
_REACHES = np.geomspace(14, 320, 14)
_CELL = 6  # pixels; the structure is mapped in cells of this size
_CLEARANCE = 7
# What each fault costs, in pixels of line that would be spent to avoid it.
_COVERED_CELL = 60
_CLASH = 100_000
_CROSSING = 150
_ALONG_A_LINE = np.linspace(0, 1, 12)[:, np.newaxis, np.newaxis]


class Label(NamedTuple):
    """A label is placed near its ``point``, and stays there while its line follows a ``target``."""

    text: str
    point: np.ndarray
    colour: str
    target: np.ndarray | None = None


def label_layers(
    labels: Sequence[Label], structure: np.ndarray, screen: Screen, suffix: str = ""
) -> tuple[LayerData, LayerData]:
    """Draw the lines and the words of ``labels`` clear of the points of ``structure``.

    The first labels get the best places. Those of points that are out of sight are left out.
    """
    labels = [label for label in labels if _within(screen.pixels(label.point), *screen.room)]
    points = np.reshape([label.point for label in labels], (-1, 3))
    sizes = np.reshape([text_size(label.text, LABEL_POINTS) for label in labels], (-1, 2))
    sizes[:, 0] += _CLEARANCE  # a gene's capitals are wider than the usual letter
    room = screen.room + np.array([[_CLEARANCE], [-_CLEARANCE]])
    anchors = screen.pixels(points)
    tips, centres = placed(anchors, sizes, screen.pixels(structure), room)
    ends = points + screen.shift(tips - anchors)
    targets = [each.point if each.target is None else each.target for each in labels]
    starts = np.reshape(targets, (-1, 3))
    leaders = layers.lines(f"Label lines{suffix}", starts, ends, palette.NEUTRAL, 1.1 / screen.zoom)
    leaders[1]["blending"] = ON_TOP
    words = layers.texts(
        f"Labels{suffix}",
        points + screen.shift(centres - anchors),
        [label.text for label in labels],
        [label.colour for label in labels],
    )
    return leaders, words


def placed(
    anchors: np.ndarray, sizes: np.ndarray, structure: np.ndarray, room: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find the tip of each label's line and the centre of its text, all in pixels."""
    covered = _Coverage(structure, room)
    reaches = np.repeat(_REACHES, len(_DIRECTIONS))
    directions = np.tile(_DIRECTIONS, (len(_REACHES), 1))
    outward = directions / np.abs(directions).max(axis=1, keepdims=True)  # to a rectangle's edge
    tips, centres = np.empty((2, len(anchors), 2))
    for k, (anchor, half) in enumerate(zip(anchors, sizes / 2, strict=True)):
        tried_tips = anchor + reaches[:, np.newaxis] * directions
        tried = tried_tips + outward * half
        low, high = tried - half, tried + half
        cost = reaches + _COVERED_CELL * covered.count(low - _CLEARANCE, high + _CLEARANCE)
        cost += 2 * _CLASH * ~(_within(low, *room) & _within(high, *room))
        own_line = anchor + _ALONG_A_LINE * (tried_tips - anchor)
        for other in range(k):
            corners = centres[other] - sizes[other] / 2, centres[other] + sizes[other] / 2
            line = anchors[other] + _ALONG_A_LINE * (tips[other] - anchors[other])
            apart = half + _CLEARANCE
            cost += _CLASH * _within(tried, corners[0] - apart, corners[1] + apart)
            cost += _CROSSING * (_within(own_line, *corners) | _within(line, low, high)).any(axis=0)
        best = cost.argmin()
        tips[k], centres[k] = tried_tips[best], tried[best]
    return tips, centres


def _within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    inside = (low <= points) & (points <= high)
    return inside[..., 0] & inside[..., 1]


class _Coverage:
    """This counts the cells of any rectangle that hold a part of the structure."""

    def __init__(self, structure: np.ndarray, room: np.ndarray) -> None:
        self._origin = room[0]
        self._shape = (np.ptp(room, axis=0) // _CELL).astype(int) + 1
        held = np.zeros(self._shape + 1, int)
        held[*self._cells(structure[_within(structure, *room)]) + 1] = 1
        self._sums = held.cumsum(axis=0).cumsum(axis=1)

    def _cells(self, pixels: np.ndarray) -> np.ndarray:
        return np.clip((pixels - self._origin) // _CELL, 0, self._shape - 1).astype(int).T

    def count(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        (left, bottom), (right, top) = self._cells(low), self._cells(high) + 1
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
