"""From tested boxes to regions: q-values, and what is said about each region."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from relocus.core.base.fdr import step_up
from relocus.core.settings import Search
from relocus.core.stats.region_test import Candidates
from relocus.core.stats.responses import displacement
from relocus.results.pair import Pair

_COPY_CHANGE = 1.35  # a gain of one copy in two is 1.5
_GAP_BINS = 3
_EDGE_BINS = 3


def q_values(searched: Sequence[Candidates]) -> list[np.ndarray]:
    """Benjamini-Hochberg over every box of every chromosome, and never less than its p.

    Each chromosome has an equal share of the error, so a box is ranked by the number of null
    boxes as high as it in its own chromosome. The published test corrects for nothing: its q is
    its p, for the three highest boxes.
    """
    expected = np.concatenate([each.boxes["expected"] for each in searched])
    q = step_up(expected * len(searched))
    parts = np.split(q, np.cumsum([len(each.boxes) for each in searched])[:-1])
    return [
        np.fmax(part, each.boxes["p"].where(each.boxes["null"] < 3).to_numpy())
        for part, each in zip(parts, searched, strict=True)
    ]


def describe(candidates: Candidates, loci: np.ndarray, settings: Search) -> dict[str, Any]:
    """The columns of the regions table that depend on a region's loci alone."""
    pair = candidates.pair
    moved = np.linalg.norm(displacement(pair, settings)[loci], axis=1)
    noise = candidates.noise[loci]
    flags = {"coverage": _coverage_changed(pair, loci), "gap edge": _beside_gap(pair, loci)}
    return {
        "chrom": pair.chrom,
        "intervals": pair.intervals(loci),
        "n_bins": len(loci),
        "relocalization": pair.relocalization[loci].mean(),
        "effect": np.sqrt(max(0, moved.mean() ** 2 - np.nan_to_num(noise).mean() ** 2)),
        "ratio_to_noise": np.mean(moved / noise),
        "stability": candidates.stability[loci].mean(),
        "flags": ", ".join(name for name, raised in flags.items() if raised),
        "compartment": pair.compartments.kind(loci) if pair.compartments else "",
        "start": pair.starts[loci[0]],
        "end": pair.ends[loci[-1]],
    }


def _coverage_changed(pair: Pair, loci: np.ndarray) -> bool:
    if pair.origin is None:
        return False
    contacts = pair.origin.contacts
    a, b = (sum(library.coverage for library in side) for side in (contacts.a, contacts.b))
    change = np.log(b / a)[contacts.placed.block]
    return bool(abs(np.median(change[loci]) - np.median(change)) >= np.log(_COPY_CHANGE))


def _beside_gap(pair: Pair, loci: np.ndarray) -> bool:
    """Whether a third of the loci are by a run of masked bins, at either end of the region too."""
    bins = pair.bins
    first = bins[0]
    last = bins[-1]
    if pair.origin is not None:
        region = pair.origin.contacts.region
        first = region.start // pair.resolution
        last = (region.end - 1) // pair.resolution
    fenced = np.concatenate([[first - 1], bins, [last + 1]])
    before = np.flatnonzero(np.diff(fenced) > _GAP_BINS)
    edges = np.concatenate([fenced[before] + 1, fenced[before + 1] - 1])
    near = (np.abs(bins[loci, np.newaxis] - edges) <= _EDGE_BINS).any(axis=1)
    return bool(near.mean() >= 1 / 3)
