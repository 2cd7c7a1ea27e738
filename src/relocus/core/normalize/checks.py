"""What the maps look like before any fit: depth, sparsity, decay and masked bins."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.balance import (
    IGNORED_DIAGONALS,
    coverage_weights,
    separations,
    sum_by_separation,
)
from relocus.core.normalize.decay import NOTABLE_SLOPE, decay_slope


@dataclass(frozen=True, eq=False)
class Checks:
    """A description of two maps in one region.

    Attributes
    ----------
    table
        A row per condition: ``libraries``, ``values`` (counts or scaled), ``contacts`` off the
        diagonal, the share of pixels that are ``empty``, and ``decay_slope``, the slope of log
        contact on log separation, with its counting error.
    decay
        Balanced contact (``a``, ``b``; 1 at the first row) by ``separation`` in base pairs.
    block_size
        In base pairs, where the bins were pooled into blocks; ``table`` then describes those.
    """

    chrom: str
    resolution: int
    n_bins: int
    n_masked: int
    table: pd.DataFrame
    decay: pd.DataFrame
    block_size: int = 0

    def summary(self, labels: tuple[str, str] = ("A", "B")) -> str:
        lines = [
            f"{self.chrom} at {format_size(self.resolution)}: "
            f"{self.n_bins:,} bins used, {self.n_masked:,} masked."
            + f" In blocks of {format_size(self.block_size)}:"
            * bool(self.block_size)
        ]
        for label, side in zip(labels, self.table.itertuples(), strict=True):
            counted = side.values == "counts"
            depth = f"{side.contacts:,.0f} contacts" if counted else "balanced values, not counts"
            libraries = f" in {side.libraries} libraries" if side.libraries > 1 else ""
            lines.append(
                f"{label}: {depth}{libraries}, {side.empty:.0%} zeros, "
                f"decay {side.decay_slope:.2f}."
            )
        return "\n".join(lines)

    def value_findings(self, labels: tuple[str, str]) -> list[str]:
        return [
            f"{label} holds balanced or scaled values, so its reads were estimated; raw counts "
            "would allow a better test."
            for label, values in zip(labels, self.table["values"], strict=True)
            if values != "counts"
        ]

    @property
    def decay_differs(self) -> bool:
        error = np.hypot(*self.table["decay_slope_error"])
        return bool(np.ptp(self.table["decay_slope"].to_numpy()) > max(NOTABLE_SLOPE, 3 * error))

    def decay_finding(self, labels: tuple[str, str]) -> str:
        slopes = self.table["decay_slope"].to_numpy()
        if not self.decay_differs:
            return f"Contacts decay alike with distance (slopes {slopes[0]:.2f}, {slopes[1]:.2f})."
        return (
            f"Contacts decay faster with distance in {labels[slopes.argmin()]} "
            f"(slope {slopes.min():.2f} against {slopes.max():.2f})."
        )


def check_contacts(contacts: Contacts) -> Checks:
    separation = separations(contacts.bins)
    pixels = np.bincount(separation.ravel())
    steps = np.arange(len(pixels))
    edges = np.unique(np.geomspace(IGNORED_DIAGONALS, len(pixels), 25).round().astype(int))[:-1]
    edges = edges[np.add.reduceat(pixels, edges) > 0]
    in_band = np.add.reduceat(pixels, edges)
    middle = np.add.reduceat(steps * pixels, edges) / in_band
    rows = []
    curves = []
    for libraries, matrix in zip((contacts.a, contacts.b), contacts.matrices(), strict=True):
        weights = coverage_weights(matrix, separation)
        balanced = sum_by_separation(matrix * np.outer(weights, weights), separation)
        curve = np.add.reduceat(balanced, edges) / in_band
        reads = np.add.reduceat(sum_by_separation(matrix, separation), edges) / 2
        slope = decay_slope(middle, curve, len(pixels), reads)
        rows.append(
            {
                "libraries": len(libraries),
                "values": "counts" if all(each.is_counts for each in libraries) else "scaled",
                "contacts": matrix.sum() / 2,
                "empty": 1 - np.count_nonzero(matrix) / (matrix.size - len(matrix)),
                "decay_slope": slope.value,
                "decay_slope_error": slope.error,
            }
        )
        curves.append(curve / curve[curve > 0][0])
    return Checks(
        contacts.region.chrom,
        contacts.placed.resolution,
        len(contacts.placed.bins),
        contacts.n_masked,
        pd.DataFrame(rows),
        pd.DataFrame({"separation": middle * contacts.resolution, "a": curves[0], "b": curves[1]}),
        contacts.resolution if contacts.loci else 0,
    )
