"""The pixels of a contact map, as a reader hands them over."""

from collections.abc import Iterable

import numpy as np

Pixels = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and values
_STRIP = 64  # rows that are mirrored at once, within the processor's cache


def square(pixels: Iterable[Pixels], n: int) -> np.ndarray:
    """Build the symmetric matrix of ``pixels`` that hold each contact once."""
    matrix = np.zeros((n, n))
    for rows, columns, values in pixels:
        np.add.at(matrix.ravel(), rows * n + columns, values.astype(float, copy=False))
    diagonal = matrix.diagonal().copy()
    for start in range(0, n, _STRIP):
        strip = slice(start, start + _STRIP)
        matrix[strip, start:] += matrix[start:, strip].T
        matrix[start:, strip] = matrix[strip, start:].T
    np.fill_diagonal(matrix, diagonal)
    return matrix
