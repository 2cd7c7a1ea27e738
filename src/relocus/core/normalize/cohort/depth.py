"""Give two conditions the same depth.

The log of a small count is biased in a way that normalization cannot undo, so a shallow condition
would differ from a deep one in many pixels.
"""

from dataclasses import replace

import numpy as np

from relocus.core.base.progress import Progress, portion
from relocus.core.base.threads import in_parallel
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import Cohort, Counts

HARMLESS_RATIO = 1.25


def depth_ratio(cohort: Cohort, weights: np.ndarray) -> float:
    """Give B's depth over A's, or 1 if they are close. ``weights`` sum samples into B less A."""
    slope = weights @ np.log(sum(part.library_sizes for part in cohort.parts))
    return float(np.exp(slope)) if abs(slope) > np.log(HARMLESS_RATIO) else 1.0


def thinned(cohort: Cohort, shares: np.ndarray, seed: int, progress: Progress) -> Cohort:
    """Keep each read of a sample with the probability in ``shares``."""

    def thin(index: int, counts: Counts) -> Counts:
        raw = counts.bands
        bands = Bands(
            raw.region, raw.resolution, kept=raw.kept, n_bands=raw.n_bands, n_samples=raw.n_samples
        )

        def task(k: int) -> None:
            part, whole = np.modf(raw.sample(k))
            # Seeded by the reads, so that the order of the sheet's rows does not matter.
            rng = np.random.default_rng([seed, int(counts.fingerprints[k], 16)])
            bands.put(k, rng.binomial(whole.astype(np.int64), shares[k]) + part * shares[k])

        step = portion(progress, index / len(cohort.parts), (index + 1) / len(cohort.parts))
        in_parallel(task, range(raw.n_samples), step, "Equalizing the depths")
        return replace(counts, bands=bands, coverage=counts.coverage * shares[:, None])

    return replace(cohort, parts=tuple(thin(*each) for each in enumerate(cohort.parts)))
