"""The forces on the loci that counting noise alone would give."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress
from relocus.core.base.threads import simd_kernel
from relocus.core.normalize.depth_model import DepthModel
from relocus.core.normalize.distances import Slopes
from relocus.core.normalize.ligations import N_KINDS, noise_ratio
from relocus.core.normalize.pixel_terms import IGNORED
from relocus.core.stats.linear_response import LinearResponse, distance_between

_BATCH = 64  # resamples made side by side, one to a SIMD lane
_PIXELS_AT_ONCE = 4096
_LEVELS = 2**16

Streams = list[tuple[int, np.random.Generator]]  # how many draws to take from each generator


def counting_forces(
    total: np.ndarray,
    slopes: Slopes,
    response: LinearResponse,
    streams: Streams,
    progress: Progress,
) -> np.ndarray:
    """Draw (draws, n, 3) forces, each from a random split of the reads and a new depth model."""
    model = slopes.depth_model
    points = response.points
    binomial = total * model.share * (1 - model.share) * model.pixel_terms.counted
    variance = binomial * noise_ratio(model.extra, model.share, slopes.fitted)
    pull = slopes.sensitivity * response.weights
    forces, scores = _split_reads(
        points, variance, pull, model=model, streams=streams, progress=progress
    )
    refitted = model.information.solve(scores).astype(np.float32)
    forces -= _absorbed(points, pull, binomial, model) @ refitted
    return forces.T.reshape(-1, len(points), 3)


def _absorbed(
    points: np.ndarray, pull: np.ndarray, binomial: np.ndarray, model: DepthModel
) -> np.ndarray:
    """Give the (3n, terms) forces that a unit of each term of the depth model takes away."""
    terms = model.pixel_terms
    per_odds, per_ligation = model.slopes(binomial)
    by_bin, by_class = _forces_by_class(
        points, terms.classes, terms.levels, pull * per_odds, terms.n_classes, len(terms.basis)
    )
    evenly = pull * per_ligation / (cdist(points, points) + 1e-9)
    by_amount = []
    for profile in terms.ligations.profiles[:, :, np.newaxis]:
        force = profile * (evenly @ profile * points - evenly @ (profile * points))
        by_amount.append(force.reshape(-1, 1))
    return np.hstack([by_bin, by_class @ terms.basis, *by_amount], dtype=np.float32)


def _split_reads(
    points: np.ndarray,
    variance: np.ndarray,
    pull: np.ndarray,
    *,
    model: DepthModel,
    streams: Streams,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """Give each split's (3n, draws) forces, and its score for the terms of the depth model.

    A pixel's excess in A takes one of two values, with the binomial's mean, variance and skew.
    That is the binomial itself for a pixel of one read, and needs only 16 random bits.
    """
    rows, columns = np.nonzero(np.tril(variance))
    sd = np.sqrt(variance[rows, columns])
    skew = (1 - 2 * model.share[rows, columns]) / sd
    skew *= np.copysign(1, skew.sum())  # the null's sign is free; so swapping A and B is too
    cuts = np.clip(np.round(_LEVELS * (1 - skew / np.hypot(2, skew)) / 2), 1, _LEVELS - 1)
    odds = np.sqrt(cuts / (_LEVELS - cuts))
    apart = points[rows] - points[columns]
    terms = model.pixel_terms
    classes = terms.classes[rows, columns]
    levels = terms.levels[rows, columns].astype(np.int32) + terms.n_classes
    profiles = terms.ligations.profiles
    in_amounts = terms.ligations.rarity[rows, columns] * profiles[:, rows] * profiles[:, columns]
    push = apart * (pull[rows, columns] / np.maximum(np.linalg.norm(apart, axis=1), 1e-9))[:, None]
    places = np.column_stack([rows, columns, cuts, classes, levels]).astype(np.int32)
    effects = np.column_stack([push, np.ones(len(push)), sd / odds, -sd * odds, *in_amounts])
    effects = effects.astype(np.float32)
    batch = partial(_batch, places, effects, len(points), len(terms.basis))
    count = sum(draws for draws, _ in streams)
    spawned = [each for draws, rng in streams for each in rng.spawn(-(-draws // _BATCH))]
    batches = spread(batch, spawned, len(spawned), progress, "Resampling the reads")
    by_locus, by_class, by_amount = (
        np.concatenate(x, axis=-1)[..., :count] for x in zip(*batches, strict=True)
    )
    scores = np.vstack([by_locus[:, 3], terms.basis.T @ by_class, by_amount])
    return by_locus[:, :3].reshape(-1, count), scores


def _batch(
    places: np.ndarray, effects: np.ndarray, n: int, n_classes: int, stream: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    by_locus = np.zeros((n, 4, _BATCH), np.float32)
    by_class = np.zeros((n_classes, _BATCH), np.float32)
    by_amount = np.zeros((N_KINDS, _BATCH), np.float32)
    sums = by_locus, by_class, by_amount
    for first in range(0, len(places), _PIXELS_AT_ONCE):
        block = slice(first, first + _PIXELS_AT_ONCE)
        bits = stream.bit_generator.random_raw((len(places[block]), _BATCH // 4))
        _accumulate(places[block], effects[block], bits.view(np.uint16), sums)
    return sums


@simd_kernel
def _accumulate(
    places: np.ndarray,
    effects: np.ndarray,
    bits: np.ndarray,
    sums: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    by_locus, by_class, by_amount = sums
    excess = np.empty(_BATCH, np.float32)
    for pixel in range(len(places)):
        i = np.uint32(places[pixel, 0])
        j = np.uint32(places[pixel, 1])
        cut = np.uint16(places[pixel, 2])
        high = effects[pixel, 4]
        low = effects[pixel, 5]
        for lane in range(_BATCH):
            excess[lane] = high if bits[pixel, lane] < cut else low
        for part in range(4):
            on_i = effects[pixel, part]
            on_j = on_i if part == 3 else -on_i  # forces are opposite; both bins' scores rise
            for lane in range(_BATCH):
                by_locus[i, part, lane] += on_i * excess[lane]
            for lane in range(_BATCH):
                by_locus[j, part, lane] += on_j * excess[lane]
        for column in range(3, 5):
            own = np.uint32(places[pixel, column])
            for lane in range(_BATCH):
                by_class[own, lane] += excess[lane]
        for amount in range(N_KINDS):
            weight = effects[pixel, 6 + amount]
            for lane in range(_BATCH):
                by_amount[amount, lane] += weight * excess[lane]


@simd_kernel
def _forces_by_class(
    points: np.ndarray,
    classes: np.ndarray,
    levels: np.ndarray,
    gain: np.ndarray,
    n_classes: int,
    n_classes_and_levels: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum the pixels' forces on each locus by the pixel's bins, and by its class and its level."""
    n = len(points)
    by_bin = np.zeros((3 * n, n), np.float32)
    by_class = np.zeros((3 * n, n_classes_and_levels))
    for i in range(n):
        for j in range(n):
            if classes[i, j] == IGNORED:
                continue
            strength = gain[i, j] / distance_between(points, i, j)
            for axis in range(3):
                force = strength * (points[i, axis] - points[j, axis])
                by_bin[3 * i + axis, i] += force
                by_bin[3 * i + axis, j] += force
                by_class[3 * i + axis, classes[i, j]] += force
                by_class[3 * i + axis, n_classes + levels[i, j]] += force
    return by_bin, by_class
