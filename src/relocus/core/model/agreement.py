"""How well two structures agree with chromatin traces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relocus.core.model.left_out import LeftOut
from relocus.core.settings import Imaging

MODELS = ("a", "b", "line")
_INTERVAL = (0.025, 0.975)
# These are 1.4 times the most that libraries of one cell line differ by, which no resampling of the
# traces can show. They differ less once their contrast is matched.
LEAST_LEAD = 0.08
LEAST_LEAD_IF_MATCHED = 0.06


def residual_columns(count: int) -> list[str]:
    """Name the columns of an agreement's probes for ``count`` conditions."""
    return [f"residual_{side}" for side in ("ab" if count == 2 else range(count))]


@dataclass(frozen=True, eq=False)
class Agreement:
    """Both structures and a straight line, against a set of traces.

    A study's has a model for each of its conditions, and `between` gives that of any two.

    Attributes
    ----------
    probes
        ``chrom start end`` on the map's assembly, and the distance in micrometres from the medoid's
        spot to each structure laid over it (``residual_a``, ``residual_b``).
    traces, names, medoid
        (traces, probes, 3) in micrometres with NaN for missing spots, and the medoid's row.
    reference
        Each trace's dissimilarity to the medoid; NaN for the medoid, and with too few spots.
    dissimilarity, scale
        For A, B and the line: the dissimilarity to the medoid, and micrometres to a radius.
    correlations
        (1 + resamples, 3): their residual correlations, then those of each bootstrap resample.
    clipped, dropped, outside
        Probes that lifted in part, that could not be placed, and that lie beyond the region.
    assembly, unit
        Those in which the files were read. The assembly is "" if nothing could be checked.
    least_lead
        By how much one structure's residual correlation must pass the other's, to fit better.
    left_out
        The spots and probes of the files that were not used.
    """

    source: str
    fingerprint: str
    settings: Imaging
    seed: int
    probes: pd.DataFrame
    traces: np.ndarray
    names: list[str]
    medoid: int
    reference: np.ndarray
    dissimilarity: np.ndarray
    scale: np.ndarray
    correlations: np.ndarray
    clipped: int
    dropped: int
    outside: int
    assembly: str
    unit: str
    least_lead: float
    left_out: tuple[LeftOut, ...] = ()

    def between(self, pair: Sequence[int]) -> Agreement:
        """Keep two of the conditions, and the line."""
        models = [*pair, -1]
        names = residual_columns(len(self.scale) - 1)
        kept = zip(residual_columns(2), pair, strict=True)
        residuals = {name: self.probes[names[k]] for name, k in kept}
        return replace(
            self,
            probes=self.probes.drop(columns=names).assign(**residuals),
            dissimilarity=self.dissimilarity[models],
            scale=self.scale[models],
            correlations=self.correlations[:, models],
        )

    def is_like(self, other: Agreement) -> bool:
        """Say whether both hold the same outcome for the same traces."""
        return self.fingerprint == other.fingerprint and np.array_equal(
            self.correlations, other.correlations, equal_nan=True
        )

    @property
    def table(self) -> pd.DataFrame:
        """A row each for ``a``, ``b`` and ``line``."""
        reference = self.reference[np.isfinite(self.reference), np.newaxis]
        low, high = np.quantile(self.correlations[1:], _INTERVAL, axis=0)
        columns = {
            "dissimilarity": self.dissimilarity,
            "percentile": 100 * (reference <= self.dissimilarity).mean(axis=0),
            "residual_correlation": self.correlations[0],
            "residual_correlation_low": low,
            "residual_correlation_high": high,
            "micrometres_per_radius": self.scale,
        }
        return pd.DataFrame(columns, pd.Index(MODELS, name="model"))

    def lead(self, first: int, second: int) -> np.ndarray:
        """Give the 95% interval of one model's residual correlation less another's."""
        return np.quantile(self.correlations[1:, first] - self.correlations[1:, second], _INTERVAL)

    @property
    def better(self) -> str | None:
        """The model, "a" or "b", that beats both the other and the line; else None."""
        side = int(self.correlations[0, :2].argmax())
        clear = min(self.lead(side, 1 - side)[0], self.lead(side, 2)[0]) > 0
        is_large = np.ptp(self.correlations[0, :2]) >= self.least_lead
        return MODELS[side] if clear and is_large else None
