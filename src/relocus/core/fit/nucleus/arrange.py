"""Arranging all chromosomes in a unit ball. Each fit is a job that needs no other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orthogonal_procrustes

from relocus.core.base.threads import simd_kernel
from relocus.core.fit.geometry import principal_rotation
from relocus.core.fit.lbfgs import minimize
from relocus.core.fit.nucleus.radial import even_radii
from relocus.core.fit.nucleus.targets import EXPONENT, FREE_EXPONENT, packed, target_distances
from relocus.core.fit.stress import pair_stress
from relocus.core.model.nucleus import Arrangements
from relocus.core.normalize.nucleus.equalize import Equalized

# Each of these is relative to the weight of all of a locus's pairs.
RADIAL_WEIGHT = 8.0
CROWDING = 0.13  # per unit of spacing
SIMILARITY = 0.3
# Loci push each other away within so many times their spacing at an even density.
OWN_REACH = 1.1
OTHER_REACH = 1.7  # on two chromosomes, which keeps territories apart
FREE_REACH = 0.8  # where the lamina rule fails: centromeres cluster, and arms intermingle
_COARSE_LOCI = 300
_ENVELOPE = 1 - 1e-6  # so that no rounding takes a locus outside
_SLOPE = 2e-3
_EVALUATIONS = 1000


class Targets(NamedTuple):
    """The packed ``distances`` of all pairs of loci, and each locus's ``radial`` position.

    Without those, the loci are only kept within the envelope.
    """

    distances: np.ndarray
    radial: np.ndarray | None


class Fit(NamedTuple):
    """The (K, n, 3) ``coordinates`` of one arrangement."""

    coordinates: np.ndarray
    stress: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Arranging:
    """All that a fit needs. Called with a start's number, it gives that `Fit`, on any machine.

    The chromosomes find their places on a few ``coarse`` loci of the mean map, and fold on all of
    it. Each condition then departs from that structure, to which it stays tied.
    """

    chromosomes: np.ndarray
    coarse_loci: np.ndarray
    coarse: Targets
    mean: Targets
    conditions: tuple[Targets, ...]
    seed: int

    @classmethod
    def of(cls, maps: Equalized, pools: np.ndarray, radial: np.ndarray | None, seed: int) -> Self:
        bins = maps.bins
        step = max(1, len(bins) // _COARSE_LOCI)
        coarse_loci = np.concatenate(
            [
                np.unique([*range(each.start, each.stop, step), each.stop - 1])
                for each in bins.chains
            ]
        )
        exponent = FREE_EXPONENT if radial is None else EXPONENT
        distances = target_distances(maps, pools.sum(axis=0), exponent)
        centre = None if radial is None else radial.mean(axis=0)
        mean = Targets(packed(distances), centre)
        coarse = Targets(
            packed(distances, coarse_loci), None if centre is None else centre[coarse_loci]
        )
        conditions = tuple(
            Targets(
                packed(target_distances(maps, pool, exponent)),
                None if radial is None else radial[k],
            )
            for k, pool in enumerate(pools)
            if len(pools) > 1
        )
        return cls(bins.region_ids, coarse_loci, coarse, mean, conditions, seed)

    def __call__(self, start: int) -> Fit:
        rng = np.random.default_rng([self.seed, start])
        chromosomes = self.chromosomes[self.coarse_loci]
        centres = rng.normal(0, 0.4, (chromosomes.max() + 1, 3))
        points = centres[chromosomes] + rng.normal(0, 0.1, (len(chromosomes), 3))
        # Held to their radii from the start, chromosomes could not pass each other.
        for radial_weight in 0, RADIAL_WEIGHT / 8:
            points = _relaxed(
                points - points.mean(axis=0), self.coarse, chromosomes, radial_weight
            )[0]
        loci = np.arange(len(self.chromosomes))
        points = np.column_stack([np.interp(loci, self.coarse_loci, axis) for axis in points.T])
        points += rng.normal(0, 0.01, points.shape)
        mean = _relaxed(points, self.mean, self.chromosomes, RADIAL_WEIGHT)
        own = [
            _relaxed(mean[0], each, self.chromosomes, RADIAL_WEIGHT, SIMILARITY)
            for each in self.conditions
        ]
        coordinates, stress, converged = map(np.array, zip(*(own or [mean]), strict=True))
        lengths = np.linalg.norm(coordinates, axis=-1, keepdims=True)
        # Stress alone leaves the centre hollow, so free loci slide along their radii to fill it.
        wanted = even_radii(lengths, lengths) if self.mean.radial is None else lengths
        coordinates *= wanted.clip(max=_ENVELOPE) / lengths
        return Fit(coordinates, float(stress.mean()), bool(converged.all()))


def arrangements_of(fits: Sequence[Fit]) -> Arrangements:
    """Sort the fits from the best, turn that to its principal axes, and lay the others over it."""
    coordinates, stress, converged = map(
        np.array, zip(*sorted(fits, key=lambda fit: fit.stress), strict=True)
    )
    means = coordinates.mean(axis=1, dtype=float)
    first = means[0] @ principal_rotation(means[0])
    turns = np.array([orthogonal_procrustes(each, first)[0] for each in means])
    return Arrangements((coordinates @ turns[:, np.newaxis]).astype(np.float32), stress, converged)


def _relaxed(
    start: np.ndarray,
    targets: Targets,
    chromosomes: np.ndarray,
    radial_weight: float,
    similarity: float = 0.0,
) -> tuple[np.ndarray, float, bool]:
    """Minimize from the (n, 3) ``start``, to which a ``similarity`` ties each locus."""
    n = len(start)
    # Near pairs have many reads and one distance. Far ones differ from cell to cell.
    weights = 1 / np.square(targets.distances.clip(min=0.01))
    weights[n * (n - 1) // 2 :] = 0
    weights *= np.float32(n / 2 / weights.sum(dtype=float))
    spacing = np.cbrt(4 / 3 * np.pi / n)
    anchors = np.ascontiguousarray(start.T, np.float32)
    radial = None if targets.radial is None else targets.radial.astype(np.float32)
    reaches = (FREE_REACH, FREE_REACH) if radial is None else (OWN_REACH, OTHER_REACH)
    firsts = np.searchsorted(chromosomes, chromosomes)

    def objective(
        points: np.ndarray, active: np.ndarray, values: np.ndarray, out: np.ndarray
    ) -> None:
        shape = 1, 1, 3, n
        pair_stress(
            points.reshape(shape),
            0,
            targets.distances,
            weights,
            active,
            values[np.newaxis],
            out.reshape(shape),
        )
        places, gradient = points.reshape(3, n), out.reshape(3, n)
        values += _crowding(places, firsts, spacing, reaches, gradient)
        lengths = np.sqrt(np.square(places).sum(axis=0)) + 1e-9
        off = (lengths - 1).clip(min=0) if radial is None else lengths - radial
        away = places - anchors
        values += radial_weight * np.square(off).sum() + similarity * np.square(away).sum()
        gradient += 2 * radial_weight * off / lengths * places + 2 * similarity * away

    found = minimize(
        objective,
        anchors.reshape(1, -1),
        curvature=2 + 2 * radial_weight,
        slope=_SLOPE,
        limit=_EVALUATIONS,
    )
    return found.points.reshape(3, n).T, float(found.values[0] / n), bool(found.slopes[0] <= _SLOPE)


@simd_kernel
def _crowding(
    places: np.ndarray,
    firsts: np.ndarray,
    spacing: float,
    reaches: tuple[float, float],
    gradient: np.ndarray,
) -> float:
    """Give the energy of loci that overlap, and add to its ``gradient``.

    ``firsts`` has the first locus of each one's chromosome. The ``reaches`` are those on it
    and on the others.
    """
    x, y, z = places[0], places[1], places[2]
    gx, gy, gz = gradient[0], gradient[1], gradient[2]
    strength = np.float32(CROWDING * spacing)
    total = 0.0
    for i in range(len(x)):
        xi, yi, zi = x[i], y[i], z[i]
        energy = sx = sy = sz = np.float32(0)
        for begin, end, reach in ((firsts[i], i, reaches[0]), (0, firsts[i], reaches[1])):
            inverse = np.float32(1 / (reach * spacing) ** 2)
            for j in range(np.uint64(begin), np.uint64(end)):
                dx, dy, dz = xi - x[j], yi - y[j], zi - z[j]
                overlap = max(
                    np.float32(0), np.float32(1) - (dx * dx + dy * dy + dz * dz) * inverse
                )
                energy += overlap * overlap
                push = np.float32(4) * strength * inverse * overlap
                sx += push * dx
                sy += push * dy
                sz += push * dz
                gx[j] += push * dx
                gy[j] += push * dy
                gz[j] += push * dz
        gx[i] -= sx
        gy[i] -= sy
        gz[i] -= sz
        total += float(strength * energy)
    return total
