"""Score the compartments, and find the 3D axis that they lie along."""

from collections.abc import Iterable

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Compartments
from relocus.core.model.bins import separations
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.balance import IGNORED_DIAGONALS, coverage_weights, expected_contacts

_COMPONENTS = 3
_SPARE = 9
_POWER_STEPS = 6
_CENTROMERE = 1_000_000  # base pairs of gap
_SHORTEST_ARM = 0.05  # share of the loci
_CLIP = 0.999
_MERE_STEP = 0.85
_REWEIGHTINGS = 50
_LEAST_ERROR = 1e-3


def compartments_of(contacts: Contacts) -> Compartments:
    """Score the compartments of each condition. In blocks, each locus gets a score of its own."""
    maps = contacts.matrices()
    found = find_compartments(maps, contacts.bins.numbers, contacts.bins.resolution)
    if contacts.blocks is None:
        return found
    separation = contacts.bins.pixel_classes()
    scores = found.scores[:, contacts.blocks.of_locus]
    for condition, (matrix, of_blocks) in enumerate(zip(maps, found.scores, strict=True)):
        weights, decay = expected_contacts(matrix, contacts.bins, smooth=True, balance="coverage")
        per_read = (separation >= IGNORED_DIAGONALS) * weights / decay[separation]
        # The mean score of what a row touches, by observed/expected, follows its own score.
        touched = (matrix * per_read) @ of_blocks / np.vecdot(matrix, per_read)
        slope = np.polyfit(touched, of_blocks, 1)[0]
        pool = contacts.design.pools[[condition]]
        for block, run in enumerate(contacts.blocks.runs):
            enriched = contacts.rows(run, pool)[0] * per_read[block]
            own = enriched @ of_blocks / (enriched.sum(axis=1) + 1e-30)
            scores[condition, run] += slope * (own - touched[block])
    return Compartments(_standard(scores, contacts.loci.widths))


def _standard(scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    mean_square = np.average(np.square(scores), axis=1, weights=weights, keepdims=True)
    return scores / (np.sqrt(mean_square) + 1e-30)


def find_compartments(
    maps: Iterable[np.ndarray], bins: np.ndarray, resolution: int
) -> Compartments:
    """Take the leading component of each map's correlation matrix of observed/expected.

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
    """Give the first components as rows, and their strengths as a share of the greatest.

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
    """Mark with 1 the bins beyond the widest gap, if that could be a centromere."""
    n = len(bins)
    least = max(3, int(_SHORTEST_ARM * len(bins)))
    gaps = np.diff(bins)[least - 1 : n - least] - 1
    wide = gaps.max() * resolution >= _CENTROMERE
    return (np.arange(n) >= (least + gaps.argmax() if wide else n)).astype(np.int32)


def _steps(vector: np.ndarray) -> np.ndarray:
    """Measure the share of a unit ``vector`` that a step after each locus would explain."""
    n = len(vector)
    before = np.arange(1, len(vector))
    return np.cumsum(vector - vector.mean())[:-1] ** 2 * n / (before * (n - before))


def _patchiness(vector: np.ndarray) -> float:
    """Measure the share of a unit ``vector`` that neither one step nor one parabola explains."""
    centred = vector - vector.mean()
    parabolas = np.vander(np.linspace(-1, 1, len(vector)), 3)
    curve = np.square(np.linalg.qr(parabolas).Q.T @ centred).sum()
    return max(0, centred @ centred - max(_steps(vector).max(), curve))


def compartment_axis(frame: Frame) -> np.ndarray:
    """Find the unit direction in which the compartment scores rise. A window has its chromosome's.

    This is a linear support vector regression with no margin: least absolute errors, with a unit
    ridge. Reweighted least squares solves it, so the answer turns exactly with the structures.
    """
    whole = frame.as_fitted
    if (compartments := whole.annotations.compartments) is None:
        raise InputError("Compartments come from contact maps, and this pair has none.")
    points = whole.structures.coordinates.reshape(-1, 3)
    terms = np.column_stack([points - points.mean(axis=0), np.ones(len(points))])
    scores = compartments.scores.ravel()
    errors = np.ones(len(scores))
    for _ in range(_REWEIGHTINGS):
        weighted = terms.T / errors
        fit = np.linalg.solve(weighted @ terms + np.eye(4), weighted @ scores)
        errors = np.abs(scores - terms @ fit).clip(min=_LEAST_ERROR)
    slope = fit[:3]
    return slope / np.linalg.norm(slope) if slope.any() else np.eye(3)[0]
