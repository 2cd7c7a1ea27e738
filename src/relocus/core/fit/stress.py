"""Compute the multiMDS objective and its gradient.

Coordinates are float32 and axis-major, (starts, K, 3, n), so that the inner loop runs over
contiguous memory. Targets are the strict lower triangle, packed row by row.
"""

import numpy as np

from relocus.core.base.threads import simd_kernel

_TINY = np.float32(1e-12)  # keeps coincident loci finite
# Rows run on to a multiple of this, with the surplus masked, to spare short rows a scalar tail.
_LANES = 32


@simd_kernel
def pack(matrix: np.ndarray, loci: np.ndarray, scale: float) -> np.ndarray:
    """Pack the lower triangle of ``matrix`` among ``loci`` row by row, times ``scale``."""
    packed = np.empty(len(loci) * (len(loci) - 1) // 2 + _LANES, np.float32)
    packed[-_LANES:] = 0
    for i in range(1, len(loci)):
        source = matrix[loci[i]]
        row = packed[i * (i - 1) // 2 :]
        for j in range(i):
            row[j] = source[np.uint64(loci[j])] * scale
    return packed


@simd_kernel
def pair_stress(
    sets: np.ndarray,
    side: int,
    targets: np.ndarray,
    weights: np.ndarray | None,
    active: np.ndarray,
    stress: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Fill in sum w (distance - target)^2, and its gradient, for one side of each set."""
    for k in np.flatnonzero(active):
        x, y, z = sets[k, side, 0], sets[k, side, 1], sets[k, side, 2]
        gx, gy, gz = gradients[k, side, 0], gradients[k, side, 1], gradients[k, side, 2]
        gradients[k, side].fill(0)
        total = 0.0
        for i in range(1, len(x)):
            first = np.uint64(i * (i - 1) // 2)
            xi, yi, zi = x[i], y[i], z[i]
            row = sx = sy = sz = np.float32(0)
            for j in range(np.uint64(min(len(x), (i + _LANES - 1) // _LANES * _LANES))):
                dx, dy, dz = xi - x[j], yi - y[j], zi - z[j]
                squared = dx * dx + dy * dy + dz * dz + _TINY
                inverse = np.float32(1) / np.sqrt(squared)
                residual = squared * inverse - targets[first + j]
                residual = residual if np.int32(j) < np.int32(i) else np.float32(0)
                weighted = residual if weights is None else residual * weights[first + j]
                row += weighted * residual
                pull = (weighted + weighted) * inverse
                sx += pull * dx
                sy += pull * dy
                sz += pull * dz
                gx[j] -= pull * dx
                gy[j] -= pull * dy
                gz[j] -= pull * dz
            gx[i] = sx
            gy[i] = sy
            gz[i] = sz
            total += float(row)
        stress[side, k] = total


@simd_kernel
def add_coupling(
    sets: np.ndarray,
    coupling: np.ndarray,
    ties: np.ndarray,
    active: np.ndarray,
    stress: np.ndarray,
    totals: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Join the sides' stress with sum tie coupling |a - b|^2 over every two, in each active set."""
    for k in np.flatnonzero(active):
        totals[k] = stress[:, k].sum()
        for second in range(len(ties)):
            for first in range(second):
                for axis in range(3):
                    a, b = sets[k, first, axis], sets[k, second, axis]
                    on_a, on_b = gradients[k, first, axis], gradients[k, second, axis]
                    penalty = np.float32(0)
                    for i in range(len(a)):
                        pull = ties[first, second] * coupling[i] * (a[i] - b[i])
                        penalty += pull * (a[i] - b[i])
                        on_a[i] += pull + pull
                        on_b[i] -= pull + pull
                    totals[k] += penalty


@simd_kernel
def lift(
    sets: np.ndarray, distances: np.ndarray, anchors: np.ndarray, loci: np.ndarray, scale: float
) -> np.ndarray:
    """Place ``loci`` among the nearest of ``anchors``, whose coordinates are ``sets``."""
    known = sets.reshape(-1, len(anchors))
    placed = np.zeros((len(known), len(loci)), np.float32)
    weights = np.empty(len(loci), np.float32)
    totals = np.zeros(len(loci), np.float32)
    for column, i in enumerate(anchors):
        own = distances[i]
        for k in range(len(loci)):
            j = np.uint64(loci[k])
            weights[k] = (1 / (2 * abs(own[j]) * scale + 0.1)) ** 8
            totals[k] += weights[k]
        for row in range(len(known)):
            anchor = known[row, column]
            target = placed[row]
            for k in range(len(loci)):
                target[k] += anchor * weights[k]
    for target in placed:
        for k in range(len(loci)):
            target[k] /= totals[k]
    return placed.reshape(len(sets), -1, 3, len(loci))


@simd_kernel
def anchored_stress(
    anchors: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    coupling: np.ndarray,
    ties: np.ndarray,
    points: np.ndarray,
    active: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Fill in each locus's stress against fixed ``anchors`` (K, 3, m), with its coupling.

    ``points`` and ``gradients`` are (loci, 3K): a place for each side. ``targets`` is (K, loci, m).
    """
    for k in np.flatnonzero(active):
        values[k] = 0
        for side in range(len(ties)):
            x = anchors[side, 0]
            y = anchors[side, 1]
            z = anchors[side, 2]
            row = targets[side, k]
            first = 3 * side
            xi = points[k, first]
            yi = points[k, first + 1]
            zi = points[k, first + 2]
            total = 0.0
            sx = np.float32(0)
            sy = np.float32(0)
            sz = np.float32(0)
            for j in range(len(row)):
                dx, dy, dz = xi - x[j], yi - y[j], zi - z[j]
                distance = np.sqrt(dx * dx + dy * dy + dz * dz + _TINY)
                residual = distance - row[j]
                total += weights[j] * residual * residual
                pull = (residual + residual) * weights[j] / distance
                sx += pull * dx
                sy += pull * dy
                sz += pull * dz
            gradients[k, first] = sx
            gradients[k, first + 1] = sy
            gradients[k, first + 2] = sz
            values[k] += total
        for second in range(len(ties)):
            for first in range(second):
                stiffness = ties[first, second] * coupling[k]
                for axis in range(3):
                    apart = points[k, 3 * first + axis] - points[k, 3 * second + axis]
                    values[k] += stiffness * apart * apart
                    gradients[k, 3 * first + axis] += 2 * stiffness * apart
                    gradients[k, 3 * second + axis] -= 2 * stiffness * apart
