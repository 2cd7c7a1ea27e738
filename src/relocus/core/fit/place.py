"""Place each locus against the fitted structures of the blocks."""

from dataclasses import replace

import numpy as np

from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_parallel
from relocus.core.fit.lbfgs import Minima, minimize
from relocus.core.fit.mds import CONVERGED_SLOPE, JointFit
from relocus.core.fit.stress import anchored_stress
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.distances import Distances, Slopes
from relocus.core.normalize.within_blocks import within_block_residuals

_EVALUATIONS = 200


def place(
    contacts: Contacts,
    blocks: JointFit,
    distances: Distances,
    normalized: Distances,
    *,
    similarity: np.ndarray,
    ties: np.ndarray,
    progress: Progress,
) -> JointFit:
    """Minimize each locus's own part of the joint stress, with the blocks for the other loci.

    ``blocks`` was fitted to ``distances``. Residuals are measured on ``normalized`` ones, which
    are equalized and smoothed. ``similarity`` has a weight for each locus.
    """
    assert contacts.blocks is not None
    anchors = np.ascontiguousarray(blocks.coordinates.transpose(0, 2, 1), np.float32)
    runs = contacts.blocks.runs
    count = len(contacts.bins)
    coupling = (count * similarity).astype(np.float32)
    slopes_of = {pair: normalized.slopes(pair) for pair in normalized.equalized.models}

    def place_block(block: int) -> Minima:
        run = runs[block]
        targets = _residuals(contacts.rows(run), block, slopes_of)
        targets += distances.targets[:, block, np.newaxis].astype(np.float32)
        problem = anchors, targets, distances.weights_of(block), coupling[run], ties
        return minimize(
            lambda *state: anchored_stress(*problem, *state),
            np.tile(anchors[:, :, block].ravel(), (targets.shape[1], 1)),
            curvature=count,
            slope=CONVERGED_SLOPE / 10 * count,
            limit=_EVALUATIONS,
        )

    placed = in_parallel(place_block, range(count), progress, "Placing the loci")
    points = (
        np.concatenate([each.points for each in placed]).reshape(-1, len(ties), 3).swapaxes(0, 1)
    )
    slopes = np.concatenate([each.slopes for each in placed]) / count
    slope = max(blocks.convergence.slope, float(np.sqrt(np.square(slopes).mean())))
    ending = replace(blocks.convergence, converged=slope <= CONVERGED_SLOPE, slope=slope)
    return JointFit(points - points.mean(axis=(0, 1), dtype=float), ending, blocks.seed)


def _residuals(
    rows: list[np.ndarray], block: int, slopes_of: dict[tuple[int, int], Slopes]
) -> np.ndarray:
    """Give how each condition's targets for the loci of a block differ from the block's own."""
    in_pairs = {
        (a, b): within_block_residuals(rows[a], rows[b], block, slopes)
        for (a, b), slopes in slopes_of.items()
    }
    # The least of all deviations from the mean that give each pair its difference.
    each = np.eye(len(rows), dtype=np.float32)
    unmixing = np.linalg.pinv(np.array([each[a] - each[b] for a, b in in_pairs]))
    own = np.tensordot(unmixing, [pair.difference for pair in in_pairs.values()], 1)
    return own + np.mean([pair.shared for pair in in_pairs.values()], axis=0)
