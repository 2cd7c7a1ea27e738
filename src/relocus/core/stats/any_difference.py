"""The test for any difference among the conditions, and the paths of the loci through them.

At each locus, the two conditions that differ most are tested, and the p is multiplied by the number
of pairs. A sum of squares over all conditions would hang far more on the variation of cultures.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform

from relocus.core.model.contacts import Contacts
from relocus.core.model.paths import Paths
from relocus.core.stats.moves import scores_of
from relocus.core.stats.seams import Noise

type NoiseBetween = Callable[[int, int], Noise]


def largest_difference(between: NoiseBetween, n_conditions: int, drawn: Noise) -> Noise:
    """Give each locus the move and the noise of the pair in which it scores highest.

    ``drawn`` is the noise of any one pair, with all its draws. They are scaled to each locus's own.
    """
    assert drawn.counting is not None
    n = len(drawn.observed)
    highest = np.full(n, -1.0)
    observed = np.empty((n, 3))
    level = np.empty(n)
    counting, variation = np.empty((2, n, 3, 3))
    constants = drawn.constants
    pairs = list(combinations(range(n_conditions), 2))
    for pair in pairs:
        noise = between(*pair)
        assert noise.counting is not None
        score = scores_of(noise.observed[np.newaxis], noise.counting + noise.variation)[0]
        own = noise.at(loci := np.flatnonzero(score > highest))
        highest[loci] = score[loci]
        observed[loci] = own.observed
        level[loci] = own.level
        counting[loci] = own.counting
        variation[loci] = own.variation
        constants = max(constants, noise.constants, key=_unlikeness)
    scale = np.sqrt(_trace(counting) / _trace(drawn.counting), dtype=np.float32)
    return Noise(
        observed=observed,
        draws=drawn.draws * scale[:, np.newaxis],
        level=level,
        counting=counting,
        variation=variation,
        constants=constants | {"comparisons": len(pairs)},
    )


def _unlikeness(constants: dict[str, float]) -> tuple[float, float]:
    """Rank the pairs' constants, so that those of the two most unlike conditions are kept."""
    return constants["culture_variation"], constants.get("between_conditions", 0)


def paths_of(from_first: list[Noise], contacts: Contacts, loci: np.ndarray) -> Paths:
    """Gather, at some ``loci``, the noise of each later condition against the first."""
    moves = np.stack([np.zeros_like(from_first[0].observed), *(x.observed for x in from_first)])
    covariances = np.zeros((*moves.shape, 3), np.float32)
    for k, noise in enumerate(from_first, 1):
        covariances[k] = np.add(noise.counting, noise.variation)  # type: ignore[arg-type]
    distances = _sample_distances(moves, from_first[0], contacts, loci)
    return Paths(moves[:, loci].astype(np.float32), covariances[:, loci], distances)


def _sample_distances(
    moves: np.ndarray, noise: Noise, contacts: Contacts, loci: np.ndarray
) -> np.ndarray:
    assert noise.counting is not None
    assert noise.shares is not None
    design = contacts.design
    places = moves[design.condition_ids]
    if noise.sample_offsets is not None:
        places += noise.sample_offsets
    squares = squareform(pdist(places[:, loci].reshape(len(places), -1), "sqeuclidean")) / len(loci)
    depths = np.array([library.depth for library in contacts.libraries])
    of_conditions = (noise.shares * _trace(noise.counting))[:, loci].mean(axis=1)
    own = (of_conditions * (design.pools @ depths))[design.condition_ids] / depths
    return np.sqrt((squares - own - own[:, np.newaxis]).clip(min=0))


def _trace(covariances: np.ndarray) -> np.ndarray:
    return np.trace(covariances, axis1=1, axis2=2)
