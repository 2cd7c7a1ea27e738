"""Fit the structures to their `Distances` under the chosen settings."""

import numpy as np
from scipy.ndimage import uniform_filter

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.fit.mds import ANCHORS, JointFit, fit_jointly
from relocus.core.model.bins import Bins
from relocus.core.normalize.balance import sum_by_class
from relocus.core.normalize.distances import Distances
from relocus.core.settings import Reconstruction

# Near float32's limit. PRIM's path hangs on the order of the loci along each axis, so a looser
# fit would let the seed change the boxes.
_TOLERANCE = 1e-6


def embed(
    distances: Distances,
    bins: Bins,
    similarity: np.ndarray,
    settings: Reconstruction,
    seed: int,
    progress: Progress = silent,
    ties: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> JointFit:
    """Fit all the structures, or refine a ``start``. ``similarity`` has a weight for each locus."""
    if start is None and settings.smoothing and similarity.any():
        # Several folds often fit within 0.5% of each other, and counting noise would pick among
        # them. The fold is chosen on a blurred map, which deep and shallow libraries agree on.
        outline = _blurred(distances.targets.mean(axis=0), bins)
        fold = fit_jointly(
            [outline],
            weights=distances.weights,
            starts=settings.starts,
            tolerance=_TOLERANCE,
            seed=seed,
            progress=portion(progress, 0, 0.5),
        )
        start = np.repeat(fold.coordinates, len(distances.targets), axis=0)
    return fit_jointly(
        distances.targets,
        similarity,
        ties=ties,
        weights=distances.weights,
        align_cycles=settings.align_cycles,
        starts=settings.starts,
        start=start,
        tolerance=_TOLERANCE,
        seed=seed,
        progress=portion(progress, 0.5, 1),
    )


def _blurred(distances: np.ndarray, bins: Bins) -> np.ndarray:
    """Blur each distance's ratio to the mean at its separation, over about the anchors' spacing."""
    separation = bins.pixel_classes()
    pixels = np.maximum(np.bincount(separation.ravel()), 1)
    usual = (sum_by_class(distances, separation) / pixels)[separation]
    ratio = np.divide(distances, usual, out=np.ones_like(usual), where=usual > 0)
    width = 2 * int(len(bins) / ANCHORS * 6**0.5 / 2) + 1  # two boxes of this width have that sd
    return uniform_filter(uniform_filter(ratio, width), width) * usual
