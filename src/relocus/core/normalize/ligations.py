"""Random ligations that one map has beyond the other's.

They add to the contacts, where depth, coverage and P(s) multiply them. Throughout, ``extra`` reads
are positive where B has more and negative where A has, and ``share`` is A's share of the others.
"""

from dataclasses import dataclass

import numpy as np

from relocus.core.base.threads import simd_kernel

N_KINDS = 3
_MOST_LIGATED = 0.9  # share of a pixel's expected reads


@dataclass(frozen=True, eq=False)
class Ligations:
    """Where random ligations would fall, and where they would show.

    Each kind of them falls in proportion to the product of both bins' values in one profile, and
    has an amount, in reads per pixel at the mean depth.

    Attributes
    ----------
    profiles
        These are (`N_KINDS`, n), each with mean 1. The last is the bins' size, for the ligations
        that fall evenly; the others are measures of coverage.
    depths
        Those of A and B, over the mean depth.
    rarity
        One over the reads that both maps have around each of the (n, n) pixels. It is the weight
        of a pixel in the estimate, as a few more reads show best where there are few.
    """

    profiles: np.ndarray
    depths: tuple[float, float]
    rarity: np.ndarray

    def extra(self, amounts: np.ndarray) -> np.ndarray:
        """Give the (n, n) extra reads that ``amounts`` stand for."""
        return self._at_depth(self.profiles.T * amounts @ self.profiles)

    def extra_within(self, amounts: np.ndarray, block: int, parts: np.ndarray) -> np.ndarray:
        """Divide a block's row of `extra` among loci that have these ``parts`` of its reads."""
        own = np.outer(parts, self.profiles[:, block])
        own[:, -1] = self.profiles[-1, block] / len(parts)
        return self._at_depth(own * amounts @ self.profiles)

    def _at_depth(self, reads: np.ndarray) -> np.ndarray:
        return (reads * np.where(reads > 0, self.depths[1], self.depths[0])).astype(np.float32)


def no_ligations(n_bins: int) -> Ligations:
    """Give no pixel any weight, so that all amounts stay at 0."""
    return Ligations(np.ones((N_KINDS, n_bins)), (1.0, 1.0), np.zeros((n_bins, n_bins), np.float32))


def matching_reads(extra: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the reads to add to A and to B, so that each has the other's random ligations."""
    to_a = np.divide(extra * share, 1 - share, out=np.zeros_like(share), where=extra > 0)
    to_b = np.divide(extra * (share - 1), share, out=np.zeros_like(share), where=extra < 0)
    return to_a, to_b


def noise_ratio(extra: np.ndarray, share: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Give the variance of A's excess over the binomial one of the reads that were sequenced.

    The `matching_reads` are among the ``fitted`` reads, but have no noise. So a real read is A's
    with a chance q other than the share p, and adds q (1 - p)^2 + (1 - q) p^2 to the variance.
    """
    to_a, to_b = matching_reads(extra, share)
    in_a = np.maximum(fitted * share - to_a, 0)
    in_b = np.maximum(fitted * (1 - share) - to_b, 0)
    variance = in_a * (1 - share) ** 2 + in_b * share**2
    binomial = (in_a + in_b) * share * (1 - share)
    is_ligated = (extra != 0) & (binomial > 0)
    return np.divide(variance, binomial, out=np.ones_like(share), where=is_ligated)


@simd_kernel
def unligated[Values: (float, np.ndarray)](extra: Values, rarity: Values) -> Values:
    """Give the part of both maps' reads in a pixel that is not ``extra``."""
    return np.maximum(1 - np.abs(extra) * rarity, 1 - _MOST_LIGATED)
