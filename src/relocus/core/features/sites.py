"""Tabulate 3D regions and wavelet peaks together, with their compartments, genes and marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.features.genes import genes_at
from relocus.core.features.marks import shifted_test
from relocus.core.model.analysis import Frame

BOTH = "both"
REGION_ONLY = "3D only"
PEAK_ONLY = "1D only"
_SITE = {"kind": str, "number": int, "chrom": str}
_SITES = _SITE | {
    "intervals": str,
    "n_bins": int,
    "relocalization": float,
    "found_by": str,
    "overlaps": str,
    "snr": float,
    "compartment": str,
    "genes": str,
}
_TESTS = _SITE | {
    "mark": str,
    "n_values": int,
    "mean_a": float,
    "mean_b": float,
    "change": float,
    "p": float,
    "mean_value": float,
}


@dataclass(frozen=True, eq=False)
class Site:
    """A site is a region or a peak. ``overlaps`` numbers those of the other kind that touch it."""

    kind: str
    number: int
    index: int
    loci: np.ndarray
    overlaps: list[int]
    snr: float = np.nan

    @property
    def found_by(self) -> str:
        if self.overlaps:
            return BOTH
        return REGION_ONLY if self.kind == "region" else PEAK_ONLY


def list_sites(frames: Sequence[Frame]) -> list[Site]:
    """List the regions from the strongest, then the peaks along the genome."""
    regions: list[Site] = []
    peaks: list[Site] = []
    for index, frame in enumerate(frames):
        membership = frame.membership
        called = frame.annotations.peaks
        own: list[Site] = []
        for loci, snr in zip(called.members(), called.table["snr"], strict=True) if called else ():
            number = len(peaks) + len(own) + 1
            overlaps = _numbers(membership[loci])
            own.append(Site("peak", number, index, loci, overlaps=overlaps, snr=snr))
        for number in _numbers(membership):
            touching = [peak.number for peak in own if number in peak.overlaps]
            regions.append(
                Site("region", number, index, np.flatnonzero(membership == number), touching)
            )
        peaks += own
    return sorted(regions, key=lambda site: site.number) + peaks


def _numbers(membership: np.ndarray) -> list[int]:
    return np.unique(membership[membership > 0]).tolist()


def _each(frames: Sequence[Frame]) -> Iterator[tuple[Site, Frame, dict]]:
    for site in list_sites(frames):
        frame = frames[site.index]
        chrom = frame.bins.chrom_of(site.loci[0])
        yield site, frame, {"kind": site.kind, "number": site.number, "chrom": chrom}


def site_table(frames: Sequence[Frame]) -> pd.DataFrame:
    rows = [
        named
        | {
            "intervals": frame.bins.intervals(site.loci),
            "n_bins": len(site.loci),
            "relocalization": frame.relocalization[site.loci].mean(),
            "found_by": site.found_by,
            "overlaps": ",".join(map(str, site.overlaps)),
            "snr": site.snr,
            "compartment": compartment_kind(frame, site.loci),
            "genes": ",".join(genes_at(frame, site.loci)),
        }
        for site, frame, named in _each(frames)
    ]
    return pd.DataFrame(rows, columns=list(_SITES)).astype(_SITES)


def compartment_kind(frame: Frame, loci: np.ndarray) -> str:
    """Say whether ``loci`` switched compartment, or "" if the frame has no compartments."""
    compartments = frame.annotations.compartments
    return compartments.kind(loci) if compartments else ""


def blank_zeros(numbers: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(numbers.astype(np.int64), numbers == 0)


def site_track(frames: Sequence[Frame]) -> pd.DataFrame:
    """Give each locus its strongest ``peak`` and what its site was ``found_by``."""
    peaks = [np.zeros(len(frame.bins), np.int64) for frame in frames]
    found = [np.full(len(frame.bins), "", object) for frame in frames]
    for site in sorted(list_sites(frames), key=lambda s: (bool(s.overlaps), np.nan_to_num(s.snr))):
        found[site.index][site.loci] = site.found_by
        if site.kind == "peak":
            peaks[site.index][site.loci] = site.number
    found_by = pd.Series(np.concatenate(found), dtype=str)
    return pd.DataFrame({"peak": blank_zeros(np.concatenate(peaks)), "found_by": found_by})


def mark_table(frames: Sequence[Frame]) -> pd.DataFrame:
    """Test each mark and gene table in each site. ``q`` is Benjamini-Hochberg's over all of them.

    A mark has a mean in each condition, and a gene table has one ``mean_value``.
    """
    signals = [list(_tested_signals(frame)) for frame in frames]
    rows = []
    for site, _, named in _each(frames):
        for name, change, averaged in signals[site.index]:
            known = site.loci[np.isfinite(change[site.loci])]
            means = {column: each[known].mean() for column, each in averaged.items() if len(known)}
            excess, p = shifted_test(change, known)
            test = {"mark": name, "n_values": len(known), "change": excess, "p": p}
            rows.append(named | test | means)
    table = pd.DataFrame(rows, columns=list(_TESTS)).astype(_TESTS)
    table.insert(len(_TESTS) - 1, "q", benjamini_hochberg(table["p"].to_numpy()))
    return table


def _tested_signals(frame: Frame) -> Iterator[tuple[str, np.ndarray, dict[str, np.ndarray]]]:
    """Yield each one's name, the ranks that are tested, and the values that are averaged."""
    for track in frame.annotations.tracks:
        if track.is_mark:
            yield track.name, track.change, {"mean_a": track.values[0], "mean_b": track.values[-1]}
    for table in frame.annotations.gene_tables:
        yield table.name, table.ranked, {"mean_value": table.values}
