"""What a pair holds of a FISH comparison. None of it changes when the pair is turned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.settings import Imaging

MODELS = ("a", "b", "line")
HEADER = {
    "": "",
    "Residual r": "Agreement in distances beyond genomic separation, with its 95% interval.",
    "Misfit": "Procrustes dissimilarity to the medoid trace, from 0 to 1.",
    "Percentile": "The share of the traces that lie closer to the medoid.",
    "µm/radius": "The scale at which model distances best give the mean ones.",
}
_INTERVAL = (0.025, 0.975)
# Libraries of one cell line differ by up to 0.06, which no resampling of the traces can show.
_LEAST_LEAD = 0.08


@dataclass(frozen=True, eq=False)
class Agreement:
    """Both structures and a straight line, against a set of traces.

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
        """The 95% interval of one model's residual correlation less another's."""
        return np.quantile(self.correlations[1:, first] - self.correlations[1:, second], _INTERVAL)

    @property
    def better(self) -> str | None:
        """ "a" or "b" if it beats both the other and the line; else None."""
        side = int(self.correlations[0, :2].argmax())
        clear = min(self.lead(side, 1 - side)[0], self.lead(side, 2)[0]) > 0
        return MODELS[side] if clear and np.ptp(self.correlations[0, :2]) >= _LEAST_LEAD else None

    def verdict(self, labels: tuple[str, str]) -> str:
        if self.better:
            side = MODELS.index(self.better)
            return f"{labels[side]} fits the traces better than {labels[1 - side]}."
        if max(self.lead(side, 2)[0] for side in (0, 1)) <= 0:
            return (
                "The traces cannot tell: neither structure fits them better than a straight line."
            )
        return f"The traces cannot tell whether {labels[0]} or {labels[1]} fits better."

    def findings(self, labels: tuple[str, str]) -> list[str]:
        """The verdict and what qualifies it, in sentences."""
        low, high = self.lead(0, 1)
        lead = self.correlations[0, 0] - self.correlations[0, 1]
        lost = {
            "clipped": self.clipped,
            "dropped": self.dropped,
            "outside the region": self.outside,
        }
        losses = ", ".join(f"{count} {what}" for what, count in lost.items() if count)
        size = (self.probes["end"] - self.probes["start"]).median() / 1000
        found = [
            self.verdict(labels),
            f"Residual correlation of {labels[0]} less that of {labels[1]}: {lead:.2f} "
            f"(95% interval {low:.2f} to {high:.2f} over traces). A lead under {_LEAST_LEAD} "
            "may be noise in the maps.",
            f"{len(self.traces):,} traces of {len(self.probes):,} probes, about {size:,.0f} kb each"
            + f" ({losses})" * bool(losses)
            + f", read in {self.unit.replace('u', 'µ')}; "
            f"{np.isnan(self.traces).mean():.0%} of the spots are missing.",
            "A low percentile is easy to reach: compare it with the straight line's.",
        ]
        if not self.assembly:
            found.append("Nothing shows that probes and maps share an assembly; make sure of it.")
        return found

    def rows(self, labels: tuple[str, str]) -> list[list[str]]:
        """`table` as text, under `HEADER`."""
        return [
            [
                label,
                f"{r:.2f} ({low:.2f} to {high:.2f})",
                f"{misfit:.2f}",
                f"{place:.0f}",
                f"{size:.2f}" * (model != "line"),
            ]
            for label, (model, misfit, place, r, low, high, size) in zip(
                (*labels, "Straight line"), self.table.itertuples(), strict=True
            )
        ]

    def as_json(self, labels: tuple[str, str]) -> dict[str, Any]:
        models = {name: dict(row) for name, row in self.table.iterrows()}
        del models["line"]["micrometres_per_radius"]
        for name, label in zip("ab", labels, strict=True):
            models[name]["label"] = label
        counts = {name: getattr(self, name) for name in ("clipped", "dropped", "outside")}
        return models | {
            "better": self.better,
            "verdict": self.verdict(labels),
            "difference_interval": list(self.lead(0, 1)),
            "chrom": self.probes["chrom"].iloc[0],
            "traces": len(self.traces),
            "medoid": self.names[self.medoid],
            "median_dissimilarity": np.nanmedian(self.reference),
            "probes": {"used": len(self.probes)} | counts,
        }
