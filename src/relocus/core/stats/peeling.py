"""The compiled inner loops of PRIM (Friedman and Fisher 1999, Stat Comput 9:123).

A set of points is held as its indices sorted on each axis and, for the quantile summaries, by
response. Responses are integers, so that equal sets have exactly equal sums in any order.
A face is ``2 * axis + side``, side 0 being the low one; limits are indexed by face.
"""

import numpy as np

from relocus.core.base.threads import kernel

MEAN = -1.0  # in place of a quantile of the response
_EPSILON = 2.0**-52
_THIRD = 1 / 3


@kernel
def cover(
    axes: np.ndarray,
    sorted_on: np.ndarray,
    response: np.ndarray,
    outer: np.ndarray,
    peel: float,
    paste: float | None,
    min_mass: float,
    summary: float,
    max_volume: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find boxes until no point is left. Return each point's box (from 1), values and limits."""
    n = len(response)
    pool = sorted_on.copy()
    inside = np.ones(n, np.uint8)
    box = np.empty_like(pool)
    labels = np.zeros(n, np.int32)
    values = np.empty(n)
    limits = np.empty((n, 6))
    left = n
    found = 0
    pool_sum = response.sum()
    while left:
        faces = limits[found]
        _copy(faces, outer, 6)
        for row in range(len(pool)):
            _copy(box[row], pool[row], left)
        size = _peel(axes, response, box, left, pool_sum, inside, faces, peel, min_mass, summary)
        if paste is not None and size < left:
            _paste(axes, response, pool[:, :left], inside, faces, paste, summary, max_volume)
        ranked = pool[-1, :left]
        size, total = _tally(response, ranked, inside)
        values[found] = _summarize(response, ranked, inside, size, total, summary)
        found += 1
        for i in ranked:
            labels[i] += found * inside[i]  # a product, to spare the loop a branch
            inside[i] ^= 1
        for row in range(len(pool)):
            _compact(pool[row], left, inside)
        left -= size
        pool_sum -= total
    return labels, values[:found], limits[:found]


# These two stand in for array assignment, whose error messages take numba seconds to compile.
@kernel
def _copy(target: np.ndarray, source: np.ndarray, size: int) -> None:
    for k in range(size):
        target[k] = source[k]


@kernel
def _mark(inside: np.ndarray, indices: np.ndarray, flag: bool) -> None:
    for i in indices:
        inside[i] = flag


@kernel
def _compact(indices: np.ndarray, size: int, inside: np.ndarray) -> None:
    """Move the indices that are marked inside to the front, in their order."""
    kept = np.uint64(0)
    for k in range(np.uint64(size)):
        i = indices[k]
        indices[kept] = i
        kept += inside[i]


@kernel
def _tally(response: np.ndarray, indices: np.ndarray, inside: np.ndarray) -> tuple[int, int]:
    """Count the points that are marked inside, and sum their responses."""
    size = total = 0
    for i in indices:
        if inside[i]:
            size += 1
            total += response[i]
    return size, total


@kernel
def _summarize(
    response: np.ndarray,
    ranked: np.ndarray,
    inside: np.ndarray,
    size: int,
    total: int,
    summary: float,
) -> float:
    """Compute the mean, or a quantile, of the ``size`` responses marked inside."""
    if summary == MEAN:
        return total / size
    position = summary * (size - 1)
    below = int(position)
    seen = 0
    lower = 0
    for i in ranked:
        if inside[i]:
            if seen == below:
                lower = response[i]
            if seen >= position:
                return lower + (position - below) * (response[i] - lower)
            seen += 1
    return float(lower)


@kernel
def _axis_quantile(axes: np.ndarray, box: np.ndarray, axis: int, size: int, share: float) -> float:
    """Compute the Hyndman-Fan type 8 quantile of a box's points on one axis.

    The operations are in R's order, because boxes hang on the last bit.
    """
    position = _THIRD + share * (size + 1 - _THIRD - _THIRD)
    whole = int(position + 4 * _EPSILON)
    fraction = position - whole
    low = axes[axis, box[axis, min(max(whole, 1), size) - 1]]
    high = axes[axis, box[axis, min(whole, size - 1)]]
    if abs(fraction) < 4 * _EPSILON or low == high:
        return low
    return (1 - fraction) * low + fraction * high


@kernel
def _volume(faces: np.ndarray, moved: int, limit: float) -> float:
    """Compute the volume of a box whose face ``moved`` is put at ``limit``."""
    volume = 1.0
    for low in range(0, 6, 2):
        top = limit if moved == low + 1 else faces[low + 1]
        volume *= top - (limit if moved == low else faces[low])
    return volume


@kernel
def _peel(
    axes: np.ndarray,
    response: np.ndarray,
    box: np.ndarray,
    size: int,
    total: int,
    inside: np.ndarray,
    faces: np.ndarray,
    peel: float,
    min_mass: float,
    summary: float,
) -> int:
    """Shrink the box face by face, updating ``inside`` and ``faces``, and return its size."""
    while True:
        best_face = -1
        best_value = -np.inf
        best_limit = 0.0
        best_lost = 0
        best_total = 0
        for face in range(6):
            axis = face >> 1
            high = face & 1
            limit = _axis_quantile(axes, box, axis, size, 1 - peel if high else peel)
            lost = 0
            kept_total = total
            while lost < size - 1:
                i = box[axis, size - 1 - lost if high else lost]
                if axes[axis, i] <= limit if high else axes[axis, i] >= limit:
                    break
                kept_total -= response[i]
                lost += 1
            if summary == MEAN:
                value = kept_total / (size - lost)
            else:
                slab = box[axis, size - lost : size] if high else box[axis, :lost]
                _mark(inside, slab, False)
                value = _summarize(response, box[3], inside, size - lost, kept_total, summary)
                _mark(inside, slab, True)
            if value > best_value or (
                value == best_value
                and _volume(faces, face, limit) > _volume(faces, best_face, best_limit)
            ):
                best_face = face
                best_value = value
                best_limit = limit
                best_lost = lost
                best_total = kept_total
        if best_lost == 0 or (size - best_lost) / len(response) < min_mass:
            return size
        for k in range(best_lost):
            inside[box[best_face >> 1, size - 1 - k if best_face & 1 else k]] = 0
        for row in range(len(box)):
            if 2 * row + 1 != best_face:
                _compact(box[row], size, inside)
        faces[best_face] = best_limit
        size = size - best_lost
        total = best_total


@kernel
def _paste(
    axes: np.ndarray,
    response: np.ndarray,
    pool: np.ndarray,
    inside: np.ndarray,
    faces: np.ndarray,
    paste: float,
    summary: float,
    max_volume: float,
) -> None:
    """Push out one face at a time, by ``paste`` of the box's points, while its value rises."""
    ranked = pool[-1]
    size, total = _tally(response, ranked, inside)
    value = _summarize(response, ranked, inside, size, total, summary)
    while True:
        best_face = -1
        best_limit = 0.0
        best_slab = ranked[:0].copy()
        wanted = max(1, int(paste * size))
        for face in range(6):
            slab = _slab(axes, pool, inside, faces, face, wanted)
            if len(slab) == 0:
                continue
            _mark(inside, slab, True)
            grown = _summarize(
                response, ranked, inside, size + len(slab), total + response[slab].sum(), summary
            )
            if grown > value and extent(axes, ranked[inside[ranked] == 1]) <= max_volume:
                best_face = face
                best_limit = axes[face >> 1, slab[-1]]
                best_slab = slab
                value = grown
            _mark(inside, slab, False)
        if best_face < 0:
            return
        _mark(inside, best_slab, True)
        faces[best_face] = best_limit
        size = size + len(best_slab)
        total = total + response[best_slab].sum()


@kernel
def _slab(
    axes: np.ndarray,
    pool: np.ndarray,
    inside: np.ndarray,
    faces: np.ndarray,
    face: int,
    wanted: int,
) -> np.ndarray:
    """Collect the next ``wanted`` points, and their ties, that a face meets as it moves out."""
    axis = face >> 1
    high = face & 1
    slab = np.empty_like(pool[0])
    count = 0
    for i in pool[axis] if high else pool[axis, ::-1]:
        here = axes[axis, i]
        met = not inside[i] and (here > faces[face] if high else here < faces[face])
        for other in range(3):
            met &= other == axis or faces[2 * other] <= axes[other, i] <= faces[2 * other + 1]
        if met:
            if count >= wanted and here != axes[axis, slab[count - 1]]:
                break
            slab[count] = i
            count += 1
    return slab[:count]


@kernel
def extent(axes: np.ndarray, members: np.ndarray) -> float:
    """Compute the volume of the smallest box around ``members``."""
    volume = 1.0
    for axis in axes:
        volume *= axis[members].max() - axis[members].min()
    return volume
