"""Making any number of maps equal in depth, coverage, P(s) and contrast.

Each map is set against the deepest one in a `DepthModel`. Log odds against one map add up, so the
same terms then relate any two of the maps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from relocus.core.base.progress import Progress, portion
from relocus.core.base.threads import in_parallel
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Margins
from relocus.core.normalize.balance import expected_contacts
from relocus.core.normalize.contrast import with_contrast
from relocus.core.normalize.depth_model import DepthModel, fit_depth_model
from relocus.core.normalize.ligations import matching_reads
from relocus.core.normalize.pixel_terms import decay_terms
from relocus.core.settings import Reconstruction


@dataclass(frozen=True, eq=False)
class Equalized:
    """K maps, and the reads that each would have if nothing set it apart.

    Attributes
    ----------
    maps
        Each has been given the random ligations that the noisiest one has beyond its own.
    expected, decays
        Each map's (n, n) expected reads, and its P(s).
    models
        The depth model of each pair of maps that one was fitted to. Without equalizing, none was.
    """

    maps: Sequence[np.ndarray]
    expected: Sequence[np.ndarray]
    decays: Sequence[np.ndarray]
    models: dict[tuple[int, int], DepthModel]


def equalized(
    maps: Sequence[np.ndarray],
    bins: Bins,
    settings: Reconstruction,
    progress: Progress,
    ignored: np.ndarray | None = None,
    margins: Margins | None = None,
) -> Equalized:
    """Equalize two or more symmetric maps; if the settings say not to, only balance each."""
    separation = bins.pixel_classes()
    smooth = settings.smoothing > 0
    balance = partial(expected_contacts, bins=bins, smooth=smooth, balance=settings.balance)
    if not settings.equalize:
        balanced = [balance(matrix) for matrix in maps]
        expected = [decay[separation] / np.outer(w, w) for w, decay in balanced]
        return Equalized(maps, expected, [decay for _, decay in balanced], {})

    deepest = int(np.argmax([matrix.sum() for matrix in maps]))
    pairs = [(min(k, deepest), max(k, deepest)) for k in range(len(maps)) if k != deepest]
    terms = [decay_terms(bins, ignored)] * len(pairs)
    if settings.match_contrast:
        terms = with_contrast(terms[0], maps, pairs, bins, margins)
    fitting = portion(progress, 0, 0.7)

    def fit(index: int) -> DepthModel:
        a, b = pairs[index]
        return fit_depth_model(maps[a], maps[b], terms[index])

    fitted = in_parallel(fit, range(len(pairs)), fitting, "Matching depth, coverage and decay")
    models = dict(zip(pairs, fitted, strict=True))
    progress(0.7, "Balancing")
    odds, ligations = _against(deepest, models)
    noisiest = np.max(ligations, axis=0)
    matched = [m + (noisiest - own) * o for m, own, o in zip(maps, ligations, odds, strict=True)]
    # The reference lies amid the maps in depth, coverage and decay, so that none is favoured.
    odds /= np.exp(np.log(odds).mean(axis=0))
    weights, decay = balance(sum(matched) / odds.sum(axis=0))
    odds *= decay[separation] / np.outer(weights, weights)
    return Equalized(matched, list(odds), [decay] * len(maps), models)


def _against(
    deepest: int, models: dict[tuple[int, int], DepthModel]
) -> tuple[np.ndarray, np.ndarray]:
    """Give each map's reads for one of the deepest's, and its extra ligations at that depth."""
    shape = len(models) + 1, *next(iter(models.values())).share.shape
    odds = np.ones(shape)
    ligations = np.zeros(shape)
    for (a, b), model in models.items():
        to_a, to_b = matching_reads(model.extra, model.share)
        if a == deepest:
            odds[b] = (1 - model.share) / model.share
            ligations[b] = to_a - to_b / odds[b]
        else:
            odds[a] = model.share / (1 - model.share)
            ligations[a] = to_b - to_a / odds[a]
    return odds, ligations
