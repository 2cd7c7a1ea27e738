"""How loci that were placed against blocks answer a small difference between their maps.

The force on a locus is that on its block, plus its own within the block. The blocks answer the
first together, and each locus answers the second alone.
"""

import numpy as np

from relocus.core.base.progress import Progress
from relocus.core.base.threads import in_parallel
from relocus.core.fit.geometry import signed_axes
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.distances import Distances
from relocus.core.normalize.within_blocks import Residuals, within_block_residuals
from relocus.core.stats.linear_response import NEAREST, LinearResponse, ties
from relocus.core.stats.read_noise import Streams
from relocus.core.stats.surrogates import batches


class BlockResponse:
    """The response of the loci at ``points``, given that of their ``blocks``."""

    def __init__(
        self,
        contacts: Contacts,
        points: np.ndarray,
        blocks: LinearResponse,
        distances: Distances,
        *,
        similarity: np.ndarray,
        progress: Progress,
    ) -> None:
        assert contacts.blocks is not None
        self._blocks = blocks
        self._runs = contacts.blocks.runs
        self._block = contacts.blocks.of_locus
        self._anchors = np.ascontiguousarray(blocks.points.T, np.float32)
        self._points = points.astype(np.float32)
        slopes = distances.slopes()

        def measure(block: int) -> tuple[np.ndarray, ...]:
            a, b = contacts.rows(self._runs[block])
            own = within_block_residuals(a, b, block, slopes)
            weights = distances.weights_of(block)
            usual = distances.targets[:, block].mean(axis=0).astype(np.float32)
            units, lengths = self._towards(self._points[self._runs[block]])
            return (
                _curvature(units, lengths, usual + own.shared, weights),
                _curvature(*self._towards(self._anchors.T[[block]]), usual, weights),
                _force_covariance(units, own, weights),
            )

        measured = in_parallel(measure, range(len(self._runs)), progress, "Measuring each locus")
        own, whole, covariance = map(np.concatenate, zip(*measured, strict=True))
        softness = np.linalg.inv(_stiffness(own, ties(similarity, len(whole))))
        whole = _stiffness(whole, ties(contacts.by_block(similarity), len(whole)))
        self._following = (softness @ whole[self._block]).astype(np.float32)
        self._compliance = (softness * (2 / blocks.radius)).astype(np.float32)
        self._spread = _square_root(covariance).astype(np.float32)
        # Under these weights, counting noise within a block leaves the block's own force alone.
        self._trust = 1 / (np.linalg.norm(self._spread, axis=(1, 2), keepdims=True) + 1e-12)

    def _towards(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the (points, 3, blocks) unit vectors from every block, and the distances."""
        apart = points[:, :, np.newaxis] - self._anchors
        lengths = np.sqrt(np.square(apart).sum(axis=1) + np.float32(1e-12))
        return apart / lengths[:, np.newaxis], lengths

    def _summed(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, [run.start for run in self._runs])

    def force(
        self, distances: Distances, contacts: Contacts, pools: np.ndarray | None
    ) -> np.ndarray:
        """Give the (loci, 3) force between the conditions or ``pools`` that gave ``distances``."""
        slopes = distances.slopes()

        def within(block: int) -> np.ndarray:
            a, b = contacts.rows(self._runs[block], pools)
            own = within_block_residuals(a, b, block, slopes)
            pull = distances.weights_of(block) * own.difference
            return np.vecdot(self._towards(self._points[self._runs[block]])[0], pull[:, np.newaxis])

        own = np.concatenate(in_parallel(within, range(len(self._runs))))
        return self._blocks.force(distances)[self._block] + own

    def counting_forces(self, on_blocks: np.ndarray, streams: Streams) -> np.ndarray:
        """Add each locus's own force. That sums its reads over all blocks, so it is Gaussian."""
        sizes = np.bincount(self._block).astype(np.float32)[self._block, np.newaxis, np.newaxis]
        # Residuals sum to nothing in a block; taking out their mean must not shrink them.
        spread = self._spread * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        # Drawn along the structure's own axes, so that turning it turns the draws with it.
        spread = spread @ signed_axes(self._points).astype(np.float32)
        forces = on_blocks[:, self._block]
        done = 0
        for count, rng in streams:
            for batch in batches(forces[done : done + count]):
                own = rng.standard_normal((*batch.shape[1:], len(batch)), np.float32)
                own -= self._summed(own)[self._block] / sizes
                batch += (spread @ own).transpose(2, 0, 1)
            done += count
        return forces

    def displacements(self, forces: np.ndarray) -> np.ndarray:
        def mean(batch: np.ndarray) -> np.ndarray:
            summed = self._summed(self._trust * batch.transpose(1, 2, 0))
            return (summed / self._summed(self._trust)).transpose(2, 0, 1)

        on_blocks = np.concatenate(list(map(mean, batches(forces))))
        moves = np.empty(forces.shape, np.float32)
        stages = moves, forces, on_blocks, self._blocks.displacements(on_blocks)
        for out, force, shared, moved in zip(*map(batches, stages), strict=True):
            out[:] = _transform(self._following, moved[:, self._block])
            out += _transform(self._compliance, force - shared[:, self._block])
        return moves


def _curvature(
    units: np.ndarray, lengths: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Give the (points, 3, 3) second derivatives of each point's stress."""
    stretch = weights * targets / np.maximum(lengths, NEAREST)
    slack = (weights - stretch).sum(axis=1)[:, np.newaxis, np.newaxis]
    return 2 * (units * stretch[:, np.newaxis] @ units.mT + slack * np.eye(3))


def _stiffness(curvature: np.ndarray, tie: np.ndarray) -> np.ndarray:
    # Midway between two far places a locus may lie on a ridge; the tie holds it at the least.
    values, axes = np.linalg.eigh(curvature)
    return axes * (values.clip(min=0) + tie[:, np.newaxis])[:, np.newaxis] @ axes.mT


def _force_covariance(units: np.ndarray, own: Residuals, weights: np.ndarray) -> np.ndarray:
    """Give the covariance under counting noise, less what each locus's coverage term takes up."""
    pulls = units * (weights * own.sensitivity)[:, np.newaxis]
    weighted = pulls * own.variance[:, np.newaxis]
    absorbed = weighted.sum(axis=2, keepdims=True)
    information = own.variance.sum(axis=1)[:, np.newaxis, np.newaxis] + 1e-9
    return (weighted @ pulls.mT - absorbed @ absorbed.mT / information).astype(float)


def _square_root(covariances: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariances)
    spread = np.sqrt(np.maximum(variances, 1e-6 * variances.max()))
    return axes * spread[:, np.newaxis] @ axes.transpose(0, 2, 1)


def _transform(matrices: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Apply each locus's (3, 3) matrix in every field."""
    return (matrices @ fields.transpose(1, 2, 0)).transpose(2, 0, 1)
