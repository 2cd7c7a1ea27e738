"""The mark that a junction leaves in a map: a corner of contacts, sharp on two sides.

Loci beside a new junction touch as neighbours do, so their pixels are rich in one quadrant around
the pair of breakpoints, and fade away from it. A compartment's patch does not fade, and the peak of
a loop or of clustered centromeres has no sharp sides.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BEFORE = -1
AFTER = 1
_BESIDE = (-1, 0), (0, -1)  # the steps from a corner's square to those across its two sides


class End(NamedTuple):
    """One end of a junction: the ``cut`` before that bin, and the ``side`` of it that is joined."""

    cut: int
    side: int

    @property
    def bin(self) -> int:
        """The bin that lies at the junction."""
        return self.cut if self.side == AFTER else self.cut - 1

    @property
    def opposite(self) -> End:
        return End(self.cut, -self.side)

    def window(self, width: int) -> slice:
        """Give the ``width`` bins that lead up to the junction."""
        first = self.cut if self.side == AFTER else self.cut - width
        return slice(max(first, 0), max(first + width, 0))


class Junction(NamedTuple):
    """Two joined ends, whose contacts are ``fold`` times the expected, or ``z`` sd above it.

    A stretch that moved can leave one such corner too. So a junction ``stands_alone`` only if
    something else in the map bears it out.
    """

    first: End
    second: End
    fold: float
    z: float
    differs: bool = True
    stands_alone: bool = True


class BoxSums:
    """The sums of a map over squares of ``width`` bins, which may reach beyond its edges."""

    def __init__(self, values: np.ndarray, width: int) -> None:
        self.width = width
        self._table = np.zeros((len(values) + 1, values.shape[1] + 1))
        np.cumsum(values, axis=1, out=self._table[1:, 1:])
        for above, row in zip(self._table[:-1], self._table[1:], strict=True):
            row += above  # several times faster than a cumsum down the columns

    def whole(self) -> np.ndarray:
        """Sum every square that lies within the map, by its first row and column."""
        strips = self._table[self.width :] - self._table[: -self.width]
        return strips[:, self.width :] - strips[:, : -self.width]

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Sum the squares that begin at ``rows`` and ``columns``."""
        table = self._table
        top, bottom = np.maximum(np.minimum([rows, rows + self.width], len(table) - 1), 0)
        left, right = np.maximum(np.minimum([columns, columns + self.width], len(table.T) - 1), 0)
        return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]


@dataclass(frozen=True, eq=False)
class Squares:
    """Some squares of a map, each taken as the quadrant of a junction with the given ``sides``."""

    rows: np.ndarray
    columns: np.ndarray
    sides: tuple[int, int]

    def sums(self, sums: BoxSums, steps: tuple[int, int] = (0, 0)) -> np.ndarray:
        """Sum the squares, or those that lie some ``steps`` further from the junction."""
        down, right = np.multiply(steps, self.sides) * sums.width
        return sums.at(self.rows + down, self.columns + right)

    def fold(
        self, observed: BoxSums, expected: BoxSums, steps: tuple[int, int] = (0, 0)
    ) -> np.ndarray:
        return (self.sums(observed, steps) + 1) / (self.sums(expected, steps) + 1)

    def excess(
        self, observed: BoxSums, expected: BoxSums, steps: tuple[int, int] = (0, 0)
    ) -> np.ndarray:
        return self.sums(observed, steps) - self.sums(expected, steps)

    def sharpness(self, observed: BoxSums, expected: BoxSums) -> np.ndarray:
        """Divide the `fold` by the higher one of the two squares across the breakpoints."""
        beside = np.maximum(*(self.fold(observed, expected, steps) for steps in _BESIDE))
        return self.fold(observed, expected) / beside

    def prominence(self, observed: BoxSums, expected: BoxSums) -> np.ndarray:
        """Count the `excess` beyond that across the breakpoints. It peaks at the true corner."""
        beside = sum(self.excess(observed, expected, steps).clip(min=0) for steps in _BESIDE)
        return self.excess(observed, expected) - beside

    def junctions(self, observed: BoxSums, expected: BoxSums) -> list[Junction]:
        down, right = self.sides
        first_cuts = self.rows + (observed.width if down == BEFORE else 0)
        second_cuts = self.columns + (observed.width if right == BEFORE else 0)
        folds = self.fold(observed, expected)
        # The root of a Poisson count has a standard deviation of one half.
        scores = 2 * (np.sqrt(self.sums(observed)) - np.sqrt(self.sums(expected).clip(min=0)))
        return [
            Junction(End(int(first), down), End(int(second), right), float(fold), float(z))
            for first, second, fold, z in zip(first_cuts, second_cuts, folds, scores, strict=True)
        ]

    def take(self, kept: np.ndarray) -> Squares:
        return Squares(self.rows[kept], self.columns[kept], self.sides)


def in_every_direction(rows: np.ndarray, columns: np.ndarray) -> list[Squares]:
    """Take the squares as each of the four quadrants."""
    sides = BEFORE, AFTER
    return [Squares(rows, columns, (down, right)) for down in sides for right in sides]


def strongest(scored: list[tuple[float, Junction]], width: int) -> list[Junction]:
    """Keep the junction with the highest score among those whose squares touch on both axes."""
    kept: list[Junction] = []
    for _, junction in sorted(scored, reverse=True):
        if not any(_is_same_corner(junction, other, width) for other in kept):
            kept.append(junction)
    return kept


def _is_same_corner(junction: Junction, other: Junction, width: int) -> bool:
    ends = (junction.first, other.first), (junction.second, other.second)
    # The two junctions of an inversion or an exchange lie in opposite quadrants of one point.
    is_reciprocal = all(
        own.side != its.side and (own.cut - its.cut) * own.side > -width / 2 for own, its in ends
    )
    return not is_reciprocal and all(abs(own.cut - its.cut) <= 2 * width for own, its in ends)
