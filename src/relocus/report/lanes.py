"""The parts that a track panel is made of. The dock, the figures and the report draw them all.

Positions are in base pairs, and arrays of values have one entry per locus, NaN where unknown.
A part with a label is listed in its lane's legend.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through the middles of the loci, which is broken at the chromosome's gaps.

    A faint one lies behind the others.
    """

    label: str
    colour: str
    values: np.ndarray
    opacity: float = 1
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Band:
    """An area that reaches from ``low`` to ``high`` over each locus."""

    label: str
    colour: str
    low: np.ndarray
    high: np.ndarray
    opacity: float = 0.35


@dataclass(frozen=True)
class Threshold:
    """A horizontal line across the lane."""

    label: str
    colour: str
    value: float
    is_dashed: bool = True


@dataclass(frozen=True)
class Span:
    """A stretch of the chromosome, with a ``text`` that is written where there is room.

    ``site`` names the region or peak that a click on it selects in the report, as "region 3".
    """

    start: int
    end: int
    text: str = ""
    site: str = ""


@dataclass(frozen=True)
class Shading:
    """Spans that are filled, or hatched, over the whole height of the lane."""

    label: str
    colour: str
    spans: tuple[Span, ...]
    opacity: float = 0.25
    is_hatched: bool = False


@dataclass(frozen=True, eq=False)
class Markers:
    """Triangles that point down at ``values`` over ``loci``. Each stands for one of ``sites``."""

    label: str
    colour: str
    loci: np.ndarray
    values: np.ndarray
    sites: tuple[str, ...]


@dataclass(frozen=True)
class Key:
    """An entry of a lane's legend."""

    label: str
    colour: str
    symbol: Literal["line", "dashes", "area", "hatching", "triangle"]
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Lane:
    """One plot of a panel.

    Attributes
    ----------
    name
        This identifies the lane in code, and ``title`` is what readers see.
    limits
        The lowest and highest value in view. Whatever lies beyond them is cut off.
    height
        The height as a multiple of an ordinary lane's.
    has_scale
        False if the values have no unit that an axis could show.
    named_ticks
        The places and labels of the axis's marks, where these are not the plotted values.
    genes
        Their names are written in this order, as far as there is room.
    """

    name: str
    title: str
    limits: tuple[float, float]
    height: float = 1
    has_scale: bool = True
    curves: tuple[Curve, ...] = ()
    bands: tuple[Band, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    shadings: tuple[Shading, ...] = ()
    markers: tuple[Markers, ...] = ()
    genes: tuple[Span, ...] = ()
    named_ticks: tuple[tuple[float, str], ...] = ()

    @property
    def legend(self) -> list[Key]:
        """The legend has a key for each part with a label."""
        keys = [
            Key(curve.label, curve.colour, "dashes" if curve.is_dashed else "line", curve.opacity)
            for curve in self.curves
        ]
        keys += [Key(band.label, band.colour, "area", band.opacity) for band in self.bands]
        for line in self.thresholds:
            keys.append(Key(line.label, line.colour, "dashes" if line.is_dashed else "line"))
        for each in self.shadings:
            symbol: Literal["hatching", "area"] = "hatching" if each.is_hatched else "area"
            keys.append(Key(each.label, each.colour, symbol, each.opacity))
        keys += [Key(each.label, each.colour, "triangle") for each in self.markers]
        return [key for key in keys if key.label]

    @property
    def ticks(self) -> list[float]:
        """The axis is marked at round values, of which a taller lane has more."""
        if self.named_ticks or not self.has_scale:
            return [place for place, _ in self.named_ticks]
        low, high = self.limits
        least_step = (high - low) / (2 + self.height)
        steps = 10 ** np.floor(np.log10(least_step)) * np.array([1, 2, 5, 10])
        for step in steps[: np.searchsorted(steps, least_step) + 1][::-1]:
            multiples = range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)
            if len(multiples) > 1:  # one mark alone gives no scale
                break
        return [float(f"{multiple * step:.10g}") for multiple in multiples]

    @property
    def tick_labels(self) -> list[str]:
        return [label for _, label in self.named_ticks] or [f"{tick:g}" for tick in self.ticks]

    @property
    def labelled_spans(self) -> list[Span]:
        """These spans have a text. The first shading's, and its longest, are given room first."""
        return [
            span
            for shading in self.shadings
            for span in sorted(shading.spans, key=lambda span: span.start - span.end)
            if span.text
        ]


@dataclass(frozen=True, eq=False)
class TrackPanel:
    """Lanes, from top to bottom, over the loci of one chromosome.

    Attributes
    ----------
    starts, ends
        These bound each locus.
    breaks
        A gap lies before each of these loci.
    unit, unit_size
        Positions are shown in this unit, which has so many base pairs.
    """

    chrom: str
    starts: np.ndarray
    ends: np.ndarray
    breaks: list[int]
    unit: str
    unit_size: float
    lanes: tuple[Lane, ...]

    @property
    def position_label(self) -> str:
        return f"Position on {self.chrom} ({self.unit})"

    @property
    def limits(self) -> np.ndarray:
        return np.array([self.starts[0], self.ends[-1]])

    @property
    def middles(self) -> np.ndarray:
        return (self.starts + self.ends) / 2

    def lane(self, name: str) -> Lane:
        return {lane.name: lane for lane in self.lanes}[name]

    def points(self, curve: Curve) -> tuple[np.ndarray, np.ndarray]:
        """Give the positions and values of a curve, with a NaN in each gap."""
        positions = np.insert(self.middles, self.breaks, np.nan)
        return positions, np.insert(curve.values.astype(float), self.breaks, np.nan)


def place_texts(
    extents: Iterable[tuple[float, float]], limits: tuple[float, float], n_rows: int
) -> Iterator[tuple[int, int, float]]:
    """Put each text, given by its left and right edge, in the first row that has room for it.

    Yield the index, row and left edge of those that fit, once moved inside ``limits``.
    """
    rows: list[list[tuple[float, float]]] = [[] for _ in range(n_rows)]
    for index, (wanted_left, wanted_right) in enumerate(extents):
        width = wanted_right - wanted_left
        left = max(limits[0], min(wanted_left, limits[1] - width))
        for row, taken in enumerate(rows):
            if all(left + width <= start or end <= left for start, end in taken):
                taken.append((left, left + width))
                yield index, row, left
                break
