"""Finding the coordinates that programs write for a bead or a spot that has no position."""

import numpy as np
import pandas as pd

XYZ = ["x", "y", "z"]
CODED = "a code for a missing value stands in place of their coordinates"
_NINES = [sign * (10**digits - 1) for digits in range(3, 10) for sign in (-1, 1)]
_CODES = [0, -1, -9, -99, *_NINES]
_LEAST_PILE = 3  # loci
_LONGEST_STEP = 2  # usual ones


def is_coded(points: pd.DataFrame) -> np.ndarray:
    """Mark the rows of ``chain locus x y z`` whose coordinates are a code, such as -1 or 0, 0, 0.

    The rows are in order along each chain, and have no NaN. A bead that just happens to lie at the
    origin, or at which each chain starts, is told from a code by its neighbours.
    """
    points = points.reset_index(drop=True)
    values = points[XYZ].to_numpy(float)
    if not len(values) or not np.ptp(values, axis=0).any():
        return np.zeros(len(values), bool)
    alike = (values == values[:, :1]).all(axis=1) & np.isin(values[:, 0], _CODES)
    coded = _is_piled(points)
    coded[~alike] |= _is_beyond_its_axis(values[~alike])
    for code in np.unique(values[alike, 0]):
        rows = alike & (values[:, 0] == code)
        if points["locus"][rows].nunique() > 1 or _is_off_its_chain(points[~coded | rows], rows):
            coded |= rows
    return coded


def _is_beyond_its_axis(values: np.ndarray) -> np.ndarray:
    """Mark the rows with a code for one coordinate, which no true one on that axis comes near."""
    found = np.zeros(len(values), bool)
    for axis in values.T:
        suspect = np.isin(axis, [-1, *_NINES])
        if len(others := axis[~suspect]):
            below = axis < others.min()
            beyond = np.where(axis == -1, others.min() > 0, below | (axis > others.max()))
            found |= suspect & beyond
    return found


def _is_piled(points: pd.DataFrame) -> np.ndarray:
    """Mark the one point that far more loci share than any other: a code, perhaps since moved."""
    shared = points[points.duplicated(XYZ, keep=False)]
    loci = shared.groupby(XYZ)["locus"].nunique().nlargest(2)
    most, next_most = [*loci, 0, 0][:2]
    if most < _LEAST_PILE or most <= 2 * next_most:
        return np.zeros(len(points), bool)
    return (points[XYZ].to_numpy() == loci.index[0]).all(axis=1)


def _is_off_its_chain(points: pd.DataFrame, rows: np.ndarray) -> bool:
    """Tell whether the steps to and from the marked ``rows`` are longer than a chain's are."""
    marked = rows[points.index]
    chains = points["chain"].to_numpy()
    joined = chains[1:] == chains[:-1]
    steps = np.linalg.norm(np.diff(points[XYZ].to_numpy(float), axis=0), axis=1)[joined]
    touching = (marked[1:] | marked[:-1])[joined]
    if touching.all() or not touching.any():
        return True
    return bool(np.median(steps[touching]) > _LONGEST_STEP * np.median(steps[~touching]))
