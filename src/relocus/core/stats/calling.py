"""From the tests of every frame to one table of regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast
from relocus.core.model.region_tests import (
    INTERVAL_COLUMNS,
    REGION_COLUMNS,
    RegionCalls,
    RegionTest,
    at_longest_intervals,
)
from relocus.core.settings.comparison import Search
from relocus.core.stats.region_test import SEARCHES

_COPY_CHANGE = 1.35  # a gain of one copy in two is 1.5
_GAP_BINS = 3
_EDGE_BINS = 3


def call_regions(frames: Sequence[Frame], preset: str, settings: Search, seed: int) -> Analysis:
    """Call regions with one q over all tests of all ``frames``.

    The regions of each contrast are numbered from its strongest. With more than two conditions,
    the table names the ``contrast`` of each.
    """
    if not frames[0].tests:
        return Analysis(tuple(frames))
    search = SEARCHES[frames[0].tests[0].search]
    with_q = iter(search.with_q([test for frame in frames for test in frame.tests], settings))
    by_frame = [[next(with_q) for _ in frame.tests] for frame in frames]
    called = [_called(frames, tests, settings, seed) for tests in zip(*by_frame, strict=True)]
    table = called[0][1]
    if len(frames[0].structures.conditions) > 2:
        named = [own.assign(contrast=tests[0].contrast.name) for tests, own in called]
        table = pd.concat(named, ignore_index=True)
    frames = [
        replace(frame, tests=tuple(tests[k] for tests, _ in called))
        for k, frame in enumerate(frames)
    ]
    return Analysis(tuple(frames), RegionCalls(table, preset, settings, seed))


def _called(
    frames: Sequence[Frame], tests: Sequence[RegionTest], settings: Search, seed: int
) -> tuple[list[RegionTest], pd.DataFrame]:
    """Outline and describe the regions of one contrast, which has a test in each frame."""
    search = SEARCHES[tests[0].search]
    called = []
    found = []
    for frame, with_q in zip(frames, tests, strict=True):
        test, regions = search.outline(frame, with_q, settings, seed)
        called.append(replace(test, membership=np.zeros_like(test.membership)))
        found += [(frame, called[-1], region) for region in regions]
    found.sort(key=lambda each: search.rank(each[2]))
    rows = []
    for number, (frame, test, region) in enumerate(found, 1):
        test.membership[region.loci] = number
        rows.append({"region": number, **region.measures, **_describe(frame, test, region.loci)})
    columns = {
        name: kind
        for name, kind in REGION_COLUMNS.items()
        if name not in INTERVAL_COLUMNS or name in search.measures
    }
    return called, at_longest_intervals(pd.DataFrame(rows, columns=list(columns))).astype(columns)


def _describe(frame: Frame, test: RegionTest, loci: np.ndarray) -> dict[str, Any]:
    """Fill in the columns of a region's row that every search has."""
    bins = frame.bins
    pair = list(frame.structures.ends_of(test.contrast, loci))
    moved = np.linalg.norm(np.subtract(*frame.structures.coordinates[pair][:, loci]), axis=1)
    flags = {
        "coverage": test.search == "published"
        and _coverage_changed(frame.contacts, test.contrast, loci),
        "gap edge": _beside_gap(bins, loci),
    }
    compartments = frame.annotations.compartments
    compartments = compartments and replace(compartments, scores=compartments.scores[pair])
    return {
        "chrom": bins.chrom,
        "intervals": bins.intervals(loci),
        "n_bins": len(loci),
        "relocalization": moved.mean(),
        "ratio_to_noise": np.mean(moved / test.noise[loci]),
        "flags": ", ".join(name for name, raised in flags.items() if raised),
        "compartment": compartments.kind(loci) if compartments else "",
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
