"""How strongly the structures of every two conditions are held together."""

import numpy as np

NEIGHBOUR_TIE = 0.5  # beside the tie of 1 that a pair has


def ties_among(n_conditions: int, times: np.ndarray | None = None) -> np.ndarray:
    """Give the (K, K) factors on the similarity weight.

    Without ``times``, any difference among the conditions is held just as a pair's is. With them,
    only the slowest change is, and neighbours in time are held closer. No change is ever held more
    loosely than a pair's.
    """
    ties = np.full((n_conditions, n_conditions), 2 / n_conditions)
    if times is not None and n_conditions > 2 and np.ptp(times) > 0:
        _, step, sharing = np.unique(times, return_inverse=True, return_counts=True)
        neighbours = (np.abs(step - step[:, np.newaxis]) == 1) / sharing.max()
        slowest = np.linalg.eigvalsh(np.diag(neighbours.sum(axis=1)) - neighbours)[1]
        ties += NEIGHBOUR_TIE * (neighbours - slowest / n_conditions)
    return ties.astype(np.float32)
