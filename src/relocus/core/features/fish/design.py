"""Choose the pairs of probes that would best test each region by FISH, and a control for each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from relocus.core.features.partners import CLOSER, FARTHER, Profile, Profiles
from relocus.core.model.analysis import Frame
from relocus.core.normalize.artefacts.affected import affected_loci

PROBE_COLUMNS = {
    "region": int,
    "change": str,
    "role": str,
    "chrom": str,
    **dict.fromkeys(("start1", "end1", "start2", "end2", "separation"), int),
    **dict.fromkeys(("distance_a", "distance_b", "predicted_change"), float),
    **dict.fromkeys(("contacts_a", "contacts_b", "log2_ratio"), float),
}
# Spots scatter more the farther apart they lie, and even those at one place scatter by this much.
_SCATTER = 0.5  # radii
SIMILAR = 0.1  # the share by which a control's separation may differ
UNCHANGED = 0.1  # the most that a control may change, as a share of its test pair's change
_SHORTLIST = 10  # controls, among which the contacts choose
_MOST_STEPS = 9  # separations that are tried for a control


class _Pair(NamedTuple):
    first: int
    second: int


class ProbeDesign:
    """This chooses probes on one frame. A window may have them anywhere on its chromosome."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        whole = frame.as_fitted
        self._bins = whole.bins
        self._points = whole.structures.coordinates
        self._contacts = whole.contacts
        self._profiles = Profiles(whole.contacts) if whole.contacts else None
        self._moves = whole.relocalization
        self._is_usable = np.ones(len(whole.bins), bool)
        if whole.contacts:
            self._is_usable = ~affected_loci(whole.contacts) & (whole.bins.widths == 1)

    def table(self, partners: pd.DataFrame) -> pd.DataFrame:
        """Give each region a test pair and a control for each way that its ``partners`` went."""
        stretches = defaultdict(list)
        for row in partners.itertuples():
            stretches[row.region, row.change].append(row)
        rows = [
            (region, change, role, *self._describe(pair))
            for (region, change), own in stretches.items()
            for role, pair in self._pairs(region, change, own)
        ]
        return pd.DataFrame(rows, columns=list(PROBE_COLUMNS)).astype(PROBE_COLUMNS)

    def _pairs(self, region: int, change: str, own: list[Any]) -> Iterator[tuple[str, _Pair]]:
        loci = self._frame.fitted_loci[self._frame.membership == region]
        # The weaker half of a region is mostly its edges, whose place is less sure.
        anchors = loci[self._moves[loci] >= np.median(self._moves[loci])]
        tests = []
        for stretch in own:
            others = np.flatnonzero(self._bins.within(stretch) & self._is_usable)
            first, second = (each.ravel() for each in np.meshgrid(anchors, others))
            before, after = self._distances(first, second)
            sign = {CLOSER: -1, FARTHER: 1}[change]
            merit = sign * (after - before) / (_SCATTER + (before + after) / 2)
            if merit.max(initial=0) > 0:
                tests.append((merit.max(), _Pair(first[merit.argmax()], second[merit.argmax()])))
        ranked = [pair for _, pair in sorted(tests, reverse=True)]
        for test in ranked:
            if control := self._control(test, loci):
                yield from (("test", test), ("control", control))
                return
        yield from (("test", test) for test in ranked[:1])

    def _control(self, test: _Pair, region: np.ndarray) -> _Pair | None:
        """Find a pair outside the region, about as far apart on the chromosome, that kept still."""
        numbers = self._bins.numbers
        apart = abs(numbers[test.first] - numbers[test.second])
        slack = int(SIMILAR * apart)
        steps = np.unique(
            np.linspace(apart - slack, apart + slack, _MOST_STEPS).round().astype(int)
        )
        is_free = self._is_usable.copy()
        is_free[region] = False
        free = np.flatnonzero(is_free)
        locus_of_bin = np.full(numbers[-1] + steps[-1] + 1, -1)
        locus_of_bin[numbers[free]] = free
        others = locus_of_bin[numbers[free, np.newaxis] + steps]
        rows, columns = np.nonzero(others >= 0)
        first, second = free[rows], others[rows, columns]
        before, after = self._distances(first, second)
        change = np.abs(after - before)
        still = np.flatnonzero(change <= UNCHANGED * np.ptp(self._distances(*test)))
        # Two loci that moved together keep their distance too, but less surely.
        doubt = (change + self._moves[first] + self._moves[second])[still]
        best = still[np.argsort(doubt, kind="stable")[:_SHORTLIST]]
        pairs = [_Pair(first[k], second[k]) for k in best]
        return min(pairs, key=lambda pair: abs(self._evidence(pair)[-1]), default=None)

    def _distances(self, first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        steps = self._points.take(first, axis=1) - self._points.take(second, axis=1)
        return np.sqrt(np.einsum("...i,...i", steps, steps))

    def _evidence(self, pair: _Pair) -> tuple[float, ...]:
        """Give the reads between a pair, with the loci on either side, and their log2 ratio."""
        if self._contacts is None or self._profiles is None:
            return np.nan, np.nan, np.nan
        rows = np.arange(max(0, pair.first - 1), min(pair.first + 2, len(self._bins)))
        column = self._contacts.block_of_locus[pair.second]
        profile = self._profiles.of(rows, slice(max(0, column - 1), column + 2))
        summed = Profile(*(each.sum(axis=1) for each in profile))
        return *summed.observed, float(summed.log_ratio / np.log(2))

    def _describe(self, pair: _Pair) -> tuple:
        bins = self._bins
        places = [edges[locus] for locus in pair for edges in (bins.starts, bins.ends)]
        before, after = self._distances(*pair)
        lengths = abs(places[2] - places[0]), before, after, after - before
        return bins.chrom, *places, *lengths, *self._evidence(pair)
