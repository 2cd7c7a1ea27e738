"""The forces on the loci that counting noise alone would give."""

from functools import partial

import numpy as np
from scipy.linalg import cho_solve

from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress
from relocus.core.base.threads import simd_kernel
from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import IGNORED_DIAGONALS
from relocus.core.normalize.depth_model import DepthModel
from relocus.core.normalize.distances import Distances
from relocus.core.stats.linear_response import LinearResponse, distance_between

_BATCH = 64  # resamples made side by side, one to a SIMD lane
_PIXELS_AT_ONCE = 4096
_LEVELS = 2**16

Streams = list[tuple[int, np.random.Generator]]  # how many draws to take from each generator


def counting_forces(
    total: np.ndarray,
    bins: Bins,
    distances: Distances,
    response: LinearResponse,
    streams: Streams,
    progress: Progress,
) -> np.ndarray:
    """Draw (draws, n, 3) forces, each from a random split of the reads and a new depth model."""
    model = distances.depth_model
    points = response.points
    assert model is not None
    variance = total * model.share * (1 - model.share) * (bins.pixel_classes() >= IGNORED_DIAGONALS)
    pull = distances.sensitivity * response.weights
    forces, scores = _split_reads(
        points, bins.numbers, variance, pull, model=model, streams=streams, progress=progress
    )
    terms = cho_solve(model.information, scores, check_finite=False)
    by_bin, by_separation = _absorbed(points, bins.numbers, pull * variance, len(model.basis))
    forces -= by_bin @ terms[: len(bins)].astype(np.float32)
    forces -= by_separation @ model.basis @ terms[len(bins) :]
    return forces.T.reshape(-1, len(bins), 3)


def _split_reads(
    points: np.ndarray,
    bins: np.ndarray,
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
    separation = bins[rows] - bins[columns]
    push = apart * (pull[rows, columns] / np.maximum(np.linalg.norm(apart, axis=1), 1e-9))[:, None]
    places = np.column_stack([rows, columns, separation, cuts]).astype(np.int32)
    effects = np.column_stack([push, np.ones(len(push)), sd / odds, -sd * odds])
    effects = effects.astype(np.float32)
    batch = partial(_batch, places, effects, len(bins), len(model.basis))
    count = sum(draws for draws, _ in streams)
    spawned = [each for draws, rng in streams for each in rng.spawn(-(-draws // _BATCH))]
    batches = spread(batch, spawned, len(spawned), progress, "Resampling the reads")
    by_locus, by_separation = (
        np.concatenate(x, axis=-1)[..., :count] for x in zip(*batches, strict=True)
    )
    scores = np.vstack([by_locus[:, 3], model.basis.T @ by_separation])
    return by_locus[:, :3].reshape(-1, count), scores


def _batch(
    places: np.ndarray, effects: np.ndarray, n: int, n_separations: int, stream: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    by_locus = np.zeros((n, 4, _BATCH), np.float32)
    by_separation = np.zeros((n_separations, _BATCH), np.float32)
    for first in range(0, len(places), _PIXELS_AT_ONCE):
        block = slice(first, first + _PIXELS_AT_ONCE)
        bits = stream.bit_generator.random_raw((len(places[block]), _BATCH // 4))
        _accumulate(places[block], effects[block], bits.view(np.uint16), by_locus, by_separation)
    return by_locus, by_separation


@simd_kernel
def _accumulate(
    places: np.ndarray,
    effects: np.ndarray,
    bits: np.ndarray,
    by_locus: np.ndarray,
    by_separation: np.ndarray,
) -> None:
    excess = np.empty(_BATCH, np.float32)
    for pixel in range(len(places)):
        i = np.uint32(places[pixel, 0])
        j = np.uint32(places[pixel, 1])
        separation = np.uint32(places[pixel, 2])
        cut = np.uint16(places[pixel, 3])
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
        for lane in range(_BATCH):
            by_separation[separation, lane] += excess[lane]


@simd_kernel
def _absorbed(
    points: np.ndarray, bins: np.ndarray, gain: np.ndarray, n_separations: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give the force that a unit of each coverage term, and of each separation's, takes away."""
    n = len(points)
    by_bin = np.zeros((3 * n, n), np.float32)
    by_separation = np.zeros((3 * n, n_separations))
    for i in range(n):
        for j in range(n):
            strength = gain[i, j] / distance_between(points, i, j)
            for axis in range(3):
                force = strength * (points[i, axis] - points[j, axis])
                by_bin[3 * i + axis, i] += force
                by_bin[3 * i + axis, j] += force
                by_separation[3 * i + axis, abs(bins[i] - bins[j])] += force
    return by_bin, by_separation
