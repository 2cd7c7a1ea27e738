"""The variation between cultures: how far loci move between two cultures of the same cells.

It is one number for a chromosome: the sd, in radii and along any one axis, of a locus's smoothed
displacement. Fields here are smoothed, and have the shape (k, n, 3). Radial moves in a nucleus
have one axis.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri

# These were set on libraries of one cell line, on chr21 and chr22. Those of HCT116 that
# differ most show 0.030, and those of GM12878 0.006 to 0.014.
USUAL_VARIATION = 0.035
LEAST_VARIATION = 0.015
WITH_READS = LEAST_VARIATION, USUAL_VARIATION
# Structures that are fitted one by one, from maps that were not made equal, differ more: 0.084.
WITHOUT_READS = USUAL_VARIATION, 0.13
# Cultures differ more in some stretches than in others, so the median locus understates them.
PEAK_OVER_MEDIAN = 1.5
# These two were set on one cell line that was cut with two enzymes, at 2 Mb.
LEAST_STRETCHES = 50  # independent ones, from which the median locus is good evidence
WELL_COVERED = 0.5  # share of the median coverage
DISAGREEMENT_LEVEL = 0.01
ENOUGH_DIFFERENCES = 6  # between replicates, to measure the variation of each locus by itself


@dataclass(frozen=True, eq=False)
class Differences:
    """Some ``fields`` of displacement, and the (n, 3, 3) covariance of their ``counting`` noise."""

    fields: np.ndarray
    counting: np.ndarray

    def at(self, loci: np.ndarray) -> Differences:
        return Differences(self.fields[:, loci], self.counting[loci])

    def median_variation(self) -> float:
        """Find the variation under which the median locus is as far off as is usual."""
        variances, axes = np.linalg.eigh(self.counting)
        squares = np.einsum("kia,iab->kib", self.fields, axes, optimize=True) ** 2

        def excess(variation: float) -> float:
            chi_squares = (squares / (variances + variation**2)).sum(axis=2)
            return np.median(chi_squares) - chdtri(self.fields.shape[2], 0.5)

        return brentq(excess, 0, 100, xtol=1e-7) if excess(0) > 0 else 0.0

    def beyond_counting(self) -> float:
        """Give the root mean square length of the fields, less that of their counting noise."""
        noise = np.trace(self.counting, axis1=1, axis2=2).mean()
        return float(np.sqrt(max(0, np.square(self.fields).sum(axis=2).mean() - noise)))


def variation_allowed_by(
    conditions: Differences, n_stretches: float, least: float, usual: float
) -> float:
    """Give the ``usual`` variation, or less if the conditions are closer than that at most loci.

    The difference between the conditions holds all that their cultures differ by, so it bounds
    that from above. Replicates do not: they may be closer to each other than the conditions' are.
    """
    if n_stretches < LEAST_STRETCHES:
        return usual
    bound = PEAK_OVER_MEDIAN * conditions.median_variation()
    return float(np.clip(bound, least, usual))


def variation_shown_by(replicates: Differences) -> float:
    return PEAK_OVER_MEDIAN * replicates.median_variation()


def thinness(coverage: np.ndarray) -> np.ndarray:
    """Give the factor on each locus's variance, from the (K, n) coverage of the conditions.

    The reads of a thinly covered bin come from a small part of it, and not from the same part in
    every library.
    """
    least = (coverage / np.median(coverage, axis=1, keepdims=True)).min(axis=0)
    return WELL_COVERED / least.clip(max=WELL_COVERED)


def disagreement(replicates: Differences, variation: float) -> np.ndarray:
    """Give the (n, 3, 3) covariance of replicates where they differ beyond ``variation``, or 0."""
    fields = replicates.fields
    usual = replicates.counting + variation**2 * np.eye(fields.shape[2])
    seen = covariances(fields)
    if len(fields) >= ENOUGH_DIFFERENCES:
        excess, axes = np.linalg.eigh(PEAK_OVER_MEDIAN**2 * seen - usual)
        return axes * excess.clip(min=0)[:, np.newaxis] @ axes.mT
    chi_squares = len(fields) * np.einsum("iab,iab->i", seen, np.linalg.inv(usual))
    disagree = chi_squares > chdtri(fields.shape[2] * len(fields), DISAGREEMENT_LEVEL)
    return np.where(disagree[:, np.newaxis, np.newaxis], PEAK_OVER_MEDIAN**2 * seen, 0)


def covariances(fields: np.ndarray) -> np.ndarray:
    """Give each locus's (3, 3) covariance about zero, over the fields."""
    by_locus = fields.transpose(1, 0, 2)
    return (by_locus.mT @ by_locus).astype(float) / len(fields)
