"""Explain how alike each two samples are by the labels that they share, and find wrong labels.

The squared distance between two samples is each one's own variance, less a fixed amount for each
column of the sheet in which they agree. This is the regression of Haseman and Elston (1972).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

LEAST_FOR_SWAPS = 6  # samples; with fewer, some relabelling always fits
SWAP_Z = 5.0
_LEAST_WAY = 0.7  # of the way from its own group to the other, that a swapped sample lies
MOST_MOVES = 30
_OVER_CHANCE = 1.5


@dataclass(frozen=True, eq=False)
class Likeness:
    """This holds each sample's ``own`` variance, that ``shared`` by each column, and the rest."""

    own: np.ndarray
    shared: dict[str, float]
    residuals: np.ndarray


def fit_likeness(products: np.ndarray, labels: dict[str, np.ndarray]) -> Likeness:
    """Fit the samples' mean cross ``products``. ``labels`` number their levels in each column."""
    squares = np.diag(products)
    distances = squares[:, np.newaxis] + squares - 2 * products
    differs = np.array([codes[:, np.newaxis] != codes for codes in labels.values()], float)
    terms = np.array([_split(2 * each)[1].ravel() for each in differs])
    # A column that leaves only rounding, such as one without replicates, explains nothing.
    terms[np.abs(terms).max(axis=1) < 1e-9] = 0
    shared = nnls(terms.T, _split(distances)[1].ravel())[0]
    own, residuals = _split(distances - 2 * np.tensordot(shared, differs, 1))
    return Likeness(own, dict(zip(labels, shared, strict=True)), residuals)


def chance_spread(samples: int, independent: float) -> float:
    """Give the most variance that chance puts in a direction, over the mean (Marchenko-Pastur)."""
    return float(1 + np.sqrt(samples / independent)) ** 2


def _split(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``pairs[i, j] = own[i] + own[j]`` off the diagonal, and give ``own`` and the rest."""
    n = len(pairs)
    own = (pairs.sum(axis=1) - pairs.sum() / (2 * (n - 1))) / (n - 2)
    return own, (pairs - own[:, np.newaxis] - own) * (1 - np.eye(n))


def relabelled(
    products: np.ndarray, labels: dict[str, np.ndarray], independent: float
) -> dict[str, np.ndarray]:
    """Move samples, one at a time, to the condition or batch that they clearly belong to.

    ``independent`` is the number of independent values behind ``products``.
    """
    if len(products) < LEAST_FOR_SWAPS:
        return labels
    moves: list[_Move] = []
    current = labels
    # A swap blurs the fit by which others are judged, so each move is judged after all are made.
    for _ in range(np.clip(len(products) // 2, 4, MOST_MOVES)):
        if not (move := _best_move(fit_likeness(products, current), current, moves)):
            break
        moves.append(move)
        current = _moved(labels, moves)
    while moves:
        fit = fit_likeness(products, current)
        scores = [_evidence(fit, current, labels, move, independent) for move in moves]
        if min(scores) >= SWAP_Z:
            break
        del moves[np.argmin(scores)]
        current = _moved(labels, moves)
    return current


def mismatched(
    products: np.ndarray, labels: dict[str, np.ndarray], independent: float
) -> dict[int, int]:
    """Pair samples with the strangers that they are clearly nearer to than to their replicates."""
    if len(products) < LEAST_FOR_SWAPS:
        return {}
    fit = fit_likeness(products, labels)
    people = labels["individual"]
    same = people[:, np.newaxis] == people
    step = 2 * fit.shared["individual"]
    distances = fit.residuals - step * same
    np.fill_diagonal(distances, np.inf)
    to_own = np.where(same, distances, np.inf).min(axis=1)
    to_others = np.where(same, np.inf, distances)
    nearest = to_others.argmin(axis=1)
    # Noisy samples err more, and are alike in that normalization has flattened their maps.
    noisier = np.maximum(fit.own / np.median(fit.own), 1)
    noise = distance_noise(fit, independent) * np.maximum(noisier, noisier[nearest])
    # A stranger is expected a step further away, and the nearest of many comes closer by chance.
    least = np.maximum(step / 2, np.sqrt(2) * SWAP_Z * noise - step)
    clear = np.isfinite(to_own) & (to_own - least >= to_others.min(axis=1))
    return {int(k): int(nearest[k]) for k in np.flatnonzero(clear)}


def distance_noise(fit: Likeness, independent: float) -> float:
    """Estimate the standard deviation of a distance, and no less than chance alone gives."""
    residuals = fit.residuals[np.triu_indices(len(fit.own), 1)]
    return max(1.48 * np.median(np.abs(residuals)), 2 * np.median(fit.own) / np.sqrt(independent))


type _Move = tuple[str, int, int]  # the column, the sample and its new level


def _moved(labels: dict[str, np.ndarray], moves: list[_Move]) -> dict[str, np.ndarray]:
    moved = {name: codes.copy() for name, codes in labels.items()}
    for name, sample, level in moves:
        moved[name][sample] = level
    return moved


def _steps(codes: np.ndarray, sample: int, levels: np.ndarray) -> np.ndarray:
    """Give the change in a sample's distances (levels, samples) if it took each of ``levels``.

    It is in units of the column's shared variance, and leaves out what the sample's own absorbs.
    """
    others = np.arange(len(codes)) != sample
    steps = 2.0 * (codes == codes[sample]) - 2.0 * (codes == levels[:, np.newaxis])
    return (steps - steps[:, others].mean(axis=1, keepdims=True)) * others


def _best_move(fit: Likeness, labels: dict[str, np.ndarray], made: list[_Move]) -> _Move | None:
    """Find the new label that most lowers a sample's squared residuals, if any does."""
    best = None
    most = 0.0
    for name in sorted(labels.keys() - {"individual"}):
        codes = labels[name]
        levels = np.unique(codes)
        for sample in {*range(len(codes))} - {each[1] for each in made if each[0] == name}:
            steps = fit.shared[name] * _steps(codes, sample, levels)
            gains = 2 * steps @ fit.residuals[sample] - (steps**2).sum(axis=1)
            if gains.max() > most:
                most = gains.max()
                best = name, sample, int(levels[gains.argmax()])
    return best


def _evidence(
    fit: Likeness,
    current: dict[str, np.ndarray],
    stated: dict[str, np.ndarray],
    move: _Move,
    independent: float,
) -> float:
    """Score how far a moved sample lies from its stated level, or give 0 if it is in between."""
    name, sample, _ = move
    (back,) = fit.shared[name] * _steps(current[name], sample, stated[name][[sample]])
    if not (length := np.linalg.norm(back)):
        return 0.0
    # Some split of the samples always stands out by chance, and moves would find it.
    sizes = np.bincount(np.r_[current[name], stated[name][sample]])
    typical = 2 / (1 / sizes[current[name][sample]] + 1 / sizes[stated[name][sample]])
    by_chance = chance_spread(len(fit.own), independent) - 1
    if typical * fit.shared[name] < _OVER_CHANCE * by_chance * fit.own.mean():
        return 0.0
    offsets = fit.residuals @ back / length
    if (distance := length - offsets[sample]) < _LEAST_WAY * length:
        return 0.0
    # A sample's distances err together, so the others' scatter along this line counts too.
    return float(distance / max(distance_noise(fit, independent), np.delete(offsets, sample).std()))
