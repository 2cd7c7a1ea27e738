"""A small simulated nucleus, in which one stretch moves inward and another outward."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.api.nucleus import nucleus
from relocus.core.base.correlation import ranks
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins, separations
from relocus.results.nucleus import Nucleus
from relocus.simulate.chromosomes import sequence, smooth_field
from relocus.simulate.sample import LABELS

RESOLUTION = 2_000_000
INWARD = Interval("chrS2", 50_000_000, 62_000_000)
OUTWARD = Interval("chrS5", 30_000_000, 42_000_000)
_LENGTHS = 76, 68, 60, 54, 48, 42, 38, 34, 30, 26  # in bins
_PLANTED_RADII = 0.92, 0.42
_WANDER = 0.2  # the sd of a locus's radius between cells
_TRANS_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class SimulatedNucleus:
    """The true (2, n) ``radial`` positions of two conditions, and their contact ``rates``."""

    bins: Bins
    radial: np.ndarray
    rates: np.ndarray

    def maps(self, depth: float = 5e6, seed: int = 0) -> dict[str, tuple[np.ndarray, pd.DataFrame]]:
        """Sequence each condition. The result is what `relocus.nucleus` takes as its samples."""
        rng = np.random.default_rng(seed)
        return {
            label: (sequence(rates, depth, rng), self.bins.table)
            for label, rates in zip(LABELS, self.rates, strict=True)
        }

    def loci_in(self, interval: Interval) -> np.ndarray:
        return _loci_in(self.bins, interval)


def simulate_nucleus(seed: int = 0) -> SimulatedNucleus:
    """Draw ten chromosomes, of which the short ones lie further in. `INWARD` and `OUTWARD` move."""
    rng = np.random.default_rng(seed)
    bins = Bins.joined(
        [
            Bins.tiling(Interval(f"chrS{k}", 0, length * RESOLUTION), RESOLUTION)
            for k, length in enumerate(_LENGTHS, 1)
        ]
    )
    depth = np.concatenate([smooth_field(n, 1.3, rng, axes=1)[:, 0] + np.log(n) for n in _LENGTHS])
    radial = np.tile(np.cbrt(ranks(depth)), (2, 1))
    for interval, radii in (INWARD, _PLANTED_RADII), (OUTWARD, _PLANTED_RADII[::-1]):
        radial[:, _loci_in(bins, interval)] = np.array(radii)[:, np.newaxis]
    coverage = np.exp(rng.normal(0, 0.15, len(bins)))
    rates = [_rates(each, bins) * np.outer(coverage, coverage) for each in radial]
    return SimulatedNucleus(bins, radial, np.array(rates))


def sample_nucleus() -> Nucleus:
    """Build the simulated nucleus that serves as a sample. Its labels say that it is simulated."""
    return nucleus(simulate_nucleus().maps())


def _loci_in(bins: Bins, interval: Interval) -> np.ndarray:
    return np.flatnonzero(bins.within(interval) & (bins.table["chrom"] == interval.chrom))


def _rates(radial: np.ndarray, bins: Bins) -> np.ndarray:
    """Let two loci meet as often as they share a shell, and more so in the small inner shells."""
    shells = np.linspace(0.025, 0.975, 20)
    visits = shells * np.exp(-0.5 * ((radial[:, np.newaxis] - shells) / _WANDER) ** 2)
    visits /= visits.sum(axis=1, keepdims=True)
    sharing = visits / shells**2 @ visits.T
    # An outer locus is buried in its territory, and has the envelope on one side.
    exposure = np.exp(-radial)
    is_cis = bins.region_ids[:, np.newaxis] == bins.region_ids
    cis = is_cis * np.sqrt(sharing) / (separations(bins.numbers) + 0.3)
    trans = ~is_cis * sharing * np.outer(exposure, exposure)
    return (1 - _TRANS_SHARE) * cis / cis.sum() + _TRANS_SHARE * trans / trans.sum()
