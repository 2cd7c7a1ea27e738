"""Place each locus against the fitted structures of the blocks."""

from dataclasses import replace

import numpy as np

from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_parallel
from relocus.core.fit.lbfgs import Minima, minimize
from relocus.core.fit.mds import CONVERGED_SLOPE, JointFit
from relocus.core.fit.stress import anchored_stress
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.distances import Distances
from relocus.core.normalize.within_blocks import within_block_residuals

_EVALUATIONS = 200


def place(
    contacts: Contacts,
    blocks: JointFit,
    distances: Distances,
    normalized: Distances,
    similarity: np.ndarray,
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

    def place_block(block: int) -> Minima:
        run = runs[block]
        a, b = contacts.rows(run)
        own = within_block_residuals(a, b, block, normalized)
        targets = np.empty((2, *own.shared.shape), np.float32)
        targets[0] = own.shared + own.difference / 2 + distances.a[block].astype(np.float32)
        targets[1] = own.shared - own.difference / 2 + distances.b[block].astype(np.float32)
        problem = anchors, targets, distances.weights_of(block), coupling[run]
        return minimize(
            lambda *state: anchored_stress(*problem, *state),
            np.tile(anchors[:, :, block].ravel(), (len(own.shared), 1)),
            curvature=count,
            slope=CONVERGED_SLOPE / 10 * count,
            limit=_EVALUATIONS,
        )

    placed = in_parallel(place_block, range(count), progress, "Placing the loci")
    points = np.concatenate([each.points for each in placed]).reshape(-1, 2, 3).swapaxes(0, 1)
    slopes = np.concatenate([each.slopes for each in placed]) / count
    slope = max(blocks.convergence.slope, float(np.sqrt(np.square(slopes).mean())))
    ending = replace(blocks.convergence, converged=slope <= CONVERGED_SLOPE, slope=slope)
    return JointFit(points - points.mean(axis=(0, 1), dtype=float), ending, blocks.seed)
