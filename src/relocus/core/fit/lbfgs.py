"""Minimize by L-BFGS from many starts at once.

SciPy's optimizer spends several times longer on its own bookkeeping than the stress kernel needs
for an evaluation, and takes one start at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relocus.core.base.threads import simd_kernel

_MEMORY = 6
_SMALLEST_STEP = 1e-6
# A float32 sum cannot show a smaller change, so the line search must not insist on one.
_VALUE_NOISE = 1e-7

# Fills in the values and gradients of the active rows: (points, active, values, gradients).
Objective = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


class Minima(NamedTuple):
    """The minima say where each start ended. ``slopes`` is its root mean square gradient."""

    points: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    evaluations: int


def minimize(
    objective: Objective, starts: np.ndarray, *, curvature: float, slope: float, limit: int
) -> Minima:
    """Descend from each row of ``starts`` to a gradient under ``slope``, or ``limit`` evaluations.

    ``curvature`` is a rough second derivative, which sizes the first step.
    """
    count, size = starts.shape
    trial = starts.astype(np.float32)
    trial_values = np.zeros(count)
    trial_gradients = np.zeros_like(trial)
    points, gradients, directions = (np.zeros_like(trial) for _ in range(3))
    values = np.full(count, np.inf)
    slopes = np.full(count, np.inf)
    steps = np.ones(count)
    moves, gradient_changes = np.empty((2, count, _MEMORY, size), np.float32)
    products = np.zeros((count, _MEMORY))
    stored = np.zeros(count, np.int64)
    active = np.ones(count, bool)
    evaluations = 0
    unfinished = True
    while unfinished and evaluations < limit:
        objective(trial, active, trial_values, trial_gradients)
        evaluations += 1
        unfinished = _advance(
            (trial, trial_values, trial_gradients),
            (points, values, gradients, slopes),
            (directions, steps),
            (moves, gradient_changes, products, stored),
            active,
            float(curvature),
            float(slope),
        )
    return Minima(points=points, values=values, slopes=slopes, evaluations=evaluations)


@simd_kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@simd_kernel
def _combine(out: np.ndarray, a: np.ndarray, factor: float, b: np.ndarray) -> None:
    """Set ``out`` to ``a + factor * b``."""
    single = np.float32(factor)
    for i in range(len(out)):
        out[i] = a[i] + single * b[i]


@simd_kernel
def _add(out: np.ndarray, factor: float, b: np.ndarray) -> None:
    # Not _combine(out, out, ...): LLVM's overlap check would send that down the scalar loop.
    single = np.float32(factor)
    for i in range(len(out)):
        out[i] += single * b[i]


@simd_kernel
def _advance(
    tried: tuple,
    accepted: tuple,
    search: tuple,
    history: tuple,
    active: np.ndarray,
    curvature: float,
    slope: float,
) -> bool:
    """Accept or shorten each start's trial step, propose its next, and tell if any goes on."""
    trial, trial_values, trial_gradients = tried
    points, values, gradients, slopes = accepted
    directions, steps = search
    moves, gradient_changes, products, stored = history
    for k in np.flatnonzero(active):
        required = 1e-4 * steps[k] * _dot(gradients[k], directions[k])
        first = slopes[k] > 1e30
        if first or trial_values[k] <= values[k] * (1 + _VALUE_NOISE) + required:
            if not first:
                slot = stored[k] % _MEMORY
                _combine(moves[k, slot], trial[k], -1.0, points[k])
                _combine(gradient_changes[k, slot], trial_gradients[k], -1.0, gradients[k])
                products[k, slot] = _dot(moves[k, slot], gradient_changes[k, slot])
                # Negative curvature would make the estimate indefinite: start it afresh.
                stored[k] = stored[k] + 1 if products[k, slot] > 0 else 0
            _combine(points[k], trial[k], 0.0, trial[k])
            _combine(gradients[k], trial_gradients[k], 0.0, trial_gradients[k])
            values[k] = trial_values[k]
            slopes[k] = np.sqrt(_dot(gradients[k], gradients[k]) / points.shape[1])
            _descent(
                directions[k],
                gradients[k],
                moves[k],
                gradient_changes[k],
                products[k],
                stored[k],
                curvature,
            )
            steps[k] = 1.0
        else:
            steps[k] *= 0.3
        active[k] = slopes[k] > slope and steps[k] > _SMALLEST_STEP
        _combine(trial[k], points[k], steps[k], directions[k])
    return bool(active.any())


@simd_kernel
def _descent(
    direction: np.ndarray,
    gradient: np.ndarray,
    moves: np.ndarray,
    gradient_changes: np.ndarray,
    products: np.ndarray,
    stored: int,
    curvature: float,
) -> None:
    """Fill in the direction of descent, by the two-loop recursion (Nocedal 1980)."""
    _combine(direction, gradient, -2.0, gradient)
    alphas = np.empty(_MEMORY)
    oldest = max(0, stored - _MEMORY)
    for age in range(stored - 1, oldest - 1, -1):
        slot = age % _MEMORY
        alphas[slot] = _dot(moves[slot], direction) / products[slot]
        _add(direction, -alphas[slot], gradient_changes[slot])
    if stored:
        newest = (stored - 1) % _MEMORY
        curvature = _dot(gradient_changes[newest], gradient_changes[newest]) / products[newest]
    scale = np.float32(1 / curvature)
    for i in range(len(direction)):
        direction[i] *= scale
    for age in range(oldest, stored):
        slot = age % _MEMORY
        _add(
            direction,
            alphas[slot] - _dot(gradient_changes[slot], direction) / products[slot],
            moves[slot],
        )
