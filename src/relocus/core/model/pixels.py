"""The pixels of a contact map, as a reader hands them over."""

from collections.abc import Iterable

import numpy as np

Pixels = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and values


def square(pixels: Iterable[Pixels], n: int) -> np.ndarray:
    """Build the symmetric matrix of ``pixels`` that hold each contact once."""
    half = np.zeros((n, n))
    for rows, columns, values in pixels:
        np.add.at(half.ravel(), rows * n + columns, values.astype(float, copy=False))
    whole = half + half.T
    np.fill_diagonal(whole, half.diagonal())
    return whole
