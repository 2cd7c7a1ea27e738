"""A rough estimate of the reads behind scaled values, for use without ``recover_reads``."""

import numpy as np

_MIN_ZEROS = 4  # more than the diagonals that balancing programs leave empty


def in_reads(matrix: np.ndarray) -> tuple[np.ndarray, bool]:
    """Convert ``matrix`` to reads, and say whether it held counts.

    If not, a row's least value is taken for one read. Balancing enlarges the reads of a poorly
    covered bin, and their noise with them; a row that has zeros shows by how much.
    """
    # Counts that were balanced and restored come back within rounding of whole numbers.
    whole = matrix.round()
    if (np.abs(matrix - whole) <= np.minimum(1e-6 * whole, 1e-2)).all():
        return whole, True
    sizes = read_sizes(matrix)
    matrix = matrix / np.outer(sizes, sizes)
    return matrix / np.median(_least(matrix)[matrix.any(axis=1)]), False


def read_sizes(rows: np.ndarray) -> np.ndarray:
    """Estimate how much balancing enlarged each row's reads against the usual; 1 if unknown."""
    zeros = (rows[:, rows.any(axis=0)] == 0).sum(axis=1)
    least = _least(rows)
    sparse = rows.any(axis=1) & (zeros >= _MIN_ZEROS)
    if not sparse.any():
        return np.ones(len(rows))
    return np.where(sparse, least / np.median(least[sparse]), 1)


def _least(matrix: np.ndarray) -> np.ndarray:
    return np.min(matrix, axis=1, where=matrix > 0, initial=np.inf)
