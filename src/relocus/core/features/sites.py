"""3D regions and wavelet peaks side by side, with their compartments, genes and marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.features.marks import shifted_test
from relocus.results.pair import Pair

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
}

# Each pair, with the region of each of its loci (0 for none).
Memberships = Sequence[tuple[Pair, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Site:
    """A region or a peak. ``overlaps`` numbers those of the other kind that share a locus."""

    kind: str
    number: int
    index: int
    loci: np.ndarray
    overlaps: list[int]
    snr: float = np.nan

    @property
    def found_by(self) -> str:
        return BOTH if self.overlaps else REGION_ONLY if self.kind == "region" else PEAK_ONLY


def list_sites(memberships: Memberships) -> list[Site]:
    """The regions from the strongest, then the peaks along the genome."""
    regions: list[Site] = []
    peaks: list[Site] = []
    for index, (pair, membership) in enumerate(memberships):
        own = [
            Site("peak", len(peaks) + k + 1, index, loci, _numbers(membership[loci]), snr)
            for k, (loci, snr) in enumerate(
                zip(pair.peaks.members(), pair.peaks.table["snr"], strict=True)
            )
        ]
        for number in _numbers(membership):
            touching = [peak.number for peak in own if number in peak.overlaps]
            regions.append(
                Site("region", number, index, np.flatnonzero(membership == number), touching)
            )
        peaks += own
    return sorted(regions, key=lambda site: site.number) + peaks


def _numbers(membership: np.ndarray) -> list[int]:
    return np.unique(membership[membership > 0]).tolist()


def _each(memberships: Memberships) -> Iterator[tuple[Site, Pair, dict]]:
    for site in list_sites(memberships):
        pair = memberships[site.index][0]
        yield site, pair, {"kind": site.kind, "number": site.number, "chrom": pair.chrom}


def site_table(memberships: Memberships) -> pd.DataFrame:
    rows = [
        named
        | {
            "intervals": pair.intervals(site.loci),
            "n_bins": len(site.loci),
            "relocalization": pair.relocalization[site.loci].mean(),
            "found_by": site.found_by,
            "overlaps": ",".join(map(str, site.overlaps)),
            "snr": site.snr,
            "compartment": pair.compartments.kind(site.loci) if pair.compartments else "",
            "genes": ",".join(genes_at(pair, site.loci)),
        }
        for site, pair, named in _each(memberships)
    ]
    return pd.DataFrame(rows, columns=list(_SITES)).astype(_SITES)


def genes_at(pair: Pair, loci: np.ndarray) -> list[str]:
    if pair.genes is None:
        return []
    first = np.searchsorted(pair.ends[loci], pair.genes["start"], side="right")
    touched = first < np.searchsorted(pair.starts[loci], pair.genes["end"])
    return list(pair.genes["name"][touched].unique())


def blank_zeros(numbers: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(numbers.astype(np.int64), numbers == 0)


def site_track(memberships: Memberships) -> pd.DataFrame:
    """For each locus, its strongest ``peak`` and what its site was ``found_by``."""
    peaks = [np.zeros(len(pair.starts), np.int64) for pair, _ in memberships]
    found = [np.full(len(pair.starts), "", object) for pair, _ in memberships]
    for site in sorted(
        list_sites(memberships), key=lambda s: (bool(s.overlaps), np.nan_to_num(s.snr))
    ):
        found[site.index][site.loci] = site.found_by
        if site.kind == "peak":
            peaks[site.index][site.loci] = site.number
    found_by = pd.Series(np.concatenate(found), dtype=str)
    return pd.DataFrame({"peak": blank_zeros(np.concatenate(peaks)), "found_by": found_by})


def mark_table(memberships: Memberships) -> pd.DataFrame:
    """A row per site and mark; ``q`` is Benjamini-Hochberg's over all of them."""
    changes = [{t.name: t.change for t in pair.tracks if t.is_mark} for pair, _ in memberships]
    rows = []
    for site, pair, named in _each(memberships):
        for track in (each for each in pair.tracks if each.is_mark):
            change = changes[site.index][track.name]
            known = site.loci[np.isfinite(change[site.loci])]
            means = track.values[:, known].mean(axis=1) if len(known) else (np.nan, np.nan)
            rows.append(
                [*named.values(), track.name, len(known), *means, *shifted_test(change, known)]
            )
    table = pd.DataFrame(rows, columns=list(_TESTS)).astype(_TESTS)
    return table.assign(q=benjamini_hochberg(table["p"].to_numpy()))
