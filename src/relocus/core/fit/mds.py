"""Scale several matrices jointly, as multiMDS does (Rieber and Mahony 2019, Nat Commun 10:4189)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import in_parallel, thread_pool
from relocus.core.fit.geometry import superpose
from relocus.core.fit.lbfgs import Minima, minimize
from relocus.core.fit.stress import add_coupling, lift, pack, pair_stress
from relocus.core.fit.ties import ties_among
from relocus.core.model.structures import Convergence
from relocus.core.settings import SEED, Reconstruction
from relocus.core.settings.keywords import takes_options

ANCHORS = 128  # loci among which the random starts compete; 64 miss real basins
_GROWTH = 3
# gradient per locus: about the distance left to go
_COARSE_SLOPE = 1e-3
CONVERGED_SLOPE = 1e-4
_EVALUATIONS = 1000
_CYCLE = 10  # evaluations between Procrustes alignments, when those are asked for
_PAIRS_WORTH_A_THREAD = 200_000


@dataclass(frozen=True, eq=False)
class JointFit:
    """A fit holds aligned structures, ``coordinates`` (K, n, 3), in the distances' units."""

    coordinates: np.ndarray
    convergence: Convergence
    seed: int

    @property
    def stress(self) -> float:
        return self.convergence.stress

    @property
    def converged(self) -> bool:
        return self.convergence.converged

    @property
    def relocalization(self) -> np.ndarray:
        """How far each locus lies in the last structure from its place in the first."""
        return np.linalg.norm(self.coordinates[0] - self.coordinates[-1], axis=1)


@takes_options()
def joint_mds(
    d_a: ArrayLike,
    d_b: ArrayLike,
    similarity: float | ArrayLike = Reconstruction.similarity,
    *,
    weights: ArrayLike | None = None,
    align_cycles: bool = False,
    starts: int = 32,
    start: np.ndarray | None = None,
    tolerance: float = CONVERGED_SLOPE,
    seed: int = SEED,
    progress: Progress = silent,
) -> JointFit:
    """Embed two distance matrices in 3D together.

    Minimizes ``sum w (|x_i - x_j| - a_ij)^2 + sum w (|y_i - y_j| - b_ij)^2`` over pairs, plus
    ``n * sum s_i |x_i - y_i|^2``. Random starts compete on a subset of the loci, and the best are
    refined on ever more of them.

    Parameters
    ----------
    d_a, d_b
        Symmetric (n, n) distances.
    similarity
        The weight s: one value, or one per locus. At 0 the structures are fitted independently
        and then superposed.
    weights
        Precision weights w, (n, n), for both matrices. Give them a mean of 1 to keep the meaning
        of ``similarity``.
    align_cycles
        Superpose the structures between cycles of updates.
    start
        Coordinates (2, n, 3) to refine, in place of the random starts.
    tolerance
        Stop once the gradient per locus is this small, in mean distances.
    """
    return fit_jointly(
        [d_a, d_b],
        similarity,
        weights=weights,
        align_cycles=align_cycles,
        starts=starts,
        start=start,
        tolerance=tolerance,
        seed=seed,
        progress=progress,
    )


def fit_jointly(
    distances: Sequence[ArrayLike] | np.ndarray,
    similarity: float | ArrayLike = Reconstruction.similarity,
    *,
    ties: np.ndarray | None = None,
    weights: ArrayLike | None = None,
    align_cycles: bool = False,
    starts: int = 32,
    start: np.ndarray | None = None,
    tolerance: float = CONVERGED_SLOPE,
    seed: int = SEED,
    progress: Progress = silent,
) -> JointFit:
    """Do as `joint_mds` does, for any number of matrices. ``ties`` come from `ties_among`."""
    problem = _Problem.checked(
        distances,
        ties_among(len(distances)) if ties is None else ties,
        similarity=similarity,
        weights=weights,
        tolerance=tolerance,
    )
    if problem.similarity.any():
        return problem.solve(
            starts=starts, start=start, align=align_cycles, seed=seed, progress=progress
        )
    fits = [
        replace(problem, distances=(own,), ties=ties_among(1)).solve(
            starts=starts,
            start=None if start is None else start[[side]],
            align=False,
            seed=seed,
            progress=portion(progress, side / len(distances), (side + 1) / len(distances)),
        )
        for side, own in enumerate(problem.distances)
    ]
    convergence = Convergence(
        converged=all(fit.converged for fit in fits),
        stress=sum(fit.stress for fit in fits),
        slope=max(fit.convergence.slope for fit in fits),
        evaluations=sum(fit.convergence.evaluations for fit in fits),
    )
    first, *others = (fit.coordinates[0] for fit in fits)
    aligned = np.stack([first, *(superpose(other, first) for other in others)])
    return JointFit(aligned, convergence, seed)


@dataclass(frozen=True)
class _Problem:
    distances: tuple[np.ndarray, ...]
    ties: np.ndarray
    similarity: np.ndarray
    weights: np.ndarray | None
    unit: float  # about the mean distance; float32 tolerances are relative to it
    tolerance: float

    @classmethod
    def checked(
        cls,
        distances: Sequence[ArrayLike] | np.ndarray,
        ties: np.ndarray,
        similarity: ArrayLike,
        weights: ArrayLike | None,
        tolerance: float,
    ) -> _Problem:
        matrices = tuple(np.ascontiguousarray(matrix, float) for matrix in distances)
        w = None if weights is None else np.ascontiguousarray(weights, float)
        n = len(matrices[0])
        if n < 2 or any(each is not None and each.shape != (n, n) for each in (*matrices, w)):
            shapes = ", ".join(str(matrix.shape) for matrix in matrices)
            raise InputError(f"Distances and weights must be square and of one size; got {shapes}.")
        per_locus = np.asarray(similarity, float)
        if per_locus.shape not in ((), (n,)) or not np.all((per_locus >= 0) & (per_locus < np.inf)):
            raise InputError(f"The similarity must be one value or {n}, finite and not negative.")
        unit = float(np.mean([np.abs(matrix[-1, :-1]).mean() for matrix in matrices]))
        return cls(
            distances=matrices,
            ties=ties,
            similarity=np.broadcast_to(per_locus, n),
            weights=w,
            unit=unit or 1.0,
            tolerance=tolerance,
        )

    def solve(
        self, *, starts: int, start: np.ndarray | None, align: bool, seed: int, progress: Progress
    ) -> JointFit:
        n = len(self.similarity)
        if start is None:
            sizes = _level_sizes(n)
            shapes = np.random.default_rng(seed).normal(0, 0.3, (starts, 1, 3, sizes[0]))
            # All sides start alike, so their order does not change the result.
            sets = np.repeat(shapes, len(self.distances), axis=1)
        else:
            sizes = [n]
            sets = start.transpose(0, 2, 1)[np.newaxis] / self.unit
        levels = [np.linspace(0, n - 1, size).round().astype(np.int64) for size in sizes]
        for depth, loci in enumerate(levels):
            final = len(loci) == n
            step = portion(progress, depth / len(levels), (depth + 1) / len(levels))
            minima = self._descend(loci, sets, final=final, align=align, progress=step)
            sets = minima.points.reshape(sets.shape)
            if not final:
                finer = levels[depth + 1]
                most = max(1, starts // 4 ** (depth + 1))
                kept = _contenders(minima.values, n=len(loci), most=most)
                sets = lift(sets[kept], self._mean_distances, loci, finer, 1 / self.unit)
        best = np.argmin(minima.values)
        slope = float(minima.slopes[best]) / n
        coordinates = sets[best].transpose(0, 2, 1).astype(float) * self.unit
        convergence = Convergence(
            converged=slope <= max(self.tolerance, CONVERGED_SLOPE),
            stress=float(minima.values[best]) * self.unit**2,
            slope=slope,
            evaluations=minima.evaluations,
        )
        return JointFit(coordinates - coordinates.mean(axis=(0, 1)), convergence, seed)

    @cached_property
    def _mean_distances(self) -> np.ndarray:
        return np.mean(self.distances, axis=0)

    def _descend(
        self, loci: np.ndarray, sets: np.ndarray, *, final: bool, align: bool, progress: Progress
    ) -> Minima:
        n = len(loci)
        shape = sets.shape
        targets = in_parallel(lambda each: _packed(each, loci, 1 / self.unit), self.distances)
        weights = None if self.weights is None else _packed(self.weights, loci, 1.0)
        coupling = (n * self.similarity[loci]).astype(np.float32)
        stress = np.zeros((len(targets), len(sets)))

        def objective(
            points: np.ndarray, active: np.ndarray, values: np.ndarray, gradients: np.ndarray
        ) -> None:
            progress(0, "Fitting the structures")
            points = points.reshape(shape)
            gradients = gradients.reshape(shape)

            def fill_stress(side: int) -> None:
                pair_stress(points, side, targets[side], weights, active, stress, gradients)

            if np.count_nonzero(active) * n * n / 2 > _PAIRS_WORTH_A_THREAD:
                others = thread_pool().map(fill_stress, range(1, len(targets)))
                fill_stress(0)
                list(others)
            else:
                for side in range(len(targets)):
                    fill_stress(side)
            add_coupling(points, coupling, self.ties, active, stress, values, gradients)

        slope = (self.tolerance if final else _COARSE_SLOPE) * n
        spent = 0
        while True:
            limit = _CYCLE if align and spent < _EVALUATIONS // 10 else _EVALUATIONS
            flat = sets.reshape(len(sets), -1)
            minima = minimize(objective, flat, curvature=n, slope=slope, limit=limit)
            spent += minima.evaluations
            if limit == _EVALUATIONS or minima.evaluations < limit:
                return minima._replace(evaluations=spent)
            sets = minima.points.reshape(shape)
            for first, *others in sets:
                for other in others:
                    other[:] = superpose(other.T, first.T).T


def _packed(matrix: np.ndarray, loci: np.ndarray, scale: float) -> np.ndarray:
    packed = pack(matrix, loci, scale)
    if not 0 <= packed.min() <= packed.max() < np.inf:
        raise InputError("Distances and weights must be finite and not negative.")
    return packed


def _level_sizes(n: int) -> list[int]:
    sizes = [ANCHORS]
    while sizes[-1] * 1.5 < n:
        sizes.append(sizes[-1] * _GROWTH)
    return [*sizes[:-1], n]


def _contenders(stress: np.ndarray, n: int, most: int) -> np.ndarray:
    """Pick the distinct minima that could still win: the ranking on few loci is noisy."""
    order = np.argsort(stress, kind="stable")
    excess = stress[order] / max(stress[order[0]], 1e-12) - 1
    distinct = np.diff(excess, prepend=-1) > 1e-4
    return order[distinct & (excess < 10 / n)][:most]
