"""From the tested boxes of every frame to one table of regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast
from relocus.core.model.region_tests import REGION_COLUMNS, RegionCalls, RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.fields import tested_displacement
from relocus.core.stats.region_test import SEARCHES

_COPY_CHANGE = 1.35  # a gain of one copy in two is 1.5
_GAP_BINS = 3
_EDGE_BINS = 3


class _Region(NamedTuple):
    row: dict[str, Any]
    frame: int
    loci: np.ndarray


def call_regions(frames: Sequence[Frame], preset: str, settings: Search, seed: int) -> Analysis:
    """Call regions over all tested ``frames`` together, and number them from the strongest."""
    tests = [frame.tests[0] for frame in frames]
    q_values = SEARCHES[tests[0].search].q_values(tests)
    tests = [
        replace(test, boxes=test.boxes.assign(q=q), membership=np.zeros_like(test.membership))
        for test, q in zip(tests, q_values, strict=True)
    ]
    regions = []
    for index, (frame, test) in enumerate(zip(frames, tests, strict=True)):
        for loci in SEARCHES[test.search].outline(frame, test, settings):
            row = _describe(frame, test, loci, settings)
            if test.track or row["effect"] >= settings.min_effect:
                regions.append(_Region(row, index, loci))
    regions.sort(key=lambda region: (region.row["q"], -region.row["effect"]))
    for number, region in enumerate(regions, 1):
        region.row["region"] = number
        tests[region.frame].membership[region.loci] = number
    table = pd.DataFrame([region.row for region in regions], columns=list(REGION_COLUMNS))
    return Analysis(
        tuple(replace(frame, tests=(test,)) for frame, test in zip(frames, tests, strict=True)),
        RegionCalls(table.astype(REGION_COLUMNS), preset, settings, seed),
    )


def _describe(frame: Frame, test: RegionTest, loci: np.ndarray, settings: Search) -> dict[str, Any]:
    """Fill in a region's row of the table, but for its number."""
    bins = frame.bins
    moved = np.linalg.norm(tested_displacement(frame, test.contrast, settings)[loci], axis=1)
    noise = test.noise[loci]
    boxes = np.intersect1d(test.box_of_locus[loci] - 1, np.flatnonzero(test.q <= settings.max_q))
    flags = {
        "coverage": _coverage_changed(frame.contacts, test.contrast, loci),
        "gap edge": _beside_gap(bins, loci),
    }
    compartments = frame.annotations.compartments
    return {
        "chrom": bins.chrom,
        "intervals": bins.intervals(loci),
        "n_bins": len(loci),
        "relocalization": frame.structures.relocalization(test.contrast)[loci].mean(),
        "p": test.boxes["p"].iloc[boxes].min(),
        "q": test.q[boxes].min(),
        "effect": np.sqrt(max(0, moved.mean() ** 2 - np.nan_to_num(noise).mean() ** 2)),
        "ratio_to_noise": np.mean(moved / noise),
        "stability": test.loci["stability"].to_numpy()[loci].mean(),
        "flags": ", ".join(name for name, raised in flags.items() if raised),
        "compartment": compartments.kind(loci) if compartments else "",
        "start": bins.starts[loci[0]],
        "end": bins.ends[loci[-1]],
    }


def _coverage_changed(contacts: Contacts | None, contrast: Contrast, loci: np.ndarray) -> bool:
    if contacts is None:
        return False
    coverage = contacts.design.pools @ [library.coverage for library in contacts.libraries]
    change = contrast.of(np.log(coverage))[contacts.block_of_locus]
    return bool(abs(np.median(change[loci]) - np.median(change)) >= np.log(_COPY_CHANGE))


def _beside_gap(bins: Bins, loci: np.ndarray) -> bool:
    """Say whether a third of ``loci`` lie by a run of masked bins, at an end of the region too."""
    first = bins.region.start // bins.resolution
    last = (bins.region.end - 1) // bins.resolution
    fenced = np.concatenate([[first - 1], bins.numbers, [last + 1]])
    before = np.flatnonzero(np.diff(fenced) > _GAP_BINS)
    edges = np.concatenate([fenced[before] + 1, fenced[before + 1] - 1])
    near = (np.abs(bins.numbers[loci, np.newaxis] - edges) <= _EDGE_BINS).any(axis=1)
    return bool(near.mean() >= 1 / 3)
