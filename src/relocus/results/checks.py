"""What the maps look like before any fit, as tables and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, format_span, longest_stretches
from relocus.core.model.contacts import Contacts, MapChecks
from relocus.core.normalize.decay import NOTABLE_SLOPE

_NOTABLE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Checks:
    """A description of the maps in one region.

    Attributes
    ----------
    table
        A row per condition: ``libraries``, ``values`` (counts or scaled), ``contacts`` off the
        diagonal, the share of pixels that are ``empty``, and ``decay_slope``, the slope of log
        P(s) on log s, with its counting error.
    decay
        P(s): the balanced contact (``a``, ``b``; 1 at the first row) by ``separation`` in bases.
    block_size
        The blocks' size in base pairs, or 0. Where there are blocks, ``table`` describes those.
    masked_bins
        A row per masked bin, with its ``reason`` and the ``samples`` in which that holds.
    supported_resolution
        If the maps are sparse, the finest coarser resolution that both support; else 0.
    """

    chrom: str
    resolution: int
    n_bins: int
    n_masked: int
    table: pd.DataFrame
    decay: pd.DataFrame
    block_size: int
    masked_bins: pd.DataFrame
    supported_resolution: int

    @classmethod
    def of(cls, contacts: Contacts, measured: MapChecks) -> Self:
        names = "ab" if len(measured.decay) == 2 else contacts.design.conditions
        curves = dict(zip(names, measured.decay, strict=True))
        return cls(
            chrom=contacts.bins.chrom,
            resolution=contacts.loci.resolution,
            n_bins=len(contacts.loci),
            n_masked=contacts.loci.n_masked,
            table=measured.table,
            decay=pd.DataFrame({"separation": measured.separations, **curves}),
            block_size=contacts.bins.resolution if contacts.blocks else 0,
            masked_bins=contacts.masked,
            supported_resolution=measured.supported_resolution,
        )

    def summary(self, labels: Sequence[str] = ("Condition 1", "Condition 2")) -> str:
        """Write a line on the bins, and one on each condition."""
        bins = (
            f"{self.chrom} at {format_size(self.resolution)}: "
            f"{self.n_bins:,} bins used, {self.n_masked:,} masked."
        )
        if self.block_size:
            bins += f" In blocks of {format_size(self.block_size)}:"
        lines = [bins]
        for label, row in zip(labels, self.table.itertuples(), strict=True):
            is_counts = row.values == "counts"
            depth = f"{row.contacts:,.0f} contacts" if is_counts else "balanced values, not counts"
            if row.libraries > 1:
                depth += f" in {row.libraries} libraries"
            lines.append(f"{label}: {depth}, {row.empty:.0%} zeros, decay {row.decay_slope:.2f}.")
        if len(counts := self.masked_bins["reason"].value_counts()):
            lines.append(f"Masked: {', '.join(f'{why} {n:,}' for why, n in counts.items())}.")
        return "\n".join(lines)

    def coverage_findings(self) -> list[str]:
        """Say if the maps are sparse for their resolution, or one lacks much that another has."""
        found = []
        if self.supported_resolution:
            found.append(
                f"The maps are sparse at {format_size(self.block_size or self.resolution)}. "
                f"{'Both' if len(self.table) == 2 else 'They'} "
                f"support a resolution of {format_size(self.supported_resolution)}."
            )
        masked = self.masked_bins
        lacking = masked[(masked["reason"] == "no contacts") & (masked["samples"] != "all")]
        for samples, rows in lacking.groupby("samples"):
            if len(rows) > _NOTABLE_SHARE * self.n_bins:
                start, end = longest_stretches(zip(rows["start"], rows["end"], strict=True))[0]
                found.append(
                    f"{len(rows):,} bins, such as {self.chrom}:{format_span(start, end)}, were not "
                    f"compared, as they have no contacts in {samples}. Is that map cut short?"
                )
        return found

    def value_findings(self, labels: Sequence[str]) -> list[str]:
        return [
            f"{label} holds balanced or scaled values, so its reads were estimated; raw counts "
            "would allow a better test."
            for label, values in zip(labels, self.table["values"], strict=True)
            if values != "counts"
        ]

    @property
    def decay_differs(self) -> bool:
        slopes, errors = self.table[["decay_slope", "decay_slope_error"]].to_numpy().T
        error = np.hypot(errors[slopes.argmin()], errors[slopes.argmax()])
        return bool(np.ptp(slopes) > max(NOTABLE_SLOPE, 3 * error))

    def decay_finding(self, labels: Sequence[str]) -> str:
        slopes = self.table["decay_slope"].to_numpy()
        if len(slopes) == 1:
            return f"Contacts decay with distance at a slope of {slopes[0]:.2f}."
        if not self.decay_differs:
            each = ", ".join(f"{slope:.2f}" for slope in slopes)
            return f"Contacts decay alike with distance (slopes {each})."
        return (
            f"Contacts decay faster with distance in {labels[slopes.argmin()]} "
            f"(slope {slopes.min():.2f} against {slopes.max():.2f})."
        )
