"""Giving genome-wide maps equally many random ligations.

Those that follow the coverage weaken the leading patterns in trans. Those that fall evenly also
make thin bins seem to touch each other.
"""

from collections.abc import Sequence

import numpy as np

from relocus.core.normalize.nucleus.trans_maps import Components, TransMap, mean_departures

PATTERNS = 3  # the eigenvectors whose strength is matched
LEAST_EVEN = 0.02  # share of the trans contacts; a smaller difference in even ligations is left
_ROUNDS = 2
_EVEN_COVERAGE = 0.1  # a coefficient of variation
_LEAST_STRENGTH = 0.2  # no round dilutes a map further, whatever another lacks


class Ligations:
    """This adds expected reads to the cleaner ``maps`` in place, and keeps ``trans`` current."""

    def __init__(
        self,
        maps: Sequence[np.ndarray],
        trans: list[TransMap],
        coverages: Sequence[np.ndarray],
        weights: np.ndarray,
        components: Components,
    ) -> None:
        self._maps = maps
        self._trans = trans
        self._coverages = [(each / each.mean()).astype(np.float32) for each in coverages]
        self._weights = weights
        self._patterns = components.leading(PATTERNS)
        self._per_pixel = [each.mean(where=trans[0].counted, dtype=float) for each in maps]
        self._added = np.zeros((len(maps), 2))  # by coverage and evenly, over the own trans reads

    def match(self) -> np.ndarray:
        """Match the maps, and give the share of each one's trans contacts that was added."""
        even = self._match_strength(np.zeros(len(self._maps)))
        for _ in range(_ROUNDS):
            if np.ptp(even) < LEAST_EVEN:
                break
            before = self._added
            evenly = before[:, 1] + (even.max() - even) * (1 + before.sum(axis=1))
            left = self._match_strength(evenly - evenly.min())
            if np.ptp(left) > np.ptp(even) / 2:  # so even ligations were not the cause
                self._add(before)
                break
            even = left
        added = self._added.sum(axis=1)
        return added / (1 + added)

    def _match_strength(self, evenly: np.ndarray) -> np.ndarray:
        """Add these ligations ``evenly``, and the rest by coverage. Give the even ones left."""
        if evenly.any():
            self._add(np.column_stack([np.zeros(len(evenly)), evenly]))
        for _ in range(_ROUNDS):
            strength = self._measured()[0]
            undiluted = strength.clip(min=_LEAST_STRENGTH * strength.max())
            undiluted *= 1 + self._added.sum(axis=1)
            in_all = undiluted / (undiluted / (1 + evenly)).min() - 1
            self._add(np.column_stack([in_all - evenly, evenly]))
        return self._measured()[1]

    def _add(self, wanted: np.ndarray) -> None:
        for k, (matrix, coverage) in enumerate(zip(self._maps, self._coverages, strict=True)):
            step = ((wanted[k] - self._added[k]) * self._per_pixel[k]).astype(np.float32)
            if step.any():
                matrix += np.outer(step[0] * coverage, coverage) + step[1]
                np.fill_diagonal(matrix, 0)
                matrix.clip(min=0, out=matrix)
                self._trans[k] = TransMap.of(matrix, self._trans[k].counted)
        self._added = wanted

    def _measured(self) -> np.ndarray:
        mean = mean_departures(self._trans, self._weights)
        samples = zip(self._trans, self._coverages, strict=True)
        return np.transpose([_against(*each, mean, self._patterns) for each in samples])


def _against(
    own: TransMap, coverage: np.ndarray, mean: np.ndarray, patterns: Components
) -> tuple[float, float]:
    """Give a map's strength of the ``patterns`` over the ``mean``'s, and its even ligations.

    Ligations weaken all patterns alike, so the median is taken: one alone may really have changed.
    """
    # What balancing leaves of either kind of ligation is the outer product of one of these.
    traces = [each / each.mean() - 1 for each in (own.weights * coverage, own.weights)]
    vectors = np.vstack([(patterns.vectors * np.sqrt(patterns.values)).T, *traces])
    seen = np.vecdot(vectors, vectors @ (own.departures - mean))
    products = (vectors[:, np.newaxis] * vectors).reshape(-1, len(coverage))
    normal = np.vecdot(products, products @ own.counted.astype(np.float32)).reshape(len(seen), -1)
    # Where coverage is nearly even the two kinds are one, and this ridge leaves all to the first.
    normal[[-2, -1], [-2, -1]] += np.array([0.01, 1]) * _EVEN_COVERAGE**4 * own.counted.sum()
    *strengths, _, even = np.linalg.solve(normal, seen)
    return 1 + float(np.median(strengths)), even
