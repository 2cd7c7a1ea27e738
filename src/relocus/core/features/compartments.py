"""A and B compartments: their scores, their sign, and the 3D axis that they lie along."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from relocus.core.base.correlation import correlation, ranks
from relocus.core.base.errors import InputError
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.balance import (
    IGNORED_DIAGONALS,
    coverage_weights,
    expected_contacts,
    separations,
)

_COMPONENTS = 3
_SPARE = 9
_POWER_STEPS = 6
# base pairs of gap; share of the loci
_CENTROMERE = 1_000_000
_SHORTEST_ARM = 0.05
_CLIP = 0.999
_MERE_STEP = 0.85
_LEAST_EVIDENCE = 0.1  # a track's correlation with the scores
_SWITCH = 0.5  # the least change of score, so that a locus near 0 does not switch by chance


@dataclass(frozen=True, eq=False)
class Compartments:
    """``scores`` (2, n) have a root mean square of 1 in each condition.

    With a ``track``, positive is where that is high (A), and ``correlation`` is its agreement with
    each condition. Without, the sign is the same in both conditions but arbitrary.
    """

    scores: np.ndarray
    track: str = ""
    correlation: tuple[float, ...] = ()

    @property
    def change(self) -> np.ndarray:
        return self.scores[1] - self.scores[0]

    def kind(self, loci: np.ndarray) -> str:
        """ "switching" if at least half of ``loci`` changed compartment, or else "within"."""
        switched = (self.scores.prod(axis=0) < 0) & (np.abs(self.change) >= _SWITCH)
        return "switching" if switched[loci].mean() >= 0.5 else "within"

    def oriented(self, values: np.ndarray, name: str) -> "Compartments":
        """Signed to agree with a track that is high in A, and with each other."""
        known = np.isfinite(values)
        a, b = (correlation(ranks(values[known]), each[known]) for each in self.scores)
        if max(abs(a), abs(b)) < _LEAST_EVIDENCE:
            raise InputError(
                f"{name} does not follow the compartments (r = {a:.2f}, {b:.2f}), so it cannot "
                "tell A from B. Give GC content, genes or an active mark."
            )
        mutual = correlation(*self.scores)
        signs = max(product((1, -1), repeat=2), key=lambda s: s[0] * (a + s[1] * mutual) + s[1] * b)
        scores = self.scores * np.array(signs)[:, np.newaxis]
        return replace(self, scores=scores, track=name, correlation=(signs[0] * a, signs[1] * b))

    def sign_finding(self) -> str:
        if not self.track:
            return "The compartments' sign is arbitrary: a GC, gene or activity track orients it."
        a, b = self.correlation
        return f"Compartment A is positive, as oriented by {self.track} (r = {a:.2f}, {b:.2f})."


def compartments_of(contacts: Contacts) -> Compartments:
    """`find_compartments`, with a score of its own for each locus of a block."""
    maps = contacts.matrices()
    found = find_compartments(maps, contacts.bins, contacts.resolution)
    if contacts.loci is None:
        return found
    separation = separations(contacts.bins)
    runs = contacts.loci.runs
    scores = found.scores[:, contacts.loci.block]
    for side, (matrix, of_blocks) in enumerate(zip(maps, found.scores, strict=True)):
        weights, decay = expected_contacts(matrix, separation, smooth=True, balance="coverage")
        per_read = (separation >= IGNORED_DIAGONALS) * weights / decay[separation]
        # The mean score of what a row touches, by observed over expected, follows its own score.
        touched = (matrix * per_read) @ of_blocks / np.vecdot(matrix, per_read)
        slope = np.polyfit(touched, of_blocks, 1)[0]
        for block, run in enumerate(runs):
            enriched = contacts.rows(run)[side] * per_read[block]
            own = enriched @ of_blocks / (enriched.sum(axis=1) + 1e-30)
            scores[side, run] += slope * (own - touched[block])
    return Compartments(_standard(scores))


def _standard(scores: np.ndarray) -> np.ndarray:
    return scores / (np.sqrt(np.square(scores).mean(axis=1, keepdims=True)) + 1e-30)


def find_compartments(
    maps: Iterable[np.ndarray], bins: np.ndarray, resolution: int
) -> Compartments:
    """The leading component of each map's correlation matrix of observed over expected contacts.

    Where two components are nearly as strong, noise could pick one in A and the other in B, and
    half of the chromosome would seem to switch. So each map's components are weighed by their
    strength and by their part in what leads in both maps. A clear leader takes all the weight.
    """
    both = [_components(matrix, bins, resolution) for matrix in maps]
    leading = np.linalg.svd(
        np.vstack([w[:, None] ** 0.5 * v for v, w in both]), full_matrices=False
    )[2][0]
    scores = np.array([(weights**2 * (vectors @ leading)) @ vectors for vectors, weights in both])
    scores = _standard(scores)
    return Compartments(scores * np.copysign(1, np.sum(scores.mean(axis=0) ** 3)))


def _components(
    matrix: np.ndarray, bins: np.ndarray, resolution: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first components as rows, and their strengths as a share of the greatest.

    Each arm, and the block between them, has its own expected contacts. A component that only
    tells one arm from the other, or the middle from the ends, has no strength.
    """
    vectors, strengths = _eigenvectors(matrix, bins, second_arm(bins, resolution))
    steps = _steps(vectors[0])
    if steps.max() > _MERE_STEP:  # a centromere that left no gap
        arm = (np.arange(len(bins)) > steps.argmax()).astype(np.int32)
        vectors, strengths = _eigenvectors(matrix, bins, arm)
    plaid = strengths * [_patchiness(vector) for vector in vectors]
    return vectors, plaid / max(plaid.max(), 1e-30)


def _eigenvectors(
    matrix: np.ndarray, bins: np.ndarray, arm: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    separation = separations(bins)
    weights = coverage_weights(matrix, separation)
    balanced = matrix * np.outer(weights, weights)
    band = 3 * separation + arm[:, None] + arm
    mean = np.bincount(band.ravel(), balanced.ravel()) / np.bincount(band.ravel()).clip(1)
    counted = (separation >= IGNORED_DIAGONALS) & (mean[band] > 0)
    rows = np.divide(balanced, mean[band], out=np.ones(matrix.shape, np.float32), where=counted)
    rows = rows.clip(max=np.quantile(rows[:: 1 + len(rows) // 300], _CLIP))
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12
    # Subspace iteration on rows @ rows.T, which is the correlation matrix, without forming it.
    basis = np.random.default_rng(0).normal(size=(len(rows), _COMPONENTS + _SPARE))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(rows @ (rows.T @ basis.astype(np.float32))).Q
    turn, strengths, _ = np.linalg.svd(basis.T @ rows, full_matrices=False)
    return (basis @ turn[:, :_COMPONENTS]).T.astype(float), strengths[:_COMPONENTS] ** 2


def second_arm(bins: np.ndarray, resolution: int) -> np.ndarray:
    """1 beyond the widest gap, if that could be a centromere; 0 elsewhere."""
    n = len(bins)
    least = max(3, int(_SHORTEST_ARM * len(bins)))
    gaps = np.diff(bins)[least - 1 : n - least] - 1
    wide = gaps.max() * resolution >= _CENTROMERE
    return (np.arange(n) >= (least + gaps.argmax() if wide else n)).astype(np.int32)


def _steps(vector: np.ndarray) -> np.ndarray:
    """The share of a unit ``vector`` that a step after each locus would explain."""
    n = len(vector)
    before = np.arange(1, len(vector))
    return np.cumsum(vector - vector.mean())[:-1] ** 2 * n / (before * (n - before))


def _patchiness(vector: np.ndarray) -> float:
    """The share of a unit ``vector`` that neither one step nor one parabola explains."""
    centred = vector - vector.mean()
    parabolas = np.vander(np.linspace(-1, 1, len(vector)), 3)
    curve = np.square(np.linalg.qr(parabolas).Q.T @ centred).sum()
    return max(0, centred @ centred - max(_steps(vector).max(), curve))


def compartment_axis(coordinates: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The unit direction in which the scores of a (2, n, 3) pair rise, by linear SVR."""
    from sklearn.svm import LinearSVR  # slow to load

    model = LinearSVR(dual=True, tol=1e-3, max_iter=100_000, random_state=0)
    slope = model.fit(coordinates.reshape(-1, 3), scores.ravel()).coef_
    return slope / np.linalg.norm(slope) if slope.any() else np.eye(3)[0]
